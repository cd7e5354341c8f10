"""The odds in words, for the command line and the page alike."""

from reroll.odds import digits, tables
from reroll.odds.api import Varied
from reroll.odds.results import Odds
from reroll.options import option
from reroll.phrases import counted

FEW_HITS = 10  # with fewer, the ends of a share's 95% interval are over four times apart
OFF_NAMED = 10  # outcomes that a sentence lists as off
_TRUTHS = {"True", "False"}


def headline(result: Odds) -> str:
    if result.percentiles:
        cause = ", since ever rarer outcomes go on moving it" if result.mean is None else ""
        return f"Mean {digits.mean_of(result)}{cause}"
    if not result.outcomes.keys() <= _TRUTHS:
        return f"{counted(len(result.outcomes), 'outcome')}."
    if (hit := result.outcomes.get("True")) is None:
        if result.runs:
            return f"It never came in {counted(result.runs, 'run')}."
        return "It cannot come." if result.exact else "It did not come on any path that was walked."
    if result.unseen and hit.runs < FEW_HITS:
        return f"It came {counted(hit.runs, 'time')} in {counted(result.runs, 'run')}: too few hits to give its odds."
    rarity = digits.rarity_of(hit)
    return f"It comes {digits.share_of(hit)} of the time{f': {rarity}' if rarity else ''}."


def spread(result: Odds) -> list[str]:
    """The extremes and the percentiles, if the outcomes are numbers."""
    if not result.percentiles:
        return []
    (lowest, highest), seen = tables.extremes_of(result), " seen" if result.unseen else ""
    marks = [f"{percent}%: {value:,}" for percent, value in result.percentiles.items()]
    return [f"Lowest{seen}: {lowest}", *marks, f"highest{seen}: {highest}"]


def never_came(result: Odds) -> str | None:
    """Say how likely an outcome that the sample lacks could still be. Returns None for exact odds."""
    if not ((bound := result.unseen_at_most) and (missing := _TRUTHS - result.outcomes.keys())):
        return None
    is_a_test = len(missing) == 1 and len(result.outcomes) == 1
    what = f"{missing.pop()} never came, so it" if is_a_test else "An outcome that never came"
    return f"{what} has a chance of under {digits.upper_bound(bound)}, with 95% confidence."


def against_weights(result: Odds, has_range: bool) -> str:
    """Say whether the shares are as meant, for odds that were asked with weights."""
    if result.as_meant is None:
        cure = f"Leave out {option('seeds')}" if has_range else f"Give more {option('seconds')}"
        cause = "" if result.fair_range is False else f" from {counted(result.runs, 'seed')}"
        return f"Whether the shares are as meant is not known{cause}. {cure} to find out."
    if off := [text for text, each in result.outcomes.items() if each.is_off]:
        return f"Not as meant: {', '.join(off[:OFF_NAMED])}."
    if not result.runs:
        return "The shares are as meant."
    limit = "apart from the luck of the seeds" if result.exact else f"as far as {result.runs:,} seeds tell"
    return f"The shares are as meant, {limit}."


def basis_over(varied: Varied) -> str:
    """What the rows of a table over a parameter rest on."""
    results = list(varied.results.values())
    if doubtful := [each for each in results if each.fair_range is False or each.method == "sampled"]:
        return doubtful[0].basis
    if any(each.unseen for each in results):
        return "A row that gives its runs is from a sample, with 95% intervals."
    return "Exact." if varied.exact else "Exact but for the longest paths, whose chance is too small to show."


def columns_left_out(varied: Varied) -> str | None:
    outcomes = {text for each in varied.results.values() for text in each.outcomes}
    if tables.are_numbers(varied) or len(outcomes) <= tables.MAX_COLUMNS:
        return None
    return f"Those are the commonest of {counted(len(outcomes), 'outcome')}."
