"""What a user's function imports as it runs, found from its bytecode."""

import dis
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

from reroll.files.owners import is_users


def import_for(function: FunctionType, name: str, names: tuple[str, ...] | None = None, level: int = 0) -> ModuleType:
    """What `import name`, or `from name import names`, imports inside the function."""
    module: ModuleType = cast(Any, function).__builtins__["__import__"](name, function.__globals__, None, names, level)
    return module


def codes_of(function: FunctionType) -> Iterator[CodeType]:
    """The function's code object, and those of the functions inside it."""
    pending = [function.__code__]
    while pending:
        code = pending.pop()
        yield code
        pending += [each for each in code.co_consts if isinstance(each, CodeType)]


def imports_in(function: FunctionType) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The full name of each module that the function imports as it runs, with the names that it takes from it."""
    for code in codes_of(function):
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        # An import is three instructions: load the level, load the names after `from`, and IMPORT_NAME.
        for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                with suppress(ImportError):  # the function itself will fail there, with a better message
                    package = function.__globals__.get("__package__")
                    yield resolve_name("." * level.argval + step.argval, package), names.argval or ()


def modules_imported_by(function: FunctionType) -> dict[str, ModuleType]:
    """The user's own modules that the function imports as it runs, with their packages. They are imported now."""
    modules = {}
    for name, names in imports_in(function):
        parts = name.split(".")
        with suppress(Exception):  # the function itself will fail there, with a better message
            for length in range(1, len(parts) + 1):
                module = import_for(function, ".".join(parts[:length]), ("__name__",))
                modules[module.__name__] = module
            taken = (getattr(import_for(function, name, names or ("__name__",)), each) for each in names)
            modules |= {each.__name__: each for each in taken if isinstance(each, ModuleType)}
    return {name: module for name, module in modules.items() if is_users(module)}
