"""Small questions about blocks, loops and nodes, which several analyses ask."""

from collections.abc import Iterator

from reroll.compiler.ir.blocks import Block, Cycle, common_dominator
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op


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


def dominates(first: Block, second: Block) -> bool:
    """Whether every path to the second block goes through the first."""
    return common_dominator(first, second) is first


def is_draw(node: Node) -> bool:
    return node.op == Op.CALL and node.detail.unit.is_draw


def unnarrowed(node: Node) -> Node:
    while node.op == Op.NARROW:
        node = node.args[0]
    return node
