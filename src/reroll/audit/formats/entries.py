"""The rolls in each row of a table, with an account of those that are blank, not known or dropped.

An "entry" is a row with the cells that hold its rolls. A reader of tables passes its entries through these steps, and
then adds them to the log itself:

1. `entries_in` takes the cells from the chosen columns, and accounts for the rows that have none.
2. `with_faces_apart` splits a cell such as "3, 5".
3. `with_dropped_dice` applies the sheet's "marks", which say that a roll had advantage or was dropped. It only collects
   them from the cells, and `dropped.advantages` decides what they mean.
"""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reroll.audit.dice import NO_ADVANTAGE
from reroll.audit.faces import HITS
from reroll.audit.formats import dropped
from reroll.audit.formats.log import BLANK, LONG_LOG, NOT_KNOWN, UNREADABLE, Reason, Risk, RollLog
from reroll.audit.formats.sheets import FACES, MOST_FACES, MOSTLY, Sheet, cell_of, has_role, player_of
from reroll.audit.formats.speakers import tells_the_result
from reroll.errors import RerollError
from reroll.options import option
from reroll.tables import NUMBER, Row

NEARLY_ALL = 0.95  # this share of the rows counts as all, which leaves room for slips of the pen
MAX_BLANKS = 0.2  # a larger share of blank rows may mean that a blank is a result, as it is in a sheet of drops
MIN_OF_A_KIND = 5  # fewer rows with one label may all be blank by chance

DASHES = ("-", "--", "\u2013", "\u2014")
TICKS = ("x", "\u2713", "\u2714")
UNKNOWN = ("", "?", "n/a", "na", "unknown", *DASHES)
# What a column of advantage says of a roll that has none.
_NEITHER = {*UNKNOWN, "no", "n", "false", "f", "0", "none", "normal", "neither", "straight", "flat", "regular"}
# The heading of a column that says what kind of roll each row is.
_KIND = re.compile(r"\b(?:type|kind|category|check|action|event|skill)\b")
_OTHER_KIND = Reason("blank cells in rows of a kind that never has a roll there", Risk.NONE)


class Entry(NamedTuple):
    row: Row
    cells: list[str]  # its rolls
    advantage: int = NO_ADVANTAGE  # if it has only the kept die of two
    is_dropped: bool = False


def entries_in(sheet: Sheet, indexes: list[int], log: RollLog) -> Iterator[Entry]:
    """Yield the rows that have rolls in these columns. The others are accounted for in the log, or refused.

    Read it to its end, since blank rows are accounted for only then. The caller adds the rolls to the log.
    """
    table, lines = sheet.table, array("I")
    has_blanks = False
    is_ragged = False  # some row has a roll in some of the columns, and not in all
    unknown = ("",) if _has_fate_dice(sheet, indexes) else UNKNOWN
    has_decimal_commas = table.has_decimal_commas(indexes[0])
    are_several = len(indexes) > 1
    for row in table.rows():
        cells = [cell_of(row, at) for at in indexes] if are_several else [cell_of(row, indexes[0])]
        known = cells
        if are_several or not cells[0].isdecimal():  # one plain number, the usual case, needs none of this
            known = [cell for cell in cells if cell.lower() not in unknown]
            if has_decimal_commas:
                known = [cell.replace(",", ".") for cell in known]
            if not known and _is_blank(row, indexes):
                has_blanks = True
            elif len(known) < sum(map(bool, cells)):
                log.leave_out(NOT_KNOWN, row.line, row.text, player=player_of(row, sheet.player))
            is_ragged = is_ragged or (bool(known) and not all(cells))
        if known:
            lines.append(row.line)
            yield Entry(row, known)
    if not lines:
        raise RerollError(f"{table.label} has no rolls in that column.")
    if has_blanks:
        _account_for_blanks(sheet, indexes, lines, log)
    if is_ragged:
        log.unordered.update(lines)  # a second die may be there because of the first


def _has_fate_dice(sheet: Sheet, indexes: list[int]) -> bool:
    """Whether "-" is a face here, and not a blank."""
    return "+" in sheet.cells.get(indexes[0], ())


def _is_blank(row: Row, indexes: list[int]) -> bool:
    return all(cell_of(row, at) in ("", *DASHES) for at in indexes)


def _account_for_blanks(sheet: Sheet, indexes: list[int], lines: "array[int]", log: RollLog) -> None:
    """Account for the rows with no roll, or refuse them in a short log or where they are many.

    `lines` are those that have a roll. Blank rows after the last of them are only waiting to be filled in.
    """
    last = max(lines)
    holes = 0  # the blank rows that may hide a roll
    first_empty = 0  # the line of the first hole without a dash, or 0. A dash is deliberate, and is never refused
    other_kinds = _kinds_without_rolls(sheet, indexes)
    is_fate = _has_fate_dice(sheet, indexes)
    for row in sheet.table.rows():
        if not _is_blank(row, indexes) or (is_fate and cell_of(row, indexes[0])):
            continue
        is_a_dash = bool(cell_of(row, indexes[0]))
        if any(at not in sheet.cells and NUMBER.fullmatch(cell) for at, cell in enumerate(row.cells)):
            log.leave_out(UNREADABLE, row.line, row.text)  # its roll may stand in the wrong column
        elif any(cell_of(row, at).casefold() == label for at, label in other_kinds):
            log.leave_out(_OTHER_KIND, row.line, row.text)
        elif is_a_dash or row.line < last:
            log.leave_out(BLANK, row.line, row.text, player=player_of(row, sheet.player))
            holes += 1
            if not first_empty and not is_a_dash:
                first_empty = row.line
    # If the dice are known, it is no sheet of drops, and many blanks are no reason to ask.
    knows_dice = sheet.layout.totals or sheet.dice is not None
    are_many = not knows_dice and holes > MAX_BLANKS * (len(lines) + holes)
    if first_empty and (len(lines) < LONG_LOG or are_many):
        cure = 'Fill it in, write "unknown", or delete the row.'
        if not knows_dice:
            cure += f" If a blank means no drop, give {option('format')} drops {option('column')} {indexes[0] + 1}."
        raise RerollError(f"{log.label}, line {first_empty}: the roll is empty. {cure}")


def _kinds_without_rolls(sheet: Sheet, indexes: list[int]) -> list[tuple[int, str]]:
    """Each label, such as the type "Damage", none of whose rows has a roll, with the label's column.

    Their blanks hide nothing. A label such as "miss" does not count, since it was given because of the roll.
    """
    columns = [at for at in sheet.cells if at == sheet.dice or _KIND.search(sheet.names[at])]
    rows = sheet.table.rows() if columns else ()
    counts = Counter((at, cell_of(row, at).casefold(), _is_blank(row, indexes)) for row in rows for at in columns)
    often_blank = [(at, label) for (at, label, is_blank), rows in counts.items() if is_blank and rows >= MIN_OF_A_KIND]
    return [(at, name) for at, name in often_blank if name and not (counts[at, name, False] or tells_the_result(name))]


def with_faces_apart(entry: Entry) -> Entry:
    """The entry with a cell for each face, where a cell such as "3, 5" lists several."""
    if all(map(str.isdecimal, entry.cells)):
        return entry
    return Entry(entry.row, [face for cell in entry.cells for face in _faces_in(cell)])


def _faces_in(cell: str) -> list[str]:
    return re.findall(r"-?\d+", cell) if FACES.fullmatch(cell) else [cell]


def _highest(cells: list[str]) -> float:
    """The highest face in the cells, or 0 if they have none."""
    return max((float(face) for cell in cells for face in _faces_in(cell) if face.isdecimal()), default=0)


def _repeats_a_die(entries: list[Entry], index: int) -> bool:
    """Whether a column only says which of each row's dice was dropped. Other dice would often differ from them all."""
    faces = [(face, entry.cells) for entry in entries for face in _faces_in(cell_of(entry.row, index))]
    repeats = [len(cells) > 1 and face in cells for face, cells in faces if face.isdecimal()]
    return sum(repeats) > NEARLY_ALL * len(repeats)


def marks_of(sheet: Sheet, rows: Iterable[Row], passed_over: list[int | None]) -> Iterator[dropped.Mark]:
    """Yield each row's mark: a remark such as "with advantage", or a yes or no under such a heading.

    A yes or no is replaced by the words that it stands for, so that `dropped.mark_in` can read the row as prose: "yes"
    under "Advantage" becomes "advantage", and "no" under "Kept" becomes "dropped". The columns `passed_over`, such as
    the player's, are not read, and nor are columns of numbers other than 0 and 1.
    """
    modes = [at for at, name in enumerate(sheet.names) if has_role(name, "advantage") and at not in passed_over]
    # What a yes or a no in each column means. Under "Adv/Dis" a yes does not say which.
    if_yes = {at: sheet.names[at] for at in modes if "/" not in sheet.names[at] and " or " not in sheet.names[at]}
    if_yes |= {at: "dropped" for at, name in enumerate(sheet.names) if has_role(name, "dropped")}
    if_no = {at: "dropped" for at, name in enumerate(sheet.names) if has_role(name, "kept")}
    numeric = sheet.mostly(lambda cell: cell not in ("0", "1") and NUMBER.fullmatch(cell), 1 - MOSTLY)
    for row in rows:
        words = []
        for at, cell in enumerate(row.cells):
            answer = True if cell.lower() in TICKS else HITS.get(cell.lower())
            if at not in passed_over and at not in numeric:
                words.append(cell if answer is None else (if_yes if answer else if_no).get(at, ""))
        mark = dropped.mark_in("; ".join(words))
        if mark == dropped.UNMARKED and any(cell_of(row, at).lower() not in _NEITHER for at in modes):
            mark = dropped.Mark(is_kept=True)  # in a code of the sheet's own
        yield mark


def with_dropped_dice(
    sheet: Sheet, entries: Iterable[Entry], taken: Iterable[int | None], log: RollLog, knows_dice: bool
) -> Iterable[Entry]:
    """The entries that can be judged, given the sheet's marks of advantage. `taken` are the columns in use.

    A die that was dropped is a fair roll, if the one that was kept counts too.
    """
    if not sheet.has_marks:
        return entries
    listed, passed_over = list(entries), [sheet.player, *taken]
    marks = list(marks_of(sheet, (entry.row for entry in listed), passed_over))
    highest = max((_highest(entry.cells) for entry in listed), default=0)
    # A column headed "Dropped" has faces, and no mere yes or no, if its numbers reach about as high as the rolls.
    must_reach = max(MOST_FACES * highest, 2)  # a yes may be written as 1
    dropped_columns = [
        index
        for index in sheet.headed("dropped")
        if index not in passed_over and must_reach <= _highest(sheet.cells[index]) <= highest
        if not _repeats_a_die(listed, index)
    ]
    # Those columns have the faces of dropped dice, which join their row's roll. Then the row's mark says nothing more.
    for at, (row, cells, *_) in enumerate(listed):
        beside = [face for index in dropped_columns for face in _faces_in(cell_of(row, index)) if face not in UNKNOWN]
        if beside or len(cells) > 1:
            listed[at], marks[at] = Entry(row, cells + beside), dropped.UNMARKED
        if beside:
            log.unordered.add(row.line)
    rolls = [
        dropped.Marked(row.line, row.text, player_of(row, sheet.player), mark, knows_dice)
        for (row, *_), mark in zip(listed, marks, strict=True)
    ]
    judged = dropped.advantages(rolls, log)
    return [listed[at]._replace(advantage=advantage, is_dropped=marks[at].is_dropped) for at, advantage in judged]
