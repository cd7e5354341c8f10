"""Are the counts more even than chance makes them? Those of a shuffle bag or a deck are."""

import numpy as np

from reroll.audit.chance import chi_square_at_most
from reroll.audit.fairness import groups
from reroll.audit.findings import Finding, not_run
from reroll.audit.samples import Array, Sample

MIN_ROLLS, MAX_ROLLS, MAX_CLASSES = 30, 100_000, 128
_FAULT = "its faces come too evenly, as they do from a shuffle bag or a deck"


def evenness(sample: Sample, chances: Array) -> Finding:
    if sample.total < MIN_ROLLS:
        return not_run("evenness", f"It needs {MIN_ROLLS} rolls.")
    found = []
    if chances is sample.chances and sample.knows_odds:
        group = groups(chances, min(sample.total // 2, MAX_CLASSES))
        found.append(_too_even(np.bincount(group, sample.counts)[None], np.bincount(group, chances), 0))
    symbols = sample.symbols[:MAX_ROLLS]
    if len(symbols):
        group = groups(np.bincount(symbols) / len(symbols), min(len(symbols) // 10, MAX_CLASSES))
        classes = np.unique(group[symbols], return_inverse=True)[1]
        size = int(classes.max()) + 1
        for window in (size * times for times in (1, 2, 4, 8, 16, 64) if size > 1 and 4 * size * times <= len(classes)):
            rows = classes[: len(classes) // window * window].reshape(-1, window)
            table = np.bincount((rows + size * np.arange(len(rows))[:, None]).ravel(), minlength=size * len(rows))
            table = table.reshape(-1, size)
            table = table[:, table.any(axis=0)]
            found.append(_too_even(table, table.sum(axis=0) / rows.size, 1))
    if not found:
        return not_run("evenness", "It needs the odds that were meant, or the order of the rolls.")
    p_value, share, window = min(found)
    text = f"In each {window:,} rolls, the counts of the faces vary {share:.0%} as much as chance makes them."
    return Finding("evenness", min(p_value * len(found), 1), text, details={"window": window}, fault=_FAULT)


def _too_even(table: Array, chances: Array, fitted_rows: int) -> tuple[float, float, int]:
    """The lower tail of Pearson's statistic over a table's rows, its share of the usual, and the rolls in a row."""
    window, size, rows = int(table[0].sum()), len(chances), len(table) - fitted_rows
    if size < 2:
        return 1.0, 1.0, window
    statistic = float(((table - window * chances) ** 2 / (window * chances)).sum())
    mean = rows * (size - 1)
    variance = rows * (2 * (size - 1) + (float((1 / chances).sum()) - size**2 - 2 * size + 2) / window)
    scale = max(variance, 1e-9) / (2 * mean)  # of the chi-square distribution that has these moments
    half_step = 1 / (window * chances.min())
    return chi_square_at_most((statistic + half_step) / scale, mean / scale), statistic / mean, window
