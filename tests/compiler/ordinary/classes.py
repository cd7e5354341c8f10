"""Classes, dataclasses, enums and named tuples."""

import copy
import enum
import functools
import logging
from abc import ABC, abstractmethod
from collections import namedtuple
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypedDict

import reroll


class Kind(enum.Enum):
    ORC = 1
    ELF = 2
    IMP = 5

    @property
    def is_small(self):
        return self is Kind.IMP

    def rival(self):
        return Kind.ELF if self is Kind.ORC else Kind.ORC


class Rarity(enum.IntEnum):
    COMMON = 0
    RARE = 1
    EPIC = 2


class Door(enum.Flag):
    NORTH = enum.auto()
    EAST = enum.auto()
    SOUTH = enum.auto()


class Side(enum.IntFlag):
    LEFT = 1
    RIGHT = 2
    TOP = 4


class Suit(str, enum.Enum):
    HEARTS = "H"
    CLUBS = "C"


class Planet(enum.Enum):
    SMALL = (1, 0.5)
    LARGE = (9, 2.5)

    def __init__(self, size, pull):
        self.size, self.pull = size, pull


Point = namedtuple("Point", "x y")


class Room(NamedTuple):
    x: int
    width: int = 3

    def end(self):
        return self.x + self.width


@dataclass(frozen=True, order=True)
class Vector:
    x: int
    y: int

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __rmul__(self, factor):
        return Vector(self.x * factor, self.y * factor)

    def __neg__(self):
        return -1 * self


DIRECTIONS = [Vector(0, 1), Vector(1, 0), Vector(0, -1), Vector(-1, 0)]


@dataclass(slots=True)
class Hero:
    health: int
    bag: list = field(default_factory=list)
    level: int = field(init=False)

    def __post_init__(self):
        self.level = self.health // 5


class Monster(ABC):
    speed = 1

    def __init__(self, health):
        self.__health = health

    @property
    def health(self):
        return self.__health

    @health.setter
    def health(self, value):
        self.__health = max(value, 0)

    @abstractmethod
    def damage(self, rng): ...

    @classmethod
    def spawn(cls, rng):
        return cls(rng.irandom(9))

    @staticmethod
    def double(number):
        return 2 * number


class Rat(Monster):
    def damage(self, rng):
        return 1


class Bat(Monster):
    speed = 3

    def __init__(self, health):
        super().__init__(health + 1)
        self.__health = 99

    def damage(self, rng):
        return self.double(rng.irandom(3)) + self.__health


class Tree:
    def __init__(self, key):
        self.key, self.left, self.right = key, None, None

    def insert(self, key):
        side = "left" if key < self.key else "right"
        if getattr(self, side) is None:
            setattr(self, side, Tree(key))
        else:
            getattr(self, side).insert(key)

    def __iter__(self):
        if self.left:
            yield from self.left
        yield self.key
        if self.right:
            yield from self.right

    def depth(self):
        return 1 + max((child.depth() for child in (self.left, self.right) if child), default=0)


class Grid:
    def __init__(self, size):
        self.size, self.cells = size, [0] * size**2

    def __getitem__(self, place):
        x, y = place
        return self.cells[y * self.size + x]

    def __setitem__(self, place, value):
        self.cells[place[1] * self.size + place[0]] = value

    def __contains__(self, place):
        return all(0 <= part < self.size for part in place)

    def __len__(self):
        return sum(self.cells)

    def __call__(self, factor):
        return factor * len(self)

    @functools.cached_property
    def first_total(self):
        return len(self)


@functools.total_ordering
class Card:
    def __init__(self, rank):
        self.rank = rank

    def __eq__(self, other):
        return self.rank % 5 == other.rank % 5

    def __lt__(self, other):
        return self.rank % 5 < other.rank % 5

    def __hash__(self):
        return self.rank % 5

    def __str__(self):
        return f"#{self.rank}"


def enums(rng, seed):
    kind, rarity, planet = rng.choose(*Kind), Rarity(rng.irandom(2)), list(Planet)[seed % 2]
    by_name = Kind[rng.choose("ORC", "IMP")]
    pull = planet.size * planet.pull
    return kind.rival().name, kind.value, kind.is_small, rarity + 1, rarity >= Rarity.RARE, by_name == kind, pull


def flags(rng, seed):
    doors, sides = Door(0), Side(0)
    for door in Door:
        if rng.irandom(1):
            doors |= door
    for _ in range(2):
        sides |= rng.choose(Side.LEFT, Side.RIGHT, Side.TOP)
    return (
        doors.value,
        Door.EAST in doors,
        rng.choose(*Door) in doors,
        bool(doors & Door.NORTH),
        int(sides & ~Side.TOP),
        sides == 3,
    )


def enums_of_text(rng, seed):
    suit = rng.choose(*Suit)
    return suit == "H", suit.value + "7", Suit("C") is suit, {Suit.HEARTS: 1, Suit.CLUBS: 2}[suit]


def named_tuples(rng, seed):
    rooms = [Room(rng.irandom(40), width=rng.irandom(5)) for _ in range(3)] + [Room(20)]
    x, y = point = Point(*min(rooms))._replace(y=seed)
    return max(rooms).end(), x + y, point.y, point == (x, seed), len({room for room in rooms})


def frozen_dataclasses(rng, seed):
    place, seen = Vector(0, 0), {}
    for step in range(12):
        place += rng.irandom(2) * -rng.choose(*DIRECTIONS)
        seen.setdefault(place, step)
    return len(seen), max(seen).x, replace(place, x=1).y, place == DIRECTIONS[0], place in DIRECTIONS


def dataclasses_that_change(rng, seed):
    party = [Hero(rng.irandom(20)) for _ in range(3)]
    leader = party[rng.irandom(2)]
    leader.bag.append("map")
    leader.health -= 4
    return [(hero.health, hero.level, len(hero.bag)) for hero in party], party[0] == party[1], party.index(leader)


def inheritance(rng, seed):
    monsters = [rng.choose(Rat, Bat).spawn(rng) for _ in range(4)]
    for monster in monsters:
        monster.health -= 3
    return [(m.health, m.speed, m.damage(rng), isinstance(m, Bat), type(m).__name__) for m in monsters]


def trees(rng, seed):
    tree = Tree(50)
    for _ in range(9):
        tree.insert(rng.irandom(99))
    return list(tree), tree.depth()


def special_methods(rng, seed):
    grid, totals = Grid(4), []
    for _ in range(5):
        place = rng.irandom(5), rng.irandom(4)
        if place in grid:
            grid[place] += 1
        totals.append(grid.first_total)
    return grid[1, 1], bool(grid), grid(3), totals


def own_comparisons(rng, seed):
    cards = [Card(rng.irandom(20)) for _ in range(6)]
    return (
        [card.rank for card in sorted(cards)],
        len(set(cards)),
        cards[0] >= cards[1],
        str(max(cards)),
        cards.count(cards[2]),
    )


def copies(rng, seed):
    hero = Hero(rng.irandom(20), [[1], [2]])
    shallow, deep = copy.copy(hero), copy.deepcopy(hero)
    hero.bag[0].append(seed)
    hero.health = 0
    return shallow.bag, deep.bag, shallow.health, deep.level


def attribute_set_later(rng, seed):
    rat = Rat(1)
    if rng.irandom(1):
        rat.speed = 5
        rat.name = "Ben"
    return rat.speed, hasattr(rat, "name"), getattr(rat, "name", None)


def more_generators(rng, seed):
    floor, peek = reroll.engine("unity", seed=rng.irandom(10**6) ^ seed), rng.copy()
    others = [reroll.engine("java", seed + at) for at in range(3)]
    rng.skip(3)
    return floor.Range(0, 99), peek.irandom(9), others[rng.irandom(2)].nextInt(10)


def engines_with_long_states(rng, seed):
    draws = []
    for first in (reroll.engine("dotnet", seed), reroll.engine("gamemaker", seed), reroll.engine("glibc", seed)):
        early, shallow = first.copy(), copy.copy(first)
        for _ in range(rng.irandom(150)):
            first.draw()
        draws += first.draw(), early.draw(), shallow.draw(), first.copy().draw()
    return draws


def tree_that_changes_while_it_is_walked(rng, seed):
    def nodes(tree):
        yield tree
        for child in (tree.left, tree.right):
            if child:
                yield from nodes(child)

    def rolls(depth):
        yield rng.irandom(9)
        if depth:
            yield from rolls(depth - 1)

    tree, keys = Tree(50), []
    tree.insert(20)
    tree.insert(10)
    for node in nodes(tree):
        keys.append(node.key)
        if len(keys) < 6:
            node.insert(rng.irandom(99))
    return keys, [roll + 10 * rng.irandom(9) for roll in rolls(3)]


class Day(TypedDict):
    number: int
    sky: str


def typed_dicts(rng, seed):
    days = [Day(number=n, sky=rng.choose("sun", "rain")) for n in range(3)]
    return [day["number"] for day in days if day["sky"] == "rain"]


LOG = logging.getLogger("battle")
LOG.setLevel(logging.WARNING)


def logging_that_is_turned_off(rng, seed):
    LOG.debug("took %d damage", rng.irandom(9))
    LOG.info("the end")
    return rng.irandom(99)


TAGS = [frozenset({1, 2}), frozenset({2, 3}), frozenset()]


def union_of_any_number_of_sets(rng, seed):
    stock = [TAGS[rng.irandom(2)] for _ in range(rng.irandom(4))]
    return sorted(set().union(*(tags for tags in stock)))
