"""Tables whose headings say what each column holds: dice, players, chances or counts."""

import re
from collections.abc import Callable, Iterator

from reroll.audit.dice import Dice, advantage_in, die, parse
from reroll.audit.faces import HITS
from reroll.audit.reading import chat, plain, shots, tallies
from reroll.audit.reading.headings import FACES, Columns, cell_of, player_of
from reroll.audit.reading.log import Layout, LeftOut, RollLog, too_many
from reroll.audit.reading.throws import throws_in
from reroll.audit.samples import MAX_ROLLS
from reroll.errors import RerollError
from reroll.tables import NUMBER, Row, Table, choose_column, named_column, which_column

_UNKNOWN = ("", "?", "-", "--", "\u2014", "n/a", "na", "unknown")
_NATURAL = re.compile(r"^nat(?:ural)? ?(\d+)!?$", re.I)

Note = Callable[[str], None]


def are_named(table: Table, layout: Layout) -> bool:
    if layout.counts or (not layout.column and tallies.lists_sums(table)):
        return True
    if layout.by or layout.chance:
        return table.width > 1 and (
            bool(table.headings) or not chat.is_chat("\n".join(row.text for row in table.sample))
        )
    if not table.headings or table.width < 2 or throws_in(", ".join(table.headings)):
        return False
    found = Columns(table)
    has_roles = any(column is not None for column in (found.dice, found.messages, found.player, found.pools))
    has_shots = found.headed("chance") and found.hits
    is_tally = found.is_tally or found.lists_faces
    return bool(has_roles or has_shots or found.of_dice or is_tally or _several(found, layout)[1:])


def read(table: Table, layout: Layout, note: Note) -> RollLog:
    if table.has_more_rows_than(MAX_ROLLS):
        raise too_many(table.label)
    found, log = Columns(table), RollLog(table.label)
    is_tally = (found.is_tally and found.dice is None) or tallies.lists_sums(table)
    if layout.counts or found.lists_faces or (is_tally and not layout.column):
        return tallies.read(found, layout, log)
    if found.of_dice and not layout.column:
        are_rivals = len(set(found.of_dice.values())) < len(found.of_dice)  # as a red and a blue d20 are
        for index, dice in found.of_dice.items():
            name = table.headings[index] if are_rivals else None
            for row in table.rows():
                log.add(row.line, [cell_of(row, index)] if cell_of(row, index) else [], dice, name)
        return log
    player = named_column(table, layout.by) if layout.by else found.player
    if player == found.dice:  # the dice are groups in any case
        player = found.player
    if layout.chance or (found.headed("chance") and found.hits and not layout.column):
        return shots.of_table(found, layout, player, log)
    if found.dice is not None or (found.modes and found.headed("natural") and not layout.dice):
        return _of_dice(found, layout, player, log, note)
    if found.messages is not None:
        index = named_column(table, layout.column) if layout.column else found.messages
        return chat.of_rows(log, ((row.line, cell_of(row, player), cell_of(row, index)) for row in table.rows()), note)
    return _of_results(found, layout, player, log, note)


def _of_results(found: Columns, layout: Layout, player: int | None, log: RollLog, note: Note) -> RollLog:
    table, several, pools = found.table, _several(found, layout), found.pools
    if layout.column and several and player is None:  # each column is a player's, or a die's
        for index in several:
            for row, cells in _filled(table, [index], note):
                log.add(row.line, cells, player="".join(table.headings[index : index + 1]) or f"column {index + 1}")
        return log
    indexes = several if several[1:] else [_result_column(found, layout, [player])]
    if not layout.by and player in found.headed("name") and indexes[0] not in found.results:
        player = None
    for row, cells in _filled(table, indexes, note):
        faces = re.findall(r"-?\d+", cells[0]) if indexes == [pools] else cells
        log.add(row.line, faces, player=player_of(row, player))
    plain.take_dice_from_heading(log, table, indexes[0], layout)
    return log


def _several(found: Columns, layout: Layout) -> list[int]:
    """The columns, if each row has several rolls."""
    if not layout.column:
        return found.headed("one of several")
    is_a_list = "," in layout.column and layout.column.casefold() not in map(str.casefold, found.table.headings)
    return [named_column(found.table, name) for name in layout.column.split(",")] if is_a_list else []


def _filled(table: Table, indexes: list[int], note: Note) -> Iterator[tuple[Row, list[str]]]:
    """The rows with their rolls. One that is marked as not known is left out, and an empty one is refused."""
    unknown, rows, count = LeftOut("rows whose roll is not known"), table.rows(), 0
    is_fate = "+" in table.sampled_column(indexes[0])
    for line, first in table.column(indexes[0], "roll", 'Fill it in, write "unknown", or delete the row.'):
        row = next(row for row in rows if row.line == line)
        cells = [_NATURAL.sub(r"\1", cell) for cell in (first, *(cell_of(row, index) for index in indexes[1:]))]
        if any(cell.lower() in _UNKNOWN for cell in cells) and not is_fate:
            unknown.add(f"line {line}", row.text)
        else:
            count += 1
            yield row, cells
    if not count:
        raise RerollError(f"{table.label} has no rolls in that column.")
    unknown.tell(note)


def _result_column(found: Columns, layout: Layout, taken: list[int | None]) -> int:
    if layout.column:
        return named_column(found.table, layout.column)
    if found.dice is None and found.pools is not None:
        return found.pools
    named = [index for index in found.results if index not in taken]
    if len(named) == 1 and found.coins - {*named}:
        raise which_column(found.table, sorted(found.coins | {*named}), "rolls")
    if len(named) == 1:
        return named[0]
    if named:
        raise which_column(found.table, named, "rolls")
    others = [found.cells[index] for index in taken if index is not None and index in found.cells]
    chosen = choose_column(
        found.table, None, lambda cells: plain.could_be_rolls(cells) and cells not in others, "rolls"
    )
    if chosen is None or chosen in taken:
        raise which_column(found.table, list(found.cells), "rolls")
    return chosen


def _of_dice(found: Columns, layout: Layout, player: int | None, log: RollLog, note: Note) -> RollLog:
    column, modifier = found.dice, found.chosen(None, "modifier")
    index = _result_beside_dice(found, layout, [column, player, modifier])
    is_natural, is_total = index in found.headed("natural"), "total" in "".join(found.names[index : index + 1])
    unknown = LeftOut("rolls whose dice have rules that Reroll does not know")
    modes, flags = found.modes, found.headed("advantage")

    def dice_of(row: Row) -> Dice | None:
        said = [cell_of(row, at) for at in modes] + [
            found.names[at] for at in flags if HITS.get(cell_of(row, at).lower())
        ]
        written, bonus = "d20" if column is None else cell_of(row, column), cell_of(row, modifier)
        dice = parse(("d" if written.isdigit() else "") + written + advantage_in(" ".join(said)))
        if dice and is_total and re.fullmatch(r"[-+]?\d{1,9}", bonus) and not dice.modifier:
            return parse(f"{dice}{int(bonus):+}")
        return dice.bare if dice and is_natural else dice

    for row, (cell,) in _filled(found.table, [index], note):
        faces = re.findall(r"-?\d+", cell) if FACES.fullmatch(cell) else []
        if (dice := dice_of(row)) is None:
            unknown.add(f"line {row.line}", cell_of(row, column))
        elif len(dice.terms) == 1 and len(faces) == dice.terms[0].number:
            log.add(row.line, faces, die(dice.terms[0].sides), player_of(row, player))
        else:
            log.add(row.line, [cell], dice, player_of(row, player))
    if not log.cells:
        raise RerollError(f"{log.label}, {unknown.first} has rules that Reroll does not know.")
    unknown.tell(note)
    return log


def _result_beside_dice(found: Columns, layout: Layout, taken: list[int | None]) -> int:
    """Of a roll and its total, it is the one that the column of dice describes."""
    numeric = found.mostly(NUMBER.fullmatch)
    results = [index for index in found.results if index in numeric and index not in taken]
    totals = [index for index in results if "total" in found.names[index]]
    if layout.column or len(results) != 2 or len(totals) != 1:
        return _result_column(found, layout, taken)
    assert found.dice is not None
    has_modifiers = any((dice := parse(written)) and dice.modifier for written in found.cells[found.dice])
    return totals[0] if has_modifiers else next(each for each in results if each not in totals)
