"""Under `reroll check`, controls the order in which rewritten code goes through a set.

A set of strings or objects has another order in each run, since its hashes do. The helpers here, whose calls
rewriting.py inserts, sort such a set by a key that is the same in every run. Variant 0 uses that order, variant 1
reverses it, and later variants rotate it. Each helper takes a value and the site of its use. It is called on
values of every type, since the rewriting knows none, and must return all others unchanged.

Objects that are hashed by their address have nothing to sort by. So `entered` numbers each as it goes into a set, and
that number is its key. A new helper must be in `HELPERS`, and be inserted by a method of `rewriting._Rewriter`.
"""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from itertools import count, islice
from typing import Any

from . import variants
from .describing import describe

SAMPLED = 16  # items of a set, to tell whether its order varies
MAX_POPPED = 200  # a larger set pops in its own order, since each pop would sort it
MAX_DEPTH = 4  # of parts within an item's parts, which may refer to each other without end

_FIXED = frozenset({int, float, bool, complex})  # Their hashes are the same in every run.
_PLAIN = _FIXED | {str, bytes, tuple}
_SET_ITERATORS = (set.__iter__, frozenset.__iter__)
_numbers: dict[int, tuple[int, object]] = {}  # by an object's id: its number from `entered`, and a reference to it
_next_number = count()


def _is_hashed_by_address(item: object) -> bool:
    method: object = type(item).__hash__
    return method is object.__hash__ or (hasattr(method, "__code__") and "id" in method.__code__.co_names)


def _hashed_parts(item: object) -> Iterable[object]:
    """Return what an item's hash is made of: a tuple's items, or the attributes that its `__hash__` names."""
    if isinstance(item, (tuple, frozenset)):
        return item
    names = getattr(getattr(type(item).__hash__, "__code__", None), "co_names", ())
    return [part for name in names if (part := getattr(item, "__dict__", {}).get(name, item)) is not item]


def _hash_varies(item: object, depth: int = 0) -> bool:
    """Whether the item's hash changes from run to run. A set of numbers always has the same order, and must keep it."""
    if type(item) in _FIXED or depth > MAX_DEPTH:
        return False
    if item is None:
        return sys.version_info < (3, 12)  # Until then, None was hashed by its address.
    method: object = type(item).__hash__
    if method in (str.__hash__, bytes.__hash__, Enum.__hash__) or _is_hashed_by_address(item):
        return True
    return any(_hash_varies(part, depth + 1) for part in _hashed_parts(item))


def _stable_key(item: object, depth: int = 0) -> tuple[object, ...]:
    """Return a sorting key that is the same in every run. Its first number keeps unlike items from being compared."""
    if type(item) is str:
        return 0, item
    if type(item) is int:
        return 1, item
    if id(item) in _numbers:
        return 2, _numbers[id(item)][0]
    if depth < MAX_DEPTH and (parts := [_stable_key(part, depth + 1) for part in _hashed_parts(item)]):
        return 3, sorted(parts) if isinstance(item, frozenset) else parts
    return 4, describe(item)


def _in_order(items: Any, site: str) -> list[object] | None:
    """Return the items in this run's order, or None unless they are a set whose order varies."""
    if getattr(type(items), "__iter__", None) not in _SET_ITERATORS or len(items) < 2:
        return None
    if not any(map(_hash_varies, islice(items, SAMPLED))):
        return None
    order = sorted(items) if set(map(type, items)) == {str} else sorted(items, key=_stable_key)
    number = variants.use("sets", site)
    if number == 0:
        return order
    if number == 1:
        return order[::-1]
    turn = 1 + (number - 2) % (len(order) - 1)  # from 1 to len - 1, so that it is never the pinned order
    return order[turn:] + order[:turn]


class _OrderedSet(set):  # type: ignore[type-arg]
    """A copy of a set that iterates and prints in a chosen order, and passes changes on to the original.

    A list would not do, since the callee may be a function of the game's that only shares its name with `join` or
    `extend`.
    """

    order: list[object]
    form: str  # the format of its `repr`
    original: set[object]

    def __iter__(self) -> Iterator[object]:
        return iter(self.order)

    def __repr__(self) -> str:
        return self.form.format(", ".join(map(repr, self.order)))


def _writing_through(name: str) -> Callable[..., object]:
    """Return a method that changes the original set, and then brings the copy up to date."""

    def method(self: _OrderedSet, *given: object) -> object:
        result = getattr(self.original, name)(*given)
        set.clear(self)
        set.update(self, self.original)
        self.order = sorted(self.original, key=_stable_key)
        return self if result is self.original else result

    return method


for _name in ("add", "clear", "discard", "pop", "remove", "update", "difference_update", "__ior__", "__isub__"):
    setattr(_OrderedSet, _name, _writing_through(_name))


def iterated(items: object, site: str) -> object:
    """Order a set that is about to be looped over or unpacked."""
    return (_in_order(items, site) or items) if isinstance(items, (set, frozenset)) else items


def passed(items: Any, site: str) -> object:
    """Order a set that is about to be passed to a function or formatted."""
    if type(items) not in (set, frozenset) or not (order := _in_order(items, site)):
        return items
    copy = _OrderedSet(items)
    copy.order, copy.form = order, "{{{}}}" if type(items) is set else "frozenset({{{}}})"
    copy.original = items
    return copy


class _Popping:
    """Stands in for a set during one call of `pop`, which removes the chosen item."""

    def __init__(self, items: set[object], first: object) -> None:
        self._items, self._first = items, first

    def pop(self) -> object:
        self._items.remove(self._first)
        return self._first


def popped(items: object, site: str) -> object:
    """Choose the item that `items.pop()` is about to take."""
    if type(items) is set and len(items) <= MAX_POPPED and (order := _in_order(items, site)):
        return _Popping(items, order[0])
    return items


def hashed(item: object, site: str) -> object:
    """Return what to hash in the item's place.

    Python's hash seed cannot be freed at one site alone, so at a freed site the variant's number is hashed with the
    item.
    """
    if not _hash_varies(item):
        return item
    number = variants.use("hash", site)
    return (item, number) if number and variants.ONLY else item


def entered(item: object, site: str = "") -> object:
    """Number an object on its way into a set, since nothing else about it need be the same in two runs."""
    if type(item) is tuple:
        for part in item:
            entered(part)
    elif type(item) not in _PLAIN and item is not None and id(item) not in _numbers and _is_hashed_by_address(item):
        key, numbers = id(item), _numbers
        try:
            hold: object = weakref.ref(item, lambda _: numbers.pop(key, None))
        except TypeError:
            hold = item  # so that no other object takes its id
        numbers[key] = next(_next_number), hold
    return item


def all_entered(items: Any, site: str) -> object:
    """Number each object of a collection on its way into a set. An iterator is not used up."""
    if type(items) in (list, tuple, dict, type({}.keys()), type({}.values())):
        if not _FIXED.issuperset(map(type, items)):
            for item in items:
                entered(item)
    elif type(items).__name__ in ("generator", "map", "filter", "chain"):
        return (entered(item) for item in items)
    return items


HELPERS = {f"__reroll_{each.__name__}__": each for each in (iterated, passed, popped, hashed, entered, all_entered)}
