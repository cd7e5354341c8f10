"""Noticing a filter that keeps something from one seed to the next. Only a plain loop gives its answer.

All that the filter can reach is digested before the search, and again whenever plain Python has run it. The results
that `functools.cache` holds are digested apart, and only those that could be changed.
"""

import ctypes
import dataclasses
import gc
import inspect
import io
import itertools
import time
import warnings
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, EnumType
from types import FunctionType, GeneratorType, ModuleType
from typing import TYPE_CHECKING

from reroll.compiler.frontend.reading.data_model import is_unseeded_generator
from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.files import modules_imported_by
from reroll.sweep import fingerprint
from reroll.sweep.fingerprint import CachedFunction, Parts
from reroll.sweep.references import References
from reroll.sweep.unseeded import Watch

if TYPE_CHECKING:
    from functools import _lru_cache_wrapper


class KeepsState(RerollError):
    """The search must start again, with each seed in turn. Its argument is the line that does it, if that is known."""

    def __str__(self) -> str:
        if self.args[0]:
            cause = f"{self.args[0]}: this changes something made outside the filter"
        else:
            cause = "The filter caches a list or an object, or changes something made outside the filter"
        return f"{cause}, which all seeds share. Make it inside the filter."


class SharedState:
    """A digest of all that a function can reach.

    Make it before the function first runs, and ask `has_changed` after.
    """

    def __init__(self, function: object) -> None:
        self._function = function
        self.seconds = 0.0  # how long the latest digest took
        self._caches: set[_lru_cache_wrapper[object]] = set()
        reached: dict[int, object] = {}  # by their ids

        def noting_parts(value: object) -> Parts:
            if type(value) not in (tuple, list, dict):
                reached[id(value)] = value
            return self._parts(value)

        self.digest = self._digest(noting_parts)
        classes = {type(value) for value in reached.values() if isinstance(value, tuple | Enum)}
        fingerprint.fingerprint(list(classes), noting_parts)  # for their methods, which are no parts of such values
        self.accept_cached()
        self.references = References(reached.values())
        self.watch = Watch(self.references)
        self.has_hidden_state = any(map(_hides_its_position, reached.values()))

    def __reduce__(self) -> tuple[object, ...]:
        return SharedState, (self._function,)

    def check_visible(self) -> None:
        """Raise KeepsState if there is state whose change would not be seen. Call this before the filter first runs."""
        if self.has_hidden_state:
            raise KeepsState("")

    def has_changed(self) -> bool:
        return self._digest(self._parts) != self.digest or self._digest_of_cached() != self._cached

    def accept_cached(self) -> None:
        """Accept what the caches now hold as unchanged. The compiler fills them with the results of constant calls."""
        self._cached = self._digest_of_cached()

    def clear_caches(self) -> None:
        for function in self._caches:
            function.cache_clear()
        self.accept_cached()

    def _digest(self, parts_in: Callable[[object], Parts]) -> str:
        started = time.perf_counter()
        digest = fingerprint.fingerprint(self._function, parts_in)
        self.seconds = time.perf_counter() - started
        return digest

    def _digest_of_cached(self) -> str:
        results = [result for function in self._caches for result in _results(function) if _can_change(result)]
        return fingerprint.fingerprint(results, self._parts)

    def _parts(self, value: object) -> Parts:
        """The parts of a value to digest: those of `fingerprint.parts_of`, and whatever else running could change."""
        if isinstance(value, CachedFunction):
            self._caches.add(value)
        if isinstance(value, FunctionType) and fingerprint.is_theirs(value):
            used = fingerprint.referred_to(value, modules_imported_by(value).values())
            return [value.__code__.co_code, vars(value), *used]
        if isinstance(value, set | frozenset):
            return [*sorted(fingerprint.fingerprint(item, self._parts) for item in value)]
        if isinstance(value, GeneratorType):
            return [value.gi_frame and (value.gi_frame.f_lasti, tuple(value.gi_frame.f_locals.values()))]
        if isinstance(value, ctypes.CDLL):  # it keeps each function that has been asked for
            return [str(value._name)]
        if isinstance(value, Engine):
            return [type(value), vars(value)]
        if isinstance(value, type):
            return _parts_of_class(value)
        return [*fingerprint.parts_of(value), *_hidden_state(value)]


def _parts_of_class(cls: type) -> Parts:
    parts = fingerprint.parts_of(cls)
    if isinstance(cls, EnumType):  # a Flag keeps each combination that has been asked for
        return [part for part in parts if not (isinstance(part, tuple) and part[0] == "_value2member_map_")]
    if dataclasses.is_dataclass(cls):
        parts += [field.default_factory for field in dataclasses.fields(cls)]
    return parts


def _hidden_state(value: object) -> Parts:
    """What pickling would keep of a library's object, such as an iterator or NumPy's generator."""
    if type(value) in (list, tuple, dict) or isinstance(value, ModuleType | Enum) or is_unseeded_generator(value):
        return []
    if inspect.isroutine(value):
        return [getattr(value, "__self__", None)]
    if hasattr(value, "__next__") and " at 0x" not in repr(value):  # itertools.count, which Python 3.14 cannot pickle
        return [repr(value)]
    if not hasattr(value, "tolist") and (hasattr(value, "__iter__") or not fingerprint.is_theirs(type(value))):
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            return list(value.__reduce_ex__(2)[1:3])
    return []


def _hides_its_position(value: object) -> bool:
    """Whether it is a library's iterator that can move on and look the same, as all but a counter may."""
    if not hasattr(type(value), "__next__") or fingerprint.is_theirs(type(value)):
        return False
    if isinstance(value, GeneratorType):
        return value.gi_frame is not None
    if isinstance(value, io.IOBase):
        return not value.closed and value.readable() and not value.writable()
    return not isinstance(value, itertools.count)


def _results(function: object) -> Parts:
    """What a cached function holds. Python shows that only to its garbage collector."""
    held = [each for each in gc.get_referents(function) if each is not vars(function)]
    table = [each for each in held if type(each) is dict][-1]  # a bounded cache keeps its results beside this table
    return [*table.values(), *(each for each in held if each is not table)]


def _can_change(value: object) -> bool:
    """Whether a filter could change this value, or something in it, in place."""
    if isinstance(value, tuple):
        return any(map(_can_change, value))
    if isinstance(value, list | dict | set | deque | bytearray) or hasattr(value, "__setitem__"):
        return not isinstance(value, type)
    is_frozen = dataclasses.is_dataclass(value) and value.__dataclass_params__.frozen  # type: ignore[union-attr]
    return fingerprint.is_theirs(type(value)) and not is_frozen and not isinstance(value, Enum)
