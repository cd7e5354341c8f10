"""The format `columns`: a column of rolls for each player or die. They may be of unequal lengths."""

import re
from collections.abc import Iterable

from reroll.audit.dice import Dice, dice_in, die
from reroll.audit.formats import tallies
from reroll.audit.formats.entries import UNKNOWN, Entry, with_dropped_dice
from reroll.audit.formats.log import BLANK, RollLog
from reroll.audit.formats.sheets import Sheet, are_alike, cell_of, has_role, player_of
from reroll.audit.formats.source import Source
from reroll.errors import RerollError
from reroll.options import option
from reroll.tables import WhichColumn, named_column
from reroll.tables.columns import cannot_be_values

# No player is called so. Columns with these headings hold different things, even if their numbers look alike.
_QUANTITY = re.compile(
    r"\b(?:damage|dmg|attack|hit|save|target|dc|ac|hp|xp|gold|level|score|skill|best|worst|high\w*|low\w*|min|max"
    r"|average|mean|final|reroll|needed)\b"
)


def fits(source: Source) -> bool:
    """Whether it is surely such a table. "Face, Ann, Bob" above a few rows may be two tallies instead."""
    return may_fit(source) and not tallies.may_fit(source)


def may_fit(source: Source) -> bool:
    """Whether several columns have rolls: the user has named them, or their headings name dice or players."""
    sheet = source.sheet
    if sheet.layout.column:
        return bool(sheet.several and sheet.dice is None and (sheet.player is None or _dice(sheet, sheet.several)))
    is_a_tally = tallies.fits(source) or sheet.numbered
    return not is_a_tally and (len(sheet.of_dice) > 1 or _are_players(sheet, _varied(sheet)))


def _varied(sheet: Sheet) -> list[int]:
    """The columns of numbers, other than those of rows and sessions."""
    return [at for at in sheet.numeric if not cannot_be_values(sheet.cells[at], is_headed=True)]


def _are_players(sheet: Sheet, indexes: list[int]) -> bool:
    """Whether these columns have only names above them, and their numbers are alike."""
    names = [sheet.names[at] for at in indexes]
    if len(names) < 2 or not all(names) or any(has_role(name) or _QUANTITY.search(name) for name in names):
        return False
    has_roles = sheet.results or sheet.player is not None or sheet.dice is not None
    return not has_roles and are_alike([[cell_of(row, at) for at in indexes] for row in sheet.table.sample])


def players_passed_over(sheet: Sheet) -> list[str]:
    """Where each player has a column and the user has named some, the headings of the others."""
    if not (sheet.layout.column and _are_players(sheet, players := _varied(sheet))):
        return []
    chosen = sheet.several or [named_column(sheet.table, sheet.layout.column)]
    return [sheet.headings[at] for at in players if at not in chosen]


def _dice(sheet: Sheet, indexes: list[int]) -> dict[int, Dice]:
    """Each column's dice, if their headings name them."""
    named = {at: dice for at in indexes if not sheet.layout.dice and (dice := dice_in(sheet.names[at]))}
    if named and (unnamed := set(indexes) - named.keys()):
        raise RerollError(
            f"{sheet.table.label}: column {min(named) + 1} names its dice, and column {min(unnamed) + 1} does not. "
            f"Name them in each heading, or give {option('dice')} if they are the same."
        )
    return named


def read(source: Source) -> RollLog:
    """Log the columns one after another. Under "Ann, Bob" each is a group. Under "d6, d20" the dice tell them apart."""
    sheet, log = source.sheet, source.log_of_table()
    unasked = list(sheet.of_dice) if len(sheet.of_dice) > 1 else _varied(sheet)
    indexes = sheet.several if sheet.layout.column else unasked
    if not indexes:
        raise WhichColumn(sheet.table, list(sheet.cells), "rolls")
    sheet.refuse_further_dice(indexes)
    dice = sheet.of_dice if indexes == list(sheet.of_dice) else _dice(sheet, indexes)
    are_groups = len(set(dice.values())) < len(indexes)  # some columns have the same dice, or none names any
    # Where the players take turns, a row has only one roll, and its blank cells hide none.
    share_rows = any(sum(bool(cell_of(row, at)) for at in indexes) > 1 for row in sheet.table.sample)

    for index in indexes:
        name = sheet.headings[index] or f"column {index + 1}"
        blanks = 0  # since the last roll. Those at the end of a column hide nothing
        first_blank = sheet.table.sample[0]
        if are_groups and not sheet.layout.column:
            sheet.refuse_a_kept_die(index)
        entries: Iterable[Entry] = (Entry(row, [cell_of(row, index)]) for row in sheet.table.rows())
        # A remark such as "advantage" in a row can only be about its one d20.
        if dice.get(index) == die(20) and not are_groups:
            filled = (entry for entry in entries if entry.cells[0])
            entries = with_dropped_dice(sheet, filled, indexes, log, knows_dice=False)
        for row, cells, *_ in entries:
            if cells[0].lower() not in UNKNOWN:
                log.add(row.line, cells, dice.get(index), name if are_groups else player_of(row, sheet.player))
                if blanks:
                    log.leave_out(BLANK, first_blank.line, first_blank.text, blanks, name)
                    blanks = 0
            elif cells[0] or (are_groups and share_rows):
                if not blanks:
                    first_blank = row
                blanks += 1
    log.compare_dice(zip(log.players, log.cells, strict=False))
    return log.require_rolls()
