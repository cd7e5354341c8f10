"""The formats `tally` and `tally-across`: each face with its count, for one die or for several players or dice.

The hard part is that "1, 14 / 2, 17 / ..." may also be numbered rolls. So `fits` needs a heading, or numbers that
cannot be rolls. Where both readings are possible only `may_fit` holds, and the catalogue then asks the user.

A tally has one of four forms, each with its own reader:

- In words, as "Side 6: 31 times". `listings` parses it, and `_of_listing` logs it.
- A bare list of counts without faces, as "[28, 31, 35, 25, 30, 31]": `_bare_lists` and `_in_order`.
- A table with a column of faces: `_of_columns`.
- A table with the faces as its headings, which is `tally-across`: `_across`.

The last three make a `_Count` of each cell, and `_collected` puts those into the log.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from reroll.audit.dice import Dice, dice_in, parse_dice_or_sides
from reroll.audit.faces import USUAL_SIDES
from reroll.audit.formats import runs
from reroll.audit.formats.listings import MAX_FACES, Listing
from reroll.audit.formats.log import Reason, Risk, RollLog, too_many, why_no_dice
from reroll.audit.formats.sheets import MIN_FACES, MOSTLY, Sheet, cell_of, counts_up, has_role, player_of
from reroll.audit.formats.slips import MAX_SLIPS
from reroll.audit.formats.source import Source
from reroll.audit.samples import MAX_ROLLS
from reroll.audit.weights import parse_weights
from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.tables import NUMBER, Row, named_column
from reroll.tables.columns import describe_columns

MAX_WEIGHT = 10**15  # the limit of a weight, as of a count, so that a real holds it exactly
MIN_EQUAL_SUMS = 3  # fewer rows of rolls may add up alike by chance
# Numbers look like rolls if the lowest is at most LOW_ROLL of the highest, and the highest comes at least RARE_FACE
# times as often as a fair die would show it. A hundred rolls nearly always pass both.
LOW_ROLL, RARE_FACE = 0.25, 0.3
SUMS_OF_2D6 = 11  # the number of lines in their tally
HIGHEST_ROLL = 20  # of the usual dice but the d100, whose rolls do not all exceed it

TOTAL = re.compile(r"totals?|sums?|all|overall|everyone", re.I)
COUNT = re.compile(r"(\d{1,15})(?:\.0{1,2})?|\d{1,3}(?:[,. ']\d{3}){1,4}")  # "31", "31.00", or "1,234"
_IN_BRACKETS = re.compile(r"^[^][]*\[([^][]*)\](?=[^][]*$)")  # a line up to the end of its only list

_BESIDE = Reason("lines with other figures beside the tally", Risk.NONE)


class _Count(NamedTuple):
    row: Row
    face: str
    cell: str  # with its count
    group: str | None = None
    dice: str | None = None  # as its row names them


class _BareList(NamedTuple):
    """Counts in the order of their faces, which are not written."""

    label: str
    cells: list[tuple[Row, str]]


def fits(source: Source) -> bool:
    """Whether the headings say that it is a tally, or its numbers cannot be those of rolls."""
    sheet = source.sheet
    # Faces in the heading belong to `tally-across`. A column that the user names has rolls, unless one lists faces.
    if sheet.numbered or (sheet.layout.column and not _lists_faces(sheet)):
        return False
    if _lists_faces(sheet) or _has_counts_heading(sheet):
        return True
    faces, counts = _unannounced(source)
    stated, listing = sheet.layout.totals, source.listing
    if not faces or not (listing or stated):
        return False
    # With a stated d6, six lines are a tally if most of their numbers, such as 14 and 17, cannot be its rolls.
    if stated and _has_size(stated, len(faces)):
        impossible_rolls = sum(count not in stated for count in counts)
        if 2 * impossible_rolls > len(counts):
            return True
    # A log's rows are numbered from 1, and nobody audits so few rolls that are all so high.
    begins_with_words = listing and listing.lines[0].shape[0]  # "Roll 2: 85" may well be a roll of a d100
    highest = max(USUAL_SIDES) if begins_with_words else HIGHEST_ROLL
    is_no_log = not _could_number_rows(faces) or min(counts) > highest
    return bool(listing and listing.is_told) or (is_no_log and len(faces) <= HIGHEST_ROLL)


def may_fit(source: Source) -> bool:
    """Whether it could be a tally. Rows that are numbered from 1 to 6 may be six rolls, or the faces of a d6."""
    faces, counts = _unannounced(source)
    stated = source.layout.totals
    if source.layout.column or not faces:
        return False
    if stated:
        return _has_size(stated, len(faces))
    # Counts gather around their mean, while a die's rolls begin low and show its highest face as often as any.
    top = max(counts)
    begins_low = min(counts) <= LOW_ROLL * top
    # A die with `top` sides shows that face about len(counts) / top times.
    top_is_common = top * counts.count(top) >= RARE_FACE * len(counts)
    are_rolls = begins_low and top_is_common
    if are_rolls and len(faces) > HIGHEST_ROLL:
        return False
    return len(faces) in (*USUAL_SIDES, SUMS_OF_2D6) or not _could_number_rows(faces)


def _could_number_rows(cells: list[str]) -> bool:
    return cells[0] in ("0", "1") and counts_up(cells)


def _has_size(values: range, size: int) -> bool:
    return values.stop - values.start == size  # `len` fails on a range of 64 bits


def _lists_faces(sheet: Sheet) -> bool:
    """Whether the first of several columns is headed like "Face", and counts up."""
    return 0 in sheet.headed("face") and len(sheet.cells) > 1 and counts_up(sheet.cells[0])


def _has_counts_heading(sheet: Sheet) -> bool:
    """Whether a column headed like "Count" makes it a tally.

    Such a column may also stand beside rolls, as "Amount" does. In a tally, no face comes twice for one player or die.
    """
    counts = sheet.headed("count")
    if len(counts) != 1 or len(sheet.cells) < 2 or 2 * len(sheet.cells[counts[0]]) < len(sheet.table.sample):
        return False
    face = _face_column(sheet, counts)
    # A row's key is all that says what it counts: its face, the cells before that, its player and its dice.
    labels = [at for at in sheet.cells if at not in counts and (at <= face or at in (sheet.player, sheet.dice))]
    keys = [tuple(cell_of(row, at) for at in labels) for row in sheet.table.sample]
    # In "Time, Item, Amount" the keys all differ too, but only because each row has a time or a number of its own.
    is_log = labels[0] != face and len(set(sheet.cells[labels[0]])) == len(keys) > 1
    players = {cell_of(row, sheet.player) for row in sheet.table.sample}
    if sheet.player != face and len(players) > 1:  # their tallies share faces
        is_log = is_log or len(set(sheet.cells[face])) > MOSTLY * len(keys)
    return "face" in sheet.names or (len(set(keys)) == len(keys) and not is_log)


def _face_column(sheet: Sheet, counts: list[int]) -> int:
    """The column headed as faces, else as results, else the first that has no counts, players or dice."""
    others = [at for at in sheet.cells if at not in counts] or [0]
    named = (at for at in (*sheet.headed("face"), *sheet.results, *others) if at not in (sheet.player, sheet.dice))
    return next((at for at in named if at in others), others[0])


def _unannounced(source: Source) -> tuple[list[str], list[int]]:
    """The faces and the counts, if a short log could be a tally although no heading says so. Else two []."""
    sheet, listing = source.sheet, source.listing
    # A later column headed like "Result" has rolls. "Rolls" and "Total" may also head the counts, as in "Face, Rolls".
    has_rolls = any(at > 0 and sheet.names[at] not in ("rolls", "total") for at in sheet.results)
    if sheet.several or has_rolls:
        return [], []
    if listing:
        counts = listing.counts[min(listing.counts)]
        # Numbered rolls with one mistyped line leave a stretch that looks like a tally, and a stray line beside it.
        is_a_broken_log = listing.stray and not listing.is_told and min(counts) <= HIGHEST_ROLL
        return ([], []) if is_a_broken_log else (listing.faces, counts)
    height = len(sheet.table.sample)
    is_a_short_list = 1 in (height, len(sheet.cells)) and height * sheet.table.width <= 2 * MAX_FACES
    lists = _bare_lists(sheet) if is_a_short_list else []
    cells = [cell for _, each in lists for _, cell in each]
    if not MIN_FACES <= len(cells) <= MAX_FACES or not all(map(COUNT.fullmatch, cells)):
        return [], []
    highest = (sheet.layout.totals or range(len(cells) + 1))[-1]  # of a die with a face for each count
    # "3 5 2 6 1 4" may be six rolls of a d6, and "3 5 2 9 1 4" cannot be.
    if not any(cell.isdecimal() and int(cell) > highest for cell in cells):
        return [], []
    return [str(face) for face, _ in enumerate(cells, 1)], list(map(as_count, cells))


def read(source: Source) -> RollLog:
    """Read a tally in words, bare lists of counts, or a table with a column of faces."""
    sheet, layout, log = source.sheet, source.layout, source.log_of_table()
    table, listing = sheet.table, source.listing
    # A table such as "1, 14" is a listing too. It is read as a table if its headings or the user can choose a column.
    has_columns = len(sheet.numeric) > 1 and (table.headings or table.delimiter != " ")
    if listing and not (has_columns and (sheet.is_described or layout.column or len(listing.counts) > 1)):
        return _of_listing(listing, layout.column, RollLog(source.label))
    if not layout.column and (lists := _bare_lists(sheet)):
        around, is_a_list = _IN_BRACKETS.subn("", table.sample[0].text)
        if is_a_list and len(table.sample) == 1 and any(map(str.isdecimal, around)):
            log.leave_out(_BESIDE, table.sample[0].line, around)
        return _collected(_in_order(lists, sheet), log, sheet.dice_above(min(sheet.cells)))
    return _of_columns(sheet, log)


def _of_columns(sheet: Sheet, log: RollLog) -> RollLog:
    """Read a column of faces, one or more of counts, and any of the chances that were meant."""
    meant = sheet.chosen(sheet.layout.chance, "chance")
    counts = _count_columns(sheet, meant)
    face = _face_column(sheet, counts)
    player = sheet.player if sheet.player not in (face, *counts) else None
    found = []
    for at, row in product(counts, sheet.table.rows()):
        cell, group = cell_of(row, at), player_of(row, player)
        if len(counts) > 1:  # each column is a group, and may be blank for a face that never came
            cell, group = cell or "0", sheet.headings[at] or f"column {at + 1}"
        dice = None if sheet.dice is None else cell_of(row, sheet.dice)
        found.append(_Count(row, cell_of(row, face).rstrip(":"), cell, group, dice))
    if meant is not None and meant not in counts and player is None and sheet.dice is None:
        shares = {each.face: sheet.number_in(each.row, meant, "a chance", MAX_WEIGHT) for each in found}
        log.weights = ", ".join(f"{name}={share}" for name, share in shares.items())
    return _collected(found, log, sheet.dice_above(face))


def _of_listing(listing: Listing, column: str | None, log: RollLog) -> RollLog:
    """Read a tally in words. Here `column` says which number of a line is its count, from "1"."""
    if stray := listing.stray:
        raise RerollError(
            f'{log.label}, line {stray.line}: "{shorten(stray.text.strip())}" may belong to the tally, or to another. '
            "Keep one tally, and write all its lines alike."
        )
    places = [at for at in listing.counts if column in (None, str(at + 1))]
    if len(places) != 1:
        first = listing.lines[0]
        choices = " or ".join(f'{at + 1} "{first.numbers[at]}"' for at in listing.counts)
        raise RerollError(
            f"{log.label}, line {first.row.line}: the count may be its number {choices}. "
            f"Name the one with {option('counts')} {option('column')}."
        )
    log.cells, log.counts = listing.faces, listing.counts[places[0]]
    log.lines.extend(line.row.line for line in listing.lines)
    for line in listing.others:
        if line.numbers:
            log.leave_out(_BESIDE, line.row.line, line.row.text)
    return log.require_rolls()


def _count_columns(sheet: Sheet, chances: int | None) -> list[int]:
    """Return the column of the counts, or the several that the user named. The column `chances` is passed over."""
    if sheet.layout.column:
        return sheet.several or [named_column(sheet.table, sheet.layout.column)]
    others = [
        at for at in list(sheet.cells)[1:] if at in sheet.numeric and at != chances and "%" not in sheet.names[at]
    ]
    counts = sheet.headed("count")[:1] or others or [max(sheet.cells)]
    if len(counts) > 1:
        raise RerollError(
            f"{sheet.table.label} has the columns {describe_columns(sheet.table, counts)}. Name the one with the "
            f"counts, or several with commas, with {option('counts')} {option('column')}."
        )
    return counts


def _bare_lists(sheet: Sheet) -> list[_BareList]:
    """The counts in one column, or in each row after its label, if no faces are written."""
    rows = list(sheet.table.rows())
    if len(rows) == 1 and (inside := _IN_BRACKETS.search(rows[0].text)):  # other figures may stand around a list
        words = inside[1].replace(";", " ").replace(",", " ").split()
        return [_BareList("", [(rows[0], word.strip("*'\"")) for word in words])]
    if len(sheet.cells) == 1:
        return [_BareList("", [(row, cell) for row in rows for cell in row.cells if cell])]
    if sheet.table.headings or (len(rows) > 1 and counts_up(sheet.cells.get(0, []))):
        return []
    lines = list(runs.parsed((row.line, row.text.replace("|", " ")) for row in rows))
    if not all(len(line.rolls) >= (MIN_FACES if len(rows) > 1 else 2) for line in lines):
        return []
    return [_BareList(line.name, [(row, cell) for cell in line.rolls]) for row, line in zip(rows, lines, strict=True)]


def _in_order(lists: list[_BareList], sheet: Sheet) -> Iterator[_Count]:
    """Give each bare count its face, from the dice, the values or the weights, or else from 1 on."""
    dice, layout = sheet.dice_above(min(sheet.cells)), sheet.layout
    names = [name for name, _ in parse_weights(layout.weights or "") if name]
    for label, cells in lists:
        totals = dice.totals if dice else layout.totals or range(1, len(cells) + 1)
        if not _has_size(totals, len(cells)):
            raise RerollError(
                f"{sheet.table.label}, line {cells[0][0].line}: there are {len(cells)} counts for {totals[0]} to "
                f'{totals[-1]}. Write each face before its count, as in "6: 31".'
            )
        for face, (row, cell) in zip(names if len(names) == len(cells) else totals, cells, strict=True):
            yield _Count(row, str(face), cell, label or None)


def lie_across(source: Source) -> bool:
    """Whether a tally has its faces in the heading."""
    sheet = source.sheet
    is_one_named_row = len(sheet.table.sample) == 1 and all(sheet.names) and len(sheet.numeric) > 1
    return bool(sheet.numbered or (is_one_named_row and not sheet.headed("count")))


def may_fit_across(source: Source) -> bool:
    """Whether headings such as 1 to 6 could be the faces of a die. They could also number six rolls."""
    faces, stated = source.sheet.numbered, source.layout.totals
    return bool(faces) and (_has_size(stated, len(faces)) if stated else len(faces) in USUAL_SIDES)


def fits_across(source: Source) -> bool:
    """Whether the headings must be faces, because the words say so or the numbers under them cannot be rolls."""
    sheet, faces = source.sheet, source.sheet.numbered
    if not faces:
        # The faces are names, as in "Sword, Axe, Bow" above one row of numbers.
        return lie_across(source) and not any(map(has_role, sheet.names)) and len(sheet.numeric) == len(sheet.cells)
    rows = [[as_count(cell) for at in faces if COUNT.fullmatch(cell := cell_of(row, at))] for row in sheet.table.sample]
    counts = [count for row in rows for count in row]
    is_told = has_role(sheet.names[0], "face") or any(has_role(row.cells[0], "count") for row in sheet.table.sample)
    if not counts or is_told or sheet.headings[faces[0]] not in ("0", "1"):
        # Headings that begin higher, as 2 to 12 do, cannot be the numbers of rolls.
        return bool(counts)
    # One short row is no log of rolls. Rows of rolls do not add up alike, and have few numbers that no die shows.
    is_one_short_row = len(rows) == 1 and len(faces) <= HIGHEST_ROLL
    add_up_alike = len(rows) >= MIN_EQUAL_SUMS and len(set(map(sum, rows))) == 1
    possible = source.layout.totals or (range(10) if max(counts) < 10 else range(1, MAX_WEIGHT))  # a d10 may show 0
    impossible_rolls = sum(count not in possible for count in counts)
    are_no_rolls = min(counts) > HIGHEST_ROLL or impossible_rolls > MAX_SLIPS * len(counts)
    return may_fit_across(source) and (is_one_short_row or add_up_alike or are_no_rolls)


def read_across(source: Source) -> RollLog:
    sheet, log = source.sheet, source.log_of_table()
    faces = sheet.numbered or [at for at in sheet.numeric if sheet.names[at] and not TOTAL.fullmatch(sheet.names[at])]
    if not faces:
        raise RerollError(f"{log.label} has no faces above its counts. Give {option('format')} tally.")
    return _collected(_across(sheet, faces, log), log, sheet.dice_above(0))


def _across(sheet: Sheet, faces: list[int], log: RollLog) -> Iterator[_Count]:
    """Yield the count under each face in each row, but not those of a row of totals or shares."""
    label = sheet.player  # the column that names each row
    if label is None and faces[0] > 0 and 0 not in sheet.numeric:
        label = 0
    rows = list(sheet.table.rows())
    name_dice = label is not None and all(dice_in(cell_of(row, label)) for row in rows)
    for row in rows:
        name = cell_of(row, label)
        is_a_figure = any(NUMBER.fullmatch(cell.rstrip("%")) and not COUNT.fullmatch(cell) for cell in row.cells[1:])
        has_percentages = is_a_figure and "%" in row.text + name
        if len(rows) > 1 and (TOTAL.fullmatch(name) or has_role(name, "chance") or has_percentages):
            log.notes.append(f'{log.label}, line {row.line}: left out the summary "{shorten(row.text)}".')
            continue
        dice = str(dice_in(name)) if name_dice else None
        for at in faces:
            face = sheet.headings[at].rstrip("'s") if sheet.numbered else sheet.headings[at]
            if cell_of(row, at) or not dice:  # a smaller die has no cells under the higher faces
                yield _Count(row, face, cell_of(row, at) or "0", name or None, dice)


def _collected(counts: Iterable[_Count], log: RollLog, dice: Dice | None = None) -> RollLog:
    """Put the counts into the log, and return it. `dice` are those of every count that names none itself.

    A single tally goes into `log.counts`. Counts cannot have players or differing dice, so several tallies are written
    out as rolls, with a count of 31 as 31 equal cells, and are marked as having no order.
    """
    listed = list(counts)
    has_groups = len({each.group for each in listed}) > 1 or any(each.dice is not None for each in listed)
    for row, face, cell, group, written in listed:
        if not COUNT.fullmatch(cell):
            raise RerollError(f'{log.label}, line {row.line}: "{shorten(cell)}" is not a count.')
        count = as_count(cell)
        if not has_groups:
            log.add(row.line, [face], dice)
            log.counts.append(count)
        elif count > MAX_ROLLS:
            raise too_many(log.label)
        elif written is not None and not (dice := parse_dice_or_sides(written)):
            log.leave_out(why_no_dice(written), row.line, written or row.text, count)
        else:
            log.add(row.line, [face] * count, dice, group or "")
            log.unordered.add(row.line)
    log.compare_dice(zip(log.players, log.cells, strict=False))
    return log.require_rolls()


def as_count(cell: str) -> int:
    """The number in a cell, which must match COUNT."""
    parts = COUNT.fullmatch(cell)
    return int(parts[1] if parts and parts[1] else "".join(filter(str.isdecimal, cell)))
