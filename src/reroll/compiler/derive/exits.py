"""Inferred exits: tests of a filter's needs, before its draws, before each round of its loops, and as it adds items.

An exit is a GUARD that is put into `Inlined.code` alone, and not into its block's `steps`. It is told from the front
end's guards by being a key of the dict that `add_exits` returns, and `writing` turns it into `return 0`.

`needs` proves that every hit satisfies the facts, so any choice of facts and places is sound. This module only chooses
where a test is likely to pay. To test at another kind of place, have `Needs` record the need there, as it does in
`before_call`, and pass that to `_tests` in `_add_tests_to`.
"""

from collections import defaultdict
from typing import NamedTuple

from reroll.compiler.derive.building import new_guard
from reroll.compiler.derive.facts import Fact, Need, Questions, Subject
from reroll.compiler.derive.flow import dominates, is_head
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.items import item_tests
from reroll.compiler.derive.masks import mask_tests
from reroll.compiler.derive.needs import Needs, State
from reroll.compiler.derive.pointers import Locations, Pointers
from reroll.compiler.derive.terms import condition_of
from reroll.compiler.ir.blocks import Block, Cause, Jump
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

MAX_TESTS = 3  # at one place; every seed that goes on pays for each, and the facts left over are tested at the next

Tested = dict[Subject, Fact]  # the facts that are known to hold, since they have been tested


class Exit(NamedTuple):
    """Why a guard rules out the seeds on which it fails."""

    questions: Questions
    fact: Fact | None = None  # None if it tests an item or a bit as it is added


def add_exits(program: Inlined, pointers: Pointers, needs: Needs) -> dict[Node, Exit]:
    """Put the exits' guards into the program's code, and return them."""
    return _Placer(program, pointers, needs).exits


class _Placer:
    """Goes forwards through the blocks, and tests each needed fact at the first chance, unless it has been tested."""

    def __init__(self, program: Inlined, pointers: Pointers, needs: Needs) -> None:
        self._program, self._pointers, self._needs, self.g = program, pointers, needs, program.g
        self.exits: dict[Node, Exit] = {}
        self._early_tests = item_tests(program, pointers, needs)
        for node, test in mask_tests(program, pointers, needs).items():
            self._early_tests[node] = [test]
        self._set_in: dict[Node, list[Block]] = defaultdict(list)  # the blocks that set a cell, or zero an allocation
        tested: dict[Block, Tested] = {}
        for block in program.code:
            if isinstance(needs.at_start[block], Need):
                tested[block] = self._add_tests_to(block, self._tested_before(block, tested))

    def _tested_before(self, block: Block, tested: dict[Block, Tested]) -> Tested:
        """The facts that need no test, because each path here has had one. A wrong guess would cost only time."""
        first, *others = [tested[each] for each in self._program.predecessors[block] if each in tested] or [{}]
        known = {key: fact for key, fact in first.items() if all(other.get(key) == fact for other in others)}
        if is_head(block):  # each jump to a head tests what the head needs
            need = self._needs.at_start[block]
            assert isinstance(need, Need)
            known = self._unless_written(known, self._pointers.written_in[block.cycle])
            known.update(need.facts)
        return known

    def _unless_written(self, tested: Tested, writes: Locations) -> Tested:
        """The tested facts that mention no cell which these writes may change."""
        cells = self._pointers.cells
        return {
            subject: fact
            for subject, fact in tested.items()
            if not any(cells.get(term, 0) & writes for term, _ in fact.form)
        }

    def _add_tests_to(self, block: Block, tested: Tested) -> Tested:
        """Put the guards into the block's code, and return the facts that have been tested by its end."""
        self.g.block = block
        code: list[Node] = []
        for node in self._program.code[block]:
            if node.op == Op.CALL and not self._program.analysis.for_lanes:  # lanes that have left save nothing here
                code += self._tests(self._needs.before_call[node], tested)
            code.append(node)
            code += [self._guard(test.condition, Exit(test.questions)) for test in self._early_tests.get(node, ())]
            if tested and (writes := self._pointers.effect(node).writes):
                tested = self._unless_written(tested, writes)
            if node.op == Op.STORE and (cell := self._pointers.cell(node)):
                self._set_in[cell].append(block)
            elif node.op == Op.ZERO:
                self._set_in[node.args[0]].append(block)
        if isinstance(block.exit, Jump) and is_head(block.exit.target):
            code += self._tests(self._needs.at_end[block], tested)
        self._program.code[block] = code
        return tested

    def _tests(self, need: State, tested: Tested) -> list[Node]:
        """The loads and guards that test the need's new facts. Those facts are added to `tested`."""
        # A fact with no questions only says how the code goes, as `i <= 9` does in a loop, and would rule nothing out.
        facts = [fact for fact in need if fact.questions and self._can_test(fact)] if isinstance(need, Need) else []
        code: list[Node] = []
        count = 0
        for fact in sorted(facts, key=lambda fact: -len(fact.form)):  # a sum often implies the facts on its terms
            if count < MAX_TESTS and not Need(tested.values()).implies(fact):
                tested[fact.subject] = fact
                loads = {term: self._load_of(term) for term in fact.terms if term in self._pointers.cells}
                holds = condition_of(self.g, fact, loads)
                if holds is not self.g.true:
                    code += [*loads.values(), self._guard(holds, Exit(fact.questions, fact))]
                    count += 1
        return code

    def _guard(self, condition: Node, reason: Exit) -> Node:
        guard = new_guard(self.g, condition, Cause("it is ruled out"))
        self.exits[guard] = reason
        return guard

    def _can_test(self, fact: Fact) -> bool:
        """Whether the fact's cells have surely been set before the current block.

        A test of memory that has not been set would read whatever an earlier seed left there, and could lose a hit.
        """
        for cell in (term for term in fact.terms if term in self._pointers.cells):
            setters = (*self._set_in[cell], *self._set_in[cell.args[0]])
            if not any(dominates(block, self.g.block) for block in setters):
                return False
        return True

    def _load_of(self, cell: Node) -> Node:
        return self.g.new(Op.LOAD, cell.args, cell.detail, cell.kind, cell.lo, cell.hi, uniform=False)
