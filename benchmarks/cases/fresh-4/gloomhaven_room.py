"""After Gloomhaven: the Brute clears the first room of the Black Barrow quickly and almost unhurt."""

from dataclasses import dataclass, field

GOAL = 8  # health left


@dataclass(frozen=True)
class Modifier:
    bonus: int = 0
    factor: int = 1
    reshuffle: bool = False

    def apply(self, attack: int) -> int:
        return max(0, (attack + self.bonus) * self.factor)


STANDARD = (
    [Modifier(0)] * 6 + [Modifier(1)] * 5 + [Modifier(-1)] * 5 + [Modifier(2), Modifier(-2)]
    + [Modifier(factor=2, reshuffle=True), Modifier(factor=0, reshuffle=True)]
)


@dataclass
class Deck:
    cards: list = field(default_factory=lambda: list(STANDARD))
    stale: bool = False

    def draw(self, rng) -> Modifier:
        card = self.cards.pop(rng.Range(0, len(self.cards)))
        self.stale |= card.reshuffle
        return card

    def end_round(self) -> None:
        if self.stale:
            self.cards = list(STANDARD)
            self.stale = False


@dataclass
class Figure:
    name: str
    health: int
    attack: int
    shield: int = 0

    def strike(self, target: "Figure", deck: Deck, rng) -> None:
        damage = deck.draw(rng).apply(self.attack)
        target.health -= max(0, damage - target.shield)


def spawn(rng) -> Figure:
    if rng.Range(0, 4) == 0:
        return Figure("Elite Guard", 9, 3, shield=1)
    return Figure("Bandit Guard", 5, 2)


def keep(rng) -> bool:
    brute = Figure("Brute", 10, 3)
    guards = [spawn(rng) for _ in range(4)]
    if not any(guard.name.startswith("Elite") for guard in guards):
        return False
    ours, theirs = Deck(), Deck()
    for _ in range(5):
        for _ in range(2):
            target = min(guards, key=lambda guard: guard.health)
            brute.strike(target, ours, rng)
            if target.health <= 0:
                guards.remove(target)
            if not guards:
                return brute.health >= GOAL
        for guard in guards[:2]:  # only two fit in the doorway
            guard.strike(brute, theirs, rng)
        if brute.health <= 0:
            return False
        ours.end_round()
        theirs.end_round()
    return False
