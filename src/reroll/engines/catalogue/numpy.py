"""NumPy's default_rng: PCG64 (XSL RR), seeded through SeedSequence."""

from collections.abc import Callable, Sequence
from typing import Annotated

from reroll.arithmetic import u32
from reroll.engines.arguments import count_between, cut, real, whole
from reroll.engines.base import Engine
from reroll.engines.calls.shuffling import Item, fisher_yates
from reroll.engines.state import U32, U128, Words
from reroll.errors import RerollError

MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
POOL_SIZE = 4  # The number of 32-bit words into which SeedSequence gathers a seed.


class NumPy(Engine):
    name = "numpy"
    title = "NumPy: default_rng(seed). Its RandomState is mt19937"
    evidence = "the real NumPy: 2.4"
    has_more_seeds = True
    seeding_cost = 30
    draw_bits = 64
    dice_formulas = ("integers(1, {n} + 1)",)

    # These are the four numbers of `bit_generator.state`, in its order.
    state: U128
    increment: U128
    has_half: Annotated[int, Words(1)]
    half: U32  # a call that needs 32 bits keeps the high half of its draw for the next such call

    @classmethod
    def checked_seed(cls, seed: object) -> int:
        checked: int = super().checked_seed(seed)
        if checked < 0:
            raise RerollError(f"{seed} is not a seed of {cls.name}. Give one that is not negative.")
        return checked

    def seed(self, n: int) -> None:
        a, b, c, d = _seed_sequence(whole(n))
        self.increment = (2 * ((c << 64) + d) + 1) % 2**128
        self.state = (((a << 64) + b + self.increment) * MULTIPLIER + self.increment) % 2**128
        self.has_half = self.half = 0

    def draw(self) -> int:
        self.state = (self.state * MULTIPLIER + self.increment) % 2**128
        # XSL RR: the exclusive or of the two halves, rotated right by the number in the top six bits.
        mixed, turn = ((self.state >> 64) ^ self.state) % 2**64, self.state >> 122
        return ((mixed >> turn) | (mixed << (-turn % 64))) % 2**64

    def _draw32(self) -> int:
        """Draw 32 bits: the low half of a draw, or the high half that the last such call left."""
        if self.has_half:
            result, self.has_half, self.half = self.half, 0, 0
            return result
        r = self.draw()
        self.has_half, self.half = 1, r >> 32
        return r % 2**32

    def _below(self, count: int) -> int:
        if not 1 <= count <= 2**64:
            raise ValueError("the range must hold from 1 to 2**64 values")
        if count == 1:
            return 0
        return _scaled(self._draw32, 32, count) if count <= 2**32 else _scaled(self.draw, 64, count)

    def _masked_below(self, count: int) -> int:
        """Draw below `count` by masking and drawing again, which NumPy does only for shuffles."""
        mask = (1 << (count - 1).bit_length()) - 1
        r = self._draw32() & mask
        while r >= count:
            r = self._draw32() & mask
        return min(r, count - 1)  # The `min` changes nothing, but tells the compiler the range.

    def random(self) -> float:
        return (self.draw() >> 11) / 2**53

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        low, high = real(low), real(high)
        if high < low:
            raise ValueError("the upper bound is below the lower one")
        return low + (high - low) * self.random()

    def integers(self, low: int, high: int | None = None) -> int:
        """As in NumPy, the result is below `high`."""
        low, high = (0, cut(low)) if high is None else (cut(low), cut(high))
        return low + self._below(count_between(low, high - 1, 64))

    def choice(self, items: int | Sequence[Item]) -> int | Item:
        return self._below(items) if isinstance(items, int) else items[self._below(len(items))]

    def shuffle(self, items: list[Item]) -> list[Item]:
        return fisher_yates(items, self._masked_below)

    def permutation(self, items: int | Sequence[Item]) -> list[int] | list[Item]:
        if isinstance(items, int):
            return self.shuffle(list(range(items)))
        return self.shuffle(list(items))


def _scaled(source: Callable[[], int], bits: int, count: int) -> int:
    """Draw below `count` by Lemire's method, from a source of that many bits."""
    product = source() * count
    while product % (1 << bits) < (1 << bits) % count:
        product = source() * count
    return product >> bits


def _seed_sequence(n: int) -> list[int]:
    """Return SeedSequence(n).generate_state(4, uint64). The constants are those of NumPy's bit_generator.pyx."""
    if n < 0:
        raise ValueError("the seed must not be negative")
    # Hash the seed's first words into the pool, and mix each word of the pool into every other.
    pool, key = [], 0x43B0D7E5
    for i in range(POOL_SIZE):
        word, key = _hashed(u32(n >> (32 * i)), key, 0x931E8875)
        pool.append(word)
    for source in range(POOL_SIZE):
        for i in range(POOL_SIZE):
            if i != source:
                word, key = _hashed(pool[source], key, 0x931E8875)
                pool[i] = _mixed(pool[i], word)
    # Mix any further words of the seed into the whole pool.
    rest = n >> (32 * POOL_SIZE)
    while rest:
        for i in range(POOL_SIZE):
            word, key = _hashed(u32(rest), key, 0x931E8875)
            pool[i] = _mixed(pool[i], word)
        rest >>= 32
    # Hash the pool, twice round, into the eight halves of the result.
    halves, key = [], 0x8B51F9DD
    for i in range(8):
        word, key = _hashed(pool[i % POOL_SIZE], key, 0x58F38DED)
        halves.append(word)
    return [halves[i] + (halves[i + 1] << 32) for i in range(0, 8, 2)]


def _hashed(word: int, key: int, multiplier: int) -> tuple[int, int]:
    """Return the word's hash, and the key for the next word."""
    next_key = u32(key * multiplier)
    word = u32((word ^ key) * next_key)
    return word ^ (word >> 16), next_key


def _mixed(x: int, y: int) -> int:
    word = u32(0xCA01F9DD * x - 0x4973F715 * y)
    return word ^ (word >> 16)
