"""Sweeps of a filter that has a `key`: its kernels put out a number for each point's result, in place of a verdict."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor

from reroll.compiler.backend.sieve import Groups, Sifted
from reroll.errors import RerollError
from reroll.progress import Watcher
from reroll.sweep.filters import Filter
from reroll.sweep.program import Tier
from reroll.sweep.spaces.base import Controls, Space
from reroll.sweep.sweep import Batch, Sweep


class CountingSweep(Sweep):
    """A sweep that counts the points of each key. Its batches tell only how far it has got."""

    def __init__(self, space: Space, keep: Filter, watcher: Watcher, seconds: float, tier: Tier) -> None:
        super().__init__(space, keep, watcher, seconds=seconds, tier=tier)
        self.groups = Groups()
        self.runs = 0  # points that have been counted
        self.undecided = 0  # those of them that plain Python had to decide

    def confirm_part(self, first: int, part: Sifted, is_listing: Callable[[], bool]) -> Iterator[Batch]:
        by_python = self.group(part.verdicts(first))
        for key, (count, lane) in (part.groups or {}).items():
            self.groups.add(key, count, first + lane)
        for key, (count, index) in by_python.items():
            self.groups.add(key, count, index)
        self.runs = first + part.done
        self.undecided += part.undecided + (part.settled or 0)
        yield Batch(self.runs, [])

    def counts(self, convert: Callable[[object], object]) -> Iterator[tuple[object, int]]:
        """Yield each result, converted, with its count. Plain Python finds a key's result from one of its points."""
        assert self.keep.key
        for key, (count, index) in self.groups.items():
            outcome = self.value(index, convert)
            if self.keep.key(outcome) != key:
                self.check_shared_state(always=True)
                if self.tier == Tier.PYTHON:
                    raise RerollError(f"The outcome at {self.space.describe(index)} varies. Draw only from `rng`.")
                raise self.checker.disagreement(self.tier, "the outcome", index)
            yield outcome, count
        self.check_shared_state(always=True)


def keys_of_all_points(sweep: Sweep, piece_size: int, threads: int) -> Generator[tuple[range, list[int]], None, None]:
    """Yield each piece of the space in order, with the distinct keys that the kernel gives there.

    A point that the kernel leaves undecided gives no key. Close the iterator to stop the threads.
    """
    controls, points = Controls(), range(sweep.space.size)

    def sift(piece: range) -> list[int]:
        if sweep.tuner is None:
            return []
        return list(sweep.space.sift(sweep.tuner.sieve, piece.start, len(piece), controls, True).groups or ())

    pieces = [points[first : first + piece_size] for first in points[::piece_size]]
    pool = ThreadPoolExecutor(threads)
    try:
        for piece, keys in zip(pieces, pool.map(sift, pieces), strict=True):
            yield piece, keys
            if sweep.tuner:
                sweep.checker.check(piece)
    finally:
        controls.stop.value = b"\1"
        pool.shutdown(cancel_futures=True)
    sweep.check_shared_state(always=True)
