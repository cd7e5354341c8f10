"""Which engines share a core or a seeding, and which fields their steps leave alone. It reads this from their code."""

import dis
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache, wraps
from inspect import getattr_static, isfunction, unwrap
from types import CodeType
from typing import Any, TypeVar

from reroll.compiler_hints import cached_constant, constant
from reroll.engines import state

Result = TypeVar("Result")

_REFLECTION = {"setattr", "getattr", "vars", "__dict__", "super"}


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _codes(inner)


def _reached(cls: type, *methods: str) -> tuple[set[str], list[CodeType]]:
    """The names of the class's members that these methods use, directly or not, and all the code that they run."""
    members, codes = set(methods), list[CodeType]()
    functions = [unwrap(getattr(cls, name)) for name in methods]
    for function in functions:  # which grows
        for code in _codes(function.__code__):
            codes.append(code)
            members.update(name for name in code.co_names if hasattr(cls, name))
            used = [getattr(cls, name, None) or function.__globals__.get(name) for name in code.co_names]
            used = [each.fget if isinstance(each, property) else each for each in used]
            functions += {unwrap(each) for each in used if isfunction(each)}.difference(functions)
    return members, codes


def _key(cls: type, *methods: str) -> Hashable:
    members, codes = _reached(cls, *methods)
    rng = cls()
    rng.seed(1)
    constants = vars(rng).keys() - dict(state.fields(cls)).keys() - set(rng.extras)  # that its seeding sets
    if constants or any(_REFLECTION.intersection(code.co_names) for code in codes):
        return cls
    return tuple((name, id(getattr_static(cls, name))) for name in sorted({*members, "packed"})), state.fields(cls)


@cached_constant
def core_key(cls: type) -> Hashable:
    """Equal for engines that step their states by the very same code."""
    return _key(cls, "draw")


@cached_constant
def seeding_key(cls: type) -> Hashable:
    """Equal for engines that also give each seed the same state."""
    return _key(cls, "draw", "seed"), getattr(cls, "seeds", None)


def once_for_each_core(function: Callable[[type], Result]) -> Callable[[type], Result]:
    results: dict[Hashable, Result] = {}

    @wraps(function)
    def of_core(cls: type) -> Result:
        if (key := core_key(cls)) not in results:
            results[key] = function(cls)
        return results[key]

    return constant(of_core)


@cached_constant
def constant_fields(cls: type) -> tuple[str, ...]:
    """The single fields that no step assigns, such as PCG's increment."""
    codes = _reached(cls, "draw")[1]
    if any(_REFLECTION.intersection(code.co_names) for code in codes):
        return ()
    assigned = {step.argval for code in codes for step in dis.get_instructions(code) if step.opname == "STORE_ATTR"}
    found = tuple(name for name, words in state.fields(cls) if words.length is None and name not in assigned)
    return found if len(found) < len(state.fields(cls)) else ()


def with_constants_of(rng: Any) -> Any:
    """A class whose state is only the fields that move. Its constant fields are fixed at this generator's values."""
    cls: Any = type(rng)
    constants = tuple((name, getattr(rng, name)) for name in constant_fields(cls))
    return _with_constants(cls, constants) if constants else cls


@lru_cache(maxsize=256)
def _with_constants(cls: Any, constants: tuple[tuple[str, Any], ...]) -> type:
    return type(cls.__name__, (cls,), {"__fixed__": dict(constants), "name": cls.name, "__module__": cls.__module__})
