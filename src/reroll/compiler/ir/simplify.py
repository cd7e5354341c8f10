"""The rewrite rules for arithmetic, which `Graph.op` applies as it builds each node.

A rule takes the graph, the operation's arguments and any detail. It returns a simpler operand that is equal in every
lane, or None. It may assume that not all the arguments are constants, and that a commutative operation has any constant
last. What a rule builds is simplified in turn, so no two rules may undo each other.

To add a rule, put it in `RULES` under the kind of its result. `compare` has the rules for conditions.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from reroll.arithmetic import ceil_div
from reroll.compiler.ir.node import Node, Operand
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.ops import bits_for

if TYPE_CHECKING:
    from reroll.compiler.ir.graph import Graph

Rule = Callable[..., Operand | None]
MASK32 = 2**32 - 1

# `_mod_by_fraction` errs by up to 2**17 for each of two words, and n times that error must stay below 2**32.
_FRACTION_MODULUS_BITS = 14
# A table with up to this many breaks becomes a chain of selects. With more, the chain costs more than the look-up.
_MAX_TABLE_BREAKS = 3
_MAX_SHORT_TABLE = 8  # entries; so few are not searched for runs that count up
_MODERATE = 2.0**200  # products of a few floats between this and its reciprocal neither overflow nor underflow
_MAX_FIXED_POINT_SHIFT = 500  # well short of where n / 2**k would underflow, and so be rounded


def constant_of(node: Node, op: Op) -> Any:
    """Return the c of a node that is `op(x, c)`, or None for any other node."""
    return node.args[1].constant if node.op == op and node.args[1].is_const else None


def split_offset(node: Node) -> tuple[Node, int]:
    """Return (x, c) for a node that is `x + c`, and (node, 0) for any other."""
    offset = constant_of(node, Op.ADD)
    return (node, 0) if offset is None else (node.args[0], offset)


def is_power_of_two(number: int) -> bool:
    return number > 0 and (number & (number - 1)) == 0


def _add(g: Graph, a: Node, b: Node) -> Operand | None:
    # Constants move outwards, where comparisons and bounds absorb them.
    (x, m), (y, n) = split_offset(a), split_offset(b)
    if b.is_const:
        if b.constant == 0:
            return a
        return g.op(Op.ADD, x, m + b.constant) if m else None
    return g.op(Op.ADD, g.op(Op.ADD, x, y), m + n) if m or n else None


def _sub(g: Graph, a: Node, b: Node) -> Operand | None:
    if b.is_const:
        return g.op(Op.ADD, a, -b.constant)
    (x, m), (y, n) = split_offset(a), split_offset(b)
    if x is y:
        return m - n
    return g.op(Op.ADD, g.op(Op.SUB, x, y), m - n) if m or n else None


def _mul(g: Graph, a: Node, b: Node) -> Operand | None:
    if not b.is_const:
        return None
    if b.constant == 1:
        return a
    inner = constant_of(a, Op.MUL)
    return None if inner is None else g.op(Op.MUL, a.args[0], inner * b.constant)


def _div(g: Graph, a: Node, b: Node) -> Operand | None:
    if not b.is_const:
        return None
    if is_power_of_two(b.constant):
        return g.op(Op.SHR, a, b.constant.bit_length() - 1)
    if b.constant > 0 > a.lo:  # unsigned division is cheaper, and needs no correction
        least_quotient = a.lo // b.constant
        not_negative = g.op(Op.SUB, a, least_quotient * b.constant)
        return g.op(Op.ADD, g.op(Op.DIV, not_negative, b), least_quotient)
    return None


def _mod(g: Graph, a: Node, b: Node) -> Operand | None:
    if a.lo >= 0 and a.hi < b.lo:
        return a
    if not b.is_const or b.constant < 0:
        return None
    n = b.constant
    if is_power_of_two(n):
        return g.op(Op.AND, a, n - 1)
    if a.lo < 0:  # adding a multiple of n makes it unsigned
        return g.op(Op.MOD, g.op(Op.SUB, a, a.lo - a.lo % n), n)
    if a.hi < 2 * n:  # the back end needs only a subtraction for this, as for an index that goes round a ring
        return None
    # For a Mersenne number n, 2**k is 1 modulo n, so the high bits can be added to the low ones.
    if g.for_speed and is_power_of_two(n + 1) and n >> _FRACTION_MODULUS_BITS and a.hi < n * n:
        return g.op(Op.MOD, g.op(Op.ADD, g.op(Op.AND, a, n), g.op(Op.SHR, a, n.bit_length())), n)
    return _mod_by_fraction(g, a, n) if g.for_speed and not a.uniform else None


def _mod_by_fraction(g: Graph, a: Node, n: int) -> Node | None:
    """a % n as n times the fraction of a / n, held in 32 bits.

    Vector units cannot divide, and few multiply 64-bit lanes. This takes a few 32-bit multiplies, and a
    comparison then needs only the fraction. Each weight is rounded up by under 1, so the fraction is too
    high by less than the sum of the pieces. The result is exact while that is under 2**32 / n.

    For n = 10 and a = 37, `step(1)` is 2**32 / 10 rounded up. The low 32 bits of 37 times that are about 0.7 * 2**32,
    and 10 times those, shifted right by 32, is 7. A wide `a` is a sum of pieces times powers of two, each with a step
    of its own, so that no piece is large enough to magnify its step's rounding. It returns None if it cannot be exact.
    """

    def step(weight: int) -> int:
        """Return the fraction of weight / n in 32 bits, rounded up."""
        return ceil_div((weight % n) << 32, n)

    if a.hi >> 64 or n >> _FRACTION_MODULUS_BITS:
        return None
    words = [(a, 1)]
    if a.hi > MASK32:
        words = [(g.op(Op.AND, a, MASK32), 1), (g.op(Op.SHR, a, 32), 2**32)]
    fraction = g.const(0)
    error = 0
    for word, weight in words:
        fraction = g.op(Op.ADD, fraction, g.op(Op.MUL, word, step(weight)))
        if word.hi >> 17:  # gives the high half a weight of its own, without masking the low half
            correction = (step(weight << 16) - (step(weight) << 16)) & MASK32
            fraction = g.op(Op.ADD, fraction, g.op(Op.MUL, g.op(Op.SHR, word, 16), correction))
        error += min(word.hi, 2**17)
    if (error * n) >> 32:
        return None
    fraction = g.op(Op.AND, fraction, MASK32)
    g.fractions[fraction] = a, n
    return g.op(Op.SHR, g.op(Op.MUL, fraction, n), 32)


def split_words(node: Node) -> tuple[Node, Node, int] | None:
    """Return the low part, high part and shift of `low + (high << shift)`, if the parts do not overlap."""
    if node.op in (Op.ADD, Op.OR):
        for low, high in (node.args, node.args[::-1]):
            scale = constant_of(high, Op.MUL)
            if scale and is_power_of_two(scale) and low.lo >= 0 and low.hi < scale:
                return low, high.args[0], scale.bit_length() - 1
    return None


def _and(g: Graph, a: Node, b: Node) -> Operand | None:
    if a is b:
        return a
    if not b.is_const:
        return None
    mask = b.constant
    if mask == -1 or (a.lo >= 0 and (~mask & ((1 << a.hi.bit_length()) - 1)) == 0):  # it keeps every bit of `a`
        return a
    if (inner := constant_of(a, Op.AND)) is not None:
        return g.op(Op.AND, a.args[0], inner & mask)
    if mask > 0 and (parts := split_words(a)):
        low, _, low_bits = parts
        if mask >> low_bits == 0:
            return g.op(Op.AND, low, mask)
    shift = constant_of(a, Op.SHR)
    if mask == 1 and _never_has_bit(a if shift is None else a.args[0], shift or 0):
        return 0
    if shift is not None and 0 < mask << shift <= MASK32:  # `(x >> shift) & mask` reads only the low word of x
        x = a.args[0]
        if x.lo < 0 or x.hi > MASK32:  # masking x first keeps the shift in 32-bit lanes
            return g.op(Op.AND, g.op(Op.SHR, g.op(Op.AND, x, MASK32), shift), mask)
    return None


def _never_has_bit(word: Node, bit: int) -> bool:
    """Whether the word is put together from constants without that bit, as the mask of a set is before a new key."""
    seen = {word}
    pending = [word]
    while pending:
        node = pending.pop()
        if node.op in (Op.OR, Op.SELECT):
            pending += [arg for arg in node.args[-2:] if arg not in seen]
            seen.update(node.args[-2:])
        elif not node.is_const or (node.constant >> bit) & 1:
            return False
    return True


def _or(g: Graph, a: Node, b: Node) -> Operand | None:
    return a if a is b or (b.is_const and b.constant == 0) else None


def _xor(g: Graph, a: Node, b: Node) -> Operand | None:
    if not b.is_const:
        return 0 if a is b else None
    if (inner := constant_of(a, Op.XOR)) is not None:
        return g.op(Op.XOR, a.args[0], inner ^ b.constant)
    return a if b.constant == 0 else None


def _shl(g: Graph, a: Node, b: Node) -> Operand | None:
    return g.op(Op.MUL, a, 1 << b.constant) if b.is_const else None


def _shr(g: Graph, a: Node, b: Node) -> Operand | None:
    if not b.is_const:
        return None
    if b.constant == 0:
        return a
    if (inner := constant_of(a, Op.SHR)) is not None:
        return g.op(Op.SHR, a.args[0], inner + b.constant)
    if (scale := constant_of(a, Op.MUL)) and is_power_of_two(scale):
        shift = b.constant - scale.bit_length() + 1
        return g.op(Op.SHR, a.args[0], shift) if shift >= 0 else g.op(Op.SHL, a.args[0], -shift)
    if parts := split_words(a):
        _, high, low_bits = parts
        if b.constant >= low_bits:
            return g.op(Op.SHR, high, b.constant - low_bits)
    return None


def _extreme(op: Op) -> Rule:
    """Return the rule for MIN or MAX, which drops the operation if one side is always the lower."""

    def rule(g: Graph, a: Node, b: Node) -> Operand | None:
        (x, m), (y, n) = (split_offset(node) if node.kind == "int" else (node, 0) for node in (a, b))
        for first, second, is_lower in ((a, b, m <= n), (b, a, n <= m)):
            if first.hi <= second.lo or (x is y and is_lower):
                return first if op == Op.MIN else second
        return None

    return rule


def _abs(g: Graph, a: Node) -> Operand | None:
    return a if a.lo >= 0 else None


def select(g: Graph, condition: Node, yes: Node, no: Node) -> Operand | None:
    if condition.is_const or yes is no:
        return yes if condition is g.true else no
    if condition.op == Op.NOT:
        return g.op(Op.SELECT, condition.args[0], no, yes)
    if yes.op == Op.SELECT and yes.args[0] is condition:
        return g.op(Op.SELECT, condition, yes.args[1], no)
    if no.op == Op.SELECT and no.args[0] is condition:
        return g.op(Op.SELECT, condition, yes, no.args[2])
    return None


def _select_int(g: Graph, condition: Node, yes: Node, no: Node) -> Operand | None:
    """`total + x if c else total` becomes `total + (x if c else 0)`: cheaper, and easy to bound."""
    if (simpler := select(g, condition, yes, no)) is not None:
        return simpler
    if yes.is_const and no.is_const:
        return g.op(Op.ADD, g.op(Op.FLAG, condition), no) if yes.constant - no.constant == 1 else None
    (x, m), (y, n) = split_offset(yes), split_offset(no)
    if x is y:
        return g.op(Op.ADD, x, g.op(Op.SELECT, condition, m, n))
    # `order` is 1 if the sum is on the side of `yes`, and -1 if it is on the side of `no`.
    for total, other, order in ((y, x, 1), (x, y, -1)):
        if other.op == Op.ADD and total in other.args:
            extra = g.op(Op.ADD, other.other_arg(total), (m - n) * order)
            step = g.op(Op.SELECT, condition, *(extra, 0)[::order])
            return g.op(Op.ADD, g.op(Op.ADD, total, step), n if order == 1 else m)
    return None


def table(g: Graph, index: Node, values: tuple[Any, ...]) -> Operand | None:
    """Replace a look-up by one in a combined table, by a linear formula, or by a short chain of selects.

    Only the entries that the index can reach are looked at. The rules are tried in this order:

        a table of a table          becomes one table
        (10, 13, 16, 19)            becomes `3 * index + 10`
        the codes of "0-9A-Z"       become `index + (55 if index >= 10 else 48)`
        (5, 5, 5, 9, 9)             becomes `9 if index >= 3 else 5`
    """
    lo, used = index.lo, values[index.lo : index.hi + 1]
    if index.op == Op.TABLE:  # entries of the inner table that are never read may be out of range, so they are clamped
        inner = [values[min(max(i, lo), index.hi)] for i in index.entries]
        return g.op(Op.TABLE, index.args[0], detail=tuple(inner))
    if type(used[0]) is int and all(value == used[0] + i * (used[1] - used[0]) for i, value in enumerate(used)):
        return g.op(Op.ADD, g.op(Op.MUL, g.op(Op.SUB, index, lo), used[1] - used[0]), used[0])
    if all(type(value) is int for value in used):  # the codes of an alphabet count up in a few runs
        jumps = [i for i in range(1, len(used)) if used[i] != used[i - 1] + 1]
        if len(jumps) <= _MAX_TABLE_BREAKS and len(used) > _MAX_SHORT_TABLE:
            shift = g.const(used[0] - lo)
            for jump in jumps:
                shift = g.op(Op.SELECT, g.op(Op.LE, lo + jump, index), used[jump] - jump - lo, shift)
            return g.op(Op.ADD, index, shift)
    starts = [i for i in range(1, len(used)) if repr(used[i]) != repr(used[i - 1])]  # `!=` would miss 0.0 against -0.0
    if len(starts) > _MAX_TABLE_BREAKS:
        return None
    result = g.const(used[0])
    for start in starts:
        result = g.op(Op.SELECT, g.op(Op.LE, lo + start, index), used[start], result)
    return result


def _scaled(op: Op) -> Rule:
    """Return the rule for a float's MUL or FDIV by a constant.

    Scaling by a power of two is exact. So `x / 8` is `x * 0.125`, and `float(n) * 0.125 * c` needs one multiplication.
    """

    def rule(g: Graph, a: Node, b: Node) -> Operand | None:
        if not b.is_const:
            return None
        if op == Op.FDIV:
            return g.op(Op.MUL, a, 1 / b.constant) if _is_scale(b.constant) else None
        inner = constant_of(a, Op.MUL)
        if inner and _is_scale(inner) and a.args[0].op == Op.FLOAT and _is_moderate(a.args[0].lo, a.args[0].hi):
            return g.op(Op.MUL, a.args[0], inner * b.constant) if _is_moderate(b.constant) else None
        return a if b.constant == 1 else None

    return rule


def _is_moderate(*numbers: float) -> bool:
    return all(number == 0 or 1 / _MODERATE < abs(number) < _MODERATE for number in numbers)


def _is_scale(number: float) -> bool:
    """Return whether the number is plus or minus a moderate power of two, by which scaling is exact."""
    return _is_moderate(number) and abs(math.frexp(number)[0]) == 0.5


def _as_fixed_point(g: Graph, node: Node) -> tuple[Node, int] | None:
    """Return (n, k) if the float is exactly n / 2**k, because nothing on the way to it was rounded."""
    if node.op == Op.FLOAT:
        numerator, shift = node.args[0], 0
    elif node.op in (Op.MUL, Op.ADD) and node.args[1].is_const and _is_moderate(node.args[1].constant):
        if (inner := _as_fixed_point(g, node.args[0])) is None:
            return None
        inner_numerator, inner_shift = inner
        top, bottom = node.args[1].constant.as_integer_ratio()
        if node.op == Op.MUL:
            numerator = g.op(Op.MUL, inner_numerator, top)
            shift = inner_shift + bottom.bit_length() - 1
        else:
            shift = max(inner_shift, bottom.bit_length() - 1)
            numerator = g.op(Op.ADD, g.op(Op.SHL, inner_numerator, shift - inner_shift), (top << shift) // bottom)
    else:
        return None
    is_exact = numerator.lo >= -(2**53) and numerator.hi <= 2**53 and shift < _MAX_FIXED_POINT_SHIFT
    return (numerator, shift) if is_exact else None


def _float(g: Graph, a: Node) -> Operand | None:
    """Convert an int of over 64 bits, which processors cannot, by converting its top 63 bits and scaling.

    The lowest of those bits is set if any bit below them is (a sticky bit), so that they round as the whole does.
    """
    if bits_for(a.lo, a.hi) <= 64 or not g.is_final:
        return None
    size = g.op(Op.ABS, a)
    shift = g.op(Op.MAX, g.op(Op.SUB, g.op(Op.BIT_LENGTH, size), 63), 0)
    top = g.op(Op.SHR, size, shift)
    top = g.op(Op.OR, g.op(Op.AND, top, 2**63 - 1), g.op(Op.FLAG, g.op(Op.LT, g.op(Op.SHL, top, shift), size)))
    scale = g.op(Op.TABLE, shift, detail=tuple(2.0**i for i in range(shift.hi + 1)))
    result = g.op(Op.MUL, g.op(Op.FLOAT, top), scale)
    return g.op(Op.SELECT, g.op(Op.LT, a, 0), g.op(Op.NEG, result), result)


def _floor(g: Graph, a: Node) -> Operand | None:
    """Turn the floor of an exact `n / 2**k` into `n >> k`."""
    exact = _as_fixed_point(g, a)
    return exact and g.op(Op.SHR, *exact)


def _trunc(g: Graph, a: Node) -> Operand | None:
    return _floor(g, a) if a.lo >= 0 else None


RULES: dict[str, dict[Op, Rule]] = {
    "int": {
        Op.ADD: _add,
        Op.SUB: _sub,
        Op.MUL: _mul,
        Op.DIV: _div,
        Op.MOD: _mod,
        Op.AND: _and,
        Op.OR: _or,
        Op.XOR: _xor,
        Op.SHL: _shl,
        Op.SHR: _shr,
        Op.MIN: _extreme(Op.MIN),
        Op.MAX: _extreme(Op.MAX),
        Op.ABS: _abs,
        Op.SELECT: _select_int,
        Op.TABLE: table,
        Op.FLOOR: _floor,
        Op.TRUNC: _trunc,
    },
    "float": {
        Op.MUL: _scaled(Op.MUL),
        Op.FDIV: _scaled(Op.FDIV),
        Op.MIN: _extreme(Op.MIN),
        Op.MAX: _extreme(Op.MAX),
        Op.FLOAT: _float,
        Op.F32: lambda g, a: a if a.op == Op.F32 else None,
        Op.SELECT: select,
        Op.TABLE: table,
    },
}
