"""Falling blocks: a bag of seven, and a history of four."""
from reroll import U32, Engine, array, unsigned


class Bag(Engine):
    s: U32
    bag: array(unsigned(8), 7)
    history: array(unsigned(8), 4)

    def seed(self, n):
        self.s = n % (1 << 32)
        self.bag = list(range(7))
        self.history = [4, 5] * 2

    def draw(self):
        self.s = (self.s * 0x41C64E6D + 12345) % (1 << 32)
        return self.s >> 10 & 0x7FFF

    def refill(self):
        for i in reversed(range(1, 7)):
            j = self.draw() % (i + 1)
            self.bag[i], self.bag[j] = self.bag[j], self.bag[i]
        return self.bag.index(0)

    def piece(self):
        for _ in range(6):
            piece = self.draw() % 7
            if piece not in self.history:
                break
        else:
            piece = self.bag[0]
        self.history = [piece, *self.history[:-1]]
        return piece

    def shuffle(self, deck: list):
        for i in reversed(range(1, len(deck))):
            j = self.draw() % (i + 1)
            deck[i], deck[j] = deck[j], deck[i]
