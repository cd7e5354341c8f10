"""The C library's functions to about seven digits, as arithmetic that vector lanes can do.

Each function reduces its argument to a short interval, and sums the first terms of a Taylor series there. Its error
constant is the bound on the remainder, rounded up by enough to cover the rounding of the arithmetic and the library's
own error as well.
"""

import math
from collections.abc import Sequence

from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

WAVE_ERROR = 7e-8  # absolute. The remainder is (pi / 2)**13 / 13!, and reducing an angle of up to 2**20 adds 1e-9
EXP_ERROR = 1.5e-8  # relative. With r = log(2) / 2, the remainder is exp(2 * r) * r**8 / 8!, which is 1.04e-8
LOG_ERROR = 3e-9  # relative. With s = 3 - sqrt(8), the remainder is s**10 / 11 / (1 - s**2), which is 2.1e-9
ANGLE_ERROR = 1.3e-7  # absolute. The remainder is tan(pi / 8)**15 / 15, which is 1.21e-7
MAX_EXPONENT = 700.0  # up to here, exp and its power of two are normal floats

_FRACTION_BITS, _BIAS = 52, 1023  # of a double
_SUBNORMAL_SHIFT = 54  # scaling by two to this power makes any subnormal number normal
_TAN_PI_8 = math.sqrt(2) - 1


def _polynomial(g: Graph, x: Node, coefficients: Sequence[float]) -> Node:
    """Return the polynomial with these coefficients, the constant term first, by Horner's rule."""
    total = g.const(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = g.op(Op.ADD, g.op(Op.MUL, total, x), coefficient)
    return total


def _odd_polynomial(g: Graph, x: Node, coefficients: Sequence[float]) -> Node:
    """Return the polynomial with these coefficients for x, x**3, x**5 and so on."""
    return g.op(Op.MUL, x, _polynomial(g, g.op(Op.MUL, x, x), coefficients))


def wave(g: Graph, angle: Node, peak: float) -> Node:
    """Return the sine wave that is 1 at `peak` turns: 0 for cosine, and a quarter for sine."""
    turns = g.op(Op.MUL, angle, 1 / math.tau)
    if peak:
        turns = g.op(Op.SUB, turns, peak)
    from_peak = g.op(Op.ABS, g.op(Op.SUB, turns, g.op(Op.NEAREST, turns)))
    from_zero = g.op(Op.SUB, 0.25, from_peak)  # within a quarter of a turn either way
    return _odd_polynomial(g, from_zero, [(-1) ** (n // 2) * math.tau**n / math.factorial(n) for n in range(1, 12, 2)])


def exp(g: Graph, x: Node) -> Node:
    """Return exp(x) as 2**whole * 2**rest. The range of x must be within `MAX_EXPONENT`."""
    doublings = g.op(Op.MUL, x, 1 / math.log(2))
    whole = g.op(Op.NEAREST, doublings)
    rest = g.op(Op.SUB, doublings, whole)
    # Adding 2**52 puts a whole number in a double's lowest bits, from which a shift takes it to the exponent's place.
    biased = g.op(Op.PATTERN, g.op(Op.ADD, whole, 2.0**_FRACTION_BITS + _BIAS))
    scale = g.op(Op.FROM_PATTERN, g.op(Op.AND, g.op(Op.SHL, biased, _FRACTION_BITS), 2**64 - 1))
    return g.op(Op.MUL, scale, _polynomial(g, rest, [math.log(2) ** n / math.factorial(n) for n in range(8)]))


def log(g: Graph, x: Node) -> Node:
    """Return log(x), for x above 0 and below 2**960.

    It splits x into 2**whole * m, with m between sqrt(1/2) and sqrt(2). Then log(m) is 2 * atanh((m - 1) / (m + 1)).
    That is never larger than log(x), so its relative error is also one of the sum.
    """
    bits = g.op(Op.PATTERN, g.op(Op.MUL, x, 2.0**_SUBNORMAL_SHIFT))
    least_m = g.op(Op.PATTERN, math.sqrt(0.5))
    moved = g.op(Op.AND, g.op(Op.ADD, bits, g.op(Op.SUB, g.op(Op.PATTERN, 1.0), least_m)), 2**63 - 1)
    whole = g.op(Op.SUB, g.op(Op.FLOAT, g.op(Op.SHR, moved, _FRACTION_BITS)), float(_BIAS + _SUBNORMAL_SHIFT))
    m = g.op(Op.FROM_PATTERN, g.op(Op.ADD, g.op(Op.AND, moved, 2**_FRACTION_BITS - 1), least_m))
    ratio = g.op(Op.FDIV, g.op(Op.SUB, m, 1.0), g.op(Op.ADD, m, 1.0))
    return g.op(Op.ADD, g.op(Op.MUL, whole, math.log(2)), _odd_polynomial(g, ratio, [2 / n for n in range(1, 10, 2)]))


def atan2(g: Graph, y: Node, x: Node) -> Node:
    """Return atan2(y, x), for a point that is not within 2**-500 of the origin.

    The point is reflected into the first eighth of the circle, and from its upper half is turned back by that eighth.
    """
    width, height = g.op(Op.ABS, x), g.op(Op.ABS, y)
    small, large = g.op(Op.MIN, width, height), g.op(Op.MAX, width, height)
    is_turned = g.op(Op.LT, g.op(Op.MUL, large, _TAN_PI_8), small)
    rise = g.op(Op.SELECT, is_turned, g.op(Op.SUB, small, large), small)
    run = g.op(Op.SELECT, is_turned, g.op(Op.ADD, small, large), large)
    angle = _odd_polynomial(g, g.op(Op.FDIV, rise, run), [(-1) ** (n // 2) / n for n in range(1, 14, 2)])
    angle = g.op(Op.ADD, angle, g.op(Op.SELECT, is_turned, math.pi / 4, 0.0))
    angle = g.op(Op.SELECT, g.op(Op.LT, width, height), g.op(Op.SUB, math.pi / 2, angle), angle)
    angle = g.op(Op.SELECT, g.op(Op.LT, x, 0.0), g.op(Op.SUB, math.pi, angle), angle)
    return g.op(Op.COPYSIGN, angle, y)
