"""Minecraft: an end portal whose twelve frames all hold an eye. Each has one 1 time in 10."""


def keep(rng):
    return all(rng.nextFloat() > 0.9 for _ in range(12))
