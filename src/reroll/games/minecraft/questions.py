"""Planning a short way to tell whether a place has one of some biomes.

The biomes' boxes become a decision tree of questions such as "is the temperature over 0.2?", which `probe` answers. The
sides of the boxes cut the space of climates into a grid. (In this file, a *cell* is one of that grid.) Each cell gets
its answer from the boxes, and the tree narrows the cells down until those that are left share one answer.

The question that tells most for its cost comes first: as in ID3, the planner greedily takes the greatest information
gain, here divided by the octaves that the question is likely to need. The order changes only the speed.
"""

import math
from bisect import bisect_left
from functools import cache, reduce
from itertools import pairwise, product
from operator import or_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reroll.games.minecraft.boxes import CONTINENTALNESS, DEPTH, EROSION, UNIT, WEIRDNESS, Box, Span
from reroll.games.minecraft.climate import depth_of, folded
from reroll.games.minecraft.noise import MAX_VALUE, Layer
from reroll.games.minecraft.spline import extremes
from reroll.games.minecraft.version import Version

NO, YES, OPEN = -1, -2, -3  # the leaves of a tree; OPEN means that only the whole climate can tell

# These two only order the questions, so a bad value costs time and never a wrong answer.
_USUAL_VALUE = 0.26  # the standard deviation that is assumed for an octave
_USUAL_WEIGHT = 0.05  # a question is taken to need the octaves that are heavier than this
_DEPTH_MARGIN = 10  # allows for rounding in the spline, in the game's units
_LEAST_CHANCE = 1e-9  # added to each slice's chance, so that even the remotest one counts

# The grid has an axis for each of the five noises, which are the parameters before the depth. A noise's index, its
# parameter's and its axis's are the same number.
_AXES = range(DEPTH)

Edges = tuple[tuple[float, ...], ...]  # for each axis, where its slices of cells begin and end
# Arrays with those five axes, and an item for each cell.
BiomeSets = NDArray[np.int64]  # a bit for each biome, which is why `version.MAX_BIOMES` is 63
Answers = NDArray[np.int8]  # NO, YES or OPEN
Reals = NDArray[np.float64]


class Question(NamedTuple):
    """A node of the tree. It asks whether a parameter of the climate is above a threshold."""

    parameter: int
    threshold: float
    below: int  # the next question's index, or a leaf
    above: int


class Test(NamedTuple):
    """A decision tree that tells whether a place at one height has one of some biomes."""

    biomes: int  # a bit for each
    y: int  # the height, in units of four blocks
    first: int = OPEN  # the index of the first question, or a leaf
    # The default is never asked. It is there so that compiled code knows the type of the items.
    questions: tuple[Question, ...] = (Question(0, 0.0, OPEN, OPEN),)


def plain_test(version: Version, biomes: int, y: int) -> Test:
    """Make a test that asks nothing, so that the whole climate decides."""
    return Test(biomes, y)


@cache
def quick_test(version: Version, biomes: int, y: int) -> Test:
    """Make a test that gives the answers of `plain_test`, and usually after a few questions."""
    edges, possible = _cells(version, y)
    has_none_wanted = (possible & biomes) == 0
    has_only_wanted = (possible & ~biomes) == 0
    answers = np.where(has_none_wanted, NO, np.where(has_only_wanted, YES, OPEN)).astype(np.int8)
    planner = _Planner(version)
    first = planner.plan(answers, edges, frozenset())
    return Test(biomes, y, first, tuple(planner.questions)) if planner.questions else Test(biomes, y, first)


def _layers(version: Version, noise: int) -> tuple[Layer, ...]:
    return version.layers[version.starts[noise] : version.starts[noise + 1]]


@cache
def _cells(version: Version, y: int) -> tuple[Edges, BiomeSets]:
    """Return the cells' edges, and for each cell the biomes that can be nearest to a climate in it at the height `y`.

    A climate outside all the boxes is treated as the nearest climate on their hull. Moving out from there adds the same
    amount to the distance of each box that reaches the hull, and no less to that of any other box.
    """
    edges, whole, possible = _covered_cells(version)
    others = [box for box in version.overworld.boxes if box.spans[DEPTH] not in whole]
    if not whole:
        return edges, np.full_like(possible, -1)  # all bits are set, since no biome can be ruled out
    lowest, highest = _land_bounds(version, edges)
    shallowest = np.asarray(depth_of(y, lowest)) * UNIT - _DEPTH_MARGIN  # `depth_of` works on whole arrays too
    deepest = np.asarray(depth_of(y, highest)) * UNIT + _DEPTH_MARGIN
    # A cave's box can win where its distance along the other axes is within its lead in depth.
    for box in others:
        squared_gaps = [_gaps(edges[axis], box.spans[axis]) ** 2 for axis in _AXES]
        squared_distances = sum(np.ix_(*squared_gaps))  # an outer sum, which has an item for each cell
        may_win = squared_distances <= _greatest_lead(box.spans[DEPTH], whole, shallowest, deepest)
        possible = np.where(may_win, possible | (1 << box.biome), possible)
    return edges, possible


@cache
def _covered_cells(version: Version) -> tuple[Edges, list[Span], BiomeSets]:
    """Return the cells' edges, the "whole" depths, and for each cell the biomes of the boxes at those depths.

    A span of depths is whole if its boxes cover every cell. Such a box is the nearest only inside itself. A box at
    another depth, which is a cave's, can be the nearest outside itself too.
    """
    boxes = version.overworld.boxes
    edges = tuple(tuple(sorted({end for box in boxes for end in box.spans[axis]})) for axis in _AXES)
    nothing = np.zeros([len(ends) - 1 for ends in edges], np.int64)
    by_depth = {span: nothing.copy() for span in {box.spans[DEPTH] for box in boxes}}
    for box in boxes:
        by_depth[box.spans[DEPTH]][_cells_in(box, edges)] |= 1 << box.biome
    with_offsets = {box.spans[DEPTH] for box in boxes if box.offset}
    whole = [span for span, biomes in by_depth.items() if biomes.all() and span not in with_offsets]
    return edges, whole, reduce(or_, (by_depth[span] for span in whole), nothing)


def _cells_in(box: Box, edges: Edges) -> tuple[slice, ...]:
    return tuple(
        slice(bisect_left(ends, low), bisect_left(ends, high))
        for ends, (low, high) in zip(edges, box.spans, strict=False)
    )


def _gaps(ends: tuple[float, ...], span: Span) -> NDArray[np.int64]:
    """Return the distance from a span to each slice of cells along one axis."""
    return np.array([max(span[0] - high, low - span[1], 0) for low, high in pairwise(ends)])


@cache
def _land_bounds(version: Version, edges: Edges) -> Reals:
    """Return the least and the greatest value of the spline for the land's height in each cell.

    They are two arrays that broadcast over the grid, since they vary only with continentalness and erosion.
    """

    def reach(noise: int) -> float:
        return MAX_VALUE * sum(abs(layer.weight) for layer in _layers(version, noise))

    def spans(noise: int) -> list[tuple[float, float]]:
        return list(pairwise([-reach(noise), *(end / UNIT for end in edges[noise][1:-1]), reach(noise)]))

    continents, erosions = spans(CONTINENTALNESS), spans(EROSION)
    # `folded` peaks at 2/3, and is least at 0 or at the far end.
    ridges = min(folded(0), folded(reach(WEIRDNESS))), folded(2 / 3)
    outermost_spline = 0
    cells = product(continents, erosions)
    bounds = np.array([extremes(version.land, outermost_spline, (*cell, ridges)) for cell in cells])
    # The axes: least or greatest, and then temperature, humidity, continentalness, erosion and weirdness.
    return bounds.T.reshape(2, 1, 1, len(continents), len(erosions), 1)


def _greatest_lead(span: Span, whole: list[Span], shallowest: Reals, deepest: Reals) -> Reals:
    """Return, for each cell, the most by which `span` can be nearer in depth than all the `whole` spans.

    The lead is a difference of squared distances. It is monotonic between the spans' ends and the midpoints of those
    ends, so only these depths and the cell's two extremes need be tried.
    """

    def squared(to: Span, depth: Reals) -> Reals:
        return np.maximum(np.maximum(to[0] - depth, depth - to[1]), 0) ** 2

    ends = [end for each in (span, *whole) for end in each]
    turns = [np.clip((a + b) / 2, shallowest, deepest) for a, b in product(ends, ends)]
    depths = np.array([shallowest, deepest, *turns])
    leads = np.min([squared(each, depths) for each in whole], axis=0) - squared(span, depths)
    greatest: Reals = leads.max(axis=0)
    return greatest


class _Planner:
    """Builds one tree in `questions`. Each parameter is modelled as an independent normal variable."""

    def __init__(self, version: Version) -> None:
        self.questions: list[Question] = []
        self._known: dict[tuple[Edges, bytes], int] = {}  # the subtrees so far, so that equal ones are shared
        weights = [[abs(layer.weight) for layer in _layers(version, noise)] for noise in _AXES]
        self._spreads = [_USUAL_VALUE * UNIT * math.hypot(*each) for each in weights]
        self._costs = [1 + sum(weight > _USUAL_WEIGHT for weight in each) for each in weights]
        self._chances = cache(self._chances_between)

    def plan(self, answers: Answers, edges: Edges, asked: frozenset[int]) -> int:
        """Add the subtree for these cells. Return its first question's index, or the answer if all cells share one.

        `asked` has the parameters that were asked about on the way here.
        """
        if (answers == answers.flat[0]).all():
            return int(answers.flat[0])
        answers, edges = _without_idle_edges(answers, edges)
        key = edges, answers.tobytes()  # `asked` is left out, since it changes only a subtree's speed
        if key not in self._known:
            axis, cut = self._most_telling(answers, edges, asked)
            halves = zip(np.split(answers, [cut], axis), (edges[axis][: cut + 1], edges[axis][cut:]), strict=True)
            below, above = (
                self.plan(half, (*edges[:axis], ends, *edges[axis + 1 :]), asked | {axis}) for half, ends in halves
            )
            self._known[key] = len(self.questions)
            self.questions.append(Question(axis, edges[axis][cut] / UNIT, below, above))
        return self._known[key]

    def _chances_between(self, axis: int, ends: tuple[float, ...]) -> Reals:
        """Return numbers in proportion to the chance that the parameter lies in each slice between these ends."""
        chances: Reals = np.diff([math.erf(end / self._spreads[axis] / math.sqrt(2)) for end in ends])
        return chances + _LEAST_CHANCE

    def _most_telling(self, answers: Answers, edges: Edges, asked: frozenset[int]) -> tuple[int, int]:
        """Return the axis and the edge of the question that tells most, for its cost, about whether it is NO."""
        by_slice = [self._chances(axis, ends) for axis, ends in enumerate(edges)]
        chances = reduce(np.multiply, np.ix_(*by_slice))  # an outer product, which gives each cell's chance
        refused = chances * (answers == NO)
        best = (-math.inf, 0, 0)
        for axis in _AXES:
            if answers.shape[axis] > 1:
                others = tuple(each for each in _AXES if each != axis)
                # For each edge, the chance of being below it, and of being below it with the answer NO.
                totals = chances.sum(others).cumsum().tolist()
                noes = refused.sum(others).cumsum().tolist()
                cost = 1 if axis in asked else self._costs[axis]  # an earlier question has made its octaves
                before = _entropy(noes[-1], totals[-1])
                for cut, (total, no) in enumerate(zip(totals[:-1], noes, strict=False), 1):
                    after = _entropy(no, total) + _entropy(noes[-1] - no, totals[-1] - total)
                    best = max(best, ((before - after) / cost, axis, cut))
        return best[1:]


def _without_idle_edges(answers: Answers, edges: Edges) -> tuple[Answers, Edges]:
    """Merge neighbouring slices that have the same answers, since no question need tell them apart."""
    kept_edges = []
    for axis, ends in enumerate(edges):
        if len(ends) > 2:
            slices = [each.tobytes() for each in answers.swapaxes(0, axis)]
            kept = [index for index, each in enumerate(slices) if index == 0 or each != slices[index - 1]]
            answers, ends = answers.take(kept, axis), (*(ends[index] for index in kept), ends[-1])
        kept_edges.append(ends)
    return answers, tuple(kept_edges)


def _entropy(part: float, total: float) -> float:
    """Return the entropy of an event that has the share `part / total`, weighted by `total`."""
    return -sum(each * math.log(each / total) for each in (part, total - part) if each > 0 and total > 0)
