"""A filter over a space, in each tier's IR: blocks for the general tier, and a graph for the vector tier."""

from collections.abc import Callable
from dataclasses import replace
from enum import IntEnum
from functools import partial
from typing import NamedTuple

from reroll.compiler import pipeline
from reroll.compiler.backend.sieve import HIT, UNDECIDED
from reroll.compiler.errors import TooLarge, Unsupported
from reroll.compiler.frontend.analysis import Analysis, Root
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.core.frames import Mode
from reroll.compiler.frontend.core.symbols import Whole
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.witness import Line
from reroll.compiler.vectorise.strategy import SWEEP, Retries, Strategy
from reroll.engines import Engine, state
from reroll.sweep.filters import Filter
from reroll.sweep.lane_seeding import seeded_in_lanes
from reroll.sweep.spaces.base import Space

STEPS_A_NODE = 25  # LLVM takes about as long over one node as vectorising takes over this many steps


class Tier(IntEnum):
    """The ways to run a filter, slowest first. Each runs what the next one cannot."""

    IN_ORDER = 0  # CPython, once for each seed in turn, for a filter that keeps something between seeds
    PYTHON = 1
    GENERAL = 2
    VECTOR = 3


class Program(NamedTuple):
    """A filter as a graph for the vector tier."""

    graph: Graph
    passes: Node  # the lane is a hit, or may be one
    verdict: Node  # what the last stage puts out: MISS, HIT, UNDECIDED or a tally's key
    evidence: tuple[Node, ...]  # for a witness: the branches, the values and the final state
    guarded_at: list[str]  # the lines that can leave a lane undecided
    ignored: set[Line]  # by a witness
    refusal: Unsupported | None  # why it is only the filter's beginning, if it is


def final_state(rng: Engine) -> int:
    """A digest of the generator's state. Both tiers compile this function too."""
    total = 0
    for word in state.get_words(rng):
        total = (total * 31 + word) & (2**64 - 1)
    return total


def general_root(space: Space, keep: Filter) -> Root:
    """The function that each tier compiles. It gives the verdict, and for a witness the final state too."""

    def run(machine: Interpreter) -> tuple[Whole, ...]:
        # Lanes leave undecided what goes past a closed form. For a tape or an outline, no general tier takes that up.
        machine.analysis.uses_closed_forms = not (space.is_taped or keep.outline)
        points = space if machine.analysis.for_lanes else seeded_in_lanes(space)
        # A witness leaves out the making of the point, since plain Python makes it in another way.
        make_point = partial(machine.in_mode, Mode.SILENT, partial(points.trace_point, machine))
        rng, seed = machine.at("point", make_point)
        if keep.outline:
            result = machine.call(keep.outline, rng)
        else:
            result = machine.call(keep.function, *keep.arguments(rng, seed))
        verdict = machine.call(keep.key, result) if keep.key else machine.graph.op(Op.FLAG, machine.call(bool, result))
        if not machine.analysis.witnesses:
            return (verdict,)
        return verdict, 0 if space.is_taped else machine.call(final_state, rng)

    return run


def blocks_for_lanes(
    space: Space, keep: Filter, tick: Callable[[], None] = lambda: None, witnesses: bool = False
) -> Analysis:
    """The filter's blocks, in the form that `vectorised` takes."""
    return pipeline.blocks_for_lanes(general_root(space, keep), run=keep.run_part, tick=tick, witnesses=witnesses)


def vectorised(
    blocks: Analysis,
    space: Space,
    keep: Filter,
    budget: int,
    strategy: Strategy = SWEEP,
    tick: Callable[[], None] = lambda: None,
) -> Program:
    """The filter in the vector tier, as far as lanes can take it within the budget.

    If they cannot take all of it, the program has a `refusal`. It may still serve as an early test or a witness.
    """
    if space.rejects_often:
        strategy = replace(strategy, retries=Retries.FOLLOWED)
    traced = pipeline.vectorise(blocks, strategy, budget, tick)
    graph, undecided = traced.graph, traced.undecided
    decided, *state = traced.results or (graph.const(0), graph.const(0))  # none if every lane is undecided
    if keep.key:  # a tally counts every lane
        passes = graph.true
    else:
        holds = graph.op(Op.EQ, decided, 1)
        if keep.outline:  # an outline only rules seeds out, and plain Python decides those that pass
            undecided = graph.op(Op.OR, holds, undecided)
            holds = graph.false
        passes = graph.op(Op.OR, holds, undecided)
        decided = graph.op(Op.MUL, graph.op(Op.FLAG, holds), HIT)
    verdict = graph.op(Op.SELECT, undecided, UNDECIDED, decided)
    refusal = next(iter(traced.refusals), None)
    if len(reachable([verdict])) * STEPS_A_NODE > budget:
        refusal = refusal or TooLarge()
    evidence = (*traced.evidence, *state) if blocks.witnesses else ()
    return Program(graph, passes, verdict, evidence, traced.guarded_at, blocks.decisions.ignored, refusal)


def trace_program(space: Space, keep: Filter, budget: int = pipeline.BUDGET, strategy: Strategy = SWEEP) -> Program:
    """The whole filter in the vector tier. It raises Unsupported if lanes cannot take all of it."""
    program = vectorised(blocks_for_lanes(space, keep), space, keep, budget, strategy)
    if program.refusal:
        raise program.refusal
    return program
