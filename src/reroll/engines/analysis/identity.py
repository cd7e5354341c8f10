"""Finds, from their bytecode, which engines share a core or a seeding, and which fields a step leaves alone."""

from __future__ import annotations

import dis
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache, wraps
from inspect import getattr_static, isfunction, unwrap
from types import CodeType
from typing import TYPE_CHECKING, TypeVar

from reroll.compiler_hints import cached_constant, constant
from reroll.engines import state

if TYPE_CHECKING:  # `base` imports this module.
    from reroll.engines.base import Engine

Result = TypeVar("Result")

# Code with one of these names may reach members that its other names do not show.
_REFLECTION = {"setattr", "getattr", "vars", "__dict__", "super"}


def _codes(code: CodeType) -> Iterator[CodeType]:
    """Yield this code, and that of the functions and comprehensions inside it."""
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _codes(inner)


def _reached(cls: type, *methods: str) -> tuple[set[str], list[CodeType]]:
    """Return the names of the members that these methods use, directly or not, and all the code that they run."""
    members, codes = set(methods), list[CodeType]()
    functions = [unwrap(getattr(cls, name)) for name in methods]
    for function in functions:  # The loop appends to this list as it finds callees.
        for code in _codes(function.__code__):
            codes.append(code)
            members.update(name for name in code.co_names if hasattr(cls, name))
            used = [getattr(cls, name, None) or function.__globals__.get(name) for name in code.co_names]
            used = [each.fget if isinstance(each, property) else each for each in used]
            functions += {unwrap(each) for each in used if isfunction(each)}.difference(functions)
    return members, codes


def _key(cls: type, *methods: str) -> Hashable:
    """Return a key that is equal for classes in which these methods run the same code on the same fields.

    Where that cannot be told, the key is the class itself.
    """
    members, codes = _reached(cls, *methods)
    rng = cls()
    rng.seed(1)
    # An attribute that is no field, such as a multiplier that `seed` sets, may make equal code step in another way.
    set_by_seeding = vars(rng).keys() - dict(state.fields(cls)).keys() - set(rng.extras)
    if set_by_seeding or any(_REFLECTION.intersection(code.co_names) for code in codes):
        return cls
    return tuple((name, id(getattr_static(cls, name))) for name in sorted({*members, "packed"})), state.fields(cls)


@cached_constant
def core_key(cls: type) -> Hashable:
    """Return a key that is equal for engines that step their states by the very same code."""
    return _key(cls, "draw")


@cached_constant
def seeding_key(cls: type) -> Hashable:
    """Return a key that is equal for engines that share a core, and also give each seed the same state."""
    return _key(cls, "draw", "seed"), getattr(cls, "seeds", None)


def once_for_each_core(function: Callable[[type], Result]) -> Callable[[type], Result]:
    """Cache a function of an engine's class, so that engines with the same core share its result."""
    results: dict[Hashable, Result] = {}

    @wraps(function)
    def of_core(cls: type) -> Result:
        if (key := core_key(cls)) not in results:
            results[key] = function(cls)
        return results[key]

    return constant(of_core)


@cached_constant
def constant_fields(cls: type) -> tuple[str, ...]:
    """Return the fields, other than arrays, that no step assigns, such as PCG's increment."""
    codes = _reached(cls, "draw")[1]
    if any(_REFLECTION.intersection(code.co_names) for code in codes):
        return ()
    assigned = {step.argval for code in codes for step in dis.get_instructions(code) if step.opname == "STORE_ATTR"}
    found = tuple(name for name, words in state.fields(cls) if words.length is None and name not in assigned)
    return found if len(found) < len(state.fields(cls)) else ()


def with_constants_of(rng: Engine) -> type[Engine]:
    """Return a subclass whose state is only the fields that move. Its `__fixed__` holds the other fields' values."""
    cls: type = type(rng)
    constants = tuple((name, getattr(rng, name)) for name in constant_fields(cls))
    return _with_constants(cls, constants) if constants else cls


@lru_cache(maxsize=256)
def _with_constants(cls: type[Engine], constants: tuple[tuple[str, object], ...]) -> type[Engine]:
    return type(cls.__name__, (cls,), {"__fixed__": dict(constants), "name": cls.name, "__module__": cls.__module__})
