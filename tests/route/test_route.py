"""Routes, against plain exhaustive searches and plain enumerations on real generators."""

import itertools
import json
import math
import random
import tracemalloc
from fractions import Fraction

import pytest
from helpers import Impatient, answer, run

import reroll
from reroll import RerollError
from reroll.crack import crack
from reroll.engines import NAMES
from reroll.route import Game, api, limits, route
from reroll.route.far import Knapsack
from reroll.route.games import Length
from reroll.route.places import Places
from reroll.route.starts import read_states

AMPLE = {"seconds": 600, "threads": 1}
ACTIONS = {"step": (2, 16), "jump": (7, 40), "shoot": (30, 55), "bomb": (211, 120)}
FLAGS = [word for name, (draws, frames) in ACTIONS.items() for word in ("--action", f"{name}={draws}/{frames}")]
DROP = ["irandom(255) -> 0", "irandom(3) -> 3"]


class Lossy(reroll.Engine):
    """It cannot step back, and soon runs in a short circle."""

    x: reroll.unsigned(12)

    def seed(self, n):
        self.x = n & 4095

    def draw(self):
        self.x = (self.x * self.x // 8 + 5 * self.x + 77) & 4095
        return self.x


CALLS = {
    "gm8": lambda rng: rng.irandom(99),
    "gamemaker": lambda rng: rng.irandom_range(0, 99),
    "python": lambda rng: rng.randrange(100),
    "java": lambda rng: int(abs(rng.nextGaussian()) * 1000) % 100,
    "doom": lambda rng: (rng.P_Random() + rng.M_Random()) % 100,
    Lossy: lambda rng: rng.draw() % 100,
}


def small_game(number, roll, longest=5):
    """It counts its steps, so every route ends. Its actions may be free, draw nothing, fail, look ahead or reseed."""
    chance = random.Random(number)
    kinds = [
        (chance.choice("nnrrrlsvk"), chance.randrange(3), chance.choice([0, 1, 2, 3, 5, 2.5]), chance.randrange(30))
        for _ in range(3)
    ]
    wanted, rarity = chance.randrange(3), chance.choice([10, 30, 60])

    def act(rng, game, action):
        kind, calls, frames, risk = kinds[action]
        steps, score = game
        total = 0 if kind == "n" else sum(roll(rng) for _ in range(calls + 1))
        if kind == "s":
            rng.seed(total % 7 + 1)
        elif kind == "v":
            rng.restore(rng.save()) if not rng.extras else rng.save()
        elif kind == "k":
            rng.skip(total)
        elif kind == "l":
            total += roll(rng.copy())
        if steps == longest or (total and total % 100 < risk):
            return None
        return frames + (total % 2 if kind == "r" else 0), (steps + 1, (score + total) % 3)

    return Game(range(3), (0, 0), act, lambda rng, game: game[1] == wanted and roll(rng) < rarity)


def every_route(game, rng, state, frames=0, steps=()):
    if game.goal(rng.copy(), state):
        yield frames, len(steps), steps
    for action in game.actions:
        if outcome := game.act(after := rng.copy(), state, action):
            yield from every_route(game, after, outcome[1], frames + outcome[0], (*steps, action))


@pytest.mark.parametrize("engine", CALLS)
@pytest.mark.parametrize("numbers", [range(4), pytest.param(range(4, 60), marks=pytest.mark.slow)])
def test_small_games_equal_an_exhaustive_search(engine, numbers):
    for number in numbers:
        game = small_game(number, CALLS[engine])
        routes = list(every_route(game, reroll.engine(engine, number + 1), game.start))
        plan = route(engine, game, seed=number + 1, **AMPLE)
        assert plan.status == ("best" if routes else "none")
        if routes:
            (found,) = plan.routes
            assert (found.frames, len(found.steps)) == min(routes)[:2]
            assert (found.frames, len(found.steps), tuple(found.steps)) in routes


def enumerated(game, starts, slips, steps):
    """The frames and the chance of a route, or None if it succeeds only by a slip."""
    ways, frames = [(rng, game.start, Fraction(1, len(starts)), True) for rng in starts], 0

    def presses(name):
        off = {draws: Fraction(chance) for draws, chance in slips.get(name, {}).items()}
        for (rng, state, chance, is_exact), (draws, share) in itertools.product(
            ways, [(0, 1 - sum(off.values())), *off.items()]
        ):
            (moved := rng.copy()).skip(draws)
            yield moved, state, chance * share, is_exact and not draws

    for action in steps:
        done = [(out, rng, *rest) for rng, state, *rest in presses(action) if (out := game.act(rng, state, action))]
        frames += max((out[0] for out, *_ in done), default=0)
        ways = [(rng, out[1], *rest) for out, rng, *rest in done]
    won = [(chance, is_exact) for rng, state, chance, is_exact in presses("goal") if game.goal(rng, state)]
    return (frames, sum(chance for chance, _ in won)) if any(is_exact for _, is_exact in won) else None


@pytest.mark.parametrize("numbers", [range(8), pytest.param(range(8, 120), marks=pytest.mark.slow)])
def test_chances_equal_an_enumeration(numbers):
    several = 0
    for number in numbers:
        game, seeds = small_game(number, CALLS["gm8"], longest=3), range(number, number + 1 + number % 4)
        slips = [{"goal": {-1: 0.25, 1: 0.25}}, {}, {1: {2: 0.125}, "goal": {-3: 0.5}}, {0: {-1: 0.5}}][number % 4]
        starts = [reroll.engine("gm8", seed) for seed in seeds]
        routes = (steps for length in range(4) for steps in itertools.product(range(3), repeat=length))
        front = []
        for frames, chance in sorted(
            filter(None, (enumerated(game, starts, slips, steps) for steps in routes)), key=lambda r: (r[0], -r[1])
        ):
            if not front or chance > front[-1][1]:
                front.append((frames, chance))
        plan = route("gm8", game, seed=seeds, slips=slips, rank="chance", **AMPLE)
        assert plan.status == ("best" if front else "none")
        assert [(each.frames, each.chance) for each in plan.routes] == [(f, pytest.approx(c)) for f, c in front[::-1]]
        assert [enumerated(game, starts, slips, each.steps) for each in plan.routes] == front[::-1]
        assert route("gm8", game, seed=seeds, slips=slips, **AMPLE).routes == plan.routes[::-1]
        several += len(front) > 1
    assert several > 1 or len(numbers) < 100


def test_an_early_press_on_an_engine_that_cannot_step_back():
    rng = reroll.engine(Lossy, 9)
    good = [rng.draw() % 3 == 0 for _ in range(40)]
    at = next(at for at in range(1, 39) if good[at - 1] and good[at])
    plan = route(
        Lossy, ["draw() % 3 -> 0"], seed=9, actions={"wait": (1, 1)}, slips={"goal": {-1: 0.25}}, rank="chance", **AMPLE
    )
    assert (plan.status, plan.routes[0].frames, plan.routes[0].chance) == ("best", at, 1)


def costs_by_table(lengths, size):
    costs = [(0, 0)]
    for position in range(1, size):
        before = ((costs[position - draws], frames) for draws, frames in lengths if 0 < draws <= position)
        costs.append(min(((cost[0] + frames, cost[1] + 1) for cost, frames in before if cost), default=None))
    return costs


def test_the_knapsack_equals_a_table():
    chance = random.Random(1)
    for _ in range(60):
        lengths = [Length(chance.randrange(not i, 24), chance.randrange(9)) for i in range(chance.randint(1, 4))]
        knapsack = Knapsack(lengths)
        knapsack.tabulate(limits.Limits(math.inf, 100, math.inf, reroll.search.Watcher()))
        for position, cost in enumerate(costs_by_table(lengths, 300)):
            assert knapsack.cost(position) == cost
            if cost:
                steps = [lengths[index] for index in knapsack.actions(position)]
                assert (sum(s.draws for s in steps), sum(s.frames for s in steps), len(steps)) == (position, *cost)
                assert knapsack.least_frames(position) <= cost[0]
            else:
                assert position % knapsack.stride or position < knapsack.all_reached_from


@pytest.mark.parametrize("engine", ["gm8", pytest.param("gamemaker", marks=pytest.mark.slow)])
def test_the_sweep_for_far_goals_equals_a_table(engine, monkeypatch):
    monkeypatch.setattr(api, "NEAR_STATES", 3)
    for seed, actions in enumerate([ACTIONS, {"a": (6, 5), "b": (9, 7), "rest": (0, 0)}]):
        rng, wins = reroll.engine(engine, seed), []
        for cost in costs_by_table(actions.values(), 12_000):
            if cost and rng.copy().irandom(999) == 0:
                wins.append(cost)
            rng.draw()
        plan = route(engine, ["irandom(999) -> 0"], seed=seed, actions=actions, **AMPLE)
        assert (plan.status, plan.routes[0].frames, len(plan.routes[0].steps)) == ("best", *min(wins))


@pytest.mark.slow
def test_a_goal_that_is_millions_of_draws_away():
    state, position = 152, -1
    while state >> 8 != 0x123456:
        state, position = (134775813 * state + 1) % 2**32, position + 1
    plan = route("gm8", ["irandom(16777215) -> 1193046"], seed=152, actions={"a": (1, 1), "b": (47, 47)}, **AMPLE)
    (found,) = plan.routes
    assert (plan.status, found.frames, found.draws) == ("best", position, position)
    assert [(leg.action, leg.times) for leg in found.legs] == [("a", position % 47), ("b", position // 47)]


@pytest.mark.slow
def test_a_long_action_on_a_large_state():
    rng = random.Random(1)
    rolls = [rng.getrandbits(32) for _ in range(1_000_000)]
    frames = min(at // 2000 * 100 + at % 2000 for at, roll in enumerate(rolls) if roll < 2**18)
    plan = route("python", ["draw() -> 0..262143"], seed=1, actions={"a": (1, 1), "b": (2000, 100)}, **AMPLE)
    assert (plan.status, plan.routes[0].frames) == ("best", frames)


def test_the_rare_drop():
    found = answer("route", "gm8", "examples/rare_drop.txt", "--seed", 152, *FLAGS, "--seconds", 600)
    assert (found["status"], found["frames"]) == ("best", 623)
    assert [sum(ACTIONS[step][part] for step in found["steps"]) for part in (0, 1)] == [found["draws"], 623]
    rng = reroll.engine("gm8", 152)
    for leg in found["legs"]:
        rolls = [rng.irandom(255) for _ in range(ACTIONS[leg["action"]][0])]
        assert ([roll["result"] for roll in leg["rolls"]], leg["state"]) == (rolls[:6], rng.save())
    assert (found["state"], rng.irandom(255), rng.irandom(3)) == (found["legs"][-1]["state"], 0, 3)


@pytest.mark.slow
def test_eight_fights():
    found = answer("route", "gm8", "examples/eight_fights.py", "--seed", 152, "--seconds", 600)
    assert (found["status"], found["frames"]) == ("best", 5210)


def test_a_game_shows_its_own_calls():
    def act(rng, game, action):
        rng.copy().irandom(3)
        rng.skip(1000)
        return 4, rng.ds_list_shuffle([1, 2, 3])[0] + rng.irandom(n=5)

    rng = reroll.engine("gm8", 3)
    rng.skip(1000)
    rolls = [("ds_list_shuffle([1, 2, 3])", rng.ds_list_shuffle([1, 2, 3])), ("irandom(n=5)", rng.irandom(5))]
    (found,) = route("gm8", Game(["go"], 0, act, lambda rng, game: game), seed=3, **AMPLE).routes
    assert [(roll.call, roll.result) for roll in found.legs[0].rolls] == rolls
    assert (found.draws, found.state) == (1005, rng.save())


@pytest.mark.parametrize("name", ["gm8", "v8", *(pytest.param(name, marks=pytest.mark.slow) for name in NAMES)])
def test_a_cursor_is_like_a_real_generator(name):
    real = reroll.engine(name, 5)
    places = Places(real)
    cursor, start = places.cursor(), places.of(real)
    calls = [reroll.rolls.bind_formula(text.format(n=6, faces="1, 2"), type(real)) for text in real.dice_formulas]

    def play(rng):
        draw, results = rng.draw, [call.value(rng) for call in calls * 30]
        rng.skip(70)
        return results, rng.copy().draw(), rng.draw_range(), rng == rng.copy(), rng.save(), draw(), rng.packed

    expected = play(real)
    for _ in range(2):
        cursor.at_place = start
        assert play(cursor) == expected
        assert places.generator(places.settle(cursor)) == real


def test_equal_arguments_of_other_types_are_other_calls():
    places = Places(real := reroll.engine("unity", 5))
    cursor, start = places.cursor(), places.of(real)
    for bounds in ((0, 6), (0.0, 6.0), (0, 6)):
        cursor.at_place = start
        assert repr(cursor.Range(*bounds)) == repr(real.copy().Range(*bounds))


def test_a_goal_that_is_a_state():
    (wanted := reroll.engine("gamemaker", 1)).skip(70)
    game = Game([3, 10], 0, lambda rng, game, draws: (rng.skip(draws) or 1, game), lambda rng, game: rng == wanted)
    assert route("gamemaker", game, seed=1, max_frames=20, **AMPLE).routes[0].steps == [10] * 7


def test_crack_hands_over_all_that_fits(tmp_path):
    name, after, ends = "lcg-25173-13849-65536", [(25173 * x + 13849) % 2**16 for x in range(2**16)], set()
    for x in range(2**16):
        if (x % 7, after[x] % 7, after[after[x]] % 7) == (1, 5, 2):
            ends.add(reroll.engine(name, state=after[after[x]]).save())
    found = crack([f"draw() % 7 -> {roll}" for roll in (1, 5, 2)], name, **AMPLE)
    assert (found.status, sorted(found.states), len(ends) > 150) == ("ambiguous", sorted(ends), True)
    (path := tmp_path / "states.json").write_text(json.dumps({"states": found.states}), "utf-16")
    states = read_states(path, reroll.engine_class(name))
    plan = route(name, ["draw() % 4 -> 0"], state=states, actions={"wait": (1, 1)}, max_frames=0, **AMPLE)
    wins = sum(reroll.engine(name, state=state).draw() % 4 == 0 for state in ends)
    assert plan.routes[0].chance == pytest.approx(wins / len(ends))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("engine", "call", "count", "keywords", "is_listed"),
    [
        ("gm8", "irandom(5)", 9, {}, True),
        ("gm8", "irandom(5)", 20, {}, True),
        ("gm8", "irandom(5)", 4, {}, False),
        ("gm8", "irandom(5)", 2, {"state": 77, "within": 9000}, True),
        ("gamemaker", "irandom(5)", 3, {}, False),
        ("msvc", "rand() % 8", 9, {}, False),
    ],
)
def test_the_states_that_are_handed_over_hold_the_true_one(engine, call, count, keywords, is_listed):
    rng, term = reroll.engine(engine, 77), reroll.rolls.bind_formula(call, reroll.engine_class(engine))
    rng.skip(5000)
    found = crack([f"{call} -> {term.value(rng)}" for _ in range(count)], engine, **keywords, **AMPLE)
    assert rng.save() in found.states if is_listed else found.states == []


def test_a_goal_that_already_holds():
    (found,) = route("gm8", ["irandom(9) -> 0..9"], seed=1, actions=ACTIONS, **AMPLE).routes
    assert (found.frames, found.steps, found.draws, found.state) == (0, [], 0, reroll.engine("gm8", 1).save())


@pytest.mark.parametrize(
    ("engine", "goal", "actions"),
    [
        ("doom", ["P_Random() -> 8", "P_Random() -> 8"], {"free": (1, 0), "shoot": (3, 4)}),
        ("doom", ["P_Random() -> 109"], {"shoot": (16, 4)}),
        ("gm8", DROP, {"wait": (0, 1), "think": (0, 0)}),
    ],
)
def test_a_goal_that_can_never_be_reached(engine, goal, actions):
    plan = route(engine, goal, seed=0, actions=actions, **AMPLE)
    assert (plan.status, plan.routes, plan.searched_frames) == ("none", [], None)


def test_the_most_frames():
    assert route("gm8", DROP, seed=152, actions=ACTIONS, max_frames=623, **AMPLE).routes[0].frames == 623
    plan = route("gm8", DROP, seed=152, actions=ACTIONS, max_frames=622, **AMPLE)
    assert (plan.status, plan.searched_frames) == ("none", 622)
    assert "No route takes 622 frames or fewer" in plan.reason


def endless(rng, game, action):
    """Free steps never run out, so nothing can be proved."""
    rng.draw()
    return (0, game) if action == "idle" else (9, game + 1)


def test_a_route_that_may_not_be_the_cheapest():
    plan = route("gm8", Game(("idle", "work"), 0, endless, lambda rng, n: n == 5), seed=1, megabytes=1, **AMPLE)
    assert (plan.status, plan.routes[0].frames, plan.searched_frames) == ("unproven", 45, 0)
    assert "limit of 1 MiB" in plan.reason


@pytest.mark.slow
@pytest.mark.parametrize(("engine", "seeds"), [("gm8", 1), ("python", 1), ("gm8", range(50))])
@pytest.mark.parametrize("size", [0, 300])
def test_memory_is_bounded(engine, seeds, size):
    def act(rng, game, action):
        rng.skip(action)
        return action, tuple(range(first := rng.draw(), first + size))

    tracemalloc.start()
    try:
        plan = route(engine, Game((1, 9), (), act, lambda rng, game: False), seed=seeds, megabytes=12, **AMPLE)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (plan.status, "Raise `megabytes`" in plan.reason) == ("unfinished", True)
    assert 4 < peak / 2**20 < 16


def test_ctrl_c_keeps_the_best_route_so_far():
    game = Game(("idle", "work"), 0, endless, lambda rng, n: n == 1)
    plan = route("gm8", game, seed=1, watcher=Impatient(100), **AMPLE)
    assert (plan.status, plan.interrupted, plan.routes[0].steps) == ("unproven", True, ["work"])


@pytest.mark.parametrize("seed", [1, [1, 2]])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return 5", "returned 5. Return the frames and the next game"),
        ("return False", "returned False"),
        ("return 1, game, 2", "Return the frames and the next game"),
        ("return -1, game", "returned -1 for the frames"),
        ("return float('nan'), game", "returned nan for the frames"),
        ("return '8', game", "for the frames"),
        ("return 1, [game]", "not hashable"),
        ("return 1, (game, {})", "not hashable"),
        ("return 1, 1 // (2 - game)+ game + (game == 0)", "line 4: ZeroDivisionError"),
        ("return 1, rng.irandum(5)", "line 4: AttributeError"),
        ("return 1, rng.irandom(2.5)", "line 4: How gm8 rounds"),
        ("raise SystemExit", "line 4: SystemExit"),
        ("yield", "as a function that returns"),
        ("return 1, next(COUNTER)", "two results for the same state"),
    ],
)
def test_a_faulty_act(body, message, seed, tmp_path):
    (path := tmp_path / "game.py").write_text(
        f"import itertools\nACTIONS, START, COUNTER = ['go'], 0, itertools.count(1)\ndef act(rng, game, action):\n"
        f"    {body}\ndef goal(rng, game):\n    return game == 9\n"
    )
    with pytest.raises(RerollError, match=message):
        route("gm8", path, seed=seed, **AMPLE)


def test_an_act_that_never_returns(monkeypatch):
    def act(rng, game, action):
        while rng.irandom(0) == 0:
            rng.seed(1)

    monkeypatch.setattr(limits.EndlessAction, "seconds", 0.1)
    with pytest.raises(RerollError, match=r"test_route\.py, line \d+: The game has run for"):
        route("gm8", Game(["go"], 0, act, lambda rng, game: False), seed=1, **AMPLE)


@pytest.mark.parametrize(
    ("text", "keywords", "message"),
    [
        ("ACTIONS = 'wait'\nSTART = 0\nact = goal = print", {}, "ACTIONS must list"),
        ("ACTIONS = ['a']\nSTART = []\nact = goal = print", {}, "START is .*not hashable"),
        ("ACTIONS = ['a']\nact = goal = print", {}, "has no `START`"),
        ("def act(rng, game, action): pass", {"actions": ACTIONS}, "has its own ACTIONS"),
        ("def keep(rng): return True", {}, "Say what the player can do"),
        ("def keep(rng, seed): return seed", {"actions": ACTIONS}, "looks at its seed"),
        ("import random\ndef keep(rng): return random.random() < 0.01", {"actions": ACTIONS}, "no seed decides"),
        ("def keep(rng): return True", {"actions": {"back": (-1, 1)}}, "whole numbers from 0"),
        ("def keep(rng): return True", {"actions": ACTIONS, "slips": {"hop": {1: 0.1}}}, "no action"),
        ("def keep(rng): return True", {"actions": ACTIONS, "slips": {"goal": {1: 0.6, -1: 0.6}}}, "less than 1"),
        ("def keep(rng): return True", {"actions": ACTIONS, "state": 5}, "either `seed` or `state`"),
    ],
)
def test_bad_input(text, keywords, message, tmp_path):
    (path := tmp_path / "game.py").write_text(text)
    with pytest.raises(RerollError, match=message):
        route("gm8", path, seed=1, **keywords, **AMPLE)


@pytest.mark.slow
def test_the_command():
    start = ("route", "gm8", "-", "--seconds", 600, "--action", "wait=1/1")
    text = run(*start, "--seed", "1..3", "--slip", "goal=1/25%", "--rank", "chance", given="irandom(1) -> 0").stdout
    assert "The likeliest route takes" in text and "with a chance of 100%" in text
    assert (
        "none: No route takes 2 frames" in run(*start, "--seed", 1, "--max-frames", 2, given=DROP[0], status=1).stdout
    )
    assert "NAME=DRAWS/FRAMES" in run(*start, "--seed", 1, "--action", "jump=7", status=2).stderr
    assert "twice" in run(*start, "--seed", 1, "--action", "wait=7/1", status=2).stderr


@pytest.mark.parametrize("goal", ["random(100) < 0.5 -> true", "random(100) >= 0.5 -> false"])
def test_the_rolls_for_a_goal_that_is_a_test_are_the_results_of_its_call(goal):
    def first_rolls(**options):
        plan = route("gm8", [goal], actions={"step": (2, 16)}, seed=3, **options, **AMPLE)
        return [(roll.call, roll.result) for roll in plan.routes[0].legs[0].rolls]

    first = (3 * 134775813 + 1) % 2**32
    second = (first * 134775813 + 1) % 2**32
    assert first_rolls() == [("random(100)", pytest.approx(100 * state / 2**32)) for state in (first, second)]
    assert first_rolls(show="random(100) < 50") == [("random(100) < 50", True), ("random(100) < 50", False)]
