"""Godot's RandomNumberGenerator and its global functions. Versions 3 and 4 differ in randi_range."""

from typing import ClassVar

from reroll.arithmetic import f32, i64
from reroll.engines.arguments import c_int, real
from reroll.engines.base import Engine
from reroll.engines.calls.shuffling import Item, fisher_yates


class GodotCalls(Engine):
    language = "gdscript"
    dice_formulas: ClassVar[tuple[str, ...]] = ("randi_range(1, {n})",)

    def randi(self) -> int:
        return self.draw()

    def hash(self, text: str) -> int:
        """GDScript's hash of a String, with which games turn text into a seed. It draws nothing."""
        if not isinstance(text, str):
            raise TypeError("only the hash of a text is known")
        value = 5381  # This is Bernstein's hash, djb2.
        for character in text:
            value = (value * 33 + ord(character)) & 0xFFFFFFFF
        return value

    def shown_state(self) -> list[int]:
        return [i64(self.packed)]


class GeneratorCalls(GodotCalls):
    """The methods of the class RandomNumberGenerator."""

    seeding_calls = ("seed", "set_seed")

    def set_seed(self, seed: int) -> None:
        self.seed(seed)

    def randf(self) -> float:
        # The first draw's leading zeros give the power of two, and the second gives the digits, with both ends set.
        exponent = self.draw()
        if exponent == 0:
            return 0.0
        return f32(self.draw() | 0x80000001) * (1 << exponent.bit_length()) / 2**64

    def randf_range(self, a: float, b: float) -> float:
        return f32(f32(self.randf() * f32(f32(b) - f32(a))) + f32(a))


class GlobalCalls(GodotCalls):
    """The global functions."""

    def randf(self) -> float:
        return f32(self.draw()) / 2**32

    def _double_range(self, a: float, b: float) -> float:
        """Draw a double from a to b. It is made as RandomNumberGenerator.randf is, with two draws for the digits."""
        exponent, high, low = self.draw(), self.draw(), self.draw()
        unit = float(((high << 32) + low) | 0x8000000000000001) * (1 << exponent.bit_length()) / 2**96
        return unit * (real(b) - real(a)) + a

    def shuffle(self, items: list[Item]) -> list[Item]:
        return fisher_yates(items, lambda count: self.draw() % count)


class UnbiasedRange(GodotCalls):
    """Godot 4's randi_range, which draws again where a remainder would be biased."""

    def randi_range(self, a: int, b: int) -> int:
        a, b = c_int(a), c_int(b)
        if a == b:
            return a
        count = abs(a - b) + 1
        r = self.draw()
        while r < 2**32 % count:
            r = self.draw()
        return min(a, b) + r % count
