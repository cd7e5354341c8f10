"""A `random.Random` that the filter seeds itself.

What CPython writes in C is modelled here: the Mersenne Twister (MT19937), with the constants of its reference code. The
other methods, such as `shuffle`, are compiled from Python's own source.
"""

import inspect
import random
from typing import Any

from reroll.compiler.frontend.core.values import STANDS_FOR
from reroll.compiler.frontend.models.builtin_models import MISSING
from reroll.compiler.frontend.models.primitives import outlined, refuse, trusted

_SIZE, _WORD = 624, 2**32 - 1
_randrange: Any = random.Random.randrange


def _first_words() -> tuple[int, ...]:
    """Return the state that the reference's `init_by_array` begins from, which is the same for every seed."""
    words = [19650218]
    for at in range(1, _SIZE):
        words.append((1812433253 * (words[-1] ^ (words[-1] >> 30)) + at) & _WORD)
    return tuple(words)


_FIRST_WORDS = _first_words()


class Random:
    def __init__(self, x: object = None) -> None:
        self.words = [0] * _SIZE
        self.seed(x)

    @outlined
    def seed(self, a: object = None) -> None:
        """Do `init_by_array`, with the seed's one or two 32-bit words as the key."""
        if type(a) is not int:
            refuse("random.Random with no seed, or one that is not an int", "seed it with an int")
        if abs(a) >> 64:
            raise NotImplementedError
        low, high, words = abs(a) & _WORD, (abs(a) >> 32) & _WORD, self.words
        # The reference makes two passes, each of which wraps round to word 1. It adds `key[j] + j`, taking j in turn.
        word = _FIRST_WORDS[0]
        for at in range(1, _SIZE):
            key = high + 1 if high and at % 2 == 0 else low
            words[at] = word = ((_FIRST_WORDS[at] ^ ((word ^ (word >> 30)) * 1664525)) + key) & _WORD
        words[1] = word = ((words[1] ^ ((word ^ (word >> 30)) * 1664525)) + (high + 1 if high else low)) & _WORD
        for at in range(2, _SIZE):
            words[at] = word = ((words[at] ^ ((word ^ (word >> 30)) * 1566083941)) - at) & _WORD
        words[1] = ((words[1] ^ ((word ^ (word >> 30)) * 1566083941)) - 1) & _WORD
        words[0], self.oldest, self.gauss_next = 2**31, trusted(0, 0, _SIZE - 1), None

    @outlined
    def next_word(self) -> int:
        """Twist the oldest word and temper it. This gives the same words as twisting all 624 at once."""
        words, at = self.words, self.oldest
        self.oldest = following = (at + 1) % _SIZE
        joined = (words[at] & 2**31) | (words[following] & (2**31 - 1))
        words[at] = word = words[(at + 397) % _SIZE] ^ (joined >> 1) ^ (0x9908B0DF * (joined & 1))
        word ^= word >> 11
        word ^= (word << 7) & 0x9D2C5680
        word ^= (word << 15) & 0xEFC60000
        return word ^ (word >> 18)

    def random(self) -> float:
        return (((self.next_word() >> 5) << 26) + (self.next_word() >> 6)) / 2**53

    def getrandbits(self, count: int, /) -> int:
        if not 0 < count <= 64:
            raise NotImplementedError
        if count <= 32:
            return self.next_word() >> (32 - count)
        return self.next_word() | ((self.next_word() >> (64 - count)) << 32)

    def randrange(self, start: int, stop: int | None = None, step: int = MISSING) -> int:
        """Call Python's own `randrange` so that its test of whether it was given a step, by `is`, can be compiled."""
        if step is MISSING:
            return _randrange(self, 0, start) if stop is None else _randrange(self, start, stop)
        return _randrange(self, start, stop, step)

    def _randbelow(self, count: int) -> int:
        bits = count.bit_length()
        while (number := self.getrandbits(bits)) >= count:
            pass
        return number


# Borrow the other public methods, except `getstate` and `setstate`, since the state here has another form.
for _name, _member in vars(random.Random).items():
    if (
        inspect.isfunction(_member)
        and not _name.startswith("_")
        and not hasattr(Random, _name)
        and "state" not in _name
    ):
        setattr(Random, _name, _member)

STANDS_FOR[Random] = random.Random
MODELS = {random.Random: Random}
