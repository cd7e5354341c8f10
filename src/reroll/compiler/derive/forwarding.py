"""Store forwarding for `evaluating`: following the copied writes, to give a load the value that it would read.

A place is followed only where the new pointer is an allocation itself, or a constant way into one. It then means that
allocation's latest object, and no other. A write through any other pointer makes it forget whatever `Pointers` says
that the old step may have written to.

`contents` holds what is known. For each old step, `Evaluator` first asks `loaded` or `make_room` whether the step can
be left out. If not, it copies the step and calls `note`. A kind of step that `note` does not know is safe, as long as
`Pointers.effect` has its writes.
"""

from collections import defaultdict
from collections.abc import Set
from typing import NamedTuple

from reroll.compiler.derive.building import floating
from reroll.compiler.derive.contents import Contents, Known, Row, Write
from reroll.compiler.derive.facts import trusted_range
from reroll.compiler.derive.pointers import ITEMS, Column, Pointers, column_of
from reroll.compiler.ir.blocks import ITEM
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.ops import TRUSTED
from reroll.compiler.ir.types import ASCII

MAX_ITEMS = 256  # of a list or a copy that are followed one by one; no loop that fills more is unrolled


class _Address(NamedTuple):
    allocation: Node  # or constant text
    position: Node  # in items


class Forwarder:
    """Its methods take an old step with the new nodes for its arguments, and the contents of the current path."""

    def __init__(self, g: Graph, pointers: Pointers, limited: Set[Node]) -> None:
        """`limited` has the new nodes whose ranges may rest on a limit, and grows as the copy goes on."""
        self.g, self._pointers, self._limited = g, pointers, limited
        self._room: dict[Node, int] = {}  # the items that some new allocations must hold

    def loaded(self, contents: Contents, load: Node, args: tuple[Node, ...]) -> Node | None:
        """The value that the load would give, if it is known."""
        address = self._address(*args)
        if address is None:
            return None
        if address.allocation.op == Op.STATIC:
            return self._character(address, load.detail.stride, load.lo, load.hi)
        return self._held(contents, Row(address.allocation, column_of(load)), address.position)

    def note(self, contents: Contents, step: Node, args: tuple[Node, ...], copied: Node) -> None:
        """Record what the copy of a step reads or writes."""
        reads, writes = self._pointers.effect(step)
        address = self._address(*args[:2]) if step.op in (Op.LOAD, Op.STORE) else None
        if address:
            row = Row(address.allocation, column_of(step))
            value = copied if step.op == Op.LOAD else args[2]
            if address.position.is_const:
                contents.set(row, reads | writes, {address.position.constant: Known(value)})
            elif step.op == Op.STORE:
                contents.write_somewhere(row, Write(address.position, value))
        elif step.op == Op.COPY:
            self._note_copy(contents, step, *args)
        else:
            contents.forget(writes)

    def make_room(self, contents: Contents, header: Node, needed: Node) -> bool:
        """Try to spare a list its `grow` by making its first allocation large enough, and return whether that worked.

        Its stored capacity stays as it was. That is safe, since no step reads it but a later `grow`, which then only
        moves the items sooner than it must.
        """
        items, most = self._held(contents, Row(header, ITEMS), self.g.const(0)), trusted_range(needed).hi
        if items is None or items.op != Op.ALLOCATE or not items.args[0].is_const or most > MAX_ITEMS:
            return False
        self._room[items] = max(self._room.get(items, items.args[0].constant), int(most))
        return True

    def enlarge_allocations(self) -> None:
        """Give the allocations the room that `make_room` has promised. Call it once the copy is complete."""
        for allocation, count in self._room.items():
            allocation.args = (self.g.const(count),)

    def _address(self, pointer: Node, index: Node) -> _Address | None:
        """The place that a new pointer and an index mean, or None if the pointer is not followed."""
        while pointer.op == Op.ADVANCE:
            index = floating(self.g, Op.ADD, index, pointer.args[1])
            pointer = pointer.args[0]
        return _Address(pointer, index) if pointer.op in (Op.ALLOCATE, Op.STATIC) else None

    def _character(self, address: _Address, stride: int | None, lo: int, hi: int) -> Node | None:
        """A byte of constant text as a look-up, if it is surely within the text and between `lo` and `hi`."""
        text, position = address.allocation.detail, address.position
        if stride != 1 or position.lo < 0 or position.hi >= min(len(text), TRUSTED):
            return None
        character = floating(self.g, Op.TABLE, position, detail=tuple(text))
        return character if lo <= character.lo and character.hi <= hi else None

    def _held(self, contents: Contents, row: Row, position: Node) -> Node | None:
        """The value at a constant position, if it is known. It is a select if a later store may have replaced it."""
        known = contents.get(row, position.constant) if position.is_const else None
        if known is None:
            return None
        if known.unless is None:
            return known.value
        if not self._limited.isdisjoint([known.value, *known.unless]):
            return None
        is_overwritten = floating(self.g, Op.EQ, known.unless.position, position)
        return floating(self.g, Op.SELECT, is_overwritten, known.unless.value, known.value)

    def _note_copy(self, contents: Contents, step: Node, target: Node, source: Node, count: Node) -> None:
        """Record a COPY of a few items to a known position, item by item. Any other makes its targets unknown."""
        writes = self._pointers.effect(step).writes
        to, start = self._address(target, self.g.const(0)), self._address(source, self.g.const(0))
        if not (to and start and to.position.is_const and count.is_const and count.constant <= MAX_ITEMS):
            contents.forget(writes)
            return
        # The source is read before the target is forgotten, since the two may overlap.
        copied = self._known_items(contents, start, count.constant, step.detail.stride)
        first = to.position.constant
        contents.forget_items(to.allocation, range(first, first + count.constant))
        for column, values in copied.items():
            entries = {first + offset: Known(value) for offset, value in values.items() if value}
            contents.set(Row(to.allocation, column), writes, entries)

    def _known_items(
        self, contents: Contents, start: _Address, count: int, stride: int | None
    ) -> dict[Column, dict[int, Node | None]]:
        """The values of some items in a row, by their column and their offset from the start."""
        known: dict[Column, dict[int, Node | None]] = defaultdict(dict)
        if start.allocation.op == Op.STATIC:
            for offset in range(count):
                address = start._replace(position=floating(self.g, Op.ADD, start.position, offset))
                known[Column(ITEM, 0)][offset] = self._character(address, stride, ASCII.lo, ASCII.hi)
        elif start.position.is_const:
            for row, position in contents.places_in(start.allocation):
                offset = position - start.position.constant
                if 0 <= offset < count:
                    known[row.column][offset] = self._held(contents, row, self.g.const(position))
        return known
