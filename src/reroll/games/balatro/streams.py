"""Balatro's generator.

A seed is text, and each kind of roll has a stream of its own, with a name such as "Tag1". A stream's state is one real,
which starts as the hash of its name and the seed. Each roll moves that real on, averages it with the seed's own hash,
and seeds LuaJIT with the result. The constants are the game's.

Very rarely a hash divides by zero and becomes NaN. Such a stream is *stuck*: all its rolls are the same.
"""

import math
from collections.abc import Container, Sequence
from typing import TypeVar

from reroll.engines.catalogue.luajit import LuaJIT
from reroll.games.balatro.first_roll import first_roll

ALPHABET = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"  # a seed is up to 8 of these

_TINY = 2.0**-200  # added to a divisor so that it is never 0, and too small to change any other value
_MAX_RESAMPLES = 10_000  # a pick that is still locked after this many tries is taken never to end
_STUCK_ROLL = first_roll(math.nan)

Item = TypeVar("Item")


def pseudohash(text: str) -> float:
    """The game's hash of ASCII text: a real in [0, 1), or very rarely NaN."""
    value, is_nan = _hash(text)
    return math.nan if is_nan else value


def _hash(text: str) -> tuple[float, bool]:
    """Return the hash, and whether Lua would have divided by zero on the way and so got NaN.

    Where Lua divides by zero, this divides by `_TINY`. The result is so large that it has no fraction, so every later
    value is 0. Thus the loop needs no branch, and the value before the last tells whether it happened.
    """
    value = before = 1.0
    for position in range(len(text), 0, -1):
        before = value
        value = (1.1239285023 / (value + _TINY) * ord(text[position - 1]) * math.pi + math.pi * position) % 1
    return value, before == 0


def _moved_on(value: float) -> float:
    return round((2.134453429141 + value * 1.72431234) % 1, 13)


class Run:
    """The streams of one run. Using one never moves another."""

    def __init__(self, seed: str) -> None:
        self.seed = seed
        self._hashed, self._is_stuck = _hash(seed)
        self._streams: dict[str, tuple[float, bool]] = {}

    def pseudoseed(self, name: str) -> float:
        """Move that stream on, and return the seed that it gives to LuaJIT."""
        value, is_stuck = self._streams[name] if name in self._streams else _hash(name + self.seed)
        value = _moved_on(value)
        self._streams[name] = value, is_stuck
        return math.nan if is_stuck or self._is_stuck else (value + self._hashed) / 2

    def generator(self, name: str) -> LuaJIT:
        """Move that stream on, and return the generator that it seeds. A shuffle makes all its rolls from one."""
        rng = LuaJIT()
        rng.seed(self.pseudoseed(name))
        return rng

    def random(self, name: str, low: int | None = None, high: int | None = None) -> float:
        """The game's pseudorandom: a real below 1, or a whole number from `low` to `high`."""
        if low is None:
            return first_roll(self.pseudoseed(name))
        return self.generator(name).random(low, high)

    def choice(self, name: str, pool: Sequence[Item], locked: Container[Item] = ()) -> Item:
        """An item of the pool, which must be in the game's order and still hold its locked items."""
        item, attempt = pool[int(self.random(name) * len(pool))], 1
        while item in locked:
            attempt += 1
            if attempt > _MAX_RESAMPLES:
                raise ValueError("every pick from the pool is locked")
            item = pool[int(self.random(f"{name}_resample{attempt}") * len(pool))]
        return item

    def pick(self, name: str, pool: Sequence[str], locked: Container[str] = ()) -> str:
        """Do what `choice` does, but return "" for a stuck seed whose one pick is locked, where the game would hang."""
        if self._is_stuck and pool[int(_STUCK_ROLL * len(pool))] in locked:
            return ""
        return self.choice(name, pool, locked)


class Stream:
    """One stream of a run, on its own. With no dict of names, it compiles to vector lanes."""

    def __init__(self, name: str, seed: str) -> None:
        self._hashed, seed_is_nan = _hash(seed)
        self._value, is_nan = _hash(name + seed)
        self._is_stuck = seed_is_nan or is_nan

    def skip(self, rolls: int) -> None:
        for _ in range(rolls):
            self._value = _moved_on(self._value)

    def random(self) -> float:
        self.skip(1)
        return first_roll(math.nan if self._is_stuck else (self._value + self._hashed) / 2)

    def index(self, count: int) -> int:
        """A place in a pool of that size, from 0."""
        return int(self.random() * count)
