"""The formulas under which bare dice are read."""

import pytest

from reroll import engine_class
from reroll.rolls.dice import as_a_game_writes


@pytest.mark.parametrize(
    ("formula", "from_one", "from_zero"),
    [
        ("nextInt(6) + 1", "nextInt(6) + 1", "nextInt(6)"),
        ("nextInt(6)+1", "nextInt(6)+1", "nextInt(6)"),
        ("nextInt(1, 6 + 1)", "nextInt(1, 7)", "nextInt(1, 7) - 1"),
        ("(nextInt(8) >> 1) + 1", "(nextInt(8) >> 1) + 1", "(nextInt(8) >> 1)"),
        ("nextInt(2, 14) >> 1", "nextInt(2, 14) >> 1", "(nextInt(2, 14) >> 1) - 1"),
        ("nextInt(4, 28) >> 1 + 1", "nextInt(4, 28) >> 1 + 1", "(nextInt(4, 28) >> 1 + 1) - 1"),
    ],
)
def test_a_die_from_zero_is_one_lower_whatever_its_operators(formula, from_one, from_zero):
    java = engine_class("java")
    assert as_a_game_writes(formula, java, from_zero=False) == from_one
    assert as_a_game_writes(formula, java, from_zero=True) == from_zero
