"""An audit as a picture: the faces, the pairs and the streaks, each beside what chance gives."""

import io
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reroll import outputs
from reroll.audit.api import Audit
from reroll.audit.fairness import groups
from reroll.audit.samples import Sample
from reroll.audit.streaks import run_lengths
from reroll.errors import RerollError, shorten

SEEN, CHANCE = "#2f6db5", "#e08a1e"
_STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}


def charts(result: Audit) -> dict[str, bytes]:
    """The picture's three parts, each as a PNG under its title."""
    made = {}
    with rc_context(_STYLE):
        for draw in (_faces, _pairs, _streaks):
            figure = Figure((4, 3.3), layout="constrained")
            draw(axes := figure.subplots(), result.sample)
            figure.savefig(png := io.BytesIO(), dpi=160)
            made[axes.get_title()] = png.getvalue()
    return made


def check_picture_output(path: str | Path, *inputs: str | Path | None) -> None:
    outputs.check_writable(path, *inputs)
    if Path(path).suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"}:
        raise RerollError(f"Cannot write a picture as {path}. End the name in .png.")


def save_picture(result: Audit, path: str | Path) -> None:
    check_picture_output(path)
    with rc_context(_STYLE):
        figure = Figure((12, 4.4), layout="constrained")
        figure.suptitle(textwrap.fill(f"{result.verdict}: {result.summary}", 130))
        for draw, axes in zip((_faces, _pairs, _streaks), figure.subplots(1, 3), strict=True):
            draw(axes, result.sample)
        figure.savefig(data := io.BytesIO(), format=Path(path).suffix[1:].lower(), dpi=110)
    outputs.write_bytes(path, data.getvalue())


def _faces(axes: Axes, sample: Sample) -> None:
    places, expected = np.arange(len(sample.faces)), sample.chances * len(sample.symbols)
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
    axes.plot(places, sample.counts, "o", color=SEEN, markersize=6 if len(places) < 30 else 2.5, label="seen")
    shown = places[:: -(-len(places) // 8)]
    axes.set_xticks(shown, [shorten(sample.faces[place], 10) for place in shown])
    axes.set(title="How often each face came", ylabel="rolls")
    axes.use_sticky_edges = False
    axes.margins(y=0.25)
    axes.legend(loc="upper right", ncols=2, fontsize="small")


def _pairs(axes: Axes, sample: Sample) -> None:
    group = groups(sample.chances, int(np.clip(np.sqrt(len(sample.symbols) / 10), 8, 32)))
    classes, size = group[sample.symbols], int(group.max()) + 1
    table = np.bincount(classes[1:] * size + classes[:-1], minlength=size * size).reshape(size, size)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1)
    image = axes.imshow(
        (table - expected) / np.sqrt(np.maximum(expected, 1)), "RdBu_r", vmin=-6, vmax=6, origin="lower"
    )
    shown = np.arange(size)[:: -(-size // 8)]
    suffix = "+" if size < len(group) else ""
    labels = [shorten(sample.faces[int(np.argmax(group == each))], 10) + suffix for each in shown]
    axes.set(title="Which roll followed which", xlabel="a roll", ylabel="the next")
    axes.set_xticks(shown, labels)
    axes.set_yticks(shown, labels)
    axes.figure.colorbar(image, ax=axes, label="standard deviations from chance", shrink=0.8)


def _streaks(axes: Axes, sample: Sample) -> None:
    seen = np.bincount(run_lengths(sample.symbols)[1])
    lengths, shares = np.arange(1, min(len(seen) + 1, 1000)), sample.counts[:, None] / len(sample.symbols)
    expected = (len(sample.symbols) * shares**lengths * (1 - shares) ** 2).sum(axis=0)
    axes.plot(lengths, expected, color=CHANCE, label="by chance")
    axes.plot(np.flatnonzero(seen), seen[seen > 0], "o", color=SEEN, label="seen")
    axes.set(title="Streaks of one face", xlabel="length", ylabel="streaks", yscale="log", ylim=(0.2, 3 * seen.max()))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_minor_formatter("")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(fontsize="small")
