"""Super Mario 64: a shuffle of 16 bits, with two exceptions that leave one cycle of 65,114 states."""

from typing import Annotated

from reroll.engines.arguments import whole
from reroll.engines.base import Engine
from reroll.engines.state import Words

_LAST = 21674  # The last state of the cycle. The game goes from here to 0.


class SuperMario64(Engine):
    name = "sm64"
    title = "Super Mario 64; the seed is the state, which is 0 at power-on"
    evidence = "a decompilation, compiled and run"
    popularity = 0.2
    language = "c32"
    seeds = range(2**16)
    draw_bits = 16
    has_exceptions = True
    single_precision = ("random_float",)
    dice_formulas = ("(int)(random_float() * {n}) + 1",)

    s: Annotated[int, Words(16)]

    def seed(self, n: int) -> None:
        self.s = whole(n) & 0xFFFF

    def draw(self) -> int:
        # This is the decompilation's random_u16, with its swaps and exclusive ors multiplied out.
        s = 0 if self.s == 22026 else self.s  # The game treats this one state as 0.
        low, high = s & 0xFF, s >> 8
        mixed = (low << 8) ^ (low << 1) ^ low ^ high
        self.s = 0 if s == _LAST else (mixed >> 1) ^ (0x7E00 if mixed & 1 else 0xE074)
        return self.s

    def undraw(self) -> None:
        """Steps back once, along the cycle."""
        mixed = (self.s ^ 0xE074) << 1 if self.s >> 15 else ((self.s ^ 0x7E00) << 1) | 1
        low = (mixed >> 8) ^ (mixed >> 15)
        self.s = (((mixed ^ (low << 1) ^ low) & 0xFF) << 8) | low if self.s else _LAST

    def random_u16(self) -> int:
        return self.draw()

    def random_float(self) -> float:
        return self.draw() / 65536

    def random_sign(self) -> int:
        return 1 if self.draw() >= 0x7FFF else -1

    def shown_state(self) -> list[int]:
        return [self.s]
