"""Running a sweep on the workers of a Dask cluster. Each compiles the filter for its own processor.

A `Job` is sent once, and describes the sweep. Each task then sweeps one chunk of its range, and gives an `Answer`.
Answers are taken in the order of their chunks, so the result is the same as on one machine.

A task may answer for only the beginning of its chunk, if it has too many hits. The rest then goes out as a new task, at
the head of the queue. A user's error travels inside the answer, so that it is raised only after all earlier hits.

To give the workers a new setting, add it to `Job`, fill it in `Cluster.run`, and use it in `_compiled`. Workers must
have the same version of Reroll, so `Job` and `Answer` may change freely.
"""

import asyncio
import itertools
import logging
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from contextlib import closing, suppress
from importlib.metadata import version
from typing import NamedTuple
from uuid import uuid4

import distributed

from reroll.errors import RerollError, shorten
from reroll.files import inputs
from reroll.progress import PATIENCE, Watcher
from reroll.sweep.clock import SHORTEST_TIME
from reroll.sweep.hardware import pickling
from reroll.sweep.hardware.in_order import FIRST_CHUNK_DIVISOR, MAX_CHUNK_GROWTH, tapered
from reroll.sweep.hardware.threads import Run, Threads
from reroll.sweep.program import Tier
from reroll.sweep.spaces.base import size_of
from reroll.sweep.sweep import Batch, Batches, Sweep
from reroll.sweep.tuning import MAX_TUNING_SECONDS

CONNECTING_SECONDS = 5
WITHOUT_WORKERS = 60  # seconds of waiting for a worker to join
TASK_SECONDS = 0.5  # long enough to hide the scheduler, short enough to lose little with a worker
WORTH_SENDING = 2.0  # seconds on one core; workers take about that long to compile the filter
MAX_HITS = 20_000  # in one task's answer, to keep its message small
LOCAL_TUNING_SECONDS = 0.5  # just enough to tell how long the workers will take
# For each of the cluster's threads: the most unfinished tasks, and the most tasks whose answers have not been taken.
RUNNING_TASKS, PENDING_TASKS = 3, 24
KEPT_SWEEPS = 4  # a worker keeps this many sweeps compiled, since several searches may share it


class Job(NamedTuple):
    versions: str
    packed: bytes  # the space and the filter
    span: range
    seconds: float
    tier: Tier  # the highest that may be used
    size: int  # of the space, which a worker's must match
    threads: int  # of the whole cluster
    behaviour: str  # `Sweep.behaviour` on this machine, which a worker's must match


class Answer(NamedTuple):
    batches: list[Batch]  # they may end before the chunk does
    seconds: float
    read: list[inputs.Input]  # the files and variables that the filter has read
    error: RerollError | None = None


class Chunk(NamedTuple):
    part: range
    task: distributed.Future
    answer: Future[Answer]


async def _fetched(task: distributed.Future) -> Answer:
    answer: Answer = await task
    return answer


def _versions() -> str:
    return f"Reroll {version('reroll')} on Python {sys.version_info.major}.{sys.version_info.minor}"


class Cluster(Threads):
    def __init__(self, address: str, threads: int | None, takes_all: bool) -> None:
        super().__init__(threads)
        self.address = shorten(address)
        self.takes_all = takes_all  # even a sweep that this machine would finish before the workers began
        for name in ("distributed", "tornado", "asyncio"):  # each of Dask's failures gets one message of ours
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            with warnings.catch_warnings(action="ignore"):
                self._client = distributed.Client(address, timeout=CONNECTING_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise RerollError(
                f'No Dask scheduler answers at "{self.address}". Start one with `dask scheduler`, '
                "and give the address that it prints, such as tcp://127.0.0.1:8786."
            ) from None

    @property
    def speed(self) -> float:
        return max(self._threads(), 1)

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may be gone
            self._client.close(timeout=2)

    def run(self, sweep: Sweep, is_listing: Callable[[], bool] = lambda: True) -> Run:
        rate = sweep.tuner.rate if sweep.tuner else sweep.python_rate
        if size_of(sweep.span) < rate * WORTH_SENDING and not self.takes_all:
            return super().run(sweep, is_listing)
        if sweep.tuner:
            if not sweep.tuner.recall(self.count):
                sweep.tuner.tune_fully(self.count, LOCAL_TUNING_SECONDS)
            rate = sweep.tuner.rate
        sweep.check_shared_state(always=True)  # a worker would take state that has changed for the initial state
        packed, threads = pickling.pack((sweep.space, sweep.keep)), max(self._threads(), 1)
        job = Job(
            _versions(),
            packed,
            sweep.span,
            sweep.seconds,
            sweep.highest if sweep.tuner else Tier.PYTHON,
            sweep.space.size,
            threads,
            sweep.behaviour(),
        )
        return Run(rate * threads, self._batches(sweep, job, rate, is_listing))

    def _threads(self) -> int:
        try:
            return sum(self._client.nthreads().values())
        except (OSError, RuntimeError, CancelledError):
            raise self._lost() from None

    def _lost(self) -> RerollError:
        return RerollError(f'The Dask scheduler at "{self.address}" is gone. Start it again.')

    def _batches(self, sweep: Sweep, job: Job, rate: float, is_listing: Callable[[], bool]) -> Batches:
        """Hand out the span in chunks, and yield their batches in order.

        Only a few chunks for each thread exist at a time. Dask gives a dead worker's chunks to the others.
        """
        span, name = sweep.span, f"reroll-{uuid4().hex}"
        crew = _Crew(self._threads, sweep.watcher)
        pending: deque[Chunk] = deque()
        turns = itertools.count()  # earlier chunks go first
        following = done = span.start  # the first point that no task has, and the first that no answer has
        chunk_size = max(int(rate * TASK_SECONDS / FIRST_CHUNK_DIVISOR), 1)

        def submitted(part: range) -> Chunk:
            task = self._client.submit(_work, name, sent_job, part, is_listing(), pure=False, priority=-next(turns))
            # Not task.result(timeout), which abandons a transfer under way, so that none ever ends on a slow link.
            return Chunk(part, task, asyncio.run_coroutine_threadsafe(_fetched(task), self._client.loop.asyncio_loop))

        try:
            with warnings.catch_warnings(action="ignore"):  # about its size
                sent_job = self._client.submit(_same, job, key=name)  # a task, so that it outlives any one worker
            while pending or following < span.stop:
                threads = crew.threads()
                running = sum(not each.answer.done() for each in pending)
                room = min(RUNNING_TASKS * threads - running, PENDING_TASKS * threads - len(pending))
                for _ in range(room):
                    if left := span.stop - following:
                        count = min(left, tapered(chunk_size, left, threads))
                        pending.append(submitted(range(following, following + count)))
                        following += count
                if not wait([pending[0].answer], PATIENCE).done:
                    yield Batch(done, [])
                    continue
                part, _, fetched = pending.popleft()
                answer = fetched.result()
                inputs.note_all(answer.read)
                yield from answer.batches
                if answer.error:
                    raise answer.error
                done = answer.batches[-1].done
                if done < part.stop:
                    pending.appendleft(submitted(range(done, part.stop)))
                seconds = max(TASK_SECONDS, sweep.space.grain / rate)  # how long the next task should take
                task_rate = (done - part.start) / (answer.seconds + SHORTEST_TIME)
                chunk_size = max(int(min(MAX_CHUNK_GROWTH * chunk_size, task_rate * seconds)), 1)
        except distributed.KilledWorker:
            raise RerollError("Several workers died on the same seeds. See their logs.") from None
        except (CancelledError, OSError, distributed.client.ClosedClientError):
            raise self._lost() from None
        except ImportError as error:
            raise RerollError(f"A worker lacks {error.name}. Install the same packages on every machine.") from None
        finally:
            for each in pending:
                each.task.release()  # so that the workers drop it


class _Crew:
    """How many threads the cluster has now, asked once a second."""

    def __init__(self, ask: Callable[[], int], watcher: Watcher) -> None:
        self._ask, self._watcher = ask, watcher
        self._count, self._asked, self._last_seen = 0, -1.0, time.monotonic()

    def threads(self) -> int:
        if (now := time.monotonic()) > self._asked + 1:
            self._count, self._asked = self._ask(), now
            if self._count:
                self._last_seen = now
            elif now > self._last_seen + WITHOUT_WORKERS:
                raise RerollError("The cluster has no workers. Start some with `dask worker ADDRESS`.")
            else:
                self._watcher.note("The cluster has no workers. Waiting a minute for one to join.")
        return max(self._count, 1)


# What follows runs on the workers.

_sweeps: dict[str, tuple[Sweep, inputs.Inputs]] = {}  # by the job's name


def _same(job: Job) -> Job:
    """The identity. As a task, it puts the job on the cluster once, and Dask can run it again if its worker dies."""
    return job


def _compiled(name: str, job: Job, read: inputs.Inputs) -> tuple[Sweep, inputs.Inputs]:
    """The job's sweep and what its filter has read. A worker's first task of the job compiles and tunes it."""
    with pickling.SOURCES:
        if name not in _sweeps:
            if job.versions != _versions():
                raise RerollError(f"A worker has {_versions()}. Install {job.versions} on every machine.")
            space, keep = pickling.unpack(job.packed)
            sweep = Sweep(space, keep, Watcher(), job.span, job.seconds, job.tier)
            if (sweep.space.size, bool(sweep.tuner)) != (job.size, job.tier > Tier.PYTHON):
                raise RerollError("A worker could not compile the filter as this machine did. Check its packages.")
            if sweep.behaviour() != job.behaviour:
                raise RerollError("The filter gives other answers on a worker. Look for hash() or the order of a set.")
            if sweep.tuner:
                sweep.tuner.recall(job.threads)
                sweep.tuner.tune_fully(job.threads, MAX_TUNING_SECONDS)
                sweep.checker.build_witnesses(sweep.tuner.sweep_time(job.threads))
            _sweeps[name] = sweep, read
            for old in list(_sweeps)[:-KEPT_SWEEPS]:
                del _sweeps[old]
        return _sweeps[name]


def _work(name: str, job: Job, part: range, is_listing: bool) -> Answer:
    """Sweep one chunk on a worker. Hits are confirmed there too, so that plain Python's share is spread as well."""
    kept: list[Batch] = []
    read = inputs.Inputs()
    try:
        with inputs.recording(read):
            sweep, read = _compiled(name, job, read)
        started = time.perf_counter()
        with inputs.recording(read), closing(Threads(1).batches(sweep, part, lambda: is_listing)) as batches:
            for batch in batches:
                kept.append(batch)
                if len(kept) > MAX_HITS and batch.done > part.start:
                    break
    except RerollError as error:
        return Answer(kept, 0.0, list(read.stamps), error)
    return Answer(kept, time.perf_counter() - started, list(read.stamps))
