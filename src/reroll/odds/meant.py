"""Checking the odds against the weights that a designer meant."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from reroll.audit.chance import either_way
from reroll.audit.weights import chances_of, parse_weights
from reroll.errors import RerollError, shorten
from reroll.odds.results import MIN_RUNS, ROUNDING_ERROR, Odds
from reroll.options import option
from reroll.tables import NUMBER

ALARM = 0.001  # the chance that a right loot table is called wrong, over all of its outcomes
ROUNDING = 0.005  # of a share: a smaller difference from its weight is never a fault


def read_meant(weights: str) -> dict[str, float]:
    """Parse weights such as "common=70, rare=30" into each name's share."""
    names = [name for name, _ in parse_weights(weights)]
    if not all(names) or len(set(map(_canonical, names))) < len(names):
        raise RerollError(f'{option("weights")} needs each outcome by name, and once, as in "common=70, rare=30".')
    return dict(zip(names, chances_of(weights, names), strict=True))


def _canonical(text: str) -> str:
    """An outcome's name, however it is spelled: "(3.0, 'Axe')" is "3,axe"."""
    parts = "".join(character for character in text.lower() if character not in " '\"()").split(",")
    return ",".join(str(Fraction(part)) if NUMBER.fullmatch(part) else part for part in parts)


def against(result: Odds, meant: Mapping[str, float]) -> Odds:
    """Return the result with each outcome marked by its meant share, and by whether it is off.

    An outcome is off if it is more than rounding away from its weight and, if it was counted, a fair sample would
    seldom be so far away. That test is binomial, with Bonferroni's correction for the number of outcomes.
    """
    if not meant:
        return result
    written = {_canonical(text): text for text in result.outcomes}
    if not any(_canonical(name) in written for name in meant):
        known = shorten(", ".join(result.outcomes))
        raise RerollError(f"{option('weights')} names none of the outcomes, which are {known}.")
    shares = {written.get(_canonical(name), name): share for name, share in meant.items()}
    runs = result.runs
    outcomes = dict(result.outcomes)
    for name in shares:
        outcomes.setdefault(name, result.absent(name))
    for text, each in outcomes.items():
        share = shares.get(text, 0.0)
        tolerance = ROUNDING * min(share, 1 - share)
        if not runs:
            tolerance = max(tolerance, ROUNDING_ERROR * share)
        is_far = abs(each.share - share) > tolerance
        is_off = is_far and (not runs or either_way(each.runs, runs, share) * len(shares) < ALARM)
        outcomes[text] = each._replace(meant=share, is_off=is_off)
    as_meant = not any(each.is_off for each in outcomes.values())
    is_too_few = as_meant and not result.exact and 0 < runs < MIN_RUNS
    return replace(result, outcomes=outcomes, as_meant=None if is_too_few else as_meant)
