"""Seeds in a shuffled order, so that any beginning of them is a fair sample. Neighbouring seeds often roll alike."""

from collections.abc import Callable, Sequence

from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.core.symbols import settle
from reroll.compiler.ir.opcodes import Op
from reroll.engines import Engine
from reroll.sweep.spaces.base import Numbers, Start, TracedStart

# Each round's odd factor and its offset. Any well-mixed numbers would do, but other ones would give other samples.
_ROUNDS = ((0x9E3779B97F4A7C15, 0x632BE59BD9B4E019), (0xBF58476D1CE4E5B9, 0x2545F4914F6CDD1D), (0x94D049BB133111EB, 1))


def _permuted(index: int, bits: int) -> int:
    """A permutation of the numbers of `bits` bits. An odd factor and an xor with a shift can both be undone."""
    mask = (1 << bits) - 1
    for factor, offset in _ROUNDS:
        index = (index * (factor & mask) + (offset & mask)) & mask
        index ^= index >> (bits + 1) // 2
    return index


def shuffled_index(index: int, size: int, bits: int) -> int:
    """A permutation of the numbers below `size`, by cycle walking: it permutes again until the result is in range."""
    index = _permuted(index, bits)
    while index >= size:
        index = _permuted(index, bits)
    return min(index, size - 1)  # which tells the compiler its range


class Shuffled(Numbers):
    def __init__(self, numbers: Sequence[int], start: Callable[[int], Engine]) -> None:
        super().__init__(numbers, start)
        self._offset, self.base = self.base, 0  # lanes count from 0, and the base is added after the shuffle
        self._bits = max((self.size - 1).bit_length(), 1)

    def __reduce__(self) -> tuple[object, ...]:
        return Shuffled, (self.numbers, self.start)

    def point(self, index: int) -> Start:
        return super().point(shuffled_index(index, self.size, self._bits))

    def describe(self, index: int) -> str:
        return super().describe(shuffled_index(index, self.size, self._bits))

    def trace_point(self, machine: Interpreter) -> TracedStart:
        index = machine.call(
            shuffled_index, settle(machine.graph.input("lane", 0, self.size - 1)), self.size, self._bits
        )
        return self.trace_at(machine, machine.graph.op(Op.ADD, machine.graph.node(index), self._offset))
