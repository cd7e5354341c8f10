"""Making the runs of a check, and keeping what each did: its draws, its output and its files."""

import hashlib
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from reroll.errors import RerollError, shorten
from reroll.logs import Log
from reroll.progress import PATIENCE, Progress, Watcher
from reroll.trace import launch, recorder
from reroll.trace.paths import children
from reroll.trace.runtimes.base import Runtime, Settings

GRACE_SECONDS = 1.0  # for a program to end after it is asked to
_FILE = "file"  # in the file of uses, in place of a source's name


class Run:
    def __init__(self, number: int, settings: Settings) -> None:
        self.settings, self.label = settings, f"run {number}"
        self.output, self.errors = settings.trace.with_suffix(".out"), settings.trace.with_suffix(".err")
        self.status, self.was_stopped = 0, False
        self.sites: dict[str, list[str]] = {}  # by source, in the order of their first uses
        self.files: dict[str, str] = {}  # a digest of what it wrote to each

    def read(self, runtime: Runtime) -> None:
        runtime.finish(self.settings)
        if not self.settings.trace.exists():
            raise self._failure() if self.status and not self.was_stopped else launch.nothing_recorded(runtime)
        self.log, self.children = Log(self.settings.trace), list(map(Log, children(self.settings.trace)))
        self.log.label = self.label
        for number, log in enumerate(self.children, 1):
            log.label = f"child {number} of {self.label}"
        uses = self.settings.uses.read_text("utf-8", "replace") if self.settings.uses.exists() else ""
        for line in dict.fromkeys(uses.splitlines()):
            source, _, place = line.partition("\t")
            if source == _FILE:
                path, _, start = place.rpartition("\t")
                self.files.setdefault(path, _digest(path, int(start) if start.isdigit() else 0))
            else:
                self.sites.setdefault(source, []).append(place)
        self.files = {path: digest for path, digest in self.files.items() if digest}

    @property
    def has_draws(self) -> bool:
        return any(log.has_draws for log in (self.log, *self.children))

    def check_for_draws(self, runtime: Runtime) -> None:
        if self.has_draws:
            return
        if self.status and not self.was_stopped:
            raise self._failure()
        raise RerollError(f"The program made no draw that Reroll can see. {runtime.unhooked}")

    @property
    def last_words(self) -> str:
        return shorten("".join(self.errors.read_text(errors="replace").strip().splitlines()[-1:]), 200)

    def _failure(self) -> RerollError:
        return RerollError(f"The program failed with status {self.status}: {self.last_words}")


def _digest(path: str, start: int) -> str:
    """It is empty for what is no longer a file."""
    with suppress(OSError):
        if Path(path).is_file():
            with open(path, "rb") as file:
                file.seek(start)
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


class Runner:
    def __init__(
        self, runtime: Runtime, jobs: int, seconds: float, given: bytes, generators: Sequence[str], watcher: Watcher
    ) -> None:
        self.runtime, self.jobs, self.seconds, self.watcher = runtime, jobs, seconds, watcher
        self._generators, self._input = tuple(generators), runtime.folder / "input"
        self._input.write_bytes(given)
        self.made: list[Run] = []
        self.is_interrupted = False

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
                done += batch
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
            self._wait(processes)
            for run, process in zip(runs, processes, strict=True):
                if process.poll() is None:
                    run.was_stopped = True
                    _signal(process, is_final=False)
            for process in processes:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(GRACE_SECONDS)
        for run, process in zip(runs, processes, strict=True):
            run.status = 0 if run.was_stopped else process.returncode
            run.read(self.runtime)

    def _wait(self, processes: list["subprocess.Popen[bytes]"]) -> None:
        deadline = time.monotonic() + self.seconds
        try:
            for process in processes:
                while process.poll() is None and (left := deadline - time.monotonic()) > 0:
                    self.watcher.progress(Progress(f"run {len(self.made)}", 0, 0, None))
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(min(left, PATIENCE))
        except KeyboardInterrupt:
            self.is_interrupted = True


def _signal(process: "subprocess.Popen[bytes]", is_final: bool) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if os.name == "posix":
            os.killpg(process.pid, signal.SIGKILL if is_final else signal.SIGTERM)
        else:
            process.kill()
