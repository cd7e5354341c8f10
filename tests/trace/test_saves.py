"""`check` leaves the user's files as they were. Each program fails unless it finds day 500 and sees its own changes."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from reroll import RerollError
from reroll.trace.check import check
from reroll.trace.isolation.overlays import Overlays
from reroll.trace.runtimes.csharp import tracer

PROGRAMS = {
    "json_save.py": [sys.executable, "json_save.py"],
    "sqlite_save.py": [sys.executable, "sqlite_save.py"],
    "slots.py": [sys.executable, "slots.py"],
    "child_save.py": [sys.executable, "child_save.py"],
    "sync_save.js": ["node", "sync_save.js"],
    "async_save.mjs": ["node", "async_save.mjs"],
    "save.lua": ["lua5.4", "save.lua"],
    "love": ["love", "love"],
    "godot": ["godot3-server", "--path", "godot", "-s", "save.gd"],
}
# A tracer cannot copy what these write. Each has the command that builds it.
OUT_OF_REACH = {
    "shell_save.py": ([sys.executable, "shell_save.py"], None),
    "attached.py": ([sys.executable, "attached.py"], None),
    "save.c": (["./save"], ["cc", "-w", "save.c", "-o", "save"]),
    "Save.cs": (["mono", "Save.exe"], ["mcs", "Save.cs", "Reroll.cs"]),
}
ENDLESS = """import os, random, time
random.Random(1).random()
open("save.json", "w").write(os.urandom(8).hex())
print("saved", flush=True)
time.sleep(60)
"""


def mostly_slow(names, *quick):
    return pytest.mark.parametrize(
        "name", [pytest.param(n, marks=[pytest.mark.slow] * (n not in quick)) for n in names]
    )


@pytest.fixture(autouse=True)
def saves(tmp_path, monkeypatch):
    game, home = tmp_path / "user" / "game", tmp_path / "user" / "home"
    shutil.copytree(Path(__file__).parent / "cases" / "saves", game)
    files = {game / name: '{"day": 500}' for name in ("save.json", "save.bak")}
    files |= {game / "slots/1.sav": "one", game / "slots/old/0.sav": "old", game / "Reroll.cs": tracer()}
    files |= {home / "data" / folder / "farm/day": "500" for folder in ("love", "godot/app_userdata")}
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    with closing(sqlite3.connect(home / "save.db")) as database:
        database.executescript("create table game (day, roll); insert into game values (500, 0)")
    for name, folder in {"HOME": home, "USERPROFILE": home, "XDG_DATA_HOME": home / "data"}.items():
        monkeypatch.setenv(name, str(folder))
    monkeypatch.chdir(game)


@pytest.fixture(params=["overlays", "tracers"])
def keeper(request, tmp_path, monkeypatch):
    if request.param == "tracers":
        monkeypatch.setattr(Overlays, "if_possible", lambda *_: None)
    elif not Overlays.if_possible(tmp_path, []):
        pytest.skip("This system has no overlays")
    return request.param


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path.cwd().parent.rglob("*")}


def needed(command):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    return command


@mostly_slow(PROGRAMS, "json_save.py", "save.lua")
def test_a_program_that_saves(name, keeper):
    before = contents()
    verdict = check(needed(PROGRAMS[name]), jobs=2)
    assert verdict.reproducible, verdict.difference
    assert contents() == before


@mostly_slow(OUT_OF_REACH)
def test_writes_that_no_tracer_can_copy(name, keeper):
    command, build = OUT_OF_REACH[name]
    if build:
        subprocess.run(needed(build), check=True)
    before = contents()
    if keeper == "overlays":
        assert check(command).reproducible
    else:
        with pytest.raises(RerollError, match="allow_writes"):
            check(command)
    assert contents() == before


@pytest.mark.slow
def test_allowing_writes(keeper):
    Path("game.py").write_text("import os, random\nrandom.Random(1).random()\nos.system('echo 1 > note')")
    assert check([sys.executable, "game.py"], allow_writes=True).reproducible
    assert Path("note").exists() == (keeper == "tracers")


@pytest.mark.slow
def test_what_a_run_saves_in_a_database_is_compared(keeper):
    source = Path("sqlite_save.py").read_text().replace("Random(1).randint(1, 6)", "Random().random()")
    Path("sqlite_save.py").write_text(source)
    verdict = check(PROGRAMS["sqlite_save.py"])
    assert (verdict.reproducible, verdict.origin) == (False, "sqlite_save.py:5")


@pytest.mark.slow
def test_a_stopped_run(keeper):
    Path("game.py").write_text(ENDLESS)
    before = contents()
    check([sys.executable, "game.py"], runs=2, seconds=1.5)
    assert contents() == before


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_check_that_is_stopped_leaves_no_file_and_no_run(name, tmp_path):
    Path("game.py").write_text(ENDLESS.replace('"saved"', "os.getpid()"))
    (temporary := tmp_path / "temporary").mkdir()
    before = contents()
    command = [sys.executable, "-m", "reroll", "check", "--jobs", "2", "--", sys.executable, "game.py"]
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits its being ignored
    process = subprocess.Popen(command, env=os.environ | {"TMPDIR": str(temporary)}, preexec_fn=listen)

    def printed():
        return [text for path in temporary.glob("*/*/run.out") if (text := path.read_text()).endswith("\n")]

    def wait_until(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    wait_until(lambda: len(printed()) == 2)
    runs = [["ps", "-o", "args=", "-p", pid.strip()] for pid in printed()]
    process.send_signal(getattr(signal, name))
    process.wait(30)
    wait_until(lambda: not any(temporary.iterdir()))
    wait_until(lambda: not any(b"game.py" in subprocess.run(each, capture_output=True).stdout for each in runs))
    assert contents() == before
