"""Which objects each pointer may lead to: Andersen's points-to analysis, over all the units of a filter.

An *object* here stands for all that one ALLOCATE step ever makes. The analysis takes no account of the order of steps,
of which call of a unit is running, or of which field holds a pointer. So it finds every way in which a pointer can
travel, and some more.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from reroll.compiler.ir.blocks import Jump, Return, Unit, call_of
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op


def sources(pointer: Node) -> Iterator[Node]:
    """Yield the steps, parameters and results of calls that the pointer is computed from, or else the pointer."""
    if pointer.op in (Op.ALLOCATE, Op.LOAD, Op.PARAMETER, Op.PART):
        yield pointer
    else:
        for arg in pointer.args:
            if arg.kind == "pointer":
                yield from sources(arg)


class PointsTo:
    def __init__(self, units: list[Unit]) -> None:
        self._targets: dict[Node, set[Node]] = defaultdict(set)  # of the parameters and the loads
        self._results: dict[Unit, dict[int, set[Node]]] = defaultdict(lambda: defaultdict(set))  # by their numbers
        self._contents: dict[Node, set[Node]] = defaultdict(set)  # where the pointers in each object may point
        self._has_grown = True
        while self._has_grown:
            self._has_grown = False
            for unit in units:
                self._follow(unit)

    def targets(self, pointer: Node) -> set[Node]:
        """Return the objects that the pointer may point into."""
        found: set[Node] = set()
        for source in sources(pointer):
            if source.op == Op.ALLOCATE:
                found.add(source)
            elif source.op == Op.PART:
                found |= self._results[call_of(source.args[0]).unit][source.detail]
            else:
                found |= self._targets[source]
        return found

    def reachable(self, pointers: Iterable[Node]) -> set[Node]:
        """Return the objects that these pointers may lead to, in any number of steps."""
        found = {target for pointer in pointers for target in self.targets(pointer)}
        pending = list(found)
        while pending:
            held = self._contents[pending.pop()]
            pending += held - found
            found |= held
        return found

    def _add(self, known: set[Node], more: set[Node]) -> None:
        if not more <= known:
            known |= more
            self._has_grown = True

    def _follow(self, unit: Unit) -> None:
        for block in unit.blocks:
            for step in block.steps:
                self._follow_step(step)
            if isinstance(block.exit, Jump):
                self._pass(block.exit.arguments, block.exit.target.parameters)
            elif isinstance(block.exit, Return):
                for number, value in enumerate(block.exit.values):
                    if value.kind == "pointer":
                        self._add(self._results[unit][number], self.targets(value))

    def _pass(self, arguments: Iterable[Node], parameters: Iterable[Node]) -> None:
        for argument, parameter in zip(arguments, parameters, strict=False):
            if argument.kind == "pointer":
                self._add(self._targets[parameter], self.targets(argument))

    def _follow_step(self, step: Node) -> None:
        """Follow the pointers that the step moves. The block to which GROW moves a list counts as its old block."""
        if step.op == Op.LOAD and step.kind == "pointer":
            self._add(self._targets[step], self._held_at(step.args[0]))
        elif step.op == Op.STORE and step.args[2].kind == "pointer":
            self._store_at(step.args[0], self.targets(step.args[2]))
        elif step.op == Op.COPY:
            self._store_at(step.args[0], self._held_at(step.args[1]))
        elif step.op == Op.CALL:
            self._pass(step.args, call_of(step).unit.blocks[0].parameters)

    def _held_at(self, pointer: Node) -> set[Node]:
        return {held for target in self.targets(pointer) for held in self._contents[target]}

    def _store_at(self, pointer: Node, stored: set[Node]) -> None:
        for target in self.targets(pointer):
            self._add(self._contents[target], stored)
