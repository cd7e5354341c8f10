"""An encoder's time, which Ctrl-C cuts short."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from reroll.search import Progress, Watcher


class Clock:
    """Tells an encoder when to stop, and shows its progress to the watcher."""

    def __init__(self, seconds: float, watcher: Watcher) -> None:
        self.seconds, self._watcher, self._started = seconds, watcher, time.perf_counter()
        self.is_interrupted, self.task = False, "painting"

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._started

    def is_over(self) -> bool:
        """Report progress, and return whether the time is up."""
        self._watcher.progress(Progress(self.task, int(min(self.elapsed / self.seconds, 1) * 1000), 1000, None))
        return self.is_interrupted or self.elapsed > self.seconds

    @contextmanager
    def hearing_ctrl_c(self) -> Iterator[None]:
        """Catch Ctrl-C, so that the encoder can end at a point of its own choosing, with a whole painting."""
        if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is None:
            yield
            return
        before = signal.signal(signal.SIGINT, lambda *_: setattr(self, "is_interrupted", True))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, before)
