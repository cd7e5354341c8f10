"""Partial evaluation: a copier that works out all that it can from the constants and the ranges in its copy.

It simplifies arithmetic again, narrows a number that a branch compares with a constant, passes stored values straight
to their loads (`forwarding`), and cuts off the arms that no hit takes. Steps are *pinned* where they are made. Pure
nodes *float* up to the earliest place where their arguments are known. `unrolling` builds on it.

A range that may rest on a limit is never used to simplify anything, since `limit_watch` has only seen the old code.

The new nodes with such ranges are called *limited*. Whoever makes a new node with a large range must add it to
`_limited`, unless that range is known to be real.

Besides what `Copier` does, it keeps a `_Path`, which is what is known at the current point. The path follows the
control flow, in these methods:

    leave    at a branch, gives each arm a copy of the path, and notes what the condition shows there
    go_to    at a jump forwards, leaves the path with the block that waits
    enter    takes up an arm's path; at a loop's head, forgets the memory that the loop may write to
    _meet    where paths join, keeps what all of them know

To track another kind of knowledge, add a field to `_Path`, and handle it in `_Path.copy` and `_meet`. If a loop's later
rounds can make it false, clear it in `enter` too.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reroll.compiler.derive.building import Code, End, floating
from reroll.compiler.derive.contents import Contents, Known
from reroll.compiler.derive.copying import Copier, Copy
from reroll.compiler.derive.flow import dominates, is_draw, is_head
from reroll.compiler.derive.forwarding import Forwarder
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.needs import Doom
from reroll.compiler.derive.paths import Verdict
from reroll.compiler.derive.pointers import Pointers
from reroll.compiler.ir import ops
from reroll.compiler.ir.blocks import Block, Branch, Fail, Sequel, common_dominator, is_inside
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.ops import TRUSTED
from reroll.compiler.ir.types import Int, Leaf


@dataclass
class _Path:
    """What is known on the way to one block."""

    contents: Contents = field(default_factory=Contents)
    narrowed: dict[Node, Node] = field(default_factory=dict)  # new nodes, each with itself in a smaller range
    # Old nodes that are used after their loop, each with its latest copy. An unrolled loop makes several copies.
    carried: dict[Node, Node] = field(default_factory=dict)

    def copy(self) -> _Path:
        return _Path(self.contents.copy(), dict(self.narrowed), dict(self.carried))


class _Narrowing(NamedTuple):
    """That a new node is within this range."""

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
        self._shown_by_arm: dict[Block, _Narrowing] = {}  # the range that holds in each new arm
        self._draws_before: dict[Block, int] = {}  # for each new block that branches, the number of draws so far
        self._pinned: set[Node] = set()  # the new nodes that must stay where they were made
        self._limited: set[Node] = set()  # the new nodes whose ranges may rest on a limit
        self._entry_values: dict[Node, Node] = {}  # the first value of each parameter of a new loop
        # Such a parameter is made with the old one's range. A tighter one is known once the jump back has been copied.
        self._true_ranges: dict[Node, _Narrowing] = {}
        self._memory = Forwarder(self.g, pointers, self._limited)
        self._used_after_loop = _used_after_their_loops(program)

    def copy_root(self, code: Code) -> None:
        super().copy_root(code)
        self._place_pure_nodes()
        self._memory.enlarge_allocations()

    def add(self, node: Node) -> Node:
        self._pinned.add(node)
        return super().add(node)

    def _place_pure_nodes(self) -> None:
        """Put each pure node straight after the latest of the pinned nodes and parameters that it depends on.

        That node is its *anchor*. This is the move that brings a condition on the top card up to the shuffle's first
        round.
        """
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
        """Whether every seed that comes to this old arm is a miss. Its copy then returns 0 at once."""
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
            if learnt := self._shown_by_arm.get(self.g.block):
                self._path.narrowed[learnt.number] = self._narrowed(self._tightest(learnt.number), learnt.lo, learnt.hi)
        elif old.cycle and self.begins_loop(old):
            (entry,) = copy.ends[old]
            super().enter(copy, old)
            self._path = self._paths.pop(entry.block)
            self._path.contents.forget(self._pointers.written_in[old.cycle])
            self._entry_values.update(zip(self.g.block.parameters, entry.values, strict=True))
            self._limited.update(filter(_is_large, self.g.block.parameters))
        else:
            self._meet(copy, old)
        # The block is about to make these nodes again, so their copies from an earlier round are out of date.
        for node in self._used_after_loop[old]:
            self._path.carried.pop(node, None)

    def _meet(self, copy: Copy, old: Block) -> None:
        """Join the paths that wait at the old block. Whatever they know differently gets a parameter too."""
        ends = copy.ends.pop(old)
        paths = [self._paths.pop(end.block) for end in ends]
        contents, places = Contents.shared_by([path.contents for path in paths])
        carried = [node for node in paths[0].carried if all(node in path.carried for path in paths)]
        # Each end passes the values of the old parameters, then of the carried nodes, and then of the places.
        for at, (end, path) in enumerate(zip(ends, paths, strict=True)):
            self.g.block = end.block
            more = [*(path.carried[node] for node in carried), *(place.values[at] for place in places)]
            ends[at] = End(end.block, (*map(self._in_true_range, end.values), *more))
        ends = self._with_selects(ends)
        options = list(zip(*(end.values for end in ends), strict=True))
        values = self.join(ends, [self._hull(each) for each in options], copy.cycles[old.cycle], old.place)
        for value, sources in zip(values, options, strict=True):
            if _is_large(value) and not self._limited.isdisjoint(sources):
                self._limited.add(value)
        # The joined values are handed out in the order in which they were passed above.
        remaining = iter(values)
        for parameter in old.parameters:
            copy.values[parameter] = self._narrowed(next(remaining), parameter.lo, parameter.hi)
            self.pass_question(parameter, copy.values[parameter])
        narrowed = dict(set.intersection(*(set(path.narrowed.items()) for path in paths)))
        self._path = _Path(contents, narrowed, {node: next(remaining) for node in carried})
        for place in places:
            contents.set(place.row, place.locations, {place.position: Known(next(remaining))})

    def _with_selects(self, ends: list[End]) -> list[End]:
        """Let both sides of an `if` pass a select in place of two values, where that can move up past a draw.

        All its parts must have been known before the last draw that precedes the branch.

        A parameter is pinned where the sides meet, but a select floats. So `2 if deck[51] == ACE else 1`, written after
        the shuffle, can be worked out after its first round. If the parts are not known early, the select gains
        nothing.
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
                selects[at] = floating(self.g, Op.SELECT, branch.condition, *pair)
        return [End(block, tuple(selects.get(at, each) for at, each in enumerate(values))) for block, values in ends]

    def _hull(self, nodes: Sequence[Node]) -> Node:
        """A model for the parameter that takes one of these nodes."""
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
            sources = self._entry_values[parameter], value  # the front end goes round a loop by only one jump
            if parameter.kind == "int" and self._limited.isdisjoint(sources):
                hull = self._hull(sources)
                self._true_ranges[parameter] = _Narrowing(parameter, hull.lo, hull.hi)

    # Ranges

    def values_of(self, copy: Copy, nodes: Iterable[Node]) -> tuple[Node, ...]:
        return tuple(self._tightest(self._copy_of(copy, node)) for node in nodes)

    def _copy_of(self, copy: Copy, old: Node) -> Node:
        return self.g.const(old.constant) if old.is_const else self._path.carried.get(old) or copy.values[old]

    def _tightest(self, value: Node) -> Node:
        """The new node in the smallest range that is known for it on the current path."""
        return self._path.narrowed.get(value) or self._in_true_range(value)

    def _in_true_range(self, value: Node) -> Node:
        """The value in its true range, if it is a parameter of a loop that has been copied."""
        if value not in self._true_ranges:
            return value
        _, lo, hi = self._true_ranges[value]
        return self.add(self.g.new(Op.NARROW, (value,), None, value.kind, lo, hi, uniform=False))

    def _learn_from(self, copy: Copy, old: Node, yes: Block, no: Block) -> None:
        """Record what each arm shows, if the old condition compares with a number that only now is a constant."""
        if old.op == Op.NOT:
            self._learn_from(copy, old.args[0], no, yes)
        elif old.op in (Op.LT, Op.LE) and old.args[0].kind == "int":
            less, more = (self._copy_of(copy, arg) for arg in old.args)
            # For ints, `a < b` is `a + 1 <= b`. So where `i < 5` holds, i is at most 4, and elsewhere it is at least 5.
            gap = int(old.op == Op.LT)
            if more.is_const:
                self._shown_by_arm[yes] = _Narrowing(less, -math.inf, more.constant - gap)
                self._shown_by_arm[no] = _Narrowing(less, more.constant - gap + 1, math.inf)
            elif less.is_const:
                self._shown_by_arm[yes] = _Narrowing(more, less.constant + gap, math.inf)
                self._shown_by_arm[no] = _Narrowing(more, -math.inf, less.constant + gap - 1)

    def _narrowed(self, value: Node, lo: float, hi: float) -> Node:
        """The value, which is known to be in this range here.

        If that tightens its range, the result is a NARROW. It is pinned, since the range may not hold further up.
        """
        if lo <= value.lo and value.hi <= hi:
            return value
        # An end that is large, and tighter than the value's own, may be a limit that the old code's guard enforces.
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
        if node.op == Op.GROW and self._memory.make_room(self._path.contents, *args):
            return True
        if node.op == Op.GUARD and args[0] is self.g.true:
            return True
        if value := self._folded(node, args):
            copy.values[node] = value
            self.pass_question(node, value)
            return True
        self.g.drawing += is_draw(node)
        super().copy_node(copy, node)
        copied = copy.values[node]
        if _is_large(copied) and not _is_real_word(node):
            self._limited.add(copied)
        self._memory.note(self._path.contents, node, args, copied)
        return True

    def _folded(self, old: Node, args: tuple[Node, ...]) -> Node | None:
        """A node with the old one's value that needs no copy of it, or None.

        The result may float up past any guard. So an operation that is safe only behind its guard must give None here.
        """
        if old.op == Op.NARROW:
            return self.constant_for(old, args) or self._narrowed(args[0], old.lo, old.hi)
        if old.op == Op.LOAD:
            return self._memory.loaded(self._path.contents, old, args)
        if old.op not in ops.MEANING or old.kind == "pointer":
            return None
        # A small remainder is small whatever the number's true range is.
        is_cut_down = old.op in (Op.MOD, Op.AND) and args[1].is_const and 0 < args[1].constant < TRUSTED
        if not is_cut_down and not self._limited.isdisjoint(args):
            return None
        if old.op in (Op.DIV, Op.MOD, Op.FDIV) and args[1].lo <= 0 <= args[1].hi:  # it must stay behind its guard
            return None
        if old.op in ops.TO_INT and not ops.is_bounded(args[0]):
            return None
        return self._narrowed(floating(self.g, old.op, *args, detail=old.detail), old.lo, old.hi)

    # For a subclass that looks ahead

    def value_at(self, copy: Copy, old: Node, waiting: Block) -> Node:
        """The value that an old node has at the end of a waiting block, whose path becomes the current one."""
        self._path = self._paths[waiting]
        return self._copy_of(copy, old)

    def loaded_at(self, copy: Copy, load: Node, waiting: Block) -> Node | None:
        """The value that an old load would give there, if it is known."""
        args = tuple(self.value_at(copy, arg, waiting) for arg in load.args)
        return self._memory.loaded(self._path.contents, load, args)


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
