"""Seeds that are text: a pattern in which each `?` is any character of an alphabet."""

import ctypes
import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reroll.compiler.backend.sieve import Sieve, Sifted
from reroll.compiler.ir.node import Buffer, Node
from reroll.compiler.vector import Interpreter
from reroll.compiler.vector.values import settle
from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.sweep.spaces.base import STATES, Controls, Numbers, Seeding, fetch, joined

MAX_PATTERN_CHARACTERS, MAX_ALPHABET_CHARACTERS = 256, 1024
_MIN_PIECE_SEEDS = 2**18  # seeds that share their first characters, and go through a kernel in one call


@dataclass(frozen=True)
class TextSeeds:
    """The alphabet may have ranges, such as A-Z. The seeds are in the order in which Python sorts them."""

    pattern: str
    alphabet: str = "A-Z0-9"

    def __post_init__(self) -> None:
        if not 0 < len(self.pattern) <= MAX_PATTERN_CHARACTERS:
            raise RerollError(
                f"The pattern must have 1 to {MAX_PATTERN_CHARACTERS} characters, with ? for each unknown one."
            )
        if not 0 < len(self.characters) <= MAX_ALPHABET_CHARACTERS:
            raise RerollError(f"The alphabet must have 1 to {MAX_ALPHABET_CHARACTERS:,} characters.")
        if not (self.pattern + self.alphabet).isprintable():
            raise RerollError("The pattern and the alphabet must be printable, since hits are listed one a line.")
        if self.size >= 2**63:
            raise RerollError("That pattern has 2^63 seeds or more. Fix some of its characters.")

    @cached_property
    def characters(self) -> str:
        def spelled_out(match: re.Match[str]) -> str:
            for run in (string.ascii_uppercase, string.ascii_lowercase, string.digits):
                if 0 <= run.find(match[1]) < run.find(match[2]):
                    return run[run.find(match[1]) : run.find(match[2]) + 1]
                if 0 <= run.find(match[2]) < run.find(match[1]):
                    raise RerollError(f"The range {match[0]} is backwards. For a hyphen itself, put it first or last.")
            return match[0]

        return "".join(sorted(set(re.sub(r"(\w)-(\w)", spelled_out, self.alphabet))))

    @property
    def size(self) -> int:
        return int(len(self.characters) ** self.pattern.count("?"))

    def text(self, number: int) -> str:
        letters = []
        for letter in reversed(self.pattern):
            if letter == "?":
                number, digit = divmod(number, len(self.characters))
                letter = self.characters[digit]
            letters.append(letter)
        return "".join(reversed(letters))

    def number(self, text: str) -> int | None:
        """The seed's number in the pattern's order, or None if the text does not fit the pattern."""
        number = 0
        for wanted, letter in zip(self.pattern, text, strict=False):
            if wanted == "?" and letter in self.characters:
                number = number * len(self.characters) + self.characters.index(letter)
            elif wanted == "?" or letter != wanted:
                return None
        return number if len(text) == len(self.pattern) else None


class Texts(Numbers):
    """The seeds with the given numbers. The generator has its first seed, and the filter reseeds it.

    Dividing a 64-bit number into digits is slow in vector lanes. So a range is sifted in pieces that share their
    first characters, and a lane has only the last few to find.
    """

    def __init__(self, engine: type[Engine], seeds: TextSeeds, numbers: Sequence[int], in_pieces: bool = True) -> None:
        super().__init__(numbers, lambda _: Seeding(engine).start(engine.seeds.start))
        self.engine, self.seeds, self._in_pieces = engine, seeds, in_pieces and self.listed is None
        self._base, unknown = len(seeds.characters), seeds.pattern.count("?")
        self._in_lane = next((count for count in range(unknown) if self._base**count >= _MIN_PIECE_SEEDS), unknown)
        self._shared, self._piece = unknown - self._in_lane, self._base**self._in_lane

    def __reduce__(self) -> Any:
        return Texts, (self.engine, self.seeds, self.numbers, self._in_pieces)

    def point(self, index: int) -> tuple[Any, Any]:
        return self.start(0), self.seeds.text(self.numbers[index])

    def describe(self, index: int) -> str:
        return f'seed "{self.seeds.text(self.numbers[index])}"'

    def trace_point(self, m: Interpreter) -> tuple[Any, Any]:
        g = m.g
        if self._in_pieces:
            digits = [fetch(m, Buffer(STATES, 32, 0, self._base - 1), place) for place in range(self._shared)]
            rest = g.input("lane", 0, self._piece - 1)
        else:
            number = g.node(super().trace_point(m)[1])
            digits = self._trace_digits(m, g.op("div", number, self._piece), self._shared)
            rest = g.clamp(g.op("mod", number, self._piece), 0, self._piece - 1)
        unknown = iter([*digits, *self._trace_digits(m, rest, self._in_lane)])
        letters = [next(unknown) if letter == "?" else letter for letter in self.seeds.pattern]
        return m.call(self.start, 0), m.spell(letters, self.seeds.characters)

    def _trace_digits(self, m: Interpreter, number: Node, count: int) -> list[Node]:
        digits = []
        for _ in range(count):
            digits.append(m.g.clamp(m.g.op("mod", number, self._base), 0, self._base - 1))
            number = m.g.node(settle(m.g.op("div", number, self._base)))
        return digits[::-1]

    def sift(self, sieve: Sieve, first: int, count: int, controls: Controls, list_hits: bool) -> Sifted:
        if not self._in_pieces:
            return super().sift(sieve, first, count, controls, list_hits)
        digits = (ctypes.c_uint32 * self._shared)()
        buffers = controls.buffers(None, None, digits)

        def pieces(at: int, end: int) -> Iterator[tuple[int, Sifted]]:
            while at < end:
                shared, place = divmod(at, self._piece)
                digits[:] = [shared // self._base**power % self._base for power in reversed(range(self._shared))]
                size = min(end - at, self._piece - place)
                yield size, sieve.sift(place, size, buffers, controls.stop, list_hits)
                at += size

        return joined(pieces(self.base + first, self.base + first + count))

    def as_numbers(self) -> Numbers:
        return Texts(self.engine, self.seeds, self.numbers, in_pieces=False)
