"""Tests that take the bits for the steps of a random walk."""

import math

import numpy as np

from reroll.audit.nist.counts import fit_of_classes
from reroll.audit.samples import Array

MIN_CYCLES = 500  # the standard's least number of returns to zero


def _walk(bits: Array) -> Array:
    return np.cumsum(2 * bits.astype(np.int32) - 1, dtype=np.int32)


def cumulative_sums(bits: Array) -> dict[str, float]:
    """Section 2.13: how far the walk strays. `first` and `second` are 4k in the two sums of its formula."""
    from scipy.special import ndtr

    def p_value(steps: Array) -> float:
        size, furthest = len(steps), int(abs(_walk(steps)).max())
        ratio, scale = size // furthest, furthest / math.sqrt(size)
        first, second = (np.arange(int((start - ratio) / 4), (ratio - 1) // 4 + 1) * 4 for start in (1, -3))
        inside = (ndtr((first + 1) * scale) - ndtr((first - 1) * scale)).sum()
        return float(np.clip(1 - inside + (ndtr((second + 3) * scale) - ndtr((second + 1) * scale)).sum(), 0, 1))

    return {"forward": p_value(bits), "backward": p_value(bits[::-1])}


def _cycles(walk: Array) -> int:
    """The number of trips from zero back to zero. An unfinished one at the end counts too."""
    return int((walk == 0).sum()) + bool(walk[-1])


def random_excursions(bits: Array) -> dict[str, float] | None:
    """Section 2.14: how many cycles visit each state 0, 1, 2, 3, 4 or more times."""
    walk = _walk(bits)
    if (count := _cycles(walk)) < MIN_CYCLES:
        return None
    cycle, results = np.cumsum(walk == 0), {}
    for state in (*range(-4, 0), *range(1, 5)):
        leave = 1 / (2 * abs(state))
        chances = (1 - leave, *(leave**2 * (1 - leave) ** k for k in range(4)), leave * (1 - leave) ** 4)
        results[str(state)] = fit_of_classes(np.bincount(cycle[walk == state], minlength=count), chances)
    return results


def random_excursions_variant(bits: Array) -> dict[str, float] | None:
    """Section 2.15: the number of all visits to each state."""
    walk = _walk(bits)
    if (count := _cycles(walk)) < MIN_CYCLES:
        return None
    return {
        str(state): math.erfc(abs(int((walk == state).sum()) - count) / math.sqrt(2 * count * (4 * abs(state) - 2)))
        for state in (*range(-9, 0), *range(1, 10))
    }
