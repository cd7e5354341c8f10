"""Memory as nodes (scalar replacement).

Each allocation that runs makes an `Object`, and each of its cells holds a node. A varying index selects among cells. An
object that is too long for that is *stored*: its numbers are in arrays, of which each lane has its own copy.

A *column* is one leaf of all the items, or of one field. A list of pairs of 4-byte ints has the columns (".item", 0)
and (".item", 4), and a *cell* is a column with an index. Each path has cells of its own, and the walker selects among
them where paths meet, so a write to a cell ignores the path. Arrays are shared, so a store to one is masked by it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from reroll.compiler.errors import Unsupported
from reroll.compiler.ir.blocks import ITEM, Access, Region
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Array, Kind, Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Leaf
from reroll.compiler.vectorise.lanes import Lanes, Path, shared_length

MAX_ROWS = 16384  # of a stored object; a lane whose list grows past this is undecided
MAX_CHOICES = 256  # of the cells that hold pointers, among which one index may select
MAX_COPIED = 1024  # items of a copy whose place or length varies, each of which takes code of its own
_ADDRESS_BITS = 32  # of the offset, in an address
_LOAD_REQUESTS, _STORE_REQUESTS = 4, 10  # what they count for in unrolling, since LLVM makes code for each lane

_MAX_CONSTANT_ROWS = 4 * MAX_ROWS  # an object of constant size may be larger, since none of its room is a guess
_CELLS_A_STEP = 8  # looking at this many cells counts as one step of the budget

Column = tuple[str, int]  # a slot, and an offset in bytes within the item or the field


class Restart(Exception):
    """An object has proved too long for registers. Its site is now noted as stored, so vectorising must begin again."""


@dataclass(eq=False)
class Object:
    """One allocation. Its contents are in the `Heap`, or in its arrays if it is stored."""

    number: int  # in order of allocation; below 0 for a constant
    site: Hashable = None  # where it is made, which is the same after a restart
    extent: int = 0  # the most items that it can have
    is_stored: bool = False
    path: Path = ()  # no lane off this path can reach it
    data: bytes | None = None  # if it is a constant
    kinds: dict[Column, Kind] = field(default_factory=dict)  # of each column that has been written
    arrays: dict[Column, Array] = field(default_factory=dict)  # for each column of numbers, if it is stored


STALE = Object(0)  # stands for any object that an earlier round of a rolled loop has made


class Pointer(NamedTuple):
    """A pointer that may differ between lanes. With no targets it is null."""

    targets: tuple[Object, ...]
    which: Node  # the `Object.number` of each lane's target
    offset: Node  # in items


Value = Node | Pointer
Cells = dict[tuple[Column, int], Value]  # one that is missing has not been written
Heap = dict[Object, Cells]
Join = Callable[[Node, Node], Node]


def merged(a: Value, b: Value, join: Join) -> Value:
    """One value for two that meet, with `join` combining their nodes."""
    if isinstance(a, Node):
        assert isinstance(b, Node)
        return join(a, b)
    assert isinstance(b, Pointer)
    if not a.targets or not b.targets:  # a null pointer is only a filler
        return a if a.targets else b
    return Pointer(tuple(dict.fromkeys(a.targets + b.targets)), join(a.which, b.which), join(a.offset, b.offset))


def mapped(value: Value, function: Callable[[Node], Node]) -> Value:
    if isinstance(value, Node):
        return function(value)
    return Pointer(value.targets, function(value.which), function(value.offset))


def selected(g: Graph, condition: Node, yes: Value, no: Value) -> Value:
    """Return `yes if condition else no`, for nodes or pointers."""
    if condition.is_const or yes is no:
        return yes if condition is g.true else no
    if yes in g.fillers or no in g.fillers:
        return no if yes in g.fillers else yes
    return merged(yes, no, lambda a, b: a if a is b else g.op(Op.SELECT, condition, a, b))


def selected_heap(g: Graph, condition: Node, yes: Heap, no: Heap) -> Heap:
    """Return the heap in which each cell is selected from the two. Only cells that differ get a select."""
    heap = no | yes
    for target, other in no.items():
        if (own := heap[target]) is not other:
            heap[target] = cells = other | own
            for cell in sorted(cell for cell, _ in own.items() - other.items() if cell in other):
                cells[cell] = selected(g, condition, own[cell], other[cell])
    return heap


class Memory:
    """The objects of one walk. No method checks an index, since the blocks have guards for that."""

    def __init__(self, lanes: Lanes, stored_sites: set[Hashable], max_in_registers: int) -> None:
        self._lanes, self.g = lanes, lanes.g
        self._stored_sites, self._max_in_registers = stored_sites, max_in_registers
        self._heap: Heap = {}
        self._unshared: set[Object] = set()  # copy on write: the objects whose cells no other heap has
        self.versions: dict[Array, Node] = {}  # these never fork: stores are masked by the path instead
        self.owners: dict[Array, Object] = {}
        self.objects: list[Object] = [STALE]
        self._constants: dict[bytes, Object] = {}
        self.work = 0  # cells that were looked at
        self.null = Pointer((), self.g.const(0), self.g.const(0))

    @property
    def heap(self) -> Heap:
        """A snapshot of the cells on the current path. Later writes change neither it nor a heap that has been set."""
        self._unshared = set()
        return dict(self._heap)

    @heap.setter
    def heap(self, heap: Heap) -> None:
        self._heap, self._unshared = dict(heap), set()

    def pointer_to(self, target: Object) -> Pointer:
        return Pointer((target,), self.g.const(target.number), self.g.const(0))

    def allocate(self, site: Hashable, count: Node) -> Pointer:
        path = () if self._lanes.loop else self._lanes.path  # lanes that have left a loop keep what it made
        target = Object(len(self.objects), site, 0, site in self._stored_sites, path)
        self.objects.append(target)
        self._heap[target] = {}
        pointer = self.pointer_to(target)
        self.grow(pointer, count)
        return pointer

    def constant(self, data: bytes) -> Pointer:
        return self.pointer_to(self._constants.setdefault(data, Object(-1 - len(self._constants), data=data)))

    def grow(self, pointer: Pointer, count: Node) -> None:
        """Let the objects behind the pointer hold `count` items. Lanes that need more than `MAX_ROWS` are undecided."""
        most = count.hi if count.is_const and count.hi <= _MAX_CONSTANT_ROWS else min(count.hi, MAX_ROWS)
        self._lanes.require(self.g.op(Op.LE, count, most))
        for target, _ in self._targets(pointer):
            target.extent = max(target.extent, most)

    def address(self, pointer: Pointer) -> Node:
        """A number that tells objects apart. Those of different rounds of a rolled loop never meet."""
        list(self._targets(pointer))  # which refuses a pointer that may be stale
        return self.g.op(Op.ADD, self.g.op(Op.SHL, pointer.which, _ADDRESS_BITS), pointer.offset)

    def _targets(self, pointer: Pointer) -> Iterator[tuple[Object, Node]]:
        """Yield each object that the pointer may point to, with the condition under which it does."""
        for target in pointer.targets:
            is_it = self.g.true if len(pointer.targets) == 1 else self.g.op(Op.EQ, pointer.which, target.number)
            if is_it is not self.g.false:
                if target is STALE:
                    raise Unsupported("a long loop that keeps new objects", "change them in place, or use tuples")
                yield target, is_it

    def _index(self, pointer: Pointer, index: Node) -> Node:
        return index if pointer.offset is self.null.offset else self.g.op(Op.ADD, pointer.offset, index)

    # Loading

    def load(self, pointer: Pointer, index: Node, access: Access) -> Value:
        result = None
        index = self._index(pointer, index)
        for target, is_it in self._targets(pointer):
            if (value := self._read(target, _column(access), index, access.stride)) is not None:
                result = value if result is None else selected(self.g, is_it, value, result)
        return self._filler(access.leaf) if result is None else result

    def _filler(self, leaf: Leaf) -> Value:
        """What stands for a cell that was never written, which no lane that matters reads."""
        return self.null if leaf.kind == "pointer" else self.g.const(leaf.simplest)

    def _read(self, target: Object, column: Column, index: Node, stride: int) -> Value | None:
        """Return one item of one object's column, or None if nothing has been written where the index can point.

        A varying index becomes a look-up if more than two cells are all constants, and otherwise a chain of selects.
        """
        if target.data is not None:
            return self._read_constant(target.data, index, stride)
        if column in target.arrays:
            return self._read_row(target, column, index)
        cells = self._heap.get(target, {})
        if index.is_const:
            return cells.get((column, index.constant))
        present = {at: cells[column, at] for at in self._places(target, index) if (column, at) in cells}
        if not present:
            return None
        entries = {at: value.constant for at, value in present.items() if isinstance(value, Node) and value.is_const}
        if len(entries) == len(present) > 2:
            return self._table(index, entries)
        self._check_choices(target, column, len(present))
        _, result = present.popitem()
        for at, value in reversed(present.items()):
            result = selected(self.g, self.g.op(Op.EQ, index, at), value, result)
        return result

    def _places(self, target: Object, index: Node) -> range:
        """Return the indexes that the node may have within the object, and charge the budget for looking at them."""
        places = range(max(index.lo, 0), min(index.hi + 1, target.extent))
        self.work += len(places) // _CELLS_A_STEP
        return places

    def _read_constant(self, data: bytes, index: Node, stride: int) -> Node | None:
        places = range(max(index.lo, 0), min(index.hi + 1, len(data) // stride))
        entries = {at: int.from_bytes(data[at * stride : (at + 1) * stride], "little") for at in places}
        return self._table(index, entries) if entries else None

    def _table(self, index: Node, entries: Mapping[int, int | float]) -> Node:
        """Return a look-up of the constants. No lane that matters has an index with no entry."""
        first, last = min(entries), max(entries)
        table = tuple(entries.get(at, entries[last]) for at in range(first, last + 1))
        return self.g.op(Op.TABLE, self.g.op(Op.SUB, self.g.clamp(index, first, last), first), detail=table)

    def _check_choices(self, target: Object, column: Column, count: int) -> None:
        """Refuse an index that selects among too many pointers. For too many numbers, restart with them stored."""
        if target.kinds[column] == "pointer":
            if count > MAX_CHOICES:
                raise Unsupported("a long list of objects or lists", "keep tuples of numbers in it")
        elif count > self._max_in_registers:
            self._stored_sites.add(target.site)
            raise Restart

    def _read_row(self, target: Object, column: Column, index: Node) -> Node | None:
        if target.arrays[column] not in self.versions:
            return None
        number = self.load_row(target.arrays[column], self.g.clamp(index, 0, target.extent - 1))
        return self.g.op(Op.EQ, number, 1) if target.kinds[column] == "bool" else number

    def load_row(self, array: Array, row: Node) -> Node:
        """The number in a row of each lane's own array. Something must have been stored in that array."""
        version = self.versions[array]
        self.g.requests += _LOAD_REQUESTS
        return self.g.new(Op.LOAD, (version, row), array, version.kind, version.lo, version.hi, uniform=False)

    # Storing

    def store(self, pointer: Pointer, index: Node, value: Value, access: Access) -> None:
        for target, is_it in self._targets(pointer):
            self._write(target, _column(access), self._index(pointer, index), value, is_it)

    def _write(self, target: Object, column: Column, index: Node, value: Value, wanted: Node) -> None:
        """Write one item of one object's column, in the lanes where `wanted` holds."""
        if wanted is self.g.false or index.lo >= target.extent or index.hi < 0:
            return
        target.kinds[column] = value.kind if isinstance(value, Node) else "pointer"
        if target.is_stored and isinstance(value, Node):
            self._write_row(target, column, index, value, wanted)
            return
        if target not in self._unshared:  # a snapshot may hold these cells, so they are copied before they change
            self._heap[target] = dict(self._heap.get(target, ()))
            self._unshared.add(target)
        cells = self._heap[target]
        places = self._places(target, index)
        self._check_choices(target, column, len(places))
        for at in places:
            is_here = wanted if len(places) == 1 else self.g.op(Op.AND, wanted, self.g.op(Op.EQ, index, at))
            cells[column, at] = selected(self.g, is_here, value, cells.get((column, at), value))

    def _write_row(self, target: Object, column: Column, index: Node, value: Node, wanted: Node) -> None:
        if column not in target.arrays:
            target.arrays[column] = array = Array()
            self.owners[array] = target
        if value.kind == "bool":
            value = self.g.op(Op.FLAG, value)
        elif value.kind == "int":
            value = self._lanes.confine(value, *((0, 2**64 - 1) if value.lo >= 0 else (-(2**63), 2**63 - 1)))
        path = self._lanes.path
        # Lanes off the object's own path never read it, so the mask needs only the conditions that came after that.
        settled = 0 if self._lanes.loop else shared_length(path, target.path)
        mask = self.g.all(*path[settled:], wanted)
        self.store_row(target.arrays[column], self.g.clamp(index, 0, target.extent - 1), value, mask)

    def store_row(self, array: Array, row: Node, value: Node, mask: Node | None = None) -> None:
        """Put a number in a row of each lane's own array, in the lanes of the mask, or else in those that are here."""
        version = self.versions.get(array) or self.first_version(array, value)
        lo, hi = min(version.lo, value.lo), max(version.hi, value.hi)
        args = (version, row, value, mask or self.g.all(*self._lanes.path))
        self.g.requests += _STORE_REQUESTS
        self.versions[array] = self.g.new(
            Op.STORE, args, array, value.kind, lo, hi, uniform=False, loop=self._lanes.loop
        )

    def first_version(self, array: Array, like: Node) -> Node:
        """Return an array's version before any store. Its contents mean nothing, so it takes the range of `like`."""
        return self.g.new(Op.ARRAY, (), array, like.kind, like.lo, like.hi, uniform=False)

    def zero(self, pointer: Pointer, count: Node) -> None:
        """Set the first `count` items of a new block of ints to 0."""
        (target,) = pointer.targets
        for at in range(_checked_count(count.hi)):
            self._write(target, (ITEM, 0), self.g.const(at), self.g.const(0), self.g.true)

    def copy(self, to: Pointer, source: Pointer, count: Node, region: Region) -> None:
        """Copy items, or an object's fields. The two may overlap, so all are read before any is written.

        The offsets and the count may vary. So each item that the copy might write is taken in turn: item `at` of the
        target gets item `at + distance` of the source, in the lanes where `at` is within the copied stretch.
        """
        g = self.g
        writes = []
        distance = g.op(Op.SUB, source.offset, to.offset)
        for target, is_target in self._targets(to):
            places = range(max(to.offset.lo, 0), min(to.offset.hi + count.hi, target.extent))
            if not (count.is_const and to.offset.is_const and source.offset.is_const):
                _checked_count(len(places))
            self.work += len(places)
            for at in places:
                is_wanted = g.all(
                    is_target, g.op(Op.LE, to.offset, at), g.op(Op.LT, at, g.op(Op.ADD, to.offset, count))
                )
                for origin, is_origin in self._targets(source):
                    for column in [(ITEM, 0)] if origin.data is not None else origin.kinds:
                        value = self._read(origin, column, g.op(Op.ADD, distance, at), region.stride or 0)
                        if value is not None:
                            writes.append((target, column, g.const(at), value, g.op(Op.AND, is_wanted, is_origin)))
        for write in writes:
            self._write(*write)


def _column(access: Access) -> Column:
    return access.slot or ITEM, access.offset  # a tuple or a string may have taken over a list's items


def _checked_count(count: int) -> int:
    if count > MAX_COPIED:
        raise Unsupported("moving so many items of a list or a string", "keep it short")
    return count
