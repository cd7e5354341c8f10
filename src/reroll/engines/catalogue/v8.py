"""Math.random in V8 (Chrome, Node, Electron): xorshift128 behind a cache of 64 values."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any

from reroll.arithmetic import i64
from reroll.engines.base import Engine
from reroll.engines.state import U64, Words
from reroll.errors import RerollError

CACHE = 64
_FIRST, _SECOND = 0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53
_UNDO_FIRST, _UNDO_SECOND = pow(_FIRST, -1, 2**64), pow(_SECOND, -1, 2**64)


class V8(Engine):
    """V8 hands out its cache of numbers last first. Stepping backwards does the same without keeping a cache."""

    name = "v8"
    title = "V8 7.8 to 12.9 (Node 12 to 23): Math.random"
    evidence = "the real runtime: Node 20"
    popularity = 3
    language = "javascript"
    seeds = range(1, 2**31)
    has_more_seeds = True
    seeding_cost = 70
    draw_bits = 64
    dice_formulas = ("floor(random() * {n}) + 1",)

    a: U64  # with b, the state whose value is handed out next
    b: U64
    left: Annotated[int, Words(6)]  # values in the cache after that one

    def seed(self, n: int) -> None:
        self.a, self.b, self.left = _hash(n % 2**64), _hash(~n % 2**64), CACHE - 1
        for _ in range(CACHE):
            self.a, self.b = _forward(self.a, self.b)

    def draw(self) -> int:
        value = self._output()
        if self.left:
            self.a, self.b = _backward(self.a, self.b)
        steps = 0 if self.left else 2 * CACHE - 1
        while steps:  # as a `while`, kernels run it only when some lane needs it
            (self.a, self.b), steps = _forward(self.a, self.b), steps - 1
        self.left = (self.left - 1) % CACHE
        return value

    def undraw(self) -> None:
        """Steps back once."""
        self.left = (self.left + 1) % CACHE
        if self.left:
            self.a, self.b = _forward(self.a, self.b)
        else:
            for _ in range(2 * CACHE - 1):
                self.a, self.b = _backward(self.a, self.b)

    def _output(self) -> int:
        return self.a

    def random(self) -> float:
        return (self.draw() >> 12) / 2**52

    @classmethod
    def checked_seed(cls, seed: Any) -> Any:
        if seed == 0:
            raise RerollError("To V8 the seed 0 means unseeded, so it gives no stream of its own.")
        return super().checked_seed(seed)

    def find_seeding(self, within: int) -> Iterator[tuple[int, int]]:
        # The seeding also tells the place in the cache, which a few rolls cannot, so look far back for it.
        found = _seeding(self.a, self.b, max(within, 2**20) + 2 * CACHE)
        if found and (found[1] - 1) % CACHE == self.left:
            yield found[0], found[1] - 1 - self.left + CACHE - 1 - self.left


class V8Node24(V8):
    name = "v8-node24"
    title = "V8 13.6 to 14.1 (Node 24 and 25): Math.random"
    evidence = "the real runtime; one reference value"
    popularity = 1

    def random(self) -> float:
        return (self.draw() >> 11) / 2**53


class V8Node26(V8Node24):
    name = "v8-node26"
    title = "V8 14.6 (Node 26): Math.random"
    evidence = "the real runtime; one reference value"

    def _output(self) -> int:
        return (self.a + self.b) % 2**64


def _forward(a: int, b: int) -> tuple[int, int]:
    t = (a ^ (a << 23)) % 2**64
    return b, t ^ (t >> 17) ^ b ^ (b >> 26)


def _backward(a: int, b: int) -> tuple[int, int]:
    t = b ^ a ^ (a >> 26)
    t ^= (t >> 17) ^ (t >> 34) ^ (t >> 51)
    return (t ^ (t << 23) ^ (t << 46)) % 2**64, a


def _hash(h: int, first: int = _FIRST, second: int = _SECOND) -> int:
    h = (h ^ (h >> 33)) * first % 2**64
    h = (h ^ (h >> 33)) * second % 2**64
    return h ^ (h >> 33)


@lru_cache(maxsize=8)
def _seeding(a: int, b: int, most: int) -> tuple[int, int] | None:
    """The seed, and the steps since it. A seeded state is the hashes of a number and of its complement."""
    later = _hash(b, _UNDO_SECOND, _UNDO_FIRST)
    for steps in range(most):
        earlier = _hash(a, _UNDO_SECOND, _UNDO_FIRST)
        if (earlier ^ later) == 2**64 - 1:
            return i64(earlier), steps
        (a, b), later = _backward(a, b), earlier
    return None
