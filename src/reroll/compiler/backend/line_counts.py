"""A build of the general tier that adds up each line's work.

A line is charged for the engine's calls and the built-ins that it uses, but not for the user's own functions that it
calls. The counts are of the IR's operations, so they are the same on any machine, and know nothing of its caches or of
what LLVM removes.
"""

import ctypes
from typing import TYPE_CHECKING

from reroll.compiler.backend.general_kernel import GeneralKernel
from reroll.compiler.backend.instructions import POINTER, Value, constant
from reroll.compiler.backend.module_text import Module
from reroll.compiler.backend.sieve import Scratch
from reroll.compiler.backend.unit_text import UnitText
from reroll.compiler.backend.unit_values import I64
from reroll.compiler.ir.blocks import Block, Unit
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

if TYPE_CHECKING:
    from reroll.compiler.frontend.analysis import Analysis

# In simple instructions, roughly. Any other operation is one.
_COSTS = {
    **dict.fromkeys([Op.NARROW, Op.PART, Op.STATIC, Op.NULL, Op.CALL], 0),
    **dict.fromkeys([Op.DIV, Op.MOD, Op.ALLOCATE, Op.COPY, Op.ZERO], 5),
    **dict.fromkeys([Op.FDIV, Op.SQRT], 15),
    Op.LIBM: 80,
}
# Lines are numbered from 1, and word n of the counts' memory has the count of line n. Before each call, word 0 gets the
# number of the calling line, so that the callee can charge its work to that.
_CALLER = 0


class CountingKernel(GeneralKernel):
    """A kernel that counts each line's work. It keeps the counts where another kernel has its marks."""

    def __init__(self, analysis: "Analysis", bits: int) -> None:
        self._counting = _CountingModule(analysis)
        super().__init__(self._counting, bits, is_survey=True)
        self.scratch_bytes += 8 * (len(self._counting.lines) + 1)

    def counts(self, scratch: Scratch) -> dict[str, int]:
        """Return the work so far of each line. The key "" is for work outside the filter, such as the first seeding."""
        words = (ctypes.c_uint64 * (len(self._counting.lines) + 1)).from_buffer(scratch, self.marks_at)
        return {place: words[number] for place, number in self._counting.lines.items()}


class _CountingModule(Module):
    def __init__(self, analysis: "Analysis") -> None:
        self.places_of_nodes = analysis.graph.places
        self.lines = {"": 1}
        super().__init__(analysis)

    def _functions_of(self, unit: Unit, attributes: str) -> list[str]:
        return [_CountingText(self, unit).text("nounwind")]


class _CountingText(UnitText):
    """Adds up the cost of each stretch of nodes from one line, and writes one addition to that line's count."""

    module: _CountingModule

    def __init__(self, module: _CountingModule, unit: Unit) -> None:
        super().__init__(module, unit)
        self._caller = constant(I64, module.lines[""]) if unit is module.root else None
        self._current = unit.place  # the line of the latest node
        self._owed = 0  # the cost that has not been added to that line's count yet

    def _write(self, node: Node) -> None:
        place = self.module.places_of_nodes.get(node, self._current)
        if place != self._current or node.op == Op.CALL:
            self._charge()
        self._current, self._owed = place, self._owed + _COSTS.get(node.op, 1)
        if node.op == Op.CALL:
            self.writer.store(self._line(), self._word(_CALLER))
        super()._write(node)

    def _write_exit(self, block: Block) -> None:
        self._charge()
        super()._write_exit(block)

    def _charge(self) -> None:
        """Write the addition of the cost that is owed to the current line."""
        if self._caller is None:  # this is in the first block, before any call
            self._caller = self.writer.load(I64, self._word(_CALLER))
        if self._owed:
            address = self._word(self._line())
            self.writer.store(self.writer.binary("add", self.writer.load(I64, address), self._owed), address)
            self._owed = 0

    def _line(self) -> Value:
        """Return the current line's number. A unit's own place stands for whichever line has called it."""
        assert self._caller
        lines = self.module.lines
        if self._current == self.unit.place:
            return self._caller
        return constant(I64, lines.setdefault(self._current, len(lines) + 1))

    def _word(self, number: Value | int) -> str:
        return self.writer.address(self._context("marks", POINTER).name, "i64", number)
