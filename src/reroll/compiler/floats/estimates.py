"""An early test in which short polynomials stand for the C library's functions, which lanes must call one by one.

This is forward error analysis. Each float that depends on such a function becomes an `Estimate`: a cheap node, with a
bound on how far it is from the real node's value. The bound is worked out here, from the real nodes' ranges, and costs
nothing at run time. Where an estimate is compared or rounded, and is so near the edge that the real value might fall
on the other side, the lane is *in doubt*. In a lane that is nowhere in doubt, every condition and every int is the
same as in the real graph. So the test is the estimated condition, or that the lane is in doubt.

An operation that has no rule here, or whose error would be large, keeps its real node. So do rolled loops and arrays.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from reroll.compiler.floats import series
from reroll.compiler.ir import libm, ops
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.vectorise.arithmetic import rebuilt

# Added to the relative error at each step. It covers the rounding of both graphs, and the library's error in `pow`.
_ROUNDING = 4 * libm.RELATIVE_ERROR
_SLACK = 1 + 2.0**-30  # a factor on each bound, since the bounds are themselves computed in floats
_MAX_RELATIVE = 2.0**-8  # the margins' proofs need a small relative error, and a larger one leaves many lanes in doubt
_MAX_SIZE = 2.0**500  # below this, neither an estimate nor a product of two overflows
_LEAST_BASE = 2.0**-200  # a power of anything smaller is estimated as one of this, to keep its logarithm small
_F32_RELATIVE, _F32_UNDERFLOW, _F32_MAX = 2.0**-22, 2.0**-148, 2.0**127  # for rounding both values to single precision


class Estimate(NamedTuple):
    """A node that is within `absolute + relative * abs(x)` of the real value x, in any lane that is not in doubt.

    Where x is infinite or NaN, the node is the same.
    """

    node: Node
    absolute: float = 0.0
    relative: float = 0.0

    @property
    def is_exact(self) -> bool:
        return self.absolute == self.relative == 0

    def worst_error(self, real: Node) -> float:
        """Return an absolute bound on the whole error."""
        return self.absolute + self.relative * _size(real)

    def worst_ratio(self, real: Node) -> float:
        """Return a relative bound on the whole error, which is infinite if the real value may be zero."""
        if self.is_exact:
            return 0.0
        least = max(real.lo, -real.hi)
        return self.relative + self.absolute / least if least > 0 else math.inf


def estimated(g: Graph, test: Node) -> Node:
    """Return a condition with as few calls of the C library as can be, which holds wherever the test does.

    The exception is a miss that passes the test only because it is undecided at a tie. See `Op.IS_TIE`.
    """
    result = _Estimator(g, ignores_ties=True).loosened(test)
    if any(node.op == Op.REFINED for node in reachable([result])):  # at a tie, that real node may not be Python's
        return _Estimator(g, ignores_ties=False).loosened(test)
    return result


def _size(node: Node) -> float:
    return float(max(-node.lo, node.hi))


class _Estimator:
    """The rules are methods that take the real node and its arguments' estimates, and may decline by returning None."""

    def __init__(self, g: Graph, ignores_ties: bool) -> None:
        self.g = g
        self._ignores_ties = ignores_ties
        self.doubt = g.false
        self._known: dict[Node, Estimate] = {}

    def loosened(self, test: Node) -> Node:
        for node in reachable([test]):
            self.of(node)  # in order, which keeps the recursion shallow
        return self.g.op(Op.OR, self.of(test).node, self.doubt)

    def of(self, real: Node) -> Estimate:
        if real not in self._known:
            self._known[real] = self._estimate(real) or Estimate(real)
        return self._known[real]

    def _estimate(self, real: Node) -> Estimate | None:
        if real.loop or real.uniform or (real.op not in ops.MEANING and real.op not in (Op.LIBM, Op.FETCH)):
            return None
        if real.op == Op.IS_TIE and self._ignores_ties:  # the estimate is near Python's result all the same
            return Estimate(self.g.false)
        if real.op == Op.REFINED:
            return self._refined(real)
        args = [self.of(arg) for arg in real.args]
        if not all(arg.is_exact for arg in args):
            return self._by_rule(real, args)
        if real.op == Op.LIBM and (found := self._by_rule(real, args)):
            return found
        nodes = [arg.node for arg in args]
        return None if tuple(nodes) == real.args else Estimate(rebuilt(self.g, real, nodes))

    def _by_rule(self, real: Node, args: list[Estimate]) -> Estimate | None:
        rule = _FUNCTIONS.get(real.function_name) if real.op == Op.LIBM else _OPERATIONS.get(real.op)
        is_moderate = all(_size(node) < _MAX_SIZE for node in (real, *real.args) if node.kind == "float")
        if rule is None or not (is_moderate or real.op in _ALLOW_INFINITIES):
            return None
        found = rule(self, real, *args)
        if found is None or real.kind != "float":
            return found
        absolute = found.absolute * _SLACK + libm.UNDERFLOW_ERROR
        relative = found.relative * _SLACK + _ROUNDING
        is_useful = absolute < _MAX_SIZE and relative < _MAX_RELATIVE
        return Estimate(found.node, absolute, relative) if is_useful else None

    def _refined(self, real: Node) -> Estimate:
        """The rough value stands for the refined one. This is never exact, so that it holds at a tie too."""
        rough = self.of(real.args[0])
        return Estimate(rough.node, rough.absolute, rough.relative + 2 * _ROUNDING)

    def _doubt_if(self, condition: Node) -> None:
        self.doubt = self.g.op(Op.OR, self.doubt, condition)

    # Arithmetic

    def sum(self, real: Node, a: Estimate, b: Estimate) -> Estimate:
        """Terms of one sign keep their relative error. Otherwise the larger is within the smaller of the result."""
        node = self.g.op(real.op, a.node, b.node)
        x, y = real.args
        y_lo, y_hi = (y.lo, y.hi) if real.op == Op.ADD else (-y.hi, -y.lo)
        if min(x.lo, y_lo) >= 0 or max(x.hi, y_hi) <= 0:
            return Estimate(node, a.absolute + b.absolute, max(a.relative, b.relative))
        larger = a if _size(x) >= _size(y) else b
        cancelled = (a.relative + b.relative) * min(_size(x), _size(y))
        return Estimate(node, a.absolute + b.absolute + cancelled, larger.relative)

    def product(self, real: Node, a: Estimate, b: Estimate) -> Estimate:
        x, y = real.args
        absolute = a.absolute * _size(y) * (1 + b.relative) + b.absolute * _size(x) * (1 + a.relative)
        relative = a.relative + b.relative + a.relative * b.relative
        return Estimate(self.g.op(Op.MUL, a.node, b.node), absolute + a.absolute * b.absolute, relative)

    def quotient(self, real: Node, a: Estimate, b: Estimate) -> Estimate | None:
        """This is a product with a reciprocal. The divisor's range excludes zero, since the result is finite."""
        divisor = real.args[1]
        ratio = b.worst_ratio(divisor)
        if ratio > _MAX_RELATIVE:
            return None
        growth = 1 / (1 - ratio)
        absolute = a.absolute * growth / max(divisor.lo, -divisor.hi)
        return Estimate(self.g.op(Op.FDIV, a.node, b.node), absolute, (a.relative + ratio) * growth)

    def root(self, real: Node, a: Estimate) -> Estimate:
        """A root shrinks a relative error. Near zero, an absolute error becomes its own root."""
        node = self.g.op(Op.SQRT, self.g.op(Op.MAX, a.node, 0.0))
        root_error = math.sqrt(a.absolute)
        return Estimate(node, min(root_error, 2 * a.absolute / real.lo) if real.lo > 0 else root_error, a.relative)

    def single(self, real: Node, a: Estimate) -> Estimate | None:
        if _size(real) + a.worst_error(real) > _F32_MAX:
            return None
        absolute = a.absolute * (1 + _F32_RELATIVE) + _F32_UNDERFLOW
        return Estimate(self.g.op(Op.F32, a.node), absolute, a.relative + _F32_RELATIVE)

    def no_worse(self, real: Node, *args: Estimate) -> Estimate:
        """The rule for operations that err no more than their worst argument, such as abs, min and select."""
        node = self.g.op(real.op, *(arg.node for arg in args), detail=real.detail)
        return Estimate(node, max(arg.absolute for arg in args), max(arg.relative for arg in args))

    def fraction(self, real: Node, a: Estimate) -> Estimate:
        """`x % 1` moves as x does, except where it wraps round."""
        error = a.worst_error(real.args[0]) + _ROUNDING
        node = self.g.op(Op.FRACTION, a.node)
        self._doubt_if(self.g.op(Op.NOT, self.g.within(node, 2 * error, 1 - 2 * error)))
        return Estimate(node, error)

    # Comparing and rounding, which give the real result or else leave the lane in doubt

    def within(self, real: Node, a: Estimate) -> Estimate:
        """If a bound lies between the estimate and the real value, the estimate is within twice its error there."""
        lo, hi = real.bounds
        lo = -math.inf if lo <= real.args[0].lo else lo
        hi = math.inf if hi >= real.args[0].hi else hi
        for bound in filter(math.isfinite, (lo, hi)):
            margin = 2 * (a.absolute + a.relative * abs(bound))
            self._doubt_if(self.g.within(a.node, bound - margin, bound + margin))
        return Estimate(self.g.within(a.node, lo, hi))

    def comparison(self, real: Node, a: Estimate, b: Estimate) -> Estimate:
        """Estimates can be in another order than the real values only if they are within their errors of each other.

        If either is infinite or NaN, the order is the real one, and the excess below is infinite or NaN too.
        """
        g = self.g
        distance = g.op(Op.ABS, g.op(Op.SUB, a.node, b.node))
        excess = g.op(Op.SUB, distance, g.op(Op.MUL, g.op(Op.ABS, a.node), 2 * (a.relative + b.relative)))
        self._doubt_if(g.op(Op.LE, excess, 2 * (a.absolute + b.absolute)))
        return Estimate(g.op(real.op, a.node, b.node))

    def rounding(self, real: Node, a: Estimate) -> Estimate:
        """Rounding is monotonic, so the result is certain if both ends of the estimate's margin round alike."""
        g = self.g
        margin = g.op(Op.ADD, g.op(Op.MUL, g.op(Op.ABS, a.node), 2 * a.relative), 2 * a.absolute)
        low, high = (rebuilt(g, real, [g.op(op, a.node, margin)]) for op in (Op.SUB, Op.ADD))
        self._doubt_if(g.op(Op.NOT, g.op(Op.EQ, low, high)))
        return Estimate(low)

    # The C library

    def wave(self, real: Node, angle: Estimate) -> Estimate | None:
        """Sine and cosine move no faster than their angle."""
        error = angle.worst_error(real.args[0])
        if _size(real.args[0]) > libm.MAX_ANGLE or error > _MAX_RELATIVE:
            return None
        peak = 0.25 if real.function_name == "sin" else 0.0
        return Estimate(series.wave(self.g, angle.node, peak), error + series.WAVE_ERROR)

    def exp(self, real: Node, a: Estimate) -> Estimate | None:
        """The argument's absolute error becomes a relative one. The clamp changes only results that underflow."""
        error = a.worst_error(real.args[0])
        if error > _MAX_RELATIVE:
            return None
        node = series.exp(self.g, self.g.clamp(a.node, -series.MAX_EXPONENT, series.MAX_EXPONENT))
        return Estimate(node, 0.0, math.expm1(error + series.EXP_ERROR))

    def log(self, real: Node, a: Estimate) -> Estimate | None:
        """The argument's relative error becomes an absolute one."""
        ratio = a.worst_ratio(real.args[0])
        if ratio > _MAX_RELATIVE:
            return None
        node = series.log(self.g, a.node)
        scale = getattr(math, real.function_name)(math.e)  # from natural logarithms to this base
        return Estimate(self.g.op(Op.MUL, node, scale), 2 * ratio * scale, series.LOG_ERROR)

    def power(self, real: Node, *_: Estimate) -> Estimate | None:
        """Estimate a formula that equals the power, to within the library's error and the formula's own rounding."""
        g = self.g
        base, exponent = real.args
        if exponent.is_const and exponent.constant in (1, 2, 3, 4):
            formula = base
            for _factor in range(1, int(exponent.constant)):
                formula = g.op(Op.MUL, formula, base)
            return self.of(formula)
        if exponent.is_const and exponent.constant == 0.5:
            return self.of(g.op(Op.SQRT, base))
        if base.lo < 0 or (base.lo < _LEAST_BASE and exponent.lo <= 0):
            return None
        positive = g.op(Op.MAX, base, _LEAST_BASE)
        logarithm = math.log(positive.constant) if positive.is_const else g.op(Op.LIBM, positive, detail="log")
        scaled = g.op(Op.MUL, logarithm, exponent)
        found = self.of(g.op(Op.LIBM, scaled, detail="exp"))
        if found.is_exact:  # the real call is cheaper than these two
            return None
        near_zero = 2 * _LEAST_BASE**exponent.lo if base.lo < _LEAST_BASE else 0.0
        return Estimate(found.node, found.absolute + near_zero, found.relative + _ROUNDING * _size(scaled))

    def atan(self, real: Node, a: Estimate) -> Estimate:
        """The slope is at most 1 / (1 + x**2), so neither error grows, and the relative one becomes absolute."""
        node = series.atan2(self.g, a.node, self.g.const(1.0))
        return Estimate(node, a.absolute + a.relative + series.ANGLE_ERROR)

    def atan2(self, real: Node, y: Estimate, x: Estimate) -> Estimate | None:
        """Only exact points are taken, since the angle jumps at the origin and along the negative x axis."""
        if not (x.is_exact and y.is_exact):
            return None
        g = self.g
        self._doubt_if(g.op(Op.LE, g.op(Op.MAX, g.op(Op.ABS, x.node), g.op(Op.ABS, y.node)), 1 / _MAX_SIZE))
        return Estimate(series.atan2(g, y.node, x.node), series.ANGLE_ERROR)

    def remainder(self, real: Node, a: Estimate, b: Estimate) -> Estimate | None:
        """`fmod` by a constant moves as its dividend does, except where it wraps round."""
        dividend, divisor = real.args
        error = a.worst_error(dividend) + _ROUNDING * _size(dividend)
        if not divisor.is_const or error > _MAX_RELATIVE * _size(divisor):
            return None
        g, period = self.g, _size(divisor)
        node = g.op(Op.SUB, a.node, g.op(Op.MUL, g.op(Op.WHOLE_PART, g.op(Op.FDIV, a.node, period)), period))
        self._doubt_if(g.op(Op.NOT, g.within(g.op(Op.ABS, node), 2 * error, period - 2 * error)))
        return Estimate(node, error)


_Rule = Callable[..., Estimate | None]
_PASS_THROUGH = (Op.SELECT, Op.MIN, Op.MAX, Op.CLAMP, Op.NEG, Op.ABS)
_COMPARISONS = (Op.LT, Op.LE, Op.EQ)
_ALLOW_INFINITIES = {*_PASS_THROUGH, *_COMPARISONS, Op.WITHIN}
_OPERATIONS: dict[Op, _Rule] = {
    Op.ADD: _Estimator.sum,
    Op.SUB: _Estimator.sum,
    Op.MUL: _Estimator.product,
    Op.FDIV: _Estimator.quotient,
    Op.SQRT: _Estimator.root,
    Op.F32: _Estimator.single,
    Op.FRACTION: _Estimator.fraction,
    Op.WITHIN: _Estimator.within,
    **dict.fromkeys(_PASS_THROUGH, _Estimator.no_worse),
    **dict.fromkeys(_COMPARISONS, _Estimator.comparison),
    **dict.fromkeys(ops.TO_INT, _Estimator.rounding),
}
_FUNCTIONS: dict[str, _Rule] = {
    "sin": _Estimator.wave,
    "cos": _Estimator.wave,
    "exp": _Estimator.exp,
    "pow": _Estimator.power,
    "atan": _Estimator.atan,
    "atan2": _Estimator.atan2,
    "fmod": _Estimator.remainder,
    **dict.fromkeys(libm.LOGARITHMS, _Estimator.log),
}
