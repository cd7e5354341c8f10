"""When nothing fits: a quick look at one typo, one missed roll, and the engines with the same calls."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from reroll.crack.answer import Answer, Candidate
from reroll.crack.candidates import Wanted
from reroll.crack.hypotheses import Scope
from reroll.crack.observations import SeenRolls
from reroll.crack.planner import Planner
from reroll.crack.sweeps import Budget
from reroll.options import option
from reroll.rolls.matching import Tolerance

SECONDS_EACH = 2.5


def suggest(
    answer: Answer,
    seen: Sequence[SeenRolls],
    siblings: Callable[[], Sequence[SeenRolls]],
    scope: Scope,
    budget: Budget,
    wanted: Wanted,
) -> None:
    """Add suggestions to the answer.

    Its status stays, since a suggestion rests on an assumption that is not the user's.
    """

    def tolerant(**more: int) -> list[SeenRolls]:
        return [SeenRolls(each.whole, Tolerance(**more), each.call) for each in seen]  # type: ignore[arg-type]

    typos = seen[0].tolerance.typos
    attempts: list[tuple[Callable[[], Sequence[SeenRolls]], Callable[[Candidate], str]]] = [
        (lambda: tolerant(typos=typos + 1), _about_typo),
        (lambda: tolerant(missed=True), _about_missed_roll),
        (siblings, lambda found: f"The rolls fit {found.engine}. Run it again with {option('engine')} {found.engine}."),
    ]
    for observe, describe in attempts:
        if budget.left() > 0 and (observations := observe()):
            brief = replace(budget, deadline=min(budget.deadline, time.perf_counter() + SECONDS_EACH))
            other = Planner(observations, scope, brief, wanted).run(longest=SECONDS_EACH)
            answer.interrupted = other.interrupted
            if other.candidates:
                answer.suggestions = other.candidates
                answer.advice = [describe(other.candidates[0])]
            if other.candidates or other.interrupted:
                return


def _about_typo(found: Candidate) -> str:
    lines = " and ".join(map(str, found.wrong_lines))
    return (
        f"All fits on {found.engine} if line {lines} is wrong. Correct it, "
        f"or add {option('typos')} {len(found.wrong_lines)}."
    )


def _about_missed_roll(found: Candidate) -> str:
    return f"All fits on {found.engine} if a roll is missing before line {found.missed_before}. Add one there, as `?`."
