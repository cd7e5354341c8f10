"""Which lines of a filter do the most work."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

from reroll.compiler.backend.line_counts import CountingKernel
from reroll.compiler.errors import Unsupported
from reroll.sweep.compiling import places
from reroll.sweep.scouting import analysis_of
from reroll.sweep.spaces.base import Controls
from reroll.sweep.sweep import Sweep

MAX_LINES = 3  # at most this many lines are reported
LEAST_SHARE = 0.05  # any line but the busiest is reported only if it does this share of the operations
_PIECES, _PIECE = 64, 32  # the sample has this many pieces, each of this many consecutive points
_ENOUGH_WORK = 10**8  # operations, after which a slow filter's sample ends


class BusyLine(NamedTuple):
    share: float  # of all the operations
    place: str  # empty for the first seeding


def busiest_lines(sweep: Sweep) -> list[BusyLine]:
    """The lines that do the most operations on a sample, counted in the general tier with no stage before it."""
    space, keep = sweep.space, sweep.keep
    if keep.outline or keep.written:  # a rolls file has no such lines
        return []
    try:
        kernel = CountingKernel(analysis_of(sweep.compilation), keep.bits)
    except Unsupported:
        return []
    sieve, piece, counts = keep.sieve([kernel]), min(_PIECE, space.size), Counter[str]()
    for first in islice(places(space, range(space.size), piece), _PIECES):
        space.sift(sieve, first, piece, Controls(), False)
        counts = Counter(kernel.counts(sieve.scratch(0)))  # since the first piece
        if counts.total() > _ENOUGH_WORK:
            break
    lines = [BusyLine(count / counts.total(), place) for place, count in counts.most_common(MAX_LINES) if count]
    return lines[:1] + [line for line in lines[1:] if line.share >= LEAST_SHARE]
