"""Each engine's PTX through ptxas, and whole searches on a GPU, or on a stand-in where there is none."""

import ctypes
import functools
import math
import re
import shutil
import subprocess
import sys
from contextlib import closing
from importlib.util import find_spec
from types import SimpleNamespace

import ptx_driver
import pytest
from engine_lists import die_of, slow_if_rarer
from helpers import ROOT, Notes, dice_total, loot, plainly, run

from reroll import RerollError, engine_class
from reroll.compiler.backend.ptx import FUEL, MAX_EXHAUSTED, GpuKernel
from reroll.compiler.pipeline import BUDGET
from reroll.engines import NAMES
from reroll.search import Draws, TextSeeds, search
from reroll.sweep.filter_sources import load_filter
from reroll.sweep.filters import of_function
from reroll.sweep.hardware.gpu_kernels import first_kernel
from reroll.sweep.program import trace_program
from reroll.sweep.spaces.base import Numbers, Seeding
from reroll.sweep.spaces.texts import Texts
from reroll.sweep.sweep import Sweep

DUNGEON = ROOT / "examples" / "dungeon.py"


def assembled(engine, keep, space, tmp_path, branches=False):
    if not shutil.which("ptxas"):
        pytest.skip("ptxas is not installed")
    ptx = GpuKernel(
        [trace_program(space, load_filter(keep, False, engine, None, None, print), BUDGET).verdict], branches
    ).ptx()
    return assemble(ptx, tmp_path)


def assemble(ptx, folder):
    (folder / "kernel.ptx").write_text(ptx)
    said = subprocess.run(["ptxas", "-arch=sm_80", "kernel.ptx"], cwd=folder, capture_output=True, text=True)
    assert (said.returncode, said.stderr) == (0, "")  # it warns of a stack whose size it cannot tell
    # Without a rounding mode, the driver is free to fuse a multiply and an add.
    assert len(re.findall(r"\bfma\.", ptx)) <= len(re.findall(r"\bneg\.f64", ptx))  # only for a product's exact error
    assert not re.search(r"\b(mad\.f|(add|sub|mul)\.f(32|64))|\.(approx|full|ftz)\b", ptx)
    return ptx


@pytest.mark.parametrize("name", slow_if_rarer(NAMES))
def test_each_engine_assembles(name, tmp_path):
    engine = engine_class(name)
    lines = [f"{die_of(name, 6)} -> 3"] * 2
    assert ".entry sift" in assembled(engine, lines, Numbers(engine.seeds, Seeding(engine).start), tmp_path)


@pytest.mark.skipif(not find_spec("cuda"), reason="the extra `cuda` is not installed")
def test_floats_lists_and_wide_numbers_assemble(tmp_path):
    def keep(rng):
        x, y = rng.random(1), rng.random(3)
        return math.sqrt(x * x + y / 7) < 0.5 and (rng.draw() << 70) % (rng.draw() + 1) == 0

    gm8, unity, seeds = engine_class("gm8"), engine_class("unity"), TextSeeds("????????")
    assert "sqrt.rn.f64" in assembled(gm8, keep, Numbers(gm8.seeds, Seeding(gm8).start), tmp_path)
    assert "ld.local.b8" not in assembled(unity, DUNGEON, Texts(unity, seeds, range(seeds.size), False), tmp_path, True)


@functools.cache
def has_gpu():
    """Another process asks, since the bindings look for the driver only once."""
    program = "from reroll.compiler.backend.cuda import Device; Device().close()"
    return subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    pytest.importorskip("cuda.bindings")
    if has_gpu():
        return None
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("the stand-in for the driver needs Linux and a C compiler")
    return ptx_driver.install(tmp_path_factory.mktemp("driver"))


@pytest.fixture
def gpu(stand_in, monkeypatch, tmp_path):
    """The PTX of each kernel that is loaded. In the end each must assemble, and all memory must have been freed."""
    from reroll.compiler.backend.cuda import Device

    loaded, load = [], Device.load
    monkeypatch.setattr(Device, "load", lambda device, ptx, name: loaded.append(ptx) or load(device, ptx, name))
    monkeypatch.setattr("reroll.sweep.hardware.gpu.CHECKED", 2048)
    monkeypatch.setattr("reroll.sweep.hardware.gpu.WORTH_OTHER_KERNELS", math.inf)
    yield loaded
    assert stand_in is None or ctypes.c_int.in_dll(stand_in, "unreleased").value == 0
    for ptx in loaded if shutil.which("ptxas") else ():
        assemble(ptx, tmp_path)


@pytest.fixture
def tuned(monkeypatch, gpu):
    monkeypatch.setattr("reroll.sweep.hardware.gpu.WORTH_OTHER_KERNELS", 0)


@pytest.mark.parametrize(
    ("engine", "keep", "where", "options"),
    [
        ("gm8", loot, range(2**32 - 10**6, 2**32 + 10**6), {"listed": 99}),
        ("gm8", lambda rng: rng.irandom(9) > 0, range(10**7), {"limit": 99}),
        ("gamemaker", loot, None, {}),
        ("gm8", dice_total, range(10**6), {"top": 5}),
        ("gm8", loot, Draws(range(-(10**5), 10**6), seed=3, per_frame=4), {}),
        ("unity", DUNGEON, TextSeeds("A?????", "A-K"), {}),
    ],
)
@pytest.mark.slow
def test_results_equal_the_processors(tuned, engine, keep, where, options):
    notes = Notes()
    there, here = (
        search(engine, keep, where, **options, device="cuda", watcher=notes),
        search(engine, keep, where, **options),
    )
    assert vars(there) == vars(here) | {"seconds": there.seconds, "estimate": there.estimate}
    assert there.count
    assert "runs on the processor" not in notes.text


def distinct_rolls(rng):
    return rng.irandom(9) == 0 and len({rng.irandom(999) // 200 for _ in range(rng.irandom(9))}) == 2


class Monster:
    """Its fields have each size, in an order that would leave most of them misaligned."""

    def __init__(self, rng):
        self.is_boss, self.speed = rng.irandom(1) == 0, rng.random(1)
        self.gold, self.drops = rng.irandom(999), [(rng.irandom(9), rng.random(1), rng.draw())]


def monsters(rng):
    by_room = {}
    while rng.irandom(3):
        by_room.setdefault(f"room {rng.irandom(999)}", []).append(Monster(rng))
    bosses = [each for room in by_room.values() for each in room if each.is_boss and each.speed > each.drops[0][1]]
    return sum(each.gold + each.drops[0][2] % 7 for each in bosses) > 1500


def depth(rng, one_in):
    return 0 if rng.irandom(one_in - 1) == 0 else 1 + depth(rng, one_in)


def seldom_deep(rng):
    return depth(rng, 2) % 4 == 3


def seldom_a_sine(rng):
    return rng.irandom(99) == 0 and math.sin(rng.random(9)) > 0


def seldom_much_memory(rng):
    return sorted([rng.draw() for _ in range(3 if rng.irandom(199) else 9000)])[1] % 2 == 0


def seldom_long(rng):
    rounds = 5 if rng.irandom(999) else FUEL + 9
    total = 0
    while rounds:
        total, rounds = (total * 3 + rounds) % 1000, rounds - 1
    return total > 500 and rng.irandom(1) == 0


def seldom_long_with_a_dict(rng):
    return seldom_long(rng) == ({rng.irandom(999): 1 for _ in range(rng.irandom(3))} == {})


@pytest.mark.parametrize(
    "keep",
    [
        monsters,
        seldom_deep,
        *(
            pytest.param(each, marks=pytest.mark.slow)
            for each in (seldom_a_sine, seldom_much_memory, seldom_long, seldom_long_with_a_dict)
        ),
    ],
)
def test_the_processors_kernels_settle_what_a_thread_cannot(gpu, keep, monkeypatch):
    monkeypatch.setattr("reroll.sweep.hardware.gpu.SETTLING_SECONDS", 0)
    notes, seeds = Notes(), range(3000)
    result = search("gm8", keep, seeds, device="cuda", watcher=notes)
    assert result.seeds == plainly("gm8", keep, seeds) != []
    assert (result.undecided, notes.text, len(gpu)) == (0, "", 1)
    assert search("gm8", keep, seeds, listed=0, device="cuda").count == result.count


@pytest.mark.slow
def test_early_tests_can_come_before_the_general_tier(tuned, gpu):
    seeds = range(20_000)
    assert search("gm8", distinct_rolls, seeds, device="cuda").seeds == plainly("gm8", distinct_rolls, seeds)
    assert len(gpu) > 1


def test_a_launch_of_endless_seeds_ends_early(gpu, monkeypatch):
    from reroll.compiler.backend.cuda import Device, DeviceSieve

    def keep(rng):
        while rng.draw() % 2**20 != 7:
            pass
        return True

    gm8, launch, lanes = engine_class("gm8"), Device.launch, []
    monkeypatch.setattr(Device, "launch", lambda *given: lanes.append(given[2]) or launch(*given))
    kernel = first_kernel(Sweep(Numbers(gm8.seeds, Seeding(gm8).start), of_function(keep), Notes()))
    kernel.text = kernel.text.replace(f"store i64 {FUEL},", "store i64 99,")  # or the stand-in would take long
    with closing(Device()) as device:
        part = DeviceSieve(device, kernel, {}).sift(0, 2**28, True)
    assert lanes[0] == 2**28
    assert part.done == MAX_EXHAUSTED
    assert part.undecided > 0.9 * part.done


def test_the_stand_in_faults_on_a_misaligned_address(gpu, stand_in, monkeypatch):
    if stand_in is None:
        pytest.skip("a real GPU would be left unusable")
    monkeypatch.setattr("reroll.compiler.backend.unit_memory.math", SimpleNamespace(gcd=lambda *_: 8))
    with pytest.raises(RerollError, match="MISALIGNED_ADDRESS"):
        search("gm8", monsters, range(3000), device="cuda")


def test_a_gpu_that_misses_hits_is_caught_first(gpu, monkeypatch):
    monkeypatch.setattr(
        "reroll.sweep.hardware.gpu_kernels.GpuKernel", lambda stages: GpuKernel([stages[-1].args[0], *stages])
    )
    with pytest.raises(RerollError, match="The GPU and the processor disagree"):
        search("gm8", lambda rng: rng.irandom(9) == 0 or 1 // rng.irandom(2**20) > 5, range(10**6), device="cuda")


@pytest.mark.parametrize(
    ("keep", "reason"),
    [
        (lambda rng: math.sin(rng.random(9)) > 0, "math.sin"),
        pytest.param(lambda rng: depth(rng, 30) % 2 == 0, "recursion more than 8 calls deep", marks=pytest.mark.slow),
        pytest.param(lambda rng: len({rng.draw() for _ in range(2000)}) > 9, "over 32 KiB", marks=pytest.mark.slow),
    ],
)
def test_what_a_gpu_cannot_take_runs_on_the_processor(gpu, keep, reason):
    notes, seeds = Notes(), range(300)
    assert search("gm8", keep, seeds, device="cuda", watcher=notes).seeds == plainly("gm8", keep, seeds)
    assert reason in notes.text


def test_the_planner_counts_on_a_gpu_only_for_what_it_takes(gpu):
    from reroll.sweep.hardware.gpu import Gpu

    space = Numbers(range(999), Seeding(engine_class("gm8")).start)
    with closing(Gpu(3)) as hardware:
        assert hardware.speed_for(Sweep(space, of_function(lambda rng: math.sin(rng.random(9)) > 0), Notes())) == 3
        assert hardware.speed_for(Sweep(space, of_function(loot), Notes())) > 3


def test_no_gpu():
    pytest.importorskip("cuda.bindings")
    if has_gpu():
        pytest.skip("there is a GPU")
    done = run("search", "gm8", "examples/loot.py", "--device", "cuda", status=2)
    assert (done.stderr.count("\n"), "No NVIDIA GPU" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("module", "options", "extra"), [("cuda", {"device": "cuda"}, "cuda"), ("distributed", {"cluster": "x"}, "cluster")]
)
def test_a_missing_extra(module, options, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(RerollError, match=rf"pip install.*\[{extra}\]"):
        search("gm8", loot, range(9), **options)


def dealt(rng):
    cards = list(range(rng.draw() % 9 + 3))
    for end in range(len(cards), 1, -1):
        at = (rng.draw() << 20) % end
        cards[at], cards[end - 1] = cards[end - 1], cards[at]
    return cards[0] == rng.draw() // len(cards) % 5 and round(math.hypot(rng.draw() / 1e9, 0.3), 2) > 1


def recursive(rng):
    """Lanes cannot take it."""
    return rng.draw() % 9 == 0 if rng.draw() % 4 else recursive(rng)


@pytest.mark.slow
@pytest.mark.parametrize(("engine", "keep"), [("dotnet", dealt), ("glibc", recursive)])
def test_short_cuts_in_seeding_and_division(gpu, engine, keep, monkeypatch):
    monkeypatch.setattr("reroll.sweep.lane_seeding.MANY_SEEDS", 0)
    seeds = range(2**31 - 5000, 2**31)
    there = search(engine, keep, seeds, device="cuda")
    assert gpu
    assert there.seeds == search(engine, keep, seeds).seeds
    assert [seed for seed in there.seeds if seed < seeds[999]] == plainly(engine, keep, seeds[:999]) != []
