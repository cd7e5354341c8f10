"""Finding a step that nobody has named, from a run of whole states."""

import math
from itertools import pairwise
from typing import NamedTuple

from reroll.algebra.gf2 import Contradiction, System
from reroll.crack.significance import UNIQUE_CHANCE
from reroll.engines import Engine
from reroll.engines.catalogue.lcg import lcg
from reroll.engines.catalogue.linear import linear

LEAST_FOR_AN_LCG = 6  # states, which give three multiples of the modulus
ENOUGH_FOR_AN_LCG = 12  # with fewer, the common divisor may be too large a multiple of the modulus
MAX_COFACTOR = 10_000  # by which that common divisor may be a multiple of the modulus
MAX_TRIED_FREEDOM = 4  # if at most this many bits of a matrix's row are open, every choice is tried for the plainest
MAX_LCGS = 10  # at most this many are offered; more fit only where the states are too few to tell
MAX_MULTIPLIERS = 100  # among this many multipliers that fit alike, one that can be undone is sought


def congruential(states: list[int]) -> list[type[Engine]]:
    """The linear congruential generators that give these states, the smallest modulus first.

    With d for the differences between states, the modulus divides each d[n + 2] * d[n] - d[n + 1]**2.
    """
    if len(states) < LEAST_FOR_AN_LCG:
        return []
    d = [b - a for a, b in pairwise(states)]
    multiple = math.gcd(*(d[n + 2] * d[n] - d[n + 1] ** 2 for n in range(len(d) - 2)))
    moduli = [multiple // k for k in range(MAX_COFACTOR, 0, -1) if multiple % k == 0]
    fitting = (_with_modulus(states, d, modulus) for modulus in moduli if max(*states, 1) < modulus <= 2**64)
    return list(filter(None, fitting))[:MAX_LCGS]


def _with_modulus(states: list[int], differences: list[int], modulus: int) -> type[Engine] | None:
    """The generator with this modulus that gives the states, if there is one."""
    # Each difference is the last times the multiplier. A factor that they all share leaves it open, and harmlessly so.
    before, after = min(pairwise(differences), key=lambda pair: math.gcd(pair[0], modulus))
    shared = math.gcd(before, modulus)
    multiplier = after // shared * pow(before // shared, -1, modulus // shared) % (modulus // shared)
    # Of those that are left open, one whose step can be undone is likelier.
    alike = range(multiplier, modulus, modulus // shared)[:MAX_MULTIPLIERS]
    multiplier = next((each for each in alike if math.gcd(each, modulus) == 1), multiplier)
    increment = (states[1] - multiplier * states[0]) % modulus
    if all((a * multiplier + increment) % modulus == b for a, b in pairwise(states)):
        return lcg(multiplier, increment, modulus)
    return None


class LinearFit(NamedTuple):
    engine: type[Engine]
    evidence_bits: int


def linear_over_bits(states: list[int]) -> LinearFit | None:
    """A step that is linear over GF(2), if one gives these states and some of them put it to a test.

    Any states that are independent fit one. Once a state is a sum of earlier ones, all later ones are too. So the
    future is settled, even where the matrix is not, and each further state is a test. Only the bits that the step
    computes count as evidence: a shift register with any feedback at all would get the copied ones right.
    """
    bits = max(states, default=0).bit_length()
    if bits < 2:
        return None
    rows = []  # for each bit of the next state: its constant term at bit 0, and then the bits that it is the sum of
    for bit in range(bits):
        system = System(2 ** (bits + 1) - 1, checks_each=True)  # the lowest unknown is the constant term
        try:
            for before, after in pairwise(states):
                terms = (before << 1) | 1
                system.add((terms << 1) | ((after >> bit) & 1), 0)
        except Contradiction:
            return None
        rows.append(_plainest(system))
    tests = len(set(states[:-1])) - len(system.labels)  # the states that were sums of earlier ones
    if not tests:
        return None
    # Transpose the rows. Their bit 0 gives the constant term, and each later bit gives one column of the matrix.
    constant, *columns = (sum(((row >> at) & 1) << bit for bit, row in enumerate(rows)) for at in range(bits + 1))
    computed = sum((row >> 1).bit_count() > 1 for row in rows)
    return LinearFit(linear(tuple(columns), constant), tests * max(computed, 1))


def enough_for_linear(bits: int, computed_bits: int) -> int:
    """How many states fix a linear step of this width, and then test it enough.

    Each test gives as much evidence as the step computes bits. An xorshift computes all, and a shift register only one.
    """
    unknowns = bits + 1  # with the constant term
    evidence = math.ceil(-math.log2(UNIQUE_CHANCE)) + 1  # with one bit for the choice among the steps
    return unknowns + math.ceil(evidence / computed_bits) + 1  # the first state gives no equation


def _plainest(system: System) -> int:
    """Of the rows that fit, one with few terms, as a game's own is likely to have."""
    if system.freedom > MAX_TRIED_FREEDOM:
        return system.solution()
    return min(system.solutions(), key=int.bit_count)
