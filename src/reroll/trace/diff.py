"""The first point at which two traces part."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cmp_to_key
from itertools import accumulate, islice
from pathlib import Path

from reroll.errors import RerollError
from reroll.logs import Event, Log
from reroll.logs.events import DRAW, KINDS
from reroll.trace.causes import Scene, explain
from reroll.trace.matching import Parting, TraceMatcher
from reroll.trace.paths import children

AROUND, LOOKAHEAD = 3, 200
ANCHOR = 20  # characters of results that tie two ring buffers together, where they have no numbers


@dataclass
class Side:
    trace: str
    event: Event | None  # None if the stream has no more, though the run has
    frame: str | None  # the last frame mark
    before: list[Event]
    after: list[Event]

    @property
    def site(self) -> str | None:
        return self.event.site if self.event else None


@dataclass
class Difference:
    diverged: bool = False
    cause: str | None = None
    explanation: str = ""
    stream: str | None = None
    left: Side | None = None  # None also if that run had ended
    right: Side | None = None
    notes: list[str] = field(default_factory=list)


def diff(
    left: str | Path | Log, right: str | Path | Log, ignore_sites: bool = False, ignore_streams: Collection[str] = ()
) -> Difference:
    logs = [each if isinstance(each, Log) else Log(each) for each in (left, right)]
    _check_comparable(logs, ignore_streams)
    is_aligned = _align_unnumbered_rings(*logs)
    matcher = TraceMatcher(logs[0], logs[1], ignore_sites, ignore_streams)
    aliases = _pair_streams(*logs) if ignore_sites else {}
    matcher.sides[1].aliases = {theirs.encode(): ours.encode() for ours, theirs in aliases.items()}
    matcher.run()
    result = Difference(notes=_notes(matcher, ignore_sites))
    if any(not isinstance(each, Log) and children(each) for each in (left, right)):
        result.notes.append("Child processes have traces of their own, which this did not compare.")
    if not matcher.partings:
        return result

    def following(parting: Parting, count: int) -> list[list[Event]]:
        names = parting.stream, aliases.get(parting.stream, parting.stream)
        triples = zip(logs, names, parting.places, strict=True)
        return [[] if place is None else log.following(name, place, count) for log, name, place in triples]

    partings = sorted(matcher.partings, key=cmp_to_key(_which_is_first))
    parting = _of_the_shared_stream(partings, [following(each, 1) for each in partings[:4]])
    coming = following(parting, LOOKAHEAD)
    names = [parting.stream, aliases.get(parting.stream, parting.stream)]
    twin = _with_another_seed(parting, partings)
    if twin and all(events[0].number in (0, -1) for events in (*coming, *following(twin, 1)) if events):
        side = parting.places.index(None)
        names[side], coming[side] = twin.stream, following(twin, LOOKAHEAD)[side]
        parting = parting._replace(places=(parting.places[0] or twin.places[0], parting.places[1] or twin.places[1]))
    sides = [_side(*each) for each in zip(logs, names, parting.places, coming, strict=True)]
    is_last = _is_only_shorter(matcher, parting)
    is_early = any(log.has_dropped for log in logs) and (matcher.evidence < 8 or not is_aligned)
    scene = Scene(logs, names, parting.places, coming, [side.before for side in sides], is_last, is_early, ignore_sites)
    result.diverged, result.stream = True, parting.stream
    result.cause, result.explanation = explain(scene)
    result.left, result.right = (side if side.event or not is_last else None for side in sides)
    return result


def _check_comparable(logs: list[Log], ignore_streams: Collection[str]) -> None:
    if not any(log.has_draws for log in logs):
        raise RerollError(
            "Neither trace has a draw, so there is nothing to compare. Check what the program draws from."
        )
    for name in ignore_streams:
        if not any(log.contains(f"\t{name}\t".encode()) for log in logs):
            raise RerollError(f'Neither trace has a stream "{name}". `reroll trace show` lists them.')
    if logs[0].is_yal != logs[1].is_yal and any(log.is_yal and log.contains(b"\tchoose(") for log in logs):
        raise RerollError("One log is from YAL's script, whose choose changes the run. Record both with one script.")


def _is_only_shorter(matcher: TraceMatcher, parting: Parting) -> bool:
    """One run has ended, and the other has matched everything before that."""
    return all(None in each.places for each in (parting, *matcher.partings)) and all(
        place is None or place > side.last_match for side, place in zip(matcher.sides, parting.places, strict=True)
    )


def _which_is_first(a: Parting, b: Parting) -> int:
    shared = [(x, y) for x, y in zip(a.places, b.places, strict=True) if x is not None and y is not None]
    if not shared:
        shared = [(a.places[0] or a.places[1] or 0, b.places[0] or b.places[1] or 0)]
    return min(x for x, _ in shared) - min(y for _, y in shared)


def _of_the_shared_stream(partings: list[Parting], events: list[list[list[Event]]]) -> Parting:
    """Choose the parting to report.

    A line that draws on another stream in each run does its harm on the one both use.
    """
    sites = [{each[0].site for each in pair if each} for pair in events]
    rivals = [
        parting for parting, own in zip(partings, sites, strict=False) if own & sites[0] and None not in parting.places
    ]
    return rivals[0] if rivals else partings[0]


def _with_another_seed(parting: Parting, partings: list[Parting]) -> Parting | None:
    """The parting of a generator with the same maker and another seed, which only the other run has."""
    maker = re.split("[(#]", parting.stream)[0]
    for other in partings if None in parting.places else ():
        is_opposite = other.places[parting.places.index(None)] is not None and None in other.places
        if is_opposite and re.split("[(#]", other.stream)[0] == maker:
            return other
    return None


def _side(log: Log, stream: str, place: int | None, coming: list[Event]) -> Side:
    end = 2**62 if place is None else place
    before = log.preceding(tuple(f"{kind}\t{stream}\t" for kind in KINDS), end, AROUND)
    marks = [] if place is None else log.preceding(("frame\t",), place, 1)
    return Side(log.label, next(iter(coming), None), marks[0].call if marks else None, before, coming[1 : 1 + AROUND])


def _first_events(log: Log) -> list[Event]:
    return [event for event in islice(log.events(), 100_000) if event.kind == DRAW]


def _pair_streams(left: Log, right: Log) -> dict[str, str]:
    """A port has other names for its streams, so those without a namesake pair up in the order of their first draws."""
    ours, theirs = (list(dict.fromkeys(event.stream for event in _first_events(log))) for log in (left, right))
    if not (only_ours := [name for name in ours if name not in set(theirs)][:100]):
        return {}
    only_theirs = [name for name in theirs if name not in set(ours) and not left.contains(f"\t{name}\t".encode())]
    return dict(zip(only_ours, only_theirs[:100], strict=False))


def _align_unnumbered_rings(left: Log, right: Log) -> bool:
    """Find one window's first events in the other. False if there is no such place."""
    if (left.has_numbers and right.has_numbers) or not (left.has_dropped or right.has_dropped):
        return True
    if left.has_numbers or right.has_numbers:
        raise RerollError("Only one of the ring buffers numbers its draws. Record both runs with the same script.")
    for log in (left, right):
        log.count_from(1)
    ours, theirs = ([event for event in log.events() if event.number is not None] for log in (left, right))
    for early, late, log in ((ours, theirs, right), (theirs, ours, left)):
        characters = accumulate(len(event.result) for event in late)
        length = next((count for count, total in enumerate(characters, 1) if total >= ANCHOR), len(late))
        anchor, said = ([event.written for event in events] for events in (late[:length], early))
        start = next((at for at in range(len(said)) if said[at : at + length] == anchor), None)
        if start is not None and log.has_dropped:
            log.count_from(1 + start)
            return True
    return False


def _notes(matcher: TraceMatcher, ignore_sites: bool) -> list[str]:
    notes = []
    for side in matcher.sides:
        if side.log.is_cut:
            notes.append(f"{side.log.label} is cut off, as by a crash or a kill. It is read up to its last whole line.")
        if side.unseeded_draws:
            notes.append(f"{side.log.label}: draws before a stream's first seeding are not compared.")
    left, right = (side.log for side in matcher.sides)
    if left.has_dropped or right.has_dropped:
        notes.append("A ring buffer has dropped the earlier draws. Only those that both traces hold are compared.")
    if not (matcher.partings or ignore_sites or left.has_dropped or right.has_dropped) and set(left.stacks) != set(
        right.stacks
    ):
        notes.append("Some lines are reached through other callers in each run.")
    return notes
