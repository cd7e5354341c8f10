"""Linear equations over GF(2). An equation is an integer: bit k + 1 for unknown k, and bit 0 for the constant."""

import random
from collections.abc import Iterator
from copy import copy

_CHECKS = 20  # random sums of the surplus equations; each one involves a needed equation half the time


class Contradiction(Exception):
    pass


class System:
    """A linear system over GF(2). Gaussian elimination runs as each equation is added, so sparse systems stay cheap."""

    def __init__(self, unknowns: int, checks_each: bool = False) -> None:
        """`unknowns` is the mask of those that matter; the others are left at 0.

        Once all are known, further equations are only checked in bulk by `check`, unless `checks_each` is set.
        """
        self._checks_each = checks_each
        self.unknowns, self._size = unknowns, unknowns.bit_count()
        self.labels: list[int] = []  # of the independent equations
        self._pivots: dict[int, tuple[int, int]] = {}  # by length: the equation, and which of those it is the sum of
        self._checked = 0
        self._sums = [0] * _CHECKS
        self._source = random.Random(0)

    @property
    def freedom(self) -> int:
        return self._size - len(self.labels)

    def copy(self) -> "System":
        twin = copy(self)
        twin.labels, twin._pivots, twin._sums = list(self.labels), dict(self._pivots), list(self._sums)
        return twin

    def add(self, equation: int, label: int) -> None:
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
        pivots, origins = self._pivots, 0
        while pivot := pivots.get(equation.bit_length()):
            equation ^= pivot[0]
            origins ^= pivot[1]
        if equation == 1:
            raise Contradiction
        return equation, origins

    def check(self) -> None:
        """Raises `Contradiction` for most surplus equations that do not hold."""
        for equation in self._sums:
            self._checked |= self._reduce(equation)[1]

    def unchecked_labels(self) -> set[int]:
        """The labels of the equations that no other equation could have contradicted."""
        self.check()
        digits = f"{self._checked:0{len(self.labels)}b}"[::-1]
        return {label for label, digit in zip(self.labels, digits, strict=False) if digit == "0"}

    def solution(self) -> int:
        return self._completed(1)

    def null_space(self) -> Iterator[int]:
        """What can be added to a solution to give the others."""
        free = (self.unknowns << 1) & ~sum(1 << (length - 1) for length in self._pivots)
        while free:
            yield self._completed(free & -free)
            free &= free - 1

    def _completed(self, values: int) -> int:
        for length in sorted(self._pivots):
            if (self._pivots[length][0] & values).bit_count() & 1:
                values |= 1 << (length - 1)
        return values >> 1
