"""What a sweep goes through. A space numbers its points from 0, and makes a generator for each.

A space does so twice, and the two must agree: `point` in plain Python, and `trace_point` in a kernel. A kernel knows
only its lane's number and four buffers, so `sift` turns a range of points into lane numbers and fills the buffers.

The order of use is `trace_point`, then `prepare`, then `sift`. Tracing is left out if the kernels come from a cache.
"""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from reroll.arithmetic import ceil_div
from reroll.compiler.backend.kernel import BLOCK
from reroll.compiler.backend.sieve import Sifted
from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.core.symbols import Value, settle
from reroll.compiler.ir.graph import fetch
from reroll.compiler.ir.node import Buffer, Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler_hints import cached_constant, setup
from reroll.engines import Engine
from reroll.errors import RerollError

# The slots of the buffers that kernels read. A space may put what it likes in the last three, if its kernel agrees.
BUFFER_SLOTS = 4
PARAMETERS, NUMBERS, TAPE, STATES = range(BUFFER_SLOTS)
# The words of the buffer `PARAMETERS`. Only helper kernels read them: the tape's recorder takes all four, and the
# sampling of early tests in `stage_costs` takes one.
PARAMETER_WORDS = 4

Buffers = ctypes.Array[ctypes.c_void_p]  # the address of each slot's buffer
StopFlag = ctypes.Array[ctypes.c_char]  # one byte; kernels return early once it is not zero
Start = tuple[Engine, object]  # a point's generator, and its seed as the filter gets it
TracedStart = tuple[Value, Value]  # the same two in a kernel
Piece = tuple[int, Sifted]  # how many points a sieve was given, and its result


class Sifter(Protocol):
    """What a space runs on its lanes: a `Sieve`, or a wrapper that also notes what the kernels saw."""

    def sift(self, first: int, count: int, buffers: Buffers, stop: StopFlag, list_hits: bool) -> Sifted: ...


class Controls:
    """What the threads of one sweep share with its kernels."""

    def __init__(self) -> None:
        self.stop = ctypes.create_string_buffer(1)
        self.parameters = (ctypes.c_int64 * PARAMETER_WORDS)()

    def buffers(self, *others: ctypes.Array[Any] | int | None) -> Buffers:
        """The addresses to give a kernel. `others` are arrays or addresses for the slots after `PARAMETERS`."""
        given = (self.parameters, *others)
        addresses = [each if isinstance(each, int | None) else ctypes.addressof(each) for each in given]
        return (ctypes.c_void_p * BUFFER_SLOTS)(*addresses)


def joined(pieces: Iterable[Piece]) -> Sifted:
    """The results of consecutive pieces as one result.

    It ends after a piece that was not finished, or once more than a block of points is listed.
    """
    done = counted = 0
    listed = []
    for size, part in pieces:
        listed += part.records_from(done)
        done += part.done
        counted += part.counted
        if part.done < size or len(listed) > BLOCK:
            break
    return Sifted(done, counted, listed)


def undecided(count: int) -> Sifted:
    """A result that leaves the first of `count` points undecided, as many as one block holds."""
    return Sifted.all_undecided(min(count, BLOCK))


class Space(ABC):
    """A numbered set of points.

    A subclass whose `__init__` takes arguments must define `__reduce__` to give them. Pickle, `copy.copy` and the
    caches' keys all use that, and must not see what `prepare` has built.
    """

    size: int
    is_dense = False  # a first stage may be a dense kernel, which relies on its lanes being consecutive
    is_taped = False  # its draws are recorded in order, so a point is cheap to reach only from one just before it
    # `prepare` lays the space out for how far ahead the filter was seen to read, and may change `size` and the number
    # of every point. So call it again after each new trace, and take point numbers only afterwards.
    fits_its_traces = False
    is_classes = False  # each seed stands for all those that give the same stream
    rejects_often = False  # its points were picked for rejecting a draw, which is otherwise rare
    grain = 0  # the least size of a thread's chunk, in points; it is set where reaching a chunk's first point is slow

    @abstractmethod
    def point(self, index: int) -> Start | None:
        """The generator and its seed, in plain Python. None for a point that is only padding."""

    @abstractmethod
    def describe(self, index: int) -> str:
        """The point's name in messages, such as `seed 12`."""

    @abstractmethod
    def trace_point(self, machine: Interpreter) -> TracedStart:
        """The generator and its seed for a kernel's lane."""

    def prepare(self) -> None:  # noqa: B027
        """Compile what `sift` needs, once the filter has been traced."""

    @abstractmethod
    def sift(self, sieve: Sifter, first: int, count: int, controls: Controls, list_hits: bool) -> Sifted:
        """Run the sieve on `count` points from `first` on. Any thread may call this.

        It may do fewer, as `done` says. The result counts distances from `first`, whatever the lanes' numbers were.
        """

    def part_at(self, index: int) -> tuple[int, "Space"]:
        """The part that holds this point and that one kernel can take, with the index at which it begins."""
        return 0, self

    def as_numbers(self) -> "Numbers | None":
        """The same points, each made from its number alone, as a GPU needs them."""
        return None


@dataclass(frozen=True)
class Seeding:
    """Makes a generator from a seed. The compiler compiles `start` too."""

    engine: type[Engine]
    stands_for_class: bool = False  # the seed is one of many that give this stream

    def start(self, seed: int) -> Engine:
        rng = self.engine()
        if always_seeds(self.engine):
            self.set_up(rng, seed)
        else:
            rng.seed(seed)
        if self.stands_for_class:
            rng.forget_seed()
        return rng

    @setup
    def set_up(self, rng: Engine, seed: int) -> None:
        """Seed the generator. The mark lets the compiler drop this call if the filter seeds it again at once."""
        rng.seed(seed)


@cached_constant
def always_seeds(engine: type[Engine]) -> bool:
    """Whether `seed` is known never to raise. Of the built-in engines, some refuse the seeds past one end."""
    if not engine.__module__.startswith("reroll.engines.catalogue."):
        return False
    try:
        for seed in (-(2**63), 0, 2**64 - 1):
            engine().seed(seed)
    except (ValueError, RerollError):
        return False
    return True


def size_of(numbers: Sequence[int]) -> int:
    """Like `len`, but it also works for a range of 2**63 or more."""
    if isinstance(numbers, range):
        return max(ceil_div(numbers.stop - numbers.start, numbers.step), 0)
    return len(numbers)


class Numbers(Space):
    """A generator for each of some ascending numbers, usually seeds. `start` must be Python that compiles."""

    def __init__(
        self, numbers: Sequence[int], start: Callable[[int], Engine], spell: Callable[[int], int] = int
    ) -> None:
        """`spell` turns a number into the seed that the user sees, as 2**64 - 1 is -1 in Minecraft.

        If `start` is a `Seeding`'s method, pass the bound method itself. A wrapper would hide the `Seeding` from
        `is_classes` and from `lane_seeding`.
        """
        self.numbers = numbers
        self.start = start
        self.spell = spell
        self.size = size_of(numbers)
        self.step = numbers.step if isinstance(numbers, range) else 1
        self.base = numbers.start if isinstance(numbers, range) and self.step == 1 else 0  # point 0's lane number
        self.listed: ctypes.Array[Any] | None = None  # the numbers for the kernel to read, unless they are a range
        seeding = getattr(start, "__self__", None)
        self.is_classes = isinstance(seeding, Seeding) and seeding.stands_for_class
        self.is_dense = isinstance(numbers, range)
        if not isinstance(numbers, range):
            self.listed = (ctypes.c_int64 * len(numbers))()
            self.listed[:] = list(numbers)

    def __reduce__(self) -> tuple[object, ...]:
        return Numbers, (self.numbers, self.start, self.spell)

    def point(self, index: int) -> Start:
        return self.start(self.numbers[index]), self.numbers[index]

    def describe(self, index: int) -> str:
        return f"seed {self.seed_at(index)}"

    def seed_at(self, index: int) -> int:
        return self.spell(self.numbers[index])

    def trace_point(self, machine: Interpreter) -> TracedStart:
        return self.trace_at(machine, machine.graph.input("lane", self.base, self.base + self.size - 1))

    def trace_at(self, machine: Interpreter, number: Node) -> TracedStart:
        """The generator and its seed for a lane. `number` is `base` plus the point's index."""
        lo, hi = self.numbers[0], self.numbers[-1]
        fits_signed = lo >= -(2**63) and hi < 2**63
        fits_unsigned = lo >= 0 and hi < 2**64
        if not (fits_signed or fits_unsigned):
            raise Unsupported("seeds of more than 64 bits", "search smaller seeds, and scale them in the filter")
        if self.listed is not None:
            number = fetch(machine.graph, Buffer(NUMBERS, 64, lo, hi), number)
        elif self.step > 1:
            number = machine.graph.op(Op.ADD, machine.graph.op(Op.MUL, number, self.step), lo)
        return machine.call(self.start, settle(number)), settle(number)

    def sift(self, sieve: Sifter, first: int, count: int, controls: Controls, list_hits: bool) -> Sifted:
        return sieve.sift(self.base + first, count, controls.buffers(self.listed), controls.stop, list_hits)

    def as_numbers(self) -> "Numbers":
        return self
