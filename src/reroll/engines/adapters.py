"""A generator as a `random.Random`, and the uniform bits and reals that this and NumPy's adapter take from it."""

import random
from collections.abc import Callable
from typing import Any

from reroll.engines.base import Engine
from reroll.engines.calls.genrand import GenrandCalls
from reroll.engines.calls.spare_gaussian import SpareGaussian
from reroll.errors import RerollError

MAX_REJECTIONS = 1000  # At most half of a sound engine's draws are rejected, so this many in a row mean it is stuck.


def bits_of(rng: Engine) -> Callable[[int], int]:
    """Return a function that draws a given number of uniform bits: the top ones of whole draws, the first highest."""
    least, greatest = rng.draw_range()
    width = (greatest - least + 1).bit_length() - 1  # The number of whole bits in a draw.

    def in_range() -> int:
        for _ in range(MAX_REJECTIONS):
            value = rng.draw() - least
            if value < 2**width:
                return value
        raise RerollError(f"The draws of {rng.name} are stuck at the top of their range. Give it another seed.")

    draw = rng.draw if (least, greatest) == (0, 2**width - 1) else in_range

    def bits(count: int) -> int:
        value = 0
        for _ in range(0, count, width):
            value = value << width | draw()
        return value >> (-count % width)  # Drop the last draw's surplus bits.

    return bits


def reals_of(rng: Engine) -> Callable[[], float]:
    """Return a function that draws a real in [0, 1) with 53 bits. A Mersenne Twister makes it as Python does."""
    bits = bits_of(rng)
    return rng.random if isinstance(rng, GenrandCalls) else lambda: bits(53) / 2**53


class AsRandom(random.Random):
    """A `random.Random` that draws from an engine. Python builds its other methods on `random` and `getrandbits`."""

    def __init__(self, rng: Engine) -> None:
        self._rng, self._real = rng, reals_of(rng)
        self._bits = rng.getrandbits if isinstance(rng, GenrandCalls) else bits_of(rng)
        self._spare: float | None = None

    def random(self) -> float:
        return self._real()

    def getrandbits(self, k: int, /) -> int:
        if k < 0:
            raise ValueError("number of bits must be non-negative")
        return self._bits(k)

    def seed(self, a: object = None, version: int = 2) -> None:
        self._rng.seed(self._rng.checked_seed(a))
        self.gauss_next = None

    def getstate(self) -> tuple[Any, ...]:
        return self._rng.save(), self.gauss_next

    def setstate(self, state: tuple[Any, ...]) -> None:
        """Take a state from `getstate`. For the engine `python`, one from Python's own `random` will do too."""
        self._rng.restore(state[0] if len(state) == 2 else state)
        self.gauss_next = state[-1]

    @property
    def gauss_next(self) -> float | None:
        """The second value of `gauss`. An engine that keeps such a value shares it."""
        return self._rng.saved_gaussian if isinstance(self._rng, SpareGaussian) else self._spare

    @gauss_next.setter
    def gauss_next(self, value: float | None) -> None:
        if isinstance(self._rng, SpareGaussian):
            self._rng.saved_gaussian = value
        else:
            self._spare = value

    def __reduce__(self) -> tuple[object, ...]:
        return AsRandom, (self._rng.copy(),), self.getstate()
