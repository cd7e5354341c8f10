"""--top against sorting every score."""

import math
from fractions import Fraction

import pytest
from helpers import Impatient, dice_total, run

import reroll
from reroll import RerollError
from reroll.search import search

pytestmark = pytest.mark.quick


def real(rng):
    return rng.random(1) - rng.random(2)


def pair(rng):
    return rng.irandom(3), -rng.irandom(500)


def seldom(rng):
    return rng.irandom(50) if rng.irandom(999) == 0 else None


def sometimes_nan(rng):
    return math.nan if rng.irandom(1) else rng.random(1)


def nan_inside(rng):
    return (math.nan if rng.irandom(1) else rng.irandom(99)), rng.irandom(999)


def uncompiled(rng):
    return int(Fraction(rng.irandom(999), 7))


def best(score, seeds, count):
    scores = {seed: score(reroll.engine("gm8", seed)) for seed in seeds}
    ranked = sorted(
        (seed for seed, value in scores.items() if value is not None and "nan" not in str(value)),
        key=scores.get,
        reverse=True,
    )
    return ranked[:count], [scores[seed] for seed in ranked[:count]]  # a stable sort leaves ties in ascending order


@pytest.mark.parametrize(
    ("score", "count"),
    [
        (dice_total, 1),
        (dice_total, 700),
        (real, 9),
        (pair, 60),
        (seldom, 99),
        (sometimes_nan, 4),
        (nan_inside, 5),
        (uncompiled, 5),
    ],
)
def test_the_best_with_ties_to_the_lower_seed(score, count):
    result = search("gm8", score, range(-500, 30_000), top=count, threads=3)
    assert (result.seeds, result.scores) == best(score, range(-500, 30_000), count)
    assert (result.searched, result.count, result.compiled) == (30_500, len(result.seeds), score is not uncompiled)


def test_threads_and_a_break_change_nothing(tmp_path):
    arguments = "gm8", dice_total, range(2 * 10**7)
    whole = search(*arguments, top=50, threads=1)
    files = {"checkpoint": tmp_path / "c", "output": tmp_path / "best.txt"}
    assert search(*arguments, top=50, **files, watcher=Impatient(10**5)).interrupted
    resumed = search(*arguments, top=50, threads=4, **files)
    assert (resumed.seeds, resumed.scores) == (whole.seeds, whole.scores)
    assert list(map(int, files["output"].read_text().split())) == whole.seeds


def test_a_score_must_be_a_number():
    with pytest.raises(RerollError, match="must always give a number"):
        search("gm8", lambda rng: rng.choose("axe", "bow"), range(50), top=3)


def test_on_the_command_line():
    source = "def score(rng):\n    return sum(rng.irandom(5) for _ in range(8))"
    printed = run("search", "gm8", "-", "--seeds", "0..999", "--top", 3, given=source).stdout
    assert printed == "".join(
        f"{seed}\t{score}\n" for seed, score in zip(*best(dice_total, range(1000), 3), strict=True)
    )
    assert "needs --top" in run("search", "gm8", "-", given=source, status=2).stderr
