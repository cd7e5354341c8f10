"""The space of the first positions in many streams."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

from reroll.compiler.backend.sieve import Sifted
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.core.symbols import UNBOUND
from reroll.engines import Engine
from reroll.sweep.spaces.base import Controls, Numbers, Piece, Sifter, Space, Start, TracedStart, joined, undecided
from reroll.sweep.spaces.draw_tape import MAX_TRACKS, ROUND, TAPE_DRAWS, TapeRecorder


class _Cursor(NamedTuple):
    """The last point that a thread made in plain Python."""

    start: int
    position: int
    rng: Engine


class _Recorded(NamedTuple):
    """The tape that is in a thread's memory."""

    batch: int
    tape: int
    address: int | None  # None if a lane was undecided


class _Latest(threading.local):
    """Points and tapes mostly come in order, so each thread goes on from its last."""

    cursor: _Cursor | None = None
    recorded: _Recorded | None = None


class Positions(Space):
    """The first `length` positions of each stream that `starts` has.

    Streams are recorded in groups, one on each track. Points are numbered in the order of the tape: by group, then by
    position, then by track. A batch is what one fresh start of the recorder covers. That is either one group of long
    streams on several tapes, or several groups of short streams on one tape, with padding where the filter reads ahead.
    """

    is_dense = is_taped = fits_its_traces = True

    def __init__(self, engine: type[Engine], starts: Numbers, length: int) -> None:
        self.engine, self.starts, self.length = engine, starts, length
        tapes = -(-length * MAX_TRACKS // TAPE_DRAWS)
        self._steps = -(-length // (tapes * ROUND)) * ROUND  # positions on one tape
        self._lay_out(length, 1)
        self._recorder = TapeRecorder(engine, starts, MAX_TRACKS)
        self._latest = _Latest()

    def __reduce__(self) -> tuple[object, ...]:
        return Positions, (self.engine, self.starts, self.length)

    def _lay_out(self, stride: int, sharing: int) -> None:
        """Set the layout: `stride` point numbers for each stream, and `sharing` groups of streams on one tape."""
        self._stride, self._sharing = stride, sharing
        self.size = -(-self.starts.size // MAX_TRACKS) * MAX_TRACKS * stride

    def locate(self, index: int) -> tuple[int, int]:
        """The number of the point's start, and its position."""
        group, rest = divmod(index, MAX_TRACKS * self._stride)
        return group * MAX_TRACKS + rest % MAX_TRACKS, rest // MAX_TRACKS

    def point(self, index: int) -> Start | None:
        start, position = self.locate(index)
        if start >= self.starts.size or position >= self.length:
            return None
        last = self._latest.cursor
        if last is None or last.start != start or last.position > position:
            last = _Cursor(start, 0, self.starts.point(start)[0])
        last.rng.skip(position - last.position)
        self._latest.cursor = _Cursor(start, position, last.rng)
        return last.rng.copy(), self.starts.numbers[start]

    def describe(self, index: int) -> str:
        start, position = self.locate(index)
        return f"{self.starts.describe(start)}, position {position}"

    def trace_point(self, machine: Interpreter) -> TracedStart:
        rng = self._recorder.trace_reader(machine, machine.graph.input("lane", 0, 2 * TAPE_DRAWS))
        return rng, UNBOUND  # using the seed leaves the lane undecided

    def prepare(self) -> None:
        padded = self._steps + self._recorder.reach
        if (sharing := TAPE_DRAWS // MAX_TRACKS // padded) > 1 and self.starts.size > MAX_TRACKS:
            self._lay_out(padded, sharing)
        self._recorder.compile(resumes=self._steps < self.length)

    def sift(self, sieve: Sifter, first: int, count: int, controls: Controls, list_hits: bool) -> Sifted:
        batch_size = MAX_TRACKS * self._stride * self._sharing
        tape_size = batch_size if self._sharing > 1 else MAX_TRACKS * self._steps
        is_padded = self._sharing > 1 or self.starts.size % MAX_TRACKS > 0  # Python drops the padding's hits

        def pieces(at: int) -> Iterator[Piece]:
            while at < first + count:
                batch, rest = divmod(at, batch_size)
                tape, place = divmod(rest, tape_size)
                size = min(first + count - at, tape_size - place, batch_size - rest)
                if address := self._wind_to(batch, tape, controls):
                    buffers = controls.buffers(None, address)
                    yield size, sieve.sift(place, size, buffers, controls.stop, list_hits or is_padded)
                else:
                    yield size, undecided(size)
                at += size

        return joined(pieces(first))

    def _wind_to(self, batch: int, tape: int, controls: Controls) -> int | None:
        """Record the given tape into this thread's memory. Returns its address, or None if a lane is undecided."""
        following, address = 0, None
        last = self._latest.recorded
        if last and last.batch == batch and last.tape <= tape:
            following, address = last.tape + 1, last.address
        for number in range(following, tape + 1):
            if number == 0:
                first_start = batch * self._sharing * MAX_TRACKS
                address = self._recorder.record(self._steps // ROUND, first_start, self._sharing)
            elif address:
                address = self._recorder.record(self._steps // ROUND)
            self._latest.recorded = _Recorded(batch, number, address)
            if controls.stop.value:
                break
        return address
