"""The objects that a function can reach before it runs: its tables, classes and helpers.

A state holds these by identity, and none of their contents. So two states are alike only while these are as they were.

`Surroundings._visit` has a case for each kind of object. To add one, return all the objects that it holds, and call
`_watch` on any part that code could change. A copy that is only shallow is enough, since the parts are visited in their
turn. An object with no case, such as a NumPy array, clears `is_known`. The function is then walked path by path, which
is slower and still exact.
"""

import copy
import dataclasses
import dis
import functools
import gc
import sys
import types
from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum, EnumType
from fractions import Fraction
from typing import Any

from reroll.files.owners import is_reserved, is_users, is_users_file

_VALUES = (int, float, bool, str, bytes, types.NoneType, range, Fraction)  # immutable, with no parts
_CACHED = type(functools.cache(len))
_IMPORT = dis.opmap["IMPORT_NAME"]
_GLOBAL_WRITES = {dis.opmap["STORE_GLOBAL"], dis.opmap["DELETE_GLOBAL"]}
# Code that uses these names can reach objects that no search of its globals finds.
_REFLECTION = {"globals", "eval", "exec", "__globals__", "__import__", "modules", "environ"}
# Standard modules whose functions depend only on their arguments.
_WITHOUT_CHANCE = """builtins abc bisect collections dataclasses enum fractions functools heapq itertools math operator
reprlib types typing""".split()
_DESCRIPTORS = (property, staticmethod, classmethod, types.MethodType)
_HEAP_TYPE = 1 << 9  # the flag of a class that a `class` statement has made


class Surroundings:
    """Searches all that a function can reach, and keeps a shallow copy of each mutable part, to notice changes."""

    def __init__(self, function: object) -> None:
        self.objects: dict[int, object] = {}  # by their id
        self.is_known = True  # Nothing in them can change unseen.
        self.has_cache = False  # One of them is a cache, which may hand the same new object to several paths.
        self.may_hold_chance = False  # They include a module such as `random` or `time`.
        self.asks_for_types = False  # Code calls `type`, which would tell a real that has no value yet from a float.
        # Each mutable part, and a copy of it as it was at first. One comparison of the lists then shows any change.
        self._changeable: list[object] = []
        self._copies: list[object] = []
        waiting = [function]
        while waiting and self.is_known:
            value = waiting.pop()
            if type(value) not in _VALUES and id(value) not in self.objects:
                self.objects[id(value)] = value
                waiting += self._visit(value)

    @property
    def are_plain(self) -> bool:
        """Whether `have_changed` is all that it takes to show that only `rng` decides a run."""
        return self.is_known and not self.has_cache and not self.may_hold_chance

    def have_changed(self) -> bool:
        try:
            return self._changeable != self._copies
        except ValueError:  # an array has taken the place of something
            return True

    def _watch(self, value: object) -> None:
        self._changeable.append(value)
        self._copies.append(dict(value) if isinstance(value, types.MappingProxyType) else copy.copy(value))

    def _visit(self, value: object) -> Iterable[object]:
        """Update the flags for an object, watch it if it is mutable, and return the objects that it leads to."""
        cls = type(value)
        if isinstance(value, types.FunctionType):
            return self._visit_function(value)
        if isinstance(value, type):
            return self._visit_class(value)
        if isinstance(value, types.ModuleType):
            if not is_users(value):
                return self._visit_library(value.__name__)
            self._watch(vars(value))
            return [part for name, part in vars(value).items() if not name.startswith("__")]
        if isinstance(value, types.CellType):
            self._changeable.append(value)
            self._copies.append(types.CellType(*gc.get_referents(value)))
            return gc.get_referents(value)
        if isinstance(value, _CACHED):
            self.has_cache = True
            return [value.__wrapped__]
        if isinstance(value, types.BuiltinFunctionType):
            return [value.__self__]
        if isinstance(value, functools.partial):
            return [value.func, *value.args, *value.keywords.values()]
        if isinstance(value, Enum):
            return [cls, value.value, *(part for name, part in vars(value).items() if not name.startswith("_"))]
        if isinstance(value, dict | list | set | deque):
            self._watch(value)
            return [cls, *_attributes(value), *gc.get_referents(value), *value]
        if is_plain_class(cls):
            return [cls, vars(value)]
        if isinstance(value, (tuple, frozenset, *_DESCRIPTORS)) or _is_frozen(cls):
            return [cls, *gc.get_referents(value)]
        if not (hasattr(cls, "__get__") and is_reserved(cls.__module__)):  # such as the field of a named tuple
            self.is_known = False
        return []

    def _visit_library(self, module_name: str) -> list[object]:
        """Note a module that is not the user's.

        Python's own and Reroll's keep nothing that a result rests on, but of others that is not known.
        """
        self.is_known &= is_reserved(module_name)
        self.may_hold_chance |= module_name not in _WITHOUT_CHANCE
        return []

    def _visit_function(self, function: types.FunctionType) -> list[object]:
        if not is_users_file(function.__code__.co_filename):  # it may wrap one of the user's
            return [*self._visit_library(function.__globals__.get("__name__", "")), *(function.__closure__ or ())]
        codes = list(_codes(function.__code__))
        names = {name for code in codes for name in code.co_names}
        operations = {operation for code in codes for operation in code.co_code[::2]}  # Every other byte is an opcode.
        self.is_known &= _IMPORT not in operations and names.isdisjoint(_REFLECTION)
        self.may_hold_chance |= "hash" in names
        if "type" in names:
            steps = [step for code in codes for step in dis.get_instructions(code)]
            self.asks_for_types |= any(step.opname == "LOAD_GLOBAL" and step.argval == "type" for step in steps)
        if operations & _GLOBAL_WRITES:
            self._watch(function.__globals__)
        used = [function.__globals__[name] for name in names if name in function.__globals__]
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        return [*used, *defaults, *(function.__closure__ or ()), vars(function)]

    def _visit_class(self, cls: type) -> list[object]:
        home = sys.modules.get(cls.__module__)
        if home and not is_users(home):
            return self._visit_library(cls.__module__)
        self._watch(vars(cls))
        parts: list[object] = list(cls.__bases__)
        # Python's own bookkeeping is left out, apart from methods such as `__init__`.
        private = "_" if isinstance(cls, EnumType) else ("__", "_abc_")
        for name, part in vars(cls).items():
            is_method = isinstance(part, (types.FunctionType, *_DESCRIPTORS)) and not name.startswith("__annotate")
            if is_method or not name.startswith(private):
                parts.append(part)
        if isinstance(cls, EnumType):
            parts += cls.__members__.values()
        return parts


def is_plain_class(cls: Any) -> bool:
    """Whether its instances have all of their state in `__dict__`."""
    own = cls.__mro__[:-1]
    return (
        bool(cls.__dictoffset__)
        and all(base.__flags__ & _HEAP_TYPE and not vars(base).get("__slots__") for base in own)
        and cls.__new__ is object.__new__
        and not hasattr(cls, "__del__")
    )


def _is_frozen(cls: Any) -> bool:
    return dataclasses.is_dataclass(cls) and cls.__dataclass_params__.frozen  # type: ignore[union-attr]


def _attributes(value: object) -> list[object]:
    return [vars(value)] if hasattr(value, "__dict__") else []


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _codes(constant)
