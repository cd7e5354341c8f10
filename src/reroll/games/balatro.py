"""Balatro. A seed is text, and each kind of roll has a stream of its own, which a name such as "Tag1" picks."""

import math
from collections.abc import Container, Sequence
from typing import TypeVar

from reroll.engines.catalogue.luajit import LuaJIT

__all__ = ["ALPHABET", "Run", "pseudohash"]

ALPHABET = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"  # a seed is up to 8 of these

Item = TypeVar("Item")


def pseudohash(text: str) -> float:
    """The game's hash of ASCII text: a real in [0, 1), or very rarely NaN."""
    value = 1.0
    for position in range(len(text), 0, -1):
        if value == 0:
            return math.nan  # Lua divides by zero here, and the game goes on with the result
        value = (1.1239285023 / value * ord(text[position - 1]) * math.pi + math.pi * position) % 1
    return value


class Run:
    """The streams of one run. Using one never moves another."""

    def __init__(self, seed: str) -> None:
        self.seed = seed
        self._hashed = pseudohash(seed)
        self._streams: dict[str, float] = {}

    def pseudoseed(self, name: str) -> float:
        """Move that stream on, and return the seed that it gives to LuaJIT."""
        value = self._streams[name] if name in self._streams else pseudohash(name + self.seed)
        self._streams[name] = value = round((2.134453429141 + value * 1.72431234) % 1, 13)
        return (value + self._hashed) / 2

    def generator(self, name: str) -> LuaJIT:
        """Move that stream on, and return the generator that it seeds. A shuffle makes all its rolls from one."""
        rng = LuaJIT()
        rng.seed(self.pseudoseed(name))
        return rng

    def random(self, name: str, low: int | None = None, high: int | None = None) -> float:
        """The game's pseudorandom: a real below 1, or a whole number from `low` to `high`."""
        return self.generator(name).random(low, high)

    def choice(self, name: str, pool: Sequence[Item], locked: Container[Item] = ()) -> Item:
        """An item of the pool, which must be in the game's order and still hold its locked items."""
        item, attempt = pool[int(self.random(name, 1, len(pool))) - 1], 1
        while item in locked:
            attempt += 1
            if attempt > 10_000:
                raise ValueError("every pick from the pool is locked")
            item = pool[int(self.random(f"{name}_resample{attempt}", 1, len(pool))) - 1]
        return item
