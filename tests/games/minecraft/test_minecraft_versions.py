"""Importing a version. The reports are those of a small made-up game, in the data generator's form."""

import json
import subprocess
import sys

import pytest

from reroll import RerollError
from reroll.games.minecraft import KIT, World
from reroll.games.minecraft.importing import import_version
from reroll.games.minecraft.version import FOLDER, load
from reroll.search import search
from reroll.wishes.hunt import Hunt


def entry(biome, **parameters):
    others = dict.fromkeys(("temperature", "humidity", "continentalness", "erosion", "weirdness"), (-1.0, 1.0))
    return {"biome": f"minecraft:{biome}", "parameters": others | {"depth": 0.0, "offset": 0.0} | parameters}


def write_reports(folder, is_old=False):
    worldgen = "reports/worldgen/minecraft/worldgen" if is_old else "data/minecraft/worldgen"
    point = {"location": 0.0, "derivative": 0.0, "value": 0.1}
    spline = {"coordinate": "continents" if is_old else "minecraft:overworld/continents", "points": [point]}
    spans = {"cold": [[-1.0, -0.7799], [-0.7799, 0.0]], "warm": [[0.0, 1.0]]}
    overworld = {"biomes": [entry(name, temperature=span) for name in spans for span in spans[name]]}
    nether = {"biomes": [entry("hot")]}
    files = {
        f"{worldgen}/structure_set/igloos": {"placement": {"salt": 7, "spacing": 4, "separation": 3}},
        f"{worldgen}/{'configured_structure_feature' if is_old else 'structure'}/igloo": {"biomes": "#minecraft:a"},
        "data/minecraft/tags/worldgen/biome/a": {"values": ["#minecraft:b"]},
        "data/minecraft/tags/worldgen/biome/b": {"values": ["minecraft:cold"]},
    }
    for name, (first, amplitudes) in json.loads((FOLDER / "1.21.4.json").read_text("utf-8"))["noises"].items():
        files[f"{worldgen}/noise/{name}"] = {"firstOctave": first, "amplitudes": amplitudes}
    if is_old:
        files[f"{worldgen}/noise_settings/overworld"] = {"noise": {"terrain_shaper": {"offset": spline}}}
        for name, biomes in ("overworld", overworld), ("the_nether", nether):
            files[f"reports/worldgen/minecraft/dimension/{name}"] = {"generator": {"biome_source": biomes}}
    else:
        files[f"{worldgen}/density_function/overworld/offset"] = {"argument": {"spline": spline}}
        for name, biomes in ("overworld", overworld), ("nether", nether):
            files[f"reports/biome_parameters/minecraft/{name}"] = biomes
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.json").write_text(json.dumps(contents), "utf-8")


@pytest.mark.parametrize("number", ["1.18.2", "1.21.5"])
def test_an_imported_version_decides_biomes_and_structures(tmp_path, number):
    write_reports(tmp_path, number == "1.18.2")
    path = tmp_path / "mine.json"
    path.write_text(import_version(tmp_path, number), "utf-8")
    assert json.loads(path.read_text("utf-8"))["overworld"]["cold"] == [f"-10000..0 {'-10000..10000 ' * 4}0 0"]
    assert load(str(path)).rules.strongholds_fork == (number == "1.21.5")
    hunt = Hunt(KIT, [("", "structure(igloo, within=0)")], {"version": str(path)})
    are_cold = [World(seed).climate(8, 0, 8)[0] < 0 for seed in range(8)]
    assert len(set(are_cold)) == 2
    assert [World(seed, str(path)).biome(8, 0, 8) == "cold" for seed in range(8)] == are_cold
    assert [hunt.keep(hunt.parts)(None, seed) for seed in range(8)] == are_cold


@pytest.mark.slow
def test_a_checkpoint_is_refused_once_the_version_s_file_has_changed(tmp_path):
    write_reports(tmp_path)
    path, text = tmp_path / "mine.json", import_version(tmp_path, "1.21.5")

    def resumed(contents):
        path.write_text(contents, "utf-8")
        load.cache_clear()  # as in a new process
        options = {"settings": {"version": str(path)}, "checkpoint": tmp_path / "saved"}
        return search(KIT, ["biome(cold)"], range(4), **options).seeds

    assert resumed(text) == resumed(json.dumps(json.loads(text), indent=7))
    with pytest.raises(RerollError, match=r"checkpoint|another search"):
        resumed(text.replace("-10000..0 ", "-10000..-5000 "))


def test_the_command_writes_a_file_and_never_replaces_one(tmp_path):
    write_reports(tmp_path)
    command = [sys.executable, "-m", "reroll.games.minecraft", tmp_path, "1.21.5", tmp_path / "new.json"]
    assert [subprocess.run(command, capture_output=True).returncode for _ in range(2)] == [0, 2]
    assert load(str(tmp_path / "new.json")).name == "1.21.5"


def test_a_file_s_numbers_may_have_a_point_but_must_be_finite(tmp_path):
    text = (FOLDER / "1.21.4.json").read_text("utf-8")
    (tmp_path / "point.json").write_text(text.replace("[-10, ", "[-10.0, "), "utf-8")
    assert load(str(tmp_path / "point.json")).layers == load("1.21.4").layers
    (tmp_path / "nan.json").write_text(text.replace("[1.5, ", "[NaN, "), "utf-8")
    with pytest.raises(RerollError, match="NaN"):
        load(str(tmp_path / "nan.json"))


def test_bad_reports_and_files_are_refused(tmp_path):
    with pytest.raises(RerollError, match="Run the data generator"):
        import_version(tmp_path, "1.21.5")
    write_reports(tmp_path)
    with pytest.raises(RerollError, match="number of a release"):
        import_version(tmp_path, "1.17")
    noise = tmp_path / "data/minecraft/worldgen/noise/ridge.json"
    noise.write_text("{}", "utf-8")
    with pytest.raises(RerollError, match="a form that Reroll does not know"):
        import_version(tmp_path, "1.21.5")
    with pytest.raises(RerollError, match="is no version of Minecraft"):
        load(str(noise))


@pytest.mark.parametrize(
    ("version", "said"),
    [
        ("1.20.1", "is 1.20.6. Reroll has not compared their worlds"),
        ("1.20", "is 1.20.6. Reroll has not compared their worlds"),
        ("1.21.1", "is 1.21.4. It chooses the spawn by another rule."),
        ("1.19.2", "is 1.19.4. It places strongholds by another rule."),
        ("1.21.10", "is 1.21.4. Reroll has not compared their worlds"),
        ("26.1", "is 1.21.4. Reroll has not compared their worlds"),
        ("1.8.9", "is 1.18.2. The game's way of making worlds changed in 1.18"),
        ("bedrock", 'There is no version "bedrock"'),
    ],
)
def test_a_version_that_is_not_built_in_names_the_nearest(version, said):
    with pytest.raises(RerollError, match=said):
        load(version)
