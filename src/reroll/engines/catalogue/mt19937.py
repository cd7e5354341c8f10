"""The Mersenne Twister as C++ seeds it, with the distributions of C++ and the calls of NumPy's RandomState."""

import math
from collections.abc import Sequence

from reroll.engines.arguments import count_between, cut, real
from reroll.engines.calls.cpp import CppCalls
from reroll.engines.calls.genrand import GenrandCalls
from reroll.engines.calls.shuffling import Item, fisher_yates
from reroll.engines.calls.spare_gaussian import spare_as_text, spare_from_text
from reroll.engines.seedings.genrand import GenrandSeeding, first_words


class MT19937(CppCalls, GenrandCalls, GenrandSeeding):
    name = "mt19937"
    title = "C++'s std::mt19937 (its output is draw()), also with the calls of NumPy's RandomState"
    evidence = "the real NumPy, libstdc++ 12 and libc++ 14; Microsoft's source, compiled with GCC"
    popularity = 3
    unported = dict.fromkeys(("randn", "normal"), "each language rounds its logarithm in its own way")
    dice_formulas = ("randint(1, {n} + 1)", *CppCalls.dice_formulas, "draw() % {n} + 1", "((draw() * {n}) >> 32) + 1")

    extras = ("saved_gaussian",)
    saved_gaussian: float | None = None  # NumPy makes Gaussians in pairs, and this is the second.

    def seed(self, n: int) -> None:
        self.words, self.oldest, self.saved_gaussian = first_words(n), 0, None

    def random_sample(self) -> float:
        return self.random()

    def rand(self) -> float:
        return self.random()

    def uniform(self, a: float = 0.0, b: float = 1.0) -> float:
        return a + (real(b) - real(a)) * self.random()

    def _masked(self, mask: int) -> int:
        """Draw the bits under a mask, from two draws if it is wider than 32 bits."""
        r = self.draw()
        if mask >= 2**32:
            r = (r << 32) + self.draw()
        return r & mask

    def _below(self, count: int) -> int:
        """Draw a whole number below `count`, by masking and drawing again as RandomState does."""
        if count < 1 or count - 1 > 2**64 - 1:
            raise ValueError("the range must hold from 1 to 2**64 values")
        if count == 1:
            return 0
        mask = (1 << (count - 1).bit_length()) - 1
        r = self._masked(mask)
        while r >= count:
            r = self._masked(mask)
        return min(r, count - 1)  # The `min` changes nothing, but tells the compiler the range.

    def randint(self, low: int, high: int | None = None) -> int:
        """As in NumPy, the result is below `high`."""
        low, high = (0, cut(low)) if high is None else (cut(low), cut(high))
        return low + self._below(count_between(low, high - 1, 64))

    def choice(self, items: int | Sequence[Item]) -> int | Item:
        return self._below(items) if isinstance(items, int) else items[self._below(len(items))]

    def shuffle(self, items: list[Item]) -> list[Item]:
        return fisher_yates(items, self._below)

    def permutation(self, items: int | Sequence[Item]) -> list[int] | list[Item]:
        if isinstance(items, int):
            return self.shuffle(list(range(items)))
        return self.shuffle(list(items))

    def randn(self) -> float:
        """Marsaglia's polar method. Like NumPy, it takes its logarithm from this machine's C library."""
        saved, self.saved_gaussian = self.saved_gaussian, None
        if saved is not None:
            return saved
        a = b = q = 0.0
        while not 0 < q < 1:
            a, b = 2 * self.random() - 1, 2 * self.random() - 1
            q = a * a + b * b
        scale = math.sqrt(-2 * math.log(q) / q)
        self.saved_gaussian = a * scale
        return b * scale

    def normal(self, loc: float = 0.0, scale: float = 1.0) -> float:
        if scale < 0:
            raise ValueError("the scale must not be negative")
        return loc + scale * self.randn()

    def _save_extras(self) -> str:
        return spare_as_text(self.saved_gaussian)

    def _restore_extras(self, text: str) -> None:
        self.saved_gaussian = spare_from_text(text)
