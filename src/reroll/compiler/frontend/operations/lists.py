"""Lists, and the raw blocks of items that other containers are built from.

A list whose length is always the same is a pointer to its items. Any other points to a header, which has its length,
its capacity and a pointer to its items. All the lists of one heap have the same form, and the same type of item.

Nothing here checks an index: see `sequences.checked_index`. An operation that changes a list's length must do these:

- Admit `SIZE` to the heap's LENGTH slot, which gives its lists headers. The unit is analysed again if they had none.
- If it adds items, call `list_bounds.note_added` or `drop_bound`. Otherwise a list could overflow its fixed room.
- Load the pointer to the items only after any GROW, which may move them.

Writing `item_notes` is optional.
"""

from collections.abc import Sequence
from typing import Any, TypeGuard

from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value, Whole, limits, settle
from reroll.compiler.frontend.core.values import Ref, Seq
from reroll.compiler.frontend.operations import item_notes, list_bounds
from reroll.compiler.ir.blocks import HEADER, HEADER_BYTES, ITEM, LENGTH, Access, Region, Sequel, stride_of
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import ASCII, BYTE, MAX_ITEMS, SIZE, UNICODE, Int, Type

# Room for this many items saves most lists from ever being moved, and wastes little on the others.
FIRST_CAPACITY = 16


class Block:
    """The class of a row of items that does not know its own length."""


def is_list(value: Value) -> TypeGuard[Ref]:
    return isinstance(value, Ref) and value.heap.cls in (list, bytearray)


def _header(ref: Ref, part: str) -> Access:
    """Return how to access a part of the list's header: "items", "length" or "capacity"."""
    leaf, offset = HEADER[part]
    return Access(leaf, ref.heap, "." + part, offset, HEADER_BYTES)


def _get(machine: Machine, ref: Ref, part: str) -> Node:
    return machine.step(Op.LOAD, (ref.pointer, 0), _header(ref, part), HEADER[part][0])


def _set(machine: Machine, ref: Ref, part: str, value: Whole) -> None:
    machine.step(Op.STORE, (ref.pointer, 0, value), _header(ref, part))


def fixed_length(machine: Machine, ref: Ref) -> int | None:
    """Return the length that all the lists of this heap always have, or None."""
    length = ref.heap.slot(LENGTH).read(machine.unit)
    return length.lo if isinstance(length, Int) and length.lo == length.hi else None


def _checked_size(machine: Machine, size: Whole, least: int = 0) -> Node:
    return machine.confine(
        machine.graph.node(size), least, MAX_ITEMS, what="a list is too long", sequel=Sequel.MORE_ROOM
    )


def blank_list(machine: Machine, length: Whole, cls: type = list) -> Ref:
    """Return a new list, whose items must be set before anything reads them."""
    heap = machine.site.heap(cls)
    count = _checked_size(machine, length)
    is_fixed = count.is_const and count.hi > 0  # an empty list is surely made to grow
    heap.slot(LENGTH).admit(Int(count.lo, count.hi) if is_fixed else SIZE)
    if fixed_length(machine, Ref(heap, count)) is not None:  # only the heap is read, so any node will do as the pointer
        ref = Ref(heap, layout.allocate(machine, count, Region(heap)))
        list_bounds.note_made(machine, ref, count)  # in case its length proves to vary
        return ref
    ref = Ref(heap, layout.allocate(machine, 1, Region(heap, HEADER_BYTES)))
    list_bounds.note_made(machine, ref, count)
    capacity = count if machine.analysis.for_lanes else machine.graph.op(Op.MAX, count, FIRST_CAPACITY)
    _set(machine, ref, "items", layout.allocate(machine, capacity, Region(heap, is_room=True)))
    _set(machine, ref, "length", count)
    _set(machine, ref, "capacity", capacity)
    return ref


def new_list(machine: Machine, items: Sequence[Value] = ()) -> Ref:
    items = [machine.solid(item) for item in items]
    ref = blank_list(machine, len(items))
    for item in items:  # admitted with no site, so that the items of one display do not cause widening
        ref.heap.slot(ITEM).admit(layout.type_of(machine, item), machine.analysis.limits)
    item_notes.note_new_list(machine, ref)
    for index, item in enumerate(items):
        fill(machine, ref, index, item)
    return ref


def new_block(machine: Machine, count: Whole) -> Ref:
    heap = machine.site.heap(Block)
    return Ref(heap, layout.allocate(machine, count, Region(heap)))


def zeroed_block(machine: Machine, count: Whole, most: int) -> Ref:
    """Return a block of zeros, which can hold numbers from 0 to `most`."""
    block = new_block(machine, count)
    block.heap.slot(ITEM).admit(Int(0, most))
    machine.step(Op.ZERO, (block.pointer, count), Region(block.heap))
    return block


def admit_zero(block: Ref) -> None:
    block.heap.slot(ITEM).admit(Int(0, 0))


def length(machine: Machine, ref: Ref) -> Whole:
    fixed = fixed_length(machine, ref)
    if fixed is not None:
        return fixed
    return list_bounds.bounded(machine, ref, _get(machine, ref, "length"))


def _items(machine: Machine, ref: Ref) -> Node:
    """Return the pointer to the first item."""
    has_header = ref.heap.cls is not Block and fixed_length(machine, ref) is None
    return _get(machine, ref, "items") if has_header else ref.pointer


def item_type(machine: Machine, value: Ref | Seq) -> Type | None:
    return value.item if isinstance(value, Seq) else value.heap.slot(ITEM).read(machine.unit)


def peek(machine: Machine, ref: Ref, index: Whole) -> Any:
    """Load the item at an index that is known to have one."""
    if (type_ := item_type(machine, ref)) is None:
        machine.give_up("IndexError", Sequel.RAISES)
    return layout.load(machine, _items(machine, ref), index, type_, ref.heap, ITEM, stride_of(type_))


def _flattened(machine: Machine, ref: Ref, item: Value) -> tuple[list[Node], Type]:
    """Widen the list's type of item to hold this one. Return the item's leaves, and that type."""
    item = machine.solid(machine.refined(item))
    if ref.heap.cls is bytearray:
        machine.require(isinstance(layout.type_of(machine, item), Int))
        assert isinstance(item, Node | int)
        item = settle(machine.confine(machine.graph.node(item), 0, 255, ValueError))
        ref.heap.slot(ITEM).admit(BYTE)
    ref.heap.slot(ITEM).admit(layout.type_of(machine, item), machine.analysis.limits, machine.site)
    type_ = item_type(machine, ref)
    assert type_
    return layout.flatten(machine, item, type_), type_


def poke(machine: Machine, ref: Ref, index: Whole, item: Value) -> None:
    """Store an item at an index that is known to be within the list."""
    nodes, type_ = _flattened(machine, ref, item)
    layout.store(machine, _items(machine, ref), index, nodes, type_, ref.heap, ITEM, stride_of(type_))


def fill(machine: Machine, ref: Ref, index: Whole, item: Value) -> None:
    """Set the next item of a blank list. Its items must be filled in order, since each is noted as an append."""
    nodes, type_ = _flattened(machine, ref, item)

    def put() -> Node:
        layout.store(machine, _items(machine, ref), index, nodes, type_, ref.heap, ITEM, stride_of(type_))
        return machine.graph.node(index)

    item_notes.note_append(machine, ref, item, nodes, put)


def resize(machine: Machine, ref: Ref, size: Whole) -> None:
    """Change a list's length. Any new items must be set before anything reads them."""
    list_bounds.drop_bound(ref)
    _set_length(machine, ref, size)


def lengthen(machine: Machine, ref: Ref, count: Whole) -> None:
    """Add `count` items to a list, which must be set before anything reads them."""
    ref.heap.slot(LENGTH).admit(SIZE)
    list_bounds.note_added(machine, ref, limits(machine.refined(count))[1])
    _set_length(machine, ref, machine.graph.op(Op.ADD, _get(machine, ref, "length"), count))


def _set_length(machine: Machine, ref: Ref, size: Whole) -> None:
    ref.heap.slot(LENGTH).admit(SIZE)
    count = _checked_size(machine, size)
    machine.step(Op.GROW, (ref.pointer, count), Region(ref.heap))
    _set(machine, ref, "length", count)


def shorten(machine: Machine, ref: Ref, size: Whole) -> None:
    """Change a list's length to one that is known to be no greater."""
    ref.heap.slot(LENGTH).admit(SIZE)
    _set(machine, ref, "length", as_size(machine, size))


def as_size(machine: Machine, count: Whole) -> Node:
    """Convert a count of items to the type that all lengths have. It must be within that type's range."""
    return machine.node(Op.NARROW, (count,), None, HEADER["length"][0])


def append(machine: Machine, ref: Ref, item: Value) -> None:
    ref.heap.slot(LENGTH).admit(SIZE)
    nodes, type_ = _flattened(machine, ref, item)
    item_notes.note_append(machine, ref, item, nodes, lambda: _append(machine, ref, nodes, type_))


def _append(machine: Machine, ref: Ref, nodes: list[Node], type_: Type) -> Node:
    """Store an item's leaves after the last item, and return their index."""
    list_bounds.note_added(machine, ref, 1)
    index = _get(machine, ref, "length")
    count = machine.graph.op(Op.ADD, index, 1)
    # If items take any memory, the arena runs out before the length passes its limit, so that needs no guard.
    count = as_size(machine, count) if nodes else _checked_size(machine, count, least=1)
    machine.step(Op.GROW, (ref.pointer, count), Region(ref.heap))
    layout.store(machine, _items(machine, ref), index, nodes, type_, ref.heap, ITEM, stride_of(type_))
    _set(machine, ref, "length", count)
    return index


def copy_items(
    machine: Machine, target: Ref, position: Whole, source: Value, start: Whole, count: Whole, is_last: bool = False
) -> bool:
    """Copy `count` items as raw memory, and return True. Return False if they must be copied one by one instead."""
    if not isinstance(source, Ref | Seq) or target.heap.cls is bytearray:
        return False
    if isinstance(source, Seq) and source.cls is str:  # its items are strings, and its memory holds code points
        return False
    if (type_ := item_type(machine, source)) is None:
        return True
    target.heap.slot(ITEM).admit(type_, machine.analysis.limits, machine.site)
    if item_type(machine, target) != type_:
        return False
    region = Region(target.heap, stride_of(type_), is_last=is_last)
    items = source.pointer if isinstance(source, Seq) else _items(machine, source)
    ends = (
        layout.advance(machine, _items(machine, target), position, region),
        layout.advance(machine, items, start, region),
    )
    machine.step(Op.COPY, (*ends, count), region)
    return True


def freeze(machine: Machine, cls: type, ref: Ref) -> Seq:
    """Return a str, bytes or tuple that takes over the items of a list. Nothing may use the list again."""
    ref.heap.current().is_frozen = True
    if cls is tuple:
        return Seq(cls, item_type(machine, ref), _items(machine, ref), length(machine, ref))
    codes = item_type(machine, ref)
    is_ascii = codes is None or (isinstance(codes, Int) and codes.hi <= ASCII.hi)
    character = ASCII if is_ascii else UNICODE
    wanted = BYTE if cls is bytes else character
    ref.heap.slot(ITEM).admit(wanted)
    sequence = Seq(cls, item_type(machine, ref), _items(machine, ref), length(machine, ref))
    return layout.in_memory(machine, sequence, wanted)


def code_list(machine: Machine, cls: type, size: Whole = 0) -> Ref:
    """Return a blank list for the code points of a str, or for bytes."""
    ref = blank_list(machine, size)
    ref.heap.slot(ITEM).admit(BYTE if cls is bytes else ASCII)
    return ref
