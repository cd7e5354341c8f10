"""A uniform real that has no value yet. A comparison splits its interval, and the path goes on with one part.

So `rng.random() < 0.3` is a choice between [0, 0.3) and [0.3, 1), with those chances. Adding and scaling keep a real a
linear function of its draw. Anything that needs its value gives up, and the function is then sampled.
"""

from __future__ import annotations

import math
from numbers import Real as AnyReal
from typing import NoReturn

from reroll.odds.ideal.paths import NeedsSampling, Paths

# A cut this near to an interval's end, for its size, is that end. 0.1 + 0.2 and 0.3 must leave no sliver between them.
ROUNDING = 4e-15


class Interval:
    """Where one draw is known to lie. All the reals that are computed from that draw share it."""

    __slots__ = ("high", "low", "paths")

    def __init__(self, paths: Paths) -> None:
        self.paths, self.low, self.high = paths, 0.0, 1.0

    def is_below(self, cut: float) -> bool:
        """Choose on which side of the cut the draw lies, unless that is known, and narrow the interval to that side."""
        low, high = self.low, self.high
        if cut <= low + low * ROUNDING:
            return False
        if cut >= high - high * ROUNDING:
            return True
        if self.paths.choose(2, ((cut - low) / (high - low), (high - cut) / (high - low))):
            self.low = cut
            return False
        self.high = cut
        return True


class Real:
    """`offset + scale * draw`, where the scale is not 0."""

    __slots__ = ("_draw", "_offset", "_scale")

    def __init__(self, draw: Interval, scale: float = 1.0, offset: float = 0.0) -> None:
        self._draw, self._scale, self._offset = draw, scale, offset

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # so that `isinstance(x, float)` holds
        return float

    def needs_a_value(self, *arguments: object, **keywords: object) -> NoReturn:
        self._draw.paths.interrupt(NeedsSampling("it needs the value of a random real, and does not only compare it"))

    def _line_of(self, other: object) -> tuple[float, float]:
        """The scale and offset of a number, or of a real from the same draw."""
        if type(other) is Real and other._draw is self._draw:
            return other._scale, other._offset
        return 0.0, self._number(other)

    def _number(self, other: object) -> float:
        """Return a finite number as a float.

        Anything else, such as a real from another draw, needs this one's value.
        """
        if type(other) is Real or not isinstance(other, int | float | AnyReal) or not math.isfinite(other):
            self.needs_a_value()
        return float(other)

    def _with(self, scale: float, offset: float) -> Real | float:
        return Real(self._draw, scale, offset) if scale else offset

    def __add__(self, other: Real | float) -> Real | float:
        scale, offset = self._line_of(other)
        return self._with(self._scale + scale, self._offset + offset)

    def __sub__(self, other: Real | float) -> Real | float:
        scale, offset = self._line_of(other)
        return self._with(self._scale - scale, self._offset - offset)

    def __rsub__(self, other: Real | float) -> Real | float:
        return -self + other

    def __mul__(self, other: Real | float) -> Real | float:
        factor = self._number(other)
        return self._with(self._scale * factor, self._offset * factor)

    def __truediv__(self, other: Real | float) -> Real | float:
        divisor = self._number(other)
        return self._with(self._scale / divisor, self._offset / divisor)

    def __floordiv__(self, other: Real | float) -> float:
        return float(math.floor(self / other))

    def __mod__(self, other: Real | float) -> Real | float:
        return self - self // other * other

    def __neg__(self) -> Real | float:
        return self * -1

    def __pos__(self) -> Real:
        return self

    def __abs__(self) -> Real | float:
        return -self if self < 0 else self

    __radd__, __rmul__ = __add__, __mul__

    # It equals any one number with a chance of 0, so `<` and `<=` differ only for two reals of the same draw.

    def __lt__(self, other: Real | float) -> bool:
        if type(other) is not float and type(other) is not int:
            return bool(self - other < 0)
        if other != other:  # NaN
            return False
        return self._draw.is_below((other - self._offset) / self._scale) == (self._scale > 0)

    def __le__(self, other: Real | float) -> bool:
        return bool(self < other or self == other)

    def __gt__(self, other: Real | float) -> bool:
        return other == other and not self <= other  # The first test is false for NaN.

    def __ge__(self, other: Real | float) -> bool:
        return other == other and not self < other

    def __eq__(self, other: object) -> bool:
        return type(other) is Real and self._draw is other._draw and self._line_of(self) == self._line_of(other)

    def __bool__(self) -> bool:
        return True

    def __floor__(self) -> int:
        """Choose the floor by bisection, with one comparison at each step."""
        ends = sorted(self._offset + self._scale * end for end in (self._draw.low, self._draw.high))
        least, greatest = math.floor(ends[0]), math.floor(ends[1])
        while least < greatest:
            middle = (least + greatest + 1) // 2
            if self < middle:
                greatest = middle - 1
            else:
                least = middle
        return least

    def __ceil__(self) -> int:
        return math.floor(self) + 1  # It is whole with a chance of 0.

    def __trunc__(self) -> int:
        floor = math.floor(self)
        return floor if floor >= 0 else floor + 1

    __int__ = __trunc__

    def __round__(self, digits: int | None = None) -> float:
        if digits is None:
            return math.floor(self + 0.5)
        return round(math.floor(self * 10.0**digits + 0.5) / 10.0**digits, digits)

    __float__ = __hash__ = __repr__ = __format__ = __reduce_ex__ = needs_a_value
    __pow__ = __rpow__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __divmod__ = __rdivmod__ = needs_a_value

    def __getattr__(self, name: str) -> NoReturn:
        if hasattr(float, name) or name.startswith("__array"):  # NumPy asks for those
            self.needs_a_value()
        raise AttributeError(f"'float' object has no attribute '{name}'")
