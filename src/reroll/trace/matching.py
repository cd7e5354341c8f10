"""Goes through two traces side by side, to the first event of each stream that has no equal.

Streams are matched independently, since threads may interleave them in any way. Each side reads lines into a queue for
each stream, and equal heads of two queues cancel. The side with fewer events waiting reads next, which keeps the queues
short. A stream *parts* when its heads differ, or when the other trace has no more of it. After the first parting, only
the streams that still have events waiting are followed, since they may have parted earlier.

Lines stay bytes and are not parsed into events, since a trace may have many millions. A *place* is a line's index in
its own trace. Draws before a stream's first seeding never make a parting, and are summed up in `early` instead.

The other trace may be a *ring buffer*, which has kept only its last events. This trace's events from before that window
have no equals, and are dropped without a parting: by their numbers in `_drop_before_window`, or by their places in
`_record_parting` if the ring has nothing of their stream.

To compare a further field of an event, add it to the key in `_enqueue`, after the number and the result, which other
functions find by position. `workers._digest` compares the events of child processes by itself.
"""

import re
from collections import deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

from reroll.logs import Log

LINES = 4096  # that are read at a time
MAX_QUEUED_EVENTS = 50_000  # Past this, it is worth searching the other trace for whether it ever gets there.
MAX_PARTINGS = 100  # Only the earliest is reported, and a game may have a stream for each of its objects.
MAX_SEARCHED_STREAMS = 8  # For so few, searching a batch for their names is quicker than splitting its lines.
ENOUGH_EVIDENCE = 100  # Counting stops here, far above what `diff` asks for, since it slows the matching.
MAX_NUMBER_DIGITS = 29  # A longer number is damage, and `int` would be slow on it.
_COMPARED = (b"draw", b"seed", b"entropy", b"state")
_DESCRIPTION = re.compile(rb"^.* (?=#[0-9a-f]{12}$)")  # of a checkpoint, before the digest that stands for all of it

# An event that waits for its equal: its key and its place. The key is all that is compared, with tabs between: the
# number, the result, the kind, the call, the field "shared" and the stack.
_Waiting = tuple[bytes, int]


class Parting(NamedTuple):
    stream: str
    places: tuple[int | None, int | None]  # None in a run that has nothing more on this stream


class _Side:
    """One trace's reading position, and its events that have no equal yet."""

    def __init__(self, log: Log, other: Log, ignores_sites: bool) -> None:
        self.log, self._blocks = log, log.blocks()
        self.lines: list[bytes] = []
        self.place = 0  # of `lines[0]`
        self.queues: dict[bytes, deque[_Waiting]] = {}  # by stream. No queue is empty.
        self.first_match, self.last_match = -1, -1  # the places of events that had an equal, or -1
        # By stream: the place of its first draw before its seeding, and the sum of the hashes of all such draws.
        self.early: dict[bytes, tuple[int, int]] = {}
        self.aliases: dict[bytes, bytes] = {}  # the other trace's name for a stream, where that differs
        # Stacks that only one run has are compared by their call sites: a replay has other outer frames.
        # `stacks` has what to compare for each stack's name. While it is empty, no stacks are compared.
        self.stacks = {name: name if name in other.stacks else site for name, (site, _) in log.stacks.items()}
        if ignores_sites or not all(any(frames for _, frames in each.stacks.values()) for each in (log, other)):
            self.stacks = {}

    def peek(self, count: int) -> list[bytes]:
        while len(self.lines) < count and (block := next(self._blocks, None)):
            self.lines += block[1].split(b"\n")[:-1]
        return self.lines[:count]

    def drop(self, count: int) -> None:
        del self.lines[:count]
        self.place += count

    @property
    def queued(self) -> int:
        return sum(map(len, self.queues.values()))


class TraceMatcher:
    """Set any `aliases` of the sides, call `run` once, and then read `partings`, which are in no order of time."""

    def __init__(self, left: Log, right: Log, ignores_sites: bool, ignored: Collection[str] = ()) -> None:
        self.sides = _Side(left, right, ignores_sites), _Side(right, left, ignores_sites)
        self.partings: list[Parting] = []
        self.evidence = 0  # characters of results that matched
        self._seeded = left.seeded.keys() | right.seeded.keys()
        self._finished_streams = {name.encode() for name in ignored}  # streams that are ignored or have parted
        self._still_followed: set[bytes] | None = None  # after a parting: the streams that may have parted earlier
        self._ignores_sites = ignores_sites

    @property
    def has_matched(self) -> bool:
        """Whether any event has its equal in the other trace."""
        return self.sides[0].last_match >= 0

    def run(self) -> None:
        left, right = self.sides
        # Before the first parting it reads to the end. After it, only while some stream may still part earlier.
        while self._still_followed is None or (self._still_followed and len(self.partings) < MAX_PARTINGS):
            if not (left.queues or right.queues) and self._skip_equal_lines():
                continue
            lead = left.queued - right.queued
            behind: Sequence[_Side] = self.sides
            if lead:
                behind = [right if lead > 0 else left]
            behind = [side for side in behind if side.peek(1)]
            readers = behind or [side for side in self.sides if side.peek(1)]
            if not readers:
                break
            # The side that is behind reads just enough to draw level. Then the queues may both become empty, which lets
            # `_skip_equal_lines` take over again.
            is_catching_up = behind and lead and self._still_followed is None
            for side in readers:
                self._enqueue(side, min(abs(lead), LINES) if is_catching_up else LINES)
            self._match()
        for stream in [*left.queues, *right.queues][:MAX_PARTINGS]:
            self._record_parting(stream)

    def early_partings(self) -> list[Parting]:
        """The streams whose draws before their first seeding differ, each with the places of the first such draws."""
        left, right = (side.early for side in self.sides)
        partings = []
        for stream in left | right:
            left_place, left_hash = left.get(stream, (None, 0))
            right_place, right_hash = right.get(stream, (None, 0))
            if left_hash != right_hash:
                partings.append(Parting(stream.decode(errors="replace"), (left_place, right_place)))
        return partings

    def _skip_equal_lines(self) -> bool:
        """Skip a batch of lines if it is the same in both traces, byte for byte, and return whether it was.

        Most of two traces usually is. The first batch, which has the header, is never skipped.
        """
        left, right = self.sides
        lines = left.peek(LINES)
        if len(lines) < LINES or not left.place or lines != right.peek(LINES) or left.aliases != right.aliases:
            return False
        for side in self.sides:
            side.first_match, side.last_match = max(side.first_match, 0), side.place + LINES - 1
            side.drop(LINES)
        self.evidence += LINES
        return True

    def _enqueue(self, side: _Side, count: int) -> None:
        """Read up to `count` lines into the side's queues. This is the hot loop."""
        lines, queues, stacks = side.peek(count), side.queues, side.stacks
        finished, only = self._finished_streams, self._still_followed
        if only is not None and len(only) <= MAX_SEARCHED_STREAMS and not side.aliases:
            joined = b"".join(lines)
            if not any(b"\t" + stream + b"\t" in joined for stream in only):
                lines = [b""] * len(lines)  # Blank lines are passed over quickly, and keep the places right.
        for place, line in enumerate(lines, side.place):
            try:
                kind, stream, number, call, result, shared, stack, _, _ = line.split(b"\t")
            except ValueError:
                side.log.event(place, line)  # which raises if it is damaged
                continue
            # Notes, and seedings from the system that have no number, are not compared.
            if kind != b"draw" and not (kind in _COMPARED and number) and side.log.event(place, line):
                continue
            # A negative number, whose "-" sorts before "0", marks a draw before the stream's first seeding.
            if number < b"0" and stream in self._seeded:
                if (stream := side.aliases.get(stream, stream)) not in finished:
                    first, total = side.early.get(stream, (place, 0))
                    side.early[stream] = first, total + hash(b"\t".join((number, call, result)))
                continue
            stream = side.aliases.get(stream, stream)
            if stream in finished or (only is not None and stream not in only):
                continue
            if kind != b"draw":  # a seeding or a checkpoint is the same wherever it is made
                stack = b""
                result = _DESCRIPTION.sub(b"", result) if kind == b"state" else b""
                if kind == b"seed" and self._ignores_sites:  # A port may call its seeding by another name.
                    call = call[call.find(b"(") :]
            if stream not in queues:
                queues[stream] = deque()
            queues[stream].append((b"\t".join((number, result, kind, call, shared, stacks.get(stack, b""))), place))
        side.drop(len(lines))

    def _match(self) -> None:
        """Cancel the equal events of every stream, and record the streams that part."""
        left, right = self.sides
        for stream in left.queues.keys() & right.queues.keys():
            self._match_stream(stream)
        for side, other in (self.sides, self.sides[::-1]):
            has_ended = not other.peek(1)
            for stream, queue in list(side.queues.items()):
                # The search is slow, so it is made only as the queue passes each multiple of the limit.
                is_long = len(queue) > MAX_QUEUED_EVENTS and len(queue) % MAX_QUEUED_EVENTS <= LINES
                can_search = is_long and not side.aliases and not other.aliases
                # The line of the first waiting event's equal would have this stream and number.
                mark = b"\t%s\t%s\t" % (stream, _number_of(queue[0]))
                if has_ended or (can_search and not other.log.contains(mark)):
                    self._record_parting(stream)
        if self.partings and self._still_followed is None:
            self._still_followed = {*left.queues, *right.queues}
        if self._still_followed:
            self._still_followed &= {*left.queues, *right.queues}

    def _match_stream(self, stream: bytes) -> None:
        left, right = self.sides
        a, b = left.queues[stream], right.queues[stream]
        self._drop_before_window(a, b, right.log)
        self._drop_before_window(b, a, left.log)
        last = None  # the latest two events that cancelled
        while a and b and (a[0][0] == b[0][0] or _is_same_number(a[0][0], b[0][0])):
            last = a.popleft(), b.popleft()
            if self.evidence < ENOUGH_EVIDENCE:
                key, _ = last[0]
                self.evidence += len(key.split(b"\t")[1])  # the result
                for side, (_, place) in zip(self.sides, last, strict=True):
                    side.first_match = place if side.first_match < 0 else min(side.first_match, place)
        for side, (_, place) in zip(self.sides, last or (), strict=False):
            side.last_match = max(side.last_match, place)
        if a and b:
            self._record_parting(stream)
        for side in self.sides:
            if stream in side.queues and not side.queues[stream]:
                del side.queues[stream]

    def _drop_before_window(self, queue: deque[_Waiting], other: deque[_Waiting], log: Log) -> None:
        """If the other trace, `log`, is a ring buffer, drop the events of `queue` that it no longer holds."""

        def order(entry: _Waiting) -> tuple[bool, int]:
            """Numbers go -1, -2, ... until the first seeding, and then 0, 1, ..."""
            number = _number_of(entry)
            is_valid = number.lstrip(b"-").isdigit() and len(number) <= MAX_NUMBER_DIGITS
            return number >= b"0", abs(int(number)) if is_valid else 0

        while log.has_dropped and queue and other and order(queue[0]) < order(other[0]):
            queue.popleft()

    def _record_parting(self, stream: bytes) -> None:
        """Take a stream out of the queues, and record a parting at its first events that are left."""
        queues = [side.queues.pop(stream, None) for side in self.sides]
        for side, other, queue, others in zip(self.sides, self.sides[::-1], queues, queues[::-1], strict=True):
            # The place in this trace at which the other's ring buffer begins, as far as that is known.
            window = side.first_match
            if side.first_match < 0 and other.queues and side.peek(1):  # It may begin in what is still unread.
                window = side.place
            while queue and not others and other.log.has_dropped and queue[0][1] < window:
                queue.popleft()  # the other ring has lost them
        if any(queues):
            a, b = (queue[0][1] if queue else None for queue in queues)
            self.partings.append(Parting(stream.decode(errors="replace"), (a, b)))
            self._finished_streams.add(stream)


def _number_of(event: _Waiting) -> bytes:
    return event[0].partition(b"\t")[0]


def _is_same_number(a: bytes, b: bytes) -> bool:
    """Whether two keys differ only in how two languages print: 0.5 or 5e-01, 3 or 3.0, True or true, and spaces."""
    number, result, rest = a.split(b"\t", 2)
    other_number, other_result, other_rest = b.split(b"\t", 2)
    if number != other_number or rest.replace(b" ", b"") != other_rest.replace(b" ", b""):
        return False
    try:
        is_whole = result.lstrip(b"-").isdigit() and other_result.lstrip(b"-").isdigit()
        return result == other_result or (not is_whole and float(result) == float(other_result))
    except ValueError:
        return result.lower() == other_result.lower() and result.lower() in (b"true", b"false")
