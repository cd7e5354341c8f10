"""PCG32 (XSH RR), by Melissa O'Neill, with its default stream."""

from reroll.engines.base import Engine
from reroll.engines.state import U64

MULTIPLIER = 6364136223846793005
INCREMENT = 2 * 1442695040888963407 + 1


class PCG32(Engine):
    state: U64

    def draw(self) -> int:
        old = self.state
        self.state = (old * MULTIPLIER + INCREMENT) % 2**64
        # XSH RR: a xorshift of the old state, rotated right by the number in its top five bits.
        mixed, turn = (((old >> 18) ^ old) >> 27) & 0xFFFFFFFF, old >> 59
        return ((mixed >> turn) | (mixed << (-turn & 31))) & 0xFFFFFFFF

    @classmethod
    def states_giving(cls, draw: int) -> list[range]:
        """Return the states that give this draw: for each of the 32 rotations, one value of the top 37 bits."""
        found = []
        for turn in range(32):
            mixed = (turn << 32) | (((draw << turn) | (draw >> (32 - turn))) & 0xFFFFFFFF)
            # Undo the xorshift by 18. The state's low 27 bits never reach the draw.
            top = mixed ^ (mixed >> 18) ^ (mixed >> 36)
            found.append(range(top << 27, (top + 1) << 27))
        return found
