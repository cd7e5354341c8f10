"""Card drafts of the first rings, after Monster Train. Wanted: a strong deck that has the Hornbreaker combo."""
from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, IntEnum

TARGET = 55


class Clan(Enum):
    HELLHORNED = "hellhorned"
    AWOKEN = "awoken"


class Rarity(IntEnum):
    COMMON = 0
    UNCOMMON = 1
    RARE = 2


@dataclass(frozen=True)
class Card:
    name: str
    clan: Clan
    rarity: Rarity
    rating: int


H, A = Clan.HELLHORNED, Clan.AWOKEN
CARDS = [
    Card("Horn Break", H, Rarity.COMMON, 3), Card("Fortify", H, Rarity.COMMON, 2),
    Card("Molting Imp", H, Rarity.COMMON, 4), Card("Vent", H, Rarity.COMMON, 3),
    Card("Welder Helper", H, Rarity.COMMON, 1), Card("Ascend", H, Rarity.UNCOMMON, 5),
    Card("Inferno", H, Rarity.UNCOMMON, 6), Card("Rage Serum", H, Rarity.UNCOMMON, 4),
    Card("Dark Deal", H, Rarity.UNCOMMON, 3), Card("Last Stand", H, Rarity.RARE, 9),
    Card("Transcendimp", H, Rarity.RARE, 8), Card("Reinforce", H, Rarity.RARE, 6),
    Card("Sting", A, Rarity.COMMON, 2), Card("Glimmer", A, Rarity.COMMON, 4),
    Card("Sharpen", A, Rarity.COMMON, 3), Card("Vine Grasp", A, Rarity.COMMON, 2),
    Card("Wildwood Sap", A, Rarity.COMMON, 3), Card("Awake", A, Rarity.UNCOMMON, 5),
    Card("Ensnare", A, Rarity.UNCOMMON, 4), Card("Focused Growth", A, Rarity.UNCOMMON, 6),
    Card("Razorsharp Edge", A, Rarity.UNCOMMON, 5), Card("Channelsong", A, Rarity.RARE, 8),
    Card("Cycle of Life", A, Rarity.RARE, 6), Card("Spreading Spores", A, Rarity.RARE, 7),
]
COMBO = {"Last Stand", "Rage Serum", "Channelsong"}


@dataclass
class Run:
    deck: list[Card] = field(default_factory=list)
    pity: int = 0

    def roll_rarity(self, rng) -> Rarity:
        roll = rng.Range(0, 100)
        if roll < 3 + self.pity:
            self.pity = 0
            return Rarity.RARE
        self.pity += 1
        return Rarity.UNCOMMON if roll < 35 else Rarity.COMMON

    def draft(self, rng, clan: Clan) -> None:
        offer: list[Card] = []
        for _ in range(3):
            rarity = self.roll_rarity(rng)
            pool = [c for c in CARDS if c.clan is clan and c.rarity == rarity and c not in offer]
            offer.append(pool[rng.Range(0, len(pool))])
        self.deck.append(max(offer, key=self.appeal))

    def appeal(self, card: Card) -> int:
        if card.name in COMBO and card not in self.deck:
            return 20 + card.rating
        return card.rating - 2 * self.deck.count(card)


def keep(rng) -> bool:
    run = Run()
    for _ring in range(4):
        for clan in Clan:
            run.draft(rng, clan)
    return COMBO <= {card.name for card in run.deck} and sum(card.rating for card in run.deck) >= TARGET
