"""Reading a log of rolls: a run of them, a table's column, or a rolls file of one call."""

import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from reroll import files
from reroll.audit.faces import is_face
from reroll.audit.samples import MAX_ROLLS, Sample, of_cells
from reroll.errors import RerollError, shorten
from reroll.tables import NUMBER, Table, choose_column

MAX_BYTES = 64 * 2**20

_CALL_AND_RESULT = re.compile(r"(.*\).*?)\s*(?:->|=>)\s*(.*)")
_RUN = re.compile(r"[01]{12,}|[htHT]{3,}|[rpsRPS]{4,}")

Cells = Iterator[tuple[int, str]]  # each with its line


def read_table(path: str | Path, note: Callable[[str], None]) -> Table:
    table = Table(files.read_text(path, MAX_BYTES), files.label(path), is_face, note)
    if not table.sample:
        raise RerollError(f"{table.label} has no values. Give one a line.")
    return table


def read_log(
    path: str | Path, column: str | None, values: range | None, weights: str | None, note: Callable[[str], None]
) -> Sample:
    table = read_table(path, note)
    first = _CALL_AND_RESULT.fullmatch(_without_comment(table.sample[0].text[:1000]))
    call = first[1] if first else None
    index = None if call else choose_column(table, column, _could_be_rolls, "rolls")
    is_grid = index is None and not call
    if table.has_more_cells_than(MAX_ROLLS) if is_grid else table.has_more_rows_than(MAX_ROLLS):
        raise _too_many(table)
    if call:
        cells = _results_of(call, table)
    elif index is None:
        _refuse_decimal_commas(table)
        cells = ((row.line, cell) for row in table.rows() for cell in row.cells if cell)
    else:
        cells = table.column(index, "roll", "Fill it in, or delete the row.")
    rolls, lines = _collect(table, cells)
    is_heading = len(table.sample) == 1 and all(table.kinds.of(roll) == "word" for roll in rolls[:100])
    if not rolls or (is_heading and len(set(rolls)) == len(rolls)):
        raise RerollError(f"{table.label} has a heading, and no rolls under it.")
    sample = of_cells(rolls, values, weights, lambda cell: f"{table.label}, line {lines[rolls.index(cell)]}")
    sample.call = call
    return sample


def _too_many(table: Table) -> RerollError:
    return RerollError(f"{table.label} is past the limit of {MAX_ROLLS:,} rolls. Use a part of it.")


def _without_comment(line: str) -> str:
    return line.partition("#")[0].strip(" \t,;")


def _could_be_rolls(cells: list[str]) -> bool:
    """Whether a column could hold rolls. A column of names that seldom repeat holds notes."""
    return bool(NUMBER.fullmatch(cells[-1].replace(",", "."))) or len(cells) < 10 or 2 * len(set(cells)) <= len(cells)


def _results_of(call: str, table: Table) -> Cells:
    for line, text, _ in table.rows():
        parts = _CALL_AND_RESULT.fullmatch(_without_comment(text[:1000]))
        if not parts or parts[1] != call:
            cause = f"an audit needs the results of one call, here {shorten(call)}"
            raise RerollError(f"{table.label}, line {line}: {cause}.")
        yield line, parts[2].strip('"')


def _refuse_decimal_commas(table: Table) -> None:
    if len(table.sample) > 1 and all(re.fullmatch(r"-?\d+,\d+", row.text.strip()) for row in table.sample):
        fractions = table.sampled_column(1)
        if 2 * sum(len(digits) > 1 for digits in fractions) > len(fractions):
            raise RerollError(
                f'{table.label}, line {table.sample[0].line}: the comma in "{shorten(table.sample[0].text)}" could '
                "be a decimal mark. Write it as a point, or put a space after a comma between two rolls."
            )


def _collect(table: Table, cells: Cells) -> tuple[list[str], Sequence[int]]:
    """The rolls, and the line of each. A run such as HTTH is a roll for each letter."""
    rolls: list[str] = []
    lines = array("I")
    shared: dict[str, str] = {}
    for line, cell in cells:
        rolls.append(shared.setdefault(cell, cell) if len(shared) < 2**16 else cell)  # equal cells are kept once
        lines.append(line)
    if not all(map(_RUN.fullmatch, rolls[:-1][:50] or rolls)):
        return rolls, lines
    if sum(map(len, rolls)) > MAX_ROLLS:
        raise _too_many(table)
    return list("".join(rolls)), array("I", (line for line, run in zip(lines, rolls, strict=True) for _ in run))
