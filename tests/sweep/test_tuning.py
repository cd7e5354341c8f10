"""Plans are compiled beside the search, and the answer does not depend on when they arrive."""

import math
import sys
import threading
from types import SimpleNamespace

import pytest
from helpers import plainly

from reroll.compiler.backend.sieve import Sifted
from reroll.engines import engine_class
from reroll.search import Watcher, explain, search
from reroll.sweep import Numbers, Seeding, Sweep, checking, of_function, proposing, tuning
from reroll.sweep.hardware import in_order, threads
from reroll.sweep.plans import GENERAL
from reroll.sweep.proposing import Change, Study
from reroll.sweep.shelf import Rates

SEEDS = range(30_000)


def high_total(rng):
    return rng.irandom(99) >= 90 and sum(rng.irandom(5) for _ in range(12)) > 32


@pytest.fixture
def eager(monkeypatch):
    """Tune as if the search were endless, but begin it at once and in small chunks."""
    monkeypatch.setattr(tuning.Tuner, "sweep_time", lambda tuner, threads: 1e9)
    monkeypatch.setattr(tuning, "START_WITHIN", 0)
    monkeypatch.setattr(tuning, "LEAST_GAIN", 0)
    monkeypatch.setattr(threads, "READING_SECONDS", 0)
    monkeypatch.setattr(in_order, "CHUNK_SECONDS", 1e-9)


def test_a_search_ends_although_its_next_plan_is_not_ready(eager, monkeypatch):
    begun, released = threading.Event(), threading.Event()
    monkeypatch.setattr(tuning.Tuner, "_try", lambda tuner, plan: begun.set() or released.wait(600))
    try:
        result = search("gm8", high_total, SEEDS, threads=2)
        assert begun.wait(600)
    finally:
        released.set()
    assert result.seeds == plainly("gm8", high_total, SEEDS)


@pytest.mark.parametrize("listed", [0, len(SEEDS)])
def test_plans_that_arrive_during_a_search_change_no_hit(eager, monkeypatch, listed):
    tuners, sieves, follow = [], set(), tuning.Tuner._follow
    monkeypatch.setattr(tuning.Tuner, "_follow", lambda tuner, idea: tuners.append(tuner) or follow(tuner, idea))
    monkeypatch.setattr(tuning, "MAX_TUNING_SECONDS", math.inf)
    monkeypatch.setattr(in_order, "MAX_AHEAD", 3)  # or the threads might finish during the first trial

    class Patient(Watcher):
        def progress(self, progress):
            if progress.total and tuners:
                sieves.add(tuners[0].sieve)
                tuners[0].is_finished |= len(sieves) >= 3
                if tuners[0]._trial:
                    tuners[0]._trial.result()

    result = search("gm8", high_total, SEEDS, listed=listed, threads=3, watcher=Patient())
    expected = plainly("gm8", high_total, SEEDS)
    assert (result.count, result.seeds, result.searched) == (len(expected), expected[:listed], len(SEEDS))
    assert len(sieves) >= 3


def test_the_threads_go_on_during_a_study(eager, monkeypatch):
    """The study ends only once more chunks are done than were handed out before it began."""
    sifted, sift = threading.Semaphore(0), checking.Checker.sift
    monkeypatch.setattr(checking.Checker, "sift", lambda *arguments: (sift(*arguments), sifted.release())[0])
    waits, interval = [], sys.getswitchinterval()
    study = Study(1, 0, lambda: waits.extend(sifted.acquire(timeout=600) for _ in range(20)))
    monkeypatch.setattr(proposing.Proposer, "ideas", lambda *_: [] if waits else [study])
    assert search("gm8", high_total, SEEDS, threads=1).seeds == plainly("gm8", high_total, SEEDS)
    assert waits == [True] * 20
    assert sys.getswitchinterval() == interval


def test_the_threads_do_not_pile_up_hits_for_a_slow_reader(monkeypatch):
    monkeypatch.setattr(in_order, "CHUNK_SECONDS", 1e-9)
    monkeypatch.setattr(in_order, "MAX_BACKLOG", 1)
    firsts = []

    def sift(first, count, controls):
        firsts.append(first)
        return Sifted(count, 0, list(range(0, 2 * count, 2)))

    sifting = in_order.InOrder(sift, range(6400), 1, 2)
    taken = 0
    for part in sifting.parts():
        taken += bool(part.done)
        assert len(firsts) <= taken + 2 * in_order.USUAL_AHEAD
    assert sorted(firsts) == list(range(0, 6400, 64)) and sifting.points_left == 0


def test_no_result_is_used_before_the_rare_branches_are_checked(eager, monkeypatch):
    events, scout_ahead = [], checking.Checker.scout_ahead
    monkeypatch.setattr(checking.Checker, "scout_ahead", lambda checker: (scout_ahead(checker), events.append("scout")))

    class Recorder(Watcher):
        def progress(self, progress):
            if progress.done:
                events.append("result")

    search("gm8", high_total, SEEDS, threads=1, watcher=Recorder())
    assert events[:2] == ["scout", "result"]


def tuner_of(keep):
    return Sweep(Numbers(SEEDS, Seeding(engine_class("gm8")).start), of_function(keep), Watcher()).tuner


@pytest.mark.parametrize(
    ("search_seconds", "expected"), [(1000, ["great", "quick", "slow"]), (3, ["great", "quick"]), (0.1, [])]
)
def test_ideas_are_followed_by_their_yield_while_they_repay(monkeypatch, search_seconds, expected):
    followed = []
    ideas = {"slow": (0.9, 5), "great": (0.8, 0.5), "quick": (0.3, 0.1), "idle": (0.0001, 0)}

    def left(*_):
        return [Study(*ideas[name], lambda name=name: followed.append(name)) for name in ideas if name not in followed]

    monkeypatch.setattr(proposing.Proposer, "ideas", left)
    monkeypatch.setattr(tuning.Tuner, "sweep_time", lambda tuner, threads: search_seconds)
    tuner = tuner_of(high_total)
    while not tuner.is_finished:
        tuner.tune_beside_search(1, len(SEEDS))
    assert followed == expected


def test_a_stage_that_gains_nothing_is_dropped(monkeypatch):
    useful, useless = (GENERAL._replace(derived=name) for name in ("useful", "useless"))
    plan = (useless, useful, GENERAL)
    assert (useful, GENERAL) in [idea.plan for idea in proposing._rearranged(plan, [0.1, 0.5, 0.4])]

    tuner = tuner_of(high_total)
    rate = tuner.rate
    monkeypatch.setattr(tuner, "sieve_for", lambda plan: SimpleNamespace(plan=plan))
    monkeypatch.setattr(tuner, "_measure", lambda sieve: Rates(*[rate * (3 if useful in sieve.plan else 1)] * 2))
    for each in (plan, (useless, GENERAL), (useful, GENERAL)):
        tuner._try(each)
    assert tuner.plan == tuner.sieve.plan == (useful, GENERAL)


def test_a_large_kernel_is_not_compiled_again_to_go_behind_a_stage():
    def keep(rng):
        return rng.irandom(99) >= 90 and sum(rng.irandom(5 + rng.irandom(1)) for _ in range(70)) > 230

    tuner = tuner_of(lambda rng, seed: rng.seed(seed ^ seed >> 3) or keep(rng))
    tuner._proposer._find_chains(tuner._sweep.compilation.vector)
    staged = next(idea for idea in tuner._proposer.ideas(tuner.plan, [1], 1) if isinstance(idea, Change))
    assert len(staged.plan) > 1 and tuner.sieve_for(staged.plan).kernels[-1] is tuner.sieve.kernels[0]


def test_one_lane_is_tried_first_for_a_filter_of_lookups(monkeypatch):
    monkeypatch.setattr(tuning.Tuner, "sweep_time", lambda tuner, threads: 1e9 if len(tuner.trials) < 2 else 0)
    monkeypatch.setattr("reroll.sweep.report.MAX_TUNING_SECONDS", math.inf)
    table = [number * number % 251 for number in range(256)]

    def keep(rng):
        x = rng.irandom(255)
        return table[table[table[x] ^ x] ^ x] + table[table[x ^ 1] ^ x] == 250

    assert explain("gm8", keep, SEEDS).trials[1].stages[0].endswith("1 x 1 lane")


def test_the_general_tier_is_proposed_for_calls_that_few_seeds_make():
    def keep(rng):
        return rng.random(1) > 0.9 and math.sin(rng.random(9)) > rng.random(9)

    def studies(tuner):
        return [idea.run for idea in tuner._proposer.ideas(tuner.plan, [1], 1) if isinstance(idea, Study)]

    with_calls, without = tuner_of(keep), tuner_of(high_total)
    assert with_calls._sweep.compilation.try_general in studies(with_calls)
    assert without._sweep.compilation.try_general not in studies(without)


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
