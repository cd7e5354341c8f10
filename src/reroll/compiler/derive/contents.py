"""What is known to be in memory on one path, for passing a stored value straight to its loads (store forwarding).

A *place* is a `Row` with a constant position in it, such as item 51 of the deck. `forwarding` turns steps into calls of
these methods. It is always safe to forget a place, since its loads are then simply copied.

After `deck[51] = a` and then `deck[j] = b`, place 51 holds `Known(a, unless=Write(j, b))`, which a load turns into `b
if j == 51 else a`. A second store that may be to that place makes it unknown.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from reroll.compiler.derive.facts import trusted_range
from reroll.compiler.derive.pointers import Column, Locations
from reroll.compiler.ir.node import Node


class Row(NamedTuple):
    """One column of one object."""

    allocation: Node
    column: Column


class Write(NamedTuple):
    """A store at an index that varies."""

    position: Node
    value: Node


class Known(NamedTuple):
    """What one place holds. A swap in a shuffle settles a place, and may then write to it once more."""

    value: Node
    unless: Write | None = None  # a later store, which may have been to this place


class Differing(NamedTuple):
    """A place for which each of several paths knows a value of its own."""

    row: Row
    locations: Locations
    position: int
    values: list[Node]


class _Entries(NamedTuple):
    locations: Locations  # a write to these, through a pointer that is not known, may change the row
    by_position: dict[int, Known]  # it never changes, so that paths can share it


class Contents:
    def __init__(self, rows: dict[Row, _Entries] | None = None) -> None:
        self._rows = rows or {}

    def copy(self) -> Contents:
        return Contents(dict(self._rows))

    def get(self, row: Row, position: int) -> Known | None:
        return self._rows[row].by_position.get(position) if row in self._rows else None

    def set(self, row: Row, locations: Locations, entries: dict[int, Known]) -> None:
        """Record what these positions hold. `locations` are those that `Pointers` gives for the old step."""
        before = self._rows.get(row) or _Entries(0, {})
        self._rows[row] = _Entries(before.locations | locations, before.by_position | entries)

    def places_in(self, allocation: Node) -> list[tuple[Row, int]]:
        rows = (row for row in self._rows if row.allocation is allocation)
        return [(row, position) for row in rows for position in self._rows[row].by_position]

    def write_somewhere(self, row: Row, write: Write) -> None:
        """Record a store at an index that varies. Only the places within that index's range are affected."""
        if row not in self._rows:
            return
        lo, hi = trusted_range(write.position)
        entries = {}
        for position, known in self._rows[row].by_position.items():
            if not lo <= position <= hi:
                entries[position] = known
            elif known.unless is None and write.value.kind != "pointer":  # a select would hide that a pointer escapes
                entries[position] = Known(known.value, write)
        self._rows[row] = self._rows[row]._replace(by_position=entries)

    def forget_items(self, allocation: Node, positions: range) -> None:
        for row, entries in self._rows.items():
            if row.allocation is allocation:
                rest = {position: known for position, known in entries.by_position.items() if position not in positions}
                self._rows[row] = entries._replace(by_position=rest)

    def forget(self, written: Locations) -> None:
        """Forget each row that a write to these locations may change."""
        if written:
            self._rows = {row: entries for row, entries in self._rows.items() if not entries.locations & written}

    @staticmethod
    def shared_by(paths: Sequence[Contents]) -> tuple[Contents, list[Differing]]:
        """What all the paths know alike, and the places for which each knows another value."""
        first, *others = paths
        rows, differing = {}, []
        for row, entries in first._rows.items():
            if all(other._rows.get(row) is entries for other in others):
                rows[row] = entries
                continue
            alike = {}
            for position, known in entries.by_position.items():
                options = [each for path in paths if (each := path.get(row, position))]
                if len(options) < len(paths):
                    continue
                if all(each == known for each in options):
                    alike[position] = known
                elif not any(each.unless for each in options):
                    differing.append(Differing(row, entries.locations, position, [each.value for each in options]))
            rows[row] = entries._replace(by_position=alike)
        return Contents(rows), differing
