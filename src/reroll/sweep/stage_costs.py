"""Early tests that spare most seeds the whole filter: a cost model picks the sequences that are worth a trial.

The candidates come from `passes.staging`, which cuts the graph after some draw. Each has a cost, counted from its
nodes, and a pass rate, counted on a sample. A chain costs the sum of its stages, each weighted by the share that
reaches it.
"""

import math
from itertools import combinations

from reroll.compiler.analysis.known_bits import bit_tests
from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.kernel import Kernel
from reroll.compiler.backend.sieve import Sieve
from reroll.compiler.floats.estimates import estimated
from reroll.compiler.floats.shaving import Shaver
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Buffer, Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.passes import staging
from reroll.sweep.program import Program
from reroll.sweep.spaces.base import PARAMETERS, Controls, Space

MAX_CUTS = 20  # the chains of up to three tests are all costed, so their number grows as the cube of this
MAX_STAGE_NODES = 2500  # a larger test takes seconds to compile
_MAX_FLOAT_NODES = 2 * MAX_STAGE_NODES  # the cheaper forms of a larger graph would still be too large

# Rough costs for each lane, in simple vector instructions. Other operations cost 1. On floats each costs double.
_COSTS = {Op.CONST: 0, Op.MUL: 2, Op.DIV: 8, Op.LIBM: 200, Op.TABLE: 6}
_COSTS |= dict.fromkeys((Op.MOD, Op.FDIV, Op.FETCH, Op.LOAD, Op.STORE), 10)
_STAGE_COST = 4  # for storing and scanning a lane's verdict
_SURVIVOR_COST = 30  # for gathering a lane that has passed a stage
_OFFSETS_COST = 2  # for loading the lanes' numbers
_WORTH_DENSITY = 0.01  # a dense kernel must save this share of a stage's cost; no trial would show a smaller gain
_ROUNDS = 8  # each loop is assumed to have this many rounds
_LONGER_CHAIN = 1.03  # each stage multiplies a chain's cost by this, so that the shorter of two like chains wins
COST_A_SECOND = 2e10  # about how many of these units a core does

Chain = tuple[Node, ...]


def cost(output: Node, dense: bool = False) -> float:
    """The estimated cost of a node for each lane. A dense kernel's fetches are whole vectors, and count for nothing."""
    varying = (node for node in reachable([output]) if not node.uniform and not (dense and node.op == Op.FETCH))
    return sum(_cost_of(node) * _ROUNDS ** (node.loop.depth if node.loop else 0) for node in varying)


def library_share(output: Node) -> float:
    """The share of a node's cost that goes to calls of the C library outside rolled loops, which can be estimated."""
    calls = (node for node in reachable([output]) if node.op == Op.LIBM and not (node.uniform or node.loop))
    return sum(map(_cost_of, calls)) / max(cost(output), 1)


def should_be_dense(output: Node, space: Space) -> bool:
    """Whether a first stage gains enough from knowing that its points are consecutive.

    A dense kernel reads buffers in whole vectors, and multiplies the lane's number by adding. But it cannot go behind
    another stage, so the same graph may then have to be compiled twice.
    """
    if not space.is_dense:
        return False
    progressions: set[Node] = set()  # the nodes that rise by the same step from each lane to the next
    saved = _OFFSETS_COST
    for node in reachable([output]):
        is_linear = node.op in (Op.ADD, Op.MUL, Op.AND) and node.args[0] in progressions and node.args[1].is_const
        if node.op == Op.INPUT or is_linear:
            progressions.add(node)
        if (is_linear and node.op == Op.MUL) or (node.op == Op.FETCH and not node.uniform):
            saved += _cost_of(node)
    return space.is_taped or saved >= _WORTH_DENSITY * cost(output)


def _cost_of(node: Node) -> int:
    if node.op == Op.MOD and node.args[0].hi < 2 * node.args[1].lo:  # a compare and a subtraction
        return 2
    return _COSTS.get(node.op, 1) * (2 if node.kind == "float" else 1)


def chains(program: Program, space: Space, sample: int, last_cost: float | None = None) -> list[Chain]:
    """The chains of early tests that should beat the last stage alone, best first.

    `last_cost` overrides that stage's cost.
    """
    tests = _early_tests(program, is_prefix=bool(last_cost))
    survival = dict(zip(tests, _survival(program, space, tests, sample), strict=True))
    costs = {node: cost(node) for node in (*tests, program.verdict)}
    first_costs = {node: cost(node, space.is_dense) for node in costs}
    if last_cost:
        costs[program.verdict] = first_costs[program.verdict] = last_cost

    def total(chain: Chain) -> float:
        """The cost for each point of the chain and the last stage. A later test rules out all that an earlier does."""
        alive, spent = 1.0, 0.0
        for position, node in enumerate((*chain, program.verdict)):
            own = costs[node] + _SURVIVOR_COST if position else first_costs[node]
            spent += alive * (_STAGE_COST + own)
            alive = min(alive, survival.get(node, 0))
        return spent * _LONGER_CHAIN ** len(chain)

    every = [chain for length in (1, 2, 3) for chain in combinations(tests, length)]
    # Keep only the best chain for each first stage, which takes most of the time. In the dict, the last entry wins.
    best = {chain[0]: chain for chain in sorted(every, key=total, reverse=True)}
    # A chain must beat having no early test, and cost less than twice as much as the best chain.
    most = min(total(()), 2 * min(map(total, best.values()), default=0))
    return sorted((chain for chain in best.values() if total(chain) < most), key=total)


def _early_tests(program: Program, is_prefix: bool) -> list[Node]:
    """Tests that hold wherever the program passes, from the loosest to the strictest."""
    graph, passes = program.graph, program.passes
    cuts = staging.cuts(passes)
    if len(cuts) > MAX_CUTS:  # all of the first few, then evenly
        half = MAX_CUTS // 2
        cuts = cuts[:half] + cuts[half :: math.ceil((len(cuts) - half) / half)]
    early = [*bit_tests(graph, passes), *(staging.may_hold(graph, passes, cut) for cut in cuts)]
    if is_prefix:
        early.append(passes)
    if graph.rare:
        early = [staging.without_rare_loops(graph, test) for test in (*early, passes)]
    early = _with_cheaper_floats(graph, early, staging.without_rare_loops(graph, passes))
    return [test for test in dict.fromkeys(early) if not test.is_const and len(reachable([test])) <= MAX_STAGE_NODES]


def _with_cheaper_floats(graph: Graph, early: list[Node], whole: Node) -> list[Node]:
    """The early tests with polynomials for the C library's functions, and the whole test shaved and so estimated."""
    nodes = reachable([whole])
    if len(nodes) > _MAX_FLOAT_NODES or not any(node.kind == "float" for node in nodes):
        return early
    shaved = Shaver(graph).shaved(whole)
    if any(node.op == Op.LIBM and not node.uniform for node in nodes):
        early = [min(test, estimated(graph, test), key=cost) for test in (*early, whole)]
    early = [*early, shaved]
    return sorted(early, key=cost)


def _survival(program: Program, space: Space, tests: list[Node], sample: int) -> list[float]:
    """The share of a sample that passes each test. One kernel serves for all, told which to put out."""
    if not tests:
        return []
    graph, controls = program.graph, Controls()
    # Parameter 1 says which test to put out.
    which = graph.new(Op.FETCH, (graph.const(1),), Buffer(PARAMETERS, 64, 0, len(tests)), "int", 0, len(tests))
    output = graph.false
    for number, test in enumerate(tests):
        output = graph.op(Op.SELECT, graph.op(Op.EQ, which, number), test, output)
    sieve, shares = Sieve([Kernel([output], 8, Shape(1, 1), quickly=True)]), []
    for number in range(len(tests)):
        controls.parameters[1] = number
        part = space.sift(sieve, 0, min(space.size, sample), controls, False)
        shares.append((part.counted + len(part.listed)) / part.done)
    return shares
