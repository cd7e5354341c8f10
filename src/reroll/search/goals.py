"""What is wanted from a search's domain. `SearchGoal` is what all goals share, and `FirstHits` collects the first hits.

A goal reads the batches of one or more sweeps, and enters each in the store's *tally*, which is the search's whole
progress: how many points are done, and the hits among them. The tally may come from a checkpoint.

A point is known by its index in the domain's space. A hit may go to four places:

    tally.count        every hit is counted
    tally.listed       the first few are kept as indexes, for the result and the checkpoint
    store.unwritten    with a file of hits, each waits here until the next save
    the watcher        it is shown the listed ones as they come

To add a goal, subclass `SearchGoal`, feed its sweeps to `_go_through`, and choose it in `api.search`. Its `enter` must
change the tally as `ProgressStore` asks, so that Ctrl-C loses nothing.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from reroll.errors import RerollError, UnknownSeed
from reroll.progress import Progress, Watcher
from reroll.search.details import Describer
from reroll.search.domain import SearchDomain
from reroll.search.estimate import Estimate, estimate
from reroll.search.result import SearchResult
from reroll.search.storage.hit_lists import Hit
from reroll.search.storage.progress_store import ProgressStore
from reroll.solve import Method, solve_or_sweep
from reroll.sweep import Batch, Batches, Space, Sweep, Threads, Tier, size_of

LONG_RUN = 3.0  # seconds; a search that will take longer says so first
# A search with a limit first runs untuned for this many seconds, since a few hits often come sooner than tuning ends.
OPENING = 0.2
MAX_SKIPPED_LISTED = 10_000  # of the points that raised; the checkpoint holds them, so further ones are only counted


class Setup(NamedTuple):
    """What any goal works with."""

    domain: SearchDomain
    hardware: Threads
    store: ProgressStore
    watcher: Watcher
    method: Method
    describer: Describer | None


class SearchGoal(ABC):
    """One attempt at a search. Call `run`, and then `finish` however that ended."""

    def __init__(self, setup: Setup) -> None:
        self.domain = setup.domain
        self.hardware = setup.hardware
        self.store = setup.store
        self.watcher = setup.watcher
        self._wanted_method = setup.method
        self._describer = setup.describer
        # What the result says of this run:
        self.tier = Tier.PYTHON
        self.seconds = 0.0
        self.method = "sweep"
        self.searched = 0  # points
        self.undecided = 0  # those of them that plain Python had to decide
        # This runs single points in plain Python, and raises even if the search skips errors.
        strict = replace(self.domain.keep, passes_errors=False)
        self._plain = Sweep(self.domain.space, strict, self.watcher, tier=min(self.domain.tier, Tier.PYTHON))

    @abstractmethod
    def run(self) -> None: ...

    @abstractmethod
    def finish(self, result: SearchResult) -> list[Hit]:
        """The hits to report, however `run` ended."""

    def _details(self, indexes: list[int]) -> list[object] | None:
        if self._describer is None:
            return None
        return [self._describer.details(self.domain.space, index) for index in indexes]

    def _go_through(self, sweep: Sweep, batches: Batches, enter: Callable[[Batch], bool], offset: int = 0) -> None:
        """Consume the batches of a part of the space that begins at `offset`.

        `enter` puts a batch in the tally, which must set `tally.done`, and returns whether to go on.
        """
        tally, size, noun = self.store.tally, self.domain.space.size, self.domain.noun
        self.watcher.progress(Progress(noun, tally.done, size, tally.count))
        # The clock leaves out the time in which no thread searched, and goes on from the sweeps before this one.
        earlier_seconds = self.seconds
        started = time.perf_counter() - sweep.paused
        with closing(batches):
            for batch in batches:
                batch = replace(batch, done=batch.done + offset, hits=[index + offset for index in batch.hits])
                self.seconds = earlier_seconds + time.perf_counter() - sweep.paused - started
                self.tier = sweep.tier
                self.searched += batch.done - tally.done
                self.undecided += batch.undecided
                if self.domain.keep.passes_errors:
                    batch = self._without_errors(batch)
                if not enter(batch):
                    return
                self.store.save_if_due()
                self.watcher.progress(Progress(noun, tally.done, size, tally.count))

    def _without_errors(self, batch: Batch) -> Batch:
        """Take out of the batch's hits the points on which the filter raises, and count those as skipped.

        A filter that passes errors gives such points as hits, so that they come here in their order.
        """
        tally, hits = self.store.tally, []
        for index in batch.hits:
            try:
                self._plain.value(index)
                hits.append(index)
            except UnknownSeed:
                raise
            except RerollError as error:
                if not tally.skipped:
                    self.watcher.note(f"{error} It is skipped, as are any others that raise.")
                has_room = len(tally.first_skipped) < MAX_SKIPPED_LISTED
                # No call comes between these changes, so Ctrl-C cannot part them. `ProgressStore` says why.
                if has_room:
                    tally.first_skipped += [index]
                tally.skipped += 1
                tally.done = index + 1
        return replace(batch, hits=hits)


class FirstHits(SearchGoal):
    """Finds the hits in order, up to a limit or to the end of the space."""

    def __init__(self, setup: Setup, limit: int | None, listed: int, only_estimates: bool, told: list[Hit]) -> None:
        """Hits past the first `listed` are only counted, or written to the file.

        `told` has the hits that the watcher has had from earlier attempts. They are not told again, and new ones are
        added to it.
        """
        super().__init__(setup)
        self.limit = limit
        self.listed = listed
        self.only_estimates = only_estimates
        self._estimate: Estimate | None = None
        self._told = told
        self._told_before = frozenset(told)
        self._told_count = 0  # how many of the tally's listed hits `_tell` has dealt with

    def run(self) -> None:
        self._tell()  # the hits from a checkpoint
        self.tier, space = self.domain.tier, self.domain.space
        if self.only_estimates:
            self._run_part(*space.part_at(space.size - 1))  # of text seeds, the longest are nearly all
            return
        while not self._is_done:
            self._run_part(*space.part_at(self.store.tally.done))

    def _run_part(self, offset: int, space: Space) -> None:
        """Search what is left of a part of the space that one kernel can take. The part begins at `offset`."""
        domain, tally = self.domain, self.store.tally
        span = range(max(tally.done - offset, 0), space.size)
        sweep = Sweep(space, domain.keep, self.watcher, span, tier=domain.tier)
        self.tier = sweep.tier
        is_local = type(self.hardware) is Threads  # and not a cluster or a GPU, which are subclasses
        if self.limit and sweep.tuner and is_local and not self.only_estimates:  # begin with the untuned OPENING
            opening = span[: int(sweep.tuner.rate * OPENING) + 1]
            self._go_through(sweep, self.hardware.batches(sweep, opening, self._is_listing), self._enter, offset)
            if self._is_done or opening == span:
                return
            sweep.leave_out(tally.done - offset)  # the opening's points
        self.method, (rate, batches) = solve_or_sweep(sweep, self.hardware, self._wanted_method, self._is_listing)
        is_long = size_of(span) > LONG_RUN * rate and not self._estimate
        # A sample runs points out of turn, which would spoil a filter that must take them in order.
        if sweep.tier > Tier.IN_ORDER and (self.only_estimates or is_long):
            self._estimate = estimate(sweep, rate, domain.space.size - tally.done)
            sweep.check_shared_state(always=True)
            self.watcher.note(self._estimate.describe(domain.noun, self.limit and self.limit - tally.count))
        if not self.only_estimates:
            self._go_through(sweep, batches, self._enter, offset)

    @property
    def _is_done(self) -> bool:
        return self.store.tally.done == self.domain.space.size or self.store.tally.count == self.limit

    def _is_listing(self) -> bool:
        """Whether the next hits are needed one by one. If not, kernels only count them, which is much faster."""
        needs_each = self.limit or self.store.has_output or self.domain.keep.passes_errors
        return bool(needs_each) or len(self.store.tally.listed) < self.listed

    def _enter(self, batch: Batch) -> bool:
        """Put the batch in the tally, and return whether to go on.

        All calls come before any change, as `ProgressStore` asks. The count meets the limit exactly, since a sweep
        that lists its hits gives at most one in a batch.
        """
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
            new = [index for index in listed[self._told_count :] if self.domain.hit(index) not in self._told_before]
            hits, details = list(map(self.domain.hit, new)), self._details(new)
            self._told += hits
            self._told_count = len(listed)
            if details is None:
                self.watcher.found(hits)
            else:
                self.watcher.described(hits, details)

    def finish(self, result: SearchResult) -> list[Hit]:
        self._tell(is_final=True)
        tally, unwritten = self.store.tally, self.store.unwritten
        result.estimate, result.details = self._estimate, self._details(tally.listed)
        # Hits that the file could not take must not be lost. They are the last ones, and some may be listed already.
        # Of 10 hits, with 7 listed and the last 5 unwritten, the last 3 are added.
        unlisted = tally.count - len(tally.listed)
        lost = unwritten[max(len(unwritten) - unlisted, 0) :]
        if lost:
            self.watcher.found(lost)
        return [self.domain.hit(index) for index in tally.listed] + lost
