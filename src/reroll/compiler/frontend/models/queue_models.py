"""`collections.deque`, as a ring buffer."""

import collections
from collections.abc import Iterable, Iterator
from typing import Self

from reroll.compiler.frontend.core.values import STANDS_FOR
from reroll.compiler.frontend.models.primitives import (
    as_size,
    cold,
    index_of,
    new_block,
    peek,
    poke,
    require_room,
    same,
)
from reroll.compiler.frontend.models.protocols import Block

_FIRST_CAPACITY = 64  # a power of two, as every capacity is. Room is cheap, since it is never cleared
_MAX_GROWN = 2**22  # a full deque that is larger than this leaves its seed to CPython
_EDITS_MASK = 2**27 - 1  # the count of edits wraps round, to stay within the range of `as_size`


class Deque:
    ring: Block[object]
    mask: int  # the ring's capacity, less 1
    head: int  # the slot of the first item
    size: int
    most: int | None  # its `maxlen`
    edits: int  # counts the changes, so that a loop over it can detect one

    def __init__(self, iterable: Iterable[object] = (), maxlen: int | None = None) -> None:
        if maxlen is not None and index_of(maxlen) < 0:
            raise ValueError
        self.ring, self.mask, self.most = new_block(_FIRST_CAPACITY), as_size(_FIRST_CAPACITY - 1), maxlen
        self.head = self.size = self.edits = as_size(0)
        self.extend(iterable)

    @property
    def maxlen(self) -> int | None:
        return self.most

    def __len__(self) -> int:
        return self.size

    def slot(self, index: int) -> int:
        """Return where in the ring the item at this index is. -1 gives the slot before the first item."""
        return (self.head + index) & self.mask

    def set_size(self, size: int) -> None:
        """Set the size and count an edit. Whatever adds, removes or moves items must call this."""
        self.size, self.edits = as_size(size), as_size((self.edits + 1) & _EDITS_MASK)

    @cold
    def grow(self) -> None:
        """Move the items of a full ring to one that is four times as large."""
        require_room(self.size <= _MAX_GROWN)
        ring = new_block(4 * self.size)
        for index in range(self.size):
            poke(ring, index, peek(self.ring, self.slot(index)))
        self.ring, self.head, self.mask = ring, as_size(0), as_size(4 * self.size - 1)

    def append(self, item: object, /) -> None:
        if self.size > self.mask:
            self.grow()
        poke(self.ring, self.slot(self.size), item)
        self.set_size(self.size + 1)
        if self.most is not None and self.size > self.most:
            self.popleft()

    def appendleft(self, item: object, /) -> None:
        if self.size > self.mask:
            self.grow()
        self.head = as_size(self.slot(-1))
        poke(self.ring, self.head, item)
        self.set_size(self.size + 1)
        if self.most is not None and self.size > self.most:
            self.pop()

    def pop(self) -> object:
        if not self.size:
            raise IndexError
        self.set_size(self.size - 1)
        return peek(self.ring, self.slot(self.size))

    def popleft(self) -> object:
        if not self.size:
            raise IndexError
        item = peek(self.ring, self.head)
        self.head = as_size(self.slot(1))
        self.set_size(self.size - 1)
        return item

    def extend(self, items: Iterable[object], /) -> None:
        for item in items:
            self.append(item)

    def extendleft(self, items: Iterable[object], /) -> None:
        for item in items:
            self.appendleft(item)

    def __iadd__(self, items: Iterable[object]) -> Self:
        self.extend(items)
        return self

    def clear(self) -> None:
        self.set_size(0)

    def copy(self) -> "Deque":
        return Deque(self, self.most)

    def rotate(self, count: int = 1, /) -> None:
        """Rotate by moving items from one end to the other, in whichever direction takes fewer moves."""
        turns = index_of(count) % self.size if self.size > 1 else 0
        if self.size > 1:
            self.set_size(self.size)  # Python takes even a whole turn for a change
        for _ in range(turns if 2 * turns <= self.size else 0):
            self.appendleft(self.pop())
        for _ in range(self.size - turns if 2 * turns > self.size else 0):
            self.append(self.popleft())

    def checked(self, index: int) -> int:
        """Return the index from 0 that a Python index stands for, or raise IndexError."""
        if not -self.size <= index_of(index) < self.size:
            raise IndexError
        return index + self.size if index < 0 else index

    def __getitem__(self, index: int) -> object:
        return peek(self.ring, self.slot(self.checked(index)))

    def __setitem__(self, index: int, item: object) -> None:
        poke(self.ring, self.slot(self.checked(index)), item)

    def __delitem__(self, index: int) -> None:
        for at in range(self.checked(index), self.size - 1):
            self[at] = self[at + 1]
        self.pop()

    def __iter__(self) -> Iterator[object]:
        return each_item(self, self.edits, 1)

    def __reversed__(self) -> Iterator[object]:
        return each_item(self, self.edits, -1)

    def count(self, wanted: object, /) -> int:
        return sum(same(item, wanted) for item in self)

    def index(self, wanted: object, /) -> int:
        for index, item in enumerate(self):
            if same(item, wanted):
                return index
        raise ValueError

    def remove(self, wanted: object, /) -> None:
        del self[self.index(wanted)]


def each_item(queue: Deque, edits: int, step: int) -> Iterator[object]:
    """Yield the items, in reverse if `step` is -1. A change meanwhile leaves the seed undecided."""
    size = queue.size
    for turn in range(size + 1):
        if queue.edits != edits:
            raise NotImplementedError
        if turn < size:
            yield peek(queue.ring, queue.slot(turn if step > 0 else size - 1 - turn))


STANDS_FOR[Deque] = collections.deque
MODELS = {collections.deque: Deque}
