"""When nothing fits: a look at related engines, the reverse order, a typo, a missed or doubled roll, and any engine."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from reroll.crack.answer import Answer, Candidate
from reroll.crack.candidates import Wanted
from reroll.crack.hypotheses import CrackScope
from reroll.crack.observations import SeenRolls
from reroll.crack.planner import Planner
from reroll.crack.sweeps import Budget
from reroll.options import option
from reroll.rolls.matching import DOUBLED, MISSED, Tolerance

SECONDS_EACH = 2.5  # for each quick look, which is enough for algebra and for small seeds
SECONDS_FOR_A_TYPO = 25.0  # for a last look with slower methods, since a typo is the commonest fault
RELATIVES_SHARE = 0.4  # of the time for suggestions; the rest stays for faults in the rolls, which are commoner
MAX_READINGS = 8  # engines with their formulas, the likeliest first


class _Look(NamedTuple):
    """One other way to read the rolls."""

    observe: Callable[[], Sequence[SeenRolls]]
    describe: Callable[[Answer], str]  # the advice, if it fits
    is_long: bool = False


def suggest(
    answer: Answer,
    seen: Sequence[SeenRolls],
    relatives: dict[str, Sequence[SeenRolls]],
    siblings: Callable[[], Sequence[SeenRolls]],
    scope: CrackScope,
    budget: Budget,
    wanted: Wanted,
) -> None:
    """Add suggestions to the answer.

    Its status stays, since a suggestion rests on an assumption that is not the user's. `relatives` has the rolls as
    each related engine would give them, and `siblings` gives them for all other engines.
    """
    _look_at_relatives(answer, relatives, scope, budget, wanted)
    if answer.suggestions or answer.interrupted:
        return

    likeliest = sorted(seen, key=lambda each: -each.engine.popularity)[:MAX_READINGS]

    def tolerant(tolerance: Tolerance) -> list[SeenRolls]:
        return [each.read_as(each.whole, tolerance) for each in likeliest]

    def in_reverse() -> list[SeenRolls]:
        forward = (each for each in likeliest if not each.whole.has_reseeding)
        return [each.read_as(replace(each.whole, steps=each.whole.steps[::-1]), each.tolerance) for each in forward]

    def with_doubled_roll() -> list[SeenRolls]:
        whole = seen[0].whole
        return tolerant(Tolerance(missed=DOUBLED)) if any(map(whole.repeats, range(len(whole.steps)))) else []

    with_typo = cache(lambda: tolerant(Tolerance(seen[0].tolerance.typos + 1)))
    faults: list[Callable[[], list[SeenRolls]]] = [lambda: tolerant(Tolerance(missed=MISSED)), with_doubled_roll]
    # Where typos were allowed already, one slip is both likelier and quicker to find than a further typo.
    faults.insert(len(faults) if seen[0].tolerance.typos else 0, with_typo)
    looks = [
        _Look(in_reverse, _about_order),
        *(_Look(with_fault, _about_faults) for with_fault in faults),
        _Look(siblings, _about_engine),
        _Look(with_typo, _about_faults, is_long=True),
    ]
    for observe, describe, is_long in looks:
        if budget.left() > 0 and (observations := observe()):
            if is_long:  # the quicker methods have been tried
                longest, shortest, seconds = SECONDS_FOR_A_TYPO, SECONDS_EACH, budget.left()
            else:  # half of the time that is left stays for the later looks
                longest, shortest, seconds = SECONDS_EACH, 0, budget.left() / 2
            brief = replace(budget, deadline=time.perf_counter() + min(longest, seconds))
            other = Planner(observations, scope, brief, wanted).look(longest, shortest=shortest)
            answer.interrupted = other.interrupted
            if other.candidates:
                answer.suggestions = other.candidates
                answer.advice = [describe(other)]
            if other.candidates or other.interrupted:
                return


def _look_at_relatives(
    answer: Answer, relatives: dict[str, Sequence[SeenRolls]], scope: CrackScope, budget: Budget, wanted: Wanted
) -> None:
    """Try each related engine in turn. The answer gets the first that fits, and those that had too little time."""
    seconds = min(RELATIVES_SHARE * budget.left(), SECONDS_EACH * len(relatives))
    brief = replace(budget, deadline=time.perf_counter() + seconds)
    for name, observations in relatives.items():
        if brief.left() <= 0:
            answer.untried_engines.append(name)
            continue
        planner = Planner(observations, scope, brief, wanted)
        other = planner.look(SECONDS_EACH)
        answer.interrupted = other.interrupted
        if other.candidates:
            answer.suggestions, answer.advice = other.candidates, [_about_engine(other)]
        if other.candidates or other.interrupted:
            return
        if planner.record.unfinished:
            answer.untried_engines.append(name)


def _about_order(other: Answer) -> str:
    engine = other.candidates[0].engine
    return f"All fits on {engine} in reverse order, so the file seems to be newest first. Reverse it."


def _about_engine(other: Answer) -> str:
    engine = other.candidates[0].engine
    return f"The rolls fit {engine}. Run it again with {option('engine')} {engine}."


def _about_faults(other: Answer) -> str:
    found = other.candidates[0]
    if not _faults(found):  # the first search had run out of time
        return f"All fits on {found.engine} as it is. Raise {option('seconds')} to make sure."
    if other.doubtful_line:
        excuses = ", or if ".join(dict.fromkeys(filter(None, map(_faults, other.candidates))))
        return (
            f"All fits on {found.engine} if {excuses}. But too few rolls follow that to be sure of it. "
            f"Add about {other.more_rolls or 1} more, and leave the rest as it is."
        )
    cure = f"Correct it, or add {option('typos')} {len(found.wrong_results)}."
    if found.missed_number:
        cure = "Add one there, as `?`."
    elif found.doubled_number:
        cure = "Delete it."
    return f"All fits on {found.engine} if {_faults(found)}. {cure}"


def _faults(found: Candidate) -> str:
    """What must be wrong with the rolls for this candidate to fit, in words. It is empty if nothing is."""
    faults = [f"result {each.number:,} (line {each.line}) is {each.expected}" for each in found.wrong_results]
    if found.missed_number:
        faults.append(f"a roll is missing before result {found.missed_number:,} (line {found.missed_before})")
    if found.doubled_number:
        faults.append(f"result {found.doubled_number:,} (line {found.doubled_line}) only repeats the one before it")
    return " and ".join(faults)
