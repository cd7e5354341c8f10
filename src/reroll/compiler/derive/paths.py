"""The paths that a hit can take, as far as the doomed arms of branches show them."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.needs import Doom, Needs
from reroll.compiler.ir.blocks import Block, Branch, Question, successors
from reroll.compiler.ir.node import Node


class Verdict(NamedTuple):
    """Why no hit takes one arm of a branch."""

    doom: Doom
    question: Question


Reached = set[Node | Block]  # a block stands for its exit


def doomed_arms(program: Inlined, needs: Needs) -> dict[Block, Verdict]:
    """The arms that no hit takes, of the branches that a hit can reach."""
    found = {}
    for block in program.code:
        if isinstance(block.exit, Branch) and not isinstance(needs.at_end[block], Doom):
            for arm in successors(block):
                if isinstance(doom := needs.at_start[arm], Doom):
                    found[arm] = Verdict(doom, needs.question(block))
    return found


class Paths:
    def __init__(self, program: Inlined, doomed: dict[Block, Verdict]) -> None:
        self._program, self.doomed = program, doomed

    def after(self, starts: Iterable[Node], barriers: Collection[Node]) -> Reached:
        """All that a hit can run after one of `starts`, before it meets a barrier.

        The barriers themselves are left out. One that is a parameter stops a path as it comes to that parameter's
        block.
        """
        code, homes = self._program.code, self._program.g.homes
        pending = [(homes[node], code[homes[node]].index(node) + 1) for node in starts]
        reached: Reached = set()
        entered: set[Block] = set()
        while pending:
            block, start = pending.pop()
            for node in code[block][start:]:
                if node in barriers:
                    break
                reached.add(node)
            else:
                reached.add(block)
                for each in successors(block):
                    if each not in entered and each not in self.doomed:
                        entered.add(each)
                        if not any(parameter in barriers for parameter in each.parameters):
                            pending.append((each, 0))
        return reached

    def can_end_in(self, reached: Reached) -> bool:
        """Whether a hit can return there, or leave for code that is not compiled."""
        return any(
            not successors(each) if isinstance(each, Block) else self._program.is_way_out(each) for each in reached
        )
