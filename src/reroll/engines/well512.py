"""WELL512a, the generator of every GameMaker since Studio 1.4. The versions differ in their seeding."""

from collections.abc import Sequence
from typing import Annotated

from reroll.arithmetic import i32, i64
from reroll.engines.gml import GML
from reroll.engines.state import Words
from reroll.errors import UnknownSeed


class Well512(GML):
    # A shift register with the newest word first. The original moves an index instead,
    # which in a kernel would differ from lane to lane after any draw inside a branch.
    words: Annotated[Sequence[int], Words(32, 16, is_tuple=True)]

    dice_formulas = (*GML.dice_formulas, "choose({faces})")

    def seed(self, n: float) -> None:
        self.last_seed = i32(n)
        words = [self._first_word(_scramble(int(n)))]
        for _ in range(15):
            words.append(self._widen(_scramble(words[-1])))
        self.words = tuple(words)

    def _widen(self, half: int) -> int:
        """The state word that 16 scrambled bits become."""
        return half

    def _first_word(self, half: int) -> int:
        return self._widen(half)

    def _shift(self, word: int) -> int:
        return word >> 11

    def draw(self) -> int:
        s = self.words
        p = (s[0] ^ s[0] << 16 ^ s[13] ^ s[13] << 15) & 0xFFFFFFFF
        q = s[9] ^ self._shift(s[9])
        r = p ^ q
        new = (s[15] ^ s[15] << 2 ^ q << 28 ^ p ^ p << 18 ^ r ^ r << 5 & 0xDA442D24) & 0xFFFFFFFF
        self.words = (new, r, *s[1:15])
        return new

    def undraw(self) -> None:
        """Steps back once."""
        s = self.words
        q = s[10] ^ self._shift(s[10])
        p = s[1] ^ q
        first = (p ^ s[14] ^ s[14] << 15) & 0xFFFFFFFF
        last = (s[0] ^ q << 28 ^ p ^ p << 18 ^ s[1] ^ s[1] << 5 & 0xDA442D24) & 0xFFFFFFFF
        for count in (2, 4, 8, 16):
            last = (last ^ last << count) & 0xFFFFFFFF
        self.words = ((first ^ first << 16) & 0xFFFFFFFF, *s[2:], last)

    def _below(self, count: int) -> int:
        low = self.draw()
        return (low + ((self.draw() & 0x7FFFFFFF) << 32)) % count

    def irandom(self, n: float) -> int:
        n = i64(n)
        value = self._below(abs(n) + 1)
        return -value if n < 0 else value

    def irandom_range(self, a: float, b: float) -> int:
        a, b = i64(a), i64(b)
        return min(a, b) + self._below(abs(b - a) + 1)

    def random_get_seed(self) -> int:
        if self.last_seed is None:
            raise UnknownSeed("random_get_seed() needs the seed, and this state does not tell it.")
        return self.last_seed

    def random_use_old_version(self, old: bool) -> None:
        """It changes a bit of the step's mask that is never used."""

    def seed_behind(self) -> int | None:
        if any(self.words[i + 1] != self._widen(_scramble(self.words[i])) for i in (0, 1)):
            return None
        return next((seed for seed in range(80275) if self._first_word(_scramble(seed)) == self.words[0]), None)

    @classmethod
    def distinct_seeds(cls, seeds: range) -> range | list[int]:
        if cls.seed is not Well512.seed or not -(2**63) <= seeds.start <= seeds.stop <= 2**63:
            return seeds
        # The first word fixes the other fifteen, and any 2**17 seeds in a row give every first word.
        first_word, tried = cls()._first_word, seeds[: 2**17]
        lowest = sorted({first_word(_scramble(seed)): seed for seed in reversed(tried)}.values())
        return seeds if len(lowest) == len(tried) else lowest


def _scramble(word: int) -> int:
    return ((214013 * word + 2531011) & 0xFFFFFFFF) >> 16
