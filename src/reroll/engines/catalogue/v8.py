"""Math.random in Node and Electron: xorshift128 behind a cache."""

from collections.abc import Iterator
from typing import Annotated, ClassVar

from reroll.engines.arguments import whole
from reroll.engines.base import Engine
from reroll.engines.cores.xorshift128plus import backward, forward
from reroll.engines.seedings.murmur import murmur, v8_seeding
from reroll.engines.state import U64, Words
from reroll.errors import RerollError


class V8(Engine):
    """V8 fills a cache with 64 numbers at a time, and hands them out last first.

    This engine keeps no cache. It steps backward through the states of one filling, and then jumps forward to the
    end of the next: 63 steps to where the filling ended, and 64 more.
    """

    name = "v8"
    title = "V8 7.8 to 12.9 (Node 12 to 23): Math.random"
    evidence = "the real runtime: Node 20"
    popularity = 3.0
    language = "javascript"
    seeds = range(1, 2**31)
    has_more_seeds = True
    seeding_cost = 70
    draw_bits = 64
    dice_formulas = ("floor(random() * {n}) + 1",)
    cache_size: ClassVar[int] = 64

    # With a cache of 3, the states s1, s2, s3 and so on would be handed out as s3 s2 s1 s6 s5 s4, and `left` would be 2
    # 1 0 2 1 0. From s1 to s6 is 2 * 3 - 1 steps.
    a: U64  # with b, the state whose value is handed out next
    b: U64
    left: Annotated[int, Words(6)]  # values in the cache after that one

    def seed(self, n: int) -> None:
        n = whole(n)
        self._start(murmur(n % 2**64), murmur(~n % 2**64))

    def _start(self, a: int, b: int) -> None:
        """Take a freshly seeded state, and move to the end of its first filling."""
        self.a, self.b, self.left = a, b, self.cache_size - 1
        for _ in range(self.cache_size):
            self.a, self.b = forward(self.a, self.b)

    def draw(self) -> int:
        value = self._output()
        if self.left:
            self.a, self.b = backward(self.a, self.b)
        steps = 0 if self.left else 2 * self.cache_size - 1
        while steps:  # as a `while`, kernels run it only when some lane needs it
            (self.a, self.b), steps = forward(self.a, self.b), steps - 1
        self.left = (self.left - 1) % self.cache_size
        return value

    def undraw(self) -> None:
        """Steps back once."""
        self.left = (self.left + 1) % self.cache_size
        if self.left:
            self.a, self.b = forward(self.a, self.b)
        else:
            for _ in range(2 * self.cache_size - 1):
                self.a, self.b = backward(self.a, self.b)

    def _output(self) -> int:
        """Return the draw for the present state."""
        return self.a

    def random(self) -> float:
        return (self.draw() >> 12) / 2**52

    @classmethod
    def checked_seed(cls, seed: object) -> int:
        if seed == 0:
            raise RerollError("To V8 the seed 0 means unseeded, so it gives no stream of its own.")
        return int(super().checked_seed(seed))

    def find_seeding(self, within: int) -> Iterator[tuple[int, int]]:
        # The seeding also tells the place in the cache, which a few rolls cannot, so look far back for it.
        found = v8_seeding(self.a, self.b, max(within, 2**20) + 2 * self.cache_size)
        if not found:
            return
        seed, steps = found
        used_up_fillings, place = divmod(steps - 1, self.cache_size)
        if place == self.left:
            taken_from_this_filling = self.cache_size - 1 - self.left
            yield seed, used_up_fillings * self.cache_size + taken_from_this_filling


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


class V8Node10(V8):
    name = "v8-node10"
    title = "V8 6.8 and 7.0 (Node 10 and 11): Math.random"
    evidence = "the real runtimes: Node 10.24 and 11.12"
    popularity = 0.3
    cache_size = 62

    def seed(self, n: int) -> None:
        n = whole(n)
        self._start(n % 2**64, n % 2**64)

    def _output(self) -> int:
        return (self.a + self.b) % 2**64

    def random(self) -> float:
        return self.draw() % 2**52 / 2**52

    def find_seeding(self, within: int) -> Iterator[tuple[int, int]]:
        """Without `--random_seed` it takes its whole state from the system, so there is no seed to find."""
        return iter(())
