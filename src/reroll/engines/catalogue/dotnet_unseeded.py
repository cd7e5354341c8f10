"""System.Random without a seed, and Random.Shared, in 64-bit .NET 6 and later: xoshiro256**.

The system gives it its state. So that it can be rolled from a seed all the same, Reroll seeds it by SplitMix64.
"""

from reroll.engines.arguments import whole
from reroll.engines.cores.xoshiro import Xoshiro256StarStarCore
from reroll.engines.seedings.splitmix import Xoshiro256Seeding


class _Unseeded(Xoshiro256Seeding, Xoshiro256StarStarCore):
    """The calls that all versions share. The versions differ in how they draw below a bound."""

    language = "csharp"
    is_seeded_by_games = False
    single_precision = ("NextSingle",)
    dice_formulas = ("Next(1, {n} + 1)",)

    def _int_below(self, count: int) -> int:
        raise NotImplementedError

    def _long_below(self, count: int) -> int:
        raise NotImplementedError

    def _top_bits_below(self, count: int) -> int:
        """Draw below `count`, by taking just enough top bits and drawing again if the number is too large."""
        if count <= 1:
            return 0
        shift = 64 - (count - 1).bit_length()
        r = self.draw() >> shift
        while r >= count:
            r = self.draw() >> shift
        return min(r, count - 1)  # The `min` changes nothing, but tells the compiler the range.

    def Next(self, a: int | None = None, b: int | None = None) -> int:
        if a is None:
            return self._top_bits_below(2**31 - 1)
        low, high = (0, whole(a)) if b is None else (whole(a), whole(b))
        if not -(2**31) <= low <= high < 2**31:
            raise ValueError("the bounds must be ints, with the lower one first")
        return low + self._int_below(max(high - low, 0))  # The `max` changes nothing, but tells the compiler the range.

    def NextInt64(self, a: int | None = None, b: int | None = None) -> int:
        if a is None:
            r = self.draw() >> 1
            while r == 2**63 - 1:
                r = self.draw() >> 1
            return r
        low, high = (0, whole(a)) if b is None else (whole(a), whole(b))
        if not -(2**63) <= low <= high <= 2**63 - 1:
            raise ValueError("the bounds must be longs, with the lower one first")
        return low + self._long_below(high - low)

    def NextDouble(self) -> float:
        return (self.draw() >> 11) / 2**53

    def NextSingle(self) -> float:
        return (self.draw() >> 40) / 2**24


class DotNetUnseeded(_Unseeded):
    name = "dotnet-unseeded"
    title = "System.Random without a seed, in .NET 8 and later"
    evidence = "the vendor's source (dotnet/runtime)"
    popularity = 2

    def _int_below(self, count: int) -> int:
        """Draw below `count` by Lemire's method: the high half of a product, unless its low half is biased."""
        product = (self.draw() >> 32) * count
        while product % 2**32 < 2**32 % max(count, 1):
            product = (self.draw() >> 32) * count
        return product >> 32

    def _long_below(self, count: int) -> int:
        product = self.draw() * count
        while product % 2**64 < 2**64 % max(count, 1):
            product = self.draw() * count
        return product >> 64


class DotNet6Unseeded(_Unseeded):
    name = "dotnet6-unseeded"
    title = "System.Random without a seed, in .NET 6 and 7"
    evidence = "the vendor's source (dotnet/runtime)"

    def _int_below(self, count: int) -> int:
        return self._top_bits_below(count)

    def _long_below(self, count: int) -> int:
        return self._top_bits_below(count)
