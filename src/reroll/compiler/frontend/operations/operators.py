"""Python's arithmetic and comparisons on any value. An operation's `name` is that of its function in `operator`.

Each operation first splits a union into its members. Plain numbers then go to `numbers`, and a few constants are worked
out by CPython. An object's own special methods are called as Python would call them, and containers go to models.

The entries are `truth`, `unary`, `binary`, `in_place`, `compare`, `same_item` and `identical`. To give a built-in
container another operator, write a model and add a case to `_binary_on_containers` or `_compare_structures`. A model's
own class needs only the special method. Whatever no case takes is refused, which is always safe.

`==` between unrelated values is decided by their *families* (`_family`). A list never equals a tuple, so that is False
with no code. But 1 may equal 1.0, and a set a frozenset, so each of those pairs is one family.
"""

import dataclasses
import operator
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from enum import Enum
from functools import partial
from types import FunctionType, MethodType, NoneType, UnionType
from typing import TypeGuard, TypeVar

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.cases import MAX_CASES, are_few, by_cases, natively
from reroll.compiler.frontend.core.facts import Facts
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Condition, Number, Value, Whole, is_concrete, settle, settle_condition
from reroll.compiler.frontend.core.values import (
    Choice,
    Record,
    Ref,
    SharedChange,
    Union,
    class_of,
    is_model,
    model_class,
)
from reroll.compiler.frontend.models import (
    counter_models,
    dict_models,
    integer_models,
    numpy_models,
    object_models,
    primitives,
    sequence_models,
    set_models,
)
from reroll.compiler.frontend.operations import lists, numbers, sharing, text
from reroll.compiler.frontend.operations.sequences import (
    as_index,
    as_number,
    is_constant,
    is_sequence,
    item_at,
    length,
    special,
)
from reroll.compiler.frontend.reading.data_model import (
    definer,
    has_identity,
    is_generated,
    is_immutable,
    member_of,
    special_methods,
)
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_SETS = (set, frozenset)
# Objects from two of these families of classes are never equal, and have no order.
_Family = type | UnionType
_FAMILIES: tuple[_Family, ...] = (int | float, str, bytes | bytearray, tuple, list, set | frozenset, dict, range, deque)

_MAX_POWERS = 256  # cases of `a ** b` that are tabulated; more are computed
_MAX_REPEATED = 64  # parts of a repeated tuple that are kept apart, or cases of a repeated string that are tabulated
_MAX_CONSTANT_TUPLE = 2**20  # items of a repeated constant tuple, which the compiler must hold itself
_HASH_BITS = 31  # a mask or a modulus wider than this is taken for that of a hash

Result = TypeVar("Result")


def _on_members(machine: Machine, function: Callable[[Value, Value], Result], a: Value, b: Value) -> Result:
    """Apply the function to each pair of members, where either operand is a union."""
    return machine.spread(a, lambda first: machine.spread(b, lambda second: function(first, second)))


def truth(machine: Machine, value: Value) -> Condition:
    """Return `bool(value)`."""
    if isinstance(value, Node):
        return value if value.kind == "bool" else truth(machine, compare(machine, "ne", value, 0))
    if isinstance(value, Union):
        return machine.spread(value, partial(truth, machine))
    if method := special(value, "__bool__"):
        result = machine.call(method, value)
        machine.require(class_of(result) is bool)
        return truth(machine, result)
    if special(value, "__len__") or (is_sequence(value) and not is_constant(value)):
        return truth(machine, length(machine, value))
    condition: Condition = by_cases(machine, bool, value) if is_constant(value) else True
    return condition


def negate(machine: Machine, value: Value) -> Condition:
    condition = truth(machine, value)
    return machine.graph.op(Op.NOT, condition) if isinstance(condition, Node) else not condition


def unary(machine: Machine, name: str, value: Value) -> Value:
    if isinstance(value, Union):
        return machine.spread(value, partial(unary, machine, name))
    if isinstance(value, Node):
        return numbers.unary(machine, name, value)
    if method := special(value, f"__{name}__"):
        return machine.call(method, value)
    return _constant_result(machine, getattr(operator, name), value)


def _constant_result(machine: Machine, function: Callable[..., object], *operands: Value) -> Value:
    """Let CPython work out an operation for which there is no other way, or refuse it if it has too many cases."""
    if not are_few(machine, operands):
        # Every operator that numbers, strings, lists and tuples have has been tried, so this is likely a TypeError.
        # The other containers have operators that are not modelled, and the refusal tells the user so.
        if all(_family(each) is not None for each in operands) and not any(map(_is_container, operands)):
            machine.misuse(*operands)
        kinds = " and a ".join(class_of(each).__name__ for each in operands)
        raise Unsupported(f"`{function.__name__.strip('_')}` on a {kinds}", "use plain numbers, lists and tuples")
    return by_cases(machine, function, *operands)


def _is_container(value: Value) -> bool:
    return issubclass(class_of(value), dict | set | frozenset | deque | bytes | bytearray)


def binary(machine: Machine, name: str, a: Value, b: Value) -> Value:
    if isinstance(a, Union) or isinstance(b, Union):
        return _on_members(machine, partial(binary, machine, name), a, b)
    if not (_is_number(a) and _is_number(b)):
        return _binary_on_objects(machine, name, a, b)
    if name == "matmul" or not (isinstance(a, Node) or isinstance(b, Node)):
        return _constant_result(machine, getattr(operator, name), a, b)
    if name == "pow" and isinstance(b, Node):
        if are_few(machine, (a, b), _MAX_POWERS):
            return by_cases(machine, operator.pow, a, b)
        if "float" not in (machine.graph.node(a).kind, b.kind):
            return machine.call(integer_models.power, a, b)
    result = numbers.binary(machine, name, a, b)
    if result is a and isinstance(a, Node) and name in ("and_", "mod") and type(b) is int and b >> _HASH_BITS:
        # The mask or modulus changes nothing in the range so far. But the number may be a hash whose type is still
        # growing, and giving it the whole range now saves it from being held at a counter's limit.
        largest = b - 1 if name == "mod" else b
        return layout.with_full_range_if_open(machine, a, largest)
    return result


def _is_number(value: Value) -> TypeGuard[Number]:
    """Whether the value is a number of exactly a built-in class, and not an enum's member or one of NumPy's."""
    return type(value) in (Node, int, float, bool)


def _modelled(machine: Machine, value: Value) -> Value:
    """Return one of NumPy's scalars as its model, and any other value as it is."""
    cls = model_class(value)
    if cls.__module__ != "numpy" or cls.__name__ not in numpy_models.MODELS:
        return value
    model, plain = numpy_models.MODELS[cls.__name__]
    numpy_models.stand_for(cls)
    return Record(model, (by_cases(machine, plain, value),))


def _binary_on_objects(machine: Machine, name: str, a: Value, b: Value) -> Value:
    if not (is_constant(a) and is_constant(b)):
        a, b = _modelled(machine, a), _modelled(machine, b)
    stem = name.rstrip("_")
    forward, reflected = special(a, f"__{stem}__"), special(b, f"__r{stem}__")
    if forward or reflected:
        if class_of(a) is class_of(b):  # Python then never tries the reflected method
            reflected = None
        return _call_operator(machine, name, a, forward, b, reflected)
    x, y = as_number(machine, a), as_number(machine, b)
    if x is not None and y is not None:
        return binary(machine, name, x, y)
    if name == "mul" and (x is None) != (y is None):  # just one is a number, as in `[0] * 9` or `9 * [0]`
        items, times = (a, y) if x is None else (b, x)
        if issubclass(class_of(items), list | tuple | str | bytes | bytearray):
            return _repeat(machine, items, as_index(machine, times))
    return _binary_on_containers(machine, name, a, b)


def _binary_on_containers(machine: Machine, name: str, a: Value, b: Value) -> Value:
    first, second = class_of(a), class_of(b)
    if issubclass(first, str | bytes | bytearray) and name in ("add", "mod"):
        return text.add(machine, a, b) if name == "add" else text.interpolate(machine, a, b)
    if name == "add" and isinstance(a, tuple) and isinstance(b, tuple):
        return (*a, *b)
    if name == "add" and any(issubclass(first, cls) and issubclass(second, cls) for cls in (list, tuple)):
        return machine.call(sequence_models.concatenate, a, b)
    if issubclass(first, _SETS) and issubclass(second, _SETS) and name in set_models.OPERATORS:
        return machine.call(set_models.OPERATORS[name], a, b)
    if first is second is Counter and name in ("add", "sub"):  # a real Counter, made outside the filter
        return machine.call(counter_models.Counter.combined, a, b, 1 if name == "add" else -1)
    if {first, second} <= {dict, defaultdict} and name == "or_":
        return machine.call(dict_models.merged, a, b)
    return _constant_result(machine, getattr(operator, name), a, b)


def _repeat(machine: Machine, items: Value, times: Whole) -> Value:
    """Return `items * times`, for a sequence."""
    if isinstance(items, tuple) and isinstance(times, int):
        size = len(items) * times
        if size <= _MAX_REPEATED or is_concrete(items):
            if size > _MAX_CONSTANT_TUPLE:
                machine.give_up("a tuple is too long")
            return tuple(items) * times
    if class_of(items) in (str, bytes) and are_few(machine, (items, times), _MAX_REPEATED):
        return by_cases(machine, operator.mul, items, times)
    return machine.call(sequence_models.repeated, items, times)


def _call_operator(
    machine: Machine, name: str, a: Value, forward: FunctionType | None, b: Value, reflected: FunctionType | None
) -> Value:
    """Call an operator that the program defines: `forward` is a's method, and `reflected` is b's, such as `__radd__`.

    Python tries b's first if its class is a subclass of a's. That is modelled only for comparisons.
    """
    is_subclass = class_of(b) is not class_of(a) and issubclass(class_of(b), class_of(a))
    if is_subclass and reflected and name in _MIRRORED:
        return machine.call(object_models.compare, reflected, b, forward, a, name)
    reflected_goes_first = is_subclass and reflected and not is_model(reflected)
    built_in_may_answer = not forward and not _defers(a, b, name)
    if reflected_goes_first or built_in_may_answer:
        raise Unsupported(f"`{name.strip('_')}` between these two classes", "call a plain method instead")
    if name in _MIRRORED:
        return machine.call(object_models.compare, forward, a, reflected, b, name)
    return machine.call(object_models.operate, forward, a, reflected, b)


def _defers(a: Value, b: Value, name: str) -> bool:
    """Whether the built-in operator of `a` returns NotImplemented for `b`, so that Python goes on to b's own method.

    `3 * vector` defers, since an int knows no vectors. `"%s" % vector` does not, and nor does `(1, 2) + point` for a
    subclass of tuple, since the built-in operator takes those itself.
    """
    if issubclass(class_of(a), str | bytes) and name == "mod":
        return False
    return isinstance(b, Ref | Record) or _family(a) != _family(b) or _family(a) is object


def in_place(machine: Machine, name: str, a: Value, b: Value) -> Value:
    """Return the new value of `a` after an augmented assignment, such as `a += b`."""
    if isinstance(a, Union):
        return machine.spread(a, lambda member: in_place(machine, name, member, b))
    if isinstance(a, Node | int | float):
        return binary(machine, name, a, b)
    method = f"__i{name.rstrip('_')}__"
    if lists.is_list(a) and name in ("add", "mul"):
        return machine.call(getattr(sequence_models.ListMethods, method), a, b)
    if function := special(a, method):
        result = machine.call(function, a, b)
        machine.require(negate(machine, identical(machine, result, NotImplemented)))
        return result
    if hasattr(class_of(a), method):
        sharing.make_own(machine, a)
        raise SharedChange if is_constant(a) else Unsupported(f"`{method}` on a {class_of(a).__name__}", "use a method")
    return binary(machine, name, a, b)


def compare(machine: Machine, name: str, a: Value, b: Value) -> Value:
    """Return the result of a comparison. A method of the user's may make that any value, so pass it to `truth`."""
    if isinstance(a, Union) or isinstance(b, Union):
        return _on_members(machine, partial(compare, machine, name), a, b)
    if _is_number(a) and _is_number(b):
        return compare_numbers(machine, name, a, b)
    if not (is_constant(a) and is_constant(b)):
        a, b = _modelled(machine, a), _modelled(machine, b)
    forward, reflected = _comparison(a, name), _comparison(b, _MIRRORED[name])
    if forward or reflected:
        return _call_operator(machine, name, a, forward, b, reflected)
    if name == "ne":
        return negate(machine, compare(machine, "eq", a, b))
    if name == "eq" and _are_compared_as_atoms(a, b):
        return _same_atom(machine, a, b)
    if is_constant(a) and is_constant(b) and are_few(machine, (a, b), MAX_CASES):
        return by_cases(machine, getattr(operator, name), a, b)
    x, y = as_number(machine, a), as_number(machine, b)
    if x is not None and y is not None:
        return compare_numbers(machine, name, x, y)
    return _compare_structures(machine, name, a, b)


def _comparison(value: Value, name: str) -> FunctionType | None:
    """Return the method in Python that this comparison calls, if any. `!=` falls back on the opposite of `__eq__`."""
    method = special(value, f"__{name}__")
    if method or name != "ne" or not special(value, "__eq__"):
        return method
    if _family(value) is not object and isinstance(value, tuple | Choice):
        return None  # a built-in base has its own `!=`
    assert isinstance(object_models.differs, FunctionType)
    return object_models.differs


def _are_compared_as_atoms(a: Value, b: Value) -> bool:
    """Whether both are constants of one class, such as str or an enum, that are equal just if they are one atom."""
    cls = model_class(a)
    is_plain = cls in (str, bytes, NoneType) or issubclass(cls, Enum) or cls.__eq__ is object.__eq__
    return is_plain and cls is model_class(b) and is_constant(a) and is_constant(b)


def _same_atom(machine: Machine, a: Value, b: Value) -> Condition:
    """Return whether two constants, or choices of them, are the same atom."""
    if not isinstance(a, Choice) and isinstance(b, Choice):
        a, b = b, a
    if isinstance(a, Choice) and not isinstance(b, Choice) and machine.analysis.pool.atom(b) not in a.atoms.options:
        return False
    return settle_condition(machine.graph.op(Op.EQ, layout.number_of(machine, a), layout.number_of(machine, b)))


def compare_numbers(machine: Machine, name: str, a: Number, b: Number) -> Condition:
    """Compare two numbers. If they are ints, a branch on the result narrows their ranges."""
    if not isinstance(a, Node) and not isinstance(b, Node):
        return bool(getattr(operator, name)(a, b))
    if name == "ne":
        return negate(machine, compare_numbers(machine, "eq", a, b))
    if name in ("gt", "ge"):
        name, a, b = _MIRRORED[name], b, a
    result = numbers.compare(machine, name, a, b)
    x, y = machine.graph.node(a), machine.graph.node(b)
    if isinstance(result, Node) and x.kind == y.kind == "int":
        if name == "eq":
            if_true = {x: (y.lo, y.hi), y: (x.lo, x.hi)}
            if_false = {x: _without(x, y), y: _without(y, x)}
        else:
            # The comparison is x + gap <= y. With x in 0..99, `x < 10` leaves x in 0..9, and its failure in 10..99.
            gap = int(name == "lt")
            if_true = {x: (x.lo, y.hi - gap), y: (x.lo + gap, y.hi)}
            if_false = {x: (y.lo + 1 - gap, x.hi), y: (y.lo, x.hi - 1 + gap)}
        machine.implications.record(result, _of_variables(if_true), _of_variables(if_false))
    return result


def _of_variables(ranges: dict[Node, tuple[int, int]]) -> Facts:
    """Return the ranges as facts, leaving out those of constants."""
    return {node: ends for node, ends in ranges.items() if not node.is_const}


def _without(node: Node, other: Node) -> tuple[int, int]:
    """Return the range of `node` where it differs from `other`. That is narrower if `other` is one of its ends."""
    if not other.is_const:
        return node.lo, node.hi
    return node.lo + (node.lo == other.lo), node.hi - (node.hi == other.hi)


def _family(value: Value) -> _Family | None:
    """Return the family of classes that the value can equal: `object` if only its own, and None if not known."""
    cls = class_of(value)
    found = next((each for each in _FAMILIES if issubclass(cls, each)), None)
    if found is not None:
        return None if cls.__module__ == "numpy" else found
    is_by_identity = member_of(cls.__mro__, "__eq__") is object.__eq__
    is_plain = is_by_identity or dataclasses.is_dataclass(cls) or "__eq__" in special_methods(cls)
    return object if (is_plain or cls is NoneType) and cls is not MethodType else None


def _compare_structures(machine: Machine, name: str, a: Value, b: Value) -> Value:
    """Compare containers, strings or objects, neither of which has a comparison that is written in Python."""
    family, cls = _family(a), class_of(a)
    if family is None or _family(b) is None or (family is range and _family(b) is range):
        raise Unsupported(f"comparing a {cls.__name__} with a {class_of(b).__name__}", "compare plain values")
    if family != _family(b):
        return False if name == "eq" else machine.misuse(a, b)
    if family is object:
        if cls is class_of(b) and is_generated(cls, method := f"__{name}__"):
            return compare(machine, name, compared_fields(machine, a, method), compared_fields(machine, b, method))
        machine.require(name == "eq", what="TypeError")
        return identical(machine, a, b)
    if name in ("gt", "ge"):
        name, a, b = _MIRRORED[name], b, a
    if issubclass(cls, _SETS):
        return machine.call(set_models.compare, a, b, name)
    if issubclass(cls, dict):
        if name != "eq" or (cls is class_of(b) and cls in (Counter, OrderedDict)):
            raise Unsupported(f"this comparison of a {cls.__name__}", "compare plain dicts with ==")
        return machine.call(dict_models.are_equal, a, b)
    if issubclass(cls, str | bytes | bytearray):
        a, b = machine.call(primitives.codes, a), machine.call(primitives.codes, b)
    if isinstance(a, tuple) and isinstance(b, tuple):
        return _compare_tuples(machine, name, a, b)
    if name == "eq" and any(isinstance(each, tuple) and not is_concrete(each) for each in (a, b)):
        sequence, parts = (a, b) if isinstance(b, tuple) else (b, a)
        assert isinstance(parts, tuple)
        return _equals_tuple(machine, sequence, parts)
    if name == "eq":
        return machine.call(sequence_models.are_equal, a, b)
    return machine.call(sequence_models.is_before, a, b, name)


def _equals_tuple(machine: Machine, sequence: Value, parts: tuple[Value, ...]) -> Value:
    """Compare a sequence with a tuple part by part, since a loop would need one type for all the parts."""

    def compare_parts() -> Value:
        return _compare_tuples(
            machine, "eq", tuple(item_at(machine, sequence, position) for position in range(len(parts))), parts
        )

    return machine.branch(
        compare_numbers(machine, "eq", length(machine, sequence), len(parts)), compare_parts, lambda: False
    )


def compared_fields(machine: Machine, value: Value, method: str) -> tuple[Value, ...]:
    """Return the values of the fields that this generated method of a dataclass looks at."""
    names = [field.name for field in dataclasses.fields(definer(class_of(value), method)) if field.compare]
    return tuple(machine.call(getattr, value, name) for name in names)


def _compare_tuples(machine: Machine, name: str, a: tuple[Value, ...], b: tuple[Value, ...]) -> Value:
    """Compare two tuples by their first parts, and by the rest where those are the same."""
    if not a or not b:
        return getattr(operator, name)(len(a), len(b))
    is_same = same_item(machine, a[0], b[0])
    if all(class_of(part) in (int, bool) for part in (*a, *b)):  # no branches, which a sort would mispredict
        rest_holds = truth(machine, _compare_tuples(machine, name, a[1:], b[1:]))
        first_decides = name != "eq" and truth(machine, compare(machine, "lt", a[0], b[0]))
        return settle(machine.graph.op(Op.OR, first_decides, machine.graph.op(Op.AND, is_same, rest_holds)))
    rest = partial(machine.at, "rest", partial(_compare_tuples, machine, name, a[1:], b[1:]))
    return machine.branch(is_same, rest, lambda: name != "eq" and compare(machine, name, a[0], b[0]))


def same_item(machine: Machine, a: Value, b: Value) -> Condition:
    """Equality as containers test it: an object is the same as itself, whatever its `==` says."""
    if isinstance(a, Union) or isinstance(b, Union):
        return _on_members(machine, partial(same_item, machine), a, b)
    numbers.require_comparable(machine, a, b)
    if special(a, "__eq__") and class_of(a) is class_of(b) and has_identity(class_of(a)):
        return machine.branch(
            identical(machine, a, b), lambda: True, lambda: truth(machine, compare(machine, "eq", a, b))
        )
    return truth(machine, compare(machine, "eq", a, b))


def identical(machine: Machine, a: Value, b: Value) -> Condition:
    """Return `a is b`. It is refused where Python leaves the answer open, as for two equal strings."""
    if isinstance(a, Union) or isinstance(b, Union):
        return _on_members(machine, partial(identical, machine), a, b)
    cls = class_of(a)
    if cls is not class_of(b):
        return False
    if cls is bool and _is_number(a) and _is_number(b):
        return compare_numbers(machine, "eq", a, b)
    if not has_identity(cls):
        # Constants that differ are different objects, unless they are NaN, which differs even from itself.
        if is_concrete((a, b)) and is_immutable((a, b)) and natively(machine, operator.ne, a, b) and a == a:
            return False
        raise Unsupported(f"`is` between two of {cls.__name__}, which Python leaves open", "use ==")
    if isinstance(a, Ref) and isinstance(b, Ref):
        addresses = (machine.node(Op.ADDRESS, (each.pointer,), None, layout.ADDRESS) for each in (a, b))
        return machine.graph.op(Op.EQ, *addresses)
    if is_constant(a) and is_constant(b):
        sharing.make_own(machine, a)
        return _same_atom(machine, a, b)
    if isinstance(a, Ref) or isinstance(b, Ref) or (cls is FunctionType and (is_constant(a) or is_constant(b))):
        return False
    raise Unsupported(f"`is` between two of {cls.__name__}", "compare something else")
