"""Ideas for making a plan faster, each with the share of the time that it is expected to save.

An idea is either a `Change`, which is a plan to try, or a `Study`: an analysis that takes time itself, and after which
there are further ideas. The tuner follows the idea that promises most for its time, and then asks for them afresh.

The savings are averages over the benchmarks' filters, in which an idea that fails counts as nothing. They decide only
the order of the trials, and which of them a short search can afford. A timed trial decides whether a plan is used.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import takewhile
from typing import NamedTuple

from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.kernel import MAX_GROUP_LANES
from reroll.compiler.backend.machine_code import native_lanes
from reroll.compiler.errors import Unsupported
from reroll.compiler.ir.blocks import Question
from reroll.compiler.ir.node import Loop, Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.passes import staging
from reroll.compiler.passes.split_products import with_split_products
from reroll.compiler.pipeline import BUDGET
from reroll.compiler.vectorise.strategy import COMPACT, UNROLLED, Strategy
from reroll.sweep import stage_costs
from reroll.sweep.compiling import FIRST_BUDGET, Compilation
from reroll.sweep.derived import Derived, Deriver
from reroll.sweep.plans import GENERAL, LANE_NODES_A_SECOND, Plan, Stage
from reroll.sweep.program import Program

# The expected savings, as shares of the time of the stages that an idea concerns.
HUGE_SAVING, LARGE_SAVING, FAIR_SAVING, SMALL_SAVING, SLIGHT_SAVING = 0.9, 0.45, 0.25, 0.1, 0.04
UNEVEN_DISCOUNT = 0.3  # on a new shape for lanes that wait for each other, since no shape cures that

LARGE = 600  # nodes; most of such a kernel is usually branches that few lanes take
HUGE = 1500  # nodes; one vector of such a kernel already fills the registers, and a second seldom gains
CHEAP = 250  # in the units of `stage_costs`; so short a stage needs four vectors to hide their latency
MAX_VECTORS = 8
MANY_LOOKUPS = 0.08  # of the nodes; vectors do each lane by lane, which then costs more than they gain on the rest
MOSTLY_LIBRARY = 0.5  # of a filter's cost; sparing that much gains more than any other idea is likely to
MAX_CHAINS = 4  # of early tests; the cost model is seldom so wrong that a later one wins
MAX_BEGINNINGS = 2  # questions that are studied alone, and tests that are tried for each; more seldom gain
BEGINNING_SECONDS = 0.15  # to make the first rounds of loops, and to cut and sample their tests, as measured
MAX_UNROLLED = 80_000  # nodes, before the rounds share any
WORTH_UNROLLING = 0.7  # of those nodes may be left once the rounds share their work
# Nodes a second, as measured on the benchmarks: for unrolling loops, and for cutting one early test from a graph.
UNROLLED_A_SECOND, STAGED_A_SECOND = 20_000, 65_000
WITH_MACHINE_CODE = 1.25  # times: what making a general kernel takes, over what its analysis alone does


class Change(NamedTuple):
    saving: float  # the expected share of the present plan's time
    plan: Plan


class Study(NamedTuple):
    saving: float  # that the best idea which it leads to is expected to bring
    seconds: float  # about how long it takes, with the compiling of that idea
    run: Callable[[], object]


Idea = Change | Study


class Proposer:
    """It keeps the results of the studies, and so never offers one twice."""

    def __init__(self, compilation: Compilation, deriver: Deriver, sample: int, general_cost: float) -> None:
        """Early tests are tried on `sample` points. The general tier's cost is in the units of `stage_costs`."""
        self._compilation, self._deriver = compilation, deriver
        self._sample, self._general_cost = sample, general_cost
        self.split = cache(with_split_products)
        # The results of the studies. None, or a missing key, means that the study has not been made.
        self._chains: list[stage_costs.Chain] | None = None
        self._derived: list[Derived] | None = None
        self._in_lanes: dict[Derived, Node | None] = {}
        self._beginnings: dict[Question | None, list[Stage]] = {}
        self._beginning_has_totals = False
        self._retraced: dict[Strategy, Program | None] = {}

    def ideas(self, plan: Plan, shares: Sequence[float], speedup: float) -> Iterator[Idea]:
        """All the ideas for this plan, tried or not.

        `shares` says how its time is divided among its stages. It is `speedup` times as fast as the first plan.
        """
        yield from self._with_early_tests(plan)
        yield from self._with_derived(plan, shares, speedup)
        yield from self._with_beginnings(plan, speedup)
        yield from _rearranged(plan, shares)
        for position, share in enumerate(shares):
            yield from (_scaled(idea, share) for idea in self._in_place_of(plan, position))

    # What kind of filter it is

    @cached_property
    def _usual_nodes(self) -> list[Node]:
        vector = self._compilation.vector
        return reachable([staging.without_rare_loops(vector.graph, vector.passes)]) if vector else []

    @cached_property
    def _suits_lanes(self) -> bool:
        """Whether lanes take the whole filter, and seldom wait for each other."""
        return self._compilation.vector is not None and all(loop.lockstep for loop in _loops(self._usual_nodes))

    @cached_property
    def _suits_estimates(self) -> bool:
        """Whether the C library takes most of the filter's time, in calls that an early test can do without."""
        vector = self._compilation.vector
        return vector is not None and stage_costs.library_share(vector.verdict) > MOSTLY_LIBRARY

    # Early tests, which are cut from the graph

    def _with_early_tests(self, plan: Plan) -> Iterator[Idea]:
        """The plan with each promising chain of early tests in place of its own."""
        compilation = self._compilation
        program = compilation.vector or compilation.prefix
        if program is None or compilation.keep.key:  # a tally rules nothing out early
            return
        # Any other early test already spares most points the whole filter.
        is_first = not any(stage.is_early_test for stage in plan)
        if self._chains is None:
            seconds = self._seconds_for_chains(program)
            saving = SMALL_SAVING if not is_first else LARGE_SAVING if self._suits_lanes else FAIR_SAVING
            yield Study(HUGE_SAVING if self._suits_estimates else saving, seconds, partial(self._find_chains, program))
            return
        known = {stage.output: stage for stage in plan}
        rest = [stage for stage in plan if stage.derived or not stage.is_early_test]
        if self._suits_estimates and self._chains:  # a derived stage would make the calls that this chain spares
            stages = (known.get(test) or self._first_guess(test) for test in self._chains[0])
            yield Change(HUGE_SAVING, (*stages, *(stage for stage in plan if not stage.is_early_test)))
        for rank, chain in enumerate(self._chains):
            saving = SMALL_SAVING if rank else LARGE_SAVING if is_first else FAIR_SAVING
            tests = chain[:1] if rest[0].derived else chain  # a derived stage does the work of the later ones
            yield Change(saving, (*(known.get(test) or self._first_guess(test) for test in tests), *rest))

    def _seconds_for_chains(self, program: Program) -> float:
        """Each cut is a walk through the graph, and the test that is then compiled has about half of its nodes."""
        nodes = len(reachable([program.passes]))
        cuts = min(len(staging.cuts(program.passes)), stage_costs.MAX_CUTS)
        return cuts * nodes / STAGED_A_SECOND + min(nodes, stage_costs.MAX_STAGE_NODES) / 2 / LANE_NODES_A_SECOND

    def _find_chains(self, program: Program) -> None:
        last_cost = None if self._compilation.vector else self._general_cost
        self._chains = stage_costs.chains(program, self._compilation.space, self._sample, last_cost)[:MAX_CHAINS]

    # Derived stages, which are slices of the blocks

    def _with_derived(self, plan: Plan, shares: Sequence[float], speedup: float) -> Iterator[Idea]:
        """The plan with each derived stage, in each tier that may suit it."""
        if not self._deriver.is_allowed:
            return
        if self._derived is None:
            yield Study(self._saving_of_deriving(), self._deriver.seconds_to_derive, self._derive)
            return
        for derived in self._derived:
            at = len(list(takewhile(partial(_goes_before, derived), plan)))
            before, after = plan[:at], [stage for stage in plan[at:] if stage.derived is not derived]
            share = sum(shares[at:])  # a stage can save only the time of those after it
            if derived.stops_early or not self._suits_lanes:
                stage = Stage(None, Shape(1, 1), derived=derived)
                yield Change(share * self._saving_in_general_tier(derived), (*before, stage, *after))
            if derived not in self._in_lanes:
                seconds = self._deriver.seconds_for_lanes(derived)
                yield Study(share * self._saving_of_vectorising(derived), seconds, partial(self._vectorise, derived))
            elif test := self._in_lanes[derived]:
                stage = self._first_guess(test)._replace(derived=derived)
                yield Change(share * self._saving_in_lanes(derived, test, speedup), (*before, stage, *after))

    def _derive(self) -> None:
        self._derived = self._deriver.stages()

    def _vectorise(self, derived: Derived) -> None:
        self._in_lanes[derived] = self._deriver.in_lanes(derived)

    def _saving_of_deriving(self) -> float:
        """Exits gain most where seeds differ in their work. A short straight graph has early tests of its own."""
        if not self._suits_lanes:
            return LARGE_SAVING
        if len(self._usual_nodes) > LARGE:
            return LARGE_SAVING
        return FAIR_SAVING if _loops(self._usual_nodes) else SLIGHT_SAVING

    def _saving_in_general_tier(self, derived: Derived) -> float:
        if derived.is_opening:
            return max(HUGE_SAVING * (1 - derived.share), SMALL_SAVING)
        if self._suits_lanes:  # one seed at a time must then beat several at once
            return SMALL_SAVING
        if derived.stops_early:
            return FAIR_SAVING if derived.question else LARGE_SAVING
        if self._compilation.vector:  # leaving uneven lanes may gain by itself, and most if no later stage is needed
            return SMALL_SAVING if derived.question else FAIR_SAVING
        return max(LARGE_SAVING * (1 - derived.share), SLIGHT_SAVING)

    def _saving_of_vectorising(self, derived: Derived) -> float:
        if self._compilation.vector is None:  # what keeps lanes from the whole filter is usually in its slices too
            return SMALL_SAVING
        # The graph for one question often folds to far less than its slice suggests.
        return max(HUGE_SAVING * (1 - derived.share), FAIR_SAVING if derived.question else SMALL_SAVING)

    def _saving_in_lanes(self, derived: Derived, test: Node, speedup: float) -> float:
        vector = self._compilation.vector
        if vector is None:
            return FAIR_SAVING
        share = speedup * stage_costs.cost(test) / stage_costs.cost(vector.verdict)  # of the present plan's time
        least = FAIR_SAVING if derived.stops_early else SLIGHT_SAVING  # the cost does not show that its loops end early
        return max(HUGE_SAVING * (1 - share), least)

    # The first rounds of loops, in lanes

    def _with_beginnings(self, plan: Plan, speedup: float) -> Iterator[Idea]:
        """The plan behind a test of the first rounds of its loops, if lanes wait for each other in the whole loops.

        The slice for all questions is studied first. No test can be cut before a loop with a running total, whose range
        rests on a limit to its rounds. So if that slice has one and gives nothing, each question is studied alone.
        """
        if not self._derived or self._compilation.vector is None or self._suits_lanes:
            return
        questions: list[Question | None] = [None]
        if self._beginnings.get(None) == [] and self._beginning_has_totals:
            questions += self._deriver.questions_for_lanes[:MAX_BEGINNINGS]
        for question in questions:
            if question not in self._beginnings:
                study = partial(self._find_beginning, question, self._general_cost / speedup)
                yield Study(FAIR_SAVING, self._deriver.seconds_to_analyse + BEGINNING_SECONDS, study)
            for rank, stage in enumerate(self._beginnings.get(question, ())):
                rest = (each for each in plan if each.derived is not stage.derived)
                yield Change(SMALL_SAVING if rank else LARGE_SAVING, (stage, *rest))

    def _find_beginning(self, question: Question | None, plan_cost: float) -> None:
        self._beginnings[question] = []
        if found := self._deriver.beginning(question):
            derived, program = found
            chains = stage_costs.chains(program, self._compilation.space, self._sample, plan_cost)
            self._beginning_has_totals |= any(loop.totals for loop in _loops(reachable([program.passes])))
            tests = [chain[0] for chain in chains[:MAX_BEGINNINGS]]
            self._beginnings[question] = [self._first_guess(test)._replace(derived=derived) for test in tests]

    # Other forms of one stage

    def _in_place_of(self, plan: Plan, position: int) -> Iterator[Idea]:
        """Ideas for one stage, with their savings as shares of that stage's time."""
        stage, before, after = plan[position], plan[:position], plan[position + 1 :]
        vector, discount = self._compilation.vector, 1.0
        if stage is GENERAL and vector and all(each.is_early_test for each in before):
            # The general tier has beaten the plainest lanes, and better ones may still win.
            stage, discount = Stage(vector.verdict, Shape(native_lanes(), 1)), UNEVEN_DISCOUNT
        if stage.output is None:
            return

        def change(saving: float, other: Stage) -> Change:
            return Change(saving, (*before, other) if other is GENERAL else (*before, other, *after))

        nodes = reachable([stage.output])
        has_branches = not stage.is_early_test and (bool(_loops(nodes)) or len(nodes) > LARGE)
        is_uneven = not stage.is_early_test and not self._suits_lanes
        if is_uneven and stage.shape.lanes > 1:
            discount = UNEVEN_DISCOUNT
        for saving, other in self._reshaped(stage, nodes, has_branches):
            yield change(saving * discount, other._replace(derived=stage.derived))
        if vector and not stage.is_early_test:
            yield from self._in_general_tier(nodes, has_branches, change)
        if has_branches and vector and not self._compilation.space.fits_its_traces:
            yield from self._unrolled(nodes, change)
            yield from self._compact(vector, change)

    def _first_guess(self, output: Node) -> Stage:
        """The stage in the shape that most often wins for its size."""
        vectors = 4 if stage_costs.cost(output) < CHEAP else 2 if len(reachable([output])) < HUGE else 1
        return Stage(output, Shape(native_lanes(), vectors), self.split(output) is not None)

    def _reshaped(self, stage: Stage, nodes: list[Node], has_branches: bool) -> Iterator[tuple[float, Stage]]:
        """The same graph in other shapes, each after its expected saving."""
        assert stage.output
        shape, lanes = stage.shape, native_lanes()
        is_small = len(nodes) < LARGE
        can_double = 2 * shape.size <= MAX_GROUP_LANES and shape.vectors < MAX_VECTORS
        has_loops_or_arrays = any(node.op in (Op.LOOP, Op.ARRAY) for node in nodes)
        lookups = sum(node.op in (Op.TABLE, Op.LOAD, Op.LIBM) and not node.uniform for node in nodes)
        if shape.lanes > 1 and lookups > MANY_LOOKUPS * len(nodes):
            yield LARGE_SAVING, Stage(stage.output, Shape(1, 1))
        if shape == Shape(lanes, 1):
            yield FAIR_SAVING if is_small or self.split(stage.output) else SMALL_SAVING, self._first_guess(stage.output)
        if shape.lanes > 1 and not (shape.branches or shape.scalars or has_loops_or_arrays):  # scalar units are idle
            vectors = 2 if len(nodes) < LARGE / 3 else 1
            yield SMALL_SAVING if is_small else SLIGHT_SAVING, stage._replace(shape=Shape(lanes, vectors, scalars=4))
        if shape.scalars == 4 and can_double:
            yield SMALL_SAVING, stage._replace(shape=Shape(lanes, 2 * shape.vectors, scalars=8))
        if shape.lanes > 1 and self.split(stage.output):
            yield SLIGHT_SAVING, stage._replace(splits_products=not stage.splits_products)
        if can_double:  # more at once hides the latency of each
            saving = SMALL_SAVING if is_small or shape.lanes == 1 else SLIGHT_SAVING
            yield saving, stage._replace(shape=shape._replace(vectors=2 * shape.vectors))
        if has_branches and not shape.scalars:
            yield SLIGHT_SAVING, stage._replace(shape=shape._replace(branches=not shape.branches))
        if shape.vectors > 1:
            yield SLIGHT_SAVING, stage._replace(shape=shape._replace(vectors=shape.vectors // 2))
        if any(map(_is_slow_in_lanes, nodes)):
            yield SLIGHT_SAVING, Stage(stage.output, Shape(1, 2))
        if shape.lanes == 1:  # one lane may have won before the better vector shapes had their turn
            yield SMALL_SAVING, self._first_guess(stage.output)

    def _in_general_tier(
        self, nodes: list[Node], has_branches: bool, change: Callable[[float, Stage], Change]
    ) -> Iterator[Idea]:
        """The general kernel in place of lanes."""
        compilation = self._compilation
        if compilation.space.fits_its_traces:
            return
        if any(loop.depth > 1 and not loop.lockstep for loop in _loops(nodes)):
            saving = HUGE_SAVING  # lanes in nested loops mostly wait for each other
        elif any(node.op == Op.LIBM and not node.uniform for node in nodes):
            saving = FAIR_SAVING  # lanes make such a call one by one, and also on the paths that they do not take
        elif has_branches:
            saving = SMALL_SAVING if self._suits_lanes else FAIR_SAVING
        else:
            saving = SLIGHT_SAVING
        if compilation.general:
            yield change(saving, GENERAL)
        elif not compilation.has_tried_general and saving > SLIGHT_SAVING:
            yield Study(saving, WITH_MACHINE_CODE * self._deriver.seconds_to_analyse, compilation.try_general)

    def _unrolled(self, nodes: list[Node], change: Callable[[float, Stage], Change]) -> Iterator[Idea]:
        """The filter with its loops unrolled. Rounds can then share work, as those over neighbouring chunks do."""
        size = _unrolled_size(nodes)
        if not _loops(nodes) or size > MAX_UNROLLED:
            return
        if UNROLLED not in self._retraced:
            seconds = size / UNROLLED_A_SECOND + 2 * self._compilation.first_seconds
            yield Study(LARGE_SAVING, seconds, partial(self._retrace, BUDGET, UNROLLED))
        elif (longer := self._retraced[UNROLLED]) and (
            left := len(reachable([longer.verdict])) / size
        ) < WORTH_UNROLLING:
            stage = Stage(longer.verdict, Shape(native_lanes(), 1), self.split(longer.verdict) is not None)
            yield change(min(1 - left, LARGE_SAVING), stage)

    def _compact(self, vector: Program, change: Callable[[float, Stage], Change]) -> Iterator[Idea]:
        """The filter with all its loops rolled, so that branches can skip what no lane needs."""
        if COMPACT not in self._retraced:
            yield Study(
                SLIGHT_SAVING, 2 * self._compilation.first_seconds, partial(self._retrace, 2 * FIRST_BUDGET, COMPACT)
            )
            return
        compact = self._retraced[COMPACT] or vector
        for shape in (Shape(1, 1, branches=True), Shape(native_lanes(), 1)):
            yield change(SLIGHT_SAVING, Stage(compact.verdict, shape))

    def _retrace(self, budget: int, strategy: Strategy) -> None:
        try:
            self._retraced[strategy] = self._compilation.trace(budget, strategy)
        except Unsupported:
            self._retraced[strategy] = None


def _rearranged(plan: Plan, shares: Sequence[float]) -> Iterator[Change]:
    """The plan without each early test, and with neighbouring derived ones swapped.

    A stage that won its trial may have become useless beside a later arrival.
    """
    tests = sum(stage.is_early_test for stage in plan)
    for at in range(tests if tests > 1 else 0):
        yield Change(FAIR_SAVING * shares[at], (*plan[:at], *plan[at + 1 :]))
    for at in range(tests - 1):
        if plan[at].derived or plan[at + 1].derived:  # a chain that is cut from one graph has its own order
            yield Change(SMALL_SAVING * shares[at], (*plan[:at], plan[at + 1], plan[at], *plan[at + 2 :]))


def _scaled(idea: Idea, share: float) -> Idea:
    return idea._replace(saving=idea.saving * share)


def _goes_before(derived: Derived, stage: Stage) -> bool:
    """Whether the stage is likely to cost less than the derived one."""
    if stage.derived:
        return stage.derived is not derived and stage.derived.share <= derived.share
    return stage.is_early_test and stage.output is not None and len(reachable([stage.output])) <= LARGE


def _loops(nodes: list[Node]) -> list[Loop]:
    return [node.detail for node in nodes if node.op == Op.LOOP]


def _unrolled_size(nodes: list[Node]) -> float:
    """How many nodes there would be with each loop unrolled. It is infinite if a loop has no counter."""
    counters = (node for node in reversed(nodes) if node.op == Op.PHI and node.uniform)
    rounds = {node.loop: node.hi + 1 for node in counters}

    def times(loop: Loop | None) -> float:
        return rounds.get(loop, math.inf) * times(loop.parent) if loop else 1

    return sum(times(node.loop) for node in nodes)


def _is_slow_in_lanes(node: Node) -> bool:
    return node.op in (Op.LOOP, Op.LOAD, Op.TABLE, Op.DIV, Op.MOD) or node.hi >= 2**64
