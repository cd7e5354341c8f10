"""All x for which each of several multiples, modulo 2**bits, lies in a given interval.

The multiples of all x are the points of a lattice, and the intervals are a box. Everything is scaled so that the box is
the cube -1..1. After LLL reduction, the points are listed by the method of Fincke and Pohst: a search tree has a level
for each basis vector, from the last to the first, and a node chooses a whole multiple of that vector.

Gram-Schmidt gives each level an axis, along which no later choice can move the point. A node's *shadow* is its
projection onto the axes so far, and so is final. The classic method cuts a node whose shadow is outside the ball round
the cube. This one also uses the cube itself: the projection p of a point x in it has p.p = p.x <= sum(|p|).

The nodes of many boxes of one shape are handled at once, as the rows of arrays.

The search runs in floats, but x must be exact. The lattice point of x has the first coordinate multipliers[0] * x, so:

    centre = sum(t[i] * basis[i])                        for some reals t, whose fractional parts are `fractions`
    corner = centre - sum(fractions[i] * basis[i])       a lattice point, at the corner of the centre's cell
    point  = corner + sum(wholes[i] * basis[i])          a leaf, where the search chose the integers `wholes`
    x      = point[0] / multipliers[0]                   modulo 2**bits

Only the first coordinates of the last two sums are needed exactly, and only modulo 2**bits. So they are kept in uint64,
which may wrap round.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from flint import fmpz_mat

from reroll.algebra.arrays import Floats, Indexes, Words

MAX_DIMENSIONS = 44  # the tree grows exponentially with them, and soon costs more than the candidates that they remove
SECONDS_A_COORDINATE = 1.5e-8  # a node costs this much for each dimension
SECONDS_A_POINT = 1e-8  # each point that is found costs this much
# The rows that are handled at once: enough to hide Python's share, and few enough for the processor's cache. A leaf has
# two numbers, and any other node has two for each dimension.
_CHUNK, _LEAF_CHUNK = 2**12, 2**15
_PROBED = 256  # nodes of each level, for an estimate
_EDGE = 1.001  # the cube is this much larger, which is far more than the floats can be out
_THINNEST_BITS = 34  # a side is at least 2**-34 of the modulus, since a thinner box would outrun the floats
_SCALE_STEPS = 1024  # LLL takes whole numbers, so each side's scale is rounded to about one part in 1024
_ROUNDING = 1e-9  # allowed for in a comparison of floats
_NEARLY_ZERO = 1e-30  # stands for a divisor of 0
# Pruning cuts a node whose shadow is clearly longer than that of any point in a random sample of the cube. Without a
# margin, a level would lose one point in _PRUNING_SAMPLE. A larger margin loses fewer, and visits more nodes.
_PRUNING_SAMPLE = 20_000
_PRUNING_MARGIN = 1.2  # a factor on the squared length
_PRUNING_SLACK = 1  # added to the squared length, which matters on the first levels, where the shadows are short
_MAX_UNPRUNED_DIMENSIONS = 12  # the tree is small anyway with so few


class Work(NamedTuple):
    seconds: float
    points: float


class _Nodes(NamedTuple):
    """Partial choices of a lattice point, a row for each. `sums` and `shadows` have a column for each dimension."""

    boxes: Indexes  # the box that the node belongs to
    sums: Floats  # of the chosen vectors, from the box's centre
    shadows: Floats  # the part of that sum which the remaining vectors cannot change
    first_coordinates: Words  # of sum(wholes[i] * basis[i]) over the levels so far, exactly

    def take(self, rows: Indexes) -> "_Nodes":
        return _Nodes(self.boxes[rows], self.sums[rows], self.shadows[rows], self.first_coordinates[rows])


class Boxes:
    """Enumerates the lattice points in many boxes of one shape. `multipliers[0]` must be odd.

    x is in a box if (multipliers[i] * x - start[i]) mod 2**bits < widths[i] for each i. Boxes differ in their starts.

    With `is_pruned` it leaves out the box's corners, and misses about one point in a million. That figure belongs to
    the present _PRUNING_MARGIN. For another, count the random points of the cube that exceed `_squared_radii`.

    `bits` is at most 64, and there are at most MAX_DIMENSIONS widths. `starts` is always an array with a row for each
    box and a column for each width.
    """

    def __init__(self, bits: int, multipliers: Sequence[int], widths: Sequence[int], is_pruned: bool = False) -> None:
        self.modulus = modulus = 1 << bits
        size = len(widths)
        self._inverse_multiplier = pow(multipliers[0], -1, modulus)
        # A box's centre is the integer start + width // 2. Its sides reach half a step past the furthest integer.
        halves = [max(width, modulus >> _THINNEST_BITS) // 2 + 0.5 for width in widths]
        basis = _reduced_basis(
            [multiplier * self._inverse_multiplier % modulus for multiplier in multipliers], modulus, halves
        )
        # The dual basis turns a point into its coordinates in the basis, times the modulus. The lattice holds every
        # multiple of the modulus, so it is whole, and exact in 64 bits.
        inverse: Any = fmpz_mat(basis).inv()
        # FLINT gives it as fractions, whose numerator is `p`.
        dual = [[int(fraction.p) % 2**64 for fraction in row] for row in (inverse * modulus).tolist()]
        self._dual = np.array(dual, dtype=np.uint64)
        self._first_column = np.array([row[0] for row in basis], dtype=object)
        self._middles = np.array([width // 2 for width in widths], dtype=np.uint64)
        self._basis = np.array(basis, dtype=float) / (np.array(halves) * _EDGE)
        axes, upper = np.linalg.qr(self._basis.T)  # Gram-Schmidt
        self._axes = (axes * np.sign(np.diag(upper))).T  # a unit vector for each level
        self._lengths = np.abs(np.diag(upper))  # of each basis vector along its own axis
        self._radii = _squared_radii(axes) if is_pruned else [size] * size

    def work(self, starts: Words) -> Work:
        """Estimate what `solve` would take and give, from a random sample of each level's nodes (Knuth's method)."""
        source, size = np.random.default_rng(0), len(self._basis)
        _, _, fractions = self._placed(starts[:: len(starts) // _PROBED + 1])
        nodes = self._roots(fractions)
        weight = len(starts) / len(fractions)  # how many real nodes each sampled one stands for
        visited = 2.0 * len(starts)  # placing a box costs about as much as two nodes
        for level in range(size - 1, 0, -1):
            lowest, counts = self._multiples(nodes, fractions, level)
            children = counts.sum()
            visited += weight * children
            if children > _PROBED:
                parents = source.choice(len(counts), _PROBED, p=counts / children)
                steps = np.floor(source.random(_PROBED) * counts[parents])
                weight *= children / _PROBED
            else:  # take every child; a step is its number among its parent's children, as 0 1 0 1 2 for counts [2, 3]
                parents = np.repeat(np.arange(len(counts)), counts.astype(np.int64))
                steps = np.arange(children) - (np.cumsum(counts) - counts)[parents]
            nodes = self._children(nodes.take(parents), lowest[parents] + steps, fractions, level)
        _, leaves = self._multiples(nodes, fractions, 0)
        points = float(weight * leaves.sum())
        return Work(float(visited * size * SECONDS_A_COORDINATE + points * SECONDS_A_POINT), points)

    def solve(self, starts: Words) -> Iterator[tuple[Indexes, Words]]:
        """Yield pairs of arrays: boxes' numbers, and an x in each or on its edge.

        A row of `starts` has one box's low ends. Some pairs are empty, so that the caller often gets a chance to stop.
        """
        for first in range(0, len(starts), _CHUNK):
            centres, numerators, fractions = self._placed(starts[first : first + _CHUNK])
            # The search counts from the corner of the lattice's cell round a box's centre. That corner's first
            # coordinate needs Python's slow integers, so it is worked out only for the boxes that hold a point.
            corners, has_corner = np.zeros(len(centres), np.uint64), np.zeros(len(centres), bool)
            for boxes, first_coordinates in self._points(self._roots(fractions), fractions, len(self._basis) - 1):
                has_point = np.zeros_like(has_corner)
                has_point[boxes] = True
                new = np.flatnonzero(has_point & ~has_corner)
                if len(new):
                    corner_to_centre = (numerators[new].astype(object) @ self._first_column) // self.modulus
                    corners[new] = centres[new, 0] - (corner_to_centre % 2**64).astype(np.uint64)
                    has_corner[new] = True
                multiples_of_x = corners[boxes] + first_coordinates
                xs = (multiples_of_x * np.uint64(self._inverse_multiplier)) & np.uint64(self.modulus - 1)
                yield first + boxes, xs

    def _placed(self, starts: Words) -> tuple[Words, Words, Floats]:
        """Return the boxes' centres, and the fractional parts of their coordinates in the basis.

        The fractions come twice: exactly, as multiples of 1 / modulus, and as floats.
        """
        centres = starts + self._middles
        numerators = (centres @ self._dual) & np.uint64(self.modulus - 1)
        return centres, numerators, numerators / float(self.modulus)

    def _roots(self, fractions: Floats) -> _Nodes:
        zeros = np.zeros_like(fractions)
        return _Nodes(np.arange(len(fractions)), zeros, zeros, np.zeros(len(fractions), np.uint64))

    def _points(self, nodes: _Nodes, fractions: Floats, level: int) -> Iterator[tuple[Indexes, Words]]:
        """Yield the box and the first coordinate of each leaf below these nodes, depth first and in chunks."""
        lowest, counts = self._multiples(nodes, fractions, level)
        # All the nodes' children are numbered in one row, so that a chunk may begin and end anywhere. A child's
        # multiple is its parent's base plus that number. With lowest [5, 0, -1] and counts [2, 0, 3], `ends` is
        # [2, 2, 5] and `bases` is [5, -2, -3]. Children 0 to 4 have the parents 0 0 2 2 2, and the multiples 5 6 -1 0
        # 1.
        ends = np.cumsum(counts.astype(np.int64))
        bases = (lowest + counts).astype(np.int64) - ends
        total = int(ends[-1]) if len(ends) else 0
        chunk = _CHUNK if level else _LEAF_CHUNK
        if not total:
            yield nodes.boxes[:0], nodes.first_coordinates[:0]
        for at in range(0, total, chunk):
            numbers = np.arange(at, min(at + chunk, total))
            first_parent, last_parent = np.searchsorted(ends, numbers[[0, -1]], side="right")
            children_each = np.diff(np.minimum(ends[first_parent : last_parent + 1], at + len(numbers)), prepend=at)
            parents = np.repeat(np.arange(first_parent, last_parent + 1), children_each)
            wholes = bases[parents] + numbers
            if level:
                children = self._children(nodes.take(parents), wholes, fractions, level)
                yield from self._points(children, fractions, level - 1)
            else:
                yield nodes.boxes[parents], nodes.first_coordinates[parents] + self._first_coordinates(wholes, 0)

    def _multiples(self, nodes: _Nodes, fractions: Floats, level: int) -> tuple[Floats, Floats]:
        """For each node, the lowest whole multiple of this level's vector that may follow, and how many may."""
        if level == 0:  # exactly those that end inside the cube
            vector = np.where(self._basis[0] == 0, _NEARLY_ZERO, self._basis[0])
            middles, reaches = nodes.sums / -vector, 1 / np.abs(vector)
            least, most = (middles - reaches).max(axis=1), (middles + reaches).min(axis=1)
        else:
            axis, length = self._axes[level], self._lengths[level]
            used = _squared_lengths(nodes.shadows)
            by_ball = np.sqrt(np.maximum(self._radii[level] - used, 0))
            # A step t along the axis must keep used + t**2 <= sum(|shadow|) + |t| * sum(|axis|), a quadratic in |t|.
            half_sum = np.abs(axis).sum() / 2
            by_cube = half_sum + np.sqrt(half_sum**2 + np.maximum(_absolute_sums(nodes.shadows) - used, 0))
            reach = np.minimum(by_ball, by_cube)
            along = nodes.sums @ axis
            least, most = (-reach - along) / length, (reach - along) / length
        offset = fractions[nodes.boxes, level]
        lowest = np.ceil(least + offset)
        counts = np.maximum(np.floor(most + offset) - lowest + 1, 0)
        return np.where(counts > 0, lowest, 0), counts

    def _children(self, parents: _Nodes, wholes: Indexes | Floats, fractions: Floats, level: int) -> _Nodes:
        """Add a whole multiple of this level's vector to each parent, and keep those whose shadow fits the cube."""
        sums = parents.sums + np.outer(wholes - fractions[parents.boxes, level], self._basis[level])
        shadows = parents.shadows + np.outer(sums @ self._axes[level], self._axes[level])
        children = _Nodes(
            parents.boxes, sums, shadows, parents.first_coordinates + self._first_coordinates(wholes, level)
        )
        return children.take(np.flatnonzero(_squared_lengths(shadows) <= _absolute_sums(shadows) + _ROUNDING))

    def _first_coordinates(self, wholes: Indexes | Floats, level: int) -> Words:
        return wholes.astype(np.int64, copy=False).view(np.uint64) * np.uint64(self._first_column[level] % 2**64)


def _reduced_basis(multipliers: list[int], modulus: int, halves: list[float]) -> list[list[int]]:
    """A basis whose vectors are short, measured in the box's own sides. The first multiplier must be 1."""
    size = len(multipliers)
    scales = [int(_SCALE_STEPS * max(halves) / half) for half in halves]
    rows = [multipliers, *([modulus if i == j else 0 for j in range(size)] for i in range(1, size))]
    reduced = fmpz_mat([[x * scale for x, scale in zip(row, scales, strict=True)] for row in rows]).lll().tolist()
    return [[int(x) // scale for x, scale in zip(row, scales, strict=True)] for row in reduced]


def _absolute_sums(rows: Floats) -> Floats:
    sums: Floats = np.einsum("ij->i", np.abs(rows))
    return sums


def _squared_lengths(rows: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", rows, rows)
    return squares


def _squared_radii(axes: Floats) -> list[float]:
    """For each level, the longest squared shadow that a pruned search keeps. No point of the cube exceeds `size`."""
    size = len(axes)
    if size <= _MAX_UNPRUNED_DIMENSIONS:
        return [size] * size
    along_axes = _sample()[:, :size] @ axes[:, ::-1]  # the last level comes first, as in the search
    longest = np.cumsum(along_axes**2, axis=1).max(axis=0)[::-1]
    return [min(_PRUNING_MARGIN * radius + _PRUNING_SLACK, size) for radius in longest]


@cache
def _sample() -> Floats:
    return np.random.default_rng(0).uniform(-1, 1, (_PRUNING_SAMPLE, MAX_DIMENSIONS))
