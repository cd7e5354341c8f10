"""The Mersenne Twister's two seedings, with the constants of the authors' mt19937ar.c.

C++ and NumPy's RandomState use init_genrand, and Python uses init_by_array.
"""

from reroll.engines.arguments import whole
from reroll.engines.cores.twister import SIZE, Twister


def first_words(n: int) -> list[int]:
    """Return the state that init_genrand makes of a seed."""
    word = whole(n) & 0xFFFFFFFF
    words = [word]
    for i in range(1, SIZE):
        word = (1812433253 * (word ^ (word >> 30)) + i) & 0xFFFFFFFF
        words.append(word)
    return words


class GenrandSeeding(Twister):
    seeding_cost = 60

    def seed(self, n: int) -> None:
        self.words, self.oldest = first_words(n), 0


_BASE = tuple(first_words(19650218))  # init_by_array always starts from this state.


class ArraySeeding(Twister):
    def _seed_by_array(self, n: int) -> None:
        """Seed as init_by_array does. The key is the number's 32-bit words, the lowest first."""
        key = [abs(n) & 0xFFFFFFFF]
        while abs(n) >> (32 * len(key)):
            key.append((abs(n) >> (32 * len(key))) & 0xFFFFFFFF)
        # The first pass mixes in the key. The original sets word 0 last, and here it has that value from the start.
        word, words = _BASE[0], [0x80000000]
        for i in range(1, SIZE):
            word = _with_key(_BASE[i], word, key, i - 1)
            words.append(word)
        i = 0
        # That pass goes on round the words 1 to 623, until it has had 624 turns and has used the whole key.
        for turn in range(SIZE - 1, max(SIZE, len(key))):
            i = i % (SIZE - 1) + 1
            word = words[i] = _with_key(words[i], word, key, turn)
        # The second pass mixes each word with its predecessor once more.
        for _ in range(SIZE - 1):
            i = i % (SIZE - 1) + 1
            word = words[i] = ((words[i] ^ (1566083941 * (word ^ (word >> 30)))) - i) & 0xFFFFFFFF
        self.words, self.oldest = words, 0


def _with_key(old: int, previous: int, key: list[int], turn: int) -> int:
    """Return a word of the first pass: the old one, mixed with its predecessor and with a word of the key."""
    j = turn % len(key)
    return ((old ^ (1664525 * (previous ^ (previous >> 30)))) + key[j] + j) & 0xFFFFFFFF
