"""The trace file. It is mapped into memory, so each line outlives a crash or a kill with no flush.

Only a window at the file's end is mapped. When that is full, the file is lengthened with zeros and a new one is mapped.

`write` is the window's own method, so that a draw costs no call in Python and takes no lock. It raises ValueError when
the window is full or closed, and only then does `overflow` take the lock. A child process has no file until its first
line overflows, so one that never draws leaves none.
"""

from __future__ import annotations

import mmap
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import BinaryIO

HEADER = b"reroll trace 1\tpython\n"
# A window is as long as the file so far, within these bounds: a short trace stays small, and a long one seldom remaps.
MIN_WINDOW_BYTES, MAX_WINDOW_BYTES = 2**16, 2**22
MIN_TRIMMED_BYTES = 2**20  # A shorter file is not worth rewriting to drop its old draws.


def child_path(path: str, number: int) -> str:
    stem, suffix = os.path.splitext(path)
    return f"{stem}.child{number}{suffix}"


def failure_path(path: str) -> str:
    """An empty file of this name tells the launcher that the trace is not whole. It fits on a full disk."""
    return f"{path}.reroll-failed"


def _full(data: bytes) -> int:
    """Stand in for a window's `write` while there is no window, by failing as a full one does."""
    raise ValueError


class Output:
    """Call `write`, and `overflow` if that raises ValueError. The file ends in zeros until it is closed."""

    def __init__(self, path: str, last: int) -> None:
        self.main_path = self.path = os.path.abspath(path)
        self.last = last  # keep only this many draws, or all if it is 0
        self.write: Callable[[bytes], int] = _full
        self._file: BinaryIO | None = None
        self._map: mmap.mmap | None = None
        self._mapped_at = 0  # the window's offset in the file
        self._length = 0  # bytes that had been written when the last window was closed
        self._kept = 0  # the length after the last trimming
        self._lock, self._is_closed = threading.RLock(), False

    def claim(self) -> bool:
        """Try to create the main trace, and return whether this process did.

        Any later process writes to a child's path.
        """
        self._guarded(self._claim)
        return self._file is not None

    def _claim(self) -> None:
        with suppress(FileExistsError):
            self._open(self.main_path)
            self._map_more(0)

    def _open(self, path: str) -> None:
        self._file, self.path = open(path, "x+b", buffering=0), path  # noqa: SIM115
        self._length = self._file.write(HEADER)

    def overflow(self, data: bytes) -> None:
        """Write a line that did not fit in the window."""
        with self._lock:
            try:
                self.write(data)  # another thread may have made room
            except ValueError:
                if not self._is_closed:
                    self._guarded(self._make_room, data)

    def _guarded(self, action: Callable[..., None], *arguments: bytes) -> None:
        """Run an action on the file. If it fails, say so once and stop recording."""
        try:
            action(*arguments)
        except OSError as error:  # the program must go on
            self._is_closed, self.write = True, _full
            sys.stderr.write(f"Reroll cannot write {self.path}: {error.strerror}. The trace ends here.\n")
            with suppress(OSError):
                open(failure_path(self.main_path), "wb").close()

    def _make_room(self, data: bytes) -> None:
        for number in count(1):
            if self._file:
                break
            with suppress(FileExistsError):
                self._open(child_path(self.main_path, number))
        self._unmap()
        # Trimming only when the file has doubled keeps the cost for each draw constant.
        if self.last and self._length > max(2 * self._kept, MIN_TRIMMED_BYTES):
            self._trim()
        self._map_more(len(data), data)

    def _unmap(self) -> None:
        if self._map:
            unused = len(self._map.read())  # in one step, after which no thread's write fits
            self._length = self._mapped_at + len(self._map) - unused
            self._map.close()
        self._map, self.write = None, _full

    def _map_more(self, least: int, first: bytes = b"") -> None:
        """Map a new window with room for `least` bytes or more, and write `first` before another thread can."""
        assert self._file
        room = least + min(max(self._length, MIN_WINDOW_BYTES), MAX_WINDOW_BYTES)
        self._file.seek(self._length)
        zeros = memoryview(bytes(room))  # really written, so that a full disk is an error here and no crash later
        while zeros:
            zeros = zeros[self._file.write(zeros) :]
        self._mapped_at = self._length - self._length % mmap.ALLOCATIONGRANULARITY
        self._map = mmap.mmap(self._file.fileno(), self._length + room - self._mapped_at, offset=self._mapped_at)
        self._map.seek(self._length - self._mapped_at)
        self._map.write(first)
        self.write = self._map.write

    def _trim(self) -> None:
        """Replace the file with its last draws, and the stacks and the frame mark that they need."""
        assert self._file
        self._file.seek(0)
        lines = self._file.read()[len(HEADER) : self._length].split(b"\n")[:-1]
        draws = [number for number, line in enumerate(lines) if line.startswith(b"draw\t")]
        self._kept = self._length
        if len(draws) <= self.last:
            return
        old, recent = lines[: draws[-self.last]], lines[draws[-self.last] :]
        stacks = [line for line in old if line.startswith(b"stack\t")]
        last_frame = [line for line in old if line.startswith(b"frame\t")][-1:]
        kept = b"\n".join([HEADER + b"dropped", *stacks, *last_frame, *recent, b""])
        with open(draft := f"{self.path}.reroll-draft", "wb") as file:
            file.write(kept)
        self._file.close()
        os.replace(draft, self.path)
        self._file = open(self.path, "r+b", buffering=0)  # noqa: SIM115
        self._length = self._kept = len(kept)

    def close(self) -> None:
        with self._lock:
            if self._file and not self._is_closed:
                self._guarded(self._finish)
            self._is_closed = True

    def _finish(self) -> None:
        self._unmap()
        if self.last:
            self._trim()
        assert self._file
        with self._file as file:
            file.truncate(file.seek(self._length))
            file.write(b"end\n")
