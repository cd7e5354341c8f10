"""Counting a function's outcomes over seeds, with the search's compiler, threads and checks."""

import math
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.progress import Progress, Watcher
from reroll.search.domain import SearchDomain, domains
from reroll.search.outcomes import key_of, plain
from reroll.search.restarts import run_with_restarts
from reroll.search.result import counts_as_compiled
from reroll.sweep import CountingSweep, Filter, KeepsState, Numbers, Shuffled, Threads, Tier

MAX_OUTCOMES = 100_000  # plain Python runs one seed of each outcome, and a longer table tells nobody anything
# If the user gives no time, a sample takes SAMPLE_SECONDS. A slow function runs on until it has had ENOUGH_RUNS, which
# give each share to about 0.1%, but for no longer than PATIENT_SECONDS.
SAMPLE_SECONDS, ENOUGH_RUNS, PATIENT_SECONDS = 0.5, 1_000_000, 8.0

TOO_MANY_OUTCOMES = (
    f"There are over {MAX_OUTCOMES:,} different outcomes. Round the result or put it in bands, "
    "as in round(damage) or gold // 100."
)


class OutlivesARun(RerollError):
    def __str__(self) -> str:
        return (
            "The function changes something that outlives a run, such as a global pity counter, so its runs "
            "depend on each other. Make that inside the function, and play all the pulls there."
        )


class Census(NamedTuple):
    """How often each outcome came."""

    counts: Counter[Any]
    seeds: int  # how many there are to run, which may be more than were run
    is_everything: bool  # those are all the different seeds of the engine
    is_classes: bool  # each seed stands for all those that give the same stream
    compiled: bool
    seconds: float
    interrupted: bool


def take_census(
    engine: type[Engine],
    outcome: Filter,
    seeds: range | None,
    seconds: float | None,
    threads: Threads,
    watcher: Watcher,
) -> Census:
    """Count the outcomes over shuffled seeds, so that a run that is cut short is still a fair sample.

    Without `seconds` it runs all of `seeds`. With neither, it runs as many seeds as are worth waiting for.
    """
    candidates = domains(engine, replace(outcome, key=key_of), None if seeds == engine.seeds else seeds, None, False)
    if seeds and seconds is None:
        seconds = math.inf
    try:
        return run_with_restarts(
            lambda domain: _count(domain, seconds, threads, watcher), next(candidates), candidates, watcher
        )
    except KeepsState:
        raise OutlivesARun from None


def _count(domain: SearchDomain, seconds: float | None, threads: Threads, watcher: Watcher) -> Census:
    assert isinstance(domain.space, Numbers)
    space = Shuffled(domain.space.numbers, domain.space.start)
    sweep = CountingSweep(space, domain.keep, watcher, seconds or SAMPLE_SECONDS, domain.tier)
    rate, batches = threads.run(sweep)
    # Running every seed gives exact odds, which are worth a wait. The rate is only an estimate, hence twice the time.
    can_run_all = space.size <= rate * PATIENT_SECONDS
    limit = seconds or (2 * PATIENT_SECONDS if can_run_all else SAMPLE_SECONDS)
    started, spent, is_interrupted = time.perf_counter(), 0.0, False
    try:
        with closing(batches):
            for batch in batches:
                if len(sweep.groups) > MAX_OUTCOMES:
                    sweep.check_shared_state(always=True)  # which may be the cause
                    raise RerollError(TOO_MANY_OUTCOMES)
                spent = time.perf_counter() - started - sweep.paused
                expected = int(min(space.size, max(rate * limit, batch.done)))
                watcher.progress(Progress("seeds", batch.done, expected, None))
                fewest_runs = 1 if seconds or spent > PATIENT_SECONDS else ENOUGH_RUNS
                if spent > limit and batch.done >= fewest_runs:
                    break
    except KeyboardInterrupt:
        is_interrupted = True
    if not sweep.runs:
        raise KeyboardInterrupt
    counts = Counter[Any]()
    for outcome, count in sweep.counts(plain):
        counts[outcome] += count
    compiled = sweep.tier > Tier.PYTHON and counts_as_compiled(sweep.undecided, sweep.runs)
    return Census(counts, space.size, domain.is_everything, domain.is_classes, compiled, spent, is_interrupted)
