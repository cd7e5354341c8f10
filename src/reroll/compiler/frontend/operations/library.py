"""The built-in and standard functions that the front end knows, and how it runs each."""

import collections
import dataclasses
import inspect
import logging
import math
import operator
import re
import struct
from collections.abc import Callable, Hashable
from functools import partial
from types import BuiltinFunctionType
from typing import Any

from reroll.compiler.errors import Unsupported, salted_hash
from reroll.compiler.frontend.core.cases import MAX_TEXT_CASES, are_few, by_cases
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value, is_concrete
from reroll.compiler.frontend.core.values import SharedChange, Union, class_of
from reroll.compiler.frontend.models import (
    binary_models,
    builtin_models,
    counter_models,
    dict_models,
    digest_models,
    format_models,
    integer_models,
    iterator_models,
    itertools_models,
    number_models,
    object_models,
    queue_models,
    random_models,
    sequence_models,
    set_models,
    sort_models,
    text_models,
)
from reroll.compiler.frontend.operations import (
    intrinsics,
    iteration,
    objects,
    operators,
    sequences,
    sharing,
    subscripts,
    text,
)
from reroll.compiler.frontend.operations.maths import NUMERIC, check_arguments, check_keywords
from reroll.compiler.frontend.reading.data_model import special_methods
from reroll.compiler.ir.blocks import Cause
from reroll.compiler.ir.opcodes import Op
from reroll.compiler_hints import CONSTANT_FUNCTIONS, FALLBACKS
from reroll.files import is_our_own

# The standard modules whose own Python is compiled. That of any other could reach the world outside.
READABLE_MODULES = frozenset("collections _collections_abc colorsys functools random string typing".split())

_PURE_MODULES = frozenset(
    "math cmath zlib binascii base64 _struct _hashlib _md5 _sha1 _sha2 _sha256 _sha512 _blake2 re unicodedata".split()
)
_PURE = {abs, ascii, bin, bytes, chr, divmod, float, hex, int, max, min, oct, ord, pow, round, sum, struct.Struct}
_PURE_CLASSES = (str, bytes, int, float, range, struct.Struct, re.Pattern, re.Match)
_ITEM_ACCESS = frozenset({"__getitem__", "__contains__", "__iter__", "__len__"})
_MAX_TABULATED = 256  # cases of a function of numbers


def knows(function: Any) -> bool:
    if not isinstance(function, Hashable):
        return False
    is_listed = any(function in table for table in (_INTRINSICS, NUMERIC, _MODELS, intrinsics.PRIMITIVES))
    return is_listed or isinstance(function, objects.BUILT_IN_METHODS) or _is_pure(function)


def _is_pure(function: Any) -> bool:
    """Whether it may be run at compile time."""
    if function in _PURE or function in CONSTANT_FUNCTIONS:
        return True
    if isinstance(function, objects.BUILT_IN_METHODS):
        is_digest = function.__name__ in ("digest", "hexdigest")
        return (is_digest or function.__objclass__ in _PURE_CLASSES) and function.__name__ != "pack_into"
    if isinstance(function, BuiltinFunctionType) and function.__self__ in (int, float, bytes, str):
        return True
    return inspect.isroutine(function) and getattr(function, "__module__", None) in _PURE_MODULES


def refusal(function: Any) -> Unsupported:
    module = getattr(function, "__module__", None) or "builtins"
    name = getattr(function, "__qualname__", type(function).__name__)
    name = name if module == "builtins" else f"{module.lstrip('_')}.{name}"
    return Unsupported(f"a call of {name}", "write out what it does, or move a constant call out of the filter")


def call(m: Machine, function: Any, args: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
    """Call a built-in or standard function for which `knows` holds."""
    args = tuple(map(m.refined, args))
    if function in intrinsics.PRIMITIVES:
        return intrinsics.PRIMITIVES[function](m, *args)
    check_keywords(function, args, keywords)
    is_pure = _is_pure(function)
    union = next((at for at, arg in enumerate(args) if isinstance(arg, Union)), None)
    if union is not None and (is_pure or function in NUMERIC or (union == 0 and function not in _MODELS)):
        args = m.solid(args)
        return m.spread(
            args[union], lambda member: call(m, function, (*args[:union], member, *args[union + 1 :]), keywords)
        )
    given = (*args, *keywords.values())
    if (is_pure or function in NUMERIC) and _can_run(m, function, given):
        return _fresh(m, function, by_cases(m, function, *args, **keywords))
    if function in NUMERIC and args:
        numbers = [sequences.as_number(m, arg) for arg in args]
        if all(number is not None for number in numbers):
            return _call_intrinsic(m, NUMERIC[function], numbers, keywords)
    if function in _INTRINSICS:
        return _call_intrinsic(m, _INTRINSICS[function], args, keywords)
    if function in _MODELS:
        return m.call(_MODELS[function], *args, **keywords)
    if isinstance(function, objects.BUILT_IN_METHODS) and args:
        return _call_method(m, function, args, keywords)
    if function in NUMERIC:
        return m.call(function, *(m.call(builtin_models.to_real, arg) for arg in args), **keywords)
    if is_pure and are_few(m, given):
        return _fresh(m, function, by_cases(m, function, *args, **keywords))
    if function in FALLBACKS:
        return m.call(FALLBACKS[function], *args)
    raise refusal(function)


def _can_run(m: Machine, function: Any, given: tuple[Value, ...]) -> bool:
    """Whether running it on every case is possible, and better than compiling it."""
    if function in CONSTANT_FUNCTIONS and is_concrete(given):
        return True
    if any(callable(value) for value in given):
        return False
    is_arithmetic = function in (abs, divmod, float, int, max, min, round, sum, math.floor, math.ceil)
    has_numbers = any(class_of(value) in (int, bool) and not is_concrete(value) for value in given)
    most = 1 if is_arithmetic and has_numbers else _MAX_TABULATED if has_numbers else MAX_TEXT_CASES
    return are_few(m, given, most)


def _fresh(m: Machine, function: Any, result: Value) -> Value:
    """Copy a list that a compile-time call has returned, since each seed may change its own."""
    if function in (min, max, sum) or function in CONSTANT_FUNCTIONS:
        return result
    if not isinstance(result, Union) and hasattr(class_of(result), "__next__"):
        raise refusal(function)
    return m.spread(result, lambda member: iteration.to_list(m, member) if class_of(member) is list else member)


def _call_intrinsic(m: Machine, intrinsic: Callable[..., Value], args: Any, keywords: dict[str, Value]) -> Value:
    check_arguments(intrinsic, (m, *args), keywords)
    return intrinsic(m, *args, **keywords)


def _call_method(m: Machine, method: Any, args: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
    cls, name, receiver = method.__objclass__, method.__name__, args[0]
    m.require(issubclass(class_of(receiver), cls), what="TypeError")
    if (
        own := sequences.special(receiver, name)
        if class_of(receiver).__module__ in ("builtins", "collections")
        else None
    ):
        return m.call(own, *args, **keywords)
    is_shared = sequences.is_constant(receiver)
    model = getattr((_READING_METHODS if is_shared else _READING_METHODS | _OWN_METHODS).get(cls), name, None)
    if inspect.isfunction(model):
        if special_methods(class_of(receiver)) & _ITEM_ACCESS:  # the model would use them, and Python does not
            raise Unsupported(f"{cls.__name__}.{name} on a subclass", "keep the built-in value in an attribute")
        return m.call(model, *args, **keywords)
    if is_shared and cls in (list, dict, set, bytearray, collections.deque, collections.OrderedDict):
        sharing.make_own(m, receiver)
        raise SharedChange
    if is_shared and cls.__module__ == "numpy" and name in ("item", "tolist", "sum", "max", "min") and are_few(m, args):
        return _fresh(m, method, by_cases(m, method, *args, **keywords))
    raise Unsupported(f"a call of {cls.__name__}.{name}", "write it out with a loop")


def _get_attribute(m: Machine, owner: Value, name: Value, *default: Value) -> Value:
    return objects.get_attribute(m, owner, name, (lambda: default[0]) if default else None)


def _has_attribute(m: Machine, owner: Value, name: Value) -> Value:
    found = _get_attribute(m, owner, name, builtin_models.MISSING)
    return operators.negate(m, operators.identical(m, found, builtin_models.MISSING))


def _hash(m: Machine, value: Value) -> Value:
    before, m.analysis.unordered_at = m.analysis.unordered_at, ""
    result = None if issubclass(class_of(value), str | bytes) else intrinsics.pythons_hash(m, value)
    is_salted, m.analysis.unordered_at = m.analysis.unordered_at, before
    if result is None or is_salted:
        if m.frame.scope and getattr(m.frame.scope.tree, "name", "") == "__hash__":  # which may only serve a dict
            raise Unsupported("a __hash__ that hashes a string", "make the class a frozen dataclass")
        raise salted_hash()
    return result


def _str(m: Machine, value: Value = "", *encoding: Value) -> Value:
    return m.call(text_models.Bytes.decode, value, *encoding) if encoding else text.convert(m, "s", value)


def _dict(m: Machine, pairs: Value = (), /, **named: Value) -> Value:
    if named and isinstance(pairs, tuple) and not pairs:
        return m.make_dict(m.solid(tuple(named.items())))  # type: ignore[attr-defined]
    return m.call(dict_models.make, pairs, m.solid(tuple(named.items())))


def _vars(m: Machine, owner: Value) -> Value:
    if not (m.frame.scope and is_our_own(m.frame.scope.function.__code__.co_filename)):
        raise Unsupported("vars", "name each attribute")
    return m.call(object_models.Attributes, owner)


def _print(m: Machine, *args: Value, **keywords: Value) -> None:
    """Leave a seed that prints undecided. The code after it is still analysed, in case it changes shared state."""
    refused = Unsupported("print", "take it out, and look at a seed that was found with `reroll roll`")
    m.step(Op.GUARD, (False,), Cause(refused.what, m.place, refused))


def _log(level: int, m: Machine, logger: Value, /, *args: Value, **keywords: Value) -> None:
    if not isinstance(logger, logging.Logger) or logger.isEnabledFor(level):
        refused = Unsupported("logging that is turned on", "raise the logger's level")
        m.step(Op.GUARD, (False,), Cause(refused.what, m.place, refused))


def _super(m: Machine, cls: Value, receiver: Value) -> Value:
    return objects.Record(super, (cls, receiver))  # type: ignore[attr-defined]


def _operator(function: Callable[..., Value], name: str) -> Callable[..., Value]:
    return lambda m, a, b: function(m, name, a, b)


_BINARY = "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor".split()

_INTRINSICS: dict[Any, Callable[..., Value]] = {
    len: sequences.length,
    range: sequences.make_range,
    list: iteration.to_list,
    tuple: iteration.to_tuple,
    dict: _dict,
    str: _str,
    repr: lambda m, value: text.convert(m, "r", value),
    format: text.format_value,
    str.format: text.format_method,
    bool: lambda m, value=False: operators.truth(m, value),
    abs: lambda m, value: operators.unary(m, "abs", value),
    hash: _hash,
    isinstance: objects.is_instance,
    issubclass: lambda m, cls, classes: by_cases(m, issubclass, cls, classes),
    callable: lambda m, value: any("__call__" in vars(cls) for cls in class_of(value).__mro__),
    type: objects.type_of,
    print: _print,
    logging.Logger.debug: partial(_log, logging.DEBUG),
    logging.Logger.info: partial(_log, logging.INFO),
    super: _super,
    getattr: _get_attribute,
    hasattr: _has_attribute,
    setattr: lambda m, owner, name, value: objects.set_attribute(m, owner, name, value),
    vars: _vars,
    object.__new__: intrinsics.blank_object,
    object.__init__: lambda m, owner: None,
    object.__setattr__: partial(objects.set_attribute, is_forced=True),
    dataclasses.replace: objects.replace,
    operator.index: sequences.as_index,
    operator.getitem: subscripts.get_item,
    operator.contains: subscripts.contains,
    operator.not_: operators.negate,
    operator.neg: lambda m, value: operators.unary(m, "neg", value),
    **{getattr(operator, name): _operator(operators.binary, name) for name in _BINARY},
    **{getattr(operator, name): _operator(operators.compare, name) for name in "eq ne lt le gt ge".split()},
}

_MODELS: dict[Any, Any] = {
    **builtin_models.MODELS,
    **binary_models.MODELS,
    **digest_models.MODELS,
    **format_models.MODELS,
    **integer_models.MODELS,
    **iterator_models.MODELS,
    **itertools_models.MODELS,
    **object_models.MODELS,
    **queue_models.MODELS,
    **random_models.MODELS,
    **sort_models.MODELS,
    **dict_models.MODELS,
    **counter_models.MODELS,
    **set_models.MODELS,
    math.dist: number_models.distance,
}

# The models of built-in classes' methods: those that any object has, and those for one that the filter made.
_READING_METHODS: dict[type, type] = {
    str: text_models.Str,
    bytes: text_models.Bytes,
    bytearray: text_models.Bytes,
    int: binary_models.IntMethods,
    float: binary_models.FloatMethods,
    struct.Struct: binary_models.StructMethods,
    tuple: sequence_models.SequenceMethods,
    list: sequence_models.SequenceMethods,
    range: sequence_models.SequenceMethods,
    dict: dict_models.Mapping,
    collections.OrderedDict: dict_models.Mapping,
    set: set_models.SetMethods,
    frozenset: set_models.SetMethods,
}
_OWN_METHODS: dict[type, type] = {list: sequence_models.ListMethods, bytearray: text_models.ByteArray}
