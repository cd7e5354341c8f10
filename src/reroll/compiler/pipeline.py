"""From a Python function to the vector tier's graph, in two steps that callers may also take apart."""

from collections.abc import Callable
from typing import Any, NamedTuple

from reroll.compiler.errors import DeadEnd, Unsupported
from reroll.compiler.frontend.analysis import Analysis, Root, analyse
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Array, Node
from reroll.compiler.ir.widening import LANE_LIMITS
from reroll.compiler.vectorise.memory import Restart
from reroll.compiler.vectorise.strategy import SWEEP, Strategy
from reroll.compiler.vectorise.walker import Job, Walker

BUDGET = 1_000_000  # steps of vectorising, of which a second has about 200,000


class Traced(NamedTuple):
    """The vector tier's graph for one function, and what was found on the way to it."""

    graph: Graph
    results: tuple[Node, ...]  # the root's; none if every lane is undecided
    undecided: Node  # the lanes in which the results mean nothing
    refusals: list[Unsupported]  # what lanes cannot do; with any, this is only the function's beginning
    uncompiled: list[Unsupported]  # what no tier can do, and some lanes reach
    guarded_at: list[str]  # the lines that can leave a lane undecided
    skipped: list[Node]  # the tests of the loops that `Retries.SKIPPED` has left out
    arrays: dict[Array, Node]  # the last version of each
    evidence: tuple[Node, ...]  # for a witness: the branches and the values


def blocks_for_lanes(root: Root, **options: Any) -> Analysis:
    """Do the first step: compile the function to blocks that suit lanes. The options are those of `analyse`."""
    return analyse(root, LANE_LIMITS, for_lanes=True, **options)


def vectorise(
    blocks: Analysis, strategy: Strategy = SWEEP, budget: int = BUDGET, tick: Callable[[], None] = lambda: None
) -> Traced:
    """Do the second step: turn blocks into a graph. `tick` is called now and then, and may raise to stop it."""
    job = Job(blocks.graph.homes, strategy, budget, tick)
    while True:
        walker = Walker(job)
        results: tuple[Any, ...] = ()
        try:
            results = walker.run(blocks.root)
            undecided = walker.lanes.undecided
        except Restart:  # the job has noted what to do differently
            continue
        except DeadEnd:
            undecided = walker.g.true
        notes = walker.refusals, walker.uncompiled, list(walker.lanes.guarded_at), walker.skipped
        return Traced(walker.g, results, undecided, *notes, walker.memory.versions, tuple(walker.evidence()))


def trace(root: Root, strategy: Strategy = SWEEP, budget: int = BUDGET) -> Traced:
    """Do both steps. Raise Unsupported unless lanes can do the whole function."""
    traced = vectorise(blocks_for_lanes(root), strategy, budget)
    for refusal in (*traced.uncompiled, *traced.refusals):
        raise refusal
    return traced
