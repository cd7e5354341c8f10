"""A slice as blocks of its own, for either tier. They return 0 for a seed that is ruled out, and else 1.

A seed that they leave undecided is passed on too. The writer works as `copying` describes, but takes only the kept
nodes, and follows the control flow of `Dependences`. An exit's guard becomes a branch to `return 0`.
"""

from __future__ import annotations

import copy
from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING

from reroll.compiler.derive.building import Builder, End, new_guard
from reroll.compiler.derive.flow import is_head
from reroll.compiler.derive.needs import Doom
from reroll.compiler.derive.slicing import Slice
from reroll.compiler.ir.blocks import Block, Branch, Cause, Cycle, Fail, Jump, Return
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

if TYPE_CHECKING:
    from reroll.compiler.frontend.analysis import Analysis

_PASSED_ON = Cause("it is left to the whole filter")


def blocks_of(kept: Slice) -> Analysis:
    """The filter's analysis with the slice as its root. It shares the units that the slice still calls."""
    original = kept.whole.program.analysis
    writer, analysis = _Writer(kept), copy.copy(original)
    steps = [step for block in writer.code for step in block.steps]
    callees = list(dict.fromkeys(step.detail.unit for step in steps if step.op == Op.CALL))
    size = len(writer.code) + len(steps)
    analysis.root = replace(original.root, blocks=list(writer.code), callees=callees, size=size, own_size=size)
    analysis.graph, analysis.is_slice = writer.g, True
    writer.g.homes.update(original.graph.homes)
    return analysis


class _Writer(Builder):
    """Copies the kept nodes. A branch that is not kept becomes a jump to its nearest kept postdominator."""

    def __init__(self, kept: Slice) -> None:
        super().__init__({})
        self._kept, self._whole, program = kept, kept.whole, kept.whole.program
        # These lead from old parts to new ones, as in `Copy`. The ends at None have passed every check.
        self._values: dict[Node, Node] = {}
        self._cycles: dict[Cycle | None, Cycle | None] = {None: None}
        self._heads: dict[Block, Block] = {}
        self._arms: dict[Block, Block] = {}
        self._ends: dict[Block | None, list[End]] = defaultdict(list)
        dropped = (check for check in self._whole.checks if check not in kept.checks)
        # A seed that a dropped check would have stopped may take a number out of its range, which must then be tested
        # wherever it is assumed. Lanes come to no harm from such a number.
        drops_own_check = any(check.guard not in self._whole.exits for check in dropped)
        self._doubts_ranges = drops_own_check and not program.analysis.for_lanes
        for old in self._whole.successors:
            if old is program.entry or self._enter(old):
                for node in program.code[old]:
                    # The fuel stays, since a loop may run on and on for a seed that a dropped check would have stopped.
                    limits_rounds = node.op == Op.SPEND and node.args[0].is_const
                    if node in kept.nodes or limits_rounds:
                        self._copy(node)
                self._leave(old)
        if self._ends[None]:
            self.join(self._ends[None], (), None, "")
            self.g.block.exit = Return((self.g.const(1),))

    def _enter(self, old: Block) -> bool:
        """Go on in the copy of the block, and return whether any path leads there."""
        if old in self._arms:
            self.begin(self._arms[old])
        elif old in self._ends:
            if old.cycle and is_head(old):
                self._cycles[old.cycle] = replace(old.cycle, outer=self._cycles[old.cycle.outer])
            cycle, parameters = self._cycles[old.cycle], self._parameters(old)
            values = self.join(self._ends[old], parameters, cycle, old.place, is_head(old))
            self._values.update(zip(parameters, values, strict=True))
            if cycle and is_head(old):
                cycle.head = self._heads[old] = self.g.block
                # If the slice has dropped the index, the head's first parameter is some other variable.
                cycle.has_index = cycle.has_index and parameters[:1] == old.parameters[:1]
        return old in self._arms or old in self._ends

    def _parameters(self, old: Block) -> list[Node]:
        return [each for each in old.parameters if each in self._kept.nodes]

    def _value(self, node: Node) -> Node:
        if node.is_const:
            return self.g.const(node.detail)
        if node not in self._values:  # an exit's test, which is in no block
            self._values[node] = self.copy(node, [self._value(arg) for arg in node.args], node.detail)
        return self._values[node]

    def _copy(self, node: Node) -> None:
        """Copy a kept node into the current block, after any guard that it needs in place of a dropped check."""
        g, args = self.g, [self._value(arg) for arg in node.args]
        if node in self._whole.exits:
            block = g.block
            block.exit = Branch(args[0], Block(block, block.cycle, block.place), self._arm_that_ends(Doom.MISSES))
            self.begin(block.exit.yes)
            return
        if self._doubts_ranges and node.op == Op.NARROW and node.kind != "pointer":
            self._require(g.within(args[0], node.lo, node.hi))
        elif self._doubts_ranges and node.op in (Op.DIV, Op.MOD):
            self._require(g.op(Op.NOT, g.op(Op.EQ, args[1], 0)))
        self._values[node] = self.add(self.copy(node, args, node.detail))

    def _require(self, condition: Node) -> None:
        if condition is not self.g.true:
            self.add(new_guard(self.g, condition, _PASSED_ON))

    def _arm_that_ends(self, doom: Doom) -> Block:
        """A block that rules the seed out, or that passes it on so that the whole filter can raise its error."""
        block = self.g.block
        arm = Block(block, block.cycle, block.place)
        arm.exit = Fail(_PASSED_ON) if doom is Doom.RAISES else Return((self.g.const(0),))
        self.code[arm] = []
        return arm

    def _arm(self, old: Block) -> Block:
        """The new block for one side of a kept branch. A doomed side ends at once, and any other waits for `_enter`."""
        if doom := self._whole.doom(old):
            return self._arm_that_ends(doom)
        self._arms[old] = Block(self.g.block, self._cycles[old.cycle], old.place)
        return self._arms[old]

    def _leave(self, old: Block) -> None:
        """End the current block with the old one's branch if that is kept, and otherwise with a jump to what is."""
        block, end = self.g.block, old.exit
        if isinstance(end, Branch) and old in self._kept.branches:
            block.exit = end._replace(
                condition=self._value(end.condition), yes=self._arm(end.yes), no=self._arm(end.no)
            )
            return
        target = self._whole.postdominator[old]
        while target and target not in self._kept.blocks:
            target = self._whole.postdominator[target]
        values: tuple[Node, ...] = ()
        if isinstance(end, Jump) and end.target is target:
            pairs = zip(target.parameters, end.arguments, strict=True)
            values = tuple(self._value(value) for parameter, value in pairs if parameter in self._kept.nodes)
        if target in self._heads:
            block.exit = Jump(self._heads[target], values)
        else:
            self._ends[target].append(End(block, values))
