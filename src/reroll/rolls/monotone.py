"""Undoing a formula that only rises, or only falls, with its one call.

From `floor(random() * 6) -> 2` it finds that random() gave 1/3 to 1/2. The ends are found by bisection.
"""

import math
import random
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

from reroll.rolls.results import Allowed
from reroll.rolls.terms import Call, Constant, Term

SAMPLES = 400  # points at which a formula must be monotone. This is no proof: a narrow dip between them is missed


def preimage(term: Term, allowed: Allowed, lo: float, hi: float) -> Allowed | None:
    """The results of the call, among lo..hi, that make the formula allowed. None if it is not seen to be monotone."""
    sign = _direction(term, lo, hi)
    if not sign or allowed.values:
        return None

    def rising(x: float) -> float:
        value = _tried(term, x)
        if value is None:  # it is undefined, as log(0) is, which can only be at an end
            return -math.inf if x - lo < hi - x else math.inf
        return sign * value

    def ends(least: float, most: float) -> tuple[float | None, float | None]:
        return _edge(lambda x: rising(x) >= least, lo, hi), _edge(lambda x: rising(x) <= most, hi, lo)

    intervals = []
    for a, b in allowed.intervals:
        first, last = ends(*sorted((sign * a, sign * b)))
        if first is not None and last is not None and first <= last:
            intervals.append((first, last))
    return Allowed(tuple(intervals), (), allowed.is_negated)


@lru_cache(maxsize=256)
def _direction(term: Term, lo: float, hi: float) -> int:
    """1 if the formula rises with its call's result, -1 if it falls, and 0 if it does neither."""
    source = random.Random(0)
    if isinstance(lo, int):
        inside: list[float] = [source.randint(lo, int(hi)) for _ in range(SAMPLES)]
    else:
        inside = [source.uniform(lo, hi) for _ in range(SAMPLES)]
    within = [_tried(term, x) for x in sorted(inside)]
    if None in within:  # it may be undefined only at the ends
        return 0
    values = [value for value in (_tried(term, lo), *within, _tried(term, hi)) if value is not None]
    if values[0] == values[-1]:
        return 0
    sign = 1 if values[0] < values[-1] else -1
    return sign if all(sign * a <= sign * b for a, b in pairwise(values)) else 0


def _tried(term: Term, result: float) -> float | None:
    """The formula's value if its call gives this result, or None if that is no number."""
    try:
        value = _given(term, result)
    except (ArithmeticError, ValueError, LookupError, TypeError):
        return None
    return value if isinstance(value, int | float) else None


def _given(term: Term, result: float) -> object:
    if isinstance(term, Call):
        return result
    if isinstance(term, Constant):
        return term.constant
    return term.function(*(_given(part, result) for part in (term.first, term.second) if part is not None))


def _edge(holds: Callable[[float], bool], outer: float, inner: float) -> float | None:
    """Bisection: the number nearest to `outer` at which the test holds, or None if it fails even at `inner`."""
    if holds(outer):
        return outer
    if not holds(inner):
        return None
    while True:
        middle = (outer + inner) // 2 if isinstance(outer, int) else (outer + inner) / 2
        if middle in (outer, inner):
            return inner
        if holds(middle):
            inner = middle
        else:
            outer = middle
