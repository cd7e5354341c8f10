"""Unreal's FRandomStream."""

from typing import ClassVar

from reroll.arithmetic import f32
from reroll.engines.arguments import c_int, real
from reroll.engines.base import Engine
from reroll.engines.state import U32


class Unreal(Engine):
    name = "unreal"
    title = "Unreal 5: FRandomStream"
    evidence = "reimplementations, and a public copy of the vendor's header for FRandRange"
    popularity = 3
    language = "unreal"
    seeding_calls = ("Initialize", "SetRandomStreamSeed")
    single_precision: ClassVar[tuple[str, ...]] = (
        "FRand",
        "GetFraction",
        "RandomFloatFromStream",
        "RandomFloatInRangeFromStream",
    )
    refused = dict.fromkeys(
        ["VRand", "GetUnitVector", "VRandCone", "RandomUnitVectorFromStream"],
        "nobody has shown how each version and processor rounds the vector's length",
    )
    dice_formulas = ("RandRange(1, {n})",)

    s: U32

    def seed(self, n: int) -> None:
        self.s = n & 0xFFFFFFFF

    def draw(self) -> int:
        self.s = (self.s * 196314165 + 907633515) & 0xFFFFFFFF
        return self.s

    def Initialize(self, seed: int) -> None:
        self.seed(c_int(seed))

    def GetFraction(self) -> float:
        return (self.draw() >> 9) / 2**23

    def FRand(self) -> float:
        return self.GetFraction()

    def GetUnsignedInt(self) -> int:
        return self.draw()

    def RandHelper(self, count: int) -> int:
        count = c_int(count)
        return int(f32(self.FRand() * f32(count))) if count > 0 else 0

    def RandRange(self, a: int, b: int) -> int:
        """The count is an int too, so a range of 2**31 values or more gives its lower bound, with no draw."""
        a, b = c_int(a), c_int(b)
        return c_int(a + self.RandHelper(b - a + 1))

    def FRandRange(self, a: float, b: float) -> float:
        return a + (real(b) - real(a)) * self.FRand()

    def _single_range(self, a: float, b: float) -> float:
        """Draw a real from a to b, with each step rounded to a 32-bit float."""
        return f32(f32(a) + f32(f32(f32(b) - f32(a)) * self.FRand()))

    # Blueprint's nodes, without their argument for the stream.

    def SetRandomStreamSeed(self, seed: int) -> None:
        self.seed(c_int(seed))

    def RandomIntegerFromStream(self, count: int) -> int:
        return self.RandHelper(count)

    def RandomIntegerInRangeFromStream(self, a: int, b: int) -> int:
        return self.RandRange(a, b)

    def RandomBoolFromStream(self) -> bool:
        return self.RandRange(0, 1) == 1

    def RandomBoolWithWeightFromStream(self, weight: float) -> bool:
        if f32(weight) <= 0:
            return False  # without a draw
        return f32(weight) >= self.FRand()

    def RandomFloatFromStream(self) -> float:
        return self.FRand()

    def RandomFloatInRangeFromStream(self, a: float, b: float) -> float:
        return self._single_range(a, b)


class Unreal4(Unreal):
    name = "unreal4"
    title = "Late Unreal 4: FRandomStream; earlier versions take the low bits"
    evidence = "reimplementations only, and the weakest here"
    popularity = 2
    single_precision = (*Unreal.single_precision, "FRandRange")

    def FRandRange(self, a: float, b: float) -> float:
        return self._single_range(a, b)
