"""Streaks and droughts, which players notice most, and which chance makes longer than they think."""

from bisect import bisect_left

import numpy as np

from reroll.audit.findings import Finding, corrected, not_run
from reroll.audit.samples import Array, Sample

MIN_ROLLS = 10
NORMAL = 0.05  # a length is normal if chance reaches it this often


def _expected_runs(chances: Array, length: Array | int, total: int) -> Array:
    """How many runs of at least this length to expect, for an event with each of these chances.

    A run begins at the first roll, or after a roll without the event. The expected number bounds the chance of any.
    """
    return np.asarray(chances**length * (1 + (total - length) * (1 - chances)))


def _longest_normal(chances: Array, total: int) -> int:
    """The longest streak that chance reaches with at least the chance `NORMAL`."""

    def is_rare(length: int) -> bool:
        return bool(_expected_runs(chances, length, total).sum() < NORMAL)

    return bisect_left(range(total + 1), True, lo=1, key=is_rare) - 1


def run_lengths(symbols: Array) -> tuple[Array, Array]:
    """Each run's face and length."""
    starts = np.flatnonzero(np.r_[True, symbols[1:] != symbols[:-1]])
    return symbols[starts], np.diff(np.r_[starts, len(symbols)])


def _finding(name: str, longest: Array, chances: Array, sample: Sample, what: str) -> Finding:
    """The finding for the most surprising streak. `longest` and `chances` have an entry for each face."""
    total = len(sample.symbols)
    if total < MIN_ROLLS:
        return not_run(name, f"It needs {MIN_ROLLS} rolls.")
    expected = _expected_runs(chances, longest, total)
    face = int(np.argmin(expected))
    p_value = corrected(float(expected[face]), len(chances))
    normal = _longest_normal(np.full(len(chances), chances[face]), total)
    text = f"{longest[face]:,} {what.format(sample.faces[face])}. Up to {normal:,} is normal in this many rolls."
    return Finding(
        name, p_value, text, details={"face": sample.faces[face], "longest": int(longest[face]), "normal": normal}
    )


def streaks(sample: Sample, chances: Array) -> Finding:
    longest = np.zeros(len(chances), int)
    np.maximum.at(longest, *run_lengths(sample.symbols))
    return _finding("streaks", longest, chances, sample, "in a row were {}")


def droughts(sample: Sample, chances: Array) -> Finding:
    total = len(sample.symbols)
    places = np.split(np.argsort(sample.symbols, kind="stable"), np.cumsum(sample.counts)[:-1])
    longest = np.array([np.diff(each, prepend=-1, append=total).max() - 1 for each in places])
    return _finding("droughts", longest, 1 - chances, sample, "in a row were not {}")
