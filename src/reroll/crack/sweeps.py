"""What all of crack's methods share, which is a `Budget` and the form of a find, and the methods that use a kernel."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from reroll.cores import usable_cores
from reroll.crack import costs
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import any_generator
from reroll.options import option
from reroll.progress import Progress, Quiet, Watcher, duration
from reroll.rolls.rejection import NEGLIGIBLE
from reroll.solve import Costs, Solution, Unsolvable, find_hits, solution_for
from reroll.sweep import Filter, Numbers, Positions, Space, Sweep, Threads, Tier, stream

MAX_SOLVING_SECONDS = 10_000  # as estimated; a slower solution is no method at all
TRACED_STEPS = 100_000  # four times a search's budget for solving, since here no sweep can take over
LONGEST_WAIT = 86_400  # seconds; nobody is told to allow more
MEASURING_SECONDS = 1  # a method must run this long before its speed is trusted
HOPELESS = 20  # a method that needs this many times the time left is given up; a quicker one may meet the state early
FEW_STATES = 2000  # plain Python never goes through more in the time that compiling takes
REJECTION_IS_OPEN = "Nothing fits unless a call rejected a draw, and not all the ways in which it could were tried."


Seed = int | float | None  # None if it is not known


class Found(NamedTuple):
    """A start that a method proposes, with all that the method knows about it."""

    start: Engine  # at the first line
    seed: Seed = None
    offset: int | None = None  # draws between the seeding, or the given state, and the first line
    seed_is_class: bool = False  # other seeds give the same stream
    may_rewind: bool = False  # the seed is only a name for the state, so draws may have come before it
    unchecked_lines: frozenset[int] = frozenset()  # as in a solver's `Proposal`
    caveat: str = ""  # if it is only one of the states that fit alike: why, in words


class Unfinished(Exception):
    """A method cannot go through all of its hypothesis. The message says what would help."""


class OutOfTime(Unfinished):
    """More time would let it finish."""


@dataclass
class Budget:
    """The time and the hardware that a method may use."""

    deadline: float  # by `time.perf_counter`
    hardware: Threads
    watcher: Watcher
    task: str = ""  # the hypothesis that is being tried, in words
    _measured_from: float = field(default=0.0, init=False)  # the time of the method's first progress
    _done_at_first: int = field(default=0, init=False)  # how much was done by then

    def left(self) -> float:
        return self.deadline - time.perf_counter()

    def check(self, done: int, total: int, hits: int = 0) -> None:
        """Report progress, and raise `Unfinished` when the time is up, or plainly will be.

        Each method must first call this with `done` at 0, which starts the measuring of its speed afresh.
        """
        # The speed is measured after the first points, which may be unlike the rest: a state of zeros can be endless.
        if not (done and self._done_at_first):
            self._measured_from, self._done_at_first = time.perf_counter(), done
        self.watcher.progress(Progress(self.task, done, total, hits))
        elapsed = time.perf_counter() - self._measured_from
        needed = elapsed * total / max(done - self._done_at_first, 1)
        is_hopeless = elapsed > MEASURING_SECONDS and needed - elapsed > HOPELESS * self.left()
        if done >= total or not (self.left() < 0 or is_hopeless):
            return
        is_measured = done > self._done_at_first
        took = f"would take {duration(needed)}" if is_measured else "needs more time"
        narrower = f"{option('seeds')} or {option('within')}"
        if is_measured and elapsed > MEASURING_SECONDS and needed > LONGEST_WAIT:
            raise Unfinished(f"Trying {self.task} {took}. Narrow {narrower}.")
        raise OutOfTime(f"Trying {self.task} {took}. Raise {option('seconds')}, or narrow {narrower}.")


def hits(keep: Filter, space: Space, budget: Budget, solution: Solution | None = None) -> Iterator[int]:
    """Yield the index of each point that passes the filter. It raises `Unfinished` if the budget does not suffice."""
    tier = Tier.PYTHON if _is_quick_in_python(keep, space, budget) else Tier.VECTOR
    batches = find_hits(
        space, keep, budget.watcher, budget.hardware, highest=tier, seconds=budget.left(), solution=solution
    )
    count = 0
    with closing(batches):
        for batch in batches:
            yield from batch.hits
            count += len(batch.hits)
            budget.check(batch.done, space.size, count)


def _is_quick_in_python(keep: Filter, space: Space, budget: Budget) -> bool:
    if space.size > FEW_STATES:
        return False
    return space.size < costs.A_KERNEL * Sweep(space, keep, Quiet(budget.watcher), tier=Tier.PYTHON).python_rate


def solution_or_none(keep: Filter, space: Numbers) -> Solution | None:
    """A way to go through far too many seeds or states for a sweep."""
    limits = Costs(costs.A_SOLVED_STATE, usable_cores(), MAX_SOLVING_SECONDS, TRACED_STEPS, NEGLIGIBLE)
    try:
        return solution_for(space, keep, range(space.size), limits)
    except Unsolvable:
        return None


def sweep_seeds(keep: Filter, starts: Numbers, budget: Budget, solution: Solution | None = None) -> Iterator[Found]:
    """Yield the starts that pass the filter. Seeds that are listed, and no range, each stand for a class."""
    for index in hits(keep, starts, budget, solution):
        rng, _ = starts.point(index)
        yield Found(rng, starts.numbers[index], 0, seed_is_class=starts.listed is not None)


def sweep_stream(keep: Filter, origin: Found, length: int, budget: Budget) -> Iterator[Found]:
    """Yield the positions that pass the filter, among the first `length` from the origin."""
    space = stream(origin.start, origin.seed, range(length))
    for index in hits(keep, space, budget):
        yield origin._replace(start=space.point(index)[0], offset=index)


def sweep_positions(
    keep: Filter, engine: type[Engine], starts: Numbers, length: int, budget: Budget
) -> Iterator[Found]:
    """Yield the positions that pass the filter, among the first `length` from each of the starts."""
    if starts.size == 1:
        rng, _ = starts.point(0)
        yield from sweep_stream(keep, Found(rng, starts.numbers[0]), length, budget)
        return
    space = Positions(engine, starts, length)
    for index in hits(keep, space, budget):
        if point := space.point(index):
            rng, _ = point
            start, offset = space.locate(index)
            yield Found(rng, space.starts.numbers[start], offset, seed_is_class=space.starts.listed is not None)


def all_states(engine: type[Engine], bits: int) -> Numbers:
    """Every state of an engine whose state is one word."""

    def start(word: int) -> Engine:
        rng: Engine = any_generator(engine)
        state.set_words(rng, (word,))
        return rng

    return Numbers(range(1 << bits), start)
