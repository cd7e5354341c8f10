"""A file's rows of data, and its heading."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from reroll.errors import RerollError, shorten
from reroll.tables.cells import Kinds, labels_rows
from reroll.tables.lines import Row, find_delimiter, is_comment, numbered_lines, one_line_a_row, split_row
from reroll.tables.notations import COMMA_NUMBER
from reroll.tables.titles import MAX_COLUMNS, MAX_TITLES, count_titles, usual_width
from reroll.typography import normalized

# A table's layout is told from its beginning, so that a huge file or line costs little. The limits were simply chosen.
SAMPLED_ROWS, SAMPLED_CHARACTERS, SAMPLED_ROW_CHARACTERS = 1000, 2**20, 100_000
ROWS_FOR_DELIMITER = 50  # taken from the middle of the sample, below any titles
MAX_NOTED_TITLES = 5  # further titles are left out without a note
MAX_SUMMARY_CHARACTERS = 1000  # a longer last line is data
MIN_ROWS_ABOVE_SUMMARY = 8  # fewer rows do not show that a column only labels them

# The first word of a closing row such as "Total, 350", in several languages.
SUMMARY = re.compile(
    r"(grand )?(total\w{0,2}|totaal|sum|summe|suma|somme|soma|gesamt|average|mean|count"
    r"|итого|всего|合計|合计|平均|합계)\b",
    re.IGNORECASE,
)
_RULER = re.compile(r"sep=.|[-=|+: ]{3,}")  # Excel's "sep=;", or a line such as "|---|---|"
_FILLED_LINE = re.compile(r'^[ \t,;"]*+[^#\n]', re.MULTILINE)


class Table:
    """A text as rows of cells, without its titles, comments and closing summary.

    `sample` has the first rows of data, and `rows` splits all of them as they are asked for, to save memory. `titles`
    are the rows above the data, and `headings` the cells of the one that names the columns, if any does.

    `is_value` accepts the cells that the caller could use, besides numbers. `note` is told of each line that is left
    out. `is_headed` says that the first line is known to be the heading, with no titles.
    """

    def __init__(
        self,
        text: str,
        label: str,
        is_value: Callable[[str], bool],
        note: Callable[[str], None],
        is_headed: bool = False,
    ) -> None:
        self.label, self.kinds = label, Kinds(is_value)
        self._text = one_line_a_row(normalized(text))
        lines = list(_first_lines(self._lines()))
        self.delimiter = find_delimiter([line for _, line in lines[len(lines) // 2 :][:ROWS_FOR_DELIMITER]], self.kinds)
        rows = [split_row(number, line[:SAMPLED_ROW_CHARACTERS], self.delimiter) for number, line in lines]
        rows = self._without_summaries(rows, note)
        start = 1 if is_headed else count_titles(rows, self.kinds, self.delimiter == " ")
        self.titles, self.sample = rows[:start], rows[start:]
        self.width = max((len(row.cells) for row in self.sample), default=0)
        heading = self._find_heading(self.titles) if self.sample else None
        self.headings = heading.cells if heading else []
        for row in self.titles[:MAX_NOTED_TITLES]:
            # The heading of a single column is noted too, since it could be a mistyped value.
            if row is not heading or (self.width == 1 and not is_headed):
                note(f'{label}, line {row.line}: took "{shorten(row.text.strip(), 40)}" for a title.')

    def rows(self) -> Iterator[Row]:
        if not self.sample:
            return
        for number, line in self._lines():
            if number >= self.sample[0].line:
                yield split_row(number, line, self.delimiter)

    def sampled_column(self, index: int) -> list[str]:
        """A column's cells in the sample, without the empty ones."""
        return [row.cells[index] for row in self.sample if index < len(row.cells) and row.cells[index]]

    def column(self, index: int, noun: str, cure: str) -> Iterator[tuple[int, str]]:
        """Each cell with its line. Empty cells at the end are left out, and one above a filled cell is refused."""
        hole, has_decimal_commas = None, self.has_decimal_commas(index)
        for row in self.rows():
            if index >= len(row.cells) or not (cell := row.cells[index]):
                hole = hole or row.line
            elif hole:
                raise RerollError(f"{self.label}, line {hole}: the {noun} is empty. {cure}")
            else:
                yield row.line, cell.replace(",", ".") if has_decimal_commas else cell

    def has_decimal_commas(self, index: int) -> bool:
        """Whether the commas in a column's numbers are decimal marks.

        Between semicolons or tabs, 5,25 and 0,250 can only be decimals. But 5,250 could also be thousands.
        """
        if self.delimiter not in (";", "\t"):
            return False
        cells = [cell for cell in self.sampled_column(index) if cell != "?"]
        are_numbers = all(COMMA_NUMBER.fullmatch(cell) or cell.removeprefix("-").isdecimal() for cell in cells)
        return are_numbers and any(re.search(r"^-?0,|,(\d{1,2}|\d{4,})$", cell) for cell in cells)

    def mentions(self, pattern: re.Pattern[str]) -> bool:
        """Whether any row has such text, also beyond the sample."""
        return bool(pattern.search(self._data()))

    def has_more_rows_than(self, limit: int) -> bool:
        """Count rows only up to the limit, which is much faster than reading them."""
        return self._text.count("\n") >= limit and _has_more(_FILLED_LINE.finditer(self._data()), limit)

    def has_more_cells_than(self, limit: int) -> bool:
        """Count cells only up to the limit, which is much faster than reading them."""
        if len(self._text) < 2 * limit or self.delimiter is None:
            return self.has_more_rows_than(limit)
        cell = r"\S+" if self.delimiter == " " else rf"[^\s{self.delimiter}][^\n{self.delimiter}]*"
        return _has_more(re.finditer(cell, self._data()), limit)

    def _lines(self) -> Iterator[tuple[int, str]]:
        for number, line in numbered_lines(self._text):
            if line[0].isdigit() or not _RULER.fullmatch(line.strip()):
                yield number, line

    def _data(self) -> str:
        """The text from the first row of data on."""
        return self._text.split("\n", self.sample[0].line - 1)[-1] if self.sample else ""

    def _without_summaries(self, rows: list[Row], note: Callable[[str], None]) -> list[Row]:
        """Cut the closing summaries off the table's text, and return the sampled rows that are left."""
        for _ in range(MAX_TITLES):
            before, _, last = self._text.rstrip(' \t\n,;"').rpartition("\n")
            number = before.count("\n") + 2
            above = [row for row in rows if row.line < number]
            if not above or len(last) > MAX_SUMMARY_CHARACTERS:
                break
            if not self._is_summary(split_row(number, last, self.delimiter), above):
                break
            self._text, rows = before, above
            note(f'{self.label}, line {number}: left out the summary "{shorten(last.strip(), 40)}".')
        return rows

    def _is_summary(self, row: Row, above: list[Row]) -> bool:
        """Whether the row begins with a word for a total, or with any word below row numbers or an empty column."""
        index, first = next(((index, cell) for index, cell in enumerate(row.cells) if cell), (0, ""))
        column = [each.cells[index] for each in above if index < len(each.cells)]
        if is_comment(row.text) or first.casefold() in map(str.casefold, column) or self.kinds.of(first) != "word":
            return False
        if len(above) < 3 and len(row.cells) > 4:
            return False  # it is the data under a wide heading, as the counts of a tally are
        if SUMMARY.match(first):
            return True
        if index > 0 or self.delimiter in (None, " "):
            return False
        beside_data = column[1:-MAX_TITLES]  # without the heading, and without other summaries
        if beside_data and not any(beside_data):
            return True
        middle = column[len(column) // 2 :][:3]
        return len(above) >= MIN_ROWS_ABOVE_SUMMARY and self.kinds.of_column(column) != "word" and labels_rows(middle)

    def _find_heading(self, titles: list[Row]) -> Row | None:
        """The last title or, failing that, a comment just above the data, if it has a cell for each column."""
        first, candidates = self.sample[0], titles[-1:]
        above = list(numbered_lines("\n".join(self._text.split("\n", first.line - 1)[:-1]), keep_comments=True))
        if above and is_comment(above[-1][1]) and self.delimiter not in (None, " "):
            is_prose = f"{self.delimiter} " in above[-1][1] and f"{self.delimiter} " not in first.text
            if not is_prose:
                candidates.append(split_row(*above[-1], self.delimiter))
        width = usual_width(self.sample)
        filled = [index for index in range(min(width, MAX_COLUMNS)) if self.sampled_column(index)]
        for row in reversed(candidates):
            names = sum(map(bool, row.cells))
            reaches_last_column = len(row.cells) > max(filled, default=0)
            fewest, most = min(len(filled), 2), max(width, len(filled) + 2)  # it may name two columns that are empty
            if reaches_last_column and fewest <= names <= most:
                return row
        return None


def _first_lines(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    size = 0
    for number, line in islice(lines, SAMPLED_ROWS):
        yield number, line
        size += len(line)
        if size > SAMPLED_CHARACTERS:
            return


def _has_more(items: Iterator[object], limit: int) -> bool:
    return any(True for _ in islice(items, limit, None))
