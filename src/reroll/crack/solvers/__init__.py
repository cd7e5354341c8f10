"""Recovery by algebra, with the seed unknown and the stream at any position. One file a method."""

from collections.abc import Iterator
from itertools import combinations
from math import comb

from reroll.crack.solvers import congruential, inverted, lagged, linear, wide
from reroll.crack.solvers.plan import Placed, Plan, Proposal, placed
from reroll.crack.sweeps import Budget
from reroll.engines import Engine
from reroll.engines.analysis.structure import affine_step
from reroll.rolls import Rolls
from reroll.rolls.matching import EXACT, Tolerance

__all__ = ["Plan", "Proposal", "plan", "rolls_wanted"]

MAX_VARIANTS = 300
_SOLVERS = (congruential.plan, wide.plan, linear.plan, lagged.plan, inverted.plan)


def plan(rolls: Rolls, tolerance: Tolerance) -> Plan | None:
    """The cheapest method that proposes every state that can fit, if one is known."""
    lines = placed(rolls)
    faults = tolerance.typos + tolerance.missed
    if not faults:
        return _cheapest(rolls.engine, lines)
    # Cut the lines into groups. One way of leaving out as many groups as there may be faults has no fault.
    best: Plan | None = None
    for count in dict.fromkeys(min((faults + 1) * factor, len(lines)) for factor in (1, 2, 4, 8, 16, 64)):
        if faults >= count or comb(count, faults) > MAX_VARIANTS or (best and best.cost < 0.02 * comb(count, faults)):
            break
        whole = _all_of(_cheapest(rolls.engine, variant) for variant in _variants(lines, count, tolerance))
        if best and whole and best.cost < whole.cost:
            break
        best = whole or best
    return best


def rolls_wanted(rolls: Rolls) -> int | None:
    """About how many more such rolls a method needs: 0 if only evidence is missing, None if no number would do."""
    lines = placed(rolls)
    if lines and affine_step(rolls.engine) and congruential.output_shift(rolls.engine) is not None:
        return 0
    return 0 if plan(rolls, EXACT) else linear.rolls_wanted(rolls.engine, lines)


def _cheapest(engine: type[Engine], lines: list[Placed]) -> Plan | None:
    plans = filter(None, (solver(engine, lines) for solver in _SOLVERS)) if lines else ()
    return min(plans, key=lambda each: each.cost, default=None)


def _variants(lines: list[Placed], count: int, tolerance: Tolerance) -> Iterator[list[Placed]]:
    groups = [lines[len(lines) * i // count : len(lines) * (i + 1) // count] for i in range(count)]
    for left_out in combinations(range(count), tolerance.typos + tolerance.missed):
        shifts = {line.roll.reading.draws or 0 for line in lines} if tolerance.missed else {0}
        for shift in shifts:
            yield [
                line._replace(position=line.position + shift) if number > left_out[0] else line
                for number, group in enumerate(groups)
                for line in group
                if number not in left_out
            ]


def _all_of(attempts: Iterator[Plan | None]) -> Plan | None:
    plans = []
    for attempt in attempts:
        if attempt is None:
            return None
        plans.append(attempt)

    def propose(budget: Budget) -> Iterator[Proposal]:
        for each in plans:
            yield from each.propose(budget)

    return plans[0]._replace(cost=sum(each.cost for each in plans), propose=propose)
