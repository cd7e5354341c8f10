"""What rolls say against a wrong state that shares its low bits with the true one.

The low bits of a congruential generator's state never depend on the higher ones. So such a state gives the true result
of every `rand() % 8`, and the right third of the 24 results of every `nextInt(24)`. One state in 2**width shares that
many bits, which for a long file is far likelier than a fit by plain chance.

A *level* is a number of low bits of each draw. It *settles* the part of a line's evidence that those bits decide. For
`draw % 24`, level 3 settles 3 of the line's 4.6 bits, since 24 is 8 * 3.
"""

import math
import random
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.simplify import constant_of, is_power_of_two
from reroll.compiler.passes.widths import input_bits_read
from reroll.crack.evidence import bits_of, tests_of_order
from reroll.crack.solvers.congruential import output_shift
from reroll.engines import Engine
from reroll.engines.analysis.structure import affine_step
from reroll.engines.taped import taped
from reroll.rolls import Roll
from reroll.rolls.results import Allowed
from reroll.rolls.symbolic import CallAnalysis

GROUPS, GROUP_SIZE = 100, 40  # of sampled results; those of a group come from draws with the same low bits
MAX_SAMPLED_BITS = 7  # of evidence; a rarer result hardly turns up twice in a group


class Remainder(NamedTuple):
    """A remainder by an even modulus, which keeps its number's lowest `bits` bits.

    The draws' lowest `level` bits decide those.
    """

    modulus: int
    level: int

    @property
    def bits(self) -> int:
        return (self.modulus & -self.modulus).bit_length() - 1  # how many times 2 divides the modulus

    def settled_by(self, level: int) -> int:
        """How many of its `bits` are decided by `level` low bits of the draws. Each bit too few loses one of them."""
        return max(self.bits - max(self.level - level, 0), 0)


def hidden_low_bits(engine: type[Engine]) -> int | None:
    """How many bits of the state lie below a draw's, or None if the low bits of its draws depend on all of it."""
    return output_shift(engine) if affine_step(engine) else None


def remainders_in(tests: Iterable[Node], engine: type[Engine]) -> list[Remainder]:
    """The remainders by even numbers in these tests, counting masks, whose low bits need only a part of each draw."""
    found = []
    for node in reachable(list(tests)):
        modulus = abs(constant_of(node, Op.MOD) or 0)
        if (mask := constant_of(node, Op.AND)) and mask > 0 and is_power_of_two(mask + 1):
            modulus = mask + 1
        if node.kind == "int" and modulus and modulus % 2 == 0:
            power_of_two = modulus & -modulus
            level = input_bits_read(Graph().op(Op.AND, node.args[0], power_of_two - 1))
            if 0 < level < engine.draw_bits:
                found.append(Remainder(modulus, level))
    return found


def levels_of(rolls: Iterable[Roll]) -> set[int]:
    """The numbers of low bits of the draws that settle a part of some result."""
    levels = set()
    for reading, allowed in {(roll.reading, roll.allowed) for roll in rolls if roll.allowed}:
        levels |= {each.level for each in _remainders(reading, allowed)}
        levels |= {reading.bits_read} - {reading.engine.draw_bits}
    return levels


def bits_beyond(roll: Roll, level: int) -> float:
    """A line's evidence against a state whose draws have the true values in their lowest `level` bits.

    That is its whole evidence, less what those bits settle. For `draw % 24` at level 3 it is 4.6 - 3. Where a formula
    has several remainders, as a sum of dice does, taking off all their bits leaves too little, so a common result is
    sampled.
    """
    if roll.allowed is None or roll.reading.bits_read <= level:
        return 0.0
    bits, remainders = bits_of(roll), _remainders(roll.reading, roll.allowed)
    least = max(bits - sum(each.settled_by(level) for each in remainders), 0)  # a lower bound
    is_one_remainder = len(remainders) == 1 and round(2**bits) == remainders[0].modulus  # then the bound is exact
    if least == bits or is_one_remainder or bits > MAX_SAMPLED_BITS:
        return least
    return min(max(least, _sampled_bits(roll.reading, roll.allowed, level)), bits)


def settled_in(tests: list[Node], engine: type[Engine]) -> dict[int, float]:
    """For each level: about how many bits of a model's evidence it settles.

    A range of results is about as likely whatever the low bits are, so only tests for one value count. The low bits of
    a sum of remainders follow from theirs. Many tests may hold one remainder, which settles its bits only once.
    """
    equalities = [test for test in tests if test.op == Op.WITHIN and test.detail[0] == test.detail[1]]
    groups = list(filter(None, (remainders_in([test], engine) for test in equalities)))
    distinct = remainders_in(equalities, engine)

    def settled(level: int) -> int:
        by_test = sum(max(each.settled_by(level) for each in group) for group in groups)
        return min(by_test, sum(each.settled_by(level) for each in distinct))

    return {level: settled(level) for level in {each.level for each in distinct}}


@lru_cache(maxsize=2**17)
def _remainders(reading: CallAnalysis, allowed: Allowed) -> list[Remainder]:
    if orders := [value for value in allowed.values if isinstance(value, tuple)]:
        return remainders_in(tests_of_order(reading, orders[0]), reading.engine)
    return remainders_in(filter(None, [reading.condition(allowed)]), reading.engine)


@lru_cache(maxsize=4096)
def _sampled_bits(reading: CallAnalysis, allowed: Allowed, level: int) -> float:
    """Measure `bits_beyond`: how often a result of a group is allowed, given that another of that group is."""
    counts = [sum(bool(allowed.admits(value)) for value in group) for group in _groups(reading, level)]
    pairs = sum(count * (count - 1) for count in counts)  # of two allowed results
    tries = sum(counts) * (GROUP_SIZE - 1)  # pairs whose first is allowed
    return -math.log2((pairs + GROUP_SIZE) / (tries + GROUP_SIZE))  # with few tries, this errs towards no evidence


@lru_cache(maxsize=64)
def _groups(reading: CallAnalysis, level: int) -> list[list[object]]:
    """Sample the call's results, in groups whose draws share their lowest `level` bits."""
    source, lows = random.Random(0), dict[int, int]()

    def draw(position: int) -> int:
        whole = source.getrandbits(reading.engine.draw_bits)
        low = lows.setdefault(position, whole % 2**level)
        return (whole >> level << level) | low

    groups = []
    for _ in range(GROUPS):
        lows.clear()
        groups.append([reading.term.value(taped(reading.engine)(draw)) for _ in range(GROUP_SIZE)])
    return groups
