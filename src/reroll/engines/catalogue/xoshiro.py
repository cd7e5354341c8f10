"""The xoshiro generators, as games copy them from their authors."""

from reroll.engines.calls.bare import BareCalls
from reroll.engines.cores.rotation import rotate32, rotate64
from reroll.engines.cores.xoshiro import Xoshiro256StarStarCore
from reroll.engines.seedings.splitmix import Xoshiro128Seeding, Xoshiro256Seeding


class Xoshiro256StarStar(BareCalls, Xoshiro256Seeding, Xoshiro256StarStarCore):
    name = "xoshiro256starstar"
    title = "xoshiro256**, seeded by SplitMix64"
    evidence = "the published algorithm, written in C and run; its step is Lua 5.4's, and is checked against that"
    popularity = 0.5


class Xoshiro256PlusPlus(BareCalls, Xoshiro256Seeding):
    name = "xoshiro256plusplus"
    title = "xoshiro256++, seeded by SplitMix64"
    evidence = "the real runtime: OpenJDK 17's Xoshiro256PlusPlus, given the words of its SplittableRandom"
    popularity = 0.4

    def draw(self) -> int:
        result = (rotate64((self.a + self.d) % 2**64, 23) + self.a) % 2**64
        self._step()
        return result


class Xoshiro256Plus(BareCalls, Xoshiro256Seeding):
    name = "xoshiro256plus"
    title = "xoshiro256+, seeded by SplitMix64"
    evidence = "the published algorithm, written in C and run"
    popularity = 0.1

    def draw(self) -> int:
        result = (self.a + self.d) % 2**64
        self._step()
        return result


class Xoshiro128StarStar(BareCalls, Xoshiro128Seeding):
    name = "xoshiro128starstar"
    title = "xoshiro128** 1.1, seeded by SplitMix64"
    evidence = "the published algorithm, written in C and run"
    popularity = 0.3

    def draw(self) -> int:
        result = rotate32(self.b * 5 % 2**32, 7) * 9 % 2**32
        self._step()
        return result


class Xoshiro128PlusPlus(BareCalls, Xoshiro128Seeding):
    name = "xoshiro128plusplus"
    title = "xoshiro128++, seeded by SplitMix64"
    evidence = "the published algorithm, written in C and run"
    popularity = 0.1

    def draw(self) -> int:
        result = (rotate32((self.a + self.d) % 2**32, 7) + self.a) % 2**32
        self._step()
        return result
