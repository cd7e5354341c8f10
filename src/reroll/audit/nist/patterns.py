"""Tests that count short patterns."""

import math

import numpy as np

from reroll.audit.chance import chi_square
from reroll.audit.nist.counts import blocks, fit_of_classes
from reroll.audit.samples import Array

TEMPLATE = 9
# From so many bits: the word's length, and the mean and variance of Maurer's statistic.
_UNIVERSAL = ((904_960, 7, 6.1962507, 3.125), (0, 6, 5.2177052, 2.954))


def _windows(bits: Array, width: int) -> Array:
    """The number that begins at each place, along the last axis."""
    count = bits.shape[-1] - width + 1
    values = np.zeros((*bits.shape[:-1], count), np.uint16)
    for offset in range(width):
        values <<= 1
        values |= bits[..., offset : offset + count]
    return values


def _cyclic_counts(bits: Array, width: int) -> Array:
    return np.bincount(_windows(np.r_[bits, bits[: width - 1]], width), minlength=1 << width)


def _shorter(counts: Array) -> Array:
    return np.asarray(counts[::2] + counts[1::2])


def non_overlapping_template(bits: Array) -> dict[str, float]:
    """None of these templates can overlap itself, so counting its windows counts its separate matches."""
    size = len(bits) // 8
    counts = np.array([np.bincount(row, minlength=2**TEMPLATE) for row in _windows(blocks(bits, size)[:8], TEMPLATE)])
    mean, variance = (size - TEMPLATE + 1) / 2**TEMPLATE, size * (2.0**-TEMPLATE - (2 * TEMPLATE - 1) / 4**TEMPLATE)
    statistics = ((counts - mean) ** 2).sum(axis=0) / variance
    templates = (f"{number:0{TEMPLATE}b}" for number in range(2**TEMPLATE))
    aperiodic = (each for each in templates if not any(each[:k] == each[-k:] for k in range(1, TEMPLATE)))
    return {each: chi_square(statistics[int(each, 2)], 8) for each in aperiodic}


def overlapping_template(bits: Array) -> float:
    """This uses the compound Poisson probabilities of NIST's program, which are a little off the true ones."""
    matches = (_windows(blocks(bits, 1032), TEMPLATE) == 2**TEMPLATE - 1).sum(axis=1)
    terms = [sum(math.comb(u - 1, k - 1) / math.factorial(k) for k in range(1, u + 1)) / 2**u for u in range(1, 5)]
    chances = [term / math.e for term in (1, *terms)]
    return fit_of_classes(matches, (*chances, 1 - sum(chances)))


def universal(bits: Array) -> float:
    _, width, mean, variance = next(row for row in _UNIVERSAL if len(bits) >= row[0])
    words, warm_up = _windows(blocks(bits, width), width)[:, 0], 10 << width
    order = np.argsort(words, kind="stable")
    previous = np.full(len(words), -1)
    previous[order[1:]] = np.where(words[order[1:]] == words[order[:-1]], order[:-1], -1)
    gaps = (np.arange(len(words)) - previous)[warm_up:]
    correction = 0.7 - 0.8 / width + (4 + 32 / width) * len(gaps) ** (-3 / width) / 15
    return math.erfc(abs(np.log2(gaps).mean() - mean) / (correction * math.sqrt(2 * variance / len(gaps))))


def approximate_entropy(bits: Array) -> float:
    def phi(counts: Array) -> float:
        shares = counts[counts > 0] / len(bits)
        return float(shares @ np.log(shares))

    longer = _cyclic_counts(bits, 11)
    return chi_square(2 * len(bits) * (math.log(2) - phi(_shorter(longer)) + phi(longer)), 2**10)


def serial(bits: Array) -> dict[str, float]:
    counts = _cyclic_counts(bits, 16)
    a, b, c = (
        int(each @ each) * len(each) / len(bits) for each in (counts, _shorter(counts), _shorter(_shorter(counts)))
    )
    return {"p1": chi_square(a - b, 2**15), "p2": chi_square(a - 2 * b + c, 2**14)}
