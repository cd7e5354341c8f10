"""Noita: the flask and the spells that a run starts with.

The game seeds its generator anew for each decision, from the world's seed and a place. The constants are the game's, as
noita-tools gives them.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from reroll.arithmetic import u32
from reroll.engines import U32, Engine
from reroll.wishes import Impossible, Kit, Settings, Wish

__all__ = ["KIT", "Nolla", "random_at", "starting_bomb", "starting_flask", "starting_spell"]

_MODULUS = 2**31 - 1


class Nolla(Engine):
    """Park and Miller's minimal standard generator. Its seed is its state."""

    name = "noita"
    title = "Noita: Random"
    evidence = "values from a reimplementation (noita-tools)"
    language = "luajit"
    seeds = range(1, _MODULUS)
    draw_bits = 31
    draw_min, draw_max = 1, _MODULUS - 1
    dice_formulas = ("Random(1, {n})",)

    s: U32

    def seed(self, n: int) -> None:
        self.s = n % _MODULUS or 1  # a state of 0 would never change

    def draw(self) -> int:
        self.s = self.s * 16807 % _MODULUS
        return self.s

    def Next(self) -> float:
        return self.draw() / _MODULUS

    def Random(self, a: float, b: float | None = None) -> int:
        """A whole number from 0 to a, or from a to b. Both ends are included."""
        low, high = (0, round(a)) if b is None else (round(a), round(b))
        return low + int((high + 1 - low) * self.Next())


def random_at(world: int, x: float, y: float) -> Nolla:
    """Return the generator as it is after the game's SetRandomSeed(x, y).

    The seed offsets the place. Each coordinate becomes a 32-bit word, and the two are hashed with the seed.
    """
    world = u32(world)
    offsets = world ^ 0x93262E6F
    x, y = float(x) + (offsets & 0xFFF), float(y) + ((offsets >> 12) & 0xFFF)
    a = u32(x * 134217727.0)
    b = u32(y * 134217727.0 if abs(y) >= 102400 or abs(x) <= 1 else y * (y * 3483.328 + a))
    rng, mixed = Nolla(), _mix(a, b, world)
    # Scale the hash to a state. noita-tools does this in integers, and differs only for the greatest word, by 1.
    rng.s = int(mixed / 4294967295 * 2147483639 + 1) + int(mixed == 4294967295)
    for _ in range(1 + (world & 3)):
        rng.draw()
    return rng


def _mix(a: int, b: int, c: int) -> int:
    """Return the last word of Bob Jenkins's hash function `mix` (1996)."""
    for first, second, third in (13, 8, 13), (12, 16, 5), (3, 10, 15):
        a = u32(a - b - c) ^ (c >> first)
        b = u32((b - c - a) ^ (a << second))
        c = u32(c - a - b) ^ (b >> third)
    return c


# What a run starts with, by the game's own ids.
_WATERS = ("mud", "water_swamp", "water_salt", "swamp", "snow")
_POTIONS = (
    "acid", "magic_liquid_polymorph", "magic_liquid_random_polymorph", "magic_liquid_berserk", "magic_liquid_charm",
    "magic_liquid_movement_faster",
)  # fmt: skip
_ODDITIES = ("slime", "gunpowder_unstable")
_FLASKS = ("water", *_WATERS, "blood", *_POTIONS, *_ODDITIES, "urine", "gold")
_SPELLS = ("light_bullet", "spitter", "rubber_ball", "bouncy_orb")
_BOMBS = ("bomb", "dynamite", "mine", "rocket", "grenade")


def starting_flask(world: int) -> str:
    rng = random_at(world, -4.5, -4)
    kind = rng.Random(1, 100)
    if kind <= 65:
        roll = rng.Random(1, 100)
        return _WATERS[(roll - 1) // 10] if roll <= 50 else "water"
    if kind <= 70:
        return "blood"
    roll = rng.Random(0, 100_000)
    if kind <= 99:
        return _one_of(rng, _POTIONS)
    if roll == 666:
        return "urine"
    if roll == 79:
        return "gold"
    return _one_of(rng, _ODDITIES)


def starting_spell(world: int) -> str:
    rng = _after(random_at(world, 0, -11), 7)  # the first draws make the wand itself
    return _one_of(rng, _SPELLS[1:]) if rng.Random(1, 100) < 50 else _SPELLS[0]


def starting_bomb(world: int) -> str:
    rng = _after(random_at(world, -1, 0), 5)
    return _one_of(rng, _BOMBS) if rng.Random(1, 100) < 50 else _BOMBS[0]


def _after(rng: Nolla, draws: int) -> Nolla:
    for _ in range(draws):
        rng.draw()
    return rng


def _one_of(rng: Nolla, items: tuple[str, ...]) -> str:
    return items[rng.Random(0, len(items) - 1)]


def flask(world: int, material: Annotated[str, _FLASKS]) -> bool:
    """The starting flask holds this."""
    return starting_flask(world) == material


def spell(world: int, name: Annotated[str, _SPELLS]) -> bool:
    """The first wand has this spell."""
    return starting_spell(world) == name


def bomb(world: int, name: Annotated[str, _BOMBS]) -> bool:
    """The second wand has this spell."""
    return starting_bomb(world) == name


def _check(settings: Settings, wishes: Sequence[Wish]) -> None:
    """Refuse two different wishes of one condition."""
    for name, count in Counter(wish.condition.name for wish in wishes).items():
        if count > 1:
            raise Impossible(f"a run starts with one {name}")


KIT = Kit(
    "noita",
    "Noita: what a run starts with",
    [flask, spell, bomb],
    seeds=range(1, 2**32),
    check=_check,
    show=lambda seed: {"flask": starting_flask(seed), "spell": starting_spell(seed), "bomb": starting_bomb(seed)},
    evidence="the source and the test values of noita-tools, and not the game.",
)
