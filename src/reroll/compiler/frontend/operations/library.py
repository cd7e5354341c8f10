"""The built-in and standard functions that the front end knows, and how it runs each.

`call` tries these ways, mostly in this order:
- a primitive, which only models call (`intrinsics`);
- a pure function, which CPython runs on each of a few cases;
- a function of numbers (`maths.NUMERIC`);
- an intrinsic, which is written against the machine (`_INTRINSICS`);
- a model, which is plain Python that is compiled in the function's place (`_MODELS`, `_READING_METHODS`).

A model is the simplest way to add a function: write it in a module of `models`, and list it in that module's `MODELS`.
A method of a built-in class goes on that class's model in `_READING_METHODS` or `_OWN_METHODS`. A function that need
only work on a few constants can just be listed in `_PURE`, if it has no effect and its result depends on nothing else.
`knows` must hold for whatever `call` takes, and it reads the same tables.

An intrinsic's or a model's arguments may be unions, except that an intrinsic's first never is. A function of numbers
gets plain numbers.
"""

import collections
import dataclasses
import inspect
import logging
import math
import operator
import re
import struct
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from types import BuiltinFunctionType, MethodDescriptorType, WrapperDescriptorType
from typing import Any

from reroll.compiler.errors import Unsupported, salted_hash
from reroll.compiler.frontend.core.cases import MAX_TEXT_CASES, are_few, by_cases
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value, is_concrete
from reroll.compiler.frontend.core.values import Record, SharedChange, Union, class_of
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
_ARITHMETIC = (abs, divmod, float, int, max, min, round, sum, math.floor, math.ceil)  # quicker than any table
_ITEM_ACCESS = frozenset({"__getitem__", "__contains__", "__iter__", "__len__"})
# The cases of a function of ints that are tabulated. A larger table would fall out of the processor's cache.
_MAX_TABULATED = 256


def knows(function: Value) -> bool:
    """Whether `call` takes this constant."""
    if not isinstance(function, Hashable):
        return False
    is_listed = any(function in table for table in (_INTRINSICS, NUMERIC, _MODELS, intrinsics.PRIMITIVES))
    return is_listed or isinstance(function, objects.BUILT_IN_METHODS) or _is_pure(function)


def _is_pure(function: Value) -> bool:
    """Whether the function may be run at compile time."""
    if function in _PURE or function in CONSTANT_FUNCTIONS:
        return True
    if isinstance(function, objects.BUILT_IN_METHODS):
        is_digest = function.__name__ in ("digest", "hexdigest")
        return (is_digest or function.__objclass__ in _PURE_CLASSES) and function.__name__ != "pack_into"
    if isinstance(function, BuiltinFunctionType) and function.__self__ in (int, float, bytes, str):
        return True
    return inspect.isroutine(function) and getattr(function, "__module__", None) in _PURE_MODULES


def refusal(function: Value) -> Unsupported:
    """Return the error for a call of a function that cannot be compiled."""
    module = getattr(function, "__module__", None) or "builtins"
    name = getattr(function, "__qualname__", type(function).__name__)
    name = name if module == "builtins" else f"{module.lstrip('_')}.{name}"
    return Unsupported(f"a call of {name}", "write out what it does, or move a constant call out of the filter")


def call(machine: Machine, function: Any, args: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
    """Call a built-in or standard function for which `knows` holds."""
    args = tuple(map(machine.refined, args))
    if function in intrinsics.PRIMITIVES:
        return intrinsics.PRIMITIVES[function](machine, *args)
    check_keywords(function, args, keywords)
    is_pure = _is_pure(function)
    # Split the first union into its members, if the function cannot take one there, and come back for each.
    position = next((position for position, arg in enumerate(args) if isinstance(arg, Union)), None)
    takes_no_unions = is_pure or function in NUMERIC
    if position is not None and (takes_no_unions or (position == 0 and function not in _MODELS)):
        args = machine.solid_parts(args)
        before, after = args[:position], args[position + 1 :]
        return machine.spread(
            args[position], lambda member: call(machine, function, (*before, member, *after), keywords)
        )

    given = (*args, *keywords.values())
    if (is_pure or function in NUMERIC) and _can_run(machine, function, given):
        return _fresh(machine, function, by_cases(machine, function, *args, **keywords))
    if function in NUMERIC and args:
        numbers = [sequences.as_number(machine, arg) for arg in args]
        if all(number is not None for number in numbers):
            return _call_intrinsic(machine, NUMERIC[function], numbers, keywords)
    if function in _INTRINSICS:
        return _call_intrinsic(machine, _INTRINSICS[function], args, keywords)
    if function in _MODELS:
        return machine.call(_MODELS[function], *args, **keywords)
    if isinstance(function, objects.BUILT_IN_METHODS) and args:
        return _call_method(machine, function, args, keywords)
    if function in NUMERIC:  # some argument is an object, which must first become a number
        return machine.call(function, *(machine.call(builtin_models.to_real, arg) for arg in args), **keywords)
    if is_pure and are_few(machine, given):  # with no other way, a larger table than `_can_run` allows will do
        return _fresh(machine, function, by_cases(machine, function, *args, **keywords))
    if function in FALLBACKS:
        return machine.call(FALLBACKS[function], *args)
    raise refusal(function)


def _can_run(machine: Machine, function: Value, given: tuple[Value, ...]) -> bool:
    """Whether running the function on every case is possible, and better than compiling it.

    `name.upper()` for a dozen names and `math.sin(degrees)` for 90 ints become tables. `abs(roll)` does not, since it
    is one instruction, and nor does `chr(code)` for 1,000 codes, which has a model.
    """
    if function in CONSTANT_FUNCTIONS and is_concrete(given):
        return True
    if any(callable(value) for value in given):  # such as a `key=` function, which may be the user's code
        return False
    has_varying_ints = any(class_of(value) in (int, bool) and not is_concrete(value) for value in given)
    if not has_varying_ints:
        return are_few(machine, given, MAX_TEXT_CASES)
    return are_few(machine, given, 1 if function in _ARITHMETIC else _MAX_TABULATED)


def _fresh(machine: Machine, function: Value, result: Value) -> Value:
    """Copy a list that a compile-time call has returned, since each seed may change its own."""
    if function in (min, max, sum) or function in CONSTANT_FUNCTIONS:  # these may return a list that already exists
        return result
    if not isinstance(result, Union) and hasattr(class_of(result), "__next__"):  # all seeds would share the iterator
        raise refusal(function)
    return machine.spread(
        result, lambda member: iteration.to_list(machine, member) if class_of(member) is list else member
    )


def _call_intrinsic(
    machine: Machine, intrinsic: Callable[..., Value], args: Sequence[Value], keywords: dict[str, Value]
) -> Value:
    check_arguments(intrinsic, (machine, *args), keywords)
    return intrinsic(machine, *args, **keywords)


def _call_method(
    machine: Machine,
    method: MethodDescriptorType | WrapperDescriptorType,
    args: tuple[Value, ...],
    keywords: dict[str, Value],
) -> Value:
    """Call a method of a built-in class, such as `list.append`. Its receiver is the first argument."""
    cls = method.__objclass__
    name = method.__name__
    receiver = args[0]
    machine.require(issubclass(class_of(receiver), cls), what="TypeError")
    is_built_in = class_of(receiver).__module__ in ("builtins", "collections")
    if is_built_in and (own := sequences.special(receiver, name)):  # the receiver is a model, and has the method
        return machine.call(own, *args, **keywords)
    is_shared = sequences.is_constant(receiver)
    models = _READING_METHODS if is_shared else _READING_METHODS | _OWN_METHODS
    model = getattr(models.get(cls), name, None)
    if inspect.isfunction(model):
        if special_methods(class_of(receiver)) & _ITEM_ACCESS:  # the model would use them, and Python does not
            raise Unsupported(f"{cls.__name__}.{name} on a subclass", "keep the built-in value in an attribute")
        return machine.call(model, *args, **keywords)
    if is_shared and cls in (list, dict, set, bytearray, collections.deque, collections.OrderedDict):
        sharing.make_own(machine, receiver)  # no reading method has this name, so the call is taken for a change
        raise SharedChange
    reads_array = cls.__module__ == "numpy" and name in ("item", "tolist", "sum", "max", "min")
    if is_shared and reads_array and are_few(machine, args):
        return _fresh(machine, method, by_cases(machine, method, *args, **keywords))
    raise Unsupported(f"a call of {cls.__name__}.{name}", "write it out with a loop")


def _get_attribute(machine: Machine, owner: Value, name: Value, *default: Value) -> Value:
    return objects.get_attribute(machine, owner, name, (lambda: default[0]) if default else None)


def _has_attribute(machine: Machine, owner: Value, name: Value) -> Value:
    found = _get_attribute(machine, owner, name, builtin_models.MISSING)
    return operators.negate(machine, operators.identical(machine, found, builtin_models.MISSING))


def _hash(machine: Machine, value: Value) -> Value:
    """`hash`. It is refused for a value with a string in it, whose hash is salted anew in each run of Python."""
    before = machine.analysis.unordered_at
    machine.analysis.unordered_at = ""  # hashing such a value sets this
    result = None if issubclass(class_of(value), str | bytes) else intrinsics.pythons_hash(machine, value)
    is_salted = bool(machine.analysis.unordered_at)
    machine.analysis.unordered_at = before
    if result is None or is_salted:
        scope = machine.frame.scope
        if scope and getattr(scope.tree, "name", "") == "__hash__":  # which may only serve a dict
            raise Unsupported("a __hash__ that hashes a string", "make the class a frozen dataclass")
        raise salted_hash()
    return result


def _str(machine: Machine, value: Value = "", *encoding: Value) -> Value:
    return machine.call(text_models.Bytes.decode, value, *encoding) if encoding else text.convert(machine, "s", value)


def _dict(machine: Machine, pairs: Value = (), /, **named: Value) -> Value:
    if named and isinstance(pairs, tuple) and not pairs:
        return machine.make_dict(tuple((name, machine.solid(value)) for name, value in named.items()))
    return machine.call(dict_models.make, pairs, machine.solid(tuple(named.items())))


def _vars(machine: Machine, owner: Value) -> Value:
    if not (machine.frame.scope and is_our_own(machine.frame.scope.function.__code__.co_filename)):
        raise Unsupported("vars", "name each attribute")
    return machine.call(object_models.Attributes, owner)


def _print(machine: Machine, *args: Value, **keywords: Value) -> None:
    """Leave a seed that prints undecided. The code after it is still analysed, in case it changes shared state."""
    refused = Unsupported("print", "take it out, and look at a seed that was found with `reroll roll`")
    machine.step(Op.GUARD, (False,), Cause(refused.what, machine.place, refused))


def _log(level: int, machine: Machine, logger: Value, /, *args: Value, **keywords: Value) -> None:
    """Drop a call of a logger that is turned off, and treat any other as `print`."""
    if not isinstance(logger, logging.Logger) or logger.isEnabledFor(level):
        refused = Unsupported("logging that is turned on", "raise the logger's level")
        machine.step(Op.GUARD, (False,), Cause(refused.what, machine.place, refused))


def _super(machine: Machine, cls: Value, receiver: Value) -> Value:
    return Record(super, (cls, receiver))


def _operator(function: Callable[..., Value], name: str) -> Callable[..., Value]:
    return lambda machine, a, b: function(machine, name, a, b)


_BINARY = "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor".split()

_INTRINSICS: dict[object, Callable[..., Value]] = {
    len: sequences.length,
    range: sequences.make_range,
    list: iteration.to_list,
    tuple: iteration.to_tuple,
    dict: _dict,
    str: _str,
    repr: lambda machine, value: text.convert(machine, "r", value),
    format: text.format_value,
    str.format: text.format_method,
    bool: lambda machine, value=False: operators.truth(machine, value),
    abs: lambda machine, value: operators.unary(machine, "abs", value),
    hash: _hash,
    isinstance: objects.is_instance,
    issubclass: lambda machine, cls, classes: by_cases(machine, issubclass, cls, classes),
    callable: lambda machine, value: any("__call__" in vars(cls) for cls in class_of(value).__mro__),
    type: objects.type_of,
    print: _print,
    logging.Logger.debug: partial(_log, logging.DEBUG),
    logging.Logger.info: partial(_log, logging.INFO),
    super: _super,
    getattr: _get_attribute,
    hasattr: _has_attribute,
    setattr: lambda machine, owner, name, value: objects.set_attribute(machine, owner, name, value),
    vars: _vars,
    object.__new__: intrinsics.blank_object,
    object.__init__: lambda machine, owner: None,
    object.__setattr__: partial(objects.set_attribute, is_forced=True),
    dataclasses.replace: objects.replace,
    operator.index: sequences.as_index,
    operator.getitem: subscripts.get_item,
    operator.contains: subscripts.contains,
    operator.not_: operators.negate,
    operator.neg: lambda machine, value: operators.unary(machine, "neg", value),
    **{getattr(operator, name): _operator(operators.binary, name) for name in _BINARY},
    **{getattr(operator, name): _operator(operators.compare, name) for name in "eq ne lt le gt ge".split()},
}

_MODELS: dict[Any, object] = {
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

# The models of built-in classes' methods: those that only read, and those that change an object of the filter's own.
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
