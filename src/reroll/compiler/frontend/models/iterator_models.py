"""Generators, and the built-in iterators.

A generator that goes straight into a loop is *fresh*, and is inlined there. One that is stored becomes a `Generator`,
which is much slower. So each built-in comes as two functions: `map_` does at once what Python does at the call, and
returns the generator `mapped`, which does the rest lazily.
"""

from collections.abc import Callable, Iterable, Iterator, Reversible, Sequence
from dataclasses import dataclass
from types import GeneratorType
from typing import Any, Self

from reroll.compiler.frontend.core.values import STANDS_FOR, Wrapper
from reroll.compiler.frontend.models.builtin_models import MISSING
from reroll.compiler.frontend.models.primitives import (
    as_size,
    constant,
    for_member,
    has_special,
    index_of,
    is_fresh_generator,
    is_indexable,
    is_shared,
    notes_walks,
    outlined,
    peek,
    refuse,
    solid,
    unrolled,
)
from reroll.compiler.frontend.models.protocols import Item, Result, Row
from reroll.compiler.ir.types import MAX_ITEMS


class _Done:
    """The class of what an iterator gives when it has no more."""


DONE: Any = _Done()  # it may stand in place of an item of any type


class Loan:
    """Says whether another generator is waiting in a `yield from` on this one.

    If Python drops the waiting generator, it closes this one too. That is not modelled, so a seed that resumes a
    generator while it is lent is undecided.
    """

    def __init__(self) -> None:
        self.is_out = False


@dataclass(eq=False)
class Generator(Wrapper):
    """A generator that is stored and not inlined."""

    run: Callable[[], object]  # gives the next item, or DONE
    loan: Loan

    def resume(self) -> object:
        if self.loan.is_out:
            raise NotImplementedError
        return self.run()

    def lent(self) -> Iterator[object]:
        """Yield the items for a `yield from`, and mark the generator as lent while each is out."""
        while (item := self.resume()) is not DONE:
            self.loan.is_out = True
            yield item
            self.loan.is_out = False

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> object:
        return next_(self)


class OpenEnded(Generator):
    """A stored built-in iterator that may do more if it is asked again after its end, as `zip` of generators does."""


def delegated(items: Iterable[Item]) -> Iterable[Item]:
    """Return what a `yield from` of the user's goes through."""
    return items if is_indexable(items) else for_member(_delegated, iter(items))


def _delegated(iterator: Any) -> Iterator[Any]:
    if has_special(iterator, "close"):
        refuse("`yield from` an object that has a method `close`", "use a for loop")
    is_kept = has_special(iterator, "lent") and isinstance(iterator, GeneratorType)
    return iterator.lent() if is_kept else _once(iterator)


def advance(iterator: Any) -> Any:
    """Return the next item of a stored iterator, or DONE."""
    if isinstance(iterator, GeneratorType):
        return iterator.resume()  # type: ignore[attr-defined]
    if not has_special(iterator, "__next__"):
        if is_shared(iterator) and hasattr(iterator, "__next__"):
            refuse("an iterator that all seeds share", "make it inside the filter")
        raise NotImplementedError
    try:
        return iterator.__next__()
    except StopIteration:
        return DONE


def drained(iterator: Iterator[Item]) -> Iterator[Item]:
    """Yield the rest of a stored iterator's items."""
    while (item := advance(iterator)) is not DONE:
        yield item


@outlined
def collected(start: Callable[[object, object], Iterable[Item]], function: object, arguments: object) -> list[Item]:
    """Return as a list all the items of the generator that `start` makes from a function and its arguments."""
    return list(start(function, arguments))


class Cursor:
    """An iterator over a sequence, in the form that can be stored."""

    def __init__(self, items: Sequence[object]) -> None:
        self.items, self.index = items, as_size(0)

    def resume(self) -> object:
        index = self.index
        if index >= len(self.items):
            self.index = as_size(MAX_ITEMS)  # it stays exhausted if the list grows
            return DONE
        self.index = as_size(index + 1)
        return peek(self.items, index)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> object:
        return next_(self)


def iter_(items: Any, /) -> Iterator[object]:
    if is_fresh_generator(items):
        return items
    if is_indexable(items):
        return indexed(items)
    return items.__iter__() if has_special(items, "__iter__") else indexed(tuple(items))


def all_of(container: object, items: Iterator[Item]) -> Iterator[Item]:
    """Return the iterator over all of a set's items, wrapped in `noted` if `derive` wants notes on such loops."""
    return noted(container, items) if notes_walks() else items


def noted(container: object, items: Iterator[Item]) -> Iterator[Item]:
    """Yield the items. The front end knows this generator, and notes a loop over it as one over the whole container."""
    yield from items


def indexed(items: Sequence[Item]) -> Iterator[Item]:
    """Iterate by index. `iteration` replaces this with a plain loop, unless the iterator is stored."""
    index = 0
    while index < len(items):
        yield peek(items, index)
        index += 1


def next_(iterator: Iterator[Item], default: Item = MISSING, /) -> Item:
    if is_fresh_generator(iterator):
        for item in iterator:
            return item
    elif (item := advance(iterator)) is not DONE:
        return item
    if default is MISSING:
        raise StopIteration
    return default


def started(items: Iterable[Item]) -> Iterable[Item]:
    """Start iterating now. Python calls `iter` at once, which is when a dict or set records its size."""
    return items if is_indexable(items) else _once(iter(items))


def _once(iterator: Iterator[Item]) -> Iterator[Item]:
    """Return the iterator in a form whose `__iter__` does nothing, since the user's own has been called already."""
    return iterator if isinstance(iterator, GeneratorType) else drained(iterator)


def enumerate_(iterable: Iterable[Item], start: int = 0) -> Iterator[tuple[int, Item]]:
    return enumerated(started(iterable), index_of(start))


def enumerated(items: Iterable[Item], start: int) -> Iterator[tuple[int, Item]]:
    for item in items:
        yield start, item
        start += 1


def cursors_of(iterables: tuple[Iterable[object], ...]) -> Row:
    """Return a *cursor* for each iterable: the sequence itself if it has indexes, or else a stored iterator.

    Read one with `next_of`. It is not a `Cursor`, which keeps its own index.
    """
    if not iterables:
        return ()
    return (iterables[0] if is_indexable(iterables[0]) else solid(iter(iterables[0])), *cursors_of(iterables[1:]))


def next_of(cursor: object, position: int) -> Any:
    """Return a cursor's item at this position, or DONE. The positions must be asked for in order."""
    if is_indexable(cursor):
        return peek(cursor, position) if position < len(cursor) else DONE
    return advance(cursor)


def _row(first: object, others: Row, position: int) -> Row:
    """Return one tuple of a `zip`, or DONE if one of the other cursors has ended."""
    row: Row = (first,)
    for other in unrolled(others):
        if (item := next_of(other, position)) is DONE:
            return DONE
        row = (*row, item)
    return row


def zip_(*iterables: Iterable[object], strict: bool = False) -> Iterator[Row]:
    if len(iterables) == 2 and strict is False and is_indexable(iterables[0]) and is_fresh_generator(iterables[1]):
        return _zipped_with_generator(iterables[0], iterables[1])
    return zipped(started(iterables[0]), cursors_of(iterables[1:]), strict) if iterables else indexed(())


def _zipped_with_generator(items: Sequence[object], generator: Iterable[object]) -> Iterator[Row]:
    """Zip with the generator leading the loop, so that it is inlined. Each item is still taken before it is resumed."""
    if len(items) > 0:
        position, first = 0, peek(items, 0)
        for second in generator:
            yield first, second
            position += 1
            if position >= len(items):
                return
            first = peek(items, position)


def zipped(items: Iterable[object], others: Row, strict: bool) -> Iterator[Row]:
    """Yield the rows of a `zip`. The front end reads `items` and `others` by name, so do not rename them."""
    count = 0
    for position, first in enumerate(items):
        if (row := _row(first, others, position)) is DONE:
            if strict:
                raise ValueError
            return
        yield row
        if strict:
            count = position + 1
    if strict and any(next_of(other, count) is not DONE for other in unrolled(others)):
        raise ValueError


def transposed(rows: Iterable[Sequence[object]]) -> Iterator[Row]:
    """Do `zip(*rows)`, where the number of rows varies."""
    return _columns(tuple(rows))


def _columns(rows: Sequence[Sequence[object]]) -> Iterator[Row]:
    if not all(is_indexable(row) for row in rows):
        refuse("zip(*...) on iterators", "make each a list")
    width = min([len(row) for row in rows], default=0)
    for at in range(width):
        yield tuple([row[at] for row in rows])
    if min([len(row) for row in rows], default=0) != width:
        raise NotImplementedError  # the rows changed meanwhile


def reversed_(items: Any, /) -> Iterator[object]:
    if has_special(items, "__reversed__"):
        return items.__reversed__()
    if is_shared(items) and not is_indexable(items):
        return indexed(constant(_all_reversed, items))
    if not is_indexable(items):
        refuse("reversed on this value", "make it a list first")
    return backwards(items, len(items))


def _all_reversed(items: Reversible[Item]) -> tuple[Item, ...]:
    return tuple(reversed(items))


def backwards(items: Sequence[Item], size: int) -> Iterator[Item]:
    for index in range(size - 1, -1, -1):
        if index >= len(items):
            return
        yield peek(items, index)


def map_(function: Callable[..., Result], first: Iterable[object], /, *others: Iterable[object]) -> Iterator[Result]:
    return starred(function, zip_(first, *others)) if others else mapped(function, started(first))


def mapped(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    for item in items:
        yield function(item)


def starred(function: Callable[..., Result], items: Iterable[Iterable[object]], /) -> Iterator[Result]:
    for item in items:
        yield function(*item)


def filter_(function: Callable[[Item], object] | None, items: Iterable[Item], /) -> Iterator[Item]:
    return filtered(function, started(items), True)


def filtered(function: Callable[[Item], object] | None, items: Iterable[Item], wanted: bool) -> Iterator[Item]:
    for item in items:
        if bool(item if function is None else function(item)) == wanted:
            yield item


STANDS_FOR.update({Generator: GeneratorType, OpenEnded: GeneratorType, Cursor: GeneratorType})

# The generators that yield exactly one item for each of their `items`, so that a list of them has a known length.
# `operations.iteration` finds their arguments by name: `items`, and also `start` and `container` where they have one.
ONE_FOR_ONE = (indexed, enumerated, backwards, mapped, starred)

MODELS = {iter: iter_, next: next_, enumerate: enumerate_, zip: zip_, reversed: reversed_, map: map_, filter: filter_}
