"""The hash of a key. There are two: a quick one for the compiler's own tables, and exactly Python's."""

import dataclasses

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.cases import are_inert, by_cases
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.frontend.core.values import Ref, Union, class_of
from reroll.compiler.frontend.models import hash_models
from reroll.compiler.frontend.operations import operators
from reroll.compiler.frontend.operations.sequences import as_index, as_number, is_constant, special
from reroll.compiler.frontend.reading.data_model import is_generated
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Leaf


def hash_of(machine: Machine, key: Value, is_pythons: bool = False) -> Value:
    """Return a hash of the key. Keys that are equal must get the same one, even across classes, as 1 and 1.0 do.

    Python's own is slower, and is needed only for `hash` and for the order of a set.
    """
    key = machine.refined(key)
    if isinstance(key, Union):
        return machine.spread(key, lambda member: hash_of(machine, member, is_pythons))
    if machine.analysis.decisions.probes_limits and isinstance(key, Node) and key.kind == "int":
        # Hide the key's range from `limit_watch`, which would take the mixing of its bits for reliance on a limit.
        key = machine.node(Op.NARROW, (key,), None, Leaf("int", -(2**63), 2**63 - 1))
    cls, models = class_of(key), hash_models.Pythons if is_pythons else hash_models.Quick
    if cls.__hash__ is None:
        machine.give_up("TypeError")
    if method := special(key, "__hash__"):
        return machine.call(models.of_result, as_index(machine, machine.call(method, key)))
    if is_pythons and is_constant(key) and are_inert(machine, (key,)):
        if not issubclass(cls, int | float):
            machine.analysis.note_hashed(machine, key)
        return by_cases(machine, _hash, key)
    if (number := as_number(machine, key)) is not None:
        return machine.call(models.of_float if class_of(number) is float else models.of_int, number)
    if issubclass(cls, str | bytes) and not is_pythons:
        if is_constant(key):
            return by_cases(machine, hash_models.text_hash, key)
        return machine.call(hash_models.text_hash, key)

    if issubclass(cls, tuple):
        return machine.call(models.of_tuple, key)
    if issubclass(cls, frozenset):
        return machine.call(models.of_frozenset, key)
    if is_generated(cls, "__hash__") and all(field.hash is None for field in dataclasses.fields(class_of(key))):
        return machine.call(models.of_tuple, operators.compared_fields(machine, key, "__hash__"))
    if cls.__eq__ is object.__eq__ or key is None:
        if is_constant(key):
            return by_cases(machine, id, key)
        if isinstance(key, Ref) and not is_pythons:
            return machine.node(Op.ADDRESS, (key.pointer,), None, layout.ADDRESS)
    if is_pythons:
        raise Unsupported(f"the order of a set of {cls.__name__}, which no seed decides", "use a list, or sort it")
    raise Unsupported(f"a {cls.__name__} as a key", "use numbers, strings or tuples")


def _hash(value: Value) -> int:
    """Return Python's hash of a constant. That of a NaN depends on its address, so it is left undecided."""
    if value != value:
        raise NotImplementedError
    return hash(value)
