"""Plans are compiled beside the search, and the answer does not depend on when they arrive."""

import math
import threading

import pytest
from helpers import plainly

from reroll.search import Watcher, explain, search
from reroll.sweep import tuning
from reroll.sweep.hardware import threads

SEEDS = range(30_000)


def high_total(rng):
    return rng.irandom(99) >= 90 and sum(rng.irandom(5) for _ in range(12)) > 32


@pytest.fixture
def eager(monkeypatch):
    """Tune as if the search were endless, but begin it at once and in small chunks."""
    monkeypatch.setattr(tuning.Tuner, "sweep_time", lambda tuner, threads: 1e9)
    monkeypatch.setattr(tuning, "LAST_TRIAL", math.inf)
    monkeypatch.setattr(tuning, "START_WITHIN", 0)
    monkeypatch.setattr(tuning, "LEAST_GAIN", 0)
    monkeypatch.setattr(threads, "SHORTEST_TURN", 0)
    monkeypatch.setattr(threads, "CHUNK_SECONDS", 1e-9)


def test_a_search_ends_although_its_next_plan_is_not_ready(eager, monkeypatch):
    begun, released = threading.Event(), threading.Event()
    monkeypatch.setattr(tuning.Tuner, "_compile", lambda tuner, plan: begun.set() or released.wait(600))
    try:
        result = search("gm8", high_total, SEEDS, threads=2)
        assert begun.wait(600)
    finally:
        released.set()
    assert result.seeds == plainly("gm8", high_total, SEEDS)


@pytest.mark.parametrize("listed", [0, len(SEEDS)])
def test_plans_that_arrive_during_a_search_change_no_hit(eager, monkeypatch, listed):
    tuners, sieves, begin_next = [], set(), tuning.Tuner._begin_next
    monkeypatch.setattr(tuning.Tuner, "_begin_next", lambda tuner: tuners.append(tuner) or begin_next(tuner))
    monkeypatch.setattr(tuning, "MAX_TUNING_SECONDS", math.inf)

    class Patient(Watcher):
        def progress(self, progress):
            if progress.total:
                sieves.add(tuners[0].sieve)
                if len(sieves) >= 3:
                    tuners[0].pending = None
                if tuners[0]._next:
                    tuners[0]._next.seconds.result()

    result = search("gm8", high_total, SEEDS, listed=listed, threads=3, watcher=Patient())
    expected = plainly("gm8", high_total, SEEDS)
    assert (result.count, result.seeds, result.searched) == (len(expected), expected[:listed], len(SEEDS))
    assert len(sieves) >= 3


def test_one_lane_is_tried_first_for_a_filter_of_lookups(monkeypatch):
    monkeypatch.setattr(tuning.Tuner, "_budget", lambda tuner, threads: math.inf if len(tuner.trials) < 2 else 0)
    monkeypatch.setattr(tuning.Tuner, "can_afford", lambda tuner, seconds: True)
    monkeypatch.setattr("reroll.sweep.report.MAX_TUNING_SECONDS", math.inf)
    table = [number * number % 251 for number in range(256)]

    def keep(rng):
        x = rng.irandom(255)
        return table[table[table[x] ^ x] ^ x] + table[table[x ^ 1] ^ x] == 250

    assert explain("gm8", keep, SEEDS).trials[1].stages[0].endswith("1 x 1 lane")


def weighted(rng, rounds):
    return sum(rng.irandom(9) * turn for turn in range(rounds))


def two_totals(rng):
    few = rng.irandom(5) + rng.irandom(5)
    many = [rng.irandom(5) for _ in range(300)]
    return few + many[-1] + weighted(rng, 100) == 20_000


def test_explain_names_the_busiest_lines():
    """Both lines share the engine's code, and each is charged for its own calls of that."""
    first, second = explain("gm8", two_totals, range(1000)).busiest
    assert first.place == f"{__file__}, line {two_totals.__code__.co_firstlineno + 2}"
    assert second.place == f"{__file__}, line {weighted.__code__.co_firstlineno + 1}"
    assert 2 < first.share / second.share < 4
    assert explain("gm8", ["irandom(5) -> 3"], range(1000)).busiest == []
