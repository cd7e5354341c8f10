"""Under `reroll check`, reporting the files that a run writes, and the names in its output that are only its own."""

from __future__ import annotations

import builtins
import io
import os
from contextlib import suppress
from typing import Any

from . import variants

_real_urandom = os.urandom


def _report_file(file: Any, is_added_to: bool = False) -> None:
    with suppress(TypeError, OSError, ValueError):  # a descriptor has no name
        path = os.path.abspath(os.fsdecode(file))
        if not path.startswith((os.path.dirname(variants.USES) + os.sep, "/dev/", "/proc/")):
            size = os.path.getsize(path) if is_added_to and os.path.exists(path) else 0
            variants.report("file", f"{path}\t{size}")


def _watch_moves(name: str) -> None:
    real = getattr(os, name)

    def move(src: Any, dst: Any, **keywords: Any) -> None:
        real(src, dst, **keywords)
        _report_file(dst)

    variants.replace(os, name, move)


def watch() -> None:
    real_open, real_getpid = io.open, os.getpid

    def watched_open(file: Any, mode: Any = "r", *given: Any, **keywords: Any) -> Any:
        if isinstance(mode, str) and mode.strip("rbt"):
            _report_file(file, "a" in mode)
        return real_open(file, mode, *given, **keywords)

    def getpid() -> int:
        variants.report("pid", str(pid := real_getpid()))  # it must stay real, for signals
        return pid

    variants.replace(io, "open", watched_open)
    builtins.open = io.open
    variants.replace(os, "getpid", getpid)
    _watch_moves("replace")
    _watch_moves("rename")


def mark_temporary_names(module: Any) -> None:
    """Runs side by side cannot share such a name, so it gets a form that the comparison knows."""
    module._RandomNameSequence.__next__ = lambda self: f"reroll_{_real_urandom(4).hex()}"
