"""Noita, which seeds its generator anew from the world's seed and a place."""

from reroll.arithmetic import u32
from reroll.engines import U32, Engine

__all__ = ["Nolla", "random_at"]

_MODULUS = 2**31 - 1


class Nolla(Engine):
    """Park and Miller's minimal standard generator. Its seed is its state."""

    name = "noita"
    title = "Noita: Random"
    evidence = "values from a reimplementation (noita-tools)"
    language = "luajit"
    seeds = range(1, _MODULUS)
    draw_bits = 31
    draw_min, draw_max = 1, _MODULUS - 1
    dice_formulas = ("Random(1, {n})",)

    s: U32

    def seed(self, n: int) -> None:
        self.s = n % _MODULUS or 1  # a state of 0 would never change

    def draw(self) -> int:
        self.s = self.s * 16807 % _MODULUS
        return self.s

    def Next(self) -> float:
        return self.draw() / _MODULUS

    def Random(self, a: float, b: float | None = None) -> int:
        """A whole number from 0 to a, or from a to b. Both ends are included."""
        low, high = (0, round(a)) if b is None else (round(a), round(b))
        return low + int((high + 1 - low) * self.Next())


def random_at(world: int, x: float, y: float) -> Nolla:
    """The generator after the game's SetRandomSeed(x, y)."""
    world = u32(world)
    offsets = world ^ 0x93262E6F
    x, y = float(x) + (offsets & 0xFFF), float(y) + ((offsets >> 12) & 0xFFF)
    a = u32(x * 134217727.0)
    b = u32(y * 134217727.0 if abs(y) >= 102400 or abs(x) <= 1 else y * (y * 3483.328 + a))
    rng, mixed = Nolla(), _mix(a, b, world)
    # noita-tools has a recipe in integers, which gives one more than this formula for the greatest word alone.
    rng.s = int(mixed / 4294967295 * 2147483639 + 1) + int(mixed == 4294967295)
    for _ in range(1 + (world & 3)):
        rng.draw()
    return rng


def _mix(a: int, b: int, c: int) -> int:
    """The last word of Bob Jenkins's mix of 1996."""
    for first, second, third in (13, 8, 13), (12, 16, 5), (3, 10, 15):
        a = u32(a - b - c) ^ (c >> first)
        b = u32((b - c - a) ^ (a << second))
        c = u32(c - a - b) ^ (b >> third)
    return c
