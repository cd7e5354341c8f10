"""Small questions about blocks, loops and nodes, which several analyses ask."""

from collections.abc import Iterable, Iterator, Mapping

from reroll.compiler.ir.blocks import Block, Cycle, common_dominator
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

# Rough guesses, in plain instructions. They only rank the slices, and timed trials then decide.
_COSTS = {Op.LIBM: 40, Op.DIV: 5, Op.MOD: 5, Op.FDIV: 5, Op.COPY: 10, Op.NARROW: 0, Op.PART: 0, Op.PARAMETER: 0}
_ROUNDS = 3  # that a loop is taken to have


def is_head(block: Block) -> bool:
    """Whether each round of a loop begins with this block."""
    return block.cycle is not None and block.cycle.head is block


def loops_around(block: Block) -> Iterator[Cycle]:
    """The loops that the block is in, the innermost first."""
    cycle = block.cycle
    while cycle:
        yield cycle
        cycle = cycle.outer


def enclosing_loop(block: Block) -> Cycle | None:
    """The innermost loop that the block is in, apart from one that it is the head of."""
    return block.cycle.outer if block.cycle and is_head(block) else block.cycle


def cost_of(nodes: Iterable[Node], homes: Mapping[Node, Block]) -> float:
    """A rough measure of the time that the nodes take."""
    total = 0
    for node in nodes:
        cost = _COSTS.get(node.op, 1)
        if node.op == Op.CALL and not node.detail.unit.is_cold:
            cost += node.detail.unit.size
        depth = len(list(loops_around(homes[node]))) if node in homes else 0
        total += cost * _ROUNDS**depth
    return total


def dominates(first: Block, second: Block) -> bool:
    """Whether every path to the second block goes through the first."""
    return common_dominator(first, second) is first


def is_draw(node: Node) -> bool:
    return node.op == Op.CALL and node.detail.unit.is_draw


def unnarrowed(node: Node) -> Node:
    while node.op == Op.NARROW:
        node = node.args[0]
    return node
