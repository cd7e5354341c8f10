"""An audit as a picture: the faces, the pairs and the streaks, each beside what chance gives."""

import math
import textwrap
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from reroll.audit.api import Audit
from reroll.audit.charts import CHANCE, SEEN, figure_of, save_figure, svg_of
from reroll.audit.fairness import groups
from reroll.audit.samples import Array, Sample
from reroll.audit.streaks import run_lengths
from reroll.errors import shorten

LETTERS_ACROSS = 24  # labels with more letters in all than this are slanted, so as not to overlap
MAX_TICKS, MAX_LABEL = 8, 10  # labels on an axis, and characters in each
MANY_FACES = 30  # from here on the dots are smaller
MIN_CLASSES, MAX_CLASSES, ROLLS_PER_CELL = 8, 32, 10  # of the chart of pairs
MAX_DEVIATIONS = 6  # the ends of its scale of colours, which chance hardly ever reaches
MAX_STREAK = 1000  # the curve of expected streaks ends here


def charts(result: Audit) -> dict[str, str]:
    """The picture's parts, each as SVG under its title."""
    figures = [figure_of((4, 3.3), [part]) for part in _parts(result.sample)]
    return {figure.axes[0].get_title(): svg_of(figure) for figure in figures}


def save_picture(result: Audit, path: str | Path) -> None:
    title = textwrap.fill(f"{result.verdict}: {result.summary}", 130)
    save_figure(figure_of((12, 4.4), _parts(result.sample), title), path)


def _parts(sample: Sample) -> list[Callable[[Axes], None]]:
    draws = (_faces, _pairs, _streaks) if sample.tally is None else (_faces,)
    return [partial(draw, sample=sample) for draw in draws]


def _label_across(axes: Axes, places: Array, labels: list[str]) -> None:
    are_crowded = len(labels) * max(map(len, labels)) > LETTERS_ACROSS
    axes.set_xticks(places, labels, rotation=45 if are_crowded else 0, ha="right" if are_crowded else "center")


def _label(sample: Sample, face: int) -> str:
    """A face's name on an axis. A mixed log's scores go by their bare numbers."""
    return str(face + 1) if sample.is_pooled else shorten(sample.faces[face], MAX_LABEL)


def _faces(axes: Axes, sample: Sample) -> None:
    """Each face's count, over a band of two standard deviations around what is expected."""
    places, expected = np.arange(len(sample.faces)), sample.chances * sample.total
    spread, edges = 2 * np.sqrt(expected * (1 - sample.chances)), np.arange(len(sample.faces) + 1) - 0.5
    axes.stairs(
        expected + spread,
        edges,
        baseline=expected - spread,
        fill=True,
        color=CHANCE,
        alpha=0.3,
        label="19 in 20 by chance",
    )
    axes.plot(places, sample.counts, "o", color=SEEN, markersize=6 if len(places) < MANY_FACES else 2.5, label="seen")
    shown = places[:: math.ceil(len(places) / MAX_TICKS)]
    _label_across(axes, shown, [_label(sample, place) for place in shown])
    axes.set(title="How often each face came", ylabel="rolls")
    axes.use_sticky_edges = False
    axes.margins(y=0.25)
    axes.legend(loc="upper right", ncols=2, fontsize="small")


def _pairs(axes: Axes, sample: Sample) -> None:
    """A heat map of how much more often each face followed each other than it would by chance."""
    group = groups(
        sample.chances, int(np.clip(np.sqrt(len(sample.symbols) / ROLLS_PER_CELL), MIN_CLASSES, MAX_CLASSES))
    )
    classes, size = group[sample.symbols], int(group.max()) + 1
    table = np.bincount(classes[1:] * size + classes[:-1], minlength=size * size).reshape(size, size)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1)
    deviations = (table - expected) / np.sqrt(np.maximum(expected, 1))
    image = axes.imshow(deviations, "RdBu_r", vmin=-MAX_DEVIATIONS, vmax=MAX_DEVIATIONS, origin="lower")
    shown = np.arange(size)[:: math.ceil(size / MAX_TICKS)]
    suffix = "+" if size < len(group) else ""
    labels = [_label(sample, int(np.argmax(group == each))) + suffix for each in shown]
    axes.set(title="Which roll followed which", xlabel="a roll", ylabel="the next")
    _label_across(axes, shown, labels)
    axes.set_yticks(shown, labels)
    axes.figure.colorbar(image, ax=axes, label="standard deviations from chance", shrink=0.8)


def _streaks(axes: Axes, sample: Sample) -> None:
    seen = np.bincount(run_lengths(sample.symbols)[1])
    lengths, shares = np.arange(1, min(len(seen) + 1, MAX_STREAK)), sample.counts[:, None] / len(sample.symbols)
    # A streak is a run of one face with another face at each end.
    expected = (len(sample.symbols) * shares**lengths * (1 - shares) ** 2).sum(axis=0)
    axes.plot(lengths, expected, color=CHANCE, label="by chance")
    axes.plot(np.flatnonzero(seen), seen[seen > 0], "o", color=SEEN, label="seen")
    axes.set(title="Streaks of one face", xlabel="length", ylabel="streaks", yscale="log", ylim=(0.2, 3 * seen.max()))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_minor_formatter("")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(fontsize="small")
