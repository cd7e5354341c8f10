"""Undoing a formula that only rises, or only falls, with its one call.

From `floor(random() * 6) -> 2` it finds that random() gave 1/3 to 1/2. The ends are found by bisection.

A formula counts as monotone only if each of its operations is. A wrap or a remainder falls by its whole range, which
random samples show. Any other operation can turn back only at a few known operands, and those are tried too.
"""

import math
import random
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

from reroll.rolls.results import Allowed
from reroll.rolls.terms import Call, Constant, Operation, Term

SAMPLES = 400  # enough that a sawtooth, as from a remainder, never looks like a slope
HALVINGS = 24  # samples come within 2^-24 of each end, where a formula may be undefined. Less is too rare to matter
LOWEST_BIT, HIGHEST_BIT = -16, 64  # the bits that a bit operator can see; PICO-8's numbers have 16 after the point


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
    values = _monotone_values(term, _samples(lo, hi))
    if not values or values[0] == values[-1]:
        return 0
    return 1 if values[0] < values[-1] else -1


def _samples(lo: float, hi: float) -> list[float]:
    """Results of the call, in rising order: both ends, points ever nearer to each, and random ones."""
    source = random.Random(0)
    if isinstance(lo, int):
        offsets = [(hi - lo) // 2**halvings for halvings in range(1, HALVINGS + 1)]
        inside: list[float] = [source.randint(lo, int(hi)) for _ in range(SAMPLES)]
    else:
        offsets = [(hi - lo) / 2**halvings for halvings in range(1, HALVINGS + 1)]
        inside = [source.uniform(lo, hi) for _ in range(SAMPLES)]
    return sorted([lo, hi, *inside, *(lo + offset for offset in offsets), *(hi - offset for offset in offsets)])


def _monotone_values(term: Term, results: list[float]) -> list[float] | None:
    """The term's values for these results of its call, or None if one of its operations is not monotone.

    The term must hold exactly one call, so each operation has one operand that varies. It works from the call outwards:
    in `floor(random() * 6)` it tests `x * 6` on the results, and then `floor` on those products.
    """
    if not isinstance(term, Operation):
        return results
    parts = [part for part in (term.first, term.second) if part is not None]
    (varying,) = (part for part in parts if not isinstance(part, Constant))
    operands = _monotone_values(varying, results)
    if not operands:
        return None

    # In this term alone, a bare call stands for the varying operand.
    alone = Operation(term.function, *(Call("", ()) if part is varying else part for part in parts))
    constants = [part.constant for part in parts if isinstance(part, Constant)]
    tested = _defined(alone, sorted(operands + _turning_points(operands, constants)))
    if tested is None or not (all(a <= b for a, b in pairwise(tested)) or all(a >= b for a, b in pairwise(tested))):
        return None
    return _defined(alone, operands)


def _turning_points(operands: list[float], constants: list[object]) -> list[float]:
    """The points among the operands' range at which an operation could turn back unseen by samples.

    `abs`, a power and a quotient turn at 0, and `==` at its constant. A bit operator turns where adding 1 carries. For
    example, `x ^ 1` falls from each even x to the next, which samples far apart do not show. It behaves alike wherever
    the carry ends at the same bit, so one such point for each bit is enough, with its neighbour below.
    """
    least, most = min(operands), max(operands)
    points: list[float] = [0, *(constant for constant in constants if isinstance(constant, int | float))]
    if math.isfinite(least):
        for bit in range(LOWEST_BIT, HIGHEST_BIT):
            step = 2**bit
            first = (least // step + 1) * step
            for carry in (first, first + step):  # at one of the two, the carry ends at this bit
                points += [carry - 1, carry - 2**LOWEST_BIT, carry]
    inside = [point for point in points if least <= point <= most]
    if all(isinstance(operand, int) for operand in operands):
        return [int(point) for point in inside]
    return [float(point) for point in inside]


def _defined(term: Term, results: list[float]) -> list[float] | None:
    """The term's values, without the undefined ones at either end. None if it is undefined between them."""
    values = [_tried(term, result) for result in results]
    places = [place for place, value in enumerate(values) if value is not None]
    if not places or places[-1] - places[0] >= len(places):  # the defined values are not all in a row
        return None
    return [value for value in values if value is not None]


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
