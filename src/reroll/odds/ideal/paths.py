"""Runs a function once for each way in which its draws can fall.

This is a depth-first walk of the tree of choices, by replay. The *trail* lists the option taken at each choice. A run
follows the trail, and takes option 0 at each choice beyond it. Then the trail moves on as an odometer does: two coins
give [0, 0], [0, 1], [1, 0] and [1, 1]. A path's chance is the product of its options' chances.

A walk can fall short in two ways. A *cut* path is left out, and its chance is counted under `LEFT_OUT`. That happens
only to a *faint* path, whose chance is under `FAINT`. `NeedsSampling` gives up the whole walk, when it would take too
much work.
"""

import time
from collections.abc import Callable, Hashable, Sequence
from typing import NoReturn

from reroll import watchdog
from reroll.errors import RerollError
from reroll.progress import Progress, Watcher

# Work is counted in draws, so that a slow machine gets the same answer.
MAX_WORK = 8_000_000  # a few seconds
RUN_WORK = 8  # starting and ending a run take about as long as this many draws
MAX_SECONDS = 15  # of processor time, for a function that does much between its draws
CHECK_EVERY = 20_000  # draws between looks at the limits and reports of progress

# A path that is rarer than this changes no digit of a share near 1. It may be part of an endless loop, or the worst
# case of one that ends. So such paths are walked on until the spare work is used up, and only then cut.
FAINT = 1e-18
SPARE_WORK = 200_000
MAX_LEFT_OUT = 1e-10  # If the cut paths together are likelier than this, the function is sampled.

TRIAL_RUNS = 30_000  # the share of the chance that this many runs cover shows whether all can be made
TOO_MANY = "it has too many paths"
LEFT_OUT = object()  # the end of a path that was cut


class Interruption(BaseException):
    """It ends a run from inside a draw. It is no Exception, which the user's function might catch."""


class NeedsSampling(Interruption):
    """The paths cannot be walked. Its argument says why."""


class Cut(Interruption):
    """This path is left out."""


class Paths:
    """The trail of the current run, and the budget of the whole walk. Every draw of `Ideal` comes down to `choose`."""

    def __init__(self, watcher: Watcher) -> None:
        self.depth = 0  # the choices that this run has made
        self._chance = 1.0
        self._trail: list[int] = []  # the choices to replay
        self._counts: list[int] = []  # how many options each of them had
        self._interruption: Interruption | None = None
        self._watcher = watcher
        self.renew_budget()

    def renew_budget(self) -> None:
        self.work, self.spare_work = 0, SPARE_WORK
        self._next_check, self._deadline = 0, time.thread_time() + MAX_SECONDS

    def choose(self, count: int, chances: Sequence[float] | None = None) -> int:
        """Return this run's option among `count`, which are equally likely unless their chances are given."""
        if count == 1:
            return 0
        if self.depth == len(self._trail):
            self._branch(count)
        elif self._counts[self.depth] != count:
            raise _not_repeatable()
        choice = self._trail[self.depth]
        self.depth += 1
        self._chance *= 1 / count if chances is None else chances[choice]
        return choice

    def _branch(self, count: int) -> None:
        """Extend the trail by a choice that no run has reached, or cut the path here if it is faint."""
        if count > MAX_WORK // RUN_WORK:
            self.interrupt(NeedsSampling(TOO_MANY))
        if self._chance < FAINT and not self.try_to_spare(self.depth * count):
            self.interrupt(Cut())
        self.spend(1)
        self._trail.append(0)
        self._counts.append(count)

    def ends_of(self, run: Callable[[], Hashable], run_work: int = RUN_WORK) -> dict[Hashable, float]:
        """The chance of each thing that `run` returns. A run may itself call this, for a part of its work."""
        outer = self._trail, self._counts, self.depth, self._chance
        self._trail, self._counts = [], []
        trail, counts = self._trail, self._counts
        ends: dict[Hashable, float] = {}
        runs = 0
        try:
            while True:
                end = self._end_of(run)
                ends[end] = ends.get(end, 0.0) + self._chance
                self.spend(self.depth + run_work)
                runs += 1
                # The work so far, divided by the chance that it has covered, estimates the whole. If the trial runs
                # cover only a thousandth of the chance, the rest would take a thousand times as long.
                if runs == TRIAL_RUNS and runs * (self.depth + run_work) > MAX_WORK * sum(ends.values()):
                    self.interrupt(NeedsSampling(TOO_MANY))
                # Turn the odometer: drop the choices that are at their last option, and advance the one before them.
                while trail and trail[-1] == counts[-1] - 1:
                    del trail[-1], counts[-1]
                if not trail:
                    return ends
                trail[-1] += 1
        finally:
            self._trail, self._counts, self.depth, self._chance = outer

    @watchdog.watched(watchdog.EndlessFilter)
    def _end_of(self, run: Callable[[], Hashable]) -> Hashable:
        """Make one run along the trail, and return its result, or LEFT_OUT if it was cut."""
        self.depth, self._chance = 0, 1.0
        try:
            try:
                end = run()
            finally:
                if interruption := self._interruption:  # a bare `except:` may have caught it
                    self._interruption = None
                    raise interruption
        except Cut:
            return LEFT_OUT
        except RecursionError:
            if self._chance >= FAINT:
                self.interrupt(NeedsSampling("some of its paths go too deep"))
            # An endless recursion: cut it here, and spare no other faint path, which would only end in the same way.
            self.spare_work = 0
            del self._trail[self.depth :], self._counts[self.depth :]
            return LEFT_OUT
        if self.depth < len(self._trail):
            raise _not_repeatable()
        return end

    def interrupt(self, interruption: Interruption) -> NoReturn:
        """End the run. The interruption is also remembered, so that the user's code cannot swallow it."""
        self._interruption = interruption
        raise interruption

    def try_to_spare(self, work: int) -> bool:
        """Take a faint path's work from the spare work, and return whether there was enough."""
        self.spare_work -= work
        return self.spare_work > 0

    def give_up_unless_affordable(self, work: int) -> None:
        """Give up now if this much further work would pass the limit."""
        if self.work + work > MAX_WORK:
            self.interrupt(NeedsSampling(TOO_MANY))

    def spend(self, work: int) -> None:
        """Count work that was done, and give up if the work or the time has passed its limit."""
        self.work += work
        if self.work > self._next_check:
            self._next_check = self.work + CHECK_EVERY
            watchdog.wake()
            self._watcher.progress(Progress("paths", 0, 0, None))
            if self.work > MAX_WORK or time.thread_time() > self._deadline:
                self.interrupt(NeedsSampling(TOO_MANY))


def _not_repeatable() -> RerollError:
    return RerollError(
        "The function does not do the same each time that it gets the same rolls. Draw only from `rng`, "
        "and keep nothing that outlives a run"
    )
