"""Congruential generators of over 64 bits, by lattice reduction in exact arithmetic.

`congruential` works in NumPy's words of 64 bits, so it cannot take these. Each scaled roll confines a state to an
interval, so the states form a lattice point in a box. In a reduced basis the box has few points with whole coordinates,
and this tries them all. That needs rolls of many bits.
"""

import math
from collections.abc import Iterator
from itertools import product

from reroll.crack import costs
from reroll.crack.solvers.congruential import output_shift
from reroll.crack.solvers.plan import Placed, Plan, Proposal
from reroll.crack.solvers.windows import windows
from reroll.crack.sweeps import Budget
from reroll.engines import Engine
from reroll.engines.analysis.structure import any_generator, congruential_step

MAX_LINES = 200  # the narrowest rolls are sought among this many of the first lines
MAX_DIMENSIONS = 48  # exact reduction, which is done while planning, grows slow with more
MAX_POINTS = 200_000  # each is replayed in plain Python, which takes some seconds for all


def plan(engine: type[Engine], lines: list[Placed]) -> Plan | None:
    """The plan for these lines, or None unless a draw is the top bits of a wide state, and the box has few points.

    The unknown x is the state that gave the narrowest roll. Each other state is `multiplier * x + increment`, so each
    roll confines one multiple of x to an interval, which is one side of the box.
    """
    step = congruential_step(engine)
    if step is None or step.bits <= 64:
        return None
    shift = output_shift(engine)
    if shift != step.bits - engine.draw_bits:
        return None
    found = [window for line in lines[:MAX_LINES] for window in windows(line)]
    # Only an interval on a draw's top bits is an interval on the whole state.
    scaled_rolls = [window for window in found if window.top == engine.draw_bits and not window.modulus]
    chosen = sorted(scaled_rolls, key=lambda window: window.width)[:MAX_DIMENSIONS]
    if len(chosen) < 2:
        return None
    modulus = 2**step.bits
    position_of_x = chosen[0].position
    jumps = [step.power(window.position - position_of_x) for window in chosen]
    starts = [(window.start << shift) - jump.increment for window, jump in zip(chosen, jumps, strict=True)]
    widths = [window.width << shift for window in chosen]
    scales = [max(widths) // width for width in widths]  # they make the box about a cube
    # The lattice: the multiples of x, plus any multiple of the modulus in each further coordinate. The first multiplier
    # is 1, so a point's first coordinate is x * scales[0].
    rows = [[jump.multiplier * scale for jump, scale in zip(jumps, scales, strict=True)]]
    rows += [[modulus * scale if i == j else 0 for j in range(len(scales))] for i, scale in enumerate(scales) if i]
    box = [(start * scale, (start + width) * scale) for start, width, scale in zip(starts, widths, scales, strict=True)]
    first_column, ranges = _coordinate_ranges(rows, box)
    points = math.prod(max(each.stop - each.start, 0) for each in ranges)  # `len` would overflow
    if points > MAX_POINTS:
        return None

    def propose(budget: Budget) -> Iterator[Proposal]:
        if not points:  # `product` would still list the other ranges, which may be huge
            return
        back_to_start = step.power(-position_of_x - 1)
        for multiples in product(*ranges):
            x = sum(count * entry for count, entry in zip(multiples, first_column, strict=True)) // scales[0]
            yield Proposal(any_generator(engine, back_to_start.apply(x % modulus)))

    cost = costs.WIDE_LATTICE_SETUP + points * (costs.A_REPLAY + costs.A_WIDE_COORDINATE * len(rows))
    return Plan("lattice reduction", cost, propose)


def _coordinate_ranges(rows: list[list[int]], box: list[tuple[int, int]]) -> tuple[list[int], list[range]]:
    """Reduce the basis. Return each vector's first coordinate, and the multiples of it that the box can hold.

    A point's multiples are the point times the basis's inverse. Each is a sum with one term for each side of the box,
    so its extremes come from taking each term at its lower end, and at its higher end.
    """
    from flint import fmpq, fmpz_mat

    basis = fmpz_mat(rows).lll()
    inverse, ranges = basis.inv(), []
    for column in range(len(rows)):
        ends = [sorted(end * inverse[axis, column] for end in side) for axis, side in enumerate(box)]
        lowest, highest = sum((low for low, _ in ends), fmpq()), sum((high for _, high in ends), fmpq())
        ranges.append(range(int(lowest.ceil()), int(highest.floor()) + 1))
    return [int(basis[row, 0]) for row in range(len(rows))], ranges
