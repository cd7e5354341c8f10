"""Call stacks, named so that they match between two checkouts, even where lines have moved."""

from __future__ import annotations

import linecache
import os
from hashlib import sha256
from types import FrameType
from typing import NamedTuple

_RECORDER = __name__.rpartition(".")[0]
_PLUMBING = ("importlib", "runpy", "threading", "multiprocessing", "concurrent", _RECORDER)


class Stack(NamedTuple):
    name: str  # a digest of what the frames' lines say
    definition: str  # its line in the trace


def is_plumbing(frame: FrameType) -> bool:
    """Whether the frame belongs to code that only starts the program's own, and is left out of stacks."""
    module = str(frame.f_globals.get("__name__"))
    return module.partition(".")[0] in _PLUMBING or module.startswith(_RECORDER)


def is_importing_a_package(frame: FrameType | None) -> bool:
    """Whether the frame runs for the import of an installed package."""
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return bool(frame and "-packages" in frame.f_code.co_filename and frame.f_globals.get("__name__") != "__main__")


def file_of(frame: FrameType) -> str:
    """Return the path of the frame's file from the top of its package."""
    module = getattr(frame.f_globals.get("__spec__"), "name", None) or "__main__"
    return package_path(frame.f_code.co_filename, module)


def package_path(path: str, module: str) -> str:
    """Return the end of the path that spells the module's name: `game/loot.py` for `game.loot`."""
    parts = path.replace(os.sep, "/").split("/")
    count = module.count(".") + 1
    if parts[-1] == "__init__.py":
        count += 1
    return "/".join(parts[-count:])


def stack_of(frame: FrameType | None, depth: int) -> Stack:
    """Describe the innermost `depth` frames. They are shown by line number, but named by the text of those lines."""
    shown: list[str] = []
    identities = []
    for _ in range(depth):
        if frame is None:
            break
        # A frame that has not begun is that of a script which `check` took over. The innermost frame is always kept.
        if not (shown and (is_plumbing(frame) or frame.f_lasti <= 0)):
            code, line, file = frame.f_code, frame.f_lineno or 0, file_of(frame)
            lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : line]
            # A function may have the same line twice, so the count of its occurrences so far is added.
            identity = f"{lines[-1].strip()} {lines.count(lines[-1])}" if lines else line
            shown.append(f"{file}:{line} in {code.co_name}")
            identities.append(f"{file} {code.co_name} {identity}")
        frame = frame.f_back
    name, site = (sha256(ascii(frames).encode()).hexdigest()[:10] for frames in (identities, identities[:1]))
    return Stack(name, f"stack\t{name}\t{site}\t{one_field(' < '.join(shown))}\n")


def one_field(text: str) -> str:
    """Escape tabs, line breaks and other unprintable characters, so that the text fits in a field of the trace."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
