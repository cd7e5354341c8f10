"""Finding where a table's data begins.

A *title* is any row above the data. The *heading* is the one title that names the columns, if there is one.

    Session 12          a title
    Seed,42             a title, although it looks like data
    Turn,Roll           the heading, which is a title too
    1,17                data
    2,4                 data

`count_titles` works in four steps. Each rule is in one place, with an example on either side.

1. `_Columns` learns what each column usually holds, from the lower half of the rows, which is taken to be data.
2. `_Columns.likeness` counts how many of a row's cells are like their columns, and how many are unlike them.
3. `_Likeness` says from those counts whether a row could be data or a heading.
4. `count_titles` takes the first row of data below the last row that could be a heading.

This module only counts the titles. `Table._find_heading` chooses the heading among them, and prefers the last. So in
"Time,Roll" above "ms,count", both rows are titles, and the units are the heading.

Either mistake is costly, but not equally so. A title that is taken for data is usually refused as a bad value, whereas
data that is taken for a title is lost with only a note. So a row that may be a mistyped value counts as data.
"""

import re
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from enum import Enum, auto
from itertools import zip_longest
from typing import NamedTuple

from reroll.tables.cells import NUMBER, TIME, Kind, Kinds, is_faulty_number
from reroll.tables.lines import Row

MAX_TITLES = 20  # the data must begin within this many rows
MAX_COLUMNS = 1000  # a wider row is a run of values, and its further cells are not looked at
MISTYPED = 0.8  # two lines are at least this similar, by difflib's ratio, if only a key or two went wrong
COMPARED_CHARACTERS = 200  # difflib takes quadratic time

# Above a single column of numbers, a word of at most this many letters is a title even if the caller could use it as a
# value, as "n" or "No". A longer such word, as "True" or "heads", is more likely a result.
MAX_LETTERS_IN_ABBREVIATION = 2

# A value with a slip of the hand. A die's name is none, since "d6" or the German "W6" often heads a column.
_SLIP = re.compile(
    r"""
      .* [-=]> \s* [-\d?.]+  # a result after an arrow: "irandom(5 -> 3"
    | [^\dA-Zdw] [\d.]+      # a stray key before a number: "q5", but not the die "d6"
    | \d+ [^\ddDwW] \d+      # a stray key inside a number: "1q5", but not "2d6"
    | [lIoO] [\d.]*          # a letter for 1 or 0: "l5"
    """,
    re.VERBOSE,
)


class _Match(Enum):
    """How one cell compares with its column."""

    LIKE = auto()
    UNLIKE = auto()
    NEITHER = auto()


class _Likeness(NamedTuple):
    """How a row's cells compare with their columns. The examples are for data such as "Ann,17" and "Bob,4"."""

    like: int  # the number of cells that are like their columns
    unlike: int
    filled: int  # the number of cells that are not empty
    # The row has the table's usual number of cells, which is at least two. That does not count if spaces part the
    # cells, since any sentence may have that many words.
    has_columns: bool

    @property
    def is_data(self) -> bool:
        if self.has_columns:
            # The width is evidence already, so one like cell is enough. "Ann,oops" is data, and "Player,Roll" is not.
            return self.like > 0
        # A row of another width may be a sentence with a number in it. Above "3 5 1", the row "4 2 oops" is data, and
        # "Rolls of 2025" is not.
        return self.like > self.unlike

    @property
    def is_heading(self) -> bool:
        """Whether the row could name the columns, as "Player,Roll" could. "Session," names too few of them."""
        return self.has_columns and self.filled > 1 and self.unlike > 0 and self.like == 0

    @property
    def fits_under_heading(self) -> bool:
        """Whether the row is data if a heading is above it.

        Nothing need speak for such a row, as long as nothing speaks against it. "Zoe," is an example, where Zoe has no
        other row and her roll is missing.
        """
        return self.has_columns and self.unlike == 0


def usual_width(rows: list[Row]) -> int:
    """The commonest number of cells in the lower half of the rows, which is taken to have no titles."""
    lower_half = rows[len(rows) // 2 :]
    return Counter(len(row.cells) for row in lower_half).most_common(1)[0][0]


def is_mistyped(title: str, lines: Iterable[str]) -> bool:
    """Whether what seems a title is more likely a line like one of `lines`, with a slip of the hand.

    Above "irandom(5) -> 3", the line "irandm(5) -> 2" is mistyped, and "My rolls" is a title.
    """

    def outline(text: str) -> str:
        """The letters of the text, with a 0 for each number, so that lines with different results compare equal."""
        return re.sub(r"[\W_]", "", re.sub(r"\d+", "0", text[:COMPARED_CHARACTERS].casefold()))

    title = title.strip(' \t,;"')
    if TIME.search(title[:COMPARED_CHARACTERS]):  # a date's outline is all zeros, and so would be close to a number's
        return False
    if _SLIP.fullmatch(title):
        return True
    # Lines of only letters are left out, since a title may well resemble a name, as "Head" does "Heads".
    outlines = {outline(line) for line in lines if not line.replace(" ", "").isalpha()}
    return bool(get_close_matches(outline(title), outlines, n=1, cutoff=MISTYPED))


class _Columns:
    """What the columns usually hold, against which a row near the top is compared."""

    def __init__(self, rows: list[Row], kinds: Kinds, is_spaced: bool) -> None:
        self._kinds = kinds
        self._is_spaced = is_spaced
        columns = list(zip_longest(*(row.cells[:MAX_COLUMNS] for row in rows), fillvalue=""))
        self._usual_kinds = [kinds.of_column(list(column)) for column in columns]
        middle = len(rows) // 2  # the first row of the lower half, and so a row of data
        self._are_numeric = [bool(NUMBER.fullmatch(column[middle])) for column in columns]
        self._rows_with_text: Counter[str] = Counter()  # in how many rows each cell's text occurs, in any column
        for row in rows:
            self._rows_with_text.update({cell.casefold() for cell in row.cells[:MAX_COLUMNS]})
        self.width = usual_width(rows)
        self._usually_filled = sum(kind != "empty" for kind in self._usual_kinds[: self.width])

    def likeness(self, row: Row) -> _Likeness:
        """Compare each of the row's cells with its column."""
        matches = Counter(map(self._match, row.cells, self._usual_kinds, self._are_numeric))
        filled = sum(cell != "" for cell in row.cells[:MAX_COLUMNS])
        has_columns = len(row.cells) == self.width and self.width > 1 and not self._is_spaced
        return _Likeness(matches[_Match.LIKE], matches[_Match.UNLIKE], filled, has_columns)

    def is_surely_data(self, likeness: _Likeness) -> bool:
        """Whether a row has like cells, has no unlike ones, and fills over half as many cells as a usual row.

        Above rows of four cells, the title "2025,,," fails only the last of these tests.
        """
        return likeness.like > 0 and likeness.unlike == 0 and 2 * likeness.filled > self._usually_filled

    def _match(self, cell: str, usual_kind: Kind, is_column_numeric: bool) -> _Match:
        kind = self._kinds.of(cell)
        if kind == "empty":
            return _Match.NEITHER
        is_in_other_rows = self._rows_with_text[cell.casefold()] > 1
        # Some words have the kind "value", because the caller takes them as results: "No" may be a coin's side. But
        # above a column of numbers, and in no other row, "No" is the column's name.
        is_lone_word = cell.isalpha() and not is_in_other_rows and not is_faulty_number(cell)
        if is_column_numeric and is_lone_word and (self.width > 1 or len(cell) <= MAX_LETTERS_IN_ABBREVIATION):
            return _Match.UNLIKE
        if kind == "word" and usual_kind == "word":
            # In a column of names, one that comes again is data. One that does not may be "Player" or a rare player.
            return _Match.LIKE if is_in_other_rows else _Match.NEITHER
        if kind == "value":  # in any column, since columns are seldom named by values
            return _Match.LIKE
        if kind == "time" and usual_kind == "time":
            return _Match.LIKE
        return _Match.UNLIKE


def count_titles(rows: list[Row], kinds: Kinds, is_spaced: bool) -> int:
    """The number of rows above the data, including the heading. `is_spaced` says that spaces part the cells."""
    if len(rows) < 2:
        return 0
    columns = _Columns(rows, kinds, is_spaced)
    top: list[_Likeness] = []  # of the rows down to the first that is surely data
    for row in rows[:MAX_TITLES]:
        top.append(columns.likeness(row))
        if columns.is_surely_data(top[-1]):
            break

    # Whatever is above a heading is a title, even if it looks like data, as "Seed,42" does above two columns of
    # numbers. The last row that was looked at cannot be the heading, since no row of data was seen below it.
    headings = [index for index, likeness in enumerate(top[:-1]) if likeness.is_heading]
    below_headings = headings[-1] + 1 if headings else 0
    for index in range(below_headings, len(top)):
        if top[index].is_data or (headings and top[index].fits_under_heading):
            if columns.width == 1:  # a row of one mistyped cell has no other cell to show that it is data
                return _start_with_mistyped_rows(rows, index, kinds)
            return index
    return below_headings


def _start_with_mistyped_rows(rows: list[Row], start: int, kinds: Kinds) -> int:
    """Return the index of the first title that is a mistyped row, or else `start`, at which the sound data begins.

    The caller then takes that row for data, and refuses it with a message.
    """
    first = rows[start]
    if kinds.of(first.cells[0]) != "value" and "->" not in first.text:
        # The data are names of any kind, such as "Sword". A mistyped one would not be refused, but be counted as a
        # further name.
        return start
    for index in range(start):
        if is_mistyped(rows[index].text, [first.text]):
            return index
    return start
