"""Cracking by sweeps. The truth is the generator that made the rolls."""

import math
import random
from fractions import Fraction

import pytest
from cracking_helpers import play

import reroll
from reroll import RerollError, rolls
from reroll.crack import crack
from reroll.crack.evidence import bits_of
from reroll.crack.model_evidence import measure_bits
from reroll.engines import engine_class
from reroll.sweep.filters import of_function


def the_one(answer):
    assert answer.status == "unique", answer
    assert answer.false_match_chance < 1e-3
    (candidate,) = answer.candidates
    return candidate


@pytest.mark.parametrize("formula", ["irandom(5)", "floor(random(6)) + 1", "irandom(99) mod 6"])
def test_twenty_gm8_dice(formula):
    rng = reroll.engine("gm8", 3_000_000_000)
    earlier, start = play(rng, formula, 5), rng.packed
    found = the_one(crack(play(rng, formula, 20), "gm8"))
    assert (found.seed, found.offset, found.state) == (start, 0, rng.save())
    assert [f"{formula} -> {value}" for value in found.before + found.next] == earlier + play(rng, formula, 5)


@pytest.mark.parametrize("show", ["{:.2f}".format, lambda value: f"{math.floor(value * 100) / 100:.2f}"])
def test_five_gm8_reals_to_two_decimals(show):
    answer = crack(play(reroll.engine("gm8", 152), "random(100)", 5, show))
    assert (the_one(answer).engine, the_one(answer).seed) == ("gm8", 152)


@pytest.mark.slow
def test_thirty_gamemaker_dice_deep_in_a_run():
    rng = reroll.engine("gamemaker", 3_141_592_653)
    rng.skip(49_999)
    found = the_one(crack(play(rng, "irandom_range(1, 6)", 30), "gamemaker"))
    assert (found.offset, found.seed_is_class) == (49_999, True)
    assert reroll.engine("gamemaker", found.seed).packed == reroll.engine("gamemaker", 3_141_592_653).packed
    assert found.next == [rng.irandom_range(1, 6) for _ in range(5)]


@pytest.mark.parametrize("engine", ["gms1", "gamemaker-html5", "gms1-early", "gms1-early-linux"])
@pytest.mark.slow
def test_a_fresh_seed_names_its_engine(engine):
    rng = reroll.engine(engine, 12345)
    lines = [*play(rng, "irandom(99)", 3), "irandom(5) -> ?", "skip 3"]
    rng.irandom(5), rng.skip(3)
    lines += play(rng, 'choose("a", "b", "c")', 6, repr) + play(rng, "random(1) < 0.5", 8)
    answer = crack(lines)
    assert answer.status == "unique"
    assert (engine, 12345, 0) in [(found.engine, found.seed, found.offset) for found in answer.candidates]
    assert (answer.assumed, answer.candidates[0].before) == ("a fresh seed", [])


@pytest.mark.parametrize("engine", ["gm8", "gamemaker", None])
@pytest.mark.parametrize("seed", [0, 152])
def test_five_dice_are_never_unique(engine, seed):
    answer = crack(play(reroll.engine(engine or "gamemaker", seed), "irandom(5)", 5), engine)
    assert answer.status == "ambiguous"
    assert 5 <= answer.more_rolls <= 13


def test_a_few_candidates_are_listed_and_hold_the_truth():
    rng = reroll.engine("gm8", 99)
    answer = crack(play(rng, "irandom(5)", 12), "gm8")
    assert answer.status == "ambiguous"
    assert rng.save() in [candidate.state for candidate in answer.candidates]


@pytest.mark.slow
def test_forty_foreign_dice_fit_no_gm8_state():
    source = random.Random(4)
    answer = crack([f"irandom(5) -> {source.randrange(6)}" for _ in range(40)], "gm8")
    assert (answer.status, answer.ruled_out, answer.candidates) == ("none", ["any state (gm8)"], [])


def test_seeds_state_and_within_narrow_the_search():
    rng = reroll.engine("gm8", 5000)
    saved = rng.save()
    rng.skip(777)
    lines = play(rng, "irandom(5)", 13)
    assert crack(lines, "gm8").status == "ambiguous"
    found = the_one(crack(lines, "gm8", seeds=range(4990, 5010), within=900))
    assert (found.seed, found.offset) == (5000, 777)
    found = the_one(crack(lines, state=saved))
    assert (found.seed, found.offset, found.state) == (None, 777, rng.save())
    assert crack(lines, state=saved, within=776).status == "none"


def test_a_seeding_line_restarts_the_stream():
    rng = reroll.engine("gamemaker", 7)
    lines = ["irandom(9) -> 1", "random_set_seed(7)", *play(rng, "irandom(9)", 4)]
    found = the_one(crack(lines, "gamemaker"))
    assert (found.seed, found.state) == (7, rng.save())
    assert 1 in found.unconfirmed_lines
    assert crack(["random_set_seed(8)", *lines[2:], *lines[1:]], "gamemaker").status == "none"


def test_a_shuffle_is_evidence():
    rng = reroll.engine("gms1", 4321)
    assert the_one(crack(play(rng, f"ds_list_shuffle({list(range(20))})", 1), "gms1")).seed == 4321


_truth = reroll.engine("gm8", 31337)


SUMS = [_truth.irandom(5) + _truth.irandom(5) for _ in range(20)]


def sums_at_the_end(rng):
    return [rng.irandom(5) + rng.irandom(5) for _ in SUMS] == SUMS


def sums_in_python(rng):
    return all(Fraction(rng.irandom(5) + rng.irandom(5), total) == 1 for total in SUMS)


def test_a_python_model():
    found = the_one(crack(sums_at_the_end, "gm8", call="irandom(5)"))
    truth = _truth.copy()
    assert (found.seed, found.next) == (31337, [truth.irandom(5) for _ in range(5)])
    assert crack(lambda rng: rng.irandom(5) + rng.irandom(5) == 7, "gm8").status == "ambiguous"
    with pytest.raises(RerollError, match="`engine`"):
        crack(sums_at_the_end)


@pytest.mark.parametrize("model", [sums_at_the_end, pytest.param(sums_in_python, marks=pytest.mark.slow)])
def test_a_models_evidence_is_measured_and_errs_low(model, monkeypatch):
    monkeypatch.setattr("reroll.crack.model_evidence.MAX_SECONDS", 600)
    exact = -sum(math.log2((6 - abs(total - 5)) / 36) for total in SUMS)
    assert exact - 8 < measure_bits(of_function(model), engine_class("gm8"), enough=200) <= exact


@pytest.mark.parametrize("engine", ["gm8", "gamemaker", "gamemaker-html5"])
@pytest.mark.parametrize(
    ("line", "chance"),
    [
        ("irandom(5) -> 3", 1 / 6),
        ("irandom(5) -> not 3", 5 / 6),
        ("irandom(99) -> 1 or 90..98", 0.1),
        ("random(100) -> 76.98", 0.00015),
        ("random(1) < 0.3 -> false", 0.7),
        ("choose(1, 2, 2, 7, 2, 9, 1, 2) -> 2", 0.5),
        ("abs(irandom_range(-2, 2)) -> 2", 0.4),
        ("irandom(99) mod 7 -> 1", 0.15),
    ],
)
def test_a_lines_evidence_is_never_overstated(engine, line, chance):
    (roll,) = rolls.load(line, "", [engine_class(engine)])[0][0].steps
    assert chance * 0.9999 <= 2 ** -bits_of(roll) <= chance * 1.25


def test_a_seeding_line_may_have_text_for_its_seed():
    source = random.Random("abc")
    lines = ['seed("abc")', *(f"randint(1, 6) -> {source.randint(1, 6)}" for _ in range(12))]
    assert the_one(crack(lines, "python")).next == [source.randint(1, 6) for _ in range(5)]
