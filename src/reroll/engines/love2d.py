"""love.math.random: xorshift64* behind a hash of the seed."""

from reroll.engines.luajit import scaled
from reroll.engines.xorshift64star import Xorshift64StarStep


class Love2D(Xorshift64StarStep):
    name = "love2d"
    title = "LÖVE 11: love.math.random"
    evidence = "the real engine, 11.4 on x86-64; on arm64 a negative seed acts as 0"
    language = "luajit"
    fractional_seeds = True
    seeding_cost = 5
    seeding_calls = ("setRandomSeed",)
    dice_formulas = ("random({n})",)

    def seed(self, n: float) -> None:
        self.s = _hash(int(n) % 2**64) or _hash(0)

    def setRandomSeed(self, low: float, high: int | None = None) -> None:
        self.seed(low if high is None else int(low) + (high << 32))

    def random(self, m: float | None = None, n: float | None = None) -> float:
        return scaled((self.draw() >> 12) / 2**52, m, n)


def _hash(k: int) -> int:
    k = (k * (2**21 - 1) - 1) % 2**64
    k = (k ^ k >> 24) * 265 % 2**64
    k = (k ^ k >> 14) * 21 % 2**64
    return (k ^ k >> 28) * (2**31 + 1) % 2**64
