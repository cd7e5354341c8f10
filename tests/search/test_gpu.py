"""Each engine's PTX through ptxas, and whole searches on a GPU, or on a stand-in where there is none."""

import math
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from engine_lists import slow_if_rarer
from helpers import ROOT, Notes, dice_total, loot, run

from reroll import RerollError, engine_class
from reroll.compiler.backend.ptx import GpuKernel
from reroll.compiler.vector.trace import BUDGET
from reroll.engines import NAMES
from reroll.search import Draws, TextSeeds, search
from reroll.sweep.filter_sources import load_filter
from reroll.sweep.program import trace_program
from reroll.sweep.spaces.base import Numbers, Seeding
from reroll.sweep.spaces.texts import Texts

DUNGEON = ROOT / "examples" / "dungeon.py"


def assembled(engine, keep, space, tmp_path, branches=False):
    if not shutil.which("ptxas"):
        pytest.skip("ptxas is not installed")
    ptx = GpuKernel(
        [trace_program(space, load_filter(keep, False, engine, None, None, print), BUDGET).verdict], branches
    ).ptx()
    (tmp_path / "kernel.ptx").write_text(ptx)
    subprocess.run(["ptxas", "-arch=sm_80", "kernel.ptx"], cwd=tmp_path, check=True)
    # Without a rounding mode, the driver is free to fuse a multiply and an add.
    assert not re.search(r"\b(fma\.|mad\.f|(add|sub|mul)\.f(32|64))|\.(approx|full|ftz)\b", ptx)
    return ptx


@pytest.mark.parametrize("name", slow_if_rarer(NAMES))
def test_each_engine_assembles(name, tmp_path):
    engine = engine_class(name)
    lines = [f"{engine.dice_formulas[0].format(n=6)} -> 3"] * 2
    assert ".entry sift" in assembled(engine, lines, Numbers(engine.seeds, Seeding(engine).start), tmp_path)


@pytest.mark.skipif(not find_spec("cuda"), reason="the extra `cuda` is not installed")
def test_floats_lists_and_wide_numbers_assemble(tmp_path):
    def keep(rng):
        x, y = rng.random(1), rng.random(3)
        return math.sqrt(x * x + y / 7) < 0.5 and (rng.draw() << 70) % (rng.draw() + 1) == 0

    gm8, unity, seeds = engine_class("gm8"), engine_class("unity"), TextSeeds("????????")
    assert "sqrt.rn.f64" in assembled(gm8, keep, Numbers(gm8.seeds, Seeding(gm8).start), tmp_path)
    assert "ld.local.b8" not in assembled(unity, DUNGEON, Texts(unity, seeds, range(seeds.size), False), tmp_path, True)


def has_gpu():
    from reroll.compiler.backend.cuda import Device

    try:
        Device().close()
    except RerollError:
        return False
    return True


@pytest.fixture
def gpu(monkeypatch):
    pytest.importorskip("cuda.bindings")
    monkeypatch.setattr("reroll.sweep.hardware.gpu.WORTH_TUNING", 0)
    if has_gpu():
        yield
        return
    from pretend_gpu import PretendDriver

    pretend, real_ptx = PretendDriver(), GpuKernel.ptx

    def ptx(kernel):
        pretend.texts[text := real_ptx(kernel)] = kernel.text
        return text

    monkeypatch.setattr("reroll.compiler.backend.cuda.driver", pretend)
    monkeypatch.setattr(GpuKernel, "ptx", ptx)
    yield
    assert not pretend.memory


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
def test_results_equal_the_processors(gpu, engine, keep, where, options):
    notes = Notes()
    there, here = (
        search(engine, keep, where, **options, device="cuda", watcher=notes),
        search(engine, keep, where, **options),
    )
    assert vars(there) == vars(here) | {"seconds": there.seconds, "estimate": there.estimate}
    assert there.count
    assert "runs on the processor" not in notes.text


def test_a_gpu_that_misses_hits_is_caught_first(gpu, monkeypatch):
    monkeypatch.setattr(
        "reroll.sweep.hardware.gpu.GpuKernel", lambda stages, branches: GpuKernel([stages[-1].args[0], *stages])
    )
    with pytest.raises(RerollError, match="The GPU and the processor disagree"):
        search("gm8", lambda rng: rng.irandom(9) == 0 or 1 // rng.irandom(2**20) > 5, range(10**6), device="cuda")


def test_what_a_gpu_cannot_take_runs_on_the_processor(gpu):
    notes = Notes()
    assert search("gm8", lambda rng: math.sin(rng.random(9)) > 0, range(999), device="cuda", watcher=notes).count > 0
    assert "math.sin" in notes.text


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
