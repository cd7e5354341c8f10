"""The subsets of a range of seeds that solving leaves to be swept."""

import ctypes
from bisect import bisect_left
from collections.abc import Sequence

from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.ir.graph import Graph, fetch
from reroll.compiler.ir.node import Buffer, Node
from reroll.compiler.ir.opcodes import Op
from reroll.sweep.spaces.base import NUMBERS, Numbers, Start, TracedStart


class _Subset(Numbers):
    """Some of the points of `whole`. A kernel reads `listed` to find them."""

    def __init__(self, whole: Numbers, size: int, listed: Sequence[int]) -> None:
        super().__init__(range(size), whole.start)
        self.whole, self.is_classes = whole, whole.is_classes
        self.listed = (ctypes.c_uint64 * len(listed))()
        self.listed[:] = list(listed)

    def index_of(self, index: int) -> int:
        """A point's index in `whole`."""
        raise NotImplementedError

    def point(self, index: int) -> Start:
        return self.whole.point(self.index_of(index))

    def describe(self, index: int) -> str:
        return self.whole.describe(self.index_of(index))


class Residues(_Subset):
    """The points before `end` whose indexes leave one of these remainders modulo 2**bits, in ascending order.

    With 3 bits and the residues 1 and 6, which must ascend, its points are those of `whole` at 1, 6, 9, 14, 17 and so
    on.
    """

    def __init__(self, whole: Numbers, end: int, bits: int, residues: Sequence[int]) -> None:
        self.end, self.bits, self.residues = end, bits, residues
        super().__init__(whole, self.count_before(end), residues)

    def __reduce__(self) -> tuple[object, ...]:
        return Residues, (self.whole, self.end, self.bits, self.residues)

    def count_before(self, whole_index: int) -> int:
        """How many of these points come before that point of `whole`."""
        periods, rest = divmod(whole_index, 1 << self.bits)
        return periods * len(self.residues) + bisect_left(self.residues, rest)

    def index_of(self, index: int) -> int:
        periods, place = divmod(index, len(self.residues))
        return (periods << self.bits) + self.residues[place]

    def trace_at(self, machine: Interpreter, number: Node) -> TracedStart:
        return self.whole.trace_at(machine, self.lane_of_whole(machine.graph, number))

    def lane_of_whole(self, graph: Graph, number: Node) -> Node:
        """`index_of` in a kernel, plus the whole's base. Lanes that pad a group stay at its last point."""
        count = len(self.residues)
        periods = graph.op(Op.DIV, number, count)
        residue = graph.const(self.residues[0])
        if count > 1:
            residue = fetch(graph, Buffer(NUMBERS, 64, 0, 2**self.bits - 1), graph.op(Op.MOD, number, count))
        index = graph.op(Op.ADD, graph.op(Op.SHL, periods, self.bits), residue)
        return graph.op(Op.ADD, graph.op(Op.MIN, index, self.whole.size - 1), self.whole.base)


class Scattered(_Subset):
    """Some points of `whole`, by their indexes. A kernel that was tuned on this sample can take any other such list."""

    MAX_POINTS = 2**20  # in one list
    rejects_often = True

    def __init__(self, whole: Numbers, sample: Sequence[int]) -> None:
        super().__init__(whole, len(sample), sample)
        self.is_dense = False  # a dense kernel would read past the end of a list

    def index_of(self, index: int) -> int:
        assert self.listed is not None
        return int(self.listed[index])

    def trace_point(self, machine: Interpreter) -> TracedStart:
        lane = machine.graph.input("lane", 0, self.MAX_POINTS - 1)
        index = fetch(machine.graph, Buffer(NUMBERS, 64, 0, self.whole.size - 1), lane)
        return self.whole.trace_at(machine, machine.graph.op(Op.ADD, index, self.whole.base))
