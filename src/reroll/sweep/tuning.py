"""Choosing the tiers, stages and vector shapes of a sieve: `proposing` has the ideas, and short timed trials decide.

The tuner always follows the idea with the greatest expected saving for its time, if the search is long enough to repay
it. A study runs on the calling thread, since it may call the user's code. A trial runs on a thread of its own, which
compiles the plan, times it, and puts it in use if it wins. The search's threads go on meanwhile, and take up the new
sieve with their next chunks.

There are three ways to tune, which differ in what they can afford: `tune` before a search, `tune_beside_search` during
one, and `tune_fully` where nothing is waiting.

An idea is affordable if the seconds of search that it should save are more than a price times the seconds that it
takes. Say that 20 s of search are left, and an idea with a saving of 0.25 takes 4 s. It should save 5 s, so it is
affordable at a price of 0.35, and not at a price of 2. Each way to tune has its own rule of this kind, and gives it to
`_best_idea`.

Tuning decides only speed, since every plan gives the same hits. Each trial's end saves the best sieve on the shelf, and
`recall` takes it from there in a later search.
"""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.kernel import BLOCK, Kernel
from reroll.compiler.backend.machine_code import MachineCode, native_lanes
from reroll.compiler.backend.sieve import Sieve
from reroll.compiler.errors import Unsupported
from reroll.cores import usable_cores
from reroll.progress import PATIENCE
from reroll.sweep import stage_costs
from reroll.sweep.clock import processor_time
from reroll.sweep.derived import DerivedKernel, Deriver
from reroll.sweep.ideas import Change, Idea, Study
from reroll.sweep.plans import GENERAL, Plan, Stage
from reroll.sweep.program import Tier
from reroll.sweep.proposing import Proposer
from reroll.sweep.shelf import KeptPlan, Rates, Shelf
from reroll.sweep.spaces.base import Controls, size_of
from reroll.sweep.timing import TRIAL, measured

if TYPE_CHECKING:
    from reroll.sweep.sweep import Sweep

WORTH_TUNING = 0.25  # a sweep of fewer seconds is not tuned, since nobody would notice the gain
TUNING_SHARE = 0.5  # tuning's budget, as a share of the sweep's time
START_WITHIN = 2.45  # seconds from the start of compiling; with the imports and a misjudged idea, that makes under 3
MAX_TUNING_SECONDS = 10.0  # by then the ideas that are left gain next to nothing
TIMING_SECONDS = 0.015  # about what timing a plan and choosing the next idea take

# The prices: the seconds of search that an idea must be expected to save, for each second that it takes.
EARLY_WAITING_PRICE = 0.35  # before the search, within the budget; it is low, as the plan serves later searches too
LATE_WAITING_PRICE = (
    2.0  # before the search, past the budget; it is high, as the idea can be followed beside the search
)
SPARE_CORE_PRICE = 0.3  # during the search, if a core is idle

LEAST_GAIN = 1.02  # a new plan must be this many times as fast, since a smaller gain may be luck
# A stage must make its plan this many times as fast. Otherwise it is dropped, so later ideas have less to work round.
LEAST_GAIN_OF_A_STAGE = 1.01
WORTH_WAITING = 0.05  # a search loses next to nothing by beginning without an idea whose saving is smaller
LEAST_SAVING = 0.003  # no trial could show a smaller saving
# Early tests are sampled on this many points, and on as many more as the whole filter does in this time.
_LEAST_SAMPLE = 256
_SAMPLE_SECONDS = TRIAL / 16

# Points a second. It prices a stray undecided point in a trial, whose thread cannot run the filter to find out.
_USUAL_PYTHON_RATE = 20_000.0

Affordable = Callable[[float, float], bool]  # takes an idea's expected saving and its seconds


class _KernelKey(NamedTuple):
    stage: Stage
    is_dense: bool  # the kernel relies on consecutive points, so the same stage may have two kernels


class Tuner:
    """Holds one sweep's best sieve, and looks for better ones.

    `sieve` is what the search runs. `plan` is the best plan that this tuner has timed, on which further ideas build.
    They match unless `recall` has brought a faster sieve from the shelf, which keeps machine code and not plans. Tuning
    then starts again from the first plan, and `sieve` changes only when it has been overtaken.

    At most one trial runs at a time, and its thread may replace `plan`, `sieve` and their rates at any moment. So read
    `sieve` once, and keep it. Only one thread may call the methods that tune.
    """

    def __init__(self, sweep: "Sweep", shelf: Shelf, first: KeptPlan, started: float) -> None:
        """`first` is the whole filter with no early tests. Compiling it began at `started`, by `perf_counter`.

        Nothing here may use `sweep.compilation`, which would compile a filter whose kernels came from the shelf. That
        is why `plan`, `trials` and the like are cached properties.
        """
        self._sweep = sweep
        self._first = first
        self._started = started
        self.space = sweep.space
        self.shelf = shelf
        self.controls = Controls()
        self.sieve = sweep.keep.sieve(first.kernels)
        # Points a second on one thread. The first two are the `Rates` of `sieve`.
        self.rate = first.rates.overall
        self.kernel_rate = first.rates.kernels
        self._plan_rate = first.rates.overall  # the overall rate of `plan`
        self._python_rate = _USUAL_PYTHON_RATE
        self._points_left = size_of(sweep.span)
        self.spent = 0.0  # processor seconds of tuning
        self._spent_before = 0.0  # the same for the earlier search whose sieve was recalled
        self.is_finished = False  # it will follow no more ideas in this search
        self._is_out_of_ideas = False  # even a longer search would find none to follow
        self._search_began: float | None = None  # by `perf_counter`
        self._trial: Future[float] | None = None  # a trial that is running or has just ended; it gives its seconds
        self._shares: dict[Plan, list[float]] = {}  # the results of `_time_shares`

    @cached_property
    def _first_plan(self) -> Plan:
        """The stages that stand for the kernels of `first`, in the same order. See `Sweep._compile_afresh`."""
        vector, has_general = self._sweep.compilation.vector, self._first.kernels[-1].is_general
        whole = [Stage(vector.verdict, Shape(native_lanes(), 1))] if vector else []
        return (*whole, GENERAL) if has_general else (*whole,)

    @cached_property
    def plan(self) -> Plan:
        return self._first_plan

    @cached_property
    def trials(self) -> dict[Plan, float]:
        """The overall rate of each plan whose trial has begun. It is 0 until the plan has been timed, or if it cannot
        be compiled.
        """
        return {self._first_plan: self._first.rates.overall}

    @cached_property
    def _kernels(self) -> dict[_KernelKey, MachineCode]:
        """Every kernel that has been compiled, so that plans can share them."""
        return dict(zip(self._keys_of(self._first_plan), self._first.kernels, strict=True))

    @cached_property
    def _proposer(self) -> Proposer:
        sweep, rate = self._sweep, self.first_rate
        sample = int(min(2 * BLOCK, _LEAST_SAMPLE + rate * _SAMPLE_SECONDS))
        deriver = Deriver(sweep.compilation, sweep.span, rate, sweep.raises_on_any)
        return Proposer(sweep.compilation, deriver, sample, stage_costs.COST_A_SECOND / rate)

    @property
    def first_rate(self) -> float:
        """Points a second of the whole filter's kernels, with no stage before them."""
        return self._first.rates.kernels

    @property
    def tiers(self) -> set[Tier]:
        return tiers_of(self.sieve)

    # When to tune

    def sweep_time(self, threads: int) -> float:
        """The seconds that the rest of the search would take with the present sieve."""
        searched = 0 if self._search_began is None else time.perf_counter() - self._search_began
        return min(self._points_left / self.rate / threads, self._sweep.seconds - searched)

    def _budget(self, threads: int) -> float:
        """The seconds that tuning may take in all, before `tune` raises its price and `tune_fully` stops."""
        return min(TUNING_SHARE * self.sweep_time(threads), MAX_TUNING_SECONDS)

    def _may_go_on(self, threads: int) -> bool:
        """Whether ideas are worth asking for."""
        shortest_sweep = WORTH_TUNING
        if not self._sweep.has_compilation:  # the kernels came from the shelf, so asking means compiling the filter
            shortest_sweep = max(WORTH_TUNING, 2 * self._first.seconds)
        return not self.is_finished and self.spent < MAX_TUNING_SECONDS and self.sweep_time(threads) >= shortest_sweep

    def recall(self, threads: int) -> bool:
        """Take the plan of an earlier search, and return whether there is one.

        Tuning can still go on if that search was much shorter, or ended early.
        """
        if self.is_finished or self.sweep_time(threads) < WORTH_TUNING or not (kept := self.shelf.load("tuned")):
            return False
        self.sieve = self._sweep.keep.sieve(kept.kernels)
        self._spent_before = kept.seconds
        self.rate, self.kernel_rate = kept.rates
        # Tuning would have to repeat the earlier trials, so it goes on only with over twice the time that they had.
        self.is_finished = kept.is_final or 2 * kept.seconds >= self._budget(threads)
        return True

    def tune(self, threads: int) -> None:
        """Follow the ideas that are worth waiting for. It returns when the search should begin.

        A trial that has taken longer than expected may still be running then.
        """
        must_start = self._started + START_WITHIN

        def is_worth_waiting(saving: float, seconds: float) -> bool:
            price = EARLY_WAITING_PRICE if self.spent < self._budget(threads) else LATE_WAITING_PRICE
            return saving >= WORTH_WAITING and saving * self.sweep_time(threads) > price * seconds

        while self._may_go_on(threads) and (idea := self._best_idea(is_worth_waiting)):
            if time.perf_counter() + self._seconds_for(idea) > must_start:
                break  # a lesser idea would only hold this one up
            self._follow(idea)
            if not self._wait_for_trial(min(must_start, time.perf_counter() + self.sweep_time(threads))):
                break

    def tune_beside_search(self, threads: int, points_left: int, reserved: float = 0) -> bool:
        """Follow the next idea, unless a trial is still running. Call it again and again, until `is_finished`.

        It returns True if it has made a study, after which the next idea can be followed at once.

        `reserved` is the seconds of other work that the caller must do before the search ends, such as compiling a
        scout. No idea may push that work past the end. The work may also bring new ideas, so a call with `reserved`
        does not finish tuning for want of an affordable one.
        """
        self._points_left = points_left
        self._search_began = self._search_began or time.perf_counter()
        if not self._wait_for_trial(deadline=-math.inf):  # this only looks, and does not wait
            return False
        # With no idle core, a second of tuning takes one core of `threads`, and so delays the search by 1 / threads.
        price = SPARE_CORE_PRICE if threads < usable_cores() else max(SPARE_CORE_PRICE, 1 / threads)

        def repays(saving: float, seconds: float) -> bool:
            time_after = self.sweep_time(threads) - seconds
            return time_after > reserved and saving * time_after > price * seconds

        if self._may_go_on(threads) and (idea := self._best_idea(repays)):
            self._follow(idea)
            return isinstance(idea, Study)
        if not reserved:
            self.is_finished = True
        return False

    def tune_fully(self, threads: int, longest: float) -> None:
        """Follow ideas for about `longest` seconds, or for the share of the search's time that tuning may have."""
        deadline = time.perf_counter() + longest
        while self._may_go_on(threads) and self.spent < self._budget(threads) and time.perf_counter() < deadline:
            if (idea := self._best_idea(lambda _, seconds: seconds < self.sweep_time(threads))) is None:
                break
            self._follow(idea)
            self._wait_for_trial(math.inf)

    # Choosing an idea

    def _best_idea(self, is_affordable: Affordable) -> Idea | None:
        """The new, affordable idea that is expected to save the most for its time, if there is one.

        If there is no new idea at any price, tuning is finished, and the shelf is told that its plan is final.
        """
        self._sweep.compilation.tick()
        started = processor_time()
        if self._first.rates.overall < self._first.rates.kernels:  # plain Python has points to decide
            self._python_rate = self._sweep.python_rate
        speedup = self._plan_rate / self._first.rates.overall
        ideas = filter(self._is_new, self._proposer.ideas(self.plan, self._time_shares(), speedup))
        timed = [(idea, self._seconds_for(idea)) for idea in ideas if idea.saving >= LEAST_SAVING]
        self.spent += processor_time() - started
        if not timed:
            self.is_finished = True
            self._is_out_of_ideas = True
            self._save()
        # The saving is squared, since a great idea replaces the stages that the small ones would have polished. So a
        # saving of 0.8 in 0.5 s goes before one of 0.3 in 0.1 s.
        merits = {idea: idea.saving**2 / seconds for idea, seconds in timed if is_affordable(idea.saving, seconds)}
        return max(merits, key=merits.__getitem__, default=None)

    def _is_new(self, idea: Idea) -> bool:
        """Whether the idea has not been followed yet, in this form or in one much like it.

        A stage that has lost in one plan would most likely lose in another. So if (A, whole) has lost and (B, whole)
        has won, then (A, B, whole) is not new, and (A, C, whole) is.
        """
        if isinstance(idea, Study):
            return True
        if idea.plan in self.trials:
            return False
        added = set(idea.plan).difference(self.plan)
        if not added:  # it only drops or reorders stages
            return True
        tried = {stage for plan in self.trials for stage in plan}
        return not added <= tried

    def _seconds_for(self, idea: Idea) -> float:
        """About how long following the idea will take. A kernel that an earlier plan had costs nothing."""
        if isinstance(idea, Study):
            return TIMING_SECONDS + idea.seconds
        missing = (key.stage for key in self._keys_of(idea.plan) if key not in self._kernels)
        return TIMING_SECONDS + sum(stage.compile_seconds for stage in missing)

    def _time_shares(self) -> list[float]:
        """The share of the plan's time that each stage takes.

        A later stage cannot be timed alone, since its work depends on what the earlier ones pass. So the first stage
        is timed, then the first two, and so on. Times of 2, 3 and 10 give the shares 0.2, 0.1 and 0.7.
        """
        plan = self.plan
        if len(plan) == 1:
            return [1.0]
        if plan not in self._shares:
            times = [1 / self._measure(self.sieve_for(plan[:end])).kernels for end in range(1, len(plan) + 1)]
            # Noise can make a longer plan seem quicker than its beginning.
            self._shares[plan] = [max(end - start, 0) / max(times) for start, end in pairwise([0, *times])]
        return self._shares[plan]

    # Following an idea

    def _follow(self, idea: Idea) -> None:
        """Make a study, or begin a trial."""
        if isinstance(idea, Change):
            self.trials[idea.plan] = 0
            pool = ThreadPoolExecutor(1, "Reroll's compiler")
            self._trial = pool.submit(self._timed_trial, idea.plan)
            pool.shutdown(wait=False)
        else:
            started = processor_time()
            idea.run()
            self.spent += processor_time() - started

    def _wait_for_trial(self, deadline: float) -> bool:
        """Wait until no trial is running, or `perf_counter` reaches the deadline. Return whether none is running.

        A trial that has ended is added to `spent` here, its error is raised if it had one, and the best sieve is saved.
        """
        if (trial := self._trial) is None:
            return True
        while not trial.done():
            if (left := deadline - time.perf_counter()) <= 0:
                return False
            wait([trial], min(left, PATIENCE))
            self._sweep.compilation.tick()
        self._trial = None
        self.spent += trial.result()
        self._save()
        return True

    def _save(self) -> None:
        rates, spent = Rates(self.rate, self.kernel_rate), max(self.spent, self._spent_before)
        self.shelf.save("tuned", KeptPlan(self.sieve.kernels, rates, spent, self._is_out_of_ideas))

    def _timed_trial(self, plan: Plan) -> float:
        started = processor_time()
        self._try(plan)
        return processor_time() - started

    def _try(self, plan: Plan) -> None:
        """Compile and time a plan, and use it if it wins. On a trial's thread it must call no filter or watcher."""
        try:
            sieve = self.sieve_for(plan)
        except Unsupported:  # rolled up, a number may have grown too wide
            return
        rates = self._measure(sieve)
        if self._search_began:
            # Busy neighbours slow a core down. So the rates are scaled to the conditions in which the best was timed.
            slowing = self.kernel_rate / self._measure(self.sieve).kernels
            rates = Rates(rates.overall * slowing, rates.kernels * slowing)
        self.trials[plan] = rates.overall
        # A plan with fewer stages wins even if it is very slightly slower.
        least_gain = LEAST_GAIN if len(plan) >= len(self.plan) else 1 / LEAST_GAIN_OF_A_STAGE
        if rates.overall > least_gain * self._plan_rate:
            self.plan = plan
            self._plan_rate = rates.overall
        if rates.overall > least_gain * self.rate:
            self.sieve = sieve
            self.rate, self.kernel_rate = rates

    def _measure(self, sieve: Sieve) -> Rates:
        return measured(self.space, sieve, lambda: self._python_rate, self.kernel_rate)

    # Making kernels

    def sieve_for(self, plan: Plan) -> Sieve:
        """The plan's sieve. It compiles the kernels that no earlier plan had."""
        keys = self._keys_of(plan)
        for key in keys:
            if key not in self._kernels:
                self._kernels[key] = self._kernel_for(*key)
        return self._sweep.keep.sieve([self._kernels[key] for key in keys])

    def _keys_of(self, plan: Plan) -> list[_KernelKey]:
        """The key of each stage's kernel. Only a first stage sees consecutive points, and so only it can be dense."""
        first, *later = plan
        is_dense = first.output is not None and stage_costs.should_be_dense(first.output, self.space)
        return [_KernelKey(first, is_dense), *(_KernelKey(stage, False) for stage in later)]

    def _kernel_for(self, stage: Stage, is_dense: bool) -> MachineCode:
        if stage.output is None:
            general = DerivedKernel(stage.derived.blocks) if stage.derived else self._sweep.compilation.general
            assert general
            return general
        # Split products serve only vector lanes, so any scalar lanes beside them run the original graph.
        split = self._proposer.split(stage.output) if stage.splits_products else None
        return Kernel([split or stage.output], self._sweep.keep.bits, stage.shape, is_dense, for_scalars=[stage.output])


def tiers_of(sieve: Sieve) -> set[Tier]:
    """The tiers to blame if the sieve is wrong. An early test counts as the vector tier, whatever runs it."""
    return {Tier.GENERAL if kernel.is_general else Tier.VECTOR for kernel in sieve.kernels}
