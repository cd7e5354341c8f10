"""The calls of GameMaker's native runners since Studio 1.4."""

from typing import ClassVar

from reroll.engines.arguments import cut, int64
from reroll.engines.calls.gml import GMLCalls


class StudioCalls(GMLCalls):
    dice_formulas: ClassVar[tuple[str, ...]] = (*GMLCalls.dice_formulas, "choose({faces})")

    def _below(self, count: int) -> int:
        """Draw a whole number below `count`, as the remainder of 63 bits from two draws."""
        low = self.draw()
        return (low + ((self.draw() & 0x7FFFFFFF) << 32)) % count

    def _bound(self, number: float) -> int:
        """Convert an argument of irandom or irandom_range to an integer of 64 bits."""
        if isinstance(number, int) and -(2**63) <= number < 2**63:  # This is the usual case, and is kept quick.
            return number
        return int64(self._cut(number))

    def _cut(self, number: float) -> int:
        """Round a fractional bound. An engine whose rounding is not known overrides this."""
        return cut(number)

    def irandom(self, n: float) -> int:
        n = self._bound(n)
        value = self._below(abs(n) + 1)
        return -value if n < 0 else value

    def irandom_range(self, a: float, b: float) -> int:
        a, b = self._bound(a), self._bound(b)
        return (a if a < b else b) + self._below(abs(b - a) + 1)

    def random_use_old_version(self, old: bool) -> None:
        """This has no effect: it changes a bit of the step's mask that is never used."""
