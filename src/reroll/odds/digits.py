"""Shares and means as text. One from a sample gets only the digits that it has earned."""

import math

from reroll.odds.results import ROUNDING_ERROR, Odds, Outcome

SMALL = 1e-5  # a share below this would show few digits in four decimals of a percent
NEARLY_ALL = 1 - 5e-7  # A share from here up would be rounded to 100.0000%.
TINY = 1e-12  # A rarer share is "1 in" a number of over twelve digits, which is written with an exponent.
MIN_INVERTED = 1e-300  # The inverse of a share that is much smaller overflows a double.


def _decimals(margin: float) -> int:
    """Return how many decimals reach the margin's first digit: 2 for 0.03, and -1 for 40."""
    return -math.floor(math.log10(margin))


def _rounded(number: float, margin: float) -> str:
    return f"{round(number, _decimals(margin)):,.{max(_decimals(margin), 0)}f}"


def percent(share: float) -> str:
    """Write an exact share. It shows as 0% or 100% only if it is that, to within rounding."""
    if 0 < share < SMALL:
        return f"{100 * share:.2g}%"
    return ">99.9999%" if NEARLY_ALL <= share < 1 - ROUNDING_ERROR else f"{share:.4%}"


def share_of(outcome: Outcome) -> str:
    low, high = outcome.interval
    if outcome.runs and outcome.share == 1:
        return "100%"
    if low == high:
        return percent(outcome.share)
    # It has the digits that its interval earns, or more if it would otherwise be rounded to 0% or 100%.
    margin = min((high - low) / 2, outcome.share or 1, 1 - outcome.share or 1)
    return _rounded(100 * outcome.share, 100 * margin) + "%"


def interval_of(outcome: Outcome) -> str:
    """Write the 95% interval, rounded outward to a digit more than the share has."""
    low, high = outcome.interval
    margin_in_percent = 50 * (high - low)
    decimals = max(_decimals(margin_in_percent) + 1, 0)
    scale = 100 * 10**decimals
    ends = math.floor(low * scale), math.ceil(high * scale)
    return " to ".join(f"{end / 10**decimals:.{decimals}f}%" for end in ends)


def rarity_of(outcome: Outcome) -> str:
    """Write the share as "1 in 216", or as nothing if it is 0 or at least a half."""
    (low, high), share = outcome.interval, outcome.share
    if not 0 < share < 0.5:
        return ""
    if share < TINY:
        return f"1 in {1 / share:.1e}" if share > MIN_INVERTED else ""
    # An error of e in the share is one of e / share**2 in its inverse.
    margin = min((high - low) / 2, share) / share**2
    finest = 0.1 if share > 0.01 else 1  # Even an exact rarity gets a decimal only below 1 in 100.
    return f"1 in {_rounded(1 / share, max(margin, finest))}"


def mean_of(result: Odds) -> str:
    if result.mean is None:
        return "not known"
    margin = result.mean_interval[1] - result.mean if result.mean_interval else 0
    if not margin:
        # Rounding drops the noise of a sum that should be 0, and adding 0 turns -0.0 into 0.0.
        return f"{round(result.mean, 12) + 0:,.6g}" if abs(result.mean) < 1e6 else f"{result.mean:,.0f}"
    return f"{_rounded(result.mean, margin / 10)} +/- {_rounded(margin, margin / 10)}"


def upper_bound(chance: float) -> str:
    """Write a chance as a percentage, rounded up to two digits."""
    decimals = _decimals(100 * chance) + 1
    return f"{math.ceil(100 * chance * 10**decimals) / 10**decimals:.{max(decimals, 0)}f}%"
