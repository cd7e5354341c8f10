"""Reading a file that holds only results, all of one call: a run of them, or a spreadsheet's column.

The call comes from the command line. `read_bare` takes these steps:

1. `pasted.plain_results` takes off what a console or a log has put around the results.
2. `Table` finds the titles, the headings and the cells. It asks `_Results.is_possible` which cells are data.
3. `_column_of_results` chooses the layout. In `3, 5, 1` every cell is a result. In a table with the heading
   `frame,roll`, only one column is.
4. Each row, or each cell of that column, becomes lines of the call, with one result each.

Where the text could be read in two ways, what the call can give decides. `5,25` is two results of `irandom(99)`, and is
refused for `random(100)`, which could also give 5.25.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import cache
from itertools import dropwhile, islice, pairwise

from reroll.errors import RerollError, shorten
from reroll.files import check_legible
from reroll.rolls.pasted import plain_results
from reroll.rolls.reader import Document, Line, TooManyRolls, parse_line
from reroll.rolls.results import UNSEEN, Result, parse_alternative, parse_result
from reroll.rolls.tokens import Tokens
from reroll.tables import SPREADSHEET_ERROR, Table, choose_column, numbered_lines
from reroll.typography import normalized, plain

# Only this much is tried as results to tell a file's layout, since each try asks what the call can give.
SAMPLED_ROWS = 200
SAMPLED_CELLS = 50  # of each row
SAMPLED_CHARACTERS = 1000  # of each cell

# A call that can give nothing in these intervals gives only the whole numbers 0 to 9. The first and last rule out other
# numbers, and the middle two are samples that catch a call which gives fractions.
_NO_DIGITS = (-math.inf, -1e-9), (0.001, 0.999), (1.001, 1.999), (9.001, math.inf)

# A line of an ordinary rolls file, which may stand among bare results.
_FULL_LINE = re.compile(
    r"""
      \) \s* (->|=>) | \w \s* ->           # a call and its arrow
    | ^\s* skip\b
    | ^\s* \w+ \(.*\) \s* (= | ;?\s*$)     # a call before "=", or alone
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PHRASE = re.compile(r"[<>\[]|\b(not|or)\b", re.IGNORECASE)  # a result of several words, such as "< 5" or "1 or 2"
_EMPTY_CELL = re.compile(r"[^\s,;] *(, *,|; *;)[ ,;]*[^\s,;]")  # as in "3,,5"
_QUOTED_NUMBER = re.compile(r'"([-+]?[\d.][-+\d.eE]*|\?|)"')  # or a quoted "?", or empty quotes
_DIGITS_WITH_COMMAS = re.compile(r"(?<![\d.,])-?\d{1,30}(?:,\d{1,30})+(?:\.\d+)?")
_IN_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3}){1,9}(\.\d+)?")  # as in "1,234,567.5"


def read_bare(
    text: str,
    label: str,
    call: Line,
    can_give: Callable[[Result], bool],
    sample: object,
    column: str | None,
    limit: int,
) -> Document:
    """Read a file of results without calls, into at most `limit` lines of `call`.

    `can_give` says whether the call can give a result, and `sample` is one that it has given, which shows their type.
    `column` is the user's choice of a column, if any.
    """
    if not isinstance(sample, int | float):
        check_legible(text, label)  # a name that cannot be read would pass for a title
    document = Document(label, limit)
    reader = _Results(call, cache(can_give), are_lists=isinstance(sample, list))
    results = plain_results(text, reader.single_characters(), are_integers=type(sample) is int)
    table = Table(results, label, reader.is_possible, document.notes.append)
    sampled_cells = (cell for row in table.sample for cell in (row.text, *row.cells[:SAMPLED_CELLS]))
    if not any(table.kinds.of(cell) == "value" for cell in sampled_cells):
        check_legible(text, label)
        cure = "Give one a line."
        if isinstance(sample, bool):
            cure = 'Write true or false, one a line, or name them by ending the call with ? "hit" : "miss".'
        raise RerollError(f"{label} has no results of {shorten(call.written)}. {cure}")
    index = _column_of_results(table, reader, column, label, limit)
    rows: Iterable[tuple[int, str]]
    if index is None:
        rows = ((row.line, row.text) for row in dropwhile(lambda row: reader.is_the_call(row.text), table.rows()))
    else:
        rows = table.column(index, "result", "Write ? if it was not seen, or delete the row.")
    has_points = index is None and any(re.search(r"\d\.\d", row.text) for row in table.sample)

    @cache
    def lines_in(row: str) -> list[Line]:
        if SPREADSHEET_ERROR.match(row.lstrip(' \t",;')):
            raise RerollError("The cell holds a spreadsheet's error. Write ? if the result was not seen.")
        if _FULL_LINE.search(row) and not reader.is_a_name(row):
            return [parse_line(row)]
        _refuse_unclear_commas(plain(row), reader.can_give, has_points)
        return [call._replace(result=result) for result in islice(reader.results(row), limit + 1)]

    for number, row in rows:
        with document.at(number):
            for line in lines_in(row):
                document.add(line._replace(number=number))
    if empty_rows := _empty_rows(text, document.lines):
        document.empty_rows = empty_rows
        document.notes.append(f"{label}, line {min(empty_rows)} is empty. If a roll was not seen there, write ?.")
    return document


def _column_of_results(table: Table, reader: "_Results", column: str | None, label: str, limit: int) -> int | None:
    """The index of the column that has the results, or None if each whole row is a run of them.

    It raises TooManyRolls if there would be more than `limit`, before any time goes into reading them.
    """
    # A row such as `1 or 2` only seems to have three cells. But headings over several columns show a real table.
    are_rows_whole = len(table.headings) < 2 and any(reader.is_whole(row.text) for row in table.sample[:SAMPLED_ROWS])
    index = None if are_rows_whole and not column else choose_column(table, column, reader.are_possible, "results")
    is_each_cell_a_result = index is None and not are_rows_whole
    if table.has_more_rows_than(limit) or (is_each_cell_a_result and table.has_more_cells_than(limit)):
        raise TooManyRolls(label, limit)
    return index


def _empty_rows(text: str, lines: list[Line]) -> set[int]:
    """The numbers of the empty rows in a column of results, where a roll may have gone unseen.

    Results on rows 1, 2, 4 and 5 give {3}. Results on rows 1, 3 and 5 give none, since they are only spaced out.
    """
    distances = {after.number - before.number for before, after in pairwise(lines)}
    is_column = 0 not in distances  # no row has two results
    is_spaced_out = 1 not in distances
    if not is_column or is_spaced_out or distances == {1}:
        return set()
    filled = {number for number, _ in numbered_lines(normalized(text), keep_comments=True)}
    empty: set[int] = set()
    for before, after in pairwise(lines):
        between = range(before.number + 1, after.number)
        # Empty rows beside a skip or a comment only set that off.
        if before.formula and after.formula and filled.isdisjoint(between):
            empty.update(between)
    return empty


class _Results:
    """The results of one call, as they are written in a row or a cell."""

    def __init__(self, call: Line, can_give: Callable[[Result], bool], are_lists: bool) -> None:
        self.can_give = can_give
        self._call = call
        self._are_lists = are_lists  # each result is a list, as a shuffle's is
        # The texts in the call, such as those of choose("Sword", "Axe"), in one case.
        self._names = {_folded(name) for name in call.formula.texts()} if call.formula else set()

    def single_characters(self) -> str:
        """The characters that results are written with, if each result is only one, and otherwise "".

        Only then can `32631` or `HTTH` be read as several results.
        """
        if self._names or self._are_lists:
            return "".join(self._names) if all(len(name) == 1 for name in self._names) else ""
        return "" if self.can_give(Result(intervals=_NO_DIGITS)) else "0123456789"

    def is_the_call(self, row: str) -> bool:
        """Whether the row is the call itself, as a heading would be."""
        return "".join(row.split()).strip(';"').lower() == "".join(self._call.written.split()).lower()

    def is_whole(self, row: str) -> bool:
        """Whether splitting the row into cells would change what it says."""
        if self._are_lists:
            return row.lstrip().startswith("[")
        return bool(_FULL_LINE.search(row) or _PHRASE.search(plain(row).lstrip(" [")) or self.is_a_name(row))

    def is_a_name(self, row: str) -> bool:
        """Whether the row is one of the call's own texts, which need no quotes."""
        return _folded(row.strip(' \t,;"')) in self._names

    def results(self, row: str) -> Iterator[Result]:
        """The results in a row. Names may hold spaces and commas, so the row is tried whole before it is split."""
        if not self._are_lists:
            row = row.lstrip("[").rstrip("] ")  # a list pasted from a program
        if not self._names:
            return _parsed(row)
        for pattern in ("\n", r"[,;\t]", r"\s+"):  # a row has no line break, so the first leaves it whole
            cells = [cell.strip(' "') for cell in re.split(pattern, row.strip(" \t,;"))]
            if all(cell == "?" or self.is_a_name(cell) for cell in cells):
                return (UNSEEN if cell == "?" else Result(values=(cell,)) for cell in cells)
        return _parsed(row)

    def is_possible(self, cell: str) -> bool:
        """Whether a cell reads as results, and so is no title. Its numbers may be out of range."""
        if _FULL_LINE.search(cell) and not self.is_a_name(cell):
            return not self.is_the_call(cell)
        try:
            results = list(self.results(cell[:SAMPLED_CHARACTERS]))
        except RerollError:
            return False
        return bool(results) and all(not result.values or self.can_give(result) for result in results)

    def are_possible(self, cells: list[str]) -> bool:
        """Whether a column's cells are all results that the call can give. Here their numbers must be in range."""
        return all(
            self.is_possible(cell) and all(map(self.can_give, self.results(cell))) for cell in cells[:SAMPLED_ROWS]
        )


def _folded(name: str) -> str:
    return plain(name).casefold()


def _parsed(row: str) -> Iterator[Result]:
    """Yield the results in a row of numbers, phrases and "?", with spaces or punctuation between them."""
    if _EMPTY_CELL.search(row):
        raise RerollError("A cell between two results is empty. Write ? if the result was not seen.")
    tokens = Tokens(_QUOTED_NUMBER.sub(r" \1 ", row))
    while tokens.peek().kind != "end":
        if tokens.accept(",", ";", "|"):
            continue
        token, before = tokens.peek(), tokens.peek(-1)
        if tokens.position and before.kind == "number" and token.start == before.end:  # as in "4x"
            raise RerollError(f'"{shorten(tokens.line[before.start :].split()[0])}" is not a result.')
        if tokens.accept("?"):
            yield UNSEEN
        else:
            is_phrase = "not" in token.text.lower().split() or tokens.peek(1).text.lower() == "or"
            yield parse_result(tokens) if is_phrase else parse_alternative(tokens)


def _refuse_unclear_commas(row: str, can_give: Callable[[Result], bool], has_points: bool) -> None:
    """Refuse "5,25" if the call could give 5.25, and "1,234" if it could give 1234.

    `has_points` says that the file writes decimal points elsewhere, so that its commas are no decimal marks.
    """
    for match in _DIGITS_WITH_COMMAS.finditer(row):
        joined = match[0]
        whole, _, rest = joined.partition(",")
        between = Result(intervals=((int(whole) + 0.001, int(whole) + 0.999),))
        if not has_points and "." not in joined and can_give(between):
            raise RerollError(
                f'The comma in "{shorten(joined)}" could be a decimal mark. '
                f"Write {whole}.{rest.partition(',')[0]}, or put a space after a comma between two results."
            )
        is_grouped = _IN_THOUSANDS.fullmatch(joined)
        if is_grouped and can_give(Result(numbers=(Decimal(joined.replace(",", "")),))):
            raise RerollError(
                f'The comma in "{joined}" could part thousands. '
                "Leave it out, or put a space after a comma between two results."
            )
