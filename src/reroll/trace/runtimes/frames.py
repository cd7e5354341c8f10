"""Finding the line that depends on the frame rate, which cannot be freed at one site alone."""

import re
from collections import Counter
from itertools import zip_longest
from pathlib import Path

from reroll.logs.events import FRAMES_APART


def line_that_goes_by_frames(slower: Path, faster: Path) -> str | None:
    """Return the line of the program that draws by the frame rate, given the traces of a slower and a faster run.

    Of the two lines at which the traces part, it is the one whose count of draws grows more with the rate.
    """
    runs = [
        [line for line in path.read_bytes().split(b"\n") if line.startswith(b"draw\t")] for path in (faster, slower)
    ]
    parting = next((pair for pair in zip_longest(*runs) if pair[0] != pair[1]), None)
    if parting is None:
        return None
    # In these tracers' lines the stack is the last field.
    in_faster, in_slower = (Counter(line.rpartition(b"\t")[2] for line in run) for run in runs)
    stacks = [line.rpartition(b"\t")[2] for line in parting if line]
    # A line that the slower run never reaches counts as half a draw there, which avoids a division by zero.
    stack = max(stacks, key=lambda each: in_faster[each] / (in_slower[each] or 0.5)).decode(errors="replace")
    return re.sub(r" in \w+\s*$", "", stack.split(FRAMES_APART)[0])
