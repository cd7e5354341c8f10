"""Searching by families, which are the seeds that share their low bits.

Where some wishes depend on those bits alone, one search solves or sweeps for them, and another goes through the family
of each low part that it finds. The two take turns.
"""

import random
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from reroll.errors import RerollError
from reroll.options import option
from reroll.progress import Quiet, Watcher
from reroll.search.domain import Where
from reroll.search.result import SearchResult, SearchStopped
from reroll.sweep import size_of
from reroll.wishes.hunt import Hunt

MAX_SEEDS = 2**22  # in one turn, all of which are listed in memory
GROWTH = 4  # each turn seeks this many times the low parts: the first hit comes soon, and later turns repay compiling
# If fewer than FEW_PASSING of TRIALS random low parts pass, finding one costs more than a look at its world does.
TRIALS, FEW_PASSING = 5000, 3

Search = Callable[..., SearchResult]


class Families(NamedTuple):
    holds: Callable[[int], object]  # a test that the low part of every hit passes
    low_parts: range
    seeds: range

    def members(self, low_parts: Sequence[int]) -> list[int]:
        """All the seeds with these low parts."""
        return [seed for low in low_parts for seed in self.seeds[low :: self.low_parts.stop]]

    @property
    def size(self) -> int:
        """The number of seeds in one family."""
        return self.seeds.stop // self.low_parts.stop


def families_of(hunt: Hunt | None) -> Families | None:
    """The hunt's families, if some of its wishes depend on the seed's low bits alone, and a family fits in memory."""
    if hunt is None:
        return None
    parts, seeds = [part for part in hunt.parts if part.low_bits], hunt.kit.seeds
    if not parts or not isinstance(seeds, range) or (seeds.start, seeds.step) != (0, 1):
        return None
    keep, low_bits = hunt.keep(parts), max(part.low_bits or 0 for part in parts)
    families = Families(lambda low: keep(None, low), range(2**low_bits), seeds)
    return families if 1 < families.size <= MAX_SEEDS else None


def are_worth_it(hunt: Hunt | None) -> bool:
    """Whether to search by families unasked: a low part seldom passes, and a seed with one may still fail."""
    if not (hunt and (families := families_of(hunt))) or all(part.low_bits for part in hunt.parts):
        return False
    rng = random.Random(0)
    passing = filter(families.holds, (rng.randrange(families.low_parts.stop) for _ in range(TRIALS)))
    return len(list(islice(passing, FEW_PASSING))) < FEW_PASSING


class _Hits(Quiet):
    """A watcher that passes on progress and hits, and drops the notes that each turn would repeat."""

    def __init__(self, watcher: Watcher) -> None:
        super().__init__(watcher)
        self._outer = watcher

    def found(self, hits: Sequence[object]) -> None:
        self._outer.found(hits)

    def described(self, hits: Sequence[object], details: Sequence[object]) -> None:
        self._outer.described(hits, details)


def search_families(
    hunt: Hunt | None,
    where: Where,
    search_low: Search,
    search_whole: Search,
    limit: int | None,
    listed: int,
    watcher: Watcher,
) -> SearchResult:
    """Search in turns: for the next few low parts that pass, and then through their families.

    `where` has the low parts, or is None for all. `search_low` takes a filter, and `search_whole` has the wishes
    already.
    """
    if not (hunt and (families := families_of(hunt))):
        raise RerollError(f"{option('families')} needs a kit's wish that hangs on the low bits of the seed alone.")
    left, bits = where or families.low_parts, families.low_parts[-1].bit_length()
    if not (isinstance(left, range) and left[0] >= 0 and left[-1] in families.low_parts):
        raise RerollError(f"With {option('families')}, {option('seeds')} are low parts, from 0 to 2^{bits} - 1.")
    watcher.note(f"Searching the low {bits} bits first, and then the {families.size:,} seeds of each that passes.")
    total = SearchResult(hunt.kit.name, compiled=True)
    turn = 1  # how many low parts are sought at a time
    try:
        while left and total.count != limit and not total.interrupted:
            low = _low_parts(search_low, families, left, turn, watcher)
            total.seconds += low.seconds
            total.method, total.interrupted = low.method, low.interrupted
            if low.interrupted:
                break
            if low.seeds:
                wanted = {"limit": limit and limit - total.count, "listed": max(listed - len(total.seeds), 0)}
                _add(total, search_whole(among=families.members(low.seeds), watcher=_Hits(watcher), **wanted))
            # A full turn stopped at its last low part. Any other went through all that was left.
            covered = left.index(low.seeds[-1]) + 1 if len(low.seeds) == turn else size_of(left)
            total.searched += (covered - len(low.seeds)) * families.size  # the families whose low part failed
            left = left[covered:]
            turn = min(GROWTH * turn, MAX_SEEDS // families.size)
    except KeyboardInterrupt:
        total.interrupted = True
    except SearchStopped as stopped:
        _add(total, stopped.result)
        raise SearchStopped(str(stopped), total) from stopped
    return total


def _low_parts(search_low: Search, families: Families, left: range, most: int, watcher: Watcher) -> SearchResult:
    try:
        return search_low(families.holds, left, limit=most, watcher=Quiet(watcher))
    except SearchStopped as stopped:  # what it found are no hits
        raise SearchStopped(str(stopped), SearchResult("")) from stopped


def _add(total: SearchResult, part: SearchResult) -> None:
    total.seeds += part.seeds
    total.count += part.count
    total.searched += part.searched
    total.seconds += part.seconds
    total.undecided += part.undecided
    total.compiled = total.compiled and part.compiled
    total.interrupted = part.interrupted
    if part.details is not None:
        total.details = (total.details or []) + part.details
