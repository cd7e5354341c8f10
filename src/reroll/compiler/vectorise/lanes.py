"""Which lanes are at the current place, and which are undecided."""

from typing import NoReturn

from reroll.compiler.errors import DeadEnd
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Loop, Node
from reroll.compiler.ir.opcodes import Op

Path = tuple[Node, ...]


class Lanes:
    """The conditions on the lanes at the place that is being vectorised.

    The *path* is the conditions under which a lane is here. It may also hold for undecided lanes, whose values no
    longer matter. Every lane computes every node, so a node must keep to its range even in lanes that are not here.
    """

    def __init__(self, graph: Graph) -> None:
        self.g = graph
        self.path: Path = ()
        self.undecided = graph.false
        self.loop: Loop | None = None  # the innermost rolled one
        self.place = ""  # the user's line
        self.guarded_at: dict[str, None] = {}  # the lines that can leave lanes undecided

    def require(self, condition: Node | bool) -> None:
        """Leave undecided the lanes here in which the condition fails. Raises DeadEnd if that is all of them."""
        g = self.g
        condition = self.g.node(condition)
        if condition is g.true or self._is_implied(condition):
            return
        self.guarded_at[self.place] = None
        self.undecided = g.op(Op.OR, self.undecided, g.all(*self.path, g.op(Op.NOT, condition)))
        if condition is g.false:
            raise DeadEnd

    def give_up(self) -> NoReturn:
        """Leave all the lanes here undecided, and raise DeadEnd."""
        self.require(False)
        raise AssertionError

    def confine(self, node: Node, lo: float, hi: float) -> Node:
        """The node with a narrower range. Lanes outside that range are left undecided."""
        if lo <= node.lo and node.hi <= hi:
            return node
        self.require(self.g.within(node, lo, hi))
        return self.g.clamp(node, lo, hi)

    def decide(self, condition: Node) -> Node:
        """Return a constant if the path has this very condition or its opposite, and otherwise the condition."""
        if condition.is_const:
            return condition
        if condition in self.path:
            return self.g.true
        return self.g.false if self.g.op(Op.NOT, condition) in self.path else condition

    def tested(self, number: Node) -> Node:
        """Return the int, clamped to the range that the path's latest condition has shown it to be in."""
        return self.g.clamp(number, *_range_shown(self.path[-1], number)) if self.path else number

    def _is_implied(self, condition: Node) -> bool:
        """Return whether the path has the condition itself, or tests of the same int that are at least as strict."""
        if condition.op != Op.WITHIN or condition.args[0].kind != "int":
            return condition in self.path
        number = condition.args[0]
        lo, hi = number.lo, number.hi
        for taken in self.path:
            start, end = _range_shown(taken, number)
            lo, hi = max(lo, start), min(hi, end)
        least, most = condition.bounds
        return bool(least <= lo and hi <= most)


def shared_length(a: Path, b: Path) -> int:
    """The length of the beginning that two paths have in common."""
    length = 0
    while length < min(len(a), len(b)) and a[length] is b[length]:
        length += 1
    return length


def _range_shown(condition: Node, number: Node) -> tuple[int, int]:
    """The range of an int where the condition holds."""
    test = condition.args[0] if condition.op == Op.NOT else condition
    if test.op != Op.WITHIN or test.args[0] is not number:
        return number.lo, number.hi
    lo, hi = test.bounds
    if test is condition:
        return lo, hi
    # The number is outside lo..hi, which narrows its range only if that interval is at one end of it.
    least = hi + 1 if lo == number.lo else number.lo
    most = lo - 1 if hi == number.hi else number.hi
    return least, most
