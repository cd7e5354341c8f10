"""Verdicts on sources whose faults are known, and logs as people save them."""

import random
from itertools import product

import numpy as np
import pytest
from helpers import answer, run
from PIL import Image

import reroll
from reroll import RerollError
from reroll.audit import audit
from reroll.audit.streaks import NORMAL, _longest_normal

AMPLE = 600  # seconds for cracking, which ends as soon as it succeeds


def failures(result):
    return {test.name for test in result.tests if test.status == "fail"}


@pytest.mark.slow
def test_fair_dice_seldom_fail():
    verdicts = [
        audit(
            random.Random(trial).choices(range(len(odds)), odds, k=rolls),
            values=range(len(odds)),
            weights=" ".join(map(str, odds)),
            seconds=0,
        ).verdict
        for trial in range(100)
        for odds, rolls in (([1] * 6, 60), ([1, 1], 45), ([1] * 20, 110), ([90, 9, 1], 150))
    ]
    assert verdicts.count("fail") <= 4
    assert "too-short" not in verdicts


@pytest.mark.slow
def test_a_byte_modulo_100_is_recognised():
    result = audit([byte % 100 for byte in random.Random(1).randbytes(100_000)], seconds=0)
    assert result.summary == "This source is unfair: its faces are made from only 256 values, and unevenly."
    assert "256 values modulo 100 favours 0 to 55" in result.tests[0].text
    loaded = audit(random.Random(1).choices(range(6), [10, 10, 10, 10, 10, 12], k=20_000), seconds=0)
    assert (failures(loaded), "modulo_bias" in loaded.tests[0].details) == ({"fairness", "mean", "tails"}, False)


def test_faults_of_order():
    source = random.Random(1)
    bags = [face for _ in range(300) for face in source.sample(range(6), 6)]
    assert {"serial dependence", "duel"} <= failures(audit(bags, seconds=0))
    fair = source.choices(range(1, 7), k=3000)
    assert "streaks" in failures(audit([*fair, *[4] * 14], seconds=0))
    assert failures(audit([*fair, *source.choices(range(1, 6), k=130)], seconds=0)) == {"droughts"}


def test_a_normal_streak_by_counting_all_cases():
    normal = _longest_normal(np.array([0.5]), 16)
    flips = ["".join(each) for each in product("HT", repeat=16)]
    assert sum("H" * normal in each for each in flips) / 2**16 > 0.9 * NORMAL
    assert sum("H" * (normal + 1) in each for each in flips) / 2**16 < NORMAL


@pytest.mark.parametrize("sides", ["01", "HT", "TH"])
@pytest.mark.slow
def test_64_coin_flips_from_gm8_are_cracked(sides):
    rng = reroll.engine("gm8", 2_718_281_828)
    result = audit([sides[rng.irandom(1)] for _ in range(64)], seconds=AMPLE)
    assert (failures(result), result.tests[-2].details["engine"], result.tests[-1].details["bits"]) == (
        {"crack"},
        "gm8",
        0,
    )


@pytest.mark.slow
def test_an_engine_and_its_raw_bytes_are_cracked():
    assert failures(audit(None, engine="unity", rolls=3000, seconds=AMPLE)) == {"crack"}
    rng = reroll.engine("unity", 2**31 + 5)
    assert failures(audit(b"".join(rng.draw().to_bytes(4) for _ in range(3000)), seconds=AMPLE)) == {"crack"}


def test_too_little_data():
    found = answer("audit", "-", "--values", "1..6", given="1 4 2 6 3", status=1)
    assert (found["verdict"], {test["status"] for test in found["tests"]}) == ("too-short", {"not run"})
    assert audit([6] * 12, values=range(1, 7), seconds=0).verdict == "fail"


ROLLS = random.Random(5).choices(range(1, 7), k=60)
FORMS = {
    "lines": "\n".join(map(str, ROLLS)),
    "one line": ", ".join(map(str, ROLLS)),
    "a list": str(ROLLS),
    "a grid": "\n".join(" ".join(map(str, ROLLS[at : at + 10])) for at in range(0, 60, 10)),
    "titled": "Friday's game\r\n\r\nRoll\r\n" + "\r\n".join(map(str, ROLLS)),
    "table": "No.,Time,Die,Roll\n" + "\n".join(f"{n},19:{n:02}:00,d6,{roll}" for n, roll in enumerate(ROLLS)),
    "semicolons": 'My log;;\n"No";"Roll";\n' + "\n".join(f'{n};"{roll}";' for n, roll in enumerate(ROLLS)) + "\n;;\n",
    "total": "No,Roll\n" + "".join(f"{n},{roll}\n" for n, roll in enumerate(ROLLS)) + f"Total,{sum(ROLLS)}",
    "notes": "Note,Roll\r\n" + "".join(f'"a ""big""\n3,4\r\nhit",{roll}\r\n' for roll in ROLLS),
    "decimals": "\n".join(f"{roll}.0" for roll in ROLLS),
    "rolls file": "\n".join(f"irandom_range(1, 6) -> {roll}" for roll in ROLLS),
}


@pytest.mark.parametrize("form", FORMS)
def test_logs_as_people_save_them(form, tmp_path):
    (tmp_path / "log").write_bytes(FORMS[form].encode("utf-16"))
    assert (audit(tmp_path / "log", seconds=0).sample.symbols + 1).tolist() == ROLLS


@pytest.mark.parametrize(
    ("text", "faces", "symbols"),
    [
        ("HTTH\nhhT", ["heads", "tails"], [0, 1, 1, 0, 0, 0, 1]),
        ("Flip\nH\ntails\nHeads\n", ["heads", "tails"], [0, 1, 0]),
        ("Rock\nPaper\nrock\nPAPER", ["rock", "paper", "scissors"], [0, 1, 0, 1]),
        ("Drop\n" + "iron sword\nGold\ngold\n" * 3, ["gold", "iron sword"], [1, 0, 0] * 3),
        ("hit miss hit hit miss", ["hit", "miss"], [0, 1, 0, 0, 1]),
    ],
)
def test_faces_with_names(text, faces, symbols, tmp_path):
    (tmp_path / "log").write_text(text)
    sample = audit(tmp_path / "log", seconds=0).sample
    assert (sample.faces, sample.symbols.tolist()) == (faces, symbols)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Red,Blue\n1,2\n5,3\n2,2\n1,6\n", {}, '1 "Red", 2 "Blue"'),
        ("1\n2\nsix\n3\n4", {}, 'line 3: "six"'),
        ("1\n2\n9\n3", {"values": range(1, 7)}, "line 3: 9 is outside"),
        ("H\nT\n" * 9 + "X", {}, 'line 19: "x"|line 19: "X"'),
        ("n,roll\n1,4\n2,\n3,1\n4,2\n5,6", {}, "line 3: the roll is empty"),
        ("0,25\n0,75\n0,5\n0,125\n0,3", {}, "decimal"),
        ("1 2 3 1", {"weights": "1, 2"}, "for each of 1, 2, 3"),
        ("1 2 3 1", {"nist": True}, "needs bits"),
        ("1\n2\n3\n" * 9 + "33", {}, "line 28: 33 is far"),
        ("Time,Roll\n19:00,null\n" + "19:01,1\n19:02,2\n" * 9, {}, 'line 2: "null"'),
        ('n,roll\n"a\nb",4\n2,\n3,1\n4,2\n5,6', {"column": "roll"}, "line 4: the roll is empty"),
        ("turn,player,roll", {"column": "roll"}, "no rolls under it"),
        ("", {}, "no values"),
    ],
)
def test_the_message_names_what_is_at_fault(text, options, message, tmp_path):
    (tmp_path / "log").write_text(text)
    with pytest.raises(RerollError, match=message):
        audit(tmp_path / "log", seconds=0, **options)


@pytest.mark.slow
def test_a_picture_and_text_that_stays_text(tmp_path):
    rolls = "\n".join(random.Random(1).choices(["$\\bad{$", "\x1b[2Jb"], [7, 3], k=400))
    done = run("audit", "-", "--weights", "30, 70", "--seconds", 0, "-o", tmp_path / "a.png", given=rolls)
    assert "\x1b" not in done.stdout
    assert len(Image.open(tmp_path / "a.png").getcolors(10**6)) > 50
