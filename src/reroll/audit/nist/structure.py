"""Tests for linear and periodic structure."""

import math

import numpy as np

from reroll.audit.nist.counts import blocks, fit_of_classes
from reroll.audit.samples import Array

_COMPLEXITY_CHANCES = (0.01047, 0.03125, 0.125, 0.5, 0.25, 0.0625, 0.020833)  # the first is the program's, for 1/96


def _chance_of_rank(rank: int) -> float:
    factors = ((1 - 2.0 ** (i - 32)) ** 2 / (1 - 2.0 ** (i - rank)) for i in range(rank))
    return 2.0 ** (rank * (64 - rank) - 1024) * math.prod(factors)


def rank(bits: Array) -> float:
    """All the matrices are eliminated at once. A pivot row clears itself too, and so is used only once."""
    rows = np.packbits(blocks(bits, 1024), axis=1).view(np.uint32)
    ranks, each = np.zeros(len(rows), int), np.arange(len(rows))
    for column in range(32):
        has_bit = (rows >> np.uint32(column)) & np.uint32(1)
        ranks += has_bit.any(axis=1)
        rows = rows ^ (has_bit * rows[each, has_bit.argmax(axis=1)][:, None])
    full, one_short = _chance_of_rank(32), _chance_of_rank(31)
    return fit_of_classes(32 - ranks, (full, one_short, 1 - full - one_short))


def dft(bits: Array) -> float:
    size = len(bits)
    below = int((abs(np.fft.rfft(2.0 * bits - 1)[: size // 2]) < math.sqrt(2.995732274 * size)).sum())
    return math.erfc(abs(below - 0.95 * size / 2) / math.sqrt(size * 0.95 * 0.05 / 2))


def _complexities(sequences: Array) -> Array:
    """Berlekamp and Massey's algorithm on all rows at once, with one bit of each byte for each."""
    count, size = sequences.shape
    packed = np.packbits(sequences.T, axis=1)
    connection, lengths = np.zeros((size + 2, packed.shape[1]), np.uint8), np.zeros(count, int)
    connection[0] = 255
    earlier = np.roll(connection, 1, axis=0)  # the last shorter polynomial, shifted as far as it needs
    for step in range(size):
        misses = np.bitwise_xor.reduce(connection[: step + 1] & packed[step::-1], axis=0)
        grows = np.unpackbits(misses, count=count).astype(bool) & (2 * lengths <= step)
        lengths[grows] = step + 1 - lengths[grows]
        mask, old, shorter = np.packbits(grows), connection[: step + 2].copy(), earlier[: step + 2]
        connection[: step + 2] ^= shorter & misses
        earlier[1 : step + 3] = ((old & mask) | (shorter & ~mask))[: size + 1]
    return lengths


def linear_complexity(bits: Array) -> float:
    return fit_of_classes(_complexities(blocks(bits, 500)) - 247, _COMPLEXITY_CHANCES)  # the middle class is 250
