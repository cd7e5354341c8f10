"""Slay the Spire: its generators, its seeds, and wishes for Neow's offers.

The game has many streams. All come from the run's seed, and they differ in when they start again.
"""

from collections.abc import Sequence
from typing import Annotated, Any

from reroll.arithmetic import f32, i64
from reroll.engines.arguments import int32
from reroll.engines.catalogue.libgdx import LibGDX
from reroll.wishes import Impossible, Kit, Settings, Text, Wish

__all__ = [
    "ALPHABET",
    "KIT",
    "Random",
    "floor_random",
    "map_random",
    "neow_offers",
    "run_random",
    "seed_of",
    "seed_text",
]

ALPHABET = "0123456789ABCDEFGHIJKLMNPQRSTUVWXYZ"  # the digits of base 35, with no O


class Random(LibGDX):
    name = "slay-the-spire"
    title = "Slay the Spire: the game's Random, around libGDX's generator"
    evidence = "values from a reimplementation (sts_lightspeed)"
    dice_formulas = ("random(1, {n})",)

    def random(self, a: Any = None, b: Any = None) -> Any:
        """Ints give an int, and include the upper bound. Reals, or no bounds, give a float."""
        if a is None:
            return self.nextFloat()
        low, high = (0, a) if b is None else (a, b)
        if isinstance(low, int) and isinstance(high, int):
            return int32(low) + self.nextInt(int32(high) - low + 1)
        return f32(f32(low) + f32(self.nextFloat() * f32(f32(high) - f32(low))))

    def randomBoolean(self, chance: float | None = None) -> bool:
        return self.nextBoolean() if chance is None else self.nextFloat() < f32(chance)

    def shuffle(self, items: list[Any]) -> list[Any]:
        """Where the game shuffles with this generator, it is by Collections.shuffle."""
        return self.shuffle_collections(items)

    def randomLong(self) -> int:
        """The game shuffles with the engine `java`, seeded by this."""
        return self.nextLong()


def seed_of(text: str) -> int:
    """The seed that the game shows as this text, signed as in a saved game. As in the game, O stands for 0."""
    if not text:
        raise ValueError("a seed has at least one character")
    seed = 0
    for character in text.upper():
        digit = 0 if character == "O" else ALPHABET.find(character)
        if digit < 0:
            raise ValueError("a seed has only digits and letters")
        seed = (seed * 35 + digit) % 2**64
    return i64(seed)


def seed_text(seed: int) -> str:
    rest, text = seed % 2**64, ""
    while rest:
        rest, digit = divmod(rest, 35)
        text = ALPHABET[digit] + text
    return text or "0"


def run_random(seed: int, counter: int = 0) -> Random:
    """A stream that lasts the run: Neow, cards, relics, potions, events, monsters, treasure or the merchant.

    They all start alike. `counter` is the number of calls already made, which a saved game holds.
    """
    rng = Random()
    rng.seed(seed)
    for _ in range(counter):
        rng.random(999)
    return rng


def floor_random(seed: int, floor: int) -> Random:
    """A stream that starts again on each floor, such as that of the shuffles."""
    return run_random(seed + floor)


def map_random(seed: int, act: int) -> Random:
    """Return the stream that lays out an act's map. The game offsets the seed by 1, 200 and 600 for the three acts."""
    return run_random(seed + (1 if act == 1 else 100 * act * (act - 1)))


# What Neow offers to a player whose last run reached the first boss, in the order of the game's lists.
_CARD_GIFTS = ("choose_card", "random_rare_card", "remove_card", "upgrade_card", "transform_card", "choose_colorless")
_OTHER_GIFTS = ("three_potions", "common_relic", "max_hp", "lament", "100_gold")
_COSTS = ("lose_max_hp", "lose_gold", "curse", "take_damage")
_REWARDS = (
    "rare_colorless",
    "remove_two",
    "rare_relic",
    "choose_rare_card",
    "250_gold",
    "transform_two",
    "more_max_hp",
)
_NOT_FOR = {"lose_max_hp": "more_max_hp", "lose_gold": "250_gold", "curse": "remove_two"}  # what each cost rules out
# The rewards that can go with each of _COSTS.
_REWARDS_FOR = tuple(tuple(each for each in _REWARDS if each != _NOT_FOR.get(cost)) for cost in _COSTS)


def neow_offers(text: str) -> tuple[str, str, str, str]:
    """Neow's two gifts, and the cost and the reward of the third offer. The fourth is always a boss relic."""
    rng = run_random(seed_of(text))
    first, second, cost = rng.random(5), rng.random(4), rng.random(3)
    rewards = _REWARDS_FOR[cost]
    return _CARD_GIFTS[first], _OTHER_GIFTS[second], _COSTS[cost], rewards[rng.random(len(rewards) - 1)]


def gift(text: str, name: Annotated[str, _CARD_GIFTS + _OTHER_GIFTS]) -> bool:
    """One of Neow's first two offers is this."""
    return neow_offers(text)[0 if name in _CARD_GIFTS else 1] == name


def trade(text: str, reward: Annotated[str, _REWARDS]) -> bool:
    """Neow's third offer gives this."""
    return neow_offers(text)[3] == reward


def cost(text: str, name: Annotated[str, _COSTS]) -> bool:
    """Neow's third offer costs this."""
    return neow_offers(text)[2] == name


def _check(settings: Settings, wishes: Sequence[Wish]) -> None:
    """Refuse two wishes from one of Neow's lists, or a cost together with the reward that it rules out."""
    names = [name for wish in wishes for name in wish.values.values()]
    for offers in _CARD_GIFTS, _OTHER_GIFTS, _COSTS, _REWARDS, *_NOT_FOR.items():
        if len(both := [name for name in names if name in offers]) > 1:
            raise Impossible(f"Neow never offers both {both[0]} and {both[1]}")


KIT = Kit(
    "slay-the-spire",
    "Slay the Spire: Neow's offers",
    [gift, trade, cost],
    seeds=Text(ALPHABET, 13, "1???????????"),  # the game drops a leading 0, and 13 digits can pass 64 bits
    read_seed=lambda text: seed_text(seed_of(text.strip())),
    check=_check,
    show=lambda seed: dict(zip(("first gift", "second gift", "cost", "trade"), neow_offers(seed), strict=True)),
    evidence="sts_lightspeed, built and run, and not the game. Your last run must have reached the first boss.",
)
