"""math.random in LuaJIT: L'Ecuyer's combined Tausworthe generator of 223 bits."""

import math
from collections.abc import Sequence
from typing import Annotated

from reroll.arithmetic import float_bits
from reroll.engines.calls.luajit import LuaJITCalls
from reroll.engines.state import Words

_LIVE_BITS = (63, 58, 55, 47)  # How many bits of each word, from the top, belong to its shift register.
_MASK = 2**64 - 1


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
        for live in _LIVE_BITS:
            value = value * math.pi + math.e
            # A register must not be all zero, so LuaJIT sets its lowest live bit if need be.
            word, lowest = float_bits(value), 1 << (64 - live)
            words.append(word | lowest if word < lowest else word)
        self.words = tuple(words)
        for _ in range(10):
            self.draw()

    def draw(self) -> int:
        # Each line steps one register, with the parameters of LuaJIT's TW223_GEN. The negative mask keeps live bits.
        a, b, c, d = self.words
        a = ((((a << 31) ^ a) & _MASK) >> 45) ^ (((a & -(1 << 1)) << 18) & _MASK)
        b = ((((b << 19) ^ b) & _MASK) >> 30) ^ (((b & -(1 << 6)) << 28) & _MASK)
        c = ((((c << 24) ^ c) & _MASK) >> 48) ^ (((c & -(1 << 9)) << 7) & _MASK)
        d = ((((d << 21) ^ d) & _MASK) >> 39) ^ (((d & -(1 << 17)) << 8) & _MASK)
        self.words = (a, b, c, d)
        return a ^ b ^ c ^ d

    def randomseed(self, seed: float) -> None:
        self.seed(seed)

    def _unit(self) -> float:
        return self.draw() % 2**52 / 2**52
