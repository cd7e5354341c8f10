"""Rolls of an engine that is only like the one that was named."""

import pytest
from cracking_helpers import play

import reroll
from reroll.crack import crack, suggestions, wording
from reroll.crack.relatives import relatives_of
from reroll.engines import engine_class

FORMULA = "8 + round(random(4))"


def early_rolls():
    rng = reroll.engine("gms1-early", seed=77)
    rng.skip(30)
    return play(rng, FORMULA, 24)


@pytest.mark.parametrize(
    ("name", "first", "also"),
    [("gms1", {"gms1-early", "gms1-early-linux"}, "gamemaker"), ("php", {"php5"}, "mt19937"), ("gm8", set(), "delphi")],
)
def test_other_versions_come_before_engines_that_only_share_the_step(name, first, also):
    names = [each.name for each in relatives_of(engine_class(name))]
    assert set(names[: len(first)]) == first
    assert also in names and name not in names and "java" not in names


@pytest.mark.slow
def test_related_engines_are_tried_before_anything_else(monkeypatch):
    monkeypatch.setattr(suggestions, "SECONDS_EACH", 100)
    monkeypatch.setattr(suggestions, "_Look", None)  # so any later look would raise
    found = crack(early_rolls(), "gms1", seeds=range(100), within=50, seconds=600, threads=1)
    assert (found.status, found.suggestions[0].seed, found.suggestions[0].offset) == ("none", 77, 30)
    assert found.advice == ["The rolls fit gms1-early. Run it again with `engine` gms1-early."]


@pytest.mark.slow
def test_related_engines_for_which_there_was_no_time_are_named(monkeypatch):
    monkeypatch.setattr(suggestions, "SECONDS_EACH", 0)
    monkeypatch.setattr(suggestions, "SECONDS_FOR_A_TYPO", 0)
    found = crack(early_rolls(), "gms1", seeds=range(100), within=50, seconds=600, threads=1)
    assert found.status == "none" and "gms1-early" in found.untried_engines
    named, untried = wording.related_engines(found)
    assert "gms1-early," in named and untried == "There was no time for even a quick look at them."
