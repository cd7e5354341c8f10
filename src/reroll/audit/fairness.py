"""Does each face turn up as often as it should?"""

import numpy as np

from reroll.audit.chance import chi_square, either_way
from reroll.audit.findings import Finding, not_run
from reroll.audit.samples import Array, Sample
from reroll.errors import shorten

MIN_EXPECTED = 5
MIN_UNEVEN_ROLLS = 30
MIN_SOURCE_BITS = 6  # with fewer, modulo bias would fit any die that rolls low
BEYOND_DOUBT = 1e-4
FITS = 1e-3  # a cause is named only if its own p-value is above this


def groups(chances: Array, count: int) -> Array:
    """For each face, one of up to `count` runs of neighbours that are about equally likely."""
    middles = np.cumsum(chances) - chances / 2
    return (
        np.unique(np.minimum(middles * count, count - 1).astype(int), return_inverse=True)[1]
        if len(chances) > count
        else np.arange(len(chances))
    )


def goodness_of_fit(counts: Array, chances: Array) -> float:
    """Pearson's test, on faces joined until each group expects enough."""
    total = counts.sum()
    group = np.arange(len(chances))
    if total * chances.min() < MIN_EXPECTED:
        order = np.argsort(chances, kind="stable")
        steps = np.floor((np.cumsum(chances[order]) - chances[order] / 2) * total / (2 * MIN_EXPECTED))
        group[order] = np.unique(steps, return_inverse=True)[1]
    seen, expected = np.bincount(group, counts), np.bincount(group, chances) * total
    usable = expected >= MIN_EXPECTED / 2  # the exact test of each face has the rest
    return chi_square(((seen - expected) ** 2 / expected)[usable].sum(), len(seen) - 1) if len(seen) > 1 else 1.0


def fairness(sample: Sample) -> Finding:
    counts, chances, total = sample.counts, sample.chances, sample.total
    each = [either_way(int(count), total, chance) for count, chance in zip(counts, chances, strict=True)]
    worst = int(np.argmin(each))
    p_value = min(each[worst] * (len(each) if len(each) > 2 else 1), 1)
    enough = 20 * MIN_EXPECTED if np.ptp(chances) < chances.min() else MIN_EXPECTED / (1 - chances.max())
    needed = min(MIN_EXPECTED / chances.min(), max(enough, MIN_UNEVEN_ROLLS))
    if total < round(needed, 6) and p_value > BEYOND_DOUBT:
        return not_run("fairness", f"It needs {np.ceil(round(needed, 6)):,.0f} rolls.")
    if len(each) > 2 and total >= round(needed, 6):
        p_value = min(2 * min(p_value, goodness_of_fit(counts, chances)), 1)
    expected = total * chances[worst]
    text = f"The face furthest out is {sample.faces[worst]}: {counts[worst]:,} times, against {expected:,.1f} expected."
    rows = zip(sample.faces, counts.tolist(), (total * chances).tolist(), each, strict=True)
    details = {"faces": [dict(zip(("face", "count", "expected", "p_value"), row, strict=True)) for row in rows]}
    fault = f"{sample.faces[worst]} comes too {'often' if counts[worst] > expected else 'seldom'}"
    if sum(other * len(each) < 10 * BEYOND_DOUBT for other in each) != 1 and len(each) > 2:
        fault = "some faces come more often than they should"
    finding = Finding("fairness", p_value, text, details=details, fault=fault)
    if p_value > 10 * BEYOND_DOUBT:
        return finding
    absent = (counts == 0) & (np.array(each) < 10 * FITS)
    if absent[worst] and goodness_of_fit(counts[~absent], chances[~absent] / chances[~absent].sum()) > FITS:
        names = " or ".join(sample.faces[face] for face in np.flatnonzero(absent))
        finding.fault, finding.is_diagnosis = f"it never shows {shorten(names)}", True
    elif sample.is_even and sample.first is not None and (bias := _modulo_bias(sample)):
        finding.text, finding.details["modulo_bias"] = f"{bias[1]} {text}", bias[0]
        finding.fault, finding.is_diagnosis = f"its faces are made from only {bias[0]:,} values, and unevenly", True
    return finding


def _modulo_bias(sample: Sample) -> tuple[int, str] | None:
    """Test for modulo bias: a small power of two, reduced to faces that do not divide it, gives some one value more."""
    size, counts, fits = len(sample.faces), sample.counts, []
    for source in (2**bits for bits in range(max(size.bit_length(), MIN_SOURCE_BITS), 17) if 2**bits % size):
        raw = np.arange(source)
        last = sample.faces[source % size - 1]
        for faces, how in (
            (raw % size, f"modulo bias: one of {source:,} values modulo {size} favours {sample.faces[0]} to {last}"),
            (raw * size // source, f"scaling bias: one of only {source:,} values, scaled to {size} faces"),
        ):
            chances = np.bincount(faces) / source
            fits.append((float(counts @ np.log(chances * size)), source, how, chances))
    gain, source, how, chances = max(fits, key=lambda fit: fit[0], default=(0.0, 0, "", sample.chances))
    if gain < 8 or goodness_of_fit(counts, chances) < FITS:
        return None
    return source, f"This looks like {how}. Draw more bits, or draw again when a value is past the last whole round."
