"""The format `table`: a row for each roll or throw, perhaps with its player, its dice and its modifier.

There are two readers. `_of_results` takes a table of one kind of die, such as "Player, Roll", and has only to find the
column. `_of_dice` takes one such as "Player, Dice, Roll, Mod, Total", and must also work out which dice give the number
in that column: beside "1d20+5", a column "Natural" has rolls of 1d20, and a column "Total" rolls of 1d20+5.

`Sheet` says what each column holds, and `entries` deals with blank and dropped rolls. Wherever two columns could be the
rolls, WhichColumn is raised, which asks the user.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from reroll.audit.dice import Dice, dice_in, die, parse, parse_dice_or_sides
from reroll.audit.faces import HITS
from reroll.audit.formats import dropped, plain
from reroll.audit.formats.entries import Entry, entries_in, marks_of, with_dropped_dice, with_faces_apart
from reroll.audit.formats.log import UNKNOWN_RULES, UNREADABLE, RollLog, why_no_dice
from reroll.audit.formats.sheets import Sheet, cell_of, counts_up, has_role, player_of
from reroll.audit.formats.source import Source
from reroll.errors import RerollError
from reroll.options import option
from reroll.tables import NUMBER, Row, WhichColumn, choose_column, named_column

_WHOLE_BONUS = re.compile(r"[-+]?[0-9]{1,9}")  # the modifiers that dice notation takes


def may_fit(source: Source) -> bool:
    return not plain.may_fit(source)


def read(source: Source) -> RollLog:
    sheet, log = source.sheet, source.log_of_table()
    # A natural roll with advantage is a d20, even if no column says so.
    is_d20 = (sheet.headed("natural") or "d20" in sheet.names) and not sheet.layout.dice
    has_advantage = (
        is_d20 and sheet.has_marks and any(each.advantage for each in marks_of(sheet, sheet.table.rows(), []))
    )
    return _of_dice(sheet, log) if sheet.dice is not None or has_advantage else _of_results(sheet, log)


def _of_results(sheet: Sheet, log: RollLog) -> RollLog:
    """Read a table that does not name each row's dice."""
    layout, player = sheet.layout, sheet.player
    indexes = sheet.several or [_result_column(sheet, [player])]
    sheet.refuse_further_dice(indexes)
    if not layout.by and player in sheet.headed("name") and indexes[0] not in sheet.results:
        player = None  # beside an unnamed column, "name" may be that of an item
    entries: Iterable[Entry] = entries_in(sheet, indexes, log)
    if indexes == [sheet.pools]:
        entries = map(with_faces_apart, entries)
    stated = layout.dice or dice_in(sheet.names[indexes[0]])
    if stated is None or stated.is_one_die:
        if len(indexes) == 1:
            sheet.refuse_a_kept_die(indexes[0])
        entries = with_dropped_dice(sheet, entries, indexes, log, knows_dice=False)
    for entry in entries:
        log.add(entry.row.line, entry.cells, player=player_of(entry.row, player))
    log.require_rolls("Add a column that names each row's dice.")
    # Any column of labels may tell that some rolls are those of another die.
    for labels in sheet.cells.keys() - {*indexes, *sheet.hits}:
        if labels == player or labels not in sheet.numeric:
            log.compare_dice((cell_of(row, labels), cell_of(row, indexes[0])) for row in sheet.table.sample)
    log.compare_dice((f"column {index + 1}", cell_of(row, index)) for index in indexes for row in sheet.table.sample)
    plain.split_runs_and_set_dice(log, sheet, indexes[0])
    return log


def _result_column(sheet: Sheet, taken: list[int | None]) -> int:
    """The column of the rolls, or a question if that is in doubt. `taken` are the columns with other uses."""
    table = sheet.table
    if sheet.layout.column:
        return named_column(table, sheet.layout.column)
    if sheet.dice is None and sheet.pools is not None:
        return sheet.pools
    named = {index for index in sheet.results if index not in taken and not counts_up(sheet.cells[index])}
    named |= set(sheet.mostly(lambda cell: cell.lower() in ("heads", "tails")))  # these are rolls under any heading
    if len(named) == 2 and (bare := sheet.without_modifier(*named)) is not None:
        named = {bare}
    if len(named) > 1:
        raise WhichColumn(table, sorted(named), "rolls")
    chosen = min(named) if named else _unnamed_column(sheet, taken)
    if chosen is None or chosen in taken:
        raise WhichColumn(table, list(sheet.cells), "rolls")
    sheet.refuse_further_dice([chosen])
    sheet.refuse_rivals(chosen)
    return chosen


def _unnamed_column(sheet: Sheet, taken: list[int | None]) -> int | None:
    """Return the column of the rolls where no filled one is headed so, or None if none stands out.

    A blank form such as "Turn, Target, Roll" with nothing under Roll is refused, or its targets would be judged as
    rolls. So is a table with chances and an empty column, which probably awaits the hits.
    """
    empty = [name.rstrip("?") for at, name in enumerate(sheet.names) if name and at not in sheet.cells]
    chances = sheet.headed("chance")
    awaits_results = any(has_role(name, "result", "natural") or dice_in(name) or name in HITS for name in empty)
    if not awaits_results and not (chances and empty):
        others = [sheet.cells[index] for index in taken if index in sheet.cells]

        def fits(cells: list[str]) -> bool:
            return plain.could_be_rolls(cells) and cells not in others

        chosen = choose_column(sheet.table, None, fits, "rolls")
        if chosen not in chances and chances != list(sheet.cells):
            return chosen
    raise RerollError(f"{sheet.table.label} has no results. Fill them in, or name them with {option('column')}.")


def _of_dice(sheet: Sheet, log: RollLog) -> RollLog:
    """Read a table in which each row has its own dice."""
    column = sheet.dice  # None if the table only implies a d20
    modifier = sheet.chosen(None, "modifier")
    if sheet.several and (sheet.layout.column or _list_all_faces(sheet, sheet.several)):
        indexes = sheet.several
    else:
        indexes = [_result_beside_dice(sheet, [column, sheet.player, modifier])]
    sheet.refuse_further_dice(indexes)
    index = indexes[0]
    if len(indexes) == 1 and column is not None and all(map(_is_one_die, sheet.cells[column])):
        sheet.refuse_a_kept_die(index)
    is_total = "total" in sheet.names[index]
    # Bare numbers are what the dice showed, before any modifier.
    are_bare = index in sheet.headed("natural") or len(indexes) > 1 or (index == sheet.pools and not is_total)

    def written_in(row: Row) -> str:
        """The row's dice, as it writes them."""
        return "d20" if column is None else cell_of(row, column)

    entries = map(with_faces_apart, entries_in(sheet, indexes, log))
    listed = list(with_dropped_dice(sheet, entries, [column, *indexes], log, knows_dice=True))
    # Some sheets give each die of "4d6kh3" a row, and mark the dropped one. That is a fair sample of d6 only if no
    # throw lacks a row. `incomplete` has the formulas for which some do.
    rows = Counter(written_in(entry.row) for entry in listed)
    dropped_rows = Counter(written_in(entry.row) for entry in listed if entry.is_dropped)
    incomplete = {written for written, count in dropped_rows.items() if _lacks_dice(written, rows[written], count)}

    @cache
    def dice_of(written: str, advantage: int, bonus: str) -> Dice | None:
        """The dice that give the number in a row's column of results."""
        if (dice := parse_dice_or_sides(written)) is None:
            return None
        dice = dice.with_advantage(advantage)
        if _is_plain(dice) and dice.terms[0].kept and written in dropped_rows:  # each die has a row of its own
            dice = Dice(die(dice.terms[0].sides).terms, dice.modifier)
        # With "d20" under Dice and 5 under Mod, the total is a roll of d20+5. With "d20+5" the 5 is in already.
        if is_total and NUMBER.fullmatch(bonus) and not dice.modifier:
            return Dice(dice.terms, int(bonus)) if _WHOLE_BONUS.fullmatch(bonus) else None
        return dice.bare if are_bare else dice

    for row, cells, advantage, _ in listed:
        name, written = player_of(row, sheet.player), written_in(row)
        if (dice := dice_of(written, advantage, cell_of(row, modifier))) is None:
            reason = UNKNOWN_RULES if written.isdecimal() else why_no_dice(written)
            log.leave_out(reason, row.line, written or row.text)
        elif written in incomplete:
            log.leave_out(dropped.UNPAIRED, row.line, row.text)
        elif len(cells) > 1 and not _is_plain(dice):  # after a reroll, the numbers may be only what became of the dice
            log.leave_out(UNKNOWN_RULES if dice.terms[1:] else UNREADABLE, row.line, row.text)
        elif len(cells) > 1 and dice.terms[0].number in (1, len(cells)):
            # "3 5" beside 2d6, or beside d6, is two rolls of a d6.
            log.add(row.line, cells, die(dice.terms[0].sides), name)
        else:
            # One cell is the result. The wrong number of faces makes a cell that is no number, which is later left out
            # as a slip or refused.
            log.add(row.line, [" ".join(cells)], dice, name)
    return log.require_rolls()


def _lacks_dice(written: str, rows: int, dropped_rows: int) -> bool:
    """Whether dice such as 4d6kh3 have a row each in some throws and not in all, to judge by the share dropped."""
    dice = parse(written)
    if dice is None or not dice.terms[0].kept:
        return False
    term = dice.terms[0]
    # If every die has a row, the share of dropped rows is exactly that of dropped dice: 1 in 4 for 4d6kh3.
    return dropped_rows * term.number != rows * (term.number - abs(term.kept))


def _list_all_faces(sheet: Sheet, indexes: list[int]) -> bool:
    """Whether these columns have each row's dice, or both dice of a d20 with advantage."""
    for row in sheet.table.sample:
        dice, filled = parse(cell_of(row, sheet.dice)), sum(bool(cell_of(row, index)) for index in indexes)
        if dice and not (_is_plain(dice) and (dice.terms[0].number == filled or dice.bare.is_one_die)):
            return False
    return True


def _is_one_die(written: str) -> bool:
    return written.isdecimal() or bool((dice := parse(written)) and dice.is_one_die)


def _is_plain(dice: Dice) -> bool:
    """Whether they are equal dice, none of which explodes or is rolled again."""
    return len(dice.terms) == 1 and not dice.terms[0].again


def _result_beside_dice(sheet: Sheet, taken: list[int | None]) -> int:
    """Return the column to judge in a table that names its dice. `taken` are the columns with other uses.

    A column that lists the faces is best. Of "Roll" and "Total", it is the total if any formula has a modifier, as
    "1d20+5" has, and otherwise the roll.
    """
    dice = [] if sheet.dice is None else list(filter(None, map(parse, sheet.cells[sheet.dice])))
    if not sheet.layout.column and sheet.pools is not None and all(map(_is_plain, dice)):
        return sheet.pools
    results = [index for index in sheet.results if index in sheet.numeric and index not in taken]
    totals = [index for index in results if "total" in sheet.names[index]]
    if sheet.layout.column or len(results) != 2 or len(totals) != 1:
        return _result_column(sheet, taken)
    return totals[0] if any(each.modifier for each in dice) else next(each for each in results if each not in totals)
