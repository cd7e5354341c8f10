"""Matching rolls that have gaps, wrong lines, or a roll that was missed or written twice.

`Matcher` is exact, and runs in plain Python. `WideGap` and `Reach` are tests that compile into a kernel. They may pass
too much but never too little, and `Matcher` then checks what they pass.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from reroll.compiler_hints import unrolled
from reroll.engines import Engine
from reroll.engines.taped import taped
from reroll.rolls.binding import Roll, Rolls, Skip, is_gap
from reroll.rolls.rejection import NEGLIGIBLE
from reroll.rolls.terms import Term

# Both limits keep a kernel small. With less it passes more states to Python, and with more it compiles slowly.
MAX_CELLS = 1500  # pairs of a line and a position in one kernel
MAX_LINES_AFTER_GAP = 8
MAX_RETRIES = 6  # of one call in a kernel; a lane that needs more goes to plain Python


class Tolerance(NamedTuple):
    """The mistakes that a file may have."""

    typos: int = 0  # lines that may be wrong
    missed: int = 0  # MISSED if one call may be missing from the file, or DOUBLED if one line may be there twice

    @property
    def faults(self) -> int:
        return self.typos + abs(self.missed)


MISSED, DOUBLED = 1, -1  # the calls by which the file falls short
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


class Reach:
    """A kernel's test for rolls with gaps. It passes all that `Matcher` does, and a little more.

    It is reachability in a graph that is built beforehand, so that little code is left to compile.

    - A position is the number of draws that have been taken.
    - A cell is a node: so many steps done, with so many faults, at one position. Each has a number.
    - A trial is one line's call, made at one position. It gives the draws used, and whether the result fits the line.
    - A way is an edge between two cells. It is open if its trial passes its test.

    `keep` makes all the trials, and then follows the ways in order from `_START`. Only the first lines are in the
    graph, as many as `MAX_CELLS` allows.
    """

    def __init__(self, rolls: Rolls, tolerance: Tolerance) -> None:
        self.engine, self.tolerance, self.faults = rolls.engine, tolerance, tolerance.faults
        self.steps: list[_Step] = []
        width = 1  # the number of positions at which the next step can begin
        cells = 0
        for number, step in enumerate(rolls.steps):
            if isinstance(step, Skip):
                planned = _Step(None, step.least, step.most)
            elif step.reading.least_draws is None or rolls.reseeds(step):
                break
            else:
                least = step.reading.least_draws
                is_fixed = step.reading.draws == least and step.reading.retry_chance < NEGLIGIBLE
                planned = _Step(step, least, least if is_fixed else least + MAX_RETRIES, rolls.repeats(number))
            cells += width * (planned.most - planned.least + 1) * (self.faults + 1)
            width += planned.most - planned.least
            if tolerance.missed and not self.steps:
                width += planned.least  # a missed or doubled call shifts all that follows by a call's draws
            if cells > MAX_CELLS or planned.most > MAX_CELLS:
                break
            self.steps.append(planned)
        self._list_ways()

    @property
    def lines(self) -> int:
        return sum(step.roll is not None for step in self.steps)

    def _list_ways(self) -> None:
        """Build the graph, a step at a time, and group the lines by their call so that each is made once a position."""
        ways: list[tuple[int, int, int, int, int, bool]] = []  # from a cell, to a cell, the trial, and the test
        lines: dict[tuple[Term, int], list[_Line]] = {}
        reached = {(0, 0): _START}  # the cells after the steps so far, by their faults and position
        self._cells = _START + 1  # the numbers of cells and of trials so far
        self._trials = _NO_TRIAL + 1
        for step in self.steps:
            positions = [position for _, position in reached]
            following: dict[tuple[int, int], int] = {}
            offset = self._trials - min(positions)
            if step.roll is not None:
                line = _Line(step.roll, min(positions), max(positions), offset)
                lines.setdefault((step.roll.term, step.most), []).append(line)
                self._trials = offset + line.last + 1
            for (faults, position), cell in reached.items():
                trial = _NO_TRIAL if step.roll is None else offset + position
                for more_faults, draws, test in self._ways_through(step, faults < self.faults):
                    end = following.setdefault((faults + more_faults, position + draws), self._cells + len(following))
                    ways.append((cell, end, trial, *test))
                if step.roll is not None:  # a call that takes more draws than are followed passes, for Python to check
                    ways.append((cell, _PASSED, trial, step.most + 1, _MANY_DRAWS, False))
            reached = following
            self._cells += len(following)
        self._ways = (*ways, *((cell, _PASSED, _NO_TRIAL, *_ALWAYS) for cell in reached.values()))
        self._calls = tuple(
            _Call(term, most, range(min(each.first for each in own), max(each.last for each in own) + 1), tuple(own))
            for (term, most), own in lines.items()
        )
        self._draws = max((call.positions.stop + call.most for call in self._calls), default=0)

    def _ways_through(self, step: "_Step", may_fail: bool) -> Iterator[tuple[int, int, tuple[int, int, bool]]]:
        """Yield each way through a step: the faults and the draws that it adds, and its test.

        A test is the least and the most draws that the trial may use, and whether its result must fit the line.
        """
        missed = self.tolerance.missed
        for count in range(step.least, step.most + 1):
            yield 0, count, _ALWAYS if step.roll is None else (count, count, True)
            if may_fail and step.roll is not None and missed != DOUBLED:
                # A wrong line, or a missed call, after which this one is not checked.
                yield 1, count * (1 + missed), (count, count, False)
        if may_fail and missed == DOUBLED and step.repeats:
            yield 1, 0, _ALWAYS

    @unrolled
    def keep(self, rng: Engine) -> bool:
        draws, fits, used = [0] * self._draws, [True] * self._trials, [0] * self._trials
        for at in range(self._draws):
            draws[at] = rng.draw()
        for call in self._calls:
            for position in call.positions:
                value, count = self._result(call.term, tuple(draws[position : position + call.most + 1]))
                for line in call.lines:
                    if line.first <= position <= line.last:
                        fits[line.offset + position] = line.roll.allowed is None or line.roll.allowed.admits(value)
                        used[line.offset + position] = count
        reached = [False] * self._cells
        reached[_START] = True
        for start, end, trial, least, most, must_fit in self._ways:
            is_open = (least <= used[trial]) & (used[trial] <= most) & (fits[trial] | (not must_fit))
            reached[end] |= reached[start] & is_open
        return reached[_PASSED]

    def _result(self, term: Term, window: tuple[int, ...]) -> tuple[object, int]:
        """The call's result on these draws, and how many it used."""
        # Past the window it reads zeros, then ones, and so on, which ends any retry loop.
        reader = taped(self.engine)(
            lambda at: window[at] if at < len(window) else (at & 1) * (2**self.engine.draw_bits - 1)
        )
        return term.value(reader), reader.cursor


_PASSED, _START = 0, 1  # cells
_NO_TRIAL = 0  # the trial of a way that makes no call
_MANY_DRAWS = 2**62
_ALWAYS = 0, _MANY_DRAWS, False  # a test that every trial passes


@dataclass(frozen=True, eq=False)
class _Step:
    """A roll, or None for a skip, with the least and the most draws that are followed."""

    roll: Roll | None
    least: int
    most: int
    repeats: bool = False


@dataclass(frozen=True, eq=False)
class _Line:
    roll: Roll
    first: int  # of the positions at which it can begin
    last: int
    offset: int  # from a position to its trial


@dataclass(frozen=True, eq=False)
class _Call:
    term: Term
    most: int  # of its draws that are followed
    positions: range
    lines: tuple[_Line, ...]
