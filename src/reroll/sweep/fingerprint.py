"""Digests of values, by their parts.

`fingerprint` walks a value as a tree, with a function that says what each value's parts are. `parts_of` is the plainest
such function. Earlier checkpoints know a filter only by that one, so what it gives must not change. `contents` and
`shared_state` have functions that see more.
"""

import dis
import hashlib
import inspect
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from enum import Enum
from functools import cache, cached_property, partial, partialmethod, singledispatchmethod
from numbers import Number
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace

from reroll.engines import Engine
from reroll.engines.registry import published_version
from reroll.files import import_for, is_users
from reroll.files.functions import codes_of

CachedFunction = type(cache(len))  # what `functools.cache` and `lru_cache` make

Parts = list[object]


def fingerprint(value: object, parts_in: Callable[[object], Parts] | None = None) -> str:
    """A digest of the value, which may have cycles. `parts_in` takes the place of `parts_of`.

    An object that has been seen is digested as its number, so sharing counts. Tuples and frozensets are always digested
    whole, since whether equal ones are shared is up to Python.
    """
    digest, pending = hashlib.sha256(), [value]
    seen: dict[int, tuple[int, object]] = {}  # it keeps each value alive, so that no other takes its id
    while pending:
        value = pending.pop()
        if value is None or type(value) in (bool, float, str, bytes, range):
            digest.update(f"{value!r},".encode(errors="backslashreplace"))
        elif type(value) is int:
            digest.update(f"{value:x},".encode())
        elif isinstance(value, tuple | frozenset) or id(value) not in seen:
            if not isinstance(value, tuple | frozenset):
                seen[id(value)] = len(seen), value
            parts = (parts_in or parts_of)(value)
            digest.update(f"({len(parts)},".encode())
            pending += reversed(parts)
        else:
            number, _ = seen[id(value)]
            digest.update(f"@{number},".encode())
    return digest.hexdigest()


def is_theirs(value: object) -> bool:
    """Whether a function, class or module is the user's own, and not Python's, Reroll's or an installed package's."""
    # A library's wrapper takes on the __module__ of what it wraps, and keeps its own globals.
    home = value.__globals__.get("__name__") if isinstance(value, FunctionType) else getattr(value, "__module__", None)
    module = value if isinstance(value, ModuleType) else sys.modules.get(home or "")
    return module is None or is_users(module)


def parts_of(value: object) -> Parts:
    """The values that this one is made of. The user's code is opened, and a library's stands by its name."""
    if isinstance(value, Mapping):
        return [*value.items()]
    if isinstance(value, set | frozenset):
        return [*sorted(map(fingerprint, value))]
    if isinstance(value, tuple | list):
        return [*value]
    if hasattr(value, "tolist") and not isinstance(value, type):  # an array
        return [value.tolist()]
    if isinstance(value, Enum):
        return [value.name, value.value]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, cached_property | singledispatchmethod):
        return [value.func]
    if isinstance(value, partial | partialmethod):
        return [value.func, value.args, value.keywords]
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, type):
        return _class_parts(value)
    if isinstance(value, FunctionType) and is_theirs(value):
        return _function_parts(value)
    if hasattr(value, "__wrapped__"):
        return [value.__wrapped__]
    if inspect.isroutine(value) and hasattr(value, "__name__"):  # a descriptor of the user's passes for a routine
        return [value.__name__]
    if isinstance(value, re.Pattern):
        return [value.pattern, int(value.flags)]
    if isinstance(value, deque):
        return [*value]
    if isinstance(value, Number):
        return [str(value)]
    is_data = is_theirs(type(value)) or isinstance(value, SimpleNamespace)
    return [type(value), object.__getstate__(value) if is_data else None]


def class_name(cls: type) -> Parts:
    """What stands for a class that is not the user's."""
    name = getattr(cls, "name", cls.__name__)
    version = published_version(cls) if issubclass(cls, Engine) else None
    return [name, version] if version else [name]


def _class_parts(cls: type) -> Parts:
    if not is_theirs(cls):
        return class_name(cls)
    own = [(name, member) for name, member in class_members(cls).items() if not _is_bookkeeping(name, member)]
    return [*cls.__bases__, *sorted(own, key=lambda each: each[0])]


def class_members(cls: type) -> dict[str, object]:
    """What the class itself defines. An engine's leave out what its base class has filled in, but for its name."""
    if not issubclass(cls, Engine):
        return dict(vars(cls))
    written = {name: member for name, member in vars(cls).items() if name not in cls.__derived__}
    return written | {"name": cls.stored_name()}


def _is_bookkeeping(name: str, member: object) -> bool:
    """Whether Python itself has added this member to a class."""
    if isinstance(member, FunctionType):
        inner = inspect.unwrap(member)
        is_generated = isinstance(inner, FunctionType) and inner.__code__.co_filename.startswith("<")
        return is_generated or not is_theirs(inner) or "__annotate" in name
    return name.startswith("__") or name in ("_abc_impl", "_fields", "_field_defaults", "_make", "_replace")


def _function_parts(function: FunctionType) -> Parts:
    source: object
    try:
        source = [line.rstrip() for line in inspect.getsource(function.__code__).splitlines()]
    except OSError:  # typed at the prompt
        source = [(code.co_code, [c for c in code.co_consts if type(c) is not CodeType]) for code in codes_of(function)]
    imported = [module for code in codes_of(function) for module in _named_in_imports(function, code)]
    return [source, *referred_to(function, imported)]


def _named_in_imports(function: FunctionType, code: CodeType) -> list[ModuleType]:
    """The user's modules that the code imports as it runs. `import a.b` gives both `a` and `a.b`."""
    names = [step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME" and step.argval]
    modules = {}
    for name in names:
        steps = name.split(".")
        for length in range(1, len(steps) + 1):
            prefix = ".".join(steps[:length])
            with suppress(Exception):  # it will fail again, in its turn
                modules[prefix] = import_for(function, prefix, ("__name__",))
    return list(filter(is_users, modules.values()))


def referred_to(function: FunctionType, imported: Iterable[ModuleType]) -> Parts:
    """The function's defaults, and the globals, captured values and members of the user's modules that it names.

    `imported` has the user's modules that it imports as it runs.
    """
    names = sorted({name for code in codes_of(function) for name in code.co_names})
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    used += imported
    opened = set()
    for module in used:  # the list grows meanwhile, so that a chain such as game.loot.CHANCE is followed
        if isinstance(module, ModuleType) and is_theirs(module) and module not in opened:
            opened.add(module)
            used += [vars(module)[name] for name in names if name in vars(module)]
    return [function.__defaults__, function.__kwdefaults__, *used]
