"""What each column of a table holds, judged by its heading and its cells.

A heading has "roles", such as "player" for "Character name". A `Sheet` joins those with a sample of the cells to say
which column has the results, the dice or the players. Every format's detector asks the same Sheet.

To recognise a new heading, extend its pattern in `_ROLES`. That reaches further than one property: a heading with any
role makes a table "described", which rules out `runs` and chats in plain text, it cannot be a player's name in `wide`,
and `walking` reads keys of JSON by the same roles. A new role goes into both `Role` and `_ROLES`.
"""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import combinations, filterfalse, pairwise, permutations
from typing import Literal

from reroll.audit.dice import NOTATION, Dice, dice_in, parse
from reroll.audit.faces import HITS, IN_WORDS, USUAL_SIDES
from reroll.audit.formats.dropped import DROPPED_WORDS, MARK
from reroll.audit.formats.log import Layout
from reroll.audit.formats.throws import message_in
from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.tables import NUMBER, Row, Table, WhichColumn, named_column
from reroll.tables.cells import steps_between
from reroll.tables.notations import COMMA_NUMBER

MAX_COLUMNS, SAMPLED_CELLS = 100, 200  # the columns, and the cells of each, that are looked at to tell what they hold
MOSTLY = 0.8  # this share of a column's cells tells what it holds, which leaves room for slips and remarks
SOME_MESSAGES = 0.02  # at least this share of a chat's rows has a roll, however much its players talk
MOST_FACES = 0.75  # numbers that show or reach this share of a die's faces may be more rolls of it
MIN_SPREAD = 2 / 3  # of a die's range. 20 rolls of it nearly always spread so far, and those of a d8 beside a d12 never
MIN_FACES = 4  # a column with fewer different values resembles others by chance
MIN_ROWS = 20  # in fewer rows, columns resemble or copy each other by chance
ROWS_PER_SLIP = 40  # one cell in this many may be mistyped, and is passed over in finding a column's highest number
MIN_NUMBERED = 6  # six rolls of a d6 count up from 1 once in 46,656 times
MAX_ADDED = 10  # the columns of numbers that are tried as modifiers, singly and in pairs. This only bounds the time

FACES = re.compile(r"[\[(]?-?\d+([,;\s]+-?\d+)+[\])]?")  # several in one cell: "3 5", or "[3, 5, 1]"
_MAY_BE_ONE_NUMBER = re.compile(rf"{COMMA_NUMBER.pattern}|-?\d{{1,3}}([, ]\d{{3}})+")  # "3,5", or "1 234"
_TOTAL = re.compile(r"total|\bsum\b")
_FURTHER_DIE = re.compile(r"(?i:[ _]die|[ _(]d\d+\)?)$|[a-z](Die|D\d+)$")  # see `names_a_further_die`

Role = Literal[
    "player",
    "name",  # of a player, or of an item
    "face",  # in a tally
    "one of several",  # "Die 2", where each row has several rolls
    "sides",  # each row's kind of die
    "chance",
    "count",
    "natural",  # the roll without its modifier
    "message",
    "modifier",
    "dropped",
    "kept",
    "advantage",
    "result",
]

# The headings, or keys of JSON, that say what a column holds. Each pattern must match the whole heading, in lower case
# and with spaces for underscores. One heading may have several roles.
_ROLES: dict[Role, str] = {
    "player": r"(player|user|character|char|actor|roller)( ?name)?|your name|who( .*)?|sender|speaker|author|side|team"
    r"|investigator|runner|pc|spieler|joueur|jugador|jogador|giocatore",
    "name": r"name",
    "face": r"faces?|side|pips|augenzahl",
    "one of several": r"(die|dice|roll|w\u00fcrfel|d\u00e9) ?#?[1-9]\d*|(first|second|third) (die|dice|roll)",
    "sides": r"sides|faces|die|dice|(die|dice) ?(size|type)",
    "chance": r".*\b(chance|probability|prob|odds|accuracy|rate|expected|weight)\b.*|(aim|(to )?hit) ?%|"
    r"(displayed|shown) hit|(% ?)?to hit|p",
    "count": r"(counts?|frequency|freq|tally|occurrences|observed|times( \w+)?|(number|no\.?|#) of \w+)"
    r"|drops|pulls|amount|anzahl",
    "natural": r"(natural|nat|raw|base|unmodified)( ?(roll|result|die|value))?",
    "message": r"content|message|text|body|chat|log",
    "modifier": r"mod|modifier|bonus",
    "dropped": rf"(is ?)?({DROPPED_WORDS})( ?(die|dice|rolls?))?\??|other ?(die|roll)",
    "kept": r"(is ?)?(kept|keep|used|active|counted)\??",
    "advantage": r"(dis)?adv(antage)?( ?(/|or) ?dis(adv(antage)?)?)?\??",
    "result": r"(roll ?|dice ?|die ?)?(rolls?|rolled|results?|total|value|sum|outcome|face|short)|d\d+ (rolls|results)"
    r"|wurf|ergebnis|r\u00e9sultat|resultado",
}


@lru_cache(maxsize=4096)
def has_role(heading: str, *roles: Role) -> bool:
    """Whether a heading says that its column holds one of these things or, if none is given, any that Reroll knows."""
    return any(re.fullmatch(_ROLES[role], _as_name(heading)) for role in roles or _ROLES)


@lru_cache(maxsize=1024)
def names_a_further_die(heading: str) -> bool:
    """Whether it is a heading or key such as "Event die", "wildDie" or "Damage (d8)"."""
    return bool(_FURTHER_DIE.search(heading)) and not has_role(heading)


def _as_name(heading: str) -> str:
    return " ".join(heading.replace("_", " ").split()).lower()


def counts_up(cells: list[str]) -> bool:
    return len(cells) >= MIN_FACES and steps_between([cell.strip("#.):") for cell in cells]) == {1}


def are_alike(rows: list[list[str]]) -> bool:
    """Whether the columns of these rows could be separate rolls of one die.

    They are not if one is always at least as high as another, as a total or a copy is. Nor are they if one covers much
    less of the range than all do together, as modifiers from 1 to 5 do beside a d20.
    """
    columns = [  # each has its numbers by the index of their row
        {at: float(cell) for at, cell in enumerate(cells) if cell.isdecimal()} for cells in zip(*rows, strict=False)
    ]
    if len(rows) < MIN_ROWS or len(columns) < 2 or not all(columns):
        return False
    for one, other in permutations(columns[:MAX_COLUMNS], 2):
        if len(shared := one.keys() & other.keys()) >= MIN_ROWS and all(one[at] >= other[at] for at in shared):
            return False
    ranges = []
    for column in columns:
        ordered = sorted(column.values())
        slips = len(ordered) // ROWS_PER_SLIP
        ranges.append((ordered[0], ordered[-1 - slips]))
    whole = max(high for _, high in ranges) - min(low for low, _ in ranges)
    return all(high - low >= MIN_SPREAD * whole for low, high in ranges)


def cell_of(row: Row, index: int | None) -> str:
    return row.cells[index] if index is not None and index < len(row.cells) else ""


def _number_or_zero(row: Row, index: int) -> float:
    cell = cell_of(row, index)
    return float(cell) if NUMBER.fullmatch(cell) else 0


def player_of(row: Row, index: int | None) -> str | None:
    return None if index is None else cell_of(row, index)


def _numbered_columns(cells: list[str], least: int) -> list[int]:
    """The indexes of a row's numbers, if they count up from the lowest face or sum of some dice. Otherwise [].

    There must be `least` of them, unless they follow a label. "Name, 1s, 2s, 3s, 4s" gives [1, 2, 3, 4].
    """
    numbers = {at: number for at, cell in enumerate(cells) if (number := cell.rstrip("'s")).isdecimal()}
    listed = list(numbers.values())
    follows_a_label = listed[:1] == ["1"] and 0 not in numbers  # as in "Face, 1, 2, 3, 4"
    is_long = len(listed) >= least or follows_a_label
    if not (is_long and counts_up(listed)):
        return []
    begins_low = float(listed[0]) < len(listed)  # as 2 to 12 do, and the years 2019 to 2024 do not
    return list(numbers) if begins_low else []


def _find_numbered_heading(table: Table) -> None:
    """Mend the table's headings if they are 1, 2, 3 and so on, and have passed for data or are written in words."""
    # Two rows are probably faces above their counts. In a longer table the first row may be rolls that count up by
    # chance.
    least = MIN_FACES if len(table.sample) == 2 else MIN_NUMBERED
    if (
        len(table.sample) > 1
        and _numbered_columns(table.sample[0].cells, least)
        and not _numbered_columns(table.sample[1].cells, least)
    ):
        table.headings = table.sample.pop(0).cells
    digits = [IN_WORDS.get(heading.lower(), heading) for heading in table.headings]
    if _numbered_columns(digits, MIN_FACES):
        table.headings = digits


class Sheet:
    """A table with what the user has said of it. Its columns are known by their indexes.

    `cells` has the sampled cells of each column that is not empty, and `names` the headings in lower case. Blank cells
    are left out, so two columns of `cells` need not line up: use `cell_of` to go by rows. The properties find the
    column or columns with each job. The `refuse_` methods raise an error where a choice of columns could be wrong.

    Making a Sheet may change the table: a first row such as "1, 2, 3, 4, 5, 6" becomes its headings.
    """

    def __init__(self, table: Table, layout: Layout) -> None:
        self.table, self.layout = table, layout
        _find_numbered_heading(table)
        self.numbered = _numbered_columns(
            table.headings, MIN_FACES
        )  # the columns headed by faces, or by rolls' numbers
        self.cells = {at: cells for at in range(min(table.width, MAX_COLUMNS)) if (cells := table.sampled_column(at))}
        self.headings = table.headings + [""] * (table.width - len(table.headings))
        self.names = list(map(_as_name, self.headings))
        if "d1" in self.names and "d2" in self.names:  # no die has one side, so "D2" is the second die
            self.names = [f"die {name[1]}" if name[:1] == "d" and name[1:].isdecimal() else name for name in self.names]

    def headed(self, *roles: Role) -> list[int]:
        """The filled columns whose headings have these roles, in the order of the roles."""
        return [at for role in roles for at in self.cells if has_role(self.names[at], role)]

    def mostly(self, fits: Callable[[str], object], share: float = MOSTLY) -> list[int]:
        """The columns in which at least this share of the cells fit."""
        sampled = {at: cells[:SAMPLED_CELLS] for at, cells in self.cells.items()}
        return [at for at, cells in sampled.items() if sum(bool(fits(cell)) for cell in cells) >= share * len(cells)]

    def chosen(self, name: str | None, role: Role) -> int | None:
        """The column that the user has named, or else the first with this role."""
        return named_column(self.table, name) if name else next(iter(self.headed(role)), None)

    @cached_property
    def is_described(self) -> bool:
        """Whether its headings or the user say what some columns hold. Any text with commas has columns of a sort."""
        # A chat's first line, such as "Ann, rolled 7", may have passed for headings.
        others = ", ".join(filterfalse(has_role, self.table.headings))
        if not self.table.headings or self.table.width < 2 or message_in(others).throws:
            return False
        is_told = self.layout.by or self.layout.chance or self.several
        return bool(is_told or any(map(has_role, self.names)) or self.dice is not None or self.of_dice)

    @cached_property
    def numeric(self) -> list[int]:
        return self.mostly(NUMBER.fullmatch)

    @cached_property
    def player(self) -> int | None:
        """The column of the players, or of the groups that the user asked for. Dice are groups in any case.

        A column "name" may hold items, and so it counts only beside rolls.
        """
        if self.layout.by and (index := named_column(self.table, self.layout.by)) != self.dice:
            return index
        has_rolls = self.headed("result", "natural") or self.dice is not None
        return next(iter(self.headed("player") or (self.headed("name") if has_rolls else ())), None)

    @cached_property
    def results(self) -> list[int]:
        """The columns whose headings say that they hold the rolls. If some of those have numbers, only they count.

        "Natural" hides all the others, and a heading such as "d20" hides "Total", since those have no modifier in them.
        """
        of_a_die = [at for at in self.of_dice if not names_a_further_die(self.headings[at])]
        others = [at for at in self.headed("result") if not (of_a_die and "total" in self.names[at])]
        named = self.headed("natural") or list(dict.fromkeys([*of_a_die, *others]))
        return [index for index in named if index in self.numeric] or named

    @cached_property
    def several(self) -> list[int]:
        """The columns of the rolls if each row has several, and otherwise none."""
        if column := self.layout.column:
            is_a_list = "," in column and column.casefold() not in map(str.casefold, self.headings)
            return [named_column(self.table, name) for name in column.split(",")] if is_a_list else []
        numbered = self.numbered or (at for at, name in enumerate(self.names) if has_role(name, "one of several"))
        found = list(filter(self.table.sampled_column, numbered))
        return found if len(found) > 1 else []

    @cached_property
    def dice(self) -> int | None:
        """The column that names each row's dice: in notation, or by sides if another is headed as the results."""
        written = self.mostly(lambda cell: parse(cell) or NOTATION.fullmatch(cell))
        if written or not self.headed("result", "natural"):
            return next(iter(written), None)
        usual = self.mostly(lambda cell: cell.isdecimal() and float(cell) in USUAL_SIDES, share=1)
        return next((index for index in self.headed("sides") if index in usual), None)

    @cached_property
    def of_dice(self) -> dict[int, Dice]:
        """The columns that each have a die's rolls, under a heading such as "d6" or "Damage (d8)"."""
        named = {at: dice_in(self.names[at]) for at in self.numeric if "total" not in self.names[at]}
        return {at: dice for at, dice in named.items() if dice}

    @cached_property
    def hits(self) -> list[int]:
        """The columns of hits and misses. If some have more than one value, only they count."""
        found = self.mostly(lambda cell: cell.lower() in HITS)
        return [index for index in found if len(set(self.cells[index])) > 1] or found

    @cached_property
    def messages(self) -> int | None:
        """The column of a chat's text."""
        if not (headed := self.headed("message", "result")) or self.dice is not None:
            return None
        found = self.mostly(lambda cell: message_in(re.sub(r"[*~`]", "", cell)).throws, SOME_MESSAGES)
        return next((index for index in headed if index in found), None)

    @cached_property
    def has_marks(self) -> bool:
        """Whether the table tells of advantage or of dropped dice, anywhere."""
        return any(has_role(name, "advantage", "dropped", "kept") for name in self.names) or self.table.mentions(MARK)

    @cached_property
    def pools(self) -> int | None:
        """The column whose cells each list the faces of several dice."""
        listed = [
            index
            for index in self.mostly(lambda cell: FACES.fullmatch(cell) or NUMBER.fullmatch(cell))
            if any(FACES.fullmatch(cell) and not _MAY_BE_ONE_NUMBER.fullmatch(cell) for cell in self.cells[index])
        ]
        return next((index for index in self.headed("sides", "result") if index in listed), None)

    def dice_above(self, index: int) -> Dice | None:
        """The dice that a heading such as "d20" or "Roll (2d6)" names, unless the user has said what was rolled."""
        return None if self.layout.dice or self.layout.values else dice_in(self.names[index])

    def without_modifier(self, one: int, other: int) -> int | None:
        """Of two columns of results, the one that gives the other if modifiers are added, as Roll + Bonus gives Total.

        It is None if neither does, or if the stated dice or values may describe the total.
        """
        stated = self.layout.dice
        if self.dice is not None or self.layout.values or (stated and stated.modifier):
            return None
        bare = [roll for roll, total in ((one, other), (other, one)) if self._is_part_of(roll, total)]
        return bare[0] if len(bare) == 1 else None

    def _is_part_of(self, roll: int, total: int) -> bool:
        """Whether the roll and some modifiers mostly add up to the total. People add wrongly now and then."""
        if _TOTAL.search(self.names[roll]):
            return False
        modifiers = [self.headed("modifier")]
        if _TOTAL.search(self.names[total]):  # then one or two columns may hold them under any heading, such as "Prof"
            others = [index for index in self.numeric if index not in (roll, total)]
            modifiers += [list(columns) for count in (1, 2) for columns in combinations(others[:MAX_ADDED], count)]
        rows = [row for row in self.table.sample[:SAMPLED_CELLS] if NUMBER.fullmatch(cell_of(row, roll))]

        def adds_up(row: Row, columns: list[int]) -> bool:
            return sum(_number_or_zero(row, index) for index in (roll, *columns)) == _number_or_zero(row, total)

        sums = (sum(adds_up(row, columns) for row in rows) for columns in modifiers if columns)
        return bool(rows) and any(right >= MOSTLY * len(rows) for right in sums)

    def number_in(self, row: Row, index: int | None, what: str, most: float) -> float:
        """A cell's number, which must be from 0 to `most`. `what` names it in the error."""
        cell = cell_of(row, index)
        text = cell.rstrip("% ").replace(",", ".")
        if not NUMBER.fullmatch(text) or not 0 <= float(text) <= most:
            raise RerollError(f'{self.table.label}, line {row.line}: "{shorten(cell)}" is not {what}.')
        return float(text)

    def refuse_further_dice(self, chosen: list[int]) -> None:
        """Ask which column is meant, if one that is headed as a die would be passed over."""
        headed = {
            at for at, cells in self.cells.items() if names_a_further_die(self.headings[at]) and len(set(cells)) > 1
        }
        if not self.layout.column and (further := headed - {self.dice, *chosen}):
            raise WhichColumn(self.table, sorted(further.union(chosen)), "rolls")

    def refuse_rivals(self, chosen: int) -> None:
        """Ask which column is meant, if another looks like more rolls and has no heading that denies it."""
        faces = set(filter(str.isdecimal, self.cells.get(chosen, ())))

        def is_rival(index: int, cells: list[str]) -> bool:
            is_explained = has_role(self.names[index]) and not has_role(self.names[index], "player")
            is_alike = set(cells) <= faces and len(set(cells)) >= MOST_FACES * len(faces)
            # A round's or a turn's number mostly stays, or goes up by one.
            steady = (float(b) - float(a) in (0, 1) for a, b in pairwise(cells))
            return index != chosen and is_alike and sum(steady) <= MOSTLY * len(cells) and not is_explained

        if len(faces) >= MIN_FACES and (rivals := [at for at, cells in self.cells.items() if is_rival(at, cells)]):
            raise WhichColumn(self.table, sorted([chosen, *rivals]), "rolls")

    def refuse_a_kept_die(self, chosen: int) -> None:
        """Refuse a column that copies now one roll and now another, as "Final" does.

        Such a column is uneven even if the dice are fair.
        """
        rows = [row for row in self.table.sample if cell_of(row, chosen).isdecimal()]
        if len(rows) < MIN_ROWS or len({row.cells[chosen] for row in rows}) < MIN_FACES or len(self.cells) < 3:
            return
        copied = {
            index: {row.line for row in rows if cell_of(row, index) == row.cells[chosen]}
            for index in self.cells.keys() - {chosen}
        }
        first, second = sorted(copied, key=lambda index: -len(copied[index]))[:2]
        # Two columns together have its number in every row, and neither does alone.
        is_kept = len(copied[first]) < len(rows) and len(copied[first] | copied[second]) == len(rows)
        if is_kept and not (self.headed("advantage", "dropped") or self.table.mentions(MARK)):
            first, second = sorted((first + 1, second + 1))
            raise RerollError(
                f"{self.table.label}: column {chosen + 1} has the die that was kept of columns {first} and {second}. "
                f"Judge those, with {option('column')} {first},{second}, or give its rule with {option('dice')}."
            )
