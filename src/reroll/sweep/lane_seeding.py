"""Seeding in vector lanes, for a filter that runs in the general tier.

A large state takes many steps to seed, each of which waits for the last. So the engine's own `seed` is vectorised by
itself, as a seeder, which the general kernel runs for each group of seeds. The seeder fills a table with a column for
each seed. From row 1 on there is a row for each word of the state, and then one for each extra that seeding sets, such
as a remembered seed. Each seed then copies its words from its column. Row 0 says whether the column has them. Where it
does not, as on a GPU, the seed is seeded as usual.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from reroll.compiler.backend.seeder_text import seeder_for
from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.core.symbols import Primitive, Value, Whole, settle
from reroll.compiler.frontend.operations import numbers
from reroll.compiler.ir.blocks import Seeder
from reroll.compiler.ir.node import Array, Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Leaf
from reroll.compiler.pipeline import trace
from reroll.compiler.vectorise.walker import Walker
from reroll.compiler_hints import CLOSED_FORMS, setup
from reroll.engines import Engine, state
from reroll.sweep.spaces.base import Numbers, Seeding, Space, always_seeds

# Lanes save hundreds of nanoseconds on a `seeding_cost` of 60, which repays their compiling after 100,000 seeds.
COSTLY_SEEDING, MANY_SEEDS = 60, 100_000
# On a cheaper seeding of this many words, as WELL's is, they save about 10 ns, and so need this many times the seeds.
# With fewer words, copying them takes what lanes have saved.
LARGE_STATE, MORE_SEEDS = 16, 100

Ranges = dict[str, tuple[int, int]]  # the least and the greatest word of each field, by its name
_SIGN_BIAS = 2**31  # is added to an extra in the table, which holds no negative numbers
_IS_FILLED = ""  # stands for row 0 among the names of fields


def seeded_in_lanes(space: Space) -> Space:
    """The same points for the general tier to trace, which lanes seed if that pays."""
    if type(space) is not Numbers or not isinstance(space.numbers, range) or space.size < MANY_SEEDS:
        return space
    seeding = getattr(space.start, "__self__", None)
    if type(seeding) is not Seeding or not suits(seeding.engine):
        return space
    if seeding.engine.seeding_cost < COSTLY_SEEDING and space.size < MORE_SEEDS * MANY_SEEDS:
        return space
    return _with_seeder(space.numbers, seeding) or space


def suits(engine: type[Engine]) -> bool:
    """Whether the engine's seeding is long, never raises, and leaves nothing but integers of up to 64 bits."""
    is_long = engine.seeding_cost >= COSTLY_SEEDING or len(state.word_bits(engine)) >= LARGE_STATE
    if not is_long or not always_seeds(engine) or engine.draw in CLOSED_FORMS:
        return False
    rng = Seeding(engine).start(1)
    has_only_words = all(words.bits <= 64 and not words.is_real for _, words in state.fields(engine))
    return has_only_words and all(type(getattr(rng, name)) is int for name in _extras_of(rng))


def _extras_of(rng: Engine) -> tuple[str, ...]:
    """The extras that a freshly seeded generator has. Seeding sets the same ones whatever the seed."""
    return tuple(name for name in rng.extras if getattr(rng, name) is not None)


@lru_cache(maxsize=16)
def _with_seeder(seeds: range, seeding: Seeding) -> Numbers | None:
    """The same seeds, with generators that are filled from the seeder's table. None if lanes cannot do the seeding."""
    space, rows, ranges = Numbers(seeds, seeding.start), Array(), Ranges()
    extras = _extras_of(seeding.start(1))
    write = Primitive(partial(_trace_write, rows, len(state.word_bits(seeding.engine)) + len(extras), ranges))

    def root(machine: Interpreter) -> tuple[int]:
        machine.call(_write_words, space.trace_point(machine)[0], extras, write)
        machine.deferred(
            lambda walker: walker.memory.store_row(rows, walker.g.const(0), _is_decided(walker), walker.g.true), ()
        )
        return (0,)

    try:
        traced = trace(root)
    except Unsupported:
        return None
    if not traced.results:
        return None
    read = Primitive(partial(_trace_read, seeder_for(traced.arrays[rows]), ranges | {_IS_FILLED: (0, 1)}))
    return Numbers(seeds, _FromLanes(seeding.engine, seeding.stands_for_class, read, extras).start)


def _is_decided(walker: Walker) -> Node:
    return walker.g.op(Op.FLAG, walker.g.op(Op.NOT, walker.lanes.undecided))


def _trace_write(
    rows: Array, count: int, ranges: Ranges, machine: Interpreter, name: str, row: Whole, word: Whole
) -> None:
    """Store a word in its row of the table, and widen its field's range to hold it."""

    def write(walker: Walker, row: Node, word: Node) -> None:
        word = walker.lanes.confine(word, 0, 2**64 - 1)
        lo, hi = ranges.get(name, (word.lo, word.hi))
        ranges[name] = min(lo, word.lo), max(hi, word.hi)
        walker.memory.store_row(rows, walker.g.clamp(row, 1, count), word)

    machine.deferred(write, (row, numbers.as_int(machine, word)))


def _trace_read(seeder: Seeder, ranges: Ranges, machine: Interpreter, name: str, row: Whole) -> Value:
    """Load a word from its row of the table. A field that is the same for all seeds is a constant."""
    lo, hi = ranges[name]
    return lo if lo == hi else settle(machine.node(Op.SEEDED, (row,), seeder, Leaf("int", lo, hi)))


# The rest is compiled.


def _write_words(rng: Engine, extras: tuple[str, ...], write: Callable[[str, int, int], None]) -> None:
    row = 1
    for name, words in state.fields(type(rng)):
        value = getattr(rng, name)
        if words.length is None:
            write(name, row, value)
        else:
            for place in range(words.length):
                write(name, row + place, value[place])
        row += words.length or 1
    for name in extras:
        write(name, row, getattr(rng, name) + _SIGN_BIAS)
        row += 1


@dataclass(frozen=True)
class _FromLanes(Seeding):
    read: Any = None  # a `Primitive` that takes a field's name and a row
    extras: tuple[str, ...] = ()

    @setup
    def set_up(self, rng: Engine, seed: int) -> None:
        if self.read(_IS_FILLED, 0):
            _read_words(rng, self.extras, self.read)
        else:
            rng.seed(seed)


def _read_words(rng: Engine, extras: tuple[str, ...], read: Callable[[str, int], int]) -> None:
    row = 1
    for name, words in state.fields(type(rng)):
        if words.length is None:
            setattr(rng, name, read(name, row))
        else:
            items = [read(name, row + place) for place in range(words.length)]
            setattr(rng, name, tuple(items) if words.is_tuple else items)
        row += words.length or 1
    rng.forget_extras()
    for name in extras:
        setattr(rng, name, read(name, row) - _SIGN_BIAS)
        row += 1
