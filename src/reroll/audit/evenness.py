"""Are the counts more even than chance makes them? Those of a shuffle bag or a deck are."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reroll.audit.chance import chi_square_at_most
from reroll.audit.fairness import groups
from reroll.audit.findings import Finding, corrected, not_run
from reroll.audit.samples import Array, Sample

MIN_ROLLS = 30
MAX_ROLLS, MAX_CLASSES = 100_000, 128  # a bag shows long before these, which only bound the time
ROLLS_PER_CLASS = 10  # over the whole log, so that each class's share is roughly known
COPIES = (1, 2, 4, 8, 16, 64)  # of each face in a bag: the windows that are tried
MIN_WINDOWS = 4  # the shares are estimated from the windows themselves, so there must be several
_FAULT = "its faces come too evenly, as they do from a shuffle bag or a deck"


class _Look(NamedTuple):
    p_value: float
    variation: float  # Pearson's statistic, as a share of its expected value
    window: int  # the rolls that were counted together


def evenness(sample: Sample, chances: Array) -> Finding:
    """Test the counts of the whole sample, if its odds are known and kept, and those of each window of rolls."""
    if sample.total < MIN_ROLLS:
        return not_run("evenness", f"It needs {MIN_ROLLS} rolls.")
    found = []
    if chances is sample.chances and sample.knows_odds:
        group = groups(chances, min(sample.total // 2, MAX_CLASSES))
        found.append(_too_even(np.bincount(group, sample.counts)[None], np.bincount(group, chances), fitted_rows=0))
    if len(sample.symbols):
        found += _in_windows(sample.symbols[:MAX_ROLLS])
    if not found:
        return not_run("evenness", "It needs the odds that were meant, or the order of the rolls.")
    p_value, variation, window = min(found)
    text = f"In each {window:,} rolls, the counts of the faces vary {variation:.0%} as much as chance makes them."
    return Finding("evenness", corrected(p_value, len(found)), text, details={"window": window}, fault=_FAULT)


def _in_windows(symbols: Array) -> Iterator[_Look]:
    """For each size of bag, cut the rolls into windows of that size, and test the counts in them."""
    group = groups(np.bincount(symbols) / len(symbols), min(len(symbols) // ROLLS_PER_CLASS, MAX_CLASSES))
    classes = np.unique(group[symbols], return_inverse=True)[1]
    size = int(classes.max()) + 1
    for copies in COPIES:
        window = size * copies
        if size < 2 or MIN_WINDOWS * window > len(classes):
            return
        rows = classes[: len(classes) // window * window].reshape(-1, window)
        cells = rows + size * np.arange(len(rows))[:, None]  # each window has its own range of cells
        table = np.bincount(cells.ravel(), minlength=size * len(rows)).reshape(-1, size)
        table = table[:, table.any(axis=0)]
        yield _too_even(table, table.sum(axis=0) / rows.size, fitted_rows=1)


def _too_even(table: Array, chances: Array, fitted_rows: int) -> _Look:
    """The lower tail of Pearson's statistic, summed over a table with a row of counts for each window.

    Windows are short, so the statistic's exact mean and variance (Haldane's) are matched by a scaled chi-squared
    distribution. `fitted_rows` is 1 if the chances were estimated from the table, which costs a row of freedom.
    """
    window, size, rows = int(table[0].sum()), len(chances), len(table) - fitted_rows
    if size < 2:
        return _Look(1.0, 1.0, window)
    statistic = float(((table - window * chances) ** 2 / (window * chances)).sum())
    mean = rows * (size - 1)
    variance = rows * (2 * (size - 1) + (float((1 / chances).sum()) - size**2 - 2 * size + 2) / window)
    scale = max(variance, 1e-9) / (2 * mean)
    half_step = 1 / (window * chances.min())  # the continuity correction
    return _Look(chi_square_at_most((statistic + half_step) / scale, mean / scale), statistic / mean, window)
