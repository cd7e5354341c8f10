"""The evidence in a Python model: how rarely ideal random draws satisfy it.

That is often one time in 10**15, far beyond plain sampling. So it uses multilevel splitting. A *tape* is a row of
random draws, and its *level* says how far the model gets on it before it fails. A population of tapes is taken up level
by level. The share that gets past each level is large enough to measure, and those shares multiply. After each level,
the survivors are copied, and each copy gets fresh draws in the part of its tape that has not mattered yet.

For a model that wants ten 6s from a d6, about a sixth of the tapes get past the first roll. Their copies keep that draw
and get new ones after it, and a sixth of those get past the second. Ten such shares give 6**-10, or 26 bits, from some
ten thousand tapes.

A tape's *slot* 0 is the seed, and each later slot is one draw. A model may seed its generator, and each seed then
begins a *stream* of its own, whose draws take further slots. Levels come from `_compiled_levels` or, if the model does
not compile, from `_python_levels`. They need not agree, as long as each gives FITS for a tape that satisfies the model,
and more for a tape that gets further. Wherever something is not known, the evidence must come out lower.
"""

import ctypes
import math
import random
from collections.abc import Callable, Hashable
from functools import cache, partial

from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.kernel import BLOCK, Kernel
from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.core.symbols import Primitive, is_concrete
from reroll.compiler.ir.graph import fetch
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

LENGTH = 512  # draws on a tape; evidence further into the model is not counted
POPULATION = 1024  # tapes, which one call of a kernel takes
FITS = 2**31  # the level of a tape that satisfies the whole model
SEED_BITS = 31  # of the seed that a model gets, which any engine takes
DRAW_BYTES = 8
POOL_BYTES = 2**23  # of random draws; slices of so many seldom overlap
WANTED_SURVIVORS = 60  # of a level, which give its share to about 13%
FEWEST_SURVIVORS = 20  # with fewer, their copies would be too much alike, so the measuring ends
MAX_ROUNDS = 400  # of fresh tails for one level; a share under about 1 in 20,000 then ends the measuring
SIGMAS = 4  # standard errors that are taken off the estimate, for safety
MARGIN_BITS = 10  # that are measured past what is enough, since that safety takes some off again
FEW_ACCEPTED = POPULATION / 20  # if fewer fresh tails from a position keep the level, that position still matters
UNROLLED_STEPS, MAX_LEVELS = 50_000, 160  # these bound the compiling; a loop that is left rolled means plain Python
MAX_SECONDS = 6.0  # of processor time, so that a busy machine finds the same evidence

Tape = bytes  # DRAW_BYTES for each draw; the first stands for the seed
Levels = Callable[[list[Tape]], list[int]]  # how far each tape gets


def measure_bits(model: Filter, engine: type[Engine], enough: float) -> float:
    """A conservative estimate of the model's evidence, in bits. It stops counting a little past `enough`."""
    population = _Population(_compiled_levels(model, engine) or _python_levels(model, engine))
    bits, variance = 0.0, 0.0  # the variance is that of the natural logarithm of the chance
    while bits < enough + MARGIN_BITS and not population.is_late():
        reached = min(population.levels(population.tapes))
        if reached == FITS:
            break
        survivors, tried = population.passing(reached)
        if len(survivors) < FEWEST_SURVIVORS:
            bits -= math.log2(upper_bound(len(survivors), tried))
            break
        share = len(survivors) / tried
        bits -= math.log2(share)
        variance += (1 - share) / len(survivors)  # the squared relative error of a binomial share
        population.repopulate(survivors, reached)
    standard_error = math.sqrt(variance) * math.log2(math.e)  # in bits
    return max(bits - SIGMAS * standard_error, 0.0)


class _Population:
    """The tapes that have got this far. Call `passing` and `repopulate` in turn, once for each level."""

    def __init__(self, levels: Levels) -> None:
        self.levels = levels
        self.source = random.Random(0)
        self.tapes = [self.source.randbytes(DRAW_BYTES * LENGTH) for _ in range(POPULATION)]
        self._pool = self.source.randbytes(POOL_BYTES)  # slicing it is far quicker than drawing anew
        self._deadline = processor_time() + MAX_SECONDS
        self._earliest_tail = 0  # the levels of nearly all tapes depend on this draw, so no new tail begins earlier
        self._unused_from = 0  # no tape's level depends on the draws from this position on

    def is_late(self) -> bool:
        return processor_time() > self._deadline

    def _redrawn(self, position: int) -> list[Tape]:
        """The tapes with new draws from a position on."""
        kept, tail = DRAW_BYTES * position, DRAW_BYTES * (LENGTH - position)
        starts = self.source.choices(range(0, len(self._pool) - tail, DRAW_BYTES), k=len(self.tapes))
        return [tape[:kept] + self._pool[at : at + tail] for tape, at in zip(self.tapes, starts, strict=True)]

    def passing(self, level: int) -> tuple[list[Tape], int]:
        """Return tapes that get past the level, and how many that had reached it were tried.

        If too few of the population get past, it is tried again with new tails, until enough have.
        """
        survivors: list[Tape] = []
        tapes, tried = self.tapes, 0
        for _ in range(MAX_ROUNDS):
            reached = self.levels(tapes)
            survivors += [tape for tape, got in zip(tapes, reached, strict=True) if got > level]
            tried += sum(got >= level for got in reached)
            if len(survivors) >= WANTED_SURVIVORS or self.is_late():
                break
            tapes = self._redrawn(self._unused_from)
        return survivors, tried

    def repopulate(self, survivors: list[Tape], level: int) -> None:
        """Copy the survivors, and give each a new tail from as early as leaves it past the level.

        Which draws mattered is not known, so tails are tried from ever later slots. A tape takes a new tail only if it
        is still past the level with it, which keeps the tapes a fair sample of all that are. Once every tape takes its
        tail, no later slot has mattered yet.
        """
        self.tapes = [survivors[i % len(survivors)] for i in range(POPULATION)]
        for position in range(self._earliest_tail, LENGTH):
            proposals = self._redrawn(position)
            accepted = [got > level for got in self.levels(proposals)]
            self.tapes = [new if ok else old for old, new, ok in zip(self.tapes, proposals, accepted, strict=True)]
            if sum(accepted) < FEW_ACCEPTED:
                self._earliest_tail = position
            self._unused_from = position
            if all(accepted) or self.is_late():
                break


@cached_constant
def _with_streams(engine: type[Engine]) -> Callable[..., Engine]:
    """A taped engine on which each seed begins an ideal stream of its own.

    Its reader takes the seed and the position.
    """

    class Streams(taped(engine)):  # type: ignore[misc]
        stream: object = None

        def seed(self, n: object, *more: object) -> None:
            self.stream, self.cursor = n, 0

        def draw(self) -> object:
            self.cursor += 1
            return self._read(self.stream, self.cursor - 1)

    return Streams


def _python_levels(model: Filter, engine: type[Engine]) -> Levels:
    """Levels for a model in plain Python: a tape's level is the number of draws taken before the model fails."""
    mask = 2**engine.draw_bits - 1

    def level(tape: Tape) -> int:
        draws = memoryview(tape).cast("Q")
        slots: dict[Hashable, int] = {}  # the streams share the tape, in the order of use

        def read(stream: Hashable, position: int) -> int:
            return int(draws[1 + slots.setdefault((stream, position), len(slots))] & mask)

        rng = _with_streams(engine)(read)
        try:
            return FITS if model.test(rng, draws[0] % 2**SEED_BITS) else len(slots)
        except Exception:  # it ran off the tape, or needs the real state: that is no evidence
            return FITS

    return lambda tapes: [level(tape) for tape in tapes]


class _TapeReader:
    """Gives a kernel's lanes their draws. The streams share the tape, in the order of use."""

    def __init__(self, walker: Walker) -> None:
        self._walker = walker
        # The tapes lie end to end in one buffer, and each lane reads the one with its number.
        self._start = walker.g.op(Op.MUL, walker.input("lane", 0, BLOCK), LENGTH)
        self._slots: dict[tuple[object, int], int] = {}  # by stream and position, not counting the seed's slot
        self._is_varying = False  # some draw's position differs from lane to lane

    def entry(self, position: Node, bits: int) -> Node:
        """The lowest bits of the lane's tape at that place."""
        graph = self._walker.g
        index = graph.op(Op.ADD, self._start, self._walker.lanes.confine(position, 0, LENGTH - 1))
        return graph.op(Op.AND, fetch(graph, Buffer(0, 64, 0, 2**64 - 1), index), 2**bits - 1)

    def draw(self, stream: object, position: Node, bits: int) -> Node:
        """A draw of the stream of this seed, or of the first stream if that is None.

        A lone first stream reads the tape at its own positions, which may vary. With more streams, each draw needs a
        fixed place.
        """
        graph, slots = self._walker.g, self._slots
        if position.is_const and not (self._is_varying and stream is None):
            at = position.detail
            new_slot = at if stream is None else len(slots)  # a seeded stream's draw takes the next one
            position = graph.const(slots.setdefault((stream, at), new_slot))
        else:
            self._is_varying = True
        is_seeded = stream is not None or any(each is not None for each, _ in slots)
        share_a_slot = len(set(slots.values())) < len(slots)  # then two draws that should be independent would be equal
        if is_seeded and (self._is_varying or self._walker.lanes.loop or share_a_slot):
            raise Unsupported("streams whose draws have no fixed places", "")
        return self.entry(graph.op(Op.ADD, position, 1), bits)


def _compiled_levels(model: Filter, engine: type[Engine]) -> Levels | None:
    """Levels for a compiled model, or None if it cannot be compiled without loops.

    A *stage* is a test of the first few draws that holds wherever the model does. A tape's level is the number of
    stages in a row that it passes. The front end runs before there are lanes, so each read of the tape is `deferred`
    until a walker vectorises it.
    """
    reader = cache(_TapeReader)  # one for each walker
    bits = engine.draw_bits

    def read_stream(machine: Interpreter, position: Node | int, stream: object) -> Node:
        draw = Leaf("int", 0, 2**bits - 1)
        if isinstance(stream, Node | int | float):
            return machine.deferred(
                lambda walker, seed, at: reader(walker).draw(seed, at, bits),
                [machine.graph.node(stream), position],
                draw,
            )
        if not is_concrete(stream):
            raise Unsupported("a stream whose seed is no number", "")
        return machine.deferred(lambda walker, at: reader(walker).draw(stream, at, bits), [position], draw)

    def run(machine: Interpreter) -> tuple[Node, ...]:
        seed = machine.deferred(
            lambda walker, at: reader(walker).entry(at, SEED_BITS), [0], Leaf("int", 0, 2**SEED_BITS - 1)
        )
        rng = machine.call(_with_streams(engine), read)
        return (machine.call(bool, machine.call(model.function, *model.arguments(rng, seed))),)

    read = Primitive(lambda machine, stream, position: machine.spread(stream, partial(read_stream, machine, position)))
    try:
        traced = trace(run, Strategy(unroll_budget=UNROLLED_STEPS))
        graph = traced.graph
        # A tape that the kernel leaves undecided counts as fitting, which can only lower the evidence.
        passes = graph.op(Op.OR, traced.results[0] if traced.results else False, traced.undecided)
        if any(node.op == Op.LOOP for node in reachable([passes])):
            return None
        alive, level = graph.true, graph.const(0)
        for test in dict.fromkeys(staging.may_hold(graph, passes, cut) for cut in staging.cuts(passes)[:MAX_LEVELS]):
            alive = graph.op(Op.AND, alive, test)
            level = graph.op(Op.ADD, level, graph.op(Op.FLAG, alive))
        kernel = Kernel([graph.op(Op.SELECT, passes, FITS, level)], 32, Shape(1, 1), quickly=True)
    except Unsupported:
        return None
    out, offsets = (ctypes.c_uint32 * BLOCK)(), (ctypes.c_uint16 * BLOCK)(*range(BLOCK))
    scratch, stop = ctypes.create_string_buffer(kernel.scratch_bytes), ctypes.create_string_buffer(1)

    def levels(tapes: list[Tape]) -> list[int]:
        buffers = (ctypes.c_char_p * 1)(b"".join(tapes))
        kernel.call(offsets, len(tapes), 0, out, buffers, scratch, stop)
        return out[: len(tapes)]

    return levels
