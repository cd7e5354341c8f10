"""Going through a hypothesis state by state, with a compiled kernel."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reroll.cores import usable_cores
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import any_generator
from reroll.options import option
from reroll.progress import Progress, Quiet, Watcher, duration
from reroll.rolls.rejection import NEGLIGIBLE
from reroll.solve import Costs, Solution, Unsolvable, find_hits, solution_for
from reroll.sweep import Filter, Numbers, Positions, Space, Sweep, Threads, Tier, stream

SECONDS_A_STATE, MAX_SOLVING_SECONDS = 5e-9, 10_000
LONGEST_WAIT = 86_400  # seconds; nobody is told to allow more
TRACED_STEPS = 100_000
COMPILING_SECONDS = 0.05  # about the least that a kernel takes to make
FEW_STATES = 2000  # plain Python never goes through more in that time
REJECTION_IS_OPEN = "Nothing fits unless a call rejected a draw, and not all the ways in which it could were tried."


class Found(NamedTuple):
    start: Engine  # at the first line
    seed: Any = None
    offset: int | None = None
    seed_is_class: bool = False
    may_rewind: bool = False  # the seed is only a name for the state, so draws may have come before it
    unchecked_lines: frozenset[int] = frozenset()
    caveat: str = ""


class Unfinished(Exception):
    """A method cannot go through all of its hypothesis. The message says what would help."""


class OutOfTime(Unfinished):
    """More time would let it finish."""


@dataclass
class Budget:
    deadline: float
    hardware: Threads
    watcher: Watcher
    task: str = ""
    _first: tuple[float, int] = field(default=(0.0, 0), init=False)  # the time and extent of the first progress

    def left(self) -> float:
        return self.deadline - time.perf_counter()

    def check(self, done: int, total: int, hits: int = 0) -> None:
        """Report progress, and stop when the time is up, or plainly will be."""
        if not (done and self._first[1]):  # the first points may be unlike the rest: a state of zeros can be endless
            self._first = time.perf_counter(), done
        self.watcher.progress(Progress(self.task, done, total, hits))
        elapsed = time.perf_counter() - self._first[0]
        needed = elapsed * total / max(done - self._first[1], 1)
        if done < total and (self.left() < 0 or (elapsed > 1 and needed - elapsed > 20 * self.left())):
            is_measured, narrower = done > self._first[1], f"{option('seeds')} or {option('within')}"
            took = f"would take {duration(needed)}" if is_measured else "needs more time"
            if is_measured and elapsed > 1 and needed > LONGEST_WAIT:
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
    return space.size < COMPILING_SECONDS * Sweep(space, keep, Quiet(budget.watcher), tier=Tier.PYTHON).python_rate


def solution_or_none(keep: Filter, space: Numbers) -> Solution | None:
    """A way to go through far too many seeds or states for a sweep."""
    costs = Costs(SECONDS_A_STATE, usable_cores(), MAX_SOLVING_SECONDS, TRACED_STEPS, NEGLIGIBLE)
    try:
        return solution_for(space, keep, range(space.size), costs)
    except Unsolvable:
        return None


def sweep_seeds(keep: Filter, starts: Numbers, budget: Budget, solution: Solution | None = None) -> Iterator[Found]:
    for index in hits(keep, starts, budget, solution):
        rng, seed = starts.point(index)
        yield Found(rng, seed, 0, starts.listed is not None)


def sweep_stream(keep: Filter, origin: Found, length: int, budget: Budget) -> Iterator[Found]:
    space = stream(origin.start, origin.seed, range(length))
    for index in hits(keep, space, budget):
        yield origin._replace(start=space.point(index)[0], offset=index)


def sweep_positions(
    keep: Filter, engine: type[Engine], starts: Numbers, length: int, budget: Budget
) -> Iterator[Found]:
    if starts.size == 1:
        yield from sweep_stream(keep, Found(*starts.point(0)), length, budget)
        return
    space = Positions(engine, starts, length)
    for index in hits(keep, space, budget):
        if point := space.point(index):
            yield Found(point[0], point[1], space.locate(index)[1], space.starts.listed is not None)


def all_states(engine: type[Engine], bits: int) -> Numbers:
    """Every state of an engine whose state is one word."""

    def start(word: int) -> Engine:
        rng: Engine = any_generator(engine)
        state.set_words(rng, (word,))
        return rng

    return Numbers(range(1 << bits), start)
