"""Cracking what people really paste, and never misleading them about it."""

import random
import re

import pytest
from helpers import answer, run
from recovery_cases import Case

import reroll
from reroll import RerollError
from reroll.crack import crack
from reroll.rolls import bind_formula
from reroll.search import search


def played(engine, formula, count, trial=0):
    """The results, and the five that come next."""
    case = Case(engine, formula, count)
    values = case.values(case.generator(random.Random(trial)), count + 5)
    return values[:count], values[count:]


def predicted(found):
    assert found.status == "unique", found
    return found.candidates[0].next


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


def unity_with_a_gap(gap, later, written):
    case = Case("unity", "Range(1, 7)", 140)
    rng = case.generator(random.Random(gap))
    lines = case.lines(case.values(rng, 140))
    rng.skip(gap)
    return [*lines, written, *case.lines(case.values(rng, later))], case.values(rng, 5)


@pytest.mark.parametrize("gap", range(1200, 1206))
def test_a_gap_needs_evidence_of_its_own(gap):
    assert crack(unity_with_a_gap(gap, 4, "skip 0..1000")[0], "unity", suggests=False).status != "unique"


@pytest.mark.parametrize(
    ("gap", "later", "written"), [(700, 9, "skip 0..1000"), (0, 9, "skip ?"), (5_432_100, 16, "skip ?")]
)
def test_finding_ones_place_again(gap, later, written):
    lines, coming = unity_with_a_gap(gap, later, written)
    found = crack(lines, "unity")
    assert predicted(found) == coming
    assert [(each.line, each.draws) for each in found.candidates[0].gaps] == ([(141, gap)] if "?" in written else [])


def test_too_few_rolls_after_a_lost_place_are_not_unique():
    lines, _ = unity_with_a_gap(5_432_100, 6, "skip ?")
    assert crack(lines, "unity", suggests=False).status != "unique"
    with pytest.raises(RerollError, match="needs a range"):
        search("unity", lines)


def with_gaps(engine, formula, count, most, trial=0):
    case, source = Case(engine, formula, 1), random.Random(trial)
    rng, lines = case.generator(source), []
    for number in range(count):
        rng.skip(source.randint(0, most) if number else 0)
        lines += case.lines(case.values(rng, 1))
    return lines, case.values(rng, 5)


@pytest.mark.parametrize(("engine", "formula", "count"), [("v8", "random()", 8), ("unity", "value", 10)])
def test_unknown_gaps_on_a_large_state(engine, formula, count):
    lines, coming = with_gaps(engine, formula, count, 2)
    assert predicted(crack(lines, engine, gaps=range(3))) == coming


def test_gamemakers_state_across_a_few_gaps():
    case = Case("gamemaker", "random(1)", 6)
    rng, lines = case.generator(random.Random(1)), []
    for gap in (3, 0, 17, 0):
        lines += [*case.lines(case.values(rng, 6)), "skip 0..20"]
        rng.skip(gap)
    assert predicted(crack(lines[:-1], "gamemaker")) == case.values(rng, 5)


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


def test_a_state_beyond_doubt_is_unique_although_time_ran_out(monkeypatch):
    from reroll.crack.sweeps import Budget, Unfinished

    def check(self, done, total, hits=0):
        if hits:
            raise Unfinished("The time ran out.")

    monkeypatch.setattr(Budget, "check", check)
    for engine, formula, status in ("lua54", "random(6)", "unique"), ("msvc", "rand() % 16", "unfinished"):
        case = Case(engine, formula, 40)
        lines = case.lines(case.values(reroll.engine(engine, 77), 40))
        assert crack(lines, engine, seeds=range(2**31), within=0).status == status


def test_exactly_624_words_of_the_twister():
    real = random.Random("no sweep would try this")
    words = [real.getrandbits(32) for _ in range(1000)][100:]
    found = crack(list(map(str, words[:624])), "python", call="getrandbits(32)")
    assert predicted(found) == words[624:629] and len(found.candidates[0].unconfirmed_lines) > 600


@pytest.mark.parametrize(
    "constants", [(1103515245, 12345, 2**31), (48271, 0, 2**31 - 1), (123456789123, 99, 10**15 + 37)]
)
def test_an_lcg_whose_constants_are_unknown(constants):
    multiplier, increment, modulus = constants
    outputs = [987654321]
    for _ in range(16):
        outputs.append((outputs[-1] * multiplier + increment) % modulus)
    found = crack(list(map(str, outputs[:12])), "lcg", call="draw()")
    assert predicted(found) == outputs[12:] and found.candidates[0].engine == "lcg-{}-{}-{}".format(*constants)
    assert (
        answer("roll", found.candidates[0].engine, "--state", found.candidates[0].state, "draw()")["values"]
        == outputs[12:13]
    )


@pytest.mark.slow
def test_unrelated_outputs_fit_no_lcg():
    source = random.Random(0)
    for count in (6, 7, 12) * 20:
        outputs = [str(source.randrange(100)) for _ in range(count)]
        assert crack(outputs, "lcg", call="draw()", suggests=False).status != "unique"


def test_an_open_place_in_the_cache_gives_the_likely_results_and_no_certainty():
    seen, coming = played("v8-node10", "random()", 8, trial=1)
    found = crack(list(map(str, seen)), "v8-node10", call="Math.random()")
    assert (found.status, found.candidates[0].next, found.sure_next) == ("ambiguous", coming, [])
    seen, coming = played("v8-node10", "random()", 8 + found.more_rolls, trial=1)
    assert predicted(crack(list(map(str, seen)), "v8-node10", call="Math.random()")) == coming


@pytest.mark.slow
def test_the_number_of_rolls_asked_for_allows_for_their_own_gaps():
    rng, lines = reroll.engine("gm8", 4321), []
    for _ in range(40):
        lines.append(f"irandom(99) -> {rng.irandom(99)}")
        rng.skip(3)
    more = crack(lines[:11], "gm8", gaps=range(4)).more_rolls
    assert more < 10 and crack(lines[: 11 + more], "gm8", gaps=range(4)).status == "unique"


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


@pytest.mark.slow
def test_engines_tie_even_where_there_is_no_time_to_search_them(monkeypatch):
    from reroll.crack.planner import Planner

    def only_glibc(self, queue):
        return [each for each in queue if each.seen.engine.name == "glibc"]

    monkeypatch.setattr(Planner, "_affordable", only_glibc)
    from_lua_5_1 = ["7 3 4 8 1 2 14 11 5 13 1 13 11 4 15 4"]  # after math.randomseed(8086)
    assert {(each.engine, each.seed) for each in crack(from_lua_5_1, die=20).candidates} == {
        ("glibc", 8086),
        ("lua51", 8086),
    }
