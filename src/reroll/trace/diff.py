"""Finds the first point at which two traces part.

`matching` finds a `Parting` for each stream that differs. This module chooses the one to report and gathers the events
around it, and `causes` explains it. Lists of two hold the left run's item and then the right run's. A *ring buffer* is
a trace that has kept only its last draws. A *place* is a line's index in one trace, and cannot be compared with a place
in the other.

`_compare` does this for one pair of processes:

1. Make the traces comparable: number ring buffers alike, and pair the streams of a port, which have other names.
2. Match them. With no parting they agree, unless a part is missing or draws before a seeding differ: "not known".
3. Choose one parting with `_choose_parting`, since one mistake usually makes several streams part.
4. Have it explained. "One run ended" becomes "not known" if that trace was cut off, or if no stream matched at all.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cmp_to_key, partial
from itertools import accumulate, islice
from pathlib import Path

from reroll.errors import RerollError
from reroll.logs import Event, Log
from reroll.logs.events import DRAW, KINDS
from reroll.logs.log import END
from reroll.options import option
from reroll.trace.causes import Scene, explain
from reroll.trace.matching import Parting, TraceMatcher
from reroll.trace.paths import children
from reroll.trace.workers import unmatched_children

AROUND = 3  # events that are shown before and after a parting
LOOKAHEAD = 200  # events after a parting, among which `causes` looks for the runs to meet again
MAX_RIVALS = 4  # of the earliest partings, which may be one mistake seen on several streams

# Results are measured in characters, since one real proves far more than one roll of a die.
ANCHOR = 20  # characters of results that tie two ring buffers together, where they have no numbers
MIN_EVIDENCE = 8  # characters that must match before two ring buffers part. Fewer may have matched by chance.

# Pairing the streams of a port looks only at the beginning of each trace, so that it stays quick.
MAX_EVENTS_FOR_PAIRING, MAX_PAIRED_STREAMS = 100_000, 100

NO_COMMON_STREAM = "other-streams"
_FROM_BEST_TO_WORST = (False, None, True)  # the values of `Difference.diverged`
# Texts that show that a call's argument was only sampled. They must match what `recorder.describing` writes.
_SAMPLED_MARKS = (b" items}", b"), ... ")  # a size alone, and the first items of a list of objects


@dataclass
class Side:
    """One run's view of a parting."""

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
    """The answer of `diff`: whether two runs part, where, and why."""

    diverged: bool | None = False  # None if that is not known, and then `explanation` says why
    cause: str | None = None
    explanation: str = ""
    stream: str | None = None
    left: Side | None = None  # None also if that run had ended
    right: Side | None = None
    notes: list[str] = field(default_factory=list)


def diff(
    left: str | Path | Log,
    right: str | Path | Log,
    ignore_sites: bool = False,
    ignore_streams: Collection[str] = (),
    ignore_early_draws: bool = False,
    child_logs: tuple[Sequence[Log], Sequence[Log]] = ((), ()),
) -> Difference:
    """Compare two runs. Given two paths, it compares the traces of their child processes too.

    With two logs, `child_logs` has those of each run.
    """
    logs = [each if isinstance(each, Log) else Log(each) for each in (left, right)]
    ours, theirs = (_settle_children(given, parent) for given, parent in zip(child_logs, logs, strict=True))
    if not isinstance(left, Log) and not isinstance(right, Log):
        ours = _settle_children(list(map(Log, children(left))), logs[0])
        theirs = _settle_children(list(map(Log, children(right))), logs[1])
        _check_streams([*logs, *ours, *theirs], ignore_streams)
    _check_comparable(logs, [*ours, *theirs])
    result = _compare(logs, ignore_sites, ignore_streams, ignore_early_draws)
    if result.diverged:
        return result
    found = [result]
    pairs = unmatched_children(ours, theirs, ignore_sites, ignore_streams, with_checkpoints=True)
    for left_child, right_child in pairs:
        if left_child and right_child:
            child = _compare([left_child, right_child], ignore_sites, ignore_streams, ignore_early_draws)
            found.append(replace(child, explanation=f"In a child process: {child.explanation}"))
        elif only_child := left_child or right_child:
            lacking = logs[1] if left_child else logs[0]
            explanation = f"Only one run has the child process of {only_child.label}."
            found.append(Difference(None if lacking.is_cut else True, "ended", explanation))
    if doubt := _missing_part([*ours, *theirs]):
        found.append(Difference(None, explanation=doubt))
    worst = max(found, key=lambda each: _FROM_BEST_TO_WORST.index(each.diverged))
    return replace(worst, notes=list(dict.fromkeys([*result.notes, *worst.notes])))


def _settle_children(logs: Sequence[Log], parent: Log) -> Sequence[Log]:
    """Decide which of a run's children count as cut off, mark them so, and return them."""
    for log in logs:
        # A pool kills its workers when it is done with them, and their traces then lack nothing.
        log.is_cut &= parent.is_cut or not log.was_killed
    return logs


def _compare(logs: list[Log], ignore_sites: bool, ignored: Collection[str], ignore_early_draws: bool) -> Difference:
    """Compare the traces of two single processes. This may renumber the draws of logs that are ring buffers."""
    is_aligned = _align_unnumbered_rings(*logs)
    matcher = TraceMatcher(logs[0], logs[1], ignore_sites, ignored)
    aliases = _pair_streams(*logs) if ignore_sites else {}
    matcher.sides[1].aliases = {theirs.encode(): ours.encode() for ours, theirs in aliases.items()}
    matcher.run()
    result = Difference(notes=_notes(matcher, ignore_sites))

    if not matcher.partings:
        if doubt := _missing_part(logs):
            result.diverged, result.explanation = None, doubt
        elif not ignore_early_draws and (early := matcher.early_partings()):
            return _drawn_before_seeding(logs, early[0], aliases)
        elif not (matcher.has_matched or any(side.early for side in matcher.sides)) and ignored:
            result.diverged, result.explanation = None, "Every draw is on a stream that is left out."
        return result

    parting, names, coming = _choose_parting(logs, matcher.partings, aliases, ignored)
    sides = [_side(*each) for each in zip(logs, names, parting.places, coming, strict=True)]
    is_last = _is_only_shorter(matcher, parting)
    is_early = any(log.has_dropped for log in logs) and (matcher.evidence < MIN_EVIDENCE or not is_aligned)
    scene = Scene(logs, names, parting.places, coming, [side.before for side in sides], is_last, is_early, ignore_sites)
    result.diverged, result.stream = True, parting.stream
    result.cause, result.explanation = explain(scene)
    result.left, result.right = (side if side.event or not is_last else None for side in sides)
    if result.cause == "ended" and not matcher.has_matched and all(log.has_draws for log in logs):
        result.diverged, result.cause = None, NO_COMMON_STREAM
        result.explanation = (
            f"The traces have no stream in common. If one is of a port, add {option('ignore-sites')}, which pairs "
            "the streams in the order of their first draws."
        )
    elif result.cause == "ended" and any(log.is_cut and not events for log, events in zip(logs, coming, strict=True)):
        result.diverged = None  # The run may have gone on as the other did.
    return result


def _following(logs: list[Log], aliases: dict[str, str], parting: Parting, count: int) -> list[list[Event]]:
    """Return each run's first events from a parting on. `aliases` has the right run's names for the left's streams."""
    names = parting.stream, aliases.get(parting.stream, parting.stream)
    triples = zip(logs, names, parting.places, strict=True)
    return [[] if place is None else log.following(name, place, count) for log, name, place in triples]


def _choose_parting(
    logs: list[Log], partings: list[Parting], aliases: dict[str, str], ignored: Collection[str]
) -> tuple[Parting, list[str], list[list[Event]]]:
    """Return the parting to report, with each run's name for its stream and each run's events from there on.

    That is usually the earliest. But a stream is named after its seed, so a generator that has another seed in each run
    looks like two streams, each of which one run lacks. Those are joined into one parting.
    """
    following = partial(_following, logs, aliases)
    partings = sorted(partings, key=cmp_to_key(_compare_partings))
    parting = _on_the_shared_stream(logs, partings, [following(each, 1) for each in partings[:MAX_RIVALS]])
    names = [parting.stream, aliases.get(parting.stream, parting.stream)]

    # One line has seeded Random(1) and Random(2) on the left, and Random(2) and Random(3) on the right.
    if counterparts := _seeded_otherwise(logs, names, ignored):
        places = logs[0].first_seeding(counterparts[0]), logs[1].first_seeding(counterparts[1])
        triples = zip(logs, counterparts, places, strict=True)
        coming = [log.following(name, place or 0, 1 + AROUND) for log, name, place in triples]
        return Parting(counterparts[0], places), counterparts, coming

    coming = following(parting, LOOKAHEAD)
    # Only the left has Random(1), and only the right has Random(7), perhaps from another line.
    twin = _with_another_seed(parting, partings)
    # A stream's very first event has the number 0 if it is a seeding, and -1 if it is a draw.
    if twin and all(events[0].number in (0, -1) for events in (*coming, *following(twin, 1)) if events):
        lacking = parting.places.index(None)
        names[lacking] = twin.stream
        coming[lacking] = following(twin, LOOKAHEAD)[lacking]
        parting = parting._replace(places=(parting.places[0] or twin.places[0], parting.places[1] or twin.places[1]))
    return parting, names, coming


def _missing_part(logs: list[Log]) -> str | None:
    """Why traces that match do not show that their runs do, if that is so."""
    if cut := [log.label for log in logs if log.is_cut]:
        return f"The traces agree as far as they go, but {cut[0]} is cut off. Record runs that reach their end."
    if any(log.has_dropped for log in logs):
        return "The traces agree as far as they go, but a ring buffer has dropped the earlier draws. Keep all of them."
    return None


def _drawn_before_seeding(logs: list[Log], parting: Parting, aliases: dict[str, str]) -> Difference:
    """Answer "not known" for runs that differ only in draws before a seeding.

    Such draws may make the whole world or be thrown away, and a trace does not show which.
    """
    coming = _following(logs, aliases, parting, 1 + AROUND)
    names = parting.stream, aliases.get(parting.stream, parting.stream)
    left, right = (_side(*each) for each in zip(logs, names, parting.places, coming, strict=True))
    site = left.site or right.site
    explanation = (
        f"The draws on {parting.stream} before its first seeding differ{f', from {site} on' if site else ''}. All "
        f"others agree. Seed it before them or, if the program does not use them, add {option('ignore-early-draws')}."
    )
    return Difference(None, "unseeded", explanation, parting.stream, left, right)


def _check_streams(logs: list[Log], names: Collection[str]) -> None:
    for name in names:
        if not any(log.has_stream(name) for log in logs):
            raise RerollError(f'Neither trace has a stream "{name}". `reroll trace show` lists them.')


def _check_comparable(logs: list[Log], child_logs: list[Log]) -> None:
    if not any(log.has_draws for log in (*logs, *child_logs)):
        raise RerollError(
            "Neither trace has a draw, so there is nothing to compare. Check what the program draws from."
        )
    if logs[0].is_yal != logs[1].is_yal and any(log.is_yal and log.contains(b"\tchoose(") for log in logs):
        raise RerollError("One log is from YAL's script, whose choose changes the run. Record both with one script.")


def _is_only_shorter(matcher: TraceMatcher, parting: Parting) -> bool:
    """Whether one run has simply ended, and the other has matched everything before that."""
    are_one_sided = all(None in each.places for each in (parting, *matcher.partings))
    pairs = zip(matcher.sides, parting.places, strict=True)
    return are_one_sided and all(place is None or place > side.last_match for side, place in pairs)


def _compare_partings(a: Parting, b: Parting) -> int:
    """Order two partings in time, as a comparison function.

    Only the traces in which both have a place count. If there is none, their own places are the best guess.
    """
    shared = [(x, y) for x, y in zip(a.places, b.places, strict=True) if x is not None and y is not None]
    if not shared:
        shared = [(a.places[0] or a.places[1] or 0, b.places[0] or b.places[1] or 0)]
    return min(x for x, _ in shared) - min(y for _, y in shared)


def _on_the_shared_stream(logs: list[Log], partings: list[Parting], events: list[list[list[Event]]]) -> Parting:
    """Return the first parting, or a rival at the same call site on a stream that both runs go on with.

    A line that draws on another stream in each run does its harm on the one that both use. `events` has each run's
    first event for each of the earliest partings.
    """
    sites = [
        {log.site_name(each[0].stack_name.encode()) for log, each in zip(logs, pair, strict=True) if each}
        for pair in events
    ]
    rivals = [
        parting for parting, own in zip(partings, sites, strict=False) if own & sites[0] and None not in parting.places
    ]
    return rivals[0] if rivals else partings[0]


def _seeded_otherwise(logs: list[Log], names: list[str], ignored: Collection[str]) -> list[str] | None:
    """If the line that seeds this stream gives another seed in the other run, return the first such pair of streams.

    A generator is named for its seed, so names alone pair the wrong ones where one run's seed is the other's plus 1.
    Here streams are paired by their call site and their turn at it.
    """
    if any(log.has_dropped for log in logs):
        return None
    made = [_seeded_by_site(log) for log in logs]

    def counterparts(side: int, stream: bytes) -> list[str] | None:
        """Return both runs' streams of this stream's site and turn, if their seeds differ."""
        site = logs[side].site_name(logs[side].seeded.get(stream, b""))
        own, others = (made[each].get(site, {}) for each in (side, 1 - side))
        if site is None or stream in others or own[stream] >= len(others):
            return None  # The other run has this very stream, or seeds none at this turn.
        if [name for name in own if name != stream] == list(others):
            return None  # It is only an extra generator.
        pair = [list(each[site])[own[stream]].decode(errors="replace") for each in made]
        if any(name in ignored for name in pair):
            return None
        left, right = (
            log.following(name, log.first_seeding(name) or 0, 1) for log, name in zip(logs, pair, strict=True)
        )
        return pair if left and right and left[0].call != right[0].call else None

    for side, log in enumerate(logs):
        if counterparts(side, names[side].encode()):  # Later seeds are often worked out from the first.
            return next(filter(None, (counterparts(side, stream) for stream in log.seeded)))
    return None


def _seeded_by_site(log: Log) -> dict[bytes | None, dict[bytes, int]]:
    """For each call site, the streams that it seeds first, each with its turn."""
    made: dict[bytes | None, dict[bytes, int]] = {}
    for stream, stack in log.seeded.items():
        streams = made.setdefault(log.site_name(stack), {})
        streams[stream] = len(streams)
    return made


def _with_another_seed(parting: Parting, partings: list[Parting]) -> Parting | None:
    """The parting of a generator with the same maker and another seed, which only the other run has."""
    if None not in parting.places:
        return None
    lacking = parting.places.index(None)
    for other in partings:
        is_opposite = other.places[lacking] is not None and None in other.places
        if is_opposite and _maker_of(other.stream) == _maker_of(parting.stream):
            return other
    return None


def _maker_of(stream: str) -> str:
    """Return a stream's name without its seed and number: "World.Random" for "World.Random(42)#2"."""
    return re.split("[(#]", stream)[0]


def _side(log: Log, stream: str, place: int | None, coming: list[Event]) -> Side:
    """Gather one run's events around a parting. With no `place`, those before it are the stream's last ones."""
    end = END if place is None else place
    before = log.preceding(tuple(f"{kind}\t{stream}\t" for kind in KINDS), end, AROUND)
    marks = [] if place is None else log.preceding(("frame\t",), place, 1)
    return Side(log.label, next(iter(coming), None), marks[0].call if marks else None, before, coming[1 : 1 + AROUND])


def _first_draws(log: Log) -> list[Event]:
    return [event for event in islice(log.events(), MAX_EVENTS_FOR_PAIRING) if event.kind == DRAW]


def _pair_streams(left: Log, right: Log) -> dict[str, str]:
    """Return the right run's name for each stream that only the left has.

    A port has other names for its streams, so those without a namesake pair up in the order of their first draws.
    """
    ours, theirs = (list(dict.fromkeys(event.stream for event in _first_draws(log))) for log in (left, right))
    only_ours = [name for name in ours if name not in set(theirs)][:MAX_PAIRED_STREAMS]
    if not only_ours:
        return {}
    only_theirs = [name for name in theirs if name not in set(ours) and not left.contains(f"\t{name}\t".encode())]
    return dict(zip(only_ours, only_theirs, strict=False))


def _align_unnumbered_rings(left: Log, right: Log) -> bool:
    """Renumber two ring buffers that have no numbers of their own, so that the same draws get the same numbers.

    The first events of one are looked for in the other. Returns False if they are not found, and True otherwise, also
    where there is nothing to align.

    If one buffer has the results 4 1 6 2 5 and the other 6 2 5 3, the second is numbered from 3.
    """
    if (left.has_numbers and right.has_numbers) or not (left.has_dropped or right.has_dropped):
        return True
    if left.has_numbers or right.has_numbers:
        raise RerollError("Only one of the ring buffers numbers its draws. Record both runs with the same script.")
    for log in (left, right):
        log.count_from(1)
    ours, theirs = ([event for event in log.events() if event.number is not None] for log in (left, right))
    # Either buffer may begin later. The anchor is the later one's first events, and `log` is that buffer.
    for early, late, log in ((ours, theirs, right), (theirs, ours, left)):
        characters = accumulate(len(event.result) for event in late)
        length = next((count for count, total in enumerate(characters, 1) if total >= ANCHOR), len(late))
        anchor, searched = ([event.written for event in events] for events in (late[:length], early))
        start = next((at for at in range(len(searched)) if searched[at : at + length] == anchor), None)
        if start is not None and log.has_dropped:
            log.count_from(1 + start)
            return True
    return False


def _notes(matcher: TraceMatcher, ignore_sites: bool) -> list[str]:
    notes = []
    for side in matcher.sides:
        if side.log.is_cut:
            notes.append(f"{side.log.label} is cut off, as by a crash or a kill. It is read up to its last whole line.")
        if side.early:
            notes.append(f"{side.log.label}: a stream is drawn from before its first seeding.")
    left, right = (side.log for side in matcher.sides)
    if left.has_dropped or right.has_dropped:
        notes.append("A ring buffer has dropped the earlier draws. Only those that both traces hold are compared.")
    if not matcher.partings and any(log.contains(mark) for log in (left, right) for mark in _SAMPLED_MARKS):
        notes.append(
            "Large sets and dicts and long lists of objects are only sampled. A checkpoint compares all of one."
        )
    is_whole_match = not (matcher.partings or left.has_dropped or right.has_dropped)
    if is_whole_match and not ignore_sites and set(left.stacks) != set(right.stacks):
        notes.append("Some lines are reached through other callers in each run.")
    return notes
