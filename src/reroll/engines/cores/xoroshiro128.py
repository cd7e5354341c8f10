"""The xoroshiro128 generators, by David Blackman and Sebastiano Vigna (2018).

They have one linear step, with the authors' rotations and shift, and differ in how they scramble the state into a
draw.
"""

from reroll.engines.base import Engine
from reroll.engines.cores.rotation import rotate64
from reroll.engines.state import U64


class Xoroshiro128(Engine):
    """The state, which all the variants share."""

    draw_bits = 64

    a: U64
    b: U64


class Xoroshiro128PlusCore(Xoroshiro128):
    def draw(self) -> int:
        a, b = self.a, self.b
        self.a, self.b = forward(a, b, 24, 16, 37)
        return (a + b) % 2**64

    def undraw(self) -> None:
        """Steps back once."""
        self.a, self.b = backward(self.a, self.b, 24, 16, 37)


class Xoroshiro128StarStarCore(Xoroshiro128PlusCore):
    def draw(self) -> int:
        a = self.a
        self.a, self.b = forward(a, self.b, 24, 16, 37)
        return rotate64(a * 5 % 2**64, 7) * 9 % 2**64


class Xoroshiro128PlusPlusCore(Xoroshiro128):
    def draw(self) -> int:
        a, b = self.a, self.b
        self.a, self.b = forward(a, b, 49, 21, 28)
        return (rotate64((a + b) % 2**64, 17) + a) % 2**64

    def undraw(self) -> None:
        """Steps back once."""
        self.a, self.b = backward(self.a, self.b, 49, 21, 28)


def forward(a: int, b: int, first_turn: int, shift: int, second_turn: int) -> tuple[int, int]:
    """Return the state after one step."""
    t = a ^ b
    return rotate64(a, first_turn) ^ t ^ ((t << shift) % 2**64), rotate64(t, second_turn)


def backward(a: int, b: int, first_turn: int, shift: int, second_turn: int) -> tuple[int, int]:
    """Return the state before one step."""
    t = rotate64(b, 64 - second_turn)
    earlier = rotate64(a ^ t ^ ((t << shift) % 2**64), 64 - first_turn)
    return earlier, earlier ^ t
