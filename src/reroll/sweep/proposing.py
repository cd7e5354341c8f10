"""The ideas for making a plan faster (see `ideas`). The tuner follows one, and then asks for them all afresh.

A plan is some early tests, which only rule points out, and then the whole filter. There are three kinds of early test:

- A cut is the filter's graph as far as some draw, with the best assumed of all later draws. A chain is up to three
  cuts, from the loosest to the strictest. `stage_costs` picks the chains.
- A derived stage is a slice of the filter's blocks (see `derived`). It may run in either tier.
- A beginning is a cut from the first rounds of a slice's loops, which lanes go through in step.

`Proposer.ideas` has five sources. For the plan (cut, whole), they might offer:

    _with_early_tests   (other cut, stricter cut, whole)
    _with_derived       (cut, derived, whole)
    _with_beginnings    (beginning, cut, whole)
    _rearranged         nothing yet, but from (cut, derived, whole) it would offer (derived, whole) and others
    _in_place_of        (cut in another shape, whole), or (cut, GENERAL)

Lanes are uneven if the graph has a loop whose number of rounds depends on the seed, as `while hp > 0` has and `for _ in
range(6)` has not. All lanes then wait for the slowest, which favours the general tier.

To add a kind of idea, yield it from `Proposer.ideas`, or from `_in_place_of` if it concerns one stage. `ideas` runs
after every trial, so put any slow work in a `Study`. Its `run` must record a result even if it fails, or it would be
offered for ever. A new field of `Stage` must also be handled in `Tuner._kernel_for` and `Stage.compile_seconds`, and
described in `report`.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import takewhile

from reroll.compiler.backend.body import Shape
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
from reroll.sweep.ideas import FAIR_SAVING, HUGE_SAVING, LARGE_SAVING, SLIGHT_SAVING, SMALL_SAVING, Change, Idea, Study
from reroll.sweep.plans import GENERAL, LANE_NODES_A_SECOND, Plan, Stage
from reroll.sweep.program import Program
from reroll.sweep.shapes import LARGE_GRAPH_NODES, first_guess, other_shapes

UNEVEN_DISCOUNT = 0.3  # multiplies a new shape's saving if lanes wait for each other, since no shape cures that
# If the C library takes more than this share of a filter's cost, sparing it is likely to be the best idea.
MOSTLY_LIBRARY = 0.5
MAX_CHAINS = 4  # the best chains that are offered; the cost model is seldom so wrong that a later one wins
MAX_BEGINNINGS = 2  # questions that are studied alone, and tests that are tried for each; more seldom gain
BEGINNING_SECONDS = 0.15  # to make the first rounds of loops, and to cut and sample their tests, as measured
MAX_UNROLLED_NODES = 80_000  # counted before the rounds share any; unrolling more would take over four seconds
WORTH_UNROLLING = 0.7  # unrolling is tried if at most this share of those nodes is left once the rounds share work
# Nodes a second, as measured on the benchmarks.
UNROLLED_A_SECOND = 20_000  # for unrolling loops
STAGED_A_SECOND = 65_000  # for cutting one early test from a graph
WITH_MACHINE_CODE = 1.25  # making a general kernel takes this many times as long as its analysis alone

Replacement = Callable[[float, Stage], Change]  # takes a saving and a stage, and puts that stage in place of another


class Proposer:
    """The source of one sweep's ideas. It keeps the results of the studies, and so never offers one twice."""

    def __init__(self, compilation: Compilation, deriver: Deriver, sample: int, general_cost: float) -> None:
        """`sample` is the number of points on which each cut's pass rate is measured.

        `general_cost` is what the general tier costs for one point, in the units of `stage_costs`.
        """
        self._compilation = compilation
        self._deriver = deriver
        self._sample = sample
        self._general_cost = general_cost
        self.split = cache(with_split_products)  # gives a graph's form with split products, or None if it has none
        # The results of the studies. A list is None, and a key is missing, until its study has been made. A value of
        # None in a dict means that the study failed.
        self._chains: list[stage_costs.Chain] | None = None
        self._derived_stages: list[Derived] | None = None
        self._derived_graphs: dict[Derived, Node | None] = {}  # each derived stage in the vector tier
        self._beginnings: dict[Question | None, list[Stage]] = {}  # by their question, or under None for all questions
        self._beginning_has_totals = False  # one of their graphs has a loop with a running total
        self._retraced: dict[Strategy, Program | None] = {}  # the whole filter, vectorised by another strategy

    def ideas(self, plan: Plan, shares: Sequence[float], speedup: float) -> Iterator[Idea]:
        """Yield all the ideas for this plan, tried or not, with their savings as shares of the whole plan's time.

        `shares` has each stage's share of that time. The plan is `speedup` times as fast as the first plan.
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
        """The filter's graph without its rare loops, such as a rejected draw's retry. Empty if there is no graph."""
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
        """Yield the study that finds chains, or after it the plan with each chain in place of its own cuts."""
        compilation = self._compilation
        program = compilation.vector or compilation.prefix
        if program is None or compilation.keep.key:  # a tally rules nothing out early
            return
        # An early test in the plan already spares most points the whole filter, so a chain then has less to gain.
        has_early_test = any(stage.is_early_test for stage in plan)
        if self._chains is None:
            saving = self._saving_of_finding_chains(has_early_test)
            yield Study(saving, self._seconds_for_chains(program), partial(self._find_chains, program))
            return

        present = {stage.output: stage for stage in plan}

        def stages_for(chain: stage_costs.Chain) -> list[Stage]:
            """A cut that is in the plan already keeps the shape to which it has been tuned."""
            return [present.get(cut) or self._first_guess(cut) for cut in chain]

        if self._suits_estimates and self._chains:
            # Drop the derived stages too, since they would make the calls that this chain spares.
            whole_filter = [stage for stage in plan if not stage.is_early_test]
            yield Change(HUGE_SAVING, (*stages_for(self._chains[0]), *whole_filter))
        without_cuts = [stage for stage in plan if stage.derived or not stage.is_early_test]
        saving_of_best = FAIR_SAVING if has_early_test else LARGE_SAVING
        for rank, chain in enumerate(self._chains):
            saving = saving_of_best if rank == 0 else SMALL_SAVING
            cuts = chain[:1] if without_cuts[0].derived else chain  # a derived stage does the work of the later cuts
            yield Change(saving, (*stages_for(cuts), *without_cuts))

    def _saving_of_finding_chains(self, has_early_test: bool) -> float:
        if self._suits_estimates:
            return HUGE_SAVING
        if has_early_test:
            return SMALL_SAVING
        return LARGE_SAVING if self._suits_lanes else FAIR_SAVING

    def _seconds_for_chains(self, program: Program) -> float:
        """About how long `_find_chains` and the compiling of one cut will take.

        Each cut is a walk through the graph, and the one that is then compiled has about half of the graph's nodes.
        """
        nodes = len(reachable([program.passes]))
        cuts = min(len(staging.cuts(program.passes)), stage_costs.MAX_CUTS)
        return cuts * nodes / STAGED_A_SECOND + min(nodes, stage_costs.MAX_STAGE_NODES) / 2 / LANE_NODES_A_SECOND

    def _find_chains(self, program: Program) -> None:
        # With only a prefix, the last stage is the general kernel, whose cost the graph does not show.
        last_cost = None if self._compilation.vector else self._general_cost
        self._chains = stage_costs.chains(program, self._compilation.space, self._sample, last_cost)[:MAX_CHAINS]

    # Derived stages, which are slices of the blocks

    def _with_derived(self, plan: Plan, shares: Sequence[float], speedup: float) -> Iterator[Idea]:
        """Yield the study that derives stages, or after it the plan with each of them, in each tier that may suit it.

        A derived stage has a `share`, which is its cost over the whole filter's. If it ruled out every point it would
        save `1 - share`, so the `_saving` methods below scale a grade by that. They also give it a floor, because the
        share is only an estimate.
        """
        if not self._deriver.is_allowed:
            return
        if self._derived_stages is None:
            yield Study(self._saving_of_deriving(), self._deriver.seconds_to_derive, self._derive)
            return
        for derived in self._derived_stages:
            # It goes after the cheaper early tests, and replaces itself if the plan has it in another tier or shape.
            before = tuple(takewhile(partial(_goes_before, derived), plan))
            after = [stage for stage in plan[len(before) :] if stage.derived is not derived]
            share = sum(shares[len(before) :])  # a stage can save only the time of those after it
            # Scalar code can beat even lanes only by stopping early, which lanes cannot do one by one.
            if derived.stops_early or not self._suits_lanes:
                stage = Stage(None, Shape(1, 1), derived=derived)
                yield Change(share * self._saving_in_general_tier(derived), (*before, stage, *after))
            if derived not in self._derived_graphs:
                seconds = self._deriver.seconds_for_lanes(derived)
                yield Study(share * self._saving_of_vectorising(derived), seconds, partial(self._vectorise, derived))
            elif test := self._derived_graphs[derived]:
                stage = self._first_guess(test)._replace(derived=derived)
                yield Change(share * self._saving_in_lanes(derived, test, speedup), (*before, stage, *after))

    def _derive(self) -> None:
        self._derived_stages = self._deriver.stages()

    def _vectorise(self, derived: Derived) -> None:
        self._derived_graphs[derived] = self._deriver.in_lanes(derived)

    def _saving_of_deriving(self) -> float:
        """The saving that `_derive` is expected to lead to.

        Exits gain most where seeds differ in their work. A short straight graph is served well enough by its cuts.
        """
        if not self._suits_lanes:
            return LARGE_SAVING
        if len(self._usual_nodes) > LARGE_GRAPH_NODES:
            return LARGE_SAVING
        return FAIR_SAVING if _loops(self._usual_nodes) else SLIGHT_SAVING

    def _saving_in_general_tier(self, derived: Derived) -> float:
        """The saving of a derived stage as scalar code. One with no `question` keeps all the filter's conditions."""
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
        """The saving of a derived stage in lanes, as guessed before it has a graph."""
        if self._compilation.vector is None:  # what keeps lanes from the whole filter is usually in its slices too
            return SMALL_SAVING
        # The graph for one question often folds to far less than its slice suggests.
        return max(HUGE_SAVING * (1 - derived.share), FAIR_SAVING if derived.question else SMALL_SAVING)

    def _saving_in_lanes(self, derived: Derived, test: Node, speedup: float) -> float:
        """The saving of a derived stage in lanes, now that `test` is its graph.

        If the test costs a tenth of the whole filter, and the plan is already 4 times as fast as that, then the test
        would take 0.4 of the plan's time, and could save at most the other 0.6.
        """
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
        if not self._derived_stages or self._compilation.vector is None or self._suits_lanes:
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
        """Store the best tests of the first rounds for this question. `plan_cost` is the present plan's, for a
        point.
        """
        self._beginnings[question] = []
        if found := self._deriver.beginning(question):
            derived, program = found
            chains = stage_costs.chains(program, self._compilation.space, self._sample, plan_cost)
            self._beginning_has_totals |= any(loop.totals for loop in _loops(reachable([program.passes])))
            tests = [chain[0] for chain in chains[:MAX_BEGINNINGS]]
            self._beginnings[question] = [self._first_guess(test)._replace(derived=derived) for test in tests]

    # Other forms of one stage

    def _in_place_of(self, plan: Plan, position: int) -> Iterator[Idea]:
        """Yield ideas for one stage of the plan, with their savings as shares of that stage's time."""
        before, stage, after = plan[:position], plan[position], plan[position + 1 :]
        vector = self._compilation.vector
        discount = 1.0
        if stage is GENERAL and vector and all(each.is_early_test for each in before):
            # The general tier has beaten the plainest lanes. Better ones may still win, so vary that plainest stage.
            stage = Stage(vector.verdict, Shape(native_lanes(), 1))
            discount = UNEVEN_DISCOUNT
        if stage.output is None:  # the general tier has no shapes
            return

        def change(saving: float, other: Stage) -> Change:
            if other is GENERAL:  # which decides all that it can, so no stage need follow it
                return Change(saving, (*before, other))
            return Change(saving, (*before, other, *after))

        nodes = reachable([stage.output])
        is_whole_filter = not stage.is_early_test
        # Whether much of its code is needed by few points, so that real branches may pay for skipping that code.
        can_skip = is_whole_filter and (bool(_loops(nodes)) or len(nodes) > LARGE_GRAPH_NODES)
        if is_whole_filter and not self._suits_lanes and stage.shape.lanes > 1:
            discount = UNEVEN_DISCOUNT
        for saving, other in other_shapes(stage, nodes, can_skip, self._can_split(stage.output)):
            yield change(saving * discount, other._replace(derived=stage.derived))
        # The other ideas trace the filter again, which could renumber the points of a space that fits its traces.
        if vector and is_whole_filter and not self._compilation.space.fits_its_traces:
            yield from self._in_general_tier(nodes, can_skip, change)
            if can_skip:
                yield from self._unrolled(nodes, change)
                yield from self._compact(vector, change)

    def _first_guess(self, output: Node) -> Stage:
        return first_guess(output, self._can_split(output))

    def _can_split(self, output: Node) -> bool:
        return self.split(output) is not None

    def _in_general_tier(self, nodes: list[Node], can_skip: bool, change: Replacement) -> Iterator[Idea]:
        """Yield the general kernel in place of the lanes that run `nodes`, or first the study that compiles it."""
        compilation = self._compilation
        if any(loop.depth > 1 and not loop.lockstep for loop in _loops(nodes)):
            saving = HUGE_SAVING  # lanes in nested loops mostly wait for each other
        elif any(node.op == Op.LIBM and not node.uniform for node in nodes):
            saving = FAIR_SAVING  # lanes make such a call one by one, and also on the paths that they do not take
        elif can_skip:
            saving = SMALL_SAVING if self._suits_lanes else FAIR_SAVING
        else:
            saving = SLIGHT_SAVING
        if compilation.general:
            yield change(saving, GENERAL)
        elif not compilation.has_tried_general and saving > SLIGHT_SAVING:
            yield Study(saving, WITH_MACHINE_CODE * self._deriver.seconds_to_analyse, compilation.try_general)

    def _unrolled(self, nodes: list[Node], change: Replacement) -> Iterator[Idea]:
        """Yield the filter with its loops unrolled, or first the study that unrolls them.

        Rounds can then share work, as those over neighbouring chunks of a map do. Only that sharing is a gain: if 10
        rounds of 100 nodes unroll to 600 nodes they are tried, and if they unroll to 950 they are not.
        """
        nodes_if_unshared = _unrolled_size(nodes)
        if not _loops(nodes) or nodes_if_unshared > MAX_UNROLLED_NODES:
            return
        if UNROLLED not in self._retraced:
            seconds = nodes_if_unshared / UNROLLED_A_SECOND + 2 * self._compilation.first_seconds
            yield Study(LARGE_SAVING, seconds, partial(self._retrace, BUDGET, UNROLLED))
            return
        unrolled = self._retraced[UNROLLED]
        if unrolled is None:
            return
        share_left = len(reachable([unrolled.verdict])) / nodes_if_unshared
        if share_left < WORTH_UNROLLING:
            stage = Stage(unrolled.verdict, Shape(native_lanes(), 1), self._can_split(unrolled.verdict))
            yield change(min(1 - share_left, LARGE_SAVING), stage)

    def _compact(self, vector: Program, change: Replacement) -> Iterator[Idea]:
        """The filter with all its loops rolled, so that branches can skip what no lane needs."""
        if COMPACT not in self._retraced:
            seconds = 2 * self._compilation.first_seconds
            yield Study(SLIGHT_SAVING, seconds, partial(self._retrace, 2 * FIRST_BUDGET, COMPACT))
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
    tests = sum(stage.is_early_test for stage in plan)  # they are the plan's first stages
    if tests < 2:  # a lone test has won against the plan without it
        return
    for at in range(tests):
        yield Change(FAIR_SAVING * shares[at], (*plan[:at], *plan[at + 1 :]))
    for at in range(tests - 1):
        if plan[at].derived or plan[at + 1].derived:  # a chain that is cut from one graph has its own order
            yield Change(SMALL_SAVING * shares[at], (*plan[:at], plan[at + 1], plan[at], *plan[at + 2 :]))


def _scaled(idea: Idea, share: float) -> Idea:
    return idea._replace(saving=idea.saving * share)


def _goes_before(derived: Derived, stage: Stage) -> bool:
    """Whether a stage of the plan is likely to cost less than the derived one, and so should run before it."""
    if stage.derived:
        return stage.derived is not derived and stage.derived.share <= derived.share
    return stage.is_early_test and stage.output is not None and len(reachable([stage.output])) <= LARGE_GRAPH_NODES


def _loops(nodes: list[Node]) -> list[Loop]:
    return [node.detail for node in nodes if node.op == Op.LOOP]


def _unrolled_size(nodes: list[Node]) -> float:
    """How many nodes there would be with each loop unrolled. It is infinite if a loop has no counter."""
    # A loop's counter is the same in all lanes and starts at 0, so its greatest value gives the number of rounds.
    counters = (node for node in reversed(nodes) if node.op == Op.PHI and node.uniform)
    rounds = {node.loop: node.hi + 1 for node in counters}

    def times(loop: Loop | None) -> float:
        """How often a node in this loop runs, counting the loops around it."""
        return rounds.get(loop, math.inf) * times(loop.parent) if loop else 1

    return sum(times(node.loop) for node in nodes)
