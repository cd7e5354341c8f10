"""How each language turns a call's argument into the number that the call works with.

Each function gives what the runtime would, or raises where the runtime refuses or leaves the result open. Constant
arguments cost a kernel nothing, and a port drops each test that the parameter's type already settles.
"""

from reroll.arithmetic import i32

_NOT_NUMBERS = (str, list, tuple)


def real(number: float) -> float:
    """Convert to a double, so that arithmetic on large whole numbers rounds as the runtime's does."""
    if isinstance(number, _NOT_NUMBERS):
        raise TypeError("it takes a number, not text or a list")
    return float(number)


def cut(number: float) -> int:
    """Cut a real toward zero. An int stays as it is, whatever its size."""
    if isinstance(number, int):
        return number
    if not -(2.0**63) <= real(number) < 2.0**63:
        raise ValueError("the number does not fit 64 bits")
    return int(number)


def whole(number: float) -> int:
    """Convert to an int, and refuse a fraction, as Java, C#, Python and Lua do. A real such as 6.0 is accepted."""
    if isinstance(number, int):
        return number
    if cut(number) != number:
        raise ValueError("it takes a whole number, not a fraction")
    return cut(number)


def int32(number: float) -> int:
    """Convert to an int of 32 bits, and refuse a wider number, as Java and C# do."""
    if not isinstance(number, int):
        number = whole(number)
    if not -(2**31) <= number < 2**31:
        raise ValueError("the number does not fit an int of 32 bits")
    return number


def int64(number: float) -> int:
    """Convert to an int of 64 bits, and refuse a wider number, as Lua and PHP do."""
    if not isinstance(number, int):
        number = whole(number)
    if not -(2**63) <= number < 2**63:
        raise ValueError("the number does not fit 64 bits")
    return number


def c_int(number: float) -> int:
    """C's conversion to int. A wider integer wraps, and a real is cut toward zero."""
    if isinstance(number, int):
        return number if -(2**31) <= number < 2**31 else i32(number)
    if not -(2**31) <= cut(number) < 2**31:
        raise ValueError("what a real outside the range of an int becomes depends on the processor")
    return i32(number)


def c_unsigned(number: float) -> int:
    """C's conversion to unsigned int."""
    if not isinstance(number, int) and not 0 <= cut(number) < 2**32:
        raise ValueError("what a real outside the range of an unsigned int becomes depends on the processor")
    return int(number) & 0xFFFFFFFF


def c_uint64(number: float) -> int:
    """C's conversion to uint64_t, for a caller that wraps the result itself."""
    if not isinstance(number, int) and cut(number) < 0:
        raise ValueError("what a negative real becomes as an unsigned integer depends on the processor")
    return cut(number)


def count_between(least: int, greatest: int, bits: int) -> int:
    """Return how many values a range has. It must fit the signed or the unsigned type of that width."""
    if greatest < least:
        raise ValueError("the range is empty")
    if least < -(1 << (bits - 1)) or greatest >= 1 << (bits - 1 if least < 0 else bits):
        raise ValueError("the bounds do not fit the call's type of integer")
    return greatest - least + 1
