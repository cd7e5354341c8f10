"""System.Random with a seed, in .NET and Mono: Knuth's subtractive generator.

Each draw is the difference of those 55 and 34 draws before it, modulo P. The seeding's numbers are .NET's: it starts
from 161803398 (the digits of the golden ratio), fills the table in steps of 21, and then mixes it four times, taking
from each entry the one 31 places on.

Compiled code does not run `seed` and `draw`, but a closed form that `analysis.closed_form` reads off them. That
module relies on `seed` doing its subtractions through `_subtract`, in this order.
"""

from collections.abc import Sequence
from typing import Annotated

from reroll.arithmetic import f32, i32, u32
from reroll.engines.analysis.closed_form import add_closed_form
from reroll.engines.arguments import int32, whole
from reroll.engines.base import Engine
from reroll.engines.calls.shuffling import Item
from reroll.engines.state import Words

P = 2**31 - 1  # The modulus, which .NET calls MBIG.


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
    single_precision = ("NextSingle",)
    dice_formulas = ("Next(1, {n} + 1)",)

    words: Annotated[Sequence[int], Words(32, 55, is_tuple=True)]  # the last 55 draws, oldest first

    def seed(self, n: int) -> None:
        table = [0] * 55
        table[54] = u = 161803398 - _magnitude(whole(n))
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
        # .NET turns a result of P into P - 1. The mask only tells the compiler the range.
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
        low, high = (0, whole(a)) if b is None else (whole(a), whole(b))
        if not -(2**31) <= low <= high < 2**31:
            raise ValueError("the bounds must be ints, with the lower one first")
        if high - low <= P:
            return low + int(self.NextDouble() * (high - low))
        # The range is wider than one draw, so a second draw gives the first a sign (GetSampleForLargeRange).
        x = self.draw()
        x = x if self.draw() % 2 else -x
        return low + int((x + P - 1) / (2 * P - 1) * (high - low))

    def NextSingle(self) -> float:
        value = f32(self.NextDouble())
        while value == 1:
            value = f32(self.NextDouble())
        return value

    def NextInt64(self, a: int | None = None, b: int | None = None) -> int:
        if a is None:
            return self._long_below(2**63 - 1)
        low, high = (0, whole(a)) if b is None else (whole(a), whole(b))
        if not -(2**63) <= low <= high < 2**63:
            raise ValueError("the bounds must be longs, with the lower one first")
        return low if high - low <= 1 else low + self._long_below(high - low)

    def _long_below(self, count: int) -> int:
        """Draw below `count`, by taking just enough top bits of a word and drawing again if the number is too large."""
        spare_bits = 64 - (count - 1).bit_length()
        r = self._word() >> spare_bits
        while r >= count:
            r = self._word() >> spare_bits
        return r

    def _word(self) -> int:
        """Draw 64 bits, in three parts."""
        low, middle, high = self.Next(2**22), self.Next(2**22), self.Next(2**20)
        return low | (middle << 22) | (high << 44)

    def NextBytes(self, count: int) -> list[int]:
        """The bytes with which .NET fills an array of that length."""
        count = int32(count)
        if count < 0:
            raise ValueError("the length must not be negative")
        return [self.draw() & 0xFF for _ in range(count)]

    def Shuffle(self, items: list[Item]) -> list[Item]:
        for i in range(len(items) - 1):
            j = self.Next(i, len(items))
            items[i], items[j] = items[j], items[i]
        return items

    def GetItems(self, choices: Sequence[Item], length: int) -> list[Item]:
        length = int32(length)
        if len(choices) == 0 or length < 0:
            raise ValueError("there must be choices, and the length must not be negative")
        return [choices[self.Next(len(choices))] for _ in range(length)]


def _subtract(a: int, b: int) -> int:
    """Return a - b modulo P, in .NET's arithmetic of 32 bits."""
    difference = i32(a - b)  # large seeds do overflow here
    return i32(difference + P) if difference < 0 else difference


def _magnitude(seed: int) -> int:
    """Return the seed's absolute value as .NET takes it, with -2**31 becoming P."""
    return min(abs(i32(seed)), P)


add_closed_form(DotNet, lambda seed: _magnitude(whole(seed)))
