"""All x for which each of several multiples, modulo 2**bits, lies in a given interval.

The multiples of all x are the points of a lattice, and the intervals are a box. Everything is scaled so that the box is
the cube -1..1. After LLL reduction, the points are listed by the method of Fincke and Pohst: a search tree has a level
for each basis vector, from the last to the first, and a node chooses a whole multiple of that vector.

Gram-Schmidt gives each level an axis, along which no later choice can move the point. A node's *shadow* is its
projection onto the axes so far, and so is final. The classic method cuts a node whose shadow is outside the ball round
the cube. This one also uses the cube itself: the projection p of a point x in it has p.p = p.x <= sum(|p|).

The nodes of many boxes of one shape are handled at once, as the rows of arrays.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from flint import fmpz_mat

from reroll.algebra.arrays import Floats, Indexes, Words

MAX_DIMENSIONS = 44  # the tree grows exponentially with them, and soon costs more than the candidates that they remove
SECONDS_A_COORDINATE = 1.5e-8  # of a node
SECONDS_A_POINT = 1e-8  # that is put out
# The rows that are handled at once: enough to hide Python's share, and few enough for the processor's cache. A leaf has
# two numbers, and any other node has two for each dimension.
_CHUNK, _LEAF_CHUNK = 2**12, 2**15
_PROBED = 256  # nodes of each level, for an estimate
_EDGE = 1.001  # the cube is this much larger, which is far more than the floats can be out
_THINNEST_BITS = 34  # a side is at least 2**-34 of the modulus, since a thinner box would outrun the floats
_SCALE_STEPS = 1024  # LLL takes whole numbers, so each side's scale is rounded to about one part in 1024
_ROUNDING = 1e-9  # allowed for in a comparison of floats
_NEARLY_ZERO = 1e-30  # stands for a divisor of 0
# Pruning: a shadow may be a little longer than the longest in a sample of the cube. Few dimensions need no pruning.
_PRUNING_SAMPLE, _PRUNING_MARGIN, _MAX_UNPRUNED_DIMENSIONS = 20_000, 1.2, 12


class Work(NamedTuple):
    seconds: float
    points: float


class _Nodes(NamedTuple):
    """Partial choices of a lattice point, a row for each."""

    boxes: Indexes  # the box that the node belongs to
    sums: Floats  # of the chosen vectors, from the box's centre
    shadows: Floats  # the part of that sum which the remaining vectors cannot change
    firsts: Words  # the first coordinate of the chosen whole multiples, exactly, from which x follows

    def take(self, rows: Indexes) -> "_Nodes":
        return _Nodes(self.boxes[rows], self.sums[rows], self.shadows[rows], self.firsts[rows])


class Boxes:
    """Enumerates the lattice points in many boxes of one shape. `multipliers[0]` must be odd.

    x is in a box if (multipliers[i] * x - start[i]) mod 2**bits < widths[i] for each i. Boxes differ in their starts.

    With `is_pruned` it leaves out the box's corners, and misses about one point in a million.
    """

    def __init__(self, bits: int, multipliers: Sequence[int], widths: Sequence[int], is_pruned: bool = False) -> None:
        self.modulus = modulus = 1 << bits
        size, self._undo = len(widths), pow(multipliers[0], -1, modulus)
        halves = [max(width, modulus >> _THINNEST_BITS) // 2 + 0.5 for width in widths]
        basis = _reduced_basis([multiplier * self._undo % modulus for multiplier in multipliers], modulus, halves)
        # The dual basis turns a point into its coordinates in the basis, times the modulus. The lattice holds every
        # multiple of the modulus, so it is whole, and exact in 64 bits.
        inverse: Any = fmpz_mat(basis).inv()
        dual = [[int(x.p) % 2**64 for x in row] for row in (inverse * modulus).tolist()]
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
            else:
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
            centres, exact, fractions = self._placed(starts[first : first + _CHUNK])
            # The search counts from the corner of the lattice's cell round a box's centre. That corner's first
            # coordinate needs Python's slow integers, so it is worked out only for the boxes that hold a point.
            corners, has_corner = np.zeros(len(centres), np.uint64), np.zeros(len(centres), bool)
            for boxes, firsts in self._points(self._roots(fractions), fractions, len(self._basis) - 1):
                has_point = np.zeros_like(has_corner)
                has_point[boxes] = True
                new = np.flatnonzero(has_point & ~has_corner)
                if len(new):
                    below = (exact[new].astype(object) @ self._first_column) // self.modulus
                    corners[new] = centres[new, 0] - (below % 2**64).astype(np.uint64)
                    has_corner[new] = True
                yield first + boxes, (corners[boxes] + firsts) * np.uint64(self._undo) & np.uint64(self.modulus - 1)

    def _placed(self, starts: Words) -> tuple[Words, Words, Floats]:
        """Return the boxes' centres, and the fractional parts of their coordinates in the basis.

        The fractions come twice: exactly, as multiples of 1 / modulus, and as floats.
        """
        centres = starts + self._middles
        exact = (centres @ self._dual) & np.uint64(self.modulus - 1)
        return centres, exact, exact / float(self.modulus)

    def _roots(self, fractions: Floats) -> _Nodes:
        zeros = np.zeros_like(fractions)
        return _Nodes(np.arange(len(fractions)), zeros, zeros, np.zeros(len(fractions), np.uint64))

    def _points(self, nodes: _Nodes, fractions: Floats, level: int) -> Iterator[tuple[Indexes, Words]]:
        """Yield the box and the first coordinate of each leaf below these nodes, depth first and in chunks."""
        lowest, counts = self._multiples(nodes, fractions, level)
        # All the nodes' children are numbered in one row. A child's multiple is its parent's base plus that number.
        ends = np.cumsum(counts.astype(np.int64))
        bases = (lowest + counts).astype(np.int64) - ends
        total = int(ends[-1]) if len(ends) else 0
        chunk = _CHUNK if level else _LEAF_CHUNK
        if not total:
            yield nodes.boxes[:0], nodes.firsts[:0]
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
                yield nodes.boxes[parents], nodes.firsts[parents] + self._first_coordinates(wholes, 0)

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
        children = _Nodes(parents.boxes, sums, shadows, parents.firsts + self._first_coordinates(wholes, level))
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
    return [min(_PRUNING_MARGIN * radius + 1, size) for radius in longest]


@cache
def _sample() -> Floats:
    return np.random.default_rng(0).uniform(-1, 1, (_PRUNING_SAMPLE, MAX_DIMENSIONS))
