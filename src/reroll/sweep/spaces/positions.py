"""The space of the first positions in many streams."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

from reroll.arithmetic import ceil_div
from reroll.compiler.backend.sieve import Sifted
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.core.symbols import UNBOUND
from reroll.engines import Engine
from reroll.sweep.spaces.base import Controls, Numbers, Piece, Sifter, Space, Start, TracedStart, joined, undecided
from reroll.sweep.spaces.draw_tape import MAX_TRACKS, ROUND, TAPE_DRAWS, TapeRecorder

_TRACKS = MAX_TRACKS  # the layout holds for any smaller power of two as well
_TRACK_DRAWS = TAPE_DRAWS // _TRACKS  # the positions that one track of a tape has room for


class _Made(NamedTuple):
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

    made: _Made | None = None
    recorded: _Recorded | None = None


class Positions(Space):
    """The first `length` positions of each stream that `starts` has.

    A group is `_TRACKS` streams that are recorded side by side. Points are numbered in the order of the tape. With 8
    tracks, points 0-7 are position 0 of streams 0-7, points 8-15 are their position 1, and so on. The next group
    follows after `_points_per_stream` positions. A batch is what one fresh start of the recorder covers, in one of two
    ways:

        long streams:   [group 0, first positions] [group 0, next positions] ...   one group, on one or more tapes
        short streams:  [group 0, padding, group 1, padding, ...]                  several groups, on one tape

    The padding holds the draws that the filter reads past a stream's last position. It has point numbers too, and so
    have the unused tracks of the last group. `point` gives None for both.
    """

    is_dense = True
    is_taped = True
    fits_its_traces = True

    def __init__(self, engine: type[Engine], starts: Numbers, length: int) -> None:
        self.engine, self.starts, self.length = engine, starts, length
        # A stream is spread evenly over as few tapes as can hold it, in whole rounds of the recorder's loop.
        tapes = ceil_div(length, _TRACK_DRAWS)
        self._rounds_per_tape = ceil_div(length, tapes * ROUND)
        self._positions_per_tape = self._rounds_per_tape * ROUND
        self._lay_out(points_per_stream=length, groups_per_tape=1)
        self._recorder = TapeRecorder(engine, starts, _TRACKS)
        self._latest = _Latest()

    def __reduce__(self) -> tuple[object, ...]:
        return Positions, (self.engine, self.starts, self.length)

    def _lay_out(self, points_per_stream: int, groups_per_tape: int) -> None:
        self._points_per_stream, self._groups_per_tape = points_per_stream, groups_per_tape
        groups = ceil_div(self.starts.size, _TRACKS)
        self.size = groups * _TRACKS * points_per_stream

    def locate(self, index: int) -> tuple[int, int]:
        """The index in `starts` of the point's stream, and the point's position in that stream."""
        group, in_group = divmod(index, _TRACKS * self._points_per_stream)
        position, track = divmod(in_group, _TRACKS)
        return group * _TRACKS + track, position

    def point(self, index: int) -> Start | None:
        start, position = self.locate(index)
        if start >= self.starts.size or position >= self.length:
            return None
        last = self._latest.made
        if last is None or last.start != start or last.position > position:
            last = _Made(start, 0, self.starts.point(start)[0])
        last.rng.skip(position - last.position)
        self._latest.made = _Made(start, position, last.rng)
        return last.rng.copy(), self.starts.numbers[start]

    def describe(self, index: int) -> str:
        start, position = self.locate(index)
        return f"{self.starts.describe(start)}, position {position}"

    def trace_point(self, machine: Interpreter) -> TracedStart:
        # A lane's number is its point's offset on the tape, which is under TAPE_DRAWS for any number of tracks.
        # Twice that is a loose bound, which also covers the few lanes that fill up the kernel's last vectors.
        rng = self._recorder.trace_reader(machine, machine.graph.input("lane", 0, 2 * TAPE_DRAWS))
        return rng, UNBOUND  # using the seed leaves the lane undecided

    def prepare(self) -> None:
        """Choose the layout, now that the filter's reach is known. That may change `size`, and renumber the points."""
        padded_length = self._positions_per_tape + self._recorder.reach
        groups_that_fit = _TRACK_DRAWS // padded_length
        if groups_that_fit > 1 and self.starts.size > _TRACKS:
            self._lay_out(points_per_stream=padded_length, groups_per_tape=groups_that_fit)
        else:  # this also undoes the layout of an earlier call, whose trace did not read as far
            self._lay_out(points_per_stream=self.length, groups_per_tape=1)
        self._recorder.compile(resumes=self._positions_per_tape < self.length)

    def sift(self, sieve: Sifter, first: int, count: int, controls: Controls, list_hits: bool) -> Sifted:
        shares_tapes = self._groups_per_tape > 1
        batch_points = _TRACKS * self._points_per_stream * self._groups_per_tape
        tape_points = batch_points if shares_tapes else _TRACKS * self._positions_per_tape
        # Hits in the padding must be listed and not counted, so that plain Python can drop them.
        is_padded = shares_tapes or self.starts.size % _TRACKS > 0

        def pieces(index: int, end: int) -> Iterator[Piece]:
            while index < end:
                batch, in_batch = divmod(index, batch_points)
                tape, on_tape = divmod(in_batch, tape_points)
                size = min(end - index, tape_points - on_tape, batch_points - in_batch)
                if address := self._wind_to(batch, tape, controls):
                    buffers = controls.buffers(None, address)
                    yield size, sieve.sift(on_tape, size, buffers, controls.stop, list_hits or is_padded)
                else:
                    yield size, undecided(size)
                index += size

        return joined(pieces(first, first + count))

    def _wind_to(self, batch: int, tape: int, controls: Controls) -> int | None:
        """Record a batch's tapes in turn, up to this one, which stays in this thread's memory. Return its address.

        The result is None if a lane is undecided, or if the sweep is stopped on the way.
        """
        next_tape, address = 0, None
        last = self._latest.recorded
        if last and last.batch == batch and last.tape <= tape:
            next_tape, address = last.tape + 1, last.address
        for number in range(next_tape, tape + 1):
            if number == 0:
                first_start = batch * self._groups_per_tape * _TRACKS
                address = self._recorder.record(self._rounds_per_tape, first_start, self._groups_per_tape)
            elif address:
                address = self._recorder.record(self._rounds_per_tape)
            self._latest.recorded = _Recorded(batch, number, address)
            if controls.stop.value and number < tape:
                return None
        return address
