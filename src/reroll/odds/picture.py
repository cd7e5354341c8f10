"""The odds as a chart."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from reroll.audit.charts import CHANCE, SEEN, figure_of, save_figure, svg_of
from reroll.errors import shorten
from reroll.odds.api import Varied
from reroll.odds.results import Odds
from reroll.odds.tables import are_numbers, main_outcomes, outcome_in

MAX_BARS = 200  # of a histogram; more would be too thin to see
MAX_NAMES = 25  # of outcomes that get a labelled bar
MAX_LABEL = 30  # characters
MIN_HISTOGRAM_VALUES = 3  # Fewer numbers are shown as names are.


def chart(result: Odds | Varied) -> str:
    """Return the chart as SVG, small enough for its text to be read in a narrow window."""
    return svg_of(figure_of((4.8, 3), [lambda axes: _draw(axes, result)]))


def save_chart(result: Odds | Varied, path: str | Path) -> None:
    save_figure(figure_of((9, 4.8), [lambda axes: _draw(axes, result)]), path)


def _draw(axes: Axes, result: Odds | Varied) -> None:
    if isinstance(result, Varied):
        return _draw_varied(axes, result)
    title = result.engine
    if result.runs:
        unit = "seeds" if result.method == "seeds" else "runs"
        title += f": {'all ' if result.exact else ''}{result.runs:,} {unit}"
    axes.set_title(title)
    has_weights = any(each.meant is not None for each in result.outcomes.values())
    if not result.percentiles or has_weights or len(result.outcomes) < MIN_HISTOGRAM_VALUES:
        return _draw_bars(axes, result)
    return _draw_histogram(axes, result)


def _draw_varied(axes: Axes, varied: Varied) -> None:
    """Plot against the parameter: the mean and spread of numbers, or else the share of each main outcome."""
    results = list(varied.results.values())
    try:
        order, positions = zip(*sorted(enumerate(map(float, varied.results)), key=lambda pair: pair[1]), strict=True)
        results = [results[index] for index in order]
        axes.xaxis.set_major_locator(MaxNLocator(integer=all(place.is_integer() for place in positions)))
    except (TypeError, ValueError):  # the values are names
        positions = tuple(map(str, varied.results))
    if are_numbers(varied):
        low, median, high = ([float(each.percentiles[mark]) for each in results] for mark in ("5", "50", "95"))
        axes.fill_between(positions, low, high, color=SEEN, alpha=0.15, linewidth=0, label="5% to 95%")
        axes.plot(positions, np.array([each.mean for each in results], float), "o-", color=SEEN, label="mean")
        axes.plot(positions, median, "--", color=CHANCE, label="median")
    else:
        for name in main_outcomes(varied):
            outcomes = [outcome_in(result, name) for result in results]
            (line,) = axes.plot(positions, [each.share for each in outcomes], "o-", label=shorten(name, MAX_LABEL))
            low, high = ([each.interval[end] for each in outcomes] for end in (0, 1))
            axes.fill_between(positions, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(varied.name)
    axes.legend()


def _draw_bars(axes: Axes, result: Odds) -> None:
    shown = list(result.outcomes.items())[:MAX_NAMES]
    positions, shares = np.arange(len(shown)), np.array([each.share for _, each in shown])
    errors = np.abs(np.array([each.interval for _, each in shown]).T - shares)
    axes.barh(positions, shares, xerr=errors, color=SEEN, label="seen" if result.runs else "odds")
    if result.as_meant is not None:
        axes.plot([each.meant or 0 for _, each in shown], positions, "D", color=CHANCE, label="meant")
        axes.legend()
    axes.set_yticks(positions, [shorten(text, MAX_LABEL) for text, _ in shown])
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    if len(result.outcomes) > MAX_NAMES:
        axes.set_xlabel(f"the first {MAX_NAMES} of {len(result.outcomes):,} outcomes")


def _draw_histogram(axes: Axes, result: Odds) -> None:
    values, shares = np.array([(float(each.value), each.share) for each in result.outcomes.values()]).T
    low, high = (float(result.percentiles[percent]) for percent in ("1", "99"))
    # A jackpot would squeeze the rest, so values that lie beyond those percentiles by over twice their span are left
    # out.
    is_near = np.abs(values - np.clip(values, low, high)) <= 2 * (high - low)
    if 1 < is_near.sum() < len(values):
        far = values[~is_near]
        axes.set_xlabel(
            f"Not shown: {100 * shares[~is_near].sum():.2g}% of the outcomes, from {far[0]:,.6g} to {far[-1]:,.6g}"
        )
        values, shares = values[is_near], shares[is_near]
    step, extent = np.diff(values).min(), np.ptp(values)
    width = max(step * np.ceil(extent / step / MAX_BARS), extent / MAX_BARS)  # a whole number of steps, or bars flicker
    edges = values[0] - step / 2 + width * np.arange(int(extent / width) + 2)
    axes.stairs(np.histogram(values, edges, weights=shares)[0], edges, fill=True, color=SEEN)
    for name, style, place in (("mean", "-", result.mean), ("median", "--", result.percentiles["50"])):
        if place is not None:
            axes.axvline(place, color=CHANCE, linestyle=style, label=f"{name} {place:,.5g}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend()
