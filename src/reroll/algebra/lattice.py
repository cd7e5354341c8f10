"""All x for which each of several multiples, modulo 2**bits, lies in a given interval.

The multiples are the points of a lattice, and the intervals are a box. After LLL reduction, the points in
a ball round the box are listed level by level, for many boxes of one shape at once.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from flint import fmpz_mat

MAX_DIMENSIONS = 44
_CHUNK = 2**13


class Boxes:
    """Enumerates the lattice points in many boxes of one shape. `multipliers[0]` must be odd."""

    def __init__(self, bits: int, multipliers: Sequence[int], widths: Sequence[int]) -> None:
        self.modulus = modulus = 1 << bits
        size, self._undo = len(widths), pow(multipliers[0], -1, modulus)
        halves = [max(width, modulus >> 40) // 2 + 1 for width in widths]  # a thinner box would outrun the floats
        scales = [1024 * max(halves) // half for half in halves]
        rows = [[multiplier * self._undo % modulus for multiplier in multipliers]]
        rows += [[modulus if i == j else 0 for j in range(size)] for i in range(1, size)]
        reduced = fmpz_mat([[x * scale for x, scale in zip(row, scales, strict=True)] for row in rows]).lll().tolist()
        basis = [[int(x) // scale for x, scale in zip(row, scales, strict=True)] for row in reduced]
        # The lattice holds every multiple of the modulus, so this inverse is whole, and exact in 64 bits.
        inverse: Any = fmpz_mat(basis).inv()
        self._dual = np.array(
            [[int(x.p) % 2**64 for x in row] for row in (inverse * modulus).tolist()], dtype=np.uint64
        )
        self._first_column = [row[0] for row in basis]
        self._middles = np.array([width // 2 for width in widths], dtype=np.uint64)
        self._basis = np.array(basis, dtype=float) / np.array(halves, dtype=float)  # the box becomes -1..1
        axes, upper = np.linalg.qr(self._basis.T)
        self._lower, self._radii = upper.T, _squared_radii(axes)

    def work(self) -> float:
        """About how many points are visited for one box."""
        total = log_volume = 0.0
        for count, level in enumerate(reversed(range(len(self._radii))), 1):
            log_volume += math.log(abs(self._lower[level, level]))
            log_ball = count / 2 * math.log(math.pi * self._radii[level]) - math.lgamma(count / 2 + 1)
            total += math.exp(min(log_ball - log_volume, 200))
        return total + 1

    def solve(self, starts: Any) -> Iterator[tuple[int, int]]:
        """Each box's number with an x that is in it, or on its edge. A row of `starts` has one box's low ends."""
        for first in range(0, len(starts), _CHUNK):
            centres = starts[first : first + _CHUNK] + self._middles
            exact = (centres @ self._dual) & np.uint64(self.modulus - 1)
            fractions = exact / float(self.modulus)
            for box, offsets in self._points(fractions):
                steps = zip(np.rint(offsets + fractions[box]), exact[box], self._first_column, strict=True)
                error = sum((int(whole) * self.modulus - int(part)) * x for whole, part, x in steps) // self.modulus
                yield first + box, (int(centres[box, 0]) + error) * self._undo % self.modulus

    def _points(self, fractions: Any) -> Iterator[tuple[int, Any]]:
        count = len(fractions)
        pending = [(np.arange(count), np.zeros((count, 0)), np.zeros(count))]
        while pending:
            boxes, offsets, used = pending.pop()
            level = len(self._radii) - offsets.shape[1] - 1
            if level < 0:
                inside = np.abs(offsets @ self._basis).max(axis=1) <= 1.001
                yield from zip(boxes[inside].tolist(), offsets[inside], strict=True)
                continue
            length, shift = self._lower[level, level], offsets @ self._lower[level + 1 :, level]
            reach = np.sqrt(np.maximum(self._radii[level] - used, 0)) / abs(length)
            centre = fractions[boxes, level] - shift / length
            lowest = np.ceil(centre - reach)
            counts = np.maximum(np.floor(centre + reach) - lowest + 1, 0).astype(np.intp)
            parents = np.repeat(np.arange(len(boxes)), counts)
            wholes = lowest[parents] + np.arange(len(parents)) - (np.cumsum(counts) - counts)[parents]
            for at in range(0, len(parents), _CHUNK):
                chosen = parents[at : at + _CHUNK]
                offset = wholes[at : at + _CHUNK] - fractions[boxes[chosen], level]
                spent = used[chosen] + (offset * length + shift[chosen]) ** 2
                pending.append((boxes[chosen], np.column_stack([offset, offsets[chosen]]), spent))


def _squared_radii(axes: Any) -> list[float]:
    """For each level: how far out a point of the box can be along the axes from that one on.

    In many dimensions the box's corners hold almost none of it, and covering them would cost a hundred times
    the work. A fifth beyond the furthest of a large sample misses about one point in a million.
    """
    size = len(axes)
    if size <= 12:
        return [size * 1.002] * size
    furthest = np.cumsum((_sample()[:, :size] @ axes[:, ::-1]) ** 2, axis=1).max(axis=0)[::-1]
    return [min(1.2 * radius + 1, size * 1.002) for radius in furthest]


@cache
def _sample() -> Any:
    return np.random.default_rng(0).uniform(-1, 1, (20_000, MAX_DIMENSIONS))
