"""The types of what is in memory.

A `Slot` has the type of one place. Types only grow, and when one does, each function that has read it is marked stale
and analysed again. Objects that can meet in one variable must share a layout, so their `Heap`s are unified. Both
classes merge by union-find: one that has been merged away points to its `_successor`.
"""

from __future__ import annotations

from collections.abc import Hashable
from itertools import count
from typing import Protocol

from reroll.compiler.errors import Unsupported
from reroll.compiler.ir.types import Type, join, tuple_depth
from reroll.compiler.ir.widening import GRID_RUNGS, Limits, limited, widened

MAX_GROWTHS = 70  # of one slot from one place; a shift register of 64 words takes one for each
MAX_TUPLE_DEPTH = 6  # tuples nested deeper are taken to nest without end, as in `x = (x, 1)`

_ages = count()


class Reader(Protocol):
    """What relies on a slot's type: a unit."""

    is_stale: bool


class Slot:
    """The type of all that is ever put in one place: a field, the items of a list, a variable of a loop."""

    def __init__(self, rungs: tuple[int, ...] = ()) -> None:
        """`rungs` are small sizes at which a growing int stops first, when it is widened."""
        self.type: Type | None = None
        self._rungs = rungs
        self._readers: set[Reader] = set()
        self._growths: dict[Hashable, int] = {}  # how often each place in the program has made it grow
        self._successor: Slot | None = None

    def _current(self) -> Slot:
        slot = self
        while slot._successor:
            slot = slot._successor
        return slot

    def current_type(self) -> Type | None:
        """Return the type so far. Code that is being made from it must use `read`, or it will miss later growth."""
        return self._current().type

    def read(self, reader: Reader) -> Type | None:
        """Return the type, and mark the reader as stale if that ever grows."""
        slot = self._current()
        slot._readers.add(reader)
        return slot.type

    def admit(self, incoming: Type, limits: Limits | None = None, place: Hashable = None) -> bool:
        """Join a type into the slot, and return whether it grew.

        With `limits`, open ranges are cut back to those, so the slot may not hold all of the incoming type:
        `layout.flatten` adds the guard. With `place` too, any key for the place in the program, the type is widened
        from the second time that this place makes it grow. A place that may repeat for ever must give both.
        """
        while True:
            slot = self._current()
            old = slot.type
            new = join(old, limited(incoming, limits) if limits else incoming)
            if slot._successor is None and slot.type is old:  # joining pointers can change this very slot
                break
        assert new
        if new != old and limits and place is not None:
            growths = slot._growths[place] = slot._growths.get(place, 0) + 1
            if growths > MAX_GROWTHS or tuple_depth(new) > MAX_TUPLE_DEPTH:
                raise Unsupported("a value whose form keeps changing", "keep it to a few forms, or use a list")
            new = widened(old, new, growths, limits, slot._rungs) if growths > 1 else new
        if new == old:
            return False
        slot.type = new
        slot._tell_readers()
        return True

    def _tell_readers(self) -> None:
        for reader in self._readers:
            reader.is_stale = True
        self._readers = set()

    def absorb(self, other: Slot) -> None:
        """Merge the other slot into this one. Readers of either are marked stale if their type changes."""
        slot, other = self._current(), other._current()
        if slot is other:
            return
        other._successor = slot
        for place, growths in other._growths.items():
            slot._growths[place] = max(growths, slot._growths.get(place, 0))
        if other.type:
            slot.admit(other.type)
        if slot._current().type != other.type:
            other._tell_readers()
        slot._current()._readers |= other._readers


class Heap:
    """The objects that share a layout. Two are unified where their objects can meet in one variable."""

    def __init__(self, cls: type) -> None:
        self.cls = cls
        self.age = next(_ages)
        self.slots: dict[str, Slot] = {}
        self.is_frozen = False  # a str, bytes or tuple points into its items
        self._successor: Heap | None = None

    def current(self) -> Heap:
        """Return the heap that this one has been merged into, or itself. Compare heaps only by this."""
        heap = self
        while heap._successor:
            heap = heap._successor
        return heap

    def slot(self, name: str) -> Slot:
        """Return the slot of a field, which is made if need be. A name that begins with "." is no field of the object.

        Such a slot has the type of the items, or a fact about the whole heap. "x?" is the flag that says that x is set.
        """
        slots = self.current().slots
        if name not in slots:
            slots[name] = Slot(GRID_RUNGS)
        return slots[name]

    def unify(self, other: Heap) -> None:
        """Merge two heaps, slot by slot. The older one stays."""
        older, newer = sorted((self.current(), other.current()), key=lambda heap: heap.age)
        if older is not newer:
            newer._successor = older
            older.is_frozen |= newer.is_frozen
            for name, slot in newer.slots.items():
                older.slot(name).absorb(slot)


class Site:
    """A place in a function, reached through some inlined calls. It is the same in each analysis."""

    def __init__(self) -> None:
        self._children: dict[Hashable, Site] = {}
        self._heaps: dict[type, Heap] = {}

    def child(self, key: Hashable) -> Site:
        if key not in self._children:
            self._children[key] = Site()
        return self._children[key]

    def heap(self, cls: type) -> Heap:
        """Return the heap of the objects of this class that are made here."""
        if cls not in self._heaps:
            self._heaps[cls] = Heap(cls)
        return self._heaps[cls]
