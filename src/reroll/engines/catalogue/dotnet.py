"""System.Random with a seed, in .NET and Mono: Knuth's subtractive generator."""

from collections.abc import Sequence
from typing import Annotated

from reroll.arithmetic import i32, u32
from reroll.engines.base import Engine
from reroll.engines.state import Words

P = 2**31 - 1


class DotNet(Engine):
    name = "dotnet"
    title = "System.Random with a seed (.NET, Mono); from .NET 6 an unseeded one is another generator"
    evidence = "the real runtimes: .NET 10 and Mono 6.8"
    popularity = 3
    language = "csharp"
    seeds = range(2**31)  # a seed and its negative give the same stream
    seeding_cost = 80
    draw_bits = 31
    draw_max = P - 1
    dice_formulas = ("Next(1, {n} + 1)",)

    words: Annotated[Sequence[int], Words(32, 55, is_tuple=True)]  # the last 55 draws, oldest first

    def seed(self, n: int) -> None:
        table = [0] * 55
        table[54] = u = 161803398 - min(abs(i32(n)), P)
        v = 1
        for i in range(1, 55):
            table[21 * i % 55 - 1] = v
            u, v = v, _subtract(u, v)
        for _ in range(4):
            for i in range(24):  # in two parts, so that no index wraps round and compilers can use vectors
                table[i] = _subtract(table[i], table[i + 31])
            for i in range(24, 55):
                table[i] = _subtract(table[i], table[i - 24])
        self.words = tuple([u32(word) for word in table])

    def draw(self) -> int:
        r = i32(self.words[0] - self.words[21])
        r = (r + P if r < 0 else min(r, P - 1)) & 0x7FFFFFFF
        self.words = (*self.words[1:], r)
        return r

    def undraw(self) -> None:
        """Steps back once."""
        self.words = ((self.words[54] + i32(self.words[20])) % P, *self.words[:54])

    def NextDouble(self) -> float:
        return self.draw() * (1.0 / P)

    def Next(self, a: int | None = None, b: int | None = None) -> int:
        if a is None:
            return self.draw()
        low, high = (0, a) if b is None else (a, b)
        if high < low:
            raise ValueError("the upper bound is below the lower one")
        if high - low <= P:
            return low + int(self.NextDouble() * (high - low))
        x = self.draw()
        x = x if self.draw() % 2 else -x
        return low + int((x + P - 1) / (2 * P - 1) * (high - low))


def _subtract(a: int, b: int) -> int:
    difference = i32(a - b)  # large seeds do overflow here
    return i32(difference + P) if difference < 0 else difference
