"""Tests that count ones and runs."""

import math

import numpy as np

from reroll.audit.chance import chi_square
from reroll.audit.samples import Array

BLOCK = 128  # bits, in the test of frequency within blocks

# Each row has the fewest bits that it is for, the block's length, the lowest class's run, and the classes' chances.
_LONGEST_RUNS = (
    (750_000, 10_000, 10, (0.0882, 0.2092, 0.2483, 0.1933, 0.1208, 0.0675, 0.0727)),
    (6272, 128, 4, (0.1174035788, 0.242955959, 0.249363483, 0.17517706, 0.102701071, 0.112398847)),
    (0, 8, 1, (0.21484375, 0.3671875, 0.23046875, 0.1875)),
)


def blocks(bits: Array, size: int) -> Array:
    """The bits as rows of this size. Any that are left over are dropped."""
    return bits[: len(bits) // size * size].reshape(-1, size)


def fit_of_classes(classes: Array, chances: Array | tuple[float, ...]) -> float:
    """The p-value of a chi-squared test. Values past either end count in the class at that end."""
    seen = np.bincount(np.clip(classes, 0, len(chances) - 1), minlength=len(chances))
    expected = len(classes) * np.array(chances)
    return chi_square(((seen - expected) ** 2 / expected).sum(), len(chances) - 1)


def frequency(bits: Array) -> float:
    """Section 2.1: are there as many ones as zeros?"""
    return math.erfc(abs(2 * int(bits.sum()) - len(bits)) / math.sqrt(2 * len(bits)))


def block_frequency(bits: Array) -> float:
    """Section 2.2: are there as many ones as zeros in each block?"""
    shares = blocks(bits, BLOCK).mean(axis=1)
    return chi_square(4 * BLOCK * ((shares - 0.5) ** 2).sum(), len(shares))


def runs(bits: Array) -> float:
    """Section 2.3: the number of runs. The standard gives 0 where the share of ones is already too far from a half."""
    size, share = len(bits), float(bits.mean())
    if abs(share - 0.5) > 2 / math.sqrt(size):
        return 0.0
    count, spread = 1 + int((bits[1:] != bits[:-1]).sum()), share * (1 - share)
    return math.erfc(abs(count - 2 * size * spread) / (2 * spread * math.sqrt(2 * size)))


def longest_run(bits: Array) -> float:
    """Section 2.4: the longest run of ones in each block."""
    _, size, lowest, chances = next(row for row in _LONGEST_RUNS if len(bits) >= row[0])
    ones = blocks(bits, size)
    longest = np.zeros(len(ones), int)
    for _ in range(lowest + len(chances)):  # each round shortens every run by one
        longest += ones.any(axis=1)
        ones = ones[:, 1:] & ones[:, :-1]
    return fit_of_classes(longest - lowest, chances)
