"""Dice, by someone who likes one-liners."""
from reroll import U32, Engine


class Tabletop(Engine):
    x: U32

    def seed(self, n):
        self.x = n % 2**32 or 1

    def draw(self):
        for shift, left in zip((13, 17, 5), (True, False, True)):
            self.x ^= (self.x << shift) % 2**32 if left else self.x >> shift
        return self.x

    def d6(self):
        return self.draw() % 6 + 1

    def pool(self, dice: int):
        return sum(self.d6() >= 5 for _ in range(min(dice, 500)))

    def stat(self):
        rolls = [self.d6() for _ in range(4)]
        return sum(rolls) - min(rolls)

    def stat_sorted(self):
        rolls = [self.d6() for _ in range(4)]
        rolls.sort(reverse=True)
        return sum(rolls[:3])

    def advantage(self):
        a, b = (self.draw() % 20 + 1 for _ in range(2))
        return max(a, b)

    def yahtzee(self):
        dice = [self.d6() for _ in range(5)]
        return max(dice.count(face) for face in range(1, 7))
