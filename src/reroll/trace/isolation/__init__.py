"""Keeping a check's runs away from the user's files. Each run gets its own copy of what it writes.

Linux does that for any program, in `overlays`. Where it cannot, each tracer does it for its own language, and lists
its copies as docs/trace-format.md describes. `janitor` cleans up after a check that is killed.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Copy(NamedTuple):
    """A file or a folder of the user's, and where a run has its own version."""

    original: Path
    own: Path


def listed_copies(folder: Path) -> list[Copy]:
    """The copies that a tracer or its runtime has listed in this folder."""
    with suppress(FileNotFoundError):
        lines = os.fsdecode((folder / "list").read_bytes()).splitlines()
        return [Copy(Path(original), folder / name) for name, _, original in (each.partition("\t") for each in lines)]
    return []


def changes(copy: Copy) -> Iterator[Copy]:
    """The files in a copy that its run has written or deleted."""
    try:
        status = copy.own.lstat()
    except OSError:
        if copy.original.is_file():
            yield copy
        return
    is_deleted = stat.S_ISCHR(status.st_mode)  # An overlay marks a deleted file with a device, its "whiteout".
    if stat.S_ISDIR(status.st_mode):
        with suppress(PermissionError):
            for name in os.listdir(copy.own):
                yield from changes(Copy(copy.original / name, copy.own / name))
    elif is_deleted or (stat.S_ISREG(status.st_mode) and status.st_mtime_ns != _modified(copy.original)):
        yield copy


def _modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None
