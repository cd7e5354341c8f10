"""`item in container`, and getting, setting and deleting `container[key]`.

A container with special methods in Python, which takes in the models of dicts and sets, has those called. Sequences go
to `sequences` and `lists`. A constant container becomes a look-up table where the key has few enough cases.

For a constant dict, `_constant_item` has two ways. A key with few cases, such as a roll from 1 to 20, indexes a table
of the values directly. Any other first finds its position among the keys (`position_among`), by a table or by a search,
and that position picks the value. Floats are never tabulated as keys, since whether a NaN is found depends on its
identity. A constant container belongs to all seeds, so a change to one is refused.
"""

import math
import operator
from collections import defaultdict
from collections.abc import KeysView, Mapping
from enum import EnumType
from functools import partial
from typing import NoReturn

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core.cases import (
    MAX_TABLE_ITEMS,
    are_few,
    are_inert,
    by_cases,
    for_each_option,
    natively,
    pick,
)
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Condition, Value, Whole, is_concrete, rebuild, settle
from reroll.compiler.frontend.core.values import Choice, Ref, SharedChange, Union, class_of
from reroll.compiler.frontend.models import primitives, sequence_models, text_models
from reroll.compiler.frontend.operations import lists, operators, records, sharing
from reroll.compiler.frontend.operations.sequences import (
    as_number,
    checked_index,
    get_slice,
    is_constant,
    is_sequence,
    item_at,
    length,
    range_parts,
    special,
)
from reroll.compiler.frontend.reading.data_model import COLLECTIONS
from reroll.compiler.ir.node import Node

_FEW_KEYS = 4  # comparing with each of these is quicker than a table
_MAX_KEY_TABLE = 2**16  # cases of a key whose positions are tabulated; with more, the keys are searched
_MAX_DIRECT_KEYS = 512  # for a table of the values themselves; that takes in the degrees of a circle


def contains(machine: Machine, container: Value, item: Value) -> Condition:
    if isinstance(container, Union):
        return machine.spread(container, lambda member: contains(machine, member, item))
    if method := special(container, "__contains__"):
        return operators.truth(machine, machine.call(method, container, item))
    if isinstance(item, Union):
        return machine.spread(item, partial(contains, machine, container))
    return operators.truth(machine, _built_in_contains(machine, container, item))


def _built_in_contains(machine: Machine, container: Value, item: Value) -> Value:
    cls = class_of(container)
    if cls is range and class_of(item) in (int, bool):
        return machine.call(
            sequence_models.in_range, *range_parts(machine, container), length(machine, container), item
        )
    if issubclass(cls, str | bytes | bytearray):
        if are_few(machine, (container, item)):
            return by_cases(machine, operator.contains, container, item)
        return machine.call(text_models.contains, container, item)
    if is_constant(container) and not special(container, "__iter__"):
        if is_constant(item) and class_of(item) is not float and are_few(machine, (container, item)):
            return by_cases(machine, operator.contains, container, item)
        if not issubclass(cls, (*COLLECTIONS, KeysView)) and not is_concrete(item):
            raise Unsupported(f"`in` on a {cls.__name__}", "use a list, a set or a dict")
        if isinstance(container, Choice) and not is_sequence(container):
            return for_each_option(machine, container, lambda option: contains(machine, option, item))
        if not isinstance(container, Choice):
            return operators.compare_numbers(machine, "ge", position_among(machine, container, item), 0)
    return machine.call(sequence_models.holds, container, item)


def position_among(machine: Machine, collection: Value, key: Value) -> Whole:
    """Return where the key first stands in a constant collection, or -1."""
    if isinstance(key, Union):
        return machine.spread(key, partial(position_among, machine, collection))
    keys: tuple[Value, ...] = natively(machine, tuple, collection)

    if isinstance(collection, Mapping | set | frozenset):
        machine.call(primitives.quick_hash, key)  # for the error, if it has none
    if (len(keys) > _FEW_KEYS or isinstance(key, Choice)) and are_inert(machine, (keys,)):
        boxed = _within_box(machine, keys, key)
        if boxed is not None and are_few(machine, (boxed,), _MAX_KEY_TABLE):
            tabulated: Whole = by_cases(machine, natively(machine, _Positions, keys), boxed)
            return tabulated
    searched: Whole = machine.call(sequence_models.find, keys, key)
    return searched


class _Positions:
    """A function for `by_cases`, which returns where a key first stands among the keys, or -1."""

    def __init__(self, keys: tuple[Value, ...]) -> None:
        self._keys = keys
        try:
            # Going backwards lets the first of several equal keys overwrite the others.
            self._positions = {key: position for position, key in reversed(list(enumerate(keys)))}
        except TypeError:  # some key has no hash
            self._positions = {}

    def __call__(self, key: Value) -> int:
        if key != key:  # whether a NaN is found depends on its identity
            raise NotImplementedError
        if self._positions and type(key).__hash__ is not None:
            return self._positions.get(key, -1)
        return self._keys.index(key) if key in self._keys else -1


def _within_box(machine: Machine, keys: tuple[Value, ...], key: Value) -> Value | None:
    """Return the key with each int clamped to just outside the range of the keys, so that it has few cases.

    With keys from 1 to 6, for example, a key is clamped to 0..7, and still finds the same one or none. Return None if
    this cannot be done, as for a float.
    """
    if isinstance(key, tuple):
        alike = [each for each in keys if isinstance(each, tuple) and len(each) == len(key)]
        parts = [
            _within_box(machine, tuple(each[position] for each in alike), part) for position, part in enumerate(key)
        ]
        return None if any(part is None for part in parts) else rebuild(key, parts)
    if isinstance(key, Node) and key.kind == "int":
        # A key of another class, such as a Fraction, could equal an int that is outside the box.
        plain = (int, bool, float, str, tuple, type(None))
        if not all(type(each) in plain or as_number(machine, each) for each in keys):
            return None
        values = [each for each in keys if isinstance(each, int | float) and -math.inf < each < math.inf] or [0]
        return settle(machine.graph.clamp(key, math.floor(min(values)) - 1, math.ceil(max(values)) + 1))
    return None if class_of(key) is float or key is None else key


def get_item(machine: Machine, container: Value, key: Value) -> Value:
    if isinstance(container, Union):
        return machine.spread(container, lambda member: get_item(machine, member, key))
    if records.is_record(container):
        return records.get(machine, container, key)
    if method := special(container, "__getitem__"):
        return machine.call(method, container, key)
    if isinstance(key, slice):
        return get_slice(machine, container, key)
    if is_sequence(container) and not (class_of(key) is tuple and is_constant(container)):
        return item_at(machine, container, checked_index(machine, container, key))
    if not is_constant(container):
        machine.misuse(container)
    return machine.spread(key, partial(_constant_item, machine, container))


def _constant_item(machine: Machine, container: Value, key: Value) -> Value:
    """Return `container[key]` for a constant container, such as a dict, an enum or one of NumPy's arrays."""
    if special(container, "__missing__"):
        raise Unsupported("a dict with its own __missing__", "use dict.get")
    if is_sequence(container) and isinstance(key, tuple) and not is_concrete(key):  # an array of several dimensions
        for index in key:
            container = get_item(machine, container, index)
        return container
    has_few_keys = are_few(machine, (key,), _MAX_DIRECT_KEYS)
    if has_few_keys and (not isinstance(container, Choice) or are_few(machine, (container.number, key))):
        return by_cases(machine, _look_up, container, key)
    if isinstance(container, Choice):
        return for_each_option(machine, container, lambda option: _constant_item(machine, option, key))
    if isinstance(container, EnumType):
        container = natively(machine, getattr, container, "__members__")
    if not isinstance(container, Mapping) or len(container) > MAX_TABLE_ITEMS:
        raise Unsupported(f"indexing a {type(container).__name__} in this way", "use a list or a dict")
    position = position_among(machine, container, key)
    error = None if hasattr(container, "__missing__") else KeyError  # with None, a missing key is left to Python
    machine.require(operators.compare_numbers(machine, "ge", position, 0), error)
    found = machine.assume(machine.graph.node(position), 0, len(container))
    return pick(machine, found, dict(enumerate(container.values())))


def _look_up(container: Mapping[Value, Value], key: Value) -> Value:
    """Return `container[key]`. Leave a NaN undecided, and so too a key that a defaultdict would add to itself."""
    if key != key or (isinstance(container, defaultdict) and key not in container):
        raise NotImplementedError
    return container[key]


def set_item(machine: Machine, container: Value, key: Value, value: Value) -> None:
    if isinstance(container, Union):
        machine.spread(container, lambda member: set_item(machine, member, key, value))
    elif records.is_record(container):
        records.put(machine, container, key, value)
    elif method := special(container, "__setitem__"):
        machine.call(method, container, key, value)
    elif not lists.is_list(container):
        _refuse_change(machine, container, "__setitem__")
    elif isinstance(key, slice):
        machine.call(sequence_models.replace_slice, container, key.start, key.stop, key.step, value)
    else:
        value = machine.solid(value)
        lists.poke(machine, container, checked_index(machine, container, key), value)


def delete_item(machine: Machine, container: Value, key: Value) -> None:
    if isinstance(container, Union):
        machine.spread(container, lambda member: delete_item(machine, member, key))
    elif records.is_record(container):
        records.give_up_on(machine, container)
    elif method := special(container, "__delitem__"):
        machine.call(method, container, key)
    elif not lists.is_list(container):
        _refuse_change(machine, container, "__delitem__")
    elif not isinstance(key, slice):
        machine.call(sequence_models.ListMethods.pop, container, key)
    elif key.step is None:
        machine.call(sequence_models.replace_slice, container, key.start, key.stop, None, ())
    else:
        raise Unsupported("deleting a slice with a step", "build a new list")


def _refuse_change(machine: Machine, container: Value, method: str) -> NoReturn:
    if not hasattr(class_of(container), method):
        machine.misuse(container)
    if isinstance(container, Ref):
        raise Unsupported(f"{method} on a {class_of(container).__name__}", "use a list or a dict")
    sharing.make_own(machine, container)
    raise SharedChange
