"""The general tier drops a first seeding that nothing reads, and does a costly one in lanes."""

import copy
import math
import random
from itertools import product

import pytest
from kernels import counted, load

import reroll
from reroll.compiler.backend.general_kernel import GeneralKernel
from reroll.compiler.backend.sieve import Sieve
from reroll.compiler.frontend import analysis
from reroll.compiler.frontend.listing import verify_program
from reroll.engines import NAMES
from reroll.search import Watcher, search
from reroll.sweep import lane_seeding
from reroll.sweep.filters import Filter
from reroll.sweep.program import Tier, general_root
from reroll.sweep.spaces.base import Controls, Numbers, Seeding, always_seeds
from reroll.sweep.sweep import Sweep

SEEDS = range(2**32 - 150_000, 2**32 + 50)


def compare(engine, keep, count=70, seeds=SEEDS):
    """On the last seeds, which leave the last group part empty. Returns the kernel."""
    space = Numbers(seeds, Seeding(reroll.engine_class(engine)).start)
    blocks = analysis.analyse(general_root(space, Filter(keep, True)))
    verify_program(blocks)
    kernel = GeneralKernel(blocks, is_survey=True)  # which is quick
    found = space.sift(Sieve([kernel]), space.size - count, count, Controls(), True).listed
    assert found == [2 * at for at, seed in enumerate(seeds[-count:]) if keep(reroll.engine(engine, seed), seed)]
    return kernel


def is_odd(rng):
    return (rng.draw() >> 9) % 2 == 1


def never_uses_it(rng, seed):
    return is_odd(reroll.engine("glibc", seed // 2))


def reseeds_in_a_helper(rng, seed):
    def day(number):
        rng.seed(seed + number)
        return is_odd(rng)

    return sum(day(number) for number in range(40)) > 20


def reseeds_on_one_path(rng, seed):
    if seed % 3:
        rng.seed(seed // 2)
    return is_odd(rng)


def reseeds_in_a_loop_that_may_not_run(rng, seed):
    for number in range(seed % 3):
        rng.seed(number)
    return is_odd(rng)


def seeds_only_another(rng, seed):
    return is_odd(reroll.engine("glibc", 5 * seed)) != is_odd(rng)


def copies_it_first(rng, seed):
    twin = copy.copy(rng)
    rng.seed(1)
    return is_odd(twin)


def draws_in_recursion(rng, seed, depth=3):
    return is_odd(rng) if depth <= seed % 2 else draws_in_recursion(rng, seed, depth - 1)


DEAD = [never_uses_it, reseeds_in_a_helper]
ALIVE = [reseeds_on_one_path, reseeds_in_a_loop_that_may_not_run, seeds_only_another, copies_it_first]


@pytest.mark.parametrize("keep", [*DEAD, *ALIVE, draws_in_recursion])
def test_only_a_dead_seeding_is_dropped(keep, monkeypatch):
    removals = counted(monkeypatch, analysis, "remove_dead_setup")
    compare("gm8", keep, seeds=range(70))
    assert removals == [keep in DEAD]


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["glibc", "mt19937", "gamemaker"])
def test_generated_orders_of_seeding_and_drawing(engine, monkeypatch):
    removals, chance = counted(monkeypatch, analysis, "remove_dead_setup"), random.Random(engine)
    heads = ["", "", "", "if seed % 3: ", "if seed % 2 == 0: ", "for _ in range(seed % 3): "]
    steps = ["rng.seed(seed + 7)", "rng.seed(total % 99)", "total += rng.draw()", "total += rng.copy().draw()"]
    for _ in range(8):
        lines = ["total = seed", *(chance.choice(heads) + chance.choice(steps[: 2 + turn]) for turn in range(3))]
        compare(engine, load("def f(rng, seed):\n    " + "\n    ".join([*lines, "return (total + rng.draw()) % 3"])))
    assert sum(removals) >= 2 and not all(removals)


def test_a_seeding_that_may_raise_is_kept():
    safe = [name for name in NAMES if always_seeds(reroll.engine_class(name))]
    assert {"gm8", "python", "dotnet"} <= set(safe)
    for name, seed in product(safe, (1, -1, 2**31 - 1, 2**31, -(2**31), 2**32, 2**63 - 1)):
        reroll.engine_class(name)().seed(seed)
    with pytest.raises(reroll.RerollError, match="must not be negative"):
        search("numpy", lambda rng, seed: len({seed, 1}) > 5, range(-3, 3), threads=1)


IN_LANES = [name for name in NAMES if lane_seeding.suits(reroll.engine_class(name))]


@pytest.mark.parametrize("engine", [n if n == "glibc" else pytest.param(n, marks=pytest.mark.slow) for n in IN_LANES])
def test_lanes_leave_the_whole_state(engine, monkeypatch):
    monkeypatch.setattr(lane_seeding, "MORE_SEEDS", 1)
    assert {"glibc", "python", "mt19937", "gamemaker", "gamemaker-new"} <= set(IN_LANES)
    kernel = compare(engine, lambda rng, seed: sum(rng.draw() % 1021 for _ in range(700)) % 2 == 0)
    assert kernel.module.seeder


@pytest.mark.parametrize("last", [2**31 + 30, 30])
def test_lanes_leave_the_remembered_seed(last):
    """GameMaker remembers its seed as a signed number, which changes its sign among these last seeds."""

    def keep(rng, seed):
        return (rng.random_get_seed() < 0) != ((rng.random_get_seed() + rng.draw()) % 3 == 0)

    assert compare("gamemaker-new", keep, seeds=range(last - 10**8, last)).module.seeder
    assert not compare("gamemaker-new", keep, seeds=range(last - 10**6, last)).module.seeder


@pytest.mark.slow
def test_a_witness_agrees_on_seeds_from_lanes():
    space = Numbers(range(-(10**6), 10**6), Seeding(reroll.engine_class("python")).start)
    sweep = Sweep(space, Filter(lambda rng: rng.gauss() > 1), Watcher(), tier=Tier.GENERAL)
    sweep.checker.build_witnesses(math.inf)
    for first in (0, 10**6 - 8):
        sweep.checker.check_from(first, space.size, math.inf)
    assert sweep.checker.witnesses and sweep.compilation.general.module.seeder
