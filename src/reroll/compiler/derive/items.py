"""Exits where an item is added to a list or a set that only grows.

A filter that ends with `max(abs(x) for x in cells) <= 11` needs something of each item. So does one with `all`, or with
a loop that returns False. If no hit can leave that loop early, and nothing but additions comes between an addition and
the loop, then the item can be tested as it is added.

The front end marks the places with `item_notes`. Such a loop is a *walk*, and each of its rounds *visits* an item.

There are two halves. `_Containers` pairs each addition with the walks that will surely visit its item. `_Demand` then
turns the round's code into a condition on the added item. Here that is `abs(x) <= 11`. Whatever depends on more than
the item, such as a running total, is taken to pass, so the condition may be too weak but never too strong.

`fusion` does more for the lists that it can move. This module serves sets, and the lists that it cannot.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from reroll.compiler.derive.facts import Fact, Need, Questions
from reroll.compiler.derive.flow import is_head, unnarrowed
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.needs import Doom, Needs
from reroll.compiler.derive.pointers import Locations, Pointers
from reroll.compiler.derive.terms import condition_of
from reroll.compiler.ir import ops
from reroll.compiler.ir.blocks import Block, Branch, Event, Question, is_inside, successors
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.vectorise.arithmetic import rebuilt

# The operations that a test may apply to an item. A set may keep 0.0 where -0.0 is added, so none looks at a sign.
_OF_ITEMS = {*ops.MEANING, Op.NARROW} - {Op.COPYSIGN, Op.PATTERN, Op.PATTERN32}


class EarlyTest(NamedTuple):
    """A condition that every hit meets at some place, and the user's conditions that it comes from."""

    condition: Node
    questions: Questions


def item_tests(program: Inlined, pointers: Pointers, needs: Needs) -> dict[Node, list[EarlyTest]]:
    """For each note of an added item, the conditions that every hit satisfies there."""
    containers, tests = _Containers(program, pointers, needs), defaultdict(list)
    for visit in containers.sole_visits():
        for added in containers.additions_before(visit):
            if test := _Demand(program, needs, visit, added).test():
                tests[added].append(test)
    return tests


class _Containers:
    """Finds the additions whose items a walk will surely visit."""

    def __init__(self, program: Inlined, pointers: Pointers, needs: Needs) -> None:
        self._program, self._pointers, self._needs = program, pointers, needs
        self._notes: dict[Event, list[Node]] = defaultdict(list)
        self._adding: set[Node] = set()  # the steps that are part of an addition
        depths: dict[Block | None, int] = {None: 0}  # how many additions are in progress as each block ends
        for block in program.code:
            depth = depths[block.dominator]
            for step in block.steps:
                if step.op == Op.ITEM_NOTE:
                    self._notes[step.detail.event].append(step)
                    depth += {Event.ADDING: 1, Event.ADDED: -1}.get(step.detail.event, 0)
                elif depth:
                    self._adding.add(step)
            depths[block] = depth

    def _notes_of(self, walk: Node, event: Event) -> list[Node]:
        return [note for note in self._notes[event] if note.args[0] is walk]

    def sole_visits(self) -> Iterator[Node]:
        """The visit of each loop that every hit, once it has begun, takes to its end over an unchanged container."""
        for walk in self._notes[Event.WALKING]:
            visits, ends = self._notes_of(walk, Event.VISIT), self._notes_of(walk, Event.WALKED)
            if len(visits) != 1 or len(ends) != 1 or not visits[0].args[1:]:  # an item that is not plain has no numbers
                continue
            if self._always_reaches(walk, ends[0], partial(self._writes_to, self._pointers.reach(walk.args))):
                yield visits[0]

    def additions_before(self, visit: Node) -> Iterator[Node]:
        """The notes of items that the visit will surely see, if the seed is a hit."""
        walk = visit.args[0]
        allocation, memory = self._pointers.allocation_of(walk.args[0]), self._pointers.reach(walk.args)

        def may_lose_item(step: Node) -> bool:
            # Running the allocation again begins a new container, which does not have the item.
            return step is allocation or (step not in self._adding and self._writes_to(memory, step))

        for added in self._notes[Event.ADDED] if allocation else ():
            adding = added.args[0]
            is_same = self._pointers.allocation_of(adding.args[0]) is allocation
            if (
                is_same
                and added.detail.shape == visit.detail.shape
                and self._always_reaches(added, walk, may_lose_item)
            ):
                yield added

    def _writes_to(self, memory: Locations, step: Node) -> bool:
        return bool(self._pointers.effect(step).writes & memory)

    def _always_reaches(self, first: Node, last: Node, is_harmful: Callable[[Node], bool]) -> bool:
        """Whether every hit goes from one step to the other, with no harmful one between."""
        home = self._program.g.homes[first]
        pending, seen = [(home, home.steps[home.steps.index(first) + 1 :])], set[Block]()
        while pending:
            block, steps = pending.pop()
            between = steps[: steps.index(last)] if last in steps else steps
            if any(self._program.is_way_out(step) or is_harmful(step) for step in between):
                return False
            if last not in steps and isinstance(self._needs.at_end[block], Need):
                if not successors(block):
                    return False
                pending += [(each, each.steps) for each in successors(block) if each not in seen]
                seen.update(successors(block))
        return True


class _Demand:
    """Builds the condition that a round of the walk puts on its item, with the added item in place of that one."""

    def __init__(self, program: Inlined, needs: Needs, visit: Node, added: Node) -> None:
        self._program, self._needs, self.g = program, needs, program.g
        self._visit, self._questions = visit, frozenset[Question]()
        self._added_numbers: dict[Node, Node] = {}  # for each number of the visited item, that of the added one
        # The loop's code is only right for the ranges that it was made for, so an item outside those always passes.
        self._is_in_range = self.g.true
        for seen, number in zip(visit.args[1:], added.args[1:], strict=True):
            if seen.kind != "bool":
                self._is_in_range = self.g.all(self._is_in_range, self.g.within(number, seen.lo, seen.hi))
            self._added_numbers[unnarrowed(seen)] = number
        self._value, self._may_pass = cache(self._value_of), cache(self._may_pass_from)

    def test(self) -> EarlyTest | None:
        """The test for the added item, or None if it would always pass or comes from none of the user's conditions."""
        g = self.g
        passes = g.op(Op.OR, self._may_pass(g.homes[self._visit]), g.op(Op.NOT, self._is_in_range))
        return None if passes is g.true or not self._questions else EarlyTest(passes, self._questions)

    def _value_of(self, node: Node) -> Node | None:
        """The node for the added item, if it depends on nothing else."""
        if node.is_const:
            return node
        if node in self._added_numbers:
            return self._added_numbers[node]
        may_divide_by_zero = node.op in (Op.DIV, Op.MOD) and node.args[1].lo <= 0 <= node.args[1].hi
        if may_divide_by_zero or node.op not in _OF_ITEMS:
            return None
        args = [value for arg in node.args if (value := self._value(arg))]
        return rebuilt(self.g, node, args) if len(args) == len(node.args) else None

    def _may_pass_from(self, block: Block) -> Node:
        """A condition on the added item that holds if a hit can go from this block to the end of the round."""
        g, need, end = self.g, self._needs.at_end[block], block.exit
        if any(map(self._program.is_way_out, block.steps)):
            return g.true
        if isinstance(need, Doom):
            # An item that makes the round raise must pass, so that the whole filter can report the error.
            return g.const(need is Doom.RAISES)
        onward = [self._may_pass(each) if self._is_in_round(each) else g.true for each in successors(block)]
        if isinstance(end, Branch) and (condition := self._value(end.condition)):
            if Doom.MISSES in (self._needs.at_start[end.yes], self._needs.at_start[end.no]):
                self._questions |= {self._needs.question(block)}
            rest = g.op(Op.SELECT, condition, *onward)
        else:  # the item alone does not say which way the seed goes, so either will do
            rest = g.op(Op.OR, onward[0], onward[-1]) if onward else g.true
        return g.all(rest, *filter(None, map(self._condition, need)))

    def _is_in_round(self, block: Block) -> bool:
        """Whether the block is part of the round that the visit begins, and not of the next or of what follows."""
        cycle = self.g.homes[self._visit].cycle
        return cycle is not None and is_inside(block, cycle) and not is_head(block)

    def _condition(self, fact: Fact) -> Node | None:
        """The fact as a condition on the added item, if it is about that item alone."""
        values = {term: value for term in fact.terms if (value := self._value(term))}
        if not fact.questions or len(values) < len(set(fact.terms)):
            return None
        self._questions |= fact.questions
        return condition_of(self.g, fact, values)
