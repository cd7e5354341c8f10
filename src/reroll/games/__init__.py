"""Kits for much-searched games: their generators, derived seeds, named streams and the spelling of their seeds.

A kit holds no items or biomes. Its functions keep to what compiles, so that filters can call them.
"""

from reroll.games import balatro, minecraft, noita, pokemon, slay_the_spire, stardew_valley

__all__ = ["balatro", "minecraft", "noita", "pokemon", "slay_the_spire", "stardew_valley"]
