"""Runs a recipe for each seed, and turns what it returns into pictures.

A recipe is a module with a function `sprite(rng)` or `sprite(rng, width, height)`, and perhaps its usual `SIZE` as
(width, height). To add a built-in one, write such a module and list it in `BUILT_IN`.
"""

import inspect
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageColor

from reroll import files
from reroll.engines import EngineLike
from reroll.errors import RerollError, shorten
from reroll.procgen.distributions import DEFAULT_ENGINE, generator
from reroll.procgen.sprites import cactus, invader

Size = tuple[int, int]
Recipe = Callable[..., Any]  # What it returns is the user's, and `_picture` checks that.
BUILT_IN = {"invader": invader, "cactus": cactus}
MAX_SPRITES, MAX_SIDE_PIXELS, MAX_PIXELS = 10_000, 1024, 4_000_000
DEFAULT_SIZE = (16, 16)  # for a recipe that has no SIZE
_MIXER = 0x9E3779B97F4A7C15  # 2**64 divided by the golden ratio. Multiplying by it spreads a small number's bits.


class Sprite(NamedTuple):
    name: str  # its seed, or an invader's colour
    picture: Image.Image  # RGBA


def sprites(
    recipe: str | Path | Recipe, seeds: range, size: Size | None = None, engine: EngineLike = DEFAULT_ENGINE
) -> list[Sprite]:
    """Make a sprite for each seed. A recipe gives rows of colours, a NumPy array or a Pillow image."""
    function, usual_size = _load_recipe(recipe)
    count = len(seeds[: MAX_SPRITES + 1])  # The slice keeps `len` from overflowing on a huge range.
    size = _size_within_limits(size or usual_size, count)
    takes_size = len(inspect.signature(function).parameters) > 1
    made = []
    for seed in seeds:
        # The default engine's state is its seed, and small ones that are alike would start alike. So the seed is mixed,
        # after being made odd, which keeps seed 0 from giving the state 0.
        rng = generator((2 * seed + 1) * _MIXER % 2**64 if engine == DEFAULT_ENGINE else seed, engine)
        try:
            rows = function(rng, *size) if takes_size else function(rng)
        except Exception as error:
            raise RerollError(f"{files.describe_failure(error).rstrip('.')} (at seed {seed}).") from error
        name = str(seed)
        if function is invader.sprite:  # An invader is named by its colour, from which `of_colours` can make it again.
            colour = next((pixel for row in rows for pixel in row if pixel), "")
            name = colour.removeprefix("#").upper() or name
        picture = _picture(rows)
        _size_within_limits(picture.size, len(seeds))  # A recipe may ignore the size that it was given.
        made.append(Sprite(name, picture))
    return made


def of_colours(colours: Iterable[str], size: Size | None = None) -> list[Sprite]:
    """Make invaders, each from its colour alone, such as "FF8800"."""
    digits = [re.sub("^(#|0x)", "", colour.strip().lower()) for colour in colours]
    size = _size_within_limits(size or invader.SIZE, len(digits))
    for each in digits:
        if not re.fullmatch("[0-9a-f]{6}", each):
            raise RerollError(f'"{shorten(each)}" is not a colour. Give six hexadecimal digits, such as FF8800.')
    return [Sprite(each.upper(), _picture(invader.invader(int(each, 16), *size))) for each in digits]


def _load_recipe(recipe: str | Path | Recipe) -> tuple[Recipe, Size]:
    """Return a recipe's function, and its usual size."""
    if callable(recipe):
        return recipe, DEFAULT_SIZE
    if str(recipe).lower() not in BUILT_IN and not str(recipe).lower().endswith(".py"):
        raise RerollError(f'There is no recipe "{shorten(str(recipe))}". Give {", ".join(BUILT_IN)} or a Python file.')
    module = BUILT_IN.get(str(recipe).lower()) or files.run_file(recipe)
    if not callable(function := getattr(module, "sprite", None)):
        raise RerollError(f"{recipe} has no function `sprite(rng)`. Define one that returns rows of colours.")
    return function, getattr(module, "SIZE", DEFAULT_SIZE)


def _size_within_limits(size: Size, count: int) -> Size:
    """Return the size, or refuse it if this many such sprites would pass a limit."""
    if not (1 <= min(size) <= max(size) <= MAX_SIDE_PIXELS and 1 <= count <= MAX_SPRITES):
        raise RerollError(f"Make 1 to {MAX_SPRITES:,} sprites, of 1 to {MAX_SIDE_PIXELS:,} pixels a side.")
    if size[0] * size[1] * count > MAX_PIXELS:
        raise RerollError(f"Together the sprites have over {MAX_PIXELS:,} pixels. Make fewer at a time.")
    return size


def _picture(rows: Any) -> Image.Image:
    try:
        if isinstance(rows, Image.Image):
            return rows.convert("RGBA")
        pixels = [[_rgba(pixel) for pixel in row] for row in (rows.tolist() if isinstance(rows, np.ndarray) else rows)]
        channels = np.array(pixels, int)
        if channels.ndim != 3 or channels.shape[2] != 4 or not 0 <= channels.min() <= channels.max() <= 255:
            raise ValueError
    except (TypeError, ValueError, OverflowError):
        raise RerollError(
            "A recipe must return rows of equal length, or a Pillow image. A pixel is None, True, a name such as "
            '"#ff8800", or red, green, blue and perhaps alpha from 0 to 255.'
        ) from None
    return Image.fromarray(channels.astype(np.uint8))


def _rgba(pixel: Any) -> tuple[int, ...]:
    """Return a pixel's four channels. None and False are transparent, and True is white."""
    if pixel is None or pixel in (False, True):  # The numbers 0 and 1 equal these too.
        return (255, 255, 255, 255) if pixel else (0, 0, 0, 0)
    parts = ImageColor.getrgb(pixel) if isinstance(pixel, str) else pixel
    return (*parts, 255) if len(parts) == 3 else tuple(parts)
