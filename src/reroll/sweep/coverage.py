"""Letting compiled code pick the points that CPython checks, by the branches that they take.

An edge is one way out of a branch in a general kernel. A mark on an edge notes the lanes that take it. First a survey,
which is a build with a mark on every edge, runs on a few points. It finds the busy edges, and some points for each. In
the kernel that searches, only the other edges keep their marks, which therefore seldom run and cost next to nothing.
"""

import threading
from collections.abc import Callable, Iterable
from itertools import accumulate, islice
from typing import TYPE_CHECKING, NamedTuple

from reroll.compiler.backend.general_kernel import GeneralKernel
from reroll.compiler.backend.marks import SLOTS
from reroll.compiler.backend.module_text import Module
from reroll.compiler.backend.sieve import Sieve, Sifted
from reroll.sweep.filters import Filter
from reroll.sweep.spaces.base import Buffers, Controls, Space, StopFlag

if TYPE_CHECKING:
    from reroll.compiler.frontend.analysis import Analysis

MARKED_SHARE = 0.0003  # marked edges may account for this share of all the times that any edge is taken
_SURVEY_PIECES, _PIECE_POINTS = 64, 32  # the survey runs this many pieces, each of this many consecutive points
_MAX_SURVEY_RUNS = 10**6  # a slow filter's survey ends once edges have been taken this often, in some milliseconds
_SAMPLES = 16  # points to check for an edge without a mark; the spot checks all over the range take it too

PieceStarts = Callable[[Space, range, int], Iterable[int]]  # as `compiling.places`, which this module cannot import


class Pick(NamedTuple):
    """A point to check in CPython. Picks sort by their ranks."""

    rank: int  # 0 for an edge's first point, and higher for its later ones
    point: int


class MarkedKernel(GeneralKernel):
    """The general tier's kernel, with marks on its rare edges. `samples` are points that take all the others."""

    def __init__(self, analysis: "Analysis", space: Space, keep: Filter, piece_starts: PieceStarts) -> None:
        module = Module(analysis)
        runs, takers = _survey(module, space, keep, piece_starts)
        marked = _rarest(runs)
        self.samples = _picks({edge: points[:_SAMPLES] for edge, points in takers.items() if edge not in marked}, {})
        super().__init__(module, keep.bits, marked)


def _survey(
    module: Module, space: Space, keep: Filter, piece_starts: PieceStarts
) -> tuple[list[int], dict[int, list[int]]]:
    """How often each edge runs, and some points that take it. No clock is read, so the kernel is always the same."""
    takers: dict[int, list[int]] = {}
    if not module.edges:
        return [], takers
    kernel = GeneralKernel(module, keep.bits, range(module.edges), is_survey=True)
    sieve = keep.sieve([kernel])
    records = kernel.records(sieve.scratch(0))
    piece, controls = min(_PIECE_POINTS, space.size), Controls()
    for first in islice(piece_starts(space, range(space.size), piece), _SURVEY_PIECES):
        wanting = [edge for edge in range(module.edges) if len(takers.get(edge, ())) < _SAMPLES]
        reader = _Reader(sieve, wanting, first)
        space.sift(reader, first, piece, controls, list_hits=False)
        for edge, points in reader.takers.items():
            takers.setdefault(edge, []).extend(points)
        if sum(records.runs()) > _MAX_SURVEY_RUNS:
            break
    return records.runs(), takers


def _rarest(runs: list[int]) -> frozenset[int]:
    """The rarest edges, as many as together stay within `MARKED_SHARE`. `runs` says how often each edge ran."""
    edges = sorted(range(len(runs)), key=runs.__getitem__)
    most = max(MARKED_SHARE * sum(runs), _SAMPLES)  # even in a short survey, an edge with too few samples may be marked
    totals = accumulate(runs[edge] for edge in edges)
    return frozenset(edge for edge, total in zip(edges, totals, strict=True) if total <= most)


def _picks(takers: dict[int, list[int]], counts: dict[int, int]) -> list[Pick]:
    """Rank the points that take each edge. `counts` says how many points each edge has had before.

    Rank 0 goes to a few points that between them take all the edges that have had none (a greedy set cover).
    """
    firsts: set[int] = set()
    for points in sorted((points for edge, points in takers.items() if not counts.get(edge)), key=len):
        if firsts.isdisjoint(points):
            firsts.add(points[0])
    ranks = dict.fromkeys(firsts, 0)
    for edge, points in takers.items():
        for rank, point in enumerate(points, counts.get(edge, 0) + 1):
            if rank <= SLOTS:
                ranks[point] = min(rank, ranks.get(point, rank))
    return [Pick(rank, point) for point, rank in ranks.items()]


class _Reader:
    """Stands in for a sieve whose last kernel has marks, and collects in `takers` the points that took `edges`."""

    def __init__(self, sieve: Sieve, edges: list[int], first: int) -> None:
        self._sieve, self._edges, self._next = sieve, edges, first
        self._records = sieve.kernels[-1].records(sieve.scratch(-1))
        self.takers: dict[int, list[int]] = {}

    def sift(self, first: int, count: int, buffers: Buffers, stop: StopFlag, list_hits: bool) -> Sifted:
        """Sift, and turn the lanes that the marks have noted into points.

        A space may number its lanes as it likes, but it sifts its points in order. So `_next` is this call's first
        point.
        """
        part = self._sieve.sift(first, count, buffers, stop, list_hits)
        for edge, lanes in self._records.take(self._edges).items():
            distances = ((lane - first) % 2**64 for lane in lanes)  # a kernel's lane numbers are unsigned 64-bit words
            if points := [self._next + distance for distance in distances if distance < part.done]:
                self.takers.setdefault(edge, []).extend(points)
        self._next += part.done
        return part


class Coverage:
    """The points that one kernel has picked. An edge gets `SLOTS` of them, since a fault need not show on each."""

    def __init__(self, kernel: MarkedKernel) -> None:
        self._counts = dict.fromkeys(kernel.marked, 0)  # the points so far, of each edge that wants more
        self._picks = list(kernel.samples)
        self._lock = threading.Lock()

    def sift(self, space: Space, sieve: Sieve, first: int, count: int, controls: Controls, list_hits: bool) -> Sifted:
        """Sift as the space does, and collect the points that the marks have noted. Any thread may call this."""
        with self._lock:
            reader = _Reader(sieve, list(self._counts), first)
        part = space.sift(reader, first, count, controls, list_hits)
        with self._lock:
            self._add({edge: points for edge, points in reader.takers.items() if edge in self._counts})
        return part

    def _add(self, takers: dict[int, list[int]]) -> None:
        self._picks += _picks(takers, self._counts)
        for edge, points in takers.items():
            self._counts[edge] += len(points)
            if self._counts[edge] >= SLOTS:
                del self._counts[edge]

    def take(self) -> list[Pick]:
        """The picks since the last call."""
        with self._lock:
            picks, self._picks = self._picks, []
        return picks
