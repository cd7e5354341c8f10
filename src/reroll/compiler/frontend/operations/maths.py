"""The built-in and standard functions whose arguments are all numbers. `library.call` finds them in `NUMERIC`."""

import inspect
import math
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial

from reroll import arithmetic
from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Number, Value, settle
from reroll.compiler.frontend.models import number_models
from reroll.compiler.frontend.operations import numbers
from reroll.compiler.ir import ops
from reroll.compiler.ir.blocks import Sequel
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.ops import LIBM, product_error
from reroll.compiler.ir.types import Leaf


def _round(machine: Machine, value: Number, ndigits: Number | None = None) -> Number:
    if ndigits is None:
        return numbers.to_int(machine, Op.ROUND, value)
    model = number_models.round_float if numbers.is_float(value) else number_models.round_int
    return numbers.by_model(
        machine, model, settle(numbers.node_of(machine, value)), settle(numbers.as_int(machine, ndigits))
    )


def _sqrt(machine: Machine, value: Number) -> Number:
    node = numbers.as_float(machine, value)
    most = min(max(node.hi, 0.0), numbers.FINITE[1])
    root = machine.graph.op(Op.SQRT, machine.confine(node, 0.0, most, sequel=Sequel.OTHER_FLOAT))
    if ops.is_bounded(node):
        return settle(root)
    # Past the guard Python may go on with an infinity or a NaN, so the code for those must stay.
    return machine.node(Op.NARROW, (root,), None, Leaf("float", *ops.ANY_FLOAT))


def _log(machine: Machine, value: Number, base: Number | None = None) -> Number:
    if base is None:
        return numbers.libm(machine, "log", value)
    return numbers.by_model(machine, number_models.log_to_base, value, base)


def _libm(name: str) -> Callable[..., Number]:
    """Return the intrinsic for a function of the C library. `LIBM` has its number of arguments."""
    if LIBM[name] == 1:
        return lambda machine, x: numbers.libm(machine, name, x)
    return lambda machine, x, y: numbers.libm(machine, name, x, y)


def _on_floats(op: Op, machine: Machine, *values: Number) -> Number:
    return settle(machine.graph.op(op, *(numbers.as_float(machine, value) for value in values)))


def _on_magnitude(op: Op, machine: Machine, value: Number) -> Number:
    return settle(machine.graph.op(op, machine.graph.op(Op.ABS, numbers.as_int(machine, value))))


def _model(function: Callable[..., object]) -> Callable[..., Number]:
    return lambda machine, *values: numbers.by_model(machine, function, *values)


# Each takes the machine and then numbers, of which at least one depends on the seed.
NUMERIC: dict[object, Callable[..., Number]] = {
    **{getattr(math, name): _libm(name) for name in LIBM},
    int: lambda machine, x: numbers.to_int(machine, Op.TRUNC, x),
    float: lambda machine, x: settle(numbers.as_float(machine, x)),
    round: _round,
    operator.index: lambda machine, x: settle(numbers.as_int(machine, x)),
    int.bit_length: lambda machine, x: _on_magnitude(Op.BIT_LENGTH, machine, x),
    int.bit_count: lambda machine, x: _on_magnitude(Op.BIT_COUNT, machine, x),
    math.floor: lambda machine, x: numbers.to_int(machine, Op.FLOOR, x),
    math.ceil: lambda machine, x: numbers.to_int(machine, Op.CEIL, x),
    math.trunc: lambda machine, x: numbers.to_int(machine, Op.TRUNC, x),
    math.fabs: lambda machine, x: _on_floats(Op.ABS, machine, x),
    math.copysign: lambda machine, x, y: _on_floats(Op.COPYSIGN, machine, x, y),
    math.fmod: numbers.fmod,
    math.sqrt: _sqrt,
    math.log: _log,
    math.isfinite: lambda machine, x: settle(machine.graph.within(numbers.as_float(machine, x), *numbers.FINITE)),
    math.isnan: _model(number_models.is_nan),
    math.isinf: _model(number_models.is_infinite),
    math.radians: _model(number_models.radians),
    math.degrees: _model(number_models.degrees),
    math.hypot: _model(number_models.hypot),
    number_models.nearest: partial(_on_floats, Op.NEAREST),
    product_error: partial(_on_floats, Op.PRODUCT_ERROR),
    ops.refined: partial(_on_floats, Op.REFINED),
    ops.is_tie: partial(_on_floats, Op.IS_TIE),
    arithmetic.f32: lambda machine, x: _on_floats(Op.F32, machine, x),
    arithmetic.float_bits: lambda machine, x: _on_floats(Op.PATTERN, machine, x),
}


def check_arguments(intrinsic: Callable[..., object], args: Sequence[Value], keywords: dict[str, Value]) -> None:
    """Refuse a call whose arguments the intrinsic does not take. An intrinsic may know only a call's usual forms."""
    try:
        _signature(intrinsic).bind(*args, **keywords)
    except TypeError:
        raise Unsupported("this call with these arguments", "call it in its usual form") from None


def check_keywords(function: Callable[..., object], args: Sequence[Value], keywords: dict[str, Value]) -> None:
    """Refuse keywords that the real function does not take, although its model has parameters of those names."""
    if keywords:
        with suppress(ValueError):  # it has no signature
            check_arguments(function, args, keywords)


_signature = cache(inspect.signature)
