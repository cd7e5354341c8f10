"""One run of a check, and what it did: its draws, its output, its files and its readings of the clock.

The tracer in the program leaves these files, whose paths are in the run's `Settings`:

- The trace, and one for each child process that drew.
- The *uses*: lines of a source's name, a tab and a site, such as "clock" and "game.py:12". In place of a source, "pid"
  gives a process id, and "escape" an action that would have written to the user's real files.
- The *readings*: lines of a site, a tab and the seconds that the clock gave.

A *label* is a text that differs in every run and means nothing to the game, such as an address or a process id.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from reroll.errors import RerollError, shorten
from reroll.logs import Log
from reroll.options import option
from reroll.trace import launch
from reroll.trace.contents import SQLITE_JOURNALS, lines_of
from reroll.trace.isolation import Copy, changes
from reroll.trace.paths import children
from reroll.trace.runtimes.base import Runtime, Settings
from reroll.trace.times import Reading

_PID, _ESCAPE = "pid", "escape"  # in the file of uses, in place of a source's name
# What a tracer cannot pin: the address in Python's default repr, and the names of temporary files and of runs.
_LABELS = rb"(?<= at 0x)[0-9a-fA-F]+(?=[>;,])|(?<=reroll_)[0-9a-f]{8}"
_ERROR = re.compile(r"(?:Error|ERROR|Exception)\b.*:|^lua[\w.]*: ")
_CACHE = re.compile(r"__pycache__|\.cache|Caches|\..+_cache|\w*shader_cache")  # folders that no game's result is in


class LeftOut(NamedTuple):
    """What the user does not want compared."""

    streams: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()  # those that hold one of these texts
    files: tuple[str, ...] = ()  # patterns


class Run:
    """One run of the program. Most of its fields are filled in by `read`, once it has ended."""

    def __init__(self, number: int, settings: Settings, left_out: LeftOut) -> None:
        self.settings, self.label, self._left_out = settings, f"run {number}", left_out
        self.variants = settings.variants or {}
        self.output, self.errors = settings.trace.with_suffix(".out"), settings.trace.with_suffix(".err")
        self.status, self.was_stopped = 0, False
        self.seconds = range(0)  # of the real clock, in which it ran
        self.sites: dict[str, list[str]] = {}  # by source of chance: the sites that used it, in order of first use
        self.files: dict[Path, Path] = {}  # by each file that it wrote or deleted: its own version
        self._labels = re.compile(_LABELS)

    def read(self, runtime: Runtime, copies: Iterable[Copy], process: int) -> None:
        """Read the files that the run has left: its uses, its traces and its copies. `process` is its process id."""
        runtime.finish(self.settings)
        uses = self.settings.uses.read_text("utf-8", "replace") if self.settings.uses.exists() else ""
        for line in dict.fromkeys(uses.splitlines()):
            source, _, place = line.partition("\t")
            self.sites.setdefault(source, []).append(place)
        if _ESCAPE in self.sites:
            raise cannot_protect(f"It was stopped before it could {shorten(self.sites[_ESCAPE][0], 100)}")
        if not self.settings.trace.exists():
            raise self.failure() if self.status and not self.was_stopped else launch.nothing_recorded(runtime)
        self.log, self.children = Log(self.settings.trace), list(map(Log, children(self.settings.trace)))
        self.log.label = self.label
        self.log.is_cut &= not self.was_stopped  # `comparing` allows for a stop by itself.
        for number, log in enumerate(self.children, 1):
            log.label = f"child {number} of {self.label}"
        pids = [rb"(?<!\d)%d(?!\d)" % int(pid) for pid in (*self.sites.pop(_PID, []), str(process)) if pid.isdigit()]
        self._labels = re.compile(b"|".join([_LABELS, *pids]))
        patterns = (*self._left_out.files, *runtime.own_files)
        for original, own in sorted(change for copy in copies for change in changes(copy)):
            if not (_is_in_a_cache(original) or any(map(original.match, patterns))):
                self.files[original] = own
        for original in list(self.files):
            for suffix in SQLITE_JOURNALS:
                self.files.pop(Path(f"{original}{suffix}"), None)

    @cached_property
    def readings(self) -> list[Reading]:
        """The readings of the clock that the tracer listed, in order."""
        path = self.settings.readings
        lines = path.read_text("utf-8", "replace").split("\n")[:-1] if path.exists() else []  # the last may be cut off
        return [Reading(site, float(seconds)) for site, _, seconds in (line.rpartition("\t") for line in lines)]

    def lines(self, path: Path) -> Iterator[tuple[int, bytes]]:
        """The numbered lines of its output or of one of its files, apart from those that are left out."""
        texts = [text.encode() for text in self._left_out.lines]
        for number, line in enumerate(lines_of(path), 1):
            if not (texts and any(text in line for text in texts)):
                yield number, line

    def without_labels(self, line: bytes) -> bytes:
        """A line without this run's process ids, addresses and temporary names."""
        return self._labels.sub(b"", line)

    @property
    def shows_anything(self) -> bool:
        """Whether it has output that can be compared. A run that was stopped has left its files at some other step."""
        return any(self.lines(self.output)) or (bool(self.files) and not self.was_stopped)

    @property
    def has_draws(self) -> bool:
        return any(log.has_draws for log in (self.log, *self.children))

    @property
    def last_words(self) -> str:
        """The line that most likely says why it failed. Python's is the last, and an engine's the first error."""
        lines = self.errors.read_text(errors="replace").strip().splitlines()
        errors = [] if any(line.startswith("Traceback") for line in lines) else list(filter(_ERROR.search, lines))
        return shorten("".join(errors[:1] or lines[-1:]).strip(), 200)

    def failure(self) -> RerollError:
        cure = f"\nIf it reads input, give {option('input')}." if "EOF" in self.last_words else ""
        return RerollError(f"The program failed with status {self.status}: {self.last_words}{cure}")


def cannot_protect(reason: str) -> RerollError:
    return RerollError(
        f"On this system Reroll cannot keep all that the program writes from your files. {reason}. "
        f"Back up any saves that it could change, and add {option('allow-writes')}."
    )


def _is_in_a_cache(path: Path) -> bool:
    here = Path.cwd()
    return any(_CACHE.fullmatch(folder.name) and not here.is_relative_to(folder) for folder in path.parents)
