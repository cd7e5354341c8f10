"""The rewrite rules for conditions, in the form that `simplify` describes.

Every comparison with a constant becomes a range test, `within`, which is then pushed back towards the draw. For
example, `float(x) / 256 < 0.25` becomes `within x [0, 63]`, and the float is never computed.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from reroll.compiler.ir import libm, ops, simplify
from reroll.compiler.ir.node import Node, Operand
from reroll.compiler.ir.opcodes import Op

if TYPE_CHECKING:
    from reroll.compiler.ir.graph import Graph

Step = Callable[[float], float]  # an operation, as a function of its one varying argument

_MONOTONIC = ops.TO_INT | {Op.FLOAT, Op.F32, Op.NEG, Op.SQRT, Op.ADD, Op.SUB, Op.MUL, Op.MIN, Op.MAX}
_MAX_CHAIN = 8  # selects that a test is taken through
_MAX_CONJUNCTS = 2  # levels of `and` that are searched for a contradiction
_MAX_STEPS_BACK = 16  # operations that one bisection looks through; the rule then applies again to the rest
_MAX_BISECTED = 2**256  # a wider range would take too many rounds to bisect
_MAX_REMAINDER_DEPTH = 4  # selects and loops that are looked through to find a remainder
# Ints on each side of a threshold that are tried one by one, since the C library might put them out of order. A draw of
# 53 bits mostly needs a few hundred.
_MAX_DOUBTFUL = 4096
_MONOTONIC_IN_FIRST = {Op.DIV, Op.FDIV, Op.SHR}


def _monotonic_step(node: Node) -> tuple[Node, Step] | None:
    """Return the node's one varying argument and the node as a function of it, if that function is monotonic."""
    if node.op not in _MONOTONIC and node.op not in _MONOTONIC_IN_FIRST:
        return None
    meaning, first, last = ops.MEANING[node.op], node.args[0], node.args[-1]
    if not (ops.is_bounded(node) and ops.is_bounded(first) and ops.is_bounded(last)):
        return None
    if len(node.args) == 1:
        return first, meaning
    if last.is_const:
        return first, lambda x: meaning(x, last.constant)
    if first.is_const and node.op == Op.SUB:
        return last, lambda x: meaning(first.constant, x)
    return None


def _first(lo: int, hi: int, holds: Callable[[int], bool]) -> int:
    """Return by bisection the first of lo..hi from which a condition holds, or hi + 1 if it never does."""
    hi += 1
    while lo < hi:
        middle = (lo + hi) >> 1
        lo, hi = (lo, middle) if holds(middle) else (middle + 1, hi)
    return lo


def _push_back(g: Graph, node: Node, lo: float, hi: float) -> Node | None:
    """Move a range test from a node to the furthest int behind it of which it is a monotonic function.

    The ends are found by bisection with Python's own operations, so the new test is exact however floats round.
    """
    steps: list[Step] = []
    source, depth = None, 0  # the furthest int so far, and how many of the last steps lead from it to the node
    while len(steps) < _MAX_STEPS_BACK and (found := _monotonic_step(node)):
        node, function = found
        steps.insert(0, function)
        if node.kind == "int" and node.hi - node.lo < _MAX_BISECTED:
            source = node
            depth = len(steps)
    if source is None:
        return None
    start, stop = _preimage(source, partial(_through, steps[-depth:]), lo, hi)
    return g.within(source, start, stop - 1)


def _through(steps: list[Step], x: float) -> float:
    for step in steps:
        x = step(x)
    return x


def _preimage(source: Node, value: Step, lo: float, hi: float) -> tuple[int, int]:
    """Return the first int of the source's range whose value is from `lo` to `hi`, and the first past those."""
    if value(source.lo) <= value(source.hi):  # the function rises
        start = _first(source.lo, source.hi, lambda x: value(x) >= lo)
        return start, _first(start, source.hi, lambda x: value(x) > hi)
    start = _first(source.lo, source.hi, lambda x: value(x) <= hi)
    return start, _first(start, source.hi, lambda x: value(x) < lo)


def _steps_back(node: Node, is_far_enough: Callable[[Node], bool]) -> tuple[Node, list[Step]]:
    """Go back through monotonic operations. Return the node at which that ends, and the operations from there on."""
    steps: list[Step] = []
    while not is_far_enough(node) and len(steps) < _MAX_STEPS_BACK and (found := _monotonic_step(node)):
        node, function = found
        steps.insert(0, function)
    return node, steps


def _push_through_libm(g: Graph, node: Node, lo: float, hi: float) -> Node | None:
    """Do as `_push_back` does, through one call of a function such as `exp` or `log`, which then need not be made.

    The true function is monotonic, but the C library's need not be in its last bits. So the ints next to each end are
    tried in turn, up to one that would stay on its side of the range even if the result were off by the leeway. All the
    ints beyond that one must then be on that side too.
    """
    call, after = _steps_back(node, lambda each: each.op == Op.LIBM)
    if call.op != Op.LIBM or call.function_name not in libm.MONOTONIC or not ops.is_bounded(call):
        return None
    source, before = _steps_back(call.args[0], lambda each: each.kind == "int")
    if source.kind != "int" or source.hi - source.lo >= _MAX_BISECTED:
        return None
    function = getattr(math, call.function_name)

    def value(x: float, leeways: int = 0) -> float:
        result = function(_through(before, x))
        return _through(after, min(max(result + leeways * libm.leeway(result), call.lo), call.hi))

    def side(x: int, leeways: int = 0) -> int:
        """Return 0 for a value below the range, 1 for one within it, and 2 for one above."""
        result = value(x, leeways)
        return (result >= lo) + (result > hi)

    def is_orderly(ints: range) -> bool:
        for x in ints[:_MAX_DOUBTFUL]:
            if side(x) != side(ints[0]):
                return False
            if side(x, -1) == side(x, 1):
                return True
        return not ints[_MAX_DOUBTFUL:]

    start, stop = _preimage(source, value, lo, hi)
    inside = range(start, stop)
    below, above = range(start - 1, source.lo - 1, -1), range(stop, source.hi + 1)
    is_exact = all(map(is_orderly, (below, inside, inside[::-1], above)))
    return g.within(source, start, stop - 1) if is_exact else None


def _within(g: Graph, node: Node, bounds: tuple[float, float]) -> Operand | None:
    """Simplify a range test. The bounds of a test that stays are within the node's range, as later passes assume."""
    lo, hi = max(bounds[0], node.lo), min(bounds[1], node.hi)
    if not bounds[0] <= bounds[1] or lo > hi:  # the first test also catches a bound that is NaN
        return False
    if not ops.is_bounded(node):
        least, most = ops.range_unless_nan(node)
        if most < lo or hi < least:
            return False
    if ops.is_bounded(node) and (lo, hi) == (node.lo, node.hi):
        return True
    if (lo, hi) != bounds:
        return g.within(node, lo, hi)
    if node.op == Op.FLAG:
        return node.args[0] if lo else g.op(Op.NOT, node.args[0])
    if node.op == Op.TABLE:
        return g.op(Op.TABLE, node.args[0], detail=tuple(lo <= value <= hi for value in node.entries))
    if node.op == Op.SELECT and (_is_choice_of_constants(node, _MAX_CHAIN) or _singles_out(node, lo, hi, _MAX_CHAIN)):
        return g.op(Op.SELECT, node.args[0], *(g.within(arm, lo, hi) for arm in node.args[1:]))
    return _push_back(g, node, lo, hi) or _push_through_libm(g, node, lo, hi)


def _is_choice_of_constants(node: Node, depth: int) -> bool:
    """Whether the node is a short chain of selects between constants."""
    if node.op == Op.SELECT and depth and any(arm.is_const for arm in node.args[1:]):
        return all(_is_choice_of_constants(arm, depth - 1) for arm in node.args[1:])
    return node.is_const or node.op == Op.FLAG


def _singles_out(node: Node, lo: float, hi: float, depth: int) -> bool:
    """Whether the node is a short chain of selects, of which only one arm can be in the range."""
    if node.op != Op.SELECT:
        return True
    possible = [arm for arm in node.args[1:] if arm.lo <= hi and lo <= arm.hi]
    return depth > 0 and len(possible) < 2 and all(_singles_out(arm, lo, hi, depth - 1) for arm in possible)


def _is_remainder(node: Node, divisor: Node, depth: int) -> bool:
    """Return whether the node is always a remainder by this very divisor, and so is below it."""
    if node.op == Op.SELECT and depth:
        return all(_is_remainder(arm, divisor, depth - 1) for arm in node.args[1:])
    if node.op == Op.RESULT and depth and node.carried_array is None and divisor.loop is not node.args[1].own_loop:
        return _is_remainder(node.args[0], divisor, depth - 1)
    return node.op == Op.MOD and node.args[1] is divisor


def _order(op: Op) -> simplify.Rule:
    """Return the rule for LT, LE or EQ."""

    def beside(bound: float, direction: int) -> float:
        """Return the inclusive bound that a strict one stands for: the next number in this direction."""
        if op != Op.LT:
            return bound
        return bound + direction if isinstance(bound, int) else math.nextafter(bound, direction * math.inf)

    def rule(g: Graph, a: Node, b: Node) -> Operand | None:
        if b.is_const and ops.is_bounded(b):
            return g.within(a, b.constant if op == Op.EQ else a.lo, beside(b.constant, -1))
        if a.is_const and ops.is_bounded(a):
            return g.within(b, beside(a.constant, 1), b.hi)
        if a is b and ops.is_bounded(a):
            return op != Op.LT
        if b.lo > 0 and _is_remainder(a, b, _MAX_REMAINDER_DEPTH):  # an index that was drawn below a length
            return op != Op.EQ
        if a.hi < b.lo or b.hi < a.lo:
            return op != Op.EQ and a.hi < b.lo
        return None

    return rule


def _not(g: Graph, a: Node) -> Operand | None:
    return a.args[0] if a.op == Op.NOT else None


def _are_opposite(a: Node, b: Node) -> bool:
    return (a.op == Op.NOT and a.args[0] is b) or (b.op == Op.NOT and b.args[0] is a)


def _rules_out(a: Node, b: Node, depth: int) -> bool:
    """Return whether `b` is `not a`, or is an `and` that has `not a` within `depth` levels."""
    return _are_opposite(a, b) or (b.op == Op.AND and depth > 0 and any(_rules_out(a, c, depth - 1) for c in b.args))


def _on_one_int(a: Node, b: Node) -> bool:
    """Return whether both are range tests of the same int."""
    return a.op == b.op == Op.WITHIN and a.args[0] is b.args[0] and a.args[0].kind == "int"


def _and(g: Graph, a: Node, b: Node) -> Operand | None:
    if a is b:
        return a
    if b.is_const:
        return a if b.constant else False
    if _rules_out(a, b, _MAX_CONJUNCTS) or _rules_out(b, a, _MAX_CONJUNCTS):
        return False
    if _on_one_int(a, b):
        (a_lo, a_hi), (b_lo, b_hi) = a.bounds, b.bounds
        return g.within(a.args[0], max(a_lo, b_lo), min(a_hi, b_hi))
    return b if b.op == Op.AND and a in b.args else None


def _or(g: Graph, a: Node, b: Node) -> Operand | None:
    if a is b:
        return a
    if b.is_const:
        return True if b.constant else a
    if _are_opposite(a, b):
        return True
    if _on_one_int(a, b):
        (a_lo, a_hi), (b_lo, b_hi) = a.bounds, b.bounds
        if max(a_lo, b_lo) <= min(a_hi, b_hi) + 1:  # the ranges overlap or touch
            return g.within(a.args[0], min(a_lo, b_lo), max(a_hi, b_hi))
    for first, other in (a, b), (b, a):  # a or (not a and b) is a or b
        for part in other.args if other.op == Op.AND else ():
            if _are_opposite(first, part):
                return g.op(Op.OR, first, other.other_arg(part))
    if a.op == b.op == Op.AND:  # (x and y) or (x and not y) is x, as where paths part and meet again
        for shared, rest in (a.args, a.args[::-1]):
            if shared in b.args and _are_opposite(rest, b.other_arg(shared)):
                return shared
    return None


def _select(g: Graph, condition: Node, yes: Node, no: Node) -> Operand | None:
    if yes is condition or yes is g.true:
        return g.op(Op.OR, condition, no)
    if no is condition or no is g.false:
        return g.op(Op.AND, condition, yes)
    if yes is g.false:
        return g.op(Op.AND, g.op(Op.NOT, condition), no)
    if no is g.true:
        return g.op(Op.OR, g.op(Op.NOT, condition), yes)
    return simplify.select(g, condition, yes, no)


RULES: dict[Op, simplify.Rule] = {
    Op.WITHIN: _within,
    Op.LT: _order(Op.LT),
    Op.LE: _order(Op.LE),
    Op.EQ: _order(Op.EQ),
    Op.NOT: _not,
    Op.AND: _and,
    Op.OR: _or,
    Op.SELECT: _select,
    Op.TABLE: simplify.table,
}
