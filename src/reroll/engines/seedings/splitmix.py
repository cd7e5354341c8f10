"""Seeding with the draws of SplitMix64, as the authors of xoshiro and xoroshiro advise."""

from reroll.engines.arguments import whole
from reroll.engines.cores.xoroshiro128 import Xoroshiro128
from reroll.engines.cores.xoshiro import Xoshiro128, Xoshiro256

GOLDEN = 0x9E3779B97F4A7C15  # 2**64 divided by the golden ratio, which is SplitMix64's increment.

_FIRST, _SECOND = 0xBF58476D1CE4E5B9, 0x94D049BB133111EB
_UNDO_FIRST, _UNDO_SECOND = pow(_FIRST, -1, 2**64), pow(_SECOND, -1, 2**64)


def mix(z: int) -> int:
    """Return SplitMix64's hash of a word."""
    z = (z ^ (z >> 30)) * _FIRST % 2**64
    z = (z ^ (z >> 27)) * _SECOND % 2**64
    return z ^ (z >> 31)


def unmix(z: int) -> int:
    """Undo `mix`."""
    z = (z ^ (z >> 31) ^ (z >> 62)) * _UNDO_SECOND % 2**64
    z = (z ^ (z >> 27) ^ (z >> 54)) * _UNDO_FIRST % 2**64
    return z ^ (z >> 30) ^ (z >> 60)


def following(z: int) -> int:
    """Return the next state of SplitMix64, whose draw is the `mix` of that state."""
    return (z + GOLDEN) % 2**64


def seed_giving(*draws: int) -> int | None:
    """Return the seed of SplitMix64 whose first draws are these, if there is one."""
    seed = (unmix(draws[0]) - GOLDEN) % 2**64
    fits = all(draw == mix((seed + number * GOLDEN) % 2**64) for number, draw in enumerate(draws, 1))
    return seed if fits else None


class Xoroshiro128Seeding(Xoroshiro128):
    has_more_seeds = True

    def seed(self, n: int) -> None:
        z = following(whole(n) % 2**64)
        self.a, self.b = mix(z), mix(following(z))

    def seed_behind(self) -> int | None:
        return seed_giving(self.a, self.b)


class Xoshiro256Seeding(Xoshiro256):
    has_more_seeds = True
    seeding_cost = 5

    def seed(self, n: int) -> None:
        first = following(whole(n) % 2**64)
        second = following(first)
        third = following(second)
        self.a, self.b, self.c, self.d = mix(first), mix(second), mix(third), mix(following(third))

    def seed_behind(self) -> int | None:
        return seed_giving(self.a, self.b, self.c, self.d)


class Xoshiro128Seeding(Xoshiro128):
    """Each draw of SplitMix64 fills two words, with its low half first."""

    has_more_seeds = True

    def seed(self, n: int) -> None:
        z = following(whole(n) % 2**64)
        first, second = mix(z), mix(following(z))
        self.a, self.b, self.c, self.d = first % 2**32, first >> 32, second % 2**32, second >> 32

    def seed_behind(self) -> int | None:
        return seed_giving(self.a + (self.b << 32), self.c + (self.d << 32))
