"""Finding the land of the End's outer islands, on which cities stand.

An island is centred on each chunk at which a simplex noise is low enough. A chunk is land if an island reaches it. The
constants and formulas are the game's.
"""

import math

from reroll.arithmetic import f32
from reroll.games.minecraft.noise import Octave, legacy_octave, slant
from reroll.games.minecraft.seeding import java_random

MAIN_ISLAND = 64  # within this many chunks of the origin there is no land but the main island
_SKIPPED_DRAWS = 17292  # the game skips this many draws before it makes the islands' noise
_ISLAND_BELOW = f32(-0.9)  # a chunk whose noise is below this is the centre of an island
# An island's reach, in half chunks, is this radius divided by its steepness, which is from 9 to 21.
_ISLAND_RADIUS, _LEAST_STEEPNESS = 100, 9
_REACH = (_ISLAND_RADIUS // _LEAST_STEEPNESS + 1) // 2  # no island reaches further, in chunks
_SKEW, _UNSKEW = (math.sqrt(3) - 1) / 2, (3 - math.sqrt(3)) / 6  # between the square grid and the grid of triangles


def is_outer_land(world: int, chunk_x: int, chunk_z: int) -> bool:
    """Say whether the chunk's biome is end_highlands or end_midlands."""
    if chunk_x * chunk_x + chunk_z * chunk_z <= MAIN_ISLAND**2:
        return False
    rng = java_random(world)
    rng.skip(_SKIPPED_DRAWS)
    octave = legacy_octave(rng)
    for east in range(-_REACH, _REACH + 1):
        for south in range(-_REACH, _REACH + 1):
            x, z = chunk_x + east + (chunk_x < 0), chunk_z + south + (chunk_z < 0)  # Java's division rounds to 0
            steepness = int(f32(f32(abs(x) * 3439) + f32(abs(z) * 147))) % 13 + _LEAST_STEEPNESS
            squared = (2 * (chunk_x - x) + 1) ** 2 + (2 * (chunk_z - z) + 1) ** 2
            is_in_reach = squared * steepness**2 <= _ISLAND_RADIUS**2 and x * x + z * z > MAIN_ISLAND**2
            if is_in_reach and _simplex(octave, x, z) < _ISLAND_BELOW:
                return True
    return False


def _simplex(octave: Octave, x: int, z: int) -> float:
    """Return Perlin's simplex noise in two dimensions, in Gustavson's formulation, which lies from -1 to 1."""
    skew = (x + z) * _SKEW
    i, k = math.floor(x + skew), math.floor(z + skew)
    from_x, from_z = x - (i - (i + k) * _UNSKEW), z - (k - (i + k) * _UNSKEW)
    total = 0.0
    # The three corners of the triangle that holds the point.
    for east, south in (0, 0), (1, 0) if from_x > from_z else (0, 1), (1, 1):
        way_x, way_z = from_x - east + (east + south) * _UNSKEW, from_z - south + (east + south) * _UNSKEW
        if (fall := 0.5 - way_x * way_x - way_z * way_z) >= 0:
            code = octave.order[(i + east + octave.order[(k + south) & 255]) & 255] % 12
            total += (fall * fall) * (fall * fall) * slant(code, way_x, way_z, 0.0)
    return 70 * total
