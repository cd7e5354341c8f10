"""Tests for linear and periodic structure."""

import math

import numpy as np

from reroll.audit.nist.counts import blocks, fit_of_classes
from reroll.audit.samples import Array

SIDE = 32  # of the matrices
PEAK_BOUND = 2.995732274  # ln(20), to the program's digits: 95% of squared magnitudes are below this times the length
COMPLEXITY_BLOCK = 500  # bits. The expected linear complexity is half of that
# The chances of a complexity from 3 or more below that half, to 3 or more above. The first is the program's, for 1/96.
_COMPLEXITY_CHANCES = (0.01047, 0.03125, 0.125, 0.5, 0.25, 0.0625, 0.020833)


def _chance_of_rank(rank: int) -> float:
    """The chance that a random square matrix over GF(2) has this rank, from section 3.5."""
    factors = ((1 - 2.0 ** (i - SIDE)) ** 2 / (1 - 2.0 ** (i - rank)) for i in range(rank))
    return 2.0 ** (rank * (2 * SIDE - rank) - SIDE**2) * math.prod(factors)


def rank(bits: Array) -> float:
    """Section 2.5. All matrices are eliminated at once. A pivot row clears itself too, and so is used only once."""
    rows = np.packbits(blocks(bits, SIDE**2), axis=1).view(np.uint32)
    ranks, each = np.zeros(len(rows), int), np.arange(len(rows))
    for column in range(SIDE):
        has_bit = (rows >> np.uint32(column)) & np.uint32(1)
        ranks += has_bit.any(axis=1)
        pivots = rows[each, has_bit.argmax(axis=1)]
        rows = rows ^ (has_bit * pivots[:, None])
    full, one_short = _chance_of_rank(SIDE), _chance_of_rank(SIDE - 1)
    return fit_of_classes(SIDE - ranks, (full, one_short, 1 - full - one_short))


def dft(bits: Array) -> float:
    """Section 2.6: how many peaks of the Fourier transform are below the bound."""
    size = len(bits)
    below = int((abs(np.fft.rfft(2.0 * bits - 1)[: size // 2]) < math.sqrt(PEAK_BOUND * size)).sum())
    return math.erfc(abs(below - 0.95 * size / 2) / math.sqrt(size * 0.95 * 0.05 / 2))


def _complexities(sequences: Array) -> Array:
    """Each row's linear complexity, by Berlekamp and Massey's algorithm.

    It is bit-sliced: each byte holds one bit of eight rows, so that all rows take each step at once.
    """
    count, size = sequences.shape
    packed = np.packbits(sequences.T, axis=1)
    connection, lengths = np.zeros((size + 2, packed.shape[1]), np.uint8), np.zeros(count, int)
    connection[0] = 0xFF  # every row's connection polynomial begins as 1
    earlier = np.roll(connection, 1, axis=0)  # the last shorter polynomial, shifted as far as it needs
    for step in range(size):
        # The discrepancies: a bit is set for each row whose polynomial predicts this step wrongly.
        misses = np.bitwise_xor.reduce(connection[: step + 1] & packed[step::-1], axis=0)
        grows = np.unpackbits(misses, count=count).astype(bool) & (2 * lengths <= step)
        lengths[grows] = step + 1 - lengths[grows]
        mask, old, shorter = np.packbits(grows), connection[: step + 2].copy(), earlier[: step + 2]
        connection[: step + 2] ^= shorter & misses
        earlier[1 : step + 3] = ((old & mask) | (shorter & ~mask))[: size + 1]
    return lengths


def linear_complexity(bits: Array) -> float:
    """Section 2.10: the length of the shortest LFSR that gives each block."""
    lowest_class = COMPLEXITY_BLOCK // 2 - len(_COMPLEXITY_CHANCES) // 2
    return fit_of_classes(_complexities(blocks(bits, COMPLEXITY_BLOCK)) - lowest_class, _COMPLEXITY_CHANCES)
