"""Weighted pulls with pity, as a wiki describes them."""
from reroll import U64, Engine, unsigned


class Gacha(Engine):
    state: U64
    pity: unsigned(8)
    WEIGHTS = [790, 180, 27, 3]
    RATES = (0.6, 0.3, 0.1)
    GEMS = {0: 1, 1: 10, 2: 50, 3: 500}

    def seed(self, n):
        self.state, self.pity = n & (2**64 - 1), 0

    def draw(self):
        self.state = (self.state * 6364136223846793005 + 1) % 2**64
        return self.state >> 33

    def value(self):
        return self.draw() / 2**31

    def pull(self):
        roll = self.draw() % sum(self.WEIGHTS)
        for rarity, weight in enumerate(self.WEIGHTS):
            if roll < weight:
                break
            roll -= weight
        self.pity = 0 if rarity in {2, 3} else min(self.pity + 1, 90)
        return rarity

    def banner(self):
        roll, total = self.value(), 0
        for index, rate in enumerate(self.RATES, start=1):
            total += rate
            if roll < total:
                return index
        return len(self.RATES)

    def ten_pull(self):
        return sum(self.GEMS[self.pull()] for _ in range(10))
