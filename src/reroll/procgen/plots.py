"""Pictures of distributions: points in space with their shadows, and histograms against the ideal curve.

A new distribution needs a row in `IDEALS`. If it gives vectors, `_is_vector` must know its name. The gallery has a
cloud and a histogram for each distribution, and its grid of 3 by 6 is full with the nine that there are.
"""

import io
from collections.abc import Callable
from math import comb
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.procgen.arrays import fill
from reroll.procgen.clouds import scaled_draw
from reroll.procgen.distributions import DISTRIBUTIONS, named
from reroll.procgen.exact import Array

DRAWS, GALLERY = "draws", "gallery"
MAX_POINTS, MAX_HISTOGRAM_VALUES = 200_000, 20_000_000
BINS = 60
SHADOWS = ("#e03131", "#2f9e44", "#1c6fe0")  # along x, y and z
GALLERY_POINTS, GALLERY_VALUES = 1200, 30_000  # The usual counts for each small cloud and histogram of the gallery.
USUAL_POINTS, USUAL_VALUES = 3000, 200_000  # The usual counts for a single cloud, and for a single histogram.
USUAL_TURN = (-55, 22)  # The azimuth and the elevation of the view, in degrees.
_STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}


def _sum_of_four(x: Array) -> Array:
    """Return the share of `bell` below x. It is the Irwin-Hall distribution of four values, moved to [-1, 1]."""
    return np.asarray(sum((-1) ** k * comb(4, k) * np.maximum(2 * x + 2 - k, 0) ** 4 for k in range(5)) / 24)


def _normal(x: Array) -> Array:
    from scipy.special import ndtr

    return np.asarray(ndtr(x))


# For each distribution, the range to show and the cumulative distribution function. For a vector, that is the function
# of its first coordinate.
IDEALS: dict[str, tuple[float, float, Callable[[Array], Array]]] = {
    "unsigned": (0, 1, lambda x: x),
    "signed": (-1, 1, lambda x: (x + 1) / 2),
    "triangular": (-1, 1, lambda x: 0.5 + x - x * abs(x) / 2),
    "gaussian": (-4, 4, _normal),
    "bell": (-1, 1, _sum_of_four),
    "in-circle": (-1, 1, lambda x: 0.5 + (x * np.sqrt(1 - x * x) + np.arcsin(x)) / np.pi),
    "on-circle": (-1, 1, lambda x: 0.5 + np.arcsin(x) / np.pi),
    "in-sphere": (-1, 1, lambda x: 0.5 + (3 * x - x**3) / 4),
    "on-sphere": (-1, 1, lambda x: (x + 1) / 2),
    DRAWS: (0, 1, lambda x: x),
}


def plot(
    name: str, rng: Engine, count: int | None = None, histogram: bool = False, turn: tuple[float, float] | None = None
) -> Image.Image:
    """Draw a distribution, the engine's own "draws", or a "gallery" of all. `turn` is an azimuth and an elevation."""
    name = name.lower() if name.lower() in (DRAWS, GALLERY) else named(name).__name__.replace("_", "-")
    most = MAX_HISTOGRAM_VALUES if histogram and name != GALLERY else MAX_POINTS
    if count is not None and not 1 <= count <= most:
        raise RerollError(f"The count must be from 1 to {most:,}.")
    with rc_context(_STYLE):
        if name == GALLERY:
            figure = Figure((15, 7.8), layout="constrained")
            for place, each in enumerate(DISTRIBUTIONS):
                _cloud(
                    figure.add_subplot(3, 6, 2 * place + 1, projection="3d"),
                    each,
                    rng,
                    count or GALLERY_POINTS,
                    turn,
                    is_small=True,
                )
                _histogram(figure.add_subplot(3, 6, 2 * place + 2), each, rng, GALLERY_VALUES, is_small=True)
        elif histogram:
            figure = Figure((7.5, 4.8), layout="constrained")
            _histogram(figure.add_subplot(), name, rng, count or USUAL_VALUES)
        else:
            figure = Figure((7.5, 7), layout="constrained")
            _cloud(figure.add_subplot(projection="3d"), name, rng, count or USUAL_POINTS, turn)
        data = io.BytesIO()
        figure.savefig(data, format="png", dpi=100)
    return Image.open(data).convert("RGB")


def _is_vector(name: str) -> bool:
    return name.endswith(("circle", "sphere"))


def _values(name: str, rng: Engine, count: int) -> Array:
    return fill(scaled_draw if name == DRAWS else name, rng, count)


def _cloud(
    axes: Any, name: str, rng: Engine, count: int, turn: tuple[float, float] | None, is_small: bool = False
) -> None:
    """Draw points with their shadows on three walls. Single values make a point three at a time."""
    is_vector = _is_vector(name)
    values = _values(name, rng, count if is_vector else 3 * count).reshape(count, -1)
    points = np.pad(values, ((0, 0), (0, 3 - values.shape[1])))  # A point of a circle gets z = 0.
    lo, hi, _ = IDEALS[name]
    near, far = lo - 0.45 * (hi - lo), hi + 0.45 * (hi - lo)  # room between the cloud and the walls
    azimuth, elevation = turn or USUAL_TURN
    # Each shadow falls on the wall that is behind the cloud from this point of view.
    facing = np.cos(np.radians(azimuth)), np.sin(np.radians(azimuth)), np.sin(np.radians(elevation))
    # More points than usual get smaller dots.
    style = {"s": (1.5 if is_small else 5) * min(1, (USUAL_POINTS / count) ** 0.5), "linewidths": 0}
    axes.computed_zorder = False
    for axis, colour in enumerate(SHADOWS):
        shadow = points.copy()
        shadow[:, axis] = near if facing[axis] >= 0 else far
        axes.scatter(*shadow.T, c=colour, alpha=0.4, depthshade=False, **style)
    axes.scatter(*points.T, c="#212529", **style)
    ticks = [] if is_small else [lo, (lo + hi) / 2, hi]
    axes.set(xlim=(near, far), ylim=(near, far), zlim=(near, far), xticks=ticks, yticks=ticks, zticks=ticks)
    axes.set_box_aspect((1, 1, 1), zoom=1.1 if is_small else 0.95)
    axes.set_proj_type("ortho")
    axes.view_init(elevation, azimuth)
    axes.set_title(name if is_small else f"{name}: {count:,} points from {rng.name}")
    if not is_small:
        axes.set(xlabel="x", ylabel="y", zlabel="z")


def _histogram(axes: Axes, name: str, rng: Engine, count: int, is_small: bool = False) -> None:
    lo, hi, share_below = IDEALS[name]
    first_coordinates = _values(name, rng, count).reshape(count, -1)[:, 0]
    counts, edges = np.histogram(first_coordinates, BINS // 2 if is_small else BINS, (lo, hi))
    density = counts / count / np.diff(edges)
    fine = np.linspace(lo, hi, 401)  # The ideal density is the slope of `share_below` between these points.
    axes.stairs(density, edges, fill=True, color="#91b8ee", label=f"{count:,} from {rng.name}")
    axes.plot((fine[1:] + fine[:-1]) / 2, np.diff(share_below(fine)) / np.diff(fine), color="#c2410c", label="ideal")
    axes.set(ylim=(0, 1.25 * density.max()), xticks=[lo, (lo + hi) / 2, hi])
    if is_small:
        axes.set(yticks=[], box_aspect=0.75)
    else:
        axes.set(title=f"{name}: its x" if _is_vector(name) else name, ylabel="density")
        axes.legend(loc="upper right", ncols=2, frameon=False)
