"""Run a search over its domain, and keep the points with the highest scores."""

import heapq
from numbers import Real
from typing import Any

from reroll.errors import RerollError, shorten
from reroll.progress import duration
from reroll.search.goals import LONG_RUN, SearchGoal, Setup
from reroll.search.result import SearchResult
from reroll.search.storage.hit_lists import Hit
from reroll.solve import solve_or_sweep
from reroll.sweep import Batch, Space, Sweep, Threads, Tier, beating, has_nan


class Ranking(SearchGoal):
    """Finds the best points in rounds.

    Each round sweeps with the filter "beats the last of the best so far". Points come in order and only a higher score
    gets in, so ties go to the lowest, however the work is shared out.
    """

    def __init__(self, setup: Setup, top: int) -> None:
        super().__init__(setup)
        self.top = top
        self._best: list[tuple[Any, int, int]] = []  # a heap: the score, minus the index, and the place in the tally
        self._highest, self._has_estimated = self.domain.tier, False

    def run(self) -> None:
        size = self.domain.space.size
        # Release 0.1.0 ranked without `keep`. Its best are still the best if `keep` accepts them all.
        if any(self._score(index) is None for index in self.store.tally.listed):
            self.watcher.note("The checkpoint's best hits were ranked without `keep`, so the search starts again.")
            self.store.begin(self.domain.is_classes, size, is_afresh=True)
        tally = self.store.tally
        self._best = sorted((self._score(index), -index, place) for place, index in enumerate(tally.listed))
        self.tier = self._highest if tally.done == size else self._plain.tier
        if self._highest == Tier.IN_ORDER:
            batches = (Batch(index + 1, [index], 0, 1) for index in range(size))
            self._go_through(self._plain, batches, self._enter)
            return
        # A round lasts until confirming its hits has cost about as much as compiling the next.
        growth = max(3, min(self._plain.python_rate * 0.15, 20_000) / self.top)
        while tally.done < size:
            rarity = self.top / (len(self._best) + 1) if tally.done else 1  # few may have a score at all
            end = max(int(tally.done * growth * max(rarity, 1)), self.top, 256)
            offset, space = self.domain.space.part_at(tally.done)
            self._round(space, offset, range(tally.done - offset, space.size if space.size < 3 * end else end - offset))

    def _round(self, space: Space, offset: int, span: range) -> None:
        keep = beating(self.domain.keep, self._best[0][0] if len(self._best) == self.top else None)
        if offset + span.start == 0 and span.stop < space.size:  # nearly all of these get in, so a kernel is no help
            sweep, hardware = Sweep(space, keep, self.watcher, span, tier=Tier.PYTHON), Threads(1)
        else:
            sweep, hardware = Sweep(space, keep, self.watcher, span, tier=self._highest), self.hardware
            self._highest = self._highest if sweep.tuner else Tier.PYTHON
        self.method, (rate, batches) = solve_or_sweep(sweep, hardware, self._wanted_method)
        seconds = (self.domain.space.size - offset - span.start) / rate
        if span.stop - span.start > rate and seconds > LONG_RUN and not self._has_estimated:
            self.watcher.note(f"The range takes about {duration(seconds)}.")
            self._has_estimated = True
        self._go_through(sweep, batches, self._enter, offset)
        if hardware is not self.hardware:  # it says nothing of how the filter compiles
            self.searched = self.undecided = 0

    def _score(self, index: int) -> Any:
        if (score := self._plain.value(index)) is None:
            return None
        is_like_others = not self._best or isinstance(score, tuple) == isinstance(self._best[0][0], tuple)
        parts = score if isinstance(score, tuple) else [score]
        if any(isinstance(part, int) and part.bit_length() > 4096 for part in parts):
            raise RerollError(f"The score at {self.domain.space.describe(index)} has over 4,096 bits. Keep it smaller.")
        if is_like_others and all(isinstance(part, Real) for part in parts):
            return score
        raise RerollError(
            f"score gave {shorten(repr(score))} at {self.domain.space.describe(index)}. "
            "It must always give a number, or always a tuple of numbers, or None to leave a seed out."
        )

    def _enter(self, batch: Batch) -> bool:
        tally, best = self.store.tally, self._best
        for index in batch.hits:
            score, is_full = self._score(index), len(best) == self.top
            if score is not None and not has_nan(score) and (not is_full or score > best[0][0]):
                place, count = (best[0][2], self.top) if is_full else (len(best), len(best) + 1)
                tally.listed[place : place + 1], tally.count, tally.done = [index], count, index + 1
                (heapq.heapreplace if is_full else heapq.heappush)(best, (score, -index, place))
        tally.done = batch.done
        return True

    def finish(self, result: SearchResult) -> list[Hit]:
        ranked = sorted(self._best, reverse=True)
        result.scores = [score for score, _, _ in ranked]
        result.details = self._details([-negated for _, negated, _ in ranked])
        return [self.domain.hit(-negated) for _, negated, _ in ranked]
