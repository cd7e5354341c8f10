"""Choosing the tiers, stages and vector shapes of a sieve: a cost model proposes, and short timed trials decide.

Each plan's kernels are compiled on a thread of their own, so a search can go on meanwhile with the best plan so far.
"""

import math
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cached_property
from itertools import islice, pairwise
from typing import TYPE_CHECKING, NamedTuple

from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.kernel import BLOCK, Kernel
from reroll.compiler.backend.machine_code import MachineCode, native_lanes
from reroll.compiler.backend.sieve import Sieve
from reroll.compiler.errors import Unsupported
from reroll.progress import PATIENCE
from reroll.sweep import stage_costs
from reroll.sweep.clock import processor_time
from reroll.sweep.derived import DerivedKernel, Deriver
from reroll.sweep.plans import GENERAL, Plan, Proposer, Stage, in_one_lane
from reroll.sweep.program import Tier
from reroll.sweep.shelf import KeptPlan, Rates, Shelf
from reroll.sweep.spaces.base import Controls, size_of

if TYPE_CHECKING:
    from reroll.sweep.sweep import Sweep

WORTH_TUNING = 0.25  # seconds of sweep
PROPOSING_SHARE = 1 / 3  # of the first compiling: about what finding stages takes, for which a search must pause
TUNING_SHARE = 0.5  # of the sweep's time, at most
# Seconds from the start of compiling. A trial that would begin or end later waits until the search has begun.
LAST_TRIAL, START_WITHIN = 1.3, 2.0
MAX_TUNING_SECONDS = 10.0
TRIAL, _SHORTEST_TRIAL = 0.003, 1e-6  # seconds; a clock may not see a trial of a few points at all
LEAST_GAIN = 1.02  # times; a plan that gains less may only have been lucky
WORTH_CHANGING = 0.07  # of the time; a stage that takes less is left as it is


class _Compiling(NamedTuple):
    plan: Plan
    seconds: Future[float]  # that it took


class Tuner:
    """`plan` is the best that has been tried here. `sieve` is that, or a better one from an earlier search."""

    def __init__(self, sweep: "Sweep", shelf: Shelf, first: KeptPlan, started: float) -> None:
        """Compiling began at `started`. Whatever needs the compilation waits for the first trial."""
        self._sweep, self.space, self.shelf, self._first, self._started = sweep, sweep.space, shelf, first, started
        self._points, self.controls = size_of(sweep.span), Controls()
        self.spent = self._spent_before = 0.0
        self.sieve = sweep.keep.sieve(first.kernels)
        self.rate, self.kernel_rate = self._plan_rates = first.rates
        self._threads, self._must_end, self._has_put_off = 1, math.inf, False
        self._next: _Compiling | None = None
        self._has_begun = self._has_passed_over = False
        self._shares: dict[Plan, list[float]] = {}
        self.pending: Iterator[Plan] | None = self._proposals()

    @cached_property
    def _first_plan(self) -> Plan:
        vector, general = self._sweep.compilation.vector, self._first.kernels[-1].is_general
        whole = [Stage(vector.verdict, Shape(native_lanes(), 1))] if vector else []
        return (*whole, GENERAL) if general else (*whole,)

    @cached_property
    def plan(self) -> Plan:
        return self._first_plan

    @cached_property
    def trials(self) -> dict[Plan, float]:
        return {self._first_plan: self._first.rates.overall}

    @cached_property
    def _kernels(self) -> dict[tuple[Stage, bool], MachineCode]:
        return dict(zip(self._keys_of(self._first_plan), self._first.kernels, strict=True))

    @cached_property
    def _proposer(self) -> Proposer:
        rate = self._first.rates.kernels
        sample = int(min(2 * BLOCK, 256 + rate * TRIAL / 16))
        sweep = self._sweep
        deriver = Deriver(sweep.compilation, sweep.span, rate, sweep.raises_on_any)
        return Proposer(sweep.compilation, deriver, sample, stage_costs.COST_A_SECOND / rate, self.can_afford)

    @property
    def first_rate(self) -> float:
        """That of the whole filter, with no stage before it."""
        return self._first.rates.kernels

    @property
    def tiers(self) -> set[Tier]:
        return {Tier.GENERAL if kernel.is_general else Tier.VECTOR for kernel in self.sieve.kernels}

    def sweep_time(self, threads: int) -> float:
        return min(self._points / self.rate / threads, self._sweep.seconds)

    def can_afford(self, seconds: float) -> bool:
        """Whether a trial that takes about so long to compile may be made now."""
        if time.perf_counter() + seconds > self._must_end:
            self._has_put_off = True
            return False
        return seconds < self.sweep_time(self._threads)

    def is_worth_more(self, threads: int) -> bool:
        return self._next is not None or (self.pending is not None and self.spent < self._budget(threads))

    def _budget(self, threads: int) -> float:
        seconds = self.sweep_time(threads)
        least = max(WORTH_TUNING, PROPOSING_SHARE * self._first.seconds)
        return min(TUNING_SHARE * seconds, MAX_TUNING_SECONDS) if seconds >= least else 0

    def recall(self, threads: int) -> bool:
        """Take the plan of an earlier search, and return whether there is one.

        Tuning can still go on if that search was much shorter, or ended early.
        """
        if not self.is_worth_more(threads) or not (kept := self.shelf.load("tuned")):
            return False
        self.sieve, self._spent_before = self._sweep.keep.sieve(kept.kernels), kept.seconds
        self.rate, self.kernel_rate = kept.rates
        if kept.is_final or 2 * kept.seconds >= self._budget(threads):
            self.pending = None
        return True

    def tune(self, threads: int, longest: float | None = None) -> None:
        """Try plans for about `longest` seconds.

        By default it stops when the search should begin, and never waits longer than the whole sweep would take.
        """
        now = time.perf_counter()
        if longest is None:
            self._must_end = self._started + START_WITHIN
            self._try_plans(threads, self._started + LAST_TRIAL, min(self._must_end, now + self.sweep_time(threads)))
        else:
            self._try_plans(threads, now + longest, math.inf)

    def tune_between_turns(self, threads: int, points_left: int) -> None:
        """Time the plan that is ready, and leave the next one compiling."""
        self._points, self._has_begun = points_left, True
        self._try_plans(threads, math.inf, 0)

    @property
    def is_compiling(self) -> bool:
        return self._next is not None and not self._next.seconds.done()

    def _try_plans(self, threads: int, last_proposal: float, last_wait: float) -> None:
        """Both limits are readings of `perf_counter`."""
        self._threads, spent = threads, self.spent
        while self.is_worth_more(threads) and (self._next or time.perf_counter() < last_proposal):
            started = processor_time()
            self._next = self._next or self._begin_next()
            if is_ready := self._next is not None and self._wait_for(self._next.seconds, last_wait):
                (plan, seconds), self._next = self._next, None
                self._try(plan)
                self.spent += seconds.result()
            self.spent += processor_time() - started
            if not is_ready:
                break
        if self._has_put_off:
            self.pending = self._proposals()
        self._must_end, self._has_put_off = math.inf, False
        if self.spent > spent:
            rates, spent = Rates(self.rate, self.kernel_rate), max(self.spent, self._spent_before)
            is_final = self.pending is None and not self._has_passed_over
            self.shelf.save("tuned", KeptPlan(self.sieve.kernels, rates, spent, is_final))

    def _begin_next(self) -> _Compiling | None:
        """Start compiling the next plan on a thread of its own."""
        assert self.pending
        self._sweep.compilation.tick()
        if (plan := next(filter(self._can_be_in_time, self.pending), None)) is None:
            self.pending = None
            return None
        pool = ThreadPoolExecutor(1, "Reroll's compiler")
        seconds = pool.submit(self._compile, plan)
        pool.shutdown(wait=False)
        return _Compiling(plan, seconds)

    def _can_be_in_time(self, plan: Plan) -> bool:
        """Whether it may be ready before a search that has begun is over."""
        if not self._has_begun:
            return True
        missing = (stage for stage, dense in self._keys_of(plan) if (stage, dense) not in self._kernels)
        is_in_time = sum(stage.compile_seconds for stage in missing) < self.sweep_time(self._threads)
        self._has_passed_over |= not is_in_time
        return is_in_time

    def _compile(self, plan: Plan) -> float:
        """Returns the seconds that it took. It runs beside the search, so it must call no filter and no watcher."""
        started = processor_time()
        with suppress(Unsupported):  # its trial meets that again
            self.sieve_for(plan)
        return processor_time() - started

    def _wait_for(self, job: Future[float], deadline: float) -> bool:
        """Returns whether the job has ended."""
        while not job.done() and (left := deadline - time.perf_counter()) > 0:
            wait([job], min(left, PATIENCE))
            self._sweep.compilation.tick()
        return job.done()

    def _try(self, plan: Plan) -> None:
        try:
            sieve = self.sieve_for(plan)
        except Unsupported:  # rolled up, a number may have grown too wide
            return
        rates = self._measure(sieve)
        self.trials[plan] = rates.overall
        if rates.overall > LEAST_GAIN * self._plan_rates.overall:
            self.plan, self._plan_rates = plan, rates
        if rates.overall > LEAST_GAIN * self.rate:
            self.sieve, (self.rate, self.kernel_rate) = sieve, rates

    def _proposals(self) -> Iterator[Plan]:
        """Yield plans to try. Each changes the best plan so far, in the stage that takes the most time."""
        while plan := next((plan for plan in self._changes() if plan not in self.trials), None):
            self.trials[plan] = 0
            yield plan

    def _changes(self) -> Iterator[Plan]:
        tried = {stage for each in self.trials for stage in each}
        with_derived = (each for each in self._proposer.with_derived(self.plan) if not tried.issuperset(each))
        if not any(stage.is_early_test and not stage.derived for stage in tried):
            yield from islice(self._proposer.staged(self.plan), 1)
        if len(self.plan) == 1:
            yield from ((stage,) for stage in in_one_lane(self.plan[0]))
        if self._proposer.is_time_to_derive(len(self.trials)):
            yield from with_derived
        plan, shares = self.plan, self._time_shares()
        whole = self._sweep.compilation.vector and Stage(
            self._sweep.compilation.vector.verdict, Shape(native_lanes(), 1)
        )
        for position in sorted(range(len(plan)), key=shares.__getitem__, reverse=True):
            if shares[position] < WORTH_CHANGING:
                break
            current, later = plan[position], plan[position + 1 :]
            if current is GENERAL and whole and all(stage.is_early_test for stage in plan[:position]):
                current = whole
            for stage in self._proposer.in_place_of(current):
                if stage not in tried:
                    yield (*plan[:position], stage) if stage is GENERAL else (*plan[:position], stage, *later)
        yield from self._proposer.staged(plan)
        yield from with_derived

    def _time_shares(self) -> list[float]:
        if self.plan not in self._shares:
            beginnings = (self.sieve_for(self.plan[:end]) for end in range(1, len(self.plan)))
            times = [1 / self._measure(sieve).kernels for sieve in beginnings]
            ends = [0, *(each * self._plan_rates.kernels for each in times), 1]
            self._shares[self.plan] = [end - start for start, end in pairwise(ends)]
        return self._shares[self.plan]

    def sieve_for(self, plan: Plan) -> Sieve:
        keys = self._keys_of(plan)
        for stage, dense in keys:
            if (stage, dense) not in self._kernels:
                self._kernels[stage, dense] = self._kernel_for(stage, dense)
        return self._sweep.keep.sieve([self._kernels[key] for key in keys])

    def _keys_of(self, plan: Plan) -> list[tuple[Stage, bool]]:
        """Each stage, with whether its kernel is dense. The general tier's never is."""
        return [(stage, self.space.is_dense and at == 0 and stage.output is not None) for at, stage in enumerate(plan)]

    def _kernel_for(self, stage: Stage, dense: bool) -> MachineCode:
        if stage.output is None:
            general = DerivedKernel(stage.derived.blocks) if stage.derived else self._sweep.compilation.general
            assert general
            return general
        split = self._proposer.split(stage.output) if stage.splits_products else None
        return Kernel([split or stage.output], self._sweep.keep.bits, stage.shape, dense, for_scalars=[stage.output])

    def _measure(self, sieve: Sieve) -> Rates:
        return measured(self._sweep, sieve, self._plan_rates.kernels)


def measured(sweep: "Sweep", sieve: Sieve, likely_rate: float = 0) -> Rates:
    """The best of a few trials, each of about `TRIAL` seconds."""
    space, controls, count, rates = sweep.space, Controls(), max(64, int(likely_rate * TRIAL)), [0.0]
    while len(rates) < 3:
        count = min(count, space.size)
        # Seed 0 is often unlike the rest: it may even never end.
        first = 0 if space.is_taped else min(BLOCK, space.size - count)
        started = processor_time()
        part = space.sift(sieve, first, count, controls, False)
        elapsed = max(processor_time() - started, _SHORTEST_TRIAL)
        if elapsed < TRIAL / 4 and part.done == count < space.size:
            count *= 4
        else:
            rates += [part.done / elapsed] * (1 if elapsed < 10 * TRIAL else 2)
    share = part.undecided / part.done
    return Rates(1 / (1 / max(rates) + (share and share / sweep.python_rate)), max(rates))
