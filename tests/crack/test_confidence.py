"""`unique` is never a guess, and the truth is never ruled out. The generators here are written from their constants."""

import importlib.util
from collections import Counter

import pytest
from cracking_helpers import MILLION, cracked, gm8_dice, java, lcg, predicted, take
from helpers import ROOT

import reroll
from reroll.crack import crack
from reroll.crack.low_bits import bits_beyond
from reroll.crack.observations import SeenModel
from reroll.rolls import load
from reroll.sweep.filters import of_function


def test_a_seed_that_shares_its_low_bits_with_the_truth_is_no_answer():
    """Seed 151131 gives these nine rolls too, after 372 draws."""
    rolls = take(java(127627783558759, 24), 40)
    options = {"seeds": range(100_000, 200_000), "within": 400}
    answer = cracked(rolls[:9], "java", "nextInt(24)", **options)
    assert (answer.status, answer.candidates[0].seed, answer.sure_next) == ("ambiguous", 151131, [])
    assert predicted(cracked(rolls[:24], "java", "nextInt(24)")) == rolls[24:29]


@pytest.mark.slow
def test_nor_is_it_among_the_seeds_that_are_tried_unasked():
    answer = cracked(take(java(127627783558759, 24), 9), "java", "nextInt(24)")
    assert (answer.status, answer.candidates[0].seed) == ("ambiguous", 151131)


@pytest.mark.slow
def test_nor_is_it_for_a_model():
    rolls = take(java(127627783558759, 24), 9)
    options = {"seeds": range(100_000, 200_000), "within": 400}
    answer = crack(lambda rng: all(rng.nextInt(24) == roll for roll in rolls), "java", **options)
    assert (answer.status, answer.candidates[0].seed) == ("ambiguous", 151131)


def test_the_low_bits_of_a_models_sums_count_too():
    def keep(rng):
        return all(rng.nextInt(24) + rng.nextInt(24) == total for total in (20, 31, 17, 25))

    seen = SeenModel(of_function(keep), reroll.engine_class("java"), None)
    assert seen.low_bit_rivals == [(20, seen.bits - 4 * 3)]  # the remainder by 8 of each sum


@pytest.mark.slow
def test_a_long_model_is_measured_until_it_rules_out_its_kin():
    rng = reroll.engine("java", 0x1357_9BDF_2468)
    seen = [rng.nextInt(6) + rng.nextInt(6) for _ in range(60)]
    keep = of_function(lambda rng: all(rng.nextInt(6) + rng.nextInt(6) == total for total in seen))
    (kin,) = SeenModel(keep, type(rng), None).low_bit_rivals
    assert kin.shared_bits + kin.evidence_bits > 48 + 10  # so no other state fits, 1 time in 1,000


def test_low_bits_predict_no_other_call_from_a_small_seed():
    states = take(lcg(0x5DEECE66D, 11, 2**48, 0x123456789ABC), 40)
    lines = [*(f"nextInt() & 3 -> {state >> 16 & 3}" for state in states), "nextInt(100) -> ?"]
    assert crack(lines, "java", seeds=range(2**18), within=0).status == "ambiguous"


@pytest.mark.parametrize(
    ("line", "level", "chance"),
    [
        ("nextInt(24) -> 5", 4, 1 / 3),
        ("nextInt(24) -> 5", 2, 1 / 12),
        ("nextInt(1000000) + 1 -> 77", 7, 1 / 5**6),
        ("nextInt(25) -> 5", 4, 1 / 25),
        ("nextInt(6) + nextInt(6) -> 5", 2, 1 / 3),  # of the sums that are odd
        ("nextInt(100) < 16 -> true", 3, 0.16),
    ],
)
def test_the_evidence_that_low_bits_leave(line, level, chance):
    (roll,) = load(line, "", [reroll.engine_class("java")])[0][0].steps
    assert chance * 0.97 < 2 ** -bits_beyond(roll, level) < chance * 1.15


DICE = gm8_dice(555555, 60)


@pytest.mark.parametrize(
    ("written", "made"),
    [([*DICE[:25], DICE[26]], 27), ([*DICE[:26], DICE[25]], 26), ([*DICE[:25], (DICE[25] + 3) % 6], 26)],
    ids=["missed", "doubled", "typo"],
)
def test_a_last_roll_that_does_not_fit_settles_nothing(written, made):
    answer = cracked(written, typos=1)
    assert (answer.status, answer.sure_next, answer.doubtful_line) == ("ambiguous", [], len(written))
    assert DICE[made : made + 5] in [each.next for each in answer.candidates]
    (advice,) = cracked(written).advice
    assert "typos" not in advice and "Correct" not in advice and "too few rolls" in advice


def test_the_rolls_that_are_asked_for_tell_a_typo_from_a_slip():
    more = cracked([*DICE[:25], DICE[26]], typos=1).more_rolls
    assert predicted(cracked([*DICE[:25], DICE[26], *DICE[26 : 26 + more]], typos=1)) == DICE[26 + more : 31 + more]
    slipped = cracked(DICE[:25] + DICE[26 : 27 + more])
    assert (slipped.status, slipped.suggestions[0].missed_number) == ("none", 26)


@pytest.mark.parametrize("options", [{}, {"seeds": range(MILLION), "within": 0}], ids=["algebra", "sweep"])
def test_a_doubled_roll_is_named(options):
    answer = cracked(DICE[:4] + DICE[3:40], **options)
    assert (answer.status, answer.suggestions[0].next) == ("none", DICE[40:45])
    assert "result 5 (line 5) only repeats" in answer.advice[0]


@pytest.fixture(scope="module")
def calibration():
    spec = importlib.util.spec_from_file_location("calibration", ROOT / "benchmarks" / "calibration.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.mark.parametrize(
    ("scope", "files"),
    [
        ("after_a_state", 40),
        ("among_seeds", 40),
        ("unknown_constants", 40),
        pytest.param("any_state", 40, marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow
def test_a_slice_of_the_calibration(calibration, scope, files):
    total = sum(calibration.calibrate(getattr(calibration, scope), files).values(), Counter())
    assert (total["files"], total["wrong"], total["ruled out"]) == (files, 0, 0)
    assert total["unique"] >= files // 8  # so that giving up cannot pass
