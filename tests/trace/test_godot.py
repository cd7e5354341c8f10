"""Tracing and checking Godot games, with each Godot that is on PATH."""

import shutil
import subprocess
from pathlib import Path

import pytest

from reroll.errors import RerollError
from reroll.logs import Log
from reroll.trace.check import check
from reroll.trace.launch import record
from reroll.trace.runtimes.godot import Godot
from reroll.trace.runtimes.godot.hooks import TRACER
from reroll.trace.runtimes.godot.rewriting import Rewriter

COMMANDS = {3: ["godot3-server"], 4: ["godot", "--headless"]}
SCENE = """[gd_scene load_steps=2 format=2]
[ext_resource path="res://main.gd" type="Script" id=1]
[node name="Main" type="Node"]
script = ExtResource( 1 )
"""
GAME = """extends Node
var steps = 0
var loot := RandomNumberGenerator.new()
var sparks := RandomNumberGenerator.new()
func _ready():
	var started = CLOCK.get_ticks_msec()
	sparks.randomize()
	seed(7)
	loot.seed = 8
	pass  # ready
	if started < 0: print("early")
func _process(_delta):
	pass  # process
func _physics_process(_delta):
	steps += 1
	print(randi() % 100, " ", loot.randi_range(1, 6))
	pass  # physics
	if steps == 5: get_tree().quit()
"""
EVERY_CALL = """extends SceneTree
class Deck:
	var cards = [1, 2, 3, 4.5, "five"]
	var state = 0
	func shuffle():
		cards.shuffle()
	func randf_range(_a, _b) -> String:
		return "mine"
static func roll(sides: int) -> int:
	return randi() % sides
func _init():
	seed(3)
	var rng := RandomNumberGenerator.new()
	rng.seed = randi()
	rng.seed += 1
	var deck = Deck.new()
	deck.shuffle()
	var real := rng.randf_range(
		0.1, randf() + 1)
	var die := roll(6)
	print(deck.cards, deck.randf_range(1, 2), " randi() ", die, [rng][0].randi(), rng.randfn(), rng.seed)
	print("%.15f" % real)
	quit()
"""


def installed(version):
    absent = pytest.mark.skipif(not shutil.which(COMMANDS[version][0]), reason=f"Godot {version} is not installed")
    return pytest.param(version, marks=[absent, pytest.mark.slow] if version == 4 else [absent])


@pytest.fixture(params=[installed(3), installed(4)])
def version(request, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    return request.param


def game(version, source=GAME, **planted):
    for mark, line in planted.items():
        source = source.replace(f"pass  # {mark}", line)
    Path("game").mkdir()
    Path("game/project.godot").write_text(
        f'config_version={version + 1}\n[application]\nrun/main_scene="res://main.tscn"\n'
    )
    Path("game/main.tscn").write_text(SCENE)
    Path("game/main.gd").write_text(source.replace("CLOCK", "OS" if version == 3 else "Time"))
    return [*COMMANDS[version], "--path", "game"]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def events(path):
    return [event for event in Log(path).events() if event.kind != "frame"]


def test_a_sound_game_passes_and_its_files_are_untouched(version):
    command = game(version)
    before = contents("game")
    assert check(command, runs=2).reproducible
    assert contents("game") == before


@pytest.mark.parametrize(
    ("planted", "cause", "origin"),
    [
        ({"process": "randf()"}, "frame-rate", "main.gd:13"),
        pytest.param({"ready": "loot.randomize()"}, "unseeded", "main.gd:10", marks=pytest.mark.slow),
        pytest.param({"ready": "seed(CLOCK.get_ticks_usec())"}, "clock", "main.gd:10", marks=pytest.mark.slow),
    ],
)
def test_a_planted_bug_gets_its_origin(version, planted, cause, origin):
    verdict = check(game(version, **planted))
    assert (verdict.reproducible, verdict.difference.cause, verdict.origin) == (False, cause, origin)


@pytest.mark.slow
def test_only_godot_4_seeds_its_global_generator_by_chance(version):
    verdict = check(game(version, GAME.replace("seed(7)", "pass")))
    assert (verdict.reproducible, verdict.origin) == ((True, None) if version == 3 else (False, "main.gd:16"))


@pytest.mark.slow
def test_the_engines_banner_does_not_vouch_for_a_game_that_prints_nothing(version):
    silent = GAME.replace('print(randi() % 100, " ", loot.randi_range(1, 6))', "randi()")
    verdict = check(game(version, silent, ready="randomize()"))
    assert (verdict.reproducible, verdict.origin) == (False, "main.gd:10")


@pytest.mark.slow
def test_a_written_file_counts(version):
    opening = {3: "var f = File.new(); f.open(PATH, File.WRITE)", 4: "var f = FileAccess.open(PATH, FileAccess.WRITE)"}
    line = opening[version].replace("PATH", '"res://level.txt"') + "; f.store_32(sparks.randi()); f.close()"
    verdict = check(game(version, ready=line))
    assert (verdict.reproducible, verdict.origin) == (False, "main.gd:7")
    assert not Path("game/level.txt").exists()


@pytest.mark.slow
def test_a_run_that_is_killed_keeps_its_trace_and_output(version, capfd):
    record(game(version, physics="if steps == 4: OS.kill(OS.get_process_id())"), "run.trace")
    draws = [event for event in events("run.trace") if event.kind == "draw"]
    assert len(draws) >= 2
    assert f"{int(draws[0].result) % 100} {draws[1].result}\n" in capfd.readouterr().out


def test_tracing_changes_no_result(version, capfd):
    Path("every.gd").write_text(EVERY_CALL)
    command = [*COMMANDS[version], "-s", "every.gd"]
    plain = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert record(command, "run.trace", generators=["roll"]) == plain.returncode == 0
    assert tuple(capfd.readouterr()) == (plain.stdout, plain.stderr)
    found = [event for event in events("run.trace") if event.kind != "entropy"]
    assert [(event.function, int(event.site.removeprefix("every.gd:"))) for event in found] == [
        *[("seed", 12), ("randi", 14), ("seed", 14), ("seed", 15), ("shuffle", 6), ("randf", 19)],
        *[("randf_range", 18), ("randi", 10), ("roll", 20), ("randi", 21), ("randfn", 21)],
    ]
    assert found[6].call == f"randf_range(0.1, {float(found[5].result) + 1!r})"
    assert "4.5" in found[4].result
    assert Path("run.trace").read_text().endswith("\nend\n")


@pytest.mark.slow
def test_a_script_that_is_built_into_a_scene_is_traced(version):
    command = game(version)
    Path("game/main.tscn").write_text(
        '[gd_scene load_steps=2 format=2]\n[sub_resource type="GDScript" id=1]\nscript/source = "extends Node\n'
        'func _ready():\n\tprint(\\"a\\\\n\\", randi())\n\tget_tree().quit()\n"\n'
        '[node name="Main" type="Node"]\nscript = SubResource( 1 )\n'
    )
    assert record(command, "run.trace") == 0
    assert [event.site for event in events("run.trace")] == ["main.tscn:5"]


def rewritten(source, version=3):
    return Rewriter(version, [source]).rewritten(source, "a.gd").replace(TRACER, "T")


@pytest.mark.parametrize(
    "source",
    [
        'print(\'randi()\', "a \\" randf()")  # randomize()\n',
        'var text = """\nrandi() "\nrng.seed = 1\n"""\n',
        "func randi_range(a, b):\n\treturn randi_range(a, b) + dice.randi_range(1, 2)\n",
        "func randf():\n\treturn self.randf() + .randf() + my_randf()\n",
        "func shuffle(cards):\n\tdeck.shuffle(cards)\n\tvar order = deck.shuffle()\n",
        "signal seed(value)\nfunc f():\n\tplayer.state = 1\n\treturn rng.seed == 2\n",
    ],
)
def test_strings_comments_and_the_games_own_functions_are_left_alone(source):
    assert rewritten(source) == source


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("return -a.b[1].c().randi() % 2", "return -T.m_randi(1, a.b[1].c()) % 2"),
        ("if x: $A/B.cards.shuffle()", "if x: T.m_shuffle(1, $A/B.cards)"),
        ("x = 5 % [a].pick_random().pick_random()", "x = 5 % T.m_pick_random(2, T.m_pick_random(1, [a]))"),
        ("f(%Die.rng\n\t.randi())", "f(T.m_randi(1, %Die.rng\n\t))"),
        ("OS.delay_msec(randi())", "OS.delay_msec(T.waits(1, T.g_randi(2)))"),
    ],
)
def test_the_whole_owner_of_a_call_is_found(source, expected):
    assert rewritten(source, 4) == expected


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ([], ["--main-pack", "game.pck"], "exported"),
        (["game.pck"], [], "exported"),
        (["project.godot", "Game.csproj"], [], "C#"),
        ([], [], "no project.godot"),
    ],
)
def test_what_cannot_be_hooked_gets_a_message(tmp_path, files, options, message):
    for name in files:
        (tmp_path / name).touch()
    with pytest.raises(RerollError, match=message):
        Godot(["godot", "--path", str(tmp_path), *options], tmp_path / "temporary")
