"""Finding some rolls further on in a known stream.

For nearby positions, plain Python tabulates what each call gives there, ahead of time. Looking for rolls is then a few
operations on arrays, and needs no compiling. A place that is far away takes a compiled sweep.

A *position* is a number of draws after a `Lookahead`'s state. Calls are tabulated on a `taped` engine, which has draws
but no state fields. A call that reads such a field raises AttributeError there, and `near_fit` then sweeps instead.
Catching that hides no fault, since the sweep runs the same call on the real engine.

Rolls that are given to this module must have only skips of a fixed length. The tables take a skip at its least.
"""

import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reroll import engines
from reroll.algebra.arrays import Flags, Indexes
from reroll.engines import Engine
from reroll.engines.taped import taped
from reroll.progress import Progress, Quiet, Watcher
from reroll.rolls import Roll, Rolls
from reroll.rolls.binding import Skip
from reroll.solve import find_hits
from reroll.sweep import Threads, of_rolls, stream

NEARBY = 100_000  # draws; plain Python tabulates this many in a fraction of a second
# A table has NEARBY + SLACK positions. So it is still of use after the game has moved on by up to SLACK draws.
SLACK = 10_000
KEPT_STATES = 8  # whose lookaheads stay in memory; each has some megabytes of draws and tables
MAX_TABLES = 4  # for one state; the rolls of any further calls are only replayed
MAX_VERIFIED = 20  # positions that are replayed in one search; the first nearly always holds
LANDMARK_DRAWS = 1024  # between the generators that are kept, from which any position is soon reached
MAX_SKIP = 2**40  # a longer one is just as far past the table, and might overflow

Results = NDArray[np.float64] | NDArray[np.object_]  # floats if they are all numbers


class Fit(NamedTuple):
    draws: int  # how many passed unseen before the rolls
    rng: Engine  # after the rolls


class _Table(NamedTuple):
    """What one call gives at each position, and where it ends."""

    values: Results
    ends: Indexes


class Lookahead:
    """The draws that follow one state, and tables of what calls make of them. Several threads may use it."""

    def __init__(self, origin: Engine) -> None:
        self._origin = origin
        self._draws: list[int] = []  # by position, as far as they have been needed
        self._source = origin.copy()  # it gives the draws after those
        self._landmarks: list[Engine] = []  # a generator at each multiple of LANDMARK_DRAWS
        self._tables: dict[str, _Table] = {}  # by the text of the call
        self._lock = threading.RLock()

    def _draw(self, position: int) -> int:
        while position >= len(self._draws):
            self._landmarks.append(self._source.copy())
            self._draws += [self._source.draw() for _ in range(LANDMARK_DRAWS)]
        return self._draws[position]

    def at(self, position: int) -> Engine:
        """A new generator at that position."""
        with self._lock:
            self._draw(position)
        rng = self._landmarks[position // LANDMARK_DRAWS].copy()
        for _ in range(position % LANDMARK_DRAWS):
            rng.draw()
        return rng

    def table(self, roll: Roll) -> _Table:
        """The table of the roll's call. It raises AttributeError if the call needs the state, and not only draws."""
        with self._lock:
            if roll.written not in self._tables:
                rng, values, ends = taped(type(self._origin))(self._draw), [], []
                for position in range(NEARBY + SLACK):
                    rng.cursor = position
                    values.append(roll.term.value(rng))
                    ends.append(rng.cursor)
                are_numbers = all(isinstance(value, int | float) for value in values)
                column = np.array(values, float) if are_numbers else np.fromiter(values, object, len(values))
                self._tables[roll.written] = _Table(column, np.array(ends))
            return self._tables[roll.written]

    def fits(self, roll: Roll) -> tuple[Indexes, Indexes]:
        """The positions at which the roll holds, and where it then ends."""
        table = self.table(roll)
        (starts,) = np.nonzero(_admitted(roll, table.values))
        return starts, table.ends[starts]

    def position_after(self, steps: Sequence[Roll | Skip]) -> int:
        """The position after these steps. It stops counting at SLACK."""
        with self._lock:
            rng = taped(type(self._origin))(self._draw)
            for step in steps:
                if rng.cursor < SLACK:
                    step.holds(rng)
            return int(rng.cursor)

    def first_fit(self, rolls: Rolls, start: int) -> Fit | None:
        """The first place from position `start` on where the rolls hold, if that is nearby."""
        # For each position that may still be the one: where the rolls began, and where they have got to.
        beginnings = np.arange(start, start + NEARBY + 1)
        positions = beginnings
        for step in rolls.steps:
            if isinstance(step, Skip):
                positions = positions + min(step.least, MAX_SKIP)
                continue
            if len(beginnings) <= 1:  # one replay is cheaper than a further table
                break
            if step.written not in self._tables and len(self._tables) >= MAX_TABLES:
                break
            table = self.table(step)
            is_in_table = positions < len(table.values)
            beginnings = beginnings[is_in_table]
            positions = positions[is_in_table]
            is_admitted = _admitted(step, table.values[positions])
            beginnings = beginnings[is_admitted]
            positions = table.ends[positions[is_admitted]]
        for beginning in beginnings[:MAX_VERIFIED].tolist():  # the tables only propose, so each is replayed
            rng = self.at(beginning)
            if rolls.keep(rng):
                return Fit(beginning - start, rng)
        return None


def _admitted(roll: Roll, values: Results) -> Flags:
    """For each value, whether it is a result that the roll allows."""
    if roll.allowed is None:
        return np.ones(len(values), bool)
    if values.dtype == object:
        return np.fromiter(map(roll.allowed.admits, values), bool, len(values))
    found = np.zeros(len(values), bool)
    for low, high in roll.allowed.intervals:
        found |= (float(low) <= values) & (values <= float(high))
    return ~found if roll.allowed.is_negated else found


@lru_cache(maxsize=KEPT_STATES)
def _lookahead(engine: Any, state: str) -> Lookahead:  # `Any`, since mypy takes an engine's class for unhashable
    """The lookahead for a state of this engine's class, which is kept for the latest few states."""
    return Lookahead(engines.engine(engine, state=state))


def tabulate(engine: Any, state: str, roll: Roll) -> None:
    """Make the table for this roll after this state, so that a later search finds it ready."""
    with suppress(AttributeError):
        _lookahead(engine, state).table(roll)


def near_fit(earlier: str, between: Rolls, rolls: Rolls, watcher: Watcher) -> Fit | None:
    """Return the first fit of `rolls` within NEARBY draws after `between`, or None.

    `earlier` is the text of a saved state, and `between` are the rolls that are known to have followed it. The state
    comes in these two parts so that tables which were made for `earlier` can be used again.
    """
    engine: Any = rolls.engine  # mypy takes the class for unhashable, as its instances are
    rng = engines.engine(engine, state=earlier)
    between.keep(rng)
    try:
        ahead = _lookahead(engine, earlier)
        position = ahead.position_after(between.steps)
        if position < SLACK:
            return ahead.first_fit(rolls, position)
        return _lookahead(engine, rng.save()).first_fit(rolls, 0)
    except AttributeError:  # the call reads the state itself, as NumPy's does for half a draw that it has kept
        return far_fit(rng, rolls, NEARBY, watcher)


def far_fit(origin: Engine, rolls: Rolls, reach: int, watcher: Watcher) -> Fit | None:
    """The first position within reach at which the rolls hold, by a compiled sweep."""
    space = stream(origin, None, range(reach))
    with closing(find_hits(space, of_rolls(rolls), Quiet(watcher), Threads())) as batches:
        for batch in batches:
            if batch.hits:
                rng, _ = space.point(batch.hits[0])
                rolls.keep(rng)
                return Fit(batch.hits[0], rng)
            watcher.progress(Progress("looking further on", batch.done, reach, None))
    return None
