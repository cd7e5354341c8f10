"""Minecraft: where in one world do three slime chunks by two lie together?"""

from reroll import i32

WORLD = 12345


def is_slime(rng, x, z):
    rng.setSeed((WORLD + i32(x * x * 4987142) + i32(x * 5947611) + i32(z * z) * 4392871 + i32(z * 389711)) ^ 987234911)
    return rng.nextInt(10) == 0


def keep(rng, x, z):
    return all(is_slime(rng, x + east, z + south) for east in range(3) for south in range(2))


def describe(rng, x, z):
    return f"block {16 * x}, {16 * z}"
