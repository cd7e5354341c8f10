"""How a long job tells its caller what is going on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

PATIENCE = 0.1  # seconds between reports of progress, which is often enough to look continuous


class Progress(NamedTuple):
    task: str
    done: int
    total: int  # 0 while there is nothing to count
    hits: int | None  # None for a job that only spends its time


class Watcher:
    """Receives notes, progress and hits from a search or a crack. Subclass it to show them."""

    def note(self, message: str) -> None:
        pass

    def progress(self, progress: Progress) -> None:
        pass

    def idle(self) -> None:
        """Called again and again while a job waits for more input."""

    def found(self, hits: Sequence[Any]) -> None:
        """A search's next listed hits, in order. A ranking has none until its end."""

    def described(self, hits: Sequence[Any], details: Sequence[object]) -> None:
        """Called in place of `found` if the filter has a `describe`. `details` has its result for each hit."""
        self.found(hits)


class Quiet(Watcher):
    """A watcher that passes progress on to another watcher, and drops the notes."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher

    def progress(self, progress: Progress) -> None:
        self._watcher.progress(progress)


def duration(seconds: float) -> str:
    """A rough duration in words, in the largest unit of which it has at least two."""
    for size, unit in ((31_557_600, "years"), (86_400, "days"), (3600, "hours"), (60, "minutes")):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds" if seconds >= 2 else "a second or so"


def about_duration(seconds: float) -> str:
    """The duration as an estimate. The shortest one is vague already, and needs no "about"."""
    return f"about {duration(seconds)}" if seconds >= 2 else duration(seconds)
