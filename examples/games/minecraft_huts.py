"""Minecraft: four witch huts in the touching corners of four regions, if the biomes there are swamps."""

from reroll.games.minecraft import SWAMP_HUT, structure_chunk


def keep(rng, world):
    for region_x, region_z in (-1, -1), (0, 0), (0, -1), (-1, 0):
        x, z = structure_chunk(world, SWAMP_HUT, region_x, region_z)
        if not (-11 <= x <= 2 and -11 <= z <= 2):
            return False
    return True
