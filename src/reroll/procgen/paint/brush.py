"""Defines the soft style's pixels: what a seed's stroke looks like, and how the strokes add up to a picture.

A painting has one plane if it is grey, and else three: brightness and two colour differences. Each plane is an image
pyramid. Rendering starts from the coarsest level, and again and again doubles the picture and adds the next level's
strokes.

All of it is in integers, so every machine gets the same pixels. Every number here is part of the file format: a
change to one alters the paintings that users have stored.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from reroll.arithmetic import ceil_div
from reroll.procgen.distributions import generator
from reroll.procgen.exact import Array

PATCH = 16  # A stroke's side, in pixels of its level.
UNIT = 1024  # The fixed-point 1. Each patch is scaled so that the root of its sum of squares is this.
STRENGTHS = tuple(4 * 7**step // 5**step for step in range(32))  # Each is about 1.4 times the last.
COLOURS = np.array([(1, 1, 1), (1, 0, -1), (1, -2, 1)])  # what each plane adds to red, green and blue
_FINE = 64  # A walk's positions are in these parts of a pixel.
_STEP = 48  # The length of a walk's step, in such parts.


class Stroke(NamedTuple):
    plane: int
    level: int  # its pixels are 2**level wide
    y: int
    x: int
    seed: int
    strength: int  # an index into STRENGTHS
    sign: int


class Painting(NamedTuple):
    width: int
    height: int
    zoom: int  # it is painted 2**zoom times smaller, and then enlarged
    seed_bits: int
    ground: tuple[int, ...]  # each plane's value under the strokes
    strokes: list[Stroke]

    def shape(self, level: int) -> tuple[int, int]:
        """Return the rows and columns of a level: the picture's, halved `zoom + level` times and rounded up."""
        scale = 2 ** (self.zoom + level)
        return ceil_div(self.height, scale), ceil_div(self.width, scale)

    @property
    def levels(self) -> range:
        """The levels that may have strokes. The coarsest is 4 to 8 pixels on its longer side."""
        return range(max(max(self.shape(0)).bit_length() - 2, 1))


@cache
def patch(seed: int) -> Array:
    """Return a seed's stroke: a short random walk, with a soft round dab at each step."""
    rng = generator((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)  # The product spreads a small seed over all the bits.

    def between(lo: int, hi: int) -> int:
        return lo + int(((rng.draw() >> 32) * (hi - lo + 1)) >> 32)

    radius = between(80, 210)
    is_two_sided = between(0, 2) == 0  # Such a brush is light on one side of the path and dark on the other.
    path = _walk(between)
    steps = len(path)
    # The arrays' axes are the step, the row and the column. The path is centred on the patch.
    xs, ys, dxs, dys = (np.array(column, np.int64)[:, None, None] for column in zip(*path, strict=True))
    grid = (np.arange(PATCH, dtype=np.int64) - PATCH // 2) * _FINE
    across, down = grid - xs + xs.sum() // steps, grid[:, None] - ys + ys.sum() // steps
    order = np.arange(steps, dtype=np.int64)[:, None, None]
    pressure = 2 + np.minimum(order, steps - 1 - order).clip(0, 3)  # The stroke fades in and out.
    dabs = np.maximum(radius**2 - across**2 - down**2, 0) ** 2 // 1024 * pressure
    if is_two_sided:
        sideways = (across * dys - down * dxs) // _FINE  # The cross product with the heading.
        dabs = dabs * sideways // _FINE
    values = dabs.sum(axis=0)
    norm = math.isqrt(sum(value * value for value in values.ravel().tolist()))
    return np.asarray((2 * UNIT * values // norm + 1) // 2, np.int32)  # UNIT * values / norm, rounded.


def _walk(between: Callable[[int, int], int]) -> list[tuple[int, int, int, int]]:
    """Return the x, y, dx and dy at each step of a walk that curls steadily and wobbles a little."""
    curl = between(-9, 9)
    steps = 1 + between(0, 18) * between(8, 16) // 16
    x = y = dx = dy = 0
    while not 10**2 < dx * dx + dy * dy < 64**2:  # A point of a ring has an unbiased direction.
        dx, dy = between(-64, 64), between(-64, 64)
    path = []
    for _ in range(steps):
        turn = between(-6, 6) + curl * abs(curl) // 9  # In about 64ths of a radian.
        dx, dy = 64 * dx - turn * dy, 64 * dy + turn * dx
        length = math.isqrt(dx * dx + dy * dy)
        dx, dy = (2 * _STEP * dx // length + 1) // 2, (2 * _STEP * dy // length + 1) // 2  # Scaled, and rounded.
        x, y = x + dx, y + dy
        path.append((x, y, dx, dy))
    return path


def placed(stroke: Stroke, shape: tuple[int, int]) -> tuple[slice, slice, Array]:
    """Return the rows and columns of its level that a stroke covers, and the part of its patch that falls there."""
    top, left = stroke.y - PATCH // 2, stroke.x - PATCH // 2
    rows, columns = slice(max(top, 0), min(top + PATCH, shape[0])), slice(max(left, 0), min(left + PATCH, shape[1]))
    part = patch(stroke.seed)[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
    return rows, columns, part


def doubled(values: Array, size: int) -> Array:
    """Upsample along the first axis, scaled by four: three parts of the nearer value and one of the further."""
    near = np.arange(size) // 2
    side = np.arange(size) % 2 * 2 - 1  # An even place lies toward the value before, and an odd one toward the next.
    further = np.clip(near + side, 0, len(values) - 1)
    return np.asarray(3 * values[near] + values[further])


def render(painting: Painting) -> Image.Image:
    groups: dict[tuple[int, int], list[Stroke]] = {}
    for stroke in painting.strokes:
        groups.setdefault((stroke.plane, stroke.level), []).append(stroke)
    channels = np.zeros((painting.height, painting.width, len(painting.ground)), np.int32)
    for plane, ground in enumerate(painting.ground):
        values = np.full(painting.shape(len(painting.levels)), ground * UNIT, np.int64)
        # The levels below 0 have no strokes, and only enlarge the painting to the picture's size.
        for level in reversed(range(-painting.zoom, len(painting.levels))):
            height, width = shape = painting.shape(level)
            values = (doubled(doubled(values, height).T, width).T + 8) >> 4  # Each axis scaled it by 4.
            for stroke in groups.get((plane, level), ()):
                rows, columns, part = placed(stroke, shape)
                values[rows, columns] += stroke.sign * ((STRENGTHS[stroke.strength] * part.astype(np.int64)) >> level)
        values = values.clip(-(2**26), 2**26).astype(np.int32)  # This leaves room to add the planes in 32 bits.
        for channel in range(len(painting.ground)):
            channels[..., channel] += values * int(COLOURS[plane, channel])
    pixels = np.clip((channels + UNIT // 2) // UNIT, 0, 255).astype(np.uint8)
    return Image.fromarray(pixels[..., 0] if len(painting.ground) == 1 else pixels)
