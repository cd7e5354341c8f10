"""What a rewritten `for` goes through.

The loop becomes `while has_item(items, index): x = items[index]`. Where the items can be indexed, its whole state is
that index, so the function can pause inside it. Any other iterator is wrapped to look the same, but prevents pauses.
"""

import gc
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

_KEYS, _PAIRS = type(dict[object, object]().keys()), type(dict[object, object]().items())
_ENDLESS = 2**62  # more rounds than any walk reaches
_NOTHING = object()


def items_of(source: Iterable[object], is_new: bool) -> object:
    """Return what the loop indexes.

    `is_new` says that a call has just made `source`, so nothing else goes through it.
    """
    cls = type(source)
    if isinstance(source, range):
        return source[:_ENDLESS]  # `len` refuses a longer one
    if cls in (tuple, list, str):
        return source
    if cls is dict or cls is _KEYS:  # A copy will do, since the keys must not change during the loop.
        return tuple(source)
    # Only the garbage collector reveals the dict behind a view.
    if cls is _PAIRS and type(mapping := gc.get_referents(source)[0]) is dict:
        return Pairs(mapping)
    items = iter(source)
    if cls is itertools.count and is_new:
        first, second = next(items), next(items)
        if type(first) is type(second) is int and second > first:
            return range(first, first + _ENDLESS, second - first)
        items = itertools.chain([first, second], items)
    return _Stream(items)


def has_item(items: Any, index: int) -> bool:
    return items.advance() if type(items) is _Stream else index < len(items)


class Pairs:
    """A dict's `items()`. Each value is looked up in its turn, since the loop may change it."""

    def __init__(self, mapping: dict[object, object]) -> None:
        self._mapping, self._keys = mapping, tuple(mapping)

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: int) -> tuple[object, object]:
        return self._keys[index], self._mapping[self._keys[index]]


class _Stream:
    """Any other iterator. A function cannot pause while it holds one."""

    def __init__(self, iterator: Iterator[object]) -> None:
        self._iterator, self._item = iterator, _NOTHING

    def advance(self) -> bool:
        self._item = next(self._iterator, _NOTHING)
        return self._item is not _NOTHING

    def __getitem__(self, index: int) -> object:
        return self._item
