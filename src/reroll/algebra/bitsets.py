"""The problem of `lattice`, solved with bitsets: all x for which each of several multiples lies in its interval.

This suits wide intervals and at most 32 bits, where a ball round the box is nearly all waste. The unknown is changed to
y, the place of x's multiple in the first interval, so only that interval's width has to be gone through.

Write y as a block's start plus an offset. Think of the numbers modulo 2**32 as a circle: an interval then asks that the
offset's multiple lie on an arc, and from block to block that arc only turns. The turn is rounded to one of a few, and
for each of those the offsets that pass are kept as a bitset. A block then costs one look-up and one AND for each
interval. The few offsets that are left are tested exactly.

In detail, a test asks that (position + factor * offset) mod 2**32 < width, where a block's *position* is factor * start
+ shift. Its *turn* is the top _TURNS_BITS bits of that. The table uses the end of the turn in place of the position,
which is at most one turn too far on, and so makes the arc one turn longer. A table may thus pass a wrong offset, and
never drops a right one.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reroll.algebra.arrays import Words

# One interval's table has 2**_TURNS_BITS bitsets of 2**_BLOCK_BITS bits, which is 256 KB and fits a processor's cache.
# Fewer turns would let more false offsets through.
_BLOCK_BITS = 14  # at least 6, so that a bitset fills whole words
_TURNS_BITS = 7
_TURN_SHIFT = 32 - _TURNS_BITS
_BLOCKS_AT_ONCE = 128  # their bitsets take as much memory as one table
_TABLED_EVIDENCE = _BLOCK_BITS  # after tests worth this many bits, about one offset a block is left, so tables end
_SECONDS_FOR_TABLES, _SECONDS_A_VALUE = 0.15, 1.5e-10  # for the estimate: once, and for each value of y

HalfWords = NDArray[np.uint32]


class _Test(NamedTuple):
    """The test (factor * y + shift) mod 2**32 < width. It is scaled so that NumPy's own wrapping does the modulus."""

    factor: np.uint32
    shift: np.uint32
    width: int


def seconds(widths: Sequence[int]) -> float:
    """About how long `solve` takes."""
    return _SECONDS_FOR_TABLES + widths[0] * _SECONDS_A_VALUE


def solve(bits: int, multipliers: Sequence[int], starts: Sequence[int], widths: Sequence[int]) -> Iterator[int]:
    """Every x with (multiplier * x - start) mod 2**bits < width for all. `multipliers[0]` must be odd.

    There must be at least two intervals, and at most 32 bits. Give the narrowest first, since that is the quickest.
    """
    undo = pow(multipliers[0], -1, 1 << bits)  # x = (y + starts[0]) * undo
    scale = 1 << (32 - bits)
    tests = []
    for multiplier, start, width in zip(multipliers, starts, widths, strict=True):
        factor = np.uint32(multiplier * undo * scale % 2**32)
        shift = np.uint32((multiplier * undo * starts[0] - start) * scale % 2**32)
        tests.append(_Test(factor, shift, min(width * scale, 2**32 - 1)))
    for ys in _passing_tables(_worth_tables(tests[1:]), widths[0]):
        for test in reversed(tests):  # those without a table come last, and rule out the most
            if len(ys):
                ys = ys[ys * test.factor + test.shift < test.width]
        yield from ((y + starts[0]) * undo % (1 << bits) for y in ys.tolist() if y < widths[0])


def _worth_tables(tests: list[_Test]) -> list[_Test]:
    """The first tests, up to the one that brings their evidence to _TABLED_EVIDENCE bits."""
    chosen, evidence = [], 0.0
    for test in tests:
        if evidence < _TABLED_EVIDENCE:
            chosen.append(test)
            evidence += 32 - math.log2(test.width)
    return chosen


def _table(test: _Test) -> Words:
    """A row for each turn, with a bit for each offset that may pass the test in a block of that turn."""
    offsets = np.arange(1 << _BLOCK_BITS, dtype=np.uint32)
    turn_ends = (np.arange(1 << _TURNS_BITS, dtype=np.uint32) + np.uint32(1)) << np.uint32(_TURN_SHIFT)
    # Each arc is longer by one turn, to cover every start that rounds to it.
    passing = offsets * test.factor + turn_ends[:, None] <= min(test.width + (1 << _TURN_SHIFT), 2**32 - 1)
    return np.packbits(passing, axis=1, bitorder="little").view("<u8")


def _passing_tables(tests: list[_Test], end: int) -> Iterator[HalfWords]:
    """Yield arrays of the y that pass the tests' tables, from 0 to the end of the block that holds `end`."""
    tables = list(map(_table, tests))
    blocks = np.arange(0, end, 1 << _BLOCK_BITS, dtype=np.uint32)
    turns = [(blocks * test.factor + test.shift) >> np.uint32(_TURN_SHIFT) for test in tests]
    for first in range(0, len(blocks), _BLOCKS_AT_ONCE):
        some = slice(first, first + _BLOCKS_AT_ONCE)
        alive = tables[0][turns[0][some]]  # a row of 64-bit words for each block; indexing has made it a copy
        for table, turn in zip(tables[1:], turns[1:], strict=True):
            alive &= table[turn[some]]
        # Nearly all the words are 0, so only the others are unpacked into bits.
        nonzero = np.flatnonzero(alive)
        unpacked = np.unpackbits(alive.ravel()[nonzero, None].view(np.uint8), axis=1, bitorder="little")
        word, bit = np.nonzero(unpacked)
        # The rows are consecutive blocks, so a bit's number in all of `alive` is its y, counted from the first block.
        yield (nonzero[word] * 64 + bit + (first << _BLOCK_BITS)).astype(np.uint32)
