"""GameMaker's newer seeding, beside its older one."""

import json

import pytest
from helpers import ROOT

import reroll
from reroll.crack import crack
from reroll.logs import Log
from reroll.trace.replay import replay

# From seed 918273645 on the HTML5 runner, and the five that follow.
SEEN, NEXT = [88, 51, 84, 80, 63, 32, 82, 32, 60, 7, 1, 69, 75, 4], [46, 49, 69, 35, 58]


def as_rolls(results):
    return "".join(f"irandom(99) -> {result}\n" for result in results)


def reference(engine, seed):
    """Calls and their results, from outside Reroll."""
    cases = json.loads((ROOT / "tests" / "engines" / "vectors" / f"{engine}.json").read_text("utf-8"))["cases"]
    return next(case["calls"] for case in cases if case["seed"] == seed)


@pytest.mark.slow
def test_a_current_html5_game_is_cracked_with_no_engine_named(tmp_path):
    (path := tmp_path / "rolls.txt").write_text(as_rolls(SEEN))
    answer = crack(path, seconds=600)
    (found,) = answer.candidates
    assert (answer.status, found.engine, found.seed, found.next) == ("unique", "gamemaker-html5-new", 918273645, NEXT)


@pytest.mark.slow
def test_the_native_form_is_cracked_with_no_engine_named(tmp_path):
    draws = [draw for _, draw in reference("gamemaker-new", 918273645)]
    (path := tmp_path / "rolls.txt").write_text(
        "".join(f"choose(0, 1, 2, 3, 4, 5, 6, 7, 8, 9) -> {d % 10}\n" for d in draws)
    )
    (found,) = crack(path, seconds=600).candidates
    assert (found.engine, found.seed) == ("gamemaker-new", 918273645)


@pytest.mark.parametrize("second", ["true", "false"])
def test_a_seeding_line_picks_the_engine(second, tmp_path):
    (path := tmp_path / "rolls.txt").write_text(f"random_set_seed(918273645, {second})\n" + as_rolls(SEEN))
    (found,) = crack(path).candidates
    assert (found.engine, found.next) == ("gamemaker-html5-new", NEXT)


@pytest.mark.parametrize("engine", ["gamemaker-new", "gamemaker-html5-new"])
def test_seeds_that_differ_by_2_to_the_31_give_one_stream(engine):
    cls = reroll.engine_class(engine)
    assert reroll.engine(engine, 2**31 + 5).packed == reroll.engine(engine, 5).packed
    assert reroll.engine(engine, -7).seed_behind() == 2**31 - 7
    assert cls.distinct_seeds(cls.seeds) == range(2**31)
    assert cls.distinct_seeds(range(1, 2**33, 2**30)) == range(1, 2**31, 2**30)
    assert len(cls.distinct_seeds(range(0, 2**33, 3))) == 2**31


def log_of(path, *parts):
    """Each part is a seeding's record, if any, and the calls after it."""
    lines = ["reroll trace 1"]
    for seeding, calls in parts:
        lines += [seeding] if seeding else []
        lines += [f"draw\trandom\t\t{call}\t{result}" for call, result in calls]
    path.write_text("\n".join([*lines, "end\n"]))
    return Log(path)


@pytest.mark.parametrize("engine", ["gamemaker-html5", "gamemaker-html5-new"])
def test_a_replay_follows_both_seedings(engine, tmp_path):
    rng = reroll.engine("gamemaker-html5", 0)
    older = [("random(1)", rng.random(1)) for _ in range(6)]
    newer = [("irandom(99)", result) for result in SEEN]
    log = log_of(
        tmp_path / "run.trace",
        ("", older),
        ("entropy\trandom\t\trandomize()\t918273645", newer),
        ("seed\trandom\t\trandom_set_seed(0)", older),
        ("seed\trandom\t\trandom_set_seed(918273645, false)", newer),
        ("entropy\trandom\t\trandomize()\t0", older),
        ("entropy\trandom\t\trandomize()\t918273645", newer[3:]),
    )
    replayed = replay(log, reroll.engine_class(engine))
    assert [remark.hidden for remark in replayed.remarks] == [6]
    assert (replayed.confirmed, replayed.unconfirmed) == (3 * 6 + 3 * 14 - 3, 0)
