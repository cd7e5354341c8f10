"""Choosing the tiers, stages and vector shapes of a sieve: a cost model proposes, and short timed trials decide."""

import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from reroll.codegen.body import Shape
from reroll.codegen.kernel import BLOCK, Kernel
from reroll.codegen.machine_code import native_lanes
from reroll.codegen.sieve import Sieve
from reroll.ir.front import Unsupported
from reroll.ir.node import Node, reachable
from reroll.search import staging
from reroll.search.compiling import FIRST_BUDGET, Compilation
from reroll.search.program import Program, Tier
from reroll.search.spaces import Controls

WORTH_TUNING = 0.25  # seconds of sweep
TUNING_SHARE = 0.3  # of the sweep's time, at most
START_WITHIN = 1.9  # seconds from the start of compiling, after which no trial begins before the search has
LONGEST_TUNING = 10.0
TRIAL = 0.003  # seconds
LARGE = 600  # nodes; most of such a kernel is usually branches that few lanes take


class Stage(NamedTuple):
    output: Node | None  # None for the general tier
    shape: Shape


GENERAL = Stage(None, Shape(1, 1))
Plan = tuple[Stage, ...]


class Tuner:
    def __init__(
        self, compilation: Compilation, points: int, seconds: float, python_rate: Callable[[], float], started: float
    ) -> None:
        """The sweep has that many points, and ends after `seconds` at the latest. Compiling began at `started`."""
        self.compilation, self.space = compilation, compilation.space
        self._points, self._seconds, self._python_rate, self._started = points, seconds, python_rate, started
        self.controls, self.spent = Controls(), 0.0
        self._kernels: dict[tuple[Stage, bool], Any] = {}
        self.plan: Plan = (GENERAL,) * bool(compilation.general)
        if compilation.vector:
            self.plan = (Stage(compilation.vector.verdict, Shape(native_lanes(), 1)), *self.plan)
            self._kernels[self.plan[0], self.space.is_dense] = compilation.first_kernel
        self.sieve = self.sieve_for(self.plan)
        self.rate = self.kernel_rate = 0.0  # points a second on one thread: with what Python decides, and without
        self.rate, self.kernel_rate = self._measure(self.sieve)
        self.trials = {self.plan: self.rate}
        self.pending: Iterator[Plan] | None = self._proposals()

    @property
    def tiers(self) -> set[Tier]:
        return {Tier.GENERAL if stage is GENERAL else Tier.VECTOR for stage in self.plan}

    def sweep_time(self, threads: int) -> float:
        return min(self._points / self.rate / threads, self._seconds)

    def is_worth_more(self, threads: int) -> bool:
        seconds = self.sweep_time(threads)
        has_time = seconds >= WORTH_TUNING and self.spent < min(TUNING_SHARE * seconds, LONGEST_TUNING)
        return has_time and self.pending is not None

    def tune(self, threads: int, longest: float | None = None) -> None:
        """For at most about that many seconds. By default it stops when the search should begin."""
        deadline = self._started + START_WITHIN if longest is None else time.perf_counter() + longest
        while self.pending and self.is_worth_more(threads) and (started := time.perf_counter()) < deadline:
            self.compilation.tick()
            if (plan := next(self.pending, None)) is None:
                self.pending = None
            elif plan not in self.trials:
                self._try(plan)
            self.spent += time.perf_counter() - started

    def _try(self, plan: Plan) -> None:
        try:
            sieve = self.sieve_for(plan)
        except Unsupported:  # rolled up, a number may have grown too wide
            return
        rate, kernel_rate = self._measure(sieve)
        self.trials[plan] = rate
        if rate > 1.02 * self.rate:
            self.plan, self.sieve, self.rate, self.kernel_rate = plan, sieve, rate, kernel_rate

    def _proposals(self) -> Iterator[Plan]:
        """The most promising first. Each builds on the best so far."""
        if self.compilation.vector:
            yield from self._for_vectors(self.compilation.vector)
        elif prefix := self.compilation.prefix:
            chains = self.chains(prefix, staging.COST_A_SECOND / self.kernel_rate)
            yield from (self._staged(chain, (GENERAL,)) for chain in chains[:2])
            yield from self._first_shapes()
            yield from (self._staged(chain, (GENERAL,)) for chain in chains[2:4])
            yield from self._other_shapes()

    def _for_vectors(self, program: Program) -> Iterator[Plan]:
        lanes, whole, chains = native_lanes(), self.plan, self.chains(program)
        nodes = reachable([program.verdict])
        nesting = max((node.loop.depth for node in nodes if node.loop and not node.loop.lockstep), default=0)
        is_irregular = any(node.op in ("loop", "load", "table", "div", "mod") or node.hi >= 2**64 for node in nodes)

        def ending_with(*stages: Stage) -> Plan:
            early = [stage for stage in self.plan if stage.output and stage.output.kind == "bool"]
            return (*early, *stages)

        def for_diverging_lanes() -> Iterator[Plan]:
            """Lanes in nested loops spend most rounds waiting for each other. One lane with branches does not."""
            if not self.space.is_taped and self.compilation.try_general():
                yield ending_with(GENERAL)
            compact = self.retraced(is_compact=True) or program
            for shape in (Shape(1, 1, branches=True), Shape(lanes, 1), Shape(lanes, 2)):
                yield ending_with(Stage(compact.verdict, shape), *whole[1:])

        yield from (self._staged(chain, whole) for chain in chains[:1])
        if nesting > 1:
            yield from for_diverging_lanes()
        yield from self._first_shapes()
        if any(node.op == "loop" for node in nodes) and self.plan[-1] is not GENERAL:  # it skips what no lane needs
            yield from self._reshaped(
                len(self.plan) - 1, Shape(lanes, 1, branches=True), Shape(lanes, 2, branches=True)
            )
        if is_irregular and self.plan[-1] is not GENERAL:
            yield from self._reshaped(len(self.plan) - 1, Shape(1, 1), Shape(1, 2), Shape(1, 4))
        yield from (self._staged(chain, self.plan[-len(whole) :]) for chain in chains[1:4])
        if nesting == 1 or (not nesting and len(nodes) > LARGE):
            yield from for_diverging_lanes()
        yield from self._other_shapes()

    def _staged(self, chain: staging.Chain, last: Plan) -> Plan:
        first = self.plan[0]
        best = first.shape if first.output and first.output.kind == "bool" else None
        stages = (Stage(node, best or Shape(native_lanes(), 4 if staging.cost(node) < 250 else 2)) for node in chain)
        return (*stages, *last)

    def _reshaped(self, position: int, *shapes: Shape) -> Iterator[Plan]:
        for shape in shapes if self.plan[position] is not GENERAL else ():
            yield (*self.plan[:position], self.plan[position]._replace(shape=shape), *self.plan[position + 1 :])

    def _first_shapes(self) -> Iterator[Plan]:
        lanes = native_lanes()
        yield from self._reshaped(0, Shape(lanes, 2), Shape(lanes, 4))
        if self.plan[0].shape == Shape(lanes, 4) and lanes < 16:  # still gaining, so latency is what holds it back
            yield from self._reshaped(0, Shape(lanes, 8))

    def _other_shapes(self) -> Iterator[Plan]:
        lanes = native_lanes()
        for position in range(len(self.plan)):
            yield from self._reshaped(position, Shape(lanes, 2), Shape(lanes, 4), Shape(lanes, 1), Shape(1, 2))

    def retraced(self, **options: Any) -> Program | None:
        try:  # a tape is only as long as the first trace reads
            return None if self.space.is_taped else self.compilation.trace(2 * FIRST_BUDGET, **options)
        except Unsupported:
            return None

    def chains(self, program: Program, last_cost: float | None = None) -> list[staging.Chain]:
        return staging.chains(program, self.space, int(min(2 * BLOCK, 256 + self.kernel_rate * TRIAL / 16)), last_cost)

    def sieve_for(self, plan: Plan) -> Sieve:
        keys = [(stage, self.space.is_dense and position == 0) for position, stage in enumerate(plan)]
        for stage, dense in keys:
            if (stage, dense) not in self._kernels:
                kernel = Kernel([stage.output], 8, stage.shape, dense) if stage.output else self.compilation.general
                self._kernels[stage, dense] = kernel
        return Sieve([self._kernels[key] for key in keys])

    def _measure(self, sieve: Sieve) -> tuple[float, float]:
        """The best rate of a few trials, each of about `TRIAL` seconds: with what Python decides, and without."""
        count, rates = max(64, int(self.kernel_rate * TRIAL)), [0.0]
        while len(rates) < 3:
            count = min(count, self.space.size)
            started = time.perf_counter()
            part = self.space.sift(sieve, 0, count, self.controls, False)
            elapsed = time.perf_counter() - started
            if elapsed < TRIAL / 4 and part.done == count < self.space.size:
                count *= 4
            else:
                rates += [part.done / elapsed] * (1 if elapsed < 10 * TRIAL else 2)
        share = 0 if self.compilation.wanted.outline else sum(record & 1 for record in part.listed) / part.done
        return 1 / (1 / max(rates) + (share and share / self._python_rate())), max(rates)
