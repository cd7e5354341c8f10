"""math.random in Lua 5.1, which scales the C library's rand."""

import math

from reroll.arithmetic import i32
from reroll.engines.arguments import cut, int32
from reroll.engines.base import Engine
from reroll.engines.catalogue.glibc import Glibc
from reroll.engines.catalogue.msvc import MSVC


class _Lua51Calls(Engine):
    language = "luajit"  # all numbers are doubles
    seeding_calls = ("randomseed",)
    dice_formulas = ("random({n})",)

    rand = srand = srandom = None  # Lua does not offer the C library's own calls

    def _int(self, number: float) -> int:
        """Return the C int that an argument becomes."""
        raise NotImplementedError

    def randomseed(self, seed: int) -> None:
        self.seed(self._int(seed))

    def random(self, m: int | None = None, n: int | None = None) -> float:
        most = (1 << self.draw_bits) - 1  # RAND_MAX
        unit = self.draw() % most / most
        if m is None:
            return unit
        low, high = (1, self._int(m)) if n is None else (self._int(m), self._int(n))
        if high < low:
            raise ValueError("the interval is empty")
        if high - low >= 2**31 - 1:
            raise ValueError("the size of the interval overflows an int")
        return math.floor(unit * (high - low + 1)) + low


class Lua51(_Lua51Calls, Glibc):  # type: ignore[misc]  # Lua's calls replace C's
    name = "lua51"
    title = "Lua 5.1 on Linux with the GNU C library: math.random"
    evidence = "the real runtime: 5.1.5 on glibc 2.36"
    popularity = 1

    def _int(self, number: float) -> int:
        value = _whole(number)
        if abs(value) > 2**53:
            raise ValueError("a number of Lua 5.1 is exact only up to 2**53")
        return i32(value)


class Lua51OnWindows(_Lua51Calls, MSVC):  # type: ignore[misc]  # Lua's calls replace C's
    name = "lua51-msvc"
    title = "Lua 5.1 on Windows: math.random"
    evidence = "the formula of lua51 on the draws of msvc; not run on Windows"
    popularity = 1

    def _int(self, number: float) -> int:
        return int32(_whole(number))  # builds of 32 and of 64 bits differ on a wider one


def _whole(number: float) -> int:
    if number != cut(number):
        raise ValueError("some builds of Lua 5.1 round a fraction and others cut it off, so give a whole number")
    return cut(number)
