"""Between nodes and facts: a number as a linear form, a condition as inequalities or as a case, and a fact as code.

A *tag* is a parameter or a load with very few values, such as a flag, or the number that says which member a union
holds. `facts` defines the other words. Each translation may lose information, but must never claim more than is so.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache

from reroll.compiler.derive.agreement import evaluated
from reroll.compiler.derive.facts import (
    MAX_TERMS,
    Bound,
    Case,
    Fact,
    Linear,
    Need,
    Questions,
    alone,
    combined,
    either,
    exact,
)
from reroll.compiler.ir import ops
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

MAX_TAG_VALUES = 4  # enough for the usual unions and flags; each further tag multiplies the facts
_MAX_FACTOR = 2**16  # a larger constant factor belongs to a hash, about which no inequality says anything
_MARGIN = 2.0**-40  # a float test is loosened by this share of its size, which is more than its rounding errors
_EXACT_INTS = 2**53  # a float holds every int below this


class Terms:
    def __init__(self, indexes: Collection[Node]) -> None:
        """`indexes` number the rounds of loops. They are never taken for tags, however few their values."""
        self._indexes = indexes
        self.linear = cache(self._linear)

    def _linear(self, node: Node) -> Linear:
        """The node as a sum of multiples of nodes that are defined before it, or else as itself."""
        if node.is_const and ops.is_bounded(node):
            return Linear((), exact(node.detail))
        multiples = _multiples_in(node)
        if multiples:
            total = self._sum(multiples, int(node.op == Op.NOT))  # `not x` is 1 - x
            if len(total.form) <= MAX_TERMS:
                return total
        return Linear(alone(node))

    def _sum(self, multiples: list[tuple[Node, int]], constant: Bound) -> Linear:
        """The constant plus each node times its factor.

        With an infinite constant it gives 0, so that "the sum is at most 0" says nothing.
        """
        if constant in (math.inf, -math.inf):
            return Linear(())
        parts = [(self.linear(node), factor) for node, factor in multiples]
        form = combined(*((part.form, factor) for part, factor in parts))
        return Linear(form, sum((factor * part.constant for part, factor in parts), constant))

    def case_of(self, node: Node, values: Iterable[int]) -> Case | bool | None:
        """Say "the node has one of these values" as a case of the tag that the node is a function of.

        The result is a bool if the answer is the same for every tag, and None if there is no such tag.

        It goes back through one operation at a time, and tries each value of the argument. With a tag from 0 to 2,
        "`tag == 0` is False" becomes the case that the tag is 1 or 2.
        """
        wanted = frozenset(values)
        while not node.is_const and node.op not in (Op.PARAMETER, Op.LOAD):
            varying = [arg for arg in node.args if not arg.is_const]
            if len(varying) != 1 or not _is_small(varying[0]) or not (node.op in ops.MEANING or node.op == Op.NARROW):
                return None
            try:
                wanted = frozenset(each for each in _values(varying[0]) if _result_for(node, each) in wanted)
            except (ArithmeticError, ValueError):
                return None
            node = varying[0]
        if node.is_const:
            return node.detail in wanted
        if not _is_small(node) or node in self._indexes:
            return None
        wanted &= frozenset(_values(node))
        return Case(node, wanted) if 0 < len(wanted) < len(_values(node)) else bool(wanted)

    def replaced(self, need: Need, values: Mapping[Node, Node]) -> Need:
        """The need with each term that is a key of `values` replaced by its value."""
        if need.terms.isdisjoint(values):
            return need
        cases = [case for case, _ in need.facts if case and case.tag in values]
        # If the new value is no function of a tag, the case cannot be stated, and False drops its facts.
        new_cases = {case: self.case_of(values[case.tag], case.values) or False for case in cases}
        return need.substituted({term: self.linear(values[term]) for term in need.terms if term in values}, new_cases)

    def assuming(self, need: Need, condition: Node, holds: bool, questions: Questions = frozenset()) -> Need:
        """The need, and also that the condition holds, or that it fails.

        `questions` are given to the new facts. `a and b` holding adds the facts of both. Its failing adds only what "a
        fails" and "b fails" have in common. `or` is the mirror image.
        """
        if need.is_impossible:
            return need
        if condition.op == Op.NOT:
            return self.assuming(need, condition.args[0], not holds, questions)
        if condition.op in (Op.AND, Op.OR):
            first, second = condition.args
            with_first = self.assuming(need, first, holds, questions)
            if holds == (condition.op == Op.AND):
                return self.assuming(with_first, second, holds, questions)
            return either(with_first, self.assuming(need, second, holds, questions))
        facts = [Fact(None, form, -constant, questions) for form, constant in self._at_most_zero(condition, holds)]
        case = self.case_of(condition, [holds])
        if isinstance(case, Case):  # the facts for this case now hold outright
            applying = (f for f in need if f.case and f.case.tag is case.tag and case.values <= f.case.values)
            facts += [fact._replace(case=None) for fact in applying]
        return Need([*need, *facts])

    def _at_most_zero(self, condition: Node, holds: bool) -> Iterator[Linear]:
        """Sums that are at most 0 where the condition holds, or where it fails.

        For ints, `a < b` gives `a - b + 1`, and its failing gives `b - a`. A condition that is no inequality, such as
        `a != b`, is itself the term: `1 - condition` where it holds, and `condition` where it fails.
        """
        op, args = condition.op, condition.args
        if op == Op.WITHIN:
            yield from self._of_range_test(condition, holds)
        elif op in (Op.LT, Op.LE) and args[0].kind == "int":
            less, more = args if holds else args[::-1]
            is_strict = holds == (op == Op.LT)
            yield self._sum([(less, 1), (more, -1)], int(is_strict))
        elif op == Op.EQ and args[0].kind == "int" and holds:
            yield self._sum([(args[0], 1), (args[1], -1)], 0)
            yield self._sum([(args[0], -1), (args[1], 1)], 0)
        elif holds:
            yield self._sum([(condition, -1)], 1)
        else:
            yield self._sum([(condition, 1)], 0)

    def _of_range_test(self, within: Node, holds: bool) -> Iterator[Linear]:
        """Do `_at_most_zero` for a WITHIN. An end that is also the end of the number's range says nothing.

        A failed test gives an inequality only if it cuts one end: "not from 3 to 5" may be on either side. For a float
        the strict inequality is weakened to one that includes the end.
        """
        number, (lo, hi) = within.args[0], within.detail
        cuts_low, cuts_high = lo > number.lo, hi < number.hi
        gap = 1 if number.kind == "int" else 0  # between an end and the nearest value outside it
        if holds:
            if cuts_low:
                yield self._sum([(number, -1)], exact(lo))
            if cuts_high:
                yield self._sum([(number, 1)], -exact(hi))
        elif cuts_low and not cuts_high:
            yield self._sum([(number, 1)], gap - exact(lo))
        elif cuts_high and not cuts_low:
            yield self._sum([(number, -1)], gap + exact(hi))


def _multiples_in(node: Node) -> list[tuple[Node, int]]:
    """The arguments with their factors, if the node is exactly such a sum. A sum of floats is rounded, so it is not."""
    op, args = node.op, node.args
    if op in (Op.NARROW, Op.FLAG) or (op == Op.FLOAT and max(-node.lo, node.hi) < _EXACT_INTS):
        return [(args[0], 1)]
    if op in (Op.NOT, Op.NEG):
        return [(args[0], -1)]
    if node.kind == "int" and op in (Op.ADD, Op.SUB):
        return [(args[0], 1), (args[1], 1 if op == Op.ADD else -1)]
    if node.kind == "int" and op == Op.MUL and args[1].is_const and abs(args[1].detail) < _MAX_FACTOR:
        return [(args[0], args[1].detail)]
    return []


def condition_of(g: Graph, fact: Fact, values: Mapping[Node, Node]) -> Node:
    """A condition that holds wherever the fact does, with `values` in place of some of its terms."""

    def number(term: Node) -> Node:
        value = values.get(term, term)
        return g.op(Op.FLAG, value) if value.kind == "bool" else value

    int_part, float_part = g.const(0), None
    for term, factor in fact.form:
        if term.kind == "float":
            float_part = g.op(Op.MUL, number(term), float(factor))
        else:
            int_part = g.op(Op.ADD, int_part, g.op(Op.MUL, number(term), factor))
    if float_part is None:
        holds = g.op(Op.LE, int_part, math.floor(fact.bound))
    else:
        holds = _float_sum_at_most(g, float_part, int_part, fact.bound)
    if fact.case is None:
        return holds
    tag = number(fact.case.tag)
    is_other_case = g.all(*(g.op(Op.NOT, g.op(Op.EQ, tag, int(each))) for each in sorted(fact.case.values)))
    return g.op(Op.OR, holds, is_other_case)


def _float_sum_at_most(g: Graph, float_part: Node, int_part: Node, bound: Bound) -> Node:
    """A condition that holds wherever the exact sum is at most the bound, and for a NaN."""
    size = abs(bound) + max(-int_part.lo, int_part.hi)
    # The margin would be 1 or more, and the int might not convert exactly, so the test is given up.
    if size >= 1 / _MARGIN:
        return g.true
    loosened = math.nextafter(float(bound) + float(size) * _MARGIN, math.inf)
    # This is `not loosened < sum`, since `sum <= loosened` would fail for a NaN.
    return g.op(Op.NOT, g.op(Op.LT, loosened, g.op(Op.ADD, float_part, g.op(Op.FLOAT, int_part))))


def _is_small(node: Node) -> bool:
    return node.kind in ("int", "bool") and node.hi - node.lo < MAX_TAG_VALUES


def _values(node: Node) -> range:
    return range(node.lo, node.hi + 1)


def _result_for(node: Node, value: int) -> float:
    """The node's result where its one varying argument has this value."""
    return evaluated(node, [arg.detail if arg.is_const else value for arg in node.args])
