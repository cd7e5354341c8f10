"""Which memory each step may read and write (Andersen's points-to analysis).

An *origin* stands for all the objects that one allocation makes. A *column* is one machine value of a field, or of
each item. A *location* is a column of an origin at one constant index, or at all the other indexes. A *cell* is a
location that is known to be a single place in memory, so that facts can speak of it as of a variable.

For `party = [Hero(), Hero()]`, each `Hero()` is an origin, and `hp` is a column of both. `party[0].hp` is a cell.
`party[i].hp` may be either of two locations, so a store to it surely replaces neither.

`Pointers` first finds the *targets* of each pointer, and then gives each location a bit, so that a set of them is an
int. `effect(step)` then says what a step may read and write. It takes no account of the order of steps.

A new operation on memory must be handled in three places: `_apply_constraint` if it makes or moves a pointer,
`_places_named_by`, and `_effect`. A step with no effect goes in `_WITHOUT_EFFECT`. Until then the analysis raises
Unsupported, and the filter gets no derived stages.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, reduce
from operator import or_
from typing import NamedTuple

from reroll.compiler.derive.building import Code
from reroll.compiler.derive.facts import trusted_range
from reroll.compiler.derive.flow import loops_around
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.errors import Unsupported
from reroll.compiler.ir.blocks import HEADER, ITEM, STEPS, Cycle, Jump, Return, Unit, bytes_of
from reroll.compiler.ir.heap import Heap
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

Origin = Node | Heap  # an allocation or a constant's bytes, or the heap of a hint
Locations = int  # a set, with a bit for each location

UNUSED_LOCATION: Locations = 1  # no memory gets this bit, so a caller may give it a meaning


class Column(NamedTuple):
    slot: str
    offset: int  # in bytes, within the field or the item


_HEADER = ITEMS, _LENGTH, _CAPACITY = [Column("." + part, HEADER[part][1]) for part in ("items", "length", "capacity")]
_COPIED = Column("", 0)  # stands for the items that are copied, but that no load or store names
_WITHOUT_EFFECT = frozenset({Op.ALLOCATE, Op.GUARD, Op.SPEND, Op.ROUNDS, Op.ITEM_NOTE})


class Target(NamedTuple):
    """Where a pointer may point."""

    origin: Origin
    is_shifted: bool = False  # it may point past the first item


class Effect(NamedTuple):
    reads: Locations = 0
    writes: Locations = 0


class Pointers:
    """The analysis of one version of the program, and of the units that it still calls."""

    def __init__(self, program: Inlined) -> None:
        self._program = program
        calls = (step.detail.unit for block in program.code for step in block.steps if step.op == Op.CALL)
        called = dict.fromkeys(each for unit in dict.fromkeys(calls) for each in unit.reachable())
        codes = [program.code, *map(program.code_of, called)]
        nodes = [node for code in codes for listed in code.values() for node in listed]
        self._targets: dict[Node, set[Target]] = defaultdict(set)
        # What the pointers in each origin point to, by their column and their index. None is any index.
        self._contents: dict[Origin, dict[tuple[Column, int | None], set[Target]]] = defaultdict(dict)
        self._propagate(nodes, [pair for code in codes for pair in self._passed(code)])
        # The bit of each location, by its origin, column and constant index. None stands for all the other indexes.
        self._bits: dict[Origin, dict[Column, dict[int | None, Locations]]] = defaultdict(dict)
        self._number_locations(nodes)
        self._check_layouts(nodes)
        grown = (
            target for node in nodes if node.op == Op.GROW for target in self._loaded_targets(node.args[0], ITEMS, 0)
        )
        self._growing_origins = {target.origin for target in grown}  # items that are moved when their list grows
        self.cells: dict[Node, Locations] = {}  # those that `cell` has returned, each with its location
        self._cells_by_location: dict[Locations, Node] = {}
        hints = (node for node in nodes if node.op == Op.HINT)
        self.lasting = _union(map(self.objects_of, hints))  # the memory that is kept from seed to seed
        # A call can reach these without being passed them, since they are not made in the program's own blocks.
        self._of_callees = self._all_of(origin for origin in self._bits if origin not in program.g.homes)
        self.effect, self._effect_of_unit = cache(self._effect), cache(self._union_of_effects)

    # What points where

    def _passed(self, code: Code) -> Iterator[tuple[Node, Node]]:
        """Pairs of a node and a source whose value it may get unchanged."""
        for block, nodes in code.items():
            if isinstance(block.exit, Jump):
                yield from zip(block.exit.target.parameters, block.exit.arguments, strict=True)
            for node in nodes:
                if node.op == Op.CALL:
                    yield from zip(node.detail.unit.blocks[0].parameters, node.args, strict=True)
                elif node.op in (Op.SELECT, Op.NARROW):
                    yield from ((node, arg) for arg in node.args)
                elif node.op == Op.PART:
                    ends = (each.exit for each in self._program.code_of(node.args[0].detail.unit))
                    yield from ((node, end.values[node.detail]) for end in ends if isinstance(end, Return))

    def _propagate(self, nodes: list[Node], passed: list[tuple[Node, Node]]) -> None:
        """Spread the targets of pointers along the code, until none is added."""
        passed = [(node, source) for node, source in passed if source.kind == "pointer"]
        moves = list(filter(_moves_pointer, nodes))
        while True:
            before = self._count_targets()
            for node in moves:
                self._apply_constraint(node)
            for node, source in passed:
                self._targets[node] |= self._targets[source]
            if self._count_targets() == before:
                return

    def _count_targets(self) -> int:
        held = (targets for columns in self._contents.values() for targets in columns.values())
        return sum(map(len, self._targets.values())) + sum(map(len, held))

    def _apply_constraint(self, node: Node) -> None:
        """Add the targets that this node gives to its own value, or to the memory that it stores into."""
        if node.op in (Op.ALLOCATE, Op.STATIC, Op.HINT):
            self._targets[node].add(Target(node.detail.heap.current() if node.op == Op.HINT else node))
        elif node.op == Op.ADVANCE:
            self._targets[node] |= {Target(each.origin, True) for each in self._targets[node.args[0]]}
        elif node.op == Op.LOAD:
            self._targets[node] |= self._loaded_targets(node.args[0], column_of(node), _index(node))
        elif node.op == Op.STORE:
            for origin, is_shifted in self._targets[node.args[0]]:
                key = column_of(node), None if is_shifted else _index(node)
                self._contents[origin].setdefault(key, set()).update(self._targets[node.args[2]])
        elif node.op == Op.COPY:
            sources = [item for each in self._targets[node.args[1]] for item in self._contents[each.origin].items()]
            for origin, _ in self._targets[node.args[0]]:
                for (column, _), targets in sources:
                    self._contents[origin].setdefault((column, None), set()).update(targets)
        elif node.op not in (Op.NULL, Op.SELECT, Op.NARROW, Op.PART):
            raise Unsupported(f"deriving stages from `{node.op}`", "")

    def _loaded_targets(self, pointer: Node, column: Column, index: int | None) -> set[Target]:
        """The targets of the pointers that a load through `pointer` may give."""
        found: set[Target] = set()
        for origin, is_shifted in self._targets[pointer]:
            for (other, at), targets in self._contents[origin].items():
                if other == column and (is_shifted or index is None or at in (None, index)):
                    found |= targets
        return found

    # Locations

    def _number_locations(self, nodes: list[Node]) -> None:
        """Give a bit to each location that the code names."""
        bit = UNUSED_LOCATION
        for node in nodes:
            for pointer, column, index in _places_named_by(node):
                for origin, _ in self._targets[pointer]:
                    bits = self._bits[origin].setdefault(column, {})
                    for at in {None, index} - bits.keys():
                        bit <<= 1
                        bits[at] = bit

    def _check_layouts(self, nodes: list[Node]) -> None:
        """Locations are told apart by their indexes and offsets, so no memory may be seen in two ways."""
        layouts: dict[tuple[Origin, Column], tuple[int, int]] = {}
        for node in (node for node in nodes if node.op in (Op.LOAD, Op.STORE)):
            layout = node.detail.stride, bytes_of(node.detail.leaf)
            for origin, _ in self._targets[node.args[0]]:
                if layouts.setdefault((origin, column_of(node)), layout) != layout:
                    raise Unsupported("deriving stages from memory with two layouts", "")

    def _locations_at(self, pointer: Node, column: Column, index: Node | int) -> Locations:
        """The locations that an access may mean. An index that varies may be any in its range."""
        lo, hi = (index, index) if isinstance(index, int) else trusted_range(index)
        is_constant = isinstance(index, int) or index.is_const
        found = 0
        for origin, is_shifted in self._targets[pointer]:
            bits = self._bits[origin][column]
            if is_constant and not is_shifted:
                found |= bits[int(lo)]
            else:
                found |= _union(bit for at, bit in bits.items() if is_shifted or at is None or lo <= at <= hi)
        return found

    def _all_of(self, origins: Iterable[Origin]) -> Locations:
        return _union(bit for origin in origins for bits in self._bits[origin].values() for bit in bits.values())

    def objects_of(self, pointer: Node) -> Locations:
        """All the locations in the objects that the pointer may point to."""
        return self._all_of(target.origin for target in self._targets[pointer])

    def value_of(self, access: Node) -> Locations:
        """The locations that describe the same value as a load's does: a union's tag, a list's length, or a flag."""
        name, found = _value_name(column_of(access)), 0
        for origin, _ in self._targets[access.args[0]]:
            for column, bits in self._bits[origin].items():
                found |= _union(bits.values()) if _value_name(column) == name else 0
        return found

    def _effect(self, step: Node) -> Effect:
        """What the step may read and write. A call is limited to the memory that its arguments lead to, and its own."""
        if step.op == Op.CALL:
            reach, whole = self.reach(step.args) | self._of_callees, self._effect_of_unit(step.detail.unit)
            return Effect(whole.reads & reach, whole.writes & reach)
        if step.op in (Op.LOAD, Op.STORE):
            locations = self._locations_at(step.args[0], column_of(step), step.args[1])
            return Effect(reads=locations) if step.op == Op.LOAD else Effect(writes=locations)
        if step.op == Op.GROW:  # the items keep their origin
            items, length, capacity = (self._locations_at(step.args[0], column, 0) for column in _HEADER)
            return Effect(items | length | capacity, items | capacity)
        if step.op in (Op.ZERO, Op.COPY):
            return Effect(self.objects_of(step.args[1]), self.objects_of(step.args[0]))
        if step.op in STEPS and step.op not in _WITHOUT_EFFECT:
            raise Unsupported(f"deriving stages from `{step.op}`", "")
        return Effect()

    def _union_of_effects(self, unit: Unit) -> Effect:
        blocks = (block for each in unit.reachable() for block in self._program.code_of(each))
        return self.effect_of(step for block in blocks for step in block.steps if step.op != Op.CALL)

    def effect_of(self, steps: Iterable[Node]) -> Effect:
        effects = list(map(self.effect, steps))
        return Effect(_union(each.reads for each in effects), _union(each.writes for each in effects))

    @cached_property
    def written_in(self) -> dict[Cycle | None, Locations]:
        """What each loop may write to."""
        written: dict[Cycle | None, Locations] = defaultdict(int)
        for block in self._program.code:
            for cycle in loops_around(block):
                written[cycle] |= self.effect_of(block.steps).writes
        return written

    def reach(self, pointers: Iterable[Node]) -> Locations:
        """All the locations that can be reached from the pointers."""
        pending = [target.origin for pointer in pointers for target in self._targets[pointer]]
        seen = set(pending)
        while pending:
            found = {target.origin for held in self._contents[pending.pop()].values() for target in held} - seen
            pending += found
            seen |= found
        return self._all_of(seen)

    # Cells

    def allocation_of(self, pointer: Node) -> Node | None:
        """The allocation to whose latest object the pointer surely points, if there is one.

        If the allocation is in a loop, a pointer that was loaded or passed on may be to an earlier round's object. So
        then only the ALLOCATE node itself qualifies.
        """
        if len(self._targets[pointer]) != 1:
            return None
        ((origin, is_shifted),) = self._targets[pointer]
        if not isinstance(origin, Node) or origin.op != Op.ALLOCATE or is_shifted:
            return None
        return origin if pointer is origin or self._is_made_once(origin) else None

    def cell(self, access: Node) -> Node | None:
        """The one place that a load or a store surely means, as a load that is in no block.

        If its allocation is in a loop, that is the place in the latest object.

        The same place always gives the same node, which is also recorded in `cells`. There is no cell at an index that
        varies, nor among the items of a list that grows, since those may move.
        """
        pointer, origin = access.args[0], self.allocation_of(access.args[0])
        if origin is None or origin in self._growing_origins or _index(access) is None:
            return None
        location, leaf = self._locations_at(pointer, column_of(access), access.args[1]), access.detail.leaf
        if location not in self._cells_by_location:
            cell = self._program.g.new(Op.LOAD, (origin, access.args[1]), access.detail, *leaf, uniform=False)
            self._cells_by_location[location], self.cells[cell] = cell, location
        return self._cells_by_location[location]

    def replaced_by(self, step: Node) -> Locations:
        """The locations whose old values are surely gone after the step.

        An allocation in a loop has none, since its location also stands for the objects of earlier rounds.
        """
        cell = self.cell(step) if step.op == Op.STORE else None
        return self.cells[cell] if cell and self._is_made_once(cell.args[0]) else 0

    def _is_made_once(self, allocation: Node) -> bool:
        home = self._program.g.homes.get(allocation)
        return home is not None and home.cycle is None


def _union(sets: Iterable[Locations]) -> Locations:
    return reduce(or_, sets, 0)


def _moves_pointer(node: Node) -> bool:
    if node.op == Op.STORE:
        return node.args[2].kind == "pointer"
    return node.op == Op.COPY or node.kind == "pointer"


def _places_named_by(node: Node) -> list[tuple[Node, Column, int | None]]:
    """The pointer, the column and the constant index, if any, of each place that the node reads or writes."""
    if node.op in (Op.LOAD, Op.STORE):
        return [(node.args[0], column_of(node), _index(node))]
    if node.op == Op.GROW:
        return [(node.args[0], column, 0) for column in _HEADER]
    if node.op == Op.COPY:
        return [(pointer, _COPIED, None) for pointer in node.args[:2]]
    return []


def column_of(access: Node) -> Column:
    """The items of a tuple or a string have no slot. They count as a list's, since they may have been one."""
    return Column(access.detail.slot or ITEM, access.detail.offset)


def _value_name(column: Column) -> str:
    """The same name for all the columns of one value. The slot `hp?` is the flag that says whether `hp` is set."""
    return "header" if column in _HEADER else column.slot.rstrip("?")


def _index(access: Node) -> int | None:
    return access.args[1].detail if access.args[1].is_const else None
