"""Making a block's pure node again from the lanes' own arguments, whose ranges may be narrower or wider.

They are narrower where a call or a round is known. They are wider where the front end has narrowed a value by a test,
since lanes that fail the test compute it too. A clamp would restore the range, but it costs an instruction and hides
the arithmetic from solving. So only those operands are clamped that must be.
"""

import math

from reroll.compiler.ir import ops
from reroll.compiler.ir.blocks import CLAMPED
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.passes.widths import width_for

# The position of the operand that must keep the front end's range even in lanes that do not matter, such as a divisor.
_STRICT_OPERAND = {
    **dict.fromkeys([Op.DIV, Op.MOD, Op.SHL, Op.SHR], 1),
    **dict.fromkeys([*ops.TO_INT, Op.TABLE, Op.FETCH, Op.SQRT, Op.BIT_LENGTH, Op.BIT_COUNT], 0),
    **dict.fromkeys([Op.FROM_PATTERN, Op.FROM_PATTERN32], 0),
}
_WORTH_NARROWING = 1000  # a clamp that removes under a thousandth of a range is not worth its instruction


def rebuilt(g: Graph, node: Node, args: list[Node]) -> Node:
    """Return the block's node, made again in the lanes' graph from these arguments. It may change `args`."""
    op = node.op
    if op == Op.NARROW:
        return _narrowed(g, args[0], node)
    if op in _STRICT_OPERAND:
        at = _STRICT_OPERAND[op]
        args[at] = within_range_of(g, args[at], node.args[at])
    if op == Op.FETCH:
        return g.new(op, tuple(args), node.detail, node.kind, node.lo, node.hi)
    try:
        if op == Op.LIBM and all(arg.is_const for arg in args):
            return g.const(getattr(math, node.function_name)(*(arg.constant for arg in args)))
        return g.op(op, *args, detail=node.detail)
    except (ArithmeticError, ValueError):  # constants outside its domain, which a guard keeps all lanes from
        if op not in (Op.LIBM, Op.FDIV):
            raise
        return g.const(math.nan)


def within_range_of(g: Graph, value: Node, original: Node) -> Node:
    """Return the value, clamped to the range of the blocks' node. Only lanes that are elsewhere can be outside that."""
    if original.lo <= value.lo and value.hi <= original.hi:
        return value
    return g.clamp(value, original.lo, original.hi)


def after_retries(g: Graph, value: Node, original: Node) -> Node:
    """`within_range_of`, after a loop such as `while roll >= 6: roll = ...`, if the clamp narrows the int enough."""
    removed = max(original.lo - value.lo, 0) + max(value.hi - original.hi, 0)
    return within_range_of(g, value, original) if removed * _WORTH_NARROWING > value.hi - value.lo else value


def _narrowed(g: Graph, value: Node, narrow: Node) -> Node:
    """Apply a `narrow` of the blocks, but only where it must hold or where it lets the lanes be narrower."""
    if value.kind == "float" or narrow.detail == CLAMPED:
        return within_range_of(g, value, narrow)
    lo, hi = max(value.lo, narrow.lo), min(value.hi, narrow.hi)
    saves_width = lo > hi or width_for(lo, hi) < width_for(value.lo, value.hi)
    return within_range_of(g, value, narrow) if saves_width else value
