"""A kernel that records streams of draws on a tape, which a filter's kernel then reads at any position.

A filter that is tried at each position of a stream would make each draw many times over. With a tape, each is made
once. The recording kernel is `_record`, compiled by the vector tier, with one lane for each stream, or track. The tape
is an array in that kernel's scratch memory, so each thread has its own. It holds the draws of the positions, and then
`reach` more, for the filter at the last position. With two tracks a and b, it is: a0 b0 a1 b1 a2 b2 and so on.
"""

import ctypes
import threading
from collections.abc import Callable
from functools import partial

from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.kernel import BLOCK, LANE_IN_GROUP, MAX_GROUP_LANES, Kernel
from reroll.compiler.backend.machine_code import native_lanes
from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.core.symbols import Primitive, Value, Whole
from reroll.compiler.frontend.operations import iteration, numbers
from reroll.compiler.ir.graph import fetch
from reroll.compiler.ir.node import Array, Buffer, Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Leaf
from reroll.compiler.pipeline import trace
from reroll.compiler.vectorise.lanes import Lanes
from reroll.compiler.vectorise.walker import Walker
from reroll.engines import Engine, state
from reroll.engines.taped import taped
from reroll.sweep.spaces.base import PARAMETERS, STATES, TAPE, Controls, Numbers

TAPE_DRAWS = 2**18  # about what stays in the cache
MAX_READ_AHEAD = 4096  # filters that read further ahead are left undecided
MAX_TRACKS = 8  # streams recorded side by side: two vectors of the narrowest kind. `tracks` must be a power of two.
ROUND = 16  # draws in each round of the recording loop: a shift register then needs no moves


class _Deck:
    """One thread's memory for the recording kernel.

    Row 0 of `states` says which lanes are undecided, and the other rows are the words of their states.
    """

    def __init__(self, kernel: Kernel, engine: type[Engine], starts: Numbers) -> None:
        self.controls = Controls()
        self.scratch = ctypes.create_string_buffer(kernel.scratch_bytes)
        self.states = (ctypes.c_uint64 * (BLOCK * (1 + len(state.word_bits(engine)))))()
        self.buffers = self.controls.buffers(starts.listed, None, self.states)


class TapeRecorder:
    """Each of `tracks` lanes records one stream. The tape has their first draws, then their second, and so on.

    The order of use is `trace_reader`, which finds how far the filter reads, then `compile`, and then `record`.
    """

    def __init__(self, engine: type[Engine], starts: Numbers, tracks: int, furthest: int = MAX_READ_AHEAD) -> None:
        self.engine, self.starts, self.tracks, self._furthest = engine, starts, tracks, furthest
        self.reach = 1  # how far ahead of its position the filter reads
        self._track_numbers = (ctypes.c_uint16 * tracks)(*range(tracks))
        self._local, self._fetch = threading.local(), Primitive(self._trace_fetch)

    def trace_reader(self, machine: Interpreter, place: Node) -> Value:
        """A generator whose draw number n is the tape's item `place + n * tracks`."""
        return machine.call(_reading, taped(self.engine), self._fetch, place)

    def _trace_fetch(self, machine: Interpreter, place: Node, position: Whole) -> Value:
        ahead = numbers.as_int(machine, position)
        if not machine.analysis.for_lanes:
            return self._fetch_ahead(machine, place, ahead)
        draw = Leaf("int", 0, 2**self.engine.draw_bits - 1)
        return machine.deferred(lambda walker, *nodes: self._fetch_ahead(walker.lanes, *nodes), (place, ahead), draw)

    def _fetch_ahead(self, machine: Interpreter | Lanes, place: Node, position: Node) -> Node:
        """The draw that is `position` draws after `place`. It also raises `reach` to cover that draw."""
        bits, ahead = self.engine.draw_bits, machine.confine(position, 0, self._furthest)
        self.reach = max(self.reach, ahead.hi + 1)
        tape = Buffer(TAPE, 32 if bits <= 32 else 64, 0, 2**bits - 1)
        graph = machine.g if isinstance(machine, Lanes) else machine.graph
        return fetch(graph, tape, graph.op(Op.ADD, place, graph.op(Op.MUL, ahead, self.tracks)))

    def compile(self, resumes: bool) -> None:
        """Compile the recording kernel.

        With `resumes`, it can go on from where it stopped. Otherwise a tape may hold several groups of short streams.
        """
        tape = Array()
        actions = (
            Primitive(self._trace_start),
            Primitive(self._trace_saved),
            Primitive(partial(self._trace_write, tape)),
        )
        traced = trace(partial(self._trace_recording, resumes, *actions))
        if not traced.results:
            raise Unsupported("an engine whose step always fails", "correct its draw")
        lanes = min(native_lanes(), self.tracks)
        shape = Shape(lanes, self.tracks // lanes)
        self._kernel = Kernel([traced.undecided, *traced.results], 64, shape, kept_array=traced.arrays[tape])

    def _trace_recording(
        self, resumes: bool, start: Primitive, saved: Primitive, write: Primitive, machine: Interpreter
    ) -> tuple[Whole, ...]:
        parameter = partial(fetch, machine.graph, Buffer(PARAMETERS, 64, 0, TAPE_DRAWS))
        is_fresh, rounds, groups, reach = map(parameter, range(4))  # in the order in which `record` sets them
        words = machine.call(_record, start, saved if resumes else None, write, is_fresh, groups, rounds, reach)
        return iteration.unpack(machine, words, len(state.word_bits(self.engine)) if resumes else 1)

    def _trace_start(self, machine: Interpreter, group: Whole) -> Value:
        """The fresh generator of this lane's stream in a group. Lanes past the last stream repeat it."""
        graph, first = machine.graph, machine.graph.input("lane", 0, self.starts.size + TAPE_DRAWS)
        index = graph.op(Op.MIN, graph.op(Op.ADD, first, graph.op(Op.MUL, group, self.tracks)), self.starts.size - 1)
        return self.starts.trace_at(machine, graph.op(Op.ADD, index, self.starts.base))[0]

    def _trace_saved(self, machine: Interpreter) -> tuple[Node, ...]:
        """The words that this lane left in the deck's `states` at the end of the last tape."""
        graph = machine.graph
        track = graph.input(LANE_IN_GROUP, 0, MAX_TRACKS - 1)
        words = []
        for row, bits in enumerate(state.word_bits(self.engine), 1):
            words.append(fetch(graph, Buffer(STATES, 64, 0, 2**bits - 1), graph.op(Op.ADD, track, row * BLOCK)))
        return tuple(words)

    def _trace_write(self, tape: Array, machine: Interpreter, position: Whole, draw: Whole) -> None:
        # The positions fill at most a whole tape. The rest is room for reading ahead, and for lanes that pad a group.
        rows = TAPE_DRAWS // self.tracks + 2 * self._furthest + MAX_GROUP_LANES

        def write(walker: Walker, position: Node, draw: Node) -> None:
            row = walker.g.clamp(position, 0, rows - 1)
            walker.memory.store_row(tape, row, walker.g.op(Op.AND, draw, 2**self.engine.draw_bits - 1))

        machine.deferred(write, (position, numbers.as_int(machine, draw)))

    def _deck(self) -> _Deck:
        """The calling thread's memory."""
        if not hasattr(self._local, "deck"):
            self._local.deck = _Deck(self._kernel, self.engine, self.starts)
        deck: _Deck = self._local.deck
        return deck

    def record(self, rounds: int, first_start: int | None = None, groups: int = 1) -> int | None:
        """Record `rounds * ROUND` positions on this thread's tape, over what it held. Return the tape's address.

        With `first_start`, the tracks start afresh, from that point of `starts` on. Without it, they go on from where
        this thread's last tape ended, which needs `resumes`. The result is None if a lane is undecided.
        """
        deck = self._deck()
        deck.controls.parameters[:] = [first_start is not None, rounds, groups, self.reach]
        arguments = deck.states, deck.buffers, deck.scratch, deck.controls.stop
        self._kernel.call(self._track_numbers, self.tracks, first_start or 0, *arguments)
        return None if any(deck.states[: self.tracks]) else ctypes.addressof(deck.scratch) + self._kernel.kept_at

    @property
    def words(self) -> list[int]:
        """The state from which this thread's first track goes on."""
        words: list[int] = self._deck().states[BLOCK::BLOCK]
        return words

    @words.setter
    def words(self, words: list[int]) -> None:
        self._deck().states[BLOCK::BLOCK] = list(words)


# The rest is compiled.


def _reading(cls: Callable[[Callable[[int], int]], Engine], fetch: Callable[[int, int], int], place: int) -> Engine:
    return cls(lambda position: fetch(place, position))


def _record(
    start: Callable[[int], Engine],
    saved: Callable[[], list[int]] | None,
    write: Callable[[int, int], None],
    is_fresh: int,
    groups: int,
    rounds: int,
    reach: int,
) -> list[int]:
    """Write one track of a tape. If it can resume, it returns the state from before the last `reach` draws."""
    position = 0
    words = [0]
    for group in range(1 if saved else groups):
        rng = start(group)
        if saved and not is_fresh:
            state.set_words(rng, saved())
        for _ in range(rounds):
            for _ in range(ROUND):
                write(position, rng.draw())
                position += 1
        if saved:
            words = state.get_words(rng)
        for _ in range(reach):
            write(position, rng.draw())
            position += 1
    return words
