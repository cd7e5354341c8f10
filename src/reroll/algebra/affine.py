"""Maps of the form x -> (multiplier * x + increment) mod 2**bits: linear congruential generators."""

from typing import NamedTuple


class Affine(NamedTuple):
    multiplier: int  # it must be odd for `power` and `steps_between`, so that the map can be undone
    increment: int
    bits: int

    def apply(self, x: int) -> int:
        return (self.multiplier * x + self.increment) & ((1 << self.bits) - 1)

    def then(self, other: "Affine") -> "Affine":
        """The map that applies this one, and then the other."""
        multiplier = self.multiplier * other.multiplier % (1 << self.bits)
        return Affine(multiplier, other.apply(self.increment), self.bits)

    def power(self, count: int) -> "Affine":
        """The map applied `count` times, backwards if that is negative."""
        count %= 1 << self.bits  # every cycle's length divides the modulus
        result, square = Affine(1, 0, self.bits), self
        while count:
            if count & 1:
                result = result.then(square)
            square = square.then(square)
            count >>= 1
        return result

    def steps_between(self, start: int, end: int) -> tuple[int, int] | None:
        """How many steps lead from one value to another, and the length of their cycle; None if no number does.

        The bits are matched from the lowest up. At each bit, `jump` is the fewest steps that leave all lower bits as
        they are. So either one jump mends this bit, or nothing can.
        """
        steps, stride, jump = 0, 1, self
        for bit in range(self.bits):
            if ((start ^ end) >> bit) & 1:
                start = jump.apply(start)
                steps += stride
            if ((start ^ end) >> bit) & 1:
                return None
            if ((jump.apply(start) ^ start) >> bit) & 1:  # a jump flips this bit, so from now on they go in pairs
                jump = jump.then(jump)
                stride *= 2
        return steps, stride
