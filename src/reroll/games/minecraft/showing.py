"""What `reroll show` gives for one seed: a list of its structures, and a map."""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from reroll.games.minecraft.boxes import nearest
from reroll.games.minecraft.climate import noises_at, with_depth
from reroll.games.minecraft.conditions import doubt_about
from reroll.games.minecraft.questions import NO, plain_test, quick_test
from reroll.games.minecraft.strongholds import near, stronghold_test
from reroll.games.minecraft.structures import KINDS, SKY, attempts, names_in, siting
from reroll.games.minecraft.world import World
from reroll.wishes import Settings

SIDE = 512  # of the map, in pixels
Radius = Annotated[int, range(256, 4097, 256)]  # so that a pixel is a whole number of blocks
_LEGEND_WIDTH, _LINE_HEIGHT, _MARK_RADIUS = 170, 15, 7  # in pixels
_HEADING_LINES = 2  # the legend's lines for the seed and the range, which have no key beside them
_SPAWN_LETTER = "S"
_ANY_DISTANCE = 2**20  # in blocks, far beyond the first ring of strongholds
_PAPER, _INK = "#ffffff", "#1c1c1c"

_COLOURS = dict(
    pair.split("=")
    for pair in """
    badlands=c8642d bamboo_jungle=6fae1f beach=eadfa8 birch_forest=7fb56b cherry_grove=f2a9cf cold_ocean=4a72b8
    dark_forest=27512a deep_cold_ocean=35559a deep_frozen_ocean=6480b4 deep_lukewarm_ocean=2577b0 deep_ocean=27559f
    desert=e9c56d eroded_badlands=e07f45 flower_forest=86b84a forest=3f8a3c frozen_ocean=93abd6 frozen_peaks=c3d6ee
    frozen_river=a9c8f0 grove=a9c7bb ice_spikes=b9eef0 jagged_peaks=dcdce6 jungle=2f9a1c lukewarm_ocean=3a96cc
    mangrove_swamp=3f6e52 meadow=94cf8c mushroom_fields=b060c0 ocean=3a72c2 old_growth_birch_forest=9cc389
    old_growth_pine_taiga=5c6f45 old_growth_spruce_taiga=4a6349 pale_garden=8f9a8e plains=a3c865 river=4f93e6
    savanna=bfb755 savanna_plateau=a59c47 snowy_beach=f2efdc snowy_plains=f4f7fa snowy_slopes=dfeaf0
    snowy_taiga=87aaa0 sparse_jungle=63b43f stony_peaks=a39f98 stony_shore=8e8e8a sunflower_plains=c8d65a
    swamp=5d7a4b taiga=3f7561 warm_ocean=45b5d6 windswept_forest=5f8568 windswept_gravelly_hills=8b958d
    windswept_hills=748c79 windswept_savanna=cfa95e wooded_badlands=a8793f
    """.split()
)
# The structures that are marked on the map. The common ones and those under the ground would hide the rest.
_LETTERS = {
    "ancient_city": "A", "desert_pyramid": "D", "igloo": "I", "jungle_pyramid": "J", "mansion": "W", "monument": "M",
    "outpost": "O", "ruined_portal": "P", "swamp_hut": "H", "village": "V",
}  # fmt: skip


class Sight(NamedTuple):
    """A structure that was found, at a block, with what else it depends on, if anything."""

    name: str
    x: int
    z: int
    doubt: str | None


@lru_cache(1)  # `show` and then `picture` ask for the same list
def _sights(seed: int, version: str, radius: int) -> list[Sight]:
    """List the Overworld's structures in the square round the origin, the nearest first."""
    world, sights = World(seed, version), []
    for name in names_in(world.version):
        if KINDS[name].dimension == "overworld":
            # Only a monument looks at enough points to repay the planning of quick tests.
            where = siting(world.version, name, quick_test if name == "monument" else plain_test)
            # A circle of 1.5 times the radius takes in the square's corners.
            for chunk_x, chunk_z in attempts(seed, where, 0, 0, radius * 3 // 2):
                x, z = 16 * chunk_x, 16 * chunk_z
                if -radius <= x < radius and -radius <= z < radius:
                    answer = where.check(world, chunk_x, chunk_z)
                    if answer != NO:
                        sights.append(Sight(name, x, z, doubt_about(world, name, x, z, answer)))
    return sorted(sights, key=lambda sight: sight.x**2 + sight.z**2)


def show(world: World, settings: Settings, radius: Radius = 1024, strongholds: bool = False) -> dict[str, object]:
    sights, (spawn_x, spawn_z) = list(_sights(world.seed, settings["version"], radius)), world.spawn()
    if strongholds:
        found = near(world, stronghold_test(world.version, quick_test), 0, 0, _ANY_DISTANCE, is_exact=True)
        sights += [Sight("stronghold", x, z, doubt_about(world, "stronghold", x, z, answer)) for x, z, answer in found]
    places: dict[str, list[str]] = {}
    for name, x, z, doubt in sights:
        places.setdefault(name, []).append(f"({x}, {z}){f' {doubt}' if doubt else ''}")
    return {
        "estimated spawn": f"({spawn_x}, {spawn_z})",
        "biome there": " or ".join(world.biomes(spawn_x, 4 * SKY, spawn_z)),
        "structures": dict(sorted(places.items())),
    }


def picture(
    world: World, settings: Settings, tabulate: Callable[..., NDArray[np.int64]], radius: Radius = 1024
) -> NDArray[np.uint8]:
    """Draw the biomes at the ground, with north at the top, and a legend to their right."""
    from PIL import Image, ImageColor, ImageDraw, ImageFont

    names, scale = world.version.overworld.names, 2 * radius // SIDE
    blocks = range(-radius, radius, scale)
    numbers = tabulate(_surface_of(world), blocks, blocks)
    # A biome of an imported version gets a colour from the hash of its name.
    colours = [ImageColor.getrgb("#" + _COLOURS.get(name, f"{crc32(name.encode()) >> 8:06x}")) for name in names]
    image = Image.new("RGB", (SIDE + _LEGEND_WIDTH, SIDE), _PAPER)
    image.paste(Image.fromarray(np.array(colours, np.uint8)[numbers]))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(11)

    def mark(x: float, y: float, letter: str) -> None:
        fill, ink = ("#d81e1e", _PAPER) if letter == _SPAWN_LETTER else (_PAPER, _INK)
        draw.ellipse((x - _MARK_RADIUS, y - _MARK_RADIUS, x + _MARK_RADIUS, y + _MARK_RADIUS), fill, _INK)
        draw.text((x + 0.5, y + 0.5), letter, ink, font, "mm")

    marks = [
        (_LETTERS[name], name, x, z)
        for name, x, z, _ in _sights(world.seed, settings["version"], radius)
        if name in _LETTERS
    ]
    keys = {}
    for letter, name, x, z in [*marks, (_SPAWN_LETTER, "spawn", *world.spawn())]:
        if max(abs(x), abs(z)) <= radius:
            mark((x + radius) / scale, (z + radius) / scale, letter)
            keys[name] = letter

    # The legend. Its background covers any mark that reaches over the map's edge.
    draw.rectangle((SIDE, 0, image.width, SIDE), _PAPER)
    areas = np.bincount(numbers.ravel())
    lines = [f"{world.seed}", f"{-radius} to {radius}, in {world.version.name}", *sorted(keys)]
    lines += [names[number] for number in np.argsort(-areas, kind="stable") if areas[number]]
    for row, line in enumerate(lines[: SIDE // _LINE_HEIGHT - 1]):  # the smallest biomes may not fit
        x, y = SIDE + 2 * _MARK_RADIUS, (row + 1) * _LINE_HEIGHT
        if line in keys:
            mark(x, y, keys[line])
        elif line in names:
            draw.rectangle((x - 5, y - 5, x + 5, y + 5), colours[names.index(line)], _INK)
        draw.text((x + 12 if row >= _HEADING_LINES else x - _MARK_RADIUS, y), line.replace("_", " "), _INK, font, "lm")
    return np.asarray(image)


def _surface_of(world: World) -> Callable[[int, int], int]:
    """Return a function that gives the index of the biome at a block. It holds nothing that changes, so it compiles."""
    version, tree = world.version, world.version.overworld.tree
    octaves = tuple(map(world.probe.octave, range(len(version.layers))))

    def biome_at(x: int, z: int) -> int:
        biomes = nearest(tree, with_depth(noises_at(version, lambda layer: octaves[layer], x >> 2, z >> 2), 0.0))
        return (biomes & -biomes).bit_length() - 1  # the lowest set bit

    return biome_at
