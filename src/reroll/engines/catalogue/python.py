"""Python's random module: the Mersenne Twister, seeded from an integer of any size."""

from collections.abc import Sequence
from hashlib import sha512
from typing import Any

from reroll.engines.calls.genrand import GenrandCalls
from reroll.engines.calls.shuffling import fisher_yates
from reroll.engines.cores.twister import SIZE, Twister
from reroll.engines.seedings.genrand import first_words

_BASE = tuple(first_words(19650218))


class Python(GenrandCalls, Twister):
    name = "python"
    title = "Python 3: the random module"
    evidence = "the real runtimes: 3.10 to 3.13"
    popularity = 2
    has_more_seeds = True
    seeding_cost = 400
    dice_formulas = ("randint(1, {n})", "int(random() * {n}) + 1")

    def seed(self, n: Any) -> None:
        if isinstance(n, str):
            n = int.from_bytes(n.encode() + sha512(n.encode()).digest())
        key = [abs(n) & 0xFFFFFFFF]
        while abs(n) >> (32 * len(key)):
            key.append((abs(n) >> (32 * len(key))) & 0xFFFFFFFF)
        word, words = _BASE[0], [0x80000000]
        for i in range(1, SIZE):
            word = _with_key(_BASE[i], word, key, i - 1)
            words.append(word)
        i = 0
        for turn in range(SIZE - 1, max(SIZE, len(key))):
            i = i % (SIZE - 1) + 1
            word = words[i] = _with_key(words[i], word, key, turn)
        for _ in range(SIZE - 1):
            i = i % (SIZE - 1) + 1
            word = words[i] = ((words[i] ^ (1566083941 * (word ^ (word >> 30)))) - i) & 0xFFFFFFFF
        self.words, self.oldest = words, 0

    def _below(self, count: int) -> int:
        if count < 1:
            raise ValueError("the range is empty")
        r = self.getrandbits(count.bit_length())
        while r >= count:
            r = self.getrandbits(count.bit_length())
        return min(r, count - 1)  # `min` only tells the compiler the range

    def randint(self, a: int, b: int) -> int:
        return a + self._below(b - a + 1)

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        if stop is None:
            return self._below(start)
        return start + step * self._below(-((start - stop) // step))

    def choice(self, items: Sequence[Any]) -> Any:
        return items[self._below(len(items))]

    def shuffle(self, items: list[Any]) -> list[Any]:
        return fisher_yates(items, self._below)


def _with_key(old: int, previous: int, key: list[int], turn: int) -> int:
    j = turn % len(key)
    return ((old ^ (1664525 * (previous ^ (previous >> 30)))) + key[j] + j) & 0xFFFFFFFF
