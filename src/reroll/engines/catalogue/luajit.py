"""math.random in LuaJIT: L'Ecuyer's combined Tausworthe generator of 223 bits."""

import math
from collections.abc import Sequence
from typing import Annotated

from reroll.arithmetic import float_bits
from reroll.engines.calls.luajit import LuaJITCalls
from reroll.engines.state import Words

# For each word: its live bits, and the two shifts.
_SHAPES = ((63, 31, 18), (58, 19, 28), (55, 24, 7), (47, 21, 8))


class LuaJIT(LuaJITCalls):
    name = "luajit"
    title = "LuaJIT: math.random, also as LÖVE's plain math.random"
    evidence = "the real runtime, 2.1 on x86-64; Debian's arm64 build seeds some streams differently"
    popularity = 2
    has_more_seeds = True
    seeding_cost = 50
    draw_bits = 64
    seeding_calls = ("randomseed",)

    words: Annotated[Sequence[int], Words(64, 4, is_tuple=True)]

    def seed(self, n: float) -> None:
        value, words = float(n), []
        for live, _, _ in _SHAPES:
            value = value * math.pi + math.e
            word, lowest = float_bits(value), 1 << (64 - live)
            words.append(word | lowest if word < lowest else word)
        self.words = tuple(words)
        for _ in range(10):
            self.draw()

    def draw(self) -> int:
        a, b, c, d = self.words
        a, b, c, d = _step(a, *_SHAPES[0]), _step(b, *_SHAPES[1]), _step(c, *_SHAPES[2]), _step(d, *_SHAPES[3])
        self.words = (a, b, c, d)
        return a ^ b ^ c ^ d

    def randomseed(self, seed: float) -> None:
        self.seed(seed)

    def _unit(self) -> float:
        return self.draw() % 2**52 / 2**52


def _step(z: int, live: int, q: int, t: int) -> int:
    return ((((z << q) ^ z) % 2**64) >> (live - t)) ^ (((z & (-1 << (64 - live))) << t) % 2**64)
