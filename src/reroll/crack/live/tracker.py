"""One engine's place, as lines move it.

The *place* is the game's current state. Its `Spot` is a position in a *count*, which numbers the draws from some state
on. A new count begins whenever no way from the old place is known, as after a seeding.

To find a lost place quickly, a tracker keeps a *window* of SIZE positions, in which a `Lookahead` tabulates the calls:

    first position ... BEHIND draws ... the place, when the window was made ... the rest of SIZE

A new window is made once the place is before this one, or within BEHIND draws of its end. While the place is lost, the
window stays, and a `Relocation` looks for the further rolls in it. Every change of place goes through `_arrive`.
"""

import threading
from collections import OrderedDict
from contextlib import suppress
from itertools import count

from reroll.crack.evidence import bits_of
from reroll.crack.live.relocating import SIZE, Relocation
from reroll.crack.live.target import Spot, Target
from reroll.crack.lookahead import Lookahead
from reroll.engines import Engine
from reroll.engines.analysis.identity import with_constants_of
from reroll.engines.analysis.structure import congruential_step
from reroll.errors import RerollError
from reroll.rolls import Roll, Rolls, Skip
from reroll.rolls.binding import is_gap, reads_clock
from reroll.search.distance import distance, steps_to

NEAR_DRAWS = 5000  # a state is sought by stepping this far either way, which takes a few milliseconds
MAX_REMEMBERED = 500_000  # visited states: over two hours of frames
MAX_TABLES = 16  # at most this many calls are tabulated before they are needed
BEHIND = SIZE // 3  # this many draws of the window lie before the place, since a savestate may be loaded

_counts = count()


def new_count() -> Spot:
    """Position 0 of a new stream, for a state to which no way from any earlier place is known."""
    return Spot(next(_counts), 0)


class Tracker:
    """Keeps a generator, and its position, in step with the lines.

    If a roll does not follow from the place, the tracker is *lost*, and looks for the further rolls in its window.
    While it is lost, `rng` and `spot` stay at the last known place.
    """

    def __init__(self, rng: Engine, spot: Spot, call: str | None, target: Target | None) -> None:
        self.rng = rng
        self.spot = spot
        self.call = call  # the formula, such as "irandom(5)", that a line with only a result comes from
        self.target = target
        self.last_roll: Roll | None = None  # the roll that `coming` repeats; None while only states have come
        self.is_lost = False
        self.lost_bits = 0.0  # the evidence in the rolls since the place was lost
        self._visited: OrderedDict[int, Spot] = OrderedDict()  # by the hash of the state
        self._tabulated: set[str] = set()  # the calls that the window has tables for
        self._window: tuple[Spot, Lookahead] | None = None  # with its first position
        self._relocation: Relocation | None = None  # None if the place is not lost, or the window cannot find it
        self._arrive(rng, self.spot)

    def take_state(self, rng: Engine, went_back: bool) -> None:
        """Move to this state, and work out its position: from an earlier visit, by stepping either way, or by algebra.

        `went_back` says that the frame number fell, so the state is more likely an earlier one than one ahead.
        """
        earlier = self._visited.get(hash(rng.packed))
        if earlier and went_back:
            return self._arrive(rng, earlier)
        draws = steps_to(self.rng, rng, NEAR_DRAWS)
        if draws is None and earlier:
            return self._arrive(rng, earlier)
        if draws is None and (back := steps_to(rng, self.rng, NEAR_DRAWS)) is not None:
            draws = -back
        if draws is None and congruential_step(with_constants_of(rng)):
            draws = distance(type(rng), self.rng.save(), rng.save(), within=0).draws
        return self._move(rng, draws)

    def take_rolls(self, rolls: Rolls) -> None:
        """Move past the rolls. Afterwards `is_lost` says whether the place is unknown, and `rng` the last known one."""
        for step in rolls.steps:
            if rolls.reseeds(step):
                assert isinstance(step, Roll)
                self._reseed(step)
                continue
            self.last_roll = step if isinstance(step, Roll) else self.last_roll
            if self.is_lost or not self._follow(step):
                self._look_for(step)

    def coming(self, results: int) -> list[object]:
        """Return the next results of repeating the last roll, or none if there was no roll. The place does not move."""
        rng, roll = self.rng.copy(), self.last_roll
        return [roll.as_written.value(rng) for _ in range(results)] if roll else []

    def prepare(self, waits: bool = False) -> None:
        """Tabulate the last roll round the place, so that a lost place is found at once.

        The table is made in another thread. With `waits`, this returns only once that has ended.
        """
        if self.last_roll is None or self.is_lost:
            return
        window, roll = self._window_here()[1], self.last_roll
        if roll.written not in self._tabulated and len(self._tabulated) < MAX_TABLES:
            self._tabulated.add(roll.written)
            thread = threading.Thread(target=_tabulate, args=(window, roll), name="Reroll's look ahead", daemon=True)
            thread.start()
            if waits:
                thread.join()

    def _follow(self, step: Roll | Skip) -> bool:
        """Move past the step if it holds here, and return whether it did."""
        rng = self.rng.copy()
        if is_gap(step) or not step.holds(rng):
            return False
        self._move(rng, step.least if isinstance(step, Skip) else steps_to(self.rng, rng, SIZE))
        return True

    def _reseed(self, roll: Roll) -> None:
        """Follow a seeding call. That begins a new count, or loses the place if the seed comes from the clock."""
        if reads_clock(roll.term, type(self.rng)):  # the new state is in no window, so only a crack can find it
            self.is_lost, self._relocation = True, None
        else:
            rng = self.rng.copy()
            roll.holds(rng)  # this makes the seeding call
            self._move(rng, None)

    def _look_for(self, step: Roll | Skip) -> None:
        """Count the place as lost, and add the step to the search for it."""
        if not self.is_lost:
            first, window = self._window_here()
            self.is_lost, self._relocation = True, Relocation(window, self.spot.position - first.position)
        self.lost_bits += bits_of(step) if isinstance(step, Roll) else 0
        if self._relocation and self._window:
            try:
                self._relocation.add(step)
            except AttributeError:  # a call that reads the state itself has no table, so the window cannot find it
                self._relocation = None
                return
            if found := self._relocation.found():
                position, rng = found  # the position counts from the window's first
                first, _ = self._window
                self._arrive(rng, first.after(position))

    def _window_here(self) -> tuple[Spot, Lookahead]:
        """The tabulated window round the place, with its first position. A new one is made if the place has left it."""
        if self._window:
            first = self._window[0]
            if first.stream == self.spot.stream and 0 <= self.spot.position - first.position < SIZE - BEHIND:
                return self._window
        origin, behind = self.rng.copy(), BEHIND
        try:
            origin.skip(-behind)
        except RerollError:  # it cannot step back
            origin, behind = self.rng.copy(), 0
        self._window = self.spot.after(-behind), Lookahead(origin)
        self._tabulated.clear()
        return self._window

    def _move(self, rng: Engine, draws: int | None) -> None:
        """Move to a generator that is `draws` on, or begin a new count there if that is None."""
        self._arrive(rng, new_count() if draws is None else self.spot.after(draws))

    def _arrive(self, rng: Engine, spot: Spot) -> None:
        """Make this the place, which is then no longer lost, and remember its position for a later visit."""
        self.rng, self.spot = rng, spot
        self.is_lost, self.lost_bits, self._relocation = False, 0.0, None
        if len(self._visited) >= MAX_REMEMBERED:
            self._visited.popitem(last=False)
        self._visited[hash(rng.packed)] = spot


def _tabulate(window: Lookahead, roll: Roll) -> None:
    with suppress(AttributeError):  # a call that reads the state itself has no table
        window.table(roll)
