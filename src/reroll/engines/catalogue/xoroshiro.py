"""The xoroshiro128 generators, as games copy them from their authors."""

from reroll.engines.calls.bare import BareCalls
from reroll.engines.cores.xoroshiro128 import Xoroshiro128PlusCore, Xoroshiro128PlusPlusCore, Xoroshiro128StarStarCore
from reroll.engines.seedings.splitmix import Xoroshiro128Seeding


class Xoroshiro128Plus(BareCalls, Xoroshiro128Seeding, Xoroshiro128PlusCore):
    name = "xoroshiro128plus"
    title = "xoroshiro128+ of 2018 (24, 16, 37), seeded by SplitMix64"
    evidence = "the published algorithm, written in C and run"
    popularity = 0.4


class Xoroshiro128PlusPlus(BareCalls, Xoroshiro128Seeding, Xoroshiro128PlusPlusCore):
    name = "xoroshiro128plusplus"
    title = "xoroshiro128++, seeded by SplitMix64"
    evidence = "the real runtime: OpenJDK 17's Xoroshiro128PlusPlus, given the words of its SplittableRandom"
    popularity = 0.2


class Xoroshiro128StarStar(BareCalls, Xoroshiro128Seeding, Xoroshiro128StarStarCore):
    name = "xoroshiro128starstar"
    title = "xoroshiro128**, seeded by SplitMix64"
    evidence = "the published algorithm, written in C and run"
    popularity = 0.2
