"""The Mersenne Twister as C++ seeds it, with the calls of NumPy's RandomState."""

from typing import Any

from reroll.engines.calls.genrand import GenrandCalls
from reroll.engines.calls.shuffling import fisher_yates
from reroll.engines.seedings.genrand import GenrandSeeding


class MT19937(GenrandCalls, GenrandSeeding):
    name = "mt19937"
    title = "C++'s std::mt19937 (its output is draw()), with the calls of NumPy's RandomState"
    evidence = "the real NumPy, and the check value of the C++ standard"
    popularity = 3
    dice_formulas = ("randint(1, {n} + 1)", "draw() % {n} + 1", "((draw() * {n}) >> 32) + 1")

    def random_sample(self) -> float:
        return self.random()

    def rand(self) -> float:
        return self.random()

    def _below(self, count: int) -> int:
        if not 1 <= count <= 2**32:
            raise ValueError("the range must hold from 1 to 2**32 values")
        if count == 1:
            return 0
        mask = (1 << (count - 1).bit_length()) - 1
        r = self.draw() & mask
        while r >= count:
            r = self.draw() & mask
        return min(r, count - 1)  # `min` only tells the compiler the range

    def randint(self, low: int, high: int | None = None) -> int:
        """As in NumPy, `high` is left out."""
        return self._below(low) if high is None else low + self._below(high - low)

    def shuffle(self, items: list[Any]) -> list[Any]:
        return fisher_yates(items, self._below)
