"""Converting between values and the machine values, or *leaves*, that hold them.

Only leaves can be passed to a block or a unit, or kept in memory. `type_of` gives a value's type, `flatten` gives its
leaves in that type or in any wider one, and `assemble` makes a value of the leaves again. A part that is the same for
every value of the type takes no leaf: `(x, 5)` has one, and a constant has none.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core.symbols import Value, Whole, is_concrete
from reroll.compiler.frontend.core.values import (
    MAX_CONSTANT_PARTS,
    Choice,
    Record,
    Ref,
    Seq,
    Union,
    Virtual,
    model_class,
    possible_constants,
)
from reroll.compiler.ir import ops
from reroll.compiler.ir.blocks import CLAMPED, Access, Branch, Cycle, Jump, Region, Sequel, bytes_of, stride_of
from reroll.compiler.ir.heap import Heap
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import (
    ANY_FLOAT,
    ASCII,
    BYTE,
    POINTER,
    Atoms,
    Bool,
    Float,
    Int,
    Leaf,
    Pointer,
    RecordType,
    SeqType,
    Type,
    UnionType,
    family,
    join,
    leaves,
    members,
    numbers_of,
)

if TYPE_CHECKING:
    from reroll.compiler.frontend.core.machine import Machine

ADDRESS = Leaf("int", 0, 2**64 - 1)
MAX_INT = 2**1000  # the largest that a variable or an argument can hold
FROZEN = Heap(tuple)  # the heap of the items of every str, bytes and tuple that is made in place
FROZEN.is_frozen = True

# An int's range is *open* if it is only a limit on a number that keeps growing (see `types.Int`). Whether a computed
# number is open too is a guess, which steers widening and the choice of tables but never changes a result.
_SMALL = 2**28  # a range below this is taken as it is
_HEADROOM_BITS = 20  # an open number is guessed to stay this far below its limit
_OPEN_BITS = 10  # a number that is likely this far below its range is open, as in `types.join`
_MAX_GUESSED_NODES = 200  # bounds the time that one guess takes
_FILLS_RANGE = "wraps"  # the detail of a NARROW whose number is not open, whatever it is computed from

_MAX_PADDING = 64  # unused entries at the start of a table, which save a subtraction from the index


def type_of(machine: Machine, value: Value) -> Type:
    """Return the narrowest type that holds the value, which must be solid."""
    if type(value) is Node:
        return _type_of_node(machine, value)
    if type(value) is int:
        return Int(value, value)
    if type(value) is bool:
        return Bool(value, value)
    if type(value) is float:
        return Float(value, value, value.hex()) if math.isfinite(value) else Float(-math.inf, math.inf, value.hex())
    if type(value) is Ref:
        return Pointer(value.heap.current())
    if type(value) is Choice:
        return value.atoms
    if isinstance(value, tuple) and (len(value) <= MAX_CONSTANT_PARTS or not is_concrete(value)):
        return RecordType(type(value), tuple(type_of(machine, part) for part in value))
    if type(value) is Record:
        return RecordType(value.form, tuple(type_of(machine, part) for part in value.parts))
    if type(value) is Seq:
        length = machine.graph.node(value.length)
        return SeqType(value.cls, value.item, Int(length.lo, length.hi))
    if type(value) is Union:
        joined = None
        for member in value.members.values():
            joined = join(joined, type_of(machine, member))
        assert joined
        return joined
    if isinstance(value, Virtual) or (type(value) is slice and not is_concrete(value)):
        raise Unsupported("keeping this value in a variable", "use it where it is made")
    return Atoms(type(value), frozenset([machine.analysis.pool.atom(value)]))


def family_of(machine: Machine, value: Value) -> Hashable:
    key: Hashable = family(type_of(machine, value))
    return key


def _type_of_node(machine: Machine, node: Node) -> Type:
    if node.kind == "bool":
        return Bool(node.lo, node.hi)
    if node.kind == "float":
        return Float(node.lo, node.hi) if ops.is_bounded(node) else ANY_FLOAT
    size = max(-node.lo, node.hi)
    if size < _SMALL:
        return Int(node.lo, node.hi)
    likely = _likely(machine, node, {})
    is_open = max(-likely.lo, likely.hi) << _OPEN_BITS <= size
    return Int(max(node.lo, -MAX_INT), min(node.hi, MAX_INT), is_open)


def wrapping(machine: Machine, node: Node, most: int) -> Node:
    """If the number is open, give it the range 0..`most` of a mask that was just applied, as a hash soon fills that."""
    type_ = _type_of_node(machine, node)
    return filling(machine, node, most) if isinstance(type_, Int) and type_.is_open else node


def filling(machine: Machine, node: Node, most: int) -> Node:
    """Return the number, which must be from 0 to `most`, with that whole range and marked as not open."""
    return machine.node(Op.NARROW, (node,), _FILLS_RANGE, Leaf("int", 0, most))


class _Range(NamedTuple):
    """A likely range, with the fields of a `Node` that `ops.range_of` reads."""

    lo: int
    hi: int
    kind: str = "int"


_GROWING = frozenset({Op.ADD, Op.SUB, Op.MUL, Op.OR, Op.XOR, Op.SHL, Op.SHR, Op.DIV, Op.MIN, Op.MAX, Op.ABS})


def _likely(machine: Machine, node: Node, found: dict[Node, Node | _Range]) -> Node | _Range:
    """Return the node's likely range, if all open numbers stay far below their limits. `found` is the memo."""
    if max(-node.lo, node.hi) < _SMALL or len(found) > _MAX_GUESSED_NODES:
        return node
    if node not in found:
        found[node] = node
        if node in machine.analysis.open_nodes or (node.op in ops.TO_INT and node.hi >= 2**62):  # `to_int` set a limit
            found[node] = _Range(node.lo >> _HEADROOM_BITS, node.hi >> _HEADROOM_BITS)
        elif node.op == Op.NARROW and node.detail != _FILLS_RANGE:
            inner = _likely(machine, node.args[0], found)
            found[node] = _Range(min(max(inner.lo, node.lo), node.hi), max(min(inner.hi, node.hi), node.lo))
        elif node.op == Op.SHL and node.args[1].hi >= machine.longest_shift:
            found[node] = _Range(node.lo >> _HEADROOM_BITS, node.hi >> _HEADROOM_BITS)
        elif node.op == Op.SELECT:
            yes, no = (_likely(machine, arm, found) for arm in node.args[1:])
            found[node] = _Range(min(yes.lo, no.lo), max(yes.hi, no.hi))
        elif node.op in _GROWING:
            args: Any = tuple(_likely(machine, arg, found) for arg in node.args)
            if node.op != Op.DIV or args[1].lo or args[1].hi:
                found[node] = _Range(*ops.range_of(node.op, "int", args, None))
    return found[node]


def assemble(machine: Machine, type_: Type, nodes: Iterator[Node]) -> Any:
    """Build a value of this type from the next leaves in `nodes`. They come in the order that `types.leaves` gives."""
    if isinstance(type_, Int | Bool):
        if type_.lo == type_.hi:
            return type_.lo
        node = next(nodes)
        if isinstance(type_, Int) and type_.is_open:
            machine.analysis.open_nodes.add(node)
        return node
    if isinstance(type_, Float):
        return next(nodes) if type_.constant is None else float.fromhex(type_.constant)
    if isinstance(type_, Atoms):
        return Choice(next(nodes), type_) if len(type_.options) > 1 else next(iter(type_.options)).value
    if isinstance(type_, Pointer):
        return Ref(type_.heap, next(nodes))
    if isinstance(type_, SeqType):
        return Seq(type_.cls, type_.item, next(nodes), assemble(machine, type_.length, nodes))
    if isinstance(type_, UnionType):
        return Union(next(nodes), {tag: assemble(machine, member, nodes) for tag, member in enumerate(type_.members)})
    return _record(type_, tuple(assemble(machine, part, nodes) for part in type_.parts))


def constant_of(type_: Type) -> Value:
    """Return the only value of a type that has no leaves."""
    if isinstance(type_, Int | Bool):
        return type_.lo
    if isinstance(type_, Float) and type_.constant:
        return float.fromhex(type_.constant)
    if isinstance(type_, Atoms):
        return next(iter(type_.options)).value
    assert isinstance(type_, RecordType)
    return _record(type_, tuple(map(constant_of, type_.parts)))


def _record(type_: RecordType, parts: tuple[Value, ...]) -> Value:
    is_tuple = isinstance(type_.form, type) and issubclass(type_.form, tuple)
    return tuple.__new__(type_.form, parts) if is_tuple else Record(type_.form, parts)


def flatten_all(machine: Machine, values: Sequence[Value], types: Sequence[Type | None]) -> tuple[Node, ...]:
    return tuple(node for value, type_ in zip(values, types, strict=True) for node in flatten(machine, value, type_))


def flatten(machine: Machine, value: Any, type_: Type | None) -> list[Node]:
    """Return the leaves that hold the value in this type, with a guard where a number may not fit.

    The type must have admitted the value, and so it tells which class the value has. None, the type of an empty slot,
    is therefore never right.
    """
    assert type_
    if isinstance(value, Union):
        return _flatten_union(machine, value, type_)
    if isinstance(type_, UnionType):
        tag = _tag_for(machine, value, type_)
        return _with_fillers(
            machine, type_, machine.graph.const(tag), {tag: flatten(machine, value, type_.members[tag])}
        )
    if isinstance(type_, Int):
        node = machine.confine(
            machine.graph.node(value), type_.lo, type_.hi, sequel=Sequel.WIDER_NUMBER if type_.is_open else None
        )
        return [node] if type_.lo != type_.hi else []
    if isinstance(type_, Bool):
        return [machine.graph.node(value)] if type_.lo != type_.hi else []
    if isinstance(type_, Float):
        return [machine.graph.node(value)] if type_.constant is None else []
    if isinstance(type_, Atoms):
        numbers = numbers_of(type_)
        return [machine.assume(number_of(machine, value), numbers.lo, numbers.hi)] if len(type_.options) > 1 else []
    if isinstance(type_, Pointer):
        return [value.pointer]
    if isinstance(type_, SeqType):
        sequence = in_memory(machine, value, type_.item)
        return [sequence.pointer, *flatten(machine, sequence.length, type_.length)]
    return list(flatten_all(machine, value.parts if isinstance(value, Record) else value, type_.parts))


def number_of(machine: Machine, value: Value) -> Node:
    """Return the number of the atom that a constant or a `Choice` is."""
    return value.number if isinstance(value, Choice) else machine.graph.const(machine.analysis.pool.atom(value).number)


def _tag_for(machine: Machine, value: Value, type_: Type) -> int:
    """Return which member of the type holds the value. A constant string or a tuple may go in a sequence."""
    families = [family(member) for member in members(type_)]
    own = family_of(machine, value)
    return families.index(own if own in families else (SeqType, model_class(value)))


def _with_fillers(machine: Machine, union: UnionType, tag: Node, present: dict[int, list[Node]]) -> list[Node]:
    """Return a union's leaves. Those of the absent members are filled with values within their ranges."""
    nodes = [tag]
    for number, member in enumerate(union.members):
        nodes += present[number] if number in present else [_filler(machine, leaf) for leaf in leaves(member)]
    return nodes


def _filler(machine: Machine, leaf: Leaf) -> Node:
    if leaf.kind == "pointer":
        return machine.node(Op.NULL, (), None, POINTER)
    if machine.analysis.for_lanes and leaf.kind != "bool":  # marked, so that lanes need not select it
        return machine.node(Op.FILLER, (), None, leaf)
    return machine.graph.const(leaf.simplest)


def _flatten_union(machine: Machine, value: Union, type_: Type) -> list[Node]:
    """Return the leaves of a union, in a type whose members may be more, wider or in another order.

    If every member converts freely, all are converted and only the tag is renumbered. Otherwise each gets a branch.
    """
    tags = {tag: _tag_for(machine, member, type_) for tag, member in value.members.items()}
    targets = {tag: members(type_)[number] for tag, number in tags.items()}
    is_free = all(_is_free(type_of(machine, value.members[tag]), target) for tag, target in targets.items())
    if is_free and isinstance(type_, UnionType) and len(set(tags.values())) == len(tags):
        table = tuple(tags.get(tag, min(tags.values())) for tag in range(value.tag.hi + 1))
        present = {tags[tag]: flatten(machine, member, targets[tag]) for tag, member in value.members.items()}
        return _with_fillers(machine, type_, machine.graph.op(Op.TABLE, value.tag, detail=table), present)
    # The blocks are written by hand, since `Machine.switch` would join the results by calling `flatten` again.
    ends, known = [], machine.known
    for number, (tag, member) in enumerate(value.members.items(), 1):
        rest = machine.graph.block
        if number < len(value.members):  # the last member needs no test
            yes, rest = machine.new_block(machine.graph.block), machine.new_block(machine.graph.block)
            machine.graph.block.exit = Branch(machine.graph.op(Op.EQ, value.tag, tag), yes, rest)
            machine.graph.block = yes
        ends.append((tuple(flatten(machine, member, type_)), machine.graph.block))
        machine.graph.block, machine.known = rest, known
    machine.enter(machine.meeting_of(ends), [type_])
    return machine.graph.block.parameters


def _is_free(source: Type, target: Type) -> bool:
    """Whether the conversion needs no guard and no copy, so that it is safe even for a member that is absent."""
    if isinstance(source, UnionType):
        return source == target
    if isinstance(target, UnionType):
        return any(family(member) == family(source) and _is_free(source, member) for member in target.members)
    if family(source) != family(target):
        return False
    if isinstance(source, Int) and isinstance(target, Int):
        return target.lo <= source.lo and source.hi <= target.hi
    if isinstance(source, RecordType) and isinstance(target, RecordType):
        return all(map(_is_free, source.parts, target.parts))
    if isinstance(source, SeqType) and isinstance(target, SeqType):
        return source.item == target.item and _is_free(source.length, target.length)
    return True


# Memory


def load(machine: Machine, pointer: Node, index: Whole, type_: Type, heap: Heap | None, slot: str, stride: int) -> Any:
    """Load a value of this type: the item at `index`, where items are `stride` bytes apart, or the field `slot`.

    For a field, `index` and `stride` are 0. `heap` and `slot` tell later passes which accesses may overlap. A str,
    bytes or tuple has no heap. The type must be the one that the value was stored with.
    """
    nodes, offset = [], 0
    for leaf in leaves(type_):
        nodes.append(machine.step(Op.LOAD, (pointer, index), Access(leaf, heap, slot, offset, stride), leaf))
        offset += bytes_of(leaf)
    return assemble(machine, type_, iter(nodes))


def store(
    machine: Machine,
    pointer: Node,
    index: Whole,
    nodes: list[Node],
    type_: Type,
    heap: Heap | None,
    slot: str,
    stride: int,
) -> None:
    """Store the leaves that `flatten` gave for this type. The other arguments are those of `load`."""
    offset = 0
    for leaf, node in zip(leaves(type_), nodes, strict=True):
        machine.step(Op.STORE, (pointer, index, node), Access(leaf, heap, slot, offset, stride))
        offset += bytes_of(leaf)


def allocate(machine: Machine, count: Whole, region: Region) -> Node:
    """Return a pointer to new memory for `count` items or objects."""
    return machine.step(Op.ALLOCATE, (count,), region, POINTER)


def advance(machine: Machine, pointer: Node, index: Whole, region: Region) -> Node:
    """Return the pointer, moved on by `index` items."""
    if isinstance(index, int) and not index:
        return pointer
    return machine.node(Op.ADVANCE, (pointer, index), region, POINTER)


def item_of(machine: Machine, sequence: Seq, index: Whole) -> Value:
    """Load an item, at an index that is known to have one. That of a str is a code point."""
    if sequence.item is None:
        machine.give_up("IndexError", Sequel.RAISES)
    return load(machine, sequence.pointer, index, sequence.item, None, "", stride_of(sequence.item))


def in_memory(machine: Machine, value: Value, item: Type | None) -> Seq:
    """Return a str, bytes or tuple as a sequence with this type of item. It is copied if need be."""
    if isinstance(value, Seq) and (value.item == item or value.item is None):
        return Seq(value.cls, item, value.pointer, value.length)
    if not isinstance(value, Seq | tuple):
        return _constant_text(machine, value, item)
    cls, length = (value.cls, value.length) if isinstance(value, Seq) else (tuple, len(value))
    result = Seq(cls, item, allocate(machine, length, Region(FROZEN, stride_of(item))), length)
    if isinstance(value, Seq):
        _convert_items(machine, value, result)
    else:
        for index, part in enumerate(value):
            set_item_of(machine, result, index, part)
    return result


def set_item_of(machine: Machine, sequence: Seq, index: Whole, value: Value) -> None:
    """Set an item of a str, bytes or tuple. This is allowed only while the sequence is being made."""
    assert sequence.item
    nodes = flatten(machine, value, sequence.item)
    store(machine, sequence.pointer, index, nodes, sequence.item, None, "", stride_of(sequence.item))


def _convert_items(machine: Machine, source: Seq, result: Seq) -> None:
    """Copy each item to a sequence with a wider type of item. The loop's blocks are written directly."""
    graph, length = machine.graph, machine.graph.node(source.length)
    counter, known = Int(0, length.hi + 1), machine.known
    head = machine.meeting_of([((graph.const(0),), graph.block)])
    index: Whole = machine.enter(head, [counter])[0]
    after, outer = machine.new_block(head), machine.cycle
    machine.cycle = head.cycle = Cycle(head, outer, machine.site.child(head))
    body = machine.new_block(head)
    head.exit = Branch(graph.op(Op.LT, index, length), body, after)
    graph.block = body
    set_item_of(machine, result, index, item_of(machine, source, index))
    graph.block.exit = Jump(head, (graph.op(Op.MIN, graph.op(Op.ADD, index, 1), counter.hi),))
    graph.block, machine.cycle, machine.known = after, outer, known


def _constant_text(machine: Machine, value: Value, item: Type | None) -> Seq:
    """Return a constant str or bytes, or a choice of them, as a slice of static data that has all the options."""
    texts = {atom.number: atom.value for atom in value.options()} if isinstance(value, Choice) else {}
    options = possible_constants(value)
    whole = type(options[0])().join(options)
    if item in (ASCII, BYTE):
        data = whole if isinstance(whole, bytes) else whole.encode()
    else:
        data = whole.encode("utf-32-le", "surrogatepass")
    pointer = machine.node(Op.STATIC, (), data, POINTER)
    if not isinstance(value, Choice) or len(options) == 1:
        return Seq(type(whole), item, pointer, len(whole))
    starts, start = {}, 0
    for number, text in texts.items():
        starts[number] = start
        start += len(text)
    lengths = {number: len(text) for number, text in texts.items()}
    pointer = advance(machine, pointer, look_up(machine, value.number, starts), Region(FROZEN, stride_of(item)))
    return Seq(type(whole), item, pointer, look_up(machine, value.number, lengths))


Entry = TypeVar("Entry", bound=float)


def look_up(machine: Machine, index: Node, entries: Mapping[int, Entry]) -> Node | Entry:
    """Return `entries[index]`, which must exist. The entries are all ints, all floats or all bools."""
    entry = next(iter(entries.values()))
    if all(repr(other) == repr(entry) for other in entries.values()):  # `==` would confuse 0.0 with -0.0
        return entry
    if machine.analysis.for_lanes and index.op != Op.TABLE:
        # The table may become arithmetic, which must keep its range.
        index = machine.node(Op.NARROW, (index,), CLAMPED, Leaf("int", index.lo, index.hi))
    start = 0 if 0 <= index.lo <= _MAX_PADDING else index.lo
    table = []
    for number in range(start, index.hi + 1):
        entry = entries.get(number, entry)  # a gap repeats its neighbour, which keeps the range narrow
        table.append(entry)
    found = machine.graph.op(Op.TABLE, machine.graph.op(Op.SUB, index, start), detail=tuple(table))
    result: Node | Entry = found.detail if found.is_const else found
    return result
