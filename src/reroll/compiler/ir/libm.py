"""The ranges of the C library's functions.

A library's results are not exactly rounded, and so not exactly monotonic. The rules here assume only that a result has
the sign of the true value, and is within `RELATIVE_ERROR` of it, or within `UNDERFLOW_ERROR` if it is tiny. A range is
therefore that of the true function, from its values at the ends and the turning points, widened by those errors.
"""

import math
from collections.abc import Callable

Interval = tuple[float, float]
_UNKNOWN = (-math.inf, math.inf)

# The libraries in use err by a few units in the last place. This is at least 32 such units.
RELATIVE_ERROR = 2.0**-47
UNDERFLOW_ERROR = 2.0**-1000  # more than any subnormal number, which has no relative precision
MAX_ANGLE = 2.0**20  # up to here, an angle in turns is computed to well within `_TURN_SLACK`
_TURN_SLACK = 2.0**-20  # an end that is this near to a peak of sine or cosine is taken to include the peak

LOGARITHMS = ("log", "log2", "log10")
# Each of these only rises or only falls, on a domain that is one interval.
MONOTONIC = {*LOGARITHMS, *"log1p exp exp2 expm1 asin acos atan sinh tanh asinh acosh atanh cbrt".split()}


def leeway(result: float) -> float:
    """Return at least twice the most by which this result can be off, even if it is tiny."""
    return 2 * max(abs(result) * RELATIVE_ERROR, UNDERFLOW_ERROR)


def range_of(name: str, *arguments: Interval) -> Interval:
    """Return a range of the function's results for these finite arguments. It is infinite if some may not be finite."""
    try:
        values = _extremes(name, *arguments)
    except (ValueError, OverflowError):  # an end is outside the domain
        return _UNKNOWN
    if not values:
        return _UNKNOWN
    lo = min(map(_below, values))
    hi = max(-_below(-value) for value in values)
    if name in ("sin", "cos"):
        return max(lo, -1.0), min(hi, 1.0)
    if name in LOGARITHMS and arguments[0][1] <= 1:
        hi = min(hi, 0.0)
    return (lo, hi) if math.isfinite(lo) and math.isfinite(hi) else _UNKNOWN


def _below(value: float) -> float:
    """Return a bound below the library's result wherever the true value is no less than the one that gave this."""
    lowered = value - 2 * leeway(value)  # both results err, and this line rounds
    return max(lowered, 0.0) if math.copysign(1.0, value) > 0 else lowered


def _extremes(name: str, first: Interval, second: Interval = _UNKNOWN) -> list[float]:
    """Return values of the function among which are its least and its greatest, or none if those are not known."""
    function: Callable[..., float] = getattr(math, name)
    lo, hi = first
    if name in MONOTONIC or (name == "tan" and -math.pi / 2 < lo and hi < math.pi / 2):
        return [function(lo), function(hi)]
    if name in ("sin", "cos"):
        return _extremes_of_wave(function, lo, hi, peak=0.25 if name == "sin" else 0.0)
    if name == "cosh":
        return [function(lo), function(hi), function(min(max(0.0, lo), hi))]
    if name == "atan2":
        return [-math.pi, math.pi]
    if name == "pow":
        return _extremes_of_power(first, second)
    if name == "fmod" and not second[0] <= 0 <= second[1]:  # it has the sign of the first, and is smaller than both
        most = max(map(abs, second))
        return [max(min(lo, 0.0), -most), min(max(hi, 0.0), most)]
    return []


def _extremes_of_wave(function: Callable[[float], float], lo: float, hi: float, peak: float) -> list[float]:
    """Do `_extremes` for sine or cosine, which is 1 at `peak` turns and -1 half a turn later."""
    if max(-lo, hi) > MAX_ANGLE:
        return [-1.0, 1.0]
    values = [function(lo), function(hi)]
    for turn, value in (peak, 1.0), (peak + 0.5, -1.0):
        if math.ceil(lo / math.tau - turn - _TURN_SLACK) <= hi / math.tau - turn + _TURN_SLACK:
            values.append(value)
    return values


def _extremes_of_power(base: Interval, exponent: Interval) -> list[float]:
    """Do `_extremes` for pow, which is monotonic in each argument while the base keeps to one side of zero."""
    lo, hi = base
    is_whole = exponent[0] == exponent[1] and float(exponent[0]).is_integer()
    if lo < 0 and not is_whole:
        return []
    bases = [lo, hi, 0.0] if lo < 0 < hi else [lo, hi]
    return [math.pow(x, y) for x in bases for y in exponent]
