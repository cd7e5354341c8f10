"""Recovery by algebra, with the seed unknown and the stream at any position.

Each solver is a file with a function `plan(engine, lines)`, which returns a `Plan`, or None if its method does not
suit. A plan must propose every state that fits its lines, and may propose others too. To add a solver, list it in
`_cheapest` and put its costs in `crack.costs`. This file picks the cheapest, and deals with gaps and typos for all of
them.

The terms, most of which `solvers.plan` defines:

- A *line* is a roll with a result, whose draws are at a known position.
- A *gap* is a skip of unknown length, and a *stretch* is the lines between two gaps.
- A *fault* is one line that a `Tolerance` lets be wrong: a typo, or a roll that was missed or entered twice.
- A *variant* is the lines that are left if some groups of lines are taken to hold the faults.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations, cycle, islice
from math import comb

from reroll.crack import costs
from reroll.crack.solvers import carries, congruential, gapped, inverted, lagged, linear, listed, lossy, tempered, wide
from reroll.crack.solvers.plan import Placed, Plan, Proposal, Stretch, can_rewind, rewound, stretches
from reroll.crack.sweeps import Budget
from reroll.rolls import Roll, Rolls, Skip
from reroll.rolls.matching import Tolerance

__all__ = ["Plan", "Proposal", "plan", "rolls_wanted"]

MAX_VARIANTS = 300  # choices of the lines to leave out as typos, each of which is planned and solved by itself
GROUPS_A_FAULT = (1, 2, 4, 8, 16, 64)  # finer groups leave out fewer good lines, but make more variants
SPARE_ROLLS = 2  # `rolls_wanted` adds these to each growth, so that even a very short list grows
MAX_WANTED = 10_000  # further rolls; nobody is asked for more
MAX_EARLIER_DRAWS = 2000  # by which the gaps before a stretch may vary; each length means one more replay
QUICK = 0.06  # seconds; only reading the state off the draws takes less, so no cheaper plan is sought
QUICK_WITH_GAPS = 1  # seconds; if the first stretch takes less, the plans that cross gaps are not worth making
TRIED_GROWTHS = (1.25, 1.5, 2, 4, 16)  # `rolls_wanted` tries these multiples of the rolls that the evidence needs


def plan(rolls: Rolls, tolerance: Tolerance) -> Plan | None:
    """The cheapest method that proposes every state that fits with no rejected draw, if one is known."""
    parts = stretches(rolls)
    if tolerance.faults:
        return _around_faults(rolls, parts[0].lines, tolerance)
    first = _cheapest(rolls, parts[0].lines)
    if len(parts) == 1 or (first and first.cost < QUICK_WITH_GAPS):
        return first
    plans = first, gapped.plan(rolls.engine, parts), _from_longest_stretch(rolls, parts)
    return min(filter(None, plans), key=lambda each: each.cost, default=None)


def _around_faults(rolls: Rolls, lines: list[Placed], tolerance: Tolerance) -> Plan | None:
    """Cut the lines into groups, and solve once for each way of leaving out as many groups as there may be faults.

    One of those ways has no fault. For one fault in 40 lines, 2 groups give 2 variants of 20 lines, and 4 groups give 4
    variants of 30. Longer variants may be solvable or cheaper, but there are more of them. So ever finer groups are
    tried, until the cost begins to rise.
    """
    best: Plan | None = None
    faults = tolerance.faults
    group_counts = [min((faults + 1) * factor, len(lines)) for factor in GROUPS_A_FAULT]
    for groups in dict.fromkeys(group_counts):  # without repeats
        variants = comb(groups, faults)
        if faults >= groups or variants > MAX_VARIANTS:
            break
        if best and best.cost < costs.A_VARIANT * variants:  # merely planning them would cost more
            break
        for_all_variants = _all_of(_cheapest(rolls, variant) for variant in _variants(lines, groups, tolerance))
        if best and for_all_variants and best.cost < for_all_variants.cost:
            break
        best = for_all_variants or best
    return best


def rolls_wanted(rolls: Rolls, tolerance: Tolerance, for_evidence: int = 0) -> int | None:
    """About how many more such rolls a method needs: 0 if only evidence is missing, None if no number would do.

    `for_evidence` is how many more the caller wants anyway, as evidence. This asks the methods themselves: it repeats
    the last lines, for a few totals, until `plan` finds one. Those totals are multiples of the one that the evidence
    needs, so they stay the same as rolls are added.
    """
    if plan(rolls, tolerance):
        return 0
    results = [at for at, step in enumerate(rolls.steps) if isinstance(step, Roll) and step.allowed]
    if not results:
        return None
    skips = [at for at in range(results[-1]) if isinstance(rolls.steps[at], Skip)]
    tail_start = _start_of_typical_steps(results, skips)
    tail = rolls.steps[tail_start : results[-1] + 1]
    results_in_tail = sum(at >= tail_start for at in results)

    fewest = 0  # a linear step needs a known number of equations, so fewer rolls than give those are not tried
    if not skips:
        fewest = linear.rolls_wanted(rolls.engine, stretches(rolls)[0].lines) or 0
    with_margin = fewest + fewest // 8  # some equations repeat others
    totals = [int((len(results) + for_evidence) * growth) + SPARE_ROLLS for growth in TRIED_GROWTHS]
    for more in sorted({with_margin, for_evidence, *(total - len(results) for total in totals)}):
        if max(fewest, 1) <= more <= MAX_WANTED:
            further_steps = math.ceil(more * len(tail) / results_in_tail)  # not every step has a result
            longer = replace(rolls, steps=(*rolls.steps, *islice(cycle(tail), further_steps)))
            if plan(longer, tolerance):
                return more
    return None


def _start_of_typical_steps(results: list[int], skips: list[int]) -> int:
    """The index of the step from which on the rolls show what further ones will be like. Both lists hold indexes."""
    if not skips:
        return results[0]
    if 2 * len(skips) < len(results) - 1:  # skips are occasional, so further rolls will have none
        return skips[-1] + 1
    return skips[0]  # there are skips between most rolls, and that will go on


def _cheapest(rolls: Rolls, lines: list[Placed]) -> Plan | None:
    """The cheapest solver's plan for these lines of the rolls, which must all be in one stretch."""
    if not lines:
        return None
    lattice = partial(congruential.plan, rolls=rolls)
    solvers = (  # the order matters only in that the first QUICK plan is taken, and the first of equal ones
        tempered.plan,
        lattice,
        wide.plan,
        linear.plan,
        carries.plan,
        lagged.plan,
        lossy.plan,
        inverted.plan,
        listed.plan,
    )
    best = None
    for solver in solvers:
        if (found := solver(rolls.engine, lines)) and (best is None or found.cost < best.cost):
            best = found
        if best and best.cost < QUICK:
            break
    return best


def _from_longest_stretch(rolls: Rolls, parts: list[Stretch]) -> Plan | None:
    """Solve from a later stretch, and go back by each number of draws that may lie before it."""
    at = max(range(len(parts)), key=lambda at: len(parts[at].lines))
    # From `least` to `most` draws lie between the first line and that stretch.
    least = sum(part.steps[0] for part in parts[:at])
    most = sum(part.steps[-1] for part in parts[:at])
    if not at or most - least > MAX_EARLIER_DRAWS or not can_rewind(rolls.engine):
        return None
    if (inner := _cheapest(rolls, parts[at].lines)) is None:
        return None

    def propose(budget: Budget) -> Iterator[Proposal]:
        for proposal in inner.propose(budget):
            rng = rewound(proposal.start, most)
            for _ in range(most - least + 1):
                yield proposal._replace(start=rng.copy())
                rng.draw()

    return inner._replace(cost=inner.cost + (most - least) * costs.A_REWOUND_DRAW, propose=propose)


def _variants(lines: list[Placed], count: int, tolerance: Tolerance) -> Iterator[list[Placed]]:
    """Cut the lines into `count` groups, and yield the lines that each choice of faulty groups leaves.

    With `tolerance.missed`, the slip is taken to be in the first group that is left out, and the lines after that are
    moved. Which call slipped is not known, so there is a variant for each number of draws that a call takes.
    """
    groups = [lines[len(lines) * i // count : len(lines) * (i + 1) // count] for i in range(count)]
    # A missed roll puts the later lines one call's draws further on, and a doubled one puts them as far back.
    shifts = {tolerance.missed * (line.roll.reading.draws or 0) for line in lines}
    for left_out in combinations(range(count), tolerance.faults):
        for shift in shifts:
            yield [
                line._replace(position=line.position + shift) if number > left_out[0] else line
                for number, group in enumerate(groups)
                for line in group
                if number not in left_out
            ]


def _all_of(attempts: Iterator[Plan | None]) -> Plan | None:
    """One plan that runs all of these, or None if any is missing."""
    plans = []
    for attempt in attempts:
        if attempt is None:
            return None
        plans.append(attempt)

    def propose(budget: Budget) -> Iterator[Proposal]:
        for each in plans:
            yield from each.propose(budget)

    return plans[0]._replace(cost=sum(each.cost for each in plans), propose=propose)
