"""Tallies: each face with its count, and perhaps its chance."""

import re

from reroll.audit.reading import plain
from reroll.audit.reading.headings import Columns, cell_of, number_of
from reroll.audit.reading.log import Layout, RollLog
from reroll.errors import RerollError, shorten
from reroll.tables import Table, which_column

MAX_WEIGHT = 10**15

_PAIR = re.compile(r"\s*(-?\d{1,9})\s*[:=,;\t ]\s*\d{1,15}\s*")


def lists_sums(table: Table) -> bool:
    """Whether its rows are numbered from 2 or above, as the sums of dice are and the rows of a log are not."""
    pairs = [_PAIR.fullmatch(row.text) for row in table.sample]
    keys = [int(pair[1]) for pair in pairs if pair]
    return (
        3 < len(keys) == len(pairs) <= 100
        and keys[0] not in (0, 1)
        and keys == list(range(keys[0], keys[0] + len(keys)))
    )


def read(found: Columns, layout: Layout, log: RollLog) -> RollLog:
    table, filled = found.table, list(found.cells)
    column, meant = found.chosen(layout.column, "count"), found.chosen(layout.chance, "chance")
    if column is None and len(filled) > 2:
        raise which_column(table, filled[1:], "counts")
    rows = [(row, re.split(r"\s*[:=]\s*|\s+x\s*", row.cells[0])) for row in table.rows()]
    if len(filled) == 1 and all(len(parts) == 1 for _, parts in rows):  # the counts of the faces from 1
        pairs = [(row, str(face), parts[0]) for face, (row, parts) in enumerate(rows, 1)]
    elif len(filled) == 1:
        pairs = [(row, parts[0], parts[-1]) for row, parts in rows]
    else:
        column = filled[-1] if column is None else column
        face = next(index for index in filled if index != column)
        pairs = [(row, cell_of(row, face).rstrip(":"), cell_of(row, column)) for row, _ in rows]
        plain.take_dice_from_heading(log, table, face, layout, len(pairs))
    for row, name, count in pairs:
        if not re.fullmatch(r"\d{1,15}(\.0+)?|\d{1,3}([,. ']\d{3}){1,4}", count):
            raise RerollError(f'{table.label}, line {row.line}: "{shorten(count)}" is not a count.')
        log.add(row.line, [name])
        log.counts.append(int(re.sub(r"\.0{1,2}$|\D", "", count)))
    if meant is not None and meant != column:
        shares = (f"{name}={number_of(table, row, meant, 'a chance', MAX_WEIGHT)}" for row, name, _ in pairs)
        log.weights = ", ".join(shares)
    return log
