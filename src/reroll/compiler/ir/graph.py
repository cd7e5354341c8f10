"""Building nodes: equal ones are shared (hash-consing), constants are folded, and the rest is simplified."""

from collections.abc import Hashable

from reroll.compiler.ir import compare, ops, simplify
from reroll.compiler.ir.node import Buffer, Kind, Loop, Node, Operand
from reroll.compiler.ir.opcodes import Op


class Graph:
    """Makes nodes. By convention a graph is called `g`, so that formulas such as `g.op(Op.ADD, a, 1)` stay short."""

    def __init__(self, for_speed: bool = True) -> None:
        self.for_speed = for_speed  # allow rewrites that hide the arithmetic from analysis
        self.is_final = True  # False for blocks that `vectorise` will make again, with narrower ranges
        self.requests = 0  # calls of `op` so far, which measure the code for the budgets of unrolling
        self.drawing = 0  # the number of the draw in progress, or 0; a new node's epoch is at least this
        self.fractions: dict[Node, tuple[Node, int]] = {}  # the a and n behind each 32-bit fraction of a / n
        # Conditions that decide whether a loop is entered. Each maps to the value, seldom seen, that enters it.
        self.rare: dict[Node, bool] = {}
        self.fillers: set[Node] = set()  # constants that stand where any value would do
        self._shared: dict[Hashable, Node] = {}
        self._count = 0
        self.false, self.true = self.const(False), self.const(True)

    def const(self, value: float) -> Node:
        kind = ops.kind_of_value(value)
        key = (kind, value.hex() if isinstance(value, float) else value)  # 0.0 is not -0.0
        if key not in self._shared:
            self._shared[key] = self.new(Op.CONST, (), value, kind, *ops.hull(kind, (value,)))
        return self._shared[key]

    def filler(self, value: int | float) -> Node:
        """Return a constant that stands where any value would do. A select may take its other side in place of it."""
        self.fillers.add(node := self.new(Op.CONST, (), value, ops.kind_of_value(value), value, value))
        return node

    def input(self, name: object, lo: int, hi: int) -> Node:
        return self.new(Op.INPUT, (), name, "int", lo, hi, uniform=False)

    def node(self, operand: Operand) -> Node:
        """Return the operand as a node, which makes a constant of a plain number."""
        return operand if isinstance(operand, Node) else self.const(operand)

    def op(self, op: Op, *operands: Operand, detail: object = None) -> Node:
        """Return a node for this operation, or a simpler one that equals it. Asking again gives the same node."""
        self.requests += 1
        args = tuple([arg if isinstance(arg, Node) else self.const(arg) for arg in operands])
        if op in ops.COMMUTATIVE and (args[0].is_const, args[0].id) > (args[1].is_const, args[1].id):
            args = args[::-1]  # one order for both spellings, with any constant last
        # Tables of 1, 1.0 and True are equal as tuples, and so are those of 0.0 and -0.0.
        key = (op, args, repr(detail) if op == Op.TABLE else detail)
        node = self._shared.get(key)
        if node is None:
            node = self._shared[key] = self._build(op, args, detail)
        return node

    def _build(self, op: Op, args: tuple[Node, ...], detail: object) -> Node:
        if op in ops.MEANING and all(arg.is_const for arg in args):
            values = [arg.constant for arg in args]
            return self.const(ops.MEANING[op](*values) if detail is None else ops.MEANING[op](detail, *values))
        kind = ops.kind_of(op, args, detail)
        rule = (compare.RULES if kind == "bool" else simplify.RULES[kind]).get(op)
        simpler = rule and (rule(self, *args) if detail is None else rule(self, *args, detail))
        if simpler is not None:
            return self.node(simpler)
        lo, hi = ops.range_of(op, kind, args, detail)
        return self.const(lo) if lo == hi and kind != "float" else self.new(op, args, detail, kind, lo, hi)

    def new(
        self,
        op: Op,
        args: tuple[Node, ...],
        detail: object,
        kind: Kind,
        lo: float,
        hi: float,
        *,
        uniform: bool = True,
        loop: Loop | None = None,
    ) -> Node:
        """Make a node without hash-consing or simplifying it. The caller vouches for its range.

        It is uniform if `uniform` is set and all its arguments are. It belongs to the deepest of `loop` and its
        arguments' loops.
        """
        node = Node()
        node.op = op
        node.args = args
        node.detail = detail
        node.kind = kind
        node.lo = lo
        node.hi = hi
        node.is_const = op is Op.CONST
        epoch = 0 if node.is_const else self.drawing
        for arg in args:
            uniform = uniform and arg.uniform
            epoch = max(epoch, arg.epoch)
            if arg.loop and (loop is None or arg.loop.depth > loop.depth):
                loop = arg.loop
        self._count += 1
        node.id, node.uniform, node.loop, node.epoch = self._count, uniform, loop, epoch
        return node

    def within(self, node: Node, lo: float, hi: float) -> Node:
        """Return the condition `lo <= node <= hi`. The bounds must be of the node's own kind."""
        return self.op(Op.WITHIN, node, detail=(lo, hi))

    def all(self, *conditions: Node) -> Node:
        result = self.true
        for condition in conditions:
            result = self.op(Op.AND, result, condition)
        return result

    def clamp(self, node: Node, lo: float, hi: float) -> Node:
        """Return a node that equals this one where that is in the range, and is some value of the range elsewhere."""
        if node.kind == "float":
            return node if lo <= node.lo and node.hi <= hi else self.op(Op.CLAMP, node, detail=(lo, hi))
        return self.op(Op.MIN, self.op(Op.MAX, node, lo), hi)


def fetch(graph: Graph, buffer: Buffer, index: Node | int) -> Node:
    """A node that reads one item of a buffer."""
    return graph.new(Op.FETCH, (graph.node(index),), buffer, "int", buffer.lo, buffer.hi)
