"""Calling a function under `functools.cache` or `lru_cache`, which is compiled as if it had no cache.

That is right as long as no hit in the cache could be noticed. So the function must take and give no mutable object, and
must never be called with two keys that are equal and yet differ: 1 and 1.0 (see `reading.cache_keys`), or 0.0 and -0.0.
"""

import dataclasses
import math
from functools import partial

from reroll.compiler.errors import Unpredictable, Unsupported
from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.cases import are_few
from reroll.compiler.frontend.core.frames import Mode
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value, is_concrete
from reroll.compiler.frontend.core.values import Record, Seq, Union, class_of, members_of, possible_constants
from reroll.compiler.frontend.reading.data_model import CachedFunction
from reroll.compiler.ir import witness
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Atoms, Float, Pointer, Type, within

_SIGNED_ZERO = "a cached function is given a zero that may be -0.0"


def call(
    machine: Machine, function: "CachedFunction[object]", args: tuple[Value, ...], keywords: dict[str, Value]
) -> Value:
    """Call a cached function: in CPython now, if its arguments are constants, and otherwise as the function it wraps.

    A hit in the real cache runs none of the function's lines, so their evidence is unreliable.
    """
    machine.analysis.decisions.cache_keys.check(function, args, keywords, partial(_forms, machine))
    given = (*args, *keywords.values())
    _exclude_negative_zero(machine, given)
    if is_concrete(given) and are_few(machine, given):
        try:
            return machine.analysis.observed(partial(function, *args, **keywords))
        except Unpredictable:
            function.cache_clear()  # or the next analysis would find the result there
            raise
        except (Exception, witness.TooLong):
            pass  # so it is compiled
    result = machine.in_mode(Mode.UNRELIABLE, partial(machine.call, function.__wrapped__, *args, **keywords))
    shared = layout.type_of(machine, machine.solid((result, *given)))
    if any(isinstance(part, Pointer) for part in within(shared)):
        raise Unsupported("a cached function that takes or gives objects, which seeds share", "remove the cache")
    return result


def _forms(machine: Machine, value: Value) -> list[tuple[type, Value]]:
    """Return the members of a union, or any other value alone, each with its class. This is a `cache_keys.Forms`."""
    return [(class_of(member), member) for member in members_of(machine.refined(value))]


def _exclude_negative_zero(machine: Machine, key: Value) -> None:
    """Leave the seed undecided if the key has a zero that may be -0.0.

    That takes in 0.0 itself wherever another seed could pass -0.0, since Python's answer then depends on its cache.
    """
    if isinstance(key, Node):
        if key.kind == "float" and _may_be_negative_zero(key):
            machine.require(machine.graph.op(Op.NOT, machine.graph.op(Op.EQ, key, 0.0)), what=_SIGNED_ZERO)
    elif isinstance(key, tuple | Record):
        for part in key.parts if isinstance(key, Record) else key:
            _exclude_negative_zero(machine, part)
    elif isinstance(key, Union):
        machine.spread(key, partial(_exclude_negative_zero, machine))
    elif isinstance(key, Seq):
        if any(map(_may_hold_zero, within(key.item))):
            raise Unsupported("a cached function of a tuple of floats whose length varies", "remove the cache")
    elif any(map(_has_negative_zero, possible_constants(key))):
        machine.give_up(_SIGNED_ZERO)


def _may_be_negative_zero(node: Node) -> bool:
    if node.is_const:
        return _has_negative_zero(node.detail)
    if node.lo > 0 or node.hi < 0 or node.op in (Op.FLOAT, Op.ABS):
        return False
    if node.op in (Op.MUL, Op.FDIV):  # the sign is that of the operands, as in `roll / 2`
        return any(arg.lo < 0 or _may_be_negative_zero(arg) for arg in node.args)
    return True


def _may_hold_zero(type_: Type) -> bool:
    if isinstance(type_, Atoms):
        return any(_has_negative_zero(atom.value) for atom in type_.options)
    return isinstance(type_, Float) and type_.lo <= 0 <= type_.hi


def _has_negative_zero(constant: Value) -> bool:
    """Whether -0.0 is among the parts by which a hashable constant is compared."""
    if isinstance(constant, float):
        return constant == 0 and math.copysign(1, constant) < 0
    if isinstance(constant, tuple | frozenset):
        return any(map(_has_negative_zero, constant))
    if dataclasses.is_dataclass(constant) and type(constant).__eq__ is not object.__eq__:
        names = (field.name for field in dataclasses.fields(constant) if field.compare)
        return any(_has_negative_zero(getattr(constant, name, None)) for name in names)
    return False
