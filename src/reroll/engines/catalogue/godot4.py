"""Godot 4: RandomNumberGenerator and the global functions."""

from typing import Any

from reroll.engines.calls.godot import GeneratorCalls, GlobalCalls, UnbiasedRange
from reroll.engines.seedings.pcg import PCGSeeding


class Godot4(UnbiasedRange, GeneratorCalls, PCGSeeding):
    name = "godot4"
    title = "Godot 4: RandomNumberGenerator"
    evidence = "the real engine, 4.6.3 in single precision"
    popularity = 2


class Godot4Global(UnbiasedRange, GlobalCalls, PCGSeeding):
    name = "godot4-global"
    title = "Godot 4: the global functions, after seed()"
    evidence = "spot checks on the real engine, 3.6.2 and 4.6.3; no reference values"
    popularity = 2
    dice_formulas = ("randi_range(1, {n})", "randi() % {n} + 1")

    def randf_range(self, a: float, b: float) -> float:
        return self._double_range(a, b)

    def pick_random(self, items: list[Any]) -> Any:
        return items[self.draw() % len(items)]
