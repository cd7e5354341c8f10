"""Reading and writing users' pictures."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from reroll import files, outputs
from reroll.errors import RerollError

MAX_BYTES, MAX_PIXELS = 256 * 2**20, 80_000_000
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "ICO", "TGA")  # none of which starts another program


def read_picture(path: str | Path) -> Image.Image:
    """Upright, with 8 bits a channel: L, LA, RGB or RGBA. Of an animation, the first frame."""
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
    if picture.mode[0] in "IF":  # Pillow's own conversion would clip these, and not scale them
        values = np.nan_to_num(np.asarray(picture, np.float32))
        scale = 255 if picture.mode == "F" and values.max() <= 1 else 1 if picture.mode == "F" else 1 / 257
        grey = Image.fromarray(np.clip(np.rint(values * scale), 0, 255).astype(np.uint8))
        if "transparency" in picture.info:
            grey.putalpha(Image.fromarray(values != picture.info["transparency"]))
        return grey
    colours = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    return picture.convert(f"{colours}A" if picture.has_transparency_data else colours)


def opaque(picture: Image.Image, background: str = "white") -> Image.Image:
    """L or RGB. A colour picture that is all grey becomes L."""
    if "A" in picture.mode:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, background), picture.convert("RGBA"))
    channels = np.asarray(picture.convert("RGB"))
    return picture.convert("L" if (channels == channels[..., :1]).all() else "RGB")


def format_named(path: str | Path) -> str | None:
    return Image.registered_extensions().get(Path(path).suffix.lower())


def _seen(picture: Image.Image) -> tuple[tuple[int, int], bytes]:
    """What can be seen of a picture, for comparing. The colour of a wholly transparent pixel is left out."""
    return picture.size, picture.convert("RGBA").convert("RGBa").tobytes()


def check_picture_output(path: str | Path, *inputs: str | Path | None) -> None:
    """Refuse, before the work starts, a path to which no picture can be written."""
    outputs.check_writable(path, *inputs)
    if format_named(path) not in Image.SAVE:
        raise RerollError(f"Cannot write a picture as {path}. End the name in .png.")


def encode_picture(picture: Image.Image, path: str | Path, exactly: bool = False) -> bytes:
    """Encode in the format that the name's ending says. `exactly` refuses a format that would change a pixel."""
    try:
        picture.save(data := io.BytesIO(), format_named(path) or "unknown", lossless=True, exact=True)
        is_changed = exactly and _seen(Image.open(data, formats=_FORMATS)) != _seen(picture)
    except (KeyError, OSError, ValueError):
        raise RerollError(f"Cannot write this picture as {path}. End the name in .png.") from None
    if is_changed:
        raise RerollError(f"The format of {path} would change the pixels. End the name in .png.")
    return data.getvalue()


def save_picture(picture: Image.Image, path: str | Path, exactly: bool = False) -> None:
    outputs.write_bytes(path, encode_picture(picture, path, exactly))
