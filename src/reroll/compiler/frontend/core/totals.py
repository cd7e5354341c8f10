"""The range of a total in a loop with few rounds.

If each of at most n rounds adds between 0 and m to a variable, it stays between its start and its start plus n * m.
Widening would instead give it a limit and a guard, and code that leans on such a limit gets no slices and no exits.

This is sound by induction over the rounds. The steps' ranges come from the types at the loop's head, and the loop is
analysed again until those types hold the ranges that are found here.

In `for _ in range(20): hits += rng.irandom(3)`, the loop has 20 rounds and a *gain* of at most 3 a round. So `hits`
stays from 0 to 60, which is rounded up to 0..64. `hits -= 1` and `hits *= 2` have no such gain, and are widened as
usual. `loops.repeat` calls `most_rounds` and then `Totals.range_of`, after each analysis of a round. To return None is
always safe. A range that is too narrow gives wrong answers, since no guard checks it.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from reroll.compiler.ir.blocks import Block, Jump
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.ops import TRUSTED
from reroll.compiler.ir.types import Int, Type

_MAX_DEPTH = 64  # of the sums and joins that are looked into, which keeps the recursion shallow
_MAX_TOTAL = 2**24  # well below the lowest limit, so that `limit_watch` does not take a total for a limited number


class Carried(NamedTuple):
    """An int variable of a loop, as a round begins and as it ends."""

    first: Node
    last: Node


def most_rounds(graph: Graph, index: Type | None, numbers: Iterable[Carried]) -> int | None:
    """The most rounds that a loop can have, from the type of its index or from a mask whose bits it goes through."""
    if isinstance(index, Int) and index.hi < TRUSTED:
        return index.hi + 1
    for number in numbers:
        if _loses_a_bit(number):
            # This is an operation, so that `limit_watch` sees it if the mask's range rests on a limit.
            return int(graph.op(Op.BIT_LENGTH, number.first).hi)
    return None


def _loses_a_bit(number: Carried) -> bool:
    """Whether the round does `left &= left - 1`, to a number that it has seen to be positive."""

    def is_first(node: Node) -> bool:
        return node is number.first or (node.op == Op.NARROW and node.args[0] is number.first)

    def is_one_less(node: Node) -> bool:
        step = {Op.ADD: -1, Op.SUB: 1}.get(node.op)
        return step is not None and is_first(node.args[0]) and node.args[1].is_const and node.args[1].detail == step

    if number.last.op != Op.AND:
        return False
    orders = number.last.args, number.last.args[::-1]
    return any(is_first(mask) and mask.lo >= 1 and is_one_less(other) for mask, other in orders)


class Totals:
    """The totals of one loop, whose round has been written but for the jump back."""

    def __init__(self, blocks: Iterable[Block], head: Block, rounds: int) -> None:
        self._rounds = rounds
        self._starts: dict[Node, Node] = {}  # of the head's parameters
        self._sources: dict[Node, list[Node]] = defaultdict(list)  # of the parameters where paths meet
        for jump in (block.exit for block in blocks if isinstance(block.exit, Jump)):
            passed = zip(jump.target.parameters, jump.arguments, strict=False)
            is_to_some_head = jump.target.cycle and jump.target.cycle.head is jump.target
            if jump.target is head:  # the jump back is not written yet, so this one enters the loop
                self._starts.update(passed)
            elif not is_to_some_head:  # an inner loop's parameters get no sources, so a gain in it is not known
                for parameter, argument in passed:
                    self._sources[parameter].append(argument)
        self._gain = cache(self._most_gain)

    def range_of(self, number: Carried) -> tuple[int, int] | None:
        """The range of the variable in every round, if it is a total that only grows and stays small."""
        start = self._starts.get(number.first)
        gain = self._gain(number.last, number.first, _MAX_DEPTH)
        if start is None or not gain or max(-start.lo, start.hi, gain) >= TRUSTED:  # a larger end may rest on a limit
            return None
        # A power of two, so that a step which grows with the total cannot keep the analysis going for long.
        most = 1 << max(start.hi + self._rounds * gain - 1, 0).bit_length()
        return (start.lo, most) if most <= _MAX_TOTAL else None

    def _most_gain(self, node: Node, first: Node, depth: int) -> int | None:
        """Return the most by which the node can exceed `first`. Return None if that is not known, or it may be less."""
        if node is first:
            return 0
        if not depth:
            return None
        if node.op == Op.ADD:
            for total, step in node.args, node.args[::-1]:
                if step.lo >= 0 and (gain := self._gain(total, first, depth - 1)) is not None:
                    return gain + int(step.hi)
            return None
        options = self._options(node)
        gains = [gain for each in options if (gain := self._gain(each, first, depth - 1)) is not None]
        return max(gains) if options and len(gains) == len(options) else None

    def _options(self, node: Node) -> list[Node]:
        """Return the nodes that this one chooses among, if it is a select, a narrowing or a join's parameter."""
        if node.op == Op.SELECT:
            return list(node.args[1:])
        return list(node.args) if node.op == Op.NARROW else self._sources[node]
