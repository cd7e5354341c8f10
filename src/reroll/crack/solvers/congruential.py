"""Linear congruential generators modulo a power of two, by lattice reduction.

A scaled roll confines the state to an interval. A remainder does too, once the state's low bits are
known: the quotient is then the small one of the numbers. So those bits are guessed, and each guess is a box.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from reroll.algebra.affine import Affine
from reroll.compiler_hints import cached_constant
from reroll.crack.solvers.plan import REPLAY_SECONDS, Placed, Plan, Proposal, Window, windows
from reroll.crack.sweeps import Budget
from reroll.engines import Engine
from reroll.engines.analysis.structure import affine_step, any_generator, sample_states, stepper
from reroll.engines.state import word_bits
from reroll.rolls import Rolls

MAX_GUESSED_BITS = 23
SPARE_BITS = 26  # of evidence in the box, beyond the unknown bits
MAX_SECONDS = 60.0


class Interval(NamedTuple):
    """(multiplier * x - start) mod 2**bits < width, with a start for each guess."""

    multiplier: int
    starts: Any
    width: int


def plan(engine: type[Engine], lines: list[Placed], rolls: Rolls) -> Plan | None:
    """`lines` are those of `rolls` to solve from. The others may read bits of the state that these do not show."""
    step = affine_step(engine)
    if step is None:
        return None
    found = [window for line in lines[:400] for window in windows(line)]
    shift = output_shift(engine)
    if shift is None:
        return _plan_scrambled(engine, step, found)
    if not found:
        return None
    found = [window._replace(low=window.low + shift, top=window.top + shift) for window in found]
    bits, visible = max(window.top for window in found), shift + engine.draw_bits
    is_whole = bits == visible or all(roll.reading.bits_read + shift <= bits for roll in rolls.rolls())
    if not is_whole and visible - bits > 12:
        return None
    guessed, guesses = _guess_low_bits(step, found, bits)
    intervals = _intervals(step, found, bits, guessed, guesses)
    solvers: tuple[_Boxes | _Bitsets | None, ...] = (
        _Boxes.make(bits - guessed, intervals, len(guesses)),
        _Bitsets.make(bits - guessed, intervals, len(guesses)),
    )
    solver = min((each for each in solvers if each), key=lambda each: each.cost, default=None)
    if len(guesses) and solver is None:
        return None
    caveat = low_bits_caveat(bits) if bits < visible and is_whole else ""

    def propose(budget: Budget) -> Iterator[Proposal]:
        for guess, high in solver.solve(budget) if solver else ():
            for upper in range(1 if is_whole else 1 << (visible - bits)):
                yield Proposal(
                    any_generator(engine, (upper << bits) | (high << guessed) | int(guesses[guess])), caveat=caveat
                )

    method = "bitsets of states" if isinstance(solver, _Bitsets) else "lattice reduction"
    return Plan(method, solver.cost if solver else 0.1, propose)


def low_bits_caveat(bits: int) -> str:
    return f"These calls show only the low {bits} bits of the state."


@cached_constant
def output_shift(engine: type[Engine]) -> int | None:
    """The shift s for which a draw is the new state's bits from s upwards."""
    samples = list(map(stepper(engine), sample_states(engine, 24)))
    mask = (1 << engine.draw_bits) - 1
    shifts = range(sum(word_bits(engine)))
    return next((shift for shift in shifts if all(((new >> shift) & mask) == draw for new, draw in samples)), None)


def _guess_low_bits(step: Affine, found: list[Window], bits: int) -> tuple[int, Any]:
    """How many low bits the remainders need, and the values of them that the rolls allow."""
    import numpy as np

    remainders = [window for window in found if window.modulus and window.top == bits]
    needs = [
        window.low + (window.modulus & -window.modulus).bit_length() - 1 for window in remainders if window.modulus
    ]
    guessed = min(max(needs, default=0), MAX_GUESSED_BITS, bits - 1)
    guesses = np.arange(1 << guessed, dtype=np.uint64)
    for window in found:
        if window.modulus:  # an even one leaves the lowest bits as they are
            known = min((window.modulus & -window.modulus).bit_length() - 1, guessed - window.low, window.bits)
            window = window._replace(top=window.low + known) if known > 0 else window._replace(top=guessed + 1)
        if window.top <= guessed:
            values = _apply(step.power(window.position + 1), guesses) >> np.uint64(window.low)
            mask = (1 << window.bits) - 1
            guesses = guesses[((values - np.uint64(window.lo % 2**64)) & np.uint64(mask)) <= window.hi - window.lo]
    return guessed, guesses


def _apply(step: Affine, values: Any) -> Any:
    import numpy as np

    return values * np.uint64(step.multiplier) + np.uint64(step.increment)


def _intervals(step: Affine, found: list[Window], bits: int, guessed: int, guesses: Any) -> list[Any]:
    """For each window: its share of all values, whether it may come first, and a way to make its `Interval`."""
    import numpy as np

    size = 1 << (bits - guessed)

    def make(window: Window, odd: int) -> Interval:
        jump = step.power(window.position + 1)
        moved = _apply(jump, guesses)  # the state is this, plus multiplier * x above the guessed bits
        carried = moved >> np.uint64(guessed)
        if window.modulus is None:
            lo, hi = (window.lo << window.low) >> guessed, (((window.hi + 1) << window.low) - 1) >> guessed
            scale = 1 << (bits - window.top)
            # The values are multiples of the scale. Pruning leaves out a box's corners, so they are kept off its edge.
            starts = (np.uint64(lo % 2**64) - carried) * np.uint64(scale) - np.uint64(scale // 2)
            return Interval(jump.multiplier * scale, starts, (hi - lo + 1) * scale)
        between = 1 << (guessed - window.low)
        below = (moved >> np.uint64(window.low)) % np.uint64(between)
        rests = np.array([(window.lo - value) * pow(between, -1, odd) % odd for value in range(min(between, odd))])
        starts = (rests.astype(np.uint64)[below % np.uint64(odd)] - carried) * np.uint64(pow(odd, -1, size))
        return Interval(jump.multiplier * pow(odd, -1, size), starts, size // odd + 1)

    listed = []
    for window in found:
        odd = window.modulus // (window.modulus & -window.modulus) if window.modulus else 1
        if window.modulus is None and window.top > guessed:
            share = (window.hi - window.lo + 1) / (1 << window.bits) + 2.0 ** (guessed - window.top)
            listed.append((share, window.top == bits, partial(make, window, 1)))
        elif odd > 1 and window.top == bits and window.low <= guessed:
            listed.append((max(1 / odd, 1 / size), True, partial(make, window, odd)))
    return listed


class _Boxes(NamedTuple):
    boxes: Any
    starts: Any
    cost: float

    @staticmethod
    def make(bits: int, intervals: list[Any], count: int) -> "_Boxes | None":
        import numpy as np

        from reroll.algebra.lattice import MAX_DIMENSIONS, Boxes

        intervals = sorted(intervals, key=lambda each: each[0])
        first = next((each for each in intervals if each[1]), None)
        if first is None or not count:
            return None
        chosen: list[Interval] = []
        evidence = 0.0
        for share, _, make in [first, *(each for each in intervals if each is not first and each[0] < 0.8)]:
            if evidence < bits + math.log2(count) + SPARE_BITS and len(chosen) < MAX_DIMENSIONS:
                chosen.append(make())
                evidence -= math.log2(share)
        boxes = Boxes(bits, [each.multiplier for each in chosen], [each.width for each in chosen], is_pruned=True)
        starts = np.column_stack([each.starts for each in chosen])
        cost = 0.15 + boxes.work(starts).seconds + REPLAY_SECONDS * count * 2.0 ** min(bits - evidence, 99)
        return _Boxes(boxes, starts, cost) if cost < MAX_SECONDS else None

    def solve(self, budget: Budget) -> Iterator[tuple[int, int]]:
        for first in range(0, len(self.starts), 8192):
            budget.check(first, len(self.starts))
            for boxes, xs in self.boxes.solve(self.starts[first : first + 8192]):
                yield from zip((first + boxes).tolist(), xs.tolist(), strict=True)


class _Bitsets(NamedTuple):
    bits: int
    intervals: list[Interval]
    cost: float

    @staticmethod
    def make(bits: int, intervals: list[Any], count: int) -> "_Bitsets | None":
        from reroll.algebra import bitsets

        usable = sorted((each for each in intervals if each[0] < 0.8), key=lambda each: (not each[1], each[0]))[:80]
        if count != 1 or not 20 < bits <= 32 or len(usable) < 2 or not usable[0][1]:
            return None
        chosen = [make() for _, _, make in usable]
        replays = 2.0**bits * math.prod(share for share, _, _ in usable)
        cost = bitsets.seconds([each.width for each in chosen]) + 0.05 + REPLAY_SECONDS * replays
        return _Bitsets(bits, chosen, cost) if cost < MAX_SECONDS else None

    def solve(self, budget: Budget) -> Iterator[tuple[int, int]]:
        from reroll.algebra import bitsets

        multipliers, starts, widths = zip(*self.intervals, strict=True)
        return ((0, x) for x in bitsets.solve(self.bits, multipliers, [int(each[0]) for each in starts], widths))


def _plan_scrambled(engine: type[Engine], step: Affine, found: list[Window]) -> Plan | None:
    """A plan for a scrambled output. Two whole draws each leave a few intervals of states, and each pair is a box."""
    import numpy as np

    whole = [
        window for window in found if window.bits == engine.draw_bits and window.lo == window.hi and not window.modulus
    ]
    options = [engine.states_giving(window.lo % (1 << window.bits)) for window in whole[:2]]
    if len(options) < 2 or not all(options):
        return None
    intervals = []
    for side, window in enumerate(whole[:2]):
        jump, pairs = step.power(window.position), product(*options)
        starts = np.array([(pair[side].start - jump.increment) % 2**64 for pair in pairs], dtype=np.uint64)
        interval = Interval(jump.multiplier, starts, max(map(len, options[side])))
        intervals.append((interval.width / 2**step.bits, True, lambda interval=interval: interval))
    solver = _Boxes.make(step.bits, intervals, len(starts))

    def propose(budget: Budget) -> Iterator[Proposal]:
        return (Proposal(any_generator(engine, x)) for _, x in solver.solve(budget)) if solver else iter(())

    return solver and Plan("guessing the rotations, then lattice reduction", solver.cost, propose)
