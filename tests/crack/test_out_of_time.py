"""What a crack answers when its time runs out."""

import pytest
from cracking_helpers import play
from recovery_cases import Case

import reroll
from reroll.crack import crack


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


def test_out_of_time_is_unfinished():
    answer = crack(play(reroll.engine("gm8", 2**31), "irandom(99) mod 2", 60), "gm8", seconds=1e-9)
    assert answer.status == "unfinished"
    assert "`seconds`" in " ".join(answer.advice)


@pytest.mark.slow
def test_engines_that_there_was_no_time_for_leave_it_unfinished():
    rng = reroll.engine("godot4", 2026)
    answer = crack([str(rng.randi_range(1, 6)) for _ in range(20)], die=6, seconds=1e-9)
    assert answer.status == "unfinished" and "no time for every engine" in answer.advice[0]
