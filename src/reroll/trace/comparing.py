"""Whether two runs of a check played the same game."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from reroll.errors import shorten
from reroll.logs import Log
from reroll.logs.events import DRAW
from reroll.trace.diff import Difference, diff
from reroll.trace.runs import Run
from reroll.trace.workers import unmatched_children

MAX_EXCUSED_STREAMS = 50
MAX_THROWAWAY_DRAWS = 3  # in a program that makes no other
_OWN_CHANCE = ("unseeded", "seed")  # the causes that say only that a generator began elsewhere


class Comparison(NamedTuple):
    difference: Difference | None = None  # if they played different games
    harmless: Difference | None = None  # draws that differ, and change nothing


class Leeway(NamedTuple):
    """What two runs of one game may differ in."""

    ignored: tuple[str, ...]  # streams
    in_output: bool  # and in files
    in_errors: bool
    in_frames: bool  # how far a stream gets, if that changes nothing else


def compare(a: Run, b: Run, leeway: Leeway) -> Comparison:
    shown = (
        None if leeway.in_output else shown_difference(a, b) or (None if leeway.in_errors else errors_difference(a, b))
    )
    if a.status != b.status and not (a.was_stopped or b.was_stopped):
        shown = f"the runs exit with {a.status} and {b.status}"
    first = _draws(a, b, leeway.ignored)
    if first is None:
        return Comparison(Difference(True, "output", f"The draws agree, but {shown}.") if shown else None)
    if shown:
        first.notes.append(f"Also, {shown}.")
    if shown or (first.diverged and not _is_harmless(first, a, b, leeway)):
        return Comparison(replace(first, diverged=True))
    return Comparison(harmless=first)


def _is_harmless(first: Difference, a: Run, b: Run, leeway: Leeway) -> bool:
    """Whether only generators differ that began elsewhere or got further, and all else shows one game."""
    difference: Difference | None = first
    excused: list[str] = []
    while difference and difference.diverged:
        events = [side.event for side in (difference.left, difference.right) if side and side.event]
        only_goes_further = leeway.in_frames and len(events) == 1 and events[0].kind == DRAW
        if not (difference.cause in _OWN_CHANCE or only_goes_further) or len(excused) > MAX_EXCUSED_STREAMS:
            return False
        excused += [event.stream for event in events]
        difference = _draws(a, b, (*leeway.ignored, *excused))
    if _has_only_these(a, excused):
        return False
    if a.output.stat().st_size or a.files:
        return shown_difference(a, b) is None
    last = next((event for event in a.log.preceding((f"{DRAW}\t",), 2**62, 1)), None)
    return last is not None and last.stream not in excused


def _has_only_these(run: Run, streams: list[str]) -> bool:
    """Whether these streams are the game's only chance. Its output may then be a banner, with the game on a screen."""
    own = {name.encode() for name in streams}
    draws = (line.split(b"\t", 2)[1] for _, line in run.log.lines() if line.startswith(b"draw\t"))
    count = 0
    for stream in draws:
        if stream not in own:
            return False
        count += 1
    return not run.children and (run.was_stopped or count > MAX_THROWAWAY_DRAWS)


def _draws(a: Run, b: Run, ignored: tuple[str, ...]) -> Difference | None:
    """Its `diverged` is None if only draws before a seeding differ."""
    is_cut = a.was_stopped or b.was_stopped
    if (first := _parting(a.log, b.log, ignored, is_cut)) and first.diverged:
        return first
    for left, right in unmatched_children(a.children, b.children, ignored=ignored):
        if left is None or right is None:
            return first if is_cut else Difference(True, "ended", "One run has more child processes that draw.")
        if (found := _parting(left, right, ignored, is_cut)) and found.diverged:
            return found
    return first


def _parting(left: Log, right: Log, ignored: tuple[str, ...], was_stopped: bool) -> Difference | None:
    if not (left.has_draws or right.has_draws):
        return None
    found = diff(left, right, ignore_streams=ignored)
    if found.cause == "ended":  # Unless check stopped the run, a trace that is cut off ends where its process did.
        return None if was_stopped else replace(found, diverged=True)
    return found if found.diverged or found.cause else None


def errors_difference(a: Run, b: Run) -> str | None:
    return next(_lines_that_differ(a, b, a.errors, b.errors, "their standard error"), None)


def _lines_that_differ(a: Run, b: Run, first: Path, second: Path, what: str) -> Iterator[str]:
    is_cut = a.was_stopped or b.was_stopped
    with first.open("rb") as ours, second.open("rb") as theirs:
        for number, pair in enumerate(zip_longest(ours, theirs, fillvalue=b""), 1):
            if pair[0] == pair[1]:
                continue
            shorter, longer = sorted((a.without_labels(pair[0]), b.without_labels(pair[1])), key=len)
            if shorter != longer and not (is_cut and longer.startswith(shorter)):
                shown = " and ".join(f'"{shorten(line.decode(errors="replace").strip())}"' for line in pair)
                yield f"line {number} of {what} differs: {shown}"


def printed_differences(a: Run, b: Run) -> Iterator[str]:
    return _lines_that_differ(a, b, a.output, b.output, "what they print")


def printed_difference(a: Run, b: Run) -> str | None:
    return next(printed_differences(a, b), None)


def shown_difference(a: Run, b: Run) -> str | None:
    """How their output or their files differ, as far as both got."""
    if printed := printed_difference(a, b):
        return printed
    is_cut = a.was_stopped or b.was_stopped
    for form in (0, 1):
        contents = [sorted(digests[form] for digests in run.files.values()) for run in (a, b)]
        if is_cut or contents[0] == contents[1]:  # a file's name may hold the time
            return None
    path = next(path for path in {**a.files, **b.files} if a.files.get(path) != b.files.get(path))
    return f"the file {path} differs"
