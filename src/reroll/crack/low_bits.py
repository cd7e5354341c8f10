"""Rolls that read only the low bits of a congruential generator, as `rand() % 8` does.

The low bits of its state never depend on the higher ones. So however many such rolls there are, they tell those bits
and nothing more.
"""

from typing import NamedTuple

from reroll.crack.evidence import bits_of
from reroll.crack.solvers.congruential import low_bits_caveat, output_shift
from reroll.engines.analysis.structure import affine_step
from reroll.rolls import Rolls


class LowBits(NamedTuple):
    width: int  # in the state
    other_evidence: float  # of the rolls that read higher bits too

    @property
    def evidence(self) -> float:
        """The most that all the rolls can have against another state of the same engine."""
        return self.width + self.other_evidence

    @property
    def caveat(self) -> str:
        return low_bits_caveat(self.width)


def low_bit_levels(rolls: Rolls) -> list[LowBits]:
    """One for each number of low bits that some of the rolls keep to, the fewest first."""
    engine, seen = rolls.engine, [roll for roll in rolls.rolls() if roll.allowed]
    if affine_step(engine) is None or (shift := output_shift(engine)) is None:
        return []
    levels = sorted({roll.reading.bits_read for roll in seen} - {engine.draw_bits})
    return [
        LowBits(level + shift, sum(bits_of(roll) for roll in seen if roll.reading.bits_read > level))
        for level in levels
    ]
