"""What users' code reads from outside itself: files, the lists of folders, and the environment's variables.

Results that are cached for a user's code are valid only while these inputs stay the same. Python announces files and
folders to audit hooks, and variables are noticed by a subclass of `os.environ`'s class. A read counts if the nearest
frame on the stack that is not a library's is the user's.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from types import FrameType
from typing import Any, NamedTuple

from reroll.files.owners import is_our_own, is_users_file

SOURCE, FILE, FOLDER, VARIABLE = "source", "file", "folder", "variable"
KEY = "__reroll_inputs__"  # in the built-ins of a user's file: the `Inputs` of its code
MAX_QUICK_BYTES = 2**20  # reading a larger file at each look would take too long, so its times stand for it

# The audit events that are reads, each with the kind of input that its first argument names.
_KINDS = {"open": FILE, "sqlite3.connect": FILE, "ctypes.dlopen": FILE, "os.listdir": FOLDER, "os.scandir": FOLDER}
_FRONT_END = "reroll.compiler.frontend."  # the compiler reads variables on the filter's behalf, so those reads count


class Input(NamedTuple):
    kind: str  # SOURCE, FILE, FOLDER or VARIABLE
    name: str  # a path, or a variable's name

    def digest(self) -> str:
        """A digest of its contents now. It is empty if there are none."""
        import hashlib

        try:
            if self.kind == VARIABLE:
                return digest_of(os.environ[self.name])
            if self.kind == FOLDER:
                return digest_of(sorted(set(os.listdir(self.name)) - {"__pycache__"}))
            if not os.path.isfile(self.name):  # a pipe or a device can be read only once
                return ""
            with open(self.name, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except (OSError, KeyError, ValueError):
            return ""

    def stamp(self) -> str:
        """Like `digest`, but quick, and good only on this machine."""
        if self.kind == FILE and os.path.isfile(self.name) and (found := os.stat(self.name)).st_size > MAX_QUICK_BYTES:
            return digest_of((found.st_size, found.st_mtime_ns, found.st_ctime_ns))
        return self.digest()


def digest_of(value: object) -> str:
    import hashlib

    return hashlib.sha256(ascii(value).encode()).hexdigest()


class Inputs:
    """A set of inputs, each with the stamp that it had when it was first read."""

    def __init__(self) -> None:
        self.stamps: dict[Input, str] = {}
        self._written: set[Input] = set()

    def add(self, read: Input) -> None:
        if read not in self.stamps and read not in self._written:
            self.stamps[read] = read.stamp()

    def leave_out(self, written: Input) -> None:
        """Never count this file as an input, because the code writes it itself, as it would a cache."""
        self._written.add(written)
        self.stamps.pop(written, None)

    def has_changed(self) -> bool:
        return any(read.stamp() != stamp for read, stamp in list(self.stamps.items()))


_recording: ContextVar[Inputs | None] = ContextVar("recording", default=None)


@contextmanager
def recording(inputs: Inputs) -> Iterator[Inputs]:
    """Add to `inputs` all that any user's code reads in this thread."""
    listen()
    token = _recording.set(inputs)
    try:
        yield inputs
    finally:
        _recording.reset(token)


def recorded() -> Inputs:
    """What this thread is recording to. If it is not, what is added to the result is dropped."""
    return _recording.get() or Inputs()


def note_all(reads: Iterable[Input]) -> None:
    """Record what was read elsewhere or earlier, if this thread is recording."""
    if inputs := _recording.get():
        for read in reads:
            inputs.add(read)


@cache
def listen() -> None:
    """Begin to notice inputs. Python cannot remove an audit hook, so this lasts."""

    class Environment(type(os.environ)):  # type: ignore[misc]
        def __getitem__(self, name: str) -> object:
            for inputs in _readers(sys._getframe(1), VARIABLE):
                inputs.add(Input(VARIABLE, name))
            return super().__getitem__(name)

    os.environ.__class__ = Environment
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    """The audit hook. For "open", the arguments are the path, the mode and the flags."""
    if event not in _KINDS:
        return
    kind = _KINDS[event]
    path = "." if arguments[0] is None and kind == FOLDER else arguments[0]
    if not isinstance(path, str | bytes | os.PathLike):  # such as a file descriptor
        return
    for inputs in _readers(sys._getframe().f_back, kind):
        if event == "open" and arguments[2] & os.O_WRONLY:
            inputs.leave_out(Input(kind, os.fsdecode(path)))
        else:
            inputs.add(Input(kind, os.fsdecode(path)))


def _readers(frame: FrameType | None, kind: str) -> list[Inputs]:
    """The sets of inputs to which a read by this frame belongs: that of the user's file, and the thread's recording.

    What a library reads while it is being imported belongs to none.
    """
    while frame and not (filename := frame.f_code.co_filename).startswith("<frozen importlib"):
        if is_users_file(filename):
            return [each for each in (frame.f_builtins.get(KEY), _recording.get()) if each]
        if _is_ours(filename):
            is_folded = kind == VARIABLE and frame.f_globals["__name__"].startswith(_FRONT_END)
            return [recorded()] if is_folded else []
        frame = frame.f_back
    return []


_is_ours = cache(is_our_own)
