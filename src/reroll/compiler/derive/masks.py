"""Exits where a bit is set in a mask that must end without it.

A small set is a mask, so `"trap" not in seen`, `seen.isdisjoint(BAD)` and `not flags & 5` all end in a test that some
bits are clear. If they are clear in `a | b`, they are clear in `a` and in `b`. So the demand goes backwards through
each `|`, and through the variables and cells that hold the mask, and can be tested wherever bits are added.

This is a backward data-flow analysis beside `needs`, whose inequalities cannot say anything of single bits.

It starts from `Needs.zeros`. Say that a filter ends with `not flags & 4`, and has `flags |= 1 << kind` in a loop. Then
bit 2 is demanded of each such `|`, and its exit is `(flags | 1 << kind) & 4 == 0`. Any other operation on the way, such
as `flags &= mask`, might clear the bit again, so the demand ends there.
"""

from typing import NamedTuple

from reroll.compiler.derive.facts import Need, Questions
from reroll.compiler.derive.flow import unnarrowed
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.items import EarlyTest
from reroll.compiler.derive.needs import Needs
from reroll.compiler.derive.pointers import Pointers
from reroll.compiler.ir.blocks import STEPS, Block, Jump, successors
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op


class _Clear(NamedTuple):
    """The bits that must be 0, and the user's conditions that say so."""

    bits: int
    questions: Questions


_Demands = dict[Node, _Clear]  # the bits that are clear in each node or cell, if the seed is a hit


def mask_tests(program: Inlined, pointers: Pointers, needs: Needs) -> dict[Node, EarlyTest]:
    """For each `|` that can set a forbidden bit, the condition that it has not."""
    if not needs.zeros:
        return {}
    tests, g = {}, program.g
    for node, clear in _Analysis(program, pointers, needs).at_unions.items():
        condition = g.op(Op.EQ, g.op(Op.AND, node, clear.bits), 0)
        if not condition.is_const:
            tests[node] = EarlyTest(condition, clear.questions)
    return tests


class _Analysis:
    """Iterates to a fixed point. The result is `at_unions`, which has the demand on each `|` that has one."""

    def __init__(self, program: Inlined, pointers: Pointers, needs: Needs) -> None:
        self._program, self._pointers, self._needs = program, pointers, needs
        self.at_unions: _Demands = {}
        # A block that is missing here has no path to a hit so far, and so demands everything.
        self._at_start: dict[Block, _Demands] = {}
        has_changed = True
        while has_changed:
            has_changed = False
            self.at_unions.clear()
            for block in reversed(program.code):
                demands = self._at_exit(block) if isinstance(needs.at_start[block], Need) else None
                if demands is not None:
                    for node in reversed(program.code[block]):
                        self._go_back_over(node, demands)
                    has_changed |= _bits_of(demands) != _bits_of(self._at_start.get(block))
                    self._at_start[block] = demands

    def _at_exit(self, block: Block) -> _Demands | None:
        """The bits that every side which can lead to a hit demands, or None if no such side is known yet.

        A demand on a parameter becomes one on the value that is passed for it.
        """
        if not successors(block):
            return {}
        sides = [self._at_start[each] for each in successors(block) if each in self._at_start]
        if not sides:
            return None
        demands: _Demands = {}
        passed = {}
        if isinstance(block.exit, Jump):
            passed = dict(zip(block.exit.target.parameters, block.exit.arguments, strict=True))
        for node, (bits, questions) in sides[0].items():
            shared = bits & sides[-1][node].bits if node in sides[-1] else 0
            _demand(demands, passed.get(node, node), _Clear(shared, questions))
        return demands

    def _go_back_over(self, node: Node, demands: _Demands) -> None:
        """Change the demands after the node into those before it."""
        clear = demands.pop(node, None)
        if node in self._needs.zeros:
            _demand_zero(demands, node, self._needs.zeros[node])
        elif node.op == Op.OR and clear:
            self.at_unions[node] = clear
            for arg in node.args:
                _demand(demands, arg, clear)
        elif node.op == Op.LOAD and clear and (cell := self._pointers.cell(node)):
            _demand(demands, cell, clear)
        elif node.op in STEPS and demands:
            self._go_back_over_step(node, demands)

    def _go_back_over_step(self, step: Node, demands: _Demands) -> None:
        """Drop the demands on the cells that the step may write. A sure store passes its demand to its value."""
        pointers = self._pointers
        if self._program.is_way_out(step):
            demands.clear()
        for cell in [each for each in demands if each in pointers.cells]:
            if cell.args[0] is step or pointers.cells[cell] & pointers.effect(step).writes:
                clear = demands.pop(cell)
                if step.op == Op.STORE and pointers.cell(step) is cell:
                    _demand(demands, step.args[2], clear)


def _demand_zero(demands: _Demands, masked: Node, questions: Questions) -> None:
    """`masked` is `x & bits`, where `x` may be `y >> shift`."""
    number, bits = masked.args[0], masked.args[1].constant
    if number.op == Op.SHR and number.args[1].is_const:
        number, bits = number.args[0], bits << number.args[1].constant
    _demand(demands, number, _Clear(bits, questions))


def _demand(demands: _Demands, node: Node, clear: _Clear) -> None:
    """Add these bits to those that are demanded of the node."""
    node = unnarrowed(node)
    if clear.bits and not node.is_const:
        before = demands.get(node, clear)
        demands[node] = _Clear(before.bits | clear.bits, before.questions | clear.questions)


def _bits_of(demands: _Demands | None) -> dict[Node, int] | None:
    return None if demands is None else {node: clear.bits for node, clear in demands.items()}
