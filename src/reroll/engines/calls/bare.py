"""The calls that games usually write around a generator that comes with none of its own."""

from typing import ClassVar

from reroll.engines.base import Engine


class BareCalls(Engine):
    dice_formulas: ClassVar[tuple[str, ...]] = ("draw() % {n} + 1", "int(random() * {n}) + 1")

    def random(self) -> float:
        """A real in [0, 1), from the top 53 bits of a draw, or from all of a narrower one."""
        if self.draw_bits > 53:
            return (self.draw() >> (self.draw_bits - 53)) / 2**53
        return self.draw() / (1 << self.draw_bits)
