"""math.random with its three forms, as LuaJIT and LÖVE both have it."""

import math

from reroll.engines.base import Engine


class LuaJITCalls(Engine):
    language = "luajit"
    fractional_seeds = True
    dice_formulas = ("random({n})",)

    def _unit(self) -> float:
        """Draw a real in [0, 1)."""
        raise NotImplementedError

    def random(self, m: float | None = None, n: float | None = None) -> float:
        unit = self._unit()
        if m is None:
            return unit
        low, high = (1, m) if n is None else (m, n)
        if not (abs(low) <= 2**53 and abs(high) <= 2**53 and abs(high - low) <= 2**53):
            raise ValueError("the bounds and their difference must not pass 2**53")
        return math.floor(unit * m) + 1 if n is None else math.floor(unit * (n - m + 1)) + m
