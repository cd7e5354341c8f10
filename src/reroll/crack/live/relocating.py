"""Finding the place again from further rolls, on either side of where it was lost."""

import math

import numpy as np

from reroll.crack.evidence import bits_of
from reroll.crack.known_state import SPARE_BITS
from reroll.crack.lookahead import NEARBY, SLACK, Lookahead
from reroll.engines import Engine
from reroll.rolls import Roll, Skip
from reroll.rolls.binding import is_gap

SIZE = NEARBY + SLACK  # positions in a window, which are those of a `Lookahead`'s table
DISTANCE_BITS = 4  # the chances of a false fit at each distance add up to about 2^4 times that at the nearest


class Relocation:
    """Looks for the latest rolls in a window of the stream. `lost_at` is the position where the place was lost.

    For each position it keeps the longest run of the latest rolls that ends there. Each new roll extends the runs at
    whose end it holds, and all the others begin again. So a typo or a savestate among the earlier rolls does no harm.
    """

    def __init__(self, window: Lookahead, lost_at: int) -> None:
        self._window = window
        self._lost_at = lost_at  # like all positions here, it counts from the window's first
        self._steps: list[Roll | Skip] = []  # all the steps since the place was lost
        self._forget()

    def _forget(self) -> None:
        """Give every position an empty run. `_steps` stays, since `found` counts the steps that a run leaves out."""
        self._beginnings = np.arange(SIZE)  # for the run that ends at each position: where it begins,
        self._lengths = np.zeros(SIZE, int)  # how many steps it has,
        self._bits = np.zeros(SIZE)  # and their evidence

    def add(self, step: Roll | Skip) -> None:
        """Extend the runs by one step. If it holds at position 7 and ends at 9, the run that ended at 7 now ends at 9.

        Every position at which it does not end gets an empty run. A skip of unknown length empties them all.
        """
        self._steps.append(step)
        if isinstance(step, Roll):
            starts, ends = self._window.fits(step)
            bits = bits_of(step)
        elif is_gap(step) or step.least >= SIZE:
            self._forget()
            return
        else:
            starts, bits = np.arange(SIZE), 0
            ends = starts + step.least
        starts, ends = starts[ends < SIZE], ends[ends < SIZE]
        # Indexing by an array copies, so the extended runs outlive `_forget`.
        runs = self._beginnings[starts], self._lengths[starts] + 1, self._bits[starts] + bits
        self._forget()
        self._beginnings[ends], self._lengths[ends], self._bits[ends] = runs

    def found(self) -> tuple[int, Engine] | None:
        """Return the position after the last roll and the generator there, if some run is evidence enough.

        The further a run lies from the lost place, and the more rolls it leaves unexplained, the longer it must be.
        """
        (ends,) = np.nonzero(self._bits >= SPARE_BITS + DISTANCE_BITS)
        distances = abs(self._beginnings[ends] - self._lost_at)
        left_out = len(self._steps) - self._lengths[ends]
        # This many runs begin as near to the lost place, and leave out as few rolls.
        choices = (2 * distances + 1) * (left_out + 1)
        # Picking one of that many runs costs log2(choices) bits of evidence. `spare` is what a run has beyond its need.
        spare = self._bits[ends] - np.log2(choices) - SPARE_BITS - DISTANCE_BITS
        if np.max(spare, initial=-math.inf) < 0:
            return None
        end = int(ends[spare.argmax()])
        rng = self._window.at(int(self._beginnings[end]))  # the tables only propose, so the run is replayed
        return (end, rng) if all(step.holds(rng) for step in self._steps[-self._lengths[end] :]) else None
