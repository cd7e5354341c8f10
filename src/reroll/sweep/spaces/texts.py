"""Seeds that are text: a pattern in which each `?` is any character of an alphabet.

`TextSeeds` numbers the seeds. The pattern "A??" with the alphabet "01" and `shortest=2` gives:

    number   0    1    2     3     4     5
    seed     A0   A1   A00   A01   A10   A11

`Texts` is the space of some of those numbers. It divides them twice:

- A part is the seeds that one kernel can take: they have one length, and are fewer than 2**63. Above, the parts are 0-1
  and 2-5. The search makes a sweep for each part, with `part_at`.
- A piece is the seeds of a part that go through that kernel in one call.

`TextSeeds.text` and `TextSeeds.number` are inverses, and `Texts.trace_point` is `text` in a kernel. A change of order
must be made in all three. Checkpoints hold these numbers.
"""

import ctypes
import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from reroll.compiler.backend.sieve import Sifted
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.core.symbols import settle
from reroll.compiler.ir.graph import fetch
from reroll.compiler.ir.node import Buffer, Node
from reroll.compiler.ir.opcodes import Op
from reroll.engines import Engine
from reroll.errors import RerollError, shorten
from reroll.kinds import check_fields
from reroll.options import option
from reroll.sweep.spaces.base import STATES, Controls, Numbers, Piece, Seeding, Sifter, Start, TracedStart, joined

# These are far beyond any game's seeds. They let a mistyped pattern be refused at once.
MAX_PATTERN_CHARACTERS, MAX_ALPHABET_CHARACTERS = 256, 1024
MAX_SEED_BITS = 256
_MIN_PIECE_SEEDS = 2**18  # seeds that share their first characters, and go through a kernel in one call


@dataclass(frozen=True)
class TextSeeds:
    """The alphabet may have ranges, such as A-Z. Shorter seeds come first, and then the order is Python's."""

    pattern: str
    alphabet: str = "A-Z0-9"
    shortest: int | None = None  # the pattern is also cut short, to each length from this one on
    start: str | None = None  # the seeds before this one are left out

    def __post_init__(self) -> None:
        check_fields(self)
        if not 0 < len(self.pattern) <= MAX_PATTERN_CHARACTERS:
            raise RerollError(
                f"The pattern must have 1 to {MAX_PATTERN_CHARACTERS} characters, with ? for each unknown one."
            )
        if not 0 < len(self.characters) <= MAX_ALPHABET_CHARACTERS:
            raise RerollError(f"The alphabet must have 1 to {MAX_ALPHABET_CHARACTERS:,} characters.")
        if not (self.pattern + self.alphabet).isprintable():
            raise RerollError("The pattern and the alphabet must be printable, since hits are listed one a line.")
        if self.shortest is not None and not 1 <= self.shortest <= len(self.pattern):
            raise RerollError(f"{option('shortest')} must be from 1 to the pattern's length, {len(self.pattern)}.")
        if self.size >= 2**MAX_SEED_BITS:
            raise RerollError(f"That pattern has 2^{MAX_SEED_BITS} seeds or more. Fix some of its characters.")
        if self.start is not None and self.number(self.start) is None:
            raise RerollError(f'The start "{shorten(self.start)}" does not fit the pattern and its alphabet.')

    @cached_property
    def characters(self) -> str:
        """The alphabet's characters in order, with each range such as A-Z spelled out."""

        def spelled_out(match: re.Match[str]) -> str:
            for run in (string.ascii_uppercase, string.ascii_lowercase, string.digits):
                low, high = run.find(match[1]), run.find(match[2])
                if 0 <= low < high:
                    return run[low : high + 1]
                if 0 <= high < low:
                    raise RerollError(f"The range {match[0]} is backwards. For a hyphen itself, put it first or last.")
            return match[0]

        return "".join(sorted(set(re.sub(r"(\w)-(\w)", spelled_out, self.alphabet))))

    @cached_property
    def _first_of_length(self) -> dict[int, int]:
        """The number of the first seed of each length. One further length is listed, whose entry is `size`."""
        lengths = range(self.shortest or len(self.pattern), len(self.pattern) + 2)
        sizes = (len(self.characters) ** self.pattern[:length].count("?") for length in lengths)
        return dict(zip(lengths, accumulate(sizes, initial=0), strict=False))

    @property
    def size(self) -> int:
        return self._first_of_length[len(self.pattern) + 1]

    @property
    def numbers(self) -> range:
        return range(0 if self.start is None else self.number(self.start) or 0, self.size)

    def text(self, number: int) -> str:
        """The seed with this number. Within one length, the unknown characters are the digits of its number."""
        length = max(length for length, first in self._first_of_length.items() if first <= number)
        letters, number = [], number - self._first_of_length[length]
        for letter in reversed(self.pattern[:length]):
            if letter == "?":
                number, digit = divmod(number, len(self.characters))
                letter = self.characters[digit]
            letters.append(letter)
        return "".join(reversed(letters))

    def has_length(self, length: int) -> bool:
        return length in self._first_of_length and length <= len(self.pattern)

    def number(self, text: str) -> int | None:
        """The seed's number in the pattern's order, or None if the text does not fit the pattern."""
        number = 0
        for wanted, letter in zip(self.pattern, text, strict=False):
            if wanted == "?" and letter in self.characters:
                number = number * len(self.characters) + self.characters.index(letter)
            elif wanted == "?" or letter != wanted:
                return None
        return self._first_of_length[len(text)] + number if self.has_length(len(text)) else None

    def part_with(self, number: int) -> tuple[int, "_Part"]:
        """Return the number of the first seed of the part that holds this seed, and that part.

        A part's seeds have one length. As few characters are fixed as leave it under 2**63 seeds, for a lane to count.
        """
        text = self.text(number)
        for fixed in range(len(text) + 1):
            part = _Part(text[:fixed], self.pattern[fixed : len(text)], self.characters)
            if part.size < 2**63:
                break
        return number - (number - self._first_of_length[len(text)]) % part.size, part


class _Part(NamedTuple):
    """Seeds of one length. Only a `?` of the pattern is unknown, and not one of the prefix."""

    prefix: str
    pattern: str
    characters: str

    @property
    def size(self) -> int:
        return int(len(self.characters) ** self.pattern.count("?"))


class Texts(Numbers):
    """The seeds with the given numbers. The generator has its first seed, and the filter reseeds it.

    A kernel takes only those of one part (see `TextSeeds.part_with`). Dividing a 64-bit number into digits is slow in
    vector lanes. So a range is sifted in pieces that share their first characters, and a lane finds only the last few.
    For AB?????? in 36 characters, a piece has two ? fixed, from a buffer, and its 36**4 lanes spell the other four.
    """

    def __init__(self, engine: type[Engine], seeds: TextSeeds, numbers: Sequence[int], in_pieces: bool = True) -> None:
        """Without `in_pieces`, or for a list of numbers, each lane works out all its digits. A GPU needs that."""
        self._part_start, self._part = seeds.part_with(numbers[0])
        self.is_one_part = numbers[-1] < self._part_start + self._part.size
        # `inside` counts from the part's first seed. `_seed_numbers` keeps the numbers as `seeds` counts them.
        if isinstance(numbers, range):
            inside: Sequence[int] = range(numbers.start - self._part_start, numbers.stop - self._part_start)
        elif self.is_one_part:
            inside = [number - self._part_start for number in numbers]
        else:  # no kernel can take these, so only their count matters
            inside = range(len(numbers))
        super().__init__(inside, lambda _: Seeding(engine).start(engine.seeds.start))
        self.engine, self.seeds, self._seed_numbers = engine, seeds, numbers
        self._in_pieces = in_pieces and self.listed is None
        self._radix, unknown = len(seeds.characters), self._part.pattern.count("?")
        # Of the unknown characters, a lane finds the last few, and a piece shares the rest.
        self._lane_digits = next((count for count in range(unknown) if self._radix**count >= _MIN_PIECE_SEEDS), unknown)
        self._shared_digits = unknown - self._lane_digits
        self._piece_points = self._radix**self._lane_digits

    def __reduce__(self) -> tuple[object, ...]:
        return Texts, (self.engine, self.seeds, self._seed_numbers, self._in_pieces)

    def part_at(self, index: int) -> tuple[int, "Texts"]:
        numbers = self._seed_numbers
        if self.is_one_part or not isinstance(numbers, range):
            return 0, self
        first, part = self.seeds.part_with(numbers[index])
        inside = range(max(first, numbers.start), first + part.size)
        return inside.start - numbers.start, Texts(self.engine, self.seeds, inside)

    def point(self, index: int) -> Start:
        return self.start(0), self.seeds.text(self._seed_numbers[index])

    def describe(self, index: int) -> str:
        return f'seed "{self.seeds.text(self._seed_numbers[index])}"'

    def trace_point(self, machine: Interpreter) -> TracedStart:
        """A fresh generator, and the lane's seed. Each `?` is a digit in the alphabet's base."""
        assert self.is_one_part
        graph = machine.graph
        if self._in_pieces:
            digits = [
                fetch(machine.graph, Buffer(STATES, 32, 0, self._radix - 1), offset)
                for offset in range(self._shared_digits)
            ]
            rest = graph.input("lane", 0, self._piece_points - 1)
        else:
            _, seed = super().trace_point(machine)
            assert isinstance(seed, Node | int)
            number = graph.node(seed)
            digits = self._trace_digits(machine, graph.op(Op.DIV, number, self._piece_points), self._shared_digits)
            rest = graph.clamp(graph.op(Op.MOD, number, self._piece_points), 0, self._piece_points - 1)
        unknown = iter([*digits, *self._trace_digits(machine, rest, self._lane_digits)])
        letters = [*self._part.prefix, *(next(unknown) if letter == "?" else letter for letter in self._part.pattern)]
        rng = machine.call(Seeding(self.engine).start, self.engine.seeds.start)
        return rng, machine.spell(letters, self.seeds.characters)

    def _trace_digits(self, machine: Interpreter, number: Node, count: int) -> list[Node]:
        """The number's last `count` digits in the alphabet's base, the highest first."""
        digits = []
        for _ in range(count):
            digits.append(machine.graph.clamp(machine.graph.op(Op.MOD, number, self._radix), 0, self._radix - 1))
            number = machine.graph.node(settle(machine.graph.op(Op.DIV, number, self._radix)))
        return digits[::-1]

    def sift(self, sieve: Sifter, first: int, count: int, controls: Controls, list_hits: bool) -> Sifted:
        if not self._in_pieces:
            return super().sift(sieve, first, count, controls, list_hits)
        digits = (ctypes.c_uint32 * self._shared_digits)()
        buffers = controls.buffers(None, None, digits)

        def pieces(at: int, end: int) -> Iterator[Piece]:
            while at < end:
                shared, offset = divmod(at, self._piece_points)
                digits[:] = [
                    shared // self._radix**power % self._radix for power in reversed(range(self._shared_digits))
                ]
                size = min(end - at, self._piece_points - offset)
                yield size, sieve.sift(offset, size, buffers, controls.stop, list_hits)
                at += size

        return joined(pieces(self.base + first, self.base + first + count))

    def as_numbers(self) -> Numbers:
        return Texts(self.engine, self.seeds, self._seed_numbers, in_pieces=False)
