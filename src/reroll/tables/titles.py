"""Telling the titles and the heading from the data below them."""

import re
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import zip_longest
from typing import NamedTuple

from reroll.tables.cells import NUMBER, TIME, Kinds, is_faulty_number
from reroll.tables.lines import Row

MAX_TITLES = 20  # the data must begin within this many rows
MAX_COLUMNS = 1000  # a wider row is a run of values, and its further cells are not looked at
MISTYPED = 0.8  # two lines are at least this similar, by difflib's ratio, if only a key or two went wrong
COMPARED_CHARACTERS = 200  # difflib takes quadratic time

_SLIP = re.compile(
    r"""
      .* [-=]> \s* [-\d?.]+  # a result after an arrow: "irandom(5 -> 3"
    | [^\dA-Zdw] [\d.]+      # a stray key before a number: "q5", but not the die "d6"
    | \d+ [^\ddDwW] \d+      # a stray key inside a number: "1q5", but not "2d6"
    | [lIoO] [\d.]*          # a letter for 1 or 0: "l5"
    """,
    re.VERBOSE,
)


class _Likeness(NamedTuple):
    """How a row's cells compare with those further down. A name that is new counts as neither like nor unlike."""

    like: int
    unlike: int
    filled: int
    has_columns: bool  # it has the table's width, and is no run of values between spaces

    @property
    def is_data(self) -> bool:
        return self.like > (0 if self.has_columns else self.unlike)

    @property
    def is_heading(self) -> bool:
        return self.has_columns and self.filled > 1 and self.unlike > 0 and self.like == 0


def usual_width(rows: list[Row]) -> int:
    return Counter(len(row.cells) for row in rows[len(rows) // 2 :]).most_common(1)[0][0]


def is_mistyped(title: str, lines: Iterable[str]) -> bool:
    """Whether what seems a title is more likely one of these lines, with a slip of the hand."""

    def outline(text: str) -> str:
        """The letters of the text, with a 0 for each number, so that lines with different results compare equal."""
        return re.sub(r"[\W_]", "", re.sub(r"\d+", "0", text[:COMPARED_CHARACTERS].casefold()))

    if TIME.search(title := title.strip(' \t,;"')[:COMPARED_CHARACTERS]):
        return False
    outlines = {outline(line) for line in lines if not line.replace(" ", "").isalpha()}
    return bool(_SLIP.fullmatch(title) or get_close_matches(outline(title), outlines, 1, MISTYPED))


class _Columns:
    """What the columns usually hold, against which a row near the top is compared."""

    def __init__(self, rows: list[Row], kinds: Kinds, is_spaced: bool) -> None:
        self._kinds, self._is_spaced = kinds, is_spaced
        columns = list(zip_longest(*(row.cells[:MAX_COLUMNS] for row in rows), fillvalue=""))
        self._usual_kinds = [kinds.of_column(list(column)) for column in columns]
        self._are_numeric = [bool(NUMBER.fullmatch(column[len(rows) // 2])) for column in columns]
        self._rows_with = Counter(word for row in rows for word in set(map(str.casefold, row.cells[:MAX_COLUMNS])))
        self.width = usual_width(rows)
        self.usually_filled = sum(kind != "empty" for kind in self._usual_kinds[: self.width])

    def likeness(self, row: Row) -> _Likeness:
        like = unlike = filled = 0
        for cell, usual, is_numeric in zip(row.cells, self._usual_kinds, self._are_numeric, strict=False):
            kind, comes_again = self._kinds.of(cell), self._rows_with[cell.casefold()] > 1
            filled += kind != "empty"
            is_new_word = cell.isalpha() and not comes_again and not is_faulty_number(cell)
            if is_numeric and is_new_word and (self.width > 1 or len(cell) < 3):
                unlike += 1  # "No" or "n" may be a face, but not above numbers
            elif kind == usual == "word":
                like += comes_again
            elif kind == "value" or kind == usual == "time":
                like += 1
            elif kind != "empty":
                unlike += 1
        has_columns = len(row.cells) == self.width and self.width > 1 and not self._is_spaced
        return _Likeness(like, unlike, filled, has_columns)


def count_titles(rows: list[Row], kinds: Kinds, is_spaced: bool) -> int:
    """The number of rows above the data, including the heading. `is_spaced` says that spaces part the cells."""
    if len(rows) < 2:
        return 0
    columns = _Columns(rows, kinds, is_spaced)
    top: list[_Likeness] = []
    for row in rows[:MAX_TITLES]:
        latest = columns.likeness(row)
        top.append(latest)
        if latest.like and not latest.unlike and 2 * latest.filled > columns.usually_filled:
            break  # it is data beyond doubt
    # A title may look like data, as "Seed,42" does, but no heading follows data.
    headings = [at for at, each in enumerate(top[:-1]) if each.is_heading]
    below_headings = headings[-1] + 1 if headings else 0
    for at in range(below_headings, len(top)):
        if top[at].is_data or (headings and top[at].has_columns and not top[at].unlike):
            return _with_mistyped_rows(rows, at, kinds) if columns.width == 1 else at
    return below_headings


def _with_mistyped_rows(rows: list[Row], start: int, kinds: Kinds) -> int:
    """Move the start of the data up to the first title that is a mistyped row, so that the caller refuses that row."""
    first = rows[start]
    if kinds.of(first.cells[0]) != "value" and "->" not in first.text:
        return start  # among free names such a row would not be refused, but count as one more name
    return next((above for above in range(start) if is_mistyped(rows[above].text, [first.text])), start)
