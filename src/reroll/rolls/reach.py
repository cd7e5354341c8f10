"""Matching rolls with gaps inside a kernel, by following every position at which the lines so far can have ended."""

from collections.abc import Iterator
from dataclasses import dataclass

from reroll.compiler_hints import unrolled
from reroll.engines import Engine
from reroll.engines.taped import taped
from reroll.rolls.binding import Roll, Rolls, Skip
from reroll.rolls.matching import DOUBLED, Tolerance
from reroll.rolls.rejection import NEGLIGIBLE
from reroll.rolls.terms import Term

# With a lower limit a kernel passes more states to Python, and with a higher one it compiles slowly.
MAX_CELLS = 1500  # pairs of a line and a position in one kernel
MAX_RETRIES = 6  # of one call in a kernel; a lane that needs more goes to plain Python
_PASSED, _START = 0, 1  # the numbers of the last cell and the first
_NO_TRIAL = 0  # the trial of a way that makes no call; it fits, and uses no draws
_MANY_DRAWS = 2**62  # stands for no upper limit

# What a way asks of its trial: the least and the most draws that it may use, and whether its result must fit the line.
_Test = tuple[int, int, bool]
_ALWAYS: _Test = 0, _MANY_DRAWS, False


class Reach:
    """A kernel's test for rolls with gaps. It passes all that `Matcher` does, and a little more.

    It is reachability in a graph that is built beforehand, so that little code is left to compile.

    - A position is the number of draws that have been taken.
    - A fault is a mistake that `Tolerance` allows: a wrong line, a missed call, or a line that is there twice.
    - A cell is a node: a number of steps done, a number of faults, and a position. Cells are numbered.
    - A trial is one line's call, made at one position. It gives the draws used, and whether the result fits the line.
    - A way is an edge between two cells. It is open if its trial passes its test.

    For a roll, `skip 0..1` and a roll, each roll of one draw, the cells' positions are 0, then 1, then 1 and 2, and
    then 2 and 3. So the first roll has one trial, and the second has two.

    `keep` makes all the trials, and then follows the ways in order from `_START`. Only the first lines are in the
    graph, as many as `MAX_CELLS` allows.
    """

    def __init__(self, rolls: Rolls, tolerance: Tolerance) -> None:
        self.engine = rolls.engine
        self.tolerance = tolerance
        self.faults = tolerance.faults
        self.steps: list[_Step] = []
        width = 1  # the number of positions at which the next step can begin
        cells = 0  # an estimate of the graph's size so far
        for number, step in enumerate(rolls.steps):
            if isinstance(step, Skip):
                planned = _Step(None, step.least, step.most)
            elif step.reading.least_draws is None or rolls.reseeds(step):
                break  # the later lines' positions cannot be known; leaving lines out only passes more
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
        self._cells = _START + 1  # how many cells and trials there are so far
        self._trials = _NO_TRIAL + 1
        for step in self.steps:
            positions = [position for _, position in reached]
            following: dict[tuple[int, int], int] = {}
            # The step's trials get the next free numbers, in the order of their positions.
            offset = self._trials - min(positions)
            if step.roll is not None:
                line = _Line(step.roll, min(positions), max(positions), offset)
                lines.setdefault((step.roll.term, step.most), []).append(line)
                self._trials = offset + line.last + 1
            for (faults, position), cell in reached.items():
                trial = _NO_TRIAL if step.roll is None else offset + position
                for more_faults, draws, test in self._ways_through(step, faults < self.faults):
                    next_free_cell = self._cells + len(following)
                    end = following.setdefault((faults + more_faults, position + draws), next_free_cell)
                    ways.append((cell, end, trial, *test))
                if step.roll is not None:  # a call that takes more draws than are followed passes, for Python to check
                    ways.append((cell, _PASSED, trial, step.most + 1, _MANY_DRAWS, False))
            reached = following
            self._cells += len(following)
        self._ways = (*ways, *((cell, _PASSED, _NO_TRIAL, *_ALWAYS) for cell in reached.values()))
        calls = []
        for (term, most), its_lines in lines.items():
            first = min(line.first for line in its_lines)
            last = max(line.last for line in its_lines)
            calls.append(_Call(term, most, range(first, last + 1), tuple(its_lines)))
        self._calls = tuple(calls)
        self._draws = max((call.positions.stop + call.most for call in self._calls), default=0)

    def _ways_through(self, step: "_Step", may_fail: bool) -> Iterator[tuple[int, int, _Test]]:
        """Yield each way through a step: the faults and the draws that it adds, and its test.

        `may_fail` says whether one more fault is allowed. A new kind of mistake needs its ways here, and the same rule
        in `Matcher.endings`. Every file that `Matcher` accepts must have an open path, or hits are lost.
        """
        missed = self.tolerance.missed
        for count in range(step.least, step.most + 1):
            yield 0, count, _ALWAYS if step.roll is None else (count, count, True)
            if may_fail and step.roll is not None and missed != DOUBLED:
                # A wrong line takes `count` draws. A missed call takes as many again, and this line goes unchecked.
                yield 1, count * (1 + missed), (count, count, False)
        if may_fail and missed == DOUBLED and step.repeats:
            yield 1, 0, _ALWAYS

    @unrolled
    def keep(self, rng: Engine) -> bool:
        """Whether an open path leads from `_START` to `_PASSED`. It is compiled, with all its loops unrolled.

        It takes all the draws first, makes each trial on its window of them, and then follows the ways. Those are
        listed step by step, so one pass is enough. It uses `&` and `|`, which need no branches.
        """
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
    first: int  # the first and the last position at which it can begin
    last: int
    offset: int  # its trial at a position has the number `offset + position`


@dataclass(frozen=True, eq=False)
class _Call:
    term: Term
    most: int  # the most draws of one call that are followed
    positions: range
    lines: tuple[_Line, ...]
