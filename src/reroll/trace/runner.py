"""Making the runs of a check, side by side and each with its own copy of what it writes."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Self

from reroll.progress import PATIENCE, Progress, Watcher
from reroll.trace import launch, recorder
from reroll.trace.isolation import janitor, listed_copies
from reroll.trace.isolation.overlays import Overlays
from reroll.trace.runs import LeftOut, Run, cannot_protect
from reroll.trace.runtimes.base import DAY, Runtime, Settings, leap

GRACE_SECONDS = 1.0  # for a program to end after it is asked to
# A program that sees one clock on some lines and another on the rest may wait for ever. So a run that is freed at only
# some sites is stopped after these seconds, plus this many times the longest whole run.
PARTLY_FREED_SECONDS, PARTLY_FREED_FACTOR = 10, 5


@dataclass(frozen=True)
class Request:
    """What the user has asked of every run."""

    jobs: int
    seconds: float
    input: bytes
    generators: tuple[str, ...]
    left_out: LeftOut
    allows_writes: bool  # those that cannot be kept from the user's files


class Runner:
    """Makes runs and keeps them in `made`. Use it in a `with`, which starts and stops the janitor."""

    def __init__(self, runtime: Runtime, request: Request, watcher: Watcher) -> None:
        self.runtime, self.request, self.watcher = runtime, request, watcher
        self._input = runtime.folder / "input"
        self._input.write_bytes(request.input)
        self.made: list[Run] = []
        self.is_interrupted = False
        self._longest = 0.0  # of the runs so far, in seconds
        self._salt = os.urandom(16).hex()
        # A clock that must not get ahead of the real one starts an hour ago.
        self._epoch = int(time.time()) - (0 if runtime.may_be_ahead else DAY // 24)
        self._overlays = Overlays.if_possible(runtime.folder, runtime.stand_ins())
        if not (self._overlays or runtime.sees_writes or request.allows_writes):
            raise cannot_protect("It was not started")
        # Runs that may write to the same real files must not overlap.
        self.jobs = 1 if request.allows_writes and not self._overlays else request.jobs

    def __enter__(self) -> Self:
        command = [sys.executable, "-I", "-S", janitor.__file__, str(self.runtime.folder)]
        self._janitor = subprocess.Popen(
            command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._janitor.kill()
        self._janitor.communicate()

    def _tell_janitor(self, line: str) -> None:
        assert self._janitor.stdin
        with suppress(OSError):  # On Windows it hears Ctrl-C too, and then the check cleans up by itself.
            self._janitor.stdin.write(f"{line}\n".encode())

    def make(self, *variants: dict[str, int], only: Sequence[str] | None = None) -> list[Run]:
        """Make a run for each dict of variants, in which a source that is left out is pinned.

        Ctrl-C ends the list early.
        """
        done: list[Run] = []
        while len(done) < len(variants) and not self.is_interrupted:
            batch = [self._new(each, only) for each in variants[len(done) : len(done) + self.jobs]]
            self._side_by_side(batch)
            done += [run for run in batch if run in self.made]
        return done

    def _new(self, variants: dict[str, int], only: Sequence[str] | None) -> Run:
        folder = self.runtime.folder / f"reroll_{len(self.made):08x}"  # a name that the comparison passes over
        folder.mkdir(exist_ok=True)
        settings = Settings(
            folder / "run.trace",
            recorder.DEPTH,
            generators=self.request.generators,
            variants={source.name: 0 for source in self.runtime.sources} | variants,
            only=None if only is None else tuple(only),
            epoch=self._epoch,
            leap=leap(variants.get("clock", 0), self.runtime.may_be_ahead),
            salt=self._salt,
            copies=None if self._overlays else folder,
            allows_writes=self.request.allows_writes,
        )
        self.made.append(Run(len(self.made) + 1, settings, self.request.left_out))
        return self.made[-1]

    def _start(self, run: Run, stack: ExitStack) -> "subprocess.Popen[bytes]":
        streams = {"stdin": (self._input, "rb"), "stdout": (run.output, "wb"), "stderr": (run.errors, "wb")}
        opened = {name: stack.enter_context(open(*how)) for name, how in streams.items()}  # noqa: SIM115
        enter = partial(self._overlays.enter, run.settings.trace.parent) if self._overlays else None
        # In a session of its own it does not hear Ctrl-C, and its children can be stopped with it.
        process = launch.start(self.runtime, run.settings, start_new_session=True, preexec_fn=enter, **opened)
        # The stack unwinds in reverse: stop the process, wait for it, and only then let the janitor forget it.
        self._tell_janitor(f"+{process.pid}")
        stack.callback(self._tell_janitor, f"-{process.pid}")
        stack.enter_context(process)
        stack.callback(janitor.stop, process.pid)
        return process

    def _side_by_side(self, runs: list[Run]) -> None:
        """Start the runs together, wait for them, stop any that are out of time, and read what each did."""
        began = int(time.time())
        with ExitStack() as stack:
            processes = [self._start(run, stack) for run in runs]
            self._wait(processes, is_partly_freed=runs[0].settings.only is not None)
            for run, process in zip(runs, processes, strict=True):
                if process.poll() is None:
                    run.was_stopped = True
                    janitor.stop(process.pid, is_final=False)
            for process in processes:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(GRACE_SECONDS)
        for run, process in zip(runs, processes, strict=True):
            run.seconds = range(began, int(time.time()) + 1)
            run.status = 0 if run.was_stopped else process.returncode
            folder = run.settings.trace.parent
            if self.is_interrupted and not run.settings.trace.exists():
                self.made.remove(run)  # it had hardly begun
            else:
                copies = Overlays.copies(folder) if self._overlays else listed_copies(folder)
                run.read(self.runtime, copies, process.pid)

    def _wait(self, processes: list["subprocess.Popen[bytes]"], is_partly_freed: bool) -> None:
        began, seconds = time.monotonic(), self.request.seconds
        if is_partly_freed:
            seconds = min(seconds, PARTLY_FREED_SECONDS + PARTLY_FREED_FACTOR * self._longest)
        deadline = began + seconds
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
