"""Crack's answers as sentences, for the command line and the workbench alike."""

from collections.abc import Sequence

from reroll.crack.answer import Answer, Gap
from reroll.crack.known_state import Lost
from reroll.crack.live.update import Update
from reroll.crack.manipulation import Landing
from reroll.crack.significance import UNIQUE_CHANCE
from reroll.errors import shorten
from reroll.phrases import counted, odds, shown

# These keep each message to a line or two. The JSON has everything.
SHOWN_STATE = 40  # characters
SHOWN_LINES, SHOWN_GAPS, SHOWN_LANDINGS = 30, 3, 3
SHOWN_UNTESTED, UNTESTED_CHARACTERS = 3, 100


def headline(answer: Answer) -> str:
    if answer.status == "ambiguous":
        fits = len(answer.candidates)
        reason = f"{fits if fits > 1 else 'Many'} states fit"
        if answer.doubtful_line:
            reason = "A roll near the end does not fit"
        elif fits == 1 and (answer.false_match_chance or 0) >= UNIQUE_CHANCE:
            reason = "The fit could be chance"
        cure = f"About {counted(answer.more_rolls, 'more roll')}" if answer.more_rolls else "More evidence"
        return f"{reason}. {cure} would settle it."
    return {
        "unique": "Found the state.",
        "none": "Nothing that could be tested fits.",
        "unfinished": "There is no sure answer.",
    }[answer.status]


def with_status(answer: Answer) -> str:
    text = headline(answer)
    return f"{answer.status}: {text[0].lower()}{text[1:]}"


def assumption(answer: Answer) -> str:
    return f"Assumed: {answer.assumed}. Method: {answer.method}."


def evidence(bits: float, false_match_chance: float | None) -> str:
    doubt = "" if false_match_chance is None else f" A false fit would come {odds(false_match_chance)}."
    return f"Evidence: {bits:g} bits.{doubt}"


def unconfirmed(lines: Sequence[int]) -> str:
    return f"a typo could have gone unnoticed in line {', '.join(map(str, lines[:SHOWN_LINES]))}"


def untested_in_short(answer: Answer) -> str:
    """The first of what was not tested. In full, that has every formula of every engine, and can fill pages."""
    listed = [shorten(each, UNTESTED_CHARACTERS) for each in answer.untested[:SHOWN_UNTESTED]]
    rest = len(answer.untested) - len(listed)
    return f"Not tested: {'; '.join(listed)}{f'; and {rest:,} more' if rest else ''}."


def related_engines(answer: Answer) -> list[str]:
    """A sentence or two on the engines that are like the named one, unless something else explains the rolls."""
    if not answer.related_engines or answer.suggestions:
        return []
    names = ", ".join(answer.related_engines)
    sentences = [f"If the game may use a related engine, name that for a full search: {names}."]
    if answer.untried_engines:
        untried = "them" if answer.untried_engines == answer.related_engines else ", ".join(answer.untried_engines)
        sentences.append(f"There was no time for even a quick look at {untried}.")
    return sentences


def typos(lines: Sequence[int]) -> str:
    return f"Line {' and '.join(map(str, dict.fromkeys(lines)))} looks like a typo."


def passed(gaps: Sequence[Gap]) -> str:
    """The latest gaps, the last one first."""
    latest = reversed(gaps[-SHOWN_GAPS:])
    return " ".join(f"{counted(gap.draws, 'draw')} passed before line {gap.line}." for gap in latest if gap.draws)


def lost_place(lost: Lost) -> tuple[str, str]:
    """A headline, and what may lie behind it."""
    restart = "If the game was restarted, delete the earlier rolls."
    if lost.is_elsewhere:
        cure = "Otherwise check these for slips, or add more with no draws between them."
        return f"The rolls from line {lost.line} on were not found after the state.", f"{restart} {cure}"
    more = f"about {counted(lost.more_rolls, 'more roll')}" if lost.more_rolls else "the next rolls"
    fit = ""
    if lost.first_fit is not None:
        fit = f" The rolls from there first fit {counted(lost.first_fit, 'draw')} on, which could be chance."
    if lost.is_stated:
        return f"Finding your place. Add {more}.", f"Draws passed at line {lost.line}.{fit}"
    return f"Finding your place. Add {more}.", f"Line {lost.line} does not follow from the state.{fit} {restart}"


def landing(found: Landing) -> str:
    frames = found.frames
    if found.typo:
        return (
            f"Result {found.typo.number} looks like a typo. If it was {shown(found.typo.expected)}, "
            f"the press was {_off_by(frames[0])}. Mend it, or write ? for it."
        )
    if not frames:
        return "That does not come near the target. Check it, and the draws a frame."
    if not found.is_sure:
        fits = ", or ".join(map(_off_by, frames[:SHOWN_LANDINGS]))
        return f"That fits a press {fits}, but it could be chance. Add the results that followed it."
    if len(frames) == 1 or 0 in frames:
        return f"You were {_off_by(frames[0])}."
    return f"You were {abs(frames[0])} to {_off_by(frames[-1])}."


def _off_by(frames: int) -> str:
    return f"{counted(abs(frames), 'frame')} {'late' if frames > 0 else 'early'}" if frames else "on time"


def update_line(update: Update) -> str:
    where, *parts = update_parts(update)
    return f"{where}: {(' ' if update.state is None else '   ').join(parts)}"


def update_parts(update: Update) -> list[str]:
    """The line or the frame, and then what is known there."""
    where = f"line {update.line}" if update.frame is None else f"frame {update.frame}"
    if update.state is None:
        is_crack = update.evidence_bits or not update.advice
        return [where, *([with_status(update)] if is_crack else []), *update.advice[:1]]
    parts = [shorten(update.state, SHOWN_STATE)]
    if update.position is not None:
        moved = "a new count" if update.draws is None else f"{update.draws:+,}"
        parts.append(f"position {update.position:,} ({moved})")
    if update.next:
        parts.append(f"next {' '.join(map(shown, update.next))}")
    if update.target is not None:
        frames = "" if update.target_frames is None else f" or {counted(update.target_frames, 'frame')}"
        parts.append(f"target in {counted(update.target, 'draw')}{frames}" if update.target else "target NOW")
    elif update.target_beyond is not None:
        parts.append(f"no target within {counted(update.target_beyond, 'draw')}")
    return [where, *parts, *update.advice[:1]]
