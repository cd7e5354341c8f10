"""Telling engines apart, by the spellings of their calls and by their oddities."""

import sys
from pathlib import Path

import pytest
from cracking_helpers import AMPLE, the_one
from helpers import answer, run

import reroll
from reroll import RerollError
from reroll.crack import crack
from reroll.engines import NAMES
from reroll.engines.known_games import GAMES
from reroll.rolls import bind_formula, load
from reroll.rolls.terms import evaluate

FOLDER = Path(__file__).parent / "cases"


@pytest.mark.slow
def test_bash_names_a_small_seed_although_another_state_has_its_stream():
    assert the_one(crack(FOLDER / "bash_random.txt", call="$RANDOM", **AMPLE)).seed == 52011


@pytest.mark.slow
def test_bash_with_no_seed():
    from_bash = [16401, 17404, 23370, 7530, 24996, 11177, 4762, 17724, 10074]  # 5.2, as it seeded itself
    found = crack(list(map(str, from_bash[:4])), call="$RANDOM", **AMPLE)
    assert the_one(found).next == from_bash[4:] and "listing" in found.method


def test_fire_emblem_counts_from_power_on():
    rng = reroll.engine("fire-emblem")
    rng.skip(321)
    lines = [f"Roll1RN(50) -> {rng.Roll1RN(50)}" for _ in range(24)]
    assert the_one(crack(lines, "fire-emblem", **AMPLE)).offset == 321


@pytest.mark.parametrize(
    ("call", "engines"),
    [
        ("rand(1..6)", {"ruby"}),
        ("rand(1...7)", {"ruby"}),
        ("$((RANDOM % 6 + 1))", {"bash", "bash4"}),
        ("${RANDOM} % 6 + 1", {"bash", "bash4"}),
        ("Int(6 * Rnd) + 1", {"vba"}),
        ("Random(6) + 1", {"delphi", "free-pascal"}),
        ("rand() % 6 + 1", {"glibc", "msvc", "php", "gamecube"}),
    ],
)
def test_a_spelling_picks_its_engines(call, engines):
    among = [*engines, "gm8", "pico8", "ruby", "perl", "bash", "delphi"]
    bound, _ = load("3 1 6", "dice", list(map(reroll.engine_class, among)), call)
    assert {each.engine.name for each in bound} == engines


@pytest.mark.parametrize(("engine", "call"), [("php", "rand(1..6)"), ("glibc", "$RANDOM"), ("godot3", "rand(1..6)")])
def test_a_spelling_is_not_another_engines_call(engine, call):
    with pytest.raises(RerollError, match=r"It is a call of (ruby|bash)"):
        crack(["3"], engine, call=call)


@pytest.mark.parametrize(
    ("engine", "formula", "expected"),
    [  # from Ruby 3.1, Perl 5.36, bash 5.2, Go 1.19 and Free Pascal 3.2, each seeded with 42
        ("ruby", "(rand(100..999) - 1000) / 7", -114),
        ("perl", "(int(rand(100)) - 100) % 7", 2),
        ("bash", "$(( (RANDOM * RANDOM * RANDOM - 1) / -7 ))", -97617508439),
        ("go", "(rand.Intn(100) - 100) / 7 % 4", -1),
        ("free-pascal", "(Random(100) - 100) div 7 mod 5", -4),
    ],
)
def test_each_language_has_its_own_arithmetic(engine, formula, expected):
    rng = reroll.engine(engine, 42)
    assert evaluate(bind_formula(formula, type(rng)), rng) == expected


# Bun's own values, as js-randomness-predictor recorded them.
DIRECT = [0.1399695243228144, 0.2014387671401643, 0.5305147829755276, 0.40869883030943166, 0.7208689709272236]
DIRECT += [0.25435595786540255, 0.4120472933967687, 0.9931906335355927, 0.3605072878681843, 0.07740883327663006]


def test_older_bun():
    assert the_one(crack(list(map(str, DIRECT[:5])), "safari-old", call="Math.random()", **AMPLE)).next == DIRECT[5:]


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["safari", "safari-old"])
def test_the_two_safaris_are_never_taken_for_each_other(engine, monkeypatch):
    monkeypatch.setattr(sys.modules["reroll.crack.api"], "NAMES", ("safari", "safari-old"))
    statuses = set()
    for seed in range(4):
        rng = reroll.engine(engine, 2**31 + seed)
        rng.skip(10**6)
        values = [rng.random() for _ in range(24)]
        found = crack(list(map(repr, values[:4])), call="Math.random()", next=20, **AMPLE)
        assert values[4:] in [each.next for each in found.candidates]
        statuses.add(found.status)
    assert "unique" in statuses


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["Frobnicate(6) -> 1"], 'line 1: No engine has the call "Frobnicate". For a function'),
        (["HSD_Randy(6) -> 1"], "Did you mean HSD_Rand, as melee has"),
        (["irandom(5) -> 1", "Intn(6) -> 1"], 'line 2: No engine has the call "Intn" as well as'),
    ],
)
def test_a_call_that_no_engine_has(lines, message):
    with pytest.raises(RerollError, match=message):
        crack(lines)


def test_engines_are_one_line_each_and_found_by_game():
    assert [line.split()[0] for line in run("engines").stdout.splitlines()][: len(NAMES)] == list(NAMES)
    assert [each["name"] for each in answer("engines", "Pokemon emerald")["engines"]] == ["pokemon-gen3"]
    assert "tries every engine" in run("engines", "no such game", status=2).stderr
    assert set(GAMES) <= set(NAMES)
