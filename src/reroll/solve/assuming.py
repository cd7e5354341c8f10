"""Simplifying a condition by assuming that it holds.

After `a or b`, the generator's state is a select on `a`, since `b` may not have drawn. That hides all later draws from
a lattice. But if the condition needs `a` to be false, only one arm of the select can matter.
"""

from reroll.compiler.ir import ops
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op


def without_decided_selects(graph: Graph, condition: Node) -> Node:
    """Return a condition that holds wherever this one does, without the selects that it decides itself."""
    facts = _facts(condition)
    simpler: dict[Node, Node] = {}  # the new form of each node that has been rewritten
    for node in reachable([condition]):
        args = [simpler.get(arg, arg) for arg in node.args]
        if node.loop or (node.op not in ops.MEANING and node.op != Op.RETRY):
            continue  # such a node cannot be made again from its arguments alone
        if node.op == Op.SELECT and (truth := _truth(node.args[0], facts)) is not None:
            _, if_true, if_false = args
            simpler[node] = if_true if truth else if_false
        elif any(arg in simpler for arg in node.args):
            simpler[node] = graph.op(node.op, *args, detail=node.detail)
    return simpler.get(condition, condition)


def _facts(condition: Node) -> dict[Node, bool]:
    """The values that the condition's parts must have."""
    facts, pending = {}, [(condition, True)]
    while pending:
        node, value = pending.pop()
        if node in facts:
            continue
        facts[node] = value
        if node.op == Op.NOT:
            pending.append((node.args[0], not value))
        elif node.op == (Op.AND if value else Op.OR):  # both sides of a true `and`, or of a false `or`
            pending += ((arg, value) for arg in node.args)
    return facts


def _truth(condition: Node, facts: dict[Node, bool]) -> bool | None:
    if condition in facts:
        return facts[condition]
    if condition.op == Op.NOT and condition.args[0] in facts:
        return not facts[condition.args[0]]
    return None
