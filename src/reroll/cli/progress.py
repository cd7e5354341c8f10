"""Notes on standard error, and a progress bar if that is a terminal."""

import sys
import time
from typing import TYPE_CHECKING, Self

from reroll.cli.output import counted, warn
from reroll.progress import Progress, Watcher, duration

if TYPE_CHECKING:
    import rich.progress

REDRAW_SECONDS = 0.1  # often enough to look alive, and seldom enough to cost nothing


class Terminal(Watcher):
    """The watcher of a command. It prints each note once, and takes its bar off the screen when it is closed."""

    def __init__(self) -> None:
        self._notes: set[str] = set()
        self._bar: rich.progress.Progress | None = None  # made at its first use, since rich is slow to import
        self._task = ""
        self._started = 0.0  # when this task was first reported
        self._done_at_start = 0  # not 0 if the task went on from a checkpoint
        self._done = 0
        self._next_redraw = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.clear()

    def note(self, message: str) -> None:
        if message not in self._notes:
            self._notes.add(message)
            self.clear()
            warn(message)

    def clear(self) -> None:
        """Take the bar off the screen, so that a line can be printed. The next progress brings it back."""
        if self._bar:
            self._bar.stop()

    def progress(self, progress: Progress) -> None:
        now = time.perf_counter()
        if progress.task != self._task or progress.done < self._done:  # a new task, or the same one begun again
            self._task = progress.task
            self._done_at_start = progress.done
            self._started = self._next_redraw = now
        self._done = progress.done
        if now < self._next_redraw or not sys.stderr.isatty():
            return
        self._next_redraw = now + REDRAW_SECONDS
        status = self._status(progress, now - self._started)
        self._bar = self._bar or _new_bar()
        self._bar.start()
        share = progress.done / max(progress.total, 1)
        self._bar.update(self._bar.task_ids[0], completed=share, description=progress.task, status=status, refresh=True)

    def _status(self, progress: Progress, seconds: float) -> str:
        """Return the words after the bar: the time left, or the time so far for a task of unknown size."""
        if not progress.total and seconds > 1:
            return f"{seconds:.0f} s"
        if progress.done <= self._done_at_start or seconds <= 0:
            return ""
        rate = (progress.done - self._done_at_start) / seconds
        left = f"{duration((progress.total - progress.done) / rate)} left"
        if progress.hits is None:
            return left
        speed = f"{rate / 1e6:,.0f} million/s" if rate >= 1e7 else f"{rate:,.0f}/s"
        return f"{speed}, {counted(progress.hits, 'hit')}, {left}"


def _new_bar() -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=20),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[status]}"),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("", total=1, status="")
    return bar
