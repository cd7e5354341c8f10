"""A fast way to LuaJIT's first result after seeding.

The game seeds LuaJIT anew for each roll, so seeding, which throws ten draws away, is most of the work. The generator is
four linear feedback shift registers (a Tausworthe generator), so those draws are linear in the state's bits. Compiled
code uses that to cover the ten draws in a few long steps. Plain Python looks up what each byte of the state
contributes, and joins those by XOR.
"""

import math
import struct
from functools import cache

from reroll.arithmetic import float_bits
from reroll.compiler_hints import compiled_as
from reroll.engines.catalogue.luajit import LuaJIT

_DISCARDED = 10  # the draws that LuaJIT throws away after seeding
_FRACTION = 2**52  # math.random() is the low 52 bits of a draw, divided by this
# For each word of the state: its live bits, the shift in its recurrence, and the bits that one draw moves it by.
_SHAPES = ((63, 31, 18), (58, 19, 28), (55, 24, 7), (47, 21, 8))


def _seed_words(seed: float) -> tuple[float, float, float, float]:
    """Return the four reals whose bits are the seeded state.

    LuaJIT mends words that are too small, but these never are.
    """
    a = seed * math.pi + math.e
    b = a * math.pi + math.e
    c = b * math.pi + math.e
    return a, b, c, c * math.pi + math.e


def _slid(word: int, live: int, shift: int, bits: int) -> int:
    """Advance one shift register by `bits` bits, which may be at most `live - shift`."""
    fresh = (((word << shift) ^ word) % 2**64) >> (live - bits)
    return fresh ^ (((word >> (64 - live)) << (64 - live + bits)) % 2**64)


def _by_long_steps(seed: float) -> float:
    """Do what `first_roll` does, by moving each register over the discarded draws in its longest steps."""
    words = []
    for value, (live, shift, bits) in zip(_seed_words(seed), _SHAPES, strict=True):
        word, longest = float_bits(value), live - shift
        for _ in range(_DISCARDED * bits // longest):
            word = _slid(word, live, shift, longest)
        words.append(_slid(word, live, shift, _DISCARDED * bits % longest))
    rng = LuaJIT()
    rng.words = tuple(words)
    return rng.random()


@cache
def _tables() -> list[list[int]]:
    """Return a table for each of the state's 32 bytes, of what each of its values XORs into the first draw."""
    tables, rng = [], LuaJIT()
    for place in range(32):
        table = [0]
        for bit in range(8):
            rng.words = struct.unpack("<4Q", (1 << (8 * place + bit)).to_bytes(32, "little"))
            drawn = [rng.draw() for _ in range(_DISCARDED + 1)][-1] % _FRACTION
            table += [each ^ drawn for each in table]
        tables.append(table)
    return tables


@compiled_as(_by_long_steps)
def first_roll(seed: float) -> float:
    """What math.random() gives after math.randomseed(seed), for a seed from 0 to 1, or NaN."""
    drawn = 0
    for part in map(list.__getitem__, _tables(), struct.pack("<4d", *_seed_words(seed))):
        drawn ^= part
    return drawn / _FRACTION
