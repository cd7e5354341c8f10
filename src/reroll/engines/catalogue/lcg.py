"""Linear congruential generators that are named by their constants, as in lcg-1664525-1013904223-4294967296."""

import re
from typing import Annotated, ClassVar

from reroll.compiler_hints import cached_constant
from reroll.engines.arguments import whole
from reroll.engines.base import Engine
from reroll.engines.state import Words
from reroll.errors import RerollError

NAME = re.compile(r"lcg-(\d{1,20})-(\d{1,20})-(\d{1,20})")


class WholeState(Engine):
    """A generator that is named by its constants. Its draw is its whole state."""

    evidence = "your own constants"
    seeding_calls = ("seed", "srand")
    popularity = 0.5
    dice_formulas = ("draw() % {n} + 1",)
    modulus: ClassVar[int]

    s: Annotated[int, Words(64)]

    def seed(self, n: int) -> None:
        self.s = whole(n) % self.modulus

    def srand(self, seed: int) -> None:
        self.seed(seed)

    def rand(self) -> int:
        return self.draw()

    def next(self) -> int:
        return self.draw()


class LCG(WholeState):
    """The step. `lcg` makes a subclass that has the constants."""

    multiplier: ClassVar[int]
    increment: ClassVar[int]

    def draw(self) -> int:
        self.s = (self.s * self.multiplier + self.increment) % self.modulus
        return self.s


@cached_constant
def lcg(multiplier: int, increment: int, modulus: int) -> type[Engine]:
    """Return the engine whose state x becomes (multiplier * x + increment) % modulus."""
    if not (2 <= modulus <= 2**64 and multiplier < modulus and increment < modulus):
        raise RerollError("In lcg-A-C-M, the modulus M must be from 2 to 2^64, and above A and C.")
    bits = (modulus - 1).bit_length()
    members = {
        "__module__": __name__,
        "__annotations__": {"s": Annotated[int, Words(bits)]},
        "name": f"lcg-{multiplier}-{increment}-{modulus}",
        "title": f"x becomes ({multiplier} * x + {increment}) mod {modulus}",
        "evidence": WholeState.evidence,
        "multiplier": multiplier,
        "increment": increment,
        "modulus": modulus,
        "draw_bits": bits,
        "draw_max": modulus - 1,
        "seeds": range(min(modulus, 2**32)),
        "has_more_seeds": modulus > 2**32,
    }
    return type("LCG", (LCG,), members)
