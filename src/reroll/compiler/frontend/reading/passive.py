"""Which code and which constants are *passive*: running or reading them has no effect, and calls none of the user's
code.

Nothing can tell when or how often passive code ran, so CPython may run it at compile time. `control.tabulation` and
`control.constant_comprehensions` check the syntax with `is_allowed`, and each variable's value with `is_passive`.

The two checks work together. The syntax shows which attribute names the code has, but not on which values it uses
them. So each value is checked against all those `attributes`: none may be a property or a method of its class, other
than a reading method of a mapping or of a string. With `attributes` {"weight"}, a list of plain dataclasses is passive.
It is not if `weight` is a property, or if the class defines `__lt__`.

To allow another method, add it to `_METHODS`, and to `_MAPPING_METHODS` if it is a dict's. It must change nothing, and
`_readable_parts` must list all that it can return. To answer False is always safe: the code is then compiled as usual.
"""

import ast
import dataclasses
from collections import Counter, OrderedDict
from collections.abc import Mapping
from enum import Enum, EnumType
from functools import cached_property
from typing import Any

from reroll.compiler.frontend.core.symbols import Symbolic, Value
from reroll.compiler.frontend.core.values import Choice
from reroll.compiler.frontend.reading.data_model import SCALARS, has_operators, is_generated, is_named_tuple, member_of
from reroll.compiler.ir.node import Node

MAX_ITEMS = 256  # of each constant, which bounds the rounds of a loop over it
MAX_DEPTH = 4  # of constants inside constants, which also ends the check of one that holds itself

# `**` and `<<` are left out, since they can take very long.
EXPRESSIONS = (
    *(ast.Attribute, ast.BinOp, ast.BoolOp, ast.Call, ast.Compare, ast.Constant, ast.IfExp, ast.Name, ast.Subscript),
    *(ast.Tuple, ast.UnaryOp, ast.boolop, ast.cmpop, ast.expr_context, ast.unaryop),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.BitAnd, ast.BitOr, ast.RShift),
)
_FUNCTIONS = (abs, enumerate, int, len, max, min, reversed, zip)
_MAPPINGS = (dict, OrderedDict, Counter)
_MAPPING_METHODS = ("get", "items", "keys", "values", "elements", "most_common")
_METHODS = (*_MAPPING_METHODS, "startswith", "endswith", "lower", "upper", "accumulate")
_COMPUTED = (property, cached_property, classmethod)


def is_allowed(node: ast.AST, kinds: tuple[type, ...]) -> bool:
    """Whether the syntax node is passive: it is of these kinds, stores only in names and calls only reading methods."""
    if isinstance(node, ast.Attribute | ast.Subscript):
        return isinstance(node.ctx, ast.Load)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.attr in _METHODS
    return isinstance(node, kinds)


def is_passive(value: Value, attributes: frozenset[str], depth: int = 0) -> bool:
    """Whether reading the value, and these attributes of it, runs none of the program's code and changes nothing."""
    cls = type(value)
    if cls in SCALARS:
        return not isinstance(value, str | bytes | range) or len(value) <= MAX_ITEMS
    if cls is Node or any(value is function for function in _FUNCTIONS):
        return True
    if isinstance(value, Symbolic):
        return isinstance(value, Choice) and all(is_passive(each.value, attributes, depth) for each in value.options())
    if type(value) is EnumType:  # the class itself, as in `Suit.HEARTS`, `Suit(2)` or `for suit in Suit`
        members: Mapping[str, Enum] = value.__members__
        is_plain = all(name in members or not hasattr(value, name) for name in attributes) and _has_plain_call(value)
        return is_plain and all(is_passive(each, attributes, depth + 1) for each in members.values())
    others = attributes.difference(_MAPPING_METHODS) if cls in _MAPPINGS else attributes
    if depth > MAX_DEPTH or has_operators(cls) or callable(value) or _computes(cls, others):
        return False
    parts = _readable_parts(value, attributes)
    if parts is None or len(parts) > MAX_ITEMS:
        return False
    return all(is_passive(part, attributes, depth + 1) for part in parts)


def _readable_parts(value: Value, attributes: frozenset[str]) -> list[Value] | None:
    """Return all that passive code can get out of the constant, or None if that is not known or too much."""
    cls = type(value)
    if isinstance(value, dict) and cls in _MAPPINGS:
        repeats_keys = cls is Counter and "elements" in attributes
        if repeats_keys and not all(type(count) is int and count <= MAX_ITEMS for count in value.values()):
            return None
        return [*value, *value.values()]
    if isinstance(value, tuple) or (isinstance(value, list | set | frozenset) and cls in (list, set, frozenset)):
        return list(value)
    if isinstance(value, Enum) or dataclasses.is_dataclass(cls):
        return [getattr(value, name, None) for name in attributes]
    return None


def _computes(cls: type, attributes: frozenset[str]) -> bool:
    """Whether any of these attributes is a method or a property of the class."""
    members = (member_of(cls.__mro__, name) for name in attributes)
    return any(isinstance(each, _COMPUTED) or callable(each) for each in members)


def _has_plain_call(cls: EnumType) -> bool:
    """Whether calling the enum with a value only looks up the member."""
    return member_of(cls.__mro__, "_missing_") is member_of(Enum.__mro__, "_missing_")


def is_plain_constructor(cls: Any, attributes: frozenset[str]) -> bool:
    """Whether `cls` is a named tuple or a dataclass that only keeps its arguments, and is compared by them."""
    if type(cls) is not type or has_operators(cls) or _computes(cls, attributes):
        return False
    # The code could read a constant of the class, which nothing here has checked.
    if any(hasattr(cls, name) for name in attributes if name not in _field_names(cls)):
        return False
    if is_named_tuple(cls):
        own_bases = cls.__mro__[:-2]  # all but `tuple` and `object`
        is_subclass = "_fields" not in vars(cls)
        if is_subclass or any("__init__" in vars(base) for base in own_bases):
            return False
        return all(is_passive(each, attributes) for each in vars(cls)["_field_defaults"].values())
    if not (is_generated(cls, "__init__") and is_generated(cls, "__eq__")) or cls.__mro__[1:] != (object,):
        return False
    hooks = (vars(cls).get(name) for name in ("__post_init__", "__new__", "__call__"))
    fields = dataclasses.fields(cls)
    defaults = (field.default for field in fields if field.default is not dataclasses.MISSING)
    has_factory = any(field.default_factory is not dataclasses.MISSING for field in fields)
    return not has_factory and not any(hooks) and all(is_passive(each, attributes) for each in defaults)


def _field_names(cls: type) -> tuple[str, ...]:
    return tuple(getattr(cls, "__dataclass_fields__", None) or getattr(cls, "_fields", ()))
