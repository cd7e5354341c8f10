"""From a known place: how long to wait for a result, and how early or late a try came."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from reroll import engines, rolls
from reroll.crack.evidence import bits_of
from reroll.crack.known_state import unknown_calls
from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.options import option
from reroll.progress import Quiet, Watcher
from reroll.rolls import Roll, Rolls, bind_formula
from reroll.search import Draws, search
from reroll.typography import plain

FURTHEST_WAIT, LISTED_WAITS = 10**8, 5
MAX_MISS, USUAL_MISS = 3600, 10  # frames by which a press can be off, and by which it usually is
SURE = 0.05  # the chance that the nearest fitting frame is the wrong one
MAX_TELLING_ROLLS, MAX_RIVALS = 20, 12


class Start(NamedTuple):
    name: str  # of the engine, for the user
    engine: type[Engine]
    state: str
    last_call: str
    gaps: range | None = None  # the unseen draws between any two rolls
    only_calls: Sequence[str] = ()  # as in a `Track`


class Waits(NamedTuple):
    draws: dict[str, list[int]]  # by engine, of those that have the call
    calls: dict[str, list[str]]  # by engine: those of the target in order, with its skips
    telling: dict[str, list[Any]] | None  # if the engines disagree: the next results of the call, until they differ


class Landing(NamedTuple):
    frames: list[int]  # after the target, or before it if negative; the nearest first
    is_sure: bool  # then `frames` has only those that give the same results for ever
    lines: list[str]  # what came, as whole lines


def _load(text: str, label: str, start: Start, calls: Sequence[str]) -> tuple[Rolls, list[str]]:
    """The text is results of `calls`, and then whole lines, between semicolons."""
    lines = [line.strip() for line in text.split(";") if line.strip()]
    bare = list(takewhile(lambda line: not re.search(r"[-=]>|\(|^skip\b", plain(line), re.IGNORECASE), lines))
    lines = _as_lines([result for line in bare for result in _results_in(line)], calls) + lines[len(bare) :]
    (bound,), _ = rolls.load("\n".join(lines), label, [start.engine], None)
    if all(roll.allowed is None for roll in bound.rolls()):
        raise RerollError(f'Add the result, as in "{calls[0]} -> 0".')
    return bound, lines


def _as_lines(results: list[str], calls: Sequence[str]) -> list[str]:
    """One call is taken to go on. Of several, only so many results are known as the target has."""
    if len(set(calls)) == 1:
        return [f"{calls[0]} -> {result}" for result in results]
    lines, left = [], results[::-1]
    for call in calls:
        if left:
            lines.append(call if call.startswith("skip ") else f"{call} -> {left.pop()}")
    if left:
        raise RerollError(f'That is more than the target has. Write whole lines, as in "{calls[-1]} -> 0; ...".')
    return lines


def _results_in(text: str) -> list[str]:
    """Results may have spaces or commas between them."""
    is_run = re.fullmatch(r"[-\w.]+(?:[\s,]+[-\w.]+)+", text) and not re.search(r"\b(or|not)\b", text, re.IGNORECASE)
    return re.split(r"[\s,]+", text) if is_run else [text]


def _spaced(came: str, start: Start, call: str) -> str:
    """The results of a small die may be typed with nothing between them. In a target, 10 is never 1 and then 0."""
    if came.isdigit() and len(came) > 1:
        term, rng = bind_formula(call, start.engine), engines.engine(start.engine, state=start.state)
        if all(re.fullmatch(r"\d", str(term.value(rng))) for _ in range(1000)):
            return " ".join(came)
    return came


def _check_known(start: Start, bound: Rolls) -> None:
    if unknown := unknown_calls(bound, start.only_calls):
        call = unknown[0]
        raise RerollError(
            f"Your rolls show only a part of the state, and {call} may depend on the rest. "
            f'Add a few lines "{call} -> ..." to them first.'
        )


def _with_gaps(lines: list[str], gaps: range | None) -> list[str]:
    return f"\nskip {gaps[0]}..{gaps[-1]}\n".join(lines).split("\n") if gaps else lines


def waits(starts: Sequence[Start], wanted: str, per_frame: int, soonest: int, watcher: Watcher) -> Waits:
    """`starts` has each of the engines that the rolls so far cannot tell apart."""
    found, calls, firsts, errors = {}, {}, {}, []
    for start in starts:
        try:
            bound, lines = _load(wanted, "What you want", start, [start.last_call])
        except RerollError as error:
            errors.append(error)
            continue
        _check_known(start, bound)
        if start.gaps and len(start.gaps) > 1 and len(lines) > 1:
            raise RerollError(f"Aim at one roll, since {option('gaps')} leaves open what comes after it.")
        calls[start.name] = [
            step.written if isinstance(step, Roll) else f"skip {step.least}..{step.most}" for step in bound.steps
        ]
        lines = _with_gaps(lines, start.gaps)
        where = Draws(range(soonest, soonest + FURTHEST_WAIT), state=start.state, per_frame=per_frame)
        found[start.name] = search(start.engine, lines, where, limit=LISTED_WAITS, watcher=Quiet(watcher)).draws
        roll, rng = bound.rolls()[0], engines.engine(start.engine, state=start.state)
        firsts[start.name] = [roll.as_written.value(rng) for _ in range(MAX_TELLING_ROLLS)]
    if not found:
        raise errors[0]
    if len({tuple(draws) for draws in found.values()}) == 1:
        return Waits(found, calls, None)
    columns = enumerate(zip(*firsts.values(), strict=True), 1)
    count = next((number for number, column in columns if len(set(map(repr, column))) > 1), 0)
    return Waits(found, calls, {name: results[:count] for name, results in firsts.items()})


def landing(start: Start, came: str, calls: Sequence[str], target: int, per_frame: int, watcher: Watcher) -> Landing:
    came = _spaced(came, start, calls[0]) if len(set(calls)) == 1 else came
    bound, lines = _load(came, "What came", start, calls)
    _check_known(start, bound)
    around = range(max(target - MAX_MISS * per_frame, 0), target + MAX_MISS * per_frame + 1)
    where = Draws(around, state=start.state, per_frame=per_frame)
    hits = search(start.engine, _with_gaps(lines, start.gaps), where, watcher=Quiet(watcher))
    frames = sorted(((draws - target) // per_frame for draws in hits.draws), key=abs)[:MAX_RIVALS]
    if not frames:
        return Landing([], False, lines)

    def state_after_one_roll(frame: int) -> str:
        rng = engines.engine(start.engine, state=start.state)
        rng.skip(target + frame * per_frame)
        bound.rolls()[0].holds(rng)
        return rng.save()

    # A call that rejects draws gives the same results from several neighbouring positions.
    nearest = state_after_one_roll(frames[0])
    alike = [frame for frame in frames if state_after_one_roll(frame) == nearest]
    plausible = 2 * max(abs(frames[0]), USUAL_MISS) + 1
    has_rival = any(2 * abs(other) < plausible for other in frames if other not in alike)
    bits = sum(map(bits_of, bound.rolls())) - (len(lines) - 1) * math.log2(len(start.gaps or range(1)))
    is_sure = not has_rival and plausible * 2**-bits < SURE
    return Landing(alike if is_sure else frames, is_sure, lines)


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
