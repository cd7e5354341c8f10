"""Whether a range of seeds is a fair sample of an engine's seeds. It is measured, by running others too."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from reroll.engines import Engine
from reroll.errors import RerollError, shorten
from reroll.progress import Quiet, Watcher
from reroll.search.census import MAX_OUTCOMES, Census, take_census
from reroll.sweep import Filter, Threads, shuffled_index, size_of

# A range is unfair if `greatest_difference` gives less than this. That is a bound, some ten times the real chance.
UNFAIR_RANGE = 0.01
TIMES_AS_MANY = 4  # runs at large for each of the range's. Their own noise then adds only an eighth to the range's.
MIN_RUNS = 1000  # at large, so that even a range of a few seeds has something to be compared with
MIN_SECONDS, SHARE_OF_TIME = 0.5, 0.25  # the comparison may take so long, or this share of the range's time
MAX_COMPARED = 64  # single outcomes, and as many cuts of the ordered outcomes. Each further one weakens the bound.

Value = TypeVar("Value", bound=Hashable)  # of an outcome


def census_at_large(
    engine: type[Engine], outcome: Filter, of_range: Census, threads: Threads, watcher: Watcher
) -> Census | None:
    """Count the outcomes of seeds from all over the engine's range. Returns None if the function fails on those."""
    if of_range.interrupted:
        return None
    first, size = engine.seeds[0], size_of(engine.seeds)
    bits, test = max((size - 1).bit_length(), 1), outcome.test

    def scattered(rng: Engine, number: int) -> object:
        seed = first + shuffled_index(number - first, size, bits)
        rng.seed(seed)
        return test(rng, seed)

    # If nearly every seed has an outcome of its own, more runs would pass the limit on outcomes.
    times = min(TIMES_AS_MANY, MAX_OUTCOMES // len(of_range.counts))
    numbers = engine.seeds[: max(times * of_range.counts.total(), MIN_RUNS)]
    seconds = max(MIN_SECONDS, SHARE_OF_TIME * of_range.seconds)
    try:
        return take_census(
            engine, replace(outcome, function=scattered, takes_seed=True), numbers, seconds, threads, Quiet(watcher)
        )
    except RerollError:
        return None


def greatest_difference(ours: Counter[Value], theirs: Counter[Value]) -> tuple[float, str]:
    """Return a bound on the chance that fair samples differ so much, and the greatest difference in words."""
    our_runs, their_runs, compared = ours.total(), theirs.total(), list(_counts_to_compare(ours, theirs))

    def surprise(here: int, there: int) -> float:
        """Half of the G statistic of the table of two by two."""
        hits, runs = here + there, our_runs + their_runs
        cells = [(here, our_runs, hits), (our_runs - here, our_runs, runs - hits)]
        cells += [(there, their_runs, hits), (their_runs - there, their_runs, runs - hits)]
        return sum(count * math.log(count * runs / (row * column)) for count, row, column in cells if count)

    what, here, there = max(compared, key=lambda each: surprise(*each[1:]))
    text = (
        f"{what} comes {100 * here / our_runs:.4g}% of the time in them, and {100 * there / their_runs:.4g}% at large"
    )
    # This is Chernoff's bound for each direction, summed over all the comparisons.
    return 2 * len(compared) * math.exp(-surprise(here, there)), text


def _counts_to_compare(ours: Counter[Any], theirs: Counter[Any]) -> Iterator[tuple[str, int, int]]:
    """Yield an event and its count in each sample: the commonest outcomes, and all up to certain values."""
    both = ours + theirs
    for value, _ in both.most_common(MAX_COMPARED):
        yield shorten(str(value)), ours[value], theirs[value]
    are_numbers = all(type(value) in (int, float) for value in both)
    ordered = sorted(both) if are_numbers else sorted(both, key=str)
    step = math.ceil(len(ordered) / MAX_COMPARED)
    here = there = 0
    for place, value in enumerate(ordered[:-1], 1):
        here += ours[value]
        there += theirs[value]
        if place > 1 and place % step == 0:
            yield f"an outcome up to {shorten(str(value))}", here, there
