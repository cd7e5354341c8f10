"""Whole numbers and ranges as people type them. `name` is the flag or the field, for a message."""

import re
from datetime import datetime

from reroll.engines.base import whole_number
from reroll.errors import RerollError, shorten
from reroll.options import option


def integer(text: str, name: str) -> int:
    """Parse a whole number. It also takes 1e18, 2**32 and 10^18, which are easier to type than their digits."""
    number = whole_number(text.strip())
    power = re.fullmatch(r"(-?)([0-9]{1,9})(\^|\*\*|[eE])([0-9]{1,2})", text.strip())
    if power:
        base, exponent = int(power[2]), int(power[4])
        number = base * 10**exponent if power[3] in "eE" else base**exponent
        if power[1]:
            number = -number
    if number is None:
        raise RerollError(f'{name} takes a whole number, such as 152, -3 or 0x1F, and not "{shorten(text)}".')
    return number


def span(text: str | None, name: str) -> range | None:
    """Parse `A..B`, with both ends included, or a single number."""
    if text is None:
        return None
    first, dots, last = text.partition("..")
    try:
        start, end = integer(first, name), integer(last if dots else first, name)
    except RerollError:
        raise RerollError(
            f'{name} takes a range of whole numbers, such as 0..99999, and not "{shorten(text)}".'
        ) from None
    if start > end:
        raise RerollError(f"{name} {start}..{end} is empty. Put the lower end first.")
    return range(start, end + 1)


def seed_ranges(text: str | None) -> list[range] | None:
    """Parse ranges of seeds. A range of local dates and times gives one of seconds and one of milliseconds."""
    if text is None or not re.match(r"\s*\d{4}-\d", text):
        numbers = span(text, option("seeds"))
        return [numbers] if numbers else None
    ends = [end.strip() for end in text.split("..")]
    try:
        first, last = (int(datetime.fromisoformat(end).timestamp()) for end in (ends[0], ends[-1]))
    except (ValueError, OverflowError, OSError):
        raise RerollError(
            f"Dates in {option('seeds')} look like 2026-03-01..2026-03-02, or 2026-03-01T18:30."
        ) from None
    # The end takes in all of its last day, hour, minute or second.
    time_of_day = re.sub(r"(Z|[-+].*)$", "", ends[-1][len("2026-03-01T") :])  # This drops any time zone.
    given_units = len(time_of_day.split(":")) if time_of_day else 0
    last += (86_400, 3600, 60, 1)[given_units]
    if len(ends) > 2 or first >= last:
        raise RerollError(f"{option('seeds')} {shorten(text)} is empty. Put the earlier date first.")
    return [range(first, last), range(first * 1000, last * 1000)]
