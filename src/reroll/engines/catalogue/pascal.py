"""Random in Delphi and in Free Pascal, which make the same calls of different generators."""

from reroll.engines.arguments import int32, whole
from reroll.engines.base import Engine
from reroll.engines.cores.delphi import DelphiStep
from reroll.engines.seedings.genrand import GenrandSeeding


class _PascalCalls(Engine):
    language = "pascal"
    dice_formulas = ("Random({n}) + 1",)
    refused = dict.fromkeys(("Randomize",), "it reads the clock. Give RandSeed as the seed")

    def Random(self, count: int | None = None) -> float:
        return self.draw() / 2**32 if count is None else self._below(int32(count))

    def _below(self, count: int) -> int:
        if not 0 <= count < 2**31:
            raise ValueError("the count must be from 0 to 2**31 - 1")
        return (self.draw() * count) >> 32


class Delphi(_PascalCalls, DelphiStep):
    name = "delphi"
    title = "Delphi: Random; the seed is RandSeed"
    evidence = "published values for Random; the manual for RandomRange"
    popularity = 0.5

    def seed(self, n: int) -> None:
        self.s = whole(n) & 0xFFFFFFFF

    def RandomRange(self, a: int, b: int) -> int:
        """The result is below the greater bound."""
        a, b = int32(a), int32(b)
        return min(a, b) + self._below(abs(a - b))

    def shown_state(self) -> list[int]:
        return [self.s]


class FreePascal(_PascalCalls, GenrandSeeding):
    name = "free-pascal"
    title = "Free Pascal 3.2 and Lazarus: Random, of a 32-bit count; the seed is RandSeed"
    evidence = "the real runtime: 3.2.2"
    popularity = 0.1
    refused = _PascalCalls.refused | {"RandomRange": "it takes one draw or two, depending on the processor"}
