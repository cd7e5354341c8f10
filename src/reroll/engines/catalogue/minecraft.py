"""XoroshiroRandomSource, with which Minecraft's Java Edition makes its worlds from 1.18 on: xoroshiro128++."""

from reroll.arithmetic import i32, i64
from reroll.engines.arguments import whole
from reroll.engines.cores.xoroshiro128 import Xoroshiro128PlusPlusCore
from reroll.engines.seedings.splitmix import following, mix, unmix

SILVER = 0x6A09E667F3BCC909  # The fraction of the silver ratio, 1 + sqrt(2), in 64 bits.


class MinecraftXoroshiro(Xoroshiro128PlusPlusCore):
    name = "minecraft-xoroshiro"
    title = "Minecraft Java 1.18 and later: XoroshiroRandomSource"
    evidence = "values from a reimplementation (cubiomes), and the draws of OpenJDK 17's Xoroshiro128PlusPlus"
    popularity = 0.5
    language = "java"
    has_more_seeds = True
    seeding_calls = ("setSeed",)
    single_precision = ("nextFloat",)
    dice_formulas = ("nextInt({n}) + 1",)

    def seed(self, n: int) -> None:
        z = (n % 2**64) ^ SILVER
        self.a, self.b = mix(z), mix(following(z))

    def setSeed(self, seed: int) -> None:
        self.seed(whole(seed))

    def nextLong(self) -> int:
        return i64(self.draw())

    def nextInt(self, bound: int | None = None) -> int:
        if bound is None:
            return i32(self.draw())
        bound = whole(bound)
        if not 0 < bound < 2**31:
            raise ValueError("the bound must be a positive int")
        product = self.draw() % 2**32 * bound  # Lemire's method, on the low half of a draw.
        while product % 2**32 < 2**32 % bound:
            product = self.draw() % 2**32 * bound
        return product >> 32

    def nextDouble(self) -> float:
        return (self.draw() >> 11) / 2**53

    def nextFloat(self) -> float:
        return (self.draw() >> 40) / 2**24

    def nextBoolean(self) -> bool:
        return (self.draw() & 1) == 1

    def seed_behind(self) -> int | None:
        z = unmix(self.a)
        return i64(z ^ SILVER) if self.b == mix(following(z)) else None
