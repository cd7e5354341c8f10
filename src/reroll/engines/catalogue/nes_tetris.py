"""Nintendo's Tetris for the NES: a 16-bit shift register that steps once each frame."""

from typing import Annotated

from reroll.engines.arguments import whole
from reroll.engines.base import Engine
from reroll.engines.state import Words

_ORIENTATIONS = (2, 7, 8, 10, 11, 14, 18)  # the game's numbers for T, J, Z, O, S, L and I as they appear


class NESTetris(Engine):
    name = "nes-tetris"
    title = "Tetris (NES), which draws once each frame; the seed is the state, 0x8988 at power-on"
    evidence = "a disassembly, written in C and run"
    popularity = 0.2
    language = "c32"
    seeds = range(2**16)
    draw_bits = 16

    s: Annotated[int, Words(16)]  # the byte at $17, and then that at $18

    def seed(self, n: int) -> None:
        self.s = whole(n) & 0xFFFF

    def draw(self) -> int:
        # The bit that comes in at the top is the exclusive or of bits 1 and 9.
        self.s = (self.s >> 1) | (((self.s << 14) ^ (self.s << 6)) & 0x8000)
        return self.s

    def piece(self, count: int, previous: int) -> int:
        """A frame's draw, and the piece that is picked in that frame, as its place in TJZOSLI.

        `count` is the number of pieces since power-on, with this one. `previous` is the place of the one before.
        """
        count, previous = whole(count), whole(previous)
        if not 0 <= previous < 7:
            raise ValueError("the previous piece must be from 0 to 6, for T, J, Z, O, S, L and I")
        place = ((self.draw() >> 8) + count) % 8
        if place != 7 and place != previous:
            return place
        # For a repeat, or the unused eighth place, the game draws once more and takes whatever comes.
        return ((self.draw() >> 8) % 8 + _ORIENTATIONS[previous]) % 7

    def shown_state(self) -> list[int]:
        return [self.s]
