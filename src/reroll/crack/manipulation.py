"""Manipulating a game from a known state: how long to wait for a result, and how early or late a try came.

The game is taken to make `per_frame` draws on each frame. A *position* is a number of draws after the known state. A
*target* is the position of a wanted result, and `waits` finds some. A *landing* is the frame on which the player's
press really fell, counted from the target, and `landing` finds it from the results that the player then saw.

A *gap* is the draws that pass unseen between two rolls. `Start.gaps` has the lengths that a gap may have. It is *fixed*
if there is only one such length, and *variable* otherwise.

A frame may fit the results by chance, so a landing needs evidence. Results with `bits` bits of evidence fit an
unrelated frame with the chance 2**-bits. The 2 * reach + 1 frames within `reach` of the target thus hold a false fit
with at most the chance (2 * reach + 1) * 2**-bits, which must stay under MAX_CHANCE_OF_WRONG_FRAME. `_evidence` gives
the bits.

The workbench reads `Waits` as JSON, so the names of its fields must match `ui/page/target.js`.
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
MAX_MISS = 3600  # frames by which a press can be off, which is a minute
USUAL_MISS = 10  # frames by which a press is usually off, at most
MAX_CHANCE_OF_WRONG_FRAME = 0.05  # for a landing that is called sure, or that is put down to a typo
MAX_DISTINGUISHING_ROLLS = 20  # the user is asked for at most this many, to tell engines apart
MAX_RIVALS = 12  # fitting frames that are kept, the nearest first
AMPLE_BITS = 64  # more evidence is cut to this, which reaches far past MAX_MISS, so that 2**bits cannot overflow


class Start(NamedTuple):
    """A known state of one engine, from which positions are counted."""

    name: str  # of the engine, for the user
    engine: type[Engine]
    state: str
    last_call: str
    gaps: range | None = None  # the unseen draws between any two rolls
    only_calls: Sequence[str] = ()  # if the state is known only in part: the calls whose results that part decides
    bare_call: str | None = None  # what a target's bare results mean, if that is not the last call


class Waits(NamedTuple):
    """Where the wanted rolls come. Each dict is by name, and holds the engines that have the wanted calls."""

    draws: dict[str, list[int]]  # the first few targets, in ascending order
    calls: dict[str, list[str]]  # the wanted calls in order, with any skips between them
    # None if all engines have the same targets. Otherwise the next results of the first wanted call, up to the first
    # that tells the engines apart. The lists are empty if none of the next MAX_DISTINGUISHING_ROLLS does.
    telling: dict[str, list[object]] | None


class Typo(NamedTuple):
    """A result that the user probably mistyped."""

    number: int  # among the results, from 1
    expected: object


class Landing(NamedTuple):
    """The frames on which a press may have fallen. There are none if nothing within MAX_MISS fits."""

    frames: list[int]  # after the target, or before it if negative; the nearest first
    is_sure: bool  # then `frames` has only the nearest, and any others that lead to the same state
    lines: list[str]  # the observed results, as lines of a rolls file
    typo: Typo | None = None  # then `frames` has the press that fits all the other results


class Aim(NamedTuple):
    """The wanted rolls, as one start's engine reads them."""

    start: Start
    parsed: Rolls
    lines: list[str]  # of a rolls file, with a skip for each gap


def _parse(text: str, label: str, start: Start, calls: Sequence[str]) -> tuple[Rolls, list[str]]:
    """Read rolls that the user typed on one line, and return them both parsed and as the lines of a rolls file.

    A result that is typed without its call is taken for a result of `calls`. `label` names the text in messages.
    """
    parsed, lines = load_one_line(text, label, start.engine, list(filter(None, calls)))
    if all(roll.allowed is None for roll in parsed.rolls()):
        raise RerollError(f'Add the result, as in "{calls[0] or "irandom(99)"} -> 0".')
    return parsed, lines


def _check_known(start: Start, parsed: Rolls) -> None:
    """Refuse rolls whose calls need more of the state than is known."""
    if unknown := unknown_calls(parsed, start.only_calls):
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


def targets(starts: Sequence[Start], wanted: str, label: str) -> list[Aim]:
    """Read the wanted rolls for each start whose engine has their calls. If none has, raise the first one's error."""
    found, errors = [], []
    for start in starts:
        try:
            parsed, lines = _parse(wanted, label, start, [start.bare_call or start.last_call])
        except RerollError as error:
            errors.append(error)
            continue
        _check_known(start, parsed)
        if start.gaps and len(start.gaps) > 1 and len(lines) > 1:
            raise RerollError(f"Aim at one roll, since {option('gaps')} leaves open what comes after it.")
        found.append(Aim(start, parsed, _with_gaps(lines, start.gaps)))
    if not found:
        raise errors[0]
    return found


def waits(
    starts: Sequence[Start], wanted: str, per_frame: int, soonest: int, watcher: Watcher, countdown_draws: int = 0
) -> Waits:
    """Find the first positions, from `soonest` on, at which the wanted rolls come.

    `starts` has each of the engines that the rolls so far cannot tell apart. The player's countdown takes
    `countdown_draws`, so most of the waits that are listed are at least that long.
    """

    def hits(start: Start, lines: list[str], first: int) -> list[int]:
        where = Draws(range(first, first + FURTHEST_WAIT), state=start.state, per_frame=per_frame)
        return search(start.engine, lines, where, limit=LISTED_WAITS, watcher=Quiet(watcher)).draws

    positions: dict[str, list[int]] = {}
    calls: dict[str, list[str]] = {}
    next_results: dict[str, list[object]] = {}
    for start, parsed, lines in targets(starts, wanted, "What you want"):
        calls[start.name] = [
            step.written if isinstance(step, Roll) else f"skip {step.least}..{step.most}" for step in parsed.steps
        ]
        draws = hits(start, lines, soonest)
        too_near = [each for each in draws if each < countdown_draws]
        if len(too_near) > LISTED_NEAR_WAITS:
            draws = (too_near[:LISTED_NEAR_WAITS] + hits(start, lines, countdown_draws))[:LISTED_WAITS]
        positions[start.name] = draws
        first_roll = parsed.rolls()[0]
        rng = engines.engine(start.engine, state=start.state)
        next_results[start.name] = [first_roll.as_written.value(rng) for _ in range(MAX_DISTINGUISHING_ROLLS)]
    engines_agree = len({tuple(draws) for draws in positions.values()}) == 1
    return Waits(positions, calls, None if engines_agree else _up_to_first_difference(next_results))


def _up_to_first_difference(results: dict[str, list[object]]) -> dict[str, list[object]]:
    """Cut each engine's results after the first that not all engines share, or to nothing if they share them all."""
    count = 0
    for number, on_each_engine in enumerate(zip(*results.values(), strict=True), 1):
        if len(set(map(repr, on_each_engine))) > 1:  # a result may be a list, which a set cannot hold
            count = number
            break
    return {name: own[:count] for name, own in results.items()}


def landing(
    start: Start, observed: str, calls: Sequence[str], target: int, per_frame: int, watcher: Watcher
) -> Landing:
    """Find the frames near the target on which a press would have given the observed results.

    An exact fit that is sure is the best answer. Next comes a fit with one typo, and last the exact fits that are
    unsure.
    """
    parsed, lines = _parse(observed, "What came", start, calls)
    _check_known(start, parsed)
    around = range(max(target - MAX_MISS * per_frame, 0), target + MAX_MISS * per_frame + 1)
    where = Draws(around, state=start.state, per_frame=per_frame)
    hits = search(start.engine, _with_gaps(lines, start.gaps), where, watcher=Quiet(watcher))
    frames = sorted(((draws - target) // per_frame for draws in hits.draws), key=abs)[:MAX_RIVALS]
    if not frames:
        return _with_a_typo(start, parsed, lines, target, per_frame) or Landing([], False, lines)

    def state_after_one_roll(frame: int) -> str:
        rng = engines.engine(start.engine, state=start.state)
        rng.skip(target + frame * per_frame)
        parsed.rolls()[0].holds(rng)
        return rng.save()

    # A call that rejects draws gives the same results from several neighbouring positions, so those are no rivals.
    nearest = state_after_one_roll(frames[0])
    alike = [frame for frame in frames if state_after_one_roll(frame) == nearest]
    # The press may well have been anywhere as near as the nearest fit, or as a usual miss.
    reach = max(abs(frames[0]), USUAL_MISS)
    has_rival = any(abs(other) <= reach for other in frames if other not in alike)
    # For a usual miss, two d20s are not enough (21 / 400 is over 0.05), and three are.
    chance_of_false_fit = (2 * reach + 1) * 2 ** -_evidence(parsed, lines, start.gaps, allows_typo=False)
    if not has_rival and chance_of_false_fit < MAX_CHANCE_OF_WRONG_FRAME:
        return Landing(alike, True, lines)
    return _with_a_typo(start, parsed, lines, target, per_frame) or Landing(frames, False, lines)


def _evidence(parsed: Rolls, lines: list[str], gaps: range | None, *, allows_typo: bool) -> float:
    """Minus the base-2 logarithm of the chance that an unrelated frame fits the results, or all but one of them.

    It is the sum of the rolls' bits, less the logarithm of the number of ways in which a frame may fit.
    """
    bits_of_rolls = [bits_of(roll) for roll in parsed.rolls()]
    bits = sum(bits_of_rolls)
    if allows_typo:
        bits -= max(bits_of_rolls)  # the mistyped roll is no evidence, and at worst it is the strongest
        bits -= math.log2(len(bits_of_rolls))  # any of the rolls may be the mistyped one
    if gaps:
        bits -= (len(lines) - 1) * math.log2(len(gaps))  # the gap between each two lines may have any of its lengths
    return bits


def _with_a_typo(start: Start, parsed: Rolls, lines: list[str], target: int, per_frame: int) -> Landing | None:
    """Return the nearest press that gives all of the results but one, or None.

    It looks only as far from the target as the other results are evidence for. With four d20s that is 49 frames. With
    three it is less than a usual miss, so it does not look at all. It is also None if the nearest fit has no typo.
    """
    with_skips = parsed.with_gaps(start.gaps) if start.gaps else parsed
    if with_skips.has_gaps:
        # Some skip has a variable length. `_typos` replays the steps along one path, and cannot try several lengths.
        return None
    bits = min(_evidence(parsed, lines, start.gaps, allows_typo=True), AMPLE_BITS)
    affordable_frames = MAX_CHANCE_OF_WRONG_FRAME * 2**bits  # the most that 2 * reach + 1 may be
    reach = min(int((affordable_frames - 1) / 2), MAX_MISS)
    if reach < USUAL_MISS:
        return None

    earliest = max(-reach, -(target // per_frame))  # no press comes before the known state
    rng = engines.engine(start.engine, state=start.state)
    rng.skip(target + earliest * per_frame)
    typos_by_frame: dict[int, list[Typo]] = {}  # for the frames with at most one
    for frame in range(earliest, reach + 1):
        typos = list(islice(_typos(with_skips, rng.copy()), 2))  # a second one already rules the frame out
        if len(typos) <= 1:
            typos_by_frame[frame] = typos
        rng.skip(per_frame)
    if not typos_by_frame:
        return None
    nearest = min(typos_by_frame, key=abs)
    if not typos_by_frame[nearest]:
        return None
    return Landing([nearest], False, lines, typos_by_frame[nearest][0])


def _typos(seen: Rolls, rng: Engine) -> Iterator[Typo]:
    """Replay the steps on `rng`, which moves on, and yield each result that it does not give. Skips must be fixed."""
    number = 0
    for step in seen.steps:
        if not isinstance(step, Roll):
            step.holds(rng)
            continue
        number += 1
        value = step.term.value(rng)
        if step.allowed is not None and not step.allowed.admits(value):
            yield Typo(number, step.spelled(value))


def agreed_landing(
    starts: Sequence[Start],
    observed: str,
    calls: Mapping[str, Sequence[str]],
    target: int,
    per_frame: int,
    watcher: Watcher,
) -> Landing:
    """Return the first engine's landing, which is sure only if every engine is sure of the same frames.

    `calls` has the target's calls for each engine, by its name.
    """
    found, errors = [], []
    for start in starts:
        try:
            found.append(landing(start, observed, calls[start.name], target, per_frame, watcher))
        except RerollError as error:  # the observed rolls may have a call that only some of the engines have
            errors.append(error)
    if not found:
        raise errors[0]
    first = found[0]
    if any(each.lines != first.lines for each in found):
        # The engines use different calls for the same die. These lines are added to rolls that all the engines read,
        # so only the bare results are kept, and each engine supplies its own call again.
        first = first._replace(lines=[line.partition(" -> ")[2] or line for line in first.lines])
    return first._replace(is_sure=all(each.is_sure and each.frames == first.frames for each in found))
