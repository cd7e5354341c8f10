"""Godot 3: PCG32, as RandomNumberGenerator and as the global functions."""

from typing import Any

from reroll.arithmetic import f32, i32, i64
from reroll.engines.base import Engine
from reroll.engines.state import U64
from reroll.errors import NotEstablished

MULTIPLIER = 6364136223846793005
INCREMENT = 2 * 1442695040888963407 + 1
_INVERSE = pow(MULTIPLIER, -1, 2**64)


class PCG32(Engine):
    language = "gdscript3"
    has_more_seeds = True

    state: U64

    def seed(self, n: int) -> None:
        self.state = ((n + INCREMENT) * MULTIPLIER + INCREMENT) % 2**64

    def draw(self) -> int:
        old = self.state
        self.state = (old * MULTIPLIER + INCREMENT) % 2**64
        mixed, turn = (old >> 18 ^ old) >> 27 & 0xFFFFFFFF, old >> 59
        return (mixed >> turn | mixed << (-turn & 31)) & 0xFFFFFFFF

    def randi(self) -> int:
        return self.draw()

    def shown_state(self) -> list[int]:
        return [i64(self.state)]

    def seed_behind(self) -> int | None:
        return i64((self.state - INCREMENT) * _INVERSE - INCREMENT)

    @classmethod
    def states_giving(cls, draw: int) -> list[range]:
        """Each of the 32 rotations fixes the top 37 bits."""
        found = []
        for turn in range(32):
            mixed = turn << 32 | (draw << turn | draw >> (32 - turn)) & 0xFFFFFFFF
            top = mixed ^ mixed >> 18 ^ mixed >> 36
            found.append(range(top << 27, top + 1 << 27))
        return found


class Godot3(PCG32):
    name = "godot3"
    title = "Godot 3.2 and later: RandomNumberGenerator"
    evidence = "the real engine, 3.2.3 and 3.6.2 on x86-64; arm64 differs in the last bits of randf_range"
    dice_formulas = ("randi_range(1, {n})",)

    def randf(self) -> float:
        exponent = self.draw()
        if exponent == 0:
            return 0.0
        return f32(self.draw() | 0x80000001) * (1 << exponent.bit_length()) / 2**64

    def randf_range(self, a: float, b: float) -> float:
        return f32(f32(self.randf() * f32(f32(b) - f32(a))) + f32(a))

    def randi_range(self, a: int, b: int) -> int:
        low, high = min(i32(a), i32(b)), max(i32(a), i32(b))
        if high - low == 2**32 - 1:
            raise NotEstablished("Over all 2**32 ints, randi_range divides by zero in Godot 3.")
        return low + self.draw() % (high - low + 1)


class GlobalFunctions(PCG32):
    evidence = "spot checks on the real engine, 3.6.2 and 4.6.3; no reference values"

    def randf(self) -> float:
        return f32(self.draw()) / 2**32

    def _double_range(self, a: float, b: float) -> float:
        exponent, high, low = self.draw(), self.draw(), self.draw()
        return float((high << 32) + low | 0x8000000000000001) * (1 << exponent.bit_length()) / 2**96 * (b - a) + a

    def shuffle(self, items: list[Any]) -> list[Any]:
        return self._shuffle(items, lambda count: self.draw() % count)


class Godot3Global(GlobalFunctions):
    name = "godot3-global"
    title = "Godot 3.2 and later: the global functions, after seed()"
    dice_formulas = ("randi() % {n} + 1", "int(rand_range(1, {n} + 1))")

    def rand_range(self, a: float, b: float) -> float:
        return self._double_range(a, b)
