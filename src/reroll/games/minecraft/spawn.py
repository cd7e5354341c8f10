"""The game's first guess at the spawn.

The game tries points on circles round the origin, and then on smaller circles round the best of those. The best point
is the one with the least cost, which grows with its distance and with how unlike dry land its climate is.
"""

import math

from reroll.games.minecraft.boxes import CONTINENTALNESS, EROSION, HUMIDITY, TEMPERATURE, UNIT, WEIRDNESS
from reroll.games.minecraft.climate import Octaves, quantized, sample, shifted
from reroll.games.minecraft.version import Version

# The climate that the game aims for, in which every parameter is also within -1 to 1.
_COAST = -1100  # the least continentalness
_RIVER_BANK = 1600  # the least absolute value of weirdness
_FAR = 2**62  # greater than any cost


def _circles(reach: int, step: int) -> tuple[tuple[int, int], ...]:
    """List the offsets, in blocks, of points that are `step` apart on circles that are `step` apart, out to `reach`."""
    points = []
    for radius in range(step, reach + 1, step):
        angle = 0.0
        while angle <= 2 * math.pi:
            points.append((int(math.sin(angle) * radius), int(math.cos(angle) * radius)))
            angle += step / radius
    return tuple(points)


_ROUNDS = (((0, 0), *_circles(2048, 512)), _circles(512, 32))  # the radii and the steps are the game's


def estimate_spawn(version: Version, octaves: Octaves) -> tuple[int, int]:
    """Return the middle of the chunk in which the game starts to look for ground, in blocks."""
    least, best_x, best_z = _FAR, 0, 0
    for points in _ROUNDS:
        centre_x, centre_z = best_x, best_z
        for east, south in points:
            if (cost := _cost(version, octaves, centre_x + east, centre_z + south, least)) < least:
                least, best_x, best_z = cost, centre_x + east, centre_z + south
    return (best_x & ~15) + 8, (best_z & ~15) + 8


def _cost(version: Version, octaves: Octaves, x: int, z: int, limit: int) -> int:
    """Return how unfit a block is for the spawn. The sum stops once it reaches `limit`, to save sampling noises."""
    if version.rules.spawn_prefers_climate:
        cost, weight = x * x + z * z, 2048**2
    else:
        share = (x * x + z * z) / 2500**2
        cost, weight = int(share * share * UNIT**2), 1
    if cost >= limit:
        return cost
    at_x, at_z = shifted(version, octaves, float(x >> 2), float(z >> 2))
    for noise in CONTINENTALNESS, WEIRDNESS, EROSION, TEMPERATURE, HUMIDITY:
        value = quantized(sample(version, octaves, noise, at_x, 0.0, at_z))
        shortfall = 0
        if noise == CONTINENTALNESS:
            shortfall = _COAST - value
        elif noise == WEIRDNESS:
            shortfall = _RIVER_BANK - abs(value)
        miss = max(abs(value) - UNIT, shortfall, 0)
        cost += weight * miss * miss
        if cost >= limit:
            break
    return cost
