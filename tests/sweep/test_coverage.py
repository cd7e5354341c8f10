"""Faults behind rare branches, planted in the compiler. A search must notice each, and give Python's answer."""

import functools
from pathlib import Path

import pytest
from helpers import Notes

import reroll
from reroll.compiler.backend import instructions
from reroll.compiler.frontend.control import exceptions
from reroll.compiler.frontend.models import counter_models, dict_models, dict_views, object_models
from reroll.compiler.frontend.reading import generators
from reroll.progress import Watcher
from reroll.search import Draws, Grid, search
from reroll.solve import running
from reroll.solve.lifting import LowParts
from reroll.solve.planner import Solution
from reroll.sweep.checking import Disagreement
from reroll.sweep.filter_sources import load_filter
from reroll.sweep.hardware.threads import Threads
from reroll.sweep.program import Tier
from reroll.sweep.spaces.base import Numbers, Seeding
from reroll.sweep.sweep import Sweep

CASES = Path(__file__).parent / "cases"
GM8 = reroll.engine_class("gm8")
COUNTS = {"empty_view": 51, "counter_keyword": 18, "generator_dropped": 15, "map_goes_on": 29, "cache_equal_keys": 7}


def model(function):
    """The compiler knows its own models by their module."""
    function.__module__ = dict_models.__name__
    return function


@model
def always_true(view):
    return True


@model
def keywords_replace_counts(self, items=None, /, **named):
    self.start()
    self.update(items)
    dict_models.Dict.update(self, named)


@model
def one_table_for_all_keys(self, *args):
    return self.look_up(self.by_tuple, args)


def plant(name, patch):
    """Put back a miscompilation that Reroll once had."""
    if name == "empty_view":
        patch.setattr(dict_views.View, "__bool__", always_true, raising=False)
    elif name == "counter_keyword":
        patch.setattr(counter_models.Counter, "__init__", keywords_replace_counts)
    elif name == "cache_equal_keys":
        patch.setattr(object_models.Cached, "__call__", one_table_for_all_keys)
    elif name == "generator_dropped":  # no handler is seen to catch GeneratorExit
        patch.setattr(exceptions, "GeneratorExit", type("Unheard", (BaseException,), {}), raising=False)
    else:  # an iterator that has raised counts as ended
        patch.setattr(generators, "UNSETTLED", generators.ENDED)
        patch.setattr(generators, "resumable", functools.cache(generators.resumable.__wrapped__))


def sweep_of(keep, seeds, tier):
    return Sweep(
        Numbers(seeds, Seeding(GM8).start), load_filter(keep, False, GM8, None, None, print), Watcher(), tier=tier
    )


def count(sweep):
    return sum(batch.counted for batch in Threads(1).run(sweep, lambda: False).batches)


@pytest.mark.parametrize("name", COUNTS)
def test_the_general_tier_notices_an_old_fault(name, monkeypatch):
    plant(name, monkeypatch)
    with pytest.raises(Disagreement):
        count(sweep_of(CASES / f"{name}.py", range(10**6), Tier.GENERAL))


@pytest.mark.slow
@pytest.mark.parametrize("name", COUNTS)
def test_a_search_with_an_old_fault_gives_the_right_count(name, monkeypatch):
    plant(name, monkeypatch)
    notes = Notes()
    assert search("gm8", CASES / f"{name}.py", range(10**6), listed=0, threads=1, watcher=notes).count == COUNTS[name]
    assert "differs from Python" in notes.text
    assert "in plain Python" in notes.text


@pytest.fixture
def xor_gives_nothing(monkeypatch):
    """In every kernel, but only with this one constant."""
    translate = instructions.translate

    def faulty(w, node, type_, arg):
        if node.args[-1].is_const and node.args[-1].detail == 0x5EED:
            return instructions.constant(type_, 0)
        return translate(w, node, type_, arg)

    monkeypatch.setattr("reroll.compiler.backend.body.translate", faulty)
    monkeypatch.setattr("reroll.compiler.backend.unit_text.translate", faulty)


def hidden(rng):
    if rng.irandom(999_999) != 777:
        return False
    return (rng.draw() ^ 0x5EED) > 0x5000


@pytest.mark.parametrize("tier", [Tier.VECTOR, Tier.GENERAL], ids=["vector", "general"])
def test_a_branch_of_one_in_a_million_is_checked(xor_gives_nothing, tier):
    sweep = sweep_of(hidden, range(2 * 10**6), tier)
    assert sweep.tier == tier
    with pytest.raises(Disagreement, match="the verdict at seed") as raised:
        count(sweep)
    seed = int(raised.value.args[1].split()[-1])
    assert reroll.engine("gm8", seed).irandom(999_999) == 777
    assert raised.value.args[0] == Tier.GENERAL, "the general tier has the same fault, and is no way out"


def test_a_branch_is_checked_although_a_stage_rules_its_seeds_out():
    sweep = sweep_of(hidden, range(2 * 10**6), Tier.GENERAL)
    nothing = sweep_of(lambda rng: rng.draw() < 0, range(9), Tier.VECTOR).tuner.sieve.kernels[0]
    sweep.tuner.sieve, sweep.tuner.is_finished = sweep.keep.sieve([nothing, sweep.compilation.general]), True
    with pytest.raises(Disagreement) as raised:
        count(sweep)
    assert raised.value.args[0] == Tier.VECTOR, "the general tier alone is right"


def test_a_solution_that_rules_out_every_seed_is_checked():
    sweep = sweep_of(hidden, range(2**32), Tier.VECTOR)
    sweep.tuner.sieve = sweep_of(lambda rng: rng.draw() < 0, range(9), Tier.VECTOR).tuner.sieve
    with pytest.raises(Disagreement):
        running.run(Solution(LowParts(0, ()), [], 0, 0, 0, 0, "lifting"), sweep, Threads(1))


def rare_point(rng, x, z):
    if x * 1000 + z == 777_123:
        return (rng.draw() + x * z ^ 0x5EED) > 0x5000
    return False


def test_a_picked_lane_names_the_right_point_of_a_grid(xor_gives_nothing, monkeypatch):
    monkeypatch.setattr("reroll.sweep.restarts.lower_tier", lambda difference, _: pytest.fail(str(difference)))
    with pytest.raises(pytest.fail.Exception, match="at point 777,123"):
        search("gm8", rare_point, Grid(range(900), range(1000), seed=1), listed=0)


def rare_draw(rng):
    if rng.irandom(2999) != 777:
        return False
    return (rng.draw() ^ 0x5EED) > 0x5000


@pytest.mark.parametrize("engine", ["gm8", "gamemaker"], ids=["strides", "tape"])
def test_positions_are_picked_too(engine, xor_gives_nothing):
    rng, expected, notes = reroll.engine(engine, 5), [], Notes()
    for position in range(15_000):
        expected += [position] if rare_draw(rng.copy()) else []
        rng.skip(1)
    assert search(engine, rare_draw, Draws(range(15_000), seed=5), watcher=notes).draws == expected != []
    assert "differs from Python" in notes.text


def test_common_edges_lose_their_marks_and_have_samples_instead():
    def keep(rng):
        if rng.irandom(1):
            return len({rng.irandom(9) for _ in range(5)}) == 1
        return False

    kernel = sweep_of(keep, range(10**5), Tier.GENERAL).compilation.general
    assert len(kernel.marked) < kernel.module.edges
    assert {reroll.engine("gm8", seed).irandom(1) for rank, seed in kernel.samples if rank == 0} == {0, 1}
