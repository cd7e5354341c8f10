"""Sorting, heaps and bisection.

Every stable sort gives the same result for *plain* keys (see `is_plain_key`), so those get whichever sort is quickest.
For other keys the order of the comparisons can matter, and it is then CPython's.
"""

import bisect
import functools
import heapq
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import GeneratorType
from typing import Any

from reroll.compiler.frontend.core.values import Wrapper
from reroll.compiler.frontend.models.primitives import (
    are_codes_in_order,
    as_size,
    blank_list,
    has_special,
    in_lanes,
    is_constant,
    is_plain_key,
    note_sorted,
    outlined,
    peek,
    places_for,
    poke,
    select,
    solid,
    sort_short,
    unrolled,
)
from reroll.compiler.frontend.models.protocols import IsLess, Item, ItemList, KeyFunction, Ordered, Sortable

_MAX_IN_LANES = 100  # items; the network takes quadratic time, so the general tier sorts more of them far sooner
_RUN = 6  # items that are sorted by insertion before merging begins
_MIN_MERGED = 64  # CPython sorts fewer items than this by binary insertion alone
# From Python 3.13 on, a descending run may have equal items in it.
_FINDS_EQUAL_RUNS = sys.version_info >= (3, 13)


_Compare = Callable[[object, object], float]


def reverse(items: ItemList[Item], start: int = 0, stop: int | None = None) -> None:
    end = len(items) if stop is None else stop
    for offset in range((end - start) // 2):
        low, high = start + offset, as_size(end - 1 - offset)
        first, last = peek(items, low), peek(items, high)
        poke(items, low, last)
        poke(items, high, first)


def are_plain(keys: Iterable[object]) -> bool:
    for key in keys:
        if not is_plain_key(key):
            return False
    return True


def _is_less(a: Ordered, b: Ordered) -> bool:
    return bool(a < b)


def _has_less_key(a: tuple[Ordered, object], b: tuple[Ordered, object]) -> bool:
    return bool(a[0] < b[0])


def sort(items: ItemList[Any], is_reversed: bool) -> None:
    _sort(items, _is_less, are_plain(items), bool(is_reversed))


def sorted_(iterable: Any, /, *, key: KeyFunction[Any] | None = None, reverse: bool = False) -> list[object]:
    """Do `sorted`. A set or dict is gone through in any order where that cannot change the result."""
    if key is None:
        if reverse is False and are_codes_in_order(iterable):
            return list(iterable.in_any_order())
        if has_special(iterable, "in_any_order") and are_plain(items := list(iterable.in_any_order())):
            _sort(items, _is_less, True, bool(reverse))
            return items
        items = list(iterable)
        note_sorted(items)
        sort(items, reverse)
        return items
    if has_special(iterable, "in_any_order"):  # a set or a dict, whose items need not be listed first
        pairs: list[tuple[Ordered, object]] = []
        for item in iterable:
            pairs.append((rank := key(item), item))
            note_sorted(pairs, rank, item)
    else:
        pairs = [(key(item), item) for item in list(iterable)]
    _sort(pairs, _has_less_key, are_plain(pair[0] for pair in pairs), bool(reverse))
    return [pair[1] for pair in pairs]


@outlined
def _sort(items: ItemList[Any], is_less: IsLess[Any], is_plain: bool, is_reversed: bool) -> None:
    """Sort in place. As in CPython, a reversed sort reverses the list before and after, which keeps it stable.

    The first of these that applies is used:

    - A short list of plain keys gets `sort_short`, which has no branches.
    - Lanes get a sorting network, and leave keys that are not plain undecided.
    - Other plain keys get a merge sort.
    - Keys that are not plain get CPython's very comparisons, which are modelled only for lists too short to merge.
    """
    if len(items) < 2:
        return
    if is_constant(is_reversed) and is_plain:
        first = peek(items, 0)
        for places in unrolled(places_for(items, first[0] if is_less is _has_less_key else first)):
            if len(items) <= places:
                sort_short(items, places, is_less, is_reversed)
                return
    if is_reversed:
        reverse(items)
    if in_lanes():
        if not is_plain or len(items) > _MAX_IN_LANES:
            raise NotImplementedError
        _exchange_neighbours(items, is_less)
    elif is_plain:
        _merge_sort(items, is_less)
    elif len(items) < _MIN_MERGED:
        _binary_insertion(items, is_less, _first_run(items, is_less))
    else:
        raise NotImplementedError
    if is_reversed:
        reverse(items)


def _exchange_neighbours(items: ItemList[Item], is_less: IsLess[Item]) -> None:
    """Sort by insertion, as a sorting network: it is stable, and no index depends on the items."""
    for end in range(1, len(items)):
        for at in range(end, 0, -1):
            before, item = peek(items, at - 1), peek(items, at)
            if is_less(item, before):
                poke(items, at - 1, item)
                poke(items, at, before)


def _merge_sort(items: ItemList[Item], is_less: IsLess[Item]) -> None:
    """Sort runs of `_RUN` items by insertion, and then merge them. A list of up to two runs is sorted as one."""
    size = len(items)
    run = size if size <= 2 * _RUN else _RUN
    for start in range(0, size, run):
        for end in range(start + 1, min(start + run, size)):
            item, at = peek(items, end), as_size(end)
            while at > start and is_less(item, before := peek(items, at - 1)):
                poke(items, at, before)
                at -= 1
            poke(items, at, item)
    if run < size:
        _merge_runs(items, is_less)


@outlined
def _merge_runs(items: ItemList[Item], is_less: IsLess[Item]) -> None:
    """Merge sorted runs of `_RUN` items from the bottom up, back and forth between the list and a spare one."""
    size, width = len(items), as_size(_RUN)
    source, target = items, blank_list(size)
    while width < size:
        for start in range(0, size, 2 * width):
            _merge(source, target, start, min(start + width, size), min(start + 2 * width, size), is_less)
        source, target, width = target, source, as_size(min(2 * width, size))
    if source is not items:
        for index in range(size):
            poke(items, index, peek(source, index))


def _merge(
    source: ItemList[Item], target: ItemList[Item], start: int, middle: int, end: int, is_less: IsLess[Item]
) -> None:
    """Merge `source[start:middle]` with `source[middle:end]` into `target[start:end]`, with no branch on the items."""
    left, right, at = as_size(start), as_size(middle), as_size(start)
    while left < middle and right < end:
        a, b = peek(source, left), peek(source, right)
        takes_right = is_less(b, a)
        poke(target, at, select(takes_right, b, a))
        left, right, at = as_size(left + 1 - takes_right), as_size(right + takes_right), as_size(at + 1)
    rest = left if left < middle else right
    for offset in range(end - at):
        poke(target, at + offset, peek(source, rest + offset))


def _ascends_until(items: ItemList[Item], is_less: IsLess[Item], count: int) -> int:
    """Return the length of the ascending run at the start, given that its first `count` items ascend."""
    while count < len(items) and not is_less(items[count], items[count - 1]):
        count += 1
    return count


def _first_run(items: ItemList[Item], is_less: IsLess[Item]) -> int:
    """Put the run at the start in ascending order and return its length, as CPython's `count_run` does.

    A descending run is reversed. Each stretch of equal items in it is reversed first, so that they keep their order.
    """
    size, count = len(items), _ascends_until(items, is_less, 1)
    if count == size or (count > 1 and (not _FINDS_EQUAL_RUNS or is_less(items[0], items[count - 1]))):
        return count
    reverse(items, 0, count)
    count, equals = count + 1, 0  # `equals` counts the items just before the run's last that are equal to that one
    while count < size:
        if is_less(items[count], items[count - 1]):
            reverse(items, as_size(count - equals - 1), count)
            equals = 0
        elif not _FINDS_EQUAL_RUNS or is_less(items[count - 1], items[count]):
            break
        else:
            equals += 1
        count += 1
    reverse(items, as_size(count - equals - 1), count)
    reverse(items, 0, count)
    return _ascends_until(items, is_less, count) if _FINDS_EQUAL_RUNS else count


def _binary_insertion(items: ItemList[Item], is_less: IsLess[Item], in_order: int) -> None:
    """Sort by binary insertion, as CPython does, a list whose first `in_order` items are sorted."""
    for end in range(in_order, len(items)):
        item, lo, hi = items[end], 0, end
        while lo < hi:
            middle = (lo + hi) // 2
            if is_less(item, items[middle]):
                hi = middle
            else:
                lo = middle + 1
        for at in range(end, lo, -1):
            items[at] = items[at - 1]
        items[lo] = item


@dataclass
class Compared(Wrapper):
    """A key that `cmp_to_key` has made for one item."""

    compare: _Compare
    item: object

    def __lt__(self, other: "Compared") -> bool:
        return self.compare(self.item, other.item) < 0

    def __gt__(self, other: "Compared") -> bool:
        return self.compare(self.item, other.item) > 0

    def __eq__(self, other: Any) -> bool:
        return self.compare(self.item, other.item) == 0


@dataclass
class Comparing(Wrapper):
    """What `cmp_to_key` returns."""

    compare: _Compare

    def __call__(self, item: object) -> Compared:
        return Compared(self.compare, item)


def _rise(heap: list[Sortable], top: int, at: int, item: Sortable) -> None:
    """Put the item in the hole at `at`, or higher up towards `top`, past greater parents: heapq's `_siftdown`."""
    while at > top:
        above = (at - 1) >> 1
        parent = peek(heap, above)
        if not item < parent:
            break
        poke(heap, at, parent)
        at = as_size(above)
    poke(heap, at, item)


@outlined
def _sink(heap: list[Sortable], top: int, item: Sortable) -> None:
    """Fill the hole at `top`: smaller children move up, and the item rises from the bottom, as in heapq's `_siftup`."""
    size, at = len(heap), as_size(top)
    while (child := 2 * at + 1) < size:
        if child + 1 < size:
            child += not peek(heap, child) < peek(heap, child + 1)
        poke(heap, at, peek(heap, child))
        at = as_size(child)
    _rise(heap, top, at, item)


def _check_own_list(heap: list[Sortable]) -> None:
    """Check that the heap is a list which this seed may change, since `poke` checks nothing."""
    if not isinstance(heap, list):
        raise NotImplementedError
    if heap:
        heap[0] = heap[0]  # which is refused if all seeds share it


@outlined
def heappush(heap: list[Sortable], item: Sortable) -> None:
    list.append(heap, item)
    _rise(heap, 0, as_size(len(heap) - 1), item)


@outlined
def heappop(heap: list[Sortable]) -> Sortable:
    last = list.pop(heap)
    if not heap:
        return last
    least = peek(heap, 0)
    _sink(heap, 0, last)
    return least


def heapreplace(heap: list[Sortable], item: Sortable) -> Sortable:
    _check_own_list(heap)
    least = heap[0]
    _sink(heap, 0, item)
    return least


def heappushpop(heap: list[Sortable], item: Sortable) -> Sortable:
    return heapreplace(heap, item) if heap and heap[0] < item else item


def heapify(heap: list[Sortable]) -> None:
    _check_own_list(heap)
    for top in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, top, heap[top])


def _best(count: int, iterable: Iterable[Item], key: KeyFunction[Item] | None, is_reversed: bool) -> list[Item]:
    """Return the `count` least or greatest items, by sorting them all. The keys must be plain."""
    if count <= 0:
        raise NotImplementedError
    if has_special(iterable, "__next__") and not isinstance(iterable, GeneratorType):  # Python asks it after its end
        raise NotImplementedError
    pairs = [(item if key is None else key(item), item) for item in iterable]
    if not are_plain(pair[0] for pair in pairs):
        raise NotImplementedError
    _sort(pairs, _has_less_key, True, is_reversed)
    return [pair[1] for pair in pairs[:count]]


def nsmallest(n: int, iterable: Iterable[Item], key: KeyFunction[Item] | None = None) -> list[Item]:
    return _best(n, iterable, key, False)


def nlargest(n: int, iterable: Iterable[Item], key: KeyFunction[Item] | None = None) -> list[Item]:
    return _best(n, iterable, key, True)


def _bisect(
    items: Sequence[Any], wanted: Ordered, lo: int, hi: int | None, key: KeyFunction[Any] | None, is_left: bool
) -> int:
    end = len(items) if hi is None else hi
    if lo < 0 or end > len(items) or end < 0:
        raise NotImplementedError
    if in_lanes():  # lanes can unroll only a counted loop
        for _ in range(end.bit_length()):
            if lo < end:
                lo, end = _halved(items, wanted, lo, end, key, is_left)
        return lo
    while lo < end:
        lo, end = _halved(items, wanted, lo, end, key, is_left)
    return lo


def _halved(
    items: Sequence[Any], wanted: Ordered, lo: int, end: int, key: KeyFunction[Any] | None, is_left: bool
) -> tuple[int, int]:
    """Return the half of `lo..end` in which the wanted place lies."""
    middle = (lo + end) // 2
    item = items[middle] if key is None else key(items[middle])
    is_past = not item < wanted if is_left else wanted < item
    return select(is_past, (lo, middle), (middle + 1, end))


def bisect_left(
    a: Sequence[Item], x: Ordered, lo: int = 0, hi: int | None = None, *, key: KeyFunction[Item] | None = None
) -> int:
    return _bisect(a, x, lo, hi, key, True)


def bisect_right(
    a: Sequence[Item], x: Ordered, lo: int = 0, hi: int | None = None, *, key: KeyFunction[Item] | None = None
) -> int:
    return _bisect(a, x, lo, hi, key, False)


def insort_left(a: list[Sortable], x: Sortable, *, key: KeyFunction[Sortable] | None = None) -> None:
    a.insert(_bisect(a, x if key is None else key(x), 0, None, key, True), x)


def insort_right(a: list[Sortable], x: Sortable, *, key: KeyFunction[Sortable] | None = None) -> None:
    a.insert(_bisect(a, x if key is None else key(x), 0, None, key, False), x)


def cmp_to_key(compare: _Compare) -> Comparing:
    return Comparing(solid(compare))


MODELS = {
    sorted: sorted_,
    functools.cmp_to_key: cmp_to_key,
    **{getattr(heapq, each.__name__): each for each in (heappush, heappop, heapreplace, heappushpop, heapify)},
    **{getattr(heapq, each.__name__): each for each in (nsmallest, nlargest)},
    **{getattr(bisect, each.__name__): each for each in (bisect_left, bisect_right, insort_left, insort_right)},
}
