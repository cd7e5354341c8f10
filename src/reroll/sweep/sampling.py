"""Counting the hits in a quick sample of a sweep's points, for an estimate of how rare they are."""

import time
from typing import NamedTuple

from reroll.sweep.compiling import places
from reroll.sweep.spaces.base import size_of
from reroll.sweep.sweep import Sweep

SAMPLING_SECONDS = 0.15  # too short for a user to notice; plain Python, which is slow, gets twice as long
PIECES = 64  # the sample is taken in about this many places, since neighbouring seeds often give alike rolls
MIN_PIECE = 64  # points; fewer would not fill a kernel's lanes
PYTHON_SECONDS_A_PIECE = SAMPLING_SECONDS / 16  # for undecided points, so that one piece cannot use up the time


class HitSample(NamedTuple):
    points: int
    hits: int
    clustering: float = 1  # how many hits count as one independent hit, since neighbouring points may be alike


class _Piece(NamedTuple):
    """A run of neighbouring points in the sample."""

    points: int
    hits: float  # a fraction, if only a part of the run was decided


def sample_hits(sweep: Sweep) -> HitSample:
    """Test points from all over the sweep's span for a fraction of a second."""
    tuner, space = sweep.tuner, sweep.space
    if tuner is None:
        answers = sweep.sample(places(space, sweep.span, 1), 2 * SAMPLING_SECONDS)
        return HitSample(len(answers), sum(answers))
    piece = min(max(int(tuner.rate * SAMPLING_SECONDS / PIECES), MIN_PIECE), size_of(sweep.span))
    pieces: list[_Piece] = []
    deadline = time.perf_counter() + SAMPLING_SECONDS
    for first in places(space, sweep.span, piece):
        part = space.sift(tuner.sieve, first, piece, tuner.controls, False)
        undecided = list(part.verdicts(first))
        answers = sweep.sample(undecided, PYTHON_SECONDS_A_PIECE)
        # The piece counts only up to the first point that plain Python had no time for.
        decided = part.done if len(answers) == len(undecided) else undecided[len(answers)] - first
        pieces.append(_Piece(decided, part.counted * decided / part.done + sum(answers)))
        if time.perf_counter() > deadline:
            break
    sampled, hits = sum(each.points for each in pieces), sum(each.hits for each in pieces)
    return HitSample(sampled, round(hits), _clustering(pieces, hits / sampled) if hits else 1)


def _clustering(pieces: list[_Piece], rate: float) -> float:
    """The index of dispersion: how much more the pieces' hits vary than those of independent points would."""
    if len(pieces) < 2:
        return 1
    variance = sum((each.hits - rate * each.points) ** 2 for each in pieces) / (len(pieces) - 1)
    mean = sum(each.hits for each in pieces) / len(pieces)
    return max(variance / mean, 1)
