"""In the style of a disassembly: bytes, carries and tables."""
from reroll import Engine, array, unsigned

TAPS = (0, 2, 3, 5)
ENCOUNTERS = [(96, 1), (64, 2), (48, 5), (32, 9), (16, 12)]


class NesRpg(Engine):
    ram: array(unsigned(8), 4)

    def seed(self, n):
        self.ram = [(n >> (8 * i)) & 0xFF for i in range(4)]
        if not any(self.ram):
            self.ram[0] = 0x88

    def draw(self):
        carry = sum(self.ram[3] >> tap & 1 for tap in TAPS) & 1
        for i, byte in enumerate(self.ram):
            carry, self.ram[i] = divmod(byte << 1 | carry, 256)
        return self.ram[0]

    def encounter(self):
        roll = self.draw()
        for chance, monster in ENCOUNTERS:
            roll -= chance
            if roll < 0:
                return monster
        return 0

    def is_critical(self, luck: int):
        return self.draw() & 0x1F in range(luck) or self.ram[1] in (0x00, 0xFF)
