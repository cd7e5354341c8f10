"""A filter as one unit, so that each call of a function can be sliced, and can get exits, in its own way."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from reroll.compiler.derive.building import Builder
from reroll.compiler.derive.copying import Copier, Copy
from reroll.compiler.derive.flow import is_head
from reroll.compiler.ir.blocks import Block, Cause, Fail, Question, Return, Sequel, Unit, successors
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.passes.escapes import recursive_units
from reroll.compiler.passes.placing import schedule

if TYPE_CHECKING:
    from reroll.compiler.frontend.analysis import Analysis

# Past this size, a function that has been inlined once is called instead. More would make the analysis and LLVM slow,
# and fewer would leave more calls, inside which nothing is sliced.
MAX_NODES = 6000


class Inlined:
    """The blocks of a filter. They end by returning the constant 1 for a hit, or 0.

    Draws, recursive functions and cold ones are still called.

    `code` has each block's nodes in order, and the blocks in an order in which only a loop's jump goes backwards.
    `code_of(unit)` gives the same for a unit that is still called, and `sequels_of(unit)` the sequels of all that can
    leave a seed undecided in a call of it.
    """

    def __init__(self, analysis: Analysis, trusts_limits: Callable[[], bool]) -> None:
        """`trusts_limits` says whether the blocks would be the same if numbers had no limits: see `limit_watch`."""
        self.analysis, self._trusts_limits = analysis, trusts_limits
        self.code_of = cache(lambda unit: schedule(unit, analysis.graph.homes))
        self.sequels_of = cache(lambda unit: set(map(self.sequel, self._causes(unit))))
        self.moved_up: set[Question] = set()  # the conditions whose own tests a rewrite has made earlier
        inliner = _Inliner(self)
        inliner.inline_root()
        self.adopt(inliner)

    def adopt(self, builder: Builder) -> None:
        """Take the builder's blocks in place of the present ones. That outdates every analysis of those."""
        self.g, self.code, self.questions = builder.g, builder.code, builder.questions
        self.entry = next(iter(self.code))
        self.predecessors: dict[Block, list[Block]] = defaultdict(list)
        for block in self.code:
            for successor in successors(block):
                self.predecessors[successor].append(block)

    def copy(self) -> Inlined:
        """A program with the same blocks, which a rewrite of this one, or exits added to it, leave as it is."""
        twin = copy.copy(self)
        twin.code = dict(self.code)
        return twin

    def rewrite(self, copier: Copier) -> None:
        """Replace the blocks by the copier's version of them."""
        copier.copy_root(self.code)
        self.adopt(copier)

    def steps(self) -> Iterator[Node]:
        return (step for block in self.code for step in block.steps)

    def sequel(self, cause: Cause) -> Sequel:
        """What plain Python surely does on a seed that is undecided for this cause."""
        if self.analysis.surely_raises(cause):
            return Sequel.RAISES
        if cause.sequel == Sequel.RAISES:  # a handler may catch the exception
            return Sequel.UNKNOWN
        if cause.sequel == Sequel.WIDER_NUMBER and not self._trusts_limits():
            return Sequel.UNKNOWN
        return cause.sequel

    def is_way_out(self, step: Node) -> bool:
        """Whether a seed can leave the blocks at this step for code that may do anything, and so become a hit."""
        if step.op == Op.CALL:
            return Sequel.UNKNOWN in self.sequels_of(step.detail.unit)
        return step.op == Op.GUARD and self.sequel(step.detail) == Sequel.UNKNOWN

    def sources(self, parameter: Node) -> dict[Block, Node]:
        """The value that each predecessor passes for a parameter."""
        home = self.g.homes[parameter]
        position = home.parameters.index(parameter)
        return {each: each.operands_of_exit()[position] for each in self.predecessors[home]}

    def is_join(self, node: Node) -> bool:
        """Whether the node is a parameter of a block where paths meet, and not of a loop's head."""
        return node.op == Op.PARAMETER and not is_head(self.g.homes[node])

    def _causes(self, unit: Unit) -> Iterator[Cause]:
        """Every reason for which a call of the unit can leave a seed undecided."""
        for each in unit.reachable():
            for block in self.code_of(each):
                yield from (step.detail for step in block.steps if step.op == Op.GUARD)
                if isinstance(block.exit, Fail):
                    yield block.exit.cause


class _Inliner(Copier):
    def __init__(self, program: Inlined) -> None:
        super().__init__(program.analysis.questions)
        self._root, self._code_of = program.analysis.root, program.code_of
        self._recursive = recursive_units(self._root.reachable())
        self._inlined: set[Unit] = set()
        self._results: dict[tuple[Copy, Node], list[Node]] = {}  # of each inlined call
        self._size = 0

    def inline_root(self) -> None:
        """Copy the whole filter, and turn its result into a branch, so that `needs` sees one hit and one miss."""
        results = self._inline(self._root, ())
        if results:
            branch = self.branch(self.g.op(Op.EQ, results[0], 1))
            for block, verdict in (branch.yes, 1), (branch.no, 0):
                self.begin(block)
                block.exit = Return((self.g.const(verdict),))

    def _can_inline(self, unit: Unit) -> bool:
        if unit.is_draw or unit.is_cold or unit in self._recursive:
            return False
        return unit not in self._inlined or self._size + unit.size < MAX_NODES

    def _inline(self, unit: Unit, args: tuple[Node, ...]) -> list[Node] | None:
        """Copy a unit into the current block and those after it. Return its results, or None if it never returns."""
        self._inlined.add(unit)
        caller = self.g.block
        returns = self.copy_code(self._code_of(unit), args).returns
        if not returns:
            return None
        return self.join(returns, [self.parameter_for(leaf) for leaf in unit.returns], caller.cycle, caller.place)

    def copy_node(self, copy: Copy, node: Node) -> bool:
        if node.op == Op.CALL and self._can_inline(node.detail.unit):
            results = self._inline(node.detail.unit, self.values_of(copy, node.args))
            if results is None:
                return False
            self._results[copy, node] = results
        elif node.op == Op.PART and (copy, node.args[0]) in self._results:
            copy.values[node] = self._results[copy, node.args[0]][node.detail]
            self.pass_question(node, copy.values[node])
        else:
            super().copy_node(copy, node)
        return True

    def add(self, node: Node) -> Node:
        self._size += 1
        return super().add(node)
