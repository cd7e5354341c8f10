"""xorshift128 with the shifts 11, 8 and 19, by George Marsaglia (2003)."""

from reroll.engines.base import Engine
from reroll.engines.state import U32


class Xorshift128(Engine):
    x: U32
    y: U32
    z: U32
    w: U32

    def draw(self) -> int:
        t = (self.x ^ (self.x << 11)) & 0xFFFFFFFF
        self.x, self.y, self.z, self.w = self.y, self.z, self.w, self.w ^ (self.w >> 19) ^ t ^ (t >> 8)
        return self.w

    def undraw(self) -> None:
        """Steps back once."""
        # `t ^= t >> k` is undone by adding t shifted by k, 2k, 3k and so on, and likewise to the left.
        t = self.w ^ self.z ^ (self.z >> 19)
        t ^= (t >> 8) ^ (t >> 16) ^ (t >> 24)
        self.w, self.z, self.y, self.x = self.z, self.y, self.x, (t ^ (t << 11) ^ (t << 22)) & 0xFFFFFFFF
