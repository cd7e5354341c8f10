"""java.util.Random: a 48-bit linear congruential generator."""

import math
import sys
from typing import Annotated

from reroll.arithmetic import f32, float_bits, i32
from reroll.engines.arguments import int32, real, whole
from reroll.engines.calls.shuffling import Item, fisher_yates
from reroll.engines.calls.spare_gaussian import SpareGaussian
from reroll.engines.state import Words

MULTIPLIER = 0x5DEECE66D


class Java(SpareGaussian):
    name = "java"
    title = "java.util.Random, and Collections.shuffle"
    evidence = "the real runtime: OpenJDK 17"
    language = "java"
    has_more_seeds = True
    popularity = 4
    seeding_calls = ("setSeed",)
    single_precision = ("nextFloat",)
    dice_formulas = ("nextInt({n}) + 1", "int(nextDouble() * {n}) + 1")

    s: Annotated[int, Words(48)]

    def seed(self, n: int) -> None:
        self.s, self.saved_gaussian = (n ^ MULTIPLIER) % 2**48, None

    def draw(self) -> int:
        self.s = (self.s * MULTIPLIER + 11) % 2**48
        return self.s >> 16

    def _bits(self, count: int) -> int:
        """Draw the top `count` bits, as Java's `next` does."""
        return self.draw() >> (32 - count)

    def setSeed(self, seed: int) -> None:
        self.seed(whole(seed))

    def nextInt(self, bound: int | None = None, upper: int | None = None) -> int:
        """With two arguments, the first is the least result. That form is Java 17's, and has a method of its own."""
        if bound is None:
            return i32(self.draw())
        if upper is not None:
            return self._int_between(whole(bound), whole(upper))
        bound = whole(bound)
        if not 0 < bound < 2**31:
            raise ValueError("the bound must be a positive int")
        if (bound & (bound - 1)) == 0:  # A power of two takes the top bits, which are the better ones.
            return (bound * self._bits(31)) >> 31
        u = self._bits(31)
        while u >= 2**31 - 2**31 % bound:  # The last, incomplete run of values would be biased.
            u = self._bits(31)
        return u % bound

    def _int_between(self, low: int, high: int) -> int:
        """Draw from `low` to below `high`, as Java 17's RandomSupport.boundedNextInt does."""
        if not -(2**31) <= low < high < 2**31:
            raise ValueError("the bounds must be ints, with the lower one first")
        count, r = high - low, self.draw()
        if (count & (count - 1)) == 0:
            return low + r % count
        if count > 2**31:
            while not low <= i32(r) < high:
                r = self.draw()
            return i32(r)
        while r >> 1 >= 2**31 - 2**31 % count:
            r = self.draw()
        return low + (r >> 1) % count

    def nextLong(self, bound: int | None = None, upper: int | None = None) -> int:
        if bound is None:
            return self._long()
        if upper is None:
            return self._long_between(0, whole(bound))
        return self._long_between(whole(bound), whole(upper))

    def _long(self) -> int:
        high, low = self.draw(), self.draw()
        return (i32(high - (low >> 31)) << 32) + low  # Java adds the low half as a signed int

    def _long_between(self, low: int, high: int) -> int:
        """Draw from `low` to below `high`, as Java 17's RandomSupport.boundedNextLong does."""
        if not -(2**63) <= low < high < 2**63:
            raise ValueError("the bounds must be longs, with the lower one first")
        count, r = high - low, self._long()
        if (count & (count - 1)) == 0:
            return low + (r & (count - 1))
        if count > 2**63:
            while not low <= r < high:
                r = self._long()
            return r
        u = (r % 2**64) >> 1
        while u >= 2**63 - 2**63 % count:
            u = (self._long() % 2**64) >> 1
        return low + u % count

    def nextBytes(self, count: int) -> list[int]:
        """The bytes with which Java fills an array of that length."""
        count = int32(count)
        if count < 0:
            raise ValueError("the length must not be negative")
        words = [self.draw() for _ in range((count + 3) // 4)]
        return [((words[i // 4] >> (i % 4 * 8)) + 128) % 256 - 128 for i in range(count)]

    def nextBoolean(self) -> bool:
        return self._bits(1) == 1

    def nextFloat(self, bound: float | None = None, upper: float | None = None) -> float:
        unit = self._bits(24) / 2**24
        if bound is None:
            return unit
        if upper is None:
            return _float_between(unit, 0.0, f32(bound))
        return _float_between(unit, f32(bound), f32(upper))

    def nextDouble(self, bound: float | None = None, upper: float | None = None) -> float:
        unit = ((self._bits(26) << 27) + self._bits(27)) / 2**53
        if bound is None:
            return unit
        if upper is None:
            return _double_between(unit, 0.0, real(bound))
        return _double_between(unit, real(bound), real(upper))

    def random(self) -> float:
        """Math.random(), which is nextDouble on a generator of its own."""
        return self.nextDouble()

    def nextGaussian(self) -> float:
        saved, self.saved_gaussian = self.saved_gaussian, None
        if saved is not None:
            return saved
        a = b = q = 0.0  # Marsaglia's polar method: (a, b) is a point in the unit circle.
        while not 0 < q < 1:
            a, b = 2 * self.nextDouble() - 1, 2 * self.nextDouble() - 1
            q = a * a + b * b
        scale = math.sqrt(-2 * _strict_log(q) / q)
        self.saved_gaussian = b * scale
        return a * scale

    def shuffle(self, items: list[Item]) -> list[Item]:
        return fisher_yates(items, self.nextInt)

    def seed_behind(self) -> int | None:
        return ((self.s ^ MULTIPLIER) + 2**47) % 2**48 - 2**47


# A result that rounds up to its bound becomes the number just below it. Subtracting 0.6 to 1.25 units of the last place
# rounds to that number. If the bound is negative, Java 17 steps the wrong way, and this follows Java 25.


def _float_between(unit: float, low: float, high: float) -> float:
    width = f32(high - low)
    if not (width > 0 and width < 2.0**128):
        raise ValueError("the range must be finite and not empty")
    return min(f32(f32(unit * width) + low), f32(high - abs(high) * (5 / 2**26)))


def _double_between(unit: float, low: float, high: float) -> float:
    width = high - low
    if not (width > 0 and width <= sys.float_info.max):
        raise ValueError("the range must be finite and not empty")
    return min(unit * width + low, high - abs(high) * (5 / 2**55))


# The constants of fdlibm's e_log.c: log(2) in two parts, and the coefficients of its polynomial.
_LN2_HIGH, _LN2_LOW = float.fromhex("0x1.62e42feep-1"), float.fromhex("0x1.a39ef35793c76p-33")
_L1, _L2, _L3, _L4, _L5, _L6, _L7 = map(
    float.fromhex,
    """0x1.5555555555593p-1 0x1.999999997fa04p-2 0x1.2492494229359p-2 0x1.c71c51d8e78afp-3
    0x1.7466496cb03dep-3 0x1.39a09d078c69fp-3 0x1.2f112df3e5244p-3""".split(),
)


def _strict_log(q: float) -> float:
    """Return StrictMath.log of a normal number. The C library's differs in the last bit 3% of the time.

    This is fdlibm's method, with its letters: q is 2**k * (1 + f), and log(1 + f) is a series in t = f / (2 + f).
    `top` is the first 20 bits of the mantissa.
    """
    bits = float_bits(q)
    top, k, mantissa = (bits >> 32) & 0xFFFFF, (bits >> 52) - 1023, 1 + bits % 2**52 / 2**52
    if top >= 0x6A09C:  # The mantissa is above sqrt(2).
        k, mantissa = k + 1, mantissa / 2
    f = mantissa - 1
    t = f / (2 + f)
    z = t * t
    w = z * z
    rest = z * (_L1 + w * (_L3 + w * (_L5 + w * _L7))) + w * (_L2 + w * (_L4 + w * _L6))
    if top == 0 or top >= 0xFFFFE:  # f is within 2**-20 of 0.
        correction = f * f * (0.5 - 0.33333333333333333 * f) - k * _LN2_LOW
    elif 0x6147A <= top <= 0x6B851:  # f is far from 0, where fdlibm takes a more exact form.
        half_square = 0.5 * f * f
        correction = half_square - (t * (half_square + rest) + k * _LN2_LOW)
    else:
        correction = t * (f - rest) - k * _LN2_LOW
    return k * _LN2_HIGH - (correction - f)
