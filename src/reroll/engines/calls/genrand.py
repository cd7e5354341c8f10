"""The reals and bits that Python and NumPy both make from 32-bit draws."""

from reroll.engines.arguments import whole
from reroll.engines.base import Engine


class GenrandCalls(Engine):
    def random(self) -> float:
        # The original's genrand_res53: 27 bits of one draw, and 26 of the next.
        return (((self.draw() >> 5) << 26) + (self.draw() >> 6)) / 2**53

    def uniform(self, a: float, b: float) -> float:
        return a + (b - a) * self.random()

    def getrandbits(self, count: int) -> int:
        count = whole(count)
        if not 0 <= count <= 65536:
            raise ValueError("the number of bits must be from 0 to 65536")
        value = 0  # It is filled from its low end. The last draw gives only its top bits.
        for shift in range(0, count, 32):
            value += (self.draw() >> max(shift + 32 - count, 0)) << shift
        return value
