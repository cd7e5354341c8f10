"""`unique` is never a guess, and the truth is never ruled out. The generators here are written from their constants."""

import importlib.util
import random
from collections import Counter
from itertools import islice

import pytest
from helpers import ROOT, run

import reroll
from reroll import RerollError
from reroll.crack import crack
from reroll.crack.low_bits import bits_beyond
from reroll.crack.observations import SeenModel
from reroll.rolls import load
from reroll.sweep.filters import of_function

MILLION = 10**6


def lcg(multiplier, increment, modulus, state):
    while True:
        yield (state := (state * multiplier + increment) % modulus)


def java(seed, bound):
    """nextInt, for a bound that is no power of two."""
    draws = (state >> 17 for state in lcg(0x5DEECE66D, 11, 2**48, seed ^ 0x5DEECE66D))
    return (draw % bound for draw in draws if draw - draw % bound + bound <= 2**31)


def gm8_dice(state, count):
    return [each * 6 >> 32 for each in islice(lcg(134775813, 1, 2**32, state), count)]


def take(results, count):
    return list(islice(results, count))


def cracked(values, engine="gm8", call="irandom(5)", **options):
    return crack(list(map(str, values)), engine, call=call, **options)


def predicted(answer):
    assert answer.status == "unique", answer
    return answer.candidates[0].next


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


@pytest.mark.parametrize("modulus", [2**16, 2**31, 2**32, 2**48, 10**9])
def test_a_modulus_may_be_larger_than_the_outputs_show(modulus):
    streams = (take(lcg(1103515241 % modulus, 12345, modulus, seed), 20) for seed in range(MILLION))
    outputs = next(each for each in streams if max(each[:6]) < modulus // 2 <= each[6])
    answer = cracked(outputs[:6], "lcg", "draw()")
    assert answer.status == "ambiguous" and outputs[6:11] in [each.next for each in answer.candidates]
    assert predicted(cracked(outputs[:12], "lcg", "draw()")) == outputs[12:17]


@pytest.mark.parametrize("count", [1, 4, 5])
def test_too_few_outputs_rule_no_lcg_out(count):
    outputs = take(lcg(1664529, 1013904221, 2**32, 987654321), 17)
    answer = cracked(outputs[:count], "lcg", "draw()")
    assert (answer.status, answer.more_rolls) == ("unfinished", 12 - count)
    assert predicted(cracked(outputs[: count + answer.more_rolls], "lcg", "draw()")) == outputs[12:]


def test_a_dozen_shifted_outputs_fit_no_lcg():
    outputs = [state >> 16 for state in take(lcg(214013, 2531011, 2**32, 987654321), 12)]
    assert cracked(outputs, "lcg", "draw()").status == "none"


def test_typos_are_not_advised_to_those_who_allowed_them():
    dice = gm8_dice(12345, 30)
    options = {"seeds": range(12345, 12346), "within": 0, "suggests": False}
    plain, tolerant = (cracked(dice[:10] + dice[11:], typos=typos, **options) for typos in (0, 1))
    assert (plain.status, tolerant.status) == ("none", "none")
    assert "try `typos` 1" in plain.advice[-1]
    assert "`typos`" not in tolerant.advice[-1] and "missed or written twice" in tolerant.advice[-1]


@pytest.mark.parametrize("modulus", [3 * 2**16, 3 * 2**50])
def test_a_step_that_cannot_be_undone(modulus):
    outputs = take(lcg(3 * 987654321987 % modulus, 7, modulus, 12345), 17)
    assert predicted(cracked(outputs[:12], "lcg", "draw()")) == outputs[12:]


def java_seed_that_rejects(position, bound):
    """The seed whose draw at that position is the highest of all, and is followed by ordinary ones."""
    state = 2**48 - 98765 - bound
    for _ in range(position + 1):
        state = (state - 11) * pow(0x5DEECE66D, -1, 2**48) % 2**48
    return state ^ 0x5DEECE66D


@pytest.mark.parametrize(
    ("seed", "bound", "count"),
    [
        (198950060360008, MILLION, 8),
        (java_seed_that_rejects(2, MILLION), MILLION, 4),
        (java_seed_that_rejects(30, MILLION), MILLION, 200),
        (java_seed_that_rejects(3, 9999), 9999, 7),
        (java_seed_that_rejects(1, 10**7), 10**7, 6),
    ],
)
def test_a_rejected_draw_is_a_case_of_its_own(seed, bound, count):
    rolls = take(java(seed, bound), count + 5)
    assert rolls != [
        (state >> 17) % bound for state in take(lcg(0x5DEECE66D, 11, 2**48, seed ^ 0x5DEECE66D), count + 5)
    ]
    assert predicted(cracked(rolls[:count], "java", f"nextInt({bound})", within=0)) == rolls[count:]


def test_nothing_is_ruled_out_while_rejections_are_open(monkeypatch):
    rolls = take(java(198950060360008, MILLION), 8)
    monkeypatch.setattr("reroll.crack.solvers.rejections.plan", lambda rolls, tolerance: None)
    monkeypatch.setattr("reroll.crack.hypotheses.likely_seeds", lambda engine: [])
    monkeypatch.setattr("reroll.crack.hypotheses.MAX_UNASKED_SECONDS", 1)
    answer = cracked(rolls, "java", "nextInt(1000000)", within=0, suggests=False)
    assert (answer.status, answer.ruled_out) == ("unfinished", [])


def test_unrelated_rolls_are_ruled_out_with_their_rejections():
    answer = cracked(random.Random(1).sample(range(MILLION), 8), "java", "nextInt(1000000)", suggests=False)
    assert (answer.status, answer.ruled_out) == ("none", ["any state (java)"])


def test_a_call_that_rejects_never_gives_what_it_rejects():
    with pytest.raises(RerollError, match="never give"):
        crack(["randint(1, 1000) -> 1010"], "python")


@pytest.mark.parametrize("gap", [1, 3])
def test_next_and_before_follow_an_exact_gap(gap):
    shown = [25 * (state >> 16) >> 16 for state in take(lcg(214013, 2531011, 2**32, 99), 99)][:: gap + 1]
    call = "(25 * (draw() >> 16)) >> 16"
    answer = cracked(shown[5:17], "lcg-214013-2531011-4294967296", call, gaps=range(gap, gap + 1))
    assert (predicted(answer), answer.candidates[0].before) == (shown[17:22], shown[:5])


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_range_that_was_asked_for_is_searched(count):
    stream = gm8_dice(77, 1003)
    places = [at for at in range(1001) if stream[at : at + count] == stream[300 : 300 + count]]
    answer = cracked(stream[300 : 300 + count], state="gm8:0000004d", within=1000)
    assert answer.status == "ambiguous"
    assert ([each.offset for each in answer.places], answer.has_more_places) == (places[:100], len(places) >= 100)


def test_a_fit_at_the_start_of_the_range_does_not_hide_the_others():
    stream = gm8_dice(77, 20_010)
    places = [at for at in range(20_001) if stream[at : at + 5] == stream[:5]]
    answer = cracked(stream[:5], state="gm8:0000004d", within=20_000)
    assert (answer.status, [each.offset for each in answer.places]) == ("ambiguous", places)
    assert predicted(cracked(stream[:5], state="gm8:0000004d", within=places[1] - 1)) == stream[5:10]


def test_each_range_of_seeds_is_searched():
    rolls = gm8_dice(70_000, 4)
    answer = cracked(rolls, seeds=[range(2), range(69_000, 73_000)], within=0)
    fitting = [seed for seed in (0, 1, *range(69_000, 73_000)) if gm8_dice(seed, 4) == rolls]
    assert (answer.status, [each.seed for each in answer.places]) == ("ambiguous", fitting)


def test_the_command_lists_the_places():
    stream = gm8_dice(77, 1002)
    places = ", ".join(str(at) for at in range(1001) if stream[at : at + 2] == stream[300:302])
    options = "--call", "irandom(5)", "--state", "gm8:0000004d", "--within", 1000
    assert f"fit {places} draws after" in run("crack", "-", *options, given=str(stream[300:302]), status=1).stdout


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
