"""The spaces of positions in one stream. Each thread jumps to its part.

`Strides` is for congruential generators, whose state at any position has a closed form. `TapedStream` is for the rest.
Point i is at `positions[i]`, and the stride is the number of draws from each point to the next. For the positions
`range(100, 200, 5)`, the stride is 5, and point 2 is the generator after 110 draws.

Both sift a range in pieces, each of which is one call of the sieve. Lane numbers start from 0 in each piece, and the
buffers say where the piece begins. A kernel rounds a call up to a whole group of lanes, so every buffer must be safe to
read for `MAX_GROUP_LANES` lanes past the piece's end.
"""

import ctypes
import math
import time
from abc import abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import accumulate, repeat
from typing import NamedTuple

from reroll.algebra.affine import Affine
from reroll.arithmetic import ceil_div
from reroll.compiler.backend.kernel import MAX_GROUP_LANES
from reroll.compiler.backend.sieve import Sifted
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.ir.graph import fetch
from reroll.compiler.ir.node import Buffer
from reroll.compiler.ir.opcodes import Op
from reroll.engines import Engine, state
from reroll.engines.analysis.jump import has_shortcut
from reroll.engines.analysis.recurrence import advance
from reroll.engines.analysis.structure import affine_step, any_generator
from reroll.sweep.spaces.base import (
    STATES,
    TAPE,
    Controls,
    Numbers,
    Piece,
    Sifter,
    Space,
    Start,
    TracedStart,
    joined,
    undecided,
)
from reroll.sweep.spaces.draw_tape import MAX_READ_AHEAD, ROUND, TAPE_DRAWS, TapeRecorder

MAX_STRIDE_DRAWS = 10_000  # between two positions; a tape must hold many strides, since all their draws are recorded
_RECORDING_SECONDS = 3e-9  # about what the recording kernel takes for one draw
_FEW_DRAWS = 128  # plain Python takes this many draws in less time than a kernel takes to start
_MAX_LANDMARKS = 64  # enough for each thread of a large machine to find where it last stopped
_TAPES_WORTH_A_JUMP = 64  # a shorter stream is recorded whole sooner than the algebra for jumping is found
_JUMPS_A_GRAIN = 20  # a thread's part takes at least as long as this many jumps, so jumping costs 5% at most


class _Landmark(NamedTuple):
    """A generator whose position is known. Copy it before drawing from it."""

    position: int
    rng: Engine


def stream(origin: Engine, seed: object, positions: range, ahead: int = 0) -> "Stream":
    """The space of these positions, counted in draws from `origin`.

    The filter may skip `ahead` draws besides its own.
    """
    kind = Strides if affine_step(type(origin)) else TapedStream
    return kind(origin, seed, positions, ahead)


class Stream(Space):
    """The positions in one stream. The filter gets the same `seed` at each."""

    is_dense = True

    def __init__(self, origin: Engine, seed: object, positions: range, ahead: int) -> None:
        self.origin, self.seed, self.positions, self.ahead = origin, seed, positions, ahead
        self.engine, self.stride = type(origin), positions.step
        self.size = (positions[-1] - positions[0]) // self.stride + 1
        self._words = tuple(state.get_words(origin))

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.origin, self.seed, self.positions, self.ahead)

    @abstractmethod
    def point(self, index: int) -> Start: ...

    def describe(self, index: int) -> str:
        return f"position {self.positions[index]}"

    def _with_words(self, words: Sequence[int]) -> Engine:
        """A generator in this state, with the origin's extras. The compiler compiles this too."""
        rng: Engine = any_generator(self.engine)
        state.set_words(rng, words)
        return self._remembering(rng)

    def _remembering(self, rng: Engine) -> Engine:
        """Give the generator what the origin remembers besides its state, such as its seed."""
        for name in rng.extras:
            setattr(rng, name, getattr(self.origin, name))
        return rng


class Strides(Stream):
    """For a congruential generator. Each lane jumps to its own state, in one multiply and one add.

    After n strides the state is x + sums[n] * d, where d is what the first stride adds to x,
    and sums[n] is 1 + a + ... + a**(n - 1) for the stride's multiplier a.
    """

    def __init__(self, origin: Engine, seed: object, positions: range, ahead: int) -> None:
        super().__init__(origin, seed, positions, ahead)
        step = affine_step(self.engine)
        assert step
        self._step, self._leap = step, step.power(self.stride)  # the maps of one draw and of one stride
        self._mask = (1 << step.bits) - 1
        self._piece_points = min(
            self.size, TAPE_DRAWS // 2
        )  # points in one call of the sieve; each has an entry in `_sums`

    def _word_at(self, index: int) -> int:
        return self._step.power(self.positions[index]).apply(self._words[0])

    def point(self, index: int) -> Start:
        rng = self.origin.copy()
        rng.packed = self._word_at(index)
        return rng, self.seed

    def trace_point(self, machine: Interpreter) -> TracedStart:
        """The generator in the state x + sums[lane] * d. The slot TAPE holds `_sums`, and the slot STATES holds x and
        d.
        """
        graph, bits = machine.graph, 32 if self._step.bits <= 32 else 64
        lane = graph.input("lane", 0, self._piece_points + MAX_GROUP_LANES)
        total = fetch(graph, Buffer(TAPE, bits, 0, self._mask), lane)
        x, d = (fetch(graph, Buffer(STATES, 64, 0, self._mask), slot) for slot in range(2))
        word = graph.op(Op.AND, graph.op(Op.ADD, x, graph.op(Op.MUL, total, d)), self._mask)
        return machine.call(self._with_words, (word,)), self.seed

    def prepare(self) -> None:
        count = self._piece_points + MAX_GROUP_LANES
        growth = Affine(self._leap.multiplier, 1, self._step.bits)  # sums[n + 1] is a * sums[n] + 1
        word_type = ctypes.c_uint32 if self._step.bits <= 32 else ctypes.c_uint64
        self._sums = (word_type * count)()
        self._sums[:] = list(accumulate(repeat(0, count), lambda total, _: growth.apply(total)))

    def sift(self, sieve: Sifter, first: int, count: int, controls: Controls, list_hits: bool) -> Sifted:
        start = (ctypes.c_uint64 * 2)(self._word_at(first))  # x and d, for the piece that is being sifted
        buffers = controls.buffers(None, self._sums, start)

        def pieces() -> Iterator[Piece]:
            for done in range(0, count, self._piece_points):
                start[1] = (self._leap.apply(start[0]) - start[0]) & self._mask
                size = min(count - done, self._piece_points)
                yield size, sieve.sift(0, size, buffers, controls.stop, list_hits)
                start[0] = (start[0] + self._sums[size] * start[1]) & self._mask

        return joined(pieces())

    def as_numbers(self) -> Numbers:
        return _Jumping(self)


class _Jumping(Numbers):
    """`Strides` without its table, for a GPU: each lane jumps all the way, in logarithmic time."""

    def __init__(self, strides: Strides) -> None:
        word, stride = strides._word_at(0), strides.stride

        def start(index: int) -> Engine:
            rng = strides._with_words((word,))
            rng.skip(index * stride)
            return rng

        super().__init__(range(strides.size), start)
        self._seed = strides.seed

    def trace_point(self, machine: Interpreter) -> TracedStart:
        return super().trace_point(machine)[0], self._seed


class TapedStream(Stream):
    """Positions in a stream that is not congruential. One kernel records its draws, and the filter's lanes read them.

    Each piece is one tape, on which lane n reads from draw `n * stride` on. The recorder's state at the end of one tape
    begins the next, so a full piece must be a whole number of the recorder's rounds. That is why `_piece_points` is a
    multiple of `ROUND`.

    A thread must first reach its chunk. `_at` starts from the nearest landmark, and goes on in one of three ways:

    - For at most `_FEW_DRAWS` draws, in plain Python.
    - For `_worth_a_jump` draws or more, by algebra, if the engine has a shortcut.
    - Otherwise with `_wind`, which records tapes only for the state that they end in.
    """

    is_taped = True

    def __init__(self, origin: Engine, seed: object, positions: range, ahead: int) -> None:
        super().__init__(origin, seed, positions, ahead)
        self._recorder = TapeRecorder(self.engine, Numbers(range(1), self._at_origin), 1, MAX_READ_AHEAD + ahead)
        # The most that any kernel may read ahead is a small part of a tape. With that, stages can be added at any time.
        self._recorder.reach = MAX_READ_AHEAD + ahead + 1
        self._piece_points = max(TAPE_DRAWS // self.stride // ROUND, 1) * ROUND  # points on one tape
        self._is_compiled = False
        self._worth_a_jump = math.inf  # from this many draws on, jumping is quicker than recording
        # No point lies before this landmark. If the engine cannot jump to the first point, it stays at the origin until
        # `prepare` has a recorder with which to wind it there.
        self._earliest = _Landmark(0, origin.copy())
        if positions[0] < 0 or has_shortcut(self.engine):
            self._earliest.rng.skip(positions[0])
            self._earliest = self._earliest._replace(position=positions[0])
        self._last_point = self._earliest  # the latest result of `point`, since the next is usually just after it
        self._landmarks = deque([self._earliest], _MAX_LANDMARKS)  # where threads have been lately

    def _at_origin(self, _: int) -> Engine:
        return self._with_words(self._words)

    def _at(self, position: int, controls: Controls | None = None) -> Engine:
        """A new generator at the position, reached from the nearest landmark before it.

        If `controls` stop the sweep meanwhile, it may not have got there, and the caller must not use it.
        """
        known = self._last_point
        if not 0 <= position - known.position <= _FEW_DRAWS:
            landmarks = known, self._earliest, *self._landmarks.copy()  # other threads may be adding to them
            known = max((each for each in landmarks if each.position <= position), key=lambda each: each.position)
        rng, draws = known.rng.copy(), position - known.position
        if self._is_compiled and _FEW_DRAWS < draws < self._worth_a_jump:
            draws -= self._wind(rng, draws, controls or Controls())
        if has_shortcut(self.engine):
            rng.skip(draws)
        elif not (controls and controls.stop.value):
            advance(rng, draws)
        return rng

    def _wind(self, rng: Engine, draws: int, controls: Controls) -> int:
        """Move `rng` on by the whole rounds in `draws`, with the recorder. Return the draws done, or 0 if it fails."""
        done, words = 0, state.get_words(rng)
        self._recorder.words = words
        while (rounds := min(draws - done, TAPE_DRAWS) // ROUND) and not controls.stop.value:
            if not self._recorder.record(rounds):
                return 0
            done += rounds * ROUND
        state.set_words(rng, self._recorder.words)
        return done

    def point(self, index: int) -> Start:
        rng = self._at(self.positions[index])
        self._last_point = _Landmark(self.positions[index], rng)
        return rng.copy(), self.seed

    def trace_point(self, machine: Interpreter) -> TracedStart:
        place = machine.graph.op(
            Op.MUL, machine.graph.input("lane", 0, self._piece_points + MAX_GROUP_LANES), self.stride
        )
        if self.stride > 1:  # the lanes that pad a group must stay on the tape too
            place = machine.graph.op(Op.MIN, place, (self._piece_points - 1) * self.stride)
        return machine.call(self._remembering, self._recorder.trace_reader(machine, place)), self.seed

    def prepare(self) -> None:
        """Compile the recorder. For a long stream, also time one jump, to learn from what distance jumping pays."""
        self._recorder.compile(resumes=True)
        self._is_compiled = True
        draws = self.size * self.stride
        if has_shortcut(self.engine) and draws > _TAPES_WORTH_A_JUMP * TAPE_DRAWS:
            self.origin.copy().skip(-1)  # the first jump also finds the step's algebra
            started = time.perf_counter()
            self.origin.copy().skip(min(draws, 2**32) - 1)
            self._worth_a_jump = (time.perf_counter() - started) / _RECORDING_SECONDS
            self.grain = int(_JUMPS_A_GRAIN * self._worth_a_jump / self.stride)
        if self._earliest.position != self.positions[0]:
            self._earliest = _Landmark(self.positions[0], self._at(self.positions[0]))

    def sift(self, sieve: Sifter, first: int, count: int, controls: Controls, list_hits: bool) -> Sifted:
        rng, recorder = self._at(self.positions[first], controls), self._recorder
        if controls.stop.value:
            return Sifted(0, 0, [])
        recorder.words = state.get_words(rng)
        position, words = self.positions[first], recorder.words  # where the latest piece began, for a new landmark

        def pieces() -> Iterator[Piece]:
            nonlocal position, words
            for done in range(0, count, self._piece_points):
                size = min(count - done, self._piece_points)
                position, words = self.positions[first + done], recorder.words
                if tape := recorder.record(ceil_div(size * self.stride, ROUND)):
                    yield size, sieve.sift(0, size, controls.buffers(None, tape), controls.stop, list_hits)
                else:
                    # The recorder's state is lost. A size that cannot be reached makes `joined` stop here.
                    yield count + 1, undecided(size)

        sifted = joined(pieces())
        self._landmarks.append(_Landmark(position, self._with_words(words)))
        return sifted
