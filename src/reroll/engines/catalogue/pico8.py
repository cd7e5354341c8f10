"""PICO-8's rnd. Its numbers are 16.16 fixed point."""

from reroll.engines.base import Engine
from reroll.engines.state import U32
from reroll.errors import NotEstablished


class Pico8(Engine):
    name = "pico8"
    title = "PICO-8: rnd and srand"
    evidence = "a reimplementation (zepto8), whose algorithm players have compared with the real console"
    language = "pico8"
    seeds = range(32768)
    has_more_seeds = fractional_seeds = True
    seeding_calls = ("srand",)
    dice_formulas = ("flr(rnd({n})) + 1",)

    hi: U32
    lo: U32

    def seed(self, n: float) -> None:
        # The seed is the number's fixed-point bits. The two constants and the 32 dropped draws are the console's.
        self.lo = round(n * 65536) & 0x7FFFFFFF or 0xDEADBEEF
        self.hi = self.lo ^ 0xBEAD29BA
        for _ in range(32):
            self.draw()

    def draw(self) -> int:
        self.hi = (_swap_halves(self.hi) + self.lo) & 0xFFFFFFFF
        self.lo = (self.lo + self.hi) & 0xFFFFFFFF
        return self.hi

    def undraw(self) -> None:
        self.lo = (self.lo - self.hi) & 0xFFFFFFFF
        self.hi = _swap_halves((self.hi - self.lo) & 0xFFFFFFFF)

    def srand(self, seed: float) -> None:
        self.seed(seed)

    def rnd(self, limit: float = 1) -> float:
        if isinstance(limit, list):
            raise NotEstablished("Which item rnd picks from a table has not been shown on the real console.")
        if not 2**-16 <= limit < 32768:
            raise NotEstablished("What rnd does with a limit that is not positive is unknown: emulators disagree.")
        return self.draw() % round(limit * 65536) / 65536


def _swap_halves(word: int) -> int:
    return ((word << 16) & 0xFFFFFFFF) | (word >> 16)
