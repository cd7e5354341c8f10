"""The command line, as a separate process."""

import json
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from functools import partial

import pytest
import typer
from helpers import COMMAND, ROOT, answer, run

from reroll.cli import app


def test_roll_saves_rewinds_and_restores():
    rolled = answer("roll", "gm8", "--seed", 152, "random(100)")
    assert (round(rolled["values"][0], 2), rolled["shown_state"]) == (76.98, [-988912903])
    for state in (rolled["state"], -988912903):
        assert answer("roll", "gm8", "--state", state, "--skip", -1, "random(100)") == rolled
    assert "649090867" in run("roll", "gm8", "--state", 0, "--skip", -1).stdout
    assert answer("roll", "gm8", "--seed", "0x98", "--repeat", 2, "irandom(99)", "choose('a')")["values"][:2] == [
        76,
        "a",
    ]


def test_roll_does_not_load_the_compiler():
    code = "import sys, reroll.cli, reroll.rolls; print([*{'llvmlite', 'numpy', 'reroll.ir'} & {*sys.modules}])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_engines_lists_calls_and_evidence():
    listed = {engine["name"]: engine for engine in answer("engines")["engines"]}
    assert "irandom(n)" in listed["gamemaker"]["calls"]
    assert "unknown" in listed["gamemaker"]["refused"]["ds_list_shuffle"]


def test_crack_answers_in_the_fixed_form():
    dice = answer("roll", "gm8", "--seed", 152, "--repeat", 23, "irandom(5)")["values"]
    cracked = answer("crack", "-", "--call", "irandom(5)", "--next", 3, given=" ".join(map(str, dice[:20])))
    assert (cracked["status"], cracked["assumed"]) == ("unique", "a fresh seed")
    (found,) = cracked["candidates"]
    expected = {
        "engine": "gm8",
        "seed": 152,
        "offset": 0,
        "next": dice[20:],
        "wrong_lines": [],
        "unconfirmed_lines": [],
    }
    assert found.items() >= expected.items()
    assert "more rolls" in run("crack", "-", "--call", "irandom(5)", given="1 2 3 4 5", status=1).stdout


def test_search_says_when_no_seed_can_do_it():
    done = run("search", "gamemaker", "-", given="irandom_range(1, 30000) -> 1", status=1)
    assert "65,536 seed classes" in done.stderr
    assert "No seed of gamemaker can ever give this" in done.stderr


def test_a_filters_prints_stay_out_of_the_json(tmp_path):
    (tmp_path / "f.py").write_text("def keep(rng, seed):\n    print(seed)\n    return seed == 3\n", "utf-8-sig")
    found = answer("search", "gm8", tmp_path / "f.py", "--seeds", "-5..5")
    assert (found["seeds"], found["searched"], found["compiled"]) == ([3], 11, False)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_prints_the_hits_so_far(tmp_path):
    (tmp_path / "f.py").write_text(
        "def keep(rng, seed):\n    return seed == 3 or rng.draw() * rng.draw() == 2**61 - 1\n"
    )
    hits = tmp_path / "hits"
    command = [*COMMAND, "search", "gamemaker", tmp_path / "f.py", "--seeds", "0..1e15", "-o", hits, "--json"]
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits its being ignored
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=listen
    ) as process:
        while not (hits.exists() and hits.read_text()):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        found = json.loads(process.communicate()[0])
    assert (process.returncode, found["seeds"], found["interrupted"]) == (130, [3], True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("roll gm9 --seed 1", "no engine"),
        ("roll gm8 'random(1)'", "--seed"),
        ("roll gm8 --seed x", "whole number"),
        ("roll gamemaker --seed 1 'ds_list_shuffle([1, 2])'", "unknown"),
        ("roll gm8 --seed 1 'random(\x1b[2J)'", r"\x1b"),
        ("search gm8 missing.py", "Cannot read missing.py"),
        ("search gm8 examples/loot.py --seeds 9..1", "empty"),
        ("search gm8 LICENSE", "LICENSE"),
        ("crack examples/dice.txt --state 5", "engine"),
    ],
)
def test_mistakes_get_one_message(arguments, message):
    done = run(*shlex.split(arguments), status=2)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert message in done.stderr


COMMANDS = """engines roll distance crack search trace diff check gml audit odds duel key port sample plot dither
sprites paint csharp c"""


@pytest.mark.parametrize("command", COMMANDS.split())
@pytest.mark.slow
def test_each_help_has_an_example_that_works(command, tmp_path):
    example = " ".join(run(command, "--help").stdout.partition("Example: reroll")[2].partition("\n\n")[0].split())
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    done = run(*(sys.executable if word == "python" else word for word in shlex.split(example)), cwd=tmp_path)
    assert done.stdout or any(path.is_file() for path in tmp_path.iterdir())


def test_the_help_lists_each_command_once_under_its_job():
    listed = re.findall(r"^  ([a-z]+)  +[A-Z]", run("--help").stdout, re.MULTILINE)
    assert sorted(listed) == sorted(typer.main.get_command(app).commands)
    assert re.search(r"^Find a desync:\n  check ", run("--help").stdout, re.MULTILINE)


def test_the_version_is_the_newest_in_the_changelog():
    newest = re.search(r"^## ([\d.]+)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)[1]
    assert run("--version").stdout == f"reroll {newest}\n"
