"""The soft style's file. docs/paint.md gives the format.

One function reads and writes it: it hands each field to a coder, and goes on with the value that comes back.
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
_BLANK = Painting(1, 1, 0, 4, (0,), [])


class _Coder(Protocol):
    def even(self, value: int, count: int) -> int:
        """Code one of `count` values, all equally likely."""

    def weighted(self, value: int, weights: Sequence[int]) -> int: ...


class _Writer:
    def __init__(self) -> None:
        self.parts: list[tuple[int, int, int]] = []  # each field's start and width in its total

    def even(self, value: int, count: int) -> int:
        self.parts.append((value, 1, count))
        return value

    def weighted(self, value: int, weights: Sequence[int]) -> int:
        self.parts.append((sum(weights[:value]), weights[value], sum(weights)))
        return value


class _Reader:
    """Asymmetric numeral systems on one long integer, which wastes no byte."""

    def __init__(self, number: int) -> None:
        self.number = number

    def even(self, value: int, count: int) -> int:
        self.number, value = divmod(self.number, count)
        return value

    def weighted(self, value: int, weights: Sequence[int]) -> int:
        starts = [0, *accumulate(weights)]
        value = bisect_right(starts, place := self.even(0, starts[-1])) - 1
        self.number = self.number * weights[value] + place - starts[value]
        return value


def _count(coder: _Coder, count: int) -> int:
    length = coder.weighted(count.bit_length(), [6, 3, 3, 3, 3, 2, 2, 2, *[1] * 7])
    return length and (1 << (length - 1)) + coder.even(count - (1 << (length - 1)), 1 << (length - 1))


def _gap(coder: _Coder, gap: int, unit: int) -> int:
    """Code a gap. Its distribution is roughly geometric, with a mean of four units."""
    units = 0
    while coder.weighted(int(gap >= (units + 1) * unit), (2, 7)):
        units += 1
        if units > 8 * MAX_STROKES:
            raise ValueError
    return units * unit + coder.even(gap % unit, unit)


def _code(coder: _Coder, given: Painting) -> Painting:
    width, height = (1 + coder.even(side - 1, MAX_SIDE_PIXELS) for side in given[:2])
    zoom, seed_bits = coder.even(given.zoom, 8), 4 + coder.even(given.seed_bits - 4, 8)
    offsets = (0, 128, 128)[: 1 + 2 * coder.even(len(given.ground) // 3, 2)]
    ground = tuple(
        coder.even(value + offset, 256) - offset for value, offset in zip((*given.ground, 0, 0), offsets, strict=False)
    )
    painting, groups = Painting(width, height, zoom, seed_bits, ground, []), defaultdict(list)
    for stroke in sorted(given.strokes):
        groups[stroke[:2]].append(stroke)
    weakest = coder.even(min((stroke.strength for stroke in given.strokes), default=0), len(STRENGTHS))
    weights = [max(24 >> (step // 2), 1) for step in range(len(STRENGTHS) - weakest)]
    for plane, level in product(range(len(ground)), painting.levels):
        (rows, columns), place = painting.shape(level), 0
        count = _count(coder, len(strokes := groups[plane, level]))
        for number in range(count):
            stroke = strokes[number] if strokes else Stroke(0, 0, 0, 0, 0, 0, 0)
            place += _gap(coder, stroke.y * columns + stroke.x - place, max(rows * columns // (4 * count + 4), 1))
            seed, strength = coder.even(stroke.seed, 1 << seed_bits), coder.weighted(stroke.strength - weakest, weights)
            weights[strength] += 6
            sign = 2 * coder.even(int(stroke.sign > 0), 2) - 1
            painting.strokes.append(Stroke(plane, level, *divmod(place, columns), seed, weakest + strength, sign))
            if place >= rows * columns or len(painting.strokes) > MAX_STROKES:
                raise ValueError
        weights = [(weight + 1) // 2 for weight in weights]  # the next level's may differ
    return painting


def _parts(painting: Painting) -> list[tuple[int, int, int]]:
    _code(writer := _Writer(), painting)
    return writer.parts


def bits_of(painting: Painting) -> float:
    """About the file's size."""
    return 8 * _FRAME + 2 + sum(math.log2(total / width) for _, width, total in _parts(painting))


def pack(painting: Painting) -> bytes:
    number = _END
    for start, width, total in reversed(_parts(painting)):
        whole, rest = divmod(number, width)
        number = whole * total + start + rest
    body = number.to_bytes(-(-number.bit_length() // 8))
    return bytes([MARK | VERSION]) + crc_hqx(body, 0xFFFF).to_bytes(2) + body


def unpack(data: bytes) -> Painting:
    try:
        if not _FRAME < len(data) <= MAX_BYTES or (data[0] & MARK) != MARK or data[0] == MARK:
            raise ValueError
        if crc_hqx(data[_FRAME:], 0xFFFF) != int.from_bytes(data[1:_FRAME]):
            raise ValueError
        if data[0] != (MARK | VERSION):
            raise RerollError("This painting comes from a later version of Reroll. Upgrade to open it.")
        painting = _code(reader := _Reader(int.from_bytes(data[_FRAME:])), _BLANK)
        if reader.number != _END:
            raise ValueError
    except ValueError:
        hint = f" If it is a Mona painting, add {option('style')} mona." if len(data) == 132 else ""
        raise RerollError(f"This is not a painting of Reroll's, or it is cut off or damaged.{hint}") from None
    return painting
