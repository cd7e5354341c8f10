"""Whole states, as a memory watch shows them."""

import json
import random
import shlex
from pathlib import Path

import pytest
from cracking_helpers import AMPLE, the_one
from helpers import answer, run

import reroll
from reroll import RerollError
from reroll.crack import crack
from reroll.engines.analysis.jump import has_shortcut
from reroll.search import distance
from reroll.testing import check_engine

FOLDER = Path(__file__).parent / "cases"


CASES = json.loads((FOLDER / "cases.json").read_text())


def states(step, first, count):
    found = [step(first)]
    while len(found) < count:
        found.append(step(found[-1]))
    return found


def watched(words, engine=None, spelled=str, **options):
    return crack(list(map(spelled, words)), engine, call="draw()", **AMPLE, **options)


def galois(x):
    return (x >> 1) ^ (0xB400 if x & 1 else 0)


def xorshift(x):
    x ^= (x << 5) % 2**32
    x ^= x >> 27
    return x ^ (x << 8) % 2**32


def inverted_feedback(x):
    return (x << 1) % 2**15 | (((x >> 14) ^ (x >> 13) ^ 1) & 1)


def pokemon(x):
    return (x * 0x41C64E6D + 0x6073) % 2**32


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["command"].split()[1])
def test_public_reports(case):
    found = answer(*shlex.split(case["command"]), "--seconds", 600, cwd=FOLDER)
    assert (found["status"], found["candidates"][0]["next"]) == ("unique", case["next"])


@pytest.mark.parametrize(
    "spelled",
    [
        "{:X}".format,
        "{:04x}".format,
        "{:08X}".format,
        "{:04X}h".format,
        "${:X}".format,
        lambda x: str(x - x // 32768 * 65536),
    ],
    ids=["plain", "padded", "wide", "suffix", "dollar", "signed"],
)
def test_words_as_a_watch_shows_them(spelled):
    words = states(lambda x: (x * 25173 + 13849) % 65536, 1, 25)
    assert the_one(watched(words[:20], "lcg", spelled)).next == words[20:]


def test_hexadecimal_beside_a_column_of_frames():
    words = states(pokemon, 7, 17)
    rows = ["frame,rng", *(f"{95 + at},{word:08X}" for at, word in enumerate(words[:12]))]
    assert the_one(crack(rows, "lcg", call="draw()", column="rng", **AMPLE)).next == words[12:]


def test_a_typo_in_decimal_is_not_hexadecimal():
    with pytest.raises(RerollError, match='"4b" is not a result'):
        crack(["17", "52", "4b", "80", "33", "91"], "java", call="nextInt(100)")


@pytest.mark.parametrize("count", [3, 4])
def test_a_few_states_of_a_known_step(count):
    words = states(pokemon, 0xDEADBEEF, count + 5)
    found = watched(words[:count])
    assert the_one(found).next == words[count:]
    assert f"pokemon-gen3:{words[count - 1]:08x}" in found.advice[0]


def test_a_known_step_across_gaps():
    words = states(pokemon, 99, 40)
    assert the_one(watched([words[at] for at in (0, 7, 9, 22, 34)], gaps=range(21))).next == words[35:]


def test_states_that_fit_two_widths_are_ambiguous():
    words = next(run for first in range(999) if max(run := states(pokemon, first, 3)) < 2**31)
    assert watched(words).status == "ambiguous"


def test_super_mario_64():
    found = the_one(watched(states(lambda x: reroll.engine("sm64", x).draw(), 0, 3)))
    assert found.engine == "sm64" and not has_shortcut(reroll.engine_class("sm64"))
    rng = reroll.engine("sm64", 0)
    assert [rng.draw() for _ in range(65114)].index(0) == 65113  # the published length of its cycle
    rng.skip(-1)
    assert rng.draw() == 0


@pytest.mark.parametrize(("step", "count"), [(galois, 24), (xorshift, 36), (inverted_feedback, 32)])
def test_an_unknown_linear_step(step, count):
    words = states(step, 0x1234, count + 300)
    found = the_one(watched(words[:count], next=300))
    assert found.next == words[count:]
    assert reroll.engine(found.engine, state=words[200]).draw() == words[201]


@pytest.mark.slow
def test_every_command_takes_the_name_of_a_linear_step():
    words = states(galois, 0xACE1, 500)
    found = the_one(watched(words[:30], "linear"))
    check_engine(found.engine)
    assert distance(found.engine, words[3], words[450]).draws == 447
    assert answer("roll", found.engine, "--state", found.state, "draw()")["values"] == [words[30]]
    assert the_one(watched(words[100:103], state=found.state)).offset == 70
    assert "_draw" in run("port", found.engine, "--lang", "c").stdout


def test_too_few_states_fit_any_linear_step_and_so_none():
    found = watched(states(xorshift, 5, 30), "linear")
    assert (found.status, found.candidates) == ("unfinished", [])
    assert the_one(watched(states(xorshift, 5, 30 + found.more_rolls), "linear"))


@pytest.mark.parametrize(("bits", "shifts", "enough"), [(16, (7, 9, 13), 19), (32, (5, 17, 13), 35)])
def test_the_states_that_are_asked_for_are_those_that_an_xorshift_needs(bits, shifts, enough):
    words, mask = [0xA90B], 2**bits - 1
    while len(words) < enough + 5:
        x = words[-1] ^ ((words[-1] << shifts[0]) & mask)
        x ^= x >> shifts[1]
        words.append(x ^ ((x << shifts[2]) & mask))
    found = watched(words[:12], "linear")
    assert found.more_rolls == enough - 12
    assert f"about {enough} outputs" in found.advice[0] and f"may take up to {enough + 10}" in found.advice[0]
    assert the_one(watched(words[:enough], "linear")).next == words[enough:]


def test_a_feedback_that_is_not_linear_is_never_unique():
    source = random.Random(0)

    def step(x):
        return (x >> 1) | ((x ^ (x >> 3) ^ ((x >> 5) & (x >> 9))) & 1) << 15

    for count in range(17, 27):
        assert watched(states(step, source.getrandbits(16), count), "linear").status != "unique"


def test_a_paused_watch_is_no_generator():
    assert watched([0x1234] * 40, "linear").status == "none"


@pytest.mark.parametrize("name", ["linear-1-l0x1", "linear-8-r1x1ff", "linear-8-l9x1", "linear-65-l1x2"])
def test_a_faulty_linear_name(name):
    with pytest.raises(RerollError, match="width"):
        reroll.engine(name)


def test_dice_of_a_shift_register_are_worth_a_bit_each():
    rng = reroll.engine("nes-tetris", 0x8988)
    lines = [f"draw() >> 12 -> {rng.draw() >> 12}" for _ in range(6)]
    assert crack(lines, "nes-tetris", state=0x8988, within=0, **AMPLE).evidence_bits == 6


@pytest.mark.slow
def test_narrow_words_are_not_tried_on_wide_engines():
    rng = reroll.engine("fire-emblem")
    rng.skip(10**7)
    words = [rng.draw() for _ in range(11)]
    found = watched(words[:6])
    assert the_one(found).next == words[6:] and "unity" not in " ".join(found.ruled_out + found.untested)


@pytest.mark.parametrize(("multiplier", "increment", "modulus"), [(5, 1, 256), (141, 3, 256), (21, 9, 1024)])
def test_an_lcg_with_a_short_cycle(multiplier, increment, modulus):
    words = states(lambda x: (x * multiplier + increment) % modulus, 77, 17)
    assert the_one(watched(words[:12])).next == words[12:]


def test_a_shift_register_that_starts_from_zero():
    words = states(inverted_feedback, 0, 45)
    found = the_one(watched(states(inverted_feedback, 0x1234, 40), "linear"))
    assert the_one(watched(words[:40], found.engine)).next == words[40:]
    assert the_one(watched(words[:40], "linear")).next == words[40:]


@pytest.mark.parametrize("heading", [[], ["frame,rng"]])
@pytest.mark.parametrize("row", ["{},{:08X}", "{}\t0x{:08x}", "{} {}"])
def test_frames_are_not_taken_for_the_states(heading, row):
    words = states(pokemon, 0xBEEF, 9)
    rows = [row.format(98 + at, word) for at, word in enumerate(words[:4])]
    heading = [each.replace(",", row[2]) for each in heading]
    assert the_one(crack(heading + rows, call="draw()", **AMPLE)).next == words[4:]


def test_a_narrow_engine_does_not_settle_the_column():
    rows = ["hp,rng", *map("{},{}".format, (31, 20, 25, 9, 14), states(pokemon, 3, 5))]
    with pytest.raises(RerollError, match="Name the one"):
        crack(rows, call="draw()", **AMPLE)


@pytest.mark.parametrize(("step", "count"), [(pokemon, 4), (galois, 30)])
def test_a_state_on_several_frames_counts_once(step, count):
    words = states(step, 0x1234, count + 5)
    logged = [word for at, word in enumerate(words[:count]) for _ in range(1 + at % 3)]
    assert the_one(watched(logged)).next == words[count:]


def test_draws_between_the_frames_are_pointed_out():
    words = states(pokemon, 99, 40)
    logged = [words[at] for at in (0, 7, 7, 9, 22, 34)]
    assert watched(logged).advice[0].endswith(" 0..12.")
    assert the_one(watched(logged, gaps=range(13))).next == words[35:]


def test_zeros_that_a_spreadsheet_adds_are_no_digits():
    from_excel = ["0.7055475115776060", "0.5334240198135370", "0.5795186161994930"]
    found = the_one(crack(from_excel, "vba", call="Rnd", **AMPLE))
    assert (found.seed, found.next[0]) == (327680, pytest.approx(0.289562463760376, abs=1e-15))


@pytest.mark.parametrize(("first_frame", "line_end"), [("", "\n"), ("98", "\r")])
def test_an_untidy_watch(first_frame, line_end, tmp_path):
    words = states(pokemon, 0xBEEF, 12)
    rows = map("{},{:08X}".format, [first_frame, *range(99, 105)], words)
    (tmp_path / "watch.csv").write_bytes(line_end.join(["frame,rng", *rows]).encode())
    found = the_one(crack(tmp_path / "watch.csv", call="draw()", column="rng", **AMPLE))
    assert (found.seed, found.next) == (0xBEEF, words[7:])


def test_a_watch_that_logged_only_frames():
    with pytest.raises(RerollError, match="only the numbers of its rows"):
        crack(["frame,rng", "103,", "104,", "105,", "106,"], call="draw()", **AMPLE)
