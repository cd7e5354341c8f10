"""Linear equations over GF(2), where a sum is an exclusive or.

An equation is an integer: bit k + 1 says whether unknown k is in the sum, and bit 0 is the value of that sum. So 0b1011
says x2 + x0 = 1. A solution is an integer too, with unknown k at bit k.
"""

import random
from collections.abc import Iterator
from copy import copy
from functools import reduce
from itertools import product
from operator import xor

# Reducing each surplus equation would cost as much as solving. So they are added up at random into this many sums, and
# only those are reduced. A sum shows a contradiction if it has an odd number of wrong equations. So one wrong equation
# is always caught, two are missed once in 20 times, and many at most about once in 2**19. Each sum costs a reduction.
_CHECKS = 20


class Contradiction(Exception):
    """The equations have no solution."""


class System:
    """A linear system over GF(2). Gaussian elimination runs as each equation is added, so sparse systems stay cheap."""

    def __init__(self, unknowns: int, checks_each: bool = False) -> None:
        """`unknowns` is a mask, with bit k set if unknown k is to be found. A solution has 0 for the others.

        An equation must name no unknown outside the mask, or `freedom` may miscount.

        Once all are known, further equations are only checked in bulk by `check`, unless `checks_each` is set.
        """
        self._checks_each = checks_each
        self.unknowns, self._size = unknowns, unknowns.bit_count()
        self.labels: list[int] = []  # of the independent equations
        # By its `bit_length`: each reduced equation, and a mask of the `labels` that it is the sum of.
        self._pivots: dict[int, tuple[int, int]] = {}
        self._checked = 0  # a mask of the `labels` that some surplus equation has confirmed
        self._sums = [0] * _CHECKS
        self._source = random.Random(0)  # it only picks among `_sums`, and any pick is valid, so copies share it

    @property
    def freedom(self) -> int:
        """The number of unknowns that are still open. There are 2**freedom solutions."""
        return self._size - len(self.labels)

    def copy(self) -> "System":
        twin = copy(self)
        twin.labels, twin._pivots, twin._sums = list(self.labels), dict(self._pivots), list(self._sums)
        return twin

    def add(self, equation: int, label: int) -> None:
        """Add an equation, or raise `Contradiction`. The label is the caller's name for it, such as its line.

        Without `checks_each`, a surplus equation that does not hold raises only in `check` or `unchecked_labels`.
        """
        if not (self.freedom or self._checks_each):
            self._sums[self._source.randrange(_CHECKS)] ^= equation
            return
        equation, origins = self._reduce(equation)
        if equation:
            self._pivots[equation.bit_length()] = equation, origins | (1 << len(self.labels))
            self.labels.append(label)
        else:
            self._checked |= origins

    def _reduce(self, equation: int) -> tuple[int, int]:
        """Eliminate every pivot. Return what is left, and a mask of the labels that were added to it."""
        pivots, origins = self._pivots, 0
        while pivot := pivots.get(equation.bit_length()):
            reduced, its_origins = pivot
            equation ^= reduced
            origins ^= its_origins
        if equation == 1:  # which says 0 = 1
            raise Contradiction
        return equation, origins

    def check(self) -> None:
        """Check the surplus equations in bulk. This raises `Contradiction` unless the wrong ones happen to cancel."""
        for equation in self._sums:
            self._checked |= self._reduce(equation)[1]  # the mask of the labels that this sum confirms

    def unchecked_labels(self) -> set[int]:
        """The labels of the equations that no other equation could have contradicted."""
        self.check()
        digits = f"{self._checked:0{len(self.labels)}b}"[::-1]  # lowest bit first
        return {label for label, digit in zip(self.labels, digits, strict=False) if digit == "0"}

    def solution(self) -> int:
        """The solution in which every open unknown is 0."""
        return self._completed(1)  # bit 0 brings in each equation's value, which `null_space` leaves out

    def solutions(self) -> Iterator[int]:
        """Yield all 2**freedom solutions."""
        first = self.solution()
        for chosen in product(*((0, vector) for vector in self.null_space())):
            yield reduce(xor, chosen, first)

    def null_space(self) -> Iterator[int]:
        """Yield a basis of what can be added to a solution to give the others: a vector for each open unknown."""
        # The open unknowns are those that are no equation's highest bit. The shift lays them out as an equation is.
        free = (self.unknowns << 1) & ~sum(1 << (length - 1) for length in self._pivots)
        while free:
            yield self._completed(free & -free)  # the lowest set bit
            free &= free - 1

    def _completed(self, values: int) -> int:
        """Work out each pivot's unknown by back substitution. `values` has the others, laid out as an equation is."""
        for length in sorted(self._pivots):
            if (self._pivots[length][0] & values).bit_count() & 1:
                values |= 1 << (length - 1)
        return values >> 1
