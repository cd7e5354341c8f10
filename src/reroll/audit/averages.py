"""Is the average where it should be, does it stay there, and is it the same for everyone?"""

import math
from statistics import NormalDist

import numpy as np

from reroll.audit.chance import chi_square, normal_tail
from reroll.audit.dependence import independence
from reroll.audit.fairness import BEYOND_DOUBT, FITS, goodness_of_fit, groups
from reroll.audit.findings import Finding, not_run
from reroll.audit.samples import Array, Sample
from reroll.audit.sums import sum_either_way

MIN_ROLLS, MIN_DRIFT_ROLLS, MIN_PLAYER_ROLLS = 10, 40, 10
POWER = 0.9  # a bias "would have shown" if it fails this often


def mean(sample: Sample) -> Finding:
    assert sample.numbers is not None
    if sample.total < MIN_ROLLS:
        return not_run("mean", f"It needs {MIN_ROLLS} rolls.")
    numbers = sample.numbers - sample.numbers[0]
    tries, step = np.array([sample.total]), float(np.diff(numbers).min())
    p_value = sum_either_way(float(sample.counts @ numbers), numbers[None], sample.chances[None], tries, step)
    seen, meant = float(sample.shares @ sample.numbers), float(sample.chances @ sample.numbers)
    average = "average percentile" if sample.is_pooled else "average"
    text = f"The {average} is {seen:,.2f}, where fair rolls give {meant:,.2f}."
    fault = f"its rolls are too {'high' if seen > meant else 'low'}, with an {average} of {seen:,.2f} for {meant:,.2f}"
    if fits := p_value < 10 * BEYOND_DOUBT and _is_the_better_of_two(sample, seen > meant):
        kind = "better of two rolls (advantage)" if seen > meant else "worse of two rolls (disadvantage)"
        fault, text = f"{fault}, as if each were the {kind}", f"{text} That fits the {kind}."
    return Finding("mean", p_value, text, details={"mean": seen, "expected": meant}, fault=fault, is_diagnosis=fits)


def _is_the_better_of_two(sample: Sample, is_high: bool) -> bool:
    assert sample.numbers is not None
    way = 1 if is_high else -1
    chances = np.diff(np.cumsum(sample.chances[::way]) ** 2, prepend=0)[::way].clip(1e-300)
    tries, numbers = np.array([sample.total]), sample.numbers - sample.numbers[0]
    mean_fits = sum_either_way(float(sample.counts @ numbers), numbers[None], chances[None], tries, 0) > 10 * FITS
    return len(chances) > 3 and mean_fits and goodness_of_fit(sample.counts, chances) > FITS


def sensitivity(sample: Sample, alarm: float) -> str:
    """A sentence on the smallest bias that tests at this level would probably have shown."""

    def deviations(level: float) -> float:
        return -NormalDist().inv_cdf(level / 2) + NormalDist().inv_cdf(POWER)

    face = int(np.argmax(sample.chances)) if len(sample.faces) > 2 and not sample.is_even else len(sample.faces) - 1
    face = face if len(sample.faces) > 2 or sample.chances[face] <= 0.5 else 0
    chance, looks = float(sample.chances[face]), 2 * len(sample.faces) if len(sample.faces) > 2 else 1
    # The arcsine makes a share's spread the same at any chance.
    angle = math.asin(math.sqrt(chance)) + deviations(alarm / looks) / (2 * math.sqrt(sample.total))
    share, digits = math.sin(min(angle, math.pi / 2)) ** 2, 1 if sample.total < 10**5 else 3
    shown = f"{sample.faces[face]} coming {share:.{digits}%} of the time instead of {chance:.{digits}%}"
    if sample.numbers is not None and len(sample.faces) > 2:
        spread = math.sqrt(sample.chances @ (sample.numbers - sample.chances @ sample.numbers) ** 2)
        shift = f"{float(f'{deviations(alarm) * spread / math.sqrt(sample.total):.2g}'):,g}"
        shown = f"an average that is off by {shift}" + (" percentiles" if sample.is_pooled else f", or {shown}")
    return f"This many rolls would show {shown}, 9 times in 10. A smaller bias could hide."


def _scores(sample: Sample) -> Array:
    """Each roll's rank among the others or, for a hit with its own chance, its luck. They add up to 0."""
    if sample.hit_chances is not None:
        scores = sample.symbols - sample.hit_chances
    else:
        scores = (np.cumsum(sample.shares) - sample.shares / 2)[sample.symbols]
    return np.asarray(scores - scores.mean())


def _level(sample: Sample, places: Array | slice, face: int) -> str:
    symbols = sample.symbols[places]
    if sample.numbers is not None:
        return f"an average{' percentile' if sample.is_pooled else ''} of {sample.numbers[symbols].mean():,.2f}"
    expected = "" if sample.hit_chances is None else f" for {sample.hit_chances[places].mean():.0%}"
    return f"{np.mean(symbols == face):.0%} {sample.faces[face]}{expected}"


def drift(sample: Sample) -> Finding:
    total, scores = len(sample.symbols), _scores(sample)
    if total < MIN_DRIFT_ROLLS or not scores.any():
        return not_run("drift", f"It needs {MIN_DRIFT_ROLLS} rolls that are not all the same.")
    times = np.linspace(-1, 1, total)
    found = [2 * normal_tail(abs(np.corrcoef(times, scores)[0, 1]) * math.sqrt(total - 1))]
    for periods in (2, 5, 20) if sample.hit_chances is None else ():
        period = (np.arange(total) * periods // total).astype(np.uint8)
        for count in (2, 8):
            if (p_value := independence(period, groups(sample.shares, count)[sample.symbols])) is not None:
                found.append(p_value)
    thirds = [slice(total * at // 3, total * (at + 1) // 3) for at in range(3)]
    counts = np.array([np.bincount(sample.symbols[third], minlength=len(sample.faces)) for third in thirds])
    face = len(sample.faces) - 1 - int(np.argmax(np.ptp(counts, axis=0)[::-1]))
    first, middle, last = (_level(sample, third, face) for third in thirds)
    text = f"The first third has {first}, the second {middle}, and the last {last}."
    return Finding("drift", min(min(found) * len(found), 1), text, fault="its odds change over time")


def players(sample: Sample) -> Finding:
    """The Kruskal-Wallis test, and Pearson's for faces that have no order."""
    assert sample.players is not None
    rolls, scores = np.bincount(sample.players), _scores(sample)
    judged = np.flatnonzero(rolls * min(2 * (1 - sample.shares.max()), 1) >= MIN_PLAYER_ROLLS)
    if len(judged) < 2 or not scores.any():
        return not_run("comparison", f"It needs two groups with {MIN_PLAYER_ROLLS} varied rolls each.")
    is_judged = np.isin(sample.players, judged)
    scores = scores - scores[is_judged].mean()
    sums = np.bincount(sample.players, scores)[judged]
    if sample.hit_chances is None:
        variances = rolls[judged] * scores[is_judged].var(ddof=1)
    else:
        variances = np.bincount(sample.players, sample.hit_chances * (1 - sample.hit_chances))[judged]
    found = [chi_square(float((sums**2 / np.maximum(variances, 1e-9)).sum()), len(judged) - 1)]
    if sample.hit_chances is None and len(sample.faces) > 2:
        classes = groups(sample.shares, int(np.clip(rolls[judged].min() // 10, 2, 20)))[sample.symbols]
        if (p_value := independence(sample.players[is_judged], classes[is_judged])) is not None:
            found.append(p_value)
    ends = judged[np.argsort(sums / rolls[judged])[[-1, 0]]]
    counts = [
        np.bincount(sample.symbols[sample.players == end], minlength=len(sample.faces)) / rolls[end] for end in ends
    ]
    face = int(np.argmax(counts[0] - counts[1])) if sample.hit_chances is None else 1
    best, worst = (f"{sample.names[end]} has {_level(sample, sample.players == end, face)}" for end in ends)
    p_value = min(min(found) * len(found), 1)
    return Finding(
        "comparison", p_value, f"{best}, and {worst}.", fault=f"it does not treat all alike: {best}, and {worst}"
    )
