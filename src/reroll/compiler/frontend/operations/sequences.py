"""Measuring, indexing and slicing lists, tuples, strings and ranges, whether constant or made by the filter.

A sequence has one of five forms, and each function here must take them all:

- a `Ref` to a list or a bytearray that the filter has made (see `lists`);
- a `Seq`, for a str, bytes or tuple in memory;
- a real tuple of values, whose length is constant and whose items need not be;
- a `Record` of a range whose ends depend on the seed;
- a constant, or a `Choice` of constants.

`item_at` trusts its index. `checked_index` turns the user's index into one that it can trust.
"""

import array
from collections import deque
from collections.abc import Sequence
from functools import partial
from types import FunctionType
from typing import Any, TypeVar

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.cases import MAX_TABLE_ITEMS, are_few, by_cases, natively, pick
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Number, Value, Whole, is_concrete, limits, settle, settle_whole
from reroll.compiler.frontend.core.values import (
    Choice,
    Record,
    Ref,
    Seq,
    Union,
    class_of,
    model_class,
    possible_constants,
)
from reroll.compiler.frontend.models import sequence_models
from reroll.compiler.frontend.operations import lists, numbers
from reroll.compiler.frontend.reading.data_model import (
    has_operators,
    is_generated,
    is_plain_number,
    is_written,
    member_of,
)
from reroll.compiler.ir.blocks import Region, stride_of
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import RecordType, as_sequence

_SEQUENCES = (list, tuple, str, bytes, bytearray, range, array.array, deque)
Item = TypeVar("Item")

_MAX_LENGTH = 2**63 - 1  # past which `len` raises OverflowError
_MAX_INDEX_BITS = 62  # a wider index is checked first, or the arithmetic on it would take two words
_ITEMS_PER_STEP = 16  # of a constant table, that count as one step of analysis
_MAX_SLICES = 256  # cases of a slice that are tabulated; each is a new constant, and more are sliced at run time


def special(value: Value, name: str) -> FunctionType | None:
    """Return the value's special method, if that is Python to be read: the user's, a model's, or a mixin's."""
    cls = model_class(value)
    member = member_of(cls.__mro__, name)
    if is_written(member):
        return member
    # The class may take a method from the standard library: from a mixin of `collections.abc`, or `total_ordering`.
    is_borrowed = isinstance(member, FunctionType) and (isinstance(value, Ref) or member.__module__ == "functools")
    return member if is_borrowed and not is_generated(cls, name) else None


def is_sequence(value: Value) -> bool:
    """Whether `length` and `item_at` can go through the value, with none of the program's own methods."""
    cls = model_class(value)
    if cls.__module__ == "numpy" and cls.__name__ == "ndarray":
        return True
    return issubclass(cls, _SEQUENCES) and not any(
        special(value, name) for name in ("__getitem__", "__iter__", "__len__")
    )


def is_constant(value: Value) -> bool:
    """Whether the value existed before the seed did, although which constant it is may depend on the seed."""
    return isinstance(value, Choice) or is_concrete(value)


def as_number(machine: Machine, value: Value) -> Number | None:
    """Return the int, float or bool that the value computes as, or None. The value must not be a union."""
    if isinstance(value, Node | int | float) and type(value) in (Node, int, float, bool):
        return value
    if not is_plain_number(possible_constants(value)[0]):
        return None
    number: Number = by_cases(machine, int if issubclass(model_class(value), int) else float, value)
    return number


def as_index(machine: Machine, value: Value) -> Whole:
    """Return `operator.index(value)`."""

    def convert(member: Value) -> Any:
        if (number := as_number(machine, member)) is not None:
            return settle(numbers.as_int(machine, number))
        if method := special(member, "__index__"):
            return as_index(machine, machine.call(method, member))
        if isinstance(member, Record) and hasattr(member.form, "__index__"):
            return machine.call(member.form.__index__, member)
        if not are_few(machine, (member,)):
            machine.give_up("TypeError")
        return by_cases(machine, _index, member)

    index: Whole = machine.spread(value, convert)
    return index


def _index(value: Any) -> int:
    return int(value.__index__())


def length(machine: Machine, value: Value) -> Whole:
    if isinstance(value, Union):
        return machine.spread(value, partial(length, machine))
    if method := special(value, "__len__"):
        returned = as_index(machine, machine.call(method, value))
        return settle_whole(machine.confine(machine.graph.node(returned), 0, _MAX_LENGTH))
    if isinstance(value, tuple):
        return len(value)
    if isinstance(value, Seq):
        return machine.refined(value.length)
    if lists.is_list(value):
        return lists.length(machine, value)
    if isinstance(value, Record) and value.form is range:
        return _range_length(machine, *_parts_of(value))
    if not is_constant(value):
        machine.give_up("TypeError")
    size: Whole = by_cases(machine, len, value)
    return size


def _parts_of(varying_range: Record) -> list[Whole]:
    return [part for part in varying_range.parts if isinstance(part, Node | int)]


def _range_length(machine: Machine, start: Whole, stop: Whole, step: Whole) -> Whole:
    """Return the ceiling of `(stop - start) / step`, which is `-((start - stop) // step)`, and at least 0."""
    backwards = numbers.binary(machine, "floordiv", settle(machine.graph.op(Op.SUB, start, stop)), step)
    size = machine.graph.op(Op.SUB, stop, start) if limits(step) == (1, 1) else machine.graph.op(Op.SUB, 0, backwards)
    return settle_whole(machine.graph.op(Op.MAX, size, 0))


def make_range(machine: Machine, *args: Value) -> Value:
    ends = [as_index(machine, arg) for arg in args]
    if is_concrete(tuple(ends)) or len(ends) > 3:
        return by_cases(machine, range, *ends)
    start, stop = (0, ends[0]) if len(ends) == 1 else ends[:2]
    step = ends[2] if len(ends) == 3 else 1
    machine.require(machine.graph.op(Op.NOT, machine.graph.op(Op.EQ, step, 0)), ValueError)
    return Record(range, (start, stop, step))


def range_parts(machine: Machine, value: Value) -> tuple[Whole, ...]:
    """Return the start, the stop and the step of a range."""
    if isinstance(value, Record):
        return tuple(machine.refined(part) for part in _parts_of(value))
    return tuple(by_cases(machine, getattr, value, name) for name in ("start", "stop", "step"))


def item_at(machine: Machine, sequence: Value, index: Whole) -> Value:
    """Return the item at an index that counts from 0, and that is known to have one."""
    if isinstance(sequence, Union):
        return machine.spread(sequence, lambda member: item_at(machine, member, index))
    if isinstance(sequence, Ref):
        return lists.peek(machine, sequence, index)
    if isinstance(sequence, Seq):
        return view(machine, sequence, index, 1) if sequence.cls is str else layout.item_of(machine, sequence, index)
    if model_class(sequence) is range:
        return _range_item(machine, sequence, index)
    if is_constant(sequence):
        return _constant_item(machine, sequence, machine.graph.node(index))
    assert isinstance(sequence, tuple)
    if isinstance(index, int):
        return sequence[index] if index < len(sequence) else machine.give_up("IndexError")
    return layout.item_of(machine, spilled(machine, sequence), index)


def _range_item(machine: Machine, numbers: Value, index: Whole) -> Whole:
    """Return an item of a range. It lies between the start and the stop, which its own arithmetic would not show."""
    start, stop, step = range_parts(machine, numbers)
    item = machine.graph.op(Op.ADD, machine.graph.op(Op.MUL, index, step), start)
    lo, hi = limits(start)
    least_stop, most_stop = limits(stop)
    least_step, most_step = limits(step)
    if least_step <= 0:  # it may count down
        lo = min(lo, least_stop + 1)
    if most_step >= 0:  # it may count up
        hi = max(hi, most_stop - 1)
    return settle_whole(machine.assume(item, lo, hi))


def _constant_item(machine: Machine, sequence: Value, index: Node) -> Value:
    """Return an item of a constant sequence, or of a choice of them, through a look-up table."""
    items: Sequence[Value]
    if not isinstance(sequence, Choice):
        items = sequence if isinstance(sequence, list | tuple | str | bytes) else natively(machine, tuple, sequence)
        if index.is_const:
            return items[index.detail] if 0 <= index.detail < len(items) else machine.give_up("IndexError")
    elif index.is_const:  # a column has fewer types than the whole table
        rows = {atom.number: natively(machine, tuple, atom.value) for atom in sequence.options()}
        column = {number: row[index.lo] for number, row in rows.items() if 0 <= index.lo < len(row)}
        return pick(machine, sequence.number, column)
    else:  # the options' items go in one table, each after the last
        chained: list[Value] = []
        starts = {}
        for atom in sequence.options():
            starts[atom.number] = len(chained)
            chained += natively(machine, tuple, atom.value)
        items = chained
        index = machine.graph.op(Op.ADD, layout.look_up(machine, sequence.number, starts), index)
    index = machine.assume(index, 0, len(items) - 1)
    if min(index.hi, len(items)) - index.lo > MAX_TABLE_ITEMS:
        raise Unsupported(f"a table of more than {MAX_TABLE_ITEMS:,} items", "make it smaller")
    machine.analysis.spend(min(index.hi - index.lo, len(items)) // _ITEMS_PER_STEP)
    positions = range(max(index.lo, 0), min(index.hi + 1, len(items)))
    return pick(machine, index, {position: items[position] for position in positions})


def spilled(machine: Machine, items: tuple[Value, ...]) -> Seq:
    """Spill a tuple to memory, where a varying index can reach its items."""
    parts = tuple(machine.refined(item) for item in machine.solid_parts(tuple(items)))
    item = as_sequence(RecordType(tuple, tuple(layout.type_of(machine, part) for part in parts))).item
    return layout.in_memory(machine, parts, item)


def view(machine: Machine, sequence: Seq, start: Whole, count: Whole) -> Seq:
    """Return `count` items from `start` on, as a sequence that shares their memory."""
    pointer = layout.advance(machine, sequence.pointer, start, Region(layout.FROZEN, stride_of(sequence.item)))
    return Seq(sequence.cls, sequence.item, pointer, count)


def checked_index(machine: Machine, sequence: Value, index: Value) -> Whole:
    """Return an index as Python reads it: counted from the end if it is negative, and checked against the length."""
    graph = machine.graph
    node = graph.node(as_index(machine, index))
    size = graph.node(length(machine, sequence))
    if max(-node.lo, node.hi) >> _MAX_INDEX_BITS and not machine.analysis.for_lanes:
        node = machine.confine(node, -size.hi, max(size.hi - 1, 0), IndexError)
    position = graph.op(Op.SELECT, graph.op(Op.LT, node, 0), graph.op(Op.ADD, node, size), node)
    machine.require(graph.all(graph.op(Op.LE, 0, position), graph.op(Op.LT, position, size)), IndexError)
    machine.assume(node, -size.hi, size.hi - 1)  # for later uses of the index itself
    return settle_whole(machine.assume(position, 0, size.hi - 1))


def slice_bounds(machine: Machine, size: Whole, start: Value, stop: Value) -> tuple[Whole, Whole]:
    """Return the first index and the number of items, of a slice with no step."""
    graph = machine.graph

    def clamped_end(default: Whole, end: Value) -> Whole:
        """Return one end of the slice as an index from 0 to the size."""
        if end is None:
            return default
        node = graph.node(as_index(machine, end))
        from_end = graph.op(Op.MAX, graph.op(Op.ADD, node, size), 0)
        from_start = graph.op(Op.MIN, graph.op(Op.MAX, node, 0), size)
        return settle_whole(
            machine.assume(graph.op(Op.SELECT, graph.op(Op.LT, node, 0), from_end, from_start), 0, limits(size)[1])
        )

    first = machine.spread(start, partial(clamped_end, 0))
    last = machine.spread(stop, partial(clamped_end, size))
    return first, settle_whole(graph.op(Op.MAX, graph.op(Op.SUB, last, first), 0))


def get_slice(machine: Machine, sequence: Value, part: slice) -> Value:
    """Return `sequence[part]`. A slice of a list is a copy, while that of a str, bytes or tuple shares its memory."""
    cls, ends = class_of(sequence), (part.start, part.stop, part.step)
    if isinstance(sequence, tuple) and is_concrete(ends):
        return tuple(sequence[position] for position in natively(machine, _sliced, range(len(sequence)), *ends))
    if cls not in (list, bytearray) and are_few(machine, (sequence, *ends), _MAX_SLICES):
        return by_cases(machine, _sliced, sequence, *ends)
    if not issubclass(cls, list | bytearray | tuple | str | bytes) or has_operators(cls):
        raise Unsupported(f"this slice of a {cls.__name__}", "make it a list first")
    if part.step is not None:
        return machine.call(sequence_models.stepped_slice, sequence, *ends)
    first, count = slice_bounds(machine, length(machine, sequence), part.start, part.stop)
    if issubclass(cls, list | bytearray):
        return machine.call(sequence_models.list_slice, sequence, first, count, bytearray if cls is bytearray else list)
    return view(machine, as_seq(machine, sequence), first, count)


def _sliced(sequence: Sequence[Item], *ends: int | None) -> Sequence[Item]:
    return sequence[slice(*ends)]


def as_seq(machine: Machine, value: Value) -> Seq:
    """Return a str, bytes or tuple in memory."""
    if isinstance(value, Seq):
        return value
    if isinstance(value, tuple) and not is_concrete(value):
        return spilled(machine, value)
    if issubclass(class_of(value), tuple | bytearray):
        return lists.freeze(machine, bytes if class_of(value) is bytearray else tuple, machine.call(list, value))
    if class_of(value) not in (str, bytes):
        if not issubclass(class_of(value), str) or not are_few(machine, (value,)):
            machine.give_up("TypeError")
        value = by_cases(machine, str.__str__, value)
    return layout.in_memory(machine, value, as_sequence(layout.type_of(machine, value)).item)
