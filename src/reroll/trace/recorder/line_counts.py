"""Counting how often each of the user's lines runs, which shows whether the clock decides a branch."""

from __future__ import annotations

import atexit
import linecache
import sys
import threading
from collections import Counter
from typing import Any

from . import variants
from .stacks import file_of

_counts: Counter[tuple[str, str, int]] = Counter()


def start() -> None:
    sys.settrace(_on_call)
    threading.settrace(_on_call)
    atexit.register(_report)


def _on_call(frame: Any, event: str, argument: Any) -> Any:
    path = frame.f_code.co_filename
    if variants.owner_of(path) != variants.OWN:
        return None
    file = file_of(frame)

    def on_line(frame: Any, event: str, argument: Any) -> Any:
        if event == "line":
            _counts[path, file, frame.f_lineno] += 1
        return on_line

    return on_line


def _report() -> None:
    for (path, file, line), count in list(_counts.items()):
        if linecache.getline(path, line).strip() not in ("pass", "continue"):  # these only wait
            variants.report("line", f"{file}:{line}\t{count}")
