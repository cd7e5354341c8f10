"""xorshift64*, by Sebastiano Vigna (2016): a xorshift by 12, 25 and 27, whose draw is a multiple of the state."""

from reroll.engines.base import Engine
from reroll.engines.state import U64


class Xorshift64StarCore(Engine):
    draw_bits = 64

    s: U64

    def draw(self) -> int:
        s = self.s ^ (self.s >> 12)
        s = (s ^ (s << 25)) % 2**64
        self.s = s ^ (s >> 27)
        return self.s * 2685821657736338717 % 2**64
