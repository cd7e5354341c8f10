"""Plain Python on all cores: processes that decide the seeds which no kernel can.

Pickles go over each worker's standard input and output. A worker first gets `sys.path`, and then the packed space and
filter. After that it answers each list of points with a `_Reply`.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any, NamedTuple

from reroll.compiler.backend.sieve import HIT, Groups, Sifted
from reroll.errors import RerollError
from reroll.files import inputs
from reroll.progress import Watcher
from reroll.sweep.hardware import pickling
from reroll.sweep.program import Tier
from reroll.sweep.shared_state import KeepsState
from reroll.sweep.sweep import Sweep

# A worker's whole program. Unlike `multiprocessing`, it does not run the caller's own script again.
_START = (
    "import sys, pickle; sys.path[:] = pickle.load(sys.stdin.buffer); import reroll.sweep.hardware.workers as w; "
    "w.serve()"
)


class _Reply(NamedTuple):
    found: Groups | set[int] | None  # a tally's groups or a search's hits; None if the filter raised
    has_changed_state: bool  # the filter has changed something that all seeds share
    read: list[inputs.Input]  # all that the filter has read so far


class Workers:
    """A process for each thread that calls `settle`. If one fails, its points are decided in this process instead."""

    def __init__(self, sweep: Sweep) -> None:
        self._job = pickling.pack((sweep.space, sweep.keep))
        self._local, self._lock = threading.local(), threading.Lock()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._is_closed, self._inputs = False, inputs.recorded()

    def settle(self, first: int, part: Sifted, is_listing: bool) -> Sifted:
        """The part with its undecided points decided and its listed hits confirmed, or as it is if that fails."""
        if not part.listed:
            return part
        verdicts = part.verdicts(first)
        try:
            reply = self._ask(list(verdicts))
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            return part
        if reply.has_changed_state:
            raise KeepsState("")
        hits = reply.found
        if isinstance(hits, Groups):
            groups = Groups(part.groups or {})
            for key, (count, index) in hits.items():
                groups.add(key, count, index - first)
            return Sifted(part.done, 0, [], part.undecided, groups)
        if hits is None or any(verdict == HIT and index not in hits for index, verdict in verdicts.items()):
            return part  # this process meets the error or the wrong verdict again, and reports it
        listed = [2 * (index - first) for index in sorted(hits)] if is_listing else []  # as `Sifted.listed` has hits
        return Sifted(part.done, part.counted + len(hits) - len(listed), listed, settled=part.undecided)

    def _ask(self, indexes: list[int]) -> _Reply:
        """Have this thread's process decide the points."""
        if not hasattr(self._local, "process"):
            self._local.process = self._start()
            _send(self._local.process.stdin, sys.path)
            _send(self._local.process.stdin, self._job)
        _send(self._local.process.stdin, indexes)
        reply: _Reply = pickle.load(self._local.process.stdout)
        for each in reply.read:
            self._inputs.add(each)
        return reply

    def _start(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._is_closed:
                raise EOFError
            process = subprocess.Popen([sys.executable, "-c", _START], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self._processes.append(process)
            return process

    def stop(self) -> None:
        """Kill the processes, so that the threads which wait for them return."""
        with self._lock:
            self._is_closed = True
        for process in self._processes:
            process.kill()

    def close(self) -> None:
        """End the processes. No thread may be using them."""
        self.stop()
        for process in self._processes:
            with suppress(OSError), process:  # leaving this block closes its pipes and waits for it
                pass


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def serve() -> None:
    """A worker's main loop. It ends when its standard input does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the search stops it
    answers = os.fdopen(os.dup(1), "wb")
    requests = queue.SimpleQueue[Any]()  # the packed job, and then lists of points
    os.dup2(2, 1)  # what the filter prints must stay out of the answers

    def listen() -> None:
        with suppress(Exception):
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        os._exit(0)  # even in the middle of an endless filter

    threading.Thread(target=listen, daemon=True).start()
    with suppress(Exception), inputs.recording(inputs.Inputs()) as read:
        space, keep = pickling.unpack(requests.get())
        sweep = Sweep(space, keep, Watcher(), tier=Tier.PYTHON)
        while True:
            hits: Groups | set[int] | None = None
            with suppress(RerollError):
                hits = sweep.group(requests.get()) if keep.key else set(filter(sweep.decide, requests.get()))
            sys.stdout.flush()
            has_changed_state = keep.shared is not None and keep.shared.has_changed()
            _send(answers, _Reply(hits, has_changed_state, list(read.stamps)))
    os._exit(0)
