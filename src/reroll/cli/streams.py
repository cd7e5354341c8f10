"""Standard output and error: UTF-8 everywhere, and one line if the output cannot be written."""

import errno
import io
import sys
from typing import Any

from reroll.errors import RerollError


class OutputFailed(RerollError):
    """Standard output could not be written. `is_closed` means that its reader has left, and not, say, a full disk."""

    def __init__(self, error: OSError) -> None:
        self.is_closed = error.errno in (errno.EPIPE, errno.EINVAL)  # Windows gives the second for a closed pipe
        cause = "the program that was reading it has stopped" if self.is_closed else error.strerror
        super().__init__(f"Cannot write the output: {cause}.")


class _Output(io.RawIOBase):
    """Standard output, which discards all writes after one has failed. Otherwise the flush at exit would fail again."""

    def __init__(self, raw: io.FileIO) -> None:
        self._raw, self._has_failed = raw, False

    def write(self, data: Any) -> int:
        try:
            return len(data) if self._has_failed else self._raw.write(data)
        except OSError as error:
            self._has_failed = True
            raise OutputFailed(error) from None

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._raw.fileno()


def prepare_streams() -> None:
    """Make both streams UTF-8. Windows would write a pipe or a file in its legacy code page, which lacks most names."""
    for stream in (sys.stdout, sys.stderr):
        encoding = stream.encoding if stream.isatty() else "utf-8"
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    if not sys.stdout.isatty():
        raw = io.FileIO(sys.stdout.fileno(), "w", closefd=False)
        is_unbuffered = isinstance(sys.stdout.buffer, io.RawIOBase)  # as under python -u
        buffer = io.BufferedWriter(_Output(raw))
        sys.stdout = io.TextIOWrapper(buffer, "utf-8", "backslashreplace", line_buffering=is_unbuffered)
