"""What one can wish for in Minecraft: `biome`, `structure` and `slime_chunks`.

Each condition comes with the three functions that `Condition` describes: a check, its parts and a remark. A *finder*
yields the places in a world that grant a wish. The condition runs its finder with `plain_test`, which works out whole
climates, and its parts run the same finder with `quick_test`, which gives the same answers sooner.

Where a structure is tried depends only on the seed's low 48 bits. So the first part of such a wish counts the attempts
that are near enough, and no noise is made for a seed that has too few.

To add a condition, write it with those functions, and list it in `CONDITIONS`. Its docstring is the help that users
see. Its parts together must hold for exactly the seeds for which it does.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Literal

from reroll.compiler_hints import cached_constant
from reroll.errors import RerollError
from reroll.games.minecraft import strongholds, structures
from reroll.games.minecraft.boxes import nearest
from reroll.games.minecraft.end import MAIN_ISLAND
from reroll.games.minecraft.questions import NO, YES, Test, plain_test, quick_test
from reroll.games.minecraft.seeding import is_slime_chunk, structure_chunk
from reroll.games.minecraft.structures import KINDS, Siting, Tester
from reroll.games.minecraft.version import Version, latest_biomes, load
from reroll.games.minecraft.world import TIE, World
from reroll.wishes import Condition, Impossible, Part, Settings, Wish

LOW_BITS = 48  # Java's generator keeps only this many bits of the seed
# These limit the size of a wish, because plain Python confirms each hit and must do so within seconds.
MAX_WITHIN, MAX_SLIME_WITHIN, MAX_POINTS = 10_000, 2000, 10_000
# Among more regions than this there are nearly always enough attempts, so counting them first gains nothing.
MAX_REGIONS = 16
# A value of the depth parameter, about 25 blocks. The ground is seldom that much lower than its climate says.
LOW_GROUND = 2000

A_TIE = "hangs on a tie between biomes"
THE_GROUND = "hangs on the ground's height"

Centre = Literal["origin", "spawn"]
Within = Annotated[int, range(MAX_WITHIN + 1)]
Count = Annotated[int, range(1, 10_001)]
StructureName = Annotated[str, sorted([*KINDS, "stronghold"])]
Found = tuple[int, int, int]  # a block's x and z, and YES or TIE
Finder = Callable[[World], Iterator[Found]]


def _biome_names(settings: Settings) -> list[str]:
    """List the version's biomes and those of later versions, so that a later biome is not taken for a misspelling."""
    version = load(settings["version"])
    return list(dict.fromkeys([*version.overworld.names, *version.nether.names, *latest_biomes()]))


def _check_exists(version: Version, name: str, names: Sequence[str]) -> None:
    if name not in names:
        raise Impossible(f"Minecraft {version.name} has no {name}, so set a version that has")


def _centre(world: World, of: str) -> tuple[int, int]:
    return world.spawn() if of == "spawn" else (0, 0)


def _has_at_least(found: Iterator[Found], count: int) -> bool:
    for _ in found:
        count -= 1
        if count == 0:
            return True
    return False


def _remark(name: str, of: str, count: int, doubts: Iterator[str | None]) -> str | None:
    """Say what else a hit depends on, or return None if nothing does.

    `doubts` has an item for each find, which is None if that find is certain. They are reported only if fewer than
    `count` finds are certain.
    """
    said = []
    for doubt in doubts:
        if doubt:
            said.append(f"the {name} {doubt}")
        elif (count := count - 1) == 0:
            said = []
            break
    if of == "spawn":
        said.append(f"the spawn {THE_GROUND}")
    return "; ".join(dict.fromkeys(said)) or None


def _check_centre(dimension: str, of: str) -> None:
    if dimension != "overworld" and of == "spawn":
        raise RerollError(f"The spawn is in the Overworld. In the {dimension.title()}, measure from the origin.")


def biome(
    world: World,
    name: Annotated[str, _biome_names],
    within: Within = 0,
    of: Centre = "origin",
    step: Annotated[int, range(1, MAX_WITHIN + 1)] = 64,
    y: Annotated[int, range(-64, 320)] = 256,
) -> bool:
    """The biome is at some point that near, whose offsets are multiples of `step`. All are in blocks."""
    return _has_at_least(_biome_finder(world.version, plain_test, name, within, of, step, y)(world), 1)


@cached_constant
def _biome_finder(version: Version, tester: Tester, name: str, within: int, of: str, step: int, y: int) -> Finder:
    """Make the finder that yields each point of the wish's grid that has the biome."""
    in_nether = version.nether.set_of([name])  # 0 for a biome of the Overworld
    # The Nether has no tree of questions, so its test is a placeholder that is never used.
    test = Test(0, 0) if in_nether else tester(version, version.overworld.set_of([name]), y >> 2)
    rows = _rows(within, step)

    def find(world: World) -> Iterator[Found]:
        centre_x, centre_z = _centre(world, of)
        for south, half in rows:
            for column in range(-half, half + 1):
                x, z = centre_x + column * step, centre_z + south
                answer = world.passes_in_nether(in_nether, x, z) if in_nether else world.passes(test, x, z)
                if answer != NO:
                    yield x, z, answer

    return find


def _rows(within: int, step: int) -> tuple[tuple[int, int], ...]:
    """List the rows of a disc of grid points: each row's offset in blocks, and how many steps it reaches either way."""
    offsets = range(-(within // step) * step, within + 1, step)
    return tuple((south, math.isqrt(within**2 - south**2) // step) for south in offsets)


def _check_biome(settings: Settings, name: str, within: int, of: str, step: int, y: int) -> None:
    version = load(settings["version"])
    _check_exists(version, name, version.overworld.names + version.nether.names)
    if (points := sum(2 * half + 1 for _, half in _rows(within, step))) > MAX_POINTS:
        raise RerollError(f"That is {points:,} points to look at, and the most is {MAX_POINTS:,}. Give a larger step.")
    if name in version.nether.names:
        _check_centre("nether", of)
    elif quick_test(version, version.overworld.set_of([name]), y >> 2).first == NO:
        raise Impossible(f"{name} is never as high as y={y}, so give a lower y, such as y=-32")


def _biome_parts(settings: Settings, name: str, within: int, of: str, step: int, y: int) -> list[Part]:
    find = _biome_finder(load(settings["version"]), quick_test, name, within, of, step, y)
    return [Part(lambda world: _has_at_least(find(world), 1))]


def _biome_remark(world: World, name: str, within: int, of: str, step: int, y: int) -> str | None:
    found = _biome_finder(world.version, quick_test, name, within, of, step, y)(world)
    return _remark(name, of, 1, (A_TIE if answer == TIE else None for _, _, answer in found))


def structure(world: World, name: StructureName, within: Within = 0, of: Centre = "origin", count: Count = 1) -> bool:
    """At least `count` are within that many blocks, by their chunk's lowest corner, and pass the game's biome test."""
    return _has_at_least(structure_finder(world.version, plain_test, name, within, of, count)(world), count)


@cached_constant
def structure_finder(version: Version, tester: Tester, name: str, within: int, of: str, count: int) -> Finder:
    """Make the finder that yields each such structure near enough. It may stop once it cannot find `count`."""
    if name == "stronghold":
        test, is_exact = strongholds.stronghold_test(version, tester), tester is plain_test

        def find_strongholds(world: World) -> Iterator[Found]:
            x, z = _centre(world, of)
            yield from strongholds.near(world, test, x, z, within, is_exact)

        return find_strongholds
    where = structures.siting(version, name, tester)

    def find(world: World) -> Iterator[Found]:
        x, z = _centre(world, of)
        chunks = list(structures.attempts(world.seed, where, x, z, within))
        spare = len(chunks) - count  # this many attempts may still fail
        for chunk_x, chunk_z in chunks:
            if spare < 0:
                return
            answer = where.check(world, chunk_x, chunk_z)
            if answer == NO:
                spare -= 1
            else:
                yield 16 * chunk_x, 16 * chunk_z, answer

    return find


def _check_structure(settings: Settings, name: str, within: int, of: str, count: int) -> None:
    if name == "stronghold":
        if count > strongholds.FIRST_RING:
            raise RerollError(f"Only the first {strongholds.FIRST_RING} strongholds are known.")
        if of == "origin" and within < strongholds.NEAREST:
            raise Impossible(f"no stronghold is within {strongholds.NEAREST:,} blocks of the origin")
        return
    version = load(settings["version"])
    _check_exists(version, name, structures.names_in(version))
    _check_centre(KINDS[name].dimension, of)
    if name == "end_city" and within <= 16 * MAIN_ISLAND:
        raise Impossible(f"the End has no city within {16 * MAIN_ISLAND:,} blocks of the origin")
    placement = version.placements[KINDS[name].placement]
    if of == "origin" and count > (most := len(structures.regions_near_origin(placement, within))):
        raise Impossible(f"the game tries one {name} in each region, and only {most} can be within {within:,} blocks")
    if of == "spawn" and 2 * within**2 < 16**2:
        raise Impossible("the spawn is in the middle of a chunk, 12 blocks from any corner, so give a larger `within`")


def _structure_parts(settings: Settings, name: str, within: int, of: str, count: int) -> list[Part]:
    version = load(settings["version"])
    find = structure_finder(version, quick_test, name, within, of, count)
    whole = Part(lambda world: _has_at_least(find(world), count))
    if of == "spawn" or name == "stronghold":
        return [whole]
    where = structures.siting(version, name, quick_test)
    regions = tuple(structures.regions_near_origin(where.placement, within))
    if len(regions) > MAX_REGIONS:
        return [whole]
    enough = _enough_attempts(where, regions, within, count)
    return [enough, whole] if KINDS[name].members else [enough]


def _enough_attempts(where: Siting, regions: tuple[structures.Region, ...], within: int, count: int) -> Part:
    """Make the part that holds if at least `count` of the regions try the structure near enough to the origin.

    The test of the distance implies the bounds along each axis. They are tested too, because the solver can use such
    bounds and cannot use a distance.
    """
    placement = where.placement

    def holds(seed: int) -> bool:
        misses = 0
        for region_x, region_z, (west, east), (north, south) in regions:
            x, z = structure_chunk(seed, placement, region_x, region_z)
            if not (west <= x <= east and north <= z <= south and 16**2 * (x * x + z * z) <= within**2):
                if misses == len(regions) - count:
                    return False
                misses += 1
        return True

    return Part(holds, of_seed=True, low_bits=LOW_BITS)


def _structure_remark(world: World, name: str, within: int, of: str, count: int) -> str | None:
    found = structure_finder(world.version, quick_test, name, within, of, count)(world)
    return _remark(name, of, count, (doubt_about(world, name, *each) for each in found))


def doubt_about(world: World, name: str, x: int, z: int, answer: int) -> str | None:
    """Say what else decides whether the game has this structure, which passed its biome test. None means nothing."""
    if answer != YES:
        return A_TIE
    if name not in KINDS or not KINDS[name].members or KINDS[name].has_own_height:
        return None
    return THE_GROUND if KINDS[name].needs_height or _is_over_cave(world, x + 8, z + 8) else None


def _is_over_cave(world: World, x: int, z: int) -> bool:
    """Say whether unusually low ground here would put a structure in a cave's biome."""
    temperature, humidity, continentalness, erosion, weirdness, _ = world.climate(x, 0, z)
    low, usual = (
        nearest(world.version.overworld.tree, (temperature, humidity, continentalness, erosion, weirdness, depth))
        for depth in (LOW_GROUND, 0)
    )
    return low != usual


def slime_chunks(
    world: World, count: Count = 1, within: Annotated[int, range(MAX_SLIME_WITHIN + 1)] = 0, of: Centre = "origin"
) -> bool:
    """At least `count` slime chunks are within that many blocks, by their lowest corner."""
    x, z = _centre(world, of)
    found = 0
    for chunk_x in range((x - within) >> 4, ((x + within) >> 4) + 1):
        for chunk_z in range((z - within) >> 4, ((z + within) >> 4) + 1):
            if (16 * chunk_x - x) ** 2 + (16 * chunk_z - z) ** 2 <= within**2:
                found += is_slime_chunk(world.seed, chunk_x, chunk_z)
    return found >= count


def _chunks_near(within: int, offset: int) -> tuple[tuple[int, int], ...]:
    """List the chunks whose lowest corner is within that distance of the block at (offset, offset)."""
    each_way = range(-(within >> 4) - 1, (within >> 4) + 2)
    return tuple(
        (x, z) for x in each_way for z in each_way if (16 * x - offset) ** 2 + (16 * z - offset) ** 2 <= within**2
    )


def _check_slime_chunks(settings: Settings, count: int, within: int, of: str) -> None:
    if count > (most := len(_chunks_near(within, 8 if of == "spawn" else 0))):
        raise Impossible(f"only {most} chunks have their corner within {within:,} blocks")


def _slime_parts(settings: Settings, count: int, within: int, of: Centre) -> list[Part]:
    if of == "spawn":
        return [Part(lambda world: slime_chunks(world, count, within, of))]
    chunks = _chunks_near(within, 0)

    def holds(seed: int) -> bool:
        misses = 0
        for x, z in chunks:
            if not is_slime_chunk(seed, x, z):
                if misses == len(chunks) - count:
                    return False
                misses += 1
        return True

    return [Part(holds, of_seed=True, low_bits=LOW_BITS)]


def _slime_remark(world: World, count: int, within: int, of: str) -> str | None:
    return _remark("", of, count, iter(()))


def check_together(settings: Settings, wishes: Sequence[Wish]) -> None:
    """Refuse wishes for two biomes in one cell. At a tie either wish alone is granted, but the game picks only one."""
    version = load(settings["version"])
    taken: dict[object, Wish] = {}
    for wish in wishes:
        values = wish.values
        if wish.condition.holds is biome and values["within"] == 0:
            cell = "nether" if values["name"] in version.nether.names else (values["of"], values["y"] >> 2)
            if (other := taken.setdefault(cell, wish).values["name"]) != values["name"]:
                raise Impossible(f"the {values['of']} cannot be both {other} and {values['name']}, so give a `within`")


CONDITIONS = (
    Condition(biome, check=_check_biome, parts=_biome_parts, remark=_biome_remark),
    Condition(structure, check=_check_structure, parts=_structure_parts, remark=_structure_remark),
    Condition(slime_chunks, check=_check_slime_chunks, parts=_slime_parts, remark=_slime_remark),
)
