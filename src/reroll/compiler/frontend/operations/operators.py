"""Python's arithmetic and comparisons on any value. Names are those of the module `operator`."""

import dataclasses
import operator
from collections import Counter, OrderedDict, defaultdict, deque
from enum import Enum
from functools import partial
from types import FunctionType, MethodType, NoneType
from typing import Any

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.cases import MAX_CASES, are_few, by_cases, natively
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Condition, Value, is_concrete, settle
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
    special_methods,
)
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_SETS = (set, frozenset)
# Objects of different ones of these are never equal, and have no order.
_FAMILIES: tuple[Any, ...] = (int | float, str, bytes | bytearray, tuple, list, set | frozenset, dict, range, deque)


def _on_members(m: Machine, function: Any, a: Value, b: Value) -> Value:
    return m.spread(a, lambda first: m.spread(b, lambda second: function(first, second)))


def truth(m: Machine, value: Value) -> Condition:
    if isinstance(value, Node):
        return value if value.kind == "bool" else truth(m, compare(m, "ne", value, 0))
    if isinstance(value, Union):
        return m.spread(value, partial(truth, m))
    if method := special(value, "__bool__"):
        result = m.call(method, value)
        m.require(class_of(result) is bool)
        return truth(m, result)
    if special(value, "__len__") or (is_sequence(value) and not is_constant(value)):
        return truth(m, length(m, value))
    return by_cases(m, bool, value) if is_constant(value) else True


def negate(m: Machine, value: Value) -> Condition:
    condition = truth(m, value)
    return m.g.op(Op.NOT, condition) if isinstance(condition, Node) else not condition


def unary(m: Machine, name: str, value: Value) -> Value:
    if isinstance(value, Union):
        return m.spread(value, partial(unary, m, name))
    if isinstance(value, Node):
        return numbers.unary(m, name, value)
    if method := special(value, f"__{name}__"):
        return m.call(method, value)
    return _constant_result(m, getattr(operator, name), value)


def _constant_result(m: Machine, function: Any, *operands: Value) -> Value:
    if not are_few(m, operands):
        if all(_family(each) is not None for each in operands) and not any(map(_is_container, operands)):
            m.misuse(*operands)
        kinds = " and a ".join(class_of(each).__name__ for each in operands)
        raise Unsupported(f"`{function.__name__.strip('_')}` on a {kinds}", "use plain numbers, lists and tuples")
    return by_cases(m, function, *operands)


def _is_container(value: Value) -> bool:
    return issubclass(class_of(value), dict | set | frozenset | deque | bytes | bytearray)


def binary(m: Machine, name: str, a: Value, b: Value) -> Value:
    if isinstance(a, Union) or isinstance(b, Union):
        return _on_members(m, partial(binary, m, name), a, b)
    if not (isinstance(a, Node | int | float) and isinstance(b, Node | int | float)) or _is_exotic(a) or _is_exotic(b):
        return _binary_on_objects(m, name, a, b)
    if name == "matmul" or not (isinstance(a, Node) or isinstance(b, Node)):
        return _constant_result(m, getattr(operator, name), a, b)
    if name == "pow" and isinstance(b, Node):
        if are_few(m, (a, b), 256):
            return by_cases(m, operator.pow, a, b)
        if "float" not in (m.g.node(a).kind, b.kind):
            return m.call(integer_models.power, a, b)
    result = numbers.binary(m, name, a, b)
    if result is a and isinstance(a, Node) and name in ("and_", "mod") and type(b) is int and b >> 31:
        return layout.wrapping(m, a, b - (name == "mod"))
    return result


def _is_exotic(number: Value) -> bool:
    return type(number) not in (Node, int, float, bool)


def _modelled(m: Machine, value: Value) -> Value:
    """One of NumPy's scalars as its model, and anything else as it is."""
    cls = model_class(value)
    if cls.__module__ != "numpy" or cls.__name__ not in numpy_models.MODELS:
        return value
    model, plain = numpy_models.MODELS[cls.__name__]
    numpy_models.stand_for(cls)
    return Record(model, (by_cases(m, plain, value),))


def _binary_on_objects(m: Machine, name: str, a: Value, b: Value) -> Value:
    if not (is_constant(a) and is_constant(b)):
        a, b = _modelled(m, a), _modelled(m, b)
    stem = name.rstrip("_")
    forward, reflected = special(a, f"__{stem}__"), special(b, f"__r{stem}__")
    if forward or reflected:
        return _call_operator(m, name, (a, forward), (b, reflected if class_of(a) is not class_of(b) else None))
    x, y = as_number(m, a), as_number(m, b)
    if x is not None and y is not None:
        return binary(m, name, x, y)
    if name == "mul" and (x is None) != (y is None):
        items, times = (a, y) if x is None else (b, x)
        if issubclass(class_of(items), list | tuple | str | bytes | bytearray):
            return _repeat(m, items, as_index(m, times))
    return _binary_on_containers(m, name, a, b)


def _binary_on_containers(m: Machine, name: str, a: Value, b: Value) -> Value:
    first, second = class_of(a), class_of(b)
    if issubclass(first, str | bytes | bytearray) and name in ("add", "mod"):
        return text.add(m, a, b) if name == "add" else text.interpolate(m, a, b)
    if name == "add" and isinstance(a, tuple) and isinstance(b, tuple):
        return (*a, *b)
    if name == "add" and any(issubclass(first, cls) and issubclass(second, cls) for cls in (list, tuple)):
        return m.call(sequence_models.concatenate, a, b)
    if issubclass(first, _SETS) and issubclass(second, _SETS) and name in set_models.OPERATORS:
        return m.call(set_models.OPERATORS[name], a, b)
    if first is second is Counter and name in ("add", "sub"):  # the first is shared
        return m.call(counter_models.Counter.combined, a, b, 1 if name == "add" else -1)
    if {first, second} <= {dict, defaultdict} and name == "or_":
        return m.call(dict_models.merged, a, b)
    return _constant_result(m, getattr(operator, name), a, b)


def _repeat(m: Machine, items: Value, times: Value) -> Value:
    if isinstance(items, tuple) and isinstance(times, int) and (len(items) * times <= 64 or is_concrete(items)):
        return tuple(items) * times if len(items) * times <= 2**20 else m.give_up("a tuple is too long")
    if class_of(items) in (str, bytes) and are_few(m, (items, times), 64):
        return by_cases(m, operator.mul, items, times)
    return m.call(sequence_models.repeated, items, times)


def _call_operator(m: Machine, name: str, left: tuple[Value, Any], right: tuple[Value, Any]) -> Value:
    """Call a user's operator. Each side is an operand with its special method, if the program defines one."""
    (a, forward), (b, reflected) = left, right
    is_subclass = class_of(b) is not class_of(a) and issubclass(class_of(b), class_of(a))
    if is_subclass and reflected and name in _MIRRORED:
        return m.call(object_models.compare, reflected, b, forward, a, name)
    if (is_subclass and reflected and not is_model(reflected)) or (not forward and not _defers(a, b, name)):
        raise Unsupported(f"`{name.strip('_')}` between these two classes", "call a plain method instead")
    if name in _MIRRORED:
        return m.call(object_models.compare, forward, a, reflected, b, name)
    return m.call(object_models.operate, forward, a, reflected, b)


def _defers(a: Value, b: Value, name: str) -> bool:
    """Whether the built-in operator of `a` leaves `b` to its own."""
    if issubclass(class_of(a), str | bytes) and name == "mod":
        return False
    return isinstance(b, Ref | Record) or _family(a) != _family(b) or _family(a) is object


def in_place(m: Machine, name: str, a: Value, b: Value) -> Value:
    if isinstance(a, Union):
        return m.spread(a, lambda member: in_place(m, name, member, b))
    if isinstance(a, Node | int | float):
        return binary(m, name, a, b)
    method = f"__i{name.rstrip('_')}__"
    if lists.is_list(a) and name in ("add", "mul"):
        return m.call(getattr(sequence_models.ListMethods, method), a, b)
    if function := special(a, method):
        result = m.call(function, a, b)
        m.require(negate(m, identical(m, result, NotImplemented)))
        return result
    if hasattr(class_of(a), method):
        sharing.make_own(m, a)
        raise SharedChange if is_constant(a) else Unsupported(f"`{method}` on a {class_of(a).__name__}", "use a method")
    return binary(m, name, a, b)


def compare(m: Machine, name: str, a: Value, b: Value) -> Value:
    if isinstance(a, Union) or isinstance(b, Union):
        return _on_members(m, partial(compare, m, name), a, b)
    if not (_is_exotic(a) or _is_exotic(b)):
        return _compare_numbers(m, name, a, b)
    if not (is_constant(a) and is_constant(b)):
        a, b = _modelled(m, a), _modelled(m, b)
    forward, reflected = _comparison(a, name), _comparison(b, _MIRRORED[name])
    if forward or reflected:
        return _call_operator(m, name, (a, forward), (b, reflected))
    if name == "ne":
        return negate(m, compare(m, "eq", a, b))
    if name == "eq" and _are_named(a, b):
        return _same_atom(m, a, b)
    if is_constant(a) and is_constant(b) and are_few(m, (a, b), MAX_CASES):
        return by_cases(m, getattr(operator, name), a, b)
    x, y = as_number(m, a), as_number(m, b)
    if x is not None and y is not None:
        return _compare_numbers(m, name, x, y)
    return _compare_structures(m, name, a, b)


def _comparison(value: Value, name: str) -> Any:
    method = special(value, f"__{name}__")
    if method or name != "ne" or not special(value, "__eq__"):
        return method
    if _family(value) is not object and isinstance(value, tuple | Choice):
        return None  # a built-in base has its own `!=`
    return object_models.differs


def _are_named(a: Value, b: Value) -> bool:
    """Whether both are constants that are equal only if they are the same atom."""
    cls = model_class(a)
    is_plain = cls in (str, bytes, NoneType) or issubclass(cls, Enum) or cls.__eq__ is object.__eq__
    return is_plain and cls is model_class(b) and is_constant(a) and is_constant(b)


def _same_atom(m: Machine, a: Value, b: Value) -> Condition:
    if not isinstance(a, Choice) and isinstance(b, Choice):
        a, b = b, a
    if isinstance(a, Choice) and not isinstance(b, Choice) and m.analysis.pool.atom(b) not in a.atoms.options:
        return False
    return settle(m.g.op(Op.EQ, layout.number_of(m, a), layout.number_of(m, b)))


def _compare_numbers(m: Machine, name: str, a: Value, b: Value) -> Condition:
    if not isinstance(a, Node) and not isinstance(b, Node):
        return getattr(operator, name)(a, b)
    if name == "ne":
        return negate(m, _compare_numbers(m, "eq", a, b))
    if name in ("gt", "ge"):
        name, a, b = _MIRRORED[name], b, a
    result = numbers.compare(m, name, a, b)
    x, y = m.g.node(a), m.g.node(b)
    if isinstance(result, Node) and x.kind == y.kind == "int":
        if name == "eq":
            yes, no = {x: (y.lo, y.hi), y: (x.lo, x.hi)}, {x: _without(x, y), y: _without(y, x)}
        else:
            gap = int(name == "lt")
            yes = {x: (x.lo, y.hi - gap), y: (x.lo + gap, y.hi)}
            no = {x: (y.lo + 1 - gap, x.hi), y: (y.lo, x.hi - 1 + gap)}
        m.imply(result, _of_variables(yes), _of_variables(no))
    return result


def _of_variables(facts: dict[Node, Any]) -> dict[Node, Any]:
    return {node: fact for node, fact in facts.items() if not node.is_const}


def _without(node: Node, other: Node) -> tuple[int, int]:
    if not other.is_const:
        return node.lo, node.hi
    return node.lo + (node.lo == other.lo), node.hi - (node.hi == other.hi)


def _family(value: Value) -> Any:
    """The family of classes that the value can equal: `object` if only its own, and None if that is not known."""
    cls = class_of(value)
    found = next((each for each in _FAMILIES if issubclass(cls, each)), None)
    if found is not None:
        return None if cls.__module__ == "numpy" else found
    is_plain = cls.__eq__ is object.__eq__ or dataclasses.is_dataclass(cls) or "__eq__" in special_methods(cls)  # type: ignore[comparison-overlap]
    return object if (is_plain or cls is NoneType) and cls is not MethodType else None


def _compare_structures(m: Machine, name: str, a: Value, b: Value) -> Value:
    kind, cls = _family(a), class_of(a)
    if kind is None or _family(b) is None or (kind is range and _family(b) is range):
        raise Unsupported(f"comparing a {cls.__name__} with a {class_of(b).__name__}", "compare plain values")
    if kind != _family(b):
        return False if name == "eq" else m.misuse(a, b)
    if kind is object:
        if cls is class_of(b) and is_generated(cls, method := f"__{name}__"):
            return compare(m, name, compared_fields(m, a, method), compared_fields(m, b, method))
        m.require(name == "eq", what="TypeError")
        return identical(m, a, b)
    if name in ("gt", "ge"):
        name, a, b = _MIRRORED[name], b, a
    if issubclass(cls, _SETS):
        return m.call(set_models.compare, a, b, name)
    if issubclass(cls, dict):
        if name != "eq" or (cls is class_of(b) and cls in (Counter, OrderedDict)):
            raise Unsupported(f"this comparison of a {cls.__name__}", "compare plain dicts with ==")
        return m.call(dict_models.are_equal, a, b)
    if issubclass(cls, str | bytes | bytearray):
        a, b = m.call(primitives.codes, a), m.call(primitives.codes, b)
    if isinstance(a, tuple) and isinstance(b, tuple):
        return _compare_tuples(m, name, a, b)
    if name == "eq" and any(isinstance(each, tuple) and not is_concrete(each) for each in (a, b)):
        return _equals_tuple(m, a, b) if isinstance(b, tuple) else _equals_tuple(m, b, a)
    return m.call(sequence_models.are_equal, a, b) if name == "eq" else m.call(sequence_models.is_before, a, b, name)


def _equals_tuple(m: Machine, sequence: Value, parts: tuple[Value, ...]) -> Value:
    """Compare a sequence with a tuple part by part, since a loop would need one type for all the parts."""

    def compare_parts() -> Value:
        return _compare_tuples(m, "eq", tuple(item_at(m, sequence, at) for at in range(len(parts))), parts)

    return m.branch(compare(m, "eq", length(m, sequence), len(parts)), compare_parts, lambda: False)


def compared_fields(m: Machine, value: Value, method: str) -> tuple[Value, ...]:
    """What this generated method of a dataclass looks at."""
    names = [field.name for field in dataclasses.fields(definer(class_of(value), method)) if field.compare]
    return tuple(m.call(getattr, value, name) for name in names)


def _compare_tuples(m: Machine, name: str, a: tuple[Value, ...], b: tuple[Value, ...]) -> Value:
    if not a or not b:
        return getattr(operator, name)(len(a), len(b))
    is_same = same_item(m, a[0], b[0])
    if all(class_of(part) in (int, bool) for part in (*a, *b)):  # no branches, which a sort would mispredict
        rest, first = _compare_tuples(m, name, a[1:], b[1:]), name != "eq" and compare(m, "lt", a[0], b[0])
        return settle(m.g.op(Op.OR, first, m.g.op(Op.AND, is_same, rest)))
    rest = partial(m.at, "rest", partial(_compare_tuples, m, name, a[1:], b[1:]))
    return m.branch(is_same, rest, lambda: name != "eq" and compare(m, name, a[0], b[0]))


def same_item(m: Machine, a: Value, b: Value) -> Condition:
    """Equality as containers test it: an object is the same as itself, whatever its `==` says."""
    if isinstance(a, Union) or isinstance(b, Union):
        return _on_members(m, partial(same_item, m), a, b)
    numbers.require_comparable(m, a, b)
    if special(a, "__eq__") and class_of(a) is class_of(b) and has_identity(class_of(a)):
        return m.branch(identical(m, a, b), lambda: True, lambda: truth(m, compare(m, "eq", a, b)))
    return truth(m, compare(m, "eq", a, b))


def identical(m: Machine, a: Value, b: Value) -> Condition:
    if isinstance(a, Union) or isinstance(b, Union):
        return _on_members(m, partial(identical, m), a, b)
    cls = class_of(a)
    if cls is not class_of(b):
        return False
    if cls is bool:
        return _compare_numbers(m, "eq", a, b)
    if not has_identity(cls):
        if is_concrete((a, b)) and is_immutable((a, b)) and natively(m, operator.ne, a, b) and a == a:
            return False
        raise Unsupported(f"`is` between two of {cls.__name__}, which Python leaves open", "use ==")
    if isinstance(a, Ref) and isinstance(b, Ref):
        addresses = (m.node(Op.ADDRESS, (each.pointer,), None, layout.ADDRESS) for each in (a, b))
        return m.g.op(Op.EQ, *addresses)
    if is_constant(a) and is_constant(b):
        sharing.make_own(m, a)
        return _same_atom(m, a, b)
    if isinstance(a, Ref) or isinstance(b, Ref) or (cls is FunctionType and (is_constant(a) or is_constant(b))):
        return False
    raise Unsupported(f"`is` between two of {cls.__name__}", "compare something else")
