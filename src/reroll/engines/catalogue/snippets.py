"""The generators that JavaScript games paste in, because Math.random takes no seed."""

from reroll.arithmetic import u32
from reroll.engines.arguments import whole
from reroll.engines.calls.bare import BareCalls
from reroll.engines.cores.rotation import rotate32
from reroll.engines.state import U32

_NINTH = pow(9, -1, 2**32)  # Multiplying by this undoes sfc32's product with 9.
_WARM_UP = 12  # The number of draws that sfc32's seeding drops.


class _Snippet(BareCalls):
    language = "javascript"
    dice_formulas = ("floor(random() * {n}) + 1",)


class Mulberry32(_Snippet):
    """Tommy Ettinger's generator: a counter, and a hash of it."""

    name = "mulberry32"
    title = "Mulberry32, with the seed as its state"
    evidence = "the common JavaScript version, run under Node"
    popularity = 0.5
    seeding_cost = 1

    s: U32

    def seed(self, n: int) -> None:
        self.s = u32(n)

    def draw(self) -> int:
        t = self.s = u32(self.s + 0x6D2B79F5)
        t = u32((t ^ (t >> 15)) * (t | 1))
        t ^= u32(t + u32((t ^ (t >> 7)) * (t | 61)))
        return t ^ (t >> 14)

    def seed_behind(self) -> int | None:
        return self.s


class SFC32(_Snippet):
    """Chris Doty-Humphrey's Small Fast Chaotic generator, with his shifts 9, 3 and 21. `c * 9` is `c + (c << 3)`."""

    name = "sfc32"
    title = "sfc32, from the words (0, seed, seed >> 32, 1) with 12 draws dropped"
    evidence = "the common JavaScript version, run under Node"
    popularity = 0.3
    has_more_seeds = True
    seeding_cost = 8

    a: U32
    b: U32
    c: U32
    counter: U32

    def seed(self, n: int) -> None:
        n = whole(n)
        self.a, self.b, self.c, self.counter = 0, u32(n), u32(n >> 32), 1
        for _ in range(_WARM_UP):
            self.draw()

    def draw(self) -> int:
        b, c, result = self.b, self.c, u32(self.a + self.b + self.counter)
        self.a, self.b, self.c = b ^ (b >> 9), u32(c * 9), u32(rotate32(c, 21) + result)
        self.counter = u32(self.counter + 1)
        return result

    def undraw(self) -> None:
        """Steps back once."""
        b, c = self.a ^ (self.a >> 9) ^ (self.a >> 18) ^ (self.a >> 27), u32(self.b * _NINTH)
        self.counter = u32(self.counter - 1)
        self.a, self.b, self.c = u32(self.c - rotate32(c, 21) - b - self.counter), b, c

    def seed_behind(self) -> int | None:
        if self.counter != 1 + _WARM_UP:
            return None
        start = self.copy()
        for _ in range(_WARM_UP):
            start.undraw()
        return start.b + (start.c << 32) if start.a == 0 else None
