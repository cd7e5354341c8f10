"""What is known at a point of a function, and the statements written so far."""

import ast
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from reroll.port.program import Expression, Function, Statement, Untranslatable, Variable, hull
from reroll.port.reading import building
from reroll.port.reading.building import const, make, narrowed, read

GENERATOR = type("Generator", (), {})()  # the value of `self`


@dataclass
class Known:
    names: dict[str, Any] = field(default_factory=dict)
    ranges: dict[Expression, Any] = field(default_factory=dict)  # narrower than the expression's own
    lengths: dict[Variable, Expression] = field(default_factory=dict)

    def copy(self) -> "Known":
        return Known(dict(self.names), dict(self.ranges), dict(self.lengths))

    def sharpened(self, x: Expression) -> Expression:
        x = narrowed(x, *self.ranges[x]) if x in self.ranges else x
        return x if x.op == "load" or (x.op == "variable" and x.detail.role == "parameter") else building.folded(x)

    def assume(self, test: Expression) -> None:
        if test.op == "all":
            for part in test.args:
                self.assume(part)
        elif test.op in ("lt", "le", "eq", "ne") and test.args[0].kind == "int" and not test.reads_memory:
            a, b = map(self.sharpened, test.args)
            if test.op == "ne":
                if b.is_const:
                    self.ranges[a] = narrowed(a, a.lo + (a.lo == b.lo), a.hi - (a.hi == b.lo)).range
                return
            if a.op == "mul" and a.args[0] == a.args[1] and b.hi >= 0:  # a bound on a square bounds its root
                root, most = self.sharpened(a.args[0]), math.isqrt(max(b.hi - (test.op == "lt"), 0))
                self.ranges[root] = narrowed(root, -most, most).range
            gap = int(test.op == "lt")
            for low, high in [(a, b), (b, a)] if test.op == "eq" else [(a, b)]:
                difference = building.arithmetic("sub", high, low)
                for x in (
                    narrowed(difference, gap, difference.hi),
                    narrowed(low, low.lo, high.hi - gap),
                    narrowed(high, low.lo + gap, high.hi),
                ):
                    self.ranges[x] = self.sharpened(x).range


def merged(paths: Iterable[Known | None]) -> Known | None:
    """What holds on all paths. None is a path that never gets here."""
    first, *others = [path for path in paths if path] or [None]  # type: ignore[list-item]
    for other in others:
        first = Known(
            {name: value for name, value in first.names.items() if name in other.names and other.names[name] == value},
            {x: hull(bounds, other.ranges[x]) for x, bounds in first.ranges.items() if x in other.ranges},
            {array: length for array, length in first.lengths.items() if other.lengths.get(array) == length},
        )
    return first and first.copy()


class Scope:
    def __init__(self, translation: Any, function: Function) -> None:
        self.translation, self.function = translation, function
        self.known, self.block = Known(), list[Statement]()
        self.variables: dict[tuple[str, str], Variable] = {}
        self.line, self.has_returned = 0, False

    def evaluate(self, node: ast.expr) -> Any:
        raise NotImplementedError

    def emit(self, op: str, *args: Expression, blocks: tuple[list[Statement], ...] = (), detail: Any = None) -> None:
        self.block.append(Statement(op, args, blocks, detail))

    @contextmanager
    def aside(self, known: Known, test: Expression | None = None) -> Iterator[list[Statement]]:
        """Write another block. The caller then says what is known after it."""
        outer, self.block, self.known = self.block, [], known.copy()
        if test:
            self.known.assume(test)
        try:
            yield self.block
        finally:
            self.block = outer

    def assign(self, variable: Variable, value: Expression) -> None:
        variable.hold(value.range)
        variable.values.append(value)
        variable.is_optional |= value.op == "variable" and value.detail.is_optional
        self.known.ranges = {x: bounds for x, bounds in self.known.ranges.items() if variable not in x.variables}
        self.known.ranges[read(variable)] = value.range
        self.emit("assign", read(variable), value)

    def kept(self, value: Expression, name: str = "") -> Expression:
        """Store the value in a new variable, so that later statements cannot change it."""
        if value.is_const:
            return value
        name = name or (f"old_{value.detail.name}" if value.op == "variable" else "drawn" if value.acts else "part")
        self.assign(variable := Variable(name, value.kind), value)
        return read(variable)

    def simple(self, value: Expression) -> Expression:
        """Put the value in a temporary, unless it is a variable, so that it can be emitted twice."""
        return value if value.op == "variable" else self.kept(value)

    def in_order(self, steps: Iterable[Callable[[], Any]]) -> list[Any]:
        """Evaluate operands left to right.

        C and GML may use any order, so those for which it matters go into variables.
        """
        values, places = [], []
        for step in steps:
            values.append(step())
            places.append(len(self.block))
        is_later_acting = is_later_reading = False
        for number, value in reversed(list(enumerate(values))):
            is_later_acting |= places[number] < places[-1]
            if isinstance(value, Expression):
                if (value.reads_memory and is_later_acting) or (value.acts and is_later_reading):
                    later, self.block[places[number] :] = self.block[places[number] :], []
                    values[number] = self.kept(value)
                    self.block += later
                is_later_acting, is_later_reading = (
                    is_later_acting or value.acts,
                    is_later_reading or value.reads_memory,
                )
            elif is_later_acting and getattr(value, "reads_memory", False):
                raise Untranslatable("it draws in the middle of building a list; draw into a variable first")
        return values

    def require(self, test: Expression, message: str) -> None:
        if test != const(True):
            self.emit("if", building.negated(test), blocks=([Statement("fail", detail=message)], []))
            self.known.assume(test)

    def require_within(self, x: Expression, bounds: tuple[int, int], message: str) -> None:
        lo, hi = bounds
        self.require(building.joined("all", make("le", const(lo), x), make("le", x, const(hi))), message)

    def number(self, value: Any) -> Expression:
        if isinstance(value, int | float):
            return const(value)
        if not isinstance(value, Expression):
            raise Untranslatable("it works with something that is not a number")
        return value

    def constant(self, value: Any) -> Any:
        if isinstance(value, Expression) and value.lo != value.hi:
            raise Untranslatable("it has a length, slice or step that is not fixed")
        return value.lo if isinstance(value, Expression) else value
