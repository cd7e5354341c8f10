"""What each column of a table holds, judged by its heading and its cells."""

import re
from collections.abc import Callable
from functools import cached_property

from reroll.audit.dice import NOTATION, Dice, advantage_in, parse
from reroll.audit.faces import HITS, USUAL_SIDES
from reroll.audit.reading.throws import throws_in
from reroll.errors import RerollError, shorten
from reroll.tables import NUMBER, Row, Table, named_column
from reroll.tables.cells import steps_between

FACES = re.compile(r"[\[(]?-?\d+([,;\s]+-?\d+)+[\])]?")

_HEADINGS = {
    "player": r"(player|user|character|char|actor|roller)( ?name)?|your name|who|sender|speaker|author|side|team"
    r"|investigator|runner|pc|spieler|joueur|jugador|jogador|giocatore",
    "name": r"name",
    "face": r"faces?|side|pips|augenzahl",
    "one of several": r"(die|dice|roll|w\u00fcrfel|d\u00e9) ?#?[1-9]|(first|second|third) (die|dice|roll)",
    "sides": r"sides|faces|die|dice|(die|dice) ?(size|type)",
    "chance": r".*\b(chance|probability|prob|odds|accuracy|rate|expected|weight)\b.*|(aim|(to )?hit) ?%|"
    r"(displayed|shown) hit|(% ?)?to hit|p",
    "count": r"(counts?|frequency|freq|tally|occurrences|observed|times( \w+)?|(number|no\.?|#) of \w+)"
    r"|drops|pulls|amount|anzahl",
    "natural": r"(natural|nat|raw|base|unmodified)( ?(roll|result|die|value))?",
    "message": r"content|message|text|body|chat|log",
    "modifier": r"mod|modifier|bonus",
    "advantage": r"(dis)?adv(antage)?\??",
    "result": r"(roll ?|dice ?|die ?)?(rolls?|rolled|results?|total|value|sum|outcome|face|short)"
    r"|wurf|ergebnis|r\u00e9sultat|resultado",
}


class Columns:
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
    def player(self) -> int | None:
        """A column "name" may hold items, and so it counts only beside rolls."""
        has_rolls = self.headed("result") or self.headed("natural") or self.dice is not None
        return next(iter(self.headed("player") or (self.headed("name") if has_rolls else ())), None)

    @property
    def results(self) -> list[int]:
        """The columns whose headings say that they hold the rolls. Those with numbers go first."""
        of_a_die = [at for at, name in enumerate(self.names) if at in self.cells and parse(name)]
        named = self.headed("natural") or [*of_a_die, *self.headed("result")]
        numeric = self.mostly(NUMBER.fullmatch)
        return [index for index in named if index in numeric] or named

    @cached_property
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
        found = self.mostly(lambda cell: throws_in(re.sub(r"[*~`]", "", cell)), 0.02)
        return next((index for index in (*self.headed("message"), *self.headed("result")) if index in found), None)

    @property
    def coins(self) -> set[int]:
        """The columns of heads and tails, which hold rolls whatever their headings are."""
        return set(self.mostly(lambda cell: cell.lower() in ("heads", "tails")))

    @property
    def modes(self) -> list[int]:
        """The columns that say whether a roll had advantage."""
        return self.mostly(advantage_in, 0.001)

    @property
    def pools(self) -> int | None:
        """The column whose cells each list the faces of several dice."""
        listed = self.mostly(lambda cell: FACES.fullmatch(cell) and len(re.findall(r"\d+", cell)) > 2, 0.6)
        return next((index for index in (*self.headed("sides"), *self.headed("result")) if index in listed), None)

    @property
    def is_tally(self) -> bool:
        others = [cells for index, cells in self.cells.items() if index not in self.headed("count")]
        is_listed_once = bool(others) and len(set(others[0])) == len(others[0])
        return len(self.headed("count")) == 1 and is_listed_once and not (others[1:] and self.headed("result")[1:])

    @property
    def lists_faces(self) -> bool:
        """Whether the first column has each face once and in order, so that the others have counts."""
        return 0 in self.headed("face") and len(self.cells[0]) > 3 and steps_between(self.cells[0]) == {1}

    @property
    def of_dice(self) -> dict[int, Dice]:
        """The columns that each have a die's rolls, under a heading such as "d6" or "Red d20"."""
        named = {at: parse(name) or parse(re.sub(r"^[a-z]+ ", "", name)) for at, name in enumerate(self.names)}
        found = {index: dice for index, dice in named.items() if dice and index in self.cells}
        return found if len(found) > 1 else {}


def cell_of(row: Row, index: int | None) -> str:
    return row.cells[index] if index is not None and index < len(row.cells) else ""


def player_of(row: Row, index: int | None) -> str | None:
    return None if index is None else cell_of(row, index)


def number_of(table: Table, row: Row, index: int | None, what: str, most: float) -> float:
    cell = cell_of(row, index)
    text = cell.rstrip("% ").replace(",", ".")
    if not NUMBER.fullmatch(text) or not 0 <= float(text) <= most:
        raise RerollError(f'{table.label}, line {row.line}: "{shorten(cell)}" is not {what}.')
    return float(text)
