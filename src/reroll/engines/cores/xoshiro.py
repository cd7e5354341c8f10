"""The xoshiro256 and xoshiro128 generators, by David Blackman and Sebastiano Vigna (2018).

The authors' step is a chain of exclusive ors on the words in place. Here each new word is written out in the old
ones.
"""

from reroll.engines.base import Engine
from reroll.engines.cores.rotation import rotate32, rotate64
from reroll.engines.state import U32, U64


class Xoshiro256(Engine):
    """The state and the step. Each generator makes its own draw from the state before the step."""

    draw_bits = 64

    a: U64
    b: U64
    c: U64
    d: U64

    def _step(self) -> None:
        a, b, c, d = self.a, self.b, self.c, self.d
        self.a, self.b, self.c, self.d = a ^ b ^ d, a ^ b ^ c, (a ^ c ^ (b << 17)) % 2**64, rotate64(b ^ d, 45)

    def undraw(self) -> None:
        """Steps back once."""
        b_and_d, t = rotate64(self.d, 19), self.b ^ self.c
        a, b = self.a ^ b_and_d, (t ^ (t << 17) ^ (t << 34) ^ (t << 51)) % 2**64
        self.a, self.b, self.c, self.d = a, b, self.b ^ a ^ b, b_and_d ^ b


class Xoshiro256StarStarCore(Xoshiro256):
    def draw(self) -> int:
        result = rotate64(self.b * 5 % 2**64, 7) * 9 % 2**64
        self._step()
        return result


class Xoshiro128(Engine):
    """The same design in 32-bit words."""

    a: U32
    b: U32
    c: U32
    d: U32

    def _step(self) -> None:
        a, b, c, d = self.a, self.b, self.c, self.d
        self.a, self.b, self.c, self.d = a ^ b ^ d, a ^ b ^ c, (a ^ c ^ (b << 9)) % 2**32, rotate32(b ^ d, 11)

    def undraw(self) -> None:
        """Steps back once."""
        b_and_d, t = rotate32(self.d, 21), self.b ^ self.c
        a, b = self.a ^ b_and_d, (t ^ (t << 9) ^ (t << 18) ^ (t << 27)) % 2**32
        self.a, self.b, self.c, self.d = a, b, self.b ^ a ^ b, b_and_d ^ b
