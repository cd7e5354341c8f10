"""The advice and the suggestions in an answer. Following them must help."""

from itertools import pairwise
from types import SimpleNamespace

import pytest
from cracking_helpers import AMPLE, cracked, gm8_dice, played, predicted, with_gaps
from helpers import run

import reroll
from reroll.crack import crack, sweeps
from reroll.crack.memory import Memory
from reroll.search import Watcher


@pytest.mark.parametrize(
    ("engine", "formula", "count", "most"),
    [
        pytest.param("v8", "random()", 2, 2, marks=pytest.mark.slow),
        ("unity", "value", 3, 1),
        pytest.param("unity", "Range(1, 7)", 60, 0, marks=pytest.mark.slow),
        ("java", "nextInt(6)", 15, 0),
        ("chrome", "random()", 2, 0),
        pytest.param("v8", "floor(random() * 20)", 20, 0, marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow
def test_advice_works_if_it_is_followed(engine, formula, count, most):
    options = {"gaps": range(most + 1) if most else None, "suggests": False, "within": 0}
    statuses = []
    while "unique" not in statuses and len(statuses) < 4:
        lines, coming = with_gaps(engine, formula, count, most)
        statuses.append((found := crack(lines, engine, **options)).status)
        count += found.more_rolls or 0
    assert len(statuses) > 1 and predicted(found) == coming


def test_no_more_rolls_are_asked_for_where_none_would_help():
    lines, _ = with_gaps("chrome", "floor(random() * 6)", 200, 0)
    found = crack(lines, "chrome", suggests=False)
    assert (found.status, found.more_rolls) == ("unfinished", None) and "No known method" in found.advice[0]


def test_a_log_that_is_newest_first():
    seen, _ = played("java", "nextInt(20) + 1", 40)
    found = crack(list(map(str, seen[::-1])), "java", die=20)
    assert found.status == "none" and "reverse" in found.advice[0]


@pytest.mark.slow
def test_a_typo_is_named_by_its_result():
    seen, _ = played("unity", "Range(1, 7)", 130)
    right, seen[76] = seen[76], seen[76] % 6 + 1
    assert f"result 77 (line 1) is {right}" in crack([" ".join(map(str, seen))], "unity", die=6).advice[0]


@pytest.mark.slow
def test_ruled_out_names_the_formula_and_the_offsets():
    rng = reroll.engine("glibc", 12345)
    rng.skip(40)
    dice = [str(rng.rand() % 6 + 1) for _ in range(25)]
    (entry,) = crack(dice, "glibc", die=6, seeds=range(20_000), within=0, suggests=False).ruled_out
    assert entry.startswith("the first draws from a seed in 0..19999 (glibc with rand() % 6 + 1 or ")
    short = run("crack", "-", "--engine", "glibc", "--die", 6, "--seeds", "0..19999", given=" ".join(dice)).stdout
    assert "Ruled out" not in short and "40 draws" in short


def test_typos_are_not_advised_to_those_who_allowed_them():
    dice = gm8_dice(12345, 30)
    options = {"seeds": range(12345, 12346), "within": 0, "suggests": False}
    plain, tolerant = (cracked(dice[:10] + dice[11:], typos=typos, **options) for typos in (0, 1))
    assert (plain.status, tolerant.status) == ("none", "none")
    assert "try `typos` 1" in plain.advice[-1]
    assert "`typos`" not in tolerant.advice[-1] and "missed or written twice" in tolerant.advice[-1]


@pytest.mark.slow
def test_the_rolls_still_needed_count_down():
    rng, memory = reroll.engine("java", 2**47 + 999), Memory()
    lines = [f"nextInt(6) -> {rng.nextInt(6)}" for _ in range(14)]
    totals = [n + crack(lines[:n], "java", memory=memory, within=0, **AMPLE).more_rolls for n in (2, 3, 5, 8, 11)]
    assert all(abs(a - b) <= 1 for a, b in pairwise(totals))


def test_no_more_time_is_asked_for_a_sweep_of_years(monkeypatch):
    monkeypatch.setattr(sweeps, "time", SimpleNamespace(perf_counter=lambda: 2))
    budget = sweeps.Budget(100, None, Watcher())
    budget._measured_from, budget._done_at_first = 0, 1
    with pytest.raises(sweeps.Unfinished, match=r"years\. Narrow") as raised:
        budget.check(10**6, 2**60)
    assert "seconds" not in str(raised.value)
