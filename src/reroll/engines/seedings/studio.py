"""How GameMaker seeds WELL512a: as it has since Studio 1.4, and in the newer way that has more streams."""

import math

from reroll.arithmetic import i32
from reroll.engines.cores.well512 import Well512
from reroll.errors import UnknownSeed

_MULTIPLIER, _INCREMENT = 214013, 2531011  # Both seedings step the generator of Microsoft's `rand`.
_COVERING_SEEDS = 80275  # The seeds below this give every one of the 65,536 values of `_scramble`.


class _RemembersSeed(Well512):
    """Keeps the last seed beside the state, for `random_get_seed`."""

    extras = ("last_seed",)
    last_seed: int | None = None

    def random_get_seed(self) -> int:
        if self.last_seed is None:
            raise UnknownSeed("random_get_seed() needs the seed, and this state does not tell it.")
        return self.last_seed

    def _save_extras(self) -> str:
        return "" if self.last_seed is None else str(self.last_seed)

    def _restore_extras(self, text: str) -> None:
        self.last_seed = int(text)

    @property
    def remembered_seed(self) -> int | None:
        return self.last_seed

    def forget_seed(self) -> None:
        self.last_seed = None


class StudioSeeding(_RemembersSeed):
    """The older seeding, in which each word comes from 16 bits. The versions differ in how they widen those."""

    def seed(self, n: float) -> None:
        self.last_seed = i32(n)
        words = [self._first_word(_scramble(int(n)))]
        for _ in range(15):
            words.append(self._widen(_scramble(words[-1])))
        self.words = tuple(words)

    def _widen(self, half: int) -> int:
        """Return the state word that 16 scrambled bits become."""
        return half

    def _first_word(self, half: int) -> int:
        return self._widen(half)

    def seed_behind(self) -> int | None:
        if any(self.words[i + 1] != self._widen(_scramble(self.words[i])) for i in (0, 1)):
            return None
        fitting = (seed for seed in range(_COVERING_SEEDS) if self._first_word(_scramble(seed)) == self.words[0])
        return next(fitting, None)

    @classmethod
    def distinct_seeds(cls, seeds: range) -> range | list[int]:
        if cls.seed is not StudioSeeding.seed or not -(2**63) <= seeds.start <= seeds.stop <= 2**63:
            return seeds
        # The first word fixes the other fifteen, and any 2**17 seeds in a row give every first word.
        first_word, tried = cls()._first_word, seeds[: 2**17]
        lowest_by_word = {first_word(_scramble(seed)): seed for seed in reversed(tried)}  # The last entry wins.
        lowest = sorted(lowest_by_word.values())
        return seeds if len(lowest) == len(tried) else lowest


class NewerSeeding(_RemembersSeed):
    """The words are successive states of a congruential generator of 31 bits."""

    seeding_cost = 1

    def seed(self, n: float) -> None:
        self.last_seed = i32(n)
        words = [_following(int(n))]
        for _ in range(15):
            words.append(_following(words[-1]))
        self.words = tuple(words)

    def seed_behind(self) -> int | None:
        if any(self.words[i + 1] != _following(self.words[i]) for i in range(15)) or self.words[0] >= 2**31:
            return None
        return (self.words[0] - _INCREMENT) * pow(_MULTIPLIER, -1, 2**31) % 2**31

    @classmethod
    def distinct_seeds(cls, seeds: range) -> range | list[int]:
        if cls.seed is not NewerSeeding.seed:
            return seeds
        return seeds[: 2**31 // math.gcd(seeds.step, 2**31)]  # Seeds that differ by 2**31 give one stream.


def _scramble(word: int) -> int:
    """Return the high 16 bits of a congruential step, from which the older seeding makes its next word."""
    return ((_MULTIPLIER * word + _INCREMENT) & 0xFFFFFFFF) >> 16


def _following(word: int) -> int:
    """Return the newer seeding's next word."""
    return (_MULTIPLIER * word + _INCREMENT) & 0x7FFFFFFF


def widen_signed(half: int) -> int:
    """Widen 16 bits as a signed shift does, and clear the sign bit."""
    return half if half < 0x8000 else half + 0x7FFF0000
