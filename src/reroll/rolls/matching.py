"""Matching rolls that have gaps, wrong lines, or a roll that was missed or written twice.

`Matcher` is exact, and runs in plain Python. `WideGap` and `reach.Reach` are tests that compile into a kernel. They may
pass too much but never too little, and `Matcher` then checks what they pass.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from reroll.engines import Engine
from reroll.rolls.binding import Roll, Rolls, Skip, is_gap

MAX_LINES_AFTER_GAP = 8  # with fewer a kernel passes more states to Python, and with more it compiles slowly


class Tolerance(NamedTuple):
    """The mistakes that a file may have."""

    typos: int = 0  # lines that may be wrong
    missed: int = 0  # MISSED if one call may be missing from the file, or DOUBLED if one line may be there twice

    @property
    def faults(self) -> int:
        return self.typos + abs(self.missed)


MISSED, DOUBLED = 1, -1  # each is the number of calls that the game made, less the number that the file has
EXACT = Tolerance()


class Ending(NamedTuple):
    """One way through the rolls: the generator at its end, and the mistakes that it needs the file to have."""

    rng: Engine  # after the last line
    wrong: tuple[tuple[Roll, object], ...] = ()  # each with the result that it should have
    missed_before: Roll | None = None  # a call is missing before this one
    doubled: Roll | None = None  # this one only repeats the line before it

    @property
    def slip(self) -> Roll | None:
        return self.missed_before or self.doubled

    @property
    def excused(self) -> list[Roll]:
        return [*(roll for roll, _ in self.wrong), *filter(None, [self.slip])]

    @property
    def wrong_lines(self) -> list[int]:
        return [roll.line for roll, _ in self.wrong]


@dataclass(frozen=True, eq=False)
class Matcher:
    rolls: Rolls
    tolerance: Tolerance = EXACT

    def endings(self, start: Engine) -> list[Ending]:
        """Each state in which the rolls can end, by the way that has the fewest faults."""
        ways = [Ending(start.copy())]
        for number, step in enumerate(self.rolls.steps):
            if isinstance(step, Skip):
                ways = _distinct(way._replace(rng=rng) for way in ways for rng in _skipping(way.rng, step))
                continue
            repeating = []
            if self.tolerance.missed == DOUBLED and self.rolls.repeats(number):
                repeating = [way._replace(rng=way.rng.copy(), doubled=step) for way in ways if way.slip is None]
            if self.tolerance.missed == MISSED and number:
                ways += [_missing(way, step) for way in ways if way.slip is None]
            rolled = [_rolling(way, step) for way in ways]
            ways = [way for way in rolled if len(way.wrong) <= self.tolerance.typos] + repeating
            if not ways:
                break
        return _distinct(ways)

    def keep(self, rng: Engine) -> bool:
        return bool(self.endings(rng))

    def few_are_wrong(self, rng: Engine) -> bool:
        """A kernel's test for rolls without gaps: whether at most the allowed number of lines fail."""
        wrong = 0
        for step in self.rolls.steps:
            wrong += not step.holds(rng)
        return wrong <= self.tolerance.typos


@dataclass(frozen=True, eq=False)
class WideGap:
    """A kernel's test for rolls whose first gap is too wide for `Reach`. It tries the next lines at each position."""

    before: Rolls
    gap: Skip
    after: Rolls

    @classmethod
    def of(cls, rolls: Rolls) -> "WideGap":
        gaps = [at for at, step in enumerate(rolls.steps) if is_gap(step)]
        gap, end = rolls.steps[gaps[0]], min([*gaps[1:], gaps[0] + 1 + MAX_LINES_AFTER_GAP])
        assert isinstance(gap, Skip)
        return cls(rolls.part(0, gaps[0]), gap, rolls.part(gaps[0] + 1, end))

    @property
    def lines(self) -> int:
        return len(self.before.rolls()) + len(self.after.rolls())

    def keep(self, rng: Engine) -> bool:
        if not self.before.keep(rng):
            return False
        rng.skip(self.gap.least)
        for _ in range(self.gap.most - self.gap.least + 1):
            if self.after.keep(rng.copy()):
                return True
            rng.draw()
        return False


def _skipping(rng: Engine, skip: Skip) -> Iterator[Engine]:
    """Yield the generator after each number of draws that the skip allows."""
    rng.skip(skip.least)
    for _ in range(skip.most - skip.least):
        yield rng.copy()
        rng.draw()
    yield rng


def _rolling(way: Ending, roll: Roll) -> Ending:
    """Make the roll, which moves the way's generator on, and note it if its line is wrong."""
    value = roll.term.value(way.rng)
    if roll.allowed is None or roll.allowed.admits(value):
        return way
    return way._replace(wrong=(*way.wrong, (roll, value)))


def _missing(way: Ending, roll: Roll) -> Ending:
    """A copy of the way in which this roll's call was made once more, just before it, and not written down."""
    rng = way.rng.copy()
    roll.term.value(rng)
    return Ending(rng, way.wrong, roll)


def _distinct(ways: Iterable[Ending]) -> list[Ending]:
    """For each state of the generator, the way with the fewest faults. The best way comes first."""
    # The worst come first, so that a better way to the same state replaces them in the dict.
    listed = sorted(ways, key=lambda way: (len(way.wrong), way.slip is not None), reverse=True)
    return listed if len(listed) < 2 else list({way.rng.packed: way for way in listed}.values())[::-1]
