"""Proving that a number never reaches its limit, because it grows by small steps in loops with few rounds.

A count such as `seen[kind] += 1` has a limit and a guard, since the front end looks at one loop at a time and cannot
follow memory. Each such guard needs the slow probe of `limit_watch`, and blocks all exits before it if that has doubts.

Here a variable or a location is bounded by its first values, plus each step times the most times that it can be taken.
The proof is by induction along a run: while no guard has failed, every node is in its range, so these bounds hold, and
so a guard whose test takes in the bounds does not fail either.

For example, `total = 0` and then `total += roll` in 30 rounds, with a roll from 1 to 6, is at most 180, far within a
limit of 2**30. In a `while` with no known number of rounds, the same total has no bound, and its guard stays.

A range that is too wide here only keeps a guard. One that is too narrow drops a guard that a seed can fail.
"""

import math
from contextlib import suppress
from functools import cache

from reroll.compiler.derive.changes import Changes
from reroll.compiler.derive.facts import Bound, Interval
from reroll.compiler.derive.flow import loops_around
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.pointers import Pointers
from reroll.compiler.ir import ops
from reroll.compiler.ir.blocks import Sequel
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.ops import TRUSTED
from reroll.compiler.ir.types import Leaf

_MAX_DEPTH = 200  # of the recursion, which a long chain of sums would take past Python's limit
_ARITHMETIC = frozenset({Op.ADD, Op.SUB, Op.MUL, Op.MIN, Op.MAX, Op.ABS})


def tests_that_hold(program: Inlined, pointers: Pointers, changes: Changes) -> dict[Node, int]:
    """The conditions of the guards on limits that no seed can fail, each with the value True."""
    bounds = _Bounds(program, pointers, changes)
    found: dict[Node, int] = {}
    for step in program.steps():
        if step.op == Op.GUARD and step.detail.sequel == Sequel.WIDER_NUMBER:
            test = step.args[0]
            if test.op == Op.WITHIN and test.args[0].kind == "int":
                with suppress(OverflowError):  # from adding an infinity to a product of lanes' enormous limits
                    lo, hi = bounds.of(test.args[0])
                    if test.bounds[0] <= lo and hi <= test.bounds[1]:
                        found[test] = True
    return found


class _Bounds:
    def __init__(self, program: Inlined, pointers: Pointers, changes: Changes) -> None:
        self._program, self._pointers, self._changes = program, pointers, changes
        self._found: dict[Node, Interval] = {}
        self._depth = 0
        self._offset = cache(self._offset_from)

    def of(self, node: Node) -> Interval:
        """A range for an int that is within its own. That own range stands in while this one is being worked out."""
        if node not in self._found:
            self._found[node] = Interval(node.lo, node.hi)
            if not node.is_const and max(-node.lo, node.hi) >= TRUSTED and self._depth < _MAX_DEPTH:
                self._depth += 1
                lo, hi = self._worked_out(node)
                self._depth -= 1
                if max(lo, node.lo) <= min(hi, node.hi):
                    self._found[node] = Interval(max(lo, node.lo), min(hi, node.hi))
        return self._found[node]

    def _worked_out(self, node: Node) -> Interval:
        """A range for the node from those of its parts, or its own if its operation is not understood."""
        if options := self._changes.options(node):
            return _hull([self.of(each) for each in options])
        if node.op in _ARITHMETIC:
            ranges = (Leaf("int", lo, hi) for lo, hi in map(self.of, node.args))
            operands = tuple(self._program.g.new(Op.PARAMETER, (), None, *leaf) for leaf in ranges)
            return Interval(*ops.range_of(node.op, "int", operands, None))
        if node.op == Op.LOAD:
            return self._of_memory(node)
        if node.op == Op.PARAMETER:
            first, *nexts = self._program.sources(node).values()
            return _sum(self.of(first), self._drift(node)) if nexts else self.of(first)
        return Interval(node.lo, node.hi)

    # Variables of loops

    def _drift(self, parameter: Node) -> Interval:
        """How far a loop's variable can get from its first value."""
        cycle, (_, *nexts) = self._program.g.homes[parameter].cycle, self._program.sources(parameter).values()
        assert cycle
        step = _hull([Interval(0, 0), *(self._offset(each, parameter) for each in nexts)])
        return _repeated(step, cycle.most_rounds or math.inf)

    def _offset_from(self, node: Node, base: Node) -> Interval:
        """The range of `node - base`, in the round in which the base has its value.

        The base is a parameter of a loop's head. If the node is `base + roll`, the result is the roll's range. Both
        estimates hold, so the result is their intersection.
        """
        if node is base:
            return Interval(0, 0)
        # A node from before the loop has a bound of its own. One from within it may depend on the base, whose bound is
        # still being worked out.
        (lo, hi), own = self.of(node) if node.id < base.id else (node.lo, node.hi), Interval(base.lo, base.hi)
        estimates = [Interval(lo - own.hi, hi - own.lo)]
        if node.id > base.id and self._depth < _MAX_DEPTH:
            self._depth += 1
            estimates += self._offsets_by_parts(node, base)
            self._depth -= 1
        return Interval(max(each.lo for each in estimates), min(each.hi for each in estimates))

    def _offsets_by_parts(self, node: Node, base: Node) -> list[Interval]:
        """Estimates for `_offset_from` that come from the node's operands. There are none for other operations."""
        if options := self._changes.options(node):
            return [_hull([self._offset(each, base) for each in options])]
        if node.op == Op.ADD:
            return [_sum(self._offset(total, base), self.of(step)) for total, step in (node.args, node.args[::-1])]
        if node.op == Op.SUB:
            least, most = self.of(node.args[1])
            return [_sum(self._offset(node.args[0], base), Interval(-most, -least))]
        if node.op == Op.PARAMETER:  # of an inner loop
            first = next(iter(self._program.sources(node).values()))
            return [_sum(self._offset(first, base), self._drift(node))]
        return []

    # Memory

    def _of_memory(self, load: Node) -> Interval:
        """A range for a loaded int: that of its first values, widened by how far all the stores can move it.

        For each end, a store counts either as a step from the value that it overwrites, or as a first value. `count +=
        1` in ten rounds is a step, and adds 10 to the upper end. `count = 0` may lower it by any amount, so for the
        lower end it counts as the first value 0.
        """
        effect, homes = self._pointers.effect, self._program.g.homes
        if load.detail.heap is None or effect(load).reads & self._pointers.lasting:  # no store need have set those
            return Interval(load.lo, load.hi)
        # The first values include 0, which ZERO leaves, or else the nearest value in the load's range.
        lowest: Bound = min(0, load.hi)
        highest: Bound = max(0, load.lo)
        drift = Interval(0, 0)
        for writer in self._program.steps():
            if effect(writer).writes & effect(load).reads and writer.op != Op.ZERO:
                if writer.op != Op.STORE:
                    return Interval(load.lo, load.hi)
                times = math.prod(cycle.most_rounds or math.inf for cycle in loops_around(homes[writer]))
                fall, rise = _repeated(_hull([Interval(0, 0), self._changes.made_by(writer)]), times)
                if fall == -math.inf:
                    lowest, fall = min(lowest, self.of(writer.args[2]).lo), 0
                if rise == math.inf:
                    highest, rise = max(highest, self.of(writer.args[2]).hi), 0
                drift = _sum(drift, Interval(fall, rise))
        return _sum(Interval(lowest, highest), drift)


def _hull(intervals: list[Interval]) -> Interval:
    return Interval(min(each.lo for each in intervals), max(each.hi for each in intervals))


def _sum(first: Interval, second: Interval) -> Interval:
    return Interval(first.lo + second.lo, first.hi + second.hi)


def _repeated(step: Interval, times: float) -> Interval:
    """The sum of up to this many steps. The range of a step must take in 0."""
    return Interval(step.lo * times if step.lo else 0, step.hi * times if step.hi else 0)
