"""love.math.random: xorshift64* behind a hash of the seed."""

from reroll.engines.calls.luajit import LuaJITCalls
from reroll.engines.cores.xorshift64star import Xorshift64StarCore


class Love2D(LuaJITCalls, Xorshift64StarCore):
    name = "love2d"
    title = "LÖVE 11: love.math.random"
    evidence = "the real engine, 11.4 on x86-64; on arm64 a negative seed acts as 0"
    has_more_seeds = True
    seeding_cost = 5
    seeding_calls = ("setRandomSeed",)

    def seed(self, n: float) -> None:
        self.s = _hash(int(n) % 2**64) or _hash(0)

    def setRandomSeed(self, low: float, high: int | None = None) -> None:
        self.seed(low if high is None else int(low) + (high << 32))

    def _unit(self) -> float:
        return (self.draw() >> 12) / 2**52


def _hash(k: int) -> int:
    k = (k * (2**21 - 1) - 1) % 2**64
    k = (k ^ (k >> 24)) * 265 % 2**64
    k = (k ^ (k >> 14)) * 21 % 2**64
    return (k ^ (k >> 28)) * (2**31 + 1) % 2**64
