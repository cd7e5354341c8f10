"""Whether a range of seeds is a fair sample of an engine's seeds. It is measured, by running others too."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from reroll.engines import Engine
from reroll.errors import RerollError, shorten
from reroll.progress import Quiet, Watcher
from reroll.search.census import MAX_OUTCOMES, Census, take_census
from reroll.sweep import Filter, Threads, shuffled_index, size_of

UNFAIR_RANGE = 0.01  # for a bound on the chance, which is some ten times the chance itself
TIMES_AS_MANY = 4  # runs at large: then their own luck adds only an eighth to that of the range
MIN_RUNS = 1000
MIN_SECONDS, SHARE_OF_TIME = 0.5, 0.25  # the comparison may take so long, or this share of the range's time
MAX_COMPARED = 64  # outcomes, and as many places at which the ordered outcomes are cut in two


def census_at_large(
    engine: type[Engine], outcome: Filter, of_range: Census, threads: Threads, watcher: Watcher
) -> Census | None:
    """The outcomes of seeds from all over the engine's. It is None if the function does not work on those."""
    if of_range.interrupted:
        return None
    first, size = engine.seeds[0], size_of(engine.seeds)
    bits, test = max((size - 1).bit_length(), 1), outcome.test

    def scattered(rng: Any, number: int) -> Any:
        seed = first + shuffled_index(number - first, size, bits)
        rng.seed(seed)
        return test(rng, seed)

    times = min(TIMES_AS_MANY, MAX_OUTCOMES // len(of_range.counts))
    numbers = engine.seeds[: max(times * of_range.counts.total(), MIN_RUNS)]
    seconds = max(MIN_SECONDS, SHARE_OF_TIME * of_range.seconds)
    try:
        return take_census(
            engine, replace(outcome, function=scattered, takes_seed=True), numbers, seconds, threads, Quiet(watcher)
        )
    except RerollError:
        return None


def greatest_difference(ours: Counter[Any], theirs: Counter[Any]) -> tuple[float, str]:
    """A bound on the chance that two fair samples differ so much, and the difference in words."""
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
    return 2 * len(compared) * math.exp(-surprise(here, there)), text  # by Chernoff's bound


def _counts_to_compare(ours: Counter[Any], theirs: Counter[Any]) -> Iterator[tuple[str, int, int]]:
    both = ours + theirs
    for value, _ in both.most_common(MAX_COMPARED):
        yield shorten(str(value)), ours[value], theirs[value]
    are_numbers = all(type(value) in (int, float) for value in both)
    ordered = sorted(both) if are_numbers else sorted(both, key=str)
    step, here, there = math.ceil(len(ordered) / MAX_COMPARED), 0, 0
    for place, value in enumerate(ordered[:-1], 1):
        here, there = here + ours[value], there + theirs[value]
        if place > 1 and place % step == 0:
            yield f"an outcome up to {shorten(str(value))}", here, there
