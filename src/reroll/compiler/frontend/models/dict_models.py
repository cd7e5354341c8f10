"""Dicts, with `defaultdict` and `OrderedDict`. `dict_views` has their views, and `counter_models` has `Counter`.

A dict that the filter makes is a `Dict`, which is a `Table` with values. One that was made outside the filter stays a
real dict, and gets only the methods of `Mapping`. Where a method takes a `step`, 1 is the order of insertion and -1 is
its reverse.
"""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from reroll.compiler.frontend.core.values import STANDS_FOR
from reroll.compiler.frontend.models import bit_tables, fixed_tables
from reroll.compiler.frontend.models.builtin_models import MISSING
from reroll.compiler.frontend.models.dict_views import Items, Keys, Values
from reroll.compiler.frontend.models.primitives import (
    always_has,
    are_few,
    constant,
    for_member,
    form,
    has_special,
    if_found,
    is_constant,
    is_order_seen,
    is_shared,
    outlined,
    peek,
    poke,
    refuse,
    same,
    see_order,
    solid,
    take_shape,
    trusted,
    unrolled,
    update_by,
)
from reroll.compiler.frontend.models.protocols import DictLike, Entry
from reroll.compiler.frontend.models.table_models import Table
from reroll.compiler.ir.types import MAX_ITEMS


class Mapping:
    """What any dict can do, even one that was made outside the filter."""

    def get(self: DictLike, key: object, default: object = None, /) -> object:
        if type(self) is dict and are_few(self, key, default):  # a look-up table has no branch to mispredict
            return constant(dict.get, self, key, default)
        return self[key] if key in self else default

    def keys(self) -> Keys:
        return Keys(self)

    def values(self) -> Values:
        return Values(self)

    def items(self) -> Items:
        return Items(self)

    def copy(self: DictLike) -> Dict:
        if type(self) is not dict:
            refuse("copying a shared dict of this class", "use dict(...)")
        return make(self)

    def __getitem__(self: DictLike, key: object) -> object:
        return self[key]

    def __contains__(self: DictLike, key: object) -> bool:
        return key in self


class Fields(Mapping):
    """A dict whose keys are constant strings, kept as an object with a field for each. `records` gets and sets them."""

    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[object]:
        return iter(self.names)

    def __contains__(self, key: object) -> bool:
        return key in constant(frozenset, self.names)

    def each_value(self, step: int) -> Iterator[object]:
        for name in self.names[::step]:
            yield self[name]

    def each_item(self, step: int) -> Iterator[tuple[object, object]]:
        for name in self.names[::step]:
            yield name, self[name]


class Dict(Table, Mapping):
    """A dict that the filter makes."""

    has_values = True

    def __init__(self, pairs: object = (), /) -> None:
        for_member(_fill, pairs, self)

    def __len__(self) -> int:
        return self.count()

    def __contains__(self, key: object) -> bool:
        return if_found(self, key, form(self).has(self, key))

    def __getitem__(self, key: object) -> Any:
        place = self.find(key)
        return self.value_at(place) if if_found(self, key, place >= 0) else self.missing(key)

    def value_at(self, place: int) -> object:
        return peek(form(self).values(self), place)

    def missing(self, key: object) -> object:
        """Return what `[]` gives for an absent key, as `__missing__` does."""
        raise KeyError

    def __setitem__(self, key: object, value: object) -> None:
        update_by(Dict.store, "store", self, key, value)

    def store(self, key: object, value: object) -> None:
        """Set the key's value. If the dict's fixed keys surely include it, avoid `insert`, which ends that form."""
        is_there = form(self) is fixed_tables and always_has(self, key)
        self.set_value(self.find(key) if is_there else self.insert(key), value)

    def replace(self, key: object, value: object) -> None:
        """Set the value of a key that was just looked up, and so is present if the dict's keys are fixed."""
        self.set_value(self.find(key) if form(self) is fixed_tables else self.insert(key), value)

    def add_to(self, key: object, amount: int) -> int:
        """Do `self[key] += amount` with one look-up, where a missing key counts as 0. Return the new value."""
        before = self.count()
        place = self.insert(key)
        total: Any = self.value_at(place) if self.has_zeroed_values() or self.count() == before else 0
        total += amount
        self.set_value(place, total)
        return total

    def set_value(self, place: int, value: object) -> None:
        poke(form(self).values(self), trusted(place, 0, MAX_ITEMS), value)

    def __delitem__(self, key: object) -> None:
        self.pop(key)

    def __iter__(self) -> Iterator[object]:
        return _picked(self, self.entries(1), "keys")

    def __reversed__(self) -> Iterator[object]:
        return _picked(self, self.entries(-1), "keys")

    def each_value(self, step: int) -> Iterator[object]:
        return _picked(self, self.entries(step), "values")

    def each_item(self, step: int) -> Iterator[tuple[object, object]]:
        return _picked(self, self.entries(step), "items")

    def entries(self, step: int) -> Iterator[Entry]:
        """Return the keys with their places, or with their values if the keys are fixed."""
        if form(self) is fixed_tables:
            return fixed_tables.entries(self, step)
        if not is_order_seen(self):
            return self.entries_unless_order_is_seen()
        return form(self).entries_in_order(self, step)

    def in_any_order(self) -> Iterator[object]:
        return iter(self) if form(self) is fixed_tables or is_order_seen(self) else Table.in_any_order(self)

    def has_zeroed_values(self) -> bool:
        return form(self) is bit_tables and bit_tables.is_zeroed(self)

    def get(self, key: object, default: object = None, /) -> Any:
        if self.has_zeroed_values() and type(default) is int:
            is_zero = is_constant(default) and default == 0
            return bit_tables.get_or_zero(self, key) if is_zero else bit_tables.get_number(self, key, default)
        place = self.find(key)
        return self.value_at(place) if place >= 0 else default

    def setdefault(self, key: object, default: object = None, /) -> object:
        place = self.find(key)
        if place < 0:
            self.set_value(place := self.insert(key), default)
        return self.value_at(place)

    def pop(self, key: object, default: object = MISSING, /) -> object:
        self.let_shrink()
        place = self.find(key)
        if place >= 0:
            return self.take(place)
        if default is MISSING:
            raise KeyError
        return default

    def take(self, place: int) -> object:
        """Remove the entry at this place, and return its value."""
        value = self.value_at(place)
        form(self).remove(self, place)
        return value

    def popitem(self) -> tuple[object, object]:
        return self.pop_end(-1)

    def pop_end(self, step: int) -> tuple[object, object]:
        """Remove and return the first entry if `step` is 1, or the last if it is -1."""
        self.let_shrink()
        see_order(self)
        for key, place in self.entries(step):
            return key, self.take(place)
        raise KeyError

    def clear(self) -> None:
        self.start()

    def update(self, other: object = (), /, **named: object) -> None:
        for_member(_update, other, self)
        for name, value in unrolled(named):
            self[name] = value

    def __ior__(self, other: object) -> Self:
        self.update(other)
        return self

    def copy(self) -> Dict:
        return self.__class__(self)


def _fill(pairs: object, table: Dict) -> None:
    if not take_shape(table, pairs):
        table.start()
        _update(pairs, table)


def _picked(table: Dict, entries: Iterator[Entry], part: str) -> Iterator[Any]:
    """Yield one part of each entry: `part` is "keys", "values" or "items"."""
    is_fixed = form(table) is fixed_tables  # whose entries have the values themselves
    for key, place in entries:
        if part == "keys":
            yield key
        else:
            value = place if is_fixed else table.value_at(place)
            yield value if part == "values" else (key, value)


def is_dict(items: object) -> bool:
    """Return whether the value is a dict, and not some other iterable. Any other kind of mapping is refused."""
    if isinstance(items, dict):
        is_plain = not (is_shared(items) and (has_special(items, "items") or has_special(items, "__iter__")))
    else:
        is_plain = not (isinstance(items, collections.abc.Mapping) or has_special(items, "keys"))
    if not is_plain:
        refuse("filling a dict from this kind of mapping", "make it a plain dict")
    return isinstance(items, dict)


def _update(other: Any, table: Dict) -> None:
    for key, value in other.items() if is_dict(other) else other:
        table[key] = value


def make(pairs: object = (), named: Iterable[tuple[str, object]] = ()) -> Dict:
    """Do `dict(pairs, **named)`. The keywords come as a tuple of pairs."""
    table = Dict(pairs)
    for name, value in unrolled(named):
        table[name] = value
    return table


def from_keys(keys: Iterable[object], value: object = None, /) -> Dict:
    value = solid(value)
    return Dict((key, value) for key in keys)


def merged(a: Any, b: Any) -> Dict:
    """Return `a | b`. The result is a defaultdict if either side is one."""
    leader = b if type(a) is dict else a  # the operand whose class the result has
    if type(leader) is not dict and is_shared(leader):
        refuse("| on a defaultdict that all seeds share", "make it a plain dict")
    table = make(a) if type(leader) is dict else DefaultDict(leader.make_value, a)
    table.update(b)
    return table


@outlined
def are_equal(a: DictLike, b: DictLike) -> bool:
    if len(a) != len(b):
        return False
    for key, value in a.items():
        if key not in b or not same(value, b[key]):
            return False
    return True


class DefaultDict(Dict):
    def __init__(self, make_value: Callable[[], object] | None = None, pairs: object = (), /) -> None:
        self.start()
        self.make_value = make_value
        self.update(pairs)

    def __getitem__(self, key: object) -> object:
        if self.has_zeroed_values() and self.make_value is int:
            place = self.insert(key)
            return self.value_at(place)
        return Dict.__getitem__(self, key)

    def missing(self, key: object) -> object:
        return self.fill(key)

    @outlined
    def fill(self, key: object) -> object:
        if self.make_value is None:
            raise KeyError
        self.store(key, value := solid(self.make_value()))
        return value

    def copy(self) -> Dict:
        return DefaultDict(self.make_value, self)


class OrderedDict(Dict):
    def __init__(self, pairs: object = (), /, **named: object) -> None:
        self.start()
        self.update(pairs)
        self.update(named)

    def popitem(self, last: bool = True) -> tuple[object, object]:
        return self.pop_end(-1) if last else self.pop_end(1)

    def move_to_end(self, key: object) -> None:
        self.let_shrink()
        place = self.find(key)
        if place < 0:
            raise KeyError
        own_key = form(self).key_at(self, place)  # the dict keeps its own 1, even if it is asked for 1.0
        self[own_key] = self.pop(key)


STANDS_FOR.update({Dict: dict, OrderedDict: collections.OrderedDict, DefaultDict: collections.defaultdict})

MODELS = {dict.fromkeys: from_keys, collections.defaultdict: DefaultDict, collections.OrderedDict: OrderedDict}
