"""A file's rows of data, and its heading.

`Table` finds the layout in this order, and each step sees only what the earlier ones have left.

1. Comments, empty lines and rulers are passed over, and the first rows are taken as a *sample*.
2. `lines.find_delimiter` says what parts the cells.
3. *Summaries*, such as "Total,350", are cut off the end. `_is_summary` has the rules.
4. `titles.count_titles` says where the data begins. The rows above that are *titles*.
5. `_find_heading` picks the *heading*, which is the title or comment that names the columns.

Which column holds the values is a later question, which `columns.choose_column` answers.
"""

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
SAMPLED_ROWS = 1000
SAMPLED_CHARACTERS = 2**20
SAMPLED_ROW_CHARACTERS = 100_000
ROWS_FOR_DELIMITER = 50  # taken from the middle of the sample, below any titles
MAX_NOTED_TITLES = 5  # further titles are left out without a note
MAX_SUMMARY_CHARACTERS = 1000  # a longer last line is data
MIN_ROWS_ABOVE_SUMMARY = 8  # fewer rows do not show that a column only labels them
ROWS_FOR_LABELS = 3  # from the middle of a column, which show whether it holds times or counts the rows
# A last row with at least this many cells, and at most this many rows above it, is the data of a tally.
MIN_TALLY_CELLS = 5
MAX_ROWS_ABOVE_TALLY = 2
MAX_EMPTY_NAMED_COLUMNS = 2  # a heading may name this many columns that no row fills, such as "Notes"

# The first word of a closing row such as "Total, 350", in several languages.
SUMMARY = re.compile(
    r"(grand )?(total\w{0,2}|totaal|sum|summe|suma|somme|soma|gesamt|average|mean|count"
    r"|итого|всего|合計|合计|平均|합계)\b",
    re.IGNORECASE,
)
_RULER = re.compile(r"sep=.|[-=|+: ]{3,}")  # Excel's "sep=;", or a line such as "|---|---|"
_FILLED_LINE = re.compile(r'^[ \t,;"]*+[^#\n]', re.MULTILINE)  # the start of a line that is neither empty nor a comment
# A comma that cannot part thousands: it follows a lone 0, or has other than three digits after it.
_SURE_DECIMAL_COMMA = re.compile(r"^-?0,|,(\d{1,2}|\d{4,})$")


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
        self.label = label
        self.kinds = Kinds(is_value)
        self._text = one_line_a_row(normalized(text))
        lines = list(_first_lines(self._lines()))
        lower_half = [line for _, line in lines[len(lines) // 2 :]]
        self.delimiter = find_delimiter(lower_half[:ROWS_FOR_DELIMITER], self.kinds)
        rows = [split_row(number, line[:SAMPLED_ROW_CHARACTERS], self.delimiter) for number, line in lines]
        rows = self._without_summaries(rows, note)
        start = 1 if is_headed else count_titles(rows, self.kinds, self.delimiter == " ")
        self.titles = rows[:start]
        self.sample = rows[start:]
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
        """Yield a column's cells with their lines' numbers, and with decimal commas turned into points.

        Empty cells at the end are left out. One above a filled cell is refused, in a message that calls it the `noun`
        and ends with the `cure`.
        """
        has_decimal_commas = self.has_decimal_commas(index)
        first_empty_line = None
        for row in self.rows():
            if index >= len(row.cells) or not (cell := row.cells[index]):
                first_empty_line = first_empty_line or row.line
            elif first_empty_line:
                raise RerollError(f"{self.label}, line {first_empty_line}: the {noun} is empty. {cure}")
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
        return are_numbers and any(map(_SURE_DECIMAL_COMMA.search, cells))

    def mentions(self, pattern: re.Pattern[str]) -> bool:
        """Whether any row has such text, also beyond the sample."""
        return bool(pattern.search(self._data()))

    def has_more_rows_than(self, limit: int) -> bool:
        """Count rows only up to the limit, which is much faster than reading them."""
        return self._text.count("\n") >= limit and _has_more(_FILLED_LINE.finditer(self._data()), limit)

    def has_more_cells_than(self, limit: int) -> bool:
        """Count cells only up to the limit, which is much faster than reading them."""
        if len(self._text) < 2 * limit or self.delimiter is None:  # a cell and its delimiter take two characters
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
            number = before.count("\n") + 2  # of the last line: `before` has one line more than it has line breaks
            above = [row for row in rows if row.line < number]
            if not above or len(last) > MAX_SUMMARY_CHARACTERS:
                break
            if not self._is_summary(split_row(number, last, self.delimiter), above):
                break
            self._text, rows = before, above
            note(f'{self.label}, line {number}: left out the summary "{shorten(last.strip(), 40)}".')
        return rows

    def _is_summary(self, row: Row, above: list[Row]) -> bool:
        """Whether the last row sums up the rows `above` it. That is told from its first filled cell, its label."""
        index, label = next(((index, cell) for index, cell in enumerate(row.cells) if cell), (0, ""))
        column = [each.cells[index] for each in above if index < len(each.cells)]
        if is_comment(row.text) or self.kinds.of(label) != "word":
            return False
        if label.casefold() in map(str.casefold, column):
            return False  # a label that other rows have too is data, such as a player who is called Soma
        if len(above) <= MAX_ROWS_ABOVE_TALLY and len(row.cells) >= MIN_TALLY_CELLS:
            return False  # "Count,9,12,8,10,11,10" under "Face,1,2,3,4,5,6" is all the data that there is
        if SUMMARY.match(label):
            return True

        # Any other word, such as "Overall", is a summary only in a first column that otherwise holds no values. Without
        # true columns it may be a mistyped value, which must be refused and not dropped.
        if index > 0 or self.delimiter in (None, " "):
            return False
        beside_data = column[1:-MAX_TITLES]  # without the heading, and without other summaries
        if beside_data and not any(beside_data):
            return True  # "Overall,350" under rows such as ",17"
        # "Overall,350" under "1,17", "2,4" and so on is a summary, but not under "Ann,17" and "Bob,4".
        middle = column[len(column) // 2 :][:ROWS_FOR_LABELS]
        return len(above) >= MIN_ROWS_ABOVE_SUMMARY and self.kinds.of_column(column) != "word" and labels_rows(middle)

    def _find_heading(self, titles: list[Row]) -> Row | None:
        """The row that names the columns, or None. A comment just above the data is tried first, then the last title.

        A heading reaches the last filled column, and has a plausible number of names. Above "Ann,17", "Player,Roll" is
        one, and "Session 12" is not.
        """
        width = usual_width(self.sample)
        filled_columns = [index for index in range(min(width, MAX_COLUMNS)) if self.sampled_column(index)]
        fewest_names = min(len(filled_columns), 2)  # some columns may go unnamed, but a lone name is only a title
        most_names = max(width, len(filled_columns) + MAX_EMPTY_NAMED_COLUMNS)
        comment = self._comment_above_data()
        candidates = [comment, *titles[-1:]] if comment else titles[-1:]
        for row in candidates:
            names = sum(cell != "" for cell in row.cells)
            reaches_last_column = len(row.cells) > max(filled_columns, default=0)
            if reaches_last_column and fewest_names <= names <= most_names:
                return row
        return None

    def _comment_above_data(self) -> Row | None:
        """The line just above the data as a row, if it is a comment that may be a heading, as "# time,roll" may."""
        if self.delimiter in (None, " "):
            return None  # any comment would split into plausible cells
        first = self.sample[0]
        lines_above = self._text.split("\n", first.line - 1)[:-1]
        above = list(numbered_lines("\n".join(lines_above), keep_comments=True))
        if not above:
            return None
        number, line = above[-1]
        # Prose has a space after its commas, as in "# Tuesday, at home". A heading has one only if the data has too.
        is_prose = f"{self.delimiter} " in line and f"{self.delimiter} " not in first.text
        if not is_comment(line) or is_prose:
            return None
        return split_row(number, line, self.delimiter)


def _first_lines(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Yield the lines of the sample, up to its limits on rows and on characters."""
    size = 0
    for number, line in islice(lines, SAMPLED_ROWS):
        yield number, line
        size += len(line)
        if size > SAMPLED_CHARACTERS:
            return


def _has_more(items: Iterator[object], limit: int) -> bool:
    return any(True for _ in islice(items, limit, None))
