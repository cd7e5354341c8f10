"""The types of numbers, and the arithmetic that several languages share.

A whole number stays a Python int whatever its type, as long as that is exact. So `floor(x * 6) + 1` prints as 4 and not
as 4.0, and `crack` can reason about it in whole numbers.
"""

import math
from typing import NamedTuple

from reroll.arithmetic import f32


class Type(NamedTuple):
    bits: int
    is_real: bool = False
    is_signed: bool = True

    @property
    def least(self) -> int:
        return -(1 << (self.bits - 1)) if self.is_signed else 0

    @property
    def greatest(self) -> int:
        return self.least + (1 << self.bits) - 1

    def holds(self, value: int) -> bool:
        return self.least <= value <= self.greatest


INT32, INT64 = Type(32), Type(64)
UINT32, UINT64 = Type(32, is_signed=False), Type(64, is_signed=False)
SINGLE, DOUBLE = Type(32, is_real=True), Type(64, is_real=True)
DYNAMIC = Type(0)  # each value has a type of its own


def as_single(value: float) -> float:
    """Round to single precision, which holds whole numbers exactly up to 2**24."""
    if not isinstance(value, int):
        return f32(value)
    return value if -(2**24) <= value <= 2**24 else int(f32(value))


def as_double(value: float) -> float:
    """Round to double precision, which holds whole numbers exactly up to 2**53."""
    if isinstance(value, int) and not -(2**53) <= value <= 2**53:
        return int(float(value))
    return value


def truncated_remainder(a: float, b: float) -> float:
    """C's remainder, which has the sign of `a`. Python's has that of `b`."""
    if isinstance(a, int) and isinstance(b, int):
        return abs(a) % abs(b) if a >= 0 else -(abs(a) % abs(b))
    return math.fmod(a, b)


def truncated_quotient(a: float, b: float) -> int:
    """C's division of integers, which rounds toward zero. Python's rounds down."""
    a, b = int(a), int(b)
    return int(abs(a) // abs(b) if (a < 0) == (b < 0) else -(abs(a) // abs(b)))


def round_half_up(a: float) -> int:
    return int(math.floor(a) + (a - math.floor(a) >= 0.5))


def round_half_away(a: float) -> int:
    return round_half_up(a) if a >= 0 else -round_half_up(-a)


def shift_count(count: int, limit: int) -> int:
    if not 0 <= count < limit:
        raise ValueError(f"a shift here must be by 0 to {limit - 1} bits")
    return count
