"""The form that an engine takes between `reading` and `writing`: functions, statements and expressions.

They keep the shape of the engine's source, so that the port is readable. Every number carries the range of its
possible values, from which `lowering` picks a type of the target language.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from types import FunctionType
from typing import Any, Literal, NamedTuple

from reroll.compiler.ir.node import Kind
from reroll.compiler.ir.ops import ANY_FLOAT, Range

HUGE = 2**256  # As a bound, this stands for any size.
MAX_WHOLE_REAL = 2**50  # The largest real that may become a whole number. Sums of a few such are exact in doubles.
# A range that has grown this often is taken to be unbounded. Widening sooner would give needlessly wide types.
GROWTHS_BEFORE_WIDENING = 12
_LOWER_BOUNDS = (0, -(2**31), -(2**63), -HUGE)
_UPPER_BOUNDS = (0, 2**31 - 1, 2**32 - 1, 2**53, 2**63 - 1, 2**64 - 1, HUGE)


class Placeholder(Enum):
    """Values that the reader knows only by their role."""

    GENERATOR = "the engine's `self`"
    CALLER_LIST = "the one list that a public call may take"


GENERATOR, CALLER_LIST = Placeholder.GENERATOR, Placeholder.CALLER_LIST


class Untranslatable(Exception):
    """Code that a port cannot express. The message is the reason, such as "it takes a list"."""


class TranslatorFault(Untranslatable):
    """The translation failed through a fault of Reroll's own."""

    def __init__(self, error: Exception) -> None:
        cause = f"{type(error).__name__}: {error}"
        super().__init__(f"Reroll's translator failed ({cause}). That is a fault in Reroll, and not in the engine")


class PortLimit(str):
    """The message of a failure that Python would not have, such as that of a full list."""


@contextmanager
def running_engine_code() -> Iterator[None]:
    """Wrap a step that does just what the engine's code does, such as dividing two constants.

    An error inside is one that Python would raise too, so it is reported as the engine's. Any other error is Reroll's.
    """
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, NameError, TypeError, ValueError) as error:
        raise Untranslatable(f"it raises {type(error).__name__}: {error}") from None


def hull(a: Range, b: Range) -> Range:
    """Return the smallest range that holds both ranges."""
    return min(a[0], b[0]), max(a[1], b[1])


def widened(old: Range, new: Range) -> Range:
    """Return a range that holds `new`, in which each bound that has moved since `old` jumps to a machine type's.

    This is the widening of abstract interpretation. It lets the analysis of a loop end after a few passes.
    """
    if isinstance(new[0], float):
        return old if old == new else ANY_FLOAT
    lo, hi = new
    if lo != old[0]:
        lo = next(bound for bound in _LOWER_BOUNDS if bound <= lo)
    if hi != old[1]:
        hi = next(bound for bound in _UPPER_BOUNDS if bound >= hi)
    return lo, hi


@dataclass(eq=False)
class Variable:
    """A number or an array that the port stores. Variables are compared by identity."""

    name: str
    kind: Kind
    role: Literal["local", "counter", "length", "parameter", "result", "field", "table"] = "local"
    range: Range | None = None  # It covers every value that the variable ever holds.
    length: int | None = None  # Only an array has a length.
    values: list[Expression] = field(default_factory=list)  # Every expression that is assigned to it.
    contents: tuple[float, ...] = ()  # The numbers of a table.
    is_optional: bool = False  # The variable may be None, which the port stores as NaN.
    like: Variable | None = None  # An array that receives a callee's result must have the type of that result.
    given: Range | None = None  # The range of a parameter's arguments, before the function assigns to it.
    growths: int = 0  # How often a further pass has grown its range.

    def hold(self, wanted: Range) -> bool:
        """Grow the variable's range to hold `wanted`, and return whether it had to."""
        before, self.range = self.range, hull(self.range or wanted, wanted)
        return self.range != before


@dataclass(frozen=True)
class Expression:
    """A value of the kind "int", "float" or "bool", which lies from `lo` to `hi`.

    Equality ignores the range, so an expression can be the key under which a narrower range of it is noted.
    A new operation needs a range in `reading.building`, a meaning for `dry_run`, and a row in each of `languages`.

    `ir.ops.MEANING` defines the arithmetic operations. These are the others:

        op          args        detail      value
        const                   the value
        variable                Variable    a number
        array                   Variable    a whole array, as the argument of a call
        load        index       Variable    an element of an array
        call        arguments   Function    its result
        ne, invert  operands                `!=` and `~`
        all, any    a, b                    `and` and `or`, which evaluate b only if they must
        is_nan      x                       whether an optional field is None
        signed      x           bits        the low bits of x, read with a sign
        libm        operands    the name    exp, log, sin, cos or pow, from the system's library
        fmod        x, y                    the remainder of reals, with the sign of x
        in_range    x                       x, after a check that its size is at most MAX_WHOLE_REAL
        item_count                          the length of the caller's list
        given                               any argument of a public call
    """

    op: str
    args: tuple[Expression, ...]
    detail: Any
    kind: Kind
    lo: Any = field(compare=False)
    hi: Any = field(compare=False)

    @property
    def is_const(self) -> bool:
        return self.op == "const"

    @property
    def range(self) -> Range:
        return self.lo, self.hi

    def within(self, lo: float, hi: float) -> bool:
        return bool(lo <= self.lo and self.hi <= hi and math.isfinite(self.lo))

    def parts(self) -> Iterator[Expression]:
        """Yield this expression, and all the expressions inside it."""
        yield self
        for arg in self.args:
            yield from arg.parts()

    @property
    def variables(self) -> set[Variable]:
        return {part.detail for part in self.parts() if isinstance(part.detail, Variable)}

    @property
    def acts(self) -> bool:
        """Whether evaluating the expression may change the state or an array."""
        return any(part.op == "call" and part.detail.acts for part in self.parts())

    @property
    def reads_memory(self) -> bool:
        """Whether the value depends on the state or on an array, so that a draw or a store could change it."""
        return self.acts or any(each.role == "field" or each.length is not None for each in self.variables)


class Statement(NamedTuple):
    """One statement of a function.

        op                args                    blocks     detail
        assign            target, value                      True if it also declares the target
        declare           array
        do                expression                         (the value is dropped)
        if                test                    yes, no
        while             test                    body
        for               counter, start, test    body       the step
        break, continue
        return            value, if any
        fail                                                 the message

    These work on the caller's list:

        swap              index, index
        return item       index
        return picked     a call that returns an item
        return zero, return none                             (in place of an item)
    """

    op: str
    args: tuple[Expression, ...] = ()
    blocks: tuple[list[Statement], ...] = ()
    detail: Any = None

    @property
    def is_self_assignment(self) -> bool:
        if self.op != "assign":
            return False
        target, value = self.args
        return target.op == value.op == "variable" and target.detail is value.detail


class ListArgument(NamedTuple):
    """A list that is passed to a helper. Its length is an expression in the caller, and a parameter in the helper."""

    array: Variable
    length: Expression | Variable


def each_statement(block: list[Statement]) -> Iterator[Statement]:
    for statement in block:
        yield statement
        for inner in statement.blocks:
            yield from each_statement(inner)


def each_expression(block: list[Statement]) -> Iterator[Expression]:
    for statement in each_statement(block):
        for arg in statement.args:
            yield from arg.parts()


@dataclass(eq=False)
class Function:
    """A Python function, as read for one choice of its arguments' kinds."""

    source: FunctionType
    arguments: dict[str, object]  # By name: a Variable, a ListArgument, a Placeholder or a Python constant.
    parameters: list[Variable]
    body: list[Statement] = field(default_factory=list)
    result: Variable | None = None  # If this is an array, the caller passes it in to be filled.
    # If the length of that array varies, this is the last parameter: an array of one item, which receives the length.
    result_length: Variable | None = None
    arrays: dict[object, Variable] = field(default_factory=dict)  # Its local arrays, kept from pass to pass.
    uses_state: bool = False
    replaced_lists: set[Variable] = field(default_factory=set)  # The fields to which it assigns a whole new list.
    public_name: str = ""  # The engine's name for the call. A helper has none.
    is_checked: bool = False  # Its parameters take less than their types hold, and it refuses the rest.
    list_place: int | None = None  # How many parameters come before the caller's list, if it takes that list.
    is_variadic: bool = False  # Its arguments make up the caller's list.
    swaps: bool = False  # It swaps items of the caller's list.
    gives: Literal["", "item", "list"] = ""  # It returns an item of the caller's list, or that list, and no `result`.

    @property
    def takes_list(self) -> bool:
        return self.list_place is not None

    @property
    def acts(self) -> bool:
        return self.uses_state or self.swaps or any(each.length is not None for each in self.parameters)

    @property
    def uses_library(self) -> bool:
        """Whether it calls the system's mathematical library, itself or through another function."""
        parts = each_expression(self.body)
        return any(part.op == "libm" or (part.op == "call" and part.detail.uses_library) for part in parts)
