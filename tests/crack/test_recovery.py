"""Recovery by algebra, messy observations, and never being confidently wrong."""

import math
import random
import time
from unittest.mock import patch

import pytest
from cracking_helpers import played, predicted, the_one
from engine_lists import die_of
from recovery_cases import CASES, Case

import reroll
from reroll import RerollError
from reroll.crack import crack
from reroll.crack.planner import Planner
from reroll.engines import NAMES
from reroll.rolls.binding import Impossible
from reroll.search import search


def seen(case, trial=0, more=80):
    values = case.values(case.generator(random.Random(trial)), case.count + more)
    return case.lines(values[: case.count]), values[case.count :]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_each_method_predicts(case):
    lines, coming = seen(case)
    answer = crack(lines, case.engine, next=len(coming))
    assert the_one(answer).next == coming
    assert "sweep" not in answer.method
    assert reroll.engine(case.engine, state=answer.candidates[0].state).save() == answer.candidates[0].state


@pytest.mark.parametrize("name", [name for name in NAMES if not name.startswith("fire-emblem")])  # it has one seed
@pytest.mark.slow
def test_every_engine_searches_and_cracks(name):
    case = Case(name, die_of(name, 6), 30)
    values = case.values(reroll.engine(name, 201), 35)
    lines = case.lines(values[:30])
    result = search(name, lines[:2], range(1, 256))
    assert result.compiled
    assert result.seeds == [seed for seed in range(1, 256) if case.values(reroll.engine(name, seed), 2) == values[:2]]
    seeds = None if reroll.engine_class(name).is_seeded_by_games else range(1, 256)  # `crack` would try none
    found = the_one(crack(lines, name, seeds=seeds))
    assert (found.seed, found.next) == (200 if name == "nes-tetris" else 201, values[30:])  # it drops the lowest bit


QUICK = [case for case in CASES if case.count < 1000]


SPOILERS = ["none", "too few", "too few", "foreign", "wrong engine", "typo", "missed roll", "gap", "gap too small"]


@pytest.mark.parametrize("case", QUICK, ids=str)
@pytest.mark.slow
def test_no_unique_answer_predicts_wrongly(case):
    outcomes = [spoiled_trial(case, trial) for trial in range(len(SPOILERS))]
    assert "wrong" not in outcomes
    assert outcomes[SPOILERS.index("none")] == "unique"  # so that giving up cannot pass
    assert outcomes[SPOILERS.index("wrong engine")] != "unique"


def without_long_sweeps(planner, longest=math.inf, queue=Planner.queue):
    """It goes by the planner's estimates and not by the clock, so every machine tries the same hypotheses."""
    return [each for each in queue(planner, longest) if each.is_everything or each.method.cost < 0.4]


def spoiled_trial(case, trial):
    """The status, or "wrong": for ruling out the truth, or a unique misprediction that flags no spoiled line."""
    source, spoiler = random.Random(trial), SPOILERS[trial % len(SPOILERS)]
    rng, gap_line = case.generator(source), []
    values = case.values(rng, case.count)
    if spoiler.startswith("gap"):
        rng.skip(source.randint(0, 30) if spoiler == "gap" else source.randint(31, 60))
        gap_line = ["skip 0..30"]
    values += case.values(rng, 100)
    count, engine, spot = case.count, case.engine, source.randrange(case.count)
    if spoiler == "too few":
        count = source.randint(1, case.count)
    elif spoiler == "foreign":
        values = [source.choice(case.values(case.generator(source), 50)) for _ in range(40)] + source.sample(
            values, len(values)
        )
    elif spoiler == "wrong engine":
        other = reroll.engine(engine)  # the same calls, on the draws of another generator
        other.draw = lambda: source.randint(*other.draw_range())
        values = case.values(other, len(values))
    elif spoiler == "typo":
        values[spot] = source.choice(values)
    elif spoiler == "missed roll":
        del values[spot]
    elif gap_line:
        count += source.randint(1, 12)
    lines = case.lines(values[:count])
    lines[case.count : case.count] = gap_line
    try:
        with patch.object(Planner, "queue", without_long_sweeps):
            answer = crack(lines, engine, next=60, seconds=600, suggests=False, within=0)
    except Impossible:
        return "refused"
    if spoiler in ("none", "too few", "gap") and any(each.startswith("any state") for each in answer.ruled_out):
        return "wrong"
    if answer.status == "unique" and answer.candidates[0].next != values[count : count + 60]:
        return "flagged" if spoiler == "typo" and spot + 1 in answer.candidates[0].unconfirmed_lines else "wrong"
    return answer.status


def with_gaps(rng, source, count):
    lines = []
    for i in range(count):
        rng.skip(source.randint(0, 3) if i else 0)
        lines.append(f"irandom(99) -> {rng.irandom(99)}")
    return lines


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.slow
def test_gaps(seed):
    rng = reroll.engine("gm8", 10**9 * seed)
    found = the_one(crack(with_gaps(rng, random.Random(seed), 24), "gm8", gaps=range(4)))
    assert found.state == rng.save()


def test_a_last_roll_that_fits_two_positions_lists_both():
    def repeats_soon(seed):
        rng = reroll.engine("gm8", seed)
        rng.skip(23)
        return rng.irandom(99) == rng.irandom(99)

    rng = reroll.engine("gm8", next(filter(repeats_soon, range(10**9, 10**9 + 10**4))))
    lines = [f"irandom(99) -> {rng.irandom(99)}" for _ in range(24)]
    answer = crack([*lines[:-1], "skip 0..3", lines[-1]], "gm8")
    states = [rng.save(), (rng.draw(), rng.save())[1]]
    assert (answer.status, sorted(found.state for found in answer.candidates)) == ("ambiguous", sorted(states))
    first, second = (found.next[: answer.telling_roll] for found in answer.candidates)
    assert (first[:-1] == second[:-1], first != second) == (True, True)


@pytest.mark.parametrize("engine", ["gamemaker", "lua54"])
@pytest.mark.slow
def test_a_search_with_gaps_equals_brute_force(engine):
    call = "irandom(5)" if engine == "gamemaker" else "random(6)"
    case = Case(engine, call, 1)

    def fits(seed, gap):
        rng = reroll.engine(engine, seed)
        first = case.values(rng, 1)
        rng.skip(gap)
        return first + case.values(rng, 2) == [3, 1, 4]

    result = search(engine, [f"{call} -> 3", "skip 1..4", f"{call} -> 1", f"{call} -> 4"], range(3000))
    assert result.compiled
    assert result.seeds == [seed for seed in range(3000) if any(fits(seed, gap) for gap in range(1, 5))]


@pytest.mark.parametrize(
    "case",
    [Case("gm8", "irandom(5)", 30), Case("unity", "Range(1, 7)", 260), Case("java", "nextInt(100)", 30)],
    ids=str,
)
@pytest.mark.parametrize("share", [0, 0.6, 0.8])
def test_a_typo_is_named(case, share):
    values = case.values(case.generator(random.Random(3)), case.count + 5)
    spot = int(share * case.count)
    values[spot] = values[spot] % 5 + 1
    lines = ["# a comment", *case.lines(values[: case.count])]
    found = the_one(crack(lines, case.engine, typos=1))
    assert (found.wrong_lines, found.next) == ([spot + 2], values[case.count :])


def test_typos_in_a_sweep_may_be_impossible_results():
    case = Case("python", "randint(1, 6)", 30)
    values = case.values(reroll.engine("python", 4242), 30)
    values[3], values[17] = 66, values[17] % 6 + 1
    found = the_one(crack(case.lines(values), "python", typos=2, seeds=range(10**4)))
    assert (found.seed, found.wrong_lines) == (4242, [4, 18])


def test_when_nothing_fits_it_suggests(monkeypatch):
    monkeypatch.setattr("reroll.crack.suggestions.SECONDS_EACH", 15)
    case = Case("gm8", "irandom(5)", 40)
    lines = case.lines(case.values(reroll.engine("gm8", 2**31), 41))
    typo = crack([*lines[:9], lines[9][:-1] + str((int(lines[9][-1]) + 1) % 6), *lines[10:]], "gm8")
    assert (typo.status, typo.candidates, typo.suggestions[0].wrong_lines) == ("none", [], [10])
    missed = crack(lines[:12] + lines[13:], "gm8")
    assert (missed.status, missed.suggestions[0].seed) == ("none", 2**31)
    assert "missing" in missed.advice[0]
    sibling = crack(case.lines(case.values(reroll.engine("gms1", 5), 40)), "gm8")
    assert (sibling.status, sibling.suggestions[0].engine) == ("none", "gms1")


@pytest.mark.parametrize(("engine", "count"), [("unity", 200), ("msvc", 25), ("java", 40)])
@pytest.mark.slow
def test_bare_dice_name_their_engine(engine, count):
    case = Case(engine, reroll.engine_class(engine).dice_formulas[0].format(n=6), count)
    values = case.values(case.generator(random.Random(5)), count + 5)
    found = the_one(crack([str(value) for value in values[:count]], die=6))
    assert (found.engine, found.next) == (engine, values[count:])


def test_engines_that_tie_are_all_listed():
    case = Case("godot4", "randi()", 6)
    assert {found.engine for found in crack(seen(case)[0]).candidates} >= {"godot3", "godot4"}


def test_a_clock_seed_is_tried_unasked():
    case, seed = Case("godot4", "randi_range(1, 6)", 25), int(time.time()) - 5000
    answer = crack(case.lines(case.values(reroll.engine("godot4", seed), 25)), "godot4")
    assert (the_one(answer).seed, "clock" in answer.assumed) == (seed, True)


def test_rolls_that_no_method_can_use_are_unfinished():
    lines, _ = seen(Case("lua54", "random(6)", 150))
    assert crack(lines, "lua54", seconds=1, suggests=False).status == "unfinished"


def test_low_bits_alone_come_with_a_caveat():
    case = Case("msvc", "rand() % 16", 20)
    lines, coming = seen(case)
    answer = crack(lines, "msvc", next=80)
    assert (the_one(answer).next, answer.candidates[0].seed) == (coming, None)
    assert "low 20 bits" in answer.advice[0]


def test_seed_zero_of_v8_is_refused():
    with pytest.raises(RerollError, match="unseeded"):
        reroll.engine("v8", 0)


def test_a_double_that_happens_to_print_with_few_digits():
    """From JavaScriptCore. Firefox has the same step, and no seed that a sweep could find."""
    seen = "0.4801054623539166 0.4097813819925912 0.5243344623230491 0.72786499842526 0.4648807086826454".split()
    answer = crack(seen, "firefox", call="Math.random()", next=1, seconds=600)
    assert (answer.status, answer.candidates[0].next) == ("unique", [0.3979343791031026])


@pytest.mark.parametrize("engine, count", [("chrome", 5), pytest.param("v8-node26", 8, marks=pytest.mark.slow)])
@pytest.mark.parametrize("place, digits", [(1, 13), (2, 13), (3, 10)])
def test_one_short_double_anywhere_among_a_few(engine, count, place, digits):
    rng = Case(engine, "random()", count).generator(random.Random(place))
    *values, following = (rng.random() for _ in range(count + 1))
    seen = [f"{value:.{digits}f}" if at == place else repr(value) for at, value in enumerate(values)]
    answer = crack(seen, engine, call="random()", next=1, seconds=600, threads=1)
    assert (answer.status, answer.candidates[0].next) == ("unique", [following])


def test_exactly_624_words_of_the_twister():
    real = random.Random("no sweep would try this")
    words = [real.getrandbits(32) for _ in range(1000)][100:]
    found = crack(list(map(str, words[:624])), "python", call="getrandbits(32)")
    assert predicted(found) == words[624:629] and len(found.candidates[0].unconfirmed_lines) > 600


def test_an_open_place_in_the_cache_gives_the_likely_results_and_no_certainty():
    seen, coming = played("v8-node10", "random()", 8, trial=1)
    found = crack(list(map(str, seen)), "v8-node10", call="Math.random()")
    assert (found.status, found.candidates[0].next, found.sure_next) == ("ambiguous", coming, [])
    seen, coming = played("v8-node10", "random()", 8 + found.more_rolls, trial=1)
    assert predicted(crack(list(map(str, seen)), "v8-node10", call="Math.random()")) == coming
