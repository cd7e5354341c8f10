"""Searches whose first stages are slices and inferred exits."""

import runpy
from dataclasses import replace

import pytest
from helpers import ROOT, Notes, plainly

import reroll
from reroll import RerollError
from reroll.compiler.derive import exits, terms
from reroll.search import explain, search
from reroll.sweep import SharedState, Sweep, Threads, of_function, stream, tuning

SEEDS = range(14_000)
RARE_ERROR = 12_345  # a seed that is in no sample


def survives(rng, seed):
    rng.seed(seed * 2654435761 % 2**32)
    hp = 30
    while rng.irandom(24):
        hp -= rng.irandom(9)
    return hp >= 25


def fails_late(rng, seed):
    rng.seed(seed * 2654435761 % 2**32)
    hp = 30 - 9 * (seed == RARE_ERROR)
    while rng.irandom(9):
        hp -= rng.irandom(1)
    return 1 // (seed - RARE_ERROR) < 2 and hp >= 29


def fails_often(rng, seed):
    hp = 30 - 9 * (seed % 500 == 499)
    while rng.irandom(9):
        hp -= rng.irandom(1)
    return 1 // (seed % 500 - 499) < 2 and hp >= 29


@pytest.fixture(autouse=True)
def derived_stage_wins(monkeypatch):
    """Before the search begins, the tuner takes the first derived stage, if it is offered any."""
    monkeypatch.setattr(tuning.Tuner, "sweep_time", lambda tuner, threads: 1e9)
    monkeypatch.setattr("reroll.sweep.proposing.Proposer.ideas", _first_derived)
    for name, value in {"START_WITHIN": 600, "LEAST_GAIN": 0, "MAX_TUNING_SECONDS": 600}.items():
        monkeypatch.setattr(tuning, name, value)


def _first_derived(proposer, plan, *timings):
    return [] if plan[0].derived else list(proposer._with_derived(plan, *timings))[:1]


def hits_of(keep, **options):
    return search("gm8", keep, SEEDS, threads=1, method="sweep", **options)


def test_explain_names_the_condition_that_an_exit_serves():
    first, whole = explain("gm8", survives, SEEDS, method="sweep").stages
    line = survives.__code__.co_firstlineno + 5
    assert f"stopping once `hp >= 25` (test_derived_stages.py, line {line}) is settled" in first.description
    assert "the whole filter" in whole.description


def lucky_then_long(rng):
    luck = rng.draw() % 6 + rng.draw() % 6
    seen = set()
    while rng.draw() % 50:
        seen.add(rng.draw() % 1000)
    return len(seen) % 3 == 0 and luck >= 7


@pytest.mark.parametrize(("stride", "read_ahead"), [(1, 4096), (3, 300)])
@pytest.mark.slow
def test_positions_on_a_tape_get_a_derived_stage(monkeypatch, stride, read_ahead):
    """The tapes are short, so many positions read past the end of theirs, and some further than a kernel may."""
    monkeypatch.setattr("reroll.sweep.spaces.streams.TAPE_DRAWS", 256)
    monkeypatch.setattr("reroll.sweep.spaces.streams.MAX_READ_AHEAD", read_ahead)
    rng, positions, expected = reroll.engine("gamemaker", 7), range(0, 3000, stride), []
    for index, _ in enumerate(positions):
        if lucky_then_long(rng.copy()):
            expected.append(index)
        for _ in range(stride):
            rng.draw()
    keep = replace(of_function(lucky_then_long), shared=SharedState(lucky_then_long))
    sweep = Sweep(stream(reroll.engine("gamemaker", 7), 7, positions), keep, Notes())
    hits = [index for batch in Threads(2).run(sweep).batches for index in batch.hits]
    assert sweep.space.is_taped and sweep.tuner.plan[0].derived
    assert hits == expected and len(expected) > 40


def test_a_wrong_exit_is_noticed(monkeypatch):
    def too_strict(g, fact, values):
        return terms.condition_of(g, fact._replace(bound=fact.bound - 2), values)

    monkeypatch.setattr(exits, "condition_of", too_strict)
    result = hits_of(survives, watcher=(watcher := Notes()))
    assert "differs from Python in the verdict" in watcher.text
    assert result.seeds == [seed for seed in SEEDS if survives(reroll.engine("gm8", seed), seed)]


def test_an_error_does_not_stop_a_search_on_a_seed_that_was_ruled_out():
    result = hits_of(fails_late, watcher=(watcher := Notes()))
    assert result.count > 1000 and RARE_ERROR not in result.seeds and not watcher.text
    skipping = hits_of(fails_late, skip_errors=True)
    assert (skipping.seeds, skipping.skipped) == (result.seeds, [RARE_ERROR])


def test_a_common_error_still_stops_a_search():
    with pytest.raises(RerollError, match="seed 499"):
        hits_of(fails_often)


def test_code_that_is_not_compiled_may_write_anything():
    keep = runpy.run_path(str(ROOT / "benchmarks/cases/rewordings/trap.py"))["keep"]
    assert search("java", keep, range(3000), threads=1).seeds == plainly("java", keep, range(3000))
