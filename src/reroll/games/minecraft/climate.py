"""The whole climate at a place, worked out with every octave as the game does. `probe` has the short cuts.

Coordinates are in cells of four blocks. In the Overworld, one noise first shifts the point. Five noises are then
sampled there, and a spline of three of them gives the height of the land, from which the depth follows.
"""

from collections.abc import Callable

from reroll.arithmetic import f32
from reroll.games.minecraft.boxes import CONTINENTALNESS, EROSION, UNIT, WEIRDNESS, Climate
from reroll.games.minecraft.noise import Octave, Sheet, drop_legacy_octave, layers_of, legacy_octave, perlin
from reroll.games.minecraft.seeding import java_random
from reroll.games.minecraft.spline import evaluate
from reroll.games.minecraft.version import SHIFT, Version

Octaves = Callable[[int], Octave]  # gives a world's octave for an index into `Version.layers`
SHIFT_SCALE = 4  # the cells by which a point moves for each unit of the shifting noise
LAND_BASE = f32(-0.50375)  # the game adds this to the spline's value

# Each of the Nether's noises has two halves of two octaves. These are their layers, in the order that Java makes them.
_NETHER_LAYERS = tuple(layers_of("", -7, (1, 1))[index] for index in (2, 0, 3, 1))
_OCTAVE_DRAWS = 262  # three doubles of two draws each, and a shuffle of 256
_NETHER_SKIPS = 5  # the game makes and drops one octave, and then skips the draws of this many more


def quantized(value: float) -> int:
    """Convert a noise's value to the whole number that the game compares with the biomes' boxes."""
    return int(f32(f32(value) * UNIT))


def sample(version: Version, octaves: Octaves, noise: int, x: float, y: float, z: float) -> float:
    """Return the value of a noise, which is the weighted sum of all its octaves. `noise` is an index into NOISES."""
    total = 0.0
    for index in range(version.starts[noise], version.starts[noise + 1]):
        weight, frequency = version.layers[index].weight, version.layers[index].frequency
        total += weight * perlin(octaves(index), x * frequency, y * frequency, z * frequency)
    return total


def shifted(version: Version, octaves: Octaves, x: float, z: float) -> tuple[float, float]:
    """Return the point at which the game samples the climate of this cell."""
    along_x, along_z = sample(version, octaves, SHIFT, x, 0.0, z), sample(version, octaves, SHIFT, z, x, 0.0)
    return x + SHIFT_SCALE * along_x, z + SHIFT_SCALE * along_z


def noises_at(version: Version, octaves: Octaves, x: int, z: int) -> list[float]:
    """Return a cell's temperature, humidity, continentalness, erosion and weirdness."""
    at_x, at_z = shifted(version, octaves, float(x), float(z))
    return [sample(version, octaves, noise, at_x, 0.0, at_z) for noise in range(SHIFT)]


def folded(weirdness: float) -> float:
    """Convert weirdness to the game's "ridges", which runs from -1 in valleys to 1 on peaks."""
    return -3 * (abs(abs(weirdness) - 2 / 3) - 1 / 3)


def depth_of(y: int, land: float) -> float:
    """Return the depth parameter at the height `y`, in cells. It is about 0 at the ground, and 1 at 128 blocks below.

    `land` is the value of the version's spline. The first term falls from 1.5 at the bottom of the world, 16 cells
    below 0, to -1.5 at its top, 96 cells higher.
    """
    return 1.5 - min(max(y + 16, 0), 96) / 32 + (LAND_BASE + land)


def with_depth(noises: list[float], depth: float) -> Climate:
    temperature, humidity, continentalness, erosion, weirdness = [quantized(value) for value in noises]
    return temperature, humidity, continentalness, erosion, weirdness, quantized(depth)


def overworld_climate(version: Version, octaves: Octaves, x: int, y: int, z: int) -> Climate:
    noises = noises_at(version, octaves, x, z)
    coordinates = f32(noises[CONTINENTALNESS]), f32(noises[EROSION]), f32(folded(noises[WEIRDNESS]))
    land = evaluate(version.land, 0, coordinates)
    return with_depth(noises, depth_of(y, land))


def nether_octaves(world: int) -> list[Sheet]:
    """Make the Nether's octaves for a world's seed: four for the temperature, and then four for the humidity."""
    octaves = []
    for noise in range(2):
        rng = java_random(world + noise)
        for _ in range(2):
            drop_legacy_octave(rng)
            rng.skip(_NETHER_SKIPS * _OCTAVE_DRAWS)
            octaves += [Sheet(legacy_octave(rng)) for _ in range(2)]
    return octaves


def nether_climate(octaves: list[Sheet], x: int, z: int) -> Climate:
    """Return the climate of a cell of the Nether, which has only a temperature and a humidity."""
    totals = [0.0, 0.0]
    for index, octave in enumerate(octaves):
        layer = _NETHER_LAYERS[index % 4]
        totals[index // 4] += layer.weight * octave.at(x * layer.frequency, z * layer.frequency)[0]
    return quantized(totals[0]), quantized(totals[1]), 0, 0, 0, 0
