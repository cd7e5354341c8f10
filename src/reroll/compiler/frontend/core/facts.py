"""What a test shows about the values in it. On the path where `x < 10` has held, for example, x is at most 9."""

from typing import NamedTuple

from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

# Either the range of an int, as (lo, hi), or the values that the tag of a union may still have.
Fact = tuple[int, int] | frozenset[int]
Facts = dict[Node, Fact]


class _Outcomes(NamedTuple):
    if_true: Facts
    if_false: Facts


class Implications:
    """The facts that follow from each condition of a function, where it holds and where it fails."""

    def __init__(self) -> None:
        self._by_condition: dict[Node, _Outcomes] = {}

    def record(self, condition: Node, if_true: Facts, if_false: Facts) -> None:
        """Remember what the condition shows, for any later branch or guard on it. Nothing checks the facts."""
        if condition.op == Op.NOT:
            condition = condition.args[0]
            if_true, if_false = if_false, if_true
        if not condition.is_const:
            outcomes = self._by_condition.setdefault(condition, _Outcomes({}, {}))
            outcomes.if_true.update(if_true)
            outcomes.if_false.update(if_false)

    def facts(self, condition: Node, holds: bool) -> Facts:
        """Return what is known on a path where the condition has the value `holds`."""
        if condition.op == Op.NOT:
            return self.facts(condition.args[0], not holds)
        if condition.op == (Op.AND if holds else Op.OR):  # then both operands have that value too
            first, second = (self.facts(part, holds) for part in condition.args)
            return first | {node: both(first.get(node, fact), fact) for node, fact in second.items()}
        outcomes = self._by_condition.get(condition)
        if outcomes is None:
            return {}
        return outcomes.if_true if holds else outcomes.if_false


def both(a: Fact, b: Fact) -> Fact:
    """Return what is known of a node if both facts about it hold."""
    if isinstance(a, tuple) and isinstance(b, tuple):
        return max(a[0], b[0]), min(a[1], b[1])
    return frozenset(a) & frozenset(b)


def either(a: Fact, b: Fact) -> Fact:
    """Return what is known of a node if at least one of the facts about it holds."""
    if isinstance(a, tuple) and isinstance(b, tuple):
        return min(a[0], b[0]), max(a[1], b[1])
    return frozenset(a) | frozenset(b)


def subject_of(node: Node) -> Node:
    """Return the node under which facts about this one are kept. A narrowed copy shares those of its original."""
    return node.args[0] if node.op == Op.NARROW and not node.args[0].is_const else node
