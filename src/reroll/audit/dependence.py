"""Does a roll depend on those before it? These tests take the faces' shares as they are, fair or not."""

import math
from collections.abc import Iterator

import numpy as np

from reroll.audit.chance import chi_square, either_way
from reroll.audit.duel import Duel
from reroll.audit.duel.game import MAX_MOVES
from reroll.audit.fairness import BEYOND_DOUBT, groups
from reroll.audit.findings import Finding, not_run
from reroll.audit.samples import Array, Sample

LAGS = (1, 2, 3, 4)
MIN_COUNT_PER_CELL, MIN_ROLLS = 10, 40
DUEL_ROUNDS = 10_000


def _views(sample: Sample, count: int) -> Iterator[tuple[str, Array]]:
    """The rolls in at most `count` classes: by size and, since low bits are often the weak ones, by remainder."""
    shares = sample.counts / len(sample.symbols)
    yield "", groups(shares, count).astype(np.uint8)[sample.symbols]
    if len(shares) > count and sample.is_even:
        modulus = 1 << (count.bit_length() - 1)
        yield f" modulo {modulus}", (sample.symbols % modulus).astype(np.uint8)


def independence(before: Array, after: Array) -> float | None:
    """Pearson's test. It is None if some pair is too rare for it."""
    width = int(after.max()) + 1
    table = np.bincount(before.astype(np.int32) * width + after, minlength=(int(before.max()) + 1) * width).reshape(
        -1, width
    )
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    if min(table.shape) < 2 or expected.min() < MIN_COUNT_PER_CELL / 2:
        return None
    return chi_square(((table - expected) ** 2 / expected).sum(), (table.shape[0] - 1) * (table.shape[1] - 1))


def serial(sample: Sample) -> Finding:
    symbols, total = sample.symbols, len(sample.symbols)
    if total < MIN_ROLLS:
        return not_run("serial dependence", f"It needs {MIN_ROLLS} rolls.")
    counts = sample.counts.astype(float)
    repeats, chance = int((symbols[1:] == symbols[:-1]).sum()), float(counts @ (counts - 1)) / total / (total - 1)
    repeating = f"A roll equals the one before {repeats:,} times, against {chance * (total - 1):,.1f} expected."
    found = [(_repeats_p(repeats, counts, chance), repeating)]
    for view, classes in _views(sample, min(math.isqrt(total // MIN_COUNT_PER_CELL), 64)):
        for lag in LAGS:
            if (p_value := independence(classes[:-lag], classes[lag:])) is not None:
                found.append((p_value, f"A roll{view} depends on the one {lag} before it."))
    for view, classes in (
        _views(sample, min(count, 16)) if (count := int((total / MIN_COUNT_PER_CELL) ** (1 / 3))) > 1 else ()
    ):
        if (p_value := independence(classes[:-2] * 16 + classes[1:-1], classes[2:])) is not None:
            found.append((p_value, f"A roll{view} depends on the two before it."))
    never_repeats = repeats == 0 and found[0][0] < BEYOND_DOUBT
    p_value, text = min(found)
    p_value = min(p_value * len(found), 1)
    finding = Finding("serial dependence", p_value, text if p_value < 0.001 else repeating)
    if never_repeats:
        finding.fault, finding.is_diagnosis = "it never repeats the last roll", True
    elif text == repeating:
        finding.fault = f"it repeats the last roll too {'often' if repeats > chance * total else 'seldom'}"
    return finding


def _repeats_p(repeats: int, counts: Array, chance: float) -> float:
    """The p-value of the number of repeats.

    With uneven faces repeats cluster, so the variance is corrected for that.
    """
    total, shares = counts.sum(), counts / counts.sum()
    spread = 1 + 2 * max(float((shares**3).sum() - (shares**2).sum() ** 2), 0) / max(chance * (1 - chance), 1e-12)
    return either_way(round(repeats / spread), round((total - 1) / spread), chance)


def pairs_of(sample: Sample) -> Array:
    """The place of the first die in each throw of exactly two."""
    if sample.throws is None:
        return np.zeros(0, int)
    starts = np.flatnonzero(np.r_[True, np.diff(sample.throws) != 0])
    return np.asarray(starts[np.diff(starts, append=len(sample.throws)) == 2])


def doubles(sample: Sample, chances: Array) -> Finding:
    firsts, chance = pairs_of(sample), float(chances @ chances)
    count = int((sample.symbols[firsts] == sample.symbols[firsts + 1]).sum())
    text = f"{count:,} of {len(firsts):,} throws of two dice are doubles, against {chance * len(firsts):,.1f} expected."
    fault = f"it throws too {'many' if count > chance * len(firsts) else 'few'} doubles"
    return Finding("doubles", either_way(count, len(firsts), chance), text, fault=fault)


def duel(sample: Sample, chances: Array) -> tuple[Finding, Duel | None]:
    total, size = min(len(sample.symbols), DUEL_ROUNDS), len(chances)
    if total < MIN_ROLLS:
        return not_run("duel", f"It needs {MIN_ROLLS} rolls."), None
    move_of = np.arange(size) % (size if size <= MAX_MOVES else 4) if sample.is_even else groups(chances, MAX_MOVES)
    by_move = np.bincount(move_of, chances)
    if len(by_move) < 2 or by_move.max() > 1 - 1e-12:
        return not_run("duel", "Nearly every roll is the same."), None
    game, expected = Duel(len(by_move)), 0.0
    for move in move_of[sample.symbols[:total]].tolist():
        expected += by_move[game.expected]
        game.play(move)
    # Hoeffding's bound holds although each guess depends on the rolls so far.
    share, chance = game.hits / total, expected / total
    pairs = ((share, chance), (1 - share, 1 - chance))
    p_value = math.exp(-total * sum(a * math.log(a / max(b, 1e-300)) for a, b in pairs if a)) if share > chance else 1.0
    what = "rolls" if len(by_move) == size else "rolls' remainders by 4" if sample.is_even else "rolls' groups"
    text = f"A predictor guesses {share:.1%} of {total:,} {what}, where chance gives {chance:.1%}."
    return Finding("duel", p_value, text, details={"accuracy": share, "by_chance": chance, "rounds": total}), game
