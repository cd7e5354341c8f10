"""Proving that two expressions are equal, by trying every value of a small number that both are functions of.

In `seen[kind] = seen.get(kind, 0) + 1` the key's index is worked out twice, and may be simplified in two ways.
"""

from reroll.compiler.ir import ops
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

# Both limits only bound the time of one proof. A larger case is taken to disagree, which may cost an exit.
_MAX_VALUES = 256
_MAX_NODES = 40  # of one expression


class _NotAFunction(Exception):
    """The expression depends on more than the number that is being tried, or is too large to evaluate."""


def always_agree(first: Node, second: Node) -> bool:
    """Whether the two are proved equal for every value of one small int. False only means that there is no proof."""
    shared = _inner_ints(first) & _inner_ints(second)
    return any(_agree_on(number, first, second) for number in shared if number.hi - number.lo < _MAX_VALUES)


def evaluated(node: Node, args: list[float]) -> float:
    """The result of an arithmetic node or a `narrow`, for these values of its arguments."""
    if node.op == Op.NARROW:
        return args[0]
    meaning = ops.MEANING[node.op]
    result: float = meaning(*args) if node.detail is None else meaning(node.detail, *args)
    return result


def _is_arithmetic(node: Node) -> bool:
    return node.kind in ("int", "bool") and (node.op == Op.NARROW or node.op in ops.MEANING)


def _inner_ints(node: Node) -> set[Node]:
    """The varying ints in the expression, as far as a breadth-first search gets within `_MAX_NODES`."""
    found = [node]
    for each in found:
        if _is_arithmetic(each) and len(found) < _MAX_NODES:
            found += [arg for arg in each.args if arg not in found]
    return {each for each in found if each.kind == "int" and not each.is_const}


def _agree_on(number: Node, first: Node, second: Node) -> bool:
    try:
        for value in range(number.lo, number.hi + 1):
            known: dict[Node, float] = {number: value}
            if _value(first, known) != _value(second, known):
                return False
    except (_NotAFunction, LookupError, ArithmeticError, ValueError):
        return False
    return True


def _value(node: Node, known: dict[Node, float]) -> float:
    """Evaluate the node from the values in `known`, and add each value that is found on the way."""
    if node.is_const:
        known[node] = node.detail
    elif node not in known:
        if not _is_arithmetic(node) or len(known) > 2 * _MAX_NODES:
            raise _NotAFunction
        known[node] = 0  # a placeholder, which counts towards the limit while the arguments are evaluated
        value = evaluated(node, [_value(arg, known) for arg in node.args])
        if not node.lo <= value <= node.hi:  # the node's users, such as a shift, were not made for this value
            raise _NotAFunction
        known[node] = value
    return known[node]
