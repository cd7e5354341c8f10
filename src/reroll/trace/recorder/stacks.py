"""Call stacks, named so that they match between two checkouts, even where lines have moved."""

from __future__ import annotations

import linecache
import os
from hashlib import sha256
from types import FrameType
from typing import NamedTuple

_PLUMBING = ("importlib", "runpy", "threading", "multiprocessing", "concurrent", __name__.rpartition(".")[0])


class Stack(NamedTuple):
    name: str  # a digest of what the frames' lines say
    definition: str  # its line in the trace


def is_plumbing(frame: FrameType) -> bool:
    module = str(frame.f_globals.get("__name__"))
    return module.partition(".")[0] in _PLUMBING or module.startswith(_PLUMBING[-1])


def is_importing_a_package(frame: FrameType | None) -> bool:
    """Whether the frame runs for the import of an installed package."""
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return bool(frame and "-packages" in frame.f_code.co_filename and frame.f_globals.get("__name__") != "__main__")


def file_of(frame: FrameType) -> str:
    """The path from the top of its package."""
    module = getattr(frame.f_globals.get("__spec__"), "name", None) or "__main__"
    return package_path(frame.f_code.co_filename, module)


def package_path(path: str, module: str) -> str:
    parts = path.replace(os.sep, "/").split("/")
    return "/".join(parts[-(module.count(".") + 1 + (parts[-1] == "__init__.py")) :])


def stack_of(frame: FrameType | None, depth: int) -> Stack:
    shown: list[str] = []
    meant = []
    for _ in range(depth):
        if frame is None:
            break
        if not (shown and (is_plumbing(frame) or frame.f_lasti <= 0)):  # a script that `check` took over never began
            code, line, file = frame.f_code, frame.f_lineno or 0, file_of(frame)
            lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : line]
            said = f"{lines[-1].strip()} {lines.count(lines[-1])}" if lines else line  # a line may be there twice
            shown.append(f"{file}:{line} in {code.co_name}")
            meant.append(f"{file} {code.co_name} {said}")
        frame = frame.f_back
    name, site = (sha256(ascii(frames).encode()).hexdigest()[:10] for frames in (meant, meant[:1]))
    return Stack(name, f"stack\t{name}\t{site}\t{one_field(' < '.join(shown))}\n")


def one_field(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
