"""After Crusader Kings: breed five generations, and get a gifted heir whose name has been on the throne before."""

from collections import Counter
from enum import Enum
from typing import NamedTuple

GOAL = 3  # the heir's regnal number


class Trait(Enum):
    GENIUS = 1
    STRONG = 2
    FAIR = 3
    SICKLY = 4


WORTH = {Trait.GENIUS: 5, Trait.STRONG: 3, Trait.FAIR: 1, Trait.SICKLY: -4}
STEMS = ["Aethel", "Ead", "Os", "Wulf", "Cyne", "Beorht"]
ENDINGS = ["red", "ric", "mund", "stan", "wine"]


class Character(NamedTuple):
    name: str
    traits: frozenset
    stewardship: int

    @property
    def merit(self):
        return self.stewardship + sum(WORTH[trait] for trait in self.traits)


def new_name(rng):
    return f"{STEMS[rng.nextInt(len(STEMS))]}{ENDINGS[rng.nextInt(len(ENDINGS))]}"


def stranger(rng, name):
    traits = frozenset(trait for trait in Trait if rng.nextInt(100) < 12)
    return Character(name, traits, rng.nextInt(10))


def born(rng, father, mother):
    name = father.name if rng.nextInt(10) == 0 else new_name(rng)
    traits = set()
    for trait in Trait:
        carriers = (trait in father.traits) + (trait in mother.traits)
        if rng.nextInt(100) < (1, 25, 70)[carriers]:
            traits.add(trait)
    return Character(name, frozenset(traits), (father.stewardship + mother.stewardship) // 4 + rng.nextInt(6))


def keep(rng):
    king = stranger(rng, new_name(rng))
    reigns = Counter([king.name])
    for _ in range(5):
        queen = stranger(rng, "Consort")
        children = [born(rng, king, queen) for _ in range(rng.nextInt(4))]
        if not children:
            return False
        king = max(children, key=lambda child: child.merit)
        reigns[king.name] += 1
    return (
        {Trait.GENIUS, Trait.STRONG} <= king.traits
        and Trait.SICKLY not in king.traits
        and king.name.endswith("ric")
        and reigns[king.name] >= GOAL
    )
