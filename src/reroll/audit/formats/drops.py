"""The format `drops`: a row for each kill or chest, with a cell that is blank where nothing dropped.

    Kill, Drop
    1,
    2,    Sword
    3,

This gives "miss", "sword" and "miss". Every other format takes a blank for a roll that was not written down, so `fits`
needs evidence that it is a result: weights that give "nothing" a share, or a headed column of names or ticks in which
many cells are blank. Blanks among numbers such as 3, 5 and 2 are no such evidence.
"""

from reroll.audit.faces import HITS
from reroll.audit.formats.entries import DASHES, MAX_BLANKS, NEARLY_ALL, TICKS, UNKNOWN
from reroll.audit.formats.log import NOT_KNOWN, Reason, Risk, RollLog, name_key
from reroll.audit.formats.sheets import Sheet, cell_of, player_of
from reroll.audit.formats.source import Source
from reroll.audit.weights import parse_weights
from reroll.errors import RerollError
from reroll.options import option
from reroll.tables import NUMBER, WhichColumn, named_column
from reroll.tables.columns import cannot_be_values

LONGER_WAIT = 2  # blank rows at the end that outlast every earlier wait this many times may never have been filled in

# The words for no drop. "x" is a miss among hits, but in a column of blanks it is a tick.
_NOTHING = {*(word for word, is_hit in HITS.items() if not is_hit), "none", "nothing", "no drop", "blank", "empty"}
_NOTHING -= set(TICKS)
_WAITING = Reason("blank rows at the end, which may be waiting to be filled in", Risk.UNREAD, are_single=True)


def fits(source: Source) -> bool:
    """Whether the blanks in a column mean no drop. In a sheet that writes out its misses, they mean something else."""
    sheet, layout = source.sheet, source.layout
    has_dice = layout.totals not in (None, range(2)) or sheet.dice is not None  # 0..1 stands for a miss or a drop
    if has_dice or layout.chance or sheet.several:
        return False
    if (index := _column(sheet)) is None:
        # Several columns could hold the drops. If the weights show that the log is one of drops, `read` asks which.
        has_blanks = [len(sheet.cells[at]) < len(sheet.table.sample) for at in _candidates(sheet)]
        return all(has_blanks) and bool(_NOTHING.intersection(_names_in_weights(sheet)))
    rows = sheet.table.sample
    cells = [cell_of(row, index).lower() for row in rows]
    filled = {cell for cell in cells if cell not in UNKNOWN}
    blanks = sum(cell in ("", *DASHES) for cell in cells)
    if filled & _NOTHING or "+" in filled:  # misses are written out, or else "-" is the face of a Fate die
        return False
    if sheet.table.width == 1 and not layout.weights:  # an empty line in a plain list may be only spacing
        return False
    if _NOTHING.intersection(_names_in_weights(sheet)):  # the user has given the chance of no drop
        # The table skips empty lines, so they show only as jumps in the rows' line numbers.
        has_empty_rows = len(sheet.cells) == 1 and rows[-1].line - rows[0].line >= len(rows)
        return blanks > 0 or has_empty_rows
    are_marks = len(filled) == 1 or not any(map(NUMBER.fullmatch, filled))
    return bool(filled and sheet.table.headings) and are_marks and blanks > MAX_BLANKS * len(rows)


def _names_in_weights(sheet: Sheet) -> list[str]:
    return [name for name, _ in parse_weights(sheet.layout.weights or "") if name]


def _candidates(sheet: Sheet) -> list[int]:
    """The columns that do more than number the rows, date them or say whose they are."""
    full = [at for at, cells in sheet.cells.items() if len(cells) == len(sheet.table.sample)]
    labels = [at for at in full if cannot_be_values(sheet.cells[at], is_headed=True)]
    return [at for at in sheet.cells if at not in labels and at != sheet.player] or list(sheet.cells)


def _column(sheet: Sheet) -> int | None:
    """The column of the drops, or None if several could be."""
    if sheet.layout.column:
        return named_column(sheet.table, sheet.layout.column)
    return found[0] if len(found := _candidates(sheet)) == 1 else None


def _names_of_hit_and_miss(sheet: Sheet, index: int) -> tuple[str | None, str]:
    """Return the cells to log for a drop and for a blank. The first is None if each drop keeps its own name.

    They must be names that the user's weights or values have. With "sword=1, nothing=9" there is one kind of drop, so
    any mark or quantity is "sword". With "sword=1, axe=1, junk=8" a blank is "junk", if only that name is never
    written.
    """
    if sheet.layout.values:
        return "1", "0"
    if not (names := _names_in_weights(sheet)):
        return "hit" if index in sheet.numeric else None, "miss"
    seen = set(map(name_key, [sheet.names[index], *sheet.cells.get(index, ())]))
    misses = [name for name in names if name in _NOTHING] or [name for name in names if name not in seen]
    if len(misses) != 1:
        raise RerollError(
            f'In {sheet.table.label} a blank is no drop. Give its share in {option("weights")} as "nothing".'
        )
    names.remove(misses[0])
    return names[0] if len(names) == 1 else None, misses[0]


def read(source: Source) -> RollLog:
    """Log one result for each row. A long stretch of blank rows at the end is left out, as rows made in advance."""
    sheet, log = source.sheet, source.log_of_table()
    if (index := _column(sheet)) is None:
        raise WhichColumn(sheet.table, _candidates(sheet), "drops")
    hit, miss = _names_of_hit_and_miss(sheet, index)
    # An empty row is a try only if nothing else, such as a date, is written for each.
    sizes = [len(cells) for at, cells in sheet.cells.items() if at != index]
    are_labelled = max(sizes, default=0) >= NEARLY_ALL * len(sheet.table.sample)
    last_line = sheet.table.sample[0].line
    wait = 0  # the rows without a drop since the last drop
    longest_wait = 0  # the longest wait that ended in a drop
    is_bare = True  # the last blank row has nothing but its number or date, as a row made in advance has
    for row in sheet.table.rows():
        if not are_labelled:
            # These are the empty lines, which `rows` has skipped.
            for line in range(last_line + 1, row.line):
                log.add(line, [miss], player=None if sheet.player is None else "")
        last_line = row.line
        cell = name_key(cell_of(row, index))
        filled = sum(each not in UNKNOWN for each in row.cells)
        is_marked_unknown = cell in UNKNOWN and cell not in ("", *DASHES)  # as "?" and "n/a" are
        if is_marked_unknown or (are_labelled and not filled):
            log.leave_out(NOT_KNOWN, row.line, row.text)
        elif cell in UNKNOWN or cell in _NOTHING:
            log.add(row.line, [miss], player=player_of(row, sheet.player))
            wait += 1
            is_bare = filled == 1 and not cell
        else:
            log.add(row.line, [hit or ("hit" if cell in TICKS else cell)], player=player_of(row, sheet.player))
            longest_wait = max(wait, longest_wait)
            wait = 0
    if is_bare and wait > LONGER_WAIT * longest_wait > 0:
        log.leave_out(_WAITING, log.lines[-wait], "", wait)
        log.rearrange(range(len(log.cells) - wait))
    log.notes.append(f"A blank in column {index + 1} of {log.label} is taken for no drop.")
    return log.require_rolls()
