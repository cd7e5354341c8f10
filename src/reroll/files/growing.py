"""Reading lines as they are added to a file or written to a pipe."""

import codecs
import json
import os
import queue
import re
import threading
import time
from collections import deque
from pathlib import Path

from reroll.errors import RerollError
from reroll.files.text import label

POLL_SECONDS = 0.005  # the longest wait for new data: less than a frame of a game, so that no delay is felt
CHUNK_BYTES = 2**16
MAX_LINE_CHARACTERS = 2**20  # a source that never ends its line must not fill the memory
MAX_WAITING_LINES = 10_000  # no more is read until some are taken
COMPARED_BYTES = 2**16  # the last bytes read are read again each time. If they differ, the file was rewritten
MAX_WAITING_CHUNKS = 16  # a pipe's writer is held up once this many chunks are unread
_LONGEST_BYTE_ORDER_MARK = 4  # bytes, in UTF-32


class Rewritten(Exception):
    """The file was emptied, replaced or edited. Its lines will come again from the first."""


class _File:
    """A file that may grow. It is open only while it is read, so that on Windows its writer can still replace it."""

    def __init__(self, path: str | Path) -> None:
        self._path, self._offset, self._tail = path, 0, b""

    def read(self, patience: float) -> bytes | None:
        """Return the bytes that were added since the last call. If there are none, sleep `patience` seconds first."""
        try:
            with open(self._path, "rb") as file:
                file.seek(self._offset - len(self._tail))
                data = file.read(len(self._tail) + CHUNK_BYTES)
        except (FileNotFoundError, PermissionError):  # it is being replaced, or Windows has locked it for a moment
            data = self._tail
        except OSError as error:
            raise _unreadable(self._path, error) from None
        if not data.startswith(self._tail):
            self._offset, self._tail = 0, b""
            raise Rewritten
        added = data[len(self._tail) :]
        self._offset, self._tail = self._offset + len(added), data[-COMPARED_BYTES:]
        if not added:
            time.sleep(patience)
        return added


class _Pipe:
    """A pipe or a console. A thread waits for its data, since Windows cannot poll either."""

    def __init__(self, path: str | Path) -> None:
        self._path = path
        self._chunks: queue.Queue[bytes | OSError | None] = queue.Queue(maxsize=MAX_WAITING_CHUNKS)
        threading.Thread(target=self._pump, name="Reroll's reader", daemon=True).start()

    def _pump(self) -> None:
        try:
            is_input = str(self._path) == "-"
            with open(0 if is_input else self._path, "rb", buffering=0, closefd=not is_input) as pipe:
                while chunk := pipe.read(CHUNK_BYTES):
                    self._chunks.put(chunk)
            self._chunks.put(None)
        except OSError as error:
            self._chunks.put(error)

    def read(self, patience: float) -> bytes | None:
        """Wait up to `patience` seconds for data. Return b"" if none has come, and None at the pipe's end."""
        try:
            chunk = self._chunks.get(timeout=patience)
        except queue.Empty:
            return b""
        if isinstance(chunk, OSError):
            raise _unreadable(self._path, chunk)
        return chunk


def _unreadable(path: str | Path, error: OSError) -> RerollError:
    return RerollError(f"Cannot read {label(path)}: {error.strerror}. Check the path.")


class GrowingText:
    """The lines of a growing file or a pipe.

    `poll` appends each finished line to `waiting`, with its number, and the caller takes them from there. `count` is
    the number of finished lines so far, and `unfinished_line` is the text after the last of them.
    """

    def __init__(self, path: str | Path) -> None:
        self.label, self.has_ended = label(path), False
        self.waiting: deque[tuple[int, str]] = deque()
        self._begin()
        try:
            if os.path.isfile(path) and str(path) != "-":
                open(path, "rb").close()
                self._source: _File | _Pipe = _File(path)
            else:
                self._source = _Pipe(path)
        except OSError as error:
            raise _unreadable(path, error) from None

    def _begin(self) -> None:
        self.waiting.clear()
        self.count = 0
        self.unfinished_line = ""
        self._head = b""  # the first bytes, which are kept until they show the encoding
        self._follows_return = False  # the last chunk ended in "\r", so a "\n" now is part of the same line break
        self._decoder: codecs.IncrementalDecoder | None = None

    def poll(self, waits: bool = False) -> None:
        """Take in what has been added. It may raise `Rewritten`."""
        if self.has_ended or len(self.waiting) > MAX_WAITING_LINES:
            return
        try:
            data = self._source.read(POLL_SECONDS if waits else 0)
        except Rewritten:
            self._begin()
            raise
        self.has_ended = data is None
        if text := self._decoded(data or b""):
            self._split(text)
        if self.has_ended and self.unfinished_line:
            self._split("\n")

    def _decoded(self, data: bytes) -> str:
        if self._decoder is None:
            self._head += data
            is_ascii_line = re.fullmatch(rb"[ -~]*[\r\n]+", self._head)
            if len(self._head) < _LONGEST_BYTE_ORDER_MARK and not self.has_ended and not is_ascii_line:
                return ""  # it may be the beginning of a byte order mark
            self._decoder = codecs.getincrementaldecoder(json.detect_encoding(self._head))(errors="replace")
            data = self._head
        return self._decoder.decode(data, self.has_ended)

    def _split(self, text: str) -> None:
        """Add newly decoded text: finished lines go to `waiting`, and the rest to `unfinished_line`."""
        if re.search(r"[\x01-\x06]", text):
            raise RerollError(f"{self.label} is not a text file. Write it as plain text.")
        rest = text.removeprefix("\n") if self._follows_return else text
        self._follows_return = text.endswith("\r")
        *lines, self.unfinished_line = re.split(r"\r\n?|\n", self.unfinished_line + rest)
        self.waiting += enumerate(lines, self.count + 1)
        self.count += len(lines)
        if len(self.unfinished_line) > MAX_LINE_CHARACTERS:
            raise RerollError(f"{self.label}, line {self.count + 1} has no end. End each line with a line break.")
