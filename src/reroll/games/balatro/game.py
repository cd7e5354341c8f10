"""What a run offers, ante by ante, to a player who has unlocked everything and buys and holds nothing.

Each kind of roll has a stream of its own. The streams' names, such as "cdt1" for the kind of a shop's card in ante 1,
are the game's, and so are the thresholds. In a name, "sho" stands for the shop, "buf" for a Buffoon pack and "sta" for
a Standard pack. `shortcuts` uses the same names, so change the two files together.
"""

import math
from itertools import accumulate, pairwise
from typing import Annotated, NamedTuple

from reroll.compiler_hints import cached_constant
from reroll.games.balatro import pools
from reroll.games.balatro.streams import Run

SOUL_ABOVE = 0.997  # a roll above this puts The Soul or a Black Hole in a pack
UNCOMMON_ABOVE, RARE_ABOVE = 0.7, 0.95  # for the roll of a joker's rarity
FINAL_EVERY = 8  # each ante that is a multiple of this ends with a final boss

# PACK_SHARES gives each pack's (low, high). The pack comes if low < roll * the total weight <= high.
_ENDS = list(accumulate(weight for weight, _ in pools.PACKS.values()))
PACK_SHARES = dict(zip(pools.PACKS, pairwise([-math.inf, *_ENDS[:-1], math.inf]), strict=True))


class Card(NamedTuple):
    name: str
    edition: str = ""
    sticker: str = ""  # Eternal or Perishable
    is_rental: bool = False
    enhancement: str = ""
    seal: str = ""

    def __str__(self) -> str:
        traits = [self.edition, self.sticker, "Rental" if self.is_rental else "", self.enhancement, self.seal]
        return f"{self.name} ({', '.join(filter(None, traits))})" if any(traits) else self.name


class Game:
    """The kit's world: one run. Each method starts its streams afresh, so no answer depends on an earlier call."""

    def __init__(
        self, seed: str, deck: Annotated[str, pools.DECKS] = "Red", stake: Annotated[str, pools.STAKES] = "White"
    ) -> None:
        self.seed, self.deck, self.stake = seed, deck, stake

    def tags(self, ante: int) -> tuple[str, str]:
        """Return the tags for skipping the small blind and the big blind."""
        run, locked = Run(self.seed), locked_tags(ante)
        return run.pick(f"Tag{ante}", pools.TAGS, locked), run.pick(f"Tag{ante}", pools.TAGS, locked)

    def voucher(self, ante: int, bought: str | None = None) -> str:
        return Run(self.seed).pick(f"Voucher{ante}", pools.VOUCHERS, locked_vouchers(self.deck, bought))

    def boss(self, ante: int) -> str:
        """Return the ante's boss.

        No boss comes again until all of its kind have come, so the earlier antes are played too.
        """
        run, boss = Run(self.seed), ""
        met: list[str] = []
        for each in range(1, ante + 1):
            pool = bosses_of(each)
            if all(name in met for name in pool):
                met = [name for name in met if name not in pool]
            boss = run.pick("boss", [name for name in pool if name not in met])
            met.append(boss)
        return boss

    def shop(self, ante: int, cards: int) -> list[Card]:
        """The first cards of the ante's shops, through all their rerolls."""
        run, found = Run(self.seed), []
        for _ in range(cards):
            kind = kind_in_shop(run.random(f"cdt{ante}"), self.deck)
            if kind == "Joker":
                found.append(self._joker(run, ante, "sho", []))
            else:
                found.append(Card(run.pick(f"{kind}sho{ante}", consumables(kind), pools.LOCKED)))
        return found

    def packs(self, ante: int, count: int) -> list[str]:
        """Return the ante's first packs. Each shop has two, and a run's first is always a Buffoon Pack."""
        run, found = Run(self.seed), ["Buffoon Pack"] if ante == 1 else []
        while len(found) < count:
            found.append(pack_for(run.random(f"shop_pack{ante}")))
        return found

    def opened(self, ante: int, packs: list[str]) -> list[list[Card]]:
        """What these packs hold, if they are the ante's first to be opened, in this order."""
        run = Run(self.seed)
        return [self._open(run, ante, pack) for pack in packs]

    def legendary(self) -> str:
        """What the run's first Soul gives."""
        return Run(self.seed).pick("Joker4", pools.LEGENDARY)

    def erratic_deck(self) -> list[str]:
        run = Run(self.seed)
        return [run.pick("erratic", pools.PLAYING_CARDS) for _ in range(52)]

    def _open(self, run: Run, ante: int, pack: str) -> list[Card]:
        cards: list[Card] = []
        for _ in range(pools.PACKS[pack][1]):
            taken = [card.name for card in cards]
            if "Standard" in pack:
                cards.append(_playing_card(run, ante))
            elif "Buffoon" in pack:
                cards.append(self._joker(run, ante, "buf", taken))
            else:
                kind = "Tarot" if "Arcana" in pack else "Planet" if "Celestial" in pack else "Spectral"
                cards.append(Card(_from_pack(run, ante, kind, taken)))
        return cards

    def _joker(self, run: Run, ante: int, source: str, taken: list[str]) -> Card:
        """Roll a joker for a shop (`source` is "sho") or a pack ("buf").

        `taken` has the names that the pack already holds.
        """
        rarity = rarity_for(run.random(f"rarity{ante}{source}"))
        name = run.pick(f"Joker{rarity}{source}{ante}", jokers(rarity), [*pools.LOCKED, *taken])
        edition = edition_for(run.random(f"edi{source}{ante}"))
        sticker, is_rental = "", False
        if has_sticker(self.stake, "Eternal"):
            roll = run.random(f"{'etperpoll' if source == 'sho' else 'packetper'}{ante}")
            if roll > 0.7 and name not in pools.NEVER_ETERNAL:
                sticker = "Eternal"
            elif 0.4 < roll <= 0.7 and has_sticker(self.stake, "Perishable") and name not in pools.NEVER_PERISHABLE:
                sticker = "Perishable"
        if has_sticker(self.stake, "Rental"):
            is_rental = run.random(f"{'ssjr' if source == 'sho' else 'packssjr'}{ante}") > 0.7
        return Card(name, edition, sticker, is_rental)


def _from_pack(run: Run, ante: int, kind: str, taken: list[str]) -> str:
    """Roll a pack's next Tarot, Planet or Spectral card. `taken` has the names that the pack already holds."""
    name = ""
    if kind != "Planet" and "The Soul" not in taken and run.random(f"soul_{kind}{ante}") > SOUL_ABOVE:
        name = "The Soul"
    if kind != "Tarot" and "Black Hole" not in taken and run.random(f"soul_{kind}{ante}") > SOUL_ABOVE:
        name = "Black Hole"
    source = "ar1" if kind == "Tarot" else "pl1" if kind == "Planet" else "spe"
    return name or run.pick(f"{kind}{source}{ante}", consumables(kind), [*pools.LOCKED, *taken])


def _playing_card(run: Run, ante: int) -> Card:
    enhancement = run.pick(f"Enhancedsta{ante}", pools.ENHANCEMENTS) if run.random(f"stdset{ante}") > 0.6 else ""
    roll = run.random(f"standard_edition{ante}")
    edition = ""
    if roll > 0.988:
        edition = "Polychrome"
    elif roll > 0.96:
        edition = "Holographic"
    elif roll > 0.92:
        edition = "Foil"
    seal = ""
    if run.random(f"stdseal{ante}") > 0.8:
        roll = run.random(f"stdsealtype{ante}")
        seal = pools.SEALS[(roll > 0.25) + (roll > 0.5) + (roll > 0.75)]  # each quarter gives one seal
    return Card(run.pick(f"frontsta{ante}", pools.PLAYING_CARDS), edition, "", False, enhancement, seal)


# What each roll means.


def kind_in_shop(roll: float, deck: str) -> str:
    """Return the kind of a shop's card.

    Jokers weigh 20, Tarots and Planets `rate` each, and the Ghost deck's Spectrals 2.
    """
    rate = 9.6 if deck == "Zodiac" else 4
    rest = roll * (20 + rate + rate + (2 if deck == "Ghost" else 0))
    if rest < 20:
        return "Joker"
    if rest - 20 < rate:
        return "Tarot"
    return "Spectral" if deck == "Ghost" and rest - 20 - rate >= rate else "Planet"


def rarity_for(roll: float) -> int:
    """Return 1 for a common joker, 2 for an uncommon one and 3 for a rare one."""
    return 3 if roll > RARE_ABOVE else 2 if roll > UNCOMMON_ABOVE else 1


def edition_for(roll: float) -> str:
    """Return a joker's edition, or "" for none."""
    if roll > 0.997:
        return "Negative"
    if roll > 1 - 0.006:
        return "Polychrome"
    if roll > 1 - 0.02:
        return "Holographic"
    return "Foil" if roll > 1 - 0.04 else ""


def pack_for(roll: float) -> str:
    for name, (_, high) in PACK_SHARES.items():
        if roll * pools.ALL_PACKS_WEIGH <= high:
            return name
    raise ValueError("a roll is below 1")


# The pools.


def jokers(rarity: int) -> tuple[str, ...]:
    return pools.COMMON if rarity == 1 else pools.UNCOMMON if rarity == 2 else pools.RARE


def consumables(kind: str) -> tuple[str, ...]:
    return pools.TAROTS if kind == "Tarot" else pools.PLANETS if kind == "Planet" else pools.SPECTRALS


def bosses_of(ante: int) -> list[str]:
    if ante % FINAL_EVERY == 0:
        return list(pools.FINAL_BOSSES)
    return [name for name in pools.BOSSES if pools.FIRST_ANTE[name] <= ante]


def locked_tags(ante: int) -> list[str]:
    return [name for name in pools.TAGS if pools.FIRST_ANTE[name] > ante]


@cached_constant
def locked_vouchers(deck: str, bought: str | None) -> tuple[str, ...]:
    """Return the vouchers that cannot be offered: those that the player owns, and the upgrades of all the others."""
    owned = (*pools.STARTING_VOUCHERS.get(deck, ()), *([bought] if bought else []))
    pairs = zip(pools.VOUCHERS[::2], pools.VOUCHERS[1::2], strict=True)
    return (*owned, *(upgrade for base, upgrade in pairs if base not in owned))


@cached_constant
def has_sticker(stake: str, sticker: str) -> bool:
    """Say whether jokers can have this sticker at this stake."""
    return pools.STAKES.index(stake) >= pools.STAKES.index(pools.FIRST_STAKE[sticker])
