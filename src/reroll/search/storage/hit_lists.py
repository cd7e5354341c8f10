"""Lists of hits, one a line: writing one as a search goes, and reading one to narrow it.

`HitsFile` writes. A checkpoint stores its `Written`, so that a resumed search can check the file and go on in it.

`read_hits` reads seeds and positions, and `read_points` the points of a grid. `read_hits` tries these forms in turn:

1. A search's answer as JSON.
2. What a search itself writes: one plain number or one text seed a line.
3. Any table, in which `_cells_with_hits` finds the column. A cell that a spreadsheet has spoiled is refused with its
   cause, since a guess at it would be another seed.
"""

import json
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from reroll import files
from reroll.engines.base import whole_number
from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.sweep import Point, TextSeeds
from reroll.tables import Table

Hit = int | str | Point  # a seed, a position or a point

MAX_BYTES_READ, MAX_HITS_READ = 64 * 2**20, 4_000_000  # a list is read whole, into Python's own objects
MAX_COLUMNS = 100  # the column with the hits is sought among this many
_BLOCK_BYTES = 2**20

_HEADING = re.compile(r"seeds?|draws?|positions?|hits?", re.IGNORECASE)
_JSON_OBJECT = re.compile(r'\s*\{\s*"')
_NOTE_AFTER_NUMBER = re.compile(r"(?<=\d) +#.*")
_DETAILS_AFTER_POINT = re.compile(r"^(-?\d+,-?\d+)\t.*", re.MULTILINE)  # which a search prints after a tab
# What spreadsheets make of a whole number:
_ZERO_DECIMALS = re.compile(r"\.0{1,2}$")  # 42.00; three zeros could be thousands
_SCIENTIFIC = re.compile(r"[-.\d]+[eE]\+\d+")  # 1.2E+15
_THOUSANDS = re.compile(r"-?\d{1,3}([,. ]\d{3})+")  # 1 234 567
_THOUSANDS_BY_COMMAS = re.compile(r'"?\d{1,3}(,\d{3})+"?')  # which could also be a row of numbers


class Written(NamedTuple):
    """The part of a file of hits that is safely on the disk."""

    path: str
    size: int = 0
    crc: int = 0


class HitsFile:
    """The file that a search writes its hits to.

    Each write begins at the end of `written`, and cuts off what a killed run left after it, so no hit comes twice.
    """

    def __init__(self, path: str | Path, earlier: Written | None) -> None:
        """Continue the file from what a checkpoint says was written. No other existing file is overwritten."""
        self.label = str(path)
        self.written = Written(str(Path(path).resolve()))
        try:
            # A file that has moved is known by its contents. If nothing was written yet, only its path shows it is
            # ours.
            if earlier and (earlier.size or earlier.path == self.written.path):
                self._check(path, earlier)
                self.written = earlier._replace(path=self.written.path)
            elif Path(path).is_file() and Path(path).stat().st_size:
                raise RerollError(f"{path} exists already, and is left as it is. Delete it, or name another file.")
            # `os.open` is used since no mode of `open` creates a file without emptying it or forcing appends.
            self._file = open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666), "wb", buffering=0)  # noqa: SIM115
        except OSError as error:
            raise RerollError(f"Cannot open {path}: {error.strerror}. Check the path.") from None
        self._furthest: int | None = None  # the size to which this search has ever written the file
        self._is_regular = Path(path).is_file()  # and not a pipe or a device

    def _check(self, path: str | Path, earlier: Written) -> None:
        """Refuse a file that does not begin with what the checkpoint says was written."""
        crc, left = 0, earlier.size
        with suppress(FileNotFoundError), open(path, "rb") as file:
            while left and (block := file.read(min(left, _BLOCK_BYTES))):
                crc, left = zlib.crc32(block, crc), left - len(block)
        if left or crc != earlier.crc:
            raise RerollError(
                f"{path} does not hold the hits that the checkpoint has written. "
                "Bring that file back, or start afresh with another checkpoint."
            )

    def append(self, hits: Iterable[Hit]) -> Written:
        """Write after `written`, over whatever is there. The caller makes the result the new `written`."""
        data = "".join(f"{hit}\n" for hit in hits).encode()
        if self._is_regular and self._furthest is not None and os.fstat(self._file.fileno()).st_size > self._furthest:
            raise RerollError(f"Something else is writing to {self.label}. Run one search on it at a time.")
        self._furthest = max(self._furthest or 0, self.written.size + len(data))
        try:
            self._cut()
            rest = memoryview(data)
            while rest:  # an unbuffered write may take only a part
                rest = rest[self._file.write(rest) :]
            if self._is_regular and data:
                os.fsync(self._file.fileno())
        except OSError as error:
            with suppress(OSError):
                self._cut()  # half a line would read as another seed
            raise RerollError(f"Cannot write {self.label}: {error.strerror}.") from None
        return Written(self.written.path, self.written.size + len(data), zlib.crc32(data, self.written.crc))

    def _cut(self) -> None:
        """Cut the file back to `written`, and go on writing from there."""
        if self._is_regular:
            self._file.truncate(self._file.seek(self.written.size))

    def close(self) -> None:
        self._file.close()


def read_hits(path: str | Path, key: str, texts: TextSeeds | None, note: Callable[[str], None]) -> list[Any]:
    """Read the hits that a search printed or wrote, with or without --json, or a table that a user has made of them.

    `key` names the list in JSON. `texts` is the pattern of text seeds, or None for numbers.
    """
    text, label = files.read_text(path, MAX_BYTES_READ), files.label(path)
    if _JSON_OBJECT.match(text):
        return _from_json(text, label, key, str if texts else int, note)
    if not texts and re.fullmatch(r"[0-9\r\n]+", text) and text.strip():  # plain numbers need no table, which is slow
        if text.strip().count("\n") >= MAX_HITS_READ:
            raise _too_many_hits(label)
        with suppress(ValueError):
            return list(map(int, text.split()))
    if texts and text.count("\n") <= MAX_HITS_READ:
        # A seed may hold any character, so what a search wrote must not be split as a table is.
        written = [line.partition("\t")[0] for line in text.splitlines() if line]
        if written and all(texts.number(seed) is not None for seed in written):
            return written
    if not texts:
        text = _NOTE_AFTER_NUMBER.sub("", text)
    hits = list(_from_table(text, label, texts, note))
    if not hits:
        raise RerollError(
            f"{label} has no hits. Give one a line; for text seeds, give {option('seeds-like')} again too."
        )
    return hits


def read_points(path: str | Path, note: Callable[[str], None]) -> list[Point]:
    """Read the points that a search gave, or a table of them: its columns headed x and z, or else its only two."""
    text, label = files.read_text(path, MAX_BYTES_READ), files.label(path)
    if _JSON_OBJECT.match(text):
        return [_point(list(map(str, each)), label) for each in _from_json(text, label, "points", list, note)]
    table = Table(_DETAILS_AFTER_POINT.sub(r"\1", text), label, lambda cell: False, note)
    if table.has_more_rows_than(MAX_HITS_READ):
        raise _too_many_hits(label)
    headings = [heading.lower().lstrip("# ") for heading in table.headings]
    named = [headings.index(name) for name in "xz"] if {"x", "z"} <= set(headings) else []
    points = []
    for row in table.rows():
        named_cells = [row.cells[at] for at in named if at < len(row.cells)]
        points.append(_point(named_cells or row.cells, f"{label}, line {row.line}"))
    return points


def _point(cells: list[str], place: str) -> Point:
    numbers = [whole_number(cell) for cell in cells if cell]
    if len(numbers) != 2 or numbers[0] is None or numbers[1] is None:
        raise RerollError(f'{place}: a point is two whole numbers, as in -3,14. In a table, head them "x" and "z".')
    return Point(numbers[0], numbers[1])


def _from_table(text: str, label: str, texts: TextSeeds | None, note: Callable[[str], None]) -> Iterator[Hit]:
    """Yield the hits in a table, or raise an error at the first cell of their column that is none."""

    def parse(cell: str) -> Hit | None:
        """The cell as a hit. A text seed need not fit the pattern, since the domain leaves such a one out."""
        if texts is None:
            return whole_number(_ZERO_DECIMALS.sub("", cell))
        return cell if texts.has_length(len(cell)) and "\ufffd" not in cell else None

    def is_hit(cell: str) -> bool:
        """The stricter test by which titles and other columns are told from hits. "SEED" may fit the pattern too."""
        if texts is None:
            return parse(cell) is not None
        return texts.number(cell) is not None and not _HEADING.fullmatch(cell)

    table = Table(text, label, is_hit, note)
    if table.has_more_rows_than(MAX_HITS_READ):
        raise _too_many_hits(label)
    for number, cell in _cells_with_hits(table, is_hit):
        if (hit := parse(cell)) is None:
            files.check_legible(cell, f"{label}, line {number}")
            if not texts and _SCIENTIFIC.fullmatch(cell):
                cure = "A spreadsheet has cut its digits. Format the column as text, and save it again."
                raise RerollError(f'{label}, line {number}: "{cell}" is not a whole number. {cure}')
            if not texts and _THOUSANDS.fullmatch(cell):
                raise RerollError(f'{label}, line {number}: "{cell}" has separators of thousands. Leave them out.')
            form = (
                "a seed of the pattern's length" if texts else f"a whole number; text seeds need {option('seeds-like')}"
            )
            raise RerollError(f'{label}, line {number}: "{shorten(cell)}" is not {form}.')
        yield hit


def _cells_with_hits(table: Table, is_hit: Callable[[str], bool]) -> Iterable[tuple[int, str]]:
    """The cells of the column of hits, each with its line.

    That is the column with a heading such as "seed", or a search's own first column, or else the only one that holds
    hits. A single row is a list of hits. The general `choose_column` is no use here: it would take ascending hits for
    rows' numbers.
    """
    columns = [index for index, heading in enumerate(table.headings) if _HEADING.fullmatch(heading.lstrip("# "))]
    if not columns and table.delimiter == "\t" and not table.headings and table.sampled_column(0):
        columns = [0]  # a search puts the hit first
    # "12,34,56" is three hits. "1,234,567" may be one, so it goes on to be refused.
    is_one_row = len(table.sample) == 1 and not _THOUSANDS_BY_COMMAS.fullmatch(table.sample[0].text.strip())
    if not columns and is_one_row:
        return [(row.line, cell) for row in table.rows() for cell in row.cells if cell]
    if not columns:
        filled = [index for index in range(min(table.width, MAX_COLUMNS)) if table.sampled_column(index)]
        columns = [index for index in filled if any(map(is_hit, table.sampled_column(index)))] or filled[:1]
        if len(columns) > 1:
            line = next((row.line for row in table.sample if sum(map(bool, row.cells)) > 1), table.sample[0].line)
            raise RerollError(f'{table.label}, line {line}: it has several numbers. Put "seed" above the column meant.')
    return table.column(columns[0], "hit", "Fill it in, or delete the row.") if columns else []


def _too_many_hits(label: str) -> RerollError:
    return RerollError(f"{label} is past the limit of {MAX_HITS_READ:,} hits. Join the two filters in one search.")


def _from_json(text: str, label: str, key: str, kind: type, note: Callable[[str], None]) -> list[Any]:
    try:
        answer = json.loads(text)
        hits: list[Any] = answer[key]
        if not hits or not all(type(hit) is kind for hit in hits):
            raise TypeError
    except (ValueError, KeyError, TypeError, RecursionError):
        raise RerollError(f'{label} is not a search\'s answer with "{key}" of the sort that is searched now.') from None
    if isinstance(answer.get("count"), int) and answer["count"] > len(hits):
        note(
            f"{label} lists only {len(hits):,} of that search's {answer['count']:,} hits. "
            f"{option('output')} keeps them all."
        )
    return hits
