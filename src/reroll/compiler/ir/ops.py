"""What each plain operation means, and the range of its results."""

import math
import operator
import struct
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from reroll.arithmetic import f32, float_bits
from reroll.compiler.ir import libm
from reroll.compiler.ir.node import Kind, Node
from reroll.compiler.ir.opcodes import Op

Range = tuple[Any, Any]
ANY_FLOAT = (-math.inf, math.inf)

# The functions that `math` leaves to the C library, with the number of their arguments.
_UNARY_LIBM = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 expm1 log log2 log10 log1p cbrt"
LIBM = dict.fromkeys([*_UNARY_LIBM.split(), "erf", "erfc"], 1) | dict.fromkeys(["atan2", "pow", "fmod", "nextafter"], 2)
# Unless `limit_watch` says otherwise, an end of a range that is nearer to zero than this rests on no limit.
TRUSTED = 2**16


def _whole(rounding: Callable[[float], int]) -> Callable[[float], float]:
    """Return the rounding as one from float to float, which keeps the sign of zero and passes infinities and NaN."""
    return lambda x: math.copysign(rounding(x), x) if math.isfinite(x) else x


def product_error(a: float, b: float) -> float:
    """Exactly what rounding takes from a * b. A fused multiply-add gives it in one instruction."""
    return float(Fraction(a) * Fraction(b) - Fraction(a * b)) if math.isfinite(a * b) else math.nan


REFINEMENT = 2.0**-46  # the share of a rough value by which `refined` may move it: at least 64 units in the last place

_LEAST_ROUGH = 2.0**-400  # the square of this is still far from underflow


def refined(rough: float, precise: float) -> float:
    """Return the precise value. Through this, the analyses know it to be next to the rough one, which is simpler."""
    return precise if abs(precise - rough) < abs(rough) * REFINEMENT else rough


def is_tie(low: float, high: float) -> bool:
    """Return whether these two roundings of one value differ. See `Op.IS_TIE` for what the caller may do then."""
    return low != high


# Each pure operation as a Python function. It folds constants, and defines what the back end must compute.
MEANING: dict[Op, Callable[..., Any]] = {
    Op.ADD: operator.add,
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.DIV: operator.floordiv,
    Op.MOD: operator.mod,
    Op.AND: operator.and_,
    Op.OR: operator.or_,
    Op.XOR: operator.xor,
    Op.SHL: operator.lshift,
    Op.SHR: operator.rshift,
    Op.MIN: min,
    Op.MAX: max,
    Op.ABS: abs,
    Op.BIT_LENGTH: int.bit_length,
    Op.BIT_COUNT: int.bit_count,
    Op.FDIV: operator.truediv,
    Op.NEG: operator.neg,
    Op.SQRT: lambda x: math.sqrt(x) if x >= 0 else math.nan,
    Op.F32: f32,
    Op.FLOAT: float,
    Op.FLOOR: math.floor,
    Op.CEIL: math.ceil,
    Op.TRUNC: math.trunc,
    Op.ROUND: round,
    Op.NEAREST: _whole(round),
    Op.WHOLE_PART: _whole(math.trunc),
    Op.FRACTION: lambda x: x % 1.0,
    Op.COPYSIGN: math.copysign,
    Op.PRODUCT_ERROR: product_error,
    Op.REFINED: refined,
    Op.IS_TIE: is_tie,
    Op.PATTERN: float_bits,
    Op.PATTERN32: lambda x: struct.unpack("<I", struct.pack("<f", f32(x)))[0],
    Op.FROM_PATTERN32: lambda bits: struct.unpack("<f", bits.to_bytes(4, "little"))[0],
    Op.FROM_PATTERN: lambda bits: struct.unpack("<d", bits.to_bytes(8, "little"))[0],
    Op.FLAG: int,
    Op.NOT: operator.not_,
    Op.LT: operator.lt,
    Op.LE: operator.le,
    Op.EQ: operator.eq,
    Op.SELECT: lambda condition, yes, no: yes if condition else no,
    # These take their detail first.
    Op.WITHIN: lambda bounds, x: bounds[0] <= x <= bounds[1],
    Op.CLAMP: lambda bounds, x: min(x, bounds[1]) if x >= bounds[0] else bounds[0],
    Op.TABLE: lambda values, index: values[index],
}
TO_INT = frozenset({Op.FLOOR, Op.CEIL, Op.TRUNC, Op.ROUND})
COMMUTATIVE = frozenset({Op.ADD, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.MIN, Op.MAX, Op.EQ})
_KIND: dict[Op, Kind] = {
    **dict.fromkeys((Op.LT, Op.LE, Op.EQ, Op.WITHIN, Op.IS_TIE), "bool"),
    **dict.fromkeys((*TO_INT, Op.FLAG, Op.PATTERN, Op.PATTERN32), "int"),
    **dict.fromkeys((Op.FLOAT, Op.FROM_PATTERN, Op.FROM_PATTERN32), "float"),
}


def kind_of_value(value: float) -> Kind:
    if isinstance(value, bool):
        return "bool"
    return "int" if isinstance(value, int) else "float"


def kind_of(op: Op, args: tuple[Node, ...], detail: Any) -> Kind:
    """Return the kind of the operation's result. For most operations that is the kind of the last argument."""
    if op == Op.TABLE:
        entries = detail
        return kind_of_value(entries[0])
    return _KIND.get(op) or args[-1].kind


def bits_for(lo: int, hi: int) -> int:
    """The bits that hold the range: unsigned if it has no negatives, else in two's complement."""
    return hi.bit_length() if lo >= 0 else max((~lo).bit_length(), max(hi, 0).bit_length()) + 1


def is_bounded(node: Node) -> bool:
    """Return whether the node is sure to be neither infinite nor NaN."""
    return node.kind != "float" or math.isfinite(node.lo)


def range_of(op: Op, kind: Kind, args: tuple[Node, ...], detail: Any) -> Range:
    """Return a range that holds the operation's result, given its arguments' ranges (interval arithmetic)."""
    if op == Op.SELECT:
        return min(args[1].lo, args[2].lo), max(args[1].hi, args[2].hi)
    if op == Op.TABLE:
        return hull(kind, detail[args[0].lo : args[0].hi + 1])
    if kind == "bool":
        return False, True
    if op == Op.CLAMP:
        return detail if not is_bounded(args[0]) else _corners(op, kind, args, detail)
    if op in (Op.PATTERN, Op.PATTERN32):
        return 0, 2 ** (64 if op == Op.PATTERN else 32) - 1
    if op == Op.REFINED:
        return _refined_range(args[0])
    if op in (Op.FROM_PATTERN, Op.FROM_PATTERN32) or not all(map(is_bounded, args)):
        return ANY_FLOAT
    if op == Op.LIBM:
        return libm.range_of(detail, *((arg.lo, arg.hi) for arg in args))
    if op == Op.MUL and kind == "float" and args[0] is args[1]:  # a square is never negative
        return hull(kind, [size * size for size in _abs(args[0])])
    special = _RANGES.get(op)
    return special(*args) if special else _corners(op, kind, args, None)


def _refined_range(rough: Node) -> Range:
    """This must hold Python's result in undecided lanes too, so a rough value that may underflow is not trusted."""
    lo = rough.lo - 2 * REFINEMENT * abs(rough.lo)
    hi = rough.hi + 2 * REFINEMENT * abs(rough.hi)
    return hull("float", (lo if lo > _LEAST_ROUGH else min(lo, 0.0), max(hi, _LEAST_ROUGH)))


def hull(kind: Kind, values: Sequence[float]) -> Range:
    """Return the least range that holds all the values."""
    if kind == "float" and not all(map(math.isfinite, values)):
        return ANY_FLOAT
    return min(values), max(values)


def _corners(op: Op, kind: Kind, args: tuple[Node, ...], detail: Any) -> Range:
    """The range of an operation that is monotonic in each argument.

    Rounding is monotonic, so it is exact for floats too.
    """
    meaning, a, b = MEANING[op], args[0], args[-1]
    if len(args) == 2:
        return hull(kind, (meaning(a.lo, b.lo), meaning(a.lo, b.hi), meaning(a.hi, b.lo), meaning(a.hi, b.hi)))
    return hull(kind, [meaning(x) if detail is None else meaning(detail, x) for x in (a.lo, a.hi)])


def _any_bits(a: Node, b: Node) -> Range:
    """Return the range of all numbers that are as wide as the wider of the two."""
    bits = bits_for(min(a.lo, b.lo), max(a.hi, b.hi))
    return (0, (1 << bits) - 1) if min(a.lo, b.lo) >= 0 else (-(1 << (bits - 1)), (1 << (bits - 1)) - 1)


def _and(a: Node, b: Node) -> Range:
    limits = [node.hi for node in (a, b) if node.lo >= 0]
    return (0, min(limits)) if limits else _any_bits(a, b)


def _or(a: Node, b: Node) -> Range:
    lo, hi = _any_bits(a, b)
    return (max(a.lo, b.lo), min(hi, a.hi + b.hi)) if lo >= 0 else (lo, hi)


def _div(a: Node, b: Node) -> Range:
    """Return the range of `a // b`. Its extremes are at the ends of the divisor's range, or at -1 or 1."""
    divisors = [d for d in (b.lo, b.hi, -1, 1) if d and b.lo <= d <= b.hi]
    return hull("int", [x // d for x in (a.lo, a.hi) for d in divisors])


def _mod(a: Node, b: Node) -> Range:
    most = min(b.hi - 1, a.hi) if a.lo >= 0 else b.hi - 1
    return min(b.lo + 1, 0), max(most, 0)  # a remainder has the sign of its divisor


def _abs(a: Node) -> Range:
    return max(a.lo, -a.hi, type(a.lo)(0)), max(-a.lo, a.hi)


def _error_range(a: Node, b: Node) -> Range:
    most = _abs(a)[1] * _abs(b)[1]
    return (-math.ulp(most), math.ulp(most)) if math.isfinite(most) else ANY_FLOAT


def range_unless_nan(node: Node) -> Range:
    """Return a range that holds a float wherever it is not NaN. This may be finite although the node's own is not."""
    if node.op == Op.FRACTION:
        return 0.0, 1.0
    if node.op == Op.NARROW and not is_bounded(node):
        return range_unless_nan(node.args[0])
    if node.op == Op.ABS and not is_bounded(node):
        return 0.0, max(map(abs, range_unless_nan(node.args[0])))
    if node.op == Op.MUL and not is_bounded(node) and node.args[1].is_const and 0 < node.args[1].constant < math.inf:
        lo, hi = range_unless_nan(node.args[0])
        return lo * node.args[1].constant, hi * node.args[1].constant
    return node.lo, node.hi


_RANGES: dict[Op, Callable[..., Range]] = {
    Op.AND: _and,
    Op.OR: _or,
    Op.XOR: _any_bits,
    Op.DIV: _div,
    Op.MOD: _mod,
    Op.ABS: _abs,
    Op.FDIV: lambda a, b: ANY_FLOAT if b.lo <= 0 <= b.hi else _corners(Op.FDIV, "float", (a, b), None),
    Op.FRACTION: lambda a: (0.0, 1.0),
    Op.PRODUCT_ERROR: _error_range,
    Op.COPYSIGN: lambda a, b: (-_abs(a)[1] if b.lo <= 0 else 0.0, _abs(a)[1] if b.hi >= 0 else -0.0),
    Op.BIT_LENGTH: lambda a: (a.lo.bit_length(), a.hi.bit_length()),
    Op.BIT_COUNT: lambda a: (0, a.hi.bit_length()),
}
