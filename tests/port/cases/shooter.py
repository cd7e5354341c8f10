"""Spread and damage, in reals."""
import math

from reroll import U32, Engine


class Shooter(Engine):
    s: U32

    def seed(self, n):
        self.s = n & 0xFFFFFFFF

    def draw(self):
        self.s = (214013 * self.s + 2531011) & 0xFFFFFFFF
        return self.s >> 16 & 0x7FFF

    def frand(self):
        return self.draw() / 32767.0

    def gauss(self):
        return sum(self.frand() for _ in range(12)) - 6

    def spread(self):
        while True:
            x, y = [2 * self.frand() - 1 for _ in "xy"]
            if 0 < x**2 + y**2 <= 1:
                return math.sqrt(x * x + y * y)

    def falloff(self, distance: float):
        damage = 100
        if not 0 <= distance < 50:
            damage *= 0.5 + self.frand() / 4
        return round(damage)

    def worst(self):
        return max(abs(self.gauss()) for _ in range(3))
