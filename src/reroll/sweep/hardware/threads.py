"""Running a sweep on this machine's cores, with the results in order.

Three kinds of thread take part:

- The search's threads run kernels on chunks of the range (see `in_order`). Kernels do not hold the interpreter's lock.
- The reader is the thread that iterates over the batches. It confirms each part in plain Python, and between parts it
  does the chores: tuning, and setting up the checks.
- A trial's thread compiles and times one plan (see `tuning`).

If plain Python has most of the work, the reader would be the bottleneck. So once the chores are done, `_tuning_on` ends
its pass, and `batches` searches the rest with worker processes, to which each thread sends its undecided points.

To add a kind of hardware, subclass `Threads`, override `run`, `speed` and `close`, and choose it in `choice`.
"""

import math
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from reroll.compiler.backend.sieve import Sifted
from reroll.cores import usable_cores
from reroll.errors import RerollError
from reroll.sweep.hardware.in_order import CHUNK_SECONDS, MIN_CHUNK, InOrder
from reroll.sweep.program import Tier
from reroll.sweep.spaces.base import Controls, size_of, undecided
from reroll.sweep.sweep import Batches, Sweep
from reroll.sweep.tuning import Tuner

if TYPE_CHECKING:
    from reroll.sweep.hardware.workers import Workers

MAX_THREADS = 1024
WORTH_WORKERS = 1.5  # seconds of plain Python; starting the processes would take much of a shorter search
PYTHON_CHUNK = 256  # points that plain Python decides between two reports of progress
MOSTLY_KERNELS = 0.7  # if kernels take more than this share of the time, worker processes have too little to gain
READING_SECONDS = 0.02  # after each chore the reader only takes results for this long, so that hits are not held up
SWITCH_SECONDS = 0.0002  # the longest that a search's thread waits for the interpreter while a chore or a trial has it


class Run(NamedTuple):
    rate: float  # about how many points a second
    batches: Batches


class Threads:
    """The plainest hardware. A cluster and a GPU fall back on it for what they cannot take."""

    def __init__(self, count: int | None = None) -> None:
        self.count = count or usable_cores()

    @property
    def speed(self) -> float:
        """About how many times faster than one thread it sweeps."""
        return self.count

    def speed_for(self, sweep: Sweep) -> float:
        """The same for this sweep, which other hardware may leave to the threads."""
        return self.speed

    def run(self, sweep: Sweep, is_listing: Callable[[], bool] = lambda: True) -> Run:
        """Tune as far as is worth waiting for, and return the run. The threads start when its batches are first read.

        `is_listing()` says whether hits must still be listed, or only counted. Any thread may call it.
        """
        if (tuner := sweep.tuner) is None:
            cores = self.count if sweep.tier == Tier.PYTHON else 1
            return Run(sweep.python_rate * cores, self.batches(sweep, sweep.span, is_listing))
        if not (tuner.recall(self.count) or sweep.is_repeated):  # any more tuning can wait until it has begun
            tuner.tune(self.count)
        sweep.checker.build_witnesses(seconds=0)  # only those that the free time allows; the chores build the rest
        if sweep.seconds < math.inf:  # a caller that stops by the clock would drop the results that wait meanwhile
            sweep.checker.check_ahead()
        return Run(tuner.rate * self.count, self._tuning_on(sweep, is_listing))

    def _tuning_on(self, sweep: Sweep, is_listing: Callable[[], bool]) -> Batches:
        """Search while tuning goes on. Worker processes start only afterwards, as a better plan may not need them."""
        chores, rest = _Chores(sweep, self.count), sweep.span
        sifting = self._sifting(sweep, rest, is_listing, None)

        def meanwhile() -> bool:
            """Do a chore, and return whether this pass should go on, which it does unless workers will take over."""
            is_done = chores.do_next(sifting)
            return not (is_done and self._wants_workers(sweep, size_of(rest)))

        batches = confirmed(sweep, rest, sifting.parts(meanwhile), is_listing)
        with _QUICK_SWITCHING.held(), _timed_by(sweep, sifting), closing(batches):
            for batch in batches:
                rest = range(batch.done, rest.stop)
                yield batch
        if rest:
            yield from self.batches(sweep, rest, is_listing)

    def batches(self, sweep: Sweep, span: range, is_listing: Callable[[], bool]) -> Batches:
        """Search a span with the sweep's sieve as it is."""
        workers = self._workers(sweep) if self._wants_workers(sweep, size_of(span)) else None
        if sweep.tuner is None and workers is None:
            chunks = (undecided(min(span.stop - first, PYTHON_CHUNK)) for first in span[::PYTHON_CHUNK])
            yield from sweep.confirm(span.start, chunks, is_listing)
            return
        sifting = self._sifting(sweep, span, is_listing, workers)
        try:
            with _timed_by(sweep, sifting):
                with sweep.off_the_clock():  # first, since the caller may want only the first few hits
                    sweep.checker.make_scout()
                parts = sifting.parts(stop=workers.stop) if workers else sifting.parts()
                yield from confirmed(sweep, span, parts, is_listing)
        finally:
            if workers:
                workers.close()

    def _sifting(self, sweep: Sweep, span: range, is_listing: Callable[[], bool], workers: "Workers | None") -> InOrder:
        tuner = sweep.tuner

        def sift(first: int, count: int, controls: Controls) -> Sifted:
            lists = is_listing()
            if tuner and not workers and not _is_mostly_kernels(tuner):
                # The reader decides these points itself, and must come back to its chores soon.
                count = min(count, max(MIN_CHUNK, int(tuner.rate * CHUNK_SECONDS)))
            part = sweep.checker.sift(tuner.sieve, first, count, controls, lists) if tuner else undecided(count)
            return workers.settle(first, part, lists) if workers else part

        return InOrder(sift, span, tuner.rate if tuner else sweep.python_rate, self.count, sweep.space.grain)

    def _wants_workers(self, sweep: Sweep, points: int) -> bool:
        """Whether plain Python has enough to do on this many points to repay worker processes."""
        tuner = sweep.tuner
        if self.count == 1 or sweep.tier == Tier.IN_ORDER:
            return False
        if tuner and _is_mostly_kernels(tuner):
            return False
        return points >= WORTH_WORKERS * (tuner.rate if tuner else sweep.python_rate)

    def _workers(self, sweep: Sweep) -> "Workers | None":
        """Worker processes, if the filter can be sent to them."""
        from reroll.sweep.hardware.workers import Workers

        sweep.check_shared_state(always=True)  # a worker would take state that has changed for the initial state
        try:
            return Workers(sweep)
        except RerollError:
            sweep.watcher.note("The filter cannot be sent to other processes, so plain Python runs on one core.")
            return None

    def close(self) -> None:
        pass


def _is_mostly_kernels(tuner: Tuner) -> bool:
    """Whether the kernels take most of the time. The ratio of the two rates is their share of it."""
    return tuner.rate > MOSTLY_KERNELS * tuner.kernel_rate


def confirmed(
    sweep: Sweep, span: range, parts: Generator[Sifted, None, None], is_listing: Callable[[], bool]
) -> Batches:
    """The batches of these parts, which are closed at the end."""
    with closing(parts):  # which stops the threads
        yield from sweep.confirm(span.start, parts, is_listing)


@contextmanager
def _timed_by(sweep: Sweep, sifting: InOrder) -> Iterator[None]:
    """Let the sweep see when this pass's threads are resting, so that it can keep that time off its clock."""
    sweep.sifting = sifting
    try:
        yield
    finally:
        sweep.sifting = None


class _Chores:
    """What the reader's thread does while the others search: it tunes, and sets up the checks."""

    def __init__(self, sweep: Sweep, threads: int) -> None:
        self._sweep, self._threads = sweep, threads
        self._has_checked_ahead = self._is_done = False
        self._next_turn = 0.0  # by `perf_counter`

    def do_next(self, sifting: InOrder) -> bool:
        """Do whatever is due, and return whether all is done. Make the first call before any result is used."""
        tuner, checker = self._sweep.tuner, self._sweep.checker
        assert tuner
        if self._is_done or time.perf_counter() < self._next_turn:
            return self._is_done
        with self._sweep.off_the_clock():
            if self._has_checked_ahead:
                tuner.tune_beside_search(self._threads, sifting.points_left)
            else:
                while tuner.tune_beside_search(self._threads, sifting.points_left, checker.seconds_to_check_ahead):
                    pass  # until a trial has begun, which can run beside the checks
                checker.check_ahead()
                self._has_checked_ahead = True
            checker.build_witnesses(tuner.sweep_time(self._threads))
        self._is_done = tuner.is_finished
        self._next_turn = time.perf_counter() + READING_SECONDS
        return self._is_done


class _QuickSwitching:
    """Shortens the interpreter's switch interval for as long as any search holds it.

    A search's thread needs the interpreter for a moment after each chunk. At the usual interval of 5 ms, a busy reader
    would keep it waiting for an eighth of its time.
    """

    def __init__(self) -> None:
        self._lock, self._holders, self._usual = threading.Lock(), 0, 0.0

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._usual = sys.getswitchinterval()
                sys.setswitchinterval(min(self._usual, SWITCH_SECONDS))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    sys.setswitchinterval(self._usual)


_QUICK_SWITCHING = _QuickSwitching()
