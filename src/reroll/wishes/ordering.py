"""Putting the parts of several wishes in the order that rules a seed out soonest.

Each part is run in plain Python on some trial seeds, to measure its cost and how often it fails. The part with the
least cost for each failure goes first. A cost is a count of the lines that were run, and not a time, so a search gets
the same order on a busy machine.
"""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import FrameType
from typing import Any

from reroll.wishes.kit import Part

MAX_LINES_PER_WISH = 60_000  # measuring a wish stops after this many lines, which take about a fiftieth of a second

Trial = tuple[object, Callable[[], object]]  # a seed, and the function that makes its world


@dataclass
class _Measured:
    part: Part
    runs: int = 0
    failures: int = 0
    lines: int = 0

    @property
    def rank(self) -> tuple[bool, float]:
        """A sort key: parts that need no world come first, and then those that rule out a seed in the fewest lines."""
        failing = (self.failures + 0.5) / (self.runs + 1)  # the Jeffreys estimate, which is never 0
        lines_per_failure = self.lines / self.runs / failing if self.runs else math.inf
        return not self.part.of_seed, lines_per_failure


class _OutOfLines(BaseException):
    """The lines for measuring a wish are used up. It is no `Exception`, so that a kit's own code cannot catch it."""


def ordered(wishes: Sequence[Sequence[Part]], trials: Sequence[Trial]) -> list[Part]:
    """Merge the parts of all the wishes into one list, in which each wish's own parts keep their order."""
    if len(wishes) == 1:
        return list(wishes[0])
    queues = [_measured(each, trials) for each in wishes]
    parts = []
    while queues := [queue for queue in queues if queue]:
        best = min(queues, key=lambda queue: queue[0].rank)
        parts.append(best.pop(0).part)
    return parts


def _measured(parts: Sequence[Part], trials: Iterable[Trial]) -> list[_Measured]:
    """Measure the parts of one wish. Each is run only on the seeds that pass the parts before it."""
    measured = [_Measured(part) for part in parts]
    lines = 0

    def count(frame: FrameType, event: str, argument: object) -> Any:
        nonlocal lines
        lines += 1
        if lines > MAX_LINES_PER_WISH:
            raise _OutOfLines
        return count

    def holds(each: _Measured, subject: object) -> bool:
        before = lines
        result = bool(each.part.holds(subject))
        each.lines += lines - before
        each.runs += 1
        each.failures += not result
        return result

    earlier = sys.gettrace()
    sys.settrace(count)
    try:
        with suppress(_OutOfLines, Exception):  # the search itself will meet any error again, and report it
            for seed, make_world in trials:
                world = None
                for each in measured:
                    if world is None and not each.part.of_seed:
                        world = make_world()
                    if not holds(each, seed if each.part.of_seed else world):
                        break
    finally:
        sys.settrace(earlier)
    return measured
