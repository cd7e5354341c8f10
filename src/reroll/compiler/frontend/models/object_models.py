"""Operators on the user's objects, copying, and the helpers of `functools` and `operator`.

A `Row` is a tuple of any values. A *shared* value was made outside the filter. Raising NotImplementedError leaves the
seed to CPython, while `refuse` also tells the user what cannot be compiled.
"""

import copy
import dataclasses
import functools
import operator
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, Flag
from typing import Any

from reroll.compiler.frontend.core.values import Wrapper
from reroll.compiler.frontend.models.primitives import (
    address,
    attributes,
    constant,
    for_member,
    has_special,
    is_plain_object,
    is_shared,
    outlined,
    position_among,
    refuse,
    shallow_copy,
    solid,
    unrolled,
)
from reroll.compiler.frontend.models.protocols import Row
from reroll.compiler.frontend.reading.data_model import special_methods

_Method = Callable[[object, object], object]
_Take = Callable[[Any, Any], object]  # takes one part of a value, as `getattr` does
_Members = tuple[Row, Row]  # the values of an enum, and the member for each

_MAX_FLAG_VALUE = 1023  # combinations of flags are listed up to this value, and a greater one is left to CPython


def operate(forward: _Method | None, a: object, reflected: _Method | None, b: object) -> object:
    """Apply a binary operator by Python's rules: try `a`'s method, and then `b`'s reflected one. Either may be None."""
    result = NotImplemented if forward is None else forward(a, b)
    if result is NotImplemented and reflected is not None:
        result = reflected(b, a)
    if result is NotImplemented:
        raise NotImplementedError
    return result


def compare(forward: _Method | None, a: object, reflected: _Method | None, b: object, name: str) -> object:
    """Apply a comparison by Python's rules. If neither method answers, `==` and `!=` compare identities."""
    result = NotImplemented if forward is None else forward(a, b)
    if result is NotImplemented and reflected is not None:
        result = reflected(b, a)
    if result is not NotImplemented:
        return result
    # `b` needs no test for these built-in types, since the method of such a `b` answers only if `a` is of one too.
    if name not in ("eq", "ne") or isinstance(a, (tuple, int, float, str)) or _is_dataclass(b) or _is_dataclass(a):
        raise NotImplementedError  # Python would go on to a built-in or generated method, or raise TypeError
    return (a is b) == (name == "eq")


def _is_dataclass(value: object) -> bool:
    """Return whether the value is of a dataclass whose `__eq__` was not written by hand."""
    return constant(dataclasses.is_dataclass, type(value)) and not has_special(value, "__eq__")


def differs(a: object, b: object) -> object:
    """Do `object.__ne__`, which inverts `__eq__`."""
    result = a.__eq__(b)
    return result if result is NotImplemented else not result


def _values_and_members(cls: type[Enum]) -> _Members:
    members = tuple(cls.__members__.values())
    return tuple(member.value for member in members), members


def member_with_value(cls: type[Enum], value: object, /) -> object:
    """Do `cls(value)` for an enum."""
    if issubclass(cls, Flag):
        values, members = constant(_all_flags, cls)
    else:
        values, members = constant(_values_and_members, cls)
    # A value that is a member already is not looked up. It gets -1 here, and is returned as it is below.
    position = -1 if isinstance(value, cls) else position_among(values, value)
    if position >= 0:
        return members[position]
    if isinstance(value, cls):
        return value
    if constant(_is_strict, cls):
        raise ValueError
    raise NotImplementedError


def _all_flags(cls: type[Flag]) -> _Members:
    """Return each combination of a `Flag`'s members, with its value."""
    mask = functools.reduce(operator.or_, (member.value for member in cls), 0)
    values = tuple(value for value in range(min(mask, _MAX_FLAG_VALUE) + 1) if (value & mask) == value)
    return values, tuple(map(cls, values))


def _is_strict(cls: type[Enum]) -> bool:
    """Return whether the enum raises ValueError for any value that is not a member's."""
    return not issubclass(cls, Flag) and cls._missing_.__module__ == "enum"


@dataclass(eq=False)
class Attributes(Wrapper):
    """What `vars` gives. The order of its items is not modelled, so only the engines' own code may use it."""

    owner: object

    def items(self) -> Iterable[tuple[str, object]]:
        return attributes(self.owner)


def _is_atomic(value: object) -> bool:
    """Return whether `copy` and `deepcopy` give the value itself."""
    return value is None or isinstance(value, (int, float, str, bytes, range)) or constant(_is_enum, type(value))


def _is_enum(cls: type) -> bool:
    return hasattr(cls, "_member_map_")


def _copy(value: Any) -> object:
    """Do `copy.copy`, for a value of one type."""
    if has_special(value, "__copy__"):
        return value.__copy__()
    if is_plain_object(value):
        return shallow_copy(value)
    if _is_atomic(value) or isinstance(value, (tuple, frozenset)):
        return value
    if type(value) in (list, dict, set, bytearray):
        return value.copy()
    if is_shared(value):
        return _rebuilt(value, None)
    if type(value) not in (deque, Counter, defaultdict, OrderedDict):  # such as an object with a hook for pickling
        refuse("copy.copy of this value", "copy its parts")
    return value.copy()


def copy_(value: object, /) -> object:
    return for_member(_copy, value)


# Hooks by which a class changes how `copy` treats it. Every class inherits these three from `object`, so `hasattr`
# cannot tell whether the program has defined them, as it can for the other hooks.
_PICKLING = frozenset({"__getstate__", "__reduce__", "__reduce_ex__"})


def _attribute_names(value: Any) -> tuple[str, ...]:
    """Return the attributes that a copy of a shared object needs. One with hooks for copying is left to CPython."""
    hooks = ("__copy__", "__deepcopy__", "__setstate__", "__slots__")
    if any(hasattr(value, hook) for hook in hooks) or special_methods(value.__class__) & _PICKLING:
        raise NotImplementedError
    return tuple(vars(value))


def _rebuilt(value: object, seen: set[int] | None) -> object:
    """Return a copy of a shared object. The copy is deep if `seen` is given."""
    twin = object.__new__(type(value))
    for name in unrolled(constant(_attribute_names, value)):
        part = getattr(value, name)
        object.__setattr__(twin, name, part if seen is None else _deep(part, seen))
    return twin


@outlined
def _deep(value: object, seen: set[int]) -> object:
    return for_member(_deep_member, value, seen)


def _deep_member(value: object, seen: set[int]) -> object:
    """Return a deep copy. `seen` has the identities so far, and an object that is met twice is left to CPython."""
    if _is_atomic(value):
        return value
    if type(value) is tuple:
        return tuple([_deep(item, seen) for item in value])
    if isinstance(value, tuple) and not is_shared(value):
        refuse("copy.deepcopy of a named tuple", "copy its parts")
    identity = constant(id, value) if is_shared(value) else address(value)
    if identity in seen:
        raise NotImplementedError
    seen.add(identity)
    if type(value) is list:
        return [_deep(item, seen) for item in value]
    if type(value) is dict:
        return {_deep(key, seen): _deep(item, seen) for key, item in value.items()}
    if type(value) is set:
        return {_deep(item, seen) for item in value}
    if is_shared(value):
        return _rebuilt(value, seen)
    if not is_plain_object(value):
        refuse("copy.deepcopy of this value", "copy its parts")
    twin = shallow_copy(value)
    for name, part in attributes(value):
        object.__setattr__(twin, name, _deep(part, seen))
    return twin


def deepcopy(value: object, /) -> object:
    return _deep(value, set())


def _picked(take: _Take, value: object, keys: Row) -> Row:
    """Return `take(value, key)` for each key. It is recursive so that the result is a tuple of known length."""
    return (take(value, keys[0]), *_picked(take, value, keys[1:])) if keys else ()


def _dotted(value: object, path: str) -> object:
    for name in unrolled(constant(_names_in, path)):
        value = getattr(value, name)
    return value


def _names_in(path: str) -> tuple[str, ...]:
    return tuple(path.split("."))


@dataclass(eq=False)
class Getter(Wrapper):
    """What `itemgetter` and `attrgetter` return."""

    take: _Take
    keys: Row

    def __call__(self, value: object, /) -> object:
        return _picked(self.take, value, self.keys) if len(self.keys) > 1 else self.take(value, self.keys[0])


def itemgetter(*keys: object) -> Getter:
    return Getter(operator.getitem, keys)


def attrgetter(*names: object) -> Getter:
    return Getter(_dotted, names)


@dataclass(eq=False)
class Partial(Wrapper):
    function: Callable[..., object]
    given: Row
    named: dict[str, object]

    def __call__(self, /, *args: object, **named: object) -> object:
        return self.function(*self.given, *args, **self.named, **named)


def partial(function: Callable[..., object], /, *args: object, **named: object) -> Partial:
    return Partial(function, args, named)


@dataclass(eq=False)
class Cached(Wrapper):
    """A cached function that is defined inside the filter, so that each seed has a cache of its own."""

    function: Callable[..., object]
    # Python's key for a lone int or str is that value, and for anything else a tuple. So f(1.0) does not find f(1).
    by_value: dict[Row, object]
    by_tuple: dict[Row, object]

    def __call__(self, *args: object) -> object:
        if len(args) == 1 and (type(args[0]) is int or type(args[0]) is str):
            return self.look_up(self.by_value, args)
        return self.look_up(self.by_tuple, args)

    def look_up(self, results: dict[Row, object], args: Row) -> object:
        if args in results:
            return results[args]
        results[args] = result = self.function(*args)
        return result


def cache(function: Callable[..., object], /) -> Cached:
    return Cached(solid(function), {}, {})  # `solid` lets a local function be stored, and called many times


def lru_cache(maxsize: int | None = 128) -> object:
    if maxsize is not None:
        refuse("a cache of limited size", "give it maxsize=None")
    return cache


def _field_names(cls: type) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(cls))


def astuple(value: object, /) -> object:
    parts = _picked(getattr, value, constant(_field_names, type(value)))
    if not all(_is_atomic(part) for part in unrolled(parts)):
        refuse("dataclasses.astuple on nested objects", "write the tuple out")
    return parts


MODELS = {
    copy.copy: copy_,
    copy.deepcopy: deepcopy,
    dataclasses.astuple: astuple,
    functools.partial: partial,
    functools.cache: cache,
    functools.lru_cache: lru_cache,
    operator.itemgetter: itemgetter,
    operator.attrgetter: attrgetter,
}
