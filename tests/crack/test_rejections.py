"""Calls that reject a draw and take another."""

import random

import pytest
from cracking_helpers import MILLION, cracked, java, lcg, predicted, take

from reroll import RerollError
from reroll.crack import crack


def java_seed_that_rejects(position, bound):
    """The seed whose draw at that position is the highest of all, and is followed by ordinary ones."""
    state = 2**48 - 98765 - bound
    for _ in range(position + 1):
        state = (state - 11) * pow(0x5DEECE66D, -1, 2**48) % 2**48
    return state ^ 0x5DEECE66D


@pytest.mark.parametrize(
    ("seed", "bound", "count"),
    [
        (198950060360008, MILLION, 8),
        (java_seed_that_rejects(2, MILLION), MILLION, 4),
        (java_seed_that_rejects(30, MILLION), MILLION, 200),
        (java_seed_that_rejects(3, 9999), 9999, 7),
        (java_seed_that_rejects(1, 10**7), 10**7, 6),
    ],
)
def test_a_rejected_draw_is_a_case_of_its_own(seed, bound, count):
    rolls = take(java(seed, bound), count + 5)
    assert rolls != [
        (state >> 17) % bound for state in take(lcg(0x5DEECE66D, 11, 2**48, seed ^ 0x5DEECE66D), count + 5)
    ]
    assert predicted(cracked(rolls[:count], "java", f"nextInt({bound})", within=0)) == rolls[count:]


def test_nothing_is_ruled_out_while_rejections_are_open(monkeypatch):
    rolls = take(java(198950060360008, MILLION), 8)
    monkeypatch.setattr("reroll.crack.solvers.rejections.plan", lambda rolls, tolerance: None)
    monkeypatch.setattr("reroll.crack.hypotheses.likely_seeds", lambda engine: [])
    monkeypatch.setattr("reroll.crack.hypotheses.MAX_UNASKED_SECONDS", 1)
    answer = cracked(rolls, "java", "nextInt(1000000)", within=0, suggests=False)
    assert (answer.status, answer.ruled_out) == ("unfinished", [])


def test_unrelated_rolls_are_ruled_out_with_their_rejections():
    answer = cracked(random.Random(1).sample(range(MILLION), 8), "java", "nextInt(1000000)", suggests=False)
    assert (answer.status, answer.ruled_out) == ("none", ["any state (java)"])


def test_a_call_that_rejects_never_gives_what_it_rejects():
    with pytest.raises(RerollError, match="never give"):
        crack(["randint(1, 1000) -> 1010"], "python")
