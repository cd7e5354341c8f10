"""Undoing a formula, against trying every result of its call."""

import pytest

import reroll
from reroll.crack import crack
from reroll.rolls import bind_formula
from reroll.rolls.monotone import preimage
from reroll.rolls.results import Allowed

SIZE = 2**14
CALL = f"nextInt({SIZE})"


def undone(formula, value):
    term = bind_formula(formula.format(CALL), reroll.engine_class("java"))
    return preimage(term, Allowed(((value, value),), (), False), 0, SIZE - 1)


@pytest.mark.parametrize(
    ("formula", "plainly"),
    [
        ("{} / 100", lambda x: x // 100),
        ("{} | 1", lambda x: x | 1),
        ("{} & 16380", lambda x: x & 16380),
        ("abs({} + 3)", lambda x: x + 3),
        ("100000 / ({} + 1)", lambda x: 100000 // (x + 1)),
    ],
)
def test_a_monotone_formula_gives_the_results_that_fit(formula, plainly):
    fitting = [x for x in range(SIZE) if plainly(x) == plainly(777)]
    assert undone(formula, plainly(777)).intervals == ((fitting[0], fitting[-1]),)


@pytest.mark.parametrize(
    "formula", ["{} | 2", "{} ^ 1", "{} & 16381", "abs({} - 1)", "({} - 1) % 8000 / 7999", "min(abs({} - 2), 9)"]
)
def test_a_formula_with_a_narrow_dip_is_not_undone(formula):
    assert undone(formula, 1) is None


@pytest.mark.slow
def test_a_bit_operator_does_not_rule_out_the_true_state():
    rng = reroll.engine("java", 198950060360011)
    seen = [f"nextInt(1048576) | 2 -> {rng.nextInt(1048576) | 2}" for _ in range(8)]
    assert "any state (java)" not in crack(seen, "java", seconds=5, threads=1, suggests=False).ruled_out
