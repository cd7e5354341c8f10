"""Congruential generators of over 64 bits, by lattice reduction in exact arithmetic.

Each scaled roll confines a state to an interval, so the states form a lattice point in a box. In a reduced basis the
box has few points with whole coordinates, and this tries them all.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

from reroll.crack.solvers.congruential import output_shift
from reroll.crack.solvers.plan import REPLAY_SECONDS, Placed, Plan, Proposal, windows
from reroll.crack.sweeps import Budget
from reroll.engines import Engine
from reroll.engines.analysis.structure import any_generator, congruential_step

MAX_DIMENSIONS, MAX_POINTS = 48, 200_000


def plan(engine: type[Engine], lines: list[Placed]) -> Plan | None:
    step = congruential_step(engine)
    if step is None or step.bits <= 64 or (shift := output_shift(engine)) != step.bits - engine.draw_bits:
        return None
    found = [
        each for line in lines[:200] for each in windows(line) if each.top == engine.draw_bits and not each.modulus
    ]
    chosen = sorted(found, key=lambda each: (each.hi - each.lo + 1) << each.low)[:MAX_DIMENSIONS]
    if len(chosen) < 2:
        return None
    modulus, first = 2**step.bits, chosen[0].position
    jumps = [step.power(window.position - first) for window in chosen]  # from the state that gave the first of them
    starts = [(each.lo << (each.low + shift)) - jump.increment for each, jump in zip(chosen, jumps, strict=True)]
    widths = [(each.hi - each.lo + 1) << (each.low + shift) for each in chosen]
    scales = [max(widths) // width for width in widths]
    rows = [[jump.multiplier * scale for jump, scale in zip(jumps, scales, strict=True)]]
    rows += [[modulus * scale if i == j else 0 for j in range(len(scales))] for i, scale in enumerate(scales) if i]
    box = [(start * scale, (start + width) * scale) for start, width, scale in zip(starts, widths, scales, strict=True)]
    basis, ranges = _coordinate_ranges(rows, box)
    points = math.prod(max(each.stop - each.start, 0) for each in ranges)
    if points > MAX_POINTS:
        return None

    def propose(budget: Budget) -> Iterator[Proposal]:
        back = step.power(-first - 1)
        for coordinates in product(*ranges) if points else ():
            state = sum(count * int(basis[row, 0]) for row, count in enumerate(coordinates)) // scales[0]
            yield Proposal(any_generator(engine, back.apply(state % modulus)))

    return Plan("lattice reduction", 0.3 + points * (REPLAY_SECONDS + 1e-6 * len(rows)), propose)


def _coordinate_ranges(rows: list[list[int]], box: list[tuple[int, int]]) -> tuple[Any, list[range]]:
    """A reduced basis, and for each of its vectors the multiples that a point in the box can have."""
    from flint import fmpq, fmpz_mat

    basis = fmpz_mat(rows).lll()
    inverse, ranges = basis.inv(), []
    for column in range(len(rows)):
        ends = [sorted(end * inverse[axis, column] for end in side) for axis, side in enumerate(box)]
        lowest, highest = sum((low for low, _ in ends), fmpq()), sum((high for _, high in ends), fmpq())
        ranges.append(range(int(lowest.ceil()), int(highest.floor()) + 1))
    return basis, ranges
