"""math/rand in Go: an additive lagged Fibonacci generator, by Mitchell and Reeds."""

from typing import Annotated

from reroll.engines.arguments import int32, int64, whole
from reroll.engines.calls.shuffling import Item, fisher_yates
from reroll.engines.catalogue.go_table import COOKED
from reroll.engines.cores.ring import Ring
from reroll.engines.state import Words

SIZE, LAG = 607, 273  # Each draw is the sum of those that are so many draws before it.
P = 2**31 - 1  # The modulus of the Lehmer generator that the seeding uses. Its multiplier is 48271.

# Go fills its array from a run of Lehmer's generator, three values a word, and reads it downward from the middle.
# With the run's multipliers worked out, each word follows from the seed alone, and a kernel makes only those it reads.
_PLACES = [(SIZE - LAG - 1 - age) % SIZE for age in range(SIZE)]
# Go drops the run's first 20 values, so a word's first value is number 21 + 3 * place.
_MULTIPLIERS = tuple(pow(48271, 21 + 3 * place, P) for place in _PLACES)
_MASKS = tuple(COOKED[place] for place in _PLACES)


class Go(Ring):
    name = "go"
    title = "Go: math/rand with NewSource(seed), and its top-level functions until 1.21"
    evidence = "the real runtime: Go 1.19"
    popularity = 0.3
    language = "go"
    seeds = range(P)
    seeding_cost = 100
    draw_bits = 64
    seeding_calls = ("Seed",)
    dice_formulas = ("Intn({n}) + 1",)
    refused = dict.fromkeys(("IntN", "Int32N", "Int64N"), "that is math/rand/v2, which has other generators")

    words: Annotated[list[int], Words(64, SIZE)]  # a ring of the last 607 draws
    oldest: Annotated[int, Words(10)]

    def seed(self, n: int) -> None:
        start, words = whole(n) % P or 89482311, []  # Go replaces the seed 0 by this number.
        for age in range(SIZE):
            first = start * _MULTIPLIERS[age] % P
            second = first * 48271 % P
            words.append((((first << 40) % 2**64) ^ (second << 20) ^ (second * 48271 % P)) ^ _MASKS[age])
        self.words, self.oldest = words, 0

    def draw(self) -> int:
        words, i = self.words, self.oldest
        self.oldest = (i + 1) % SIZE
        words[i] = word = (words[i] + words[(i + SIZE - LAG) % SIZE]) % 2**64
        return word

    def undraw(self) -> None:
        """Steps back once."""
        words, i = self.words, (self.oldest + SIZE - 1) % SIZE
        words[i], self.oldest = (words[i] - words[(i + SIZE - LAG) % SIZE]) % 2**64, i

    def Seed(self, seed: int) -> None:
        self.seed(int64(seed))

    def Uint64(self) -> int:
        return self.draw()

    def Int63(self) -> int:
        return self.draw() % 2**63

    def Int(self) -> int:
        return self.Int63()

    def Uint32(self) -> int:
        return self.Int63() >> 31

    def Int31(self) -> int:
        return self.Int63() >> 32

    def Int31n(self, count: int) -> int:
        count = _positive(int32(count))
        r = self.Int31()
        while r >= 2**31 - 2**31 % count:
            r = self.Int31()
        return r % count

    def Int63n(self, count: int) -> int:
        count = _positive(int64(count))
        r = self.Int63()
        while r > 2**63 - 1 - 2**63 % count:
            r = self.Int63()
        return r % count

    def Intn(self, count: int) -> int:
        return self.Int31n(count) if int64(count) < 2**31 else self.Int63n(count)

    def Float64(self) -> float:
        r = self.Int63()
        while r >= 2**63 - 512:  # Such a number would round to 1.
            r = self.Int63()
        return float(r) / 2.0**63

    def Perm(self, count: int) -> list[int]:
        if not 0 <= int64(count) <= 65536:
            raise ValueError("the count must be from 0 to 65536")
        order = [0] * int64(count)
        for i in range(len(order)):
            j = self.Int31n(i + 1)
            order[i] = order[j]
            order[j] = i
        return order

    def Shuffle(self, items: list[Item]) -> list[Item]:
        return fisher_yates(items, self._scaled)

    def _scaled(self, count: int) -> int:
        """Draw below `count` by Lemire's method, which Go uses only for Shuffle."""
        product = self.Uint32() * count
        while product % 2**32 < 2**32 % count:
            product = self.Uint32() * count
        return product >> 32


def _positive(count: int) -> int:
    if count <= 0:
        raise ValueError("the count must be above 0")
    return count
