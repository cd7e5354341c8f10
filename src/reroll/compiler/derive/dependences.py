"""The control flow of the paths that hits can take, and the checks along them. All the slices of a filter share it.

A *check* is a guard, or a branch with one side that no hit takes.

In `if hp < 0: return False` the branch is a check, and the side that returns is left out of the control flow here. So
the code after the `if` does not depend on that branch, and a slice for another question can drop it. That is why this
module has its own `successors`, and finds postdominators and control dependence over those alone.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from reroll.compiler.derive.exits import Exit
from reroll.compiler.derive.facts import Questions
from reroll.compiler.derive.flow import cost_of
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.needs import Doom, Needs
from reroll.compiler.derive.pointers import Pointers
from reroll.compiler.ir.blocks import STEPS, Block, Branch, Fail, Question, Sequel, successors
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op

_INPUTS = frozenset({Op.PARAMETER, Op.PART, Op.LOAD, Op.INPUT, Op.SEEDED, Op.ALLOCATE})  # of pure expressions


class Check(NamedTuple):
    """A test that every hit passes, or else leaves the blocks at.

    With no `sequel`, it rules out the seeds that fail it, for the sake of its `questions`. With one, it leaves those
    seeds undecided. A guard that is a way out is no check, since `slicing` may not drop it at will.
    """

    block: Block
    condition: Node
    guard: Node | None  # None for the block's branch
    sequel: Sequel | None  # None if it rules seeds out
    questions: Questions = frozenset()


class Dependences:
    """The whole filter, with its exits, as `slicing` and `writing` see it."""

    def __init__(self, program: Inlined, pointers: Pointers, needs: Needs, exits: dict[Node, Exit]) -> None:
        self.program, self.pointers, self.needs, self.exits = program, pointers, needs, exits
        self.successors: dict[Block, list[Block]] = {}  # only the blocks that a hit can reach are here, in order
        reached = {program.entry}
        for block in program.code:
            if block in reached:
                self.successors[block] = [each for each in successors(block) if not self.doom(each)]
                reached.update(self.successors[block])
        self.homes = {node: block for block in self.successors for node in (*block.parameters, *program.code[block])}
        self.postdominator = self._postdominators()
        self.deciders = self._deciders()
        self.checks = [check for block in self.successors for check in self._checks(block)]
        self.inputs, self.subjects = cache(self._inputs), cache(self._subjects)

    def doom(self, block: Block) -> Doom | None:
        """Why no hit goes through the block, or None if one may."""
        state = self.needs.at_start[block]
        return state if isinstance(state, Doom) else None

    @property
    def questions(self) -> list[Question]:
        """The conditions that can rule a seed out, the earliest first."""
        return list(dict.fromkeys(question for check in self.checks for question in sorted(check.questions)))

    def checks_for(self, questions: Collection[Question]) -> list[Check]:
        """The checks that rule seeds out for the sake of any of these questions."""
        return [check for check in self.checks if not check.questions.isdisjoint(questions)]

    def used(self) -> list[Node]:
        """The nodes that the whole filter runs."""
        steps = (node for node in self.homes if node.op in STEPS and node.op not in (Op.LOAD, Op.ITEM_NOTE))
        return reachable([*steps, *(node for block in self.successors for node in block.operands_of_exit())])

    def cost(self, nodes: Iterable[Node]) -> float:
        return cost_of(nodes, self.homes)

    def _postdominators(self) -> dict[Block, Block | None]:
        """For each block, the first one that every hit goes through after it, or None if there is none.

        It iterates to a fixed point over each block's set of postdominators, which is kept as the bits of an int.
        """
        bits = {block: 1 << number for number, block in enumerate(self.successors)}
        everything = -1
        sets, has_changed = dict.fromkeys(bits, everything), True
        while has_changed:
            has_changed = False
            for block in reversed(bits):
                shared = everything if self.successors[block] else 0
                for each in self.successors[block]:
                    shared &= sets[each]
                has_changed |= sets[block] != shared | bits[block]
                sets[block] = shared | bits[block]
        # A block's set, less the block itself, is exactly the set of its nearest postdominator.
        owners = {found: block for block, found in sets.items()}
        return {block: owners.get(found ^ bits[block]) for block, found in sets.items()}

    def _deciders(self) -> dict[Block, list[Block]]:
        """For each block, those whose branches decide whether it runs (control dependence).

        A branch decides each of its sides, and their postdominators, up to the block where both sides meet again.
        """
        deciders = defaultdict(list)
        for block, following in self.successors.items():
            if len(following) > 1:
                for side in following:
                    dependent: Block | None = side
                    while dependent and dependent is not self.postdominator[block]:
                        deciders[dependent].append(block)
                        dependent = self.postdominator[dependent]
        return deciders

    def _checks(self, block: Block) -> Iterator[Check]:
        for node in self.program.code[block]:
            if node in self.exits:
                yield Check(block, node.args[0], node, None, self.exits[node].questions)
            elif node.op == Op.GUARD and not self.program.is_way_out(node):
                yield Check(block, node.args[0], node, self.program.sequel(node.detail))
        end = block.exit
        if isinstance(end, Branch) and len(self.successors[block]) == 1:
            doomed = end.yes if self.doom(end.yes) else end.no
            if self.doom(doomed) is Doom.RAISES:
                yield Check(block, end.condition, None, self._sequel_after(doomed))
            else:
                yield Check(block, end.condition, None, None, frozenset([self.needs.question(block)]))

    def _sequel_after(self, first: Block) -> Sequel:
        """The sequel of a block that leads only to failures.

        Of several, it is the first in the order below, which is the one for which `Slice` is readiest to keep the
        check.
        """
        pending, seen, found = [first], {first}, {Sequel.RAISES}
        while pending:
            block = pending.pop()
            found.update(*(self.program.sequels_of(step.detail.unit) for step in block.steps if step.op == Op.CALL))
            if isinstance(block.exit, Fail):
                found.add(self.program.sequel(block.exit.cause))
            pending += set(successors(block)) - seen
            seen.update(pending)
        return next(each for each in (Sequel.MORE_ROOM, Sequel.OTHER_FLOAT, Sequel.RAISES) if each in found)

    def _inputs(self, node: Node) -> frozenset[Node]:
        """The parameters, loads and other results that a pure node is a function of."""
        return frozenset([node]) if node.op in _INPUTS else frozenset().union(*map(self.inputs, node.args))

    def _subjects(self, condition: Node) -> frozenset[Node]:
        """The values that the front end may have learnt something about from a condition, even through `and`.

        `ok = i >= 0 and i < n` is a parameter where two paths meet, so its only input is itself. Yet a later `if ok:`
        may be what makes `items[i]` safe. Its subjects therefore include `i` and `n`, from the values that are passed
        for it and from the branches that choose among those.
        """
        found = set(self.inputs(condition))
        for joined in filter(self.is_joined_condition, self.inputs(condition)):
            for block, passed in self.program.sources(joined).items():
                if block in self.successors:
                    found |= self.subjects(passed)
                while block is not self.homes[joined].dominator and block.dominator:  # the branches on the way here
                    block = block.dominator
                    if isinstance(block.exit, Branch) and block in self.successors:
                        found |= self.subjects(block.exit.condition)
        return frozenset(found)

    def is_joined_condition(self, node: Node) -> bool:
        """Whether the node only says which way a seed has come."""
        if not self.program.is_join(node):
            return False
        return node.kind == "bool" or all(each.is_const for each in self.program.sources(node).values())
