"""The two linear congruential generators that most GameCube games have."""

from reroll.engines.arguments import c_int, c_unsigned, whole
from reroll.engines.base import Engine
from reroll.engines.state import U32


class _OneWord(Engine):
    """The state and the seeding that both generators have."""

    popularity = 0.3
    language = "c32"

    s: U32

    def seed(self, n: int) -> None:
        self.s = whole(n) & 0xFFFFFFFF

    def shown_state(self) -> list[int]:
        return [self.s]


class Melee(_OneWord):
    name = "melee"
    title = "Super Smash Bros. Melee, and others on HAL's library; the seed is the state"
    evidence = "a decompilation (doldecomp/melee), compiled and run"
    draw_bits = 16
    single_precision = ("HSD_Randf",)
    dice_formulas = ("HSD_Randi({n}) + 1",)

    def draw(self) -> int:
        self.s = (self.s * 214013 + 2531011) & 0xFFFFFFFF
        return self.s >> 16

    def HSD_Rand(self) -> int:
        return self.draw()

    def HSD_Randf(self) -> float:
        return self.draw() / 65536

    def HSD_Randi(self, count: int) -> int:
        if not 0 <= c_int(count) <= 32768:
            raise ValueError("the count must be from 0 to 32768, past which the game's product overflows")
        return (c_int(count) * self.draw()) >> 16


class GameCube(_OneWord):
    name = "gamecube"
    title = "rand() on the GameCube and the Wii (CodeWarrior), which is the C standard's example"
    evidence = "decompilations of the library, compiled and run"
    draw_bits = 15
    seeding_calls = ("srand",)
    dice_formulas = ("rand() % {n} + 1", "rand() * {n} / 32768 + 1")

    def draw(self) -> int:
        self.s = (self.s * 1103515245 + 12345) & 0xFFFFFFFF
        return (self.s >> 16) & 0x7FFF

    def srand(self, seed: int) -> None:
        self.seed(c_unsigned(seed))

    def rand(self) -> int:
        return self.draw()
