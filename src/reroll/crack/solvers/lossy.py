"""Congruential generators whose multiplier shares a factor with their modulus, from a whole first draw.

Such a step cannot be undone, since several states lead to each. They all have the same future, so one of them will do.
"""

import math
from collections.abc import Iterator

from reroll.crack import costs
from reroll.crack.solvers.plan import Placed, Plan, Proposal
from reroll.crack.solvers.windows import whole_draws
from reroll.crack.sweeps import Budget
from reroll.engines import Engine
from reroll.engines.analysis.structure import any_generator
from reroll.engines.catalogue.lcg import LCG


def plan(engine: type[Engine], lines: list[Placed]) -> Plan | None:
    if not issubclass(engine, LCG) or (shared := math.gcd(engine.multiplier, engine.modulus)) == 1:
        return None
    if (first := whole_draws(engine, lines[:1]).get(0)) is None:
        return None
    # Solve multiplier * state = product modulo the modulus, with the shared factor divided out of all three.
    product = first - engine.increment
    multiplier, modulus = engine.multiplier // shared, engine.modulus // shared

    def propose(budget: Budget) -> Iterator[Proposal]:
        if product % shared == 0:
            yield Proposal(any_generator(engine, product // shared * pow(multiplier, -1, modulus) % modulus))

    return Plan("reading the state off the draws", costs.READING_OFF, propose)
