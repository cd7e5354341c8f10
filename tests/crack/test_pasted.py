"""Cracking what people really paste, and never misleading them about it."""

import re

import pytest
from cracking_helpers import cracked, gm8_dice, played, predicted
from helpers import answer

import reroll
from reroll import RerollError
from reroll.crack import crack
from reroll.rolls import bind_formula


@pytest.mark.parametrize(
    ("engine", "formula", "count"),
    [
        ("v8", "Math.round(Math.random() * 5) + 1", 200),
        ("v8", "Math.floor(100 / (1.0001 - Math.random()))", 40),
        ("v8", "Math.floor(-Math.log(1 - Math.random()) * 100)", 60),
        ("v8", "Math.random() < 0.7", 600),
        ("v8", "parseInt(Math.random() * 20)", 120),
        ("v8", "Math.random() * 20 | 0", 120),
        ("v8", "[7, 1, 30, 4, 15, 2, 9, 8][Math.floor(Math.random() * 8)]", 80),
        ("java", 'nextFloat() < 0.25 ? "crit" : "hit"', 150),
        ("java", "(int)(100 / (1.0001 - nextDouble()))", 14),
        ("luajit", '({"axe", "bow", "club", "dart"})[math.random(4)]', 200),
    ],
)
def test_a_line_of_the_games_own_code(engine, formula, count):
    seen, coming = played(engine, formula, count)
    found = crack([str(value) for value in seen], engine, call=formula)
    assert predicted(found) == coming and "sweep" not in found.method


def test_picks_count_from_where_their_language_does():
    assert answer("roll", "lua54", "--seed", 42, "({10, 20, 30, 40, 50, 60})[math.random(6)]")["values"] == [60]
    assert answer("roll", "java", "--seed", 42, '"abcdef"[nextInt(6)]')["values"] == ["c"]  # the dice are 6 and 2


@pytest.mark.parametrize("width", [40, 5])
def test_digits_with_no_spaces(width):
    seen, coming = played("java", "nextInt(6) + 1", 38)
    text = " ".join(re.findall(f".{{1,{width}}}", "".join(map(str, seen))))
    assert predicted(crack([text], "java", die=6)) == coming
    with pytest.raises(RerollError, match="never give"):
        crack(["1 2 66 3 4 5"], "java", die=6)


def test_signed_hexadecimal():
    seen, coming = played("java", "nextInt()", 6)
    assert min(seen) < 0
    for spelled in (lambda value: f"{value % 2**32:#010x}", lambda value: f"{value % 2**32:08x}", hex):
        assert predicted(crack(list(map(spelled, seen)), "java", call="nextInt()")) == coming


@pytest.mark.parametrize(
    "spelled",
    [
        lambda values: ["Array", "(", *(f"    [{at}] => {value}" for at, value in enumerate(values)), ")"],
        lambda values: [f"array([{', '.join(map(str, values[:9]))},", f"       {', '.join(map(str, values[9:]))}])"],
        lambda values: [f"[12:04:{at:02}] You rolled {value}" for at, value in enumerate(values)],
        lambda values: [f"Ann threw a {value}!" for value in values],
    ],
    ids=["print_r", "NumPy", "chat", "throws"],
)
def test_results_as_consoles_print_them(spelled):
    seen, coming = played("java", "nextInt(100) + 1", 14)
    assert predicted(crack(spelled(seen), "java", call="$roll = nextInt(100) + 1;")) == coming


@pytest.mark.parametrize(
    ("engine", "line", "bare"),
    [
        ("java", "boolean crit = rand.nextInt(100) < 15;", "nextInt(100) < 15"),
        ("java", "final boolean up = rand.nextBoolean();", "nextBoolean()"),
        ("java", "final int damage = rand.nextInt(8) + 1;", "nextInt(8) + 1"),
        ("java", 'String foe = ["rat", "bat"][rand.nextInt(2)];', '["rat", "bat"][nextInt(2)]'),
        ("glibc", "const int third = rand() / 3.0;", "(int)(rand() / 3.0)"),
        ("glibc", "bool often = rand() % 3;", "rand() % 3 != 0"),
    ],
)
def test_a_declaration_means_what_its_type_makes_of_the_value(engine, line, bare):
    one, other = reroll.engine(engine, 7), reroll.engine(engine, 7)
    declared, plain = bind_formula(line, type(one)), bind_formula(bare, type(one))
    assert [declared.value(one) for _ in range(50)] == [plain.value(other) for _ in range(50)]


def test_a_shuffle_of_named_cards():
    deck, rng = [rank + suit for suit in "SH" for rank in "A23456789TJQK"], reroll.engine("java", 2**47 + 99)
    line = f"Collections.shuffle({deck}) -> {rng.shuffle(list(deck))}"
    answer = crack([line], "java", next=1)
    assert answer.status == "unique" and answer.candidates[0].next == [rng.shuffle(list(deck))]


def test_results_that_stand_in_comments_are_not_lost_silently():
    with pytest.raises(RerollError, match="Put the result before the comment"):
        crack([f"int roll = rand() % 100; // crit check -> {value}" for value in (19, 4, 77)], "glibc")


def test_words_for_a_comparison_get_the_way_to_name_them():
    with pytest.raises(RerollError, match='"hit" : "miss"'):
        crack(["hit", "miss", "hit"], "java", call="nextDouble() < 0.6")


DICE = gm8_dice(555555, 60)


@pytest.mark.parametrize("empty", ["", '""'])
def test_an_empty_row_may_be_a_roll_or_not(empty):
    unseen = cracked([*DICE[:9], empty, *DICE[10:30]])
    assert predicted(unseen) == DICE[30:35] and "line 10" in unseen.advice[0]
    assert predicted(cracked([*DICE[:9], empty, *DICE[9:30]])) == DICE[30:35]
    assert predicted(cracked([*DICE[:9], empty, *DICE[10:25], "skip ?", *DICE[35:50]])) == DICE[50:55]


def test_an_empty_row_that_fits_both_ways_is_ambiguous():
    at = next(at for at in range(20, 50) if DICE[at] == DICE[at + 1])
    answer = cracked([*DICE[:at], "", DICE[at + 1]])
    assert answer.status == "ambiguous"
    assert sorted(each.next for each in answer.candidates) == sorted([DICE[at + 1 : at + 6], DICE[at + 2 : at + 7]])


def test_a_table_with_notes_of_several_lines(tmp_path):
    rng = reroll.engine("gm8", 5)
    (tmp_path / "rolls.csv").write_text("roll,note\n" + "".join(f'{rng.irandom(5)},"hit\nfor 3"\n' for _ in range(22)))
    found = crack(tmp_path / "rolls.csv", "gm8", call="irandom(5)", column="roll")
    assert (found.status, found.candidates[0].next[0]) == ("unique", rng.irandom(5))
