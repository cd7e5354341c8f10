"""The entries in JSON of any shape. Every list and object in it is visited, however deep it lies.

An entry becomes one row of a table. {"Ann": [4, 6]} has two entries, each with the path ("Ann",) and a field "roll". An
entry also inherits the fields of the objects around it, such as a session's date or dice.

`Walk.entries` tries these readings of an object in turn, and the first that fits counts:

1. A flat record in a list: {"player": "Ann", "roll": 4}. This is only a quick case of the last reading.
2. A table by columns: {"player": ["Ann", "Bob", "Ann"], "roll": [4, 6, 1]}.
3. A tally: {"1": 14, "2": 17}.
4. Any other object, which `_of_object` takes either as one record or as a container of others.

The "account" is a RollLog that only records what is left out. `records` later chooses among the entries, so yielding
one that has no roll does no harm. But a number that may be a roll must be either yielded or accounted for. To recognise
a new key for rolls, change `names_rolls`, or `sheets._ROLES` if it is a heading of tables too.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from reroll.audit.dice import Dice, parse
from reroll.audit.faces import USUAL_SIDES, is_face
from reroll.audit.formats.log import Layout, Reason, Risk, RollLog
from reroll.audit.formats.sheets import FACES, has_role, names_a_further_die
from reroll.audit.formats.tallies import TOTAL
from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.tables import NUMBER

MAX_THROW = 20  # a record's list of up to this many numbers is one throw, and a longer one is a run of rolls
MIN_ROWS = 4  # fewer throws may begin with rising numbers by chance

Path = tuple[str, ...]  # the keys that lead to a value
Fields = dict[str, Any]

_NUMBER_OF_ROLLS = re.compile(r"(total|num(ber)?|n)[ _]?(of[ _])?rolls|(roll[ _]?)?count|n", re.I)  # "num_rolls"
# Keys such as "id", "user_id", "userId" or "seed", whose numbers are never rolls.
NOT_ROLLS = re.compile(
    r"(.*[ _])?(u{0,2}ids?|seeds?|times?|timestamps?|dates?|version|index|modifiers|bonuses)|(?-i:.*Ids?)", re.I
)
_SPEAKS_OF_ROLLS = re.compile(r"roll|dice|die|throw|face|result", re.I)
_COUNTER = re.compile(r"turn|round|session|game|level|number|no|n", re.I)  # keys that number a record

_BESIDE = Reason("numbers beside the rolls in their records", Risk.OTHER_DICE)
_NAMED_OTHERWISE = Reason("values under keys such as those of times and ids", Risk.NONE)
_INNER = Reason("entries inside the records of rolls", Risk.OTHER_DICE)
_ACCOUNTED_FOR = Reason("entries inside the records that were judged", Risk.NONE)


class Sort(Enum):
    ROLL = auto()  # an item of a list of rolls
    COUNT = auto()  # a face with its count
    NAME_COUNT = auto()  # a name with a number, which may be a count
    RECORD = auto()  # an object with named fields


class Entry(NamedTuple):
    """A row of the table."""

    sort: Sort
    path: Path
    fields: Fields


@lru_cache(maxsize=1024)
def names_rolls(key: str) -> bool:
    """Whether a key such as "roll", "results" or "d20" says that its value has rolls."""
    is_plural = key.lower() in ("values", "outcomes", "naturals", "totals")
    return is_plural or has_role(key, "result", "natural", "one of several") or bool(parse(key))


@lru_cache(maxsize=1024)
def _is_field(key: str) -> bool:
    """Whether a key says what its value is, rather than whose."""
    return has_role(key) or has_role(key.removesuffix("s")) or bool(NOT_ROLLS.fullmatch(key))


def _is_scalar(value: object) -> bool:
    return type(value) not in (dict, list)


def _is_flat(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_scalar, value))


def is_number(value: object) -> bool:
    return type(value) in (int, float) or (isinstance(value, str) and bool(NUMBER.fullmatch(value)))


def shown(path: Path) -> str:
    return shorten(".".join(path) or "the top")


class Walk:
    """Finds the entries. What it passes over is accounted for in `account`."""

    def __init__(self, layout: Layout, account: RollLog) -> None:
        self._layout, self._account = layout, account
        self._seen: set[Path] = set()  # where objects of names and numbers stood

    def entries(self, value: Any, path: Path, inherited: Fields, is_item: bool) -> Iterator[Entry]:
        """Yield the entries in a list or an object, which may be a table of columns, a tally or a record.

        `inherited` has the fields of the objects around the value. `is_item` says that the value stands in a list.
        """
        if isinstance(value, list):
            yield from self._of_list(value, path, inherited)
            return
        value = {key: _as_meant(item, value) for key, item in value.items()}
        if is_item and any(map(names_rolls, value)) and all(map(_is_scalar, value.values())):
            yield Entry(Sort.RECORD, path, inherited | value)  # a shortcut for the usual case
            return
        if columns := _columns_of(value):
            rest = {key: item for key, item in value.items() if key not in columns}
            for cells in zip(*columns.values(), strict=True):
                yield Entry(Sort.RECORD, path, inherited | _context(rest) | dict(zip(columns, cells, strict=True)))
            yield from self._of_children(rest, path, inherited)
        elif sort := self._sort_of_tally(value, path, is_item):
            yield from (Entry(sort, path, inherited | {"face": key, "count": count}) for key, count in value.items())
        else:
            yield from self._of_object(value, path, inherited, is_item)

    def _of_list(self, items: list[Any], path: Path, inherited: Fields) -> Iterator[Entry]:
        """Yield the entries of a list: a roll for each scalar or short flat list, and whatever any other item holds.

        A flat list is first judged by its key. "players": ["Ann", "Bob"] and "seeds": [1, 2] have no rolls, and
        "counts": [9, 12, 8, 11] is the tally of a d4.
        """
        key = path[-1] if path and _is_flat(items) else None
        if key is not None and _lists_names(items):
            return
        if key and NOT_ROLLS.fullmatch(key):
            self._account.leave_out(_NAMED_OTHERWISE, None, shown(path), len(items))
            return
        if key and has_role(key.removesuffix("s"), "count") and len(items) in USUAL_SIDES:
            yield from (
                Entry(Sort.COUNT, path, inherited | {"face": at, "count": count}) for at, count in enumerate(items, 1)
            )
            return
        if len(items) >= MIN_ROWS and all(_is_flat(item) and len(item) > 1 for item in items):
            self._refuse_rows(items, path)
        for item in items:
            if _is_scalar(item) or (_is_flat(item) and 0 < len(item) <= MAX_THROW):
                yield Entry(Sort.ROLL, path, inherited | {"roll": "unknown" if item is None else item})
            else:
                yield from self.entries(item, path, inherited, is_item=True)

    def _refuse_rows(self, items: list[list[Any]], path: Path) -> None:
        """Refuse lists in a list that begin with a name, a time or a row's number. Any others are throws."""
        firsts = [item[0] for item in items]
        if not all(map(is_number, firsts)) or sorted(set(firsts), key=float) == firsts:
            cause = f'the lists under "{shown(path)}" do not say what each place in them holds'
            raise RerollError(f"{self._account.label}: {cause}. Give them keys, or save them as a table.")

    def _sort_of_tally(self, value: Fields, path: Path, is_item: bool) -> Sort | None:
        """COUNT for a tally such as {"1": 14, "2": 17}, NAME_COUNT for {"Sword": 3, "Axe": 9}, and otherwise None."""
        if not all(map(_is_scalar, value.values())) or not any(map(is_number, value.values())):
            return None
        if all(map(NUMBER.fullmatch, value)):
            is_numbered = list(value) in ([str(first + at) for at in range(len(value))] for first in (0, 1))
            if is_numbered and len(value) > MAX_THROW and len(value) not in USUAL_SIDES and not self._layout.counts:
                raise RerollError(
                    f'{self._account.label}: the keys under "{shown(path)}" may number the rolls, or be faces. '
                    f"Write the rolls as a list, or add {option('counts')}."
                )
            return Sort.COUNT
        if all(map(is_face, value)) and len(value) > 1:
            return Sort.COUNT
        are_counts = all(type(count) is int and count >= 0 for count in value.values())
        if is_item or not are_counts or (path and any(map(_is_field, value))):
            return None
        # {"rolls": {"Ann": 4, "Bob": 6}} once is a tally. In every round of a game it is more likely each player's
        # roll.
        if path in self._seen and names_rolls(path[-1]):
            cause = f'the numbers under "{shown(path)}" may be rolls or counts'
            raise RerollError(f'{self._account.label}: {cause}. Write each as {{"player": "Ann", "roll": 4}}.')
        self._seen.add(path)
        return Sort.NAME_COUNT

    def _of_object(self, value: Fields, path: Path, inherited: Fields, is_item: bool) -> Iterator[Entry]:
        """Yield the object itself as a record, or else the entries inside it: whichever has the rolls.

        Never both, since a roll would then count twice. In a list, {"roll": 17, "damage": {"roll": 4}} is one record,
        and the 4 is only accounted for. But {"total": 7, "parts": [{"roll": 3}, {"roll": 4}]} gives the 3 and the 4.
        """
        # `own` has the fields of the object's own row, and `inner` the entries of all that is nested in it.
        own = {key: item for key, item in value.items() if _is_cell(key, item, is_item)}
        children = {key: item for key, item in value.items() if key not in own}
        inner = list(self._of_children(children, path, inherited | _context(own)))
        inner = _with_their_own_dice(inner, own)
        with_rolls = [entry for entry in inner if has_a_roll(entry)]
        own_rolls = [key for key in own if names_rolls(key)]
        # A record's own roll goes before a few inside it, which may be there only after a hit. Its total does not.
        is_a_roll = own_rolls and not (with_rolls and all(map(TOTAL.fullmatch, own_rolls)))
        has_the_named_key = self._layout.column and is_number(own.get(self._layout.column))
        if has_the_named_key and is_item and len(inner) <= MAX_THROW:
            is_a_roll = True
        # An object outside any list only holds others, unless it has a roll of its own and is not the whole file.
        is_container = inner and not is_item and not (is_a_roll and path)
        if len(inner) > MAX_THROW or is_container:  # it is a session or the like, which only holds rolls
            self._account_for_numbers(own, with_rolls, path, is_item)
            yield from inner
        elif with_rolls and (not is_a_roll or self._asks_for_a_key_of(with_rolls, path)):  # its rolls lie deeper
            self._account_for_numbers(own, with_rolls, path, is_item)
            yield from with_rolls
        elif not own_rolls and any(entry.sort is Sort.NAME_COUNT for entry in inner):  # it may hold a tally
            yield from inner
        elif own:
            yield Entry(Sort.RECORD, path, inherited | own)
            if with_rolls:
                # The inner rolls raise no doubt if the user chose the column, or if they are only the parts of its
                # result.
                is_settled = self._layout.column or _add_up_to_one_of(with_rolls, [own[key] for key in own_rolls])
                reason = _ACCOUNTED_FOR if is_settled else _INNER
                self._account.leave_out(reason, None, shown(with_rolls[0].path), len(with_rolls))

    def _account_for_numbers(self, own: Fields, inner: list[Entry], path: Path, is_item: bool) -> None:
        """Account for the numbers of a record whose inner rolls are judged, since they may be rolls too.

        A number may be a roll if its key says so, or if no key confirms that the inner numbers are the rolls.
        """
        if not inner or self._layout.column:
            return
        keys = (key for entry in inner for key in (*entry.path[len(path) :], *entry.fields) if key != "roll")
        # In {"attack": 17, "targets": [2, 3]} the list is taken for rolls only because it is a list.
        is_a_guess = is_item and inner[0].sort is Sort.ROLL and len(inner) <= MAX_THROW
        is_a_guess = is_a_guess and not any(names_rolls(key) or _SPEAKS_OF_ROLLS.search(key) for key in keys)
        for key, value in own.items():
            may_be_a_roll = is_a_guess or names_a_further_die(key) or key.lower().endswith("roll")
            if may_be_a_roll and is_number(value) and not _is_field(key) and not _COUNTER.fullmatch(key):
                self._account.leave_out(_BESIDE, None, shown((*path, key)))

    def _asks_for_a_key_of(self, inner: list[Entry], around: Path) -> bool:
        """Whether the user's column is a key on the way from `around` to an inner entry, or that entry's path."""
        keys = {key.casefold() for entry in inner for key in (*entry.path[len(around) :], shown(entry.path))}
        return (self._layout.column or "").casefold() in keys

    def _of_children(self, value: Fields, path: Path, inherited: Fields) -> Iterator[Entry]:
        for key, item in value.items():
            if not _is_scalar(item):
                yield from self.entries(item, (*path, key), inherited, is_item=False)


def _add_up_to_one_of(inner: list[Entry], results: list[object]) -> bool:
    """Whether the rolls inside a record only add up to its own result."""
    cells = [value for entry in inner for key, value in entry.fields.items() if names_rolls(key)]
    faces = [face for cell in cells for face in (cell if isinstance(cell, list) else [cell])]
    return sum(face for face in faces if type(face) is int) in results


def _with_their_own_dice(inner: list[Entry], around: Fields) -> list[Entry]:
    """Give each inner roll its own die in place of the record's formula, if it lists all that formula's dice.

    In {"formula": "1d8+1d6", "parts": [{"die": "d8", "roll": 3}, {"die": "d6", "roll": 4}]} both parts inherit the
    formula, and the 3 would be judged as a roll of 1d8+1d6. So their "formula" becomes "d8" and "d6".
    """
    formulas = _dice_among(around) if inner else {}
    if not formulas:
        return inner
    rolls = list(filter(has_a_roll, inner))
    kinds = [[dice for key, dice in _dice_among(entry.fields).items() if key not in around] for entry in rolls]
    if not all(len(kind) == 1 and kind[0].is_one_die for kind in kinds):
        return inner
    listed = [key for key, dice in formulas.items() if sum(term.number for term in dice.terms) == len(rolls)]
    named = (dict.fromkeys(listed, str(kind[0])) for kind in kinds)
    return [entry._replace(fields=entry.fields | next(named)) if has_a_roll(entry) else entry for entry in inner]


def _dice_among(fields: Fields) -> dict[str, Dice]:
    return {key: dice for key, value in fields.items() if isinstance(value, str) and (dice := parse(value))}


def _as_meant(value: object, beside: Fields) -> object:
    """Return a field's value in the form that the walk understands. `beside` is the object that holds it.

    A long text such as "3 5 1 ..." or "HTTH..." becomes a list of rolls. [9, 12, 8, 11] beside "num_rolls": 40 becomes
    a tally, since it adds up to that number. Any other value is returned as it is.
    """
    if isinstance(value, str) and len(value) > MAX_THROW:
        rolls = []
        if is_face(value):
            rolls = list(value)
        elif FACES.fullmatch(value):
            rolls = re.findall(r"-?\d+", value)
        return rolls if len(rolls) > MAX_THROW else value
    if isinstance(value, list) and len(value) in USUAL_SIDES and all(type(count) is int for count in value):
        numbers = [number for key, number in beside.items() if _NUMBER_OF_ROLLS.fullmatch(key)]
        if sum(value) in numbers and sum(value) > len(value):
            return {str(face): count for face, count in enumerate(value, 1)}
    return value


def _is_cell(key: str, value: object, is_item: bool) -> bool:
    """Whether a value is one cell of its object's row: a scalar, a player's object, or the faces of one throw."""
    if isinstance(value, dict):
        return has_role(key, "player") and "name" in value and all(map(_is_scalar, value.values()))
    is_throw = (
        is_item and _is_field(key) and isinstance(value, list) and _is_flat(value) and 0 < len(value) <= MAX_THROW
    )
    return _is_scalar(value) or (is_throw and not has_role(key.removesuffix("s"), "count"))


def _context(fields: Fields) -> Fields:
    """The fields that the rolls inside an object inherit: its texts, and any sides, chance or modifier."""
    return {
        key: value
        for key, value in fields.items()
        if not isinstance(value, list) and not (is_number(value) and not has_role(key, "sides", "chance", "modifier"))
    }


def _lists_names(items: list[object]) -> bool:
    """Whether it is a list such as that of the players, in which no name comes twice."""
    are_words = all(isinstance(item, str) and not is_face(item) and not re.search(r"\b\d", item) for item in items)
    return are_words and len(set(items)) == len(items)


def _columns_of(value: Fields) -> dict[str, list[object]]:
    """The columns, if the object is a table with a list, or an object by row numbers, for each."""
    lists = {
        key: item if isinstance(item, list) else list(item.values())
        for key, item in value.items()
        if _is_flat(item) or (isinstance(item, dict) and "0" in item and _is_flat(list(item.values())))
    }
    longest = max(map(len, lists.values()), default=0)
    columns = {key: cells for key, cells in lists.items() if len(cells) == longest}
    has_rolls = any(names_rolls(key) or has_role(key.removesuffix("s"), "count", "chance") for key in columns)
    is_table = len(columns) > 1 and longest > 2 and has_rolls
    return columns if is_table else {}


def has_a_roll(entry: Entry) -> bool:
    """Whether the entry surely holds rolls. A NAME_COUNT only may, and a record needs a roll's key or a throw."""
    if entry.sort is not Sort.RECORD:
        return entry.sort is not Sort.NAME_COUNT
    return any(names_rolls(key) or isinstance(value, list) for key, value in entry.fields.items())
