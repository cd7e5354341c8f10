"""How much time and memory a search may take, and what it has when it stops."""

import gc
import sys
import time
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import NamedTuple

from reroll import watchdog
from reroll.options import option
from reroll.progress import Progress, Watcher

MAX_SIZED_OBJECTS = 2000  # parts of a game's state that are measured, so that a large one does not slow each check


class Stop(Exception):
    """A limit is reached. The message says which, and how to raise it."""


class EndlessAction(watchdog.Endless):
    seconds = 10

    def __str__(self) -> str:
        return f"The game has run for {self.seconds} s, the limit for one state. Check that its loops can end"


class Found(NamedTuple):
    frames: float
    actions: list[int]  # by their indices in the game's list
    chance: float = 1.0


@dataclass
class Findings:
    """A search keeps these up to date, so that they hold whenever it is stopped."""

    routes: list[Found] = field(default_factory=list)  # by rising frames and chance
    searched_frames: float = 0  # every route of fewer frames has been considered; infinite at the end
    states: int = 0
    was_cut: bool = False  # some route went past the most frames that are allowed


@dataclass
class Limits:
    deadline: float  # as `time.perf_counter` gives it
    megabytes: int
    max_frames: float
    watcher: Watcher

    def check(self, states: int, held_bytes: int) -> None:
        """Report progress, and raise Stop if the memory or the time is used up."""
        watchdog.wake()
        self.watcher.progress(Progress("looking for a route", states, 0, None))
        if held_bytes > self.megabytes << 20:
            raise Stop(
                f"The search reached its limit of {self.megabytes:,} MiB, with {states:,} states. "
                f"Raise {option('megabytes')}, or give the game fewer states and actions."
            )
        if time.perf_counter() > self.deadline:
            raise Stop(f"The time ran out. Raise {option('seconds')}.")


def own_bytes(value: object, other: object) -> int:
    """About the memory of a value, less what it shares with another."""
    shared = _sizes_by_id(other)
    return sum(size for identity, size in _sizes_by_id(value).items() if identity not in shared)


def _sizes_by_id(value: object) -> dict[int, int]:
    sizes, waiting = dict[int, int](), [value]
    while waiting and len(sizes) < MAX_SIZED_OBJECTS:
        if id(part := waiting.pop()) not in sizes and not isinstance(part, type | ModuleType | FunctionType):
            sizes[id(part)] = sys.getsizeof(part)
            waiting += gc.get_referents(part)
    return sizes
