"""Checkpoints and files of hits, through interruptions and full disks."""

import json
import shutil
import subprocess
import sys
import time
from functools import partial

import pytest
from helpers import COMMAND, ROOT, Impatient, answer, loot, plainly, run

from reroll import RerollError
from reroll.search import Draws, SearchStopped, TextSeeds, search

LOOT = ROOT / "examples" / "loot.py"


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")


def numbers(path):
    return list(map(int, path.read_text().split()))


@pytest.mark.slow
def test_killed_again_and_again_it_ends_with_the_hits_of_an_unbroken_run(tmp_path):
    checkpoint, output, size = tmp_path / "c.json", tmp_path / "hits.txt", 12 * 10**8
    arguments = [
        "search",
        "gm8",
        LOOT,
        "--seeds",
        f"1..{size}",
        "--checkpoint",
        checkpoint,
        "-o",
        output,
        "--threads",
        "1",
    ]
    done = 0
    for delay in (0.03, 0.2):
        with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and (
                not checkpoint.exists() or json.loads(checkpoint.read_text())["done"] == done
            ):
                time.sleep(0.01)
            time.sleep(delay)
            process.kill()
        done = json.loads(checkpoint.read_text())["done"]
        with output.open("a") as file:
            file.write("99\n1")  # as if it had died between writing hits and the checkpoint
    whole = search("gm8", LOOT, range(1, size + 1))
    resumed = answer(*arguments)
    assert (resumed["seeds"], resumed["count"], resumed["searched"]) == (whole.seeds, whole.count, size)
    assert numbers(output) == whole.seeds


def by_seed(rng, seed):
    return (ord(seed[0]) + 3 * ord(seed[3])) % 7 == 0


def undecidable(rng):
    """Half the lanes are handed back, so that counting mixes with plain Python's answers."""
    value, bits = 1, rng.irandom(130)
    while value >> bits == 0:
        value *= 2
    return value % 7 == 1


@pytest.mark.parametrize(
    ("engine", "keep", "where", "options"),
    [
        ("gm8", loot, range(10**5), {"limit": 99}),
        ("gm8", undecidable, range(20_000), {"listed": 30}),
        ("gamemaker", loot, None, {}),
        ("gms1", loot, Draws(range(-(10**4), 10**5), seed=1), {}),
        ("gm8", by_seed, TextSeeds("????", "A-K"), {"listed": 0}),
    ],
)
def test_an_interrupted_search_resumes(engine, keep, where, options, tmp_path):
    go = partial(search, engine, keep, where, **options)
    whole = go()
    first = go(checkpoint=tmp_path / "c", watcher=Impatient(whole.searched // 200))
    assert first.interrupted
    for _ in range(2):  # the second time, there is nothing left to do
        resumed = go(checkpoint=tmp_path / "c")
        assert vars(resumed) == vars(whole) | {"seconds": resumed.seconds}


@pytest.mark.slow
def test_another_search_is_refused_and_the_checkpoint_left(tmp_path):
    (tmp_path / "tables_beside.py").write_text("ODDS = {'rare': 30}\n")
    (tmp_path / "f.py").write_text(
        "import tables_beside\ndef keep(rng):\n    return rng.irandom(99) < tables_beside.ODDS['rare']\n"
    )
    (tmp_path / "r.txt").write_text("irandom(9) -> 3")
    go = partial(run, "search", "--checkpoint", "c", cwd=tmp_path)
    go("gm8", "f.py", "--seeds", "0..999")
    saved = (tmp_path / "c").read_bytes()
    assert "another engine" in go("gms1", "f.py", "--seeds", "0..999", status=2).stderr
    assert "another range" in go("gm8", "f.py", "--seeds", "0..1000", status=2).stderr
    assert "another filter" in go("gm8", "r.txt", "--seeds", "0..999", status=2).stderr
    (tmp_path / "tables_beside.py").write_text("ODDS = {'rare': 310}\n")
    assert "another filter" in go("gm8", "f.py", "--seeds", "0..999", status=2).stderr
    assert (tmp_path / "c").read_bytes() == saved


@pytest.mark.parametrize(
    "source",
    [
        "from types import SimpleNamespace as S\nC = S(n=N)\nf = lambda: C.n",
        "from fractions import Fraction\nC = Fraction(N)\nf = lambda: C",
        "from collections import deque\nC = deque([N])\nf = lambda: C[0]",
        "class K:\n    __slots__ = 'n',\nC = K()\nC.n = N\nf = lambda: C.n",
        "class K:\n    fields = N\nf = lambda: K.fields",
        "import functools\ndef d(g):\n    return functools.wraps(g)(lambda: g() * N)\nf = d(lambda: 1)",
        "from contextlib import contextmanager\nf = contextmanager(lambda: (yield))()(lambda: N)",
        "T = [[1], [2]]\nW = T[N - 1]\nf = lambda: T and W[0]",
    ],
)
def test_a_change_to_rarely_used_data_is_noticed(source, tmp_path):
    def go(number):
        (tmp_path / "f.py").write_text(
            f"N = {number}\n{source}\ndef keep(rng, seed):\n    return seed > 900 and f() > 1"
        )
        search("gm8", tmp_path / "f.py", range(999), checkpoint=tmp_path / "c")

    go(1)
    go(1)
    with pytest.raises(RerollError, match="another filter"):
        go(2)


def test_data_read_late_is_noticed_by_the_filters_behaviour(tmp_path):
    def keep(rng):
        return rng.irandom(99) < int((tmp_path / "chance").read_text())

    (tmp_path / "chance").write_text("10")
    search("gm8", keep, range(300), checkpoint=tmp_path / "c")
    (tmp_path / "chance").write_text("50")
    with pytest.raises(RerollError, match="other answers"):
        search("gm8", keep, range(300), checkpoint=tmp_path / "c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("my notes", "not a checkpoint"),
        ("[" * 10**5, "not a checkpoint"),
        ('{"format": "reroll checkpoint", "version": 1, "sea', "damaged"),
        ('{"format": "reroll checkpoint", "version": 2}', "later version"),
    ],
    ids=range(4),
)
def test_other_files_are_never_overwritten(text, message, tmp_path):
    (path := tmp_path / "mine").write_text(text)
    with pytest.raises(RerollError, match=message):
        search("gm8", loot, range(9), checkpoint=path)
    with pytest.raises(RerollError, match="exists already"):
        search("gm8", loot, range(9), output=path)
    assert path.read_text() == text


@pytest.mark.parametrize("name", ["seeds", "draws", "text", "subclass"])
def test_checkpoints_of_version_1_keep_opening(name, tmp_path):
    """Never make these files anew: they stand for those that users have."""
    stored = ROOT / "tests" / "stored"
    # Release 0.1.0 ignored a file's `keep` when it ranked. Here it is one that suits the score.
    (ranked := tmp_path / "filter.py").write_text(
        (stored / "filter.py").read_text() + "\n\ndef keep(rng):\n    return rng.draw() % 2 == 0\n"
    )
    arguments, options = {
        "seeds": (("gm8", ["irandom(99) -> 7"], range(10**4)), {}),
        "draws": ((stored / "engine.py", ranked, Draws(range(10**4), 1, per_frame=2)), {"top": 3}),
        "subclass": ((stored / "subclass.py", ["die() -> 6", "die() -> 1"], range(10**7)), {"listed": 5}),
        "text": (("gm8", stored / "filter.py", TextSeeds("A???", "a-z")), {}),
    }[name]
    saved = json.loads((stored / f"checkpoint-1-{name}.json").read_text())
    assert 0 < saved["done"] < 10**6
    shutil.copy(stored / f"checkpoint-1-{name}.json", tmp_path / "c")
    resumed, whole = search(*arguments, **options, checkpoint=tmp_path / "c"), search(*arguments, **options)
    assert (resumed.seeds, resumed.draws, resumed.count) == (whole.seeds, whole.draws, whole.count)


def test_a_filter_that_asks_for_its_seed_starts_the_file_again(tmp_path):
    def keep(rng):
        return rng.irandom(99) == 0 or (rng.irandom(999) == 0 and rng.random_get_seed() % 2 == 0)

    result = search("gamemaker", keep, limit=300, output=tmp_path / "o", checkpoint=tmp_path / "c")
    assert numbers(tmp_path / "o") == result.seeds == plainly("gamemaker", keep, range(result.searched))
    assert search("gamemaker", keep, limit=300, output=tmp_path / "o", checkpoint=tmp_path / "c").seeds == result.seeds


@linux_only
def test_a_full_disk_loses_no_hit():
    with pytest.raises(SearchStopped, match="No space left") as stopped:
        search("gm8", loot, range(10**5), listed=10, output="/dev/full")
    assert stopped.value.result.seeds == plainly("gm8", loot, range(stopped.value.result.searched))
    assert len(stopped.value.result.seeds) > 10
    command = [*COMMAND, "search", "gm8", LOOT, "--limit", "3", "--json"]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    shown, message = done.stderr.splitlines()
    assert (done.returncode, json.loads(shown)["seeds"]) == (2, search("gm8", LOOT, limit=3).seeds)
    assert "No space left" in message


@linux_only
@pytest.mark.slow
def test_a_disk_that_fills_up_midway(tmp_path):
    import resource

    arguments = "search", "gm8", LOOT, "--seeds", "0..99999999", "--checkpoint", tmp_path / "c", "-o", tmp_path / "o"
    done = run(*arguments, status=2, preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (3000, 3000)))
    whole, printed = search("gm8", LOOT, range(10**8)).seeds, list(map(int, done.stdout.split()))
    assert done.stderr.count("Cannot write") == 1
    assert printed == whole[: len(printed)] != []
    assert answer(*arguments)["seeds"] == numbers(tmp_path / "o") == whole


def test_an_exception_keeps_the_hits_before_it():
    source = "def keep(rng, seed):\n    return 10 // (7000 - seed) > 4"
    done = run("search", "gm8", "-", given=source, status=2)
    assert done.stdout.split() == ["6998", "6999"]
    assert "ZeroDivisionError" in done.stderr
