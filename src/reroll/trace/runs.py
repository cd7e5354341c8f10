"""Making the runs of a check, and keeping what each did: its draws, its output and its files."""

import hashlib
import os
import re
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from reroll.errors import RerollError, shorten
from reroll.logs import Log
from reroll.options import option
from reroll.progress import PATIENCE, Progress, Watcher
from reroll.trace import launch, recorder
from reroll.trace.paths import children
from reroll.trace.runtimes.base import Runtime, Settings

GRACE_SECONDS = 1.0  # for a program to end after it is asked to
_FILE, _PID = "file", "pid"  # in the file of uses, in place of a source's name
# What a tracer cannot pin: the address in Python's default repr, and the names that its recorder gives temporary files.
_LABELS = rb"(?<= at 0x)[0-9a-fA-F]+(?=[>;,])|(?<=reroll_)[0-9a-f]{8}"
_ERROR = re.compile(r"(?:Error|ERROR|Exception)\b.*:|^lua[\w.]*: ")


class Run:
    def __init__(self, number: int, settings: Settings) -> None:
        self.settings, self.label = settings, f"run {number}"
        self.output, self.errors = settings.trace.with_suffix(".out"), settings.trace.with_suffix(".err")
        self.status, self.was_stopped = 0, False
        self.sites: dict[str, list[str]] = {}  # by source, in the order of their first uses
        self.files: dict[str, tuple[str, str]] = {}  # digests of what it wrote to each, as it is and without labels
        self._labels = re.compile(_LABELS)

    def read(self, runtime: Runtime) -> None:
        runtime.finish(self.settings)
        if not self.settings.trace.exists():
            raise self._failure() if self.status and not self.was_stopped else launch.nothing_recorded(runtime)
        self.log, self.children = Log(self.settings.trace), list(map(Log, children(self.settings.trace)))
        self.log.label, self.log.is_cut = self.label, self.log.is_cut and not self.was_stopped
        for number, log in enumerate(self.children, 1):
            log.label = f"child {number} of {self.label}"
        uses = self.settings.uses.read_text("utf-8", "replace") if self.settings.uses.exists() else ""
        for line in dict.fromkeys(uses.splitlines()):
            source, _, place = line.partition("\t")
            self.sites.setdefault(source, []).append(place)
        pids = [rb"(?<!\d)%d(?!\d)" % int(pid) for pid in self.sites.pop(_PID, []) if pid.isdigit()]
        self._labels = re.compile(b"|".join([_LABELS, *pids]))
        for place in self.sites.pop(_FILE, []):
            path, _, start = place.rpartition("\t")
            with suppress(OSError):
                if path not in self.files and Path(path).is_file():
                    self.files[path] = self._digests(path, int(start) if start.isdigit() else 0)

    def without_labels(self, line: bytes) -> bytes:
        """A line without this run's process ids, addresses and temporary names."""
        return self._labels.sub(b"", line)

    def _digests(self, path: str, start: int) -> tuple[str, str]:
        exact, bare = hashlib.sha256(), hashlib.sha256()
        with open(path, "rb") as file:
            file.seek(start)
            while lines := file.read(2**20) + file.readline(2**20):
                exact.update(lines)
                bare.update(self.without_labels(lines))
        return exact.hexdigest(), bare.hexdigest()

    @property
    def has_draws(self) -> bool:
        return any(log.has_draws for log in (self.log, *self.children))

    def check_that_it_began(self) -> None:
        if self.status and not (self.has_draws or self.was_stopped):
            raise self._failure()

    @property
    def last_words(self) -> str:
        """The line that most likely says why it failed. Python's is the last, and an engine's the first error."""
        lines = self.errors.read_text(errors="replace").strip().splitlines()
        errors = [] if any(line.startswith("Traceback") for line in lines) else list(filter(_ERROR.search, lines))
        return shorten("".join(errors[:1] or lines[-1:]).strip(), 200)

    def _failure(self) -> RerollError:
        cure = f"\nIf it reads input, give {option('input')}." if "EOF" in self.last_words else ""
        return RerollError(f"The program failed with status {self.status}: {self.last_words}{cure}")


class Runner:
    def __init__(
        self, runtime: Runtime, jobs: int, seconds: float, given: bytes, generators: Sequence[str], watcher: Watcher
    ) -> None:
        self.runtime, self.jobs, self.seconds, self.watcher = runtime, jobs, seconds, watcher
        self._generators, self._input = tuple(generators), runtime.folder / "input"
        self._input.write_bytes(given)
        self.made: list[Run] = []
        self.is_interrupted = False
        self._longest = 0.0  # of the runs so far, in seconds

    def make(self, *variants: dict[str, int], only: Sequence[str] | None = None) -> list[Run]:
        """A run for each set of variants, which has only those that are not 0. Ctrl-C ends the list early."""
        done: list[Run] = []
        while len(done) < len(variants) and not self.is_interrupted:
            batch = [self._new(each, only) for each in variants[len(done) : len(done) + self.jobs]]
            self._side_by_side(batch)
            if len(batch) > 1 and any(run.files for run in batch) and not self.is_interrupted:
                self.jobs = 1  # they wrote over each other's files
                del self.made[-len(batch) :]
            else:
                done += [run for run in batch if run in self.made]
        return done

    def _new(self, variants: dict[str, int], only: Sequence[str] | None) -> Run:
        pinned = {source.name: 0 for source in self.runtime.sources} | variants
        trace = self.runtime.folder / f"run-{time.monotonic_ns()}-{len(self.made)}.trace"
        settings = Settings(trace, recorder.DEPTH, 0, self._generators, pinned, None if only is None else tuple(only))
        self.made.append(Run(len(self.made) + 1, settings))
        return self.made[-1]

    def _side_by_side(self, runs: list[Run]) -> None:
        with ExitStack() as stack:
            processes = []
            for run in runs:
                streams = {"stdin": (self._input, "rb"), "stdout": (run.output, "wb"), "stderr": (run.errors, "wb")}
                opened = {name: stack.enter_context(open(*how)) for name, how in streams.items()}
                # In a session of its own it does not hear Ctrl-C, and its children can be stopped with it.
                process = launch.start(self.runtime, run.settings, start_new_session=True, **opened)
                processes.append(stack.enter_context(process))
                stack.callback(_signal, process, is_final=True)
            self._wait(processes, is_partly_freed=runs[0].settings.only is not None)
            for run, process in zip(runs, processes, strict=True):
                if process.poll() is None:
                    run.was_stopped = True
                    _signal(process, is_final=False)
            for process in processes:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(GRACE_SECONDS)
        for run, process in zip(runs, processes, strict=True):
            run.status = 0 if run.was_stopped else process.returncode
            if self.is_interrupted and not run.settings.trace.exists():
                self.made.remove(run)  # it had hardly begun
            else:
                run.read(self.runtime)

    def _wait(self, processes: list["subprocess.Popen[bytes]"], is_partly_freed: bool) -> None:
        began = time.monotonic()
        # A program that sees one clock on some lines and another on the rest may wait for ever.
        deadline = began + (min(self.seconds, 10 + 5 * self._longest) if is_partly_freed else self.seconds)
        try:
            for process in processes:
                while process.poll() is None and (left := deadline - time.monotonic()) > 0:
                    self.watcher.progress(Progress(f"run {len(self.made)}", 0, 0, None))
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(min(left, PATIENCE))
        except KeyboardInterrupt:
            self.is_interrupted = True
        if not is_partly_freed:
            self._longest = max(self._longest, time.monotonic() - began)


def _signal(process: "subprocess.Popen[bytes]", is_final: bool) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if os.name == "posix":
            os.killpg(process.pid, signal.SIGKILL if is_final else signal.SIGTERM)
        else:
            process.kill()
