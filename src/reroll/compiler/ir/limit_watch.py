"""Noticing where a limit on a growing number may have shaped the blocks.

A guard holds such a number within its limit, and all that follows is simplified for that range: with a limit of 2**30,
`if gold > 2**40` is dropped. The blocks have then *leaned* on the limit, and a stage that skips the guard cannot trust
them.

To find out, the filter is analysed once more with enormous limits. A *limited* number, whose range comes from a limit,
can then be told by its size alone. `LimitWatch` sets `has_leaned` if a limited number meets an ordinary one that is
about as large as the lowest limit, or if it shrinks until its range looks like an ordinary one. When in doubt it must
set the flag, which only costs some stages.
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
        self._is_simplifying = False  # the nodes that a rewrite rule makes on the way are not judged
        self.limited_at: set[str] = set()  # the user's lines that use a limited number
        super().__init__()

    def op(self, op: Op, *operands: Operand, detail: Any = None) -> Node:
        if self._is_simplifying or not any(map(_is_limited, operands)):
            return super().op(op, *operands, detail=detail)
        self.limited_at.add(self.place)
        self._is_simplifying = True
        try:
            result = super().op(op, *operands, detail=detail)
        finally:
            self._is_simplifying = False
        # A range test's bounds count as operands, except the huge ones, which belong to the limit's own guard.
        bounds = [bound for bound in detail if abs(bound) < _HUGE] if op == Op.WITHIN else []
        self.has_leaned |= _leans(op, [self.node(each) for each in (*operands, *bounds)], result)
        return result


def _leans(op: Op, args: list[Node], result: Node) -> bool:
    """Return whether this operation on a limited number might have been simplified otherwise at the lowest limits.

    `gold > 100` does not lean, since 100 is far below any limit. `gold > 2**40` does, since the lowest limit would have
    settled it. So does `gold >> 20`, whose range at the lowest limit is under `TRUSTED`, and would be taken as real.
    """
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

    Each limited factor has 511 bits here and 31 there. So `8 * gold`, with 514 bits here, is about 2**33 there.
    """
    bits = int(_size(node)).bit_length()
    factors = round(bits / _WIDE_BITS)  # it may be a product of several limited numbers, each of which would be shorter
    return 1 << max(bits - 1 - factors * (_WIDE_BITS - _NARROW_BITS), 0)
