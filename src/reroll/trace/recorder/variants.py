"""What `reroll check` asks of this run, and the report of where the run used each source of chance.

A *source* is something that can differ between runs, such as "clock" or "sets". Its *variant* is a number: 0 pins the
source, and any other frees it in a repeatable way. A *site* is a line, as `file:line`. docs/trace-format.md lists the
environment variables.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, update_wrapper
from types import FrameType, ModuleType

from .stacks import file_of

RECORDER, STANDARD, INSTALLED, OWN = range(4)  # whose code a file holds, from the farthest from the user to the nearest

_NUMBERS = {
    name: int(number)
    for name, _, number in (each.partition("=") for each in os.environ.get("REROLL_VARIANTS", "").split(","))
    if number
}
ONLY = os.environ.get("REROLL_ONLY")  # If it is set, the variants apply only at these sites: `|a.py:3|b.py:7|`.
USES = os.environ.get("REROLL_USES", "")  # the file that `report` appends to
_HERE, _STANDARD = os.path.dirname(__file__) + os.sep, os.path.dirname(os.__file__) + os.sep
_reported: set[tuple[str, str]] = set()


def report(kind: str, text: str) -> None:
    """Append a line to the file of uses, unless this process already has."""
    if (kind, text) not in _reported:
        _reported.add((kind, text))
        with suppress(OSError):  # the program must go on
            file = os.open(USES, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            try:
                os.write(file, f"{kind}\t{text}\n".encode(errors="replace"))
            finally:
                os.close(file)


def number_of(source: str) -> int:
    return _NUMBERS.get(source, 0)


def use(source: str, site: str) -> int:
    """Report a use of a source, and return the variant that applies to it."""
    report(source, site)
    return number_of(source) if ONLY is None or f"|{site}|" in ONLY else 0


@lru_cache(maxsize=4096)
def owner_of(filename: str) -> int:
    if filename.startswith(_HERE):
        return RECORDER
    if "site-packages" in filename or "dist-packages" in filename:
        return INSTALLED
    if filename.startswith("<") and not filename.startswith(("<frozen", "<stdin")):  # made by exec: no line to change
        return INSTALLED
    return STANDARD if filename.startswith((_STANDARD, "<frozen")) else OWN


def program_frame() -> FrameType:
    """The nearest frame outside the recorder."""
    frame = sys._getframe(1)
    while frame.f_back and owner_of(frame.f_code.co_filename) == RECORDER:
        frame = frame.f_back
    return frame


def site_of(frame: FrameType) -> str:
    """The nearest line of the user's own, or failing that of an installed package."""
    best, best_owner = frame, RECORDER
    outer: FrameType | None = frame
    while outer and best_owner != OWN:
        if (owner := owner_of(outer.f_code.co_filename)) > best_owner:
            best, best_owner = outer, owner
        outer = outer.f_back
    return f"{file_of(best)}:{best.f_lineno}"


class _Builtin:
    """A function that, like one written in C, does not become a method when a class holds it."""

    def __init__(self, function: Callable[..., object], real: Callable[..., object], module: str) -> None:
        update_wrapper(self, real)
        self._function, self._name, self.__module__ = function, real.__name__, module

    def __call__(self, /, *given: object, **keywords: object) -> object:
        return self._function(*given, **keywords)

    def __reduce__(self) -> str:
        return str(self._name)


def replace(module: ModuleType, name: str, function: Callable[..., object]) -> None:
    """Put `function` in the place of one of the module's built-in functions, whose name it takes."""
    setattr(module, name, _Builtin(function, getattr(module, name), module.__name__))
