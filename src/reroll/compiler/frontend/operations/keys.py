"""Numbering the keys of a type from 0, so that each has a bit or a cell of its own in a set or dict.

A key is read as a number in a mixed radix. Each part of it that is not a tuple is a *digit*, whose *base* is the number
of values that it can have. The key `(x, suit)`, with x from 1 to 10 and four suits, gets the *code* `(x - 1) * 4 + the
suit's position`.

An int that nothing bounds is an *open* digit. It can be numbered only within a *window* of values around some key.
"""

import math
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import partial
from typing import NamedTuple, TypeGuard

from reroll.compiler.frontend.core.cases import pick
from reroll.compiler.frontend.core.facts import Facts
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Condition, Value, Whole, settle, settle_condition
from reroll.compiler.frontend.core.values import Union, class_of, is_model
from reroll.compiler.frontend.operations.hashing import hash_of
from reroll.compiler.frontend.operations.sequences import as_index, as_number
from reroll.compiler.frontend.operations.subscripts import position_among
from reroll.compiler.frontend.reading.data_model import definer, is_inert, is_plain_tuple
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Atoms, Bool, Int, Pointer, RecordType, SeqType, Type, members

# The values that a window spans along each open digit, by the number of those. A new table must clear a bit for each
# key in its window, so there are at most 4,096.
WINDOW_SIDES = {1: 1024, 2: 64, 3: 16}


_MAX_BASE = 2.0**64  # far too many keys for any table; it keeps a product of huge ranges within a float


class Digits(NamedTuple):
    """A key, taken apart for a type of keys."""

    is_alike: Condition  # it is built like the type; if not, the values mean nothing
    values: tuple[Whole, ...]  # for each digit, the int itself or the constant's position


def constants_of(type_: Type | None) -> tuple[Value, ...] | None:
    """Return all the values of a type that has only constants, in the order of their codes. Strings are sorted."""
    kinds = members(type_) if type_ else ()
    if not kinds or not all(isinstance(kind, Atoms) for kind in kinds):
        return None
    atoms = (atom for kind in kinds if isinstance(kind, Atoms) for atom in kind.options)
    values = [atom.value for atom in sorted(atoms, key=lambda atom: atom.number)]
    return tuple(sorted(values) if _is_text(type_) else values)


def _is_text(type_: Type | None) -> bool:
    return isinstance(type_, Atoms) and type_.cls is str


def are_numbered_in_order(type_: Type | None) -> bool:
    """Whether sorting such keys gives the order of their codes."""
    return all(isinstance(digit, Int | Bool) or _is_text(digit) for digit in digits_of(type_))


def is_tuple(type_: Type | None) -> TypeGuard[RecordType]:
    """Whether the type is that of tuples of one length, which compare as plain ones do."""
    if not (isinstance(type_, RecordType) and isinstance(type_.form, type) and issubclass(type_.form, tuple)):
        return False
    return is_plain_tuple(tuple.__new__(type_.form))


def digits_of(type_: Type | None) -> Iterator[Type]:
    """Yield the types of a key's digits, the most significant first."""
    if is_tuple(type_):
        for part in type_.parts:
            yield from digits_of(part)
    elif type_ is not None:
        yield type_


def is_open(digit: Type) -> TypeGuard[Int]:
    return isinstance(digit, Int) and digit.is_open


def _base(machine: Machine, digit: Type) -> float:
    """Return the number of values that a digit can have. It is infinite if they cannot be numbered."""
    if isinstance(digit, Int | Bool):
        return digit.hi - digit.lo + 1
    key = _base, digit
    if key not in machine.analysis.made:
        machine.analysis.made[key] = _count_constants(digit)
    base: float = machine.analysis.made[key]
    return base


def _count_constants(digit: Type) -> float:
    """Return how many constants the type has, or infinity if two are equal or CPython may not compare them."""
    values = constants_of(digit)
    try:
        if values and is_inert(values) and len(set(values)) == len(values):
            return len(values)
    except TypeError:  # one has no hash
        pass
    return math.inf


def count(machine: Machine, type_: Type | None) -> float:
    """Return the number of different keys of this type. It is infinite if they cannot be numbered."""
    return math.prod(min(_base(machine, digit), _MAX_BASE) for digit in digits_of(type_))


def are_distinct(machine: Machine, type_: Type | None) -> bool:
    """Whether equal keys of this type are the same in every way, unlike 1 and 1.0, and have no `==` of their own."""

    def is_distinct(digit: Type) -> bool:
        if isinstance(digit, Pointer):
            cls = digit.heap.cls
            return not is_model(cls) and all(definer(cls, name) is object for name in ("__eq__", "__hash__"))
        return (isinstance(digit, SeqType) and digit.cls is str) or _base(machine, digit) < math.inf

    return all(map(is_distinct, digits_of(type_)))


def window_side(type_: Type | None) -> int:
    """Return how many values a window spans along each open digit, or 0 if such keys can have no window."""
    return WINDOW_SIDES.get(sum(map(is_open, digits_of(type_))), 0)


def window_count(machine: Machine, type_: Type | None) -> float:
    """Return the number of keys in a window. It is infinite if the type can have none."""
    side = window_side(type_)
    bases = (side if is_open(digit) else min(_base(machine, digit), _MAX_BASE) for digit in digits_of(type_))
    return math.prod(bases) if side else math.inf


class NotComparable(Exception):
    """The key may equal one of the type, as 1.0 equals 1, but only a hash can find which."""


def check_comparable(machine: Machine, type_: Type | None, key: Value) -> None:
    """Raise `NotComparable` unless `digit_values` can take the key.

    That function may call a key unlike the type only if it surely equals no key of the type. For keys that are ints, a
    string or None surely does not, and a bool is an int. But a float or one of the user's objects may equal an int.
    """
    if isinstance(key := machine.refined(key), Union):
        for member in key.members.values():
            check_comparable(machine, type_, member)
    elif is_tuple(type_) and is_plain_tuple(key) and len(key) == len(type_.parts):
        for part_type, part in zip(type_.parts, key, strict=True):
            check_comparable(machine, part_type, part)
    elif not (constants_of(type_) or key is None or class_of(key) is str):
        number = as_number(machine, key)
        if number is None or (class_of(number) is float and not is_tuple(type_)):
            raise NotComparable


def code(machine: Machine, type_: Type, key: Digits, origins: Mapping[int, Whole] | None = None) -> tuple[Node, Node]:
    """Return whether the key is of the type, and its code. Where it is not, the code may be any number.

    For a window, `origins` has the least value of each open digit, by that digit's position.
    """
    graph = machine.graph
    origins = origins or {}
    is_inside = graph.true
    number = graph.const(0)
    for position, (digit, value) in enumerate(zip(digits_of(type_), key.values, strict=True)):
        base = window_side(type_) if position in origins else int(_base(machine, digit))
        least = int(digit.lo) if isinstance(digit, Int | Bool) else 0
        offset = graph.op(Op.SUB, value, origins.get(position, least))
        is_inside = graph.op(Op.AND, is_inside, graph.within(offset, 0, base - 1))
        number = graph.op(Op.ADD, graph.op(Op.MUL, number, base), offset)
    return graph.op(Op.AND, is_inside, key.is_alike), number


def digit_values(machine: Machine, type_: Type, key: Value) -> Digits:
    """Take the key apart into the digits of this type. Call `check_comparable` first, or 1.0 would not be found."""
    key = machine.refined(key)
    if isinstance(key, Union):
        return machine.spread(key, partial(digit_values, machine, type_))
    if constants := constants_of(type_):
        position = position_among(machine, constants, key)
        hash_of(machine, key)  # for the error, if it has none
        return Digits(True, (position,))
    if is_tuple(type_) and is_plain_tuple(key) and len(key) == len(type_.parts):
        pairs = enumerate(zip(type_.parts, key, strict=True))
        parts = [machine.at(index, partial(digit_values, machine, *pair)) for index, pair in pairs]
        is_alike = settle_condition(machine.graph.all(*(machine.graph.node(part.is_alike) for part in parts)))
        return Digits(is_alike, tuple(value for part in parts for value in part.values))
    if isinstance(type_, Int | Bool) and (number := as_number(machine, key)) is not None:
        return Digits(True, (as_index(machine, number),))
    return Digits(False, tuple(0 for _ in digits_of(type_)))


def decoded(machine: Machine, type_: Type, number: Node) -> Value:
    """Return the key that has this code."""
    graph = machine.graph
    if is_tuple(type_):
        parts = []
        for part in reversed(type_.parts):
            base = int(count(machine, part))
            parts.append(decoded(machine, part, graph.op(Op.MOD, number, base)))
            number = graph.op(Op.DIV, number, base)
        return tuple.__new__(type_.form, reversed(parts))
    if isinstance(type_, Int | Bool):
        value = graph.op(Op.ADD, number, int(type_.lo))
        return settle(value if isinstance(type_, Int) else graph.op(Op.EQ, value, 1))
    return pick(machine, number, dict(enumerate(constants_of(type_) or ())))


def facts_if_among(type_: Type | None, key: Value) -> Facts:
    """Return what is known of a key wherever it equals some key of this type.

    If a set holds only ints from 0 to 9, then after `if x in seen:` the int x is from 0 to 9 too.
    """
    if isinstance(type_, Int) and not type_.is_open and isinstance(key, Node) and key.kind == "int":
        return {key: (type_.lo, type_.hi)}
    if is_tuple(type_) and is_plain_tuple(key) and len(key) == len(type_.parts):
        facts: Facts = {}
        for part_type, part in zip(type_.parts, key, strict=True):
            facts |= facts_if_among(part_type, part)
        return facts
    is_plain = type_ and all(
        isinstance(kind, Int) or is_tuple(kind) or _is_text(kind) or _is_enum(kind) for kind in members(type_)
    )
    if is_plain and isinstance(key, Union):  # the type has no None, so a key that may be None is not, here
        return {key.tag: frozenset(tag for tag, member in key.members.items() if member is not None)}
    return {}


def _is_enum(type_: Type) -> bool:
    return isinstance(type_, Atoms) and issubclass(type_.cls, Enum) and is_inert(constants_of(type_))


def described(type_: Type | None) -> str:
    """Return the word for such keys in `explain`."""
    if is_tuple(type_):
        return "coordinates" if all(isinstance(digit, Int) for digit in digits_of(type_)) else "tuples"
    return "names" if constants_of(type_) else "numbers"
