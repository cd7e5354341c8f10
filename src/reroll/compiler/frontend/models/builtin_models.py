"""Built-in functions that convert or reduce."""

import functools
import math
import statistics
from collections.abc import Callable, Iterable, Sized
from types import GeneratorType
from typing import Any

from reroll.compiler.frontend.models.number_models import HUGE, MAX_FAST_INT, NEAR_TIE, SUMS_CAREFULLY, TINY
from reroll.compiler.frontend.models.primitives import (
    code_list,
    codes,
    extreme_of_ints,
    freeze,
    has_special,
    index_of,
    is_plain_key,
    note_extreme,
    refuse,
    to_float,
)
from reroll.compiler.frontend.models.protocols import KeyFunction, Result
from reroll.compiler.ir.ops import product_error


class _Missing:
    """The class of an argument that was not given."""


MISSING: Any = _Missing()  # it may be the default of a parameter of any type


def sum_(items: Iterable[Any], /, start: Any = 0) -> Any:
    """Do `sum`. Where Python does so, this makes up for rounding by Neumaier's compensated summation.

    `error` gathers what each addition of floats has lost. `is_fast` says that Python would still be on its fast path,
    which is the only one that compensates.
    """
    if isinstance(start, (str, bytes)):
        raise NotImplementedError
    total, error = start, 0.0
    is_fast = SUMS_CAREFULLY and type(start) is not bool and _sums_fast(start)
    for item in items:
        before, total = total, total + item
        if SUMS_CAREFULLY:
            if type(total) is float:
                lost = (before - total) + item if abs(before) >= abs(item) else (item - total) + before
                if lost and not (type(before) is float and type(item) is float):
                    raise NotImplementedError  # versions of Python differ in whether they compensate for an int
                error += lost
            is_fast = is_fast & _sums_fast(item) & _sums_fast(total)
            if error and not is_fast:
                raise NotImplementedError
    if error and not abs(error) < math.inf:
        raise NotImplementedError
    return total + error if SUMS_CAREFULLY and type(total) is float and error else total


def _sums_fast(number: object) -> bool:
    """Return whether this number keeps Python's `sum` on its fast path, on every platform."""
    return abs(number) <= MAX_FAST_INT if type(number) is int else type(number) is float or type(number) is bool


def _exact_sum(items: Iterable[object]) -> tuple[float, float]:
    """Return the exact sum as a float and a correction. If two floats cannot hold it, the seed is undecided."""
    total = error = 0.0
    for item in items:
        total, lost = _two_sum(total, to_real(item))
        error, lost = _two_sum(error, lost)
        if lost != 0:
            raise NotImplementedError
    return _two_sum(total, error)


def fsum(items: Iterable[object], /) -> float:
    return _exact_sum(items)[0]


def _two_sum(a: float, b: float) -> tuple[float, float]:
    """Return the rounded sum and exactly what rounding took from it, by Knuth's TwoSum."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def prod(items: Iterable[float], /, *, start: float = 1) -> float:
    for item in items:
        start = start * item
    return start


def reduce(function: Callable[[Result, Any], Result], items: Iterable[Any], total: Result = MISSING, /) -> Result:
    for item in items:
        total = item if total is MISSING else function(total, item)
    if total is MISSING:
        raise NotImplementedError
    return total


def any_(items: Iterable[object], /) -> bool:
    for item in items:
        if item:
            return True
    return False


def all_(items: Iterable[object], /) -> bool:
    for item in items:
        if not item:
            return False
    return True


def _better(name: str, best: Any, item: Any) -> Any:
    """Return whichever of the two is the "min" or the "max". On a tie the earlier one, `best`, stays."""
    if type(best) is int and type(item) is int:
        return extreme_of_ints(name, best, item)
    return item if (item > best if name == "max" else item < best) else best


def _differ_in_sign(a: float, b: float) -> bool:
    return b is not MISSING and math.copysign(1.0, a) != math.copysign(1.0, b)


def _extreme(name: str, values: tuple[Any, ...], key: Callable[[Any], Any] | None, default: object) -> object:
    """Do `min` or `max`, as `name` says. `values` has the positional arguments.

    A set is gone through in any order where that cannot change the result. `note_extreme` finds the variables `best`
    and `best_key` by their names.
    """
    if len(values) == 2 and key is None and default is MISSING:
        return _better(name, values[0], values[1])
    if len(values) != 1 and (default is not MISSING or not values):
        raise NotImplementedError
    items: Any = values[0] if len(values) == 1 else values
    best = best_key = MISSING
    if key is None and has_special(items, "has_quick_extreme") and items.has_quick_extreme():
        best = items.extreme(name) if items else MISSING
    elif key is None:
        is_set = has_special(items, "in_any_order") and isinstance(items, (set, frozenset))
        for item in items.in_any_order() if is_set else items:
            if is_set and not is_plain_key(item):
                raise NotImplementedError
            # With a NaN, or a tie of 0.0 with -0.0, the result would depend on the order after all.
            if note_extreme(best, item, item) and (item != item or (item == best and _differ_in_sign(item, best))):
                raise NotImplementedError
            best = item if best is MISSING else _better(name, best, item)
    else:
        for item in items:
            item_key = key(item)
            note_extreme(best_key, item_key, item)
            if best_key is MISSING or (item_key > best_key if name == "max" else item_key < best_key):
                best, best_key = item, item_key
    if best is not MISSING:
        return best
    if default is MISSING:
        raise ValueError
    return default


def min_(*values: object, key: KeyFunction[Any] | None = None, default: object = MISSING) -> object:
    return _extreme("min", values, key, default)


def max_(*values: object, key: KeyFunction[Any] | None = None, default: object = MISSING) -> object:
    return _extreme("max", values, key, default)


def divmod_(a: object, b: object, /) -> tuple[float, float]:
    if not (isinstance(a, (int, float)) and isinstance(b, (int, float))):
        refuse("divmod on objects", "use // and %")
    return a // b, a % b


def to_real(value: Any) -> float:
    """Convert a number to a float, as the functions of `math` do with their arguments."""
    if isinstance(value, (int, float)) and not has_special(value, "__float__"):
        return to_float(+value)
    if not has_special(value, "__float__"):
        refuse("a function of numbers on something else", "pass it a plain number")
    return value.__float__()


def round_(number: Any, ndigits: int | None = None) -> object:
    if has_special(number, "__round__"):
        return number.__round__() if ndigits is None else number.__round__(ndigits)
    if ndigits is not None or not isinstance(number, (int, float)):
        refuse("round on this value", "pass it a plain number")
    return round(number)


def ord_(letter: Sized, /) -> int:
    if len(letter) != 1:
        raise NotImplementedError
    return codes(letter)[0]


def chr_(number: object, /) -> str:
    code = index_of(number)
    if not 0 <= code <= 0x10FFFF:
        raise NotImplementedError
    letters = code_list(str, 1)
    letters[0] = code
    return freeze(str, letters)


def is_close(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    a, b = to_real(a), to_real(b)
    if not (rel_tol >= 0 and abs_tol >= 0 and math.isfinite(a) and math.isfinite(b)):
        raise NotImplementedError
    gap = abs(b - a)
    return a == b or gap <= abs(rel_tol * b) or gap <= abs(rel_tol * a) or gap <= abs_tol


def mean(data: Iterable[Any]) -> float:
    """Do `statistics.mean`, which sums exactly and rounds once.

    For floats, the quotient is corrected by what its division left over. Too near a tie, the seed is undecided.
    """
    if has_special(data, "__next__") and not isinstance(data, GeneratorType):  # Python asks it again after its end
        raise NotImplementedError
    items = list(data)
    count = len(items)
    if not count:
        raise NotImplementedError
    if all(type(item) is int or type(item) is bool for item in items):
        whole = sum(int(item) for item in items)
        return whole // count if whole % count == 0 else whole / count
    if not all(type(item) is float or (type(item) is int and abs(item) <= 2**53) for item in items):
        raise NotImplementedError
    total, error = _exact_sum(items)
    quotient = total / count
    if not error:
        return quotient
    if not TINY < abs(quotient) < HUGE:
        raise NotImplementedError
    # `rest` is the exact sum less `quotient * count`, so the true mean is `quotient + rest / count`.
    rest, lost = _two_sum(total - quotient * count - product_error(quotient, float(count)), error)
    correction = rest / count
    is_exact = not lost and correction * count == rest and not product_error(correction, float(count))
    if not is_exact and quotient + correction * (1 + NEAR_TIE) != quotient + correction * (1 - NEAR_TIE):
        raise NotImplementedError
    return quotient + correction


def fmean(data: Iterable[object]) -> float:
    items = list(data)
    if not items:
        raise NotImplementedError
    return fsum(items) / len(items)


def median(data: Iterable[float]) -> float:
    items = sorted(data)
    if not items:
        raise NotImplementedError
    middle = len(items) // 2
    return items[middle] if len(items) % 2 else (items[middle - 1] + items[middle]) / 2


MODELS = {
    sum: sum_,
    any: any_,
    all: all_,
    min: min_,
    max: max_,
    divmod: divmod_,
    round: round_,
    ord: ord_,
    chr: chr_,
    math.fsum: fsum,
    math.prod: prod,
    math.isclose: is_close,
    functools.reduce: reduce,
    statistics.mean: mean,
    statistics.fmean: fmean,
    statistics.median: median,
}
