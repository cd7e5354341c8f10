"""Under `reroll check`, the order in which rewritten code goes through a set. See rewriting.py for the calls."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Iterable, Iterator
from enum import Enum
from itertools import count, islice
from typing import Any

from . import variants
from .describing import describe

SAMPLED = 16  # items of a set, to tell whether its order varies
MAX_POPPED = 200  # a larger set pops in its own order, since each pop would sort it

_FIXED = frozenset({int, float, bool, complex})
_PLAIN = _FIXED | {str, bytes, tuple}
_SET_ITERATORS = (set.__iter__, frozenset.__iter__)
_numbers: dict[int, tuple[int, Any]] = {}  # by an object's id: when it first entered a set, and a hold on it
_next_number = count()


def _goes_by_address(item: Any) -> bool:
    method: Any = type(item).__hash__
    return method is object.__hash__ or (hasattr(method, "__code__") and "id" in method.__code__.co_names)


def _parts(item: Any) -> Iterable[Any]:
    """What an item's hash is made of, as far as that can be told."""
    if isinstance(item, (tuple, frozenset)):
        return item
    names = getattr(getattr(type(item).__hash__, "__code__", None), "co_names", ())
    return [part for name in names if (part := getattr(item, "__dict__", {}).get(name, item)) is not item]


def _varies(item: Any, depth: int = 0) -> bool:
    """Whether its hash changes from run to run. A set of numbers always has the same order, so it must keep that."""
    if type(item) in _FIXED or depth > 4:
        return False
    if item is None:
        return sys.version_info < (3, 12)
    method: Any = type(item).__hash__
    if method in (str.__hash__, bytes.__hash__, Enum.__hash__) or _goes_by_address(item):
        return True
    return any(_varies(part, depth + 1) for part in _parts(item))


def _key(item: Any, depth: int = 0) -> tuple[Any, ...]:
    """A key that is the same in every run, and compares with any other."""
    if type(item) is str:
        return 0, item
    if type(item) is int:
        return 1, item
    if id(item) in _numbers:
        return 2, _numbers[id(item)][0]
    if depth < 4 and (parts := [_key(part, depth + 1) for part in _parts(item)]):
        return 3, sorted(parts) if isinstance(item, frozenset) else parts
    return 4, describe(item)


def _in_order(items: Any, site: str) -> list[Any] | None:
    """The items in this run's order, or None if they are no set whose order varies."""
    if getattr(type(items), "__iter__", None) not in _SET_ITERATORS or len(items) < 2:
        return None
    if not any(map(_varies, islice(items, SAMPLED))):
        return None
    order = sorted(items) if set(map(type, items)) == {str} else sorted(items, key=_key)
    number = variants.use("sets", site)
    if number < 2:
        return order[::-1] if number else order
    turn = 1 + (number - 2) % (len(order) - 1)
    return order[turn:] + order[:turn]


class _Ordered(set):  # type: ignore[type-arg]
    """A copy that is still a set, for a function of the game's that only shares its name with `join` or `extend`."""

    order: list[Any]
    form: str
    original: Any

    def __iter__(self) -> Iterator[Any]:
        return iter(self.order)

    def __repr__(self) -> str:
        return self.form.format(", ".join(map(repr, self.order)))


def _writing_through(name: str) -> Any:
    def method(self: _Ordered, *given: Any) -> Any:
        result = getattr(self.original, name)(*given)
        set.clear(self)
        set.update(self, self.original)
        self.order = sorted(self.original, key=_key)
        return self if result is self.original else result

    return method


for _name in ("add", "clear", "discard", "pop", "remove", "update", "difference_update", "__ior__", "__isub__"):
    setattr(_Ordered, _name, _writing_through(_name))


def iterated(items: Any, site: str) -> Any:
    return (_in_order(items, site) or items) if isinstance(items, (set, frozenset)) else items


def passed(items: Any, site: str) -> Any:
    if type(items) not in (set, frozenset) or not (order := _in_order(items, site)):
        return items
    copy = _Ordered(items)
    copy.order, copy.form = order, "{{{}}}" if type(items) is set else "frozenset({{{}}})"
    copy.original = items
    return copy


class _Popping:
    def __init__(self, items: set[Any], first: Any) -> None:
        self._items, self._first = items, first

    def pop(self) -> Any:
        self._items.remove(self._first)
        return self._first


def popped(items: Any, site: str) -> Any:
    order = type(items) is set and len(items) <= MAX_POPPED and _in_order(items, site)
    return _Popping(items, order[0]) if order else items


def hashed(item: Any, site: str) -> Any:
    """The argument of `hash`. The hash seed cannot be freed at one site alone, so this stands in for that."""
    return (item, number) if _varies(item) and (number := variants.use("hash", site)) and variants.ONLY else item


def entered(item: Any, site: str = "") -> Any:
    """Number an object on its way into a set, since nothing else about it need be the same in two runs."""
    if type(item) is tuple:
        for part in item:
            entered(part)
    elif type(item) not in _PLAIN and item is not None and id(item) not in _numbers and _goes_by_address(item):
        key, numbers = id(item), _numbers
        try:
            hold = weakref.ref(item, lambda _: numbers.pop(key, None))
        except TypeError:
            hold = item  # so that no other object takes its id
        numbers[key] = next(_next_number), hold
    return item


def all_entered(items: Any, site: str) -> Any:
    if type(items) in (list, tuple, dict, type({}.keys()), type({}.values())):
        if not _FIXED.issuperset(map(type, items)):
            for item in items:
                entered(item)
    elif type(items).__name__ in ("generator", "map", "filter", "chain"):
        return (entered(item) for item in items)
    return items


HELPERS = {f"__reroll_{each.__name__}__": each for each in (iterated, passed, popped, hashed, entered, all_entered)}
