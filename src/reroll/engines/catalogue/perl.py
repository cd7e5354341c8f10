"""rand in Perl, which has its own drand48 on every system from 5.20 on."""

from typing import Annotated

from reroll.engines.arguments import cut, real, whole
from reroll.engines.base import Engine
from reroll.engines.state import Words

_LOW_BITS = 0x330E  # srand48 puts these 16 bits below the seed.


class Perl(Engine):
    name = "perl"
    title = "Perl 5.20 and later: rand, which is C's drand48"
    evidence = "the real runtime: 5.36"
    popularity = 0.2
    language = "perl"
    draw_bits = 48
    seeding_calls = ("srand",)
    dice_formulas = ("int(rand({n})) + 1",)

    s: Annotated[int, Words(48)]

    def seed(self, n: int) -> None:
        n = whole(n)
        self.s = (((-n if n < 0 else n) & 0xFFFFFFFF) << 16) | _LOW_BITS

    def draw(self) -> int:
        self.s = (self.s * 0x5DEECE66D + 11) % 2**48
        return self.s

    def srand(self, seed: int) -> None:
        if abs(cut(seed)) >= 2**63:
            raise ValueError("the number does not fit 64 bits")
        self.seed(cut(seed))

    def rand(self, bound: float = 1) -> float:
        scale = real(bound)
        return self.draw() / 2**48 * (1.0 if scale == 0 else scale)

    def seed_behind(self) -> int | None:
        return self.s >> 16 if self.s & 0xFFFF == _LOW_BITS else None
