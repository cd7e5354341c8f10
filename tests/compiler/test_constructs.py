"""What the vector tier takes must compile in each shape, equal plain Python, and hand back almost no lane."""

import bisect
import enum
import functools
import itertools
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import pytest
from kernels import SHAPES, check

import reroll

pytestmark = pytest.mark.quick

LOOT = [("sword", 5), ("bow", 20), ("potion", 50), ("gold", 25)]
PRICES = {"sword": 100, "bow": 40, "potion": 5, "gold": 1}
CASES = []


def case(function):
    CASES.append(function)
    return function


class Kind(enum.Enum):
    ORC = 1
    ELF = 2


class Room(NamedTuple):
    x: int
    width: int = 3

    def end(self):
        return self.x + self.width


@dataclass
class Hero:
    health: int
    bag: list = field(default_factory=list)

    @property
    def is_alive(self):
        return self.health > 0


class Counter:
    total = 0

    def add(self, amount=1):
        self.total += amount


def weighted(rng, table):
    roll = rng.irandom(sum(weight for _, weight in table) - 1)
    for name, weight in table:
        if roll < weight:
            return name
        roll -= weight


@functools.cache
def triangle(n):
    return n * (n + 1) // 2


@case
def strings_and_dicts(rng, seed):
    item = weighted(rng, LOOT)
    return PRICES[item] + len(item) + item.startswith("p") + (item in ("bow", "gold")) + (f"{item}!" == "bow!")


@case
def generators_are_lazy(rng, seed):
    found = any(rng.irandom(2) == 0 for _ in range(5))
    every = all(rng.irandom(9) for _ in range(40_000))
    first = next((i for i in range(9) if rng.irandom(3) == 0), -1)
    return found + 2 * every + 4 * first + 64 * rng.irandom(99)


@case
def generator_function(rng, seed):
    def dice():
        while True:
            yield rng.irandom(5) + 1

    for count, face in enumerate(dice(), 1):
        if face == 6:
            return count


@case
def list_methods(rng, seed):
    hand = [rng.irandom(9) for _ in range(6)]
    hand.insert(rng.irandom(6), 4)
    hand.remove(4)
    taken = hand.pop(rng.irandom(5))
    hand.reverse()
    hand += [taken]
    del hand[0]
    hand[1:3] = [7]
    hand.sort(key=lambda card: card % 3, reverse=True)
    first, *rest = hand[::-1]
    return sum(c * 10**i for i, c in enumerate(hand)) + hand.count(7) + hand.index(first) + rest[0] + sorted(hand)[1]


@case
def list_of_varying_length(rng, seed):
    kept = [roll for roll in (rng.irandom(9) for _ in range(6)) if roll > 4]
    return len(kept) + 10 * sum(kept[1:]) + 1000 * max(kept, default=0) + (kept == [5]) + (tuple(kept) < (7, 7))


@case
def long_shuffle(rng, seed):
    deck = [(suit, rank) for suit in "SHDC" for rank in range(13)]
    for i in range(len(deck) - 1, 0, -1):
        j = rng.irandom(i)
        deck[i], deck[j] = deck[j], deck[i]
    return sum(rank for suit, rank in deck[:5] if suit != "H")


@case
def list_that_grows_in_a_retry_loop(rng, seed):
    rooms = []
    while len(rooms) < 4:
        room = Room(rng.irandom(40))
        if all(room.end() <= other.x or other.end() <= room.x for other in rooms):
            rooms.append(room)
    return rooms[-1].x + min(rooms).end()


@case
def aliases(rng, seed):
    grid = [[0] * 3 for _ in range(3)]
    row = grid[rng.irandom(2)]
    row[rng.irandom(2)] = 5
    grid[1][rng.irandom(2)] += 1
    return sum(row) + 10 * sum(map(sum, grid)) + 100 * grid[1][1] + (row is grid[0])


@case
def objects(rng, seed):
    hero, rounds = Hero(20), Counter()
    while hero.is_alive:
        hero.health -= rng.irandom(7)
        rounds.add()
        if rng.random(1) < 0.2:
            hero.bag.append(rng.choose(Kind.ORC, Kind.ELF))
    return rounds.total + 100 * sum(kind.value for kind in hero.bag if kind is not Kind.ORC)


@case
def more_generators(rng, seed):
    floor = reroll.engine("gamemaker", seed=rng.irandom(10**6) ^ seed)
    peek = rng.copy()
    chosen = floor if rng.irandom(1) else peek
    rng.seed(seed * 31 + 7)
    rng.skip(3)
    return chosen.irandom(99) + floor.irandom(9) + peek.irandom(9) + rng.irandom(9)


@case
def closures_and_match(rng, seed):
    total = 0

    def score(kind, *, bonus=1):
        nonlocal total
        match kind:
            case "sword" | "bow":
                total += 10 * bonus
            case "gold" if bonus > 1:
                total -= 1
            case _:
                return None
        return total

    last = score(weighted(rng, LOOT)) or score(weighted(rng, LOOT), bonus=2)
    return total + (0 if last is None else 1000)


@case
def int_that_becomes_a_float(rng, seed):
    total = 0
    while total < 5:
        total += rng.random(2) if rng.irandom(1) else 1
    return total


@case
def standard_library(rng, seed):
    limits = list(itertools.accumulate(weight for _, weight in LOOT))
    place = bisect.bisect(limits, rng.random(100))
    pairs = sum(a == b for a, b in itertools.combinations([rng.irandom(3) for _ in range(4)], 2))
    angle = rng.random(2 * math.pi)
    return place + pairs + math.comb(rng.irandom(9), 2) + triangle(rng.irandom(9)) + math.atan2(math.cos(angle), 2)


@case
def leaving_nested_loops(rng, seed):
    other, a = rng.copy(), rng.irandom(20)
    for _ in range(3):
        if rng.irandom(2) == 0:
            break
        for _ in range(a % 4 * rng.irandom(5000) % 4099 // 2000):
            other, rng = rng, other
            if a < 2:
                return a
            if other.draw() % 2 and a < seed:
                return rng.irandom(9)
    return rng.irandom(99)


@case
def total_across_nested_loops(rng, seed):
    total = 0
    while rng.irandom(3):
        while rng.irandom(2):
            while rng.irandom(1):
                total += rng.irandom(9) - 5
            total -= 1
    return (1, 2, 3)[total % 3] + total


@case
def hash_past_64_bits(rng, seed):
    h = seed
    for _ in range(6000):
        h = (h * 6364136223846793005 + rng.draw()) % 2**64
    return h * h % (2**61 - 1) - (h >> 7) // -3


@case
def state_machine(rng, seed):
    mode, steps = "idle", 0
    while mode != "done":
        steps += 1
        mode = {"idle": "walk", "walk": rng.choose("run", "idle"), "run": rng.choose("jump", "walk")}.get(mode, "done")
    return steps


@case
def counting_by_index(rng, seed):
    few, many = [0] * 6, [0.0] * 40
    for _ in range(5000):
        few[rng.irandom(5)] += 1
        many[rng.irandom(39)] += 1
    return max(few) - min(few) + max(zip(many, range(40), strict=True))[1]


@pytest.mark.parametrize("function", CASES, ids=lambda function: function.__name__)
@pytest.mark.parametrize(("engine", "shape"), [("gm8", SHAPES[2]), ("gamemaker", SHAPES[1])], ids=["gm8", "gamemaker"])
def test_compiles_and_agrees(function, engine, shape):
    assert check(function, engine, shape=shape, threshold=20) < 0.02


@pytest.mark.parametrize("function", CASES, ids=lambda function: function.__name__)
def test_agrees_with_loops_rolled_and_branches_restored(function):
    assert check(function, shape=SHAPES[-1], threshold=20, is_compact=True) < 0.02


def test_lanes_that_would_raise_are_handed_back():
    def divide(rng, seed):
        return 10 // (seed % 4) + [1, 2][seed % 3]

    assert check(divide) == 1 - 3 / 4 * 2 / 3


def test_a_number_that_outgrows_its_lane_is_handed_back():
    def double(rng, seed):
        value = 1
        while value < 2**seed:
            value *= 2
        return value % 1000

    assert 0.6 < check(double) < 0.7
