"""What kind of thing a cell holds."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal

Kind = Literal["value", "time", "word", "empty"]

# Such as "7", "-0.5" or "1e-3". The lengths are bounded so that whatever matches converts to a finite float.
NUMBER = re.compile(r"[-+]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d{1,2})?")
SPREADSHEET_ERROR = re.compile(r"#(N/A\b|[A-Z/0]{3,6}[!?])")  # such as "#DIV/0!", which looks like a comment
TIME = re.compile(r"\d[:/]\d|\d-\d+-\d|\d\.\d+\.\d")  # a part of "12:30", "3/4/25", "2025-04-03" or "3.4.2025"
HEXADECIMAL = re.compile(r"(?i)(0x|\$)[0-9a-f]+")
_FAULTY_NUMBER = re.compile(
    r"""
      nan | -?inf(inity)? | n/?a | null | none | [-?]  # a missing value
    | (about|~|ca\.?|\#) [ ]? [-.\d]+                  # an estimate, such as "about 5"
    | [-+.]? \d [-+., \de]{0,60} (\w|[ ]?\W+)?         # digits with stray signs or one letter: "1..5", "4x"
    """,
    re.IGNORECASE | re.VERBOSE,
)

MAX_LETTERS_IN_TIME = 5  # as in "3 Apr 12:30 PM". A cell with more is a sentence that mentions a time
CELLS_FOR_KIND = 25  # enough for a majority to be clear, and quick on a table of a thousand columns
CELLS_FOR_TIMES = 5  # a column of times shows one among its first few cells


def is_faulty_number(cell: str) -> bool:
    return bool(_FAULTY_NUMBER.fullmatch(cell) or SPREADSHEET_ERROR.match(cell))


class Kinds:
    """Tells the kind of a cell or a column. `is_value` accepts the cells that a command could use, besides numbers."""

    def __init__(self, is_value: Callable[[str], bool]) -> None:
        self._is_value = is_value

    def of(self, cell: str) -> Kind:
        if not cell:
            return "empty"
        if NUMBER.fullmatch(cell):
            return "value"
        if TIME.search(cell) and sum(map(str.isalpha, cell)) <= MAX_LETTERS_IN_TIME:
            return "time"
        # A number gone wrong counts as a value, so that it is reported where a title would be passed over.
        return "value" if is_faulty_number(cell) or self._is_value(cell) else "word"

    def of_column(self, cells: list[str]) -> Kind:
        """The commonest kind of cell in the lower half of a column, which has no titles."""
        filled = [cell for cell in cells[len(cells) // 2 :] if cell][:CELLS_FOR_KIND]
        return Counter(map(self.of, filled)).most_common(1)[0][0] if filled else "empty"


def are_times(cells: list[str]) -> bool:
    return any(TIME.search(cell) for cell in cells[:CELLS_FOR_TIMES])


def labels_rows(cells: list[str]) -> bool:
    """Whether a column's cells are times, or numbers that count up or down."""
    return are_times(cells) or steps_between([cell.strip("#.") for cell in cells]) in ({1}, {-1})


def are_frames(cells: Sequence[str]) -> bool:
    """Whether the cells could be frame numbers: at least three decimal numbers, each higher than the last.

    That is evidence enough beside a column of hexadecimal words, which are seldom all decimal or rising.
    """
    return len(cells) > 2 and all(map(str.isdecimal, cells)) and min(steps_between(list(cells)), default=0) > 0


def steps_between(cells: list[str]) -> set[float]:
    """The differences between neighbouring cells. The set is empty unless all are numbers."""
    return {b - a for a, b in pairwise(map(float, cells))} if all(map(NUMBER.fullmatch, cells)) else set()
