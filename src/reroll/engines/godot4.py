"""Godot 4. It differs from Godot 3 in randi_range, which has no modulo bias."""

from typing import Any

from reroll.arithmetic import i32
from reroll.engines.godot3 import PCG32, GlobalFunctions, Godot3


def _unbiased(rng: PCG32, a: int, b: int) -> int:
    a, b = i32(a), i32(b)
    if a == b:
        return a
    count = abs(a - b) + 1
    r = rng.draw()
    while r < 2**32 % count:
        r = rng.draw()
    return min(a, b) + r % count


class Godot4(Godot3):
    name = "godot4"
    title = "Godot 4: RandomNumberGenerator"
    evidence = "the real engine, 4.6.3 in single precision"
    language = "gdscript"

    def randi_range(self, a: int, b: int) -> int:
        return _unbiased(self, a, b)


class Godot4Global(GlobalFunctions):
    name = "godot4-global"
    title = "Godot 4: the global functions, after seed()"
    language = "gdscript"
    dice_formulas = ("randi_range(1, {n})", "randi() % {n} + 1")

    def randi_range(self, a: int, b: int) -> int:
        return _unbiased(self, a, b)

    def randf_range(self, a: float, b: float) -> float:
        return self._double_range(a, b)

    def pick_random(self, items: list[Any]) -> Any:
        return items[self.draw() % len(items)]
