"""Is the average where it should be, does it stay there, and is it the same for everyone?

`mean`, `drift` and `players` are the three tests. `smallest_bias` is no test: it says how large a bias a pass rules
out.

`drift` and `players` each look in two ways. One adds up the rolls' `_scores`, and finds rolls that are higher or lower.
The other joins faces into a few classes and compares their counts, which finds any other difference. Each reports its
lowest p-value, corrected for the number of looks (see `findings`).
"""

import math
from statistics import NormalDist

import numpy as np

from reroll.audit.chance import chi_square, normal_tail
from reroll.audit.dependence import independence
from reroll.audit.fairness import CLEAR, FITS, goodness_of_fit, groups
from reroll.audit.findings import Finding, corrected, not_run
from reroll.audit.hits import HIT
from reroll.audit.samples import Array, Sample
from reroll.audit.sums import sum_either_way

# The fewest rolls for each test. With fewer, its approximation of the p-value is too rough.
MIN_ROLLS = 10
MIN_DRIFT_ROLLS = 40
MIN_PLAYER_ROLLS = 10
POWER = 0.9  # a bias "would have shown" if it fails this often
MANY_ROLLS = 10**5  # from here on the smallest bias is so small that its percentage needs more digits
D20_FACES_A_SCORE = 2  # each of a mixed log's ten scores covers two faces of a d20
# Drift is looked for over coarse and fine periods, with the faces in coarse and fine classes.
PERIODS = (2, 5, 20)
CLASSES = (2, 8)
# Players are compared in as many classes as leave Pearson's test this many rolls in each cell, up to this limit.
ROLLS_PER_CLASS = 10
MAX_CLASSES = 20


def mean(sample: Sample) -> Finding:
    """Test the sum of the rolls. A clear failure is diagnosed as advantage or disadvantage, if the rolls fit that."""
    assert sample.numbers is not None
    if sample.total < MIN_ROLLS:
        return not_run("mean", f"It needs {MIN_ROLLS} rolls.")
    step = float(np.diff(sample.numbers - sample.numbers[0]).min())  # between two neighbouring sums
    p_value = _p_value_of_sum(sample, sample.chances, step)
    seen, meant = float(sample.shares @ sample.numbers), float(sample.chances @ sample.numbers)
    average = "average score" if sample.is_pooled else "average"
    text = f"The {average} is {seen:,.2f}, where fair rolls give {meant:,.2f}."
    fault = f"its rolls are too {'high' if seen > meant else 'low'}, with an {average} of {seen:,.2f} for {meant:,.2f}"
    fits = p_value < CLEAR and _is_the_better_of_two(sample, seen > meant)
    if fits:
        kind = "better of two rolls (advantage)" if seen > meant else "worse of two rolls (disadvantage)"
        fault, text = f"{fault}, as if each were the {kind}", f"{text} That fits the {kind}."
    return Finding("mean", p_value, text, details={"mean": seen, "expected": meant}, fault=fault, is_diagnosis=fits)


def _p_value_of_sum(sample: Sample, chances: Array, step: float) -> float:
    """The two-sided p-value of the sum of the rolls, if the faces have these chances."""
    assert sample.numbers is not None
    numbers = sample.numbers - sample.numbers[0]  # this keeps precision where the numbers are huge
    return sum_either_way(float(sample.counts @ numbers), numbers[None], chances[None], np.array([sample.total]), step)


def _is_the_better_of_two(sample: Sample, is_high: bool) -> bool:
    """Whether the rolls fit the higher (or lower) of two fair rolls. With three faces or fewer, most biases would."""
    way = 1 if is_high else -1
    at_most = np.cumsum(sample.chances[::way]) ** 2  # the higher of two is at most a face if both are
    chances = np.diff(at_most, prepend=0)[::way].clip(1e-300)  # none may be 0, since they become divisors
    mean_fits = _p_value_of_sum(sample, chances, step=0) > 10 * FITS
    return len(chances) > 3 and mean_fits and goodness_of_fit(sample.counts, chances) > FITS


def smallest_bias(sample: Sample, alarm: float) -> str:
    """The smallest bias that tests at this level would show with the chance `POWER`, in words."""

    def deviations(level: float) -> float:
        """The bias, in standard errors, that a two-sided test at this level finds with the chance `POWER`."""
        return -NormalDist().inv_cdf(level / 2) + NormalDist().inv_cdf(POWER)

    face = _face_for_example(sample)
    chance = float(sample.chances[face])
    looks = 2 * len(sample.faces) if len(sample.faces) > 2 else 1  # as `fairness` corrects its p-value
    # The arcsine makes a share's spread the same at any chance.
    angle = math.asin(math.sqrt(chance)) + deviations(alarm / looks) / (2 * math.sqrt(sample.total))
    share = math.sin(min(angle, math.pi / 2)) ** 2
    digits = 1 if sample.total < MANY_ROLLS else 3
    shown = f"{sample.faces[face]} coming {share:.{digits}%} of the time instead of {chance:.{digits}%}"
    if sample.numbers is None or len(sample.faces) <= 2:
        return shown
    spread = math.sqrt(sample.chances @ (sample.numbers - sample.chances @ sample.numbers) ** 2)
    shift = deviations(alarm) * spread / math.sqrt(sample.total)
    if sample.is_pooled:
        return f"an average that is off by as much as {_two_digits(D20_FACES_A_SCORE * shift)} on a d20"
    return f"an average that is off by {_two_digits(shift)}, or {shown}"


def _two_digits(number: float) -> str:
    return f"{float(f'{number:.2g}'):,g}"


def _face_for_example(sample: Sample) -> int:
    """The rarer of two faces, the highest of an even die, or else the likeliest face."""
    last = len(sample.faces) - 1
    if len(sample.faces) <= 2:
        return last if sample.chances[last] <= 0.5 else 0
    return last if sample.is_even else int(np.argmax(sample.chances))


def _scores(sample: Sample) -> Array:
    """A score for each roll that rises with its result. They add up to 0.

    It is the share of the rolls that are lower, with half of those that are equal (the mid-rank), so it needs neither
    the odds that were meant nor numbers on the faces. For a shot with its own chance it is the luck: a hit at 85%
    scores 0.15, and a miss -0.85.
    """
    if sample.hit_chances is not None:
        scores = sample.symbols - sample.hit_chances
    else:
        scores = (np.cumsum(sample.shares) - sample.shares / 2)[sample.symbols]
    return np.asarray(scores - scores.mean())


def _how_it_went(sample: Sample, indexes: Array | slice, face: int) -> str:
    """How the rolls at these indexes went, in words: their average or, if they have no numbers, one face's share."""
    symbols = sample.symbols[indexes]
    if sample.numbers is not None:
        return f"an average{' score' if sample.is_pooled else ''} of {sample.numbers[symbols].mean():,.2f}"
    expected = "" if sample.hit_chances is None else f" for {sample.hit_chances[indexes].mean():.0%}"
    return f"{np.mean(symbols == face):.0%} {sample.faces[face]}{expected}"


def drift(sample: Sample) -> Finding:
    """Test whether the odds change: by the rolls' correlation with time, and by comparing periods."""
    total, scores = len(sample.symbols), _scores(sample)
    if total < MIN_DRIFT_ROLLS or not scores.any():
        return not_run("drift", f"It needs {MIN_DRIFT_ROLLS} rolls that are not all the same.")
    times = np.linspace(-1, 1, total)
    correlation = np.corrcoef(times, scores)[0, 1]  # in a random order, its variance is 1 / (total - 1)
    found = [2 * normal_tail(abs(correlation) * math.sqrt(total - 1))]
    # Where each shot has its own chance, periods may rightly differ, so only the trend of the luck is tested.
    numbers_of_periods = PERIODS if sample.hit_chances is None else ()
    for periods in numbers_of_periods:
        period = (np.arange(total) * periods // total).astype(np.uint8)
        for count in CLASSES:
            if (p_value := independence(period, groups(sample.shares, count)[sample.symbols])) is not None:
                found.append(p_value)
    thirds = [slice(total * at // 3, total * (at + 1) // 3) for at in range(3)]
    counts = np.array([np.bincount(sample.symbols[third], minlength=len(sample.faces)) for third in thirds])
    # The sentence tells of the face whose count differs most among the thirds, and of the highest if several do.
    face = len(sample.faces) - 1 - int(np.argmax(np.ptp(counts, axis=0)[::-1]))
    first, middle, last = (_how_it_went(sample, third, face) for third in thirds)
    text = f"The first third has {first}, the second {middle}, and the last {last}."
    return Finding("drift", corrected(min(found), len(found)), text, fault="its odds change over time")


def players(sample: Sample) -> Finding:
    """Test whether all players roll alike: by Kruskal and Wallis's test of ranks, and Pearson's of the faces."""
    assert sample.players is not None
    rolls = np.bincount(sample.players)  # of each player
    scores = _scores(sample)
    # Where one face takes most of the rolls, as misses may, a player needs more rolls to have enough of the others.
    # With 90% misses, a roll counts for a fifth.
    worth_of_a_roll = min(2 * (1 - sample.shares.max()), 1)
    judged = np.flatnonzero(rolls * worth_of_a_roll >= MIN_PLAYER_ROLLS)  # the players' numbers
    if len(judged) < 2 or not scores.any():
        return not_run("comparison", f"It needs two groups with {MIN_PLAYER_ROLLS} varied rolls each.")

    # If all roll alike, each judged player's sum of scores is about normal, with a mean of 0 and this variance.
    is_judged = np.isin(sample.players, judged)  # for each roll
    scores = scores - scores[is_judged].mean()
    sums = np.bincount(sample.players, scores)[judged]
    if sample.hit_chances is None:
        variances = rolls[judged] * scores[is_judged].var(ddof=1)
    else:
        variances = np.bincount(sample.players, sample.hit_chances * (1 - sample.hit_chances))[judged]
    statistic = float((sums**2 / np.maximum(variances, 1e-9)).sum())
    found = [chi_square(statistic, len(judged) - 1)]

    if sample.hit_chances is None and len(sample.faces) > 2:  # with two faces, this would be the same test again
        class_count = int(np.clip(rolls[judged].min() // ROLLS_PER_CLASS, 2, MAX_CLASSES))
        classes = groups(sample.shares, class_count)[sample.symbols]
        if (p_value := independence(sample.players[is_judged], classes[is_judged])) is not None:
            found.append(p_value)

    by_luck = judged[np.argsort(sums / rolls[judged])]
    contrast = _contrast(sample, luckiest=by_luck[-1], unluckiest=by_luck[0])
    p_value = corrected(min(found), len(found))
    return Finding("comparison", p_value, f"{contrast}.", fault=f"it does not treat all alike: {contrast}")


def _contrast(sample: Sample, luckiest: int, unluckiest: int) -> str:
    """A clause on how two players' rolls went. If faces have no numbers, it tells of the one that differs most."""

    def is_by(player: int) -> Array:
        return np.asarray(sample.players == player)

    def shares_of(player: int) -> Array:
        symbols = sample.symbols[is_by(player)]
        return np.bincount(symbols, minlength=len(sample.faces)) / len(symbols)

    face = int(np.argmax(shares_of(luckiest) - shares_of(unluckiest))) if sample.hit_chances is None else HIT
    return ", and ".join(
        f"{sample.names[player]} has {_how_it_went(sample, is_by(player), face)}" for player in (luckiest, unluckiest)
    )
