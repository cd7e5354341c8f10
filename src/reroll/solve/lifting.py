"""Lifting: finding the low parts that a hit's seed can have, a few bits at a time.

`low_bits` weakens a condition to a test of the seed's lowest bits. A kernel tries every value of those bits. The values
that pass are then extended by further bits, and tried with a stronger test, until that gains too little.

A *low part*, or residue, is the lowest bits of a point's index. For example, 4 of the 2**18 low parts may pass the test
on 18 bits. To go to 20 bits, each is extended in 4 ways, and those 16 are tried with the test on 20 bits. `_free_step`
and `_costly_step` choose how far to go, and `_passing` does the trying.

A test on more bits is never weaker than one on fewer. Both steps rely on that to bisect.
"""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.kernel import BLOCK, Kernel
from reroll.compiler.backend.sieve import Sieve
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.solve.low_bits import implied_by_low_bits
from reroll.sweep.compiling import scattered
from reroll.sweep.spaces.base import Controls, Numbers
from reroll.sweep.spaces.subsets import Residues

MAX_RESIDUES = 2**20  # low parts that are kept, as a tuple of Python's integers
FREELY_TRIED = 2**21  # low parts in one step; this many take less time than compiling one more test
MAX_TRIED = 2**30  # low parts in one step, which take about a second
SPARE_BITS = 3  # the seed's top bits are never lifted, since that would only be a slow sweep
WORTH_KEEPING = 0.7  # the largest share that may survive a step; with more, the sweep would hardly be shorter
_SAMPLED_BLOCKS = 8  # they show that share before all the low parts are tried
_AT_ONCE = 2**24  # low parts in one call of the kernel, which Ctrl-C cannot interrupt


class LowParts(NamedTuple):
    """The remainders, modulo 2**bits, that the index of a point can leave if it meets some condition."""

    bits: int = 0
    residues: tuple[int, ...] = (0,)  # ascending; the default passes every point, and an empty tuple passes none

    @property
    def share(self) -> float:
        return len(self.residues) / (1 << self.bits)


def lift(graph: Graph, condition: Node, space: Numbers) -> LowParts:
    """The low parts of the points that may meet the condition. They have no bits if lifting is no help."""
    test = cache(lambda bits: implied_by_low_bits(graph, condition, bits))
    found = LowParts()
    most_bits = space.size.bit_length() - 1 - SPARE_BITS
    while found.residues:
        bits = _free_step(found, most_bits, test) or _costly_step(found, most_bits, test)
        if bits is None:
            break
        extended = Residues(space, 1 << bits, found.bits, found.residues)  # the indexes below 2**bits with those parts
        passing = _passing(extended, test(bits))
        if passing is None:
            break
        found = LowParts(bits, passing)
    return found


def _widths_in_reach(found: LowParts, most_bits: int, most_tried: int) -> range:
    """The numbers of bits to which the low parts can be extended, with at most `most_tried` results."""
    further = (most_tried // len(found.residues)).bit_length() - 1  # each further bit doubles them
    return range(found.bits + 1, min(found.bits + further, most_bits) + 1)


def _free_step(found: LowParts, most_bits: int, test: Callable[[int], Node]) -> int | None:
    """The fewest bits that give the strongest test in easy reach, if that says more than the last test.

    A graph has each node once, so two widths give the same node if the further bits tell nothing.
    """
    widths = _widths_in_reach(found, most_bits, FREELY_TRIED)
    if not widths or test(widths[-1]) is test(found.bits):
        return None
    return widths[bisect_left(widths, True, key=lambda bits: test(bits) is test(widths[-1]))]


def _costly_step(found: LowParts, most_bits: int, test: Callable[[int], Node]) -> int | None:
    """The fewest bits that say anything more than the last test, since each further bit now doubles the time."""
    widths = _widths_in_reach(found, most_bits, MAX_TRIED)
    if not widths or test(widths[-1]) is test(found.bits):
        return None
    return widths[bisect_left(widths, True, key=lambda bits: test(bits) is not test(found.bits))]


def _passing(tried: Residues, test: Node) -> tuple[int, ...] | None:
    """The indexes that pass the test, or None if they are too many to be worth keeping."""
    kernel = Kernel([_copied(test, tried)], 8, Shape(1, 1, branches=True))  # it puts out a verdict of 8 bits
    sieve = Sieve([kernel])
    controls = Controls()
    # First only count the passes in a few scattered blocks, since listing them all may be in vain.
    block_size = min(BLOCK, tried.size)
    block_starts = [scattered(turn, tried.size - block_size + 1) for turn in range(_SAMPLED_BLOCKS)]
    sampled_passes = sum(tried.sift(sieve, start, block_size, controls, False).counted for start in block_starts)
    share = sampled_passes / block_size / _SAMPLED_BLOCKS
    if share > WORTH_KEEPING or share * tried.size > MAX_RESIDUES:
        return None
    passing, done = list[int](), 0
    while done < tried.size:
        part = tried.sift(sieve, done, min(tried.size - done, _AT_ONCE), controls, True)
        passing += map(tried.index_of, part.verdicts(done))
        done += part.done
        if len(passing) > 2 * MAX_RESIDUES:  # the sample was far out
            return None
    return tuple(passing)


def _copied(test: Node, tried: Residues) -> Node:
    """The test in a graph of its own, whose input counts the points of `tried`."""
    graph = Graph()
    lane = tried.lane_of_whole(graph, graph.input("lane", 0, tried.size - 1))
    copies: dict[Node, Node] = {}
    for node in reachable([test]):
        if node.op in (Op.CONST, Op.INPUT):
            copies[node] = graph.const(node.detail) if node.is_const else lane
        else:
            copies[node] = graph.op(node.op, *(copies[arg] for arg in node.args), detail=node.detail)
    return copies[test]
