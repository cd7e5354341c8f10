"""Running a sweep on this machine's cores, with the results in order."""

import time
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from reroll.compiler.backend.sieve import Sifted
from reroll.cores import usable_cores
from reroll.errors import RerollError
from reroll.progress import PATIENCE
from reroll.sweep.clock import SHORTEST_TIME
from reroll.sweep.program import Tier
from reroll.sweep.spaces.base import Controls, size_of, undecided
from reroll.sweep.sweep import Batches, Sweep

if TYPE_CHECKING:
    from reroll.sweep.hardware.workers import Workers

CHUNK_SECONDS = 0.04  # long enough to make Python's share small, short enough to stop promptly
MAX_THREADS = 1024
WORTH_WORKERS = 1.5  # seconds of plain Python; starting the processes would take much of a shorter search
MIN_CHUNK = 64  # points
# A guessed rate may be far too high, so the first chunks are this many times smaller than it says. The last are too.
FIRST_CHUNK_DIVISOR = 8
MAX_CHUNK_GROWTH = 4  # times, from one chunk to the next, since one quick chunk may have been lucky
CHUNKS_A_THREAD = 3  # that are handed out at a time, so that no thread idles while hits are confirmed
PYTHON_CHUNK = 256  # points that plain Python decides between two reports of progress
MOSTLY_KERNELS = 0.7  # of the time; if kernels take more, worker processes have too little to gain
SHORTEST_TURN = 0.05  # seconds of searching between two trials

Sift = Callable[[int, int, Controls], Sifted]  # takes the first point and their number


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
        if (tuner := sweep.tuner) is None:
            cores = self.count if sweep.tier == Tier.PYTHON else 1
            return Run(sweep.python_rate * cores, self.batches(sweep, sweep.span, is_listing))
        if not (tuner.recall(self.count) or sweep.is_repeated):  # any more tuning can wait until it has begun
            tuner.tune(self.count)
        sweep.checker.build_witnesses(0)
        if tuner.sieve.kernels[0].is_general:
            sweep.checker.check_ahead()
        else:
            sweep.checker.scout_ahead()
        return Run(tuner.rate * self.count, self._tuning_on(sweep, is_listing))

    def _tuning_on(self, sweep: Sweep, is_listing: Callable[[], bool]) -> Batches:
        """Search in turns, during each of which one more plan is compiled. The threads rest while it is timed."""
        tuner, rest = sweep.tuner, sweep.span
        assert tuner

        def is_turn_over(earliest: float) -> bool:
            return time.perf_counter() > earliest and not tuner.is_compiling

        while tuner.is_worth_more(self.count) or sweep.checker.lacks_witnesses(tuner.sweep_time(self.count)):
            until = partial(is_turn_over, time.perf_counter() + SHORTEST_TURN)
            with closing(self.batches(sweep, rest, is_listing, until)) as turn:
                for batch in turn:
                    rest = range(batch.done, rest.stop)
                    yield batch
            if not rest:
                return
            started = time.perf_counter()
            sweep.checker.build_witnesses(tuner.sweep_time(self.count))
            tuner.tune_between_turns(self.count, size_of(rest))
            sweep.paused += time.perf_counter() - started
        yield from self.batches(sweep, rest, is_listing)

    def batches(
        self, sweep: Sweep, span: range, is_listing: Callable[[], bool], until: Callable[[], bool] | None = None
    ) -> Batches:
        """They end early once `until` holds. So short a turn would not repay worker processes."""
        tuner, workers = sweep.tuner, None if until else self._workers(sweep, span)
        if tuner is None and workers is None:
            parts = (undecided(min(span.stop - first, PYTHON_CHUNK)) for first in span[::PYTHON_CHUNK])
            yield from sweep.confirm(span.start, parts, is_listing)
            return

        by_kernels = tuner and sweep.checker.watching(tuner.sieve)

        def sift(first: int, count: int, controls: Controls) -> Sifted:
            lists = is_listing()
            part = by_kernels(first, count, controls, lists) if by_kernels else undecided(count)
            return workers.settle(first, part, lists) if workers else part

        rate = tuner.rate if tuner else sweep.python_rate
        stop = workers.stop if workers else None
        parts = sift_in_order(sift, span, rate, self.count, sweep.space.grain, stop, until)
        try:
            yield from confirmed(sweep, span, parts, is_listing)
        finally:
            if workers:
                workers.close()

    def _workers(self, sweep: Sweep, span: range) -> "Workers | None":
        """Worker processes, if plain Python has enough to do and the filter can be sent to them."""
        tuner = sweep.tuner
        if self.count == 1 or sweep.tier == Tier.IN_ORDER:
            return None
        if tuner and tuner.rate > MOSTLY_KERNELS * tuner.kernel_rate:
            return None
        if size_of(span) < WORTH_WORKERS * (tuner.rate if tuner else sweep.python_rate):
            return None
        from reroll.sweep.hardware.workers import Workers

        sweep.check_shared_state(always=True)  # they would take a change for the way that it began
        try:
            return Workers(sweep)
        except RerollError:
            sweep.watcher.note("The filter cannot be sent to other processes, so plain Python runs on one core.")
            return None

    def close(self) -> None:
        pass


def confirmed(
    sweep: Sweep, span: range, parts: Generator[Sifted, None, None], is_listing: Callable[[], bool]
) -> Batches:
    with closing(parts):  # which stops the threads
        yield from sweep.confirm(span.start, parts, is_listing)


def tapered(chunk: int, left: int, threads: int) -> int:
    """The size of the next chunk. Chunks shrink as the points that are `left` run out, so all threads end together."""
    return max(min(chunk, left // (2 * threads)), chunk // FIRST_CHUNK_DIVISOR, 1)


def sift_in_order(
    sift: Sift,
    span: range,
    rate: float,
    threads: int,
    grain: int,
    stop: Callable[[], None] | None = None,
    until: Callable[[], bool] | None = None,
) -> Generator[Sifted, None, None]:
    """Consecutive parts of the span. An empty one comes now and then, so that the caller stays in charge.

    Once `until` holds, they end with those that have been begun.
    """
    controls = Controls()
    pending: deque[tuple[int, int, Future[tuple[Sifted, float]]]] = deque()
    following, chunk = span.start, max(MIN_CHUNK, int(rate * CHUNK_SECONDS / FIRST_CHUNK_DIVISOR))
    grain = min(grain, size_of(span) // (4 * threads))

    def work(first: int, count: int) -> tuple[Sifted, float]:
        started = time.perf_counter()
        return sift(first, count, controls), time.perf_counter() - started

    with ThreadPoolExecutor(threads) as pool:
        try:
            while pending or following < span.stop:
                while len(pending) < CHUNKS_A_THREAD * threads and following < span.stop:
                    left = span.stop - following
                    count = max(tapered(chunk, left, threads), MIN_CHUNK)
                    count = min(left, max(count, min(grain, (following - span.start) // threads)))
                    pending.append((following, count, pool.submit(work, following, count)))
                    following += count
                first, count, future = pending[0]
                if not wait([future], PATIENCE).done:
                    yield Sifted(0, 0, [])
                    continue
                pending.popleft()
                part, seconds = future.result()
                if part.done < count:  # it had no room for more hits
                    rest = (first + part.done, count - part.done)
                    pending.appendleft((*rest, pool.submit(work, *rest)))
                fitting = part.done * CHUNK_SECONDS / (seconds + SHORTEST_TIME)
                chunk = max(MIN_CHUNK, int(min(fitting, MAX_CHUNK_GROWTH * part.done + chunk // 2)))
                yield part
                if until and until():
                    following = span.stop
                    while pending and pending[-1][2].cancel():
                        pending.pop()
        finally:
            controls.stop.value = b"\1"
            if stop:
                stop()
            pool.shutdown(cancel_futures=True)
