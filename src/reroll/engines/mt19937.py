"""The Mersenne Twister, seeded as by C++'s std::mt19937 and NumPy's RandomState."""

from typing import Annotated, Any

from reroll.engines import state
from reroll.engines.base import Engine
from reroll.engines.state import Words

SIZE = 624


def first_words(n: int) -> list[int]:
    word = n & 0xFFFFFFFF
    words = [word]
    for i in range(1, SIZE):
        word = (1812433253 * (word ^ word >> 30) + i) & 0xFFFFFFFF
        words.append(word)
    return words


class Twister(Engine):
    """It twists one word for each draw, where the original twists all 624 at once. The stream is the same."""

    words: Annotated[list[int], Words(32, SIZE)]  # a ring of the last 624 words
    oldest: Annotated[int, Words(10)]

    def draw(self) -> int:
        words, i = self.words, self.oldest
        self.oldest = (i + 1) % SIZE
        y = words[i] & 0x80000000 | words[self.oldest] & 0x7FFFFFFF
        words[i] = v = words[(i + 397) % SIZE] ^ y >> 1 ^ (0x9908B0DF if y & 1 else 0)
        v ^= v >> 11
        v ^= v << 7 & 0x9D2C5680
        v ^= v << 15 & 0xEFC60000
        return v ^ v >> 18

    def undraw(self) -> None:
        """Steps back once. Of the oldest word, only the top bit matters."""
        words, i = self.words, (self.oldest + SIZE - 1) % SIZE
        v = words[i] ^ words[(i + 397) % SIZE]
        y = (v ^ 0x9908B0DF) << 1 | 1 if v >> 31 else v << 1
        words[self.oldest] = words[self.oldest] & 0x80000000 | y & 0x7FFFFFFF
        words[i], self.oldest = y & 0x80000000, i

    @property
    def packed(self) -> int:
        """With the oldest word first, so that equal states are equal numbers and the step is linear."""
        return state.pack(type(self), [*self.words[self.oldest :], *self.words[: self.oldest], 0])

    @packed.setter
    def packed(self, value: int) -> None:
        *self.words, self.oldest = state.unpack(type(self), value & ~0xFFFFFFFF)

    def random(self) -> float:
        return ((self.draw() >> 5 << 26) + (self.draw() >> 6)) / 2**53

    def uniform(self, a: float, b: float) -> float:
        return a + (b - a) * self.random()

    def getrandbits(self, count: int) -> int:
        if not 0 <= count <= 65536:
            raise ValueError("the number of bits must be from 0 to 65536")
        value = 0
        for shift in range(0, count, 32):
            value += self.draw() >> max(shift + 32 - count, 0) << shift
        return value


class MT19937(Twister):
    name = "mt19937"
    title = "C++'s std::mt19937 (its output is draw()), with the calls of NumPy's RandomState"
    evidence = "the real NumPy, and the check value of the C++ standard"
    seeding_cost = 60
    dice_formulas = ("randint(1, {n} + 1)", "draw() % {n} + 1", "((draw() * {n}) >> 32) + 1")

    def seed(self, n: int) -> None:
        self.words, self.oldest = first_words(n), 0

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
        return self._shuffle(items, self._below)
