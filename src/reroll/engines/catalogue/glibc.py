"""rand in the GNU C library: an additive lagged Fibonacci generator.

Each word is the sum of those 31 and 3 places before it, and a draw is a word without its lowest bit.
"""

from collections.abc import Sequence
from typing import Annotated

from reroll.arithmetic import i32, u32
from reroll.engines.arguments import c_unsigned
from reroll.engines.base import Engine
from reroll.engines.state import Words


class Glibc(Engine):
    name = "glibc"
    title = "rand() on Linux with the GNU C library; not musl, macOS or Android"
    evidence = "the real library: 2.36"
    popularity = 3
    language = "c"
    seeding_cost = 70
    draw_bits = 31
    seeding_calls = ("srand", "srandom")
    dice_formulas = ("rand() % {n} + 1", "rand() / (RAND_MAX / {n} + 1) + 1")

    words: Annotated[Sequence[int], Words(32, 31, is_tuple=True)]  # oldest first

    def seed(self, n: int) -> None:
        # srandom fills the table from Lehmer's generator, starts three words in, and drops ten tables of draws.
        words = [u32(n) or 1]
        word = i32(words[0])
        for _ in range(30):
            word = 16807 * word % (2**31 - 1)
            words.append(word)
        self.words = (*words[3:], *words[:3])
        for _ in range(310):
            self.draw()

    def draw(self) -> int:
        word = (self.words[0] + self.words[28]) & 0xFFFFFFFF
        self.words = (*self.words[1:], word)
        return word >> 1

    def undraw(self) -> None:
        """Steps back once."""
        self.words = (u32(self.words[30] - self.words[27]), *self.words[:30])

    def srand(self, seed: int) -> None:
        self.seed(c_unsigned(seed))

    def rand(self) -> int:
        return self.draw()

    def srandom(self, seed: int) -> None:
        self.seed(c_unsigned(seed))

    def random(self) -> int:
        """In this library, rand and random are one generator."""
        return self.draw()
