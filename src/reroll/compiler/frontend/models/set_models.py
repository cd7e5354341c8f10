"""Sets and frozensets.

A set whose order nothing depends on is a `Table`. Any other is kept in `Slots`, and each operation on it must take the
very steps that CPython takes, since those decide the order. `is_order_seen` chooses between the two at compile time.
That is why the functions here copy CPython's choices, such as which operand to loop over. Any operation on
whole sets must also rule out ITEM_BY_ITEM for the set that it changes, or that set might be taken to be `is_ascending`.

A helper takes the operand of unknown type first, so that `for_member` can compile it for each of that operand's types.
Such an operand is `Any`: it may be any iterable, and has `slots` only if it is a model.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import Any, Self

from reroll.compiler.frontend.core.values import STANDS_FOR
from reroll.compiler.frontend.models import bit_tables, guessed_masks
from reroll.compiler.frontend.models.iterator_models import all_of
from reroll.compiler.frontend.models.primitives import (
    ITEM_BY_ITEM,
    adding,
    are_codes_in_order,
    constant,
    describe,
    for_member,
    form,
    if_found,
    is_ascending,
    is_order_seen,
    is_shared,
    outlined,
    rule_out,
    see_order,
    shares_keys,
    unrolled,
    update_by,
)
from reroll.compiler.frontend.models.protocols import Entry, SetLike
from reroll.compiler.frontend.models.set_order import Slots, each_key
from reroll.compiler.frontend.models.table_models import Table

# From Python 3.12 on, `issubset` stops reading an iterator once it has met all the set's items.
_ISSUBSET_STOPS_EARLY = sys.version_info >= (3, 12)


def _is_set(value: object) -> bool:
    return isinstance(value, (set, frozenset))


def in_any_order(items: Any) -> Iterable[object]:
    """Return a set's items, for a use that does not depend on their order. Any other iterable is returned as it is."""
    if not _is_set(items):
        return items
    return constant(tuple, items) if is_shared(items) else items.in_any_order()


def _source(items: Any, result: FrozenSet) -> Iterable[object]:
    """Return the items that are to be put in `result`. If its order is seen, theirs is too, since it decides that."""
    if not is_order_seen(result) or not _is_set(items):
        return in_any_order(items)
    if not is_shared(items):
        see_order(items)
        result.slots.is_exact &= items.slots.is_exact
    return in_any_order(items)


def _new_like(example: object) -> FrozenSet:
    """Return an empty set of the example's class, for the result of an operation on whole sets."""
    result = FrozenSet() if isinstance(example, frozenset) else Set()
    rule_out(result, ITEM_BY_ITEM)
    return result


def _merge(other: Any, result: FrozenSet) -> None:
    """Add the items of any iterable to `result`."""
    if _is_set(other):
        rule_out(result, ITEM_BY_ITEM)
    if shares_keys(result, other):
        bit_tables.combine(result, other, "or")
        return
    if is_order_seen(result) and _is_set(other) and not is_shared(other):
        see_order(other)
        result.slots.merge(other.slots)
        return
    if is_order_seen(result) and _is_set(other):
        result.slots.is_exact = False  # the layout of a set that was made outside the filter is not known
    elif is_order_seen(result) and type(other) is dict:
        result.slots.expect(len(other))
    for item in in_any_order(other):
        result.put(item)


def _copy(items: SetLike) -> FrozenSet:
    result = _new_like(items)
    for_member(_merge, items, result)
    return result


def _intersection(other: Any, items: SetLike) -> FrozenSet:
    """Return the intersection as a new set. Of two sets, CPython loops over the smaller."""
    result = _new_like(items)
    if _is_set(other) and shares_keys(result, items) and shares_keys(result, other):
        bit_tables.combine(result, items, "or")
        bit_tables.combine(result, other, "and")
    elif not _is_set(other):
        _put_common(result, other, items)
    elif is_order_seen(result) and type(other) is type(items) is set and other is items:
        _merge(items, result)
    elif len(other) > len(items):
        _put_common(result, items, other)
    else:
        _put_common(result, other, items)
    return result


def _put_common(result: FrozenSet, items: Iterable[object], others: SetLike) -> None:
    """Put in `result` each of the items that is also among the others."""
    if isinstance(items, frozenset) and isinstance(others, frozenset) and is_order_seen(result):
        result.slots.is_exact = False  # they may be one object, which CPython would copy
    for item in _source(items, result):
        if item in others:
            result.put(item)
            if not _is_set(items) and len(result) == len(others):  # CPython leaves the rest of an iterator
                break


def _discard_all(other: Iterable[object], items: FrozenSet) -> None:
    rule_out(items, ITEM_BY_ITEM)
    if shares_keys(items, other):
        bit_tables.combine(items, other, "without")
        return
    if isinstance(other, set) and other is items:
        items.clear()
        return
    for item in in_any_order(other):
        items.discard_item(item)
    if is_order_seen(items):
        items.slots.shed_dummies()


def _difference(other: Any, items: SetLike) -> FrozenSet:
    """Return `items - other`. If `items` is over four times as large, CPython copies it and discards from the copy."""
    result = _new_like(items)
    is_by_words = shares_keys(result, items) and shares_keys(result, other)
    can_look_up = (_is_set(other) or type(other) is dict) and not is_by_words
    if can_look_up and not (is_order_seen(result) and len(items) >> 2 > len(other)):
        for item in _source(items, result):
            if item not in other:
                result.put(item)
    else:
        _merge(items, result)
        _discard_all(other, result)
    return result


def _toggle_all(other: Iterable[object], items: FrozenSet) -> None:
    """Remove from `items` each item of `other` that it has, and add each that it lacks."""
    rule_out(items, ITEM_BY_ITEM)
    if shares_keys(items, other):
        bit_tables.combine(items, other, "xor")
        return
    if isinstance(other, set) and other is items:
        items.clear()
        return
    for item in _source(other if _is_set(other) or type(other) is dict else Set(other), items):
        if not items.drop(item):
            items.put(item)


@outlined
def _is_within(items: SetLike, others: SetLike) -> bool:
    for item in in_any_order(items):
        if item not in others:
            return False
    return True


def compare(a: Any, b: Any, name: str) -> bool:
    """Compare two sets. `name` is "eq", "lt" or "le"."""
    if name != "lt" and (shares_keys(a, b) or shares_keys(b, a)):
        return bit_tables.is_none_left(b if is_shared(a) else a, a, b, "xor" if name == "eq" else "without")
    fits = len(a) == len(b) if name == "eq" else len(a) < len(b) if name == "lt" else len(a) <= len(b)
    return fits and _is_within(a, b)


class SetMethods:
    """What any set can do, even one that was made outside the filter."""

    def copy(self: SetLike) -> SetLike:
        return self if isinstance(self, frozenset) else _copy(self)

    def union(self: SetLike, *others: Iterable[object]) -> FrozenSet:
        result = _copy(self)
        for other in unrolled(others):
            if not (isinstance(other, set) and other is self):
                for_member(_merge, other, result)
        return result

    def intersection(self: SetLike, first: Iterable[object], /, *others: Iterable[object]) -> FrozenSet:
        result = for_member(_intersection, first, self)
        for other in unrolled(others):
            result = for_member(_intersection, other, result)
        return result

    def difference(self: SetLike, first: Iterable[object], /, *others: Iterable[object]) -> FrozenSet:
        result = for_member(_difference, first, self)
        for other in unrolled(others):
            for_member(_discard_all, other, result)
        return result

    def symmetric_difference(self: SetLike, other: Iterable[object], /) -> FrozenSet:
        result = _new_like(self)
        for_member(_merge, other, result)
        _toggle_all(self, result)
        return result

    def issubset(self: SetLike, other: Any, /) -> bool:
        if _ISSUBSET_STOPS_EARLY and not _is_set(other):
            return len(for_member(_intersection, other, self)) == len(self)
        return compare(self, other if _is_set(other) else Set(other), "le")

    def issuperset(self: Any, other: Any, /) -> bool:
        if shares_keys(self, other):
            return bit_tables.is_none_left(self, other, self, "without")
        return all(item in self for item in in_any_order(other))

    def isdisjoint(self: Any, other: Any, /) -> bool:
        if shares_keys(self, other) or shares_keys(other, self):
            return bit_tables.is_none_left(other if is_shared(self) else self, self, other, "and")
        return not any(item in self for item in in_any_order(other))

    def __contains__(self: SetLike, item: object) -> bool:
        return item in self


class FrozenSet(Table, SetMethods):
    """A frozenset that the filter makes, and the base of `Set`.

    Its methods that change it are for the models' own use.
    """

    slots: Slots  # in place of the table, if the order is seen

    def __init__(self, items: Iterable[object] = (), /) -> None:
        if is_order_seen(self):
            describe(self)
            self.slots = Slots()
        else:
            self.start()
        for_member(_merge, items, self)

    def __len__(self) -> int:
        return self.slots.used if is_order_seen(self) else self.count()

    def __bool__(self) -> bool:
        return self.slots.used > 0 if is_order_seen(self) else not self.is_empty()

    def __contains__(self, item: object) -> bool:
        return self.slots.find(item) >= 0 if is_order_seen(self) else if_found(self, item, form(self).has(self, item))

    def __iter__(self) -> Iterator[object]:
        if is_ascending(self):
            return all_of(self, _keys_while_unchanged(self, self.mask))
        if not is_order_seen(self):
            return all_of(self, _keys(self.entries_unless_order_is_seen()))
        if not self.slots.is_exact:
            raise NotImplementedError
        return all_of(self, each_key(self.slots, self.slots.edits))

    def in_any_order(self) -> Iterator[object]:
        return all_of(self, each_key(self.slots, self.slots.edits) if is_order_seen(self) else Table.in_any_order(self))

    def has_quick_extreme(self) -> bool:
        """Return whether `extreme` can find the least or greatest item from the bits. This is known at compile time."""
        return are_codes_in_order(self) or (not is_order_seen(self) and form(self) is guessed_masks)

    def extreme(self, name: str) -> object:
        """Return the "min" or "max" of the set, which must not be empty."""
        return form(self).extreme(self, name) if self.has_quick_extreme() else None

    def put(self, item: object) -> None:
        """Add the item, with a note of that for `derive`."""
        adding(self, item, FrozenSet.put_plainly)

    def put_plainly(self, item: object) -> None:
        if is_order_seen(self):
            self.slots.add(item)
        else:
            update_by(Table.insert, "add", self, item)

    def drop(self, item: object) -> bool:
        """Remove the item, and return whether it was there."""
        self.let_shrink()
        place = self.slots.find(item) if is_order_seen(self) else self.find(item)
        if place >= 0:
            self.slots.remove(place) if is_order_seen(self) else form(self).remove(self, place)
        return place >= 0

    def discard_item(self, item: object) -> None:
        self.drop(item) if is_order_seen(self) else update_by(FrozenSet.drop, "discard", self, item)


def _keys(entries: Iterator[Entry]) -> Iterator[object]:
    for key, _ in entries:
        yield key


def _keys_while_unchanged(items: FrozenSet, mask: int) -> Iterator[object]:
    """Yield the keys of a mask, the least first. A change to the set meanwhile leaves the seed undecided."""
    for key in Table.in_any_order(items):
        if items.mask != mask:
            break
        yield key
    if items.mask != mask:
        raise NotImplementedError


class Set(FrozenSet):
    def add(self, item: object, /) -> None:
        self.put(item)

    def discard(self, item: object, /) -> None:
        self.discard_item(item)

    def remove(self, item: object, /) -> None:
        if not self.drop(item):
            raise KeyError

    def pop(self) -> object:
        see_order(self)
        if not self:
            raise KeyError
        return self.slots.pop()

    def clear(self) -> None:
        self.slots.clear() if is_order_seen(self) else self.start()

    def update(self, *others: Iterable[object]) -> None:
        for other in unrolled(others):
            for_member(_merge, other, self)

    def difference_update(self, *others: Iterable[object]) -> None:
        for other in unrolled(others):
            for_member(_discard_all, other, self)

    def symmetric_difference_update(self, other: Iterable[object], /) -> None:
        for_member(_toggle_all, other, self)

    def intersection_update(self, other: Iterable[object], /) -> None:
        rule_out(self, ITEM_BY_ITEM)
        if _is_set(other) and shares_keys(self, other):
            bit_tables.combine(self, other, "and")
            return
        common = self.intersection(other)
        if is_order_seen(self):
            see_order(common)
            common.slots.finger = self.slots.finger
            self.slots.note_edit()
            self.slots = common.slots
        else:
            self.start()
            _merge(common, self)

    def __ior__(self, other: Iterable[object]) -> Self:
        self.update(_operand(other))
        return self

    def __isub__(self, other: Iterable[object]) -> Self:
        self.difference_update(_operand(other))
        return self

    def __iand__(self, other: Iterable[object]) -> Self:
        self.intersection_update(_operand(other))
        return self

    def __ixor__(self, other: Iterable[object]) -> Self:
        self.symmetric_difference_update(_operand(other))
        return self


def _operand(other: Iterable[object]) -> Iterable[object]:
    """Return the right side of an operator such as `|=`, which unlike a method takes only a set."""
    if not _is_set(other):
        raise NotImplementedError
    return other


def in_unknown_order(items: Iterable[object]) -> Set:
    """Return a set that CPython builds by steps which are not modelled. A seed that sees its order is undecided."""
    result = Set(items)
    rule_out(result, ITEM_BY_ITEM)
    if is_order_seen(result):
        result.slots.is_exact = False
    return result


def frozen(items: Iterable[object] = (), /) -> SetLike:
    return items if type(items) is frozenset else FrozenSet(items)


STANDS_FOR.update({Set: set, FrozenSet: frozenset})

OPERATORS = {
    "or_": SetMethods.union,
    "and_": SetMethods.intersection,
    "sub": SetMethods.difference,
    "xor": SetMethods.symmetric_difference,
}
MODELS = {set: Set, frozenset: frozen}
