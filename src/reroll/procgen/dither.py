"""Triangular dithering: fewer bits, with an even hiss in place of bands or distortion."""

import io
import wave
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from reroll import files
from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.kinds import checks_kinds
from reroll.options import option
from reroll.procgen.arrays import fill
from reroll.procgen.distributions import triangular
from reroll.procgen.exact import Array

MAX_SOUND_BYTES = 256 * 2**20
_AT_ONCE = 2**21  # Values are dithered this many at a time, which bounds the memory for their reals.


@checks_kinds
def dither(values: Any, bits: int, rng: Engine, lo: float = 0.0, hi: float = 1.0) -> Array:
    """The level of each value from `lo` to `hi`, as a whole number below 2**bits.

    Away from the two ends, the error's mean is 0 and its power is the same, whatever the value.
    """
    if not 1 <= bits <= 31:
        raise RerollError(f"{option('bits')} must be from 1 to 31.")
    flat, top = np.ravel(values), 2**bits - 1
    levels = np.empty(len(flat), np.min_scalar_type(top))
    for first in range(0, len(flat), _AT_ONCE):
        scaled = (flat[first : first + _AT_ONCE].astype(float) - lo) * (top / (hi - lo))
        levels[first : first + _AT_ONCE] = np.clip(np.rint(scaled + fill(triangular, rng, len(scaled))), 0, top)
    return levels.reshape(np.shape(values))


def dither_picture(picture: Image.Image, bits: int, rng: Engine) -> Image.Image:
    """Each channel keeps 2**bits of its 256 values. Pure black, pure white and transparency stay as they are."""
    if not 1 <= bits <= 7:
        raise RerollError(f"For a picture, {option('bits')} must be from 1 to 7.")
    channels = np.atleast_3d(np.array(picture))
    colours = channels[..., :-1] if "A" in picture.mode else channels
    shades = np.rint(np.linspace(0, 255, 2**bits)).astype(np.uint8)
    np.copyto(colours, shades[dither(colours, bits, rng, 0, 255)], where=(colours > 0) & (colours < 255))
    return Image.fromarray(channels[..., 0] if picture.mode == "L" else channels)


def dither_sound(path: str | Path, bits: int, rng: Engine) -> bytes:
    """A WAV file with that many bits a sample, in the fewest bytes that hold them."""
    data = files.read_bytes(path, MAX_SOUND_BYTES + 1)
    try:
        with wave.open(io.BytesIO(data)) as sound:
            shape, frames = sound.getparams(), sound.readframes(sound.getnframes())
    except (wave.Error, EOFError, RuntimeError):
        raise RerollError(f"{files.label(path)} is not a WAV file of whole-number samples. Save it as PCM.") from None
    width = shape.sampwidth
    if len(data) > MAX_SOUND_BYTES or width > 4 or len(frames) != shape.nframes * shape.nchannels * width:
        raise RerollError(f"{files.label(path)} is cut off, or over the limit of 256 MiB or 32 bits a sample.")
    if not 1 <= bits < 8 * width:
        raise RerollError(f"For this sound, {option('bits')} must be from 1 to {8 * width - 1}.")
    # Each sample goes into the high bytes of an unsigned little-endian word of 32 bits.
    words = np.zeros((len(frames) // width, 4), np.uint8)
    words[:, 4 - width :] = np.frombuffer(frames, np.uint8).reshape(-1, width)
    _flip_signs(words, width)
    highest_word = 2**32 - 2 ** (32 - bits)  # The top level, once it is shifted back into the high bits.
    levels = dither(words.view("<u4"), bits, rng, 0, highest_word)
    words = (levels.astype("<u4") << np.uint32(32 - bits)).view(np.uint8)
    width = (bits + 7) // 8
    _flip_signs(words, width)
    result = io.BytesIO()
    with wave.open(result, "wb") as written:
        written.setparams(shape._replace(sampwidth=width))
        written.writeframes(words[:, 4 - width :].tobytes())
    return result.getvalue()


def _flip_signs(words: Array, width: int) -> None:
    """Convert between a WAV file's samples and unsigned ones, in place. Samples of over one byte have a sign."""
    if width > 1:
        words[:, 3] ^= 0x80
