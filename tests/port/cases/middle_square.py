"""A student's engine, in decimal digits."""
from reroll import U32, Engine


def digits(n):
    return [n // 10**place % 10 for place in reversed(range(4))]


class MiddleSquare(Engine):
    value: U32
    step: U32

    def seed(self, n):
        self.value, self.step = abs(n) % 10**4, 0

    def draw(self):
        self.step = (self.step + 7919) % 10**8
        _, rest = divmod(self.value**2 + self.step, 10**6)
        self.value = rest // 100
        return self.value

    def checksum(self):
        return sum(d * w for d, w in zip(digits(self.draw()), range(4, 0, -1), strict=True)) % 11

    def is_lucky(self):
        found = digits(self.draw())
        return 7 in found and all(a <= b for a, b in zip(found, found[1:]))

    def first_odd(self):
        return next((d for d in digits(self.draw()) if d % 2), -1)
