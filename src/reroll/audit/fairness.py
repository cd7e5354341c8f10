"""Does each face turn up as often as it should?"""

import numpy as np

from reroll.audit.chance import chi_square, either_way
from reroll.audit.findings import Finding, not_run
from reroll.audit.samples import Array, Sample

MIN_EXPECTED = 5
BEYOND_DOUBT = 1e-4


def groups(chances: Array, count: int) -> Array:
    """For each face, one of up to `count` runs of neighbours that are about equally likely."""
    middles = np.cumsum(chances) - chances / 2
    return (
        np.unique((middles * count).astype(int), return_inverse=True)[1]
        if len(chances) > count
        else np.arange(len(chances))
    )


def _fit(counts: Array, chances: Array) -> float:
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
    counts, chances, total = sample.counts, sample.chances, len(sample.symbols)
    each = [either_way(int(count), total, chance) for count, chance in zip(counts, chances, strict=True)]
    worst = int(np.argmin(each))
    p_value = min(each[worst] * (len(each) if len(each) > 2 else 1), 1)
    needed = min(
        MIN_EXPECTED / chances.min(), 20 * MIN_EXPECTED if sample.is_even else MIN_EXPECTED / (1 - chances.max())
    )
    if total < round(needed, 6) and p_value > BEYOND_DOUBT:
        return not_run("fairness", f"It needs {np.ceil(round(needed, 6)):,.0f} rolls.")
    if len(each) > 2 and total >= round(needed, 6):
        p_value = min(2 * min(p_value, _fit(counts, chances)), 1)
    expected = total * chances[worst]
    text = f"The face furthest out is {sample.faces[worst]}: {counts[worst]:,} times, against {expected:,.1f} expected."
    rows = zip(sample.faces, counts.tolist(), (total * chances).tolist(), each, strict=True)
    details = {"faces": [dict(zip(("face", "count", "expected", "p_value"), row, strict=True)) for row in rows]}
    if p_value < 10 * BEYOND_DOUBT and sample.is_even and sample.first is not None and (bias := _modulo_bias(sample)):
        return Finding("fairness", p_value, f"{bias[1]} {text}", details=details | {"modulo_bias": bias[0]})
    return Finding("fairness", p_value, text, details=details)


def _modulo_bias(sample: Sample) -> tuple[int, str] | None:
    """Test for modulo bias: a small power of two, reduced to faces that do not divide it, gives some one value more."""
    size, counts, fits = len(sample.faces), sample.counts, []
    for source in (2**bits for bits in range(size.bit_length(), 17) if 2**bits % size):
        raw = np.arange(source)
        last = sample.faces[source % size - 1]
        for faces, how in (
            (raw % size, f"modulo bias: one of {source:,} values modulo {size} favours {sample.faces[0]} to {last}"),
            (raw * size // source, f"scaling bias: one of only {source:,} values, scaled to {size} faces"),
        ):
            chances = np.bincount(faces) / source
            fits.append((float(counts @ np.log(chances * size)), source, how, chances))
    gain, source, how, chances = max(fits, key=lambda fit: fit[0], default=(0.0, 0, "", sample.chances))
    if gain < 8 or _fit(counts, chances) < 0.001:
        return None
    return source, f"This looks like {how}. Draw more bits, or draw again when a value is past the last whole round."
