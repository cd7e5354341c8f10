"""Python's arithmetic on ints, floats and bools, as IR operations with guards.

IR ints are unbounded, as Python's are, but IR operations never fail. So each case in which Python would raise an error,
or would round in some other way, gets a guard. An operation's `name` is that of its function in the module `operator`.
"""

import math
from collections.abc import Callable
from typing import TypeGuard

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Condition, Number, Value, settle, settle_condition
from reroll.compiler.frontend.models import number_models
from reroll.compiler.frontend.reading.data_model import is_plain_number
from reroll.compiler.ir import ops
from reroll.compiler.ir.blocks import Sequel
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.libm import LOGARITHMS
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Leaf

MAX_BITS = 16384  # of a result's range, past which it is refused; far fewer are computed if the result is masked
EXACT_IN_FLOAT = 2**53  # a float holds every int up to this
MAX_CONVERTED = 2**512  # the largest varying int that is converted to a float; wider ones take ever more code
_MAX_CONVERTED_CONSTANT = 2**1000  # safely below the largest float, past which Python raises OverflowError
_MAX_SCALING = 2**200  # of a power of two that is divided by as a float; far from making a result subnormal
_MAX_LONG_DIVISION = 2**70  # of the operands of an exact division of ints, which takes in 64-bit draws
_QUOTIENT_BITS = 56  # leaves a quotient its 53 bits, and two more to round by
FINITE = (-1.7976931348623157e308, 1.7976931348623157e308)

_BITWISE = {"and_": Op.AND, "or_": Op.OR, "xor": Op.XOR}


def by_model(machine: Machine, model: Callable[..., object], *args: Number) -> Number:
    """Call a model that returns a number."""
    result: Number = machine.call(model, *args)
    return result


def node_of(machine: Machine, value: Number) -> Node:
    """Return a number as an int or float node. A bool becomes 0 or 1."""
    if isinstance(value, Node):
        return machine.graph.op(Op.FLAG, value) if value.kind == "bool" else value
    return machine.graph.const(int(value) if isinstance(value, int) else float(value))


def as_int(machine: Machine, value: Number) -> Node:
    """Return the value as an int node, for an index, a count or a bit operation, where Python accepts only an int."""
    if not isinstance(value, Node) and not is_plain_number(value):
        raise Unsupported("an object where a number is needed", "use a plain int")
    node = node_of(machine, value)
    machine.require(node.kind == "int")
    return node


def as_float(machine: Machine, value: Number) -> Node:
    node = node_of(machine, value)
    if node.kind == "float":
        return node
    most = _MAX_CONVERTED_CONSTANT if node.is_const else MAX_CONVERTED
    return machine.graph.op(Op.FLOAT, machine.limit(node, most))


def _as_exact_float(machine: Machine, node: Node) -> Node:
    return node if node.kind == "float" else machine.graph.op(Op.FLOAT, machine.limit(node, EXACT_IN_FLOAT))


def is_float(value: Value) -> TypeGuard[Node | float]:
    return isinstance(value, float) or (isinstance(value, Node) and value.kind == "float")


def _nonzero(machine: Machine, node: Node) -> Node:
    """Guard a divisor against zero. An int is also changed so that its range leaves zero out, as the IR needs."""
    is_zero = machine.graph.op(Op.EQ, node, 0 if node.kind == "int" else 0.0)
    machine.require(machine.graph.op(Op.NOT, is_zero), ZeroDivisionError)
    if node.kind == "float":  # the processor divides by this zero without harm
        return node
    return machine.graph.op(Op.MAX, node, 1) if node.lo >= 0 else machine.graph.op(Op.SELECT, is_zero, 1, node)


def binary(machine: Machine, name: str, a: Number, b: Number) -> Number:
    """Return the result of a binary operation on numbers, of which at least one depends on the seed."""
    if name == "pow":
        return _power(machine, a, b)
    if name in _BITWISE and all(isinstance(x, bool) or getattr(x, "kind", "") == "bool" for x in (a, b)):
        return settle(machine.graph.op(_BITWISE[name], a, b))
    if name in _BITWISE or name in ("lshift", "rshift"):
        return _int_binary(machine, name, as_int(machine, a), as_int(machine, b))
    if is_float(a) or is_float(b):
        return _float_binary(machine, name, as_float(machine, a), as_float(machine, b))
    x, y = node_of(machine, a), node_of(machine, b)
    if name == "truediv":
        return _quotient(machine, x, y)
    return _int_binary(machine, name, x, y)


def _quotient(machine: Machine, x: Node, y: Node) -> Number:
    """Return `x / y` for ints. Python rounds the exact quotient, and so does a float division of exact operands.

    So there are three ways. A divisor that is a power of two only scales x, whatever its size. A wide x over a
    constant, as in `draw64 / 1000`, is divided as ints. Any other pair gets guards that both are exact as floats.
    """
    graph = machine.graph
    divisor = y.detail if y.is_const and y.kind == "int" else 0
    if abs(divisor).bit_count() == 1 and abs(divisor) < _MAX_SCALING:  # only the conversion of x rounds
        return _float_binary(machine, "truediv", as_float(machine, x), as_float(machine, y))
    is_too_wide = EXACT_IN_FLOAT < max(x.hi, divisor) < _MAX_LONG_DIVISION
    if x.kind == "int" and x.lo >= 0 and divisor > 0 and is_too_wide:
        # Divide as ints, and set the lowest bit if anything remains. This "sticky bit" makes the conversion round as
        # the exact quotient would.
        shift = _QUOTIENT_BITS + divisor.bit_length()
        scaled = graph.op(Op.SHL, x, shift)
        sticky = graph.op(Op.FLAG, graph.op(Op.LT, 0, graph.op(Op.MOD, scaled, y)))
        quotient = graph.op(Op.OR, graph.op(Op.DIV, scaled, y), sticky)
        return settle(graph.op(Op.MUL, as_float(machine, quotient), 2.0**-shift))
    return _float_binary(machine, "truediv", _as_exact_float(machine, x), _as_exact_float(machine, y))


def _int_binary(machine: Machine, name: str, a: Node, b: Node) -> Number:
    graph = machine.graph
    if name in ("floordiv", "mod"):
        result = graph.op(Op.DIV if name == "floordiv" else Op.MOD, a, _nonzero(machine, b))
    elif name == "lshift":
        result = graph.op(Op.SHL, a, machine.confine(b, 0, MAX_BITS if b.is_const else machine.longest_shift))
    elif name == "rshift":
        # A negative count raises. A count past a's own bits gives the same 0 or -1 as that many does.
        count = graph.op(Op.MIN, machine.confine(b, 0, max(b.hi, 0)), ops.bits_for(a.lo, a.hi))
        result = graph.op(Op.SHR, a, count)
    else:
        result = graph.op(_BITWISE.get(name) or Op(name), a, b)
    if ops.bits_for(result.lo, result.hi) > MAX_BITS:
        raise Unsupported("a number that keeps growing", "mask it after each step, with & 0xFFFFFFFF")
    return settle(result)


def _float_binary(machine: Machine, name: str, a: Node, b: Node) -> Number:
    if name == "mod" and b.is_const and b.detail == 1:
        return settle(machine.graph.op(Op.FRACTION, a))
    if name in ("floordiv", "mod"):
        model = number_models.float_mod if name == "mod" else number_models.float_floordiv
        return by_model(machine, model, settle(a), settle(_nonzero(machine, b)))
    return settle(
        machine.graph.op(Op.FDIV, a, _nonzero(machine, b)) if name == "truediv" else machine.graph.op(Op(name), a, b)
    )


def fmod(machine: Machine, number: Number, divisor: Number) -> Number:
    graph = machine.graph
    a = as_float(machine, number)
    b = as_float(machine, divisor)
    is_power_of_two = b.is_const and b.detail >= 1 and math.frexp(b.detail)[0] == 0.5
    if not is_power_of_two:
        return libm(machine, "fmod", a, b)
    machine.require(graph.within(a, *FINITE), sequel=Sequel.OTHER_FLOAT)
    # This is `a - trunc(a / b) * b`. With a power of two for b, each step is exact.
    rest = graph.op(Op.SUB, a, graph.op(Op.MUL, graph.op(Op.WHOLE_PART, graph.op(Op.FDIV, a, b)), b))
    return settle(graph.op(Op.COPYSIGN, rest, a))


def _power(machine: Machine, base: Number, exponent: Number) -> Number:
    if is_float(base) or is_float(exponent) or (isinstance(exponent, int) and exponent < 0):
        return libm(machine, "pow", base, exponent)
    # Square and multiply. The exponent is a constant, since `operators.binary` sends a varying one to a model.
    result: Number = 1
    for digit in f"{exponent:b}":
        result = binary(machine, "mul", binary(machine, "mul", result, result), base if digit == "1" else 1)
    return result


def libm(machine: Machine, name: str, *args: Number) -> Node:
    """Call the C library function that Python itself calls.

    Python has rules of its own for infinities and NaN, so a seed with either, given or returned, is left undecided.
    """
    nodes = [as_float(machine, arg) for arg in args]
    if name in LOGARITHMS and ops.is_bounded(nodes[0]):  # Python raises for the rest, so the result is finite
        least = math.ulp(0.0)
        nodes[0] = machine.confine(nodes[0], least, max(nodes[0].hi, least), sequel=Sequel.OTHER_FLOAT)
    # A sine or a cosine is from -1 to 1 whatever its argument, so no limit can hide in its range.
    operands = nodes if name in ("sin", "cos") else [_without_untrusted_range(machine, node) for node in nodes]
    result = machine.graph.op(Op.LIBM, *operands, detail=name)
    for node in (*nodes, result):
        machine.require(machine.graph.within(node, *FINITE), sequel=Sequel.OTHER_FLOAT)
    return result


def _without_untrusted_range(machine: Machine, node: Node) -> Node:
    """Return the float with no range at all, if its range may rest on a limit. See `ir.limit_watch`.

    A function such as `log` would turn that range into a small one, in which the limit no longer shows. Lanes work
    their ranges out afresh, and so lose nothing by this.
    """
    if node.is_const or not ops.is_bounded(node) or max(-node.lo, node.hi) < ops.TRUSTED:
        return node
    return machine.node(Op.NARROW, (node,), None, Leaf("float", *ops.ANY_FLOAT))


def unary(machine: Machine, name: str, value: Number) -> Number:
    if name == "invert":
        return settle(machine.graph.op(Op.SUB, -1, as_int(machine, value)))
    node = node_of(machine, value)
    if name == "abs":
        node = machine.graph.op(Op.ABS, node)
    elif name == "neg":
        node = machine.graph.op(Op.SUB, 0, node) if node.kind == "int" else machine.graph.op(Op.NEG, node)
    return settle(node)


def to_int(machine: Machine, rounding: Op, value: Number) -> Number:
    """Convert a number to an int, by this way of rounding. A float that may not fit in 64 bits gets a guard."""
    node = node_of(machine, value)
    if node.kind == "float":
        if not -(2.0**63) <= node.lo <= node.hi < 2.0**64:
            node = machine.limit(node, 2.0**62)
        node = machine.graph.op(rounding, node)
    return settle(node)


def compare(machine: Machine, name: str, a: Number, b: Number) -> Condition:
    """Compare two numbers. `name` is lt, le or eq."""
    x, y = node_of(machine, a), node_of(machine, b)
    if x.kind != y.kind:  # Python compares an int with a float exactly
        if x.is_const and x.kind == "float":
            return _compare_with_float(machine, y, x.detail, name, is_first=False)
        if y.is_const and y.kind == "float":
            return _compare_with_float(machine, x, y.detail, name, is_first=True)
        x, y = (
            machine.graph.const(float(each.detail)) if _is_exact_constant(each) else _as_exact_float(machine, each)
            for each in (x, y)
        )
    return settle_condition(machine.graph.op(Op(name), x, y))


def require_comparable(machine: Machine, a: Value, b: Value) -> None:
    """Leave the seed undecided where two items of containers are both NaN.

    A container takes a NaN to equal itself if it is the very same object, which is not modelled.
    """
    if is_float(a) and is_float(b):
        x, y = node_of(machine, a), node_of(machine, b)
        machine.require(machine.graph.op(Op.OR, machine.graph.op(Op.EQ, x, x), machine.graph.op(Op.EQ, y, y)))


def between(graph: Graph, number: Node, lo: float, hi: float) -> Node:
    """Return whether `lo <= number <= hi`, for constant bounds, which need not be of the number's kind."""
    node = graph.op(Op.FLAG, number) if number.kind == "bool" else number
    lo, hi = max(lo, node.lo), min(hi, node.hi)
    if lo > hi:
        return graph.false
    if node.kind == "int":
        return graph.within(node, math.ceil(lo), math.floor(hi))
    # A large int may not be a float exactly, so each bound is rounded inwards.
    inner_lo = float(lo) if float(lo) >= lo else math.nextafter(lo, math.inf)
    inner_hi = float(hi) if float(hi) <= hi else math.nextafter(hi, -math.inf)
    return graph.within(node, inner_lo, inner_hi)


def _is_exact_constant(node: Node) -> bool:
    return node.is_const and abs(node.detail) < _MAX_CONVERTED_CONSTANT and float(node.detail) == node.detail


def _compare_with_float(machine: Machine, node: Node, bound: float, name: str, is_first: bool) -> Condition:
    """Compare an int with a constant float exactly, by rounding the float. With `is_first`, the int is on the left."""
    if not math.isfinite(bound):  # every int compares with it as 0 does
        meaning = ops.MEANING[Op(name)]
        return bool(meaning(0, bound) if is_first else meaning(bound, 0))
    if name == "eq" and bound != int(bound):
        return False
    # n < 2.5 is n < 3, and 2.5 <= n is 3 <= n. But n <= 2.5 is n <= 2, and 2.5 < n is 2 < n.
    whole = math.ceil(bound) if (name == "lt") == is_first else math.floor(bound)
    return settle_condition(
        machine.graph.op(Op(name), node, whole) if is_first else machine.graph.op(Op(name), whole, node)
    )
