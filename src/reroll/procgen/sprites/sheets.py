"""Many sprites in one picture."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw

from reroll.errors import RerollError
from reroll.options import option
from reroll.procgen.pictures import MAX_PIXELS
from reroll.procgen.sprites.recipes import Sprite

BACKGROUND, LABEL = "#23262e", "#a9b0bf"
# These are in pixels. Pillow's default font fits a letter into 7 by 12.
_MARGIN, _LETTER_WIDTH, _LABEL_HEIGHT = 8, 7, 12
_USUAL_CELL, _MAX_USUAL_SCALE = 96, 8  # By default a sprite is enlarged to about 96 pixels, but at most 8 times.


def _checked_size(width: int, height: int) -> tuple[int, int]:
    if not 0 < width * height <= MAX_PIXELS:
        raise RerollError(
            f"The picture would be {width:,} by {height:,} pixels. Change {option('scale')}, or make fewer sprites."
        )
    return width, height


def _canvas(width: int, height: int, colour: str | int = 0) -> Image.Image:
    return Image.new("RGBA", _checked_size(width, height), colour)


def enlarged(picture: Image.Image, scale: int) -> Image.Image:
    return picture.resize(_checked_size(picture.width * scale, picture.height * scale), Image.Resampling.NEAREST)


def _cell(sprites: Sequence[Sprite], scale: int) -> tuple[int, int]:
    """Return the width and height that hold any of the sprites at this scale."""
    return max(each.picture.width for each in sprites) * scale, max(each.picture.height for each in sprites) * scale


def strip(sprites: Sequence[Sprite], scale: int = 1) -> Image.Image:
    """Put the sprites side by side with nothing between, as GameMaker imports the frames of an animation."""
    width, height = _cell(sprites, scale)
    picture = _canvas(width * len(sprites), height)
    for place, sprite in enumerate(sprites):
        picture.paste(enlarged(sprite.picture, scale), (place * width, 0))
    return picture


def contact_sheet(sprites: Sequence[Sprite], scale: int | None = None) -> Image.Image:
    """Put the sprites in a grid to choose from. Each is enlarged, and has its name below it."""
    side = max(_cell(sprites, 1))
    scale = scale or max(min(_USUAL_CELL // side, _MAX_USUAL_SCALE), 1)
    width, height = _cell(sprites, scale)
    label_width = _LETTER_WIDTH * max(len(each.name) for each in sprites)
    across = max(width, label_width) + 2 * _MARGIN
    down = height + 2 * _MARGIN + _LABEL_HEIGHT
    columns = math.ceil(math.sqrt(len(sprites) * 2))  # That makes about twice as many columns as rows.
    sheet = _canvas(min(columns, len(sprites)) * across, math.ceil(len(sprites) / columns) * down, BACKGROUND)
    for place, sprite in enumerate(sprites):
        row, column = divmod(place, columns)
        middle, top = column * across + across // 2, row * down + _MARGIN
        sheet.alpha_composite(enlarged(sprite.picture, scale), (middle - width // 2, top))
        pen = ImageDraw.Draw(sheet)
        pen.text((middle - pen.textlength(sprite.name) / 2, top + height + 3), sprite.name, LABEL)
    return sheet
