"""The test that rejects a draw, without its division.

To be fair to each result below a bound, an engine rejects `span % bound` of its draws: the highest or the lowest. Where
the bound varies, that takes a second division in each call. But the remainder is below the bound. So
`draw < span % bound` can hold only where `draw < bound` does, which needs no division. The highest draws are alike.
"""

from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

# Engines draw at least this many values. A remainder of a smaller number is not taken for a rejection test.
LEAST_SPAN = 2**30
_RARE_BITS = 12  # a bound that is always this much shorter than the draw may as well be taken at its greatest


def division_free_sign(g: Graph, condition: Node) -> Node | None:
    """If the condition is such a test, return a cheaper one that it implies and that is nearly as rare."""
    if condition.op == Op.LT and _is_excess(condition.args[1]):  # draw < span % bound
        draw, bound = condition.args[0], condition.args[1].args[1]
        return g.op(Op.LT, draw, _at_most(bound, draw)) if draw.hi >= LEAST_SPAN else None
    if condition.op in (Op.LE, Op.LT) and condition.args[0].op == Op.SUB:  # top - span % bound <= draw
        top, excess = condition.args[0].args
        draw = condition.args[1]
        if _is_excess(excess) and top.is_const and top.constant >= draw.hi >= LEAST_SPAN:
            return g.op(Op.LT, g.op(Op.SUB, top, _at_most(excess.args[1], draw)), draw)
    return None


def _is_excess(node: Node) -> bool:
    """Return whether the node looks like `span % bound`, the number of draws that are rejected."""
    return node.op == Op.MOD and node.args[0].lo >= LEAST_SPAN and node.args[1].lo > 0


def _at_most(bound: Node, draw: Node) -> Node | int:
    """Return the bound, or its greatest value if even that is tiny beside the draw, since a constant is cheaper."""
    return bound.hi if bound.hi << _RARE_BITS < draw.hi else bound
