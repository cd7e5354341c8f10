"""The plans that a tuner tries: which stages a sieve has, in which tier, and in which shape."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

from reroll.codegen.body import Shape
from reroll.codegen.kernel import LARGEST_GROUP
from reroll.codegen.machine_code import native_lanes
from reroll.ir.front import Unsupported
from reroll.ir.node import Node, reachable
from reroll.ir.splitting import with_split_products
from reroll.search import staging
from reroll.search.compiling import FIRST_BUDGET, Compilation
from reroll.search.program import Program

LARGE = 600  # nodes; most of such a kernel is usually branches that few lanes take
LONG_UNROLL = 20_000  # requests for nodes; rounds that are written out can share their work
MAX_CHAINS = 4


class Stage(NamedTuple):
    output: Node | None  # None for the general tier
    shape: Shape
    splits_products: bool = False

    @property
    def is_early_test(self) -> bool:
        return self.output is not None and self.output.kind == "bool"


GENERAL = Stage(None, Shape(1, 1))
Plan = tuple[Stage, ...]


class Planner:
    """It proposes changes to a plan, the most promising first."""

    def __init__(self, compilation: Compilation, sample: int, general_cost: float) -> None:
        """Early tests are tried on `sample` points. The general tier's cost is in the units of `staging`."""
        self._compilation, self._sample, self._general_cost = compilation, sample, general_cost
        self.split = cache(with_split_products)
        self._retraced = cache(self._trace_again)

    @cached_property
    def _chains(self) -> list[staging.Chain]:
        compilation = self._compilation
        program, last_cost = compilation.vector, None
        if program is None:
            program, last_cost = compilation.prefix, self._general_cost
        return staging.chains(program, compilation.space, self._sample, last_cost)[:MAX_CHAINS] if program else []

    def staged(self, plan: Plan) -> Iterator[Plan]:
        """The plan with each promising chain of early tests in place of its own."""
        known = {stage.output: stage for stage in plan}
        last = [stage for stage in plan if not stage.is_early_test]
        for chain in self._chains:
            yield (*(known.get(test) or self._first_guess(test) for test in chain), *last)

    def _first_guess(self, output: Node) -> Stage:
        vectors = 4 if staging.cost(output) < 250 else 2
        return Stage(output, Shape(native_lanes(), vectors), self.split(output) is not None)

    def in_place_of(self, stage: Stage) -> Iterator[Stage]:
        if stage.output is None:
            return
        nodes, shape, lanes = reachable([stage.output]), stage.shape, native_lanes()
        loops = [node.detail for node in nodes if node.op == "loop"]
        nesting = max((loop.depth for loop in loops if not loop.lockstep), default=0)
        has_branches = not stage.is_early_test and (bool(loops) or len(nodes) > LARGE)
        if has_branches and nesting > 1:
            yield from self._for_diverging_lanes(stage)
        if shape == Shape(lanes, 1):
            yield self._first_guess(stage.output)
        if shape.lanes > 1 and self.split(stage.output):
            yield stage._replace(splits_products=not stage.splits_products)
        if 2 * shape.size <= LARGEST_GROUP and shape.vectors < 8:  # more at once hides the latency of each
            yield stage._replace(shape=shape._replace(vectors=2 * shape.vectors))
        if has_branches:
            yield stage._replace(shape=shape._replace(branches=not shape.branches))
        if shape.vectors > 1:
            yield stage._replace(shape=shape._replace(vectors=shape.vectors // 2))
        if any(map(_is_slow_in_lanes, nodes)):
            yield Stage(stage.output, Shape(1, 2))
        if has_branches:
            yield from self._for_diverging_lanes(stage)
        if not stage.is_early_test and loops and not nesting and (longer := self._retraced(unroll_budget=LONG_UNROLL)):
            yield Stage(longer.verdict, Shape(lanes, 1), self.split(longer.verdict) is not None)

    def _for_diverging_lanes(self, stage: Stage) -> Iterator[Stage]:
        """Lanes in nested loops spend most rounds waiting for each other. Branches skip what none of them needs."""
        compilation, lanes = self._compilation, native_lanes()
        assert compilation.vector
        if not compilation.space.is_taped and compilation.try_general():
            yield GENERAL
        yield Stage(
            compilation.vector.verdict, Shape(lanes, 2, True), self.split(compilation.vector.verdict) is not None
        )
        compact = self._retraced(is_compact=True) or compilation.vector
        for shape in (Shape(1, 1, branches=True), Shape(lanes, 1)):
            yield Stage(compact.verdict, shape)

    def _trace_again(self, **options: Any) -> Program | None:
        if self._compilation.space.is_taped:  # a tape is only as long as the first trace reads
            return None
        try:
            return self._compilation.trace(2 * FIRST_BUDGET, **options)
        except Unsupported:
            return None


def _is_slow_in_lanes(node: Node) -> bool:
    return node.op in ("loop", "load", "table", "div", "mod") or node.hi >= 2**64
