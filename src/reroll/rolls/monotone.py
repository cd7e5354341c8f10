"""Undoing a formula that only rises, or only falls, with its one call: the results of the call that give a result."""

import math
import random
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import Any

from reroll.rolls.results import Allowed, Interval
from reroll.rolls.terms import Call, Constant, Term

SAMPLES = 400


def preimage(term: Term, allowed: Allowed, lo: Any, hi: Any) -> Allowed | None:
    """What the call can have given, where it gives lo..hi. None if the formula is not seen to be monotone."""
    sign = _direction(term, lo, hi)
    if not sign or allowed.values:
        return None

    def rising(x: Any) -> Any:
        value = _tried(term, x)
        if value is None:  # as log(0) is, which can only be at an end
            return -math.inf if x - lo < hi - x else math.inf
        return sign * value

    def between(least: Any, most: Any) -> Interval:
        return _edge(lambda x: rising(x) >= least, lo, hi), _edge(lambda x: rising(x) <= most, hi, lo)

    intervals = [between(*sorted((sign * a, sign * b))) for a, b in allowed.intervals]
    return Allowed(tuple(each for each in intervals if None not in each and each[0] <= each[1]), (), allowed.is_negated)


@lru_cache(maxsize=256)
def _direction(term: Term, lo: Any, hi: Any) -> int:
    source = random.Random(0)
    inside = sorted(source.randint(lo, hi) if isinstance(lo, int) else source.uniform(lo, hi) for _ in range(SAMPLES))
    values = [_tried(term, x) for x in (lo, *inside, hi)]
    values = values[values[0] is None : len(values) - (values[-1] is None)]
    if not all(isinstance(value, int | float) for value in values) or values[0] == values[-1]:
        return 0
    sign = 1 if values[0] < values[-1] else -1
    return sign if all(sign * a <= sign * b for a, b in pairwise(values)) else 0


def _tried(term: Term, result: Any) -> Any:
    try:
        return _given(term, result)
    except (ArithmeticError, ValueError, LookupError, TypeError):
        return None


def _given(term: Term, result: Any) -> Any:
    """The formula's value if its call gives this result."""
    if isinstance(term, Call | Constant):
        return result if isinstance(term, Call) else term.constant
    return term.function(*(_given(part, result) for part in (term.first, term.second) if part is not None))


def _edge(holds: Callable[[Any], bool], outer: Any, inner: Any) -> Any:
    """Bisection: the number nearest to `outer` at which the test holds, if it does at `inner`."""
    if holds(outer):
        return outer
    if not holds(inner):
        return None
    while (middle := (outer + inner) // 2 if isinstance(outer, int) else (outer + inner) / 2) not in (outer, inner):
        outer, inner = (outer, middle) if holds(middle) else (middle, inner)
    return inner
