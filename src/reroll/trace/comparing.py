"""Decides whether two runs of a check played the same game.

They did if their draws and what they show agree. A stream whose draws differ is *excused* if it merely has no fixed
seed, or gets further at another frame rate, and the rest of the run shows that it changed nothing. The streams
of particles and of ids are the usual examples.

Say particles draw from an unseeded generator, and the map from a seeded one, and the program prints the map. The
particles are excused, and the Comparison has them as `harmless`. If the particles' stream were the only one, equal
output would prove nothing, since it might be a mere banner, and so the runs would count as different.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from reroll.logs import Log
from reroll.logs.events import DRAW
from reroll.logs.log import END
from reroll.trace.diff import NO_COMMON_STREAM, Difference, diff
from reroll.trace.runs import Run
from reroll.trace.shown import Place, Shown
from reroll.trace.times import Fit
from reroll.trace.workers import unmatched_children

MAX_EXCUSED_STREAMS = 50  # Each costs another pass over both traces.
MAX_THROWAWAY_DRAWS = 3  # as for an id or a self-test; more may make something that is not printed
_OWN_CHANCE = ("unseeded", "seed")  # the causes that say only that a generator began elsewhere


class Comparison(NamedTuple):
    difference: Difference | None = None  # It is set if they played different games.
    harmless: Difference | None = None  # draws that differ, and change nothing that is compared
    is_throwaway: bool = True  # whether the harmless draws are too few to have made anything that is not compared
    times: Mapping[Place, Fit] = {}  # the lines that differ only in times


class Leeway(NamedTuple):
    """What two runs of one game may differ in."""

    ignored: tuple[str, ...]  # the names of streams that are left out
    in_errors: bool  # Standard error may differ.
    in_frames: bool  # A stream may get further in one run, if that changes nothing else.
    in_lines: Collection[Place] = ()  # These lines may differ, since they are known to hold only durations.
    in_output: bool = False  # Output and files may differ, so long as the draws agree.
    in_unshown_draws: bool = False  # Unseeded draws that change no output may differ, even if there are no others.


def compare(a: Run, b: Run, leeway: Leeway) -> Comparison:
    """Compare two runs. `a` is the pinned one, and only it is asked whether the output shows the game."""
    outputs = Shown(a, b, leeway.in_lines)
    shown = outputs.anything() or (None if leeway.in_errors else outputs.errors())
    first = _first_differing_draws(a, b, leeway.ignored)
    if a.status != b.status and not (a.was_stopped or b.was_stopped):
        shown = f"the runs exit with {a.status} and {b.status}"
    elif first is None and leeway.in_output:
        shown = None
    # From here on, `shown` is the difference in output that counts, if there is one.
    if first is None:
        difference = Difference(True, "output", f"The draws agree, but {shown}.") if shown else None
        return Comparison(difference, times=outputs.times)
    if shown:
        first.notes.append(f"Also, {shown}.")
    unseeded = None if shown else _excused_streams(first, a, b, leeway)
    if unseeded is None:
        return Comparison(replace(first, diverged=True))
    if first.diverged and not leeway.in_unshown_draws and not _shows_the_game(a, unseeded):
        return Comparison(first)
    is_throwaway = _count_unseeded_draws(a.log, unseeded, first) <= MAX_THROWAWAY_DRAWS
    return Comparison(None, first, is_throwaway, outputs.times)


def _excused_streams(first: Difference, a: Run, b: Run, leeway: Leeway) -> list[str] | None:
    """Excuse differing streams one by one, until the rest agree.

    Return the unseeded ones among them, or None if some difference has no excuse.
    """
    difference: Difference | None = first
    excused: list[str] = []
    unseeded: list[str] = []
    while difference and difference.diverged:
        events = [side.event for side in (difference.left, difference.right) if side and side.event]
        only_goes_further = leeway.in_frames and len(events) == 1 and events[0].kind == DRAW
        if not (difference.cause in _OWN_CHANCE or only_goes_further) or len(excused) > MAX_EXCUSED_STREAMS:
            return None
        excused += [event.stream for event in events]
        if not only_goes_further:
            unseeded += [event.stream for event in events]
        difference = _first_differing_draws(a, b, (*leeway.ignored, *excused))
    # Some stream was excused only for getting further, so the run must show that this changed nothing.
    if excused != unseeded and not _shows_the_game(a, excused):
        return None
    return unseeded


def _shows_the_game(run: Run, excused: list[str]) -> bool:
    """Whether the run shows that these streams did not decide its game.

    Its output does, or failing that, later draws on another stream.
    """
    if _has_only_these(run, excused):
        return False
    if run.shows_anything:
        return True
    last = run.log.preceding((f"{DRAW}\t",), END, 1)
    return bool(last) and last[0].stream not in excused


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


def _count_unseeded_draws(log: Log, streams: list[str], first: Difference) -> int:
    """Count the draws of these streams, and any differing draws before a seeding, which have negative numbers."""
    marks = [f"draw\t{name}\t" for name in set(streams)]
    if not first.diverged:
        marks.append(f"draw\t{first.stream}\t-")
    return sum(block.count(mark.encode()) for _, block in log.blocks() for mark in marks)


def _first_differing_draws(a: Run, b: Run, ignored: tuple[str, ...]) -> Difference | None:
    """Return the first difference between the draws of the runs or of their children.

    Its `diverged` is None if only draws before a seeding differ.
    """
    if (first := _parting(a.log, b.log, ignored, (a.was_stopped, b.was_stopped))) and first.diverged:
        return first
    is_cut = a.was_stopped or b.was_stopped
    for left, right in unmatched_children(a.children, b.children, ignored=ignored):
        if left is None or right is None:
            return first if is_cut else Difference(True, "ended", "One run has more child processes that draw.")
        if (found := _parting(left, right, ignored, (is_cut, is_cut))) and found.diverged:
            return found
    return first


def _parting(left: Log, right: Log, ignored: tuple[str, ...], were_stopped: tuple[bool, bool]) -> Difference | None:
    """Diff two traces, with check's reading of the cases that `diff` calls not known."""
    if not (left.has_draws or right.has_draws):
        return None
    found = diff(left, right, ignore_streams=ignored)
    if found.cause == "ended":  # Unless check stopped the run, a trace that is cut off ends where its process did.
        is_excused = were_stopped[0] if found.left is None else were_stopped[1]
        return None if is_excused else replace(found, diverged=True)
    if found.cause == NO_COMMON_STREAM:
        return replace(found, diverged=True)
    return found if found.diverged or found.cause else None
