"""System.Random's words straight from its seed, so that a kernel need not fill and mix its table.

Seeding and stepping only subtract, modulo P. So each word is `(slope * n + offset) % P` for the seed n, but for one
thing. Past the seed 161,803,398 the table begins with a negative entry, and two subtractions that use it can overflow
32 bits. That gives four cases, with offsets of their own. All numbers are read off the engine's own seeding and step.

`benchmarks/dotnet_closed_form.py` compares the form with the table on all 2**31 seeds, and finds no difference.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from types import FunctionType
from typing import TYPE_CHECKING, NamedTuple

from reroll.compiler_hints import CLOSED_FORMS, ClosedForm, cached_constant

if TYPE_CHECKING:
    from reroll.engines.catalogue.dotnet import DotNet

P, WORDS, CASES = 2**31 - 1, 55, 4
DRAWS = 1024  # The form covers this many draws. Their numbers take 20 kB, which stays in the processor's first cache.
_SEED_STRIDE = 1_000_003  # Stepping down from P by this soon meets a seed of each case.
# The places, among all the seeding's subtractions, of the two that can overflow. The first subtracts the negative entry
# from another entry, and the second subtracts another entry from the negative one.
_FROM_ANOTHER, _FROM_IT = 77, 108

Key = tuple[int, int]  # n, and its case


class Line(NamedTuple):
    """The function `(slope * n + offset) % P` of the seed n."""

    slope: int
    offset: int

    @classmethod
    def through(cls, at_zero: int, at_one: int) -> Line:
        return cls((at_one - at_zero) % P, at_zero % P)


class Overflows(NamedTuple):
    """The operands of the two subtractions that can overflow, as functions of the seed."""

    start: int  # The table's last entry, which may be negative, is `start - n`.
    minuend: Line  # What the first subtracts that entry from.
    subtrahend: Line  # What the second subtracts from that entry.


def add_closed_form(cls: type[DotNet], magnitude: Callable[[int], int]) -> None:
    """Tell the compiler of the closed form. `magnitude` turns a seed into the n from 0 to P that the seeding uses."""

    def key_of(seed: int) -> Key:
        n = magnitude(seed)
        return n, case_of(n, overflows(cls))

    def word_at(key: Key, position: int) -> int:
        slopes, offsets = coefficients(cls)
        n, case = key
        return (slopes[position] * n + offsets[CASES * position + case]) % P

    # The compiler replaces `cls.draw` itself, so past the form's end it steps by this copy.
    step = FunctionType(cls.draw.__code__, cls.draw.__globals__)
    CLOSED_FORMS[cls.draw] = ClosedForm(cls.seed, step, "words", WORDS, DRAWS, key_of, word_at)


def case_of(n: int, given: Overflows) -> int:
    """Return 0 to 3: bit 0 is set if the first subtraction overflows for this seed, and bit 1 if the second does."""
    last = given.start - n
    minuend = (given.minuend.slope * n + given.minuend.offset) % P
    subtrahend = (given.subtrahend.slope * n + given.subtrahend.offset) % P
    return (minuend - last >= 2**31) + 2 * (last - subtrahend < -(2**31))


@cached_constant
def overflows(cls: type[DotNet]) -> Overflows:
    zero, one = _subtractions(cls, 0), _subtractions(cls, 1)
    minuend = Line.through(zero[_FROM_ANOTHER][0], one[_FROM_ANOTHER][0])
    return Overflows(zero[_FROM_IT][0], minuend, Line.through(zero[_FROM_IT][1], one[_FROM_IT][1]))


def _subtractions(cls: type[DotNet], n: int) -> list[tuple[int, int]]:
    """Return the operands of each subtraction in the seeding, by running it with a `_subtract` that notes them."""
    names, seen = cls.seed.__globals__, []

    def noting(a: int, b: int) -> object:
        seen.append((a, b))
        return names["_subtract"](a, b)

    FunctionType(cls.seed.__code__, names | {"_subtract": noting})(cls(), n)
    return seen


@cached_constant
def coefficients(cls: type[DotNet]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the slope at each position, and the offset at each position in each case. The seeded table comes first."""
    slopes = [Line.through(*pair).slope for pair in zip(_stream(cls, 0), _stream(cls, 1), strict=True)]
    columns = []
    for case in range(CASES):
        n = next(n for n in count(P, -_SEED_STRIDE) if case_of(n, overflows(cls)) == case)
        columns.append([(word - slope * n) % P for word, slope in zip(_stream(cls, n), slopes, strict=True)])
    return tuple(slopes), tuple(offset for row in zip(*columns, strict=True) for offset in row)


def _stream(cls: type[DotNet], n: int) -> list[int]:
    rng = cls()
    rng.seed(n)
    return [*rng.words, *(rng.draw() for _ in range(DRAWS))]
