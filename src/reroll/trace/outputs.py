"""Comparing what two runs print."""

import re
from itertools import zip_longest
from pathlib import Path

from reroll.errors import shorten

_TIMES_AND_IDS = (
    rb"[\d.,e-]+ ?(?:[mun]?s|secs?|(?:milli|micro)?seconds|fps|it/s|[kmg]i?b)\b|\d+:\d\d(?::\d\d)?(?:[.,]\d+)?"
    rb"|0x[0-9a-f]+|[0-9a-f]{8}(?:-?[0-9a-f]{4}){4,}[0-9a-f]*|(?<![\d.])\d{10,}(?:\.\d+)?|\S*\bte?mp\S*"
    rb"|\b(?:pid|process|thread|worker|time|elapsed|took|fps)\D{0,20}[\d._e-]+|\b(?:in|after) \d+\.\d+"
)
TIMES_AND_IDS = re.compile(_TIMES_AND_IDS, re.IGNORECASE)
AND_REALS = re.compile(_TIMES_AND_IDS + rb"|\d+(?:\.\d+)?e-\d+|\d+\.\d{3,}", re.IGNORECASE)


def first_difference(left: Path, right: Path, ignored: re.Pattern[bytes] | None = None) -> str | None:
    """Describe the first difference. Threads and processes print in any order, so the order of lines does not count."""
    first, balance = None, 0
    with left.open("rb") as ours, right.open("rb") as theirs:
        for number, pair in enumerate(zip_longest(ours, theirs, fillvalue=b""), 1):
            a, b = (ignored.sub(b"", line[:2000]) + line[2000:] if ignored else line for line in pair)
            if a != b:
                first, balance = first or (number, pair), balance + hash(a) - hash(b)
    if first is None or not balance:
        return None
    shown = " and ".join(f'"{shorten(line.decode(errors="replace").strip())}"' for line in first[1])
    return f"line {first[0]} of what they print differs: {shown}"
