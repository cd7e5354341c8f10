"""The states that fit only because some call rejected a draw.

A rejection moves all later lines to later draws, so a solver that assumes none would miss such a state. Each way in
which the rejections can fall is written as rolls with a skip there, and solved by itself. To keep those cases few, only
the shortest beginning of the rolls that can be solved is used. `rolls.rejection` says how many rejections are allowed
for.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, combinations_with_replacement

from reroll.crack.evidence import bits_of
from reroll.crack.solvers import Plan, Proposal, plan
from reroll.crack.solvers.plan import stretches
from reroll.crack.sweeps import REJECTION_IS_OPEN, Budget, Unfinished
from reroll.engines.state import word_bits
from reroll.rolls import Roll, Rolls, Skip
from reroll.rolls.matching import Tolerance
from reroll.rolls.rejection import most_rejections

SLOWER = 2  # a shorter beginning may cost this many times as much as all the lines, since it has far fewer cases


def after_rejections(rolls: Rolls, tolerance: Tolerance, whole: Plan, budget: Budget) -> Iterator[Proposal]:
    """Yield the proposals that `whole`, the plan for these rolls with no rejection, has left out.

    It raises `Unfinished` if some case has no plan, or no time is left for it.
    """
    used = [line.roll for stretch in stretches(rolls) for line in stretch.lines]
    end = rolls.steps.index(used[-1]) + 1
    if not _most_rejections(rolls, end):
        return
    shorter = _shorter_beginning(rolls, used, tolerance, whole)
    if shorter:  # it finds the states whose rejections all come later
        end, first = shorter
        yield from first.propose(budget)
    # Each retry is a step's index and its extra draws. One more try takes at most as many draws as the whole call.
    retries = [
        (at, extra)
        for at, step in enumerate(rolls.steps[:end])
        if isinstance(step, Roll) and step.reading.retry_chance
        for extra in range(1, (step.reading.draws or 1) + 1)
    ]
    for count in range(1, _most_rejections(rolls, end) + 1):
        for case in combinations_with_replacement(retries, count):
            each = plan(_with_retries(_known_up_to(rolls, end), case), tolerance) if budget.left() > 0 else None
            if each is None:
                raise Unfinished(REJECTION_IS_OPEN)
            yield from each.propose(budget)


def _most_rejections(rolls: Rolls, end: int) -> int:
    """How many rejections must be allowed for in the steps before `end`."""
    return most_rejections(sum(roll.reading.retry_chance for roll in rolls.part(0, end).rolls()))


def _shorter_beginning(rolls: Rolls, used: list[Roll], tolerance: Tolerance, whole: Plan) -> tuple[int, Plan] | None:
    """Return about the fewest steps that can be solved by themselves and their plan, if that is not all of them."""
    unknowns = rolls.engine.state_bits or sum(word_bits(rolls.engine))
    # Begin with as many rolls as have the state's bits in evidence, and add a quarter at a time.
    count = 1 + sum(bits < unknowns for bits in accumulate(map(bits_of, used)))
    while count < len(used):
        end = rolls.steps.index(used[count])
        if (found := plan(_known_up_to(rolls, end), tolerance)) and found.cost <= SLOWER * whole.cost:
            return end, found
        count += count // 4 + 1
    return None


def _known_up_to(rolls: Rolls, end: int) -> Rolls:
    """The rolls with no results from step `end` on. The later calls stay, since they say which bits matter."""
    later = (replace(roll, allowed=None) for roll in rolls.part(end).rolls())
    return replace(rolls, steps=(*rolls.steps[:end], *later))


def _with_retries(rolls: Rolls, retries: tuple[tuple[int, int], ...]) -> Rolls:
    """The rolls with a skip before each call that retries.

    A call of one draw then shows a later draw. A longer call loses its result, since it is open which draws gave that.
    """
    steps = list(rolls.steps)
    for at, extra in reversed(retries):
        if isinstance(roll := steps[at], Roll) and roll.reading.draws != 1:
            steps[at] = replace(roll, allowed=None)
        steps.insert(at, Skip(roll.line, extra, extra))
    return replace(rolls, steps=tuple(steps))
