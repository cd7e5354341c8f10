"""Noticing a filter that keeps something from one seed to the next. Only a plain loop gives its answer."""

import time
from collections.abc import Iterator
from enum import EnumType
from types import FunctionType, GeneratorType
from typing import Any

from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.search import fingerprint


class KeepsState(RerollError):
    """The search must start again, with each seed in turn. Its argument is the line that does it, if that is known."""

    def __str__(self) -> str:
        cause = f"{self.args[0]}: this" if self.args[0] else "The filter"
        return f"{cause} changes something made outside the filter, which all seeds share. Make it inside the filter."


class SharedState:
    """All that a function can reach, as it is now."""

    def __init__(self, function: Any) -> None:
        self._function, self.seconds = function, 0.0
        self.digest = self._digest()

    def __reduce__(self) -> Any:
        return SharedState, (self._function,)

    def _digest(self) -> str:
        started = time.perf_counter()
        digest = fingerprint.fingerprint(self._function, _parts)
        self.seconds = time.perf_counter() - started
        return digest

    def has_changed(self) -> bool:
        return self._digest() != self.digest


def _parts(value: Any) -> list[Any]:
    """More than a checkpoint's digest has, which must stay as it is."""
    if isinstance(value, FunctionType) and fingerprint.is_theirs(value):
        return [value.__code__.co_code, vars(value), *fingerprint.referred_to(value)]
    if isinstance(value, set | frozenset):
        return sorted(fingerprint.fingerprint(item, _parts) for item in value)
    if isinstance(value, GeneratorType):
        return [value.gi_frame and (value.gi_frame.f_lasti, tuple(value.gi_frame.f_locals.values()))]
    if isinstance(value, Iterator):
        return [repr(value) if " at 0x" not in repr(value) else getattr(value, "__length_hint__", int)()]
    if isinstance(value, EnumType):  # a Flag keeps each combination that has been asked for
        parts = fingerprint.parts_of(value)
        return [part for part in parts if not (isinstance(part, tuple) and part[0] == "_value2member_map_")]
    if isinstance(value, bytearray):
        return [bytes(value)]
    if isinstance(value, Engine):
        return [type(value), vars(value)]
    return fingerprint.parts_of(value)
