"""Nothing is lost, nothing leaks, and limits hold."""

import os
import random
import re
import subprocess
import sys
import textwrap
from functools import partial

import pytest
from helpers import COMMAND, ROOT, Notes, run

from reroll import RerollError, outputs, watchdog
from reroll.audit.duel.game import MAX_ROUNDS
from reroll.audit.samples import MAX_ROLLS
from reroll.crack import crack
from reroll.search import search
from reroll.trace.diff import diff

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX's limits and signals")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full, or a cap on memory")

OLD = b"reroll trace 1\tpython\nend\n"
GAME = "import random; random.seed(1); [random.random() for _ in range(20000)]"
WRITERS = {
    "a.png": ["plot", "on-circle", "-n", "500"],
    "b.png": ["sprites", "invader"],
    "c.png": ["dither", "examples/sunset.png", "--bits", "3"],
    "d.png": ["paint", "decode", "examples/sunset.walks"],
    "e.png": ["audit", "examples/table_dice.csv", "--seconds", "0"],
    "f.walks": ["paint", "encode", "examples/sunset.png", "--bytes", "120", "--seconds", "3"],
    "g.trace": ["trace"],
}


def arguments_for(name, path):
    return [*WRITERS[name], "-o", str(path), *(["--", sys.executable, "-c", GAME] if name == "g.trace" else [])]


def limited(name, size):
    import resource

    return partial(resource.setrlimit, getattr(resource, name), (size, size))


@posix_only
@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.slow
def test_a_full_disk_leaves_the_old_file(name, tmp_path):
    (path := tmp_path / name).write_bytes(OLD)
    room = 100_000 if name == "g.trace" else 8  # the recorder itself is copied first
    done = run(*arguments_for(name, path), status=2, preexec_fn=limited("RLIMIT_FSIZE", room))
    assert (path.read_bytes(), name in done.stderr) == (OLD, True)
    assert name == "g.trace" or os.listdir(tmp_path) == [name]


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.slow
def test_a_kill_just_before_the_end_leaves_the_old_file(name, tmp_path):
    (path := tmp_path / name).write_bytes(OLD)
    dying = "import os, pathlib; pathlib.Path.replace = lambda *_: os._exit(9); from reroll.cli import main; main()"
    assert subprocess.run([sys.executable, "-c", dying, *arguments_for(name, path)], cwd=ROOT).returncode == 9
    assert path.read_bytes() == OLD


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.slow
def test_an_unwritable_output_is_refused_before_the_work(name, tmp_path):
    arguments = [each.replace("examples/", "absent/") for each in arguments_for(name, tmp_path / "no" / name)]
    assert "folder that exists" in run(*arguments, status=2).stderr


@pytest.mark.parametrize("command", [["pyhton", "game.py"], [sys.executable, "gmae.py"], [sys.executable, "-I", "-V"]])
def test_a_mistyped_command_leaves_the_old_trace(command, tmp_path):
    for name in ("good.trace", "good.child1.trace"):
        (tmp_path / name).write_bytes(OLD)
    run("trace", "-o", tmp_path / "good.trace", "--", *command, status=2)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "good.trace": OLD,
        "good.child1.trace": OLD,
    }


def test_the_trace_of_a_crash_takes_the_name_and_the_old_one_is_kept(tmp_path):
    for name in ("t.trace", "t.child1.trace", "t.child2.trace"):
        (tmp_path / name).write_bytes(OLD)
    game = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {GAME!r}]); {GAME}; sys.exit(3)"
    run("trace", "-o", tmp_path / "t.trace", "--", sys.executable, "-c", game, status=3)
    drawn = {path.name: path.read_text().count("\ndraw\t") for path in tmp_path.iterdir()}
    assert drawn == {"t.trace": 20000, "t.child1.trace": 20000} | {
        f"t.reroll-earlier{child}.trace": 0 for child in ("", ".child1", ".child2")
    }


@posix_only
def test_a_link_and_a_files_mode_are_kept(tmp_path):
    (target := tmp_path / "target").write_bytes(OLD)
    target.chmod(0o600)
    (link := tmp_path / "link").symlink_to(target)
    outputs.write_bytes(link, b"new")
    assert (link.is_symlink(), target.read_bytes(), target.stat().st_mode & 0o777) == (True, b"new", 0o600)


@linux_only
@pytest.mark.parametrize("arguments", ["engines", "port gm8 --lang c", "roll gm8 --seed 1 --raw", "engines --json"])
def test_a_full_standard_output_is_one_line(arguments):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, *arguments.split()], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "Cannot write the output: No space left on device.\n")


@pytest.mark.parametrize("arguments", ["--raw", "--repeat 1e9 draw()"])
def test_a_closed_pipe_gets_no_message(arguments):
    command = [*COMMAND, "roll", "gm8", "--seed", "1", *arguments.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.stderr.read() == b""


SECRETS = """
    import collections, random, secrets, sys
    import reroll.trace
    class User:
        def __init__(self, name, password): self.name, self.password = name, password
    Card = collections.namedtuple("Card", "owner number")
    random.seed(1)
    users = [User("annabel", "hunter2"), User(sys.argv[1], "swordfish")]
    random.choice(users), random.choice([Card("annabel", 40128888)]), random.choice([{"annabel": 40128888}])
    reroll.trace.checkpoint("users", users)
    if sys.argv[2:]:
        system = random.SystemRandom()
        system.shuffle(words := ["correct", "horse", "battery"])
        print(secrets.choice(words), system.randint(10**8, 10**9), *system.sample(range(10**8, 10**9), 2))
"""


def test_a_trace_holds_no_secret_and_diff_finds_the_same_causes(tmp_path):
    (tmp_path / "game.py").write_text(textwrap.dedent(SECRETS))

    def traced(name, *arguments):
        printed = run("trace", "-o", tmp_path / name, "--", sys.executable, tmp_path / "game.py", *arguments).stdout
        for secret in ("hunter2", "swordfish", "annabel", "40128888", "horse", *printed.split()):
            assert secret not in (tmp_path / name).read_text()
        return tmp_path / name

    assert not diff(traced("a", "bob"), traced("b", "bob")).diverged
    assert diff(tmp_path / "a", traced("c", "cyd")).cause == "argument"
    assert diff(traced("d", "bob", "more"), traced("e", "bob", "more")).cause == "unseeded"


def test_an_endless_filter_is_named_with_its_line_and_seed(tmp_path, monkeypatch):
    monkeypatch.setattr(watchdog.EndlessFilter, "seconds", 0.5)
    (tmp_path / "f.py").write_text("def keep(rng, seed):\n    while seed == 77: pass\n    return seed == 5\n")
    with pytest.raises(RerollError, match=r"f\.py, line 2: .*at seed 77") as stopped:
        search("gm8", tmp_path / "f.py", range(1000))
    assert stopped.value.result.seeds == [5]


@pytest.mark.slow
def test_a_state_in_which_a_call_never_returns_is_left_out(tmp_path):
    die = "    def d6(self):\n        while not 1 <= (face := self.draw() & 7) <= 6: pass\n        return face\n"
    (engine := tmp_path / "e.py").write_text((ROOT / "examples/xorshift32.py").read_text() + die)
    seen = run("roll", engine, "--seed", 77, "--repeat", 14, "d6()").stdout.split()
    answer = crack(seen, engine, call="d6()", seeds=range(100), watcher=(notes := Notes()))
    assert answer.candidates[0].seed == 77
    assert re.search(r"e\.py, line \d+: .* seed 0 is left out", notes.text)


@linux_only
@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "line", "limit"),
    [
        ("audit --seconds 0", lambda source: f"{source.random():.12f}", MAX_ROLLS),
        ("audit --seconds 0", lambda source: f"10:00,{source.randint(1, 6)}", MAX_ROLLS),
        ("duel --predictor suffix --replay", lambda source: " ".join(source.choices("RPS", k=2)), MAX_ROUNDS),
        ("crack --engine gm8 --seconds 5 --die 6", lambda source: source.randint(1, 6), 100_000),
    ],
    ids=["reals", "table", "duel", "crack"],
)
def test_limits_hold_in_one_gigabyte(arguments, line, limit, tmp_path):
    source, options = random.Random(1), {"preexec_fn": limited("RLIMIT_AS", 10**9)}
    (path := tmp_path / "log").write_text("".join(f"{line(source)}\n" for _ in range(limit)))
    run(*arguments.split(), path, status=int("crack" in arguments), **options)
    with path.open("a") as file:
        file.write(f"{line(source)}\n")
    assert f"limit of {limit:,}" in run(*arguments.split(), path, status=2, **options).stderr
