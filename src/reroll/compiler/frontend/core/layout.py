"""Converting between values and the machine values, or *leaves*, that hold them.

Only leaves can be passed to a block or a unit, or kept in memory. `type_of` gives a value's type, `flatten` gives its
leaves in that type or in any wider one, and `assemble` makes a value of the leaves again. A part that is the same for
every value of the type takes no leaf: `(x, 5)` has one, and a constant has none.

| Value (see `symbols`, `values`)    | Type (see `ir.types`) | Leaves                                     |
| a number or a `Node`               | Int, Bool, Float      | the number                                 |
| a `Choice`, or any other constant  | Atoms                 | the atom's number                          |
| a `Ref`                            | Pointer               | the pointer                                |
| a tuple or a `Record`              | RecordType            | those of each part                         |
| a `Seq`                            | SeqType               | the pointer, then the length               |
| a `Union`                          | UnionType             | the tag, then those of every member        |

A `RecordType`'s form is the tuple's class, or else `Record.form`. A `Virtual` value has no type until `Machine.solid`
has made it one of the above (rule 4 in `machine`).

To add an immutable kind of value with a fixed number of parts, make it a `Record` with a form of its own, as a range
is. Nothing here then changes, and only the operations that take it need to learn the form. A kind that needs a new
class of type must be added to all of these: `type_of`, `assemble`, `constant_of`, `flatten` and `_converts_freely`
here; `family`, `_join_alike`, `leaves`, `parts_of` and `describe` in `ir.types`; `widening.map_scalars`; and
`values.model_class`.

The file has four sections: types and open ranges, leaves, memory, and tables of constants.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, assert_never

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
# The largest int that a variable or an argument can hold. A product of two still fits `backend.unit_text.MAX_INT_BITS`.
MAX_INT = 2**1000
FROZEN = Heap(tuple)  # the heap of the items of every str, bytes and tuple that is made in place
FROZEN.is_frozen = True

_MAX_PADDING = 64  # unused entries at the start of a table, which save a subtraction from the index


# Types and open ranges
#
# An int's range is *open* if it is only a limit on a number that keeps growing (see `types.Int`). Whether a computed
# number is open too is a guess, which steers widening and the choice of tables but never changes a result.
#
# Say that `count` is open, from 0 to 2**30. Its *likely* range is then 0 to 2**10. That of `3 * count + 1` ends near
# 3,000, which is far below its real range, so it is open too. That of `count + draw`, for a draw of 32 bits, is as wide
# as the draw's, so it is not.

_MIN_OPEN_SIZE = 2**28  # a smaller range is never open, since it is well below the lowest of `widening.LIMITS`
_HEADROOM_BITS = 20  # an open number's likely range is its real one, shifted right by this
_OPEN_BITS = 10  # a number is open if its likely range is this many bits smaller than its real one, as in `types.join`
_MAX_GUESSED_NODES = 200  # bounds the time that one guess takes
_FLOAT_TO_INT_LIMIT = 2**62  # the limit at which `numbers.to_int` holds a float that nothing else bounds
_FILLS_RANGE = "wraps"  # the detail of a NARROW whose number is not open, whatever it is computed from


def type_of(machine: Machine, value: Value) -> Type:
    """Return the narrowest type that holds the value. Any object of a class that is not named here is a constant.

    A value that has no type is refused: a virtual one, or a slice whose bounds depend on the seed.
    """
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
    if size < _MIN_OPEN_SIZE:
        return Int(node.lo, node.hi)
    likely = _likely_range(machine, node, found={})
    likely_size = max(-likely.lo, likely.hi)
    is_open = (likely_size << _OPEN_BITS) <= size
    return Int(max(node.lo, -MAX_INT), min(node.hi, MAX_INT), is_open)


def with_full_range_if_open(machine: Machine, node: Node, most: int) -> Node:
    """Return `with_full_range` of a number that is open, and any other number as it is.

    This is for `h = (h * 31 + c) & 0xFFFFFFFF`. While the type of `h` is still growing it looks like a counter, and
    would be held at a counter's limit. But a hash soon takes every value that its mask allows.
    """
    type_ = _type_of_node(machine, node)
    if isinstance(type_, Int) and type_.is_open:
        return with_full_range(machine, node, most)
    return node


def with_full_range(machine: Machine, node: Node, most: int) -> Node:
    """Return the number, which must be from 0 to `most`, with that whole range and marked as not open."""
    return machine.node(Op.NARROW, (node,), _FILLS_RANGE, Leaf("int", 0, most))


class _Range(NamedTuple):
    """A likely range, with the fields of a `Node` that `ops.range_of` reads."""

    lo: int
    hi: int
    kind: str = "int"


_GROWING = frozenset({Op.ADD, Op.SUB, Op.MUL, Op.OR, Op.XOR, Op.SHL, Op.SHR, Op.DIV, Op.MIN, Op.MAX, Op.ABS})


def _likely_range(machine: Machine, node: Node, found: dict[Node, Node | _Range]) -> Node | _Range:
    """Return the node's likely range, if all open numbers stay far below their limits. `found` is the memo."""
    if max(-node.lo, node.hi) < _MIN_OPEN_SIZE or len(found) > _MAX_GUESSED_NODES:
        return node
    if node in found:
        return found[node]
    found[node] = node  # unless a case below applies, the number is taken to fill its real range
    if _is_held_at_a_limit(machine, node):
        found[node] = _Range(node.lo >> _HEADROOM_BITS, node.hi >> _HEADROOM_BITS)
    elif node.op == Op.NARROW and node.detail != _FILLS_RANGE:
        inner = _likely_range(machine, node.args[0], found)
        lo, hi = (min(max(end, node.lo), node.hi) for end in (inner.lo, inner.hi))  # clamped to the node's own range
        found[node] = _Range(lo, hi)
    elif node.op == Op.SELECT:
        yes, no = (_likely_range(machine, arm, found) for arm in node.args[1:])
        found[node] = _Range(min(yes.lo, no.lo), max(yes.hi, no.hi))
    elif node.op in _GROWING:
        args: Any = tuple(_likely_range(machine, arg, found) for arg in node.args)  # these stand in for nodes
        divides_by_zero = node.op == Op.DIV and args[1].lo == args[1].hi == 0
        if not divides_by_zero:
            found[node] = _Range(*ops.range_of(node.op, "int", args, None))
    return found[node]


def _is_held_at_a_limit(machine: Machine, node: Node) -> bool:
    """Whether the node's range comes straight from one of the compiler's limits, and not from the program."""
    if node in machine.analysis.open_nodes:
        return True
    if node.op in ops.TO_INT:
        return bool(node.hi >= _FLOAT_TO_INT_LIMIT)
    return node.op == Op.SHL and node.args[1].hi >= machine.longest_shift


# Leaves


def assemble(machine: Machine, type_: Type, nodes: Iterator[Node]) -> Value:
    """Build a value of this type from the next leaves in `nodes`. They come in the order that `types.leaves` gives."""
    if isinstance(type_, Int | Bool):
        return _assemble_int(machine, type_, nodes)
    if isinstance(type_, Float):
        return next(nodes) if type_.constant is None else float.fromhex(type_.constant)
    if isinstance(type_, Atoms):
        return Choice(next(nodes), type_) if len(type_.options) > 1 else next(iter(type_.options)).value
    if isinstance(type_, Pointer):
        return Ref(type_.heap, next(nodes))
    if isinstance(type_, SeqType):
        return Seq(type_.cls, type_.item, next(nodes), _assemble_int(machine, type_.length, nodes))
    if isinstance(type_, UnionType):
        return Union(next(nodes), {tag: assemble(machine, member, nodes) for tag, member in enumerate(type_.members)})
    if isinstance(type_, RecordType):
        return _record(type_, tuple(assemble(machine, part, nodes) for part in type_.parts))
    assert_never(type_)


def _assemble_int(machine: Machine, type_: Int | Bool, nodes: Iterator[Node]) -> Whole:
    if type_.lo == type_.hi:
        return type_.lo
    node = next(nodes)
    if isinstance(type_, Int) and type_.is_open:
        machine.analysis.open_nodes.add(node)  # since a node itself has only a range
    return node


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
    """Return the leaves that hold the value in this type. This may add guards and blocks to the current path.

    The type must be a join of the value's own type with others, or a widening of that. So it tells which class `value`
    has, and None, the type of an empty slot, is never right. Only an int may fail to fit, since widening stops at a
    limit, and it then gets a guard.
    """
    assert type_
    if isinstance(value, Union):
        return _flatten_union(machine, value, type_)
    if isinstance(type_, UnionType):
        tag = _tag_for(machine, value, type_)
        tag_node = machine.graph.const(tag)
        return _with_fillers(machine, type_, tag_node, {tag: flatten(machine, value, type_.members[tag])})
    if isinstance(type_, Int):
        sequel = Sequel.WIDER_NUMBER if type_.is_open else None
        node = machine.confine(machine.graph.node(value), type_.lo, type_.hi, sequel=sequel)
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
    if isinstance(type_, RecordType):
        parts = value.parts if isinstance(value, Record) else value
        return list(flatten_all(machine, parts, type_.parts))
    assert_never(type_)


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
    new_tags = {tag: _tag_for(machine, member, type_) for tag, member in value.members.items()}
    new_types = {tag: members(type_)[new_tag] for tag, new_tag in new_tags.items()}
    are_free = all(_converts_freely(type_of(machine, member), new_types[tag]) for tag, member in value.members.items())
    stay_apart = len(set(new_tags.values())) == len(new_tags)  # tuples of two lengths may both go in one sequence
    if not (are_free and stay_apart and isinstance(type_, UnionType)):
        return _flatten_by_branches(machine, value, type_)
    any_new_tag = min(new_tags.values())  # for the old tags that this path has ruled out
    renumbering = tuple(new_tags.get(tag, any_new_tag) for tag in range(value.tag.hi + 1))
    present = {new_tags[tag]: flatten(machine, member, new_types[tag]) for tag, member in value.members.items()}
    return _with_fillers(machine, type_, machine.graph.op(Op.TABLE, value.tag, detail=renumbering), present)


def _flatten_by_branches(machine: Machine, value: Union, type_: Type) -> list[Node]:
    """Flatten each member of a union on a path of its own, and return the leaves where those paths meet.

    `Machine.switch` would join its results by calling `flatten` again, so the blocks are written by hand. Flattening
    changes two parts of the path, and both are set back for each member: the current block, and `machine.known`, to
    which a guard adds facts that hold only behind that guard.
    """
    known_before = machine.known
    ends = []
    for number, (tag, member) in enumerate(value.members.items(), 1):
        rest = machine.graph.block
        if number < len(value.members):  # the last member needs no test
            yes = machine.new_block(machine.graph.block)
            rest = machine.new_block(machine.graph.block)
            machine.graph.block.exit = Branch(machine.graph.op(Op.EQ, value.tag, tag), yes, rest)
            machine.graph.block = yes
        nodes = tuple(flatten(machine, member, type_))
        ends.append((nodes, machine.graph.block))
        machine.graph.block = rest
        machine.known = known_before
    machine.enter(machine.meeting_of(ends), [type_])
    return machine.graph.block.parameters


def _converts_freely(source: Type, target: Type) -> bool:
    """Whether the conversion needs no guard and no copy, so that it is safe even for a member that is absent."""
    if isinstance(source, UnionType):
        return source == target
    if isinstance(target, UnionType):
        return any(family(member) == family(source) and _converts_freely(source, member) for member in target.members)
    if family(source) != family(target):
        return False
    if isinstance(source, Int) and isinstance(target, Int):
        return target.lo <= source.lo and source.hi <= target.hi
    if isinstance(source, RecordType) and isinstance(target, RecordType):
        return all(map(_converts_freely, source.parts, target.parts))
    if isinstance(source, SeqType) and isinstance(target, SeqType):
        return source.item == target.item and _converts_freely(source.length, target.length)
    assert isinstance(source, Bool | Float | Atoms | Pointer)  # `flatten` passes their leaves on unchecked
    return True


# Memory


def load(machine: Machine, pointer: Node, index: Whole, type_: Type, heap: Heap | None, slot: str, stride: int) -> Any:
    """Load a value of this type: the item at `index`, where items are `stride` bytes apart, or the field `slot`.

    For a field, `index` and `stride` are 0. `heap` and `slot` tell later passes which accesses may overlap. A str,
    bytes or tuple has no heap. The type must be the one that the value was stored with.
    """
    nodes = []
    offset = 0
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
    return load(machine, sequence.pointer, index, sequence.item, heap=None, slot="", stride=stride_of(sequence.item))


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
    store(machine, sequence.pointer, index, nodes, sequence.item, heap=None, slot="", stride=stride_of(sequence.item))


def _convert_items(machine: Machine, source: Seq, result: Seq) -> None:
    """Copy each item to a sequence with a wider type of item.

    `loops.repeat` is built on this file, so the loop's blocks are written by hand. A new block belongs to the loop in
    `machine.cycle`, which is therefore set only while the body is made. The body may never run, so the facts that it
    adds to `machine.known` are dropped afterwards.
    """
    graph = machine.graph
    known_before = machine.known
    outer_cycle = machine.cycle
    length = graph.node(source.length)
    counter = Int(0, length.hi + 1)
    head = machine.meeting_of([((graph.const(0),), graph.block)])
    index: Whole = machine.enter(head, [counter])[0]
    after = machine.new_block(head)
    machine.cycle = head.cycle = Cycle(head, outer_cycle, machine.site.child(head))
    body = machine.new_block(head)
    head.exit = Branch(graph.op(Op.LT, index, length), body, after)
    graph.block = body
    set_item_of(machine, result, index, item_of(machine, source, index))
    following = graph.op(Op.MIN, graph.op(Op.ADD, index, 1), counter.hi)  # the MIN only keeps it within its type
    graph.block.exit = Jump(head, (following,))
    graph.block = after
    machine.cycle = outer_cycle
    machine.known = known_before


def _constant_text(machine: Machine, value: Value, item: Type | None) -> Seq:
    """Return a constant str or bytes, or a choice of them, as a slice of static data that has all the options.

    For a choice of "red" and "green", the data is "redgreen", and two tables give the starts 0, 3 and the lengths 3, 5.
    """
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
    starts = {}
    start = 0
    for number, text in texts.items():
        starts[number] = start
        start += len(text)
    lengths = {number: len(text) for number, text in texts.items()}
    pointer = advance(machine, pointer, look_up(machine, value.number, starts), Region(FROZEN, stride_of(item)))
    return Seq(type(whole), item, pointer, look_up(machine, value.number, lengths))


# Tables of constants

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
