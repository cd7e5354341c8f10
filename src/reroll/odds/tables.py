"""The odds as rows of text, with a heading first."""

from collections import Counter

from reroll.errors import shorten
from reroll.odds import digits
from reroll.odds.api import Varied
from reroll.odds.results import Odds, Outcome

BAR = 24  # characters in the bar of the commonest outcome
TAIL_SHARE = 1e-12  # Where paths were cut, an extreme that is rarer than this is only where the cut fell.
MAX_COLUMNS = 6  # of outcomes, in the table over a parameter
Table = list[list[str]]


def table_of(result: Odds, rows: dict[str, Outcome]) -> Table:
    """Return a row for each of `rows`, which are the outcomes or an abridgement. Empty columns are left out."""
    has_weights = any(each.meant is not None for each in rows.values())
    tails = {} if has_weights else result.tails(rows)
    most = max(each.share for each in rows.values())
    table = [["", "Share", "At least", "Count", "95% interval", "Rarity", "Meant", ""]]
    for text, each in rows.items():
        verdict = "OFF" if each.is_off else ""
        bar = "#" * round(BAR * each.share / most) if most else ""
        table.append(
            [
                shorten(text),
                digits.share_of(each),
                digits.share_of(tails[text]) if tails else "",
                f"{each.runs:,}" if result.unseen else "",
                digits.interval_of(each) if result.unseen else "",
                digits.rarity_of(each),
                "" if each.meant is None else digits.percent(each.meant),
                verdict if has_weights else bar,
            ]
        )
    columns = [column for column in zip(*table, strict=True) if any(column[1:])]
    return [list(row) for row in zip(*columns, strict=True)]


def extremes_of(result: Odds) -> tuple[str, str]:
    """The lowest and the highest number. Where a tail was cut, there is no saying how far it goes."""
    values = [each.value for each in result.outcomes.values() if not isinstance(each.value, str)]

    def written(value: float, further: str) -> str:
        goes_on = result.left_out is not None and result.outcomes[str(value)].share < TAIL_SHARE
        return f"{value:,} or {further}" if goes_on else f"{value:,}"

    return written(values[0], "less"), written(values[-1], "more")


def are_numbers(varied: Varied) -> bool:
    return all(result.percentiles for result in varied.results.values())


def main_outcomes(varied: Varied) -> list[str]:
    """Return the commonest outcomes over all values of the parameter.

    If they are True and False, only True is given.
    """
    totals: Counter[str] = Counter()
    for result in varied.results.values():
        totals.update({text: each.share for text, each in result.outcomes.items()})
    return ["True"] if totals.keys() <= {"True", "False"} else [text for text, _ in totals.most_common(MAX_COLUMNS)]


def outcome_in(result: Odds, text: str) -> Outcome:
    return result.outcomes.get(text) or result.absent(text)


def table_over(varied: Varied) -> Table:
    """A row for each value, with the statistics of numbers, or else the shares of the main outcomes."""
    has_numbers, names = are_numbers(varied), main_outcomes(varied)
    marks = ("5", "50", "95")
    table = [[varied.name, *(["Mean", "Lowest", "5%", "Median", "95%", "Highest"] if has_numbers else names), ""]]
    for value, result in varied.results.items():
        if has_numbers:
            lowest, highest = extremes_of(result)
            cells = [digits.mean_of(result), lowest, *(f"{result.percentiles[mark]:,}" for mark in marks), highest]
        else:
            cells = [_share_cell(result, outcome_in(result, name)) for name in names]
        table.append([str(value), *cells, f"from {result.runs:,} runs" if result.unseen else ""])
    return table


def _share_cell(result: Odds, outcome: Outcome) -> str:
    if not (bound := result.unseen_at_most):
        return digits.share_of(outcome)
    if not outcome.runs:
        return f"under {digits.upper_bound(bound)}"
    return f"{digits.share_of(outcome)} ({digits.interval_of(outcome)})"
