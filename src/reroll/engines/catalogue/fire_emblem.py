"""Fire Emblem on the Game Boy Advance: a shift register of three 16-bit words, which always starts alike."""

from typing import Annotated, ClassVar

from reroll.engines.arguments import c_int
from reroll.engines.base import Engine
from reroll.engines.state import Words

U16 = Annotated[int, Words(16)]


class FireEmblem(Engine):
    name = "fire-emblem"
    title = "Fire Emblem 7 and 8 (GBA); every seed gives the state at power-on"
    evidence = "a decompilation (fireemblem8u), compiled and run"
    popularity = 0.2
    language = "c32"
    seeds = range(1)
    draw_bits = 16
    dice_formulas: ClassVar[tuple[str, ...]] = ("NextRN_N({n}) + 1",)

    newest: U16  # The fields are in the order of the game's memory.
    middle: U16
    oldest: U16

    def seed(self, n: int) -> None:
        self.newest, self.middle, self.oldest = 0x3671, 0x90EA, 0x1496

    def draw(self) -> int:
        word = ((self.newest >> 5) ^ (self.middle << 11) ^ (self.middle >> 15) ^ (self.oldest << 1)) & 0xFFFF
        self.newest, self.middle, self.oldest = word, self.newest, self.middle
        return word

    def undraw(self) -> None:
        """Steps back once. The step drops the oldest word's top bit, but the step before had copied it."""
        low = ((self.newest ^ (self.middle >> 5) ^ (self.oldest << 11)) & 0xFFFF) >> 1
        top = (self.middle ^ (self.oldest >> 5)) & 1
        self.newest, self.middle, self.oldest = self.middle, self.oldest, (top << 15) | low

    def NextRN(self) -> int:
        return self.draw()

    def NextRN_100(self) -> int:
        return (self.draw() * 100) >> 16

    def NextRN_N(self, count: int) -> int:
        if not 0 <= c_int(count) <= 32768:
            raise ValueError("the count must be from 0 to 32768, past which the game's product overflows")
        return (self.draw() * c_int(count)) >> 16

    def Roll1RN(self, chance: int) -> bool:
        return self.NextRN_100() < c_int(chance)

    def Roll2RN(self, chance: int) -> bool:
        """Whether an attack hits, by the mean of two numbers."""
        first = self.NextRN_100()
        return (first + self.NextRN_100()) // 2 < c_int(chance)

    def shown_state(self) -> list[int]:
        return [self.newest, self.middle, self.oldest]


class FireEmblem6(FireEmblem):
    name = "fire-emblem6"
    title = "Fire Emblem 6 (GBA), whose numbers can reach their bound, such as 100"
    evidence = "a decompilation (fe6), compiled and run"
    popularity = 0.1
    dice_formulas = ()

    def NextRN_100(self) -> int:
        return self.draw() // 655  # 655 is 65535 // 100, so the highest draws give 100.

    def NextRN_N(self, count: int) -> int:
        if not 1 <= c_int(count) <= 65535:
            raise ValueError("the count must be from 1 to 65535")
        return self.draw() // (65535 // c_int(count))
