"""The *primitives*: functions that models call, and that the compiler itself implements.

`models.primitives` declares and describes each. `PRIMITIVES`, at the end of this file, maps it to a function that takes
the machine and then the primitive's arguments. A new primitive needs an entry in both places.
"""

from collections.abc import Callable
from functools import partial
from typing import NoReturn

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.cases import MAX_TEXT_CASES, are_few, by_cases
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Condition, Value, Whole, is_concrete, settle, settle_condition
from reroll.compiler.frontend.core.values import Generating, Items, Ref, Union, class_of, is_model, model_class
from reroll.compiler.frontend.models import primitives, sort_models
from reroll.compiler.frontend.operations import (
    any_order,
    fields,
    hashing,
    item_notes,
    iteration,
    keys,
    list_bounds,
    lists,
    numbers,
    operators,
    rings,
    sequences,
    shapes,
    sharing,
    short_sorts,
    subscripts,
    tables,
    text,
)
from reroll.compiler.frontend.reading.data_model import check_plain_class, has_operators, is_generated, special_methods
from reroll.compiler.ir.blocks import Access, Hint, Sequel
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import MAX_ITEMS, POINTER, Leaf, join, leaves

_HINT = Leaf("int", 0, MAX_ITEMS)  # a number that lasts from seed to seed, and only guides a table's first size or form
_HINT_BYTES = 4
# Deeper keys are not called plain, and so are sorted the slow way. Each level takes code, and each list a loop.
_MAX_KEY_DEPTH = 4
_MAX_LIST_DEPTH = 1


def pythons_hash(machine: Machine, key: Value) -> Value:
    return hashing.hash_of(machine, key, is_pythons=True)


def blank_object(machine: Machine, cls: Value) -> Ref:
    """`object.__new__`: return an object whose `__init__` has not run."""
    if not isinstance(cls, type):
        raise Unsupported("object.__new__ of a class that depends on the seed", "call the class")
    check_plain_class(cls)
    return fields.new_object(machine, cls, is_blank=True)


def _user_object(value: Value) -> Ref:
    """Return the value if it is an object of one of the user's classes, and refuse any other."""
    if not isinstance(value, Ref) or is_model(value.heap.cls) or lists.is_list(value):
        raise Unsupported(f"the attributes of this {class_of(value).__name__} as a whole", "name each attribute")
    return value


def _shallow_copy(machine: Machine, value: Value) -> Ref:
    twin = fields.shallow_copy(machine, _user_object(value))
    rings.unshare(machine, twin)
    return twin


def _attributes(machine: Machine, value: Value) -> Items:
    """Return the name and the value of each attribute that the object has."""
    ref = _user_object(value)

    def visit_if_set(name: str, visit: iteration.Visit) -> None:
        unset = object()
        machine.block(unset, lambda: visit((name, rings.get(machine, ref, name, partial(machine.jump, unset)))))

    def go_through(visit: iteration.Visit) -> None:
        for name in fields.names(machine, ref):
            machine.at(name, partial(visit_if_set, name, visit))

    return Items(go_through)


def _adding_to_set(machine: Machine, table: Ref, item: Value, function: Value) -> Value:
    """Call the model that adds the item to the set, with an item note if that is sure to be true.

    A set that has 1 keeps it when 1.0 is added. So the item is noted only if its type has no such pairs.
    """
    add = partial(machine.call, function, table, item)
    if keys.are_distinct(machine, layout.type_of(machine, item)):
        return item_notes.note_addition(machine, table, item, add)
    return add()


def _is_plain_key(machine: Machine, value: Value, depth: int = 0) -> Condition:
    """Whether comparing such sort keys runs none of the user's code and gives a total order, as a NaN would not."""
    value = machine.refined(value)
    if isinstance(value, Union):
        return machine.spread(value, partial(_is_plain_key, machine, depth=depth))
    cls = class_of(value)
    has_own_order = special_methods(cls) & {"__lt__", "__gt__", "__eq__"} or sequences.special(value, "__lt__")
    if depth > _MAX_KEY_DEPTH or has_own_order:
        return False
    if issubclass(cls, float):
        return operators.truth(machine, operators.compare(machine, "eq", value, value))
    if is_generated(cls, "__lt__"):
        value = operators.compared_fields(machine, value, "__lt__")
    if isinstance(value, tuple):
        parts = (
            machine.at(position, partial(_is_plain_key, machine, part, depth + 1))
            for position, part in enumerate(value)
        )
        return settle_condition(machine.graph.all(*map(machine.graph.node, parts)))
    if issubclass(cls, list | tuple):
        return depth <= _MAX_LIST_DEPTH and machine.call(sort_models.are_plain, value)
    return not issubclass(cls, set | frozenset)


def _hint_at(machine: Machine, table: Ref, name: str) -> tuple[Node, Access]:
    """Return the address of a hint, and how to access it."""
    pointer = machine.node(Op.HINT, (), Hint(table.heap, name), POINTER)
    return pointer, Access(_HINT, table.heap, ".hint", 0, _HINT_BYTES)


def _hint(machine: Machine, table: Ref, name: str) -> Node:
    pointer, access = _hint_at(machine, table, name)
    return machine.step(Op.LOAD, (pointer, 0), access, _HINT)


def _set_hint(machine: Machine, table: Ref, name: str, number: Whole) -> None:
    pointer, access = _hint_at(machine, table, name)
    machine.step(Op.STORE, (pointer, 0, lists.as_size(machine, number)), access)


def _trusted(machine: Machine, number: Whole, lo: int, hi: int) -> Value:
    return settle(machine.assume(machine.graph.node(number), lo, hi))


def _require(sequel: Sequel, machine: Machine, condition: Value) -> None:
    machine.require(operators.truth(machine, condition), sequel=sequel)


def _select(machine: Machine, condition: Value, yes: Value, no: Value) -> Value:
    """Choose between two values, with no branch if they are made of numbers."""
    type_ = join(layout.type_of(machine, yes), layout.type_of(machine, no))
    condition = operators.truth(machine, condition)
    if type_ and isinstance(condition, Node) and POINTER not in leaves(type_):
        pairs = zip(layout.flatten(machine, yes, type_), layout.flatten(machine, no, type_), strict=True)
        selected = [machine.graph.op(Op.SELECT, condition, a, b) for a, b in pairs]
        if not any(node.is_const for node in selected):  # a value holds a constant as a number, never as a node
            return layout.assemble(machine, type_, iter(selected))
    return machine.branch(condition, lambda: yes, lambda: no)


def _extreme_of_ints(machine: Machine, name: str, a: Whole, b: Whole) -> Value:
    return settle(machine.graph.op(Op(name), a, b))


def _from_bits(machine: Machine, op: str, bits: Whole) -> Value:
    return settle(machine.graph.op(Op(op), bits))


def _constant(machine: Machine, function: Callable[..., object], *args: Value) -> Value:
    if not are_few(machine, args):
        raise Unsupported("a format or an option that depends on the seed", "make it a constant")
    if function is id:
        sharing.make_own(machine, args[0])
    return by_cases(machine, function, *args)


def _refuse(machine: Machine, what: str, hint: str) -> NoReturn:
    raise Unsupported(what, hint)


def _is_plain_object(machine: Machine, value: Value) -> bool:
    """Whether the value is an object of the user's that `copy` would copy attribute by attribute."""
    hooks = ("__copy__", "__deepcopy__", "__getstate__", "__setstate__", "__reduce__", "__reduce_ex__")
    is_hooked = has_operators(class_of(value)) and any(sequences.special(value, name) for name in hooks)
    return isinstance(value, Ref) and not is_model(model_class(value)) and not lists.is_list(value) and not is_hooked


PRIMITIVES: dict[object, Callable[..., Value]] = {
    primitives.peek: sequences.item_at,
    primitives.poke: lists.poke,
    primitives.fill: lists.fill,
    primitives.blank_list: lists.blank_list,
    primitives.code_list: lists.code_list,
    primitives.new_block: lists.new_block,
    primitives.zeroed_block: lists.zeroed_block,
    primitives.append: lists.append,
    primitives.adding: _adding_to_set,
    primitives.notes_walks: item_notes.notes_walks,
    primitives.resize: lists.resize,
    primitives.lengthen: lists.lengthen,
    primitives.note_most_rounds: list_bounds.note_most_rounds,
    primitives.shorten: lists.shorten,
    primitives.copy_items: lists.copy_items,
    primitives.freeze: lists.freeze,
    primitives.as_size: lists.as_size,
    primitives.trusted: _trusted,
    primitives.require_room: partial(_require, Sequel.MORE_ROOM),
    primitives.require_exact: partial(_require, Sequel.OTHER_FLOAT),
    primitives.select: _select,
    primitives.index_of: sequences.as_index,
    primitives.checked_index: sequences.checked_index,
    primitives.slice_bounds: sequences.slice_bounds,
    primitives.codes: iteration.codes_of,
    primitives.is_indexable: iteration.is_indexable,
    primitives.constant_items: iteration.constant_items,
    primitives.unrolled: iteration.unrolled,
    primitives.position_among: subscripts.position_among,
    primitives.concatenate: lambda machine, cls, *pieces: text.concatenate(machine, pieces, cls),
    primitives.same: operators.same_item,
    primitives.is_plain_key: _is_plain_key,
    primitives.places_for: short_sorts.places_for,
    primitives.sort_short: short_sorts.sort_short,
    primitives.is_shared: lambda machine, value: machine.spread(value, sequences.is_constant),
    primitives.is_plain_object: lambda machine, value: machine.spread(value, partial(_is_plain_object, machine)),
    primitives.has_special: lambda machine, value, name: machine.spread(
        value, lambda each: bool(sequences.special(each, name))
    ),
    primitives.for_member: lambda machine, function, value, *args: machine.spread(
        value, lambda each: machine.call(function, each, *args)
    ),
    primitives.uncaught: lambda machine, *call: machine.uncaught(BaseException, partial(machine.call, *call)),
    primitives.solid: lambda machine, value: machine.solid(value),
    primitives.is_fresh_generator: lambda machine, value: isinstance(value, Generating),
    primitives.are_few: lambda machine, *values: are_few(machine, tuple(map(machine.refined, values)), MAX_TEXT_CASES),
    primitives.constant: _constant,
    primitives.is_constant: lambda machine, value: is_concrete(value),
    primitives.in_lanes: lambda machine: machine.analysis.for_lanes,
    primitives.refuse: _refuse,
    primitives.extreme_of_ints: _extreme_of_ints,
    primitives.convert: _from_bits,
    primitives.to_float: lambda machine, value: machine.spread(
        value, lambda each: settle(numbers.as_float(machine, each))
    ),
    primitives.attributes: _attributes,
    primitives.shallow_copy: _shallow_copy,
    primitives.address: lambda machine, value: machine.node(Op.ADDRESS, (value.pointer,), None, layout.ADDRESS),
    primitives.quick_hash: hashing.hash_of,
    primitives.pythons_hash: pythons_hash,
    primitives.form: tables.form,
    primitives.larger_form: tables.larger_form,
    primitives.note_walk: tables.note_walk,
    primitives.has_flags: tables.has_flags,
    primitives.lists_keys: tables.lists_keys,
    primitives.bit_at: tables.bit_at,
    primitives.if_found: tables.if_found,
    primitives.rule_out: tables.rule_out,
    primitives.describe: tables.describe,
    primitives.key_count: tables.key_count,
    primitives.key_code: tables.key_code,
    primitives.key_with_code: tables.key_with_code,
    primitives.admit_key: tables.admit_key,
    primitives.is_order_seen: tables.is_order_seen,
    primitives.is_ascending: tables.is_ascending,
    primitives.see_order: tables.see_order,
    primitives.are_codes_in_order: tables.are_codes_in_order,
    primitives.zero_values: tables.zero_values,
    primitives.are_values_zeroed: tables.are_values_zeroed,
    primitives.widen_field: tables.widen_field,
    primitives.shares_keys: tables.shares_keys,
    primitives.constant_words: tables.constant_words,
    primitives.window_size: tables.window_size,
    primitives.window_code: tables.window_code,
    primitives.move_window: tables.move_window,
    primitives.take_shape: shapes.take_shape,
    primitives.most_keys: shapes.most_keys,
    primitives.position_in_shape: shapes.position_in_shape,
    primitives.always_has: shapes.always_has,
    primitives.any_order: any_order.any_order,
    primitives.is_unchanged_since: any_order.is_unchanged_since,
    primitives.update_by: any_order.update_by,
    primitives.note_extreme: any_order.note_extreme,
    primitives.note_sorted: any_order.note_sorted,
    primitives.in_one_loop: iteration.in_one_loop,
    primitives.hint: _hint,
    primitives.set_hint: _set_hint,
}
