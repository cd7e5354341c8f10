"""Sifting a range on several threads, in chunks, with the results in order.

The threads hand themselves further chunks. So they go on while the reader is busy with something else, such as tuning,
until too many results are waiting for it.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from reroll.compiler.backend.sieve import Sifted
from reroll.progress import PATIENCE
from reroll.sweep.clock import SHORTEST_TIME
from reroll.sweep.spaces.base import Controls, size_of

CHUNK_SECONDS = 0.04  # long enough to make Python's share small, short enough to stop promptly
MIN_CHUNK = 64  # points
# A guessed rate may be far too high, so the first chunks are this many times smaller than it says. The last are too.
FIRST_CHUNK_DIVISOR = 8
MAX_CHUNK_GROWTH = 4  # times, from one chunk to the next, since one quick chunk may have been lucky
# For each thread: how many chunks may wait for the reader after `MAX_BACKLOG`, and before it (four seconds' work).
USUAL_AHEAD, MAX_AHEAD = 3, 100
MAX_BACKLOG = 4096  # listed points that wait for the reader, past which the threads go no further ahead than usual

Sift = Callable[[int, int, Controls], Sifted]  # takes the first point and their number


class _Chunk(NamedTuple):
    points: range
    result: Future[Sifted]


def tapered(chunk: int, left: int, threads: int) -> int:
    """The size of the next chunk. Chunks shrink as the points that are `left` run out, so all threads end together."""
    return max(min(chunk, left // (2 * threads)), chunk // FIRST_CHUNK_DIVISOR, 1)


class InOrder:
    """One pass over a span. `rate` is a guess at one thread's points a second, and `grain` is `Space.grain`."""

    def __init__(self, sift: Sift, span: range, rate: float, threads: int, grain: int = 0) -> None:
        self._sift, self.span, self._threads = sift, span, threads
        self._grain = min(grain, size_of(span) // (4 * threads))  # each thread must still get several chunks
        self._controls, self._pool = Controls(), ThreadPoolExecutor(threads)
        self._lock = threading.Lock()  # for all that follows
        self._chunk_size = max(MIN_CHUNK, int(rate * CHUNK_SECONDS / FIRST_CHUNK_DIVISOR))  # points in the next chunk
        self._following = span.start  # the first point that is in no chunk yet
        self._pending: deque[_Chunk] = deque()  # the chunks that the reader has not taken, in order
        self._unfinished = 0  # how many of those are not finished
        self._backlog = 0  # how many points the finished ones have listed
        self.points_left = size_of(span)  # how many points no thread has sifted
        # When the threads ran out of chunks, by `perf_counter`. It is infinite while they have any.
        self.idle_since = -math.inf

    def parts(
        self, meanwhile: Callable[[], bool] = lambda: True, stop: Callable[[], None] = lambda: None
    ) -> Generator[Sifted, None, None]:
        """Consecutive parts of the span. An empty one comes now and then, so that the reader stays in charge.

        `meanwhile` is called on the reader's thread before each part, and returns whether to go on. Closing the
        generator stops the threads, and calls `stop`, which must end anything else that they may be waiting for.
        """
        try:
            with self._lock:
                self._hand_out()
            while self._pending and meanwhile():
                if wait([self._pending[0].result], PATIENCE).done:
                    yield self._take()
                else:
                    yield Sifted(0, 0, [])
        finally:
            with self._lock:
                self._following = self.span.stop  # so that no thread hands out a further chunk
            self._controls.stop.value = b"\1"
            stop()
            self._pool.shutdown(cancel_futures=True)

    def _take(self) -> Sifted:
        """Take the first chunk's result, which must be ready."""
        points, result = self._pending[0]
        part = result.result()
        with self._lock:
            self._pending.popleft()
            self._backlog -= _records_in(part)
            if rest := points[part.done :]:  # the kernel had no room for more hits
                self._pending.appendleft(self._submit(rest))
            self._hand_out()
        return part

    def _hand_out(self) -> None:
        """Give each thread a chunk, if the reader is not too far behind. The lock must be held."""
        start, stop, threads = self.span.start, self.span.stop, self._threads
        ahead = MAX_AHEAD if self._backlog < MAX_BACKLOG else USUAL_AHEAD
        while self._following < stop and self._unfinished < threads and len(self._pending) < ahead * threads:
            left = stop - self._following
            grain = min(self._grain, (self._following - start) // threads)  # early chunks stay short, for early hits
            count = min(left, max(tapered(self._chunk_size, left, threads), MIN_CHUNK, grain))
            self._pending.append(self._submit(range(self._following, self._following + count)))
            self._following += count

    def _submit(self, points: range) -> _Chunk:
        self._unfinished += 1
        self.idle_since = math.inf
        return _Chunk(points, self._pool.submit(self._work, points))

    def _work(self, points: range) -> Sifted:
        """Sift one chunk on a thread of the pool. Then size the next chunk to take `CHUNK_SECONDS`, and hand it out."""
        started = time.perf_counter()
        part = self._sift(points.start, size_of(points), self._controls)
        ended = time.perf_counter()
        with self._lock:
            fitting = part.done * CHUNK_SECONDS / (ended - started + SHORTEST_TIME)
            self._chunk_size = max(MIN_CHUNK, int(min(fitting, MAX_CHUNK_GROWTH * part.done + self._chunk_size // 2)))
            self.points_left -= part.done
            self._backlog += _records_in(part)
            self._unfinished -= 1
            self._hand_out()
            if not self._unfinished:
                self.idle_since = ended
        return part


def _records_in(part: Sifted) -> int:
    return len(part.listed) + len(part.groups or ())
