"""Partial evaluation: a copier that works out all that it can from the constants and the ranges in its copy.

It simplifies arithmetic again, narrows a number that a branch compares with a constant, passes stored values straight
to their loads, and cuts off the arms that no hit takes. Each pure node goes to the earliest place where its arguments
are known. `unrolling` builds on it.

A range that may rest on a limit is never used to simplify anything, since `limit_watch` has only seen the old code.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reroll.compiler.derive.building import Code, End
from reroll.compiler.derive.contents import Contents, Known, Row, Write
from reroll.compiler.derive.copying import Copier, Copy
from reroll.compiler.derive.facts import trusted_range
from reroll.compiler.derive.flow import dominates, is_draw, is_head
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.needs import Doom
from reroll.compiler.derive.paths import Verdict
from reroll.compiler.derive.pointers import ITEMS, Column, Pointers, column_of
from reroll.compiler.ir import ops
from reroll.compiler.ir.blocks import ITEM, Block, Branch, Fail, Sequel, common_dominator, is_inside
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.ops import TRUSTED
from reroll.compiler.ir.types import ASCII, Int, Leaf

MAX_ROOM = 256  # items of a list or a copy that are followed one by one


@dataclass
class _Path:
    """What is known on the way to one block."""

    contents: Contents = field(default_factory=Contents)
    narrowed: dict[Node, Node] = field(default_factory=dict)  # new nodes, each with itself in a smaller range
    # Old nodes that are used after their loop, each with its latest copy. An unrolled loop makes several copies.
    carried: dict[Node, Node] = field(default_factory=dict)

    def copy(self) -> _Path:
        return _Path(self.contents.copy(), dict(self.narrowed), dict(self.carried))


class _Address(NamedTuple):
    allocation: Node
    position: Node  # in items


class _Narrowing(NamedTuple):
    number: Node
    lo: float
    hi: float


class Evaluator(Copier):
    """A new node's `epoch` is the number of draws that come before it in the new code."""

    def __init__(self, program: Inlined, pointers: Pointers, doomed: dict[Block, Verdict]) -> None:
        super().__init__(program.questions)
        self._pointers, self._doomed = pointers, doomed
        self._path = _Path()
        self._paths = {self.g.block: self._path}  # at the start of each new arm, and at the end of each waiting block
        self._learnt: dict[Block, _Narrowing] = {}  # by taking each new arm
        self._draws_before: dict[Block, int] = {}  # each new branch
        self._pinned: set[Node] = set()  # the new nodes that must stay where they were made
        self._limited: set[Node] = set()  # the new nodes whose ranges may rest on a limit
        self._firsts: dict[Node, Node] = {}  # for the parameters of new loops
        self._settled: dict[Node, _Narrowing] = {}  # their true ranges, once their loops have been copied
        self._room: dict[Node, int] = {}  # the items that some new allocations must hold
        self._used_after_loop = _used_after_their_loops(program)

    def copy_root(self, code: Code) -> None:
        super().copy_root(code)
        self._place_pure_nodes()
        for allocation, count in self._room.items():
            allocation.args = (self.g.const(count),)

    def add(self, node: Node) -> Node:
        self._pinned.add(node)
        return super().add(node)

    def _place_pure_nodes(self) -> None:
        """Put each pure node straight after the latest of the pinned nodes and parameters that it depends on."""
        used = [*self._pinned, *(operand for block in self.code for operand in block.operands_of_exit())]
        anchors: dict[Node, Node] = {}
        for node in reachable(used):
            if node in self._pinned or node.op == Op.PARAMETER:
                anchors[node] = node
            elif not node.is_const:
                anchors[node] = max((anchors[arg] for arg in node.args if not arg.is_const), key=lambda each: each.id)
                home = self.g.homes[node] = self.g.homes[anchors[node]]
                self.code[home].append(node)
        for nodes in self.code.values():
            nodes.sort(key=lambda node: (anchors[node].id, node.id))

    # Blocks

    def begins_loop(self, old: Block) -> bool:
        """Whether the old block's copy is to be the head of a loop."""
        return is_head(old)

    def misses(self, old: Block) -> bool:
        return old in self._doomed and self._doomed[old].doom is Doom.MISSES

    def copy_block(self, copy: Copy, old: Block) -> None:
        if self.misses(old):
            self.enter(copy, old)
            copy.returns.append(End(self.g.block, (self.g.const(0),)))
        else:
            super().copy_block(copy, old)

    def enter(self, copy: Copy, old: Block) -> None:
        if old in copy.arms:
            super().enter(copy, old)
            self._path = self._paths.pop(self.g.block)
            if learnt := self._learnt.get(self.g.block):
                self._path.narrowed[learnt.number] = self._narrowed(self._tightest(learnt.number), learnt.lo, learnt.hi)
        elif old.cycle and self.begins_loop(old):
            (entry,) = copy.ends[old]
            super().enter(copy, old)
            self._path = self._paths.pop(entry.block)
            self._path.contents.forget(self._pointers.written_in[old.cycle])
            self._firsts.update(zip(self.g.block.parameters, entry.values, strict=True))
            self._limited.update(filter(_is_large, self.g.block.parameters))
        else:
            self._meet(copy, old)
        for node in self._used_after_loop[old]:
            self._path.carried.pop(node, None)

    def _meet(self, copy: Copy, old: Block) -> None:
        """Join the paths that wait at the old block. Whatever they know differently gets a parameter too."""
        ends = copy.ends.pop(old)
        paths = [self._paths.pop(end.block) for end in ends]
        contents, places = Contents.shared_by([path.contents for path in paths])
        carried = [node for node in paths[0].carried if all(node in path.carried for path in paths)]
        for at, (end, path) in enumerate(zip(ends, paths, strict=True)):
            self.g.block = end.block
            more = [*(path.carried[node] for node in carried), *(place.values[at] for place in places)]
            ends[at] = End(end.block, (*map(self._settled_value, end.values), *more))
        ends = self._with_selects(ends)
        options = list(zip(*(end.values for end in ends), strict=True))
        values = self.join(ends, [self._hull(each) for each in options], copy.cycles[old.cycle], old.place)
        for value, sources in zip(values, options, strict=True):
            if _is_large(value) and not self._limited.isdisjoint(sources):
                self._limited.add(value)
        remaining = iter(values)
        for parameter in old.parameters:
            copy.values[parameter] = self._narrowed(next(remaining), parameter.lo, parameter.hi)
            self.pass_question(parameter, copy.values[parameter])
        narrowed = {k: v for k, v in paths[0].narrowed.items() if all(path.narrowed.get(k) is v for path in paths)}
        self._path = _Path(contents, narrowed, {node: next(remaining) for node in carried})
        for place in places:
            contents.set(place.row, place.locations, {place.position: Known(next(remaining))})

    def _with_selects(self, ends: list[End]) -> list[End]:
        """Let both sides of an `if` pass a select in place of two values, where that can move up past a draw.

        All its parts must have been known before the last draw that precedes the branch.
        """
        if len(ends) != 2:
            return ends
        fork = common_dominator(ends[0].block, ends[1].block)
        if not isinstance(branch := fork.exit, Branch):
            return ends
        yes, no = ends if dominates(branch.yes, ends[0].block) else ends[::-1]
        if not (dominates(branch.yes, yes.block) and dominates(branch.no, no.block)):
            return ends
        selects = {}
        for at, pair in enumerate(zip(yes.values, no.values, strict=True)):
            is_early = max(part.epoch for part in (branch.condition, *pair)) < self._draws_before[fork]
            if is_early and pair[0] is not pair[1] and pair[0].kind != "pointer" and self._limited.isdisjoint(pair):
                selects[at] = self._pure(Op.SELECT, branch.condition, *pair)
        return [End(block, tuple(selects.get(at, each) for at, each in enumerate(values))) for block, values in ends]

    def _hull(self, nodes: Sequence[Node]) -> Node:
        if all(node is nodes[0] for node in nodes):
            return nodes[0]
        return self.parameter_for(Leaf(nodes[0].kind, min(node.lo for node in nodes), max(node.hi for node in nodes)))

    def leave(self, copy: Copy, old: Block) -> None:
        self._path.carried.update({node: copy.values[node] for node in self._used_after_loop[old]})
        block = self.g.block
        super().leave(copy, old)
        if isinstance(old.exit, Branch) and isinstance(block.exit, Branch):
            self._paths[block.exit.yes], self._paths[block.exit.no] = self._path.copy(), self._path
            self._draws_before[block] = self.g.drawing
            self._learn_from(copy, old.exit.condition, block.exit.yes, block.exit.no)
            for arm in filter(self.misses, (old.exit.yes, old.exit.no)):
                self.questions[block.exit.condition] = self._doomed[arm].question

    def go_to(self, copy: Copy, target: Block, values: tuple[Node, ...]) -> None:
        super().go_to(copy, target, values)
        if target not in copy.heads:
            self._paths[self.g.block] = self._path
            return
        for parameter, value in zip(copy.heads[target].parameters, values, strict=True):
            sources = self._firsts[parameter], value  # the front end goes round a loop by only one jump
            if parameter.kind == "int" and self._limited.isdisjoint(sources):
                self._settled[parameter] = _Narrowing(parameter, min(s.lo for s in sources), max(s.hi for s in sources))

    # Ranges

    def values_of(self, copy: Copy, nodes: Iterable[Node]) -> tuple[Node, ...]:
        return tuple(self._tightest(self._copy_of(copy, node)) for node in nodes)

    def _copy_of(self, copy: Copy, old: Node) -> Node:
        return self.g.const(old.constant) if old.is_const else self._path.carried.get(old) or copy.values[old]

    def _tightest(self, value: Node) -> Node:
        return self._path.narrowed.get(value) or self._settled_value(value)

    def _settled_value(self, value: Node) -> Node:
        """The value in its true range, if it is a parameter of a loop that has been copied."""
        if value not in self._settled:
            return value
        _, lo, hi = self._settled[value]
        return self.add(self.g.new(Op.NARROW, (value,), None, value.kind, lo, hi, uniform=False))

    def _learn_from(self, copy: Copy, old: Node, yes: Block, no: Block) -> None:
        """The front end could narrow nothing by a comparison with a number that only now is a constant."""
        if old.op == Op.NOT:
            self._learn_from(copy, old.args[0], no, yes)
        elif old.op in (Op.LT, Op.LE) and old.args[0].kind == "int":
            less, more = (self._copy_of(copy, arg) for arg in old.args)
            gap = int(old.op == Op.LT)
            if more.is_const:
                self._learnt[yes] = _Narrowing(less, -math.inf, more.constant - gap)
                self._learnt[no] = _Narrowing(less, more.constant - gap + 1, math.inf)
            elif less.is_const:
                self._learnt[yes] = _Narrowing(more, less.constant + gap, math.inf)
                self._learnt[no] = _Narrowing(more, -math.inf, less.constant + gap - 1)

    def _narrowed(self, value: Node, lo: float, hi: float) -> Node:
        """The value, which is known to be in this range here."""
        if lo <= value.lo and value.hi <= hi:
            return value
        is_cut_by_limit = value.lo < lo <= -TRUSTED or TRUSTED <= hi < value.hi
        if max(lo, value.lo) <= min(hi, value.hi):
            lo, hi = max(lo, value.lo), min(hi, value.hi)
        elif math.inf in (-lo, hi):  # no seed comes here, so any range will do
            return value
        narrow = self.add(self.g.new(Op.NARROW, (value,), None, value.kind, lo, hi, uniform=False))
        if _is_large(narrow) and (is_cut_by_limit or value in self._limited):
            self._limited.add(narrow)
        return narrow

    # Nodes

    def copy_node(self, copy: Copy, node: Node) -> bool:
        if node.op == Op.ITEM_NOTE:
            return True
        args = self.values_of(copy, node.args)
        if node.op == Op.GUARD and args[0] is self.g.false:
            # With no blocks after it, the seed cannot be said to go on as they do.
            raises = node.detail.sequel == Sequel.RAISES
            self.g.block.exit = Fail(node.detail if raises else node.detail._replace(sequel=Sequel.UNKNOWN))
            return False
        if node.op == Op.GROW and self._make_room(*args):
            return True
        value = self._worked_out(node, args)
        if value is None:
            self.g.drawing += is_draw(node)
            super().copy_node(copy, node)
            self._note_effects(node, args, copy.values.get(node))
        else:
            copy.values[node] = value
            self.pass_question(node, value)
        return True

    def _worked_out(self, old: Node, args: tuple[Node, ...]) -> Node | None:
        """A node with the old one's value that needs no copy of it, or None."""
        if old.op == Op.NARROW:
            return self.constant_for(old, args) or self._narrowed(args[0], old.lo, old.hi)
        if old.op == Op.LOAD:
            address = self._address(*args)
            if address and address.allocation.op == Op.STATIC:
                return self._character(address, old.detail.stride, old.lo, old.hi)
            return self._held(Row(address.allocation, column_of(old)), address.position) if address else None
        if old.op not in ops.MEANING or old.kind == "pointer":
            return None
        is_cut_down = old.op in (Op.MOD, Op.AND) and args[1].is_const and 0 < args[1].constant < TRUSTED
        if not is_cut_down and not self._limited.isdisjoint(args):
            return None
        if old.op in (Op.DIV, Op.MOD, Op.FDIV) and args[1].lo <= 0 <= args[1].hi:  # it must stay behind its guard
            return None
        if old.op in ops.TO_INT and not ops.is_bounded(args[0]):
            return None
        return self._narrowed(self._pure(old.op, *args, detail=old.detail), old.lo, old.hi)

    def _pure(self, op: Op, *args: Node | int, detail: object = None) -> Node:
        """A node that floats, and so has the epoch of its latest argument."""
        draws, self.g.drawing = self.g.drawing, 0
        node = self.g.op(op, *args, detail=detail)
        self.g.drawing = draws
        return node

    def _note_effects(self, old: Node, args: tuple[Node, ...], new: Node | None) -> None:
        """Record what a plain copy of the old node does to memory, and whether its range can be trusted."""
        if new and _is_large(new) and not _is_real_word(old):
            self._limited.add(new)
        contents, (reads, writes) = self._path.contents, self._pointers.effect(old)
        address = self._address(*args[:2]) if old.op in (Op.LOAD, Op.STORE) else None
        if address and new:
            row, value = Row(address.allocation, column_of(old)), new if old.op == Op.LOAD else args[2]
            if address.position.is_const:
                contents.set(row, reads | writes, {address.position.constant: Known(value)})
            elif old.op == Op.STORE:
                contents.write_somewhere(row, Write(address.position, value))
        elif old.op == Op.COPY:
            self._note_copy(old, *args)
        else:
            contents.forget(writes)

    # Memory

    def _address(self, pointer: Node, index: Node) -> _Address | None:
        """None unless the pointer is known to be into constant text, or into the latest object of one allocation."""
        while pointer.op == Op.ADVANCE:
            pointer, index = pointer.args[0], self._pure(Op.ADD, index, pointer.args[1])
        return _Address(pointer, index) if pointer.op in (Op.ALLOCATE, Op.STATIC) else None

    def _character(self, address: _Address, stride: int | None, lo: int, hi: int) -> Node | None:
        """A byte of constant text as a look-up, if it is surely within the text and between `lo` and `hi`."""
        text, position = address.allocation.detail, address.position
        if stride != 1 or position.lo < 0 or position.hi >= min(len(text), TRUSTED):
            return None
        character = self._pure(Op.TABLE, position, detail=tuple(text))
        return character if lo <= character.lo and character.hi <= hi else None

    def _held(self, row: Row, position: Node) -> Node | None:
        known = self._path.contents.get(row, position.constant) if position.is_const else None
        if known is None or known.unless is None:
            return known.value if known else None
        if not self._limited.isdisjoint([known.value, *known.unless]):
            return None
        is_overwritten = self._pure(Op.EQ, known.unless.position, position)
        return self._pure(Op.SELECT, is_overwritten, known.unless.value, known.value)

    def value_at(self, copy: Copy, old: Node, waiting: Block) -> Node:
        """The value that an old node has at the end of a waiting block."""
        self._path = self._paths[waiting]
        return self._copy_of(copy, old)

    def loaded_at(self, copy: Copy, load: Node, waiting: Block) -> Node | None:
        """The value that an old load would give at the end of a waiting block, if it is known."""
        address = self._address(*(self.value_at(copy, arg, waiting) for arg in load.args))
        return self._held(Row(address.allocation, column_of(load)), address.position) if address else None

    def _make_room(self, header: Node, needed: Node) -> bool:
        """Return whether the list is known to have room. A first allocation that is too small is made larger.

        Its stored capacity stays as it was. That is safe, since no step reads it but a later `grow`, which then only
        moves the items sooner than it must.
        """
        items = self._held(Row(header, ITEMS), self.g.const(0))
        if items is None or items.op != Op.ALLOCATE or not items.args[0].is_const:
            return False
        most = trusted_range(needed).hi
        if most > MAX_ROOM:
            return False
        self._room[items] = max(self._room.get(items, items.args[0].constant), int(most))
        return True

    def _note_copy(self, old: Node, target: Node, source: Node, count: Node) -> None:
        contents, zero, writes = self._path.contents, self.g.const(0), self._pointers.effect(old).writes
        to, start = self._address(target, zero), self._address(source, zero)
        if not (to and start and to.position.is_const and count.is_const and count.constant <= MAX_ROOM):
            contents.forget(writes)
            return
        copied = self._known_items(start, count.constant, old.detail.stride)
        first = to.position.constant
        contents.forget_items(to.allocation, range(first, first + count.constant))
        for column, values in copied.items():
            entries = {first + offset: Known(value) for offset, value in values.items() if value}
            contents.set(Row(to.allocation, column), writes, entries)

    def _known_items(self, start: _Address, count: int, stride: int | None) -> dict[Column, dict[int, Node | None]]:
        """The values of some items in a row, by their column and their offset from the start."""
        known: dict[Column, dict[int, Node | None]] = defaultdict(dict)
        if start.allocation.op == Op.STATIC:
            for offset in range(count):
                address = start._replace(position=self._pure(Op.ADD, start.position, offset))
                known[Column(ITEM, 0)][offset] = self._character(address, stride, ASCII.lo, ASCII.hi)
        elif start.position.is_const:
            for row, at in self._path.contents.places_in(start.allocation):
                if 0 <= at - start.position.constant < count:
                    known[row.column][at - start.position.constant] = self._held(row, self.g.const(at))
        return known


def _is_large(node: Node) -> bool:
    return not node.is_const and node.kind != "pointer" and max(-node.lo, node.hi) >= TRUSTED


def _is_real_word(old: Node) -> bool:
    """Whether the node is a seed or a draw, whose large range owes nothing to a limit."""
    if old.op == Op.PART and is_draw(old.args[0]):
        result = old.args[0].detail.unit.result.current_type()
        return isinstance(result, Int) and not result.is_open
    return old.op in (Op.INPUT, Op.SEEDED, Op.FETCH)


def _used_after_their_loops(program: Inlined) -> dict[Block, list[Node]]:
    """For each block in a loop, those of its nodes that are used outside that loop."""
    found: dict[Block, dict[Node, None]] = defaultdict(dict)
    for block, nodes in program.code.items():
        used = [arg for node in nodes if node.op != Op.ITEM_NOTE for arg in node.args]
        for node in (*used, *block.operands_of_exit()):
            home = program.g.homes[node]
            if not node.is_const and home.cycle and not is_inside(block, home.cycle):
                found[home][node] = None
    return defaultdict(list, {block: list(nodes) for block, nodes in found.items()})
