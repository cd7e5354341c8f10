"""A box of one line reads what a rolls file does."""

import pytest

from reroll import RerollError, engine_class, rolls
from reroll.rolls.one_line import load_one_line

GM8, DIE, WEAPON = engine_class("gm8"), "irandom(5) + 1", 'choose("long sword", "bow")'


def said(bound):
    return [(roll.written, roll.allowed) for roll in bound.rolls()]


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (DIE, "6 ? 6"),
        (DIE, ">= 5 >= 5 < 3 > 1 <= 4"),
        (DIE, "6155442132"),
        (DIE, "not 3 1 or 4 2..5"),
        (WEAPON, "long sword"),
        (WEAPON, "Long Sword, bow, ?"),
        ("random(100)", "76.90 0.000001 1e1 < 0.1 > 99.9"),
        ("random(1) < 0.5", "true false"),
        ("irandom_range(-9, 99)", "-3 0x1F"),
    ],
)
def test_bare_results_mean_what_they_do_among_the_rolls(call, text):
    (as_a_file, *_), _ = rolls.load(text, "the rolls", [GM8], call)
    assert said(load_one_line(text, "The target", GM8, [call])[0]) == said(as_a_file)


def test_each_of_several_calls_takes_one_result():
    _, lines = load_one_line("long sword >= 5, 7; random(1) -> ?", "", GM8, [WEAPON, "skip 2", DIE, "irandom(9)"])
    assert lines == [f'{WEAPON} -> "long sword"', "skip 2", f"{DIE} -> >= 5", "irandom(9) -> 7", "random(1) -> ?"]


@pytest.mark.parametrize(("text", "message"), [("1 2 7 3", "What came, item 3: "), ("10", "What came: .*never")])
def test_a_result_that_cannot_come_is_located(text, message):
    with pytest.raises(RerollError, match=message):
        load_one_line(text, "What came", GM8, [DIE])
