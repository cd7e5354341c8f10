"""The shapes in which one stage's graph is worth a trial.

A `Shape` says how many points a kernel works on at once. With 4 lanes in a vector, `Shape(4, 2)` runs two vectors side
by side, `Shape(4, 2, scalars=4)` adds four points on the scalar units, and `Shape(1, 1)` is plain scalar code. More
vectors hide each other's latency, until their values no longer fit in the registers.

The search is a hill climb. A stage begins in the shape of `first_guess`, `other_shapes` offers its neighbours, and the
tuner asks again from whichever wins. To add a rule, yield one more stage from `other_shapes`. It may repeat a shape
that has been tried, since the tuner skips those. It must keep `Shape.size` within `MAX_GROUP_LANES`.
"""

from collections.abc import Iterator

from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.kernel import MAX_GROUP_LANES
from reroll.compiler.backend.machine_code import native_lanes
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.sweep import stage_costs
from reroll.sweep.ideas import FAIR_SAVING, LARGE_SAVING, SLIGHT_SAVING, SMALL_SAVING
from reroll.sweep.plans import Stage

TINY_GRAPH_NODES = 200  # a smaller graph begins with two vectors beside its scalar lanes, and any other with one
LARGE_GRAPH_NODES = 600  # most of a larger graph is usually branches that few lanes take
HUGE_GRAPH_NODES = 1500  # one vector of such a graph already fills the registers, and a second seldom gains
CHEAP_STAGE_COST = 250  # a stage with a lower `stage_costs.cost` needs four vectors to hide their latency
MAX_VECTORS = 8
# Vectors do a lookup lane by lane. If lookups are more than this share of the nodes, that costs more than vectors gain.
MANY_LOOKUPS = 0.08


def first_guess(output: Node, can_split: bool) -> Stage:
    """The stage for a graph, in the shape that most often wins for its size.

    `can_split` says whether `passes.split_products` has another form of the graph.
    """
    if stage_costs.cost(output) < CHEAP_STAGE_COST:
        vectors = 4
    elif len(reachable([output])) < HUGE_GRAPH_NODES:
        vectors = 2
    else:
        vectors = 1
    return Stage(output, Shape(native_lanes(), vectors), splits_products=can_split)


def other_shapes(stage: Stage, nodes: list[Node], can_skip: bool, can_split: bool) -> Iterator[tuple[float, Stage]]:
    """Yield (saving, stage) for the same graph in other shapes. The savings are shares of this stage's time.

    `nodes` are the graph's nodes. `can_skip` says whether it has enough code that branches may pay for skipping some.
    The stages may have lost their `derived`, which the caller must put back.
    """
    assert stage.output
    shape = stage.shape
    lanes = native_lanes()
    is_scalar = shape.lanes == 1
    is_small = len(nodes) < LARGE_GRAPH_NODES
    can_double = 2 * shape.size <= MAX_GROUP_LANES and shape.vectors < MAX_VECTORS

    lookups = sum(node.op in (Op.TABLE, Op.LOAD, Op.LIBM) and not node.uniform for node in nodes)
    if not is_scalar and lookups > MANY_LOOKUPS * len(nodes):  # as in `table[table[x] ^ x]`
        yield LARGE_SAVING, Stage(stage.output, Shape(1, 1))

    if shape == Shape(lanes, 1):  # the first plan has this shape, because it is quick to compile
        yield FAIR_SAVING if is_small or can_split else SMALL_SAVING, first_guess(stage.output, can_split)

    # Vector code leaves the scalar units idle. The backend can give them lanes only in straight code with no arrays.
    has_loops_or_arrays = any(node.op in (Op.LOOP, Op.ARRAY) for node in nodes)
    if not (is_scalar or shape.branches or shape.scalars or has_loops_or_arrays):
        vectors = 2 if len(nodes) < TINY_GRAPH_NODES else 1
        yield SMALL_SAVING if is_small else SLIGHT_SAVING, stage._replace(shape=Shape(lanes, vectors, scalars=4))
    if shape.scalars == 4 and can_double:  # scalar lanes have won, so try twice as many of both kinds
        yield SMALL_SAVING, stage._replace(shape=Shape(lanes, 2 * shape.vectors, scalars=8))

    # Each of these changes one setting.
    if not is_scalar and can_split:
        yield SLIGHT_SAVING, stage._replace(splits_products=not stage.splits_products)
    if can_double:  # it gains most where there are registers to spare
        saving = SMALL_SAVING if is_small or is_scalar else SLIGHT_SAVING
        yield saving, stage._replace(shape=shape._replace(vectors=2 * shape.vectors))
    if can_skip and not shape.scalars:
        yield SLIGHT_SAVING, stage._replace(shape=shape._replace(branches=not shape.branches))
    if shape.vectors > 1:
        yield SLIGHT_SAVING, stage._replace(shape=shape._replace(vectors=shape.vectors // 2))

    if any(map(_is_slow_in_lanes, nodes)):
        yield SLIGHT_SAVING, Stage(stage.output, Shape(1, 2))
    if is_scalar:  # one lane may have won before the better vector shapes had their turn
        yield SMALL_SAVING, first_guess(stage.output, can_split)


def _is_slow_in_lanes(node: Node) -> bool:
    """Whether scalar code may well do this faster: it is a loop, a lookup, a division or a number of over 64 bits."""
    return node.op in (Op.LOOP, Op.LOAD, Op.TABLE, Op.DIV, Op.MOD) or node.hi >= 2**64
