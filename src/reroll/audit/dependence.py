"""Does a roll depend on those before it? These tests take the faces' shares as they are, fair or not.

The main tool is Pearson's test on a table, with a row for the earlier roll and a column for the later one. A d100 would
need 10,000 cells, so faces are first joined into as many *classes* as the rolls can fill. A *view* is one way to do
that: by size (1-25, 26-50...), or by remainder. A *lag* is how far apart the two rolls are.
"""

import math
from collections.abc import Iterator

import numpy as np

from reroll.audit.chance import chi_square, either_way
from reroll.audit.duel import Duel
from reroll.audit.duel.game import MAX_MOVES
from reroll.audit.fairness import BEYOND_DOUBT, CLEAR, MIN_EXPECTED, groups
from reroll.audit.findings import Finding, corrected, not_run
from reroll.audit.samples import Array, Sample
from reroll.phrases import counted

LAGS = (1, 2, 3, 4)  # each further one would weaken the others, through the correction
MIN_COUNT_PER_CELL = 2 * MIN_EXPECTED  # on average, which leaves room for classes that are uneven
MIN_ROLLS = 4 * MIN_COUNT_PER_CELL  # for the smallest table, of two classes by two
MAX_CLASSES = 64  # for pairs of rolls
MAX_CLASSES_OF_THREE = 16  # for three rolls, so that the classes of the first two fit one byte
DUEL_ROUNDS = 10_000  # the predictor is plain Python, so only the first rolls are played
DUEL_MODULUS = 4  # an even die with too many faces for a duel plays its two low bits


def _views(sample: Sample, count: int) -> Iterator[tuple[str, Array]]:
    """Yield each view's words for a sentence, and each roll's class, of which there are at most `count`.

    One view is by size. Since low bits are often the weak ones, an even die also gets one modulo a power of two.
    """
    shares = sample.counts / len(sample.symbols)
    yield "", groups(shares, count).astype(np.uint8)[sample.symbols]
    if len(shares) > count and sample.is_even:
        modulus = 1 << (count.bit_length() - 1)
        yield f" modulo {modulus}", (sample.symbols % modulus).astype(np.uint8)


def independence(before: Array, after: Array) -> float | None:
    """The p-value of Pearson's test that two arrays of classes are independent, or None if a pair is too rare."""
    width = int(after.max()) + 1
    height = int(before.max()) + 1
    table = np.bincount(before.astype(np.int32) * width + after, minlength=height * width).reshape(height, width)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    if min(table.shape) < 2 or expected.min() < MIN_EXPECTED:
        return None
    return chi_square(((table - expected) ** 2 / expected).sum(), (table.shape[0] - 1) * (table.shape[1] - 1))


def serial(sample: Sample) -> Finding:
    """Test the number of repeats, each roll against each of the last few, and each against the last two together."""
    symbols, total = sample.symbols, len(sample.symbols)
    if total < MIN_ROLLS:
        return not_run("serial dependence", f"It needs {MIN_ROLLS} rolls.")
    counts = sample.counts.astype(float)
    repeats = int((symbols[1:] == symbols[:-1]).sum())
    chance = float(counts @ (counts - 1)) / total / (total - 1)  # that two of these rolls, picked at random, are equal
    text = f"A roll equals the one before {counted(repeats, 'time')}, against {chance * (total - 1):,.1f} expected."
    of_repeats = _repeats_p(repeats, counts, chance), text
    found = [of_repeats, *_of_pairs(sample), *_of_threes(sample)]
    clearest = min(found)
    p_value = corrected(clearest[0], len(found))
    finding = Finding("serial dependence", p_value, clearest[1] if p_value < CLEAR else text)
    if repeats == 0 and of_repeats[0] < BEYOND_DOUBT:
        finding.fault, finding.is_diagnosis = "it never repeats the last roll", True
    elif clearest is of_repeats:
        finding.fault = f"it repeats the last roll too {'often' if repeats > chance * total else 'seldom'}"
    return finding


def _of_pairs(sample: Sample) -> Iterator[tuple[float, str]]:
    """Yield a p-value and a sentence for each view and lag."""
    count = math.isqrt(len(sample.symbols) // MIN_COUNT_PER_CELL)  # the table has its square as cells
    for view, classes in _views(sample, min(count, MAX_CLASSES)):
        for lag in LAGS:
            if (p_value := independence(classes[:-lag], classes[lag:])) is not None:
                yield p_value, f"A roll{view} depends on the one {lag} before it."


def _of_threes(sample: Sample) -> Iterator[tuple[float, str]]:
    """Yield a p-value and a sentence for each view of three rolls in a row."""
    count = int((len(sample.symbols) / MIN_COUNT_PER_CELL) ** (1 / 3))  # the table has its cube as cells
    if count < 2:
        return
    for view, classes in _views(sample, min(count, MAX_CLASSES_OF_THREE)):
        two_before = classes[:-2] * MAX_CLASSES_OF_THREE + classes[1:-1]
        if (p_value := independence(two_before, classes[2:])) is not None:
            yield p_value, f"A roll{view} depends on the two before it."


def _repeats_p(repeats: int, counts: Array, chance: float) -> float:
    """The two-sided p-value of the number of repeats, each of which has this chance.

    With uneven faces repeats cluster, since a roll that repeats is probably the commonest face, and so will be repeated
    again. The count then varies more than a binomial one. So both it and the number of tries are divided by that
    excess, as if there had been fewer independent rolls.
    """
    total, shares = counts.sum(), counts / counts.sum()
    covariance = max(float((shares**3).sum() - (shares**2).sum() ** 2), 0)  # of two neighbouring repeats
    spread = 1 + 2 * covariance / max(chance * (1 - chance), 1e-12)  # the variance, over that of a binomial count
    return either_way(round(repeats / spread), round((total - 1) / spread), chance)


def pairs_of(sample: Sample) -> Array:
    """The index of the first die in each throw of exactly two. Throws numbered 0, 0, 1, 2, 2 give 0 and 3."""
    if sample.throws is None:
        return np.zeros(0, int)
    starts = np.flatnonzero(np.r_[True, np.diff(sample.throws) != 0])
    return np.asarray(starts[np.diff(starts, append=len(sample.throws)) == 2])


def doubles(sample: Sample, chances: Array) -> Finding:
    """Test how often the two dice of one throw are equal."""
    first_dice = pairs_of(sample)
    throws = len(first_dice)
    chance = float(chances @ chances)
    count = int((sample.symbols[first_dice] == sample.symbols[first_dice + 1]).sum())
    text = f"{count:,} of {throws:,} throws of two dice are doubles, against {chance * throws:,.1f} expected."
    fault = f"it throws too {'many' if count > chance * throws else 'few'} doubles"
    return Finding("doubles", either_way(count, throws, chance), text, fault=fault)


def duel(sample: Sample, chances: Array) -> tuple[Finding, Duel | None]:
    """Let the duel's predictor guess the rolls. Return the finding, and the game if one was played."""
    total, size = min(len(sample.symbols), DUEL_ROUNDS), len(chances)
    if total < MIN_ROLLS:
        return not_run("duel", f"It needs {MIN_ROLLS} rolls."), None
    # The predictor knows only a few moves, so `move_of` maps each face to one, and `by_move` has their chances.
    if sample.is_even:
        move_of = np.arange(size) % (size if size <= MAX_MOVES else DUEL_MODULUS)
    else:
        move_of = groups(chances, MAX_MOVES)
    by_move = np.bincount(move_of, chances)
    if len(by_move) < 2 or by_move.max() > 1 - 1e-12:
        return not_run("duel", "Nearly every roll is the same."), None
    game = Duel(len(by_move))
    expected = 0.0  # how many of its guesses would be right by chance
    for move in move_of[sample.symbols[:total]].tolist():
        expected += by_move[game.expected]
        game.play(move)
    # Hoeffding's bound holds although each guess depends on the rolls so far.
    share, chance = game.hits / total, expected / total
    pairs = ((share, chance), (1 - share, 1 - chance))
    divergence = sum(seen * math.log(seen / max(meant, 1e-300)) for seen, meant in pairs if seen)  # Kullback-Leibler
    p_value = math.exp(-total * divergence) if share > chance else 1.0
    what = "rolls"
    if len(by_move) < size:
        what = f"rolls' remainders by {DUEL_MODULUS}" if sample.is_even else "rolls' groups"
    text = f"A predictor guesses {share:.1%} of {total:,} {what}, where chance gives {chance:.1%}."
    return Finding("duel", p_value, text, details={"accuracy": share, "by_chance": chance, "rounds": total}), game
