"""Reading and writing users' pictures."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from reroll import files, outputs
from reroll.errors import RerollError

MAX_BYTES, MAX_PIXELS = 256 * 2**20, 80_000_000
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "ICO", "TGA")  # None of these starts another program.


def read_picture(path: str | Path) -> Image.Image:
    """Return the picture upright, in the mode L, LA, RGB or RGBA. Of an animation, return the first frame."""
    label, data = files.label(path), files.read_bytes(path, MAX_BYTES + 1)
    try:
        with warnings.catch_warnings(action="ignore"):
            opened = Image.open(io.BytesIO(data), formats=_FORMATS)
            if len(data) > MAX_BYTES or opened.width * opened.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            picture = ImageOps.exif_transpose(opened)
    except Image.DecompressionBombError:
        raise RerollError(f"{label} is over the limit of 80 million pixels or 256 MiB. Make it smaller.") from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise RerollError(f"{label} is not a whole picture. Give a PNG, JPEG, WebP, GIF, BMP or TIFF file.") from None
    if picture.mode.startswith(("I", "F")):
        return _deep_grey_as_bytes(picture)
    colours = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    return picture.convert(f"{colours}A" if picture.has_transparency_data else colours)


def _deep_grey_as_bytes(picture: Image.Image) -> Image.Image:
    """Scale a grey picture of 16-bit integers (mode I) or of reals (F) to 8 bits. Pillow would only clip it."""
    values = np.nan_to_num(np.asarray(picture, np.float32))
    scale = 255 / 65535
    if picture.mode == "F":  # Reals run from 0 to 1, or else from 0 to 255.
        scale = 255 if values.max() <= 1 else 1
    grey = Image.fromarray(np.clip(np.rint(values * scale), 0, 255).astype(np.uint8))
    if "transparency" in picture.info:
        grey.putalpha(Image.fromarray(values != picture.info["transparency"]))
    return grey


def opaque(picture: Image.Image, background: str = "white") -> Image.Image:
    """Put the picture on a background, and return it as RGB, or as L if it is all grey."""
    if "A" in picture.mode:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, background), picture.convert("RGBA"))
    channels = np.asarray(picture.convert("RGB"))
    return picture.convert("L" if (channels == channels[..., :1]).all() else "RGB")


def format_named(path: str | Path) -> str | None:
    """Return Pillow's name for the format that the path's ending stands for."""
    return Image.registered_extensions().get(Path(path).suffix.lower())


def _seen(picture: Image.Image) -> tuple[tuple[int, int], bytes]:
    """Return what can be seen of a picture, for comparing. A wholly transparent pixel's colour is left out."""
    return picture.size, picture.convert("RGBA").convert("RGBa").tobytes()


def check_picture_output(path: str | Path, *inputs: str | Path | None) -> None:
    """Refuse, before the work starts, a path to which no picture can be written."""
    outputs.check_writable(path, *inputs)
    if format_named(path) not in Image.SAVE:
        raise RerollError(f"Cannot write a picture as {path}. End the name in .png.")


def encode_picture(picture: Image.Image, path: str | Path, exactly: bool = False) -> bytes:
    """Encode in the format that the name's ending says. `exactly` refuses a format that would change a pixel."""
    data = io.BytesIO()
    try:
        picture.save(data, format_named(path) or "unknown", lossless=True, exact=True)
        is_changed = exactly and _seen(Image.open(data, formats=_FORMATS)) != _seen(picture)
    except (KeyError, OSError, ValueError):
        raise RerollError(f"Cannot write this picture as {path}. End the name in .png.") from None
    if is_changed:
        raise RerollError(f"The format of {path} would change the pixels. End the name in .png.")
    return data.getvalue()


def save_picture(picture: Image.Image, path: str | Path, exactly: bool = False) -> None:
    outputs.write_bytes(path, encode_picture(picture, path, exactly))
