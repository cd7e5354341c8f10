"""Choosing between solving and sweeping, and running a solution so that it gives the batches that a sweep would.

`plan` decides, and `run` starts a solution. A solution has up to two sources of hits, which have no seed in common:

- The *lifted* sweep goes through the seeds whose low bits can pass. It numbers those in a space of its own, and
  `_lifted` translates its batches back.
- The lattices' `Candidates` come as *parts*, which a kernel has sifted and plain Python has not yet confirmed.

With both, `_merged` joins them. Whichever runs, each batch keeps the promise of `Batch.done`: every point before it is
decided, and no later hit has been given or counted. Checkpoints rest on that.
"""

import math
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from typing import Literal, NamedTuple, get_args

from reroll.compiler.backend.sieve import Sifted
from reroll.errors import RerollError, shorten
from reroll.progress import Quiet, Watcher
from reroll.solve.planner import ONLY_RANGES, Costs, Solution, Unsolvable, is_range, solution_for
from reroll.sweep.filters import Filter
from reroll.sweep.hardware.threads import Run, Threads, confirmed
from reroll.sweep.program import Tier
from reroll.sweep.restarts import Restarts
from reroll.sweep.spaces.base import Space, size_of
from reroll.sweep.spaces.subsets import Residues
from reroll.sweep.sweep import Batch, Batches, Sweep

Method = Literal["auto", "sweep", "solve"]

METHODS: tuple[Method, ...] = get_args(Method)

WORTH_SOLVING = 1.0  # seconds; planning a solution takes about as long, so a shorter sweep just runs
TUNING_GAIN = 4  # how many times faster a kernel usually becomes with stages, which it has not yet got
LEAST_GAIN = 2  # how many times faster than a sweep a solution must look, since its estimate is rough
MIN_SECONDS = 1e-3  # for a solution with nothing to do, whose rate would otherwise be a division by zero


class ChosenMethod(NamedTuple):
    name: str  # "sweep", or the method of a `Solution`
    reasons: list[str]


def find_hits(
    space: Space,
    keep: Filter,
    watcher: Watcher,
    hardware: Threads,
    *,
    highest: Tier = Tier.VECTOR,
    seconds: float = math.inf,
    solution: Solution | None = None,
) -> Batches:
    """Yield the filter's hits in batches, by the cheapest method, or by `solution` if the caller has planned one.

    The first batch is empty, and comes once the compiling is done. `seconds` is about the longest that the caller will
    wait. After a restart in a lower tier `done` begins again at 0, and no hit is given a second time.
    """
    restarts = Restarts(watcher, highest)
    given: set[int] = set()
    while True:  # `restarts` swallows the error of a wrong kernel, and then gives a lower tier
        with restarts as tier:
            sweep = Sweep(space, keep, watcher, seconds=seconds, tier=tier)
            if solution and tier == Tier.VECTOR:  # a solution rests on the vector tier's graph
                attempt = run(solution, sweep, hardware)
            else:
                _, attempt = solve_or_sweep(sweep, hardware)
            with closing(attempt.batches) as batches:
                yield Batch(0, [])
                for batch in batches:
                    new = [index for index in batch.hits if index not in given]
                    given.update(new)
                    yield replace(batch, hits=new)
            return


def checked_method(name: str) -> Method:
    for method in METHODS:
        if method == name.lower():
            return method
    raise RerollError(f'The method is auto, sweep or solve, and not "{shorten(name)}".')


def plan(sweep: Sweep, speed: float, method: Method = "auto") -> Solution:
    """Return a solution that beats the sweep, or with "solve" one that is not much slower, or raise `Unsolvable`.

    `speed` says how many times faster than one thread the hardware sweeps. A refusal is noted on the shelf, so that a
    repeated search need not compile the filter only to be refused again.
    """
    if method == "sweep" or sweep.highest < Tier.VECTOR:
        raise Unsolvable("A sweep was asked for.")
    seconds_a_point = 1 / (TUNING_GAIN * sweep.tuner.rate if sweep.tuner else sweep.python_rate)
    seconds = size_of(sweep.span) * seconds_a_point / speed
    if seconds < WORTH_SOLVING and method == "auto":
        raise Unsolvable("A sweep ends sooner than solving could.")
    if not is_range(sweep.space):
        raise Unsolvable(ONLY_RANGES)
    most_seconds = seconds / LEAST_GAIN if method == "auto" else seconds + WORTH_SOLVING
    costs = Costs(seconds_a_point, speed, most_seconds)
    shelf = sweep.tuner.shelf if sweep.tuner else None  # it keeps this filter's plans and notes on the disk
    circumstances = sweep.span.start, sweep.span.stop, speed, method  # a refusal holds only for the same ones
    if shelf and (reason := shelf.note("unsolvable", circumstances)):
        raise Unsolvable(reason)
    try:
        return solution_for(sweep.space, sweep.keep, sweep.span, costs, sweep.compilation.blocks)
    except Unsolvable as obstacle:
        if shelf:
            shelf.save_note("unsolvable", circumstances, str(obstacle))
        raise


def choose_method(sweep: Sweep, speed: float, method: Method) -> ChosenMethod:
    """Say which method `solve_or_sweep` would use, and why."""
    try:
        solution = plan(sweep, speed, method)
    except Unsolvable as obstacle:
        reasons = [str(obstacle)]
        if method != "sweep" and Tier.VECTOR in sweep.compilation.refusals:
            reasons.append("Solving sees only as much of the filter as the vector tier takes.")
        return ChosenMethod("sweep", reasons)
    return ChosenMethod(solution.method, solution.describe())


def solve_or_sweep(
    sweep: Sweep, hardware: Threads, method: Method = "auto", is_listing: Callable[[], bool] = lambda: True
) -> tuple[str, Run]:
    """Start the cheaper method, and return its name and its run. The batches may raise `Disagreement`.

    `is_listing` says whether the caller still wants each hit. While it is false, hits may be only counted.
    """
    try:
        solution = plan(sweep, hardware.speed_for(sweep), method)
    except Unsolvable:
        return "sweep", hardware.run(sweep, is_listing)
    return solution.method, run(solution, sweep, hardware, is_listing)


def run(solution: Solution, sweep: Sweep, hardware: Threads, is_listing: Callable[[], bool] = lambda: True) -> Run:
    """Start a solution. The hardware sweeps the lifted seeds, and this machine's threads enumerate the lattices."""
    if sweep.tuner:  # a solution rests on the same front end, and may rule out every point unseen
        sweep.checker.scout_ahead()
    lifted = _lifted(solution, sweep, hardware, is_listing)
    # The lifted sweep has now been timed, so that time replaces the planner's estimate of it.
    lifted_seconds = 1 / lifted.rate if lifted else 0
    seconds = solution.seconds - solution.lifted_seconds + lifted_seconds
    rate = size_of(sweep.span) / max(seconds, MIN_SECONDS)
    if not solution.enumerations:
        return Run(rate, lifted.batches if lifted else _no_hits(sweep))
    from reroll.solve.candidates import Candidates  # NumPy takes long to import

    candidates = Candidates(solution, sweep, hardware.count)
    if lifted:  # merging needs each candidate's index, so they are always listed
        return Run(rate, _merged(sweep, lifted.batches, candidates.parts(lambda: True)))
    return Run(rate, confirmed(sweep, sweep.span, candidates.parts(is_listing), is_listing))


def _no_hits(sweep: Sweep) -> Batches:
    yield Batch(sweep.span.stop, [])


def _lifted(solution: Solution, sweep: Sweep, hardware: Threads, is_listing: Callable[[], bool]) -> Run | None:
    """Start a sweep of just the seeds whose low bits can pass, or return None if there are none.

    Its batches have the indexes of the whole space. Its `rate` is not in points: it is 1 over the run's seconds.
    """
    assert is_range(sweep.space)
    residues = Residues(sweep.space, sweep.span.stop, *solution.lows)
    if not (span := range(residues.count_before(sweep.span.start), residues.size)):
        return None
    inner = Sweep(residues, sweep.keep, Quiet(sweep.watcher), span, sweep.seconds, sweep.highest)
    rate, batches = hardware.run(inner, is_listing)
    inner.paused = 0  # the search's clock has not started yet

    def translated() -> Batches:
        with closing(batches):
            for batch in batches:
                hits = list(map(residues.index_of, batch.hits))
                sweep.paused += inner.paused  # the caller reads only the outer sweep's pauses
                inner.paused = 0
                # In the whole space, all is done up to the last lifted seed that the batch covers.
                done = residues.index_of(batch.done - 1) + 1 if batch.done > span.start else sweep.span.start
                yield Batch(done, hits, batch.counted, batch.undecided)
        yield Batch(sweep.span.stop, [])

    return Run(rate / size_of(span), translated())


def _merged(sweep: Sweep, batches: Batches, parts: Generator[Sifted, None, None]) -> Batches:
    """Yield the lifted sweep's batches, with the hits among the lattices' candidates put in their places.

    Both come in ascending order. Before each batch, the candidates are read up to its end, and plain Python decides
    them.
    """
    waiting: deque[int] = deque()  # candidates that no batch has reached yet
    done = sweep.span.start  # the end of the last batch
    reached = sweep.span.start  # the end of the last part
    with closing(batches), closing(parts):
        for batch in batches:
            while reached < batch.done:
                part = next(parts)
                waiting += part.verdicts(reached)
                reached += part.done
                yield Batch(done, [])  # a sign of life
            counted = batch.counted
            while waiting and waiting[0] < batch.done:
                if not sweep.decide(index := waiting.popleft()):
                    continue
                if batch.counted:  # the hits before it are not counted yet, so no batch may end here
                    counted += 1
                else:
                    yield Batch(index + 1, [index])
            done = batch.done
            yield Batch(done, batch.hits, counted, batch.undecided)
    sweep.check_shared_state(always=True)
