"""Dicts that are used as records: each of their constant keys is a field, with a type of its own.

A display such as `{"name": name, "hp": 10}` is guessed to be a record. If the filter then does anything that a record
cannot, such as adding a key, the analysis begins again and makes every dict with those keys an ordinary one.
"""

from functools import cache, partial
from typing import NoReturn, TypeGuard

from reroll.compiler.frontend.core.cases import for_each_option
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value, is_concrete
from reroll.compiler.frontend.core.values import STANDS_FOR, Choice, Ref, class_of
from reroll.compiler.frontend.models.dict_models import Fields
from reroll.compiler.frontend.operations import fields
from reroll.compiler.ir.types import Int

# A record that is indexed by a varying key takes a branch for each key. Past this many an array is quicker, if all the
# fields are ints that are small enough to share one type of item.
_MAX_BRANCHES = 2
_SMALL_INT = 2**31


class NotARecord(Exception):
    """A dict that was taken for a record is used as no record can be. The analysis must begin again."""


@cache
def _record_class(names: tuple[str, ...]) -> type:
    cls = type("dict", (Fields,), {"names": names, "__module__": __name__})
    STANDS_FOR[cls] = dict
    return cls


def _field(key: str) -> str:
    """Return the name of a key's field. No attribute can begin with "=", so it cannot clash with the model's own."""
    return "=" + key


def is_record(value: Value) -> TypeGuard[Ref]:
    return isinstance(value, Ref) and issubclass(value.heap.cls, Fields)


def looks_like_one(machine: Machine, keys: tuple[Value, ...], values: tuple[Value, ...]) -> bool:
    """Whether a dict display is likely a record.

    A display with the same value for every key is more likely a table of counts.
    """
    are_names = all(type(key) is str for key in keys) and len(set(keys)) == len(keys)
    if not are_names or len(keys) < 2:  # a dict with one key will probably get more
        return False
    are_all_alike = is_concrete(values) and len(set(map(machine.analysis.pool.key, values))) == 1
    return not are_all_alike


def make(machine: Machine, keys: tuple[Value, ...], values: tuple[Value, ...]) -> Ref | None:
    """Make a dict of constant string keys as a record. Return None if an earlier analysis has ruled that out."""
    names = tuple(map(str, keys))
    if names in machine.analysis.decisions.plain_dicts:
        return None
    record = fields.new_object(machine, _record_class(names))
    machine.represent(f"the dict is a record of {len(names)} fields")
    for name, value in zip(names, values, strict=True):
        fields.put(machine, record, _field(name), value)
    return record


def keys_of(record: Ref) -> tuple[str, ...]:
    names: tuple[str, ...] = vars(record.heap.cls)["names"]
    return names


def give_up_on(machine: Machine, record: Ref) -> NoReturn:
    """Begin the analysis again, with an ordinary dict in place of this record."""
    machine.analysis.decisions.plain_dicts.add(keys_of(record))
    raise NotARecord


def _give_up_if_array_is_better(machine: Machine, record: Ref, key: Choice) -> None:
    types = [record.heap.slot(_field(name)).read(machine.unit) for name in keys_of(record)]
    are_small_ints = all(isinstance(each, Int) and each.magnitude < _SMALL_INT for each in types)
    if are_small_ints and len(key.options()) > _MAX_BRANCHES:
        give_up_on(machine, record)


def get(machine: Machine, record: Ref, key: Value) -> Value:
    if isinstance(key, Choice) and class_of(key) is str:
        _give_up_if_array_is_better(machine, record, key)
        return for_each_option(machine, key, partial(get, machine, record))
    if type(key) is not str:
        give_up_on(machine, record)
    return fields.get(machine, record, _field(key), partial(machine.throw, KeyError))


def put(machine: Machine, record: Ref, key: Value, value: Value) -> None:
    if isinstance(key, Choice) and class_of(key) is str:
        _give_up_if_array_is_better(machine, record, key)
        for_each_option(machine, key, partial(put, machine, record, value=machine.solid(value)))
    elif type(key) is str and key in keys_of(record):
        fields.put(machine, record, _field(key), value)
    else:
        give_up_on(machine, record)
