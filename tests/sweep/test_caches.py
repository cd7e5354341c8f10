"""Kernels and plans on disk, and filters in memory. None may ever stand for something that has changed."""

import math
import os
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from helpers import loot, plainly, run

import reroll
from reroll.compiler.backend import disk_cache, machine_code
from reroll.games import minecraft
from reroll.search import explain, search
from reroll.sweep import memory, tuning
from reroll.sweep.compiling import Compilation

SEEDS = range(300)


def entries():
    return sorted(path for path in disk_cache.folder().rglob("*") if path.is_file())


@pytest.fixture
def new_process():
    """Call it to forget all that is not on the disk."""

    def forget():
        memory.forget()
        machine_code._compiled.cache_clear()

    forget()
    return forget


@pytest.fixture
def compilations(monkeypatch):
    done, compile_ = [], Compilation.run
    monkeypatch.setattr(Compilation, "run", lambda self: done.append(self) or compile_(self))
    return done


@pytest.fixture
def optimised(monkeypatch):
    """The texts that LLVM has been given."""
    texts, optimise = [], machine_code._optimised
    monkeypatch.setattr(machine_code, "_optimised", lambda text, *rest: texts.append(text) or optimise(text, *rest))
    return texts


def test_a_kernel_comes_from_the_disk_only_for_the_same_toolchain(new_process, optimised, monkeypatch):
    monkeypatch.setattr("reroll.sweep.checking.FREE_SECONDS", 0)
    expected = plainly("gm8", loot, range(9999))
    for toolchain, compiles in [("one", True), ("one", False), ("another", True)]:
        monkeypatch.setattr(machine_code, "toolchain", lambda name=toolchain: name)
        new_process()
        optimised.clear()
        assert search("gm8", loot, range(9999)).seeds == expected
        assert any(optimised) == compiles


@pytest.mark.parametrize(
    "damage",
    [
        lambda data, other: b"",
        lambda data, other: data[:-9],
        lambda data, other: data[:-1] + b"?",
        lambda _, other: other,
    ],
    ids=["empty", "cut short", "one byte", "another entry"],
)
def test_a_damaged_entry_is_made_again(damage, new_process):
    expected = search("gm8", loot, range(9999)).seeds
    whole = {path: path.read_bytes() for path in entries()}
    datas = list(whole.values())
    for path, other in zip(whole, [*datas[1:], datas[0]], strict=True):
        path.write_bytes(damage(whole[path], other))
    assert all(disk_cache.read(path.stem) is None for path in whole)
    new_process()
    assert search("gm8", loot, range(9999)).seeds == expected
    assert any(disk_cache.read(path.stem) for path in whole)


def test_a_folder_that_cannot_be_written_is_no_obstacle(tmp_path, monkeypatch, new_process):
    (tmp_path / "file").touch()
    monkeypatch.setenv("REROLL_CACHE_DIR", str(tmp_path / "file"))
    assert search("gm8", loot, range(9999)).seeds == plainly("gm8", loot, range(9999))


def test_the_least_recently_used_entries_go_and_other_files_stay(monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_FOLDER_BYTES", 3500)
    for age, key in enumerate(["a1", "a2", "a3"]):
        disk_cache.write(key, bytes(1000))
        os.utime(entries()[-1], (age, age))
    (own := entries()[0].with_name("notes.txt")).write_bytes(bytes(9999))
    disk_cache.read("a1")
    disk_cache.write("a4", bytes(1000))
    disk_cache.write("a5", bytes(9999))
    assert [key for key in ("a1", "a2", "a3", "a4", "a5") if disk_cache.read(key)] == ["a1", "a3", "a4"]
    assert own.exists()


def test_writers_at_once_never_show_half_an_entry(monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_FOLDER_ENTRIES", 6)

    def work(number):
        key, data = f"a{number % 9}", bytes([number % 9]) * 50_000
        disk_cache.write(key, data)
        return disk_cache.read(key), data

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, range(100)))
    assert all(found in (None, data) for found, data in results)
    assert any(found for found, _ in results)


@pytest.mark.slow
def test_two_commands_at_once_share_the_folder():
    arguments = "search", "gm8", "examples/loot.py", "--seeds", "0..999999999", "--count"
    with ThreadPoolExecutor(2) as pool:
        counts = {each.stdout for each in pool.map(lambda _: run(*arguments), range(2))}
    assert counts == {run(*arguments).stdout}


def test_a_new_process_need_not_compile_the_same_filter(new_process, compilations, monkeypatch):
    def keep(rng):
        return len({rng.irandom(999) // 300 for _ in range(rng.irandom(9))}) == 1

    monkeypatch.setattr("reroll.sweep.checking.FREE_SECONDS", 0)  # a witness needs the compiler
    expected = plainly("gm8", keep, SEEDS)
    for version, compiles in [("one", 1), ("one", 0), ("another", 1)]:
        monkeypatch.setattr("reroll.sweep.shelf._version", lambda name=version: name)
        new_process()
        compilations.clear()
        assert search("gm8", keep, SEEDS).seeds == expected
        assert len(compilations) == compiles


def test_a_tuned_plan_serves_only_its_own_filter_and_range(new_process, monkeypatch):
    tried, try_ = [], tuning.Tuner._try
    monkeypatch.setattr(tuning.Tuner, "_try", lambda tuner, plan: tried.append(plan) or try_(tuner, plan))
    monkeypatch.setattr(tuning.Tuner, "sweep_time", lambda tuner, threads: math.inf)
    for limit in ("START_WITHIN", "MAX_TUNING_SECONDS"):
        monkeypatch.setattr(tuning, limit, math.inf)

    def first_early_test(proposer, plan, *timings):
        return list(proposer._with_early_tests(plan))[:1] if len(plan) == 1 else []

    monkeypatch.setattr("reroll.sweep.proposing.Proposer.ideas", first_early_test)
    monkeypatch.setattr(tuning, "LEAST_GAIN", 0)

    def high_total(least):
        return lambda rng: rng.irandom(99) >= least and sum(rng.irandom(5) for _ in range(30)) > 80

    for least, seeds, tunes in [(98, 4000, True), (98, 4000, False), (90, 4000, True), (98, 5000, True)]:
        new_process()
        tried.clear()
        keep = high_total(least)
        assert search("gm8", keep, range(seeds)).seeds == plainly("gm8", keep, range(seeds))
        assert bool(tried) == tunes
    assert len(explain("gm8", keep, range(seeds)).trials) > 1, "it shows trials, so it makes them"


def test_the_same_call_compiles_nothing(compilations, tmp_path):
    (path := tmp_path / "f.py").write_text("def keep(rng):\n    return len({rng.irandom(3) for _ in 'abc'}) == 1")
    for keep in (loot, path, ["irandom(5) -> 3"], lambda rng: reroll.engine("msvc", rng.irandom(99)).draw() < 99):
        compilations.clear()
        assert search("gm8", keep, range(9999)).seeds == search("gm8", keep, range(9999)).seeds != []
        assert len(compilations) == 1


OWN_ENGINE = "import reroll\nclass Own(reroll.engine_class('gm8')):\n    def limit(self):\n        return {}\n"
# Each filter's file, and then a change that its program makes between two searches.
CHANGES = {
    "global": ("N = 1\ndef limit(): return N", "N = 5"),
    "1 to True": ("N = 1\ndef limit(): return 5 if N is True else 1", "N = True"),
    "helper": ("def limit(): return 1\ndef other(): return 5", "limit = other"),
    "code": ("def limit(): return 1\ndef other(): return 5", "limit.__code__ = other.__code__"),
    "default": ("def limit(n=1): return n", "limit.__defaults__ = (5,)"),
    "closure": ("def make(n):\n    return lambda: n\nlimit = make(1)", "limit.__closure__[0].cell_contents = 5"),
    "item": ("T = {'a': [0, 1]}\ndef limit(): return T['a'][1]", "T['a'][1] = 5"),
    "order": ("T = {1: 0, 5: 0}\ndef limit(): return list(T)[0]", "T[1] = T.pop(1)"),
    "attribute": ("class C: pass\nc = C()\nc.n = 1\ndef limit(): return c.n", "c.n = 5"),
    "class": ("class C:\n    n = 1\ndef limit(): return C().n", "C.n = 5"),
    "array": ("A = numpy.array([1, 1])\ndef limit(): return A[1]", "A[1] = 5"),
    "shadowed": ("def limit(): return abs(1)\ndef other(n): return 5", "abs = other"),
    "library": ("import math\ndef limit(): return math.tau // 4", "patch.setattr(math, 'tau', 20.0)"),
    "package": ("import game\ndef limit(): return game.N", "game.N = 5"),
    "import": ("def limit():\n    import game\n    return game.N", "sys.modules['game'].N = 5"),
    "kit": ("def limit(): return minecraft.N", "patch.setattr(minecraft, 'N', 5)"),
    "engine": ("def limit(): return 1\ndef five(self, n): return 0", "patch.setattr(GM8, 'irandom', five)"),
    "engine's file": (
        "import reroll\nENGINE = DATA.with_suffix('.py')\nENGINE.write_text(OWN_ENGINE.format(1))\nNAME = str(ENGINE)\n"
        "def limit(): return reroll.engine(NAME).limit()",
        "ENGINE.write_text(OWN_ENGINE.format('2 + 3'))",
    ),
    "environment": (
        "import functools, os\n@functools.cache\ndef limit(): return int(os.environ.get('LIMIT', 1))",
        "patch.setenv('LIMIT', '5'); limit.cache_clear()",
    ),
    "file": (
        "import functools\nDATA.write_text('1')\n@functools.cache\ndef limit(): return int(DATA.read_text())",
        "DATA.write_text('5'); limit.cache_clear()",
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_never_served_from_a_cache(name, tmp_path, monkeypatch, compilations):
    source, change = CHANGES[name]
    (path := tmp_path / "f.py").write_text(source + "\ndef keep(rng):\n    return rng.irandom(9) < limit()\n")
    game = types.ModuleType("game")
    game.N, game.__file__ = 1, os.path.join(os.path.dirname(numpy.__path__[0]), "game.py")  # as if installed
    monkeypatch.setitem(sys.modules, "game", game)
    monkeypatch.setattr(minecraft, "N", 1, raising=False)
    own = {"numpy": numpy, "sys": sys, "minecraft": minecraft, "patch": monkeypatch, "DATA": tmp_path / "data"}
    own |= {"GM8": reroll.engine_class("gm8"), "OWN_ENGINE": OWN_ENGINE, "__name__": "f"}
    exec(compile(path.read_text(), str(path), "exec"), own)
    before = search("gm8", own["keep"], SEEDS).seeds
    exec(change, own)
    compilations.clear()
    assert search("gm8", own["keep"], SEEDS).seeds == plainly("gm8", own["keep"], SEEDS) != before
    assert len(compilations) == 1, "a stale kernel would have been caught by the checks, which is too late"
    assert compilations[0].highest.name == "VECTOR"


def test_an_edited_helper_is_seen(tmp_path, compilations):
    (path := tmp_path / "f.py").write_text("import rules\ndef keep(rng):\n    return rng.irandom(9) < rules.N")
    for limit in (1, 5):
        (tmp_path / "rules.py").write_text(f"N = {limit}")
        assert search("gm8", path, SEEDS).seeds == plainly("gm8", lambda rng, n=limit: rng.irandom(9) < n, SEEDS)
    assert [each.highest.name for each in compilations] == ["VECTOR", "VECTOR"]
