"""Lists and tuples, and the slicing and repeating that strings share with them."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from reroll.compiler.frontend.models import sort_models
from reroll.compiler.frontend.models.primitives import (
    append,
    as_size,
    blank_list,
    checked_index,
    code_list,
    codes,
    copy_items,
    fill,
    freeze,
    in_lanes,
    index_of,
    is_constant,
    is_indexable,
    lengthen,
    notes_walks,
    outlined,
    peek,
    poke,
    resize,
    same,
    shorten,
    slice_bounds,
    trusted,
    uncaught,
    unrolled,
)
from reroll.compiler.frontend.models.protocols import Block, Indexable, Item, ItemList, Items, KeyFunction
from reroll.compiler.ir.types import MAX_ITEMS


def copy_range(
    target: Block[Item], at: int, source: Indexable[Item], start: int, count: int, is_last: bool = True
) -> None:
    """Copy `count` items. Unless `is_last` is False, whatever comes after them in the target may be spoiled."""
    if (in_lanes() and not is_constant(count)) or not copy_items(target, at, source, start, count, is_last):
        for offset in range(count):
            poke(target, at + offset, peek(source, start + offset))


def list_slice(items: Indexable[Item], start: int, count: int, cls: type) -> list[Item]:
    result = blank_list(count, cls)
    copy_range(result, 0, items, start, count)
    return result


def filled(result: list[Item], items: Iterable[Item]) -> list[Item]:
    """Fill a blank list that has room for exactly these items, and return it."""
    index = 0
    for item in items:
        fill(result, index, item)
        index += 1
    return result


def _like(example: object, items: list[Any]) -> Sequence[object]:
    """Return the list's items, or codes, in the built-in class that the example has."""
    if isinstance(example, str):
        return freeze(str, items)
    if isinstance(example, bytes):
        return freeze(bytes, items)
    return freeze(tuple, items) if isinstance(example, tuple) else items


def _blank_like(example: object, count: int) -> list[Any]:
    """Return a blank list that `_like` can later turn into the class of the example."""
    if isinstance(example, (str, bytes)):
        return code_list(str if isinstance(example, str) else bytes, count)
    return blank_list(count, bytearray if isinstance(example, bytearray) else list)


def _plain(items: Sequence[object]) -> Sequence[object]:
    """Return what to copy from: a str's codes, or any other sequence itself."""
    return codes(items) if isinstance(items, str) else items


def stepped_indexes(size: int, start: int | None, stop: int | None, step: int) -> range:
    """Return the indexes of `[start:stop:step]` in a sequence of this size."""
    if step > 0:
        first, count = slice_bounds(size, start, stop)
        return range(first, first + count, step)
    return range(_from_the_end(size, start, size - 1), _from_the_end(size, stop, -1), step)


def _from_the_end(size: int, end: int | None, default: int) -> int:
    """Return one end of a slice whose step is negative, as an index from -1 to `size - 1`."""
    if end is None:
        return default
    return max(end + size, -1) if index_of(end) < 0 else min(end, size - 1)


def stepped_slice(items: Sequence[object], start: int | None, stop: int | None, step: int | None) -> Sequence[object]:
    indexes, source = stepped_indexes(len(items), start, stop, 1 if step is None else step), _plain(items)
    result = _blank_like(items, len(indexes))
    for at, index in enumerate(indexes):
        poke(result, at, peek(source, trusted(index, 0, MAX_ITEMS)))
    return _like(items, result)


def concatenate(a: Sequence[object], b: Sequence[object]) -> Sequence[object]:
    result = blank_list(len(a) + len(b))
    copy_range(result, 0, a, 0, len(a))
    copy_range(result, len(a), b, 0, len(b))
    return _like(a, result)


def repeated(items: Sequence[object], times: int) -> Sequence[object]:
    size, source = len(items), _plain(items)
    result = _blank_like(items, size * max(times, 0))
    if size == 1:
        item = peek(source, 0)
        for index in range(times):
            poke(result, index, item)
    elif size:
        for turn in range(times):
            copy_range(result, turn * size, source, 0, size)
    return _like(items, result)


def chained(pieces: Iterable[Iterable[Item]]) -> list[Item]:
    result: list[Item] = []
    for piece in unrolled(pieces):
        result.extend(piece)
    return result


def split(iterable: Iterable[Item], before: int, after: int) -> tuple[Sequence[Item], list[Item], Sequence[Item]]:
    """Split the items as `a, *rest, z = iterable` does."""
    items = iterable if isinstance(iterable, (tuple, list)) else list(iterable)
    if len(items) < before + after:
        raise ValueError
    end = len(items) - after
    return items[:before], list_slice(items, before, end - before, list), items[end:]


def replace_slice(
    items: ItemList[Item], start: int | None, stop: int | None, step: int | None, new: Iterable[Item]
) -> None:
    """Do `items[start:stop:step] = new`."""
    source = list(new)
    if step is not None and step != 1:
        indexes = stepped_indexes(len(items), start, stop, step)
        if len(indexes) != len(source):
            raise ValueError
        for at, index in enumerate(indexes):
            items[index] = peek(source, at)
        return
    size = len(items)
    first, count = slice_bounds(size, start, stop)
    if count != len(source):
        resize(items, max(size, size + len(source) - count))  # grow before the tail moves, but shrink only after
        _shift(items, first + len(source), first + count, as_size(size - first - count))
        shorten(items, size + len(source) - count)
    copy_range(items, first, source, 0, len(source), False)


def _shift(items: ItemList[Item], to: int, start: int, count: int) -> None:
    """Move the last `count` items of a list from `start` to `to`."""
    if not copy_items(items, to, items, start, count, True):
        raise NotImplementedError


def find(items: Iterable[object], wanted: object) -> int:
    for position, item in enumerate(items):
        if same(item, wanted):
            return position
    return -1


def holds(items: Iterable[object], wanted: object) -> bool:
    for item in items:
        if same(item, wanted):
            return True
    return False


def in_range(start: int, stop: int, step: int, size: int, wanted: int) -> bool:
    """Do `wanted in range(start, stop, step)`, where that range has `size` numbers."""
    if step == 1:
        return start <= wanted < stop
    return (wanted - start) % step == 0 and 0 <= (wanted - start) // step < size


@outlined
def are_equal(a: Sequence[object], b: Sequence[object]) -> bool:
    if len(a) != len(b):
        return False
    for index in range(min(len(a), len(b))):
        if not same(a[index], b[index]):
            return False
    return True


@outlined
def is_before(a: Sequence[Any], b: Sequence[Any], name: str) -> object:
    """Compare two sequences lexicographically. `name` is "lt" or "le"."""
    for index in range(min(len(a), len(b))):
        x, y = a[index], b[index]
        if not same(x, y):
            return x < y if name == "lt" else x <= y
    return len(a) < len(b) if name == "lt" else len(a) <= len(b)


class SequenceMethods:
    """The methods that lists and tuples share."""

    def index(items: Items[object], wanted: object, start: int = 0, stop: int = sys.maxsize, /) -> int:
        first, count = slice_bounds(len(items), index_of(start), index_of(stop))
        for index in range(first, first + count):
            if same(items[index], wanted):
                return index
        raise ValueError

    def count(items: Items[object], wanted: object) -> int:
        total = 0
        for item in items:
            total += same(item, wanted)
        return total

    def copy(items: Items[Item]) -> Items[Item]:
        return items[:]

    def __getitem__(items: Items[Item], index: int) -> Item:
        return items[index]

    def __contains__(items: Items[object], wanted: object) -> bool:
        return wanted in items


class ListMethods(SequenceMethods):
    def append(items: ItemList[Item], item: Item) -> None:
        append(items, item)

    def clear(items: ItemList[Item]) -> None:
        shorten(items, 0)

    def extend(items: ItemList[Item], more: Iterable[Item]) -> None:
        # `derive` can follow items that are added one by one, but not a copy.
        is_followed = isinstance(more, list) and not is_constant(more) and notes_walks() and more is not items
        if is_indexable(more) and not is_followed:
            size, count = len(items), len(more)
            lengthen(items, count)
            copy_range(items, size, more, 0, count)
        else:
            for item in more:
                append(items, item)

    def __iadd__(items: ItemList[Item], more: Iterable[Item]) -> ItemList[Item]:
        ListMethods.extend(items, more)
        return items

    def __imul__(items: ItemList[Item], times: int) -> ItemList[Item]:
        items[:] = items * times
        return items

    def pop(items: ItemList[Item], index: int = -1) -> Item:
        at, last = checked_index(items, index), len(items) - 1
        item = peek(items, at)
        if index != -1:
            _shift(items, at, at + 1, as_size(last - at))
        shorten(items, last)
        return item

    def insert(items: ItemList[Item], index: int, item: Item) -> None:
        at, later = slice_bounds(len(items), index_of(index), None)
        append(items, item)  # this makes room, and widens the type of the items before they are moved as raw memory
        _shift(items, at + 1, at, later)
        poke(items, at, item)

    def remove(items: ItemList[Item], wanted: object) -> None:
        ListMethods.pop(items, SequenceMethods.index(items, wanted))

    def reverse(items: ItemList[Item]) -> None:
        sort_models.reverse(items)

    def sort(items: ItemList[Item], *, key: KeyFunction[Item] | None = None, reverse: bool = False) -> None:
        if key is None:
            uncaught(sort_models.sort, items, reverse)
        else:
            uncaught(_sort_by_key, items, key, reverse)


def _sort_by_key(items: ItemList[Item], key: KeyFunction[Item], reverse: bool) -> None:
    """Do `list.sort` with a key. If the key function changes the list, the seed is undecided."""
    taken = list(items)
    shorten(items, 0)  # in Python, the list looks empty while it is sorted
    result: list[Any] = sort_models.sorted_(taken, key=key, reverse=reverse)
    if items:
        raise NotImplementedError
    ListMethods.extend(items, result)
    shorten(items, len(taken))  # this changes nothing, but shows `derive` that the length is as before
