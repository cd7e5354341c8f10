"""Godot 4: RandomNumberGenerator and the global functions."""

import math
from collections.abc import Sequence

from reroll.arithmetic import f32, i64
from reroll.engines.arguments import c_uint64
from reroll.engines.calls.godot import GeneratorCalls, GlobalCalls, UnbiasedRange
from reroll.engines.calls.shuffling import Item
from reroll.engines.seedings.pcg import PCGSeeding


class Godot4(UnbiasedRange, GeneratorCalls, PCGSeeding):
    name = "godot4"
    title = "Godot 4: RandomNumberGenerator"
    evidence = "the real engine, 4.6.3 in single precision"
    popularity = 2
    refused = dict.fromkeys(
        ["randfn"], "its last bits come from the platform's cosine and logarithm in single precision"
    )

    def rand_weighted(self, weights: Sequence[float]) -> int:
        """An index into the weights, or -1 if none is positive."""
        if len(weights) == 0:
            return -1
        total = 0.0
        for weight in weights:
            total = f32(total + f32(weight))
        left, last = f32(self.randf() * total), -1
        for index, weight in enumerate(weights):
            left = f32(left - f32(weight))
            if left < 0:
                return index
            if f32(weight) > 0:
                last = index
        return last  # rounding left something over


class Godot4Global(UnbiasedRange, GlobalCalls, PCGSeeding):
    name = "godot4-global"
    title = "Godot 4: the global functions, after seed()"
    evidence = "spot checks on the real engine, 3.6.2 and 4.6.3; no reference values"
    popularity = 2
    dice_formulas = ("randi_range(1, {n})", "randi() % {n} + 1")

    def randf_range(self, a: float, b: float) -> float:
        return self._double_range(a, b)

    def randfn(self, mean: float, deviation: float) -> float:
        """As in the versions that keep the logarithm's argument above 0. Earlier ones may swap the two reals."""
        first = self._double_range(0.0, 1.0)
        radius = math.sqrt(-2.0 * math.log(first + 0.00001 if first < 0.00001 else first))
        return mean + deviation * (math.cos(math.tau * self._double_range(0.0, 1.0)) * radius)

    def rand_from_seed(self, seed: int) -> list[int]:
        """The first draw of that seed, and the seed. The global stream does not move."""
        other = PCGSeeding()
        other.seed(seed)
        return [other.draw(), i64(c_uint64(seed))]

    def pick_random(self, items: list[Item]) -> Item:
        return items[self.draw() % len(items)]
