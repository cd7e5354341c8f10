"""The fixed-width arithmetic of C and C#, for engines and filters."""

import math
from array import array

from reroll.compiler_hints import compiled_as


def u32(value: float) -> int:
    """Cut toward zero and wrap to an unsigned 32-bit integer."""
    return int(value) & 0xFFFFFFFF


def i32(value: float) -> int:
    """Cut toward zero and wrap to a signed 32-bit integer."""
    return ((int(value) + 0x80000000) & 0xFFFFFFFF) - 0x80000000


def i64(value: float) -> int:
    """Cut toward zero and wrap to a signed 64-bit integer."""
    return (int(value) + 2**63) % 2**64 - 2**63


def ceil_div(dividend: int, divisor: int) -> int:
    """Divide and round up. Unlike `math.ceil` of a quotient, this is exact at any size."""
    return -(-dividend // divisor)


def round_up(number: int, unit: int) -> int:
    """Return the least multiple of `unit` that is not below the number."""
    return ceil_div(number, unit) * unit


def f32(value: float) -> float:
    """Round to the nearest single-precision float."""
    return array("f", [value])[0]


def float_bits(value: float) -> int:
    """The 64 bits of a double."""
    return array("Q", array("d", [value]).tobytes())[0]


# A double has 1 bit of sign, 11 of exponent (biased by 1023) and 52 of fraction. This table has the power of two for
# each exponent but the last, which marks infinity and NaN. Subnormal numbers have the scale of the least normal ones.
_SCALES = tuple(math.ldexp(1, max(exponent, 1) - 1023) for exponent in range(2047))


def _finite_float(bits: int) -> float:
    """`float_of_bits` in arithmetic alone, which the compiler can translate."""
    exponent, fraction = (bits >> 52) % 2048, (bits % 2**52) / 2**52
    magnitude = (1 + fraction if exponent else fraction) * _SCALES[exponent]  # infinity and NaN raise IndexError
    return -magnitude if bits >> 63 else magnitude


@compiled_as(_finite_float)
def float_of_bits(bits: int) -> float:
    """The double that has these 64 bits."""
    return array("d", array("Q", [bits]).tobytes())[0]
