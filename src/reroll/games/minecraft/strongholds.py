"""The first three strongholds.

They start evenly spaced on a ring round the origin. Each then moves to a random cell nearby that has a fitting biome.
"""

import math
from collections.abc import Iterator

from reroll.engines.catalogue.java import Java
from reroll.games.minecraft.questions import NO, YES, Test
from reroll.games.minecraft.seeding import java_random
from reroll.games.minecraft.structures import Tester
from reroll.games.minecraft.version import Version
from reroll.games.minecraft.world import TIE, World

FIRST_RING = 3
_RADIUS, _SPREAD = 128, 80  # the ring's middle radius and its width, in chunks
_SEARCH = 112  # a stronghold looks this many blocks each way for its biomes
MAX_MOVE = math.ceil(math.hypot(_SEARCH, _SEARCH))  # the furthest that it can move, in blocks
NEAREST = 16 * (_RADIUS - _SPREAD // 2 - 1) - MAX_MOVE  # no stronghold is nearer to the origin, in blocks


def stronghold_test(version: Version, tester: Tester) -> Test:
    return tester(version, version.overworld.set_of(version.structure_biomes["stronghold"]), 0)


def near(world: World, test: Test, x: int, z: int, within: int, is_exact: bool) -> Iterator[tuple[int, int, int]]:
    """Yield each stronghold whose chunk's lowest corner is within that distance of the block (x, z).

    Each item is the corner's x and z, and then YES, or TIE if its place depends on a tie between biomes. Moving a
    stronghold is costly. So unless `is_exact`, one that is near enough wherever it moves may be given unmoved.
    """
    rng = java_random(world.seed)
    forks = world.version.rules.strongholds_fork
    answer = YES
    angle = rng.nextDouble() * math.pi * 2
    for _ in range(FIRST_RING):
        radius = _RADIUS + (rng.nextDouble() - 0.5) * _SPREAD
        at_x, at_z = 16 * math.floor(math.cos(angle) * radius + 0.5), 16 * math.floor(math.sin(angle) * radius + 0.5)
        own_rng = java_random(rng.nextLong()) if forks else rng
        away = math.sqrt((at_x - x) ** 2 + (at_z - z) ** 2)
        # Without forking, each move uses draws of `rng`. Then none can be skipped, and a tie affects the later ones.
        if forks:
            answer = YES
        may_be_near, is_surely_near = away <= within + MAX_MOVE, away <= within - MAX_MOVE
        if not forks or (may_be_near and (is_exact or not is_surely_near)):
            at_x, at_z, has_tie = _moved(world, test, own_rng, at_x, at_z)
            answer = TIE if has_tie else answer
        if (at_x - x) ** 2 + (at_z - z) ** 2 <= within**2:
            yield at_x, at_z, answer
        angle += math.pi * 2 / FIRST_RING


def _moved(world: World, test: Test, rng: Java, x: int, z: int) -> tuple[int, int, bool]:
    """Pick one of the fitting cells round a chunk's corner by reservoir sampling, as the game does.

    Return the corner of that cell's chunk, or (x, z) if no cell fits, and whether any cell was a tie.
    """
    chosen_x, chosen_z = x, z
    found, has_tie, answer = 0, False, NO
    for at_z in range(z + 8 - _SEARCH, z + 8 + _SEARCH + 1, 4):
        for at_x in range(x + 8 - _SEARCH, x + 8 + _SEARCH + 1, 4):
            here = world.passes(test, at_x, at_z)
            if here == TIE:  # the game keeps the biome of the cell before, if that is among the nearest
                has_tie = True
            else:
                answer = here
            if answer == YES:
                if found == 0 or rng.nextInt(found + 1) == 0:
                    chosen_x, chosen_z = at_x & ~15, at_z & ~15
                found += 1
    return chosen_x, chosen_z, has_tie
