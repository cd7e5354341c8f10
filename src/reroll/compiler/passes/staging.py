"""Staging: what the first draws say about the result, whatever the later ones turn out to be.

It is interval arithmetic whose bounds are nodes. A node that depends only on early draws is its own lower and upper
bound, and a later draw has the ends of its range. So for three dice, `a + b + c >= 17` gives the stage `a + 12 >= 17`
after one draw. A stage may pass too many seeds, but must pass every hit.

To bound another operation, add a case to `bounds_of`, or put it in `_RISING` if it never falls as an argument rises.
Returning None is always safe.
"""

from reroll.compiler.ir import ops
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op

Bounds = tuple[Node, Node]  # the lowest and highest value; for a condition, "must hold" and "may hold"

_TINY_TERM_BITS = 16  # a term whose range is this many bits narrower than the other's barely changes a test of the sum
_RISING = ops.TO_INT | {Op.ADD, Op.MIN, Op.MAX, Op.FLOAT, Op.F32, Op.FLAG, Op.SQRT}


def cuts(condition: Node) -> list[int]:
    """Return the numbers of draws after which a stage could end: all that the condition reads, but the last."""
    return sorted({node.epoch for node in reachable([condition])})[:-1]


def may_hold(g: Graph, condition: Node, draws: int) -> Node:
    """A condition on the first `draws` draws alone, which is true wherever `condition` is."""
    found: dict[Node, Bounds | None] = {}  # None: nothing is known beyond the node's range

    def bounds(node: Node) -> Bounds:
        if node.epoch <= draws:
            return node, node
        if node.op in (Op.RETRY, Op.LOOP, Op.RESULT) and means_only_delay(node, set()):
            return g.false, g.false
        return found.get(node) or (g.const(node.lo), g.const(node.hi))

    for node in _late_nodes(condition, draws):  # bounds can beat a node's range only if some argument's do
        if any(
            not arg.is_const and (arg.epoch <= draws or arg.op in (Op.LOOP, Op.RETRY, Op.RESULT) or found.get(arg))
            for arg in node.args
        ):
            found[node] = bounds_of(g, node, [bounds(arg) for arg in node.args])
    return bounds(condition)[1]


def means_only_delay(node: Node, assumed: set[Node]) -> bool:
    """Return whether the node holds only where a draw is rejected or a loop runs long.

    Such a lane is undecided, but its results still keep to their ranges, so a stage may take the node to be False.
    That is not so if the loop has `totals`, whose ranges rest on the limit on rounds. Pass an empty set for `assumed`,
    which collects the nodes that are being looked into, so that the search ends at a phi.
    """
    if node.kind != "bool" or node.is_const:
        return node.is_const and node.constant is False
    if node in assumed or node.op in (Op.RETRY, Op.LOOP):
        return node.op != Op.LOOP or not node.own_loop.totals
    if node.op == Op.AND:
        return any(arg.op == Op.LOOP and means_only_delay(arg, assumed) for arg in node.args)
    if node.op in (Op.OR, Op.PHI, Op.RESULT):
        assumed.add(node)
        values = node.args[:1] if node.op == Op.RESULT else node.args
        return all(means_only_delay(arg, assumed) for arg in values)
    return False


def _late_nodes(condition: Node, draws: int) -> list[Node]:
    """Return the nodes that the condition needs and that depend on a later draw, in order. Loops are not entered."""
    seen: set[Node] = set()
    pending = [condition]
    while pending:
        node = pending.pop()
        if node.epoch <= draws or node in seen or node.op in (Op.RESULT, Op.LOOP, Op.RETRY):
            continue
        if any(arg.epoch == node.epoch for arg in node.args):  # else it is where a draw begins
            seen.add(node)
            pending.extend(node.args)
    return sorted(seen, key=lambda node: node.id)


def bounds_of(g: Graph, node: Node, args: list[Bounds]) -> Bounds | None:
    """Return the node's bounds, given those of its arguments, or None if nothing is known beyond its range."""
    if node.op == Op.LOAD or not all(map(ops.is_bounded, (node, *node.args))):
        return None
    op = node.op
    lo, hi = args[0]
    other_lo, other_hi = args[-1]
    if op == Op.SELECT:
        return _bound_select(g, node, *args)
    if op in _RISING or (node.kind == "bool" and op in (Op.AND, Op.OR)):
        return g.op(op, *(arg[0] for arg in args)), g.op(op, *(arg[1] for arg in args))
    if op in (Op.NOT, Op.NEG):
        return g.op(op, hi), g.op(op, lo)
    if op == Op.SUB:
        return g.op(op, lo, other_hi), g.op(op, hi, other_lo)
    if op in (Op.LT, Op.LE):
        return g.op(op, hi, other_lo), g.op(op, lo, other_hi)
    # Two numbers may be equal if their bounds overlap. That they must be is never claimed.
    if op == Op.EQ:
        return g.false, g.all(g.op(Op.LE, lo, other_hi), g.op(Op.LE, other_lo, hi))
    if op == Op.WITHIN:
        start, end = node.bounds
        return (
            g.all(g.op(Op.LE, start, lo), g.op(Op.LE, hi, end)),
            g.all(g.op(Op.LE, start, hi), g.op(Op.LE, lo, end)),
        )
    if op in (Op.MUL, Op.DIV, Op.FDIV, Op.SHR) and node.args[1].is_const:
        ends = g.op(op, lo, other_lo), g.op(op, hi, other_lo)
        return ends if other_lo.lo >= 0 else ends[::-1]
    if op == Op.MUL and node.args[0].lo >= 0 and node.args[1].lo >= 0:
        return g.op(op, lo, other_lo), g.op(op, hi, other_hi)
    return None


def _bound_select(g: Graph, node: Node, condition: Bounds, yes: Bounds, no: Bounds) -> Bounds:
    """Return a select's bounds: those of one side where the condition is settled, and of both elsewhere."""
    must, may = condition
    ends = []  # the lower bound, and then the upper
    for end, either in enumerate((Op.AND, Op.OR) if node.kind == "bool" else (Op.MIN, Op.MAX)):
        undecided = yes[end] if must is may else g.op(either, yes[end], no[end])
        ends.append(g.op(Op.SELECT, must, yes[end], g.op(Op.SELECT, may, undecided, no[end])))
    return ends[0], ends[1]


def without_rare_loops(g: Graph, test: Node) -> Node:
    """Return a condition that holds wherever the test does, and that needs none of the loops in `g.rare`.

    It is: the test holds with all those loops skipped, or the lane enters one of them.
    """
    simpler: dict[Node, Node] = {}
    enters = g.false
    for node in reachable([test]):
        g.drawing = node.epoch
        args = [simpler.get(arg, arg) for arg in node.args]
        if (
            (node.op in ops.MEANING or node.op == Op.LIBM)
            and not node.loop
            and any(arg in simpler for arg in node.args)
        ):
            simpler[node] = g.op(node.op, *args, detail=node.detail)
        if node in g.rare:
            condition = simpler.get(node, node)
            enters = g.op(Op.OR, enters, _loosened(g, condition, g.rare[node]))
            simpler[node] = g.const(not g.rare[node])
    g.drawing = 0
    return g.op(Op.OR, simpler.get(test, test), enters)


def _loosened(g: Graph, test: Node, value: bool) -> Node:
    """Return a cheaper condition that holds wherever the test has this value, by leaving out a tiny term of a sum.

    Say that `large + small` is tested for 100..200, with `small` from 0 to 3. It can hold only where `large` is in
    97..200, and can fail only where `large` is outside 100..197.
    """
    if test.op == Op.WITHIN and test.args[0].op in (Op.ADD, Op.SUB):
        start, end = test.bounds
        total = test.args[0]
        orders = [total.args, total.args[::-1]] if total.op == Op.ADD else [total.args]
        for large, small in orders:
            if (small.hi - small.lo) << _TINY_TERM_BITS < large.hi - large.lo:
                least, most = (small.lo, small.hi) if total.op == Op.ADD else (-small.hi, -small.lo)
                lo, hi = (start - most, end - least) if value else (start - least, end - most)
                # An end of the test that cuts nothing off the sum must cut nothing off the large term either.
                lo = large.lo if start == total.lo else lo
                hi = large.hi if end == total.hi else hi
                return _loosened(g, g.within(large, lo, hi), value)
    return test if value else g.op(Op.NOT, test)
