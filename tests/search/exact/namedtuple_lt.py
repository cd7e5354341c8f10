from typing import NamedTuple


class Card(NamedTuple):
    suit: int
    rank: int

    def __lt__(self, other):
        return self.rank < other.rank


def keep(rng):
    hand = sorted([Card(rng.irandom(3), rng.irandom(12)) for _ in range(3)])
    return [card.suit for card in hand] == [3, 2, 0]
