"""What a condition implies about the seed's low bits alone.

The low k bits of a sum, a product or an exclusive or depend only on the low k bits of their operands, and an even
modulus leaves the lowest bits as they are. So a test can often be made in part before the seed's high bits are known.

This is abstract interpretation of the graph, which adds new nodes that read only the known bits. Each node may get two
things. Its *twin* agrees with it in some low bits. Its *bounds* are the least and the most that it can be. For a test,
false is less than true, so its bounds are "it must hold" and "it may hold". The result is the latter for the condition.
"""

import math
from typing import NamedTuple

from reroll.compiler.ir import ops
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.simplify import constant_of

EXACT = math.inf  # as a number of known bits: all of them
WRAPPING = frozenset({Op.ADD, Op.SUB, Op.MUL, Op.AND, Op.OR, Op.XOR})  # no bit of the result depends on a higher one


class _Low(NamedTuple):
    """The low `bits` bits of `twin` equal those of some node, and depend only on the seed's known bits."""

    twin: Node
    bits: float


class _Bounds(NamedTuple):
    least: Node
    most: Node


def trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1


def implied_by_low_bits(graph: Graph, condition: Node, known: int) -> Node:
    """A test of the seed's lowest `known` bits, which holds wherever the condition does."""
    return _Weakening(graph, known).run(condition)


class _Weakening:
    """One pass over a condition, for a seed whose lowest `known` bits are known."""

    def __init__(self, graph: Graph, known: int) -> None:
        self.graph, self.known = graph, known
        self.lows: dict[Node, _Low] = {}
        self.bounds: dict[Node, _Bounds] = {}

    def run(self, condition: Node) -> Node:
        for node in reachable([condition]):
            if low := self._low(node):
                self.lows[node] = low
            if low and low.bits == EXACT:
                self.bounds[node] = _Bounds(low.twin, low.twin)
            elif not node.loop and node.kind != "float" and (bounds := self._bounds(node)):
                self.bounds[node] = _Bounds(*bounds)
        return self._bounds_of(condition).most

    def _bounds_of(self, node: Node) -> _Bounds:
        """The node's bounds or, if the known bits tell nothing of it, the ends of its range."""
        return self.bounds.get(node) or _Bounds(self.graph.const(node.lo), self.graph.const(node.hi))

    def _low(self, node: Node) -> _Low | None:
        """The node's twin, or None if none of its bits is known."""
        if node.is_const:
            return _Low(node, EXACT)
        if node.op == Op.INPUT:
            return _Low(node, self.known)
        if node.loop or node.op not in ops.MEANING or not all(arg in self.lows for arg in node.args):
            return None
        args = [self.lows[arg] for arg in node.args]
        if all(arg.bits == EXACT for arg in args):
            return _Low(self.graph.op(node.op, *(arg.twin for arg in args), detail=node.detail), EXACT)
        low = self._partly_known(node, args) if node.kind == "int" else None
        if low is None or low.bits < 1:
            return None
        if (span := node.hi - node.lo).bit_length() > low.bits:
            return low
        graph = self.graph  # its range is so narrow that the known bits give the whole value
        above_lowest = graph.op(Op.AND, graph.op(Op.SUB, low.twin, node.lo), 2 ** span.bit_length() - 1)
        exact = graph.op(Op.ADD, above_lowest, node.lo)
        return _Low(graph.clamp(exact, node.lo, node.hi), EXACT)

    def _partly_known(self, node: Node, args: list[_Low]) -> _Low | None:
        """The twin of an integer of whose arguments only some low bits are known."""
        graph, first, twins = self.graph, args[0], [arg.twin for arg in args]
        if factor := constant_of(node, Op.MUL):
            return _Low(graph.op(Op.MUL, *twins), first.bits + trailing_zeros(factor))
        if node.op in WRAPPING or (node.op == Op.SELECT and first.bits == EXACT):
            return _Low(graph.op(node.op, *twins), min(arg.bits for arg in args))
        if shift := constant_of(node, Op.SHR):
            return _Low(graph.op(Op.SHR, *twins), first.bits - shift)
        if modulus := constant_of(node, Op.MOD):
            return _Low(first.twin, min(first.bits, trailing_zeros(modulus)))
        return None

    def _bounds(self, node: Node) -> tuple[Node, Node] | None:
        """The least and the most that the node can be, or None if the known bits do not narrow its range."""
        if node.op == Op.WITHIN and node.args[0].kind == "int":
            return self._within(node.args[0], *node.detail)
        if node.op == Op.TABLE and node.kind == "bool" and (low := self.lows.get(node.args[0])):
            return self._table(node, low)
        if node.op == Op.MOD and (low := self.lows.get(node)):
            return self._remainder(node, low)
        if any(arg in self.bounds and not arg.is_const for arg in node.args):
            return self._by_interval_arithmetic(node)
        return None

    def _table(self, node: Node, low: _Low) -> tuple[Node, Node]:
        """A look-up may be true if any true entry's index has the known low bits."""
        graph, index, period = self.graph, node.args[0], 2 ** int(low.bits)
        passing = {value % period for value in range(index.lo, index.hi + 1) if node.detail[value]}
        allowed = tuple(residue in passing for residue in range(period))
        return graph.false, graph.op(Op.TABLE, graph.op(Op.AND, low.twin, period - 1), detail=allowed)

    def _remainder(self, node: Node, low: _Low) -> tuple[Node, Node]:
        """The values nearest to the ends of the remainder's range that have the known low bits."""
        graph, mask = self.graph, 2 ** int(low.bits) - 1
        above_lowest = graph.op(Op.AND, graph.op(Op.SUB, low.twin, node.lo), mask)
        below_highest = graph.op(Op.AND, graph.op(Op.SUB, node.hi, low.twin), mask)
        return graph.op(Op.ADD, above_lowest, node.lo), graph.op(Op.SUB, node.hi, below_highest)

    def _by_interval_arithmetic(self, node: Node) -> tuple[Node, Node] | None:
        graph = self.graph
        least, most = zip(*map(self._bounds_of, node.args), strict=True)  # each has a node for each argument
        is_logic = node.kind == "bool" and node.op in (Op.AND, Op.OR)
        if is_logic or node.op in (Op.ADD, Op.FLAG, Op.MIN, Op.MAX):  # these never fall as an argument rises
            return graph.op(node.op, *least), graph.op(node.op, *most)
        if node.op == Op.SUB:
            return graph.op(Op.SUB, least[0], most[1]), graph.op(Op.SUB, most[0], least[1])
        if (factor := constant_of(node, Op.MUL)) is not None:
            ends = graph.op(Op.MUL, least[0], factor), graph.op(Op.MUL, most[0], factor)
            return ends if factor > 0 else ends[::-1]
        if node.op == Op.ABS:
            return self._magnitudes(least[0], most[0])
        if node.op == Op.MUL and node.args[0] is node.args[1]:  # a square, as in a distance
            nearest, furthest = self._magnitudes(least[0], most[0])
            return graph.op(Op.MUL, nearest, nearest), graph.op(Op.MUL, furthest, furthest)
        if node.op == Op.NOT:
            return graph.op(Op.NOT, *most), graph.op(Op.NOT, *least)
        if node.op == Op.RETRY:
            return least[0], most[0]
        if node.op == Op.SELECT:
            return self._select(node)
        return None

    def _magnitudes(self, least: Node, most: Node) -> tuple[Node, Node]:
        """The bounds on the absolute value of a number with these bounds."""
        graph = self.graph
        nearest = graph.op(Op.MAX, graph.op(Op.MAX, least, graph.op(Op.SUB, 0, most)), 0)
        return nearest, graph.op(Op.MAX, most, graph.op(Op.SUB, 0, least))

    def _select(self, node: Node) -> tuple[Node, Node]:
        """Where the known bits settle the select's test, one arm's bounds hold. Elsewhere the looser of the two do."""
        graph = self.graph
        (must, may), yes, no = map(self._bounds_of, node.args)
        lesser, greater = (Op.AND, Op.OR) if node.kind == "bool" else (Op.MIN, Op.MAX)

        def bound(if_true: Node, if_false: Node, looser: Op) -> Node:
            return graph.op(
                Op.SELECT, must, if_true, graph.op(Op.SELECT, may, graph.op(looser, if_true, if_false), if_false)
            )

        return bound(yes.least, no.least, lesser), bound(yes.most, no.most, greater)

    def _within(self, number: Node, lo: int, hi: int) -> tuple[Node, Node]:
        """Return the tests that lo <= number <= hi must hold, and that it may."""
        graph, (least, most) = self.graph, self._bounds_of(number)
        must = graph.all(graph.op(Op.LE, lo, least), graph.op(Op.LE, most, hi))
        may = graph.all(graph.op(Op.LE, lo, most), graph.op(Op.LE, least, hi))
        if (low := self.lows.get(number)) and hi - lo + 1 < (period := 2 ** int(low.bits)):
            # The interval is so narrow that only some values of the known bits occur in it.
            above_lo = graph.op(Op.AND, graph.op(Op.SUB, low.twin, lo), period - 1)
            may = graph.op(Op.AND, may, graph.within(above_lo, 0, hi - lo))
        return must, may
