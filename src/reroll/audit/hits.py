"""Hits and misses that each have a chance of their own, as a tactics game shows it."""

import numpy as np

from reroll.audit.fairness import BEYOND_DOUBT
from reroll.audit.findings import Finding, not_run
from reroll.audit.samples import Array, Sample
from reroll.audit.sums import sum_either_way

MIN_VARIANCE = 5  # of the number of hits
_BANDS = ((0, 0.25), (0.25, 0.5), (0.5, 0.75), (0.75, 0.9), (0.9, 1))


def _p_value(hits: Array, chances: Array, signs: Array | None = None) -> float:
    """For the number of hits, each counted with its sign."""
    signs = np.ones(len(hits)) if signs is None else signs
    kinds, tries = np.unique(signs * (1 + chances.round(4)), return_counts=True)
    values, chance = np.c_[np.zeros(len(kinds)), np.sign(kinds)], np.abs(kinds) - 1
    return sum_either_way(float(hits @ signs), values, np.c_[1 - chance, chance], tries, 1)


def _rate(hits: Array, chances: Array) -> str:
    return f"{hits.sum():,} of {len(hits):,} hit ({hits.mean():.1%}), where their chances give {chances.mean():.1%}"


def hit_rate(sample: Sample) -> Finding:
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
    bands = [(low, high, (low < chances) & (chances <= high)) for low, high in _BANDS]
    found = [
        (
            _p_value(hits[inside], chances[inside]),
            f"Above {low:.0%} and up to {high:.0%}, {_rate(hits[inside], chances[inside])}.",
        )
        for low, high, inside in bands
        if inside.any()
    ]
    if len(found) < 2:
        return not_run("calibration", "It needs both high and low chances.")
    p_value, text = min(found)
    signs, fault = np.where(chances > 0.5, 1, -1), "some chances do not mean what they say"
    if (bent := _p_value(hits, chances, signs)) < max(p_value, BEYOND_DOUBT) and len(set(signs.tolist())) > 1:
        luck = [float((hits - chances)[signs == sign].sum()) for sign in (1, -1)]
        if luck[0] > 0 > luck[1]:
            fault = "high chances hit more often than they say, and low ones less often"
    return Finding("calibration", min(min(p_value, bent) * (len(found) + 1), 1), text, fault=fault)


def after_streaks(sample: Sample) -> Finding:
    """Each test compares the rolls after a streak with the others, so a bias in all of them does not count."""
    hits, chances = sample.symbols, sample.hit_chances
    assert chances is not None
    odds = (
        np.clip(chances + hits.mean() - chances.mean(), 1e-3, 1 - 1e-3) if _p_value(hits, chances) < 1e-3 else chances
    )
    found = []
    for face, length in ((face, length) for face in (0, 1) for length in (1, 2, 3, 5)):
        so_far = np.r_[0, np.cumsum(hits[:-1] == face)]
        places = length + np.flatnonzero(so_far[length:] - so_far[:-length] == length)
        if len(places):
            streak = f"a {sample.faces[face]}" if length == 1 else f"{length} {('misses', 'hits')[face]} in a row"
            way = "likelier" if hits[places].mean() > odds[places].mean() else "less likely"
            text = f"After {streak}, {_rate(hits[places], chances[places])}."
            found.append((_p_value(hits[places], odds[places]), text, f"a hit is {way} after {streak}"))
    if len(hits) < 20 or not found:
        return not_run("pity timer", "It needs 20 rolls.")
    p_value, text, fault = min(found)
    return Finding("pity timer", min(p_value * len(found), 1), text, fault=fault)
