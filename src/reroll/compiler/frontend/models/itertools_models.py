"""The functions of `itertools`.

Most come as two functions. The first does what Python does at the call, such as checking arguments and calling `iter`,
and returns the second, which is a generator and does the rest lazily.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from reroll.compiler.frontend.models.builtin_models import MISSING
from reroll.compiler.frontend.models.iterator_models import (
    DONE,
    advance,
    filtered,
    indexed,
    next_of,
    starred,
    started,
    zip_,
)
from reroll.compiler.frontend.models.primitives import constant, index_of, is_constant, same, solid, unrolled
from reroll.compiler.frontend.models.protocols import Item, Result, Row

# Combinations of up to this many items, as in a hand of poker, get a loop for each item. More would be too much code.
_MAX_NESTED = 5

_Test = Callable[[Item], object]


def filterfalse(function: _Test[Item] | None, items: Iterable[Item], /) -> Iterator[Item]:
    return filtered(function, started(items), False)


def chain(*iterables: Iterable[Item]) -> Iterator[Item]:
    if not iterables:
        return indexed(())
    return _both(iterables[0], chain(*iterables[1:])) if len(iterables) > 1 else _all_of(iterables[0])


def _all_of(items: Iterable[Item]) -> Iterator[Item]:
    yield from items


def _both(first: Iterable[Item], rest: Iterable[Item]) -> Iterator[Item]:
    yield from first
    yield from rest


def from_iterable(iterables: Iterable[Iterable[Item]], /) -> Iterator[Item]:
    return _flattened(started(iterables))


def _flattened(iterables: Iterable[Iterable[Item]]) -> Iterator[Item]:
    for items in iterables:
        yield from items


def accumulate(
    iterable: Iterable[Item], func: Callable[[Item, Item], Item] | None = None, *, initial: Item | None = None
) -> Iterator[Item]:
    return _accumulated(started(iterable), func, initial)


def _accumulated(
    iterable: Iterable[Item], func: Callable[[Item, Item], Item] | None, initial: Item | None
) -> Iterator[Item]:
    total: Any = MISSING if initial is None else initial
    if initial is not None:
        yield total
    for item in iterable:
        if total is MISSING:
            total = item
        elif func is None:
            total = total + item
        else:
            total = func(total, item)
        yield total


def count(start: float = 0, step: float = 1) -> Iterator[float]:
    if type(start) is not int and type(start) is not float:  # Python makes some others an int, by version
        raise NotImplementedError
    while True:
        yield start
        start = start + step


def cycle(iterable: Iterable[Item], /) -> Iterator[Item]:
    return _cycled(started(iterable))


def _cycled(iterable: Iterable[Item]) -> Iterator[Item]:
    saved = []
    for item in iterable:
        saved.append(item)
        yield item
    while saved:
        yield from saved


def repeat(object: Item, times: int = MISSING) -> Iterator[Item]:
    return _repeated(solid(object), None if times is MISSING else index_of(times))


def _repeated(object: Item, times: int | None) -> Iterator[Item]:
    while times is None:
        yield object
    for _ in range(times):
        yield object


def islice(
    iterable: Iterable[Item], first: int | None, stop: int | None = MISSING, step: int | None = None, /
) -> Iterator[Item]:
    start, stop = (None, first) if stop is MISSING else (first, stop)
    start, step = 0 if start is None else index_of(start), 1 if step is None else index_of(step)
    if start < 0 or step < 1 or (stop is not None and index_of(stop) < start):
        raise NotImplementedError
    return _sliced(started(iterable), start, stop, step)


def _sliced(items: Iterable[Item], start: int, stop: int | None, step: int) -> Iterator[Item]:
    if stop == 0:
        return
    for position, item in enumerate(items):
        if position >= start and (position - start) % step == 0:
            yield item
        if position + 1 == stop:
            return


def pairwise(iterable: Iterable[Item], /) -> Iterator[tuple[Item, Item]]:
    return _pairs(started(iterable))


def _pairs(iterable: Iterable[Item]) -> Iterator[tuple[Item, Item]]:
    last = MISSING
    for item in iterable:
        if last is not MISSING:
            yield last, item
        last = item


def takewhile(function: _Test[Item], iterable: Iterable[Item], /) -> Iterator[Item]:
    return _taken(function, started(iterable))


def _taken(function: _Test[Item], iterable: Iterable[Item]) -> Iterator[Item]:
    for item in iterable:
        if not function(item):
            return
        yield item


def dropwhile(function: _Test[Item], iterable: Iterable[Item], /) -> Iterator[Item]:
    return _dropped(function, started(iterable))


def _dropped(function: _Test[Item], iterable: Iterable[Item]) -> Iterator[Item]:
    is_dropping = True
    for item in iterable:
        is_dropping = is_dropping and bool(function(item))
        if not is_dropping:
            yield item


def compress(data: Iterable[object], selectors: Iterable[object]) -> Iterator[object]:
    return _selected(zip_(data, selectors))


def _selected(pairs: Iterable[Row]) -> Iterator[object]:
    for item, is_wanted in pairs:
        if is_wanted:
            yield item


def starmap(function: Callable[..., Result], iterable: Iterable[Iterable[object]], /) -> Iterator[Result]:
    return starred(function, started(iterable))


def _filled_row(cursors: Row, position: int, fill: object) -> Row:
    """Return one tuple of `zip_longest`, or DONE if all the cursors have ended."""
    row: Row = ()
    has_any = False
    for cursor in unrolled(cursors):
        item = next_of(cursor, position)
        row, has_any = (*row, fill if item is DONE else item), has_any or item is not DONE
    return row if has_any else DONE


def zip_longest(*iterables: Iterable[object], fillvalue: object = None) -> Iterator[Row]:
    return _longest(_ending_once(iterables), solid(fillvalue))


def _ending_once(iterables: tuple[Iterable[object], ...]) -> Row:
    """Return cursors that give nothing after their end, even if a list has grown since."""
    if not iterables:
        return ()
    first = iter(iterables[0]) if isinstance(iterables[0], (list, bytearray)) else started(iterables[0])
    return (solid(first), *_ending_once(iterables[1:]))


def _longest(cursors: Row, fill: object) -> Iterator[Row]:
    position = 0
    while (row := _filled_row(cursors, position, fill)) is not DONE:
        yield row
        position += 1


class _Grouping:
    """What `groupby` and its groups share: the item that has been read ahead, and its key."""

    def __init__(self, items: Iterator[object], key: Callable[[Any], object] | None) -> None:
        self.items, self.key_of = items, key
        self.item = self.key = MISSING
        self.group_number = 0

    def read(self) -> bool:
        """Read the next item and work out its key. Return False at the end."""
        if (item := advance(self.items)) is DONE:
            return False
        self.item, self.key = item, item if self.key_of is None else self.key_of(item)
        return True


def groupby(iterable: Iterable[Item], key: _Test[Item] | None = None) -> Iterator[tuple[object, Iterator[object]]]:
    return _groups(solid(iter(iterable)), solid(key))


def _groups(items: Iterator[Item], key_of: _Test[Item] | None) -> Iterator[tuple[object, Iterator[object]]]:
    """Yield each key with its group. Each round first skips what is left of the last group, whose key is `wanted`."""
    state, wanted = _Grouping(items, key_of), MISSING
    while True:
        state.group_number += 1
        while (key := state.key) is MISSING or (wanted is not MISSING and same(wanted, key)):
            if not state.read():
                return
        wanted = key
        yield key, _group(state, key, state.group_number)


def _group(state: _Grouping, wanted: object, number: int) -> Iterator[object]:
    """Yield the items of one group. As in Python, it ends as soon as the next group has been asked for."""
    while state.group_number == number and (state.item is not MISSING or state.read()) and same(wanted, state.key):
        item, state.item, state.key = state.item, MISSING, MISSING
        if item is not MISSING:
            yield item


def _pools(iterables: tuple[Iterable[Item], ...]) -> tuple[tuple[Item, ...], ...]:
    return (tuple(iterables[0]), *_pools(iterables[1:])) if iterables else ()


def _check_size(size: object) -> None:
    """Check a size at the call, since Python raises there and not when the iterator is first used."""
    if index_of(size) < 0:
        raise NotImplementedError


def product(*iterables: Iterable[Item], repeat: int = 1) -> Iterator[tuple[Item, ...]]:
    _check_size(repeat)
    return _product(_pools(iterables) * constant(int, repeat), ())


def _product(pools: tuple[tuple[Item, ...], ...], chosen: tuple[Item, ...]) -> Iterator[tuple[Item, ...]]:
    if not pools:
        yield chosen
    else:
        for item in pools[0]:
            yield from _product(pools[1:], (*chosen, item))


def _picked(pool: Sequence[Item], indexes: Iterable[int]) -> tuple[Item, ...]:
    return tuple([pool[index] for index in indexes])


def combinations(iterable: Iterable[Item], r: int) -> Iterator[tuple[Item, ...]]:
    _check_size(r)
    if is_constant(r) and 0 < r <= _MAX_NESTED:
        return _nested_combinations(list(iterable), r, 0, ())
    return _combinations(tuple(iterable), r, 1)


def _nested_combinations(
    pool: Sequence[Item], size: int, start: int, chosen: tuple[Item, ...]
) -> Iterator[tuple[Item, ...]]:
    """Yield each way to add `size` items from `start` on. Each item gets a loop, so the tuples stay in registers."""
    for index in range(start, len(pool) - size + 1):
        if size == 1:
            yield (*chosen, pool[index])
        else:
            yield from _nested_combinations(pool, size - 1, index + 1, (*chosen, pool[index]))


def combinations_with_replacement(iterable: Iterable[Item], r: int) -> Iterator[tuple[Item, ...]]:
    _check_size(r)
    return _combinations(tuple(iterable), r, 0)


def _combinations(pool: Sequence[Item], size: int, gap: int) -> Iterator[tuple[Item, ...]]:
    """Yield the choices in which each index is at least `gap` more than the one before it."""
    # As an odometer does, each step raises the last index that can still rise, and resets all those after it.
    indexes = [at * gap for at in range(size)]
    while not size or indexes[-1] < len(pool):
        yield _picked(pool, indexes)
        at = size - 1
        while at >= 0 and indexes[at] == len(pool) - 1 - (size - 1 - at) * gap:
            at -= 1
        if at < 0:
            return
        indexes[at] += 1
        for later in range(at + 1, size):
            indexes[later] = indexes[later - 1] + gap


def permutations(iterable: Iterable[Item], r: int | None = None) -> Iterator[tuple[Item, ...]]:
    if r is not None:
        _check_size(r)
    pool = tuple(iterable)
    return _permutations(pool, len(pool) if r is None else r)


def _permutations(pool: Sequence[Item], size: int) -> Iterator[tuple[Item, ...]]:
    indexes = list(range(len(pool)))
    while size <= len(pool):
        yield _picked(pool, indexes[:size])
        if not _advance_permutation(indexes, size):
            return


def _advance_permutation(indexes: list[int], size: int) -> bool:
    """Step to the next permutation, in lexicographic order, that differs in its first `size` places."""
    _reverse_from(indexes, size)  # the tail ascends, so this skips to the last permutation with the same beginning
    at = len(indexes) - 2
    while at >= 0 and indexes[at] > indexes[at + 1]:
        at -= 1
    if at < 0:
        return False
    larger = len(indexes) - 1
    while indexes[larger] < indexes[at]:
        larger -= 1
    indexes[at], indexes[larger] = indexes[larger], indexes[at]
    _reverse_from(indexes, at + 1)
    return True


def _reverse_from(indexes: list[int], start: int) -> None:
    for offset in range((len(indexes) - start) // 2):
        indexes[start + offset], indexes[-1 - offset] = indexes[-1 - offset], indexes[start + offset]


_NAMED_ALIKE = (accumulate, count, cycle, repeat, islice, pairwise, takewhile, dropwhile, compress, filterfalse, chain)
_COMBINING = (zip_longest, groupby, product, combinations, combinations_with_replacement, permutations)
MODELS = {
    itertools.starmap: starmap,
    itertools.chain.from_iterable: from_iterable,
    **{getattr(itertools, each.__name__): each for each in (*_NAMED_ALIKE, *_COMBINING)},
}
