"""This thread's latest searches, so that the same call of the library starts with its kernels loaded and checked."""

import threading
from typing import TYPE_CHECKING

from reroll.sweep.shelf import Shelf

if TYPE_CHECKING:
    from reroll.sweep.checking import Trust

MAX_REMEMBERED = 16  # each holds its machine code and scratch memory


class _Memory(threading.local):
    """Checks change their `Trust` as they go, so no two threads may share one."""

    def __init__(self) -> None:
        self.entries: dict[str | None, tuple[Shelf, Trust]] = {}


_memory = _Memory()


def recall(shelf: Shelf) -> "tuple[Shelf, Trust] | None":
    """An earlier shelf of the same subject, with its trust."""
    return _memory.entries.get(shelf.key)


def remember(shelf: Shelf, trust: "Trust") -> None:
    """Keep a shelf that has a key. The oldest one goes when there are too many."""
    if shelf.key:
        _memory.entries[shelf.key] = shelf, trust
        if len(_memory.entries) > MAX_REMEMBERED:
            del _memory.entries[next(iter(_memory.entries))]


def forget() -> None:
    _memory.entries.clear()
