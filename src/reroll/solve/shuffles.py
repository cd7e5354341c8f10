"""Undoing a shuffle: the indexes that must have been drawn, given what a list holds afterwards.

In a graph, a list is a chain of stores, and reading it is a load. A test such as `deck[51] == 7` is evaluated through
that chain until it needs an unknown index. Each value of that index is tried, and if all but one make the test false,
the index is known. That may let other tests go further, and so on (unit propagation).
"""

from reroll.compiler.analysis.known_bits import conjuncts
from reroll.compiler.ir import ops
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op

MAX_INDEX_VALUES = 256  # each is tried in plain Python, through the whole chain; a deck of cards has far fewer


Values = dict[Node, float]


class _Unknown(Exception):
    """An evaluation needs the value of this node."""

    def __init__(self, node: Node) -> None:
        self.node = node


def with_indexes(graph: Graph, condition: Node) -> Node:
    """The condition, joined with the equations for indexes that it implies."""
    from_memory: set[Node] = set()  # the nodes that depend on a load
    for node in reachable([condition]):
        if node.op == Op.LOAD or not from_memory.isdisjoint(node.args):
            from_memory.add(node)
    tests = conjuncts(condition)
    solver = _Propagation(from_memory, {test: True for test in tests if test not in from_memory})
    pending = [test for test in tests if test in from_memory]
    learned = -1  # how many indexes were known before the latest round
    while learned < len(solver.indexes):  # until a whole round finds no new index
        learned = len(solver.indexes)
        # The order turns round each time, since a shuffle may start at either end.
        pending = [test for test in reversed(pending) if not solver.settle(test)]
    return graph.all(condition, *(graph.within(index, value, value) for index, value in solver.indexes.items()))


class _Propagation:
    """Evaluates tests on lists, and collects in `indexes` the values that they force."""

    def __init__(self, from_memory: set[Node], known: Values) -> None:
        self._from_memory, self._known = from_memory, known
        self.indexes: dict[Node, int] = {}

    def settle(self, test: Node) -> bool:
        """Learn what the test implies. Returns whether there is no more to learn from it."""
        try:
            self._value(test, self._known)
        except _Unknown as unknown:
            index = unknown.node
            if (value := self._only_value(index, test)) is None:
                return False
            self._known[index] = self.indexes[index] = value
            return self.settle(test)
        return True

    def _only_value(self, index: Node, test: Node) -> int | None:
        """The one value of the index for which the test may hold, or None if there is not exactly one."""
        if index.kind != "int" or index in self._from_memory or index.hi - index.lo >= MAX_INDEX_VALUES:
            return None
        possible = []
        for value in range(index.lo, index.hi + 1):
            try:
                is_possible = self._value(test, {index: value})
            except _Unknown:
                is_possible = True
            if is_possible:
                possible.append(value)
            if len(possible) > 1:
                return None
        return possible[0] if possible else None

    def _value(self, node: Node, assumed: Values) -> float:
        """The node's value. What is worked out on the way is added to `assumed`."""
        if node.is_const:
            constant: float = node.detail
            return constant
        if node in self._known:
            return self._known[node]
        if node not in assumed:
            assumed[node] = self._compute(node, assumed)
        return assumed[node]

    def _compute(self, node: Node, assumed: Values) -> float:
        if node.op == Op.LOAD:
            return self._load(node, assumed)
        is_open_to_evaluation = node in self._from_memory or (node.op == Op.AND and node.kind == "bool")
        may_divide_by_zero = node.op in (Op.DIV, Op.MOD, Op.FDIV)
        if not is_open_to_evaluation or node.op not in ops.MEANING or may_divide_by_zero:
            raise _Unknown(node)
        values = [self._value(arg, assumed) for arg in node.args]
        details = [] if node.detail is None else [node.detail]
        result: float = ops.MEANING[node.op](*details, *values)
        return result

    def _load(self, load: Node, assumed: Values) -> float:
        """The value of the latest store to the load's place. A store whose mask is false did not happen."""
        version, place = load.args[0], self._value(load.args[1], assumed)
        while version.op == Op.STORE:
            version, index, stored, mask = version.args
            if index.lo <= place <= index.hi and self._value(index, assumed) == place and self._value(mask, assumed):
                return self._value(stored, assumed)
        raise _Unknown(load)
