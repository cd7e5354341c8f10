"""Making a new root unit, block by block, from copies of nodes."""

from collections.abc import Sequence
from typing import NamedTuple

from reroll.compiler.ir.blocks import STEPS, Block, Branch, Cause, Cycle, Jump, PlacedGraph, Question, common_dominator
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Leaf

Code = dict[Block, list[Node]]  # the steps and pure nodes of each block, in order


class End(NamedTuple):
    """A block that has no exit yet, and the values that it will pass on."""

    block: Block
    values: tuple[Node, ...] = ()


class Builder:
    """Writes into the current block, `g.block`.

    A block must be begun after all the blocks that lead to it, except by going round a loop. Every analysis of
    `derive` relies on that order, and so do lanes.
    """

    def __init__(self, questions: dict[Node, Question]) -> None:
        """`questions` has the user's conditions among the nodes that will be copied."""
        self.g = PlacedGraph()
        self.code: Code = {}
        self.questions: dict[Node, Question] = {}
        self.joined: dict[Node, list[Node]] = {}  # the values that each parameter is passed, except in loops' heads
        self._old_questions = questions
        self.begin(self.g.block)

    def begin(self, block: Block) -> None:
        self.g.block = block
        self.code[block] = []

    def add(self, node: Node) -> Node:
        """Put the node at the end of the current block."""
        self.code[self.g.block].append(node)
        if node.op in STEPS:
            self.g.block.steps.append(node)
        return node

    def copy(self, node: Node, args: Sequence[Node], detail: object) -> Node:
        """A node with the same operation and range. It is not yet in any block's code."""
        twin = self.g.new(node.op, tuple(args), detail, node.kind, node.lo, node.hi, uniform=node.uniform)
        self.pass_question(node, twin)
        return twin

    def pass_question(self, old: Node, new: Node) -> None:
        """If the old node is one of the user's conditions, record that the new one stands for it."""
        if old in self._old_questions:
            self.questions.setdefault(new, self._old_questions[old])

    def parameter_for(self, leaf: Leaf) -> Node:
        return self.g.new(Op.PARAMETER, (), None, leaf.kind, leaf.lo, leaf.hi, uniform=False)

    def branch(self, condition: Node) -> Branch:
        """End the current block with a branch to two new blocks, which the caller must begin."""
        block = self.g.block
        yes, no = (Block(block, block.cycle, block.place) for _ in range(2))
        block.exit = branch = Branch(condition, yes, no)
        return branch

    def join(
        self, ends: Sequence[End], parameters: Sequence[Node], cycle: Cycle | None, place: str, is_head: bool = False
    ) -> list[Node]:
        """Go on where the ends meet, and return the values that the parameters have there.

        Only a parameter whose value can differ gets a copy in the new block. A single end needs no new block.

        `parameters` are only models, which give each value's kind and range. Each end has one value for each of them.
        With `is_head` the new block begins a loop, and gets all the parameters, since the jump back to it is not yet
        known.
        """
        values = list(ends[0].values)
        if len(ends) == 1 and ends[0].block.cycle is cycle and not is_head:
            self.g.block = ends[0].block
        else:
            dominator = ends[0].block
            for end in ends[1:]:
                dominator = common_dominator(dominator, end.block)
            meeting = Block(dominator, cycle, place)
            self.begin(meeting)
            differing = [
                at for at, value in enumerate(values) if is_head or any(end.values[at] is not value for end in ends)
            ]
            for at in differing:
                values[at] = self.copy(parameters[at], (), None)
                meeting.parameters.append(values[at])
                if not is_head:
                    self.joined[values[at]] = [end.values[at] for end in ends]
            for end in ends:
                end.block.exit = Jump(meeting, tuple(end.values[at] for at in differing))
        for parameter, value in zip(parameters, values, strict=True):
            self.pass_question(parameter, value)
        return values


def floating(g: Graph, op: Op, *args: Node | int, detail: object = None) -> Node:
    """A simplified pure node that is in no block yet. Its epoch is that of its latest argument, and not the current."""
    draws, g.drawing = g.drawing, 0
    node = g.op(op, *args, detail=detail)
    g.drawing = draws
    return node


def new_guard(g: PlacedGraph, condition: Node, cause: Cause) -> Node:
    """A GUARD step that is not yet in any block's code."""
    return g.new(Op.GUARD, (condition,), cause, "bool", False, True)
