"""The 64-bit Mersenne Twister, by Nishimura (2000), as C++ seeds it."""

from typing import Annotated

from reroll.engines.arguments import whole
from reroll.engines.calls.cpp import CppCalls
from reroll.engines.cores.twister import Twister
from reroll.engines.state import Words

SIZE = 312
MATRIX = 0xB5026F5AA96619E9
UPPER, LOWER = 0xFFFFFFFF80000000, 0x7FFFFFFF


class MT19937x64(CppCalls, Twister):
    """This has the design of `cores.twister`, with the 64-bit paper's constants: its middle word is 156 places on."""

    name = "mt19937_64"
    title = "C++'s std::mt19937_64"
    evidence = "the real libraries: libstdc++ 12 and libc++ 14; Microsoft's source, compiled with GCC"
    has_more_seeds = True
    seeding_cost = 190
    draw_bits = 64
    dice_formulas = (*CppCalls.dice_formulas, "draw() % {n} + 1")

    words: Annotated[list[int], Words(64, SIZE)]

    def seed(self, n: int) -> None:
        words = [whole(n) % 2**64]
        for i in range(1, SIZE):
            word = words[i - 1]  # a port that carries it over from the last round crashes the optimiser of Node 20
            words.append((6364136223846793005 * (word ^ (word >> 62)) + i) % 2**64)
        self.words, self.oldest = words, 0

    def draw(self) -> int:
        words, i = self.words, self.oldest
        self.oldest = (i + 1) % SIZE
        y = (words[i] & UPPER) | (words[self.oldest] & LOWER)
        words[i] = v = words[(i + 156) % SIZE] ^ (y >> 1) ^ (MATRIX if y & 1 else 0)
        # The rest is the tempering.
        v ^= (v >> 29) & 0x5555555555555555
        v ^= (v << 17) & 0x71D67FFFEDA60000
        v ^= (v << 37) & 0xFFF7EEE000000000
        return v ^ (v >> 43)

    def undraw(self) -> None:
        """Steps back once. Of the oldest word, only the top 33 bits matter."""
        words, i = self.words, (self.oldest + SIZE - 1) % SIZE
        v = words[i] ^ words[(i + 156) % SIZE]
        y = (((v ^ MATRIX) << 1) | 1 if v >> 63 else v << 1) % 2**64
        words[self.oldest] = (words[self.oldest] & UPPER) | (y & LOWER)
        words[i], self.oldest = y & UPPER, i
