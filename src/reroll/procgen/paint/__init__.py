"""Lossy compression in which each stroke is a seeded random walk, and encoding is a search for seeds."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from threadpoolctl import threadpool_limits

from reroll.errors import RerollError, shorten
from reroll.kinds import checks_kinds
from reroll.options import option
from reroll.procgen.paint import brush, mona, packing
from reroll.procgen.paint.timing import Clock
from reroll.procgen.pictures import opaque, read_picture
from reroll.search import Watcher

__all__ = ["Encoded", "decode", "encode"]

USUAL_BYTES, MIN_BYTES, USUAL_SECONDS = 3072, 20, 20.0
MASK_WEIGHT = 16  # An error counts this many times more where the mask is white than where it is black.

PictureLike = str | Path | Image.Image


@dataclass
class Encoded:
    data: bytes
    psnr: float  # in dB, against the picture at the painting's size, over all channels and without the mask
    size: tuple[int, int]
    interrupted: bool


def _is_mona(style: str) -> bool:
    """Whether the style is mona, and not soft. Any other style is an error."""
    if style.lower() not in ("soft", "mona"):
        raise RerollError(f'The style is soft or mona, and not "{shorten(style)}".')
    return style.lower() == "mona"


@checks_kinds
def decode(data: bytes, style: str = "soft") -> Image.Image:
    return mona.decode(data) if _is_mona(style) else brush.render(packing.unpack(data))


@checks_kinds
def encode(
    picture: PictureLike,
    budget: int | None = None,
    style: str = "soft",
    mask: PictureLike | None = None,
    seconds: float = USUAL_SECONDS,
    watcher: Watcher | None = None,
) -> Encoded:
    """The best painting of at most `budget` bytes that is found in the time. Ctrl-C ends the search early."""
    is_mona, watcher = _is_mona(style), watcher or Watcher()
    least = mona.LAYOUT.size if is_mona else MIN_BYTES
    if budget is not None and budget < least:
        raise RerollError(f"This style needs at least {least} bytes.")
    if not 0 < seconds < math.inf:
        raise RerollError(f"{option('seconds')} must be above 0.")
    budget = least if is_mona else min(budget or USUAL_BYTES, packing.MAX_BYTES)
    clock, original = Clock(seconds, watcher), _opened(picture, "white")
    mask_picture = Image.new("L", (1, 1)) if mask is None else _opened(mask, "black").convert("L")
    if is_mona:
        target = ImageOps.fit(original, (mona.WIDTH, mona.HEIGHT), Image.Resampling.LANCZOS).convert("RGB")
        mask_picture = ImageOps.fit(mask_picture.resize(original.size), target.size)
    else:
        target = original.copy()
        target.thumbnail((packing.MAX_SIDE_PIXELS, packing.MAX_SIDE_PIXELS))
    if target.size != original.size:
        watcher.note(f"The painting is {target.width} by {target.height}, so the picture is fitted to that.")
    weights = 1 + np.asarray(mask_picture.resize(target.size), np.float32) * np.float32((MASK_WEIGHT - 1) / 255)
    if is_mona:
        paintings = mona.encode(target, weights, clock)
    else:
        from reroll.procgen.paint import pursuit

        paintings = pursuit.encode(target, Image.fromarray(weights), budget, clock)
    # The products are small. On a busy machine, BLAS threads spend nearly all the time waiting for each other.
    with clock.hearing_ctrl_c(), threadpool_limits(1):
        _, data = min(paintings)  # The search runs here, and yields each painting with its error.
    is_well_short = len(data) < 0.9 * budget  # A finished painting may also leave a few bytes unused.
    if is_well_short and clock.elapsed > seconds:
        watcher.note(f"Time ran out with {len(data):,} of {budget:,} bytes used. Give it more {option('seconds')}.")
    return Encoded(data, psnr(target, decode(data, style)), target.size, clock.is_interrupted)


def _opened(picture: PictureLike, background: str) -> Image.Image:
    return opaque(picture.convert("RGBA") if isinstance(picture, Image.Image) else read_picture(picture), background)


def psnr(a: Image.Image, b: Image.Image) -> float:
    """Return the peak signal-to-noise ratio of two pictures, in dB."""
    error = np.mean((np.asarray(a, np.float32) - np.asarray(b, np.float32)) ** 2, dtype=float)
    return 10 * math.log10(255**2 / error) if error else math.inf
