"""Minecraft's worlds and wishes, against values from cubiomes."""

import json
from functools import cache
from pathlib import Path

import pytest
from helpers import answer, run
from PIL import Image

from reroll import RerollError
from reroll.games import minecraft
from reroll.games.minecraft import KIT, World
from reroll.search import search, show, tabulate
from reroll.wishes.hunt import Hunt

VILLAGE = "structure(village, within=96)"
TIED_SEED = 695  # its climate at the origin lies on the side of a box


def rows(name):
    return json.loads((Path(__file__).parent / "values" / f"{name}.json").read_text("utf-8"))["rows"]


def hunt_for(wishes, version="1.21.4"):
    return Hunt(KIT, [("", wish) for wish in wishes], {"version": version})


@pytest.mark.parametrize("version", minecraft.VERSIONS)
def test_biomes(version):
    world_of, points = cache(World), [row[1:] for row in rows("biomes") if row[0] == version]
    assert len(points) == 200
    assert [world_of(seed, version).biome(x, y, z) for seed, x, y, z, _ in points] == [row[-1] for row in points]


def test_spawns_and_the_nether():
    for version, seed, spawn, _, nether in rows("worlds"):
        world = World(seed, version)
        assert list(world.spawn()) == spawn
        assert [[x, z, world.nether_biome(x, z)] for x, z, _ in nether] == nether


@pytest.mark.slow
@pytest.mark.parametrize("row", rows("worlds")[:4], ids=lambda row: row[0])
def test_strongholds(row):
    version, seed, _, strongholds, _ = row
    shown = show("minecraft", seed, {"version": version, "radius": 256, "strongholds": True}).contents
    assert [each.partition(" hangs")[0] for each in shown["structures"]["stronghold"]] == [
        f"({x}, {z})" for x, z in strongholds
    ]
    nearest = int(min(x * x + z * z for x, z in strongholds) ** 0.5)
    for within, expected in (nearest - 1, False), (nearest + 1, True):
        hunt = hunt_for([f"structure(stronghold, within={within})"], version)
        assert hunt.keep(hunt.parts)(None, seed) == expected


@pytest.mark.parametrize("way", ["parts", pytest.param("plain_parts", marks=pytest.mark.slow)])
@pytest.mark.parametrize("row", rows("wishes"), ids=lambda row: row[1])
def test_wishes(row, way):
    version, wish, first, count, hits = row
    hunt = hunt_for([wish], version)
    keep = hunt.keep(getattr(hunt, way))
    assert [offset for offset in range(count) if keep(None, first + offset)] == hits


@pytest.mark.slow
@pytest.mark.parametrize("row", rows("hunts"), ids=lambda row: " and ".join(row[0]))
def test_whole_hunts(row):
    """No hit is lost, and each further one says that it hangs on a tie."""
    wishes, end, expected = row
    hunt = hunt_for(wishes)
    keep = hunt.keep(hunt.parts)
    width = 9000 // end + 1  # so that even few seeds are enough points to be compiled
    verdicts = tabulate(lambda seed, row: row == 0 and keep(None, seed), range(end), range(width))[0]
    hits = set(verdicts.nonzero()[0].tolist())
    assert hits >= set(expected)
    assert len(hits) - len(expected) <= len(expected) // 100
    assert all("tie" in " ".join(hunt.remarks(None, seed)) for seed in hits - set(expected))


@pytest.mark.slow
def test_a_search_is_compiled_and_spells_its_seeds_signed():
    version, wish, first, count, hits = next(row for row in rows("wishes") if row[2] < 0 and "spawn" in row[1])
    seeds = f"{first + 2**64}..{first + 2**64 + count - 1}"
    found = answer("search", "minecraft", "--want", wish, "--set", f"version={version}", "--seeds", seeds)
    assert found["seeds"] == [first + offset for offset in hits]
    assert found["compiled"]
    assert all("the spawn hangs on the ground's height" in each for each in found["details"])


@pytest.mark.slow
def test_a_filter_of_one_s_own_compiles():
    def keep(seed):
        world = World(seed, "1.21.4")
        return minecraft.structure(world, "village", within=96) and world.biome(0, 256, 0) != "the_void"

    result = search("none", keep, range(2000))
    assert result.compiled
    assert result.seeds == [seed for seed in rows("hunts")[1][2] if seed < 2000]


@pytest.mark.slow
def test_four_witch_huts_in_swamps():
    """cubiomes, given the same four low parts, finds 257 worlds."""
    wish = "structure(swamp_hut, within=230, count=4)"
    assert search("minecraft", None, range(300_000), want=wish, families=True, listed=0).count == 257
    assert search("minecraft", want=wish, limit=1).seeds == [-9144559043375687722]


def test_a_hit_says_what_else_it_hangs_on():
    mansion = rows("hunts")[3]
    assert hunt_for(mansion[0]).remarks(None, mansion[2][0]) == ["the mansion hangs on the ground's height"]
    assert hunt_for([VILLAGE]).remarks(None, 248) == []
    assert World(244).biome(0, 32, 0) == "dripstone_caves"
    assert hunt_for([VILLAGE]).remarks(None, 244) == ["the village hangs on the ground's height"]


def test_both_biomes_of_a_tie_are_granted_with_a_remark():
    world = World(TIED_SEED)
    assert len(world.biomes(0, 256, 0)) == 2
    for name in world.biomes(0, 256, 0):
        hunt = hunt_for([f"biome({name})"])
        assert hunt.keep(hunt.parts)(None, TIED_SEED)
        assert hunt.remarks(None, TIED_SEED) == [f"the {name} hangs on a tie between biomes"]


@pytest.mark.parametrize(
    ("wish", "version", "message"),
    [
        ("biome(cherry_grove)", "1.19.4", "1.19.4 has no cherry_grove"),
        ("biome(pale garden)", "1.20.6", "1.20.6 has no pale_garden"),
        ("structure(witch hut, 300)", "1.21.4", "Did you mean swamp_hut"),
        ("structure(woodland mansion, 300)", "1.21.4", "Did you mean mansion"),
        ("structure(pillager_outpost, 300)", "1.21.4", "Did you mean outpost"),
        ("structure(mineshaft, 300)", "1.21.4", "trial_chambers, village"),
        ("biome(jungel)", "1.21.4", "Did you mean jungle"),
        ("structure(trial_chambers, 300)", "1.20.6", "1.20.6 has no trial_chambers"),
        ("biome(deep_dark, within=500)", "1.21.4", "give a lower y"),
        ("biome(plains, within=5000, step=4)", "1.21.4", "larger step"),
        ("structure(swamp_hut, within=200, count=4)", "1.21.4", "only 3 can be"),
        ("structure(stronghold, within=1000)", "1.21.4", "no stronghold is within"),
        ("structure(end_city, within=900)", "1.21.4", "no city within"),
        ("structure(fortress, within=100, of=spawn)", "1.21.4", "measure from the origin"),
        ("slime_chunks(count=6, within=16)", "1.21.4", "only 5 chunks"),
        ("biome(plains)", "1.16.5", "nearest that is built in is 1.18.2"),
    ],
)
def test_refusals(wish, version, message):
    with pytest.raises(RerollError, match=message):
        hunt_for([wish], version)


def test_a_cell_has_one_biome():
    for wishes in ["biome(desert)", "biome(plains)"], ["biome(warped_forest)", "biome(nether_wastes, y=30)"]:
        with pytest.raises(RerollError, match="cannot be both"):
            hunt_for(wishes)
    apart = ["desert", "deep_dark, y=-32", "plains, of=spawn", "forest, within=64", "warped_forest"]
    assert len(hunt_for([f"biome({each})" for each in apart]).wishes) == len(apart)


@pytest.mark.slow
def test_the_map(tmp_path):
    """Each biome has a colour of its own, and the spawn a red mark."""
    done = run("show", "minecraft", "262", "--picture", tmp_path / "map.png")
    assert "cannot compile" not in done.stderr
    image, world, colours = Image.open(tmp_path / "map.png").convert("RGB"), World(262), {}
    for column in range(5, 512, 50):
        for row in range(5, 512, 50):
            name = world.biome(4 * column - 1024, 256, 4 * row - 1024)
            colours.setdefault(name, []).append(image.getpixel((column, row)))
    usual = {name: max(each, key=each.count) for name, each in colours.items()}
    assert len(set(usual.values())) == len(usual) > 8
    assert sum(each.count(usual[name]) for name, each in colours.items()) >= 115  # of 121; marks may hide a few
    x, z = world.spawn()
    red, green, _ = image.getpixel(((x + 1024) // 4 - 5, (z + 1024) // 4))
    assert red > 4 * green
