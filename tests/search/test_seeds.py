"""Searches against plain loops over the same seeds."""

import random
import time
import tracemalloc
from fractions import Fraction

import pytest
from helpers import Notes, loot, plainly, run

import reroll
from reroll import RerollError
from reroll.engines import engine_class
from reroll.search import Watcher, search
from reroll.sweep import tuning
from reroll.sweep.filters import of_function
from reroll.sweep.hardware.threads import Threads
from reroll.sweep.proposing import Study
from reroll.sweep.spaces.base import Controls, Numbers, Seeding
from reroll.sweep.spaces.positions import Positions
from reroll.sweep.sweep import Sweep


def total(rng):
    return sum(rng.irandom(5) + 1 for _ in range(12)) >= 56


def retry(rng):
    while (roll := rng.random(1)) < 0.7:
        pass
    return roll > 0.99 and rng.irandom(3) == 0


def all_plans(tuner):
    """Make every study, and list every change to the first plan."""
    while idea := tuner._best_idea(lambda saving, seconds: True):
        if isinstance(idea, Study):
            idea.run()
        else:
            tuner.trials[idea.plan] = 0
            yield idea.plan


@pytest.fixture
def always_tuned(monkeypatch):
    """Take every plan that the tuner proposes, so that stages and shapes are tested on small ranges."""
    plans = []

    def tune(tuner, threads):
        plans.extend(all_plans(tuner))
        tuner.plan, tuner.is_finished = max(plans, key=len), True
        tuner.sieve = tuner.sieve_for(tuner.plan)

    monkeypatch.setattr(tuning.Tuner, "tune", tune)
    return plans


@pytest.mark.parametrize("engine", ["gm8", "gamemaker", "gamemaker-html5"])
@pytest.mark.parametrize("keep", [loot, total, retry])
def test_hits_equal_a_plain_loop(engine, keep, always_tuned):
    seeds = range(2**32 - 9001, 2**32)
    expected = plainly(engine, keep, seeds)
    result = search(engine, keep, seeds, threads=3)
    assert (result.seeds, result.count, result.searched, result.compiled) == (expected, len(expected), 9001, True)
    assert expected
    assert keep is retry or max(map(len, always_tuned)) > 1, "it should have been staged"


def slime_chunks(rng, seed):
    def is_slime(x):
        rng.setSeed(seed + reroll.i32(x * x * 4987142) ^ 987234911)
        return rng.nextInt(10) == 0

    return any(is_slime(x) and is_slime(x + 1) and is_slime(x + 2) for x in range(150))


def two_huts(rng, seed):
    return rng.nextInt(24) > 20 and rng.nextInt(24) < 3 and sum(rng.nextFloat() for _ in range(6)) > 3


@pytest.mark.parametrize("keep", [two_huts, slime_chunks])
def test_every_plan_that_is_proposed_gives_the_same_hits(keep, always_tuned):
    seeds = range(2**40 - 333, 2**40 + 4000)
    sweep = Sweep(Numbers(seeds, Seeding(engine_class("java")).start), of_function(keep), Watcher())
    sweep.tuner.tune(1)
    expected = [2 * index for index, seed in enumerate(seeds) if keep(reroll.engine("java", seed), seed)]
    for plan in always_tuned:
        assert sweep.space.sift(sweep.tuner.sieve_for(plan), 0, len(seeds), Controls(), True).listed == expected, plan
    assert any(stage.splits_products for plan in always_tuned for stage in plan)


@pytest.mark.slow
def test_tuning_and_threads_change_nothing():
    results = [search("gm8", loot, range(4 * 10**8), listed=200, threads=threads) for threads in (1, 4)]
    assert results[0].count == results[1].count
    assert results[0].seeds == results[1].seeds == plainly("gm8", loot, range(results[0].seeds[-1] + 1))


@pytest.mark.parametrize("seeds", [range(5, 6), range(-70, 70), range(2**63 - 9, 2**63 + 99), range(2**70, 2**70 + 99)])
def test_odd_ranges(seeds):
    def keep(rng, seed):
        return (seed + rng.irandom(2)) % 3 != 1

    assert search("gm8", keep, seeds).seeds == [s for s in seeds if keep(reroll.engine("gm8", s), s)]


def test_no_gamemaker_seed_gives_the_reported_bug_a_one():
    result = search("gamemaker", ["irandom_range(1, 30000) -> 1"])
    assert (result.count, result.searched, result.classes, result.exhaustive) == (0, 65536, True, True)
    assert search("gms1", ["irandom_range(1, 30000) -> 1"]).count > 0


def test_a_filter_that_sees_its_seed_is_not_searched_by_class():
    def by_argument(rng, seed):
        return seed > 90_000

    def by_call(rng):
        return rng.irandom(1) == 0 and rng.random_get_seed() > 90_000

    def unused(rng, seed):
        return rng.irandom(1) == 0

    assert search("gamemaker", by_argument, limit=1).seeds == [90_001]
    assert search("gamemaker", by_call, limit=2).seeds == plainly("gamemaker", by_call, range(90_000, 90_020))[:2]
    assert search("gamemaker", unused, listed=0).classes


def test_a_rolls_file_with_skips_and_many_lines():
    rng = reroll.engine("gamemaker", 1234)
    lines = [f"irandom(1) -> {rng.irandom(1)}", "skip 3000"]
    rng.skip(3000)
    lines += [f"random(1) < 0.9 -> {rng.random(1) < 0.9}" for _ in range(300)]
    assert search("gamemaker", lines, range(2000)).seeds == [1234]


def test_limit_and_counting():
    expected = plainly("gm8", loot, range(30_000))
    limited = search("gm8", loot, limit=4)
    assert (limited.seeds, limited.count, limited.searched) == (expected[:4], 4, expected[3] + 1)
    counted = search("gm8", loot, range(30_000), listed=0)
    assert (counted.seeds, counted.count) == ([], len(expected))


def test_memory_does_not_grow_with_the_hits():
    tracemalloc.start()
    result = search("gm8", lambda rng: rng.irandom(1) == 0, range(2**28), listed=1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert abs(result.count - 2**27) < 1000
    assert peak < 30e6


def exactly(rng):
    return Fraction(rng.irandom(9), 3) == 1


def test_what_cannot_compile_runs_in_python_after_a_note():
    notes = Notes()
    result = search("gm8", exactly, range(500), watcher=notes)
    assert (result.compiled, result.undecided, result.seeds) == (False, 500, plainly("gm8", exactly, range(500)))
    assert f"line {exactly.__code__.co_firstlineno + 1}: Reroll cannot compile making a Fraction" in notes.text
    assert "a second" in notes.text


SHARED, OTHER = [], reroll.engine("gm8")


@pytest.mark.parametrize(
    "keep", [lambda rng: SHARED.append(1), lambda rng: time.sleep(0), lambda rng: OTHER.irandom(1)]
)
def test_a_filter_with_outside_effects_is_never_compiled(keep):
    assert not search("gm8", keep, range(10)).compiled


def test_pythons_own_generator_is_a_mistake():
    for keep in (lambda rng: random.random() < 0.5, lambda rng: random.randint(1, 6) == 6):
        with pytest.raises(RerollError, match="Draw from `rng`"):
            search("gm8", keep, range(10))


def test_an_exception_names_its_line_and_seed():
    def keep(rng, seed):
        return 1 // (seed - 7000) > 5

    with pytest.raises(RerollError, match=rf"line {keep.__code__.co_firstlineno + 1}: ZeroDivisionError.*seed 7000"):
        search("gm8", keep, range(10**6))


def test_ctrl_c_keeps_the_hits_so_far():
    class Impatient(Watcher):
        def progress(self, progress):
            if progress.hits >= 3:
                raise KeyboardInterrupt

    result = search("gm8", loot, watcher=Impatient())
    assert result.interrupted
    assert result.seeds == plainly("gm8", loot, range(result.searched))


@pytest.mark.parametrize(
    ("engine", "seeds", "length"),
    [("gamemaker", range(3, 14), 700), ("gm8", range(1), 9000), ("gms1", range(-40, 301), 20)],
)
def test_positions_equal_a_plain_walk(engine, seeds, length, always_tuned, monkeypatch):
    monkeypatch.setattr("reroll.sweep.spaces.positions._TRACK_DRAWS", 256)
    space = Positions(engine_class(engine), Numbers(seeds, Seeding(engine_class(engine)).start), length)
    batches = Threads(2).run(Sweep(space, of_function(loot), Watcher())).batches
    expected = []
    for number, seed in enumerate(seeds):
        rng = reroll.engine(engine, seed)
        for position in range(length):
            expected += [(number, position)] * loot(rng.copy())
            rng.draw()
    assert expected
    assert sorted(space.locate(hit) for batch in batches for hit in batch.hits) == expected


def test_positions_are_laid_out_again_for_a_filter_that_reads_further(monkeypatch):
    def is_low_far_ahead(rng):
        rng.skip(100)
        return rng.irandom(9) == 0

    monkeypatch.setattr("reroll.sweep.spaces.positions._TRACK_DRAWS", 256)
    seeds, length = range(20), 90
    space = Positions(engine_class("gm8"), Numbers(seeds, Seeding(engine_class("gm8")).start), length)
    space.prepare()  # so far, two groups of streams fit on one tape
    batches = Threads(1).run(Sweep(space, of_function(is_low_far_ahead), Watcher())).batches
    expected = []
    for seed in seeds:
        rng = reroll.engine("gm8", seed)
        for position in range(length):
            expected += [(seed, position)] * is_low_far_ahead(rng.copy())
            rng.draw()
    assert sorted(space.locate(hit) for batch in batches for hit in batch.hits) == expected


def test_a_wide_gap_is_searched_by_the_kernel():
    rng = reroll.engine("msvc", 100)
    rng.skip(777)
    lines = ["skip 0..1000", *(f"rand() % 20 -> {rng.rand() % 20}" for _ in range(12))]
    result = search("msvc", lines, range(3000))
    assert result.seeds == [100] and result.undecided < 10


def test_no_seed_at_all_is_said_of_one_seeding():
    said = run("search", "gamemaker", "-", given="irandom(9) -> 1\n" * 12, status=1).stderr
    assert "No seed of gamemaker can ever give this" in said
    assert "older seeding" in said
    assert "gamemaker-new" in said


@pytest.mark.parametrize("seeds", [range(1), range(-2, 3)])
def test_a_seed_that_means_unseeded_is_never_a_hit(seeds):
    with pytest.raises(reroll.RerollError, match="means unseeded"):
        search("v8", lambda rng: rng.random() >= 0, seeds)


@pytest.mark.slow
def test_the_estimate_samples_the_whole_range():
    def keep(rng, seed):
        return seed >= 2**46 * 3 and rng.irandom(24) == 0

    notes = Notes()
    result = search("gm8", keep, range(2**48), estimate=True, watcher=notes)
    assert result.searched == 0
    assert 50 < result.estimate.sampled / result.estimate.hits < 200
    assert "The range takes about" in notes.text
    search("gm8", ["irandom(9) -> 1"] * 40, range(2**48), watcher=(notes := Notes()), estimate=True)
    assert "no hit" in notes.text
