"""How what two runs show differs: their output and their files. Times are passed over."""

import filecmp
import os
from collections.abc import Collection, Iterator
from itertools import zip_longest
from pathlib import Path

from reroll.errors import shorten
from reroll.trace.runs import Run
from reroll.trace.times import Clocks, Fit

MAX_LAG = 5  # seconds by which one run may reach a line later than the other
LEAD = 20  # characters that are quoted before a difference in a long line
Place = tuple[Path, int]  # the first run's output or one of its files, and the number of a line there


class Shown:
    """Compares what two runs show. Each public method returns the first difference in words, or None.

    `times` is filled as they go, so it is complete only after `anything` has returned None.
    """

    def __init__(self, a: Run, b: Run, passed_over: Collection[Place] = ()) -> None:
        self._a, self._b, self._passed_over = a, b, passed_over
        self.times: dict[Place, Fit] = {}  # the lines so far that differ only in times
        # The pairs of real seconds at which both runs may have reached the same line, for a clock that is not pinned.
        real = ((ours, theirs) for ours in a.seconds for theirs in _seconds_around(ours - a.seconds.start, b.seconds))
        self._clocks = Clocks(a.readings, b.readings, real)
        self._is_cut = a.was_stopped or b.was_stopped

    def anything(self) -> str | None:
        return self.printed() or self.files()

    def printed(self) -> str | None:
        return self._first_difference(self._a.output, self._b.output, "what they print")

    def errors(self) -> str | None:
        return self._first_difference(self._a.errors, self._b.errors, "their standard error")

    def files(self) -> str | None:
        if self._is_cut:  # the runs have left their files at different steps
            return None
        for ours, theirs in self._paired_files():
            if ours is None or theirs is None:
                return f"only one run writes {_shown_path(ours or theirs)}"
            if found := self._first_difference(
                self._a.files[ours], self._b.files[theirs], f"the file {_shown_path(ours)}"
            ):
                return found
        return None

    def _paired_files(self) -> Iterator[tuple[Path | None, Path | None]]:
        """Files of the same name, and then the rest in order, since a name may hold a time or be a temporary one."""
        ours, theirs = self._a.files, self._b.files
        yield from ((path, path) for path in ours if path in theirs)
        yield from zip_longest(*(_by_age(own, other) for own, other in ((ours, theirs), (theirs, ours))))

    def _first_difference(self, ours: Path, theirs: Path, what: str) -> str | None:
        if ours.is_file() and theirs.is_file() and filecmp.cmp(ours, theirs, shallow=False):
            return None
        pairs = zip_longest(self._a.lines(ours), self._b.lines(theirs), fillvalue=(0, b""))
        for (number, a), (other_number, b) in pairs:
            if a != b and (ours, number) not in self._passed_over and not self._excuse_line(a, b, (ours, number)):
                return f"line {number or other_number} of {what} differs: {_quoted(a, b)}"
        return None

    def _excuse_line(self, ours: bytes, theirs: bytes, place: Place) -> bool:
        """Return whether two lines differ only by a cut, by labels or by times. Times are noted in `times`."""
        if any(run.was_stopped and not line.endswith(b"\n") for run, line in ((self._a, ours), (self._b, theirs))):
            shorter, longer = sorted((ours, theirs), key=len)
            if longer.startswith(shorter) or self._a.readings:  # half of a time cannot be told
                return True
        bare = self._a.without_labels(ours), self._b.without_labels(theirs)
        if bare[0] == bare[1]:
            return True
        # The digits of a time may happen to be a process id, so the lines are tried as they are too.
        for pair in dict.fromkeys([bare, (ours, theirs)]):
            if fit := self._clocks.explain(*(line.decode(errors="surrogateescape") for line in pair)):
                self.times[place] = fit
                return True
        return False


def _by_age(own: dict[Path, Path], other: dict[Path, Path]) -> list[Path]:
    """Return the files that only this run wrote, the oldest first."""

    def written(path: Path) -> int:
        return own[path].stat().st_mtime_ns if own[path].exists() else 0

    return sorted((path for path in own if path not in other), key=written)


def _shown_path(path: Path | None) -> Path | None:
    return path.relative_to(Path.cwd()) if path and path.is_relative_to(Path.cwd()) else path


def _seconds_around(elapsed: int, seconds: range) -> range:
    return seconds[max(elapsed - MAX_LAG, 0) : elapsed + MAX_LAG + 1]


def _quoted(ours: bytes, theirs: bytes) -> str:
    """Quote two lines, from a little before their first difference if that comes late."""
    if b"\0" in ours + theirs:
        return "it is binary data"
    lines = [line.decode(errors="replace").strip() for line in (ours, theirs)]
    start = len(os.path.commonprefix(lines)) - LEAD  # noqa: RUF071
    return " and ".join(f'"{shorten(f"...{line[start:]}" if start > LEAD else line)}"' for line in lines)
