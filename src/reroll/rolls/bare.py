"""Reading a file that holds only results, all of one call: a run of them, or a spreadsheet's column."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache
from itertools import pairwise

from reroll.errors import RerollError, shorten
from reroll.rolls.reader import SPREADSHEET_ERROR, Document, Line, cells_of, numbered, one_line_a_row, parse_line
from reroll.rolls.results import UNSEEN, Result, parse_alternative, parse_result
from reroll.rolls.tokens import Tokens

Row = tuple[int, str]
_FULL_LINE = re.compile(r"->|=>|^\s*skip\b|^\s*\w+\(.*\)\s*(=|;?\s*$)", re.IGNORECASE)
_FAULTY_RESULT = re.compile(
    r"nan|-?inf(inity)?|n/?a|null|none|-|(about|~|ca\.?) ?[-.\d]+|[-.]?\d[.\d]*(\w| ?\W+)", re.IGNORECASE
)


def read_bare(
    text: str, label: str, call: Line, can_give: Callable[[Result], bool], gives_list: bool, column: str | None = None
) -> Document:
    document = Document(label)
    can_give = cache(can_give)
    rows = list(numbered(one_line_a_row(text)))
    if not gives_list:  # a list pasted from a program
        rows = [(number, bare) for number, row in rows if (bare := row.lstrip("[").rstrip("] "))]
    first = next((i for i, (_, row) in enumerate(rows) if _holds_results(row, call, can_give)), len(rows))
    headings, rows = rows[:first], rows[first:]
    if not rows:
        raise RerollError(f"{label} has no results of {shorten(call.written)}. Give one a line.")
    for number, title in headings:
        document.pass_over(number, title)
    with document.at(rows[0][0]):
        cells = _one_column(headings[-1][1] if headings else None, rows, can_give, column)
    has_points = any(re.search(r"\d\.\d", row) for _, row in rows)
    for number, row in cells or rows:
        with document.at(number):
            if SPREADSHEET_ERROR.match(row.lstrip(' \t",;')):
                raise RerollError("The cell holds a spreadsheet's error. Write ? if the result was not seen.")
            if _FULL_LINE.search(row):
                document.add(parse_line(row)._replace(number=number))
                continue
            _refuse_unclear_commas(row, can_give, has_points and not cells)
            for result in _results(row):
                document.add(call._replace(number=number, result=result))
    return document


def _results(row: str) -> Iterator[Result]:
    if re.search(r"[^\s,;] *(, *,|; *;)[ ,;]*[^\s,;]", row):
        raise RerollError("A cell between two results is empty. Write ? if the result was not seen.")
    tokens = Tokens(re.sub(r'"([-+]?[\d.][-+\d.eE]*|\?|)"', r" \1 ", row))
    while tokens.peek().kind != "end":
        if tokens.accept(",", ";", "|"):
            continue
        token, before = tokens.peek(), tokens.peek(-1)
        if tokens.position and before.kind == "number" and token.start == before.start + len(before.text):
            raise RerollError(f'"{shorten(tokens.line[before.start :].split()[0])}" is not a result.')
        if tokens.accept("?"):
            yield UNSEEN
        else:
            is_phrase = "not" in token.text.lower().split() or tokens.peek(1).text.lower() == "or"
            yield parse_result(tokens) if is_phrase else parse_alternative(tokens)


def _holds_results(row: str, call: Line, can_give: Callable[[Result], bool]) -> bool:
    """False for a title or a heading, which has words where results would be."""
    if _FULL_LINE.search(row):
        return "".join(row.split()).strip(";").lower() != "".join(call.written.split()).lower()
    if _FAULTY_RESULT.fullmatch(row.strip()) or SPREADSHEET_ERROR.search(row):
        return True  # so that it is reported, where a title would be passed over
    for delimiter in ",;\t":
        cells = [cell for cell in cells_of(row, delimiter) if cell]
        if len(cells) > 1 and any(_all_possible([cell], can_give) for cell in cells):
            return True
    words = [word for word in re.split(r"[\s,;]+", row.partition("#")[0]) if word]
    return 2 * sum(_is_result(word, can_give) for word in words[:50]) > len(words[:50]) or _is_result(row, can_give)


def _is_result(text: str, can_give: Callable[[Result], bool]) -> bool:
    try:
        results = list(_results(text[:1000]))
    except RerollError:
        return False
    return bool(results) and all(not result.values or can_give(result) for result in results)


def _one_column(
    heading: str | None, rows: list[Row], can_give: Callable[[Result], bool], wanted: str | None
) -> list[Row]:
    """If the rows are a table with several columns, the cells of the one that holds the results."""
    for delimiter in "\t;, ":
        table = [cells_of(row.strip(" "), delimiter) for _, row in rows] if delimiter in rows[0][1] else [[]]
        names = cells_of(heading.strip(" "), delimiter) if heading else []
        width = len(table[0])
        if width < 2 or any(len(cells) != width for cells in table):
            continue
        columns = [[cells[i] for cells in table] for i in range(width)]
        filled = [i for i in range(width) if any(columns[i])]
        is_headed = len(names) == width and delimiter != " "
        if wanted is not None:
            fitting = [i for i in filled if wanted.lower() in (str(i + 1), names[i].lower() if is_headed else "")]
        elif is_headed or (len(rows) > 7 and _counts_rows(columns[filled[0]])):
            fitting = [i for i in filled if not _counts_rows(columns[i]) and _all_possible(columns[i], can_give)]
            fitting = fitting or [i for i in filled if not _counts_rows(columns[i])]
        else:
            continue
        if len(fitting) != 1:
            listed = ", ".join(f'{i + 1} "{shorten(names[i], 20)}"' if is_headed else str(i + 1) for i in filled[:12])
            raise RerollError(
                f"The table has the columns {listed}. Name the one with the results with --column, "
                "or, if they are all results in reading order, take out the heading."
            )
        return _without_holes([(number, cells[fitting[0]]) for (number, _), cells in zip(rows, table, strict=True)])
    if wanted is not None and wanted.lower() not in ("1", (heading or "").strip().lower()):
        raise RerollError(f'There is no column "{shorten(wanted)}": the rows are not a table of equal length.')
    return []


def _without_holes(cells: list[Row]) -> list[Row]:
    while not cells[-1][1]:
        cells.pop()
    if hole := next((number for number, cell in cells if not cell), None):
        raise RerollError(f"The result on line {hole} is empty. Write ? if it was not seen, or delete the row.")
    return cells


def _counts_rows(cells: list[str]) -> bool:
    numbers = [int(cell.rstrip(".")) for cell in cells if re.fullmatch(r"[0-9]{1,9}\.?", cell)]
    return len(numbers) == len(cells) > 3 and all(b == a + 1 for a, b in pairwise(numbers))


def _all_possible(cells: list[str], can_give: Callable[[Result], bool]) -> bool:
    return all(_is_result(cell, can_give) and all(map(can_give, _results(cell))) for cell in cells[:200] if cell)


def _refuse_unclear_commas(row: str, can_give: Callable[[Result], bool], has_points: bool) -> None:
    for match in re.finditer(r"(?<![\d.,])-?\d{1,30}(?:,\d{1,30})+(?:\.\d+)?", row):
        joined = match[0]
        whole, _, rest = joined.partition(",")
        between = Result(intervals=((int(whole) + 0.001, int(whole) + 0.999),))
        if not has_points and "." not in joined and can_give(between):
            raise RerollError(
                f'The comma in "{shorten(joined)}" could be a decimal mark. '
                f"Write {whole}.{rest.partition(',')[0]}, or put a space after a comma between two results."
            )
        is_grouped = re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3}){1,9}(\.\d+)?", joined)
        if is_grouped and can_give(Result(numbers=(Decimal(joined.replace(",", "")),))):
            raise RerollError(
                f'The comma in "{joined}" could part thousands. '
                "Leave it out, or put a space after a comma between two results."
            )
