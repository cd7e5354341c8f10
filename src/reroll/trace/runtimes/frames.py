"""Finding the line that depends on the frame rate, which cannot be freed at one site alone."""

import re
from collections import Counter
from itertools import zip_longest
from pathlib import Path

from reroll.logs.events import FRAMES_APART


def line_that_goes_by_frames(slower: Path, faster: Path) -> str | None:
    """Of the two lines at which the traces part, the one that gains more draws from the higher frame rate."""
    runs = [
        [line for line in path.read_bytes().split(b"\n") if line.startswith(b"draw\t")] for path in (faster, slower)
    ]
    parting = next((pair for pair in zip_longest(*runs) if pair[0] != pair[1]), None)
    if parting is None:
        return None
    many, few = (Counter(line.rpartition(b"\t")[2] for line in run) for run in runs)
    stacks = [line.rpartition(b"\t")[2] for line in parting if line]
    stack = max(stacks, key=lambda each: many[each] / (few[each] or 0.5)).decode(errors="replace")
    return re.sub(r" in \w+\s*$", "", stack.split(FRAMES_APART)[0])
