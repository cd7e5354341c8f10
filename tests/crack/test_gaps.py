"""Unseen draws between the rolls: gaps of a known range, and places that are lost altogether."""

import random

import pytest
from cracking_helpers import AMPLE, cracked, lcg, predicted, take, the_one, with_gaps
from recovery_cases import Case

import reroll
from reroll import RerollError
from reroll.crack import crack
from reroll.search import search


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


@pytest.mark.slow
def test_the_number_of_rolls_asked_for_allows_for_their_own_gaps():
    rng, lines = reroll.engine("gm8", 4321), []
    for _ in range(40):
        lines.append(f"irandom(99) -> {rng.irandom(99)}")
        rng.skip(3)
    more = crack(lines[:11], "gm8", gaps=range(4)).more_rolls
    assert more < 10 and crack(lines[: 11 + more], "gm8", gaps=range(4)).status == "unique"


def test_gaps_between_large_integers_of_v8():
    source, rng, lines = random.Random(1), reroll.engine("v8", 2**50), []
    for _ in range(10):
        rng.skip(source.randint(0, 3))
        lines.append(str(int(rng.random() * 2**32)))
    found = crack(lines, "v8", call="Math.floor(Math.random() * 4294967296)", gaps=range(4), **AMPLE)
    assert the_one(found).next == [int(rng.random() * 2**32) for _ in range(5)]


@pytest.mark.parametrize("gap", [1, 3])
def test_next_and_before_follow_an_exact_gap(gap):
    shown = [25 * (state >> 16) >> 16 for state in take(lcg(214013, 2531011, 2**32, 99), 99)][:: gap + 1]
    call = "(25 * (draw() >> 16)) >> 16"
    answer = cracked(shown[5:17], "lcg-214013-2531011-4294967296", call, gaps=range(gap, gap + 1))
    assert (predicted(answer), answer.candidates[0].before) == (shown[17:22], shown[:5])
