"""The evidence in a Python model: how rarely ideal random draws satisfy it.

That is often one time in 10**15, far beyond plain sampling. So a population of tapes of draws is taken
through the model level by level. The share that reaches each next level is large enough to measure, the
survivors are copied and given fresh tails, and the shares multiply (multilevel splitting).
"""

import ctypes
import math
import random
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.kernel import BLOCK, Kernel
from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.core.symbols import Primitive, is_concrete
from reroll.compiler.ir.node import Buffer, Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Leaf
from reroll.compiler.passes import staging
from reroll.compiler.pipeline import trace
from reroll.compiler.vectorise.strategy import Strategy
from reroll.compiler.vectorise.walker import Walker
from reroll.compiler_hints import cached_constant
from reroll.crack.significance import upper_bound
from reroll.engines import Engine
from reroll.engines.taped import taped
from reroll.sweep import Filter, processor_time
from reroll.sweep.spaces.base import TAPE, Controls, fetch

LENGTH = 512  # draws on a tape; evidence further into the model is not counted
POPULATION = 1024
FITS = 2**31  # the level of a tape that satisfies the whole model
MAX_SECONDS = 6.0  # of processor time, so that a busy machine finds the same evidence

Tape = bytes  # 8 bytes a draw; the first stands for the seed
Levels = Callable[[list[Tape]], list[int]]  # how far each tape gets


def measure_bits(model: Filter, engine: type[Engine], enough: float) -> float:
    """A conservative estimate of the model's evidence, in bits. It stops counting a little past `enough`."""
    population = _Population(_compiled_levels(model, engine) or _python_levels(model, engine))
    bits, variance = 0.0, 0.0
    while bits < enough + 10 and not population.is_late():
        reached = min(population.levels(population.tapes))
        if reached == FITS:
            break
        survivors, tried = population.passing(reached)
        if len(survivors) < 20:
            bits -= math.log2(upper_bound(len(survivors), tried))
            break
        share = len(survivors) / tried
        bits, variance = bits - math.log2(share), variance + (1 - share) / len(survivors)
        population.repopulate(survivors, reached)
    return max(bits - 4 * math.sqrt(variance) * math.log2(math.e), 0.0)


class _Population:
    def __init__(self, levels: Levels) -> None:
        self.levels, self.source = levels, random.Random(0)
        self.tapes = [self.source.randbytes(8 * LENGTH) for _ in range(POPULATION)]
        self._pool = self.source.randbytes(2**23)  # slicing it is far quicker than drawing anew
        self._deadline = processor_time() + MAX_SECONDS
        self._bound, self._free = 0, 0  # tapes owe their level to draws before positions in this span

    def is_late(self) -> bool:
        return processor_time() > self._deadline

    def _redrawn(self, position: int) -> list[Tape]:
        """The tapes with new draws from a position on."""
        kept, tail = 8 * position, 8 * (LENGTH - position)
        starts = self.source.choices(range(0, len(self._pool) - tail, 8), k=len(self.tapes))
        return [tape[:kept] + self._pool[at : at + tail] for tape, at in zip(self.tapes, starts, strict=True)]

    def passing(self, level: int) -> tuple[list[Tape], int]:
        """Tapes that get past the level, and how many that had reached it were tried."""
        survivors: list[Tape] = []
        tapes, tried = self.tapes, 0
        for _ in range(400):
            reached = self.levels(tapes)
            survivors += [tape for tape, got in zip(tapes, reached, strict=True) if got > level]
            tried += sum(got >= level for got in reached)
            if len(survivors) >= 60 or self.is_late():
                break
            tapes = self._redrawn(self._free)
        return survivors, tried

    def repopulate(self, survivors: list[Tape], level: int) -> None:
        """Copy the survivors, and give each a new tail from as early as leaves it past the level."""
        self.tapes = [survivors[i % len(survivors)] for i in range(POPULATION)]
        for position in range(self._bound, LENGTH):
            proposals = self._redrawn(position)
            accepted = [got > level for got in self.levels(proposals)]
            self.tapes = [new if ok else old for old, new, ok in zip(self.tapes, proposals, accepted, strict=True)]
            self._bound, self._free = position if sum(accepted) < POPULATION / 20 else self._bound, position
            if all(accepted) or self.is_late():
                break


@cached_constant
def _with_streams(engine: type[Engine]) -> Any:
    """A taped engine on which each seed begins an ideal stream of its own. `read` takes the seed and the position."""

    class Streams(taped(engine)):  # type: ignore[misc]
        stream: Any = None

        def seed(self, n: Any, *more: Any) -> None:
            self.stream, self.cursor = n, 0

        def draw(self) -> Any:
            self.cursor += 1
            return self._read(self.stream, self.cursor - 1)

    return Streams


def _python_levels(model: Filter, engine: type[Engine]) -> Levels:
    """Levels for a model in plain Python: a tape's level is the number of draws taken before the model fails."""
    mask = 2**engine.draw_bits - 1

    def level(tape: Tape) -> int:
        draws = memoryview(tape).cast("Q")
        places: dict[Any, int] = {}  # the streams share the tape, in the order of use
        rng = _with_streams(engine)(lambda *where: draws[1 + places.setdefault(where, len(places))] & mask)
        try:
            return FITS if model.test(rng, draws[0] & 0x7FFFFFFF) else len(places)
        except Exception:  # it ran off the tape, or needs the real state: that is no evidence
            return FITS

    return lambda tapes: [level(tape) for tape in tapes]


class _TapeReader:
    """Gives a kernel's lanes their draws. The streams share the tape, in the order of use."""

    def __init__(self, w: Walker) -> None:
        self._w, self._start = w, w.g.op(Op.MUL, w.input("lane", 0, BLOCK), LENGTH)
        self._places: dict[tuple[Any, int], int] = {}
        self._is_varying = False

    def entry(self, position: Node, bits: int) -> Node:
        g = self._w.g
        index = g.op(Op.ADD, self._start, self._w.lanes.confine(position, 0, LENGTH - 1))
        return g.op(Op.AND, fetch(g, Buffer(TAPE, 64, 0, 2**64 - 1), index), 2**bits - 1)

    def draw(self, stream: Any, position: Node, bits: int) -> Node:
        g, places = self._w.g, self._places
        if position.is_const and not (self._is_varying and stream is None):
            at = position.detail
            position = g.const(places.setdefault((stream, at), len(places) if stream is not None else at))
        else:
            self._is_varying = True
        is_seeded = stream is not None or any(each is not None for each, _ in places)
        if is_seeded and (self._is_varying or self._w.lanes.loop or len(set(places.values())) < len(places)):
            raise Unsupported("streams whose draws have no fixed places", "")
        return self.entry(g.op(Op.ADD, position, 1), bits)


def _compiled_levels(model: Filter, engine: type[Engine]) -> Levels | None:
    """Levels for a compiled model: a tape's level is the number of stages that it passes."""
    reader, bits = cache(_TapeReader), engine.draw_bits

    def read_stream(m: Interpreter, position: Any, stream: Any) -> Node:
        draw = Leaf("int", 0, 2**bits - 1)
        if isinstance(stream, Node | int | float):
            return m.deferred(
                lambda w, seed, at: reader(w).draw(seed, at, bits), [m.graph.node(stream), position], draw
            )
        if not is_concrete(stream):
            raise Unsupported("a stream whose seed is no number", "")
        return m.deferred(lambda w, at: reader(w).draw(stream, at, bits), [position], draw)

    def run(m: Interpreter) -> tuple[Any, ...]:
        seed = m.deferred(lambda w, at: reader(w).entry(at, 31), [0], Leaf("int", 0, 2**31 - 1))
        rng = m.call(_with_streams(engine), read)
        return (m.call(bool, m.call(model.function, *model.arguments(rng, seed))),)

    read = Primitive(lambda m, stream, position: m.spread(stream, partial(read_stream, m, position)))
    try:
        traced = trace(run, Strategy(unroll_budget=50_000))
        g = traced.graph
        passes = g.op(Op.OR, traced.results[0] if traced.results else False, traced.undecided)
        if any(node.op == Op.LOOP for node in reachable([passes])):
            return None
        alive, level = g.true, g.const(0)
        for test in dict.fromkeys(staging.may_hold(g, passes, cut) for cut in staging.cuts(passes)[:160]):
            alive = g.op(Op.AND, alive, test)
            level = g.op(Op.ADD, level, g.op(Op.FLAG, alive))
        kernel = Kernel([g.op(Op.SELECT, passes, FITS, level)], 32, Shape(1, 1), quickly=True)
    except Unsupported:
        return None
    controls, out = Controls(), (ctypes.c_uint32 * BLOCK)()
    offsets, scratch = ((ctypes.c_uint16 * BLOCK)(*range(BLOCK)), ctypes.create_string_buffer(kernel.scratch_bytes))

    def levels(tapes: list[Tape]) -> list[int]:
        joined = b"".join(tapes)
        buffers = controls.buffers(None, ctypes.cast(joined, ctypes.c_void_p).value)  # type: ignore[arg-type]
        kernel.call(offsets, len(tapes), 0, out, buffers, scratch, controls.stop)
        return out[: len(tapes)]

    return levels
