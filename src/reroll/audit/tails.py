"""Are there too few or too many low rolls, or high ones? A player who rolls again after a bad roll has too few.

A *cut* lies between two neighbouring faces. For fair dice the number of rolls below a cut is binomial, so each cut has
an exact test. That finds a small change which several faces share, and which the test of each face alone would miss.
"""

from typing import NamedTuple

import numpy as np

from reroll.audit.chance import either_way
from reroll.audit.findings import Finding, corrected, not_run
from reroll.audit.samples import Sample
from reroll.phrases import counted

MIN_ROLLS = 10  # as for the mean. The test is exact for fewer too, but could hardly ever fail


class _Tail(NamedTuple):
    """The rolls on the less likely side of one cut."""

    p_value: float  # corrected for the number of cuts
    name: str  # as in "5 or less"
    seen: int
    expected: float


def tails(sample: Sample) -> Finding:
    """Test every cut of the sample. For a player's mixed dice, also test every cut of each kind that they roll most."""
    if sample.total < MIN_ROLLS:
        return not_run("tails", f"It needs {MIN_ROLLS} rolls.")
    found = [_furthest_tail(sample)]
    for dice in sample.main_dice:
        tail = _furthest_tail(dice)
        found.append(tail._replace(name=f"{tail.name} on {dice.described}"))
    tail = min(found)
    count = f"{counted(tail.seen, 'time')}, against {tail.expected:,.1f} expected"
    return Finding(
        "tails",
        corrected(tail.p_value, len(found)),
        f"Of low and high rolls, the furthest out is {tail.name}: {count}.",
        details={"rolls": tail.name, "count": tail.seen, "expected": tail.expected},
        fault=f"{tail.name} comes too {'often' if tail.seen > tail.expected else 'seldom'} ({count})",
    )


def _furthest_tail(sample: Sample) -> _Tail:
    """The tail with the lowest p-value, among all the cuts."""
    total, cuts = sample.total, len(sample.faces) - 1
    found = []
    # Each cut is reached from its nearer end. As 1 minus the chance of the rest, a tiny chance would round to 0.
    lower_cuts = int(np.count_nonzero(np.cumsum(sample.chances)[:-1] <= 0.5))
    for way, number, rest in ((1, lower_cuts, "less"), (-1, cuts - lower_cuts, "more")):
        faces = sample.faces[::way]
        counts, chances = np.cumsum(sample.counts[::way]).tolist(), np.cumsum(sample.chances[::way]).tolist()
        for at in range(number):
            name = f"{faces[at]} or {rest}" if at else faces[0]
            found.append(_Tail(either_way(counts[at], total, chances[at]), name, counts[at], total * chances[at]))
    furthest = min(found)
    return furthest._replace(p_value=corrected(furthest.p_value, cuts))
