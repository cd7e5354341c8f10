"""All x for which each of several multiples, modulo 2**bits, lies in a given interval.

The multiples are the points of a lattice, and the intervals are a box. After LLL reduction, the points are listed one
basis vector at a time (Fincke and Pohst), for many boxes of one shape at once. A branch is cut only if it is outside
the box's own shadow: with the box as the cube -1..1, the projection p of a point x in it has p.p = p.x <= sum(|p|).
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from flint import fmpz_mat

MAX_DIMENSIONS = 44
SECONDS_A_COORDINATE, SECONDS_A_POINT = 1.5e-8, 1e-8  # of a node, and of a point that is put out
_CHUNK, _LEAF_CHUNK, _PROBED = 2**12, 2**15, 256
_EDGE = 1.001  # the cube is this much larger, which is far more than the floats can be out


class Work(NamedTuple):
    seconds: float
    points: float


class _Nodes(NamedTuple):
    """Partial choices of a lattice point, a row for each."""

    boxes: Any
    sums: Any  # of the chosen vectors, from the box's centre
    shadows: Any  # the part of that which the remaining vectors cannot change
    firsts: Any  # the first coordinate of the chosen whole multiples, modulo 2**64

    def take(self, rows: Any) -> "_Nodes":
        return _Nodes(*(column[rows] for column in self))


class Boxes:
    """Enumerates the lattice points in many boxes of one shape. `multipliers[0]` must be odd.

    With `is_pruned` it leaves out the box's corners, and misses about one point in a million.
    """

    def __init__(self, bits: int, multipliers: Sequence[int], widths: Sequence[int], is_pruned: bool = False) -> None:
        self.modulus = modulus = 1 << bits
        size, self._undo = len(widths), pow(multipliers[0], -1, modulus)
        halves = [max(width, modulus >> 34) // 2 + 0.5 for width in widths]  # a thinner box would outrun the floats
        scales = [int(1024 * max(halves) / half) for half in halves]
        rows = [[multiplier * self._undo % modulus for multiplier in multipliers]]
        rows += [[modulus if i == j else 0 for j in range(size)] for i in range(1, size)]
        reduced = fmpz_mat([[x * scale for x, scale in zip(row, scales, strict=True)] for row in rows]).lll().tolist()
        basis = [[int(x) // scale for x, scale in zip(row, scales, strict=True)] for row in reduced]
        # The lattice holds every multiple of the modulus, so this inverse is whole, and exact in 64 bits.
        inverse: Any = fmpz_mat(basis).inv()
        dual = [[int(x.p) % 2**64 for x in row] for row in (inverse * modulus).tolist()]
        self._dual = np.array(dual, dtype=np.uint64)
        self._first_column = np.array([row[0] for row in basis], dtype=object)
        self._middles = np.array([width // 2 for width in widths], dtype=np.uint64)
        self._basis = np.array(basis, dtype=float) / (np.array(halves) * _EDGE)
        axes, upper = np.linalg.qr(self._basis.T)
        self._axes, self._lengths = (axes * np.sign(np.diag(upper))).T, np.abs(np.diag(upper))
        self._radii = _squared_radii(axes) if is_pruned else [size] * size

    def work(self, starts: Any) -> Work:
        """What `solve` would take and give, from a random sample at each level (Knuth's estimate)."""
        source, size = np.random.default_rng(0), len(self._basis)
        _, _, fractions = self._placed(starts[:: len(starts) // _PROBED + 1])
        nodes, weight, visited = self._roots(fractions), len(starts) / len(fractions), 2.0 * len(starts)
        for level in range(size - 1, 0, -1):
            lowest, counts = self._multiples(nodes, fractions, level)
            children = counts.sum()
            visited += weight * children
            if children > _PROBED:
                parents, weight = source.choice(len(counts), _PROBED, p=counts / children), weight * children / _PROBED
                steps = np.floor(source.random(_PROBED) * counts[parents])
            else:
                parents = np.repeat(np.arange(len(counts)), counts.astype(np.int64))
                steps = np.arange(children) - (np.cumsum(counts) - counts)[parents]
            nodes = self._children(nodes.take(parents), lowest[parents] + steps, fractions, level)
        points = float(weight * self._multiples(nodes, fractions, 0)[1].sum())
        return Work(float(visited * size * SECONDS_A_COORDINATE + points * SECONDS_A_POINT), points)

    def solve(self, starts: Any) -> Iterator[tuple[Any, Any]]:
        """Arrays of boxes' numbers, and of an x in each or on its edge. A row of `starts` has one box's low ends.

        Some are empty, so that the caller is often in charge.
        """
        for first in range(0, len(starts), _CHUNK):
            centres, exact, fractions = self._placed(starts[first : first + _CHUNK])
            corners, is_known = np.zeros(len(centres), np.uint64), np.zeros(len(centres), bool)
            for boxes, firsts in self._points(self._roots(fractions), fractions, len(self._basis) - 1):
                is_met = np.zeros_like(is_known)
                is_met[boxes] = True
                if len(new := np.flatnonzero(is_met & ~is_known)):  # the corner of the lattice's cell round the centre
                    below = (exact[new].astype(object) @ self._first_column) // self.modulus
                    corners[new], is_known[new] = centres[new, 0] - (below % 2**64).astype(np.uint64), True
                yield first + boxes, (corners[boxes] + firsts) * np.uint64(self._undo) & np.uint64(self.modulus - 1)

    def _placed(self, starts: Any) -> tuple[Any, Any, Any]:
        """The boxes' centres, and the fractions of their coordinates in the basis: times the modulus, and as floats."""
        centres = starts + self._middles
        exact = (centres @ self._dual) & np.uint64(self.modulus - 1)
        return centres, exact, exact / float(self.modulus)

    def _roots(self, fractions: Any) -> _Nodes:
        zeros = np.zeros_like(fractions)
        return _Nodes(np.arange(len(fractions)), zeros, zeros, np.zeros(len(fractions), np.uint64))

    def _points(self, nodes: _Nodes, fractions: Any, level: int) -> Iterator[tuple[Any, Any]]:
        lowest, counts = self._multiples(nodes, fractions, level)
        ends = np.cumsum(counts.astype(np.int64))
        bases = (lowest + counts).astype(np.int64) - ends  # plus its place among all, a child's multiple
        total, chunk = int(ends[-1]) if len(ends) else 0, _CHUNK if level else _LEAF_CHUNK
        if not total:
            yield nodes.boxes[:0], nodes.firsts[:0]
        for at in range(0, total, chunk):
            places = np.arange(at, min(at + chunk, total))
            first, last = np.searchsorted(ends, places[[0, -1]], side="right")
            spans = np.diff(np.minimum(ends[first : last + 1], at + len(places)), prepend=at)
            parents = np.repeat(np.arange(first, last + 1), spans)
            wholes = bases[parents] + places
            if level:
                children = self._children(nodes.take(parents), wholes, fractions, level)
                yield from self._points(children, fractions, level - 1)
            else:
                yield nodes.boxes[parents], nodes.firsts[parents] + self._first_coordinates(wholes, 0)

    def _multiples(self, nodes: _Nodes, fractions: Any, level: int) -> tuple[Any, Any]:
        """For each node, the lowest whole multiple of this level's vector that may follow, and how many may."""
        if level == 0:  # exactly those that end inside the cube
            vector = np.where(self._basis[0] == 0, 1e-30, self._basis[0])
            middles, reaches = nodes.sums / -vector, 1 / np.abs(vector)
            least, most = (middles - reaches).max(axis=1), (middles + reaches).min(axis=1)
        else:
            axis, length = self._axes[level], self._lengths[level]
            used, widest = np.einsum("ij,ij->i", nodes.shadows, nodes.shadows), np.abs(axis).sum() / 2
            spare = np.maximum(_absolute_sums(nodes.shadows) - used, 0)
            reach = np.minimum(np.sqrt(np.maximum(self._radii[level] - used, 0)), widest + np.sqrt(widest**2 + spare))
            along = nodes.sums @ axis
            least, most = (-reach - along) / length, (reach - along) / length
        offset = fractions[nodes.boxes, level]
        lowest = np.ceil(least + offset)
        counts = np.maximum(np.floor(most + offset) - lowest + 1, 0)
        return np.where(counts > 0, lowest, 0), counts

    def _children(self, parents: _Nodes, wholes: Any, fractions: Any, level: int) -> _Nodes:
        sums = parents.sums + np.outer(wholes - fractions[parents.boxes, level], self._basis[level])
        shadows = parents.shadows + np.outer(sums @ self._axes[level], self._axes[level])
        children = _Nodes(parents.boxes, sums, shadows, parents.firsts + self._first_coordinates(wholes, level))
        return children.take(np.flatnonzero(np.einsum("ij,ij->i", shadows, shadows) <= _absolute_sums(shadows) + 1e-9))

    def _first_coordinates(self, wholes: Any, level: int) -> Any:
        return wholes.astype(np.int64, copy=False).view(np.uint64) * np.uint64(self._first_column[level] % 2**64)


def _absolute_sums(rows: Any) -> Any:
    return np.einsum("ij->i", np.abs(rows))


def _squared_radii(axes: Any) -> list[float]:
    """For each level: a fifth more than any of a large sample of the cube is out, along the axes from that one on."""
    size = len(axes)
    furthest = np.cumsum((_sample()[:, :size] @ axes[:, ::-1]) ** 2, axis=1).max(axis=0)[::-1]
    return [min(1.2 * radius + 1, size) if size > 12 else size for radius in furthest]


@cache
def _sample() -> Any:
    return np.random.default_rng(0).uniform(-1, 1, (20_000, MAX_DIMENSIONS))
