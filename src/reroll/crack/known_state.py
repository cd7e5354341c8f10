"""Keeping one's place: following further rolls from a state that is already known, across unseen draws and typos.

The workbench sends all the rolls each time, with the `Track` that it got back the last time. A track's anchors say
which state follows which beginning of the rolls, so only the rolls after the last anchor are replayed. Where one does
not follow, it is taken for a typo or for the first after a gap, if enough rolls bear that out, and a new anchor is
added. Otherwise the place is `Lost` until more rolls come.

A *step* is a roll or a skip, and `seen` is always all the steps. For one track they fall into these parts:

    steps up to the last anchor     known from earlier calls, by their digest
    from there up to `at`           they follow from the anchor's state; `_walk` replays them
    from `at` on                    the first does not follow, or is a skip of unknown length

`_across_gaps` explains step `at` in the first of these ways that is sure, and then walks on:

1. `_as_typo`: only its result is wrong, and the rolls after it follow.
2. `_nearby`: the rolls from some later *start* on fit within NEARBY draws. A start is the index of a roll.
3. `_far_away`: they fit within LOST_REACH draws.

A fit among n positions is *sure* if its rolls have log2(n) + SPARE_BITS of evidence. SPARE_BITS is about 14, so a gap
of 1,000 draws needs 24 bits, which is six d20s.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import groupby
from typing import NamedTuple

from reroll import engines, rolls
from reroll.crack.answer import Answer, Gap
from reroll.crack.evidence import bits_of
from reroll.crack.hypotheses import LOST_REACH
from reroll.crack.lookahead import NEARBY, Fit, far_fit, near_fit, tabulate
from reroll.crack.observations import contents_of
from reroll.crack.significance import UNIQUE_CHANCE
from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.progress import Watcher
from reroll.rolls import Roll, Rolls
from reroll.rolls.binding import Skip, is_gap
from reroll.typography import plain

LOOKS = 16  # about how often one place is looked for as rolls come, each time with its own chance of a false fit
SPARE_BITS = math.log2(LOOKS / UNIQUE_CHANCE)  # the evidence that a place needs, beyond the choice of its position
# Twice what the furthest place needs. If this much evidence has found no place, more rolls will not help.
PLENTY_BITS = 2 * (math.log2(LOST_REACH) + SPARE_BITS)
# Gaps and typos may lie anywhere among the rolls that have no place. A search starts from each of this many of the
# first of those rolls, and of the latest.
FIRST_STARTS = 30
LATEST_STARTS = 100
# How many draws on the latest rolls are sought. The nearer reach needs fewer rolls, so it may do after a late slip.
LATEST_REACHES = (LOST_REACH, 10**6)
AMPLE_BITS = 64  # more evidence is cut to this, which reaches far past LOST_REACH, so that 2**bits cannot overflow


class Mark(NamedTuple):
    """Ties a line's number to a step, so that the number can be mended after lines are added above it."""

    line: int
    step: int  # the index of the first step on that line


class Anchor(NamedTuple):
    """A state that is known to follow some beginning of the rolls."""

    state: str
    steps: int  # how many steps (rolls and skips) that beginning has
    digest: str  # of those steps, which shows whether the rolls still begin so
    gaps: Sequence[Gap] = ()  # all that were found in that beginning
    wrong_lines: Sequence[int] = ()  # likewise
    cure: str = ""  # which result was the typo since the last anchor, in words, if its line has several results
    unconfirmed_lines: Sequence[int] = ()
    # A mark for each line that the fields above name. A new field with lines' numbers must be added to `anchor_after`
    # and `_renumbered`.
    marked: Sequence[Mark] = ()


class Track(NamedTuple):
    """All that is known of the rolls on one engine."""

    engine: type[Engine]
    call: str | None  # the call that bare results come from
    anchors: Sequence[Anchor]  # the earliest first
    only_calls: Sequence[str] = ()  # if the state is known in part: the calls for which that is enough


class Lost(NamedTuple):
    """Why the rolls from some line on have no place yet."""

    line: int  # the first that does not follow
    first_fit: int | None  # the unseen draws after which the rest would fit, though that could be chance
    more_rolls: int | None
    is_stated: bool = False  # the line says that draws have passed
    is_elsewhere: bool = False  # there are plenty of rolls, so more will not help


@dataclass
class Place:
    """Where the rolls end on one track."""

    track: Track
    state: str  # after the last line or, if the place is lost, before the line that does not follow
    last_roll: Roll
    gaps: list[Gap] = field(default_factory=list)
    wrong_lines: list[int] = field(default_factory=list)
    lost: Lost | None = None
    later_bits: float = 0  # the evidence in the rolls that follow the last anchor
    calls: list[str] = field(default_factory=list)  # every call that the rolls have

    @property
    def unconfirmed_lines(self) -> Sequence[int]:
        """The lines in which a typo could have gone unnoticed, until enough later rolls have borne the state out."""
        first, *later = self.track.anchors
        return () if later or self.later_bits >= SPARE_BITS else first.unconfirmed_lines

    def coming(self, count: int, gap: int = 0) -> list[object]:
        """The next results of the last roll, each after `gap` unseen draws."""
        rng, results = engines.engine(self.track.engine, state=self.state), []
        for _ in range(count):
            rng.skip(gap)
            results.append(self.last_roll.as_written.value(rng))
        return results

    def look_ahead(self) -> None:
        """Tabulate what comes, so that a lost place is found at once."""
        tabulate(self.track.engine, self.track.anchors[-1].state, self.last_roll)


def is_tie(answer: Answer) -> bool:
    """Whether each of several engines has one sure state, and only the engine is open. Each can then be followed."""
    names = [found.engine for found in answer.candidates]
    is_sure = answer.false_match_chance is not None and answer.false_match_chance < UNIQUE_CHANCE
    return is_sure and len(names) > 1 and len(set(names)) == len(names)


def unknown_calls(seen: Rolls, only_calls: Sequence[str]) -> list[str]:
    """The calls whose results a state does not tell, if it is known only as far as `only_calls` show it."""
    known = {call.replace(" ", "") for call in only_calls}
    return [roll.written for roll in seen.rolls() if known and roll.written.replace(" ", "") not in known]


def is_whole_line(line: str) -> bool:
    return any(arrow in plain(line) for arrow in ("->", "=>"))


def load_mixed(lines: list[str], engine: type[Engine], call: str | None, typos: int = 0) -> Rolls:
    """Read lines in which bare results of `call` may have whole lines of other calls among them."""
    kinds = []  # for each line, whether it is whole; a blank line, a skip or a comment goes with the line before it
    is_whole = not call
    for line in lines:
        if call and line.strip() and not line.strip().lower().startswith(("skip", "#")):
            is_whole = is_whole_line(line)
        kinds.append(is_whole)
    steps: list[Roll | Skip] = []
    for are_whole, run in groupby(enumerate(lines), lambda pair: kinds[pair[0]]):
        numbered = list(run)
        if any(line.strip() for _, line in numbered):
            lines_above, _ = numbered[0]
            text = "\n" * lines_above + "\n".join(line for _, line in numbered)  # so that each keeps its number
            (bound, *_), _ = rolls.load(text, "the rolls", [engine], None if are_whole else call, typos=typos)
            steps += bound.steps
    return Rolls("the rolls", engine, tuple(steps))


def anchor_after(
    seen: Rolls, state: str, wrong_lines: Sequence[int] = (), gaps: Sequence[Gap] = (), unconfirmed: Sequence[int] = ()
) -> Anchor:
    """The anchor which says that `state` follows all of these rolls."""
    first_step_of_line = {step.line: at for at, step in reversed(list(enumerate(seen.steps)))}
    named = {*wrong_lines, *unconfirmed, *(gap.line for gap in gaps)}
    marked = tuple(Mark(line, first_step_of_line[line]) for line in sorted(named) if line in first_step_of_line)
    return Anchor(
        state, len(seen.steps), _digest(seen.steps), tuple(gaps), tuple(wrong_lines), "", tuple(unconfirmed), marked
    )


def _renumbered(anchor: Anchor, seen: Rolls) -> Anchor:
    """The anchor with the lines' present numbers.

    Comments and line breaks may have come or gone, which changes no step.
    """
    moved = {line: seen.steps[at].line for line, at in anchor.marked if 0 <= at < len(seen.steps)}

    def now(line: int) -> int:
        return moved.get(line, line)

    return anchor._replace(
        gaps=[Gap(now(gap.line), gap.draws) for gap in anchor.gaps],
        wrong_lines=list(map(now, anchor.wrong_lines)),
        cure=re.sub(r"(?<=in line )\d+", lambda line: str(now(int(line[0]))), anchor.cure, count=1),
        unconfirmed_lines=list(map(now, anchor.unconfirmed_lines)),
        marked=[Mark(now(line), at) for line, at in anchor.marked],
    )


def _digest(steps: Sequence[Roll | Skip]) -> str:
    return sha256(repr(contents_of(steps)).encode(errors="replace")).hexdigest()[:16]


def follow(lines: list[str], tracks: Sequence[Track], typos: int, watcher: Watcher) -> list[Place]:
    """Return where the rolls end, on each track that fits them best.

    The list is empty if they no longer begin as they did, or if they need more of the state than is known.
    """
    begun = []  # the tracks that still have an anchor, each with the rolls as its engine reads them
    errors = []
    for track in tracks:
        try:
            seen = load_mixed(lines, track.engine, track.call, typos)
        except RerollError as error:  # a further line may have a call that only some of the engines have
            # The error is worth raising only if the lines above it still belong to this track.
            with suppress(RerollError):
                above = load_mixed(lines[: max(error.line - 1, 0)], track.engine, track.call, typos)
                if _anchors_in(above, track):
                    errors.append(error)
            continue
        anchors = _anchors_in(seen, track)
        if anchors and not seen.part(anchors[-1].steps).has_reseeding and not unknown_calls(seen, track.only_calls):
            begun.append((track._replace(anchors=anchors), seen))
    if errors and not begun:
        raise errors[0]
    # Gaps and typos are looked for only if no track follows without them.
    walked = [_walk(track, seen) for track, seen in begun]
    direct = [place for place, _ in walked if not place.lost]
    places = direct or [_across_gaps(track, seen, watcher) for track, seen in begun]
    # One engine may be sure of a gap while another fits after the very same gap, and only lacks evidence. That one is
    # not ruled out, so the answer is that the place is still lost.
    sure_gaps = {gap.draws for place in places if not place.lost for gap in place.gaps}
    if pending := [place for place in places if place.lost and place.lost.first_fit in sure_gaps]:
        return pending
    fewest = min(map(_faults, places), default=None)
    return [place for place in places if _faults(place) == fewest]


def _anchors_in(seen: Rolls, track: Track) -> list[Anchor]:
    """The track's anchors whose beginning the rolls still have."""
    kept = (anchor for anchor in track.anchors if _digest(seen.steps[: anchor.steps]) == anchor.digest)
    return [_renumbered(anchor, seen) for anchor in kept]


def _faults(place: Place) -> tuple[bool, int]:
    """The key by which tracks are compared: any that has a place beats a lost one, and then fewer faults win."""
    return place.lost is not None, len(place.gaps) + len(place.wrong_lines)


def _walk(track: Track, seen: Rolls) -> tuple[Place, int]:
    """Replay from the last anchor. Return the place, and the index of the first step that does not follow.

    Throughout this module, `at` is that index.
    """
    anchor = track.anchors[-1]
    rng, lost = engines.engine(track.engine, state=anchor.state), None
    at = anchor.steps + _count_following(seen.part(anchor.steps), rng.copy())
    seen.part(anchor.steps, at).keep(rng)  # this moves `rng` past the steps that hold
    if at < len(seen.steps):
        lost = Lost(seen.steps[at].line, None, None)
    place = Place(track, rng.save(), seen.rolls()[-1], list(anchor.gaps), list(anchor.wrong_lines), lost)
    place.calls = sorted(seen.written_calls())
    # Between two anchors, the rolls' evidence went on finding the later one.
    place.later_bits = _bits(seen.part(anchor.steps, at))
    return place, at


def _count_following(seen: Rolls, rng: Engine) -> int:
    """The number of steps that hold, before the first that fails or has unseen draws."""
    return next((at for at, step in enumerate(seen.steps) if is_gap(step) or not step.holds(rng)), len(seen.steps))


def _bits(seen: Rolls) -> float:
    return sum(map(bits_of, seen.rolls()))


def _across_gaps(track: Track, seen: Rolls, watcher: Watcher) -> Place:
    """Add an anchor after each typo or gap that can be made sure of, and return the place that this leads to."""
    place, at = _walk(track, seen)
    while place.lost:
        found = _as_typo(place, seen, at) or _further_on(place, seen, at, watcher)
        if isinstance(found, Lost):
            is_elsewhere = _bits(seen.part(at)) > PLENTY_BITS
            lost = found._replace(is_stated=isinstance(seen.steps[at], Skip), is_elsewhere=is_elsewhere)
            return replace(place, lost=lost)
        track = track._replace(anchors=[*track.anchors, found])
        place, at = _walk(track, seen)
    return place


def _as_typo(place: Place, seen: Rolls, at: int) -> Anchor | None:
    """The anchor that takes step `at` for one wrong result, if the rolls after it follow and have SPARE_BITS of
    evidence.
    """
    step, rng = seen.steps[at], engines.engine(place.track.engine, state=place.state)
    if isinstance(step, Skip):
        return None
    expected = step.spelled(step.term.value(rng))  # this also moves `rng` past the roll
    rest = _steps_with_evidence(seen, at + 1, SPARE_BITS)
    if _bits(rest) < SPARE_BITS or not rest.keep(rng):
        return None
    found = anchor_after(
        seen.part(0, at + 1 + len(rest.steps)), rng.save(), [*place.wrong_lines, step.line], place.gaps
    )
    in_line = [roll for roll in seen.rolls() if roll.line == step.line]
    if len(in_line) == 1:
        return found
    return found._replace(cure=f"Result {in_line.index(step) + 1} in line {step.line} should be {expected}.")


def _steps_with_evidence(seen: Rolls, start: int, bits: float) -> Rolls:
    """The first steps from `start` on that give `bits` of evidence, or all of them up to the next gap."""
    end = start
    while end < len(seen.steps) and bits > 0 and not is_gap(step := seen.steps[end]):
        bits -= bits_of(step) if isinstance(step, Roll) else 0
        end += 1
    return seen.part(start, end)


def _start_of_latest(seen: Rolls, at: int, bits: float) -> int:
    """The index from which the last steps give `bits` of evidence. It goes back past no gap, and not before `at`."""
    start = len(seen.steps)
    while start > at and bits > 0 and not is_gap(step := seen.steps[start - 1]):
        bits -= bits_of(step) if isinstance(step, Roll) else 0
        start -= 1
    return start


class _Arrival(NamedTuple):
    """Some rolls that were found further on in the stream."""

    start: int  # the first step that was placed
    rolls: Rolls  # from there, as many as it took
    fit: Fit


def _further_on(place: Place, seen: Rolls, at: int, watcher: Watcher) -> Anchor | Lost:
    """Look for the rolls from step `at` on, later in the stream.

    The further away a place is, the more must fit there.
    """
    anchor = place.track.anchors[-1]
    starts = [i for i in range(at, len(seen.steps)) if isinstance(seen.steps[i], Roll)]
    del starts[FIRST_STARTS:-LATEST_STARTS]  # this keeps both ends
    lost = Lost(seen.steps[at].line, None, None)
    found = _nearby(anchor.state, seen.part(anchor.steps, at), seen, starts, lost, watcher)
    if isinstance(found, Lost) and starts:
        found = _far_away(engines.engine(place.track.engine, state=place.state), seen, starts, watcher) or found
    if isinstance(found, Lost):
        return found
    start, rest, fit = found
    gaps, wrong_lines = place.gaps, place.wrong_lines
    if fit.draws:
        gaps = [*gaps, Gap(seen.steps[start].line, fit.draws)]
    else:  # the lines between were never rolled, as when one is typed twice
        wrong_lines = [*wrong_lines, *(roll.line for roll in seen.part(at, start).rolls())]
    return anchor_after(seen.part(0, start + len(rest.steps)), fit.rng.save(), wrong_lines, gaps)


def _nearby(
    state: str, between: Rolls, seen: Rolls, starts: list[int], lost: Lost, watcher: Watcher
) -> _Arrival | Lost:
    """Find the first start whose rolls surely fit soon after `between`, which are the rolls that follow `state`.

    If there is none, it returns `lost`, with what is known of the first fit that was not sure.
    """
    unsure = None
    for tries, start in enumerate(starts, 1):
        # The nth try gets 1 / n**2 of the chance of a false fit, so all the tries together get under twice that chance.
        rest = _steps_with_evidence(seen, start, math.log2(NEARBY * tries**2) + SPARE_BITS + 1)
        if (fit := near_fit(state, between, rest, watcher)) is None:
            continue
        # Those were rolls enough for the furthest position, if there are so many. A nearer fit needs fewer.
        missing = math.log2((fit.draws + 1) * tries**2) + SPARE_BITS - _bits(rest)
        if missing <= 0:
            return _Arrival(start, rest, fit)
        if unsure is None:
            more_rolls = math.ceil(missing * len(rest.rolls()) / _bits(rest)) if _bits(rest) else None
            unsure = lost._replace(first_fit=fit.draws if tries == 1 else None, more_rolls=more_rolls)
    return unsure or lost


def _far_away(origin: Engine, seen: Rolls, starts: list[int], watcher: Watcher) -> _Arrival | None:
    """Look for the rolls up to LOST_REACH draws on.

    Each try takes a sweep, so only the first rolls are sought, and then the latest in case the first have a slip.
    """
    # Each try has a start, the evidence that it wants, and the part of that which must be spare.
    tries = [(starts[0], math.log2(LOST_REACH) + SPARE_BITS, SPARE_BITS)]
    spare_for_latest = SPARE_BITS + math.log2(2 * len(LATEST_REACHES))  # together they get half the first one's chance
    last_start = starts[0]
    for reach in LATEST_REACHES:
        bits = math.log2(reach) + spare_for_latest
        start = _start_of_latest(seen, starts[0], bits)
        if start > last_start:
            tries.append((start, bits, spare_for_latest))
            last_start = start
    for start, bits, spare in tries:
        rest = _steps_with_evidence(seen, start, bits)
        # With fewer rolls than were wanted, it looks only as far as their evidence allows.
        reach = int(min(2 ** min(_bits(rest) - spare, AMPLE_BITS), LOST_REACH))
        if reach > NEARBY and (fit := far_fit(origin, rest, reach, watcher)) is not None:
            return _from_earlier_rolls(
                origin, seen, [i for i in starts if i < start], _Arrival(start, rest, fit), watcher
            )
    return None


def _from_earlier_rolls(origin: Engine, seen: Rolls, starts: list[int], latest: _Arrival, watcher: Watcher) -> _Arrival:
    """Look for the rolls at these earlier starts, in the NEARBY draws before the `latest` rolls' fit.

    If they are there, it returns their arrival, so that the gap is named at their line. Otherwise it returns `latest`.
    """
    if not starts:
        return latest
    skipped = max(latest.fit.draws - NEARBY, 0)
    rng = origin.copy()
    rng.skip(skipped)
    found = _nearby(rng.save(), seen.part(0, 0), seen, starts, Lost(0, None, None), watcher)
    if isinstance(found, Lost):
        return latest
    return found._replace(fit=found.fit._replace(draws=skipped + found.fit.draws))
