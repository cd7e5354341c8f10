"""The problem of `lattice` for wide intervals and at most 32 bits, where a ball round the box is nearly all waste.

Write x as a block's start plus an offset. An interval then asks that the offset's multiple lie on an arc, which only
turns from block to block. So the offsets that pass are looked up, as a bitset, and the intervals' bitsets are ANDed.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

_BLOCK_BITS, _TURNS_BITS, _AT_ONCE = 14, 7, 128
_DENSE_BITS = 14  # of evidence taken by bitsets; the few that pass are then tested one by one


def seconds(widths: Sequence[int]) -> float:
    return 0.15 + widths[0] * 1.5e-10


def solve(bits: int, multipliers: Sequence[int], starts: Sequence[int], widths: Sequence[int]) -> Iterator[int]:
    """Every x with (multiplier * x - start) mod 2**bits < width for all. `multipliers[0]` must be odd."""
    undo, up = pow(multipliers[0], -1, 1 << bits), 32 - bits
    # In terms of y, the place in the first interval, and scaled so that NumPy's own wrapping does the modulus.
    factors = [np.uint32(((each * undo) << up) % 2**32) for each in multipliers]
    shifts = [
        np.uint32(((each * undo * starts[0] - start) << up) % 2**32)
        for each, start in zip(multipliers, starts, strict=True)
    ]
    tests = list(zip(factors, shifts, (min(width << up, 2**32 - 1) for width in widths), strict=True))
    offsets, turn = np.arange(1 << _BLOCK_BITS, dtype=np.uint32), 32 - _TURNS_BITS
    arcs = ((np.arange(1 << _TURNS_BITS, dtype=np.uint32) + np.uint32(1)) << np.uint32(turn))[:, None]
    tables, evidence = [], 0.0
    for factor, _, width in tests[1:]:
        if evidence < _DENSE_BITS:  # each arc is longer by one turn, to cover every start that rounds to it
            passing = offsets * factor + arcs <= min(width + (1 << turn), 2**32 - 1)
            tables.append(np.packbits(passing, axis=1, bitorder="little").view("<u8"))
            evidence += 32 - math.log2(width)
    blocks = np.arange(0, widths[0], 1 << _BLOCK_BITS, dtype=np.uint32)
    rows = [(blocks * factor + shift) >> np.uint32(turn) for factor, shift, _ in tests[1 : 1 + len(tables)]]
    for first in range(0, len(blocks), _AT_ONCE):
        alive = tables[0][rows[0][first : first + _AT_ONCE]]
        for table, row in zip(tables[1:], rows[1:], strict=True):
            alive &= table[row[first : first + _AT_ONCE]]
        words = np.flatnonzero(alive)
        word, bit = np.nonzero(np.unpackbits(alive.ravel()[words, None].view(np.uint8), axis=1, bitorder="little"))
        ys = (words[word] * 64 + bit + (first << _BLOCK_BITS)).astype(np.uint32)
        for factor, shift, width in reversed(tests):
            if len(ys):
                ys = ys[ys * factor + shift < width]
        yield from ((y + starts[0]) * undo % (1 << bits) for y in ys.tolist() if y < widths[0])
