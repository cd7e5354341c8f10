"""An early test on ints alone, from the ranges in which the draws must lie for a comparison of floats to hold.

For example, `sqrt(-2 * log(u)) * cos(tau * v) > 3` needs u below 0.012, and v not between a quarter and three quarters.
The method is called shaving in interval constraint solving. The comparison's *sources* are the ints that its floats
are made from. A piece of one source's range is cut off if interval arithmetic shows that the comparison fails all over
that piece, whatever the other sources are. Bisection finds such pieces at both ends and around the middle.

That gives each comparison a condition under which it may hold, and one under which it may fail. `staging.bounds_of`
carries those through the logic and the counting that follow, so that the result holds wherever the real test does.
"""

import math
from copy import copy

from reroll.compiler.ir import ops
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.passes.staging import Bounds, bounds_of

# A comparison with more nodes or sources than these is a sum of many parts, of which no single one can rule it out.
_MAX_FORMULA, _MAX_SOURCES = 60, 6
_MAX_CHOICES = 100  # selects, one within another, that are looked through; many more would overflow the stack
_PIECES = 4096  # bisection stops at this fraction of a range; finer pieces would spare few seeds
_MAX_TRIES = 250  # pieces that the search for one edge may try
_WORTH_A_TEST = 1 / 16  # of a source's range; cutting off less does not repay the compare
_BUDGET = 60_000  # ranges that are computed for one graph, which takes about a sixth of a second

Span = tuple[int, int]


class Shaver:
    """Makes the tests for one graph. Its results are kept, since that graph's early tests share their comparisons."""

    def __init__(self, g: Graph) -> None:
        self.g = g
        self._budget = _BUDGET
        self._loose: dict[Node, Bounds] = {}  # for each node that depends on a float; others are their own bounds
        self._may_be_within: dict[tuple[Node, float, float], Node] = {}
        self._spans: dict[object, list[tuple[Span, Span | None]] | None] = {}  # by `_Formula.key`

    def shaved(self, test: Node) -> Node:
        """Return a condition without floats that holds wherever the test does."""
        for node in reachable([test]):
            is_loose = node.kind == "float" or any(arg in self._loose for arg in node.args)
            if is_loose and node not in self._loose:
                self._loose[node] = self._loosened(node) or (self.g.const(node.lo), self.g.const(node.hi))
        return self._bounds(test)[1]

    def _bounds(self, node: Node) -> Bounds:
        return self._loose.get(node, (node, node))

    def _loosened(self, node: Node) -> Bounds | None:
        """Return the bounds of a node that depends on floats, or None if nothing is known beyond its range."""
        if node.loop or node.kind == "float":
            return None
        if node.op == Op.WITHIN and node.args[0].kind == "float":
            return self._comparison(node.args[0], *node.bounds)
        if any(arg.kind == "float" for arg in node.args):
            return None
        return bounds_of(self.g, node, [self._bounds(arg) for arg in node.args])

    def _comparison(self, number: Node, lo: float, hi: float) -> Bounds:
        """Return where the float must be within these bounds, and where it may be."""
        g = self.g
        may_hold = self._may_be(number, lo, hi)
        if not _is_never_nan(number):
            return g.false, may_hold
        may_be_below = g.false if lo == -math.inf else self._may_be(number, -math.inf, math.nextafter(lo, -math.inf))
        may_be_above = g.false if hi == math.inf else self._may_be(number, math.nextafter(hi, math.inf), math.inf)
        return g.op(Op.NOT, g.op(Op.OR, may_be_below, may_be_above)), may_hold

    def _may_be(self, number: Node, lo: float, hi: float, depth: int = 0) -> Node:
        """Return a condition that holds wherever the float is within these bounds. `depth` counts the choices above."""
        if (number, lo, hi) not in self._may_be_within:
            self._may_be_within[number, lo, hi] = self._find_may_be(number, lo, hi, depth)
        return self._may_be_within[number, lo, hi]

    def _find_may_be(self, number: Node, lo: float, hi: float, depth: int) -> Node:
        g = self.g
        if number.is_const:
            return g.const(lo <= number.constant <= hi)
        if number.hi < lo or hi < number.lo:
            return g.false
        if number.loop or depth > _MAX_CHOICES:
            return g.true
        extreme = _as_extreme(number)
        if (extreme == Op.MIN and hi >= number.hi) or (extreme == Op.MAX and lo <= number.lo):
            # A minimum is high, or a maximum is low, only if both its candidates are.
            bounds = (lo, math.inf) if extreme == Op.MIN else (-math.inf, hi)
            return g.all(*(self._may_be(arg, *bounds, depth + 1) for arg in number.args[-2:]))
        if number.op == Op.SELECT:
            must, may = self._bounds(number.args[0])
            yes, no = (self._may_be(arm, lo, hi, depth + 1) for arm in number.args[1:])
            return g.op(Op.OR, g.all(may, yes), g.all(g.op(Op.NOT, must), no))
        if number.op in (Op.MIN, Op.MAX):
            return g.op(Op.OR, *(self._may_be(arg, lo, hi, depth + 1) for arg in number.args))
        return self._by_shaving(_Formula(number, lo, hi))

    def _by_shaving(self, formula: "_Formula") -> Node:
        g = self.g
        # A source that itself depends on floats is not known to the test.
        known = [source not in self._loose for source in formula.sources]
        if not formula.is_short or not any(known):
            return g.true
        if formula.key not in self._spans:
            if self._budget <= 0:
                return g.true
            self._spans[formula.key] = formula.shave()
            self._budget -= formula.work
        spans = self._spans[formula.key]
        if spans is None:
            return g.false
        condition = g.true
        for source, is_known, (kept, gap) in zip(formula.sources, known, spans, strict=True):
            least_cut = _WORTH_A_TEST * (source.hi - source.lo)
            if is_known and (source.hi - source.lo) - (kept[1] - kept[0]) >= least_cut:
                condition = g.all(condition, g.within(source, *kept))
            if is_known and gap and gap[1] - gap[0] >= least_cut:
                condition = g.all(condition, g.op(Op.NOT, g.within(source, *gap)))
        return condition


def _as_extreme(number: Node) -> Op | None:
    """Return MIN or MAX if the float is that of its last two arguments, as Python's `min` and `max` choose them."""
    if number.op not in (Op.MIN, Op.MAX, Op.SELECT) or not all(map(_is_never_nan, number.args[-2:])):
        return None
    if number.op != Op.SELECT:
        return number.op
    test, yes, no = number.args
    if test.op not in (Op.LT, Op.LE):
        return None
    return {(yes, no): Op.MIN, (no, yes): Op.MAX}.get((test.args[0], test.args[1]))


def _is_never_nan(number: Node) -> bool:
    """Return whether the float is finite, or is chosen from among finite floats and infinite constants."""
    seen, pending = {number}, [number]
    while pending:
        node = pending.pop()
        if ops.is_bounded(node) or (node.is_const and not math.isnan(node.constant)):
            continue
        if node.op != Op.SELECT:
            return False
        pending += [arm for arm in node.args[1:] if arm not in seen]
        seen.update(node.args[1:])
    return True


class _Formula:
    """The question whether a float is within bounds, with the floats that lie between it and its sources.

    It works on copies of the nodes, whose ranges it changes. Anything but plain arithmetic on floats keeps its range.
    """

    def __init__(self, number: Node, lo: float, hi: float) -> None:
        self._lo, self._hi = lo, hi
        self.work = 0  # the ranges that have been computed
        found, pending = {number}, [number]
        while pending and len(found) <= _MAX_FORMULA:
            if _is_arithmetic(node := pending.pop()):
                pending += [arg for arg in node.args if arg not in found]
                found.update(arg for arg in node.args if not arg.is_const)
        nodes = sorted(found, key=lambda node: node.id)
        self.sources = [node for node in nodes if node.kind == "int"]
        self.is_short = len(nodes) <= _MAX_FORMULA and len(self.sources) <= _MAX_SOURCES

        self._copies = {node: copy(node) for node in nodes}
        self._steps = [node for node in nodes if _is_arithmetic(node)]
        for node in self._steps:
            self._copies[node].args = tuple(self._copies.get(arg, arg) for arg in node.args)
        self._result = self._copies[number]

        # Formulas with equal keys differ only in which nodes their sources are, as in the rounds of a loop.
        places = {node: place for place, node in enumerate(nodes)}
        steps = [(node.op, node.detail, *(places.get(arg, arg) for arg in node.args)) for node in self._steps]
        ranges = [(node.kind, node.lo, node.hi, _is_arithmetic(node)) for node in nodes]
        self.key = (lo, hi, tuple(steps), tuple(ranges))

    def shave(self) -> list[tuple[Span, Span | None]] | None:
        """Return for each source the span that it must be in, and any gap in that. None means that nothing fits."""
        spans = []
        for source in self.sources:
            first = self._first_possible(source, source.lo, source.hi)
            last = None if first is None else self._first_possible(source, source.hi, first)
            if first is None or last is None:
                return None
            spans.append(((first, last), self._gap(source, first, last)))
            self._is_possible(source, first, last)  # which leaves it in that span while the later ones are shaved
        return spans

    def _gap(self, source: Node, first: int, last: int) -> Span | None:
        """Return a span around the middle of these two values in which the source cannot be."""
        middle = (first + last) // 2
        if self._is_possible(source, middle, middle):
            return None
        before, after = self._first_possible(source, middle, first), self._first_possible(source, middle, last)
        return None if before is None or after is None else (before + 1, after - 1)

    def _first_possible(self, source: Node, start: int, end: int) -> int | None:
        """Go from `start` towards `end`, in either direction, and return the first value that is not ruled out."""
        if self._is_possible(source, start, start):
            return start
        finest = (source.hi - source.lo) // _PIECES
        step = 1 if start <= end else -1
        pending = [(start, end)]  # the nearest piece is last
        for _ in range(_MAX_TRIES):
            near, far = pending.pop()
            if self._is_possible(source, min(near, far), max(near, far)):
                if abs(far - near) <= finest:
                    return near
                middle = near + abs(far - near) // 2 * step
                pending += [(middle + step, far), (near, middle)]
            elif not pending:
                return None
        return pending[-1][0]

    def _is_possible(self, source: Node, lo: int, hi: int) -> bool:
        """Put the source in this range, and return whether the float may then be within its bounds."""
        self._copies[source].lo, self._copies[source].hi = lo, hi
        for node in self._steps:
            step = self._copies[node]
            step.lo, step.hi = ops.range_of(step.op, step.kind, step.args, step.detail)
        self.work += len(self._steps)
        return bool(self._result.lo <= self._hi and self._lo <= self._result.hi)


def _is_arithmetic(node: Node) -> bool:
    """Return whether the node is a float whose range follows from those of its arguments."""
    return node.kind == "float" and not node.loop and (node.op in ops.MEANING or node.op == Op.LIBM)
