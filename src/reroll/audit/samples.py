"""What is audited: a sequence of faces, and how likely each should be."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from reroll import files
from reroll.audit.faces import FAMILIES
from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.tables import NUMBER
from reroll.typography import normalized

MAX_SYMBOLS = 2**24  # of raw bytes
MAX_ROLLS = 2_000_000
MAX_FACES, BINS = 1024, 256  # a wider range of values is put into bins
_EVEN = "all equally likely"
Array = np.ndarray[Any, Any]


@dataclass
class Sample:
    symbols: Array  # each roll's face, from 0
    faces: list[str]
    chances: Array
    described: str  # what the faces are, in words
    written: Sequence[str] = ()  # the first rolls as they were written, if they are numbers
    first: int | None = None  # the number on the first face, where each whole number has a face
    is_bytes: bool = False
    call: str | None = None
    odds: str = ""  # how likely they are, in words
    remark: str = ""
    counts: Array = field(init=False)

    def __post_init__(self) -> None:
        self.counts = np.bincount(self.symbols, minlength=len(self.faces))

    @property
    def assumed(self) -> str:
        """The null hypothesis that the rolls are tested against, in words."""
        return ", ".join(filter(None, (self.described, self.odds))) + (f" ({self.remark})" if self.remark else "")

    @property
    def is_even(self) -> bool:
        return bool(np.ptp(self.chances) < 1e-12)


def of_bytes(data: bytes) -> Sample:
    return Sample(
        np.frombuffer(data, np.uint8),
        list(map(str, range(256))),
        np.full(256, 1 / 256),
        "bytes",
        first=0,
        is_bytes=True,
    )


def read_bytes(path: str | Path, note: Callable[[str], None]) -> Sample:
    data = files.read_bytes(path, MAX_SYMBOLS + 1)
    if not data:
        raise RerollError(f"{files.label(path)} is empty.")
    if len(data) > MAX_SYMBOLS:
        note(f"Only the first {MAX_SYMBOLS >> 20} MiB are audited. For more, use PractRand.")
    return of_bytes(data[:MAX_SYMBOLS])


def of_cells(cells: Sequence[str], values: range | None, weights: str | None, place: Callable[[str], str]) -> Sample:
    """`place` says where a cell is, for a message."""
    distinct = list(dict.fromkeys(cells))
    words = [cell for cell in distinct if not NUMBER.fullmatch(cell)]
    if illegible := next((word for word in words if "\ufffd" in word), None):
        files.check_legible(illegible, place(illegible))
    numbers_at_top = sum(bool(NUMBER.fullmatch(cell.replace(",", "."))) for cell in cells[:99])
    if words and (values or 2 * len(words) <= len(distinct) or numbers_at_top > len(cells[:99]) / 2):
        hint = " If its comma is a decimal mark, write it as a point." if re.fullmatch(r"-?\d+,\d+", words[0]) else ""
        raise RerollError(f'{place(words[0])}: "{shorten(words[0])}" is not a number, as the other rolls are.{hint}')
    sample = _of_words(cells, distinct, weights, place) if words else _of_numbers(cells, distinct, values, place)
    if weights is not None:
        sample.chances = _chances(weights, sample.faces)
        sample.odds = "with the given weights"
    if len(sample.faces) < 2:
        raise RerollError(
            f"Every roll is {shorten(sample.faces[0])}. Say what else it could be, "
            f"with {option('values')} or {option('weights')}."
        )
    return sample


def _of_numbers(cells: Sequence[str], distinct: list[str], values: range | None, place: Callable[[str], str]) -> Sample:
    numbers = {cell: int(cell) if cell.lstrip("+-").isdigit() else float(cell) for cell in distinct}
    lowest, highest = min(numbers.values()), max(numbers.values())
    is_whole = all(number == int(number) for number in numbers.values())
    if values:
        first, last = values[0], values[-1]
    elif is_whole:
        first, last = int(lowest), int(highest)
        _refuse_an_outlier(cells, numbers, place)
    elif 0 <= lowest <= highest <= 1:
        first, last = 0, 1
    else:
        raise RerollError(f"The rolls are reals. Give their range, as in {option('values')} 0..100.")
    if outside := next((cell for cell, number in numbers.items() if not first <= number <= last), None):
        raise RerollError(f"{place(outside)}: {outside} is outside {option('values')} {first}..{last}.")
    sample = (_of_whole_numbers if is_whole else _of_reals)(cells, numbers, first, last)
    if is_whole and not values:
        sample.remark = f"the range that they span; {option('values')} sets another"
    return sample


def _refuse_an_outlier(cells: Sequence[str], numbers: dict[str, float], place: Callable[[str], str]) -> None:
    """Refuse a value far from all others. One typo would make all the faces between it and the rest look too rare."""
    ordered = sorted(set(numbers.values()))
    if len(ordered) < 3 or len(cells) <= 3 * len(ordered):
        return
    for end, rest in ((ordered[-1], ordered[:-1]), (ordered[0], ordered[1:])):
        cell, span = next(cell for cell, number in numbers.items() if number == end), rest[-1] - rest[0]
        is_far = ordered[-1] - ordered[0] > span + max(len(rest) / 2, 2)
        if is_far and span < 2 * len(rest) and cells.count(cell) < 3:
            cure = f"Correct it, or give {option('values')}."
            raise RerollError(f"{place(cell)}: {cell} is far from all other rolls. {cure}")


def _of_whole_numbers(cells: Sequence[str], numbers: dict[str, float], first: int, last: int) -> Sample:
    size = last - first + 1
    bins = size if size <= MAX_FACES else BINS
    symbols = np.fromiter(((int(numbers[cell]) - first) * bins // size for cell in cells), np.uint16, len(cells))
    edges = [first - (-size * i // bins) for i in range(bins + 1)]
    names = [str(a) if b == a + 1 else f"{a}..{b - 1}" for a, b in pairwise(edges)]
    chances = np.array([(b - a) / size for a, b in pairwise(edges)])
    written, described = [str(int(numbers[cell])) for cell in cells[:4000]], f"values from {first} to {last}"
    return Sample(symbols, names, chances, described, written, first if bins == size else None, odds=_EVEN)


def _of_reals(cells: Sequence[str], numbers: dict[str, float], first: int, last: int) -> Sample:
    """Ten bins end on round numbers, which suits reals that were rounded or cut."""
    step = (last - first) / 10
    unit = 10.0 ** -max(len(cell.lower().partition("e")[0].partition(".")[2]) for cell in numbers)
    if len(cells) * (unit / step) ** 2 > 20:
        raise RerollError(
            "The reals have too few digits for so many rolls: their rounding would show. Log more digits."
        )
    symbols = np.fromiter((min(int((numbers[cell] - first) / step + 1e-9), 9) for cell in cells), np.uint16, len(cells))
    names = [f"{first + i * step:g} to {first + (i + 1) * step:g}" for i in range(10)]
    return Sample(symbols, names, np.full(10, 0.1), f"reals from {first} to {last}", cells[:4000], odds=_EVEN)


def _of_words(cells: Sequence[str], distinct: list[str], weights: str | None, place: Callable[[str], str]) -> Sample:
    named = [
        part.partition("=")[0].strip().lower() for part in re.split("[,;]", normalized(weights or "")) if "=" in part
    ]
    lowered = {cell.lower() for cell in distinct}
    family = max(FAMILIES, key=lambda each: len(lowered & each.keys()))
    if named:
        code = {name: number for number, name in enumerate(named)}
    elif 10 * sum(cell.lower() in family for cell in cells[:1000]) >= 9 * len(cells[:1000]):
        code = family
    else:
        code = {name: number for number, name in enumerate(sorted(lowered))}
    names = list({number: name for name, number in reversed(code.items())}.values())[::-1]
    if odd := next(
        (cell for cell in distinct if cell.lower() not in code or cell in ("?", "-") or cell[0] == "#"), None
    ):
        raise RerollError(f'{place(odd)}: "{shorten(odd)}" is not one of the faces ({shorten(", ".join(names))}).')
    if len(names) > min(MAX_FACES, max(len(cells) // 2, 3)):
        raise RerollError(
            f'The values, such as "{shorten(distinct[0])}", seldom repeat, so they are no rolls. '
            f"Check {option('column')}."
        )
    face = {cell: code[cell.lower()] for cell in distinct}
    symbols = np.fromiter(map(face.__getitem__, cells), np.uint16, len(cells))
    remark = f"{option('weights')} sets other odds" if weights is None else ""
    chances = np.full(len(names), 1 / len(names))
    return Sample(symbols, names, chances, shorten(", ".join(names)), odds=_EVEN, remark=remark)


def _chances(weights: str, faces: list[str]) -> Array:
    parts = [part.strip() for part in re.split("[,;]" if "=" in weights else r"[,;:\s]+", normalized(weights).strip())]
    pairs = [part.rpartition("=") for part in parts]
    by_name = {name.strip().lower(): weight.strip().rstrip("%") for name, _, weight in pairs if name}
    given = [by_name.get(face.lower(), "") for face in faces] if by_name else [part.rstrip("%") for part in parts]
    if len(parts) != len(faces) or not all(NUMBER.fullmatch(each) and float(each) > 0 for each in given):
        raise RerollError(
            f'{option("weights")} needs a number above 0 for each of {shorten(", ".join(faces))}, in order ("1, 1, 2") '
            'or by name ("hit=70, miss=30").'
        )
    chances = np.array(given, float)
    return np.asarray(chances / chances.sum())
