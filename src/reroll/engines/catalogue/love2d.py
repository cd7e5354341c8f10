"""love.math.random: xorshift64* behind a hash of the seed."""

import math

from reroll.engines.arguments import cut
from reroll.engines.calls.luajit import LuaJITCalls
from reroll.engines.calls.spare_gaussian import SpareGaussian
from reroll.engines.cores.xorshift64star import Xorshift64StarCore


class Love2D(LuaJITCalls, SpareGaussian, Xorshift64StarCore):
    name = "love2d"
    title = "LÖVE 11: love.math.random"
    evidence = "the real engine, 11.4 on x86-64; on arm64 a negative seed acts as 0"
    has_more_seeds = True
    seeding_cost = 5
    seeding_calls = ("setRandomSeed",)

    def seed(self, n: float) -> None:
        self.s = _hash(int(n) % 2**64) or _hash(0)
        self.saved_gaussian = None

    def setRandomSeed(self, low: float, high: int | None = None) -> None:
        if high is None:
            if not -(2.0**63) <= low < 2.0**64:
                raise ValueError("what a seed of over 64 bits becomes depends on the processor")
            self.seed(low)
            return
        if not (0 <= cut(low) < 2**32 and 0 <= cut(high) < 2**32):
            raise ValueError("each half of the seed must be from 0 to 2**32 - 1")
        self.seed(cut(low) + (cut(high) << 32))

    def randomNormal(self, stddev: float = 1, mean: float = 0) -> float:
        """The Box-Muller method, which makes two values at a time."""
        saved, self.saved_gaussian = self.saved_gaussian, None
        if saved is not None:
            return saved * stddev + mean
        radius = math.sqrt(-2.0 * math.log(1 - self._unit()))
        angle = math.tau * (1 - self._unit())
        self.saved_gaussian = radius * math.cos(angle)
        return radius * math.sin(angle) * stddev + mean

    def _unit(self) -> float:
        return (self.draw() >> 12) / 2**52


def _hash(k: int) -> int:
    """Return Thomas Wang's hash of a 64-bit word. His shifts and sums are written here as products."""
    k = (k * (2**21 - 1) - 1) % 2**64
    k = (k ^ (k >> 24)) * 265 % 2**64
    k = (k ^ (k >> 14)) * 21 % 2**64
    return (k ^ (k >> 28)) * (2**31 + 1) % 2**64
