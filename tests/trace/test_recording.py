"""What the recorder writes, and that the program does not notice it."""

import random
import subprocess
import sys
import venv
from hashlib import blake2s
from pathlib import Path
from random import choice

import pytest
from helpers import answer, run
from programs import events, traced, written

from reroll import RerollError, trace
from reroll.logs import Log
from reroll.trace.paths import children
from reroll.trace.recorder.describing import describe

EVERYTHING = """
    import copy, pickle, random, tempfile
    import numpy as np
    import reroll
    from numpy.random import default_rng
    from random import randint
    from reroll.search import search

    class Loaded(random.Random):
        def random(self):
            return super().random() ** 2

    def keep(rng):
        return rng.irandom(99) == 0

    random.seed(1); np.random.seed(2)
    own, legacy, modern, engine = random.Random(3), np.random.RandomState(4), default_rng(5), reroll.engine("gm8", 6)
    deck = list(range(20)); random.shuffle(deck)
    print(deck, randint(1, 6), random.gauss(0, 1), random.sample(range(10**9), 2), random.getrandbits(20000) % 97)
    print(own.choices("abc", weights=iter([1, 2, 3]), k=2), Loaded(7).randrange(10), np.random.rand(2))
    print(legacy.choice(5, 2, replace=False), modern.permutation(12), engine.irandom_range(1, 6), repr(modern)[:16])
    for twin in (copy.copy, copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng))):
        print(twin(own).random(), twin(legacy).rand(), twin(modern).random(), twin(engine).random(1))
    print(isinstance(modern, np.random.Generator), default_rng(modern) is modern, modern.spawn(1)[0].random())
    print(b"_reroll" in pickle.dumps([own, legacy, modern, engine]), pickle.loads(pickle.dumps(randint))(1, 1))
    found = search("gm8", keep, range(500)); print(found.seeds, found.compiled)
    roll = copy.deepcopy({"stored": own.random})["stored"]; print(roll(), own.random())
    print(pickle.loads(pickle.dumps(np.random.rand))(), copy.deepcopy(np.random.normal)(), np.random.ranf())
    tempfile.TemporaryDirectory().cleanup()
"""


def test_every_kind_of_generator_is_recorded_and_none_changes(tmp_path):
    command = [sys.executable, written(tmp_path, EVERYTHING)]
    printed = run("trace", "-o", tmp_path / "t", "--", *command).stdout
    assert printed == subprocess.check_output(command, text=True)
    drawn = events(tmp_path / "t")
    expected = "shuffle randint gauss sample getrandbits choices randrange rand choice permutation irandom_range"
    assert [event.function for event in drawn if event.site != "game.py:10"][:11] == expected.split()
    assert (drawn[1].stream, drawn[1].number, drawn[1].call, drawn[1].site) == (
        "random",
        2,
        "randint(1, 6)",
        "game.py:18",
    )
    assert drawn[0].call.startswith("shuffle([0, 1, 2, ... 20 items")
    assert sum(event.site == "game.py:22" for event in drawn) == 12
    assert all(event.site.startswith("game.py") and event.number > 0 for event in drawn)
    assert [event.call for event in events(tmp_path / "t", "seed")][:4] == [
        "seed(1)",
        "seed(2)",
        "Random(3)",
        "RandomState(4)",
    ]


def test_a_module_in_an_environment_without_reroll_keeps_its_own_sitecustomize(tmp_path):
    venv.create(tmp_path / "env", symlinks=sys.platform != "win32")
    python = tmp_path / "env" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    written(next((tmp_path / "env").rglob("site-packages")), "import builtins; builtins.MINE = 7", "sitecustomize.py")
    written(
        tmp_path / "pack", "import random, sys\nrandom.seed(MINE)\nrandom.random()\nsys.exit(int(input()))", "play.py"
    )
    run("trace", "-o", "t", "--", python, "-m", "pack.play", cwd=tmp_path, given="3", status=3)
    (event,) = events(tmp_path / "t")
    assert (event.stack, float(event.result)) == (("pack/play.py:3 in <module>",), random.Random(7).random())


def test_children_get_files_of_their_own(tmp_path):
    source = """
        import multiprocessing, random, subprocess, sys

        def work(seed):
            random.seed(seed)
            random.randrange(seed)

        if __name__ == "__main__":
            work(10)
            for seed, method in enumerate(multiprocessing.get_all_start_methods()[:2], 11):
                process = multiprocessing.get_context(method).Process(target=work, args=(seed,))
                process.start(); process.join()
            subprocess.run([sys.executable, "-c", "import random; random.randrange(99)"])
            work(10)
    """
    path = traced(tmp_path, source)
    assert [event.call for event in events(path)] == ["randrange(10)"] * 2
    calls = [event.call for child in children(path) for event in events(child)]
    assert (calls[0], calls[-1], len(calls)) == ("randrange(11)", "randrange(99)", len(children(path)))
    assert not any(Log(child).is_cut for child in children(path))
    assert not children(traced(tmp_path, "import random; random.random()"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("last", [None, 1000])
def test_every_draw_outlives_a_kill(last, tmp_path):
    source = "import os, random\nrandom.seed(1)\nfor _ in range(60_000): random.random()\nos.kill(os.getpid(), 9)"
    path = traced(tmp_path, source, status=137, last=last)
    rng, drawn = random.Random(1), events(path)
    assert [float(event.result) for event in drawn] == [rng.random() for _ in range(60_000)][-len(drawn) :]
    assert 1000 <= len(drawn) < 40_000 if last else len(drawn) == 60_000
    assert "cut off" in run("trace", "show", path, "--summary").stderr


def test_threads_lose_no_line(tmp_path):
    source = """
        import random, sys, threading
        sys.setswitchinterval(1e-5)
        def work(seed):
            rng = random.Random(seed)
            for _ in range(15_000): rng.random()
        for seed in range(4): threading.Thread(target=work, args=(seed,), name=f"t{seed}").start()
    """
    drawn = events(traced(tmp_path, source))
    for seed in range(4):
        rng = random.Random(seed)
        assert [float(e.result) for e in drawn if e.thread == f"t{seed}"] == [rng.random() for _ in range(15_000)]


def test_as_a_library(tmp_path):
    before, items = dict(vars(random.Random)), ["a", "b"]
    with trace.recording(tmp_path / "t", last=2):
        random.seed(5)
        for _ in range(3):
            trace.frame()
            with trace.tag("loot"), trace.tag("chest\t1"):
                choice(items)
            items.append("c")
        trace.checkpoint("items", items)
    random.random()
    assert dict(vars(random.Random)) == before
    log = list(Log(tmp_path / "t").events())
    assert [event.call for event in log] == [
        "2",
        "choice(['a', 'b', 'c'])",
        "3",
        "choice(['a', 'b', 'c', 'c'])",
        "items",
    ]
    assert (log[1].number, log[1].tag) == (2, "loot/chest\\t1")


def test_describing_runs_none_of_the_programs_code():
    class Hostile(list):
        __slots__ = ("name",)
        __repr__ = __iter__ = __len__ = __getattr__ = __eq__ = None

    class Enemy:
        __repr__ = __getattribute__ = None

        def __init__(self):
            self.name, self.born, self.key = "bat", 1.7e9, id(self)

    cycle = [Enemy(), Hostile([1]), {"b", "a"}, f"{object()}"]
    cycle.append(cycle)
    text = b"name='bat'"
    assert describe(cycle).startswith(f"[Enemy(#{blake2s(text, digest_size=4).hexdigest()}), [1], {{'a', 'b'}}, ")
    assert describe(cycle[3]) == "'<object object at 0x>'"


def test_show_sums_by_site_and_keeps_text_harmless(tmp_path):
    (tmp_path / "log").write_text(
        "\x1b[2J\trandom(1) -> \x1b]0;x\x07\n\tgml_Script_a:1\n" + "?\tirandom(5) -> 2\n\tgml_Script_b:2\n" * 2
    )
    assert answer("trace", "show", tmp_path / "log")["sites"][0] == {
        "draws": 2,
        "site": "gml_Script_b:2",
        "function": "irandom",
        "stream": "random",
    }
    assert "\x1b" not in run("trace", "show", tmp_path / "log").stdout


def test_a_launcher_that_replaces_the_path_is_named_as_a_cause(tmp_path):
    game = written(tmp_path, "import random; random.random()")
    launcher = tmp_path / "launcher.py"
    launcher.write_text(
        "import os, subprocess, sys\n"
        "subprocess.run([sys.executable, sys.argv[1]], env=os.environ | {'PYTHONPATH': 'lib'})\n"
    )
    command = (sys.executable, "-E", launcher, game)  # -E keeps the tracer out of the launcher, as if it were a shell
    said = run("trace", "-o", tmp_path / "t", "--", *command, status=2).stderr
    assert "Nothing was recorded" in said and "must add to PYTHONPATH and not replace it" in said


def test_mistakes(tmp_path):
    game = written(tmp_path, "import random; random.random()")
    assert "left as it is" in run("trace", "-o", game, "--", sys.executable, game, status=2).stderr
    assert "-I" in run("trace", "-o", tmp_path / "t", "--", sys.executable, "-I", game, status=2).stderr
    assert "Put python before it" in run("trace", "-o", tmp_path / "t", "--", "missing.py", status=2).stderr
    for data, message in {
        b"": "empty",
        b"import os": "not a trace",
        bytes(range(256)): "not a",
        b"reroll trace 2\tpython\n": "later Reroll",
        b"reroll trace 1\tpython\ndraw\tx\n": "line 2",
    }.items():
        (tmp_path / "t").write_bytes(data)
        with pytest.raises(RerollError, match=message):
            list(Log(tmp_path / "t").events())


def test_a_checkpoint_shows_no_text_at_any_depth(tmp_path):
    secrets = ("bob", "hunter2"), [[b"sk-live"]], {"hunter2"}, Path("hunter2"), {"hunter2": 1}, bytearray(b"sk-live")
    with trace.recording(tmp_path / "a.trace"):
        for secret in ("hunter2", *secrets):
            trace.checkpoint("player", {"gold": 5, "login": secret, "at": (3, 4)})
            trace.checkpoint("player", [secret])
        trace.checkpoint("player", "hunter2")
    text = (tmp_path / "a.trace").read_text()
    assert "{'at': (3, 4), 'gold': 5, 'login': <str>} #" in text
    assert not any(word in text for word in ("bob", "hunter2", "sk-live"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs modes")
@pytest.mark.parametrize("status", [0, 1])
def test_a_replaced_trace_keeps_its_mode(status, tmp_path):
    source = "import random, sys; random.random(); sys.exit(int(sys.argv[1]))"
    traced(tmp_path, source, 0).chmod(0o600)
    assert traced(tmp_path, source, status, status=status).stat().st_mode & 0o777 == 0o600
