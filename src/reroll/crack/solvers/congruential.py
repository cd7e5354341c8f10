"""Linear congruential generators modulo a power of two, by lattice reduction.

A scaled roll confines a state to an interval. A remainder does too, once the state's low bits are known, so those are
guessed. `algebra.congruences` turns each such fact into a side of a box, with one box for each guess. The states in the
boxes are listed by a pruned lattice enumeration or, for wide sides and few bits, by bitsets: whichever is cheaper.

The unknown is the state before the first draw, so the draw at `position` comes from that state after position + 1
steps. A `Window` says what a roll shows of one draw. For `(draw >> 16) % 6` on a state of 48 bits, the unknown has
these parts:

    bit 0 .. 16     guessed     those below the window, and one more because 6 is even
    bit 17 .. 47    high        found in a box, for each guess
    above           unshown     none here; if no window reaches the top, those bits do not affect these lines
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from reroll.algebra.affine import Affine
from reroll.algebra.congruences import USEFUL_SHARE, Side, Unknown
from reroll.compiler_hints import cached_constant
from reroll.crack import costs
from reroll.crack.solvers.plan import Placed, Plan, Proposal
from reroll.crack.solvers.windows import Window, windows
from reroll.crack.sweeps import Budget
from reroll.engines import Engine
from reroll.engines.analysis.structure import affine_step, any_generator, sample_states, stepper
from reroll.engines.state import word_bits
from reroll.rolls import Rolls

if TYPE_CHECKING:
    from reroll.algebra.arrays import Words
    from reroll.algebra.lattice import Boxes

MAX_LINES = 400  # only the first lines are looked at; far fewer become sides, and replay checks the rest
MAX_GUESSED_BITS = 23  # an array of all the guesses then takes 64 MB
MAX_UNSHOWN_BITS = 12  # state bits above those that the lines show; if other lines read them, each value is replayed
SPARE_BITS = 26  # a box gets this much more evidence than there are unknown bits, so it all but never has a false state
MAX_SECONDS = 60.0  # as estimated, which is half of a crack's default time
BOXES_AT_ONCE = 8192  # between two looks at the clock
BITSET_BITS = range(21, 33)  # bitsets work in 32 bits, and a lattice is quick for 20 or fewer
MAX_BITSET_SIDES = 80  # this many coin tosses leave no false state of 32 bits
PROBES = 24  # random states for `output_shift`; a wrong shift all but never fits them all


def plan(engine: type[Engine], lines: list[Placed], rolls: Rolls) -> Plan | None:
    """The plan for these lines, or None if the step is not affine or they say too little.

    `lines` are those of `rolls` to solve from. The others may read bits of the state that these do not show.
    """
    step = affine_step(engine)
    if step is None:
        return None
    found = [window for line in lines[:MAX_LINES] for window in windows(line)]
    shift = output_shift(engine)
    if shift is None:
        return _plan_scrambled(engine, step, found)
    if not found:
        return None
    # From here on, a window is of the state's bits. Higher bits never affect lower ones, so only `bits` are sought.
    found = [window._replace(low=window.low + shift, top=window.top + shift) for window in found]
    bits = max(window.top for window in found)
    unshown_bits = shift + engine.draw_bits - bits
    # If some other roll reads the unshown bits, each value of them is proposed. Otherwise they are 0, with a caveat.
    needs_unshown = unshown_bits > 0 and any(roll.reading.bits_read + shift > bits for roll in rolls.rolls())
    if needs_unshown and unshown_bits > MAX_UNSHOWN_BITS:
        return None
    unknown = Unknown(bits, _bits_to_guess(found, bits))
    guesses = _possible_guesses(step, found, unknown.guessed)
    if not len(guesses):  # the low bits alone show that no state fits, so the plan proposes nothing
        return Plan("lattice reduction", costs.LOW_BITS_ONLY, lambda budget: iter(()))
    sides = [side for window in found if (side := _side(step, window, unknown))]
    high_bits = bits - unknown.guessed
    solvers = [_Lattice.make(high_bits, sides, guesses), _Bitsets.make(high_bits, sides, guesses)]
    solver = min((each for each in solvers if each), key=lambda each: each.cost, default=None)
    if solver is None:
        return None
    caveat = low_bits_caveat(bits) if unshown_bits > 0 and not needs_unshown else ""

    def propose(budget: Budget) -> Iterator[Proposal]:
        for guess, high in solver.solve(budget):
            shown = (high << unknown.guessed) | int(guesses[guess])
            for unshown in range(1 << unshown_bits if needs_unshown else 1):
                yield Proposal(any_generator(engine, (unshown << bits) | shown), caveat=caveat)

    return Plan("bitsets of states" if isinstance(solver, _Bitsets) else "lattice reduction", solver.cost, propose)


def low_bits_caveat(bits: int) -> str:
    return f"These calls show only the low {bits} bits of the state."


@cached_constant
def output_shift(engine: type[Engine]) -> int | None:
    """The shift s for which a draw is the new state's bits from s upwards, or None if the draw is scrambled."""
    samples = list(map(stepper(engine), sample_states(engine, PROBES)))
    mask = (1 << engine.draw_bits) - 1
    shifts = range(sum(word_bits(engine)))
    return next((shift for shift in shifts if all(((new >> shift) & mask) == draw for new, draw in samples)), None)


def _twos_in(modulus: int) -> int:
    """How many times 2 divides the modulus. A remainder by it keeps that many of a number's lowest bits."""
    return (modulus & -modulus).bit_length() - 1


def _bits_to_guess(found: list[Window], bits: int) -> int:
    """How many low bits the remainders need: those below their windows, and those that an even modulus keeps."""
    needs = [window.low + _twos_in(window.modulus) for window in found if window.modulus and window.top == bits]
    return min(max(needs, default=0), MAX_GUESSED_BITS, bits - 1)  # at least one bit is left for the lattice


def _possible_guesses(step: Affine, found: list[Window], guessed: int) -> "Words":
    """The values of the state's lowest `guessed` bits that no window contradicts."""
    import numpy as np

    guesses = np.arange(1 << guessed, dtype=np.uint64)
    for window in found:
        # How many of the window's lowest bits can be tested from a guess alone?
        if window.modulus:  # `% 12 == 7` fixes the lowest two, as far as they are among the guessed bits
            tested_bits = min(_twos_in(window.modulus), guessed - window.low, window.bits)
        else:  # an interval is about its highest bits, so all of them must be guessed
            tested_bits = window.bits if window.top <= guessed else 0
        if tested_bits > 0:
            jump = step.power(window.position + 1)
            values = (guesses * np.uint64(jump.multiplier) + np.uint64(jump.increment)) >> np.uint64(window.low)
            # The window may wrap round, so the test is on the distance above its low end.
            above_lo = (values - np.uint64(window.lo % 2**64)) & np.uint64((1 << tested_bits) - 1)
            guesses = guesses[above_lo <= window.hi - window.lo]
    return guesses


def _side(step: Affine, window: Window, unknown: Unknown) -> Side | None:
    """What the window says of the bits that are not guessed, if a lattice can use that."""
    state = step.power(window.position + 1)._replace(bits=window.top)
    if window.modulus is None:
        is_above_guess = window.top > unknown.guessed
        return unknown.interval(state, window.start, window.width) if is_above_guess else None
    # `_possible_guesses` has used the modulus's power of two. The odd part must meet `Unknown.remainder`'s conditions.
    odd = window.modulus >> _twos_in(window.modulus)
    if odd > 1 and window.top == unknown.bits and window.low <= unknown.guessed:
        return unknown.remainder(state, window.low, odd, window.lo)
    return None


class _Lattice(NamedTuple):
    """The search by lattice enumeration, with a row of `starts` for each guess."""

    boxes: "Boxes"
    starts: "Words"
    cost: float

    @staticmethod
    def make(bits: int, sides: list[Side], guesses: "Words") -> "_Lattice | None":
        """Take the narrowest sides until they are evidence enough. None if the search would take too long."""
        import numpy as np

        from reroll.algebra.lattice import MAX_DIMENSIONS, Boxes

        sides = sorted(sides, key=lambda side: side.share)
        first = next((side for side in sides if side.tells_unknown), None)
        if first is None:
            return None
        unknown_bits = bits + math.log2(len(guesses))
        chosen: list[Side] = []
        evidence = 0.0
        for side in [first, *(each for each in sides if each is not first and each.share < USEFUL_SHARE)]:
            if evidence < unknown_bits + SPARE_BITS and len(chosen) < MAX_DIMENSIONS:
                chosen.append(side)
                evidence -= math.log2(side.share)
        boxes = Boxes(bits, [side.multiplier for side in chosen], [side.width for side in chosen], is_pruned=True)
        starts = np.column_stack([side.starts(guesses) for side in chosen])
        false_states = 2.0 ** (unknown_bits - evidence)  # expected in the boxes by chance; each costs a replay
        cost = costs.LATTICE_SETUP + boxes.work(starts).seconds + costs.A_REPLAY * false_states
        return _Lattice(boxes, starts, cost) if cost < MAX_SECONDS else None

    def solve(self, budget: Budget) -> Iterator[tuple[int, int]]:
        """Yield the number of a guess, and a high part that goes with it."""
        for first in range(0, len(self.starts), BOXES_AT_ONCE):
            budget.check(first, len(self.starts))
            for boxes, highs in self.boxes.solve(self.starts[first : first + BOXES_AT_ONCE]):
                yield from zip((first + boxes).tolist(), highs.tolist(), strict=True)


class _Bitsets(NamedTuple):
    """The search by bitsets, which takes only one guess."""

    bits: int
    sides: list[Side]
    guesses: "Words"
    cost: float

    @staticmethod
    def make(bits: int, sides: list[Side], guesses: "Words") -> "_Bitsets | None":
        from reroll.algebra import bitsets

        useful = [side for side in sides if side.share < USEFUL_SHARE]
        # The first side must tell the unknown, so such sides come first. Within each kind, the narrowest do.
        chosen = sorted(useful, key=lambda side: (not side.tells_unknown, side.share))[:MAX_BITSET_SIDES]
        if len(guesses) != 1 or bits not in BITSET_BITS or len(chosen) < 2 or not chosen[0].tells_unknown:
            return None
        false_states = 2.0**bits * math.prod(side.share for side in chosen)
        cost = costs.BITSETS_SETUP + bitsets.seconds([side.width for side in chosen]) + costs.A_REPLAY * false_states
        return _Bitsets(bits, chosen, guesses, cost) if cost < MAX_SECONDS else None

    def solve(self, budget: Budget) -> Iterator[tuple[int, int]]:
        from reroll.algebra import bitsets

        multipliers, widths = [side.multiplier for side in self.sides], [side.width for side in self.sides]
        starts = [int(side.starts(self.guesses)[0]) for side in self.sides]
        return ((0, high) for high in bitsets.solve(self.bits, multipliers, starts, widths))


def _plan_scrambled(engine: type[Engine], step: Affine, found: list[Window]) -> Plan | None:
    """A plan for a generator that scrambles its state into a draw, as PCG does.

    A whole draw leaves a few intervals of states, which the engine lists. Two whole draws give a box of two sides for
    each pair of their intervals, and each such pair is a guess.
    """
    import numpy as np

    whole = [window for window in found if window.is_whole_draw(engine)][:2]
    options = [engine.states_giving(window.lo % (1 << window.bits)) for window in whole]
    if len(options) < 2 or not all(options):
        return None
    pairs = list(product(*options))

    def side_of(which: int) -> Side:
        """The side for the first or the second whole draw. A guess is here an index into `pairs`."""
        jump = step.power(whole[which].position)  # `states_giving` gives states before the draw, so there is no + 1
        starts = np.array([(pair[which].start - jump.increment) % 2**64 for pair in pairs], dtype=np.uint64)
        return Side(jump.multiplier, max(map(len, options[which])), 2**step.bits, lambda guesses: starts[guesses])

    solver = _Lattice.make(step.bits, [side_of(0), side_of(1)], np.arange(len(pairs), dtype=np.uint64))
    if solver is None:
        return None

    def propose(budget: Budget) -> Iterator[Proposal]:
        return (Proposal(any_generator(engine, packed)) for _, packed in solver.solve(budget))

    return Plan("guessing the rotations, then lattice reduction", solver.cost, propose)
