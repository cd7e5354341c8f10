"""Many sprites in one picture."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw

from reroll.errors import RerollError
from reroll.options import option
from reroll.procgen.pictures import MAX_PIXELS
from reroll.procgen.sprites.recipes import Sprite

BACKGROUND, LABEL = "#23262e", "#a9b0bf"
_MARGIN, _LABEL_HEIGHT, _USUAL_CELL = 8, 12, 96


def _canvas(width: int, height: int, colour: str | int = 0) -> Image.Image:
    if not 0 < width * height <= MAX_PIXELS:
        raise RerollError(
            f"The picture would be {width:,} by {height:,} pixels. Change {option('scale')}, or make fewer sprites."
        )
    return Image.new("RGBA", (width, height), colour)


def enlarged(picture: Image.Image, scale: int) -> Image.Image:
    return picture.resize(_canvas(picture.width * scale, picture.height * scale).size, Image.Resampling.NEAREST)


def _cell(sprites: Sequence[Sprite], scale: int) -> tuple[int, int]:
    return max(each.picture.width for each in sprites) * scale, max(each.picture.height for each in sprites) * scale


def strip(sprites: Sequence[Sprite], scale: int = 1) -> Image.Image:
    """Frames side by side, with nothing between, as GameMaker imports them."""
    width, height = _cell(sprites, scale)
    picture = _canvas(width * len(sprites), height)
    for place, sprite in enumerate(sprites):
        picture.paste(enlarged(sprite.picture, scale), (place * width, 0))
    return picture


def contact_sheet(sprites: Sequence[Sprite], scale: int | None = None) -> Image.Image:
    """For choosing among them: each is enlarged, with its name below."""
    side = max(_cell(sprites, 1))
    scale = scale or max(min(_USUAL_CELL // side, 8), 1)
    width, height = _cell(sprites, scale)
    across, down = (
        max(width, 7 * max(len(each.name) for each in sprites)) + 2 * _MARGIN,
        height + 2 * _MARGIN + _LABEL_HEIGHT,
    )
    columns = math.ceil(math.sqrt(len(sprites) * 2))
    sheet = _canvas(min(columns, len(sprites)) * across, math.ceil(len(sprites) / columns) * down, BACKGROUND)
    for place, sprite in enumerate(sprites):
        middle, top = place % columns * across + across // 2, place // columns * down + _MARGIN
        sheet.alpha_composite(enlarged(sprite.picture, scale), (middle - width // 2, top))
        pen = ImageDraw.Draw(sheet)
        pen.text((middle - pen.textlength(sprite.name) / 2, top + height + 3), sprite.name, LABEL)
    return sheet
