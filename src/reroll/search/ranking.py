"""Run a search over its domain, and keep the points with the highest scores."""

import heapq
from numbers import Real
from typing import Any, NamedTuple

from reroll.errors import RerollError, shorten
from reroll.progress import duration
from reroll.search.goals import LONG_RUN, SearchGoal, Setup
from reroll.search.result import SearchResult
from reroll.search.storage.hit_lists import Hit
from reroll.solve import solve_or_sweep
from reroll.sweep import Batch, Space, Sweep, Threads, Tier, beating, has_nan

CONFIRMING_SECONDS = 0.15  # a round is sized to give plain Python this much work, about what compiling the next takes
MAX_CONFIRMED = 20_000  # points in a round, however fast plain Python is
MIN_GROWTH = 3  # each round multiplies the points done by at least this, or there would be too many to compile
MIN_ROUND = 256  # points
MAX_SCORE_BITS = 4096  # of a whole number; Python refuses to print one of a few times that


class _Entry(NamedTuple):
    """One of the best points so far. Entries compare by score, and then the lower index wins."""

    score: Any  # a real number, or a tuple of them; `Ranking._score` checks that all the scores compare
    minus_index: int
    slot: int  # its index in the tally's `listed`, which is in no order; a better point takes over that slot


class Ranking(SearchGoal):
    """Finds the best points in rounds.

    Each round sweeps with the filter "beats the last of the best so far". Points come in order and only a higher score
    gets in, so ties go to the lowest, however the work is shared out.
    """

    def __init__(self, setup: Setup, top: int) -> None:
        super().__init__(setup)
        self.top = top
        self._best: list[_Entry] = []  # a heap, so the worst of them is first
        self._highest_tier = self.domain.tier  # it falls to plain Python once a round could not be compiled
        self._has_estimated = False

    def run(self) -> None:
        size = self.domain.space.size
        # Release 0.1.0 ranked without `keep`. Its best are still the best if `keep` accepts them all.
        if any(self._score(index) is None for index in self.store.tally.listed):
            self.watcher.note("The checkpoint's best hits were ranked without `keep`, so the search starts again.")
            self.store.begin(self.domain.is_classes, size, is_afresh=True)
        tally = self.store.tally
        self._best = sorted(_Entry(self._score(index), -index, slot) for slot, index in enumerate(tally.listed))
        self.tier = self._highest_tier if tally.done == size else self._plain.tier
        if self._highest_tier == Tier.IN_ORDER:
            # Every point is put forward as a hit, so that `_enter` scores each just once, and in turn.
            batches = (Batch(done=index + 1, hits=[index], undecided=1) for index in range(size))
            self._go_through(self._plain, batches, self._enter)
            return
        # Of n points in random order, about `top` are among the best so far. So if a round ends at `growth` times the
        # points so far, at most about `growth * top` of them beat the threshold, and plain Python confirms those.
        affordable_hits = min(self._plain.python_rate * CONFIRMING_SECONDS, MAX_CONFIRMED)
        growth = max(affordable_hits / self.top, MIN_GROWTH)
        while tally.done < size:
            # While the list is not full, few points may have a score at all. A round is then longer by the factor that
            # the list is short: 5 times, if it has 1 of 10.
            shortfall = max(self.top / (len(self._best) + 1), 1)
            end = max(int(tally.done * growth * shortfall), self.top, MIN_ROUND)  # an index in the whole domain
            # A round stays within one part of the space. It takes all the rest of that part if the part is small
            # beside `end`, since the next round would be at least MIN_GROWTH times as long and run past it anyway.
            offset, part = self.domain.space.part_at(tally.done)
            takes_rest_of_part = part.size < MIN_GROWTH * end
            end_in_part = part.size if takes_rest_of_part else end - offset
            self._round(part, offset, range(tally.done - offset, end_in_part))

    def _round(self, space: Space, offset: int, span: range) -> None:
        """Sweep for the points that beat the last of the best. `space` is a part that begins at `offset`."""
        keep = beating(self.domain.keep, self._best[0].score if len(self._best) == self.top else None)
        is_first_of_several = offset + span.start == 0 and span.stop < space.size
        if is_first_of_several:  # nearly all of its points get in, so a kernel is no help
            sweep, hardware = Sweep(space, keep, self.watcher, span, tier=Tier.PYTHON), Threads(1)
        else:
            sweep, hardware = Sweep(space, keep, self.watcher, span, tier=self._highest_tier), self.hardware
            if sweep.tier <= Tier.PYTHON:
                self._highest_tier = Tier.PYTHON
        self.method, (rate, batches) = solve_or_sweep(sweep, hardware, self._wanted_method)
        seconds = (self.domain.space.size - offset - span.start) / rate
        takes_over_a_second = span.stop - span.start > rate  # `rate` is in points a second
        if takes_over_a_second and seconds > LONG_RUN and not self._has_estimated:
            self.watcher.note(f"The range takes about {duration(seconds)}.")
            self._has_estimated = True
        self._go_through(sweep, batches, self._enter, offset)
        if is_first_of_several:
            # The result's `compiled` comes from these two counts. This round was plain Python by choice, so it is left
            # out.
            self.searched = self.undecided = 0

    def _score(self, index: int) -> Any:
        """The point's score in plain Python, or None if it has none. It refuses a score that cannot be ranked."""
        if (score := self._plain.value(index)) is None:
            return None
        is_like_others = not self._best or isinstance(score, tuple) == isinstance(self._best[0].score, tuple)
        parts = score if isinstance(score, tuple) else [score]
        if any(isinstance(part, int) and part.bit_length() > MAX_SCORE_BITS for part in parts):
            point = self.domain.space.describe(index)
            raise RerollError(f"The score at {point} has over {MAX_SCORE_BITS:,} bits. Keep it smaller.")
        if is_like_others and all(isinstance(part, Real) for part in parts):
            return score
        raise RerollError(
            f"score gave {shorten(repr(score))} at {self.domain.space.describe(index)}. "
            "It must always give a number, or always a tuple of numbers, or None to leave a seed out."
        )

    def _enter(self, batch: Batch) -> bool:
        """Add each hit that beats the worst of the best, which may have risen since the round began.

        It returns whether the search goes on, which a ranking always does.
        """
        tally, best = self.store.tally, self._best
        for index in batch.hits:
            score, is_full = self._score(index), len(best) == self.top
            if score is None or has_nan(score) or (is_full and not score > best[0].score):
                continue
            slot = best[0].slot if is_full else len(best)
            count = self.top if is_full else len(best) + 1
            entry = _Entry(score, -index, slot)
            # No call comes between these changes, so Ctrl-C cannot part them. The slice replaces an item, or adds one.
            tally.listed[slot : slot + 1] = [index]
            tally.count, tally.done = count, index + 1
            if is_full:
                heapq.heapreplace(best, entry)
            else:
                heapq.heappush(best, entry)
        tally.done = batch.done
        return True

    def finish(self, result: SearchResult) -> list[Hit]:
        ranked = sorted(self._best, reverse=True)
        indexes = [-entry.minus_index for entry in ranked]
        result.scores = [entry.score for entry in ranked]
        result.details = self._details(indexes)
        return [self.domain.hit(index) for index in indexes]
