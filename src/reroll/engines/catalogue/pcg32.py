"""PCG32, as games copy it from its author. Her C and her C++ make different streams of the same default constant."""

from reroll.engines.arguments import c_uint64, cut
from reroll.engines.calls.bare import BareCalls
from reroll.engines.cores.pcg32 import MULTIPLIER, PCG32
from reroll.engines.seedings.pcg import PCGSeeding

DEFAULT = 1442695040888963407  # In C this selects a stream, with the increment 2 * DEFAULT + 1. C++ adds it as it is.

_INVERSE = pow(MULTIPLIER, -1, 2**64)


class _Calls(BareCalls):
    dice_formulas = ("boundedrand({n}) + 1", "int(random() * {n}) + 1")

    def boundedrand(self, bound: int) -> int:
        """This is pcg32_boundedrand_r in C, and `rng(bound)` in C++."""
        bound = cut(bound)
        if not 0 < bound < 2**32:
            raise ValueError("the bound must be from 1 to 2**32 - 1")
        r = self.draw()
        while r < 2**32 % bound:
            r = self.draw()
        return r % bound


class PCG32InC(_Calls, PCGSeeding):
    name = "pcg32"
    title = "PCG32 in C, after pcg32_srandom_r(seed, 1442695040888963407)"
    evidence = "the author's library: pcg-cpp 0.98.1"
    popularity = 0.5
    seeding_cost = 1


class PCG32InCpp(_Calls, PCG32):
    name = "pcg32-cpp"
    title = "PCG32 in C++, as pcg32(seed), whose increment is 1442695040888963407"
    evidence = "the author's library: pcg-cpp 0.98.1"
    popularity = 0.4
    has_more_seeds = True
    seeding_cost = 1

    def seed(self, n: int) -> None:
        self.state = ((c_uint64(n) + DEFAULT) * MULTIPLIER + DEFAULT) % 2**64

    def draw(self) -> int:
        # This is the step of `cores.pcg32`, with the other increment.
        old = self.state
        self.state = (old * MULTIPLIER + DEFAULT) % 2**64
        mixed, turn = (((old >> 18) ^ old) >> 27) & 0xFFFFFFFF, old >> 59
        return ((mixed >> turn) | (mixed << (-turn & 31))) & 0xFFFFFFFF

    def seed_behind(self) -> int | None:
        return ((self.state - DEFAULT) * _INVERSE - DEFAULT) % 2**64
