"""Finds the dates and times of day in which two lines differ, in any order and with any separators.

A *moment* is one reading of the clock, as a pair: its time in the first run and in the second. Each moment is written
in every form of `strftime`, which gives pairs of words or numbers, such as ("mar", "jun"). Two lines differ by a date
where their own pairs are among those. A pair counts only beside another part of the same moment, since alone it may be
any small number.

For "at 14:05, score 3" and "at 09:41, score 7", the pairs ("14", "9") and ("5", "41") are the hour and the minute of
one moment, and are marked. The pair ("3", "7") is no part of that moment, and stays.
"""

import re
import time
from collections.abc import Callable, Iterable

Pair = tuple[float, float]  # seconds, in the first run and in the second
_Token = tuple[str, str]  # a word or a number, in the first run's line and in the second's

# Each part of a date, with the ways to write it. Parts that are joined are telling even with no other beside them.
_PARTS = ("%S", "%M", "%H %I", "%p", "%d", "%a %A %w", "%j", "%m %b %B", "%Y %y", "%Z")
_JOINED = "%Y%m%d %y%m%d %d%m%Y %m%d%Y %H%M%S %H%M %Y%m%d%H%M %Y%m%d%H%M%S"
# Each form with a bit that stands for its part, so that a set of parts is an integer.
_FORMS = [(form, 1 << at) for at, forms in enumerate((*_PARTS, _JOINED)) for form in forms.split()]
_SECONDS_BIT, _JOINED_BIT = 1, 1 << len(_PARTS)
# Words that may stand between the parts of a date, as in `tm_hour=3, tm_min=5`, without parting them.
_BETWEEN_PARTS = frozenset("t of at year month day weekday hour min minute sec second dst false true".split())
_TOKEN = re.compile(r"(\d+|[^\W\d_]+)")
_NO_TOKEN = ("-", "-")
MAX_DIGITS = 9  # of a fraction of a second


class Calendar:
    """Knows how each moment of two runs may be written."""

    def __init__(self, moments: Iterable[Pair], is_reading: Callable[[Pair, Pair], bool]) -> None:
        """`moments` are whole seconds. `is_reading(time, slack)` says whether a clock was read that near to a time."""
        self._is_reading = is_reading
        self._parts: dict[_Token, dict[Pair, int]] = {}  # the moments that give a token, with the bits of their parts
        self._known: dict[tuple[_Token, _Token], list[Pair]] = {}  # the cache of `_moments`
        all_forms = "|".join(form for form, _ in _FORMS)
        for moment in moments:
            for dates in {tuple(map(time.localtime, moment)), tuple(map(time.gmtime, moment))}:
                ours, theirs = (map(_plain, time.strftime(all_forms, date).split("|")) for date in dates)
                for token, (_, bit) in zip(zip(ours, theirs, strict=True), _FORMS, strict=True):
                    parts = self._parts.setdefault(token, {})
                    parts[moment] = parts.get(moment, 0) | bit

    def marked(self, ours: str, theirs: str, mark: str) -> tuple[str, str]:
        """Return the lines with `mark` in place of each part of a date in which they differ."""
        a, b = _TOKEN.split(ours), _TOKEN.split(theirs)  # tokens are at the odd places
        if len(a) != len(b):
            return ours, theirs
        places = [at for at in range(1, len(a), 2) if a[at] != b[at] or a[at].lower() not in _BETWEEN_PARTS]
        tokens = [_NO_TOKEN, _NO_TOKEN, *((_plain(a[at]), _plain(b[at])) for at in places), _NO_TOKEN]
        # Each token comes with the two before it and the one after it.
        for at, earlier, before, own, after in zip(places, tokens, tokens[1:], tokens[2:], tokens[3:], strict=False):
            if a[at] == b[at]:
                continue
            if (
                self._moments(own, before)
                or self._moments(own, after)
                or self._is_fraction(earlier, before, a[at], b[at])
            ):
                a[at] = b[at] = mark
        return "".join(a), "".join(b)

    def _moments(self, token: _Token, neighbour: _Token) -> list[Pair]:
        """Return the moments of which the two tokens are different parts, or else those that `token` joins."""
        if token not in self._parts:
            return []
        if (token, neighbour) not in self._known:
            own, beside = self._parts[token], self._parts.get(neighbour, {})
            found = [each for each in own.keys() & beside.keys() if (own[each] | beside[each]).bit_count() > 1]
            self._known[token, neighbour] = found or [each for each in own if own[each] & _JOINED_BIT]
        return self._known[token, neighbour]

    def _is_fraction(self, minutes: _Token, seconds: _Token, ours: str, theirs: str) -> bool:
        """Whether these are the digits after a moment's whole seconds. Some forms leave out their leading zeros."""
        if not (ours.isdecimal() and theirs.isdecimal()) or max(len(ours), len(theirs)) > MAX_DIGITS:
            return False
        # The digits are a decimal fraction, or a count of milliseconds or of microseconds.
        possible_units = (10.0 ** -len(ours), 10.0 ** -len(theirs)), (1e-3, 1e-3), (1e-6, 1e-6)
        moments = (each for each in self._moments(seconds, minutes) if self._parts[seconds][each] & _SECONDS_BIT)
        return any(
            self._is_reading((a + int(ours) * units[0], b + int(theirs) * units[1]), units)
            for a, b in moments
            for units in possible_units
        )


def _plain(token: str) -> str:
    """Return a token without its case and its padding, so that "03" equals "3". Zero itself becomes empty."""
    return token.lower().lstrip("0")
