"""A filter as conditions on the seed, of which every hit meets at least one.

The main condition is that the filter holds in the usual way, with each draw at a fixed position. Each way of leaving
that path is an exception, whose seeds must be found too, since any of them may be a hit.
"""

from dataclasses import replace
from typing import NamedTuple

from reroll.compiler.frontend.analysis import Analysis
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node, operands_of
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.passes.staging import means_only_delay
from reroll.compiler.pipeline import vectorise
from reroll.compiler.vectorise.strategy import SOLVING
from reroll.solve.assuming import without_decided_selects
from reroll.solve.shuffles import with_indexes

UNROLLING_FACTOR = 4  # unrolling may take this many times the whole budget, so that it never gives up and rolls a loop


class Conditions(NamedTuple):
    graph: Graph  # its only input is the space's `base` plus the point's index
    holds: Node  # the filter is true, and no draw was rejected
    exceptions: list[Node]  # a draw is rejected, the filter raises, or it goes on beyond what was traced


def conditions_of(blocks: Analysis, budget: int) -> Conditions:
    """Vectorise the filter with all its loops unrolled, for at most `budget` steps."""
    traced = vectorise(blocks, replace(SOLVING, unroll_budget=UNROLLING_FACTOR * budget), budget)
    graph, undecided = traced.graph, traced.undecided
    result = graph.op(Op.EQ, traced.results[0], 1) if traced.results else graph.false
    # A loop that is merely long leaves its results within their ranges, and `holds` assumes no more than that.
    causes = operands_of(Op.OR, undecided)
    exceptions = [each for each in causes if each.op == Op.RETRY or not means_only_delay(each, set())]
    holds = with_indexes(graph, without_decided_selects(graph, result))
    return Conditions(graph, holds, [without_decided_selects(graph, each) for each in exceptions])
