"""libGDX's RandomXS128, which MathUtils.random and Slay the Spire use."""

from reroll.arithmetic import i32, i64
from reroll.engines.arguments import int32, whole
from reroll.engines.calls.shuffling import Item, fisher_yates
from reroll.engines.cores.xorshift128plus import Xorshift128Plus
from reroll.engines.seedings.murmur import murmur, unmurmur


class LibGDX(Xorshift128Plus):
    name = "libgdx"
    title = "libGDX: RandomXS128"
    evidence = "values from a reimplementation (sts_lightspeed)"
    language = "java"
    has_more_seeds = True
    seeding_calls = ("setSeed",)
    single_precision = ("nextFloat",)
    dice_formulas = ("nextInt({n}) + 1",)

    def seed(self, n: int) -> None:
        self.a = murmur(n % 2**64 or 2**63)  # libGDX replaces the seed 0 by Long.MIN_VALUE.
        self.b = murmur(self.a)

    def setSeed(self, seed: int) -> None:
        self.seed(whole(seed))

    def nextLong(self, bound: int | None = None) -> int:
        if bound is None:
            return i64(self.draw())
        bound = whole(bound)
        if not 0 < bound < 2**63:
            raise ValueError("the bound must be a positive long")
        u = self.draw() >> 1
        while u >= 2**63 - 2**63 % bound:
            u = self.draw() >> 1
        return u % bound

    def nextInt(self, bound: int | None = None) -> int:
        return i32(self.draw()) if bound is None else self.nextLong(int32(bound))

    def nextDouble(self) -> float:
        return (self.draw() >> 11) / 2**53

    def nextFloat(self) -> float:
        return (self.draw() >> 40) / 2**24

    def nextBoolean(self) -> bool:
        return (self.draw() & 1) == 1

    def shuffle(self, items: list[Item]) -> list[Item]:
        """The shuffle of libGDX's Array, and of its arrays of numbers."""
        fisher_yates(items, self.nextInt)
        if len(items) > 0:
            self.draw()  # libGDX goes on to the first item, and swaps that with itself.
        return items

    def shuffle_collections(self, items: list[Item]) -> list[Item]:
        """Java's Collections.shuffle, given this generator."""
        return fisher_yates(items, self.nextInt)

    def seed_behind(self) -> int | None:
        return i64(unmurmur(self.a)) if self.b == murmur(self.a) else None
