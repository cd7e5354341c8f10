"""Congruential generators in a graph: each state as a multiple of a root, and the way back from a root to the seed.

A root is the value that seeding leaves, such as Java's `seed ^ 0x5DEECE66D`. Every later state is `multiplier * root +
offset`, which is what a lattice needs. A lane is the graph's input, which is the seed or its number.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from reroll.algebra.congruences import WORD
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.ops import MEANING
from reroll.compiler.ir.simplify import constant_of
from reroll.solve.low_bits import WRAPPING, trailing_zeros

if TYPE_CHECKING:
    from reroll.algebra.arrays import Words

_CHUNK = 2**16  # partial lanes that are extended at once, which bounds the memory


class Multiple(NamedTuple):
    """A node equals `multiplier * root + offset`, modulo 2**bits."""

    root: Node
    multiplier: int = 1
    offset: int = 0
    bits: int = 64


class Multiples(dict[Node, Multiple]):
    """The nodes whose low bits depend only on the seed's low bits (T-functions), each as a multiple of a root."""

    def __init__(self, conditions: list[Node]) -> None:
        for node in reachable(conditions):
            is_wrapping = node.op in WRAPPING and node.kind == "int" and not node.loop
            if node.op == Op.INPUT:
                self[node] = Multiple(node)
            elif is_wrapping and all(arg.is_const or arg in self for arg in node.args):
                self[node] = self._from_arguments(node) or Multiple(node)

    def _from_arguments(self, node: Node) -> Multiple | None:
        """The node as a multiple of its arguments' root.

        It is None if the node is no such multiple, as after an xor. The node is then a new root.
        """
        first, second = (self.get(arg) for arg in node.args)
        if first and second and first.root is not second.root:
            return None
        if (mask := constant_of(node, Op.AND)) is not None and first:
            keeps_low_bits = mask & (mask + 1) == 0
            return first._replace(bits=min(first.bits, trailing_zeros(~mask))) if keeps_low_bits else None
        varying = first or second
        assert varying
        # A constant is 0 times the root, plus itself.
        a = first or Multiple(varying.root, 0, node.args[0].detail)
        b = second or Multiple(varying.root, 0, node.args[1].detail)
        if node.op == Op.MUL and second is None:
            factor = b.offset
            bits = min(a.bits + trailing_zeros(factor), 64)  # an even factor moves the unknown bits up
            return Multiple(a.root, a.multiplier * factor % WORD, a.offset * factor % WORD, bits)
        if node.op in (Op.ADD, Op.SUB):
            combine = MEANING[node.op]
            multiplier, offset = combine(a.multiplier, b.multiplier), combine(a.offset, b.offset)
            return Multiple(a.root, multiplier % WORD, offset % WORD, min(a.bits, b.bits))
        return None


class _Step(NamedTuple):
    """One step of a seeding that can be undone directly: x -> (multiplier * x + offset) ^ flipped."""

    multiplier: int
    offset: int
    flipped: int


class Root:
    """A root modulo 2**bits, as a function of the lane, in both directions."""

    def __init__(self, node: Node, bits: int, multiples: Multiples) -> None:
        self.node, self.bits, self.mask = node, bits, 2**bits - 1
        self._steps: list[_Step] = []  # the last one first
        while (flipped := constant_of(node, Op.XOR)) is not None:
            inner = multiples[node.args[0]]
            if inner.bits < bits or inner.multiplier % 2 == 0:
                break
            self._steps.append(_Step(inner.multiplier & self.mask, inner.offset & self.mask, flipped & self.mask))
            node = inner.root
        self._rest = node  # what comes before those steps; unless it is the lane itself, it is undone bit by bit

    @property
    def work(self) -> float:
        """About how many operations on an array find the lanes of its values."""
        direct = 3 * len(self._steps)  # an xor, a subtraction and a product
        if self._rest.op == Op.INPUT:
            return direct
        # For each bit, both of its values go through the rest of the seeding, and through four more operations.
        return direct + 2 * self.bits * (len(reachable([self._rest])) + 4)

    def of(self, lanes: "Words") -> "Words":
        return _evaluate(self.node, lanes)

    def image(self, first: int, size: int) -> list[int] | None:
        """The starts of aligned intervals of `size` values that hold the roots of the `size` lanes from `first` on.

        The size is a power of two. An addition spreads an interval over at most two aligned ones, and an xor only moves
        an aligned one. It is None if the seeding does anything else, which scatters the roots.
        """
        if self._rest.op != Op.INPUT or any(step.multiplier != 1 for step in self._steps):
            return None
        starts = {first}
        for _, offset, flipped in reversed(self._steps):
            blocks = {(start + offset + end) // size for start in starts for end in (0, size - 1)}
            starts = {((block ^ (flipped // size)) * size) & self.mask for block in blocks}
        return sorted(starts)

    def lanes(self, values: "Words") -> Iterator["Words"]:
        """All the lanes, modulo 2**bits, whose roots are among the values."""
        import numpy as np

        for multiplier, offset, flipped in self._steps:
            values = ((values ^ np.uint64(flipped)) - np.uint64(offset)) * np.uint64(pow(multiplier, -1, WORD))
        if self._rest.op == Op.INPUT:
            yield values & np.uint64(self.mask)
            return
        # Hensel lifting. A bit of the result depends on no higher bit of the lane, so the lanes are built from the
        # lowest bit up: each takes both values of the next bit, and is kept if that bit of the result is right.
        pending = [(0, np.zeros_like(values), values)]
        while pending:
            bit, lanes, wanted = pending.pop()
            if bit == self.bits:
                yield lanes
                continue
            lanes = np.concatenate([lanes, lanes | np.uint64(1 << bit)])
            wanted = np.concatenate([wanted, wanted])
            fits = (_evaluate(self._rest, lanes) ^ wanted) & np.uint64(1 << bit) == 0
            lanes, wanted = lanes[fits], wanted[fits]
            for at in range(0, len(lanes), _CHUNK):
                pending.append((bit + 1, lanes[at : at + _CHUNK], wanted[at : at + _CHUNK]))


def _evaluate(output: Node, lanes: "Words") -> "Words":
    """The node's value, modulo 2**64, for each lane. All its operations must be wrapping ones."""
    import numpy as np

    values: dict[Node, Words] = {}
    for node in reachable([output]):
        if node.op in (Op.CONST, Op.INPUT):
            values[node] = np.array(node.detail % WORD, np.uint64) if node.is_const else lanes
        else:
            values[node] = MEANING[node.op](*(values[arg] for arg in node.args))
    return values[output]
