"""Players who hide low rolls or add high ones, and what a pass says of one player."""

import math
import random
import re
from fractions import Fraction

import pytest
from riggings import FAIR, PLAYERS, lines

from reroll import RerollError
from reroll.audit import audit


def audited(folder, text, **options):
    (folder / "log").write_text(text, "utf-8")
    return audit(folder / "log", seconds=0, **options)


def finding(result, name):
    return next(test for test in result.tests if test.name == name)


def with_low_rolls(source, count, total=140):
    """Rolls of a d20, of which exactly `count` are 5 or less. The faces on each side of that come in turn."""
    rolls = [1 + at % 5 for at in range(count)] + [6 + at % 15 for at in range(total - count)]
    return source.sample(rolls, total)


def sheet(headings, row, cheat=None):
    """A sheet of four players' 140 d20s each. `row` gives the cells for a roll and a bonus."""
    source = random.Random(3)
    rolls = {name: [source.randint(1, 20) for _ in range(140)] for name in PLAYERS}
    if cheat:
        rolls["GM"] = cheat
    turns = ((name, rolls[name][at], source.randint(-1, 6)) for at in range(140) for name in PLAYERS)
    return lines([f"Player;{headings}", *(f"{name};{row(roll, bonus)}" for name, roll, bonus in turns)])


@pytest.mark.parametrize(
    ("count", "is_mirrored", "said"),
    [
        (6, False, "5 or less comes too seldom (6 times, against 35.0 expected)"),
        (6, True, "16 or more comes too seldom (6 times, against 35.0 expected)"),
        (70, False, "5 or less comes too often (70 times, against 35.0 expected)"),
        (70, True, "16 or more comes too often (70 times, against 35.0 expected)"),
    ],
)
def test_one_player_with_an_odd_tail_fails(count, is_mirrored, said, tmp_path):
    rolls = [21 - roll if is_mirrored else roll for roll in with_low_rolls(random.Random(1), count)]
    result = audited(tmp_path, sheet("Roll", lambda roll, bonus: roll, cheat=rolls))
    assert result.verdict == "fail" and result.summary.startswith("For GM, this source is unfair")
    tails = finding(result.groups["GM"], "tails")
    assert (tails.status, tails.fault) == ("fail", said)


def test_the_p_value_is_the_binomial_tail_for_two_sides_and_nineteen_cuts(tmp_path):
    result = audited(tmp_path, lines(with_low_rolls(random.Random(1), 6)), dice="d20")
    tail = sum(Fraction(math.comb(140, count) * 3 ** (140 - count), 4**140) for count in range(7))
    assert finding(result, "tails").p_value == pytest.approx(float(2 * 19 * tail))


def test_low_rolls_that_may_be_in_blank_cells_do_not_fail_a_player(tmp_path):
    rolls = with_low_rolls(random.Random(1), 6, total=111) + [""] * 29
    assert audited(tmp_path, sheet("Roll", lambda roll, bonus: roll, cheat=rolls), dice="d20").verdict == "unclear"


def test_a_pass_gives_the_bias_that_would_show_in_the_player_with_the_fewest_rolls(tmp_path):
    result = audited(tmp_path, FAIR["Four players' d20s"](random.Random(1), 560)[0])
    name = min(PLAYERS, key=lambda name: result.groups[name].rolls)
    rolls = result.groups[name].rolls
    assert "The log as a whole would show an average that is off by 1.2," in result.summary
    (shift,) = re.findall(
        rf"In the {rolls} rolls of {name} alone, it would take an average that is off by ([\d.]+),", result.summary
    )
    # A d20's deviation is 5.77. One of a player's 11 tests fails at 4.03 deviations, and 1.28 more make that 9 in 10.
    assert float(shift) == pytest.approx(5.77 * (4.03 + 1.28) / math.sqrt(rolls), abs=0.06)


def test_a_pass_says_so_if_some_players_have_too_few_rolls(tmp_path):
    text = FAIR["Four players' d20s"](random.Random(1), 300)[0] + "\nDee,d20,7"
    assert "Others have too few rolls to say." in audited(tmp_path, text).summary


def test_a_mixed_log_speaks_of_scores_and_of_a_d20(tmp_path):
    result = audited(tmp_path, FAIR["Four players' d20s and d8s"](random.Random(1), 544)[0])
    assert "off by as much as 1.2 on a d20" in result.summary
    assert "where fair rolls give 5.50" in finding(result, "mean").text
    assert "percentile" not in str(result.as_dict())


def test_a_count_of_one_is_singular(tmp_path):
    rolls = [1, 2, 2, *[3, 4, 5, 6, 2] * 20]
    result = audited(tmp_path, lines(rolls), dice="d6")
    assert all(": 1 time, against" in finding(result, name).text for name in ("fairness", "tails"))
    rolls = random.Random(1).sample(range(1, 101), 50)
    result = audited(tmp_path, lines([rolls[0], *rolls]), dice="d100")
    assert "the one before 1 time, against" in finding(result, "serial dependence").text


@pytest.mark.parametrize(
    ("headings", "row"),
    [
        ("Roll;Bonus;Total", lambda roll, bonus: f"{roll};{bonus:+};{roll + bonus}"),
        ("Total;Mod;Roll", lambda roll, bonus: f"{roll + bonus};{bonus or ''};{roll}"),
        ("Roll;Modifier;Result", lambda roll, bonus: f"{roll};{bonus};{roll + bonus}"),
        ("Roll;Skill;Prof;Total", lambda roll, bonus: f"{roll};{bonus};2;{roll + bonus + 2}"),
    ],
)
def test_a_roll_beside_its_total_needs_no_column(headings, row, tmp_path):
    text = sheet(headings, row)
    result = audited(tmp_path, text)
    assert result.verdict == "pass"
    assert result.as_dict() == audited(tmp_path, text, column="Roll").as_dict()


@pytest.mark.parametrize(
    ("headings", "row", "options"),
    [
        ("Roll;Bonus;Total", lambda roll, bonus: f"{roll};{bonus};{21 - roll}", {}),
        ("Roll;Penalty;Total", lambda roll, bonus: f"{roll};{bonus};{roll - bonus}", {}),
        ("Roll;Bonus;Total", lambda roll, bonus: f"{roll};3;{roll + 3}", {"dice": "d20+3"}),
    ],
)
def test_otherwise_it_asks_for_the_column(headings, row, options, tmp_path):
    with pytest.raises(RerollError, match="column"):
        audited(tmp_path, sheet(headings, row), **options)
