"""Tables whose headings say what each column holds: dice, players, chances or counts."""

import re
from collections.abc import Callable, Iterator

from reroll.audit.dice import NOTATION, Dice, advantage_in, die, parse
from reroll.audit.faces import HITS, USUAL_SIDES
from reroll.audit.reading import chat, plain
from reroll.audit.reading.log import Layout, LeftOut, RollLog, too_many
from reroll.audit.samples import MAX_ROLLS
from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.tables import NUMBER, Row, Table, choose_column, named_column, which_column

MAX_COUNT = 10**15

_HEADINGS = {
    "player": r"(player|user|character|char|actor|roller)( ?name)?|name|who|sender|speaker|author|side|team|spieler",
    "sides": r"sides|faces|die|dice|(die|dice) ?(size|type)",
    "chance": r".*\b(chance|probability|prob|odds|accuracy|rate|expected|weight)\b.*|(to )?hit ?%|(% ?)?to hit|p",
    "count": r"(counts?|frequency|freq|tally|occurrences|observed|times( \w+)?|(number|no\.?|#) of \w+|anzahl)",
    "natural": r"(natural|nat|raw|base|unmodified)( ?(roll|result|die|value))?",
    "message": r"content|message|text|body|chat|log",
    "modifier": r"mod|modifier|bonus",
    "advantage": r"(dis)?adv(antage)?\??",
    "result": r"(roll ?|dice ?|die ?)?(rolls?|rolled|results?|total|value|sum|outcome|face|short)",
}


class _Columns:
    """Finds the columns of a table by their headings and their cells."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.cells = {index: cells for index in range(min(table.width, 100)) if (cells := table.sampled_column(index))}
        self.names = [re.sub(r"[_\s]+", " ", heading).lower() for heading in table.headings]

    def headed(self, role: str) -> list[int]:
        return [at for at, name in enumerate(self.names) if at in self.cells and re.fullmatch(_HEADINGS[role], name)]

    def mostly(self, fits: Callable[[str], object], share: float = 0.8) -> list[int]:
        def count(cells: list[str]) -> int:
            return sum(bool(fits(cell)) for cell in cells[:200])

        return [index for index, cells in self.cells.items() if count(cells) >= share * len(cells[:200])]

    def chosen(self, name: str | None, role: str) -> int | None:
        return named_column(self.table, name) if name else next(iter(self.headed(role)), None)

    @property
    def dice(self) -> int | None:
        written = self.mostly(lambda cell: parse(cell) or NOTATION.fullmatch(cell))
        if written or len(self.headed("result")) + len(self.headed("natural")) == 0:
            return next(iter(written), None)
        usual = self.mostly(lambda cell: cell.isdigit() and int(cell[:9]) in USUAL_SIDES, 1)
        return next((index for index in self.headed("sides") if index in usual), None)

    @property
    def hits(self) -> list[int]:
        found = self.mostly(lambda cell: cell.lower() in HITS)
        return [index for index in found if len(set(self.cells[index])) > 1] or found

    @property
    def messages(self) -> int | None:
        found = self.mostly(lambda cell: chat.throws_in(re.sub(r"[*~`]", "", cell)), 0.02)
        return next((index for index in (*self.headed("message"), *self.headed("result")) if index in found), None)

    @property
    def is_tally(self) -> bool:
        others = [cells for index, cells in self.cells.items() if index not in self.headed("count")]
        is_listed_once = bool(others) and len(set(others[0])) == len(others[0])
        return len(self.headed("count")) == 1 and is_listed_once and not (others[1:] and self.headed("result")[1:])

    @property
    def of_dice(self) -> dict[int, Dice]:
        """The columns that each have a die's rolls."""
        found = {index: dice for index, name in enumerate(self.names) if (dice := parse(name)) and index in self.cells}
        return found if len(found) > 1 else {}


def are_named(table: Table, layout: Layout) -> bool:
    if layout.by or layout.chance or layout.counts:
        return not layout.by or not chat.is_chat("\n".join(row.text for row in table.sample)) or bool(table.headings)
    if not table.headings or table.width < 2 or chat.throws_in(", ".join(table.headings)):
        return False
    found = _Columns(table)
    has_rolls = found.dice is not None or found.messages is not None or found.of_dice or found.is_tally
    return bool(has_rolls or found.headed("player") or (found.headed("chance") and found.hits))


def read(table: Table, layout: Layout, note: Callable[[str], None]) -> RollLog:
    if table.has_more_rows_than(MAX_ROLLS):
        raise too_many(table.label)
    found, log = _Columns(table), RollLog(table.label)
    if layout.counts or (found.is_tally and not layout.column and found.dice is None):
        return _tally(found, layout, log)
    if found.of_dice and not layout.column:
        for index, dice in found.of_dice.items():
            for row in table.rows():
                log.add(row.line, [_cell(row, index)] if _cell(row, index) else [], dice)
        return log
    player, dice_column = found.chosen(layout.by, "player"), found.dice
    if layout.by and player == dice_column:  # the dice are groups in any case
        player = found.chosen(None, "player")
    elif layout.by and player is not None:
        log.grouping = found.names[player] if player < len(found.names) else "group"
    if layout.chance or (found.headed("chance") and found.hits):
        return _hits(found, layout, player, log)
    if dice_column is not None:
        return _of_dice(found, layout, dice_column, player, log, note)
    if found.messages is not None:
        index = named_column(table, layout.column) if layout.column else found.messages
        return chat.of_rows(log, ((row.line, _cell(row, player), _cell(row, index)) for row in table.rows()), note)
    index = _result_column(found, layout, [player])
    for row, cell in _filled(table, index):
        log.add(row.line, [cell], player=_player(row, player))
    plain.take_dice_from_heading(log, table, index, layout)
    return log


def _cell(row: Row, index: int | None) -> str:
    return row.cells[index] if index is not None and index < len(row.cells) else ""


def _player(row: Row, index: int | None) -> str | None:
    return None if index is None else _cell(row, index)


def _filled(table: Table, index: int) -> Iterator[tuple[Row, str]]:
    rows = table.rows()
    for line, cell in table.column(index, "roll", "Fill it in, or delete the row."):
        yield next(row for row in rows if row.line == line), cell


def _result_column(found: _Columns, layout: Layout, taken: list[int | None]) -> int:
    if layout.column:
        return named_column(found.table, layout.column)
    named = [index for index in found.headed("natural") or found.headed("result") if index not in taken]
    numeric = [index for index in named if index in found.mostly(NUMBER.fullmatch)] or named
    if len(numeric) == 1:
        return numeric[0]
    if numeric:
        raise which_column(found.table, numeric, "rolls")
    others = [found.cells[index] for index in taken if index is not None and index in found.cells]
    chosen = choose_column(
        found.table, None, lambda cells: plain.could_be_rolls(cells) and cells not in others, "rolls"
    )
    if chosen is None or chosen in taken:
        raise which_column(found.table, list(found.cells), "rolls")
    return chosen


def _of_dice(
    found: _Columns, layout: Layout, column: int, player: int | None, log: RollLog, note: Callable[[str], None]
) -> RollLog:
    table, modifier = found.table, found.chosen(None, "modifier")
    results = [index for index in found.headed("result") if index in found.mostly(NUMBER.fullmatch)]
    totals = [index for index in results if "total" in found.names[index]]
    if not layout.column and not found.headed("natural") and len(results) == 2 and len(totals) == 1:
        index = totals[0]  # beside it is the roll without its modifier
        if modifier is not None or not any(map(_has_modifier, found.cells[column])):
            index = next(each for each in results if each != index)
    else:
        index = _result_column(found, layout, [column, player, modifier])
    unknown = LeftOut("rolls whose dice have rules that Reroll does not know")
    modes, flags = found.mostly(advantage_in, 0.001), found.headed("advantage")
    for row, cell in _filled(table, index):
        written = _cell(row, column)
        said = [_cell(row, each) for each in modes] + [
            found.names[at] for at in flags if HITS.get(_cell(row, at).lower())
        ]
        dice = parse(("d" if written.isdigit() else "") + written + advantage_in(" ".join(said)))
        if dice is None:
            unknown.add(f"line {row.line}", written)
            continue
        if index in found.headed("natural"):
            dice = dice.bare
        elif index in totals and re.fullmatch(r"[-+]?\d{1,9}", _cell(row, modifier)) and not dice.modifier:
            dice = parse(f"{dice}{int(_cell(row, modifier)):+}") or dice
        faces = re.findall(r"-?\d+", cell) if re.fullmatch(r"[\[(]?-?\d+([,;\s]+-?\d+)+[\])]?", cell) else []
        if len(dice.terms) == 1 and len(faces) == dice.terms[0].number:
            log.add(row.line, faces, die(dice.terms[0].sides), _player(row, player))
        else:
            log.add(row.line, [cell], dice, _player(row, player))
    if not log.cells:
        raise RerollError(f"{table.label}, {unknown.first} has rules that Reroll does not know.")
    unknown.tell(note)
    return log


def _has_modifier(written: str) -> bool:
    return bool((dice := parse(written)) and dice.modifier)


def _hits(found: _Columns, layout: Layout, player: int | None, log: RollLog) -> RollLog:
    table, column = found.table, found.chosen(layout.chance, "chance")
    candidates = [named_column(table, layout.column)] if layout.column else [at for at in found.hits if at != column]
    if not candidates:
        raise RerollError(f"{table.label} has no column of hits and misses. Name it with {option('column')}.")
    named = [
        index for index in candidates if index < len(found.names) and re.match("hit|result|succ", found.names[index])
    ]
    if len(named or candidates) > 1:
        raise which_column(table, candidates, "hits")
    is_percent = column is not None and "%" in "".join(
        [*found.names[column : column + 1], *found.cells.get(column, [])]
    )
    for row, cell in _filled(table, (named or candidates)[0]):
        if cell.lower() not in HITS:
            raise RerollError(f'{table.label}, line {row.line}: "{shorten(cell)}" is neither a hit nor a miss.')
        log.add(row.line, ["hit" if HITS[cell.lower()] else "miss"], player=_player(row, player))
        log.chances.append(_number(table, row, column, "a chance", 100))
    if is_percent or max(log.chances) > 1:
        log.chances = [chance / 100 for chance in log.chances]
    return log


def _number(table: Table, row: Row, index: int | None, what: str, most: float) -> float:
    cell = _cell(row, index)
    text = cell.rstrip("% ").replace(",", ".")
    if not NUMBER.fullmatch(text) or not 0 <= float(text) <= most:
        raise RerollError(f'{table.label}, line {row.line}: "{shorten(cell)}" is not {what}.')
    return float(text)


def _tally(found: _Columns, layout: Layout, log: RollLog) -> RollLog:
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
        pairs = [(row, _cell(row, face).rstrip(":"), _cell(row, column)) for row, _ in rows]
        plain.take_dice_from_heading(log, table, face, layout, len(pairs))
    for row, name, count in pairs:
        if not re.fullmatch(r"\d{1,15}(\.0+)?|\d{1,3}([,. ']\d{3}){1,4}", count):
            raise RerollError(f'{table.label}, line {row.line}: "{shorten(count)}" is not a count.')
        log.add(row.line, [name])
        log.counts.append(int(re.sub(r"\.0{1,2}$|\D", "", count)))
    if meant is not None and meant != column:
        shares = (f"{name}={_number(table, row, meant, 'a chance', MAX_COUNT)}" for row, name, _ in pairs)
        log.weights = ", ".join(shares)
    return log
