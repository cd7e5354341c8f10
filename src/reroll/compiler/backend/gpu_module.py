"""The general tier's units as a GPU's thread runs them. What a thread cannot do leaves its seed to the processor."""

from typing import TYPE_CHECKING

from reroll.compiler.backend.instructions import Type, Value, constant
from reroll.compiler.backend.module_text import Module
from reroll.compiler.backend.unit_text import UnitText
from reroll.compiler.backend.unit_values import OUT_OF_FUEL, result_type, type_of_leaf
from reroll.compiler.ir.blocks import Block, Cause, Jump, Unit, common_dominator
from reroll.compiler.ir.node import Node

if TYPE_CHECKING:
    from reroll.compiler.frontend.analysis import Analysis

# A recursive unit has a copy for each depth. With no cycle of calls, the driver knows how much stack a thread needs.
MAX_DEPTH = 8
TOO_DEEP = Cause(f"recursion more than {MAX_DEPTH} calls deep")


def inexact(function: str) -> str:
    """Return the words that say why a GPU cannot take this function of `math`."""
    return f"math.{function}, whose last bits would differ there"


class GpuModule(Module):
    overrun = 0  # a thread has little memory

    def __init__(self, analysis: "Analysis") -> None:
        self.obstacles: set[str] = set()
        super().__init__(analysis)

    def _functions_of(self, unit: Unit, attributes: str) -> list[str]:
        if unit not in self.recursive:
            return [_GpuUnitText(self, unit, 0).text(attributes)]
        self.obstacles.add(TOO_DEEP.what)
        copies = [_GpuUnitText(self, unit, depth).text(attributes) for depth in range(MAX_DEPTH)]
        parameters = ", ".join(["ptr", *(str(type_of_leaf(node)) for node in unit.blocks[0].parameters)])
        result = result_type(unit)
        deepest = f"""define internal {result} {self.name(unit, MAX_DEPTH)}({parameters}) nounwind {{
%result = insertvalue {result} poison, i32 {self.status(TOO_DEEP, unit)}, 0
ret {result} %result
}}"""
        return [*copies, deepest]


class _GpuUnitText(UnitText):
    """A unit for the GPU.

    Every round of every loop burns fuel, since even a loop that must end may outlast a launch.
    """

    def __init__(self, module: GpuModule, unit: Unit, depth: int) -> None:
        super().__init__(module, unit)
        self._depth, self._obstacles = depth, module.obstacles

    def _name(self) -> str:
        return self.module.name(self.unit, self._depth)

    def _name_of_callee(self, callee: Unit) -> str:
        goes_deeper = self.unit in self.module.recursive and callee in self.module.recursive
        return self.module.name(callee, self._depth + 1 if goes_deeper else 0)

    def _enter_recursion(self) -> None:
        self._burn_fuel()

    def _leave_recursion(self) -> None:
        pass

    def _write_exit(self, block: Block) -> None:
        # A jump to a block that dominates this one ends a round of a loop.
        if isinstance(block.exit, Jump) and common_dominator(block.exit.target, block) is block.exit.target:
            self._burn_fuel()
        super()._write_exit(block)

    def _burn_fuel(self) -> None:
        self._guard(self.writer.binary("icmp sge", self._change("fuel", "sub", 1), 0), OUT_OF_FUEL)

    def _write_spend(self, node: Node) -> None:
        pass

    def _write_seeded(self, node: Node) -> Value:
        """Give 0, which says that no seeder has run, so that the unit seeds the generator itself."""
        return constant(self._type(node), 0)

    def _write_libm(self, node: Node) -> Value:
        self._obstacles.add(inexact(node.function_name))
        self._guard(constant(Type("i1", 1), False), Cause(inexact(node.function_name)))
        return constant(Type("double", 1), 0.0)
