"""Run a search over its domain, and collect the first N hits."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing
from typing import Any

from reroll.progress import Progress, Watcher
from reroll.search.domain import SearchDomain
from reroll.search.estimate import Estimate, estimate
from reroll.search.result import SearchResult
from reroll.search.storage.hit_lists import Hit
from reroll.search.storage.progress_store import ProgressStore
from reroll.sweep.hardware.threads import Threads
from reroll.sweep.program import Tier
from reroll.sweep.sweep import Batch, Batches, Sweep

LONG_RUN, OPENING = 3.0, 0.2  # seconds


class SearchGoal(ABC):
    def __init__(self, domain: SearchDomain, hardware: Threads, store: ProgressStore, watcher: Watcher) -> None:
        self.domain, self.hardware, self.store, self.watcher = domain, hardware, store, watcher
        self.tier, self.seconds = Tier.PYTHON, 0.0
        self.searched = self.undecided = 0  # in this run, and those of them that plain Python had to decide

    @abstractmethod
    def run(self) -> None: ...

    @abstractmethod
    def finish(self, result: SearchResult) -> list[Hit]:
        """The hits to report, however `run` ended."""

    def _go_through(self, sweep: Sweep, batches: Batches, enter: Callable[[Batch], bool]) -> None:
        """Consume the batches. `enter` puts a batch in the tally, and returns whether to go on."""
        tally, size, noun = self.store.tally, self.domain.space.size, self.domain.noun
        self.watcher.progress(Progress(noun, tally.done, size, tally.count))
        started = time.perf_counter() - self.seconds - sweep.paused
        with closing(batches):
            for batch in batches:
                self.seconds, self.tier = time.perf_counter() - started - sweep.paused, sweep.tier
                self.searched, self.undecided = (
                    self.searched + batch.done - tally.done,
                    self.undecided + batch.undecided,
                )
                if not enter(batch):
                    return
                self.store.save_if_due()
                self.watcher.progress(Progress(noun, tally.done, size, tally.count))


class FirstHits(SearchGoal):
    def __init__(self, *shared: Any, limit: int | None, listed: int, only_estimates: bool, told: list[Hit]) -> None:
        """Hits past the first `listed` are only counted, or written to the file.

        `told` has the hits that the watcher has had, should the search be starting again.
        """
        super().__init__(*shared)
        self.limit, self.listed, self.only_estimates = limit, listed, only_estimates
        self._estimate: Estimate | None = None
        self._told, self._told_before, self._told_count = told, frozenset(told), 0

    def run(self) -> None:
        domain, tally = self.domain, self.store.tally
        self._tell()
        span = range(tally.done, domain.space.size)
        sweep = Sweep(domain.space, domain.keep, self.watcher, span, tier=domain.tier)
        self.tier = sweep.tier
        if self.limit and sweep.tuner and type(self.hardware) is Threads and not (self.only_estimates or self._is_done):
            opening = span[: int(sweep.tuner.rate * OPENING) + 1]  # a few hits often come sooner than tuning would end
            self._go_through(sweep, self.hardware.batches(sweep, opening, self._is_listing), self._enter)
            sweep.leave_out(tally.done)
        if self._is_done:
            return
        rate, batches = self.hardware.run(sweep, self._is_listing)
        if sweep.tier > Tier.IN_ORDER and (self.only_estimates or span.stop - span.start > LONG_RUN * rate):
            self._estimate = estimate(sweep, rate)
            sweep.check_shared_state(always=True)
            self.watcher.note(self._estimate.describe(domain.noun, self.limit and self.limit - tally.count))
        if not self.only_estimates:
            self._go_through(sweep, batches, self._enter)

    @property
    def _is_done(self) -> bool:
        return self.store.tally.done == self.domain.space.size or self.store.tally.count == self.limit

    def _is_listing(self) -> bool:
        return bool(self.limit or self.store.has_output) or len(self.store.tally.listed) < self.listed

    def _enter(self, batch: Batch) -> bool:
        store, tally = self.store, self.store.tally
        listed = batch.hits[: max(self.listed - len(tally.listed), 0)]
        unwritten = [self.domain.hit(index) for index in batch.hits] if store.has_output else []
        count = tally.count + len(batch.hits) + batch.counted
        store.unwritten += unwritten
        tally.listed += listed
        tally.done, tally.count = batch.done, count
        self._tell()
        return count != self.limit

    def _tell(self, is_final: bool = False) -> None:
        """Give the watcher the new hits.

        Seed classes wait for the end, since the search may yet start again with all seeds.
        """
        listed = self.store.tally.listed
        if len(listed) > self._told_count and (is_final or not self.domain.is_classes):
            hits, self._told_count = [self.domain.hit(index) for index in listed[self._told_count :]], len(listed)
            self._told += hits
            self.watcher.found([hit for hit in hits if hit not in self._told_before])

    def finish(self, result: SearchResult) -> list[Hit]:
        self._tell(is_final=True)
        result.estimate, hits = self._estimate, [self.domain.hit(index) for index in self.store.tally.listed]
        lost = self.store.unwritten[max(len(self.store.unwritten) + len(hits) - self.store.tally.count, 0) :]
        if lost:  # the file could not take them
            self.watcher.found(lost)
        return hits + lost
