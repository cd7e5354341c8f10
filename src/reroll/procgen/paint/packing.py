"""Reads and writes the soft style's file. docs/paint.md gives the format, of which every weight here is a part.

One function, `_code`, does both jobs, so that they cannot disagree. It hands each field to a coder, and goes on with
the value that comes back. A writer returns the value that it was given. A reader ignores that, and returns the
file's.

The fields are packed into one long integer by asymmetric numeral systems (rANS), which wastes no byte. If
all values are equally likely, that is a number in mixed radix: a field of 3 out of 10 turns n into n * 10 + 3.

A reader runs `_code` on a blank painting. So which fields come, and their weights, may depend only on values that a
coder has returned, and never directly on the painting that is given.
"""

import math
from binascii import crc_hqx
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, product
from typing import Protocol

from reroll.errors import RerollError
from reroll.options import option
from reroll.procgen.paint.brush import STRENGTHS, Painting, Stroke

MARK, VERSION = 0xF0, 1
MAX_SIDE_PIXELS, MAX_BYTES, MAX_STROKES = 4096, 2**15, 2**14
_FRAME = 3  # bytes: the mark with the version, and a checksum
_END = 1  # the number before any field is put in
_BLANK = Painting(1, 1, 0, 4, (0,), [])  # A reader is given these, and ignores their values.
_BLANK_STROKE = Stroke(0, 0, 0, 0, 0, 0, 0)
_MONA_BYTES = 132


class _Coder(Protocol):
    def even(self, value: int, count: int) -> int:
        """Code one of `count` values, all equally likely."""

    def weighted(self, value: int, weights: Sequence[int]) -> int:
        """Code an index into the weights, each as likely as its weight says."""


class _Writer:
    """Notes each field's share of its total. `pack` puts them in last first, so that they come out in order."""

    def __init__(self) -> None:
        self.parts: list[tuple[int, int, int]] = []  # Each field is (start, width, total): its share of the total.

    def even(self, value: int, count: int) -> int:
        self.parts.append((value, 1, count))
        return value

    def weighted(self, value: int, weights: Sequence[int]) -> int:
        self.parts.append((sum(weights[:value]), weights[value], sum(weights)))
        return value


class _Reader:
    """Takes the fields out of the file's integer."""

    def __init__(self, number: int) -> None:
        self.number = number

    def even(self, value: int, count: int) -> int:
        self.number, value = divmod(self.number, count)
        return value

    def weighted(self, value: int, weights: Sequence[int]) -> int:
        starts = [0, *accumulate(weights)]
        place = self.even(0, starts[-1])
        value = bisect_right(starts, place) - 1
        self.number = self.number * weights[value] + place - starts[value]
        return value


def _count(coder: _Coder, count: int) -> int:
    """Code a count of strokes: its number of bits, and then the bits below the leading 1."""
    length = coder.weighted(count.bit_length(), [6, 3, 3, 3, 3, 2, 2, 2, *[1] * 7])
    if length == 0:
        return 0
    leading_bit = 1 << (length - 1)
    return leading_bit + coder.even(count - leading_bit, leading_bit)


def _gap(coder: _Coder, gap: int, unit: int) -> int:
    """Code a gap, as a count of whole units in unary and then the rest. That suits a mean of about four units."""
    units = 0
    while coder.weighted(int(gap >= (units + 1) * unit), (2, 7)):
        units += 1
        if units > 8 * MAX_STROKES:  # No level has so many units, so the file is damaged.
            raise ValueError
    return units * unit + coder.even(gap % unit, unit)


def _code(coder: _Coder, given: Painting) -> Painting:
    """Code a whole painting, and return the one that the coder's values describe."""
    painting = _code_header(coder, given)
    groups = defaultdict(list)
    for stroke in sorted(given.strokes):
        groups[stroke.plane, stroke.level].append(stroke)
    # Strengths are counted from the weakest. The low ones start as the likelier, and each use makes one likelier still.
    weakest = coder.even(min((stroke.strength for stroke in given.strokes), default=0), len(STRENGTHS))
    weights = [max(24 >> (step // 2), 1) for step in range(len(STRENGTHS) - weakest)]
    for plane, level in product(range(len(painting.ground)), painting.levels):
        rows, columns = painting.shape(level)
        strokes = groups[plane, level]
        count = _count(coder, len(strokes))
        unit = max(rows * columns // (4 * count + 4), 1)  # A quarter of the mean gap.
        place = 0  # The pixels are numbered row by row, and each stroke's place is its gap from the last.
        for number in range(count):
            stroke = strokes[number] if strokes else _BLANK_STROKE
            place += _gap(coder, stroke.y * columns + stroke.x - place, unit)
            seed = coder.even(stroke.seed, 1 << painting.seed_bits)
            strength = coder.weighted(stroke.strength - weakest, weights)
            weights[strength] += 6
            sign = 1 if coder.even(int(stroke.sign > 0), 2) else -1
            y, x = divmod(place, columns)
            painting.strokes.append(Stroke(plane, level, y, x, seed, weakest + strength, sign))
            if y >= rows or len(painting.strokes) > MAX_STROKES:
                raise ValueError
        weights = [(weight + 1) // 2 for weight in weights]  # The next level's strengths may differ, so these fade.
    return painting


def _code_header(coder: _Coder, given: Painting) -> Painting:
    """Code all but the strokes, and return a painting that has none yet."""
    width = 1 + coder.even(given.width - 1, MAX_SIDE_PIXELS)
    height = 1 + coder.even(given.height - 1, MAX_SIDE_PIXELS)
    zoom = coder.even(given.zoom, 8)
    seed_bits = 4 + coder.even(given.seed_bits - 4, 8)
    has_colour = coder.even(int(len(given.ground) == 3), 2)
    offsets = (0, 128, 128) if has_colour else (0,)  # The two colour differences have a sign.
    values = (*given.ground, 0, 0)  # A reader's blank painting has only one plane.
    ground = tuple(coder.even(value + offset, 256) - offset for value, offset in zip(values, offsets, strict=False))
    return Painting(width, height, zoom, seed_bits, ground, [])


def _parts(painting: Painting) -> list[tuple[int, int, int]]:
    writer = _Writer()
    _code(writer, painting)
    return writer.parts


def bits_of(painting: Painting) -> float:
    """Return about the file's size in bits, without packing it."""
    return 8 * _FRAME + 2 + sum(math.log2(total / width) for _, width, total in _parts(painting))


def pack(painting: Painting) -> bytes:
    number = _END
    for start, width, total in reversed(_parts(painting)):
        whole, rest = divmod(number, width)
        number = whole * total + start + rest
    body = number.to_bytes((number.bit_length() + 7) // 8)
    return bytes([MARK | VERSION]) + crc_hqx(body, 0xFFFF).to_bytes(2) + body


def unpack(data: bytes) -> Painting:
    try:
        if not _FRAME < len(data) <= MAX_BYTES or (data[0] & MARK) != MARK or data[0] == MARK:
            raise ValueError
        if crc_hqx(data[_FRAME:], 0xFFFF) != int.from_bytes(data[1:_FRAME]):
            raise ValueError
        if data[0] != (MARK | VERSION):
            raise RerollError("This painting comes from a later version of Reroll. Upgrade to open it.")
        reader = _Reader(int.from_bytes(data[_FRAME:]))
        painting = _code(reader, _BLANK)
        if reader.number != _END:
            raise ValueError
    except ValueError:
        hint = f" If it is a Mona painting, add {option('style')} mona." if len(data) == _MONA_BYTES else ""
        raise RerollError(f"This is not a painting of Reroll's, or it is cut off or damaged.{hint}") from None
    return painting
