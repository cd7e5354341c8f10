"""Under `reroll check`, a clock that moves only as the program reads it and sleeps.

The *pinned* clock (variant 0) gives the same readings in every run. A *freed* clock (any other variant) starts later,
and gains on the pinned one by the variant's number times a drift. Every reading is listed in a file, from which
`trace.times` later tells which numbers in the output are times.

With no sleeps, the pinned clock reads start + 1 ms, start + 2 ms and so on. Variant n reads that plus a fixed leap plus
n times the drift so far, which grows by 1 to 2.3 ms a reading. So every duration differs between variants, and grows
with n. To pin another library's clock, have it call `_read` for the time and `_advance` after a wait, as `pin_pygame`
does, and list it in `pinning`.
"""

from __future__ import annotations

import gc
import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from types import ModuleType
from typing import TYPE_CHECKING

from . import variants

if TYPE_CHECKING:
    from datetime import datetime, tzinfo

SECOND = 10**9  # all times here are in nanoseconds
STEP = 10**6  # Each reading moves the clock by 1 ms, so that a loop that only watches the clock ends.
UPTIME = 2 * 10**16  # where the clocks that have no date start: an arbitrary 231 days
HEAD_START = 1_370_000_000  # A freed clock starts this much later, times its variant's number.
DATE_OFFSET = 137_000  # It keeps dates off whole seconds, which some formats write in another way.
MAX_LISTED = 100_000  # readings that are listed for one site; a loop that waits may make any number

# These standard modules put the time into output. The others read the clock for timeouts, which must be real.
_MODULES_THAT_SHOW_TIME = ("logging", "datetime", "_pydatetime", "timeit", "gzip", "zipfile", "tarfile", "email")


class _Elapsed(threading.local):
    """The time that has passed for this thread. A shared time would depend on the order in which threads run.

    A new thread begins with the values of the thread that started it.
    """

    def __init__(self) -> None:
        began: tuple[int, int, int] = getattr(threading.current_thread(), "_reroll_began", (0, 0, 0))
        self.time, self.drift, self.readings = began


_elapsed = _Elapsed()
_readings: Counter[str] = Counter()  # by site


@cache
def _readings_file() -> int:
    return os.open(os.environ["REROLL_READINGS"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)


def _read(start: int, leap: int) -> int | None:
    """Move the clock one step and return the time, or return None if the caller must have the real time.

    `start` is the pinned clock's first time, and `leap` is what a freed clock adds to that.
    """
    frame = variants.program_frame()
    is_standard = variants.owner_of(frame.f_code.co_filename) == variants.STANDARD
    if is_standard and not str(frame.f_globals.get("__name__")).startswith(_MODULES_THAT_SHOW_TIME):
        return None
    site = variants.site_of(frame)
    number = variants.use("clock", site)
    _elapsed.readings += 1
    _elapsed.time += STEP
    # A freed clock gains unevenly, so that no sum of equal steps follows it. The primes only scramble the count.
    _elapsed.drift += STEP + _elapsed.readings**2 * 7919 % 1009 * 1237
    now = start + _elapsed.time
    if number:
        now += leap + number * _elapsed.drift
    _readings[site] += 1
    if _readings[site] <= MAX_LISTED:
        with suppress(OSError):  # the program must go on
            os.write(_readings_file(), f"{site}\t{now}e-9\n".encode(errors="replace"))
    return now


def _advance(seconds: float) -> None:
    length = int(max(seconds, 0) * SECOND)
    _elapsed.time += length
    _elapsed.drift += length // 3  # A freed clock oversleeps, as a slower machine does.


def _pin_reading(name: str, start: int, leap: int) -> None:
    """Replace the clock `time.NAME` and its twin `time.NAME_ns`."""
    real, real_ns = getattr(time, name), getattr(time, f"{name}_ns")
    variants.replace(time, name, lambda: real() if (now := _read(start, leap)) is None else now / SECOND)
    variants.replace(time, f"{name}_ns", lambda: real_ns() if (now := _read(start, leap)) is None else now)


def _pin_default(name: str, index: int, now: Callable[[], object]) -> None:
    """Pin a function of `time` whose last argument, at `index`, means the present if it is left out or None."""
    real = getattr(time, name)

    def function(*given: object) -> object:
        means_now = len(given) >= index and given[index:] in ((), (None,))
        return real(*given[:index], now()) if means_now else real(*given)

    variants.replace(time, name, function)


def pin(epoch: int, leap: int) -> None:
    """Replace the clocks of `time`, and make sleeps and timed waits move them. This cannot be undone.

    `epoch` is the pinned clock's first Unix time, and `leap` is what a freed clock adds to its date, both in seconds.
    """
    _readings_file()  # before the program can change its environment
    head_start = variants.number_of("clock") * HEAD_START
    _pin_reading("time", epoch * SECOND + DATE_OFFSET, leap * SECOND + head_start)
    for name in ("monotonic", "perf_counter", "process_time", "thread_time"):
        if hasattr(time, name):
            _pin_reading(name, UPTIME, head_start)
    for name in ("localtime", "gmtime", "ctime"):
        _pin_default(name, 0, time.time)
    _pin_default("asctime", 0, time.localtime)
    _pin_default("strftime", 1, time.localtime)
    real_sleep, real_start, real_wait = time.sleep, threading.Thread.start, threading.Condition.wait

    def sleep(seconds: float, /) -> None:
        real_sleep(seconds)
        frame = variants.program_frame()
        if variants.owner_of(frame.f_code.co_filename) != variants.STANDARD:  # The standard library sleeps to poll.
            _advance(seconds)

    @wraps(real_start)
    def start(self: threading.Thread) -> None:
        vars(self)["_reroll_began"] = _elapsed.time, _elapsed.drift, _elapsed.readings
        real_start(self)

    @wraps(real_wait)
    def wait(self: threading.Condition, timeout: float | None = None) -> bool:
        if not (is_woken := real_wait(self, timeout)) and timeout:
            _advance(round(timeout, 2))  # A queue takes a little real time off its timeout.
        return is_woken

    variants.replace(time, "sleep", sleep)
    threading.Thread.start = start  # type: ignore[method-assign]
    threading.Condition.wait = wait  # type: ignore[method-assign]


def pin_datetime(module: ModuleType) -> None:
    """Pin `datetime.now` and `utcnow`.

    The class is changed in place, since compiled libraries would not take a subclass for it.
    """

    def now(cls: type[datetime], tz: tzinfo | None = None) -> datetime:
        return cls.fromtimestamp(time.time(), tz)

    def utcnow(cls: type[datetime]) -> datetime:
        return now(cls, module.timezone.utc).replace(tzinfo=None)

    # The class is immutable, but the garbage collector reveals the dict behind its read-only view.
    for members in gc.get_referents(vars(module.datetime)):
        if type(members) is dict and "now" in members:
            members.update(now=classmethod(now), utcnow=classmethod(utcnow))
    # Python caches the methods that it has looked up. The function that clears them was renamed in 3.13.
    getattr(sys, "_clear_internal_caches", getattr(sys, "_clear_type_cache", int))()


def pin_asyncio(module: ModuleType) -> None:
    real = module.sleep

    @wraps(real)
    async def sleep(delay: float, *given: object, **keywords: object) -> object:
        began = _elapsed.time
        result = await real(delay, *given, **keywords)
        _elapsed.time = max(_elapsed.time, began + int(delay * SECOND))  # tasks sleep side by side
        return result

    vars(module)["sleep"] = sleep


def pin_pygame(module: ModuleType) -> None:
    """Make pygame's clocks and waits use the pinned time. They still wait for real."""
    if not hasattr(getattr(module, "time", None), "Clock"):
        return
    real_clock, real_wait = module.time.Clock, module.time.wait

    def milliseconds() -> int:
        return int(_read(0, 0) or _elapsed.time) // 10**6

    class Clock:
        def __init__(self) -> None:
            self._real, self._last, self._frame_time = real_clock(), milliseconds(), 0

        def tick(self, framerate: float = 0) -> int:
            self._real.tick(framerate)
            _advance(1 / framerate if framerate else 0)
            now = milliseconds()
            self._frame_time, self._last = now - self._last, now
            return self._frame_time

        def get_time(self) -> int:
            return self._frame_time

        def get_fps(self) -> float:
            return 1000 / self._frame_time if self._frame_time else 0.0

        tick_busy_loop, get_rawtime = tick, get_time

    def wait(duration: int) -> int:
        real_wait(duration)
        _advance(duration / 1000)
        return duration

    vars(module.time).update(Clock=Clock, get_ticks=milliseconds, wait=wait, delay=wait)
    if hasattr(module, "Clock"):
        vars(module)["Clock"] = Clock
