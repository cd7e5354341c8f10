"""Noita: worlds whose starting flask holds gold, which is about one in ten million."""

from reroll.games.noita import random_at


def keep(world):
    rng = random_at(world, -4.5, -4)
    return rng.Random(1, 100) == 100 and rng.Random(0, 100000) == 79
