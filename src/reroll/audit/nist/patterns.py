"""Tests that count short patterns."""

import math

import numpy as np

from reroll.audit.chance import chi_square
from reroll.audit.nist.counts import blocks, fit_of_classes
from reroll.audit.samples import Array

# The defaults of NIST's program.
TEMPLATE, TEMPLATE_BLOCKS, OVERLAPPING_BLOCK = 9, 8, 1032
ENTROPY_WIDTH, SERIAL_WIDTH = 10, 16
# Each row has the fewest bits that it is for, the word's length, and the mean and variance of Maurer's statistic.
_UNIVERSAL = ((904_960, 7, 6.1962507, 3.125), (0, 6, 5.2177052, 2.954))


def _windows(bits: Array, width: int) -> Array:
    """The number of `width` bits that begins at each place, along the last axis."""
    count = bits.shape[-1] - width + 1
    values = np.zeros((*bits.shape[:-1], count), np.uint16)
    for offset in range(width):
        values <<= 1
        values |= bits[..., offset : offset + count]
    return values


def _cyclic_counts(bits: Array, width: int) -> Array:
    """How often each pattern of `width` bits occurs, with the end of the bits joined to their start."""
    return np.bincount(_windows(np.r_[bits, bits[: width - 1]], width), minlength=1 << width)


def _shorter(counts: Array) -> Array:
    """The counts of the patterns that are one bit shorter."""
    return np.asarray(counts[::2] + counts[1::2])


def non_overlapping_template(bits: Array) -> dict[str, float]:
    """Section 2.7. No template can overlap itself, so counting its windows counts its separate matches."""
    size = len(bits) // TEMPLATE_BLOCKS
    windows = _windows(blocks(bits, size)[:TEMPLATE_BLOCKS], TEMPLATE)
    counts = np.array([np.bincount(row, minlength=2**TEMPLATE) for row in windows])
    mean = (size - TEMPLATE + 1) / 2**TEMPLATE
    variance = size * (2.0**-TEMPLATE - (2 * TEMPLATE - 1) / 4**TEMPLATE)
    statistics = ((counts - mean) ** 2).sum(axis=0) / variance
    templates = (f"{number:0{TEMPLATE}b}" for number in range(2**TEMPLATE))
    aperiodic = (each for each in templates if not any(each[:k] == each[-k:] for k in range(1, TEMPLATE)))
    return {each: chi_square(statistics[int(each, 2)], TEMPLATE_BLOCKS) for each in aperiodic}


def overlapping_template(bits: Array) -> float:
    """Section 2.8, with the compound Poisson chances of NIST's program, which are a little off the true ones."""
    matches = (_windows(blocks(bits, OVERLAPPING_BLOCK), TEMPLATE) == 2**TEMPLATE - 1).sum(axis=1)
    # The chances of 0 to 4 matches. A block expects exactly 2, which makes the standard's eta 1.
    terms = [sum(math.comb(u - 1, k - 1) / math.factorial(k) for k in range(1, u + 1)) / 2**u for u in range(1, 5)]
    chances = [term / math.e for term in (1, *terms)]
    return fit_of_classes(matches, (*chances, 1 - sum(chances)))


def universal(bits: Array) -> float:
    """Section 2.9, Maurer's test: the mean logarithm of the distance between equal words."""
    _, width, mean, variance = next(row for row in _UNIVERSAL if len(bits) >= row[0])
    words = _windows(blocks(bits, width), width)[:, 0]
    warm_up = 10 << width  # the standard's Q: the words that only fill the table
    order = np.argsort(words, kind="stable")  # equal words become neighbours
    previous = np.full(len(words), -1)  # where each word last occurred
    previous[order[1:]] = np.where(words[order[1:]] == words[order[:-1]], order[:-1], -1)
    gaps = (np.arange(len(words)) - previous)[warm_up:]
    correction = 0.7 - 0.8 / width + (4 + 32 / width) * len(gaps) ** (-3 / width) / 15
    return math.erfc(abs(np.log2(gaps).mean() - mean) / (correction * math.sqrt(2 * variance / len(gaps))))


def approximate_entropy(bits: Array) -> float:
    """Section 2.12: how much entropy one more bit adds to a pattern."""

    def phi(counts: Array) -> float:
        shares = counts[counts > 0] / len(bits)
        return float(shares @ np.log(shares))

    longer = _cyclic_counts(bits, ENTROPY_WIDTH + 1)
    return chi_square(2 * len(bits) * (math.log(2) - phi(_shorter(longer)) + phi(longer)), 2**ENTROPY_WIDTH)


def serial(bits: Array) -> dict[str, float]:
    """Section 2.11: are all patterns of one length equally common?"""

    def psi(counts: Array) -> float:
        """The standard's psi squared, plus the number of bits, which cancels in the differences."""
        return int(counts @ counts) * len(counts) / len(bits)

    counts = _cyclic_counts(bits, SERIAL_WIDTH)
    longest, shorter, shortest = psi(counts), psi(_shorter(counts)), psi(_shorter(_shorter(counts)))
    return {
        "p1": chi_square(longest - shorter, 2 ** (SERIAL_WIDTH - 1)),
        "p2": chi_square(longest - 2 * shorter + shortest, 2 ** (SERIAL_WIDTH - 2)),
    }
