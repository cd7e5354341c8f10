"""mt_rand, rand and shuffle in PHP, which share one Mersenne Twister from 7.1 on, and the mt_rand before that."""

from reroll.engines.arguments import cut, int64
from reroll.engines.calls.shuffling import Item, fisher_yates
from reroll.engines.cores.twister import SIZE, tempered
from reroll.engines.seedings.genrand import GenrandSeeding


class _MtRand(GenrandSeeding):
    """The calls that all versions share. The versions differ in how they draw between two bounds."""

    language = "php"

    def _between(self, low: int, high: int) -> int:
        raise NotImplementedError

    def mt_srand(self, seed: int) -> None:
        self.seed(cut(seed))

    def mt_rand(self, low: int | None = None, high: int | None = None) -> int:
        if low is None:
            return self.draw() >> 1
        if high is None:
            raise ValueError("it takes both bounds or neither")
        return self._between(int64(cut(low)), int64(cut(high)))


class PHP(_MtRand):
    name = "php"
    title = "PHP 7.1 and later: mt_rand, rand and shuffle"
    evidence = "the real runtime: PHP 8.2"
    seeding_calls = ("mt_srand", "srand")
    dice_formulas = ("mt_rand(1, {n})", "mt_rand() % {n} + 1")

    def srand(self, seed: int) -> None:
        self.seed(cut(seed))

    def _below(self, count: int) -> int:
        if not 1 <= count <= 2**32:
            raise ValueError("the range must hold from 1 to 2**32 values")
        r = self.draw()
        while r >= 2**32 - 2**32 % count:
            r = self.draw()
        return r % count

    def _between(self, low: int, high: int) -> int:
        return low + self._below(high - low + 1)

    def rand(self, low: int | None = None, high: int | None = None) -> int:
        """Unlike mt_rand, it takes its bounds in either order."""
        if low is None or high is None:
            return self.mt_rand(low, high)
        low, high = cut(low), cut(high)
        return self.mt_rand(min(low, high), max(low, high))

    def shuffle(self, items: list[Item]) -> list[Item]:
        return fisher_yates(items, self._below)


class PHP5(_MtRand):
    """This version's Twister has a slip: the twist tests the low bit of the oldest word, and not that of the next.

    In all else, the step and its constants are those of `cores.twister`.
    """

    name = "php5"
    title = "PHP 5.2.1 to 7.0, and MT_RAND_PHP since: mt_rand"
    evidence = "the real runtime: PHP 8.2 with MT_RAND_PHP"
    popularity = 0.5
    state_bits = 19938  # The slip makes the oldest word's lowest bit matter too.
    seeding_calls = ("mt_srand",)
    dice_formulas = ("mt_rand(1, {n})",)
    refused = dict.fromkeys(("rand", "srand", "shuffle"), "before 7.1 it used the C library's generator")

    def draw(self) -> int:
        words, i = self.words, self.oldest
        self.oldest = (i + 1) % SIZE
        y = (words[i] & 0x80000000) | (words[self.oldest] & 0x7FFFFFFF)
        words[i] = v = words[(i + 397) % SIZE] ^ (y >> 1) ^ (0x9908B0DF if words[i] & 1 else 0)
        return tempered(v)

    def undraw(self) -> None:
        """Steps back once. Of the oldest word, only the top and the lowest bit matter."""
        words, i = self.words, (self.oldest + SIZE - 1) % SIZE
        # `y >> 1` has no top bit and the twist's constant has one. So the top bit of v says whether that was added,
        # which is the lowest bit of the word that `draw` replaced. y has that word's top bit, and the next word's
        # others.
        v = words[i] ^ words[(i + 397) % SIZE]
        y = (v ^ 0x9908B0DF if v >> 31 else v) << 1
        words[self.oldest] = (words[self.oldest] & 0x80000001) | (y & 0x7FFFFFFE)
        words[i], self.oldest = (y & 0x80000000) | (v >> 31), i

    def _between(self, low: int, high: int) -> int:
        if not 0 <= high - low < 2**32 or max(abs(low), abs(high)) > 2**53:
            raise ValueError("the range must hold from 1 to 2**32 values, within 2**53 of zero")
        return low + int((high - low + 1) * ((self.draw() >> 1) / 2**31))
