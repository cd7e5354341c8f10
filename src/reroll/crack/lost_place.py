"""Crossing a `skip ?`: the rolls before it give a state, and those after it are looked for further on."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from reroll import engines
from reroll.crack.answer import Answer, Candidate, Gap
from reroll.crack.hypotheses import CrackScope
from reroll.crack.observations import SeenRolls
from reroll.options import option

Cracker = Callable[[Sequence[SeenRolls], CrackScope], Answer]


def across_lost_places(observations: Sequence[SeenRolls], scope: CrackScope, crack: Cracker) -> Answer:
    """Crack the rolls before the last `skip ?`, and then look for the later ones after the state that they give.

    Each part needs evidence of its own, since the length of the gap before it is one more unknown. `crack` takes one
    part.
    """
    if not (places := observations[0].whole.lost_places()):
        return crack(observations, scope)
    line = observations[0].whole.steps[places[-1]].line
    earlier = [each.part(0, each.whole.lost_places()[-1]) for each in observations]
    later = [each.part(each.whole.lost_places()[-1] + 1) for each in observations]
    if not earlier[0].whole.rolls():  # it only says that the rolls may lie far from the seed or the state
        return crack(later, _further(scope))
    before = across_lost_places(earlier, scope, crack)
    if before.interrupted:
        return before
    is_partial = any(found.is_partial for found in before.candidates)
    new_calls = later[0].whole.written_calls() - earlier[0].whole.written_calls()
    if before.status != "unique" or (is_partial and new_calls):
        alone = crack(later, _further(scope))
        alone.advice.append(f"The rolls before line {line} do not settle the state, so only the later ones are used.")
        return alone
    origins = {(found.engine, found.call): found for found in before.candidates}
    known = [each for each in later if (each.engine.name, each.call) in origins and not each.whole.has_reseeding]
    if not known:
        return crack(later, scope)
    for each in known:
        each.seeded = engines.engine(each.engine, state=origins[each.engine.name, each.call].state)
        each.origin = f"the state at line {line}"
    after = crack(known, CrackScope(within=scope.within, is_lost=True))
    after.candidates = [_joined(origins[found.engine, found.call], found, line) for found in after.candidates]
    if after.status in ("none", "unfinished") and not after.suggestions:
        cure = after.advice[0] if after.more_rolls else f"If more draws may have passed, raise {option('within')}."
        after.advice = [
            f"The rolls before line {line} give the state, but the later ones were not found after it. {cure}"
        ]
    if after.false_match_chance is not None:
        after.false_match_chance = min(after.false_match_chance + (before.false_match_chance or 0), 1)
        after.assumed = f"{before.assumed}, and then {after.assumed}"
    return after


def _further(scope: CrackScope) -> CrackScope:
    """The scope for rolls that may lie any distance after the given state. Without a state, it stays as it is."""
    return replace(scope, is_lost=True) if scope.state is not None else scope


def _joined(first: Candidate, last: Candidate, line: int) -> Candidate:
    """One candidate, with the origin of the first part and the ending of the last. The gap between is at `line`."""
    return replace(
        first,
        state=last.state,
        shown_state=last.shown_state,
        next=last.next,
        gaps=[*first.gaps, Gap(line, last.offset)],
        wrong_lines=first.wrong_lines + last.wrong_lines,
        wrong_results=first.wrong_results + last.wrong_results,
        missed_before=last.missed_before,
        missed_number=last.missed_number,
        doubled_line=last.doubled_line,
        doubled_number=last.doubled_number,
        unconfirmed_lines=first.unconfirmed_lines + last.unconfirmed_lines,
    )
