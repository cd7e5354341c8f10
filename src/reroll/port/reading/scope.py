"""The reader's first layer: what is known at a point of a function, and the statements that are emitted there."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from reroll.compiler.ir.ops import Range
from reroll.port.program import Expression, Function, Statement, Untranslatable, Variable, each_statement, hull
from reroll.port.reading import building
from reroll.port.reading.building import const, make, narrowed, read

if TYPE_CHECKING:
    from reroll.port.reading.translation import Translation


@dataclass
class Known:
    """The facts that hold at one point of a function."""

    names: dict[str, object] = field(default_factory=dict)  # What each local name of the source stands for.
    ranges: dict[Expression, Range] = field(default_factory=dict)  # Ranges that are narrower here than in general.
    lengths: dict[Variable, Expression] = field(default_factory=dict)  # How much of each local array is filled.

    def copy(self) -> Known:
        return Known(dict(self.names), dict(self.ranges), dict(self.lengths))

    def sharpened(self, x: Expression) -> Expression:
        """Return x with the range that it has here, or as a constant if that range is one value."""
        if x in self.ranges:
            x = narrowed(x, *self.ranges[x])
        # A load may be the target of a store, and a parameter's range may grow in a later pass.
        if x.op == "load" or (x.op == "variable" and x.detail.role == "parameter"):
            return x
        return building.folded(x)

    def assume(self, test: Expression) -> None:
        """Narrow the ranges by the fact that the test is true. Nothing is noted of memory, which a call may change."""
        if test.op == "all":
            for part in test.args:
                self.assume(part)
        if test.op not in ("lt", "le", "eq", "ne") or test.args[0].kind != "int" or test.reads_memory:
            return
        a, b = map(self.sharpened, test.args)
        if test.op == "ne":
            if b.is_const:  # This says something only if b is at an end of a's range.
                lo = a.lo + 1 if a.lo == b.lo else a.lo
                hi = a.hi - 1 if a.hi == b.lo else a.hi
                self.ranges[a] = narrowed(a, lo, hi).range
            return
        gap = 1 if test.op == "lt" else 0
        if a.op == "mul" and a.args[0] == a.args[1] and b.hi >= 0:  # A bound on a square bounds its root.
            root, most = self.sharpened(a.args[0]), math.isqrt(max(b.hi - gap, 0))
            self.ranges[root] = narrowed(root, -most, most).range
        self._assume_order(a, b, gap)
        if test.op == "eq":
            self._assume_order(b, a, gap)

    def _assume_order(self, low: Expression, high: Expression, gap: int) -> None:
        """Narrow both numbers and their difference by the fact that `low + gap <= high`."""
        difference = building.arithmetic("sub", high, low)
        for x in (
            narrowed(difference, gap, difference.hi),
            narrowed(low, low.lo, high.hi - gap),
            narrowed(high, low.lo + gap, high.hi),
        ):
            self.ranges[x] = self.sharpened(x).range


def merged(paths: Iterable[Known | None]) -> Known | None:
    """Return the facts that hold on all the paths. None stands for a path that never gets here."""
    arriving = [path for path in paths if path]
    if not arriving:
        return None
    common = arriving[0].copy()
    for other in arriving[1:]:
        common = Known(
            {name: value for name, value in common.names.items() if name in other.names and other.names[name] == value},
            {x: hull(bounds, other.ranges[x]) for x, bounds in common.ranges.items() if x in other.ranges},
            {array: length for array, length in common.lengths.items() if other.lengths.get(array) == length},
        )
    return common


def _may_change_memory(statement: Statement) -> bool:
    """Whether a statement, apart from its blocks, may do more than make a check or assign to a local number."""
    if statement.op not in ("if", "fail", "assign") or any(arg.acts for arg in statement.args):
        return True
    return statement.op == "assign" and statement.args[0].reads_memory


class Scope:
    """Reads one function in one pass. Statements are appended to `block`, and `known` holds at its end."""

    def __init__(self, translation: Translation, function: Function) -> None:
        self.translation, self.function = translation, function
        self.known = Known()
        self.block: list[Statement] = []
        self.variables: dict[tuple[str, str], Variable] = {}  # By name and kind, since a port's variable has one type.
        self.replaced_lists: list[Variable] = []  # A log of the fields that were assigned a whole new list.
        self.line = 0  # The line of the statement that is being read.
        self.has_returned = False

    def evaluate(self, node: ast.expr) -> object:
        """Return the node's value, after emitting any statements that it needs. `Expressions` defines this."""
        raise NotImplementedError

    def emit(self, op: str, *args: Expression, blocks: tuple[list[Statement], ...] = (), detail: object = None) -> None:
        """Append a statement to the current block. `Statement` lists the arguments of each `op`."""
        self.block.append(Statement(op, args, blocks, detail))

    @contextmanager
    def aside(self, known: Known, test: Expression | None = None) -> Iterator[list[Statement]]:
        """Emit into a new block, which starts from these facts and a true test.

        On leaving, `self.known` still holds the facts at the new block's end. The caller must restore or merge them,
        and must itself put the block into a statement.
        """
        outer, self.block = self.block, []
        self.known = known.copy()
        if test:
            self.known.assume(test)
        try:
            yield self.block
        finally:
            self.block = outer

    def assign(self, variable: Variable, value: Expression) -> None:
        """Emit an assignment to a local variable, and replace what was known about that variable."""
        variable.hold(value.range)
        variable.values.append(value)
        variable.is_optional |= value.op == "variable" and value.detail.is_optional
        self.known.ranges = {x: bounds for x, bounds in self.known.ranges.items() if variable not in x.variables}
        self.known.ranges[read(variable)] = value.range
        self.emit("assign", read(variable), value)

    def kept(self, value: Expression, name: str = "") -> Expression:
        """Emit an assignment of the value to a new variable, and return the expression that reads that variable.

        So the value's draws are made here and once, and later statements cannot change it. A constant is returned as it
        is. `name` is the variable's name in the port.
        """
        if value.is_const:
            return value
        if not name and value.op == "variable":
            name = f"old_{value.detail.name}"
        variable = Variable(name or ("drawn" if value.acts else "part"), value.kind)
        self.assign(variable, value)
        return read(variable)

    def simple(self, value: Expression) -> Expression:
        """Put the value in a temporary, unless it is a variable or a constant, so that it can be emitted twice.

        Unlike the result of `kept`, this may be a variable that a later statement changes.
        """
        return value if value.op == "variable" else self.kept(value)

    def in_order(self, steps: Iterable[Callable[[], object]]) -> list[object]:
        """Evaluate operands, so that the port computes them from left to right as Python does.

        C and GML may compute operands in any order, and the statements that a later operand emits run before the whole
        expression. So an operand is stored in a variable, right where it was evaluated, if a later one could change it
        or could see its effects.
        """
        values, ends = [], []  # `ends` has the length of the block after each operand.
        for step in steps:
            values.append(step())
            ends.append(len(self.block))
        # Go from the last operand to the first, so that inserting statements leaves the earlier `ends` right.
        # The flags say whether anything after this operand changes memory, and whether anything may look at it.
        is_later_acting = is_later_reading = False
        for number in reversed(range(len(values))):
            value, later = values[number], self.block[ends[number] :]
            is_later_acting |= any(map(_may_change_memory, each_statement(later)))
            is_later_reading |= bool(later)
            assigned = {each.args[0].detail for each in each_statement(later) if each.op == "assign"}
            if isinstance(value, Expression):
                is_changed = (value.reads_memory and is_later_acting) or bool(assigned and assigned & value.variables)
                if is_changed or (value.acts and is_later_reading):
                    # Take the later statements off, so that the assignment is emitted before them.
                    del self.block[ends[number] :]
                    values[number] = self.kept(value)
                    self.block += later
                is_later_acting |= value.acts
                is_later_reading |= value.reads_memory
            elif is_later_acting or later:
                del self.block[ends[number] :]
                values[number] = self.frozen(value)
                self.block += later
        return values

    def frozen(self, value: object) -> object:
        """Return a value that is not a number in a form that later statements cannot change. See `Sequences`."""
        raise NotImplementedError

    def require(self, test: Expression, message: str) -> None:
        """Emit a check that fails with the message unless the test is true."""
        if test != const(True):
            self.emit("if", building.negated(test), blocks=([Statement("fail", detail=message)], []))
            self.known.assume(test)

    def require_within(self, x: Expression, bounds: Range, message: str) -> None:
        """Emit a check that x is within the bounds, both included. It is emitted twice, so x must not draw."""
        lo, hi = bounds
        self.require(building.joined("all", make("le", const(lo), x), make("le", x, const(hi))), message)

    def divisor(self, x: Expression) -> Expression:
        """Return x, after a check that it is not zero. Some languages would go on with a NaN where Python raises."""
        if x.is_const or not x.lo <= 0 <= x.hi:
            return x
        x = self.simple(x)
        self.require(building.as_test(x), "division by zero")
        return self.known.sharpened(x)

    def shift_count(self, x: Expression) -> Expression:
        """Return x, after a check that it is not negative."""
        if x.is_const or x.lo >= 0:
            return x
        x = self.simple(x)
        self.require(make("le", const(0), x), "negative shift count")
        return narrowed(x, 0, x.hi)

    def number(self, value: object) -> Expression:
        """Return the value as an expression, or refuse it if it is not a number."""
        value = building.lifted(value)
        if not isinstance(value, Expression):
            raise Untranslatable("it works with something that is not a number")
        return value

    def constant(self, value: object) -> int:
        """Return a whole number that must be known while porting, or refuse it."""
        number = self.number(value)
        if number.lo != number.hi or number.acts or number.kind == "float":
            raise Untranslatable("it has a length, slice or step that is not fixed")
        return int(number.lo)
