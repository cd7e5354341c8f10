"""Stardew Valley: game ids with a crop fairy on both the first and the second night."""

from reroll.games.stardew_valley import day_random


def has_fairy(game, night):
    rng = day_random(game, night + 1)
    for _ in range(10):
        rng.NextDouble()
    return rng.NextDouble() < 0.01


def keep(game):
    return has_fairy(game, 1) and has_fairy(game, 2)
