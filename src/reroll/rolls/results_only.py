"""Reading a file that holds only results, all of one call: a run of them, or a spreadsheet's column."""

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
SAMPLED_ROWS, SAMPLED_CELLS, SAMPLED_CHARACTERS = 200, 50, 1000

# A call that can give nothing in these intervals gives only the whole numbers 0 to 9.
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
    """Read a file of results without calls. `sample` is a result that the call has given."""
    if not isinstance(sample, int | float):
        check_legible(text, label)  # a name that cannot be read would pass for a title
    document, reader = Document(label, limit), _Results(call, cache(can_give), isinstance(sample, list))
    results = plain_results(text, reader.single_characters(), type(sample) is int)
    table = Table(results, label, reader.is_possible, document.notes.append)
    if not any(
        table.kinds.of(cell) == "value" for row in table.sample for cell in (row.text, *row.cells[:SAMPLED_CELLS])
    ):
        check_legible(text, label)
        cure = "Give one a line."
        if isinstance(sample, bool):
            cure = 'Write true or false, one a line, or name them by ending the call with ? "hit" : "miss".'
        raise RerollError(f"{label} has no results of {shorten(call.written)}. {cure}")
    # `index` is the column of the results, or None if whole rows are read as runs of results.
    are_rows_whole = len(table.headings) < 2 and any(reader.is_whole(row.text) for row in table.sample[:SAMPLED_ROWS])
    index = None if are_rows_whole and not column else choose_column(table, column, reader.are_possible, "results")
    if table.has_more_rows_than(limit) or (not are_rows_whole and index is None and table.has_more_cells_than(limit)):
        raise TooManyRolls(label, limit)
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


def _empty_rows(text: str, lines: list[Line]) -> set[int]:
    """The empty rows between the results of a column. If there is one after every result, they only space them out."""
    steps = {after.number - before.number for before, after in pairwise(lines)}
    # A step of 0 is several results in one row, and so the file is no column.
    if 0 in steps or 1 not in steps or steps == {1}:
        return set()
    filled = {number for number, _ in numbered_lines(normalized(text), keep_comments=True)}
    between = (
        range(before.number + 1, after.number) for before, after in pairwise(lines) if before.formula and after.formula
    )
    return {number for numbers in between if filled.isdisjoint(numbers) for number in numbers}


class _Results:
    """The results of one call, as they are written in a row or a cell."""

    def __init__(self, call: Line, can_give: Callable[[Result], bool], are_lists: bool) -> None:
        self.can_give, self._call, self._are_lists = can_give, call, are_lists
        self._names = {_folded(name) for name in call.formula.texts()} if call.formula else set()

    def single_characters(self) -> str:
        """The characters that results are written with, if each result is only one."""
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
        return all(
            self.is_possible(cell) and all(map(self.can_give, self.results(cell))) for cell in cells[:SAMPLED_ROWS]
        )


def _folded(name: str) -> str:
    return plain(name).casefold()


def _parsed(row: str) -> Iterator[Result]:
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
