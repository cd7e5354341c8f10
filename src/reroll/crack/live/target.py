"""How far the next wanted result is. A compiled search lists the hits ahead, so that a line needs only a look-up.

The *target* is the filter that the player wants to pass, and a *hit* is a position from which that filter holds. A hit
*falls on a frame* if the draws from the current position to it are a multiple of `per_frame`.
"""

import time
from bisect import bisect_left
from itertools import islice
from typing import NamedTuple

from reroll.engines import Engine
from reroll.engines.analysis.jump import MAX_WALKED_DRAWS, has_shortcut
from reroll.errors import RerollError
from reroll.files import describe_failure
from reroll.progress import Quiet, Watcher
from reroll.search import Draws, search
from reroll.sweep import Source, filter_of

REACH = 10**8  # draws, which a search covers in about a second
# Only one hit in `per_frame` falls on a frame. So LISTED_HITS are listed for each draw of a frame, up to the maximum.
LISTED_HITS, MAX_LISTED_HITS = 200, 5000
NEAR_FRAMES, NEAR_SECONDS = 2000, 0.015  # how far plain Python looks where nothing is listed: under one frame's time


class Spot(NamedTuple):
    """A position in draws. Only spots with the same `stream`, which is a serial number, can be compared."""

    stream: int  # which count of positions this belongs to; `tracker.new_count` begins one
    position: int

    def after(self, draws: int) -> "Spot":
        return Spot(self.stream, self.position + draws)


class Wait(NamedTuple):
    """How far off the target is."""

    draws: int | None  # to the next hit that falls on a frame, or None if no such hit is known
    beyond: int | None = None  # if no hit is known: there is none within this many draws


class Target:
    """`wait` answers at once from the listed hits. Call `list_hits`, which is slow, when `needs_listing` is set."""

    def __init__(self, source: Source, engine: type[Engine], per_frame: int, threads: int | None) -> None:
        self._source, self._per_frame, self._threads = source, per_frame, threads
        self._keep = filter_of(source, False, engine, None, None, lambda note: None)
        if self._keep.looks_at_seed:
            raise RerollError("The target looks at its seed, which a state does not tell. Write `def keep(rng)`.")
        self._stream = -1  # the `Spot.stream` in which the hits were listed, or -1 before the first search
        self._covered = range(0)  # the positions of which every hit is listed
        self._hits: list[int] = []  # their positions, in order
        self.needs_listing = True

    def list_hits(self, rng: Engine, spot: Spot, watcher: Watcher) -> None:
        """Search for the hits from this generator on, which is at `spot`."""
        reach = REACH if has_shortcut(type(rng)) else MAX_WALKED_DRAWS
        wanted = self._source.functions.get("keep") or self._source.text.splitlines()
        limit = min(LISTED_HITS * self._per_frame, MAX_LISTED_HITS)
        where = Draws(range(reach), state=rng.save())
        result = search(type(rng), wanted, where, limit=limit, threads=self._threads, watcher=Quiet(watcher))
        if result.interrupted:
            raise KeyboardInterrupt
        self._stream, self._hits = spot.stream, [spot.position + draws for draws in result.draws]
        # A search that stopped at its limit has covered the positions only up to its last hit.
        end = self._hits[-1] + 1 if len(self._hits) == limit else spot.position + reach
        self._covered, self.needs_listing = range(spot.position, end), False

    def wait(self, rng: Engine, spot: Spot) -> Wait:
        """The draws until the next hit that falls on a frame. It sets `needs_listing` if a search would tell more."""
        self.needs_listing, covered = False, self._covered
        if spot.stream == self._stream and spot.position in covered:
            for hit in islice(self._hits, bisect_left(self._hits, spot.position), None):
                if (hit - spot.position) % self._per_frame == 0:
                    return Wait(hit - spot.position)
            if spot.position - covered.start <= len(covered) // 2:  # a new list would reach little further
                return Wait(None, covered.stop - spot.position)
        wait = self._nearby(rng.copy())
        self.needs_listing = wait.draws is None
        return wait

    def _nearby(self, rng: Engine) -> Wait:
        """Try the target on each coming frame in plain Python, up to NEAR_FRAMES or NEAR_SECONDS. This moves `rng`."""
        draws, deadline = 0, time.perf_counter() + NEAR_SECONDS
        while draws < NEAR_FRAMES * self._per_frame and time.perf_counter() < deadline:
            try:
                if self._keep.test(rng.copy(), None):
                    return Wait(draws)
            except Exception as error:
                raise RerollError(describe_failure(error)) from error
            rng.skip(self._per_frame)
            draws += self._per_frame
        return Wait(None, draws)
