"""Hits and misses that each have a chance of their own, as a tactics game shows it."""

from itertools import product

import numpy as np

from reroll.audit.fairness import BEYOND_DOUBT, CLEAR, MIN_EXPECTED
from reroll.audit.findings import Finding, corrected, not_run
from reroll.audit.samples import Array, Sample
from reroll.audit.sums import sum_either_way

MIN_VARIANCE = MIN_EXPECTED  # of the number of hits. Shots that are nearly certain tell little, however many they are
MIN_ROLLS = 20  # to test what follows a streak
STREAKS = (1, 2, 3, 5)  # the lengths that are tried
DIGITS = 4  # chances that agree this far are one kind of shot, which keeps the sums quick
LEAST_CHANCE = 1e-3  # a chance that has been shifted stays this far from 0 and 1
MISS, HIT = 0, 1  # the faces
_BANDS = ((0, 0.25), (0.25, 0.5), (0.5, 0.75), (0.75, 0.9), (0.9, 1))  # of chances, each tested apart


def _p_value(hits: Array, chances: Array, signs: Array | None = None) -> float:
    """The two-sided p-value of the number of hits. With `signs`, each hit counts as 1 or as -1."""
    signs = np.ones(len(hits)) if signs is None else signs
    # One number stands for a shot's sign and chance. The 1 keeps the sign of a chance of 0.
    kinds, tries = np.unique(signs * (1 + chances.round(DIGITS)), return_counts=True)
    chance = np.abs(kinds) - 1
    values = np.c_[np.zeros(len(kinds)), np.sign(kinds)]  # of a miss and of a hit
    return sum_either_way(float(hits @ signs), values, np.c_[1 - chance, chance], tries, 1)


def _rate(hits: Array, chances: Array) -> str:
    return f"{hits.sum():,} of {len(hits):,} hit ({hits.mean():.1%}), where their chances give {chances.mean():.1%}"


def hit_rate(sample: Sample) -> Finding:
    """Test the number of hits against the sum of their chances."""
    hits, chances = sample.symbols, sample.hit_chances
    assert chances is not None
    if impossible := int((hits == 1 - chances).sum()):
        text = f"{impossible:,} rolls missed at a chance of 100%, or hit at 0%."
        return Finding(
            "fairness", 0.0, text, fault="its results contradict a chance of 100% or 0%, which may be rounded"
        )
    p_value = _p_value(hits, chances)
    if chances @ (1 - chances) < MIN_VARIANCE and p_value > BEYOND_DOUBT:
        return not_run("fairness", "It needs more rolls whose result is in doubt.")
    fault = f"it hits {'more' if hits.mean() > chances.mean() else 'less'} often than it says"
    details = {"hits": int(hits.sum()), "expected": float(chances.sum())}
    return Finding("fairness", p_value, f"{_rate(hits, chances)}.", details=details, fault=fault)


def calibration(sample: Sample) -> Finding:
    """Does each chance mean what it says? Some games hit more often above 50%, and less often below."""
    hits, chances = sample.symbols, sample.hit_chances
    assert chances is not None
    found = []
    for low, high in _BANDS:
        inside = (low < chances) & (chances <= high)
        if inside.any():
            text = f"Above {low:.0%} and up to {high:.0%}, {_rate(hits[inside], chances[inside])}."
            found.append((_p_value(hits[inside], chances[inside]), text))
    if len(found) < 2:
        return not_run("calibration", "It needs both high and low chances.")
    p_value, text = min(found)
    # Hits count for at high chances and against at low ones, so that a bend in both directions adds up.
    signs = np.where(chances > 0.5, 1, -1)
    p_of_bend = _p_value(hits, chances, signs)
    luck_when_high, luck_when_low = (float((hits - chances)[signs == sign].sum()) for sign in (1, -1))
    if p_of_bend < max(p_value, BEYOND_DOUBT) and luck_when_high > 0 > luck_when_low:
        fault = "high chances hit more often than they say, and low ones less often"
    else:
        fault = "some chances do not mean what they say"
    return Finding("calibration", corrected(min(p_value, p_of_bend), len(found) + 1), text, fault=fault)


def after_streaks(sample: Sample) -> Finding:
    """Test the rolls that follow a streak of hits or misses. A clear bias in all rolls is taken out first."""
    hits, chances = sample.symbols, sample.hit_chances
    assert chances is not None
    odds = chances
    if _p_value(hits, chances) < CLEAR:
        odds = np.clip(chances + hits.mean() - chances.mean(), LEAST_CHANCE, 1 - LEAST_CHANCE)
    found = []
    for face, length in product((MISS, HIT), STREAKS):
        so_far = np.r_[0, np.cumsum(hits[:-1] == face)]
        places = length + np.flatnonzero(so_far[length:] - so_far[:-length] == length)  # the rolls after such a streak
        if len(places):
            streak = f"a {sample.faces[face]}" if length == 1 else f"{length} {('misses', 'hits')[face]} in a row"
            way = "likelier" if hits[places].mean() > odds[places].mean() else "less likely"
            text = f"After {streak}, {_rate(hits[places], chances[places])}."
            found.append((_p_value(hits[places], odds[places]), text, f"a hit is {way} after {streak}"))
    if len(hits) < MIN_ROLLS or not found:
        return not_run("pity timer", f"It needs {MIN_ROLLS} rolls.")
    p_value, text, fault = min(found)
    return Finding("pity timer", corrected(p_value, len(found)), text, fault=fault)
