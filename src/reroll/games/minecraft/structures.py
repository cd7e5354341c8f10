"""Where each structure is tried, and the biome test that it must then pass.

The game makes one attempt in each square region, at a chunk that the seed's low 48 bits pick. It then looks up the
biome at a point that depends on the structure, often the middle of its first piece after a random quarter turn. The
sizes of those pieces, and the points, are those that cubiomes gives.

To add a structure, give it a row in KINDS. If its point is not the middle of its chunk, add a case to `siting`.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from reroll.compiler_hints import cached_constant
from reroll.games.minecraft.end import is_outer_land
from reroll.games.minecraft.questions import NO, YES, Test
from reroll.games.minecraft.seeding import Structure, carver_random, java_random, structure_chunk
from reroll.games.minecraft.version import Version
from reroll.games.minecraft.world import TIE, World

SKY = 79  # the top of the world, in cells. It stands in for the ground, where the biome is nearly always the same

Check = Callable[[World, int, int], int]  # gives YES, NO or TIE for a chunk
Tester = Callable[[Version, int, int], Test]  # makes the test for some biomes at a height
Piece = tuple[int, int, int]  # its weight in its pool, its width and its length


class Kind(NamedTuple):
    placement: str  # the game's name for its structure set
    members: tuple[str, ...]  # the game's names for its variants; empty if it may stand in any biome
    dimension: str = "overworld"
    has_own_height: bool = False  # its biome is not looked up at the ground
    needs_height: bool = False  # the game also refuses it where the ground is too low


_TOWN_CENTRES: dict[str, tuple[Piece, ...]] = {
    "village_plains": (
        (50, 9, 9), (50, 10, 10), (50, 8, 15), (50, 11, 11), (1, 9, 9), (1, 10, 10), (1, 8, 15), (1, 11, 11),
    ),
    "village_desert": ((98, 17, 9), (98, 12, 12), (49, 15, 15), (2, 17, 9), (2, 12, 12), (1, 15, 15)),
    "village_savanna": (
        (100, 14, 12), (50, 11, 11), (150, 9, 11), (150, 9, 9), (2, 14, 12), (1, 11, 11), (3, 9, 11), (3, 9, 9),
    ),
    "village_taiga": ((49, 22, 18), (49, 9, 9), (1, 22, 18), (1, 9, 9)),
    "village_snowy": ((100, 12, 8), (50, 11, 9), (150, 7, 7), (2, 12, 8), (1, 11, 9), (3, 7, 7)),
}  # fmt: skip
_BASTION_STARTS = ((46, 46), (30, 48), (38, 38), (16, 32))  # the width and the length of each possible first piece
_OUTPOST_SIDE, _CHAMBER_SIDE = 16, 19  # of the square first pieces, in blocks
_OUTPOST_ODDS = 5  # only one of this many attempts at an outpost counts
_VILLAGE_BERTH = 10  # an outpost is refused if a village is tried within this many chunks
_CHAMBER_HEIGHTS, _CITY_HEIGHT = range(-40, -19), -27  # where their biomes are looked up, in blocks
# For each quarter turn: (east, south, below_x, below_z). The first two lead from the chunk's corner to the city's
# middle. Java's division rounds to 0, which adds a block if the chunk's x is below `below_x`, and likewise for z.
_CITY_MIDDLES = ((-5, -1, 1, 1), (-1, -5, 0, 1), (3, -1, 0, 0), (-1, 3, 1, 0))
_MONUMENT_REACH, _SEA_FLOOR, _SEA_LEVEL = 29, 36, 63  # in blocks

KINDS = {
    "ancient_city": Kind("ancient_cities", ("ancient_city",), has_own_height=True),
    "bastion": Kind("nether_complexes", ("bastion_remnant",), "nether", has_own_height=True),
    "desert_pyramid": Kind("desert_pyramids", ("desert_pyramid",), needs_height=True),
    "end_city": Kind("end_cities", ("end_city",), "end", needs_height=True),
    "fortress": Kind("nether_complexes", ("fortress",), "nether", has_own_height=True),
    "igloo": Kind("igloos", ("igloo",)),
    "jungle_pyramid": Kind("jungle_temples", ("jungle_pyramid",), needs_height=True),
    "mansion": Kind("woodland_mansions", ("mansion",), needs_height=True),
    "monument": Kind("ocean_monuments", ("monument",), has_own_height=True),
    "nether_complex": Kind("nether_complexes", (), "nether", has_own_height=True),
    "ocean_ruin": Kind("ocean_ruins", ("ocean_ruin_cold", "ocean_ruin_warm")),
    "outpost": Kind("pillager_outposts", ("pillager_outpost",)),
    "ruined_portal": Kind("ruined_portals", ()),
    "shipwreck": Kind("shipwrecks", ("shipwreck", "shipwreck_beached")),
    "swamp_hut": Kind("swamp_huts", ("swamp_hut",)),
    "trail_ruins": Kind("trail_ruins", ("trail_ruins",)),
    "trial_chambers": Kind("trial_chambers", ("trial_chambers",), has_own_height=True),
    "village": Kind("villages", tuple(_TOWN_CENTRES)),
}


class Siting(NamedTuple):
    """All that decides where one kind of structure stands."""

    placement: Structure
    is_tried: Callable[[int, int, int], bool]  # of the seed and a chunk: the tests that need only the low 48 bits
    check: Check  # the test of the biome


def names_in(version: Version) -> list[str]:
    return [name for name, kind in KINDS.items() if kind.placement in version.placements]


def biomes_of(version: Version, name: str) -> list[str]:
    return [biome for member in KINDS[name].members for biome in version.structure_biomes[member]]


@cached_constant
def siting(version: Version, name: str, tester: Tester) -> Siting:
    def test(names: tuple[str, ...] | list[str], y: int = SKY) -> Test:
        return tester(version, version.overworld.set_of(names), y)

    biomes = biomes_of(version, name)
    is_tried: Callable[[int, int, int], bool] = _always
    if not KINDS[name].members:
        check: Check = _anywhere
    elif name in ("bastion", "fortress"):
        check = _in_nether(version.nether.set_of(biomes_of(version, "bastion")), name == "bastion")
    elif name == "end_city":
        is_tried, check = is_outer_land, _anywhere
    elif name == "village":
        check = _village([(test(version.structure_biomes[sort]), pool) for sort, pool in _TOWN_CENTRES.items()])
    elif name == "outpost":
        is_tried, check = _away_from(version.placements["villages"]), _outpost(test(biomes))
    elif name == "monument":
        waters = [each for each in version.overworld.names if each.endswith(("ocean", "river"))]
        check = _monument(test(biomes, _SEA_FLOOR >> 2), test(waters, (_SEA_LEVEL - _MONUMENT_REACH) >> 2))
    elif name == "ancient_city":
        check = _ancient_city(test(biomes, _CITY_HEIGHT >> 2))
    elif name == "trial_chambers":
        check = _trial_chambers(tuple(test(biomes, y >> 2) for y in _CHAMBER_HEIGHTS))
    else:
        check = _inside(test(biomes), 7 if name == "mansion" else 8)
    return Siting(version.placements[KINDS[name].placement], is_tried, check)


def attempts(seed: int, where: Siting, x: int, z: int, within: int) -> Iterator[tuple[int, int]]:
    """Yield the chunks that are tried, and whose lowest corner is within that distance of the block (x, z)."""
    side = 16 * where.placement.spacing
    for region_x in range((x - within) // side, (x + within) // side + 1):
        for region_z in range((z - within) // side, (z + within) // side + 1):
            chunk_x, chunk_z = structure_chunk(seed, where.placement, region_x, region_z)
            east, south = 16 * chunk_x - x, 16 * chunk_z - z
            if east * east + south * south <= within * within and where.is_tried(seed, chunk_x, chunk_z):
                yield chunk_x, chunk_z


class Region(NamedTuple):
    """A region, with the least and the greatest chunk along each axis at which its attempt can be near enough."""

    x: int
    z: int
    along_x: tuple[int, int]
    along_z: tuple[int, int]


def regions_near_origin(placement: Structure, within: int) -> list[Region]:
    """List the regions whose attempt can be within that distance of the origin."""
    spacing = placement.spacing
    last = spacing - placement.separation - 1  # the greatest offset of an attempt in its region, in chunks
    reach = within // 16

    def chunks(region: int, other: int) -> tuple[int, int]:
        """Bound the chunks along one axis. `region` is the region's coordinate along it, and `other` across it."""
        aside = 16 * max(other * spacing, -(other * spacing + last), 0)  # the least distance across, in blocks
        most = math.isqrt(within**2 - aside**2) // 16 if aside <= within else -1
        return max(region * spacing, -most), min(region * spacing + last, most)

    each_way = range(-reach // spacing, reach // spacing + 1)
    regions = [Region(x, z, chunks(x, z), chunks(z, x)) for x in each_way for z in each_way]
    return [each for each in regions if each.along_x[0] <= each.along_x[1] and each.along_z[0] <= each.along_z[1]]


def _always(seed: int, chunk_x: int, chunk_z: int) -> bool:
    return True


def _anywhere(world: World, chunk_x: int, chunk_z: int) -> int:
    return YES


def _inside(test: Test, blocks: int) -> Check:
    """Make a check of the biome at a fixed offset from the chunk's corner, which is `blocks` along each axis."""
    return lambda world, chunk_x, chunk_z: world.passes(test, 16 * chunk_x + blocks, 16 * chunk_z + blocks)


def _middle(chunk_x: int, chunk_z: int, turn: int, width: int, length: int) -> tuple[int, int]:
    """Return the middle block of a piece that starts at the chunk's corner and has made `turn` quarter turns."""
    east, south = (length - 1, width - 1) if turn % 2 else (width - 1, length - 1)
    twice_x, twice_z = (
        32 * chunk_x + (-east if turn in (1, 2) else east),
        32 * chunk_z + (-south if turn > 1 else south),
    )
    return (twice_x + (twice_x < 0)) >> 1, (twice_z + (twice_z < 0)) >> 1  # Java's division rounds to 0


def _village(sorts: list[tuple[Test, tuple[Piece, ...]]]) -> Check:
    """Make the check that any variant of village fits. Each has its own first piece, and so its own point to test."""
    # Each piece's (width, length) is repeated by its weight, so that a uniform pick is a weighted one.
    pools = tuple((test, tuple(piece[1:] for piece in pool for _ in range(piece[0]))) for test, pool in sorts)

    def check(world: World, chunk_x: int, chunk_z: int) -> int:
        start, best = carver_random(world.seed, chunk_x, chunk_z), NO
        turn = start.nextInt(4)
        for test, pool in pools:
            width, length = pool[start.copy().nextInt(len(pool))]
            x, z = _middle(chunk_x, chunk_z, turn, width, length)
            answer = world.passes(test, x, z)
            if answer == YES:
                return YES
            if answer == TIE:
                best = TIE
        return best

    return check


def _away_from(villages: Structure) -> Callable[[int, int, int], bool]:
    """Make the test that an outpost's attempt passes its roll and has no village's attempt nearby."""

    def is_tried(seed: int, chunk_x: int, chunk_z: int) -> bool:
        rng = java_random((chunk_x >> 4) ^ (chunk_z >> 4 << 4) ^ seed)
        rng.draw()
        if rng.nextInt(_OUTPOST_ODDS):
            return False
        # The square round the chunk is smaller than a region, so its corners meet every region that it overlaps.
        for east in -_VILLAGE_BERTH, _VILLAGE_BERTH:
            for south in -_VILLAGE_BERTH, _VILLAGE_BERTH:
                region_x, region_z = (chunk_x + east) // villages.spacing, (chunk_z + south) // villages.spacing
                x, z = structure_chunk(seed, villages, region_x, region_z)
                if max(abs(x - chunk_x), abs(z - chunk_z)) <= _VILLAGE_BERTH:
                    return False
        return True

    return is_tried


def _outpost(test: Test) -> Check:
    def check(world: World, chunk_x: int, chunk_z: int) -> int:
        turn = carver_random(world.seed, chunk_x, chunk_z).nextInt(4)
        x, z = _middle(chunk_x, chunk_z, turn, _OUTPOST_SIDE, _OUTPOST_SIDE)
        return world.passes(test, x, z)

    return check


def _monument(is_deep: Test, is_water: Test) -> Check:
    """Make the check that the middle is deep ocean and all round it is water.

    Only the lowest level is looked at, since only a cave's biome can differ with height. The farthest points come
    first, because they are the likeliest to fail.
    """
    ways = range((8 - _MONUMENT_REACH) & ~3, 8 + _MONUMENT_REACH + 1, 4)
    farthest_first = sorted(((x, z) for x in ways for z in ways), key=lambda way: -math.dist(way, (8, 8)))
    points = ((8, 8), *farthest_first)

    def check(world: World, chunk_x: int, chunk_z: int) -> int:
        worst = YES
        for number, (east, south) in enumerate(points):
            answer = world.passes(is_water if number else is_deep, 16 * chunk_x + east, 16 * chunk_z + south)
            if answer == NO:
                return NO
            if answer == TIE:
                worst = TIE
        return worst

    return check


def _ancient_city(test: Test) -> Check:
    def check(world: World, chunk_x: int, chunk_z: int) -> int:
        east, south, below_x, below_z = _CITY_MIDDLES[carver_random(world.seed, chunk_x, chunk_z).nextInt(4)]
        return world.passes(test, 16 * chunk_x + east + (chunk_x < below_x), 16 * chunk_z + south + (chunk_z < below_z))

    return check


def _trial_chambers(tests: tuple[Test, ...]) -> Check:
    def check(world: World, chunk_x: int, chunk_z: int) -> int:
        rng = carver_random(world.seed, chunk_x, chunk_z)
        test = tests[rng.nextInt(len(tests))]
        x, z = _middle(chunk_x, chunk_z, rng.nextInt(4), _CHAMBER_SIDE, _CHAMBER_SIDE)
        return world.passes(test, x, z)

    return check


def _in_nether(bastion_biomes: int, wants_bastion: bool) -> Check:
    """Make the check for a bastion or a fortress.

    Three attempts in five are a bastion's. A fortress takes the other two, and any that fail the bastion's biome test.
    """

    def check(world: World, chunk_x: int, chunk_z: int) -> int:
        bastion = NO
        if carver_random(world.seed, chunk_x, chunk_z).nextInt(5) >= 2:
            rng = carver_random(world.seed, chunk_x, chunk_z)
            turn, (width, length) = rng.nextInt(4), _BASTION_STARTS[rng.nextInt(4)]
            x, z = _middle(chunk_x, chunk_z, turn, width, length)
            bastion = world.passes_in_nether(bastion_biomes, x, z)
        if wants_bastion or bastion == TIE:
            return bastion
        return NO if bastion == YES else YES

    return check
