"""Running the lattices' points through the whole filter's kernel, and giving the survivors in ascending order.

A lattice lists a window's points in no order. So each thread takes one window, keeps what the kernel does not rule out,
and sorts that. If too much survives, it keeps only the lowest part, and the rest of the window is enumerated again.

`lattices` explains windows and lanes. Here a seed is known by its *index*, which is its lane less `space.base`.

1. `_indexes` lists a window's *candidates*, which are the points of all the lattices.
2. `_sifted` runs the kernel on them. The *survivors* are the hits, and the points that it leaves undecided. Without a
   kernel, every candidate survives as undecided.
3. `_Survivors` collects and sorts them. Steps 1 to 3 run on the pool's threads.
4. `parts` takes the windows in order, and `_as_parts` cuts each into the `Sifted` parts that a sweep would give.

A `Sifted` has the number of points that it covers, the number of hits that are only counted, and a *record* for each
listed point: twice its distance from the part's start, plus 1 if it is undecided.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice

import numpy as np

from reroll.algebra.arrays import Flags, Words
from reroll.algebra.congruences import WORD
from reroll.compiler.backend.kernel import BLOCK
from reroll.compiler.backend.sieve import Sieve, Sifted
from reroll.progress import PATIENCE, Quiet
from reroll.solve.planner import Enumeration, Solution
from reroll.sweep.spaces.base import Controls, Numbers
from reroll.sweep.spaces.subsets import Scattered
from reroll.sweep.sweep import Sweep

MAX_KEPT = 2**22  # survivors that wait to be sorted, on all threads together; they take some tens of megabytes
MAX_ARRAYS = 10_000  # survivors wait in at most this many arrays, since even an empty array takes memory
WORTH_A_KERNEL = 0.3  # seconds of plain Python; compiling takes about as long
_SAMPLE = 2**14  # the kernel is tuned on this many candidates
_MIN_SAMPLE = 100  # with fewer, the first seeds of the range stand in for them
_SAMPLED_ARRAYS = 200  # the sample reads at most this many arrays of an enumeration, many of which may be empty
_PART = 4 * BLOCK  # survivors in one part, which is as many as a sieve lists


class _Survivors:
    """The lowest survivors in a span, each with whether it is undecided.

    If they are too many, the span is cut short.
    """

    def __init__(self, span: range, most: int) -> None:
        self.span = span  # no survivor in it has been dropped; `sort` may lower its end
        self._most = most
        self._count = 0
        self._indexes: list[Words] = [np.zeros(0, np.uint64)]
        self._is_undecided: list[Flags] = [np.zeros(0, bool)]

    def add(self, indexes: Words, is_undecided: Flags) -> None:
        self._indexes.append(indexes)
        self._is_undecided.append(is_undecided)
        self._count += len(indexes)
        if self._count > self._most or len(self._indexes) > MAX_ARRAYS:
            self.sort()

    def sort(self) -> tuple[Words, Flags]:
        """Sort the survivors, drop repeats, and return them. It cuts the span so that a quarter of the room is free."""
        indexes, first_occurrences = np.unique(np.concatenate(self._indexes), return_index=True)
        kept = self._most * 3 // 4
        if len(indexes) > kept:
            self.span = range(self.span.start, int(indexes[kept]))
            indexes, first_occurrences = indexes[:kept].copy(), first_occurrences[:kept]
        is_undecided = np.concatenate(self._is_undecided)[first_occurrences]
        self._indexes, self._is_undecided, self._count = [indexes], [is_undecided], len(indexes)
        return indexes, is_undecided


def _inside(span: range, indexes: Words) -> Words:
    """The indexes that lie in the span. One below its start wraps round to a large difference."""
    return indexes[indexes - np.uint64(span.start) <= np.uint64(span.stop - 1 - span.start)]


class Candidates:
    """The points of a solution's lattices. `parts` gives them in the form that a sweep of the whole span would."""

    def __init__(self, solution: Solution, sweep: Sweep, threads: int) -> None:
        assert isinstance(sweep.space, Numbers)
        self.solution = solution
        self.space = sweep.space
        self.span = sweep.span
        self.threads = threads
        self._controls = Controls()
        self._sieve: Sieve | None = None
        self._residues = np.array(solution.lows.residues, dtype=np.uint64)
        if sweep.tuner and solution.candidates > WORTH_A_KERNEL * sweep.python_rate:
            self._compile(sweep)

    def _compile(self, sweep: Sweep) -> None:
        """Compile the filter again, with the stages that suit candidates, which all pass its first tests."""
        sample = self._sample()
        scattered = Scattered(self.space, sample if len(sample) > _MIN_SAMPLE else self.span[:BLOCK])
        # This sweep is never run. Its span only tells the tuner how many points the kernel will get.
        span = range(int(self.solution.candidates) + 1)
        inner = Sweep(scattered, sweep.keep, Quiet(sweep.watcher), span, tier=sweep.highest)
        if inner.tuner:
            inner.tuner.tune(self.threads)
            inner.checker.check(range(scattered.size))
            self._sieve = inner.tuner.sieve

    def _sample(self) -> list[int]:
        """Some candidates of the first window, shuffled, with each enumeration in its due share."""
        window, source = next(self._windows()), np.random.default_rng(0)
        sample: list[int] = []
        total = sum(each.candidates for each in self.solution.enumerations)
        for enumeration in self.solution.enumerations:
            wanted = len(sample) + int(_SAMPLE * enumeration.candidates / total)
            if wanted == len(sample):
                continue
            for indexes in islice(self._indexes(window, [enumeration]), _SAMPLED_ARRAYS):
                inside = _inside(window, indexes)
                sample += source.choice(inside, min(wanted - len(sample), len(inside)), replace=False).tolist()
                if len(sample) == wanted:
                    break
        source.shuffle(sample)
        return sample

    def _windows(self) -> Iterator[range]:
        """Cut the span wherever the lane is a multiple of a window's size."""
        size, start = 1 << self.solution.window_bits, self.span.start
        while start < self.span.stop:
            end = min(start + size - (self.space.base + start) % size, self.span.stop)
            yield range(start, end)
            start = end

    def _indexes(self, span: range, enumerations: list[Enumeration]) -> Iterator[Words]:
        """Yield the candidates in the window that holds the span, but for those that the lifted sweep has too."""
        solution = self.solution
        window_size = 1 << solution.window_bits
        first = (self.space.base + span.start) // window_size * window_size  # the window's first lane
        for enumeration in enumerations:
            for number in range(len(enumeration.cases)):
                for offsets in enumeration.lattice(number).offsets(first):
                    indexes = offsets + np.uint64((first - self.space.base) % WORD)
                    if len(self._residues):  # they are sorted, so a binary search tells which low parts are among them
                        lows = indexes & np.uint64((1 << solution.lows.bits) - 1)
                        nearest = self._residues.take(self._residues.searchsorted(lows), mode="clip")
                        indexes = indexes[nearest != lows]
                    yield indexes

    def _survivors(self, span: range) -> _Survivors:
        """Enumerate the window that holds the span, and return the survivors. Their span may end sooner than this."""
        # Each thread holds one window's survivors, and so does `parts`. With room for 4, `sort` still keeps some.
        room = max(MAX_KEPT // (self.threads + 1), 4)
        survivors = _Survivors(span, room)
        for indexes in self._indexes(span, self.solution.enumerations):
            if self._controls.stop.value:
                break
            if len(indexes := _inside(survivors.span, indexes)):
                survivors.add(*self._sifted(indexes))
        return survivors

    def _sifted(self, indexes: Words) -> tuple[Words, Flags]:
        """Return the candidates that are hits or undecided, and for each whether it is undecided."""
        if self._sieve is None:
            return indexes, np.ones(len(indexes), bool)
        records, done = [], 0
        while done < len(indexes):
            rest = indexes[done : done + Scattered.MAX_POINTS]
            buffers = self._controls.buffers(rest.ctypes.data)  # a kernel for `Scattered` reads its points from there
            part = self._sieve.sift(0, len(rest), buffers, self._controls.stop)
            records.append(np.array(part.listed, dtype=np.int64) + 2 * done)  # now they count from `indexes[0]`
            done = len(indexes) if self._controls.stop.value else done + part.done
        joined = np.concatenate(records)
        return indexes[joined >> 1], (joined & 1).astype(bool)

    def parts(self, is_listing: Callable[[], bool]) -> Generator[Sifted, None, None]:
        """Consecutive parts of the whole span. An empty one comes now and then, so that the caller stays in charge."""
        windows = self._windows()
        pending: deque[tuple[range, Future[_Survivors]]] = deque()
        with ThreadPoolExecutor(self.threads) as pool:
            try:
                while True:
                    more = islice(windows, self.threads - len(pending))
                    pending += [(window, pool.submit(self._survivors, window)) for window in more]
                    if not pending:
                        return
                    window, future = pending.popleft()
                    while not wait([future], PATIENCE).done:
                        yield Sifted(0, 0, [])
                    survivors = future.result()
                    indexes, is_undecided = survivors.sort()
                    if rest := range(survivors.span.stop, window.stop):  # too much survived, so the span was cut
                        pending.appendleft((rest, pool.submit(self._survivors, rest)))
                    yield from _as_parts(survivors.span, indexes, is_undecided, is_listing)
            finally:
                self._controls.stop.value = b"\1"  # leaving the pool waits for its threads, so they must stop first


def _as_parts(span: range, indexes: Words, is_undecided: Flags, is_listing: Callable[[], bool]) -> Iterator[Sifted]:
    """Yield parts that cover the span. If hits are not being listed, they are only counted."""
    done = span.start
    for at in range(0, len(indexes), _PART):
        listed = indexes[at : at + _PART]
        flags = is_undecided[at : at + _PART]
        end = int(listed[-1]) + 1
        survivors = len(listed)
        if not is_listing():  # the undecided are listed even so, for plain Python to decide
            listed = listed[flags]
            flags = flags[flags]
        records = [2 * (index - done) + flag for index, flag in zip(listed.tolist(), flags.tolist(), strict=True)]
        yield Sifted(done=end - done, counted=survivors - len(records), listed=records)
        done = end
    yield Sifted(span.stop - done, 0, [])
