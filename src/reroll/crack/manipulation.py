"""Manipulating a game from a known place: how long to wait for a result, and how early or late a try came.

The game is taken to make `per_frame` draws on each frame. A *target* is the position of a wanted result, and a
*landing* is the frame on which the player's press really fell, as the results that came show it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from reroll import engines
from reroll.crack.evidence import bits_of
from reroll.crack.known_state import unknown_calls
from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.options import option
from reroll.progress import Quiet, Watcher
from reroll.rolls import Roll, Rolls
from reroll.rolls.one_line import load_one_line
from reroll.search import Draws, search

FURTHEST_WAIT = 10**8  # draws, which a search covers in about a second
LISTED_WAITS = 5
LISTED_NEAR_WAITS = 2  # at most this many of them may be too near for a countdown
MAX_MISS, USUAL_MISS = 3600, 10  # frames by which a press can be off, which is a minute, and by which it usually is
SURE = 0.05  # the highest chance that the nearest fitting frame is the wrong one, if a landing is called sure
MAX_TELLING_ROLLS = 20  # that the user is asked for, to tell engines apart
MAX_RIVALS = 12  # fitting frames that are kept, the nearest first


class Start(NamedTuple):
    """A known place on one engine."""

    name: str  # of the engine, for the user
    engine: type[Engine]
    state: str
    last_call: str
    gaps: range | None = None  # the unseen draws between any two rolls
    only_calls: Sequence[str] = ()  # as in a `Track`
    bare_call: str | None = None  # what a target's bare results mean, if that is not the last call


class Waits(NamedTuple):
    draws: dict[str, list[int]]  # by engine, of those that have the call
    calls: dict[str, list[str]]  # by engine: those of the target in order, with its skips
    telling: dict[str, list[object]] | None  # if the engines disagree: the next results of the call, until they differ


class Typo(NamedTuple):
    number: int  # among the results, from 1
    expected: object


class Landing(NamedTuple):
    frames: list[int]  # after the target, or before it if negative; the nearest first
    is_sure: bool  # then `frames` has only the nearest, and any others that lead to the same state
    lines: list[str]  # what came, as whole lines
    typo: Typo | None = None  # then `frames` has the press that fits all the other results


def _load(text: str, label: str, start: Start, calls: Sequence[str]) -> tuple[Rolls, list[str]]:
    """Read rolls that the user typed on one line, and return them with their whole lines.

    Bare results are of `calls`.
    """
    bound, lines = load_one_line(text, label, start.engine, list(filter(None, calls)))
    if all(roll.allowed is None for roll in bound.rolls()):
        raise RerollError(f'Add the result, as in "{calls[0] or "irandom(99)"} -> 0".')
    return bound, lines


def _check_known(start: Start, bound: Rolls) -> None:
    """Refuse rolls whose calls need more of the state than is known."""
    if unknown := unknown_calls(bound, start.only_calls):
        call = unknown[0]
        raise RerollError(
            f"Your rolls show only a part of the state, and {call} may depend on the rest. "
            f'Add a few lines "{call} -> ..." to them first.'
        )


def _with_gaps(lines: list[str], gaps: range | None) -> list[str]:
    """The lines with a skip between each two."""
    if not gaps:
        return lines
    skip = f"skip {gaps[0]}..{gaps[-1]}"
    return [each for line in lines for each in (skip, line)][1:]


def skip_line(draws: int | None, gaps: range | None) -> str:
    """The line that puts later rolls `draws` draws on, allowing for the unseen draws before the first of them."""
    unseen = gaps[0] if gaps else 0
    return "skip ?" if draws is None or draws < unseen else f"skip {draws - unseen}"


def targets(starts: Sequence[Start], wanted: str, label: str) -> list[tuple[Start, Rolls, list[str]]]:
    """For each start whose engine has the calls: the wanted rolls, and their lines with the unseen draws between."""
    found, errors = [], []
    for start in starts:
        try:
            bound, lines = _load(wanted, label, start, [start.bare_call or start.last_call])
        except RerollError as error:
            errors.append(error)
            continue
        _check_known(start, bound)
        if start.gaps and len(start.gaps) > 1 and len(lines) > 1:
            raise RerollError(f"Aim at one roll, since {option('gaps')} leaves open what comes after it.")
        found.append((start, bound, _with_gaps(lines, start.gaps)))
    if not found:
        raise errors[0]
    return found


def waits(starts: Sequence[Start], wanted: str, per_frame: int, soonest: int, watcher: Watcher, lead: int = 0) -> Waits:
    """Find the first positions, from `soonest` on, at which the wanted rolls come.

    `starts` has each of the engines that the rolls so far cannot tell apart. A countdown needs `lead` draws, so most of
    the waits that are listed are at least that long.
    """

    def hits(start: Start, lines: list[str], first: int) -> list[int]:
        where = Draws(range(first, first + FURTHEST_WAIT), state=start.state, per_frame=per_frame)
        return search(start.engine, lines, where, limit=LISTED_WAITS, watcher=Quiet(watcher)).draws

    found, calls, firsts = {}, {}, {}
    for start, bound, lines in targets(starts, wanted, "What you want"):
        calls[start.name] = [
            step.written if isinstance(step, Roll) else f"skip {step.least}..{step.most}" for step in bound.steps
        ]
        draws = hits(start, lines, soonest)
        if len(near := [each for each in draws if each < lead]) > LISTED_NEAR_WAITS:
            draws = (near[:LISTED_NEAR_WAITS] + hits(start, lines, lead))[:LISTED_WAITS]
        found[start.name] = draws
        roll, rng = bound.rolls()[0], engines.engine(start.engine, state=start.state)
        firsts[start.name] = [roll.as_written.value(rng) for _ in range(MAX_TELLING_ROLLS)]
    if len({tuple(draws) for draws in found.values()}) == 1:
        return Waits(found, calls, None)
    columns = enumerate(zip(*firsts.values(), strict=True), 1)
    count = next((number for number, column in columns if len(set(map(repr, column))) > 1), 0)
    return Waits(found, calls, {name: results[:count] for name, results in firsts.items()})


def landing(start: Start, came: str, calls: Sequence[str], target: int, per_frame: int, watcher: Watcher) -> Landing:
    """Find the frames near the target on which a press would have given the results that came."""
    bound, lines = _load(came, "What came", start, calls)
    _check_known(start, bound)
    around = range(max(target - MAX_MISS * per_frame, 0), target + MAX_MISS * per_frame + 1)
    where = Draws(around, state=start.state, per_frame=per_frame)
    hits = search(start.engine, _with_gaps(lines, start.gaps), where, watcher=Quiet(watcher))
    frames = sorted(((draws - target) // per_frame for draws in hits.draws), key=abs)[:MAX_RIVALS]
    if not frames:
        return _with_a_typo(start, bound, lines, target, per_frame) or Landing([], False, lines)

    def state_after_one_roll(frame: int) -> str:
        rng = engines.engine(start.engine, state=start.state)
        rng.skip(target + frame * per_frame)
        bound.rolls()[0].holds(rng)
        return rng.save()

    # A call that rejects draws gives the same results from several neighbouring positions.
    nearest = state_after_one_roll(frames[0])
    alike = [frame for frame in frames if state_after_one_roll(frame) == nearest]
    # The press may well have been anywhere as near as the nearest fit, or as a usual miss. So one of those frames may
    # fit by chance, the more easily if each gap between the results may have several lengths.
    reach = max(abs(frames[0]), USUAL_MISS)
    has_rival = any(abs(other) <= reach for other in frames if other not in alike)
    gap_lengths = len(start.gaps) if start.gaps else 1
    bits = sum(map(bits_of, bound.rolls())) - (len(lines) - 1) * math.log2(gap_lengths)
    is_sure = not has_rival and (2 * reach + 1) * 2**-bits < SURE
    if is_sure:
        return Landing(alike, True, lines)
    return _with_a_typo(start, bound, lines, target, per_frame) or Landing(frames, False, lines)


def _with_a_typo(start: Start, bound: Rolls, lines: list[str], target: int, per_frame: int) -> Landing | None:
    """The nearest press that gives all of the results but one, if the others are evidence enough for it."""
    seen = bound.with_gaps(start.gaps) if start.gaps else bound
    rolls = bound.rolls()
    if seen.has_gaps:
        return None
    # The typo may be any roll, and at worst the strongest. The reach is the most with (2 * reach + 1) * 2**-bits <
    # SURE.
    bits = sum(map(bits_of, rolls)) - max(map(bits_of, rolls)) - math.log2(len(rolls))
    reach = min(int((SURE * 2 ** min(bits, 64) - 1) / 2), MAX_MISS)
    if reach < USUAL_MISS:
        return None
    first, fits = max(-reach, -(target // per_frame)), []  # no press comes before the known place
    rng = engines.engine(start.engine, state=start.state)
    rng.skip(target + first * per_frame)
    for frame in range(first, reach + 1):
        typos = list(islice(_typos(seen, rng.copy()), 2))  # a second one already rules the frame out
        if len(typos) <= 1:
            fits.append((frame, typos))
        rng.skip(per_frame)
    frame, typos = min(fits, key=lambda fit: abs(fit[0]), default=(0, []))
    return Landing([frame], False, lines, typos[0]) if typos else None


def _typos(seen: Rolls, rng: Engine) -> Iterator[Typo]:
    """Yield each result that this generator does not give."""
    number = 0
    for step in seen.steps:
        if not isinstance(step, Roll):
            step.holds(rng)
            continue
        number, value = number + 1, step.term.value(rng)
        if step.allowed is not None and not step.allowed.admits(value):
            yield Typo(number, step.spelled(value))


def agreed_landing(
    starts: Sequence[Start],
    came: str,
    calls: Mapping[str, Sequence[str]],
    target: int,
    per_frame: int,
    watcher: Watcher,
) -> Landing:
    """The landing on all the engines that fit. Each has its own calls for the target."""
    found, errors = [], []
    for start in starts:
        try:
            found.append(landing(start, came, calls[start.name], target, per_frame, watcher))
        except RerollError as error:  # what came may have a call that only some of the engines have
            errors.append(error)
    if not found:
        raise errors[0]
    first = found[0]
    if any(each.lines != first.lines for each in found):  # each engine has its own formula for the die
        first = first._replace(lines=[line.partition(" -> ")[2] or line for line in first.lines])
    return first._replace(is_sure=all(each.is_sure and each.frames == first.frames for each in found))
