"""Rolls such as `rand() % 8` show only a part of the state. Nothing may be claimed about the rest."""

import pytest

from reroll.crack import crack
from reroll.engines import engine_class
from reroll.rolls.loading import load


def rand(state):
    """Microsoft's, from its published constants."""
    while True:
        state = (state * 214013 + 2531011) % 2**32
        yield state >> 16 & 0x7FFF


def rolled(draws, sides, count):
    return [f"rand() % {sides} -> {next(draws) % sides}" for _ in range(count)]


@pytest.mark.parametrize(
    ("formula", "bits"),
    [
        ("rand() % 8", 3),
        ("(rand() >> 3) & 7", 6),
        ("rand() % 16 * 5 + 3 > 20", 4),
        ("['a', 'b'][rand() % 2]", 1),
        ("rand() % 100", 15),
        ("rand() < 3", 15),
    ],
)
def test_the_bits_that_a_formula_reads(formula, bits):
    (rolls,), _ = load(f"{formula} -> ?", "", [engine_class("msvc")])
    assert rolls.steps[0].reading.bits_read == bits


@pytest.mark.parametrize("gap", [0, 2])
def test_rolls_of_another_call_give_the_rest(gap):
    draws = rand(0x9E3779B1)
    lines = rolled(draws, 8, 30) + ["skip 0..3"] * bool(gap)
    rolled(draws, 8, gap)
    answer = crack(lines + rolled(draws, 100, 8 if gap else 5), "msvc")
    (found,) = answer.candidates
    assert (answer.status, found.is_partial, found.next) == ("unique", False, [next(draws) % 100 for _ in range(5)])


@pytest.mark.parametrize("gap", [[], ["skip ?"]])
def test_another_call_is_not_predicted(gap):
    draws = rand(0x9E3779B1)
    lines = rolled(draws, 8, 30) + gap + rolled(draws, 8, 30)
    assert crack(lines, "msvc").candidates[0].is_partial
    answer = crack([*lines, "rand() % 100 -> ?"], "msvc")
    assert (answer.status, answer.sure_next) == ("ambiguous", [])


def test_a_small_seed_that_shares_the_low_bits_is_no_answer():
    """Java's state has 48 bits, and these rolls show 18. So a seed below a million fits, whatever the true one is."""
    state, lines = 0x123456789ABC, []
    for number in range(46):
        state = (state * 0x5DEECE66D + 11) % 2**48
        lines.append(f"nextInt() & 3 -> {state >> 16 & 3}" if number > 1 else f"nextBoolean() -> {state >> 47}")
    answer = crack([*lines[:30], "skip 0..1", *lines[30:]], "java", within=0)
    assert (answer.status, answer.assumed) == ("ambiguous", "a seed below a million")
