"""Whether two lines differ only in times: in readings of their runs' clocks, or differences of readings.

Each tracer lists what its clock gave. A number is a time only if the *same* readings give it in both runs, in one of
the usual units or as a field of a date. The two clocks start on other days and go at other, uneven speeds, so a result
that is computed from the time does not fit. A `Pair` is one time in seconds, as our run and then their run had it.

For example, our run reads 10.000 and then 10.001, and theirs 55.000 and 55.003. Then "took 1 ms" and "took 3 ms" differ
only in a time, since one difference of readings gives both numbers.

To recognise a new unit, add its symbol to `_SECONDS_IN` and the beginnings of its names to `_UNIT_NAMES`. The pattern
`_UNIT` is built from those two.
"""

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from reroll.trace.dates import Calendar, Pair

SURE_DIGITS = 5  # A number with this many digits is unlikely to match a duration by accident, even with no unit.

# These bound the work. A duration between other readings is not recognised, and the verdict is then "not known".
MAX_PAIRS = 100_000  # About this many pairs of nearby readings are tried as the start and the end of a stopwatch.
MIN_REACH = 4  # However many readings there are, each is paired with at least this many that follow it.
MAX_ANCHORS = 1000  # A long duration may be measured from about this many readings, which are called anchors.

NOISE = 1e-6  # A date that is held in a double may be off by this many seconds.
MIN_DURATION_SECONDS = 5e-5  # No tracer's clock takes a smaller step, so a smaller number is not a time.
FIRST_DATE = 10**8  # This is in 1973. A smaller reading is no date, and counts from some other start than 1970.
_MAX_EXPONENT_LENGTH = 6  # No float needs more characters, and `int` refuses a text of thousands of digits.

_SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
# The symbol for each word that begins in this way. So "millis" and "milliseconds" both mean "ms".
_UNIT_NAMES = {
    "nano": "ns",
    "micro": "us",
    "usec": "us",
    "milli": "ms",
    "msec": "ms",
    "sec": "s",
    "min": "m",
    "hour": "h",
}
_UNNAMED_UNITS = (1, 1e-3, 1e-6, 1e-9, 1e-7, 60)  # These are tried for a bare number. 1e-7 is .NET's tick.
_UNIT = rf"(?: ?(?P<unit>(?:{'|'.join(_UNIT_NAMES)})[a-z]*|{'|'.join(_SECONDS_IN)})\b)?"
# This matches 1:02.5 or 1:02:03. Its empty group is there because `_Number.of` reads a `unit` from every match.
_STOPWATCH = re.compile(r"(?P<number>\d+(?::\d\d){1,2}(?:\.\d+)?)(?P<unit>)")
_MINUS = r"(?:(?<![\w.])-)?"  # The hyphen in "run-3" or "1-3" is not a sign.
# Both are tried, since "1,234" may be two numbers, as the first has it, or one, as the second has it.
_NUMBERS = (
    re.compile(rf"(?P<number>{_MINUS}\d+(?:\.\d+)?(?:[eE][-+]\d+)?)" + _UNIT),
    re.compile(r"(?P<number>\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?)" + _UNIT),
)
_PADDING = re.compile(r"\s+|^=+|=+$")  # Spaces and pytest's rows of "=" change with the width of a time.
# Marks that replace the times that have been found. They are lone surrogates, which no decoded text holds.
# The second begins with the first, so a search for _A_TIME finds both.
_A_TIME = "\ud800"
_MAYBE_A_TIME = _A_TIME + "\ud801"


class Fit(Enum):
    """How well times explain the difference between two lines."""

    DATES = auto()  # only dates differ
    SURE = auto()  # numbers differ, which have a unit or many digits
    UNSURE = auto()  # a small bare number differs, which may have fitted by chance


class Reading(NamedTuple):
    """One value that a run got from its clock, and the place in the program that asked for it."""

    site: str
    seconds: float


class _Number(NamedTuple):
    """A number in a line of output, which may be a time."""

    value: float
    precision: float  # the worth of its last digit
    unit: float | None  # in seconds, if it is named

    @classmethod
    def of(cls, match: re.Match[str]) -> "_Number":
        """Parse a match of `_STOPWATCH`, such as 1:02.5, or of one of `_NUMBERS`, such as 3.2 ms."""
        text = match["number"].replace(",", "").lower()
        name = match["unit"]
        digits, _, exponent = text.partition("e")
        decimals = len(digits.partition(".")[2])
        power = int(exponent[:_MAX_EXPONENT_LENGTH] or 0)
        precision = float(f"1e{power - decimals}")
        if ":" in text:
            return cls(sum(float(part) * 60**at for at, part in enumerate(reversed(text.split(":")))), precision, 1)
        if not name:
            return cls(float(text), precision, None)
        symbol = next((symbol for beginning, symbol in _UNIT_NAMES.items() if name.startswith(beginning)), name)
        return cls(float(text), precision, _SECONDS_IN[symbol])

    def in_seconds(self, unit: float) -> tuple[float, float]:
        """Return the middle and the half-width, in seconds, of the times that may have been printed as this number.

        It may have been rounded either way, but not up from less than half of itself: no tiny time is printed as 1.
        """
        size = abs(self.value)
        low, high = max(size - self.precision, size / 2), size + self.precision
        return math.copysign((low + high) / 2 * unit, self.value), (high - low) / 2 * unit + NOISE


class Clocks:
    """The clock readings of two runs, which tell the times in their output from other numbers."""

    def __init__(self, ours: Sequence[Reading], theirs: Sequence[Reading], real: Iterable[Pair] = ()) -> None:
        """`real` has the whole seconds in which the runs really ran, for a date from a clock that is not pinned."""
        self._ours, self._theirs, self._real = ours, theirs, real

    def explain(self, ours: str, theirs: str) -> Fit | None:
        """How two lines are the same apart from times, or None if they are not."""
        lines = self._calendar.marked(ours, theirs, _A_TIME)
        if _is_same_but_for_times(*lines):
            return Fit.DATES
        lines = self._without_numbers(_STOPWATCH, *lines)
        for pattern in _NUMBERS:
            bare = self._without_numbers(pattern, *lines)
            if _is_same_but_for_times(*bare):
                return Fit.UNSURE if _MAYBE_A_TIME in bare[0] else Fit.SURE
        return None

    @cached_property
    def _aligned(self) -> list[tuple[str, Pair]]:
        """The readings that both runs made, with their sites, in the first run's order."""
        theirs = dict(_keyed_readings(self._theirs))
        indexes = {(index, theirs[key]) for key, index in _keyed_readings(self._ours) if key in theirs}
        aligned = []
        for our_index, their_index in sorted(indexes):
            site, our_seconds = self._ours[our_index]
            aligned.append((site, (our_seconds, self._theirs[their_index].seconds)))
        return aligned

    @cached_property
    def _calendar(self) -> Calendar:
        def is_reading(seconds: Pair, slack: Pair) -> bool:
            return _has_pair_near(self._readings, seconds, (slack[0] + NOISE, slack[1] + NOISE))

        moments = {(ours // 1, theirs // 1) for _, (ours, theirs) in self._aligned if min(ours, theirs) > FIRST_DATE}
        return Calendar(moments.union(self._real), is_reading)

    def _without_numbers(self, pattern: re.Pattern[str], ours: str, theirs: str) -> tuple[str, str]:
        """Return the lines with a mark in place of each differing number that is a time."""
        our_matches = list(pattern.finditer(ours))
        their_matches = list(pattern.finditer(theirs))
        if len(our_matches) != len(their_matches):
            return ours, theirs
        marks: list[str | None] = []  # None leaves a number as it is
        for our_match, their_match in zip(our_matches, their_matches, strict=True):
            if our_match[0] == their_match[0]:
                marks.append(None)
            else:
                marks.append(self._mark(_Number.of(our_match), _Number.of(their_match)))

        def marked(line: str) -> str:
            remaining = iter(marks)
            return pattern.sub(lambda match: next(remaining) or match[0], line)

        return marked(ours), marked(theirs)

    def _mark(self, ours: _Number, theirs: _Number) -> str | None:
        """Return the mark for two numbers that are the same time in some unit, or None if they are not."""
        units = [(unit, unit) for unit in _UNNAMED_UNITS]
        if ours.unit and theirs.unit:  # they may differ, as in "900 ms" and "1.2 s"
            units = [(ours.unit, theirs.unit)]
        for our_unit, their_unit in units:
            sizes = abs(ours.value) * our_unit, abs(theirs.value) * their_unit
            if any(0 < size < MIN_DURATION_SECONDS for size in sizes):
                continue
            seconds, slack = zip(ours.in_seconds(our_unit), theirs.in_seconds(their_unit), strict=True)
            if self._is_time(seconds, slack) or self._is_time((-seconds[0], -seconds[1]), slack):
                # Both numbers must fit the same readings, so a unit or many digits in one of them is evidence enough.
                has_many_digits = abs(theirs.value) >= theirs.precision * 10 ** (SURE_DIGITS - 1)
                return _A_TIME if ours.unit or has_many_digits else _MAYBE_A_TIME
        return None

    def _is_time(self, seconds: Pair, slack: Pair) -> bool:
        """Whether the pair is near a reading, a short duration, or the time from an anchor to a reading."""
        if _has_pair_near(self._readings, seconds, slack) or _has_pair_near(self._short_durations, seconds, slack):
            return True
        ends = ((our_start + seconds[0], their_start + seconds[1]) for our_start, their_start in self._anchors)
        return any(_has_pair_near(self._readings, end, slack) for end in ends)

    @cached_property
    def _readings(self) -> list[Pair]:
        return sorted((pair for _, pair in self._aligned), key=_their_seconds)

    @cached_property
    def _short_durations(self) -> list[Pair]:
        """The times between readings that are near each other in order, sorted as `_has_pair_near` needs."""
        pairs = [pair for _, pair in self._aligned]
        reach = min(len(pairs), max(MAX_PAIRS // (len(pairs) or 1), MIN_REACH))
        steps = (zip(pairs, pairs[gap:], strict=False) for gap in range(1, reach + 1))
        durations = ((end[0] - start[0], end[1] - start[1]) for step in steps for start, end in step)
        return sorted(durations, key=_their_seconds)

    @cached_property
    def _anchors(self) -> list[Pair]:
        """The first reading at each site, and then all those at the sites that are read least."""
        by_site = defaultdict(list)
        for site, pair in self._aligned:
            by_site[site].append(pair)
        anchors = [pairs[0] for pairs in by_site.values()]
        for pairs in sorted(by_site.values(), key=len):
            if len(anchors) + len(pairs) <= MAX_ANCHORS:
                anchors += pairs[1:]
        return anchors


def _keyed_readings(readings: Sequence[Reading]) -> Iterator[tuple[tuple[object, ...], int]]:
    """Yield (key, index) for each reading. Readings of two runs that share a key are taken for the same one.

    One key is the reading's site and its turn there. But a loop that waits reads the clock more or less often, so the
    last reading at a site, and both ends of each unbroken burst at it, have keys too.
    """
    counts, bursts = Counter[str](), Counter[str]()
    last = {reading.site: at for at, reading in enumerate(readings)}
    for at, (site, _) in enumerate(readings):
        counts[site] += 1
        yield (site, counts[site]), at
        if at == last[site]:
            yield (site, "last"), at
        if at == 0 or readings[at - 1].site != site:
            bursts[site] += 1
            yield (site, "begins", bursts[site]), at
        if at + 1 == len(readings) or readings[at + 1].site != site:
            yield (site, "ends", bursts[site]), at


def _their_seconds(pair: Pair) -> float:
    return pair[1]


def _has_pair_near(pairs: list[Pair], wanted: Pair, slack: Pair) -> bool:
    """Whether some pair is within `slack` of `wanted` in both runs. The pairs must be sorted by `_their_seconds`."""
    for at in range(bisect_left(pairs, wanted[1] - slack[1], key=_their_seconds), len(pairs)):
        if pairs[at][1] > wanted[1] + slack[1]:
            break
        if abs(pairs[at][0] - wanted[0]) <= slack[0]:
            return True
    return False


def _is_same_but_for_times(ours: str, theirs: str) -> bool:
    return _A_TIME in ours and _PADDING.sub("", ours.strip()) == _PADDING.sub("", theirs.strip())
