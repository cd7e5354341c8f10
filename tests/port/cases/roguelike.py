"""Typed, with helpers and a mixing function."""
from reroll import U32, Engine, array


def rotl(x: int, k: int) -> int:
    return (x << k | x >> 32 - k) & 0xFFFFFFFF


class Roguelike(Engine):
    s: array(U32, 4)

    @staticmethod
    def _mix(x: int) -> int:
        for multiplier, shift in ((0x85EBCA6B, 13), (0xC2B2AE35, 16)):
            x = x * multiplier & 0xFFFFFFFF
            x ^= x >> shift
        return x

    def seed(self, n: int) -> None:
        self.s = [self._mix(n + i & 0xFFFFFFFF) for i, _ in enumerate(self.s, 1)]

    def draw(self) -> int:
        a, b, c, d = self.s
        e = a - rotl(b, 27) & 0xFFFFFFFF
        a, b, c = b ^ rotl(c, 17), c + d, d + e
        self.s = [v & 0xFFFFFFFF for v in (a, b, c, e + a)]
        return self.s[-1]

    def rn2(self, n: int) -> int:
        return self.draw() % n

    def d(self, count: int, sides: int) -> int:
        if count > 1000:
            raise ValueError("too many dice")
        return sum(1 + self.rn2(sides) for _ in range(count))

    def free_cell(self) -> int:
        cells = [y * 5 + x for y in range(5) for x in range(5) if (x - 2) ** 2 + (y - 2) ** 2 > 1 or self.rn2(2)]
        return cells[self.rn2(len(cells))]

    def exploding(self) -> int:
        total = 0
        for _ in range(100):
            total += (roll := self.rn2(6) + 1)
            if roll != 6:
                break
        return total
