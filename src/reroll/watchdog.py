"""Stopping users' code that never returns.

A background thread looks at the other threads' stacks at each tick, so the watched code pays nothing. If the same frame
of a `watched` function is still there after its time limit, an exception is raised inside that frame's thread.
"""

import ctypes
import gc
import sys
import threading
import time
from collections.abc import Callable
from types import CodeType, FrameType
from typing import ClassVar, TypeVar

from reroll.errors import RerollError

TICK = 0.1  # seconds. Ages are counted in ticks and not by the clock, which also runs while a laptop sleeps
_IDLE_TICKS = 20  # the thread ends after this many ticks with nothing to watch, and `wake` starts another

Function = TypeVar("Function", bound=Callable[..., object])


class Endless(RerollError):
    """The base of the errors that the watchdog raises."""

    seconds: ClassVar[float]  # the time limit for one call


class EndlessCall(Endless):
    seconds = 1

    def __str__(self) -> str:
        return f"The engine's call has not returned after {self.seconds} s. Check that its loops can end"


class EndlessFilter(Endless):
    seconds = 10

    def __str__(self) -> str:
        return f"The filter has run for {self.seconds} s, the limit for one seed. Check that its loops can end"


_watched: dict[CodeType, type[Endless]] = {}
_awake = threading.Lock()  # held while the thread runs


def watched(error: type[Endless]) -> Callable[[Function], Function]:
    """After `wake`, a call of the function that lasts too long raises the error, at the line where it then is."""

    def register(function: Function) -> Function:
        _watched[function.__code__] = error
        return function

    return register


def wake() -> None:
    """Start the watching thread if it has gone to sleep. Call this before each piece of work."""
    if not _awake.locked() and _awake.acquire(blocking=False):
        threading.Thread(target=_watch, name="Reroll's watchdog", daemon=True).start()


def _watch() -> None:
    ages: dict[FrameType, int] = {}
    idle = 0
    try:
        while idle < _IDLE_TICKS:
            time.sleep(TICK)
            running = _watched_frames()
            ages = {frame: ages.get(frame, 0) + 1 for frame in running}
            idle = 0 if running else idle + 1
            for frame, thread in running.items():
                error = _watched[frame.f_code]
                if ages[frame] * TICK > error.seconds:
                    ages[frame] = 0
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))
    finally:
        _awake.release()


def _watched_frames() -> dict[FrameType, int]:
    """Each running frame of a watched function, with the id of its thread."""
    # In CPython 3.11, a collection inside `f_back` can let the other thread free that very frame, which crashes.
    found, was_collecting = {}, gc.isenabled()
    gc.disable()
    try:
        for thread, innermost in sys._current_frames().items():
            frame: FrameType | None = innermost
            while frame:
                if frame.f_code in _watched:
                    found[frame] = thread
                frame = frame.f_back
    finally:
        if was_collecting:
            gc.enable()
    return found
