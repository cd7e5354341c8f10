"""The Mersenne Twister MT19937, by Matsumoto and Nishimura (1998).

The constants are the paper's: the middle word is 397 places on, the twist's matrix is 0x9908B0DF, and the masks
0x80000000 and 0x7FFFFFFF join the top bit of one word to the rest of the next.
"""

from typing import Annotated

from reroll.engines.cores.ring import Ring
from reroll.engines.state import Words

SIZE = 624


class Twister(Ring):
    """This twists one word for each draw, where the original twists all 624 at once. The stream is the same."""

    state_bits = 19937

    words: Annotated[list[int], Words(32, SIZE)]  # a ring of the last 624 words
    oldest: Annotated[int, Words(10)]

    def draw(self) -> int:
        words, i = self.words, self.oldest
        self.oldest = (i + 1) % SIZE
        y = (words[i] & 0x80000000) | (words[self.oldest] & 0x7FFFFFFF)
        words[i] = v = words[(i + 397) % SIZE] ^ (y >> 1) ^ (0x9908B0DF if y & 1 else 0)
        return tempered(v)

    def undraw(self) -> None:
        """Steps back once. Of the oldest word, only the top bit matters."""
        words, i = self.words, (self.oldest + SIZE - 1) % SIZE
        v = words[i] ^ words[(i + 397) % SIZE]
        # The top bit of `y >> 1` is 0, so that of v tells whether the matrix was added, and so the low bit of y.
        y = ((v ^ 0x9908B0DF) << 1) | 1 if v >> 31 else v << 1
        words[self.oldest] = (words[self.oldest] & 0x80000000) | (y & 0x7FFFFFFF)
        words[i], self.oldest = y & 0x80000000, i


def tempered(v: int) -> int:
    """Return the draw for a word of the state. Tempering is linear, and can be undone."""
    v ^= v >> 11
    v ^= (v << 7) & 0x9D2C5680
    v ^= (v << 15) & 0xEFC60000
    return v ^ (v >> 18)
