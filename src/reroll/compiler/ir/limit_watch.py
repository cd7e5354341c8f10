"""Noticing where a limit on a growing number may have shaped the blocks.

A guard holds such a number within its limit, and all that follows is simplified for that range: `if gold > 2**40` is
dropped. A stage that skips the guard may trust the blocks only if nothing of the kind has happened. So the filter is
analysed once more with enormous limits, at which a range that rests on one is known by its size alone. This graph sees
whether such a number ever meets one as large as the lowest limits would let it be, or shrinks until its range looks
like an ordinary one.
"""

import math
from typing import Any

from reroll.compiler.ir.blocks import PlacedGraph
from reroll.compiler.ir.node import Node, Operand
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.ops import TRUSTED
from reroll.compiler.ir.widening import LANE_LIMITS, LIMITS

# The bits of a counter at the enormous limits, and at the lowest.
_WIDE_BITS, _NARROW_BITS = LANE_LIMITS.counter.bit_length(), LIMITS[0].counter.bit_length()
# A range this large is taken to rest on a limit. The margin lets a limited number be divided and still be known.
_HUGE = LANE_LIMITS.counter >> 100
_SHRINKING = frozenset({Op.SHR, Op.DIV, Op.FDIV, Op.MUL, Op.SQRT, Op.BIT_LENGTH, Op.BIT_COUNT})


class LimitWatch(PlacedGraph):
    def __init__(self) -> None:
        self.has_leaned = False  # whether some simplification may have relied on a limit
        self._is_simplifying = False
        super().__init__()

    def op(self, op: Op, *operands: Operand, detail: Any = None) -> Node:
        if self._is_simplifying or not any(map(_is_limited, operands)):
            return super().op(op, *operands, detail=detail)
        self._is_simplifying = True
        try:
            result = super().op(op, *operands, detail=detail)
        finally:
            self._is_simplifying = False
        bounds = [bound for bound in detail if abs(bound) < _HUGE] if op == Op.WITHIN else []  # a guard's are huge
        self.has_leaned |= _leans(op, [self.node(each) for each in (*operands, *bounds)], result)
        return result


def _leans(op: Op, args: list[Node], result: Node) -> bool:
    """Return whether this operation on a limited number might have been simplified otherwise at the lowest limits."""
    least = min(_narrow_size(arg) for arg in args if _is_limited(arg))
    if op in (Op.ADD, Op.SUB, Op.MUL) and _size(result) == math.inf:  # its size no longer shows where it comes from
        return all(_size(arg) < math.inf for arg in args)
    if op in _SHRINKING:
        return _size(result) < math.inf and not (_is_limited(result) and _narrow_size(result) >= TRUSTED)
    return any(least < 2 * _size(arg) < math.inf for arg in args if not _is_limited(arg))


def _size(node: Node) -> float:
    size: float = max(-node.lo, node.hi)
    return size


def _is_limited(operand: Operand) -> bool:
    """Return whether the operand's range is so large that it must rest on a limit."""
    return isinstance(operand, Node) and not operand.is_const and _HUGE <= _size(operand) < math.inf


def _narrow_size(node: Node) -> int:
    """Return about how large the lowest limits would let the node be.

    It may be a product of several limited numbers.
    """
    bits = int(_size(node)).bit_length()
    return 1 << max(bits - 1 - round(bits / _WIDE_BITS) * (_WIDE_BITS - _NARROW_BITS), 0)
