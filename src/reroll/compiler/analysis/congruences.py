"""Proves that a node is affine in the inputs modulo some number, as an LCG's step is, and that it stays in a range.

Each node is written as a weighted sum of terms. `x % n` is `x - n * (x // n)`, so its quotient drops out if n is a
multiple of the modulus. The node is affine if only inputs and a constant are left.
"""

from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.simplify import constant_of, is_power_of_two, split_offset

# Each term with its weight. A term is None for the constant 1, a node, or (node, n) for the quotient node // n.
Sum = dict[Node | tuple[Node, int] | None, int]


def is_affine_modulo(root: Node, modulus: int) -> bool:
    """Return True if the node is proved to be affine modulo this number. False only means that it is not proved."""
    sums: dict[Node, Sum] = {}
    for node in reachable([root]):
        sums[node] = {term: weight % modulus for term, weight in _sum(node, sums).items() if weight % modulus}
    return all(term is None or (isinstance(term, Node) and term.op == Op.INPUT) for term in sums[root])


def _sum(node: Node, sums: dict[Node, Sum]) -> Sum:
    """Return the node as a sum, given those of its arguments. A node that is not understood is a term of its own."""
    if node.kind != "int" or not node.args:
        return {None: node.constant} if node.is_const and node.kind == "int" else {node: 1}
    op, first, last = node.op, node.args[0], node.args[-1]
    if op in (Op.ADD, Op.SUB):
        return _plus(sums[first], sums[last], 1 if op == Op.ADD else -1)
    if op == Op.SELECT and sums[node.args[1]] == sums[last]:
        return sums[last]
    if op == Op.MUL and last.is_const:
        return _plus({}, sums[first], last.constant)
    if op in (Op.DIV, Op.SHR) and last.is_const:
        return {(first, last.constant if op == Op.DIV else 1 << last.constant): 1}
    if divisor := _divisor(node):
        return sums[first] if _is_idle(node) else _plus(sums[first], {(first, divisor): 1}, -divisor)
    return {node: 1}


def _divisor(node: Node) -> int | None:
    """The n of a node that is `x % n`, however it is written."""
    mask = constant_of(node, Op.AND)
    divisor: int | None = mask + 1 if mask and is_power_of_two(mask + 1) else constant_of(node, Op.MOD)
    return divisor


def _is_idle(node: Node) -> bool:
    """Whether the node is a remainder that changes nothing, since its operand is already below the modulus."""
    if not (divisor := _divisor(node)):
        return False
    lo, hi = tight_range(node.args[0])
    return lo >= 0 and hi < divisor


def _plus(a: Sum, b: Sum, factor: int) -> Sum:
    """Return `a + factor * b`."""
    return {term: a.get(term, 0) + factor * b.get(term, 0) for term in a.keys() | b.keys()}


def tight_range(node: Node) -> tuple[int, int]:
    """The node's range. For a correction such as `x + m if x < 0 else x`, it is tighter than interval arithmetic's."""
    if _is_idle(node):
        return tight_range(node.args[0])
    base, offset = split_offset(node)
    if offset:
        lo, hi = tight_range(base)
        return lo + offset, hi + offset
    # A correction is simplified to `total + (inside if start <= total <= end else outside)`. Each case has its range.
    for total, step in (node.args, node.args[::-1]) if node.op == Op.ADD else ():
        if step.op == Op.SELECT and step.args[1].is_const and step.args[2].is_const and step.args[0].op == Op.WITHIN:
            test, inside, outside = step.args
            start, end = test.bounds
            lo, hi = tight_range(total)
            if test.args[0] is total:
                pieces = [(lo, start - 1, outside), (max(start, lo), min(end, hi), inside), (end + 1, hi, outside)]
                ends = [edge + add.constant for first, last, add in pieces if first <= last for edge in (first, last)]
                return min(ends), max(ends)
    return node.lo, node.hi
