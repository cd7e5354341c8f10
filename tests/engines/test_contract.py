"""The contract of an engine: identity, unusual states, packages and the conformance kit."""

import inspect
import os
import shutil

import numpy as np
import pytest
from engine_lists import CONSOLES_AND_SCRIPTS, slow_if_among
from helpers import ROOT, answer, plainly, run

import reroll
from reroll import F64, U32, U64, U128, Engine, RerollError
from reroll.crack import crack
from reroll.crack.candidates import Wanted
from reroll.crack.hypotheses import CrackScope
from reroll.crack.observations import SeenRolls
from reroll.crack.planner import Planner
from reroll.engines import NAMES
from reroll.engines.analysis.identity import core_key, seeding_key
from reroll.rolls.loading import load_dice
from reroll.search import Draws, distance, explain, search
from reroll.testing import check_engine

PCG64 = ROOT / "examples" / "pcg64.py"


@pytest.mark.parametrize(
    "name",
    [*slow_if_among(CONSOLES_AND_SCRIPTS, NAMES), PCG64, ROOT / "examples" / "xorshift32.py"],
    ids=os.path.basename,
)
def test_our_engines_pass_the_conformance_kit(name):
    check_engine(name)


class Forgetful(reroll.engine_class("msvc")):
    def seed(self, n):
        self.s = (self.s + n) % 2**32


class Reseeded(reroll.engine_class("java")):
    def seed(self, n):
        super().seed(n + 3)


class Loaded(reroll.engine_class("gm8")):
    dice_formulas = ("irandom({n})",)


class Counting(reroll.engine_class("msvc")):
    chests = 0

    def loot(self):
        self.chests += 1
        return self.rand() + self.chests


@pytest.mark.parametrize(
    ("engine", "vectors", "problem"),
    [
        (Counting, None, "loot depends on something"),
        (Forgetful, None, "Seeding again"),
        (Reseeded, None, "seed_behind"),
        (Loaded, None, "does not roll 1 to 6"),
        ("msvc", {1: [("rand()", 41), ("rand()", 5)]}, "gives 18467 and not 5"),
    ],
)
def test_the_kit_names_a_broken_promise(engine, vectors, problem):
    with pytest.raises(AssertionError, match=problem):
        check_engine(engine, vectors)


def test_a_subclass_has_its_own_name_evidence_and_state():
    assert (Reseeded.name, Reseeded.evidence, Reseeded.title) == ("reseeded", "your own code", "")
    with pytest.raises(RerollError, match='a state of "reseeded"'):
        reroll.engine("java", state=reroll.engine(Reseeded, 1).save())


def eight_dice(rng):
    return sum(rng.nextInt(6) for _ in range(8)) > 33


def test_a_copy_of_a_built_in_engine_is_treated_alike(tmp_path):
    copy = shutil.copy(inspect.getfile(reroll.engine_class("java")), tmp_path / "copy.py")
    ours, theirs = (explain(each, eight_dice, range(1000), show="ir").code for each in ("java", copy))
    assert ours == theirs
    rng = reroll.engine("java", 2**47 + 12345)
    seen = [f"nextInt(100) -> {rng.nextInt(100)}" for _ in range(14)]
    assert crack(seen, "java").method == crack(seen, copy).method == "lattice reduction"


def test_a_helper_may_be_named_draw(tmp_path):
    text = (
        "def NAME(rng):\n    return rng.irandom(51)\ndef keep(rng):\n    return all(NAME(rng) < 9 for _ in range(6))\n"
    )
    kernels = set()
    for name in ("deal", "draw"):
        (path := tmp_path / f"{name}.py").write_text(text.replace("NAME", name))
        kernels.add(explain("gm8", path, range(1000), show="ir").code)
    assert len(kernels) == 1


@pytest.mark.parametrize("draws", [10**30, -(10**30), 5000, -1])
def test_pcg64_skips_as_numpys_does(draws):
    real = np.random.PCG64(7)
    ours = reroll.engine(PCG64, state="{state} {inc}".format(**real.state["state"]))
    before = ours.save()
    real.advance(draws % 2**128)
    ours.skip(draws)
    assert distance(PCG64, before, ours.save()).draws == draws
    assert [ours.draw() for _ in range(9)] == real.random_raw(9).tolist()


class WithIncrement(Engine):
    state: U64
    increment: U64

    def seed(self, n):
        self.state, self.increment = n % 2**64, 1442695040888963407

    def draw(self):
        self.state = (self.state * 6364136223846793005 + self.increment) % 2**64
        return self.state >> 32

    def below(self, n):
        return self.draw() * n >> 32


class Lehmer128(Engine):
    has_more_seeds = True

    state: U128

    def seed(self, n):
        self.state = (2 * n + 1) % 2**128

    def draw(self):
        self.state = self.state * 0xDA942042E4DD58B5 % 2**128
        return self.state >> 64

    def below(self, n):
        return self.draw() * n >> 64


class Pseudoseed(Engine):
    """Balatro keeps a real."""

    x: F64

    def seed(self, n):
        self.x = n % 10007 / 10007 + 1e-5

    def draw(self):
        self.x = (2.134453429141 + self.x * 1.72431234) % 1
        return int(self.x * 2**32)

    def below(self, n):
        return self.draw() * n >> 32


@pytest.mark.parametrize(
    ("engine", "seed", "sides", "method"),
    [
        (WithIncrement, 3**39, 6, "lattice reduction"),
        (Lehmer128, 3**79, 1000, "lattice reduction"),
        (Pseudoseed, 777, 6, "a sweep of seeds"),
    ],
)
def test_unusual_states_are_cracked(engine, seed, sides, method):
    rng = reroll.engine(engine, seed)
    seen = [f"below({sides}) -> {rng.below(sides)}" for _ in range(40)]
    found = crack(seen, engine, seeds=range(10007) if engine is Pseudoseed else None)
    assert (found.status, found.method) == ("unique", method)
    assert found.candidates[0].next == [rng.below(sides) for _ in range(5)]
    assert reroll.engine(engine, state=found.candidates[0].state).below(sides) == found.candidates[0].next[0]


@pytest.mark.parametrize("engine", [WithIncrement, Lehmer128, Pseudoseed, PCG64], ids=["field", "wide", "real", "pcg"])
def test_unusual_states_are_searched(engine):
    def keep(rng):
        return rng.draw() % 7 == 0 and rng.draw() % 5 == 0

    check_engine(engine)
    assert search(engine, keep, range(3000)).seeds == plainly(engine, keep, range(3000))
    rng, expected = reroll.engine(engine, 5), []
    for position in range(3000):
        expected += [position] if keep(rng.copy()) else []
        rng.draw()
    result = search(engine, keep, Draws(range(3000), seed=5))
    assert (result.draws, result.compiled) == (expected, True)


def test_a_declared_range_of_draws_bounds_the_results():
    class Minstd(Engine):
        draw_min, draw_max = 1, 2**31 - 2
        x: U32

        def seed(self, n):
            self.x = n % (2**31 - 1) or 1

        def draw(self):
            self.x = self.x * 48271 % (2**31 - 1)
            return self.x

    with pytest.raises(RerollError, match="from 1 to 2147483646"):
        crack(["draw() -> 0"], Minstd)


def test_engines_share_cores_and_seedings():
    def sharing(key, name):
        return {other for other in NAMES if key(reroll.engine_class(other)) == key(reroll.engine_class(name))}

    newer = {"gamemaker-new", "gamemaker-html5-new"}
    assert sharing(core_key, "gamemaker") == {"gamemaker", "gms1", "gms1-early", "gms1-early-linux"} | newer
    assert sharing(seeding_key, "gamemaker-new") == newer
    assert sharing(core_key, "python") == {"python", "mt19937", "php", "ruby", "free-pascal"}
    assert sharing(seeding_key, "gamemaker") == {"gamemaker"}
    assert sharing(seeding_key, "godot3") == {"godot3", "godot3-global", "godot4", "godot4-global", "pcg32"}


def test_the_same_work_is_planned_once():
    engines = [reroll.engine_class(name) for name in ("unreal", "unreal4", "msvc")]
    seen = [SeenRolls(each) for each in load_dice("1 2 6 4 " * 10, "dice", engines, 6)[0]]
    queue = Planner(seen, CrackScope(), None, Wanted(0, 0)).queue()
    assert queue[0].seen.engine.name == "msvc"
    assert (len(queue), len({hypothesis.work for hypothesis in queue})) == (4, 3)


@pytest.mark.slow
def test_a_package_adds_an_engine_that_every_command_can_use(tmp_path, monkeypatch):
    (site := tmp_path / "site-packages").mkdir()
    (site / "tiny_kit.py").write_text((ROOT / "examples" / "xorshift32.py").read_text() + '\n    name = "tiny"\n')
    (info := site / "tiny_kit-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: tiny-kit\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[reroll.engines]\ntiny = tiny_kit:Xorshift32\nzero = tiny_kit:Absent\n")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(site), os.environ.get("PYTHONPATH", "")]))
    assert answer("engines")["engines"][-1]["name"] == "tiny"
    rolled = answer("roll", "tiny", "--seed", 1, "--repeat", 20, "die(6)")
    assert rolled["values"][0] == 270369 % 6 + 1  # Marsaglia's first value
    seen = "".join(f"die(6) -> {value}\n" for value in rolled["values"])
    assert answer("crack", "-", "--state", "tiny:00000001", given=seen)["candidates"][0]["state"] == rolled["state"]
    search_it = "search", "tiny", "-", "--seeds", "1..999", "--checkpoint", tmp_path / "c"
    assert answer(*search_it, given=seen)["seeds"] == [1]
    assert answer("distance", "tiny", 1, rolled["state"])["draws"] == 20
    assert "tiny_die" in run("port", "tiny", "--lang", "c").stdout
    run("plot", "tiny", "--seed", 1, "-n", 99, "-o", tmp_path / "p.png")
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: tiny-kit\nVersion: 1.1\n")
    assert "another engine" in run(*search_it, given=seen, status=2).stderr
