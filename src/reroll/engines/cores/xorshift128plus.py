"""xorshift128+ with the shifts 23, 17 and 26, by Sebastiano Vigna, as browsers and libGDX have it."""

from reroll.engines.base import Engine
from reroll.engines.state import U64


class Xorshift128Plus(Engine):
    draw_bits = 64

    a: U64
    b: U64

    def draw(self) -> int:
        self.a, self.b = forward(self.a, self.b)
        return (self.a + self.b) % 2**64

    def undraw(self) -> None:
        """Steps back once."""
        self.a, self.b = backward(self.a, self.b)


def forward(a: int, b: int) -> tuple[int, int]:
    """Return the state after one step."""
    t = (a ^ (a << 23)) % 2**64
    return b, t ^ (t >> 17) ^ b ^ (b >> 26)


def forward_with_sign(a: int, b: int) -> tuple[int, int]:
    """Step as `forward` does, but with right shifts that copy the top bit, as an old Safari's did."""
    t = (a ^ (a << 23)) % 2**64
    # The masks are the top 17 and the top 26 bits, which the two shifts would fill.
    copies = (0xFFFF800000000000 if t >> 63 else 0) ^ (0xFFFFFFC000000000 if b >> 63 else 0)
    return b, t ^ (t >> 17) ^ b ^ (b >> 26) ^ copies


def backward(a: int, b: int) -> tuple[int, int]:
    """Return the state before one step."""
    # `t ^= t >> k` is undone by adding t shifted by k, 2k, 3k and so on, and likewise to the left.
    t = b ^ a ^ (a >> 26)
    t ^= (t >> 17) ^ (t >> 34) ^ (t >> 51)
    return (t ^ (t << 23) ^ (t << 46)) % 2**64, a
