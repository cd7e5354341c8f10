"""A lagged Fibonacci generator, transcribed from C."""
from reroll import U32, Engine, array, unsigned

MASK = (1 << 32) - 1
LONG, SHORT = 17, 5


class Lagged(Engine):
    table: array(U32, 17)
    at: unsigned(8)

    def seed(self, n):
        x = n & MASK
        self.table = [x := (x * 1664525 + 1013904223) & MASK for _ in range(LONG)]
        self.at = 0
        for _ in range(3 * LONG):
            self.draw()

    def draw(self):
        self.at = (self.at + 1) % LONG
        i, j = self.at, (self.at - SHORT) % LONG
        self.table[i] += self.table[j]
        self.table[i] &= MASK
        return self.table[i]

    def below(self, n: int):
        if n not in range(1, 2**31):
            raise ValueError("n must be positive")
        while (r := self.draw() >> 32 - n.bit_length()) >= n:
            pass
        return r

    def parity(self):
        return bin(self.draw()).count("1") % 2
