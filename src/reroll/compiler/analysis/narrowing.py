"""Tracing a result back through arithmetic that is not quite monotonic, such as a float32 interpolation.

It bisects the range of the one int behind the result, and drops each half in which interval arithmetic shows that the
result is out of reach.
"""

from typing import Any

from reroll.compiler.ir import ops
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

# Intervals that are tried from each end. Stopping sooner only leaves the answer wider than it need be.
MAX_STEPS = 600


class _Ranged:
    """Stands in for a node where only its range is read."""

    def __init__(self, kind: str, lo: float, hi: float) -> None:
        self.kind, self.lo, self.hi = kind, lo, hi


def narrowed(g: Graph, value: Node, lo: float, hi: float) -> Node | None:
    """Return a range test of the one int behind a float, which holds wherever the float is in lo..hi.

    Return None if the float does not come from a single int by plain arithmetic.
    """
    floats, sources = _floats_behind(value)
    if len(sources) != 1 or any(node.op not in ops.MEANING or node.op == Op.SELECT for node in floats):
        return None
    (source,) = sources

    def may_reach(start: int, end: int) -> bool:
        ranges: dict[Node, Any] = {source: _Ranged("int", start, end)}
        for node in floats:
            args = tuple(ranges.get(arg, arg) for arg in node.args)
            ranges[node] = _Ranged(node.kind, *ops.range_of(node.op, node.kind, args, node.detail))
        return bool(ranges[value].lo <= hi and lo <= ranges[value].hi)

    def outermost(side: int) -> int | None:
        """Return the lowest (side 0) or highest (side 1) int that is not ruled out, or None if all are."""
        pending = [(source.lo, source.hi)]
        for _ in range(MAX_STEPS):
            if not pending:
                return None
            start, end = pending.pop()
            if may_reach(start, end):
                if start == end:
                    return int(start)
                middle = (start + end) // 2
                lower, upper = (start, middle), (middle + 1, end)
                pending += [upper, lower] if side == 0 else [lower, upper]  # the outer half is tried first
        return int(pending[-1][side]) if pending else None

    first, last = outermost(0), outermost(1)
    return g.false if first is None or last is None else g.within(source, first, last)


def _floats_behind(value: Node) -> tuple[list[Node], set[Node]]:
    """Return the floats that the value is computed through, in order, and the other nodes that they start from."""
    floats = set()
    sources = set()
    pending = [value]
    while pending:
        node = pending.pop()
        if node.kind != "float":
            sources.add(node)
        elif not node.is_const and node not in floats:
            floats.add(node)
            pending += node.args
    return sorted(floats, key=lambda node: node.id), sources
