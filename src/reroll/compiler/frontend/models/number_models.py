"""Arithmetic on floats and ints that is built from simpler arithmetic, and gives CPython's results to the last bit."""

import math
import sys
from collections.abc import Sequence

from reroll.compiler.frontend.models.primitives import require_exact
from reroll.compiler.ir.ops import is_tie, product_error, refined

# From Python 3.12 on, `sum` makes up for rounding, but only on its fast path. That takes plain floats, and ints that
# fit a C long, which has 32 bits on Windows.
SUMS_CAREFULLY = sys.version_info >= (3, 12)
MAX_FAST_INT = 2**31 - 1

# Between these sizes, products and their rounding errors neither overflow nor underflow.
TINY, HUGE = 2.0**-200, 2.0**200
# If moving a correction by this share of itself changes how the result rounds, the result is too near a tie to trust.
NEAR_TIE = 2.0**-24
MAX_REFINED_PARTS = 32  # each adds under one unit in the last place to a plain root's error, and `refined` allows 64

_POWERS_OF_TEN = tuple(float(10**digits) for digits in range(23))  # all that a double holds exactly


def nearest(number: float) -> float:
    """Return the nearest whole number, as a float. Ties go to the even one. `operations.maths` implements this."""
    raise NotImplementedError


def float_mod(a: float, b: float) -> float:
    """Do `a % b` by CPython's steps: the result has the sign of `b`."""
    rest = math.fmod(a, b)
    if rest == 0:
        return math.copysign(0.0, b)
    return rest + b if (b < 0) != (rest < 0) else rest


def float_floordiv(a: float, b: float) -> float:
    """Do `a // b` by CPython's steps, which round a quotient that should be whole to the nearest."""
    rest = math.fmod(a, b)
    quotient = (a - rest) / b
    if rest and (b < 0) != (rest < 0):
        quotient -= 1.0
    if quotient == 0:
        return math.copysign(0.0, a / b)
    whole = float(math.floor(quotient))
    return whole + 1.0 if quotient - whole > 0.5 else whole


def radians(angle: float) -> float:
    return angle * (math.pi / 180.0)


def degrees(angle: float) -> float:
    return angle * (180.0 / math.pi)


def log_to_base(number: float, base: float) -> float:
    return math.log(number) / math.log(base)


def is_nan(number: float) -> bool:
    return bool(number != number)


def is_infinite(number: float) -> bool:
    return abs(number) == math.inf


def round_int(number: int, digits: int) -> int:
    """Do `round(number, digits)` for an int. Ties go to the even multiple."""
    if digits >= 0:
        return +number
    unit: int = 10**-digits
    whole, rest = number // unit, number % unit
    return unit * (whole + (2 * rest + whole % 2 > unit))  # up past a half, or at a half if `whole` is odd


def round_float(number: float, digits: int) -> float:
    """Do `round(number, digits)` for a float.

    Python rounds the exact decimal. Scaling may move a number onto a tie, but never past one, so only on a tie does the
    product's rounding error have to decide the side.
    """
    if not 0 <= digits < len(_POWERS_OF_TEN):
        raise NotImplementedError
    scale = _POWERS_OF_TEN[digits]
    scaled = number * scale
    if abs(scaled) >= 2.0**54 or scaled != scaled:
        return number  # it has no digits that small
    if abs(scaled) >= 2.0**52:
        raise NotImplementedError  # floats this large have no halves, so a tie would not show
    whole = nearest(scaled)
    if abs(scaled - whole) == 0.5:
        error = product_error(number, scale)
        if error:
            whole = math.copysign(scaled + math.copysign(0.5, error), number)
    return whole / scale


def distance(p: Sequence[float], q: Sequence[float]) -> float:
    """Do `math.dist`, in two or three dimensions."""
    if len(p) != len(q):
        raise ValueError
    if len(p) == 2:
        return hypot(_difference(p[0], q[0]), _difference(p[1], q[1]))
    if len(p) == 3:
        return hypot(_difference(p[0], q[0]), _difference(p[1], q[1]), _difference(p[2], q[2]))
    raise NotImplementedError


def _difference(a: float, b: float) -> float:
    """Return a number whose size is that of `a - b` in floats. It stays an int where that is exact."""
    if isinstance(a, int) and isinstance(b, int) and abs(a) < 2**52 and abs(b) < 2**52:
        return a - b
    return math.fabs(a * 1.0 - b)


def hypot(*parts: float) -> float:
    """Do `math.hypot`: sum the squares with their rounding errors, and correct the root by one step of Newton's method.

    Both this and Python's are within 2**-90 of the true length before rounding. Near a tie the seed is undecided.
    """
    if all(isinstance(part, int) for part in parts):
        squares = sum(part * part for part in parts)
        if squares < 2**32:  # no root of such a number is that near a tie
            return math.sqrt(squares)
    total = error = 0.0
    for part in parts:
        size = math.fabs(part)
        require_exact(TINY < size < HUGE or size == 0)
        square, before = size * size, total
        total += square
        lost = before - total + square if before >= square else square - total + before
        error += lost + product_error(size, size)
    if total == 0:
        return 0.0
    root = math.sqrt(total)
    correction = (total - root * root - product_error(root, root) + error) / (2 * root)
    low, high = root + correction * (1 - NEAR_TIE), root + correction * (1 + NEAR_TIE)
    if len(parts) > MAX_REFINED_PARTS:
        require_exact(low == high)
        return low
    require_exact(not is_tie(low, high))
    return refined(root, low)
