"""Finding the biome of a climate.

Each biome is given by boxes in the space of climates, and a place has the biome of the box that is nearest to its
climate. The boxes are kept in a bounding volume hierarchy, which is searched by branch and bound.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul
from typing import NamedTuple

PARAMETERS = ("temperature", "humidity", "continentalness", "erosion", "weirdness", "depth")
# These index a climate. The first five also index `version.NOISES`, which has no noise for the depth.
TEMPERATURE, HUMIDITY, CONTINENTALNESS, EROSION, WEIRDNESS, DEPTH = range(6)
UNIT = 10_000  # the game compares whole numbers, in which this stands for 1

Span = tuple[int, int]  # both ends are included
Climate = tuple[int, int, int, int, int, int]
_FAR = 2**60  # greater than any squared distance
_BITS = 9  # the width of an index into `Tree.spans`, so that the indices of all seven axes fit in one 64-bit word


class Box(NamedTuple):
    biome: int  # an index into the dimension's names
    spans: tuple[Span, ...]  # one for each of PARAMETERS
    offset: int = 0  # a handicap: the box's position on a seventh axis, on which every climate is at 0


@dataclass(frozen=True, eq=False)
class Tree:
    """A binary tree whose leaves are the boxes. Each inner node is the smallest box round its two children.

    Node 0 is the root, and a node's first child is the next node. The tree is kept as flat tables of numbers, since
    those are by far the quickest to compile.
    """

    spans: tuple[Span, ...]
    codes: tuple[int, ...]  # each node's box: for each axis an index into `spans`, packed with the first axis lowest
    links: tuple[int, ...]  # each node's second child; or for a leaf, its biome negated (so 0 or less)


def tree_of(boxes: Sequence[Box]) -> Tree:
    """Build the tree by splitting the boxes in half, again and again, along the axis on which they vary most."""
    spans: dict[Span, int] = {}
    codes: list[int] = []
    links: list[int] = []

    def add(rows: list[tuple[tuple[Span, ...], int]]) -> tuple[Span, ...]:
        """Append the subtree of these (spans, biome) rows to the tables, and return the box that encloses them."""
        node = len(codes)
        hull, biome = rows[0]
        codes.append(0)
        links.append(-biome)
        if len(rows) > 1:
            axes = zip(*(sides for sides, _ in rows), strict=True)
            doubled_middles = [list(map(sum, axis)) for axis in axes]
            widest = max(doubled_middles, key=_scaled_variance)
            ordered = [row for _, row in sorted(zip(widest, rows, strict=True))]
            first = add(ordered[: len(rows) // 2])
            links[node] = len(codes)
            second = add(ordered[len(rows) // 2 :])
            hull = tuple((min(a[0], b[0]), max(a[1], b[1])) for a, b in zip(first, second, strict=True))
        codes[node] = sum(spans.setdefault(span, len(spans)) << (_BITS * axis) for axis, span in enumerate(hull))
        return hull

    add([((*box.spans, (box.offset, box.offset)), box.biome) for box in boxes])
    if len(spans) > 2**_BITS:
        raise ValueError(f"its boxes have over {2**_BITS} different sides")
    return Tree(tuple(spans), tuple(codes), tuple(links))


def _scaled_variance(values: list[int]) -> int:
    """Return the variance times the square of the count, which is a whole number."""
    squares: int = sum(map(mul, values, values))
    return len(values) * squares - sum(values) ** 2


def _squared_distance(tree: Tree, node: int, point: tuple[int, ...]) -> int:
    """Return the squared distance from a point to a node's box, which is 0 inside the box."""
    total, code = 0, tree.codes[node]
    for value in point:
        low, high = tree.spans[code % 2**_BITS]
        gap = max(low - value, value - high, 0)
        code >>= _BITS
        total += gap * gap
    return total


def nearest(tree: Tree, climate: Climate) -> int:
    """Return the biomes that are nearest to a climate, as a number with a bit for each.

    Several bits are set at a tie, where the game's pick depends on which biome it looked up last.
    """
    point = (*climate, 0)
    least, biomes = _FAR, 0  # the distance of the nearest leaves so far, and their biomes
    waiting = [(0, 0)]  # the subtrees still to search, each as its distance and its node
    while waiting:
        distance, node = waiting.pop()
        while distance <= least:
            link = tree.links[node]
            if link <= 0:
                tied = biomes if distance == least else 0
                least, biomes = distance, tied | 1 << -link
                break
            # Go down into the nearer child, and leave the other for later.
            first, second = _squared_distance(tree, node + 1, point), _squared_distance(tree, link, point)
            waiting.append((second, link) if first <= second else (first, node + 1))
            distance, node = (first, node + 1) if first <= second else (second, link)
    return biomes
