"""The distributions of C++. The standard leaves their algorithms open, so each library has calls of its own.

They are those of libstdc++ 12, libc++ 14 and Visual Studio 2022 17.14, unless a name gives another year. Each makes
the same draws and roundings as the library's source, so its arithmetic cannot be rearranged.
"""

from collections.abc import Callable
from typing import ClassVar

from reroll.arithmetic import f32
from reroll.engines.arguments import count_between, cut, real
from reroll.engines.base import Engine
from reroll.engines.calls.shuffling import Item


class CppCalls(Engine):
    """These calls suit a generator whose draws have 32 or 64 whole bits, or the range of minstd_rand."""

    single_precision = ("uniform_float_libstdcxx", "uniform_float_libcxx", "uniform_float_msvc")
    dice_formulas: ClassVar[tuple[str, ...]] = (
        "uniform_int_libstdcxx(1, {n})",
        "uniform_int_msvc(1, {n})",
        "uniform_int_libcxx(1, {n})",
        "uniform_int_msvc2019(1, {n})",
    )

    _span: ClassVar[int]  # The number of different draws.
    _bits: ClassVar[int]  # The number of whole bits in a draw: log2 of `_span`, rounded down.

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        least, greatest = cls.draw_range()
        cls._span = greatest - least + 1
        cls._bits = cls._span.bit_length() - 1

    def _offset(self) -> int:
        """Draw, and count from the least possible draw, so that the result is below `_span`."""
        return self.draw() - self.draw_min

    def _offset_below(self, limit: int) -> int:
        """Draw again and again, until an offset is below the limit."""
        r = self._offset()
        while r >= limit:
            r = self._offset()
        return min(r, limit - 1)  # The `min` changes nothing, but tells the compiler the range.

    def _low_bits(self, width: int) -> int:
        """Draw `width` uniform bits. If the span is no power of two, the uneven top of it is drawn again."""
        if self._span == 1 << self._bits:
            return self._offset() & ((1 << width) - 1)
        return self._offset_below(self._span >> width << width) & ((1 << width) - 1)

    def _fraction(self) -> float:
        """The generate_canonical<double> of C++11, which can round up to 1."""
        if self._bits == 64:
            return float(self._offset()) / float(self._span)
        low, high = float(self._offset()), float(self._offset())
        return (low + high * float(self._span)) / (float(self._span) * float(self._span))

    def _single_fraction(self) -> float:
        """The generate_canonical<float> of C++11, which can round up to 1."""
        r = self._offset()
        if r >= 2**53:  # rounding to a double first could round twice, so one bit stands for the 11 lowest
            r = (r >> 11 << 11) | (2048 if r % 2048 else 0)
        return f32(f32(float(r)) / f32(float(self._span)))

    # GCC's libstdc++. It replaces a fraction of 1 by the nearest number below 1.

    def _libstdcxx_below(self, count: int) -> int:
        """Draw below `count`: by Lemire's method from whole bits, and else by division, from two draws if need be."""
        if self._span == 1 << self._bits:
            product = self._offset() * count
            # The result is the product's high part. Dropping `span % count` low parts leaves each result equally
            # likely.
            while product % self._span < self._span % count:
                product = self._offset() * count
            return product >> self._bits
        if count <= self._span:
            return self._libstdcxx_scaled(count)
        r = count
        while r >= count:
            high = self._libstdcxx_scaled((count - 1) // self._span + 1)
            r = high * self._span + self._offset()
        return r

    def _libstdcxx_scaled(self, count: int) -> int:
        """Draw below a count that one draw can cover, by cutting the span into equal parts."""
        scale = max((self._span - 1) // count, 1)
        return self._offset_below(scale * count) // scale

    def uniform_int_libstdcxx(self, a: int, b: int) -> int:
        return cut(a) + self._libstdcxx_below(_count(a, b))

    def uniform_real_libstdcxx(self, a: float = 0.0, b: float = 1.0) -> float:
        return min(self._fraction(), 1 - 2**-53) * (real(b) - real(a)) + a

    def uniform_float_libstdcxx(self, a: float = 0.0, b: float = 1.0) -> float:
        return _between_floats(min(self._single_fraction(), 1 - 2**-24), a, b)

    def bernoulli_libstdcxx(self, p: float = 0.5) -> bool:
        return min(self._fraction(), 1 - 2**-53) < p

    def shuffle_libstdcxx(self, items: list[Item]) -> list[Item]:
        size = len(items)
        # The library takes two places from one number only if a draw can cover all pairs of places.
        if size < 2 or size * size >= self._span:
            return _shuffle_upward(items, self._libstdcxx_below)
        if size % 2 == 0:
            # Items 1 to size - 1 need places. If their number is odd, the first goes alone.
            _swap(items, 1, self._libstdcxx_below(2))
        for i in range(2 - size % 2, size, 2):  # One number gives the places of two items.
            both = self._libstdcxx_below((i + 1) * (i + 2))
            _swap(items, i, both // (i + 2))
            _swap(items, i + 1, both % (i + 2))
        return items

    # Clang's libc++.

    def _libcxx_bits(self, width: int) -> int:
        """Draw `width` uniform bits, in two halves if one draw has too few."""
        if width <= self._bits:
            return self._low_bits(width)
        high = self._low_bits(width // 2)
        return (high << (width - width // 2)) + self._low_bits(width - width // 2)

    def _libcxx_below(self, count: int) -> int:
        """Draw below `count`, by taking just enough bits and drawing again if the number is too large."""
        if count == 1:
            return 0
        width = (count - 1).bit_length()
        r = self._libcxx_bits(width)
        while r >= count:
            r = self._libcxx_bits(width)
        return min(r, count - 1)  # The `min` changes nothing, but tells the compiler the range.

    def uniform_int_libcxx(self, a: int, b: int) -> int:
        a, count = cut(a), _count(a, b)
        r = self._libcxx_below(count)
        return a + ((r - a) % 2**32 if count == 2**32 else r)  # for the type's whole range, it only casts the bits

    def uniform_real_libcxx(self, a: float = 0.0, b: float = 1.0) -> float:
        return self._fraction() * (real(b) - real(a)) + a

    def uniform_float_libcxx(self, a: float = 0.0, b: float = 1.0) -> float:
        return _between_floats(self._single_fraction(), a, b)

    def bernoulli_libcxx(self, p: float = 0.5) -> bool:
        return self._fraction() < p

    def shuffle_libcxx(self, items: list[Item]) -> list[Item]:
        for i in range(len(items) - 1):
            _swap(items, i, i + self._libcxx_below(len(items) - i))
        return items

    # Microsoft's library.

    def _msvc_width(self, count: int) -> int:
        """Return how many bits the library takes for a number below `count`."""
        return self._bits if self._bits >= 32 or count <= 1 << self._bits else 32

    def _msvc_bits(self, width: int) -> int:
        """Draw a number of the width that `_msvc_width` gave."""
        r = self._low_bits(self._bits)
        if width > self._bits:
            r = ((r << self._bits) + self._low_bits(self._bits)) % 2**32
        return r

    def _msvc_product(self, count: int) -> int:
        """Draw below `count` by Lemire's method: the high part of a product, with the biased low parts drawn again."""
        width = self._msvc_width(count)
        if count == 2**32:
            return self._msvc_bits(width) % 2**32
        product = self._msvc_bits(width) * count
        while product & ((1 << width) - 1) < (1 << width) % count:
            product = self._msvc_bits(width) * count
        return product >> width

    def _msvc_remainder(self, count: int) -> int:
        """Draw below `count` as a remainder, with the incomplete last run of values drawn again."""
        if count == 1:
            return 0
        width = self._msvc_width(count)
        r = self._msvc_bits(width)
        while r >= (1 << width) - (1 << width) % count:
            r = self._msvc_bits(width)
        return r % count

    def _msvc_fraction(self) -> float:
        """The generate_canonical<double> of C++26, which never reaches 1."""
        if self._bits == 64:
            return (self._offset() >> 11) / 2**53
        # Two draws make a number below span ** 2. Each of the 2 ** 53 results gets `scale` of those, and the rest are
        # drawn again.
        scale = (self._span * self._span) >> 53
        r = self._two_offsets()
        while r >= scale << 53:
            r = self._two_offsets()
        return float(r // scale) / 2**53

    def _msvc_single_fraction(self) -> float:
        """The generate_canonical<float> of C++26, which never reaches 1."""
        scale = self._span >> 24
        return self._offset_below(scale << 24) // scale / 2**24

    def _two_offsets(self) -> int:
        low = self._offset()
        return low + self._offset() * self._span

    def uniform_int_msvc(self, a: int, b: int) -> int:
        return cut(a) + self._msvc_product(_count(a, b))

    def uniform_int_msvc2019(self, a: int, b: int) -> int:
        """As it was before Visual Studio 2022 17.5."""
        return cut(a) + self._msvc_remainder(_count(a, b))

    def uniform_real_msvc(self, a: float = 0.0, b: float = 1.0) -> float:
        return self._msvc_fraction() * (real(b) - real(a)) + a

    def uniform_float_msvc(self, a: float = 0.0, b: float = 1.0) -> float:
        return _between_floats(self._msvc_single_fraction(), a, b)

    def bernoulli_msvc(self, p: float = 0.5) -> bool:
        return self._msvc_fraction() < p

    def shuffle_msvc(self, items: list[Item]) -> list[Item]:
        return _shuffle_upward(items, self._msvc_remainder)

    def shuffle_msvc2026(self, items: list[Item]) -> list[Item]:
        """As it is from the build tools 14.51 on."""
        return _shuffle_upward(items, self._msvc_product)


def _count(a: int, b: int) -> int:
    """Return how many values there are from a to b, both included."""
    count = count_between(cut(a), cut(b), 32)
    return min(max(count, 1), 2**32)  # The bounds change nothing, but tell the compiler the range.


def _between_floats(fraction: float, a: float, b: float) -> float:
    """Scale a fraction to the range from a to b, with each step rounded to a 32-bit float."""
    return f32(f32(fraction * f32(f32(b) - f32(a))) + f32(a))


def _swap(items: list[Item], i: int, j: int) -> None:
    items[i], items[j] = items[j], items[i]


def _shuffle_upward(items: list[Item], below: Callable[[int], int]) -> list[Item]:
    """Shuffle in place, from the second item up. `below(n)` draws an index under n."""
    for i in range(1, len(items)):
        _swap(items, i, below(i + 1))
    return items
