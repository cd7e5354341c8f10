"""Does each face turn up as often as it should?"""

import numpy as np

from reroll.audit.chance import chi_square, either_way
from reroll.audit.findings import Finding, corrected, not_run
from reroll.audit.samples import Array, Sample
from reroll.errors import shorten
from reroll.phrases import counted

MIN_EXPECTED = 5  # Cochran's rule for the count that each cell of Pearson's test should expect
ENOUGH_EVEN_ROLLS = 100  # these suffice for any nearly even die, since its faces can be joined into groups
MIN_UNEVEN_ROLLS = 30

# Levels for p-values. None of them decides a verdict, which `judging.ALARM` does.
BEYOND_DOUBT = 1e-4  # below this, a test speaks even if it has fewer rolls than it asks for
CLEAR = 10 * BEYOND_DOUBT  # below this, a fault is worth explaining
FITS = 1e-3  # a cause is named only if its own p-value is above this

MIN_SOURCE_BITS = 6  # with fewer, modulo bias would fit any die that rolls low
MAX_SOURCE_BITS = 16  # the bias of a wider source is too small for a log to show
MIN_GAIN = 8  # in log-likelihood: modulo bias must be about 3,000 times as likely as a fair die


def groups(chances: Array, count: int) -> Array:
    """Join neighbouring faces into up to `count` groups that are about equally likely. Return each face's group."""
    if len(chances) <= count:
        return np.arange(len(chances))
    middles = np.cumsum(chances) - chances / 2
    slots = np.minimum(middles * count, count - 1).astype(int)
    return np.unique(slots, return_inverse=True)[1]  # this numbers the groups without gaps


def goodness_of_fit(counts: Array, chances: Array) -> float:
    """The p-value of Pearson's test. Rare faces are joined, rarest first, until each group expects enough."""
    total = counts.sum()
    group = np.arange(len(chances))
    if total * chances.min() < MIN_EXPECTED:
        order = np.argsort(chances, kind="stable")
        steps = np.floor((np.cumsum(chances[order]) - chances[order] / 2) * total / (2 * MIN_EXPECTED))
        group[order] = np.unique(steps, return_inverse=True)[1]
    seen, expected = np.bincount(group, counts), np.bincount(group, chances) * total
    usable = expected >= MIN_EXPECTED / 2  # the exact test of each face has the rest
    return chi_square(((seen - expected) ** 2 / expected)[usable].sum(), len(seen) - 1) if len(seen) > 1 else 1.0


def _rolls_needed(chances: Array) -> float:
    """Enough rolls for the rarest face to be expected `MIN_EXPECTED` times, or fewer if faces can be joined."""
    is_nearly_even = np.ptp(chances) < chances.min()
    if_joined = ENOUGH_EVEN_ROLLS if is_nearly_even else MIN_EXPECTED / (1 - chances.max())
    needed = min(MIN_EXPECTED / chances.min(), max(if_joined, MIN_UNEVEN_ROLLS))
    return float(round(needed, 6))  # so that 30.000000001 asks for 30


def fairness(sample: Sample) -> Finding:
    """The exact binomial test of each face and, for more than two faces, Pearson's test of all together."""
    counts, chances, total = sample.counts, sample.chances, sample.total
    p_values = [either_way(int(count), total, chance) for count, chance in zip(counts, chances, strict=True)]
    worst, has_two_faces = int(np.argmin(p_values)), len(p_values) <= 2
    p_value = corrected(p_values[worst], 1 if has_two_faces else len(p_values))  # two faces make the same test
    needed = _rolls_needed(chances)
    if total < needed and p_value > BEYOND_DOUBT:
        return not_run("fairness", f"It needs {np.ceil(needed):,.0f} rolls.")
    if not has_two_faces and total >= needed:
        p_value = corrected(min(p_value, goodness_of_fit(counts, chances)), 2)
    expected = total * chances[worst]
    times = counted(int(counts[worst]), "time")
    text = f"The face furthest out is {sample.faces[worst]}: {times}, against {expected:,.1f} expected."
    rows = zip(sample.faces, counts.tolist(), (total * chances).tolist(), p_values, strict=True)
    details = {"faces": [dict(zip(("face", "count", "expected", "p_value"), row, strict=True)) for row in rows]}
    if has_two_faces or sum(each * len(p_values) < CLEAR for each in p_values) == 1:
        fault = f"{sample.faces[worst]} comes too {'often' if counts[worst] > expected else 'seldom'}"
    else:
        fault = "some faces come more often than they should"
    finding = Finding("fairness", p_value, text, details=details, fault=fault)
    if p_value <= CLEAR:
        _diagnose(finding, sample, p_values)
    return finding


def _diagnose(finding: Finding, sample: Sample, p_values: list[float]) -> None:
    """Put the cause into the finding, if faces that never come or a modulo bias explain the counts."""
    counts, chances = sample.counts, sample.chances
    absent = (counts == 0) & (np.array(p_values) < 10 * FITS)
    is_worst_absent = absent[int(np.argmin(p_values))]
    if is_worst_absent and goodness_of_fit(counts[~absent], chances[~absent] / chances[~absent].sum()) > FITS:
        names = " or ".join(sample.faces[face] for face in np.flatnonzero(absent))
        finding.fault, finding.is_diagnosis = f"it never shows {shorten(names)}", True
    elif sample.is_even and sample.first is not None and (bias := _modulo_bias(sample)):
        source, sentence = bias
        finding.text = f"{sentence} {finding.text}"
        finding.details["modulo_bias"] = source
        finding.fault, finding.is_diagnosis = f"its faces are made from only {source:,} values, and unevenly", True


def _modulo_bias(sample: Sample) -> tuple[int, str] | None:
    """Test for modulo bias: a small power of two, reduced to faces that do not divide it, gives some one value more.

    Return the power of two that fits best, and a sentence about it.
    """
    size, counts, fits = len(sample.faces), sample.counts, []
    widths = range(max(size.bit_length(), MIN_SOURCE_BITS), MAX_SOURCE_BITS + 1)
    for source in (2**bits for bits in widths if 2**bits % size):
        raw = np.arange(source)
        last = sample.faces[source % size - 1]
        for faces, how in (
            (raw % size, f"modulo bias: one of {source:,} values modulo {size} favours {sample.faces[0]} to {last}"),
            (raw * size // source, f"scaling bias: one of only {source:,} values, scaled to {size} faces"),
        ):
            chances = np.bincount(faces) / source
            gain = float(counts @ np.log(chances * size))  # the log-likelihood ratio against a fair die
            fits.append((gain, source, how, chances))
    gain, source, how, chances = max(fits, key=lambda fit: fit[0], default=(0.0, 0, "", sample.chances))
    if gain < MIN_GAIN or goodness_of_fit(counts, chances) < FITS:
        return None
    return source, f"This looks like {how}. Draw more bits, or draw again when a value is past the last whole round."
