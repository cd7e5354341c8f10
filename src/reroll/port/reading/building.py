"""Makes expressions. Each gets its range by interval arithmetic, and one whose range is a single value is folded."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from reroll.compiler.ir import ops
from reroll.compiler.ir.node import Kind
from reroll.compiler.ir.opcodes import Op
from reroll.port.program import HUGE, MAX_WHOLE_REAL, Expression, Untranslatable, Variable, running_engine_code

EXACT = (-(2**53), 2**53)  # A double holds every whole number in this range.
# The Python function of each operation, by which constants are folded. A port has four more than the compiler.
MEANING: dict[str, Callable[..., Any]] = ops.MEANING | {
    "ne": operator.ne,
    "invert": operator.invert,
    "is_nan": math.isnan,
    "fmod": math.fmod,
}
_COMPARISONS = ("lt", "le", "eq", "ne")
# The kinds of these operations' results. `ops.kind_of` gives those of the others.
_FIXED_KINDS: dict[str, Kind] = {"ne": "bool", "fdiv": "float", "fmod": "float"}
ITEM_COUNT = Expression("item_count", (), None, "int", 0, 2**31 - 1)  # The length of the caller's list.


def const(value: float) -> Expression:
    kind = ops.kind_of_value(value)
    return Expression("const", (), value, kind, *ops.hull(kind, [value]))


def lifted(value: object) -> object:
    """Return a Python number as a constant expression, and any other value as it is."""
    return const(value) if isinstance(value, int | float) else value


def read(variable: Variable, *index: Expression) -> Expression:
    """Return the expression that reads a variable, a whole array, or the array's element at an index."""
    held = variable.like or variable  # An array that receives a call's result has that result's kind and range.
    op = "variable" if variable.length is None else "array"
    if index:
        op = "load"
    return Expression(op, index, variable, held.kind, *(held.range or (0, 0)))


def narrowed(x: Expression, lo: float, hi: float) -> Expression:
    """Return x with its range cut to these bounds. If nothing would be left, the code is unreachable, and x stays."""
    lo, hi = max(x.lo, lo), min(x.hi, hi)
    return replace(x, lo=lo, hi=hi) if lo <= hi else x


def folded(x: Expression) -> Expression:
    """Return a constant if x has only one possible value and calls nothing, and otherwise x."""
    is_decided = x.lo == x.hi and x.kind != "float" and not any(part.op == "call" for part in x.parts())
    return const(x.lo) if is_decided else x


def as_int(x: Expression) -> Expression:
    return select(x, const(1), const(0)) if x.kind == "bool" else x


def as_float(x: Expression) -> Expression:
    return x if x.kind == "float" else make("float", as_int(x))


def as_test(x: Expression) -> Expression:
    """Return the truth of a number, as a bool."""
    return x if x.kind == "bool" else make("ne", x, const(0))


def alike(*args: Expression) -> tuple[Expression, ...]:
    """Convert the values to one kind, as values that share a variable must be."""
    if len({arg.kind for arg in args}) == 1:
        return args
    if all(arg.kind != "float" for arg in args):
        return tuple(map(as_int, args))
    if not all(arg.kind == "float" or arg.within(*EXACT) or _is_power_of_two(arg) for arg in args):
        raise Untranslatable("it mixes reals with whole numbers of over 53 bits")
    return tuple(map(as_float, args))


def select(test: Expression, yes: Expression, no: Expression) -> Expression:
    """Return `yes if test else no`, with both sides converted to one kind."""
    if test.is_const:
        return yes if test.detail else no
    yes, no = alike(yes, no)
    return Expression("select", (test, yes, no), None, yes.kind, min(yes.lo, no.lo), max(yes.hi, no.hi))


def negated(test: Expression) -> Expression:
    """Return `not test`. Where it can, this turns the test round, so that `not a < b` becomes `b <= a`."""
    if test.is_const:
        return const(not test.detail)
    if test.op == "not":
        return test.args[0]
    if test.op in ("eq", "ne"):
        return replace(test, op="ne" if test.op == "eq" else "eq")
    if test.op in ("lt", "le") and test.args[0].kind == "int":  # with reals, NaN fails both ways
        return replace(test, op="le" if test.op == "lt" else "lt", args=test.args[::-1])
    if test.op in ("all", "any") and all(negated(arg).op != "not" for arg in test.args):
        return joined("any" if test.op == "all" else "all", *map(negated, test.args))
    return Expression("not", (test,), None, "bool", False, True)


def joined(op: str, a: Expression, b: Expression) -> Expression:
    """Return `a and b` if op is "all", or `a or b` if it is "any"."""
    neutral = op == "all"  # True changes no `and`, and False no `or`.
    if a.is_const:
        return b if a.detail == neutral else a
    if b.is_const and b.detail == neutral:  # Any other constant b settles the answer, but a may still draw.
        return a
    return Expression(op, (a, b), None, "bool", False, True)


def whole(op: str, x: Expression) -> Expression:
    """Round x to a whole number by "trunc", "round", "floor" or "ceil". A real of unknown size is checked first."""
    if x.kind != "float":
        return as_int(x)
    # A result that surely fits 64 bits needs no check.
    if not x.is_const and not x.within(-(2**63) + 1, 2**64 - 1):
        x = Expression("in_range", (x,), None, "float", -float(MAX_WHOLE_REAL), float(MAX_WHOLE_REAL))
    return make(op, x)


def signed(x: Expression, bits: int) -> Expression:
    """Return the low bits of x, read as a number with a sign."""
    half = 1 << (bits - 1)
    return x if x.within(-half, half - 1) else Expression("signed", (x,), bits, "int", -half, half - 1)


def _is_power_of_two(x: Expression) -> bool:
    return x.is_const and x.kind == "int" and x.detail > 0 and x.detail.bit_count() == 1


def arithmetic(op: str, a: Expression, b: Expression) -> Expression:
    """Apply a binary operator with Python's rules for mixing bools, whole numbers and reals."""
    if op in ("and", "or", "xor") and a.kind == b.kind == "bool":
        return as_test(make(op, as_int(a), as_int(b)))
    a, b = as_int(a), as_int(b)
    if op == "fdiv" and a.kind == b.kind == "int" and not (a.is_const and b.is_const):
        if not (_is_power_of_two(b) or (a.within(*EXACT) and b.within(*EXACT))):
            raise Untranslatable("it divides whole numbers of over 53 bits with `/`")
        return make(op, as_float(a), as_float(b))
    if "float" in (a.kind, b.kind) and not (a.is_const and b.is_const):
        if op not in ("add", "sub", "mul", "fdiv"):
            raise Untranslatable("it takes the bits of a real")
        return make(op, as_float(a), as_float(b))
    return _simplified(op, a, b)


def _simplified(op: str, a: Expression, b: Expression) -> Expression:
    """Apply an operator to whole numbers or constants, in the form in which a person would write it."""
    if op == "mod" and _is_power_of_two(b) and a.kind == "int":
        return arithmetic("and", a, const(b.detail - 1))
    if op == "div" and _is_power_of_two(b) and a.kind == "int":
        return _without_identities("shr", a, const(b.detail.bit_length() - 1))
    if op == "mul" and const(-(2**31)) in (a, b):  # Mono's JIT makes this a shift, and loses the sign
        return make("neg", make("mul", b if a == const(-(2**31)) else a, const(2**31)))
    if op in ("add", "sub") and b.is_const and not a.is_const:
        base, offset = a, 0
        if a.op == "add" and a.args[1].is_const:  # `x + 3 - 1` becomes `x + 2`.
            base, offset = a.args[0], a.args[1].detail
        offset += b.detail if op == "add" else -b.detail
        return make("add", base, const(offset)) if offset else base
    return _without_identities(op, a, b)


def _without_identities(op: str, a: Expression, b: Expression) -> Expression:
    """Apply an operator, unless it would change nothing, as in `x * 1`."""
    if b.is_const and a.kind == b.kind == "int":
        if (op, b.detail) in (("shl", 0), ("shr", 0), ("mul", 1)):
            return a
        if op == "mod" and a.within(0, b.detail - 1):
            return a
        is_mask_of_low_bits = b.detail & (b.detail + 1) == 0
        if op == "and" and is_mask_of_low_bits and a.within(0, b.detail):
            return a
    if a.is_const and a.kind == b.kind == "int" and (op, a.detail) in (("add", 0), ("xor", 0), ("mul", 1)):
        return b
    return make(op, a, narrowed(b, 0, HUGE) if op in ("shl", "shr") else b)


def make(op: str, *args: Expression) -> Expression:
    """Apply an operation to operands that already have the right kinds."""
    if op in _COMPARISONS:
        args = alike(*map(as_int, args))
    if all(arg.is_const for arg in args):
        meaning, values = MEANING[op], [arg.detail for arg in args]
        with running_engine_code():
            return const(meaning(*values))
    if op in _COMPARISONS and args[0] == args[1] and args[0].op == "variable" and args[0].kind == "int":
        return const(op in ("le", "eq"))
    # The compiler's rules take its own nodes, but read only the fields that an Expression has too.
    kind = _FIXED_KINDS.get(op) or ops.kind_of(cast(Op, op), cast(Any, args), None)
    lo, hi = _range(op, kind, args)
    if kind == "int":
        lo, hi = max(lo, -HUGE), min(hi, HUGE)
    return folded(Expression(op, args, None, kind, lo, hi))


def _range(op: str, kind: Kind, args: tuple[Expression, ...]) -> ops.Range:
    """Return the range of an operation's result. That of a test runs from "is sure to hold" to "may hold"."""
    a, b = args[0], args[-1]
    if op in _COMPARISONS and a.kind == "int":
        if op in ("lt", "le"):
            return MEANING[op](a.hi, b.lo), MEANING[op](a.lo, b.hi)
        are_apart = a.hi < b.lo or b.hi < a.lo
        # If the ranges do not meet, `!=` is sure to hold, and `==` is sure to fail.
        return (op == "ne", op == "ne") if are_apart else (False, True)
    if op == "invert":
        return ~a.hi, ~a.lo
    # A remainder is smaller in size than its divisor.
    if op == "fmod":
        largest = max(-b.lo, b.hi)
        return -largest, largest
    # A bound of HUGE stands for any size, so arithmetic on it would give a false bound.
    is_endless = any(arg.kind == "int" and HUGE in (-arg.lo, arg.hi) for arg in args)
    stays_endless = is_endless and op not in ("and", "mod", "min", "max")
    if kind == "int" and (stays_endless or (op == "shl" and b.hi >= HUGE.bit_length())):
        return -HUGE, HUGE
    if op == "sqrt" and a.lo < 0:
        return -math.inf, math.inf
    return ops.range_of(cast(Op, op), kind, cast(Any, args), None)
