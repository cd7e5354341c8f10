"""Stardew Valley 1.6, which makes a new System.Random for nearly every decision."""

from collections.abc import Sequence

from reroll.arithmetic import i32, u32
from reroll.engines.catalogue.dotnet import DotNet
from reroll.engines.cores.rotation import rotate32

__all__ = ["create_random", "day_random", "hash_of", "random_seed"]

_MODULUS = 2**31 - 1
_P1, _P2, _P3, _P4, _P5 = 2654435761, 2246822519, 3266489917, 668265263, 374761393


def random_seed(a: float, b: float = 0, c: float = 0, d: float = 0, e: float = 0, legacy: bool = False) -> int:
    """The game's CreateRandomSeed. `legacy` is a farm's option for the randomization of 1.5."""
    parts = [_remainder(part) for part in (a, b, c, d, e)]
    if legacy:
        return int(_remainder(parts[0] + parts[1] + parts[2] + parts[3] + parts[4]))
    return _xxhash32([u32(part) for part in parts], ())


def create_random(a: float, b: float = 0, c: float = 0, d: float = 0, e: float = 0, legacy: bool = False) -> DotNet:
    rng = DotNet()
    rng.seed(random_seed(a, b, c, d, e, legacy))
    return rng


def day_random(game: int, day: int, a: float = 0, b: float = 0, c: float = 0, legacy: bool = False) -> DotNet:
    """The game's CreateDaySaveRandom. Days count from 1, and the game ids 2k and 2k + 1 share each stream."""
    return create_random(day, game // 2, a, b, c, legacy)


def hash_of(text: str) -> int:
    """The number that stands for a name among the parts of a seed."""
    data = text.encode()
    whole = len(data) // 4 * 4
    return _xxhash32([int.from_bytes(data[at : at + 4], "little") for at in range(0, whole, 4)], list(data[whole:]))


def _remainder(value: float) -> float:
    """C#'s remainder keeps the sign."""
    return -(-value % _MODULUS) if value < 0 else value % _MODULUS


def _xxhash32(words: Sequence[int], last_bytes: Sequence[int]) -> int:
    """Yann Collet's xxHash32 with the seed 0, as a signed int."""
    striped, value = len(words) // 4 * 4, _P5
    if striped:
        lanes = [u32(_P1 + _P2), _P2, 0, u32(-_P1)]
        for at in range(striped):
            lanes[at % 4] = u32(rotate32(u32(lanes[at % 4] + words[at] * _P2), 13) * _P1)
        value = rotate32(lanes[0], 1) + rotate32(lanes[1], 7) + rotate32(lanes[2], 12) + rotate32(lanes[3], 18)
    value = u32(value + 4 * len(words) + len(last_bytes))
    for word in words[striped:]:
        value = u32(rotate32(u32(value + word * _P3), 17) * _P4)
    for byte in last_bytes:
        value = u32(rotate32(u32(value + byte * _P5), 11) * _P1)
    value = u32((value ^ (value >> 15)) * _P2)
    value = u32((value ^ (value >> 13)) * _P3)
    return i32(value ^ (value >> 16))
