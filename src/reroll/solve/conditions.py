"""A filter as conditions on the seed, of which every hit meets at least one."""

from typing import NamedTuple

from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node
from reroll.compiler.passes.staging import means_only_delay
from reroll.compiler.vector import Interpreter, operators, trace
from reroll.solve.assuming import without_decided_selects
from reroll.solve.shuffles import with_indexes
from reroll.sweep.filters import Filter
from reroll.sweep.spaces.base import Numbers


class Conditions(NamedTuple):
    graph: Graph
    lane: Node  # the only input: the space's `base` plus the point's index
    holds: Node  # the filter is true, and no draw was rejected
    exceptions: list[Node]  # a draw is rejected, the filter raises, or it goes on beyond what was traced


def conditions_of(space: Numbers, keep: Filter, budget: int) -> Conditions:
    """Trace the filter with all its loops unrolled, for at most `budget` steps."""
    lanes = []

    def run(m: Interpreter) -> Node | bool:
        lanes.append(m.g.input("lane", space.base, space.base + space.size - 1))
        rng, seed = space.trace_at(m, lanes[-1])
        result = m.call(keep.outline, rng) if keep.outline else m.call(keep.function, *keep.arguments(rng, seed))
        truth: Node | bool = operators.truth(m, result)
        return truth

    options = {"stops_early": True, "is_prefix": True, "is_for_solving": True, "unroll_budget": 4 * budget}
    g, result, undecided = trace(run, for_speed=False, budget=budget, **options)
    # A loop that is merely long leaves its results within their ranges, and `holds` assumes no more than that.
    exceptions = [each for each in _disjuncts(undecided) if each.op == "retry" or not means_only_delay(each, set())]
    holds = with_indexes(g, without_decided_selects(g, g.node(result or False)))
    return Conditions(g, lanes[-1], holds, [without_decided_selects(g, each) for each in exceptions])


def _disjuncts(condition: Node) -> list[Node]:
    found, pending = set(), [condition]
    while pending:
        node = pending.pop()
        if node.op == "or":
            pending += node.args
        else:
            found.add(node)
    return sorted(found, key=lambda node: node.id)
