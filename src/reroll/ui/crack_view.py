"""The words that the Crack tab shows for an answer, or for the place that later rolls have led to."""

from dataclasses import dataclass, field

from reroll.crack import Answer, wording
from reroll.crack.known_state import Place


@dataclass
class View:
    headline: str
    evidence: str = ""
    share: float = 0  # how much of the needed evidence there is, from 0 to 1
    passed: str = ""  # says which unseen draws went by
    doubt: str = ""  # says which lines may be wrong
    marks: list[int] = field(default_factory=list)  # the numbers of the lines to highlight
    remarks: list[str] = field(default_factory=list)


def of_answer(answer: Answer, typed: int) -> View:
    """Describe an answer that does not tell where the generator is. `typed` counts the rolls so far."""
    view = View(wording.headline(answer), wording.evidence(answer.evidence_bits, answer.false_match_chance))
    view.share = typed / (typed + answer.more_rolls) if answer.more_rolls else 0
    if answer.assumed:
        view.remarks.append(wording.assumption(answer))
    view.remarks += [*answer.advice, *wording.related_engines(answer)]
    if answer.untested:
        view.remarks.append(wording.untested_in_short(answer))
    suspect = next(iter(answer.suggestions), None)
    if suspect and suspect.wrong_lines:
        view.marks, view.doubt = suspect.wrong_lines, wording.typos(suspect.wrong_lines)
    elif suspect and suspect.missed_before:
        view.marks, view.doubt = [suspect.missed_before], f"A roll may be missing before line {suspect.missed_before}."
    return view


def of_place(place: Place, answer: Answer) -> View:
    """Describe a place. `answer` is the one that found the state from the first rolls."""
    if lost := place.lost:
        headline, doubt = wording.lost_place(lost)
        return View(headline, doubt=doubt, marks=[] if lost.is_stated and not lost.is_elsewhere else [lost.line])
    chance = answer.false_match_chance
    # Each later roll that fits makes a false match less likely, unless a gap or a typo was needed to make it fit.
    if chance is not None and not (place.gaps or place.wrong_lines):
        chance *= 2**-place.later_bits
    evidence = wording.evidence(round(answer.evidence_bits + place.later_bits, 1), chance)
    headline = wording.headline(Answer("unique"))
    view = View(headline, evidence, share=1, passed=wording.passed(place.gaps), marks=place.wrong_lines)
    if place.wrong_lines:
        cures = [anchor.cure for anchor in place.track.anchors if anchor.cure]
        view.doubt = " ".join([wording.typos(place.wrong_lines), *cures])
    view.remarks = [wording.assumption(answer), *answer.advice]
    if place.unconfirmed_lines:
        view.remarks.append(f"Recheck: {wording.unconfirmed(place.unconfirmed_lines)}.")
    return view
