"""The ways in which games soften or sharpen luck: streak breakers, pity timers, and runs of high and low rolls.

All these tests turn the rolls into an `_Event`, such as "10 or less" or "not 20", and look at its runs.

- A streak breaker steps in after some low rolls in a row. Its sign is a longest run that is too short.
- A hard pity timer gives the rare result after a fixed wait. That is the same sign, for the event "not that result".
- A soft pity timer raises the chance as the wait goes on. No limit shows, but very short and very long waits are both
  too few, which `_too_regular` tests.

Runs that are too long are the business of `streaks`.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reroll.audit.chance import normal_tail
from reroll.audit.findings import Finding, corrected, not_run
from reroll.audit.samples import Array, Sample
from reroll.audit.sums import sum_at_least

# With fewer rolls or waits, the approximations of the p-values are too rough.
MIN_ROLLS = 30
MIN_WAITS = 8
# These only bound the time.
MAX_ROLLS = 200_000
MAX_RUN = 5000
MAX_WATCHED_FACES = 12  # the rarest faces. Each further one would weaken the test, through the correction
LONG_WAIT = 4  # times the usual wait. Any longer one counts the same, so that one drought cannot decide the test
MIN_AWAITED = 1e-4  # a face with a lower chance needs too long a table of waits
MAX_AWAITED = 0.6  # nobody waits for a face with a higher chance
CUTS = (0.25, 0.5, 0.75)  # the shares of the rolls that a streak breaker might count as low
RARE_END = 0.1  # of a die with many faces, the share at either end that a player might wait for
BISECTIONS = 50  # about the bits of a double
MAX_EXPONENT = 50  # this keeps exp from overflowing, where the sum is far above 1 in any case


class _Event(NamedTuple):
    """Something that each roll either is or is not."""

    name: str  # as in "4 in a row were 10 or less"
    opposite: str
    happened: Array
    chance: float


def _low_event(sample: Sample, chances: Array, share: float) -> _Event:
    """The event that a roll is among the lowest, which have about this share."""
    last = int(np.argmin(np.abs(np.cumsum(chances)[:-1] - share)))
    low, high = f"{sample.faces[last]} or less", f"{sample.faces[last + 1]} or more"
    return _Event(low, high, sample.symbols[:MAX_ROLLS] <= last, float(chances[: last + 1].sum()))


def _negated(event: _Event) -> _Event:
    return _Event(event.opposite, event.name, ~event.happened, 1 - event.chance)


def _run_lengths(happened: Array) -> Array:
    """The length of the run before each roll without the event, and then of the last run.

    With Y for the event, "Y Y n n Y" gives 2, 0 and 1.
    """
    return np.asarray(np.diff(np.flatnonzero(np.r_[True, ~happened, True])) - 1)


def runs(sample: Sample) -> Finding:
    """The Wald-Wolfowitz test of the number of runs of high and low rolls, with a continuity correction."""
    is_low = _low_event(sample, sample.shares, 0.5).happened
    total, lows = len(is_low), int(is_low.sum())
    if min(lows, total - lows) < MIN_ROLLS // 2:
        return not_run("runs", f"It needs {MIN_ROLLS // 2} high and {MIN_ROLLS // 2} low rolls.")
    count = 1 + int((is_low[1:] != is_low[:-1]).sum())
    expected = 1 + 2 * lows * (total - lows) / total
    spread = math.sqrt((expected - 1) * (expected - 2) / (total - 1))
    p_value = min(2 * normal_tail((abs(count - expected) - 0.5) / spread), 1)
    text = f"High and low rolls come in {count:,} runs, against {expected:,.1f} expected."
    fault = "high and low rolls take turns too often" if count > expected else "high and low rolls come in streaks"
    return Finding("runs", p_value, text, details={"runs": count, "expected": expected}, fault=fault)


def no_longer_run(longest: int, chance: float, total: int) -> float:
    """The chance that an event never comes more than `longest` times in a row (Feller's approximation)."""
    length = longest + 1
    if length > min(total, MAX_RUN) or not 0 < chance < 1:
        return 1.0
    # Each further roll multiplies that chance by a decay d. The rolls fall into blocks of k events and then one other
    # roll, where k is below `length`. So d is the root of this renewal equation, whose left side falls as d grows:
    #     the sum over k of chance**k * (1 - chance) / d**(k + 1) = 1
    powers = np.arange(length)
    low, high = 1 - chance, 1.0
    for _ in range(BISECTIONS):
        decay = (low + high) / 2
        renewal = (1 - chance) / decay * np.exp(np.minimum(powers * math.log(chance / decay), MAX_EXPONENT)).sum()
        if renewal > 1:
            low = decay
        else:
            high = decay
    return float((1 - chance**length) * high ** (total - length))


def _cut_short(event: _Event) -> tuple[float, str]:
    """The p-value of the event's longest run being so short, and a sentence about it."""
    longest, total = int(_run_lengths(event.happened).max()), len(event.happened)
    # This is the length of run of which one is expected.
    usual = math.log(max(total * (1 - event.chance), 1)) / -math.log(event.chance)
    text = f"No more than {longest:,} in a row were {event.name}, where about {usual:,.0f} is usual."
    return no_longer_run(longest, event.chance, total), text


def streak_breaker(sample: Sample, chances: Array) -> Finding:
    """Test whether the longest streaks of low rolls, or of high ones, are too short."""
    events = [_low_event(sample, chances, share) for share in CUTS]
    cuts = {event.name: event for event in events if 0 < event.chance < 1}  # two shares may give the same cut
    if len(sample.symbols) < MIN_ROLLS or not cuts:
        return not_run("streak breaker", f"It needs {MIN_ROLLS} rolls.")
    found = [(*_cut_short(side), side.name) for event in cuts.values() for side in (event, _negated(event))]
    p_value, text, name = min(found)
    fault = f"streaks of {name} are cut short, as a streak breaker does"
    return Finding("streak breaker", corrected(p_value, len(found)), text, fault=fault)


def _droughts(sample: Sample, chances: Array) -> Iterator[_Event]:
    """Yield the absence of each result that a player might wait for.

    Those are the rarest faces. For a die with many numbers they are its two ends, and its highest and lowest tenth.
    """
    faces = np.argsort(chances, kind="stable")[:MAX_WATCHED_FACES].tolist()
    if sample.numbers is not None and len(chances) > MAX_WATCHED_FACES:
        faces = [0, len(chances) - 1]
        yield from (_low_event(sample, chances, 1 - RARE_END), _negated(_low_event(sample, chances, RARE_END)))
    for face in faces:
        name = sample.faces[face]
        yield _Event(f"not {name}", name, sample.symbols[:MAX_ROLLS] != face, 1 - float(chances[face]))


def _too_regular(drought: _Event) -> tuple[float, str] | None:
    """The score test for a chance that rises during the wait: a p-value and a sentence, or None if it cannot run.

    A wait is the number of misses before the awaited result. Without a timer it has a geometric distribution. Each
    wait gets a score that is highest near the mean wait and falls off on both sides, so a high sum of scores says that
    the waits are too much alike.
    """
    waits = _run_lengths(drought.happened)[:-1]  # the last has not ended
    miss_chance = drought.chance
    chance = 1 - miss_chance
    if len(waits) < MIN_WAITS or not MIN_AWAITED <= chance <= MAX_AWAITED:
        return None
    lengths = np.arange(math.ceil(LONG_WAIT / chance) + 1)  # the last stands for all longer ones too
    chances = np.r_[chance * miss_chance ** lengths[:-1], miss_chance ** lengths[-1]]
    mean_wait = miss_chance / chance
    # Let the log-odds after k misses be those of `chance`, plus slope * (k - mean_wait). A wait's score is the
    # derivative of its log-likelihood by the slope, at 0. That is (k - mean_wait) for the roll that ended it, less
    # `chance` times the sum of (k - mean_wait) over all of its rolls.
    sum_over_rolls = lengths * (lengths + 1) / 2 - mean_wait * (lengths + 1)
    scores = lengths - mean_wait - chance * sum_over_rolls
    total = float(scores[np.minimum(waits, lengths[-1])].sum())
    p_value = sum_at_least(total, scores[None], chances[None], np.array([len(waits)]), step=chance * mean_wait)
    spread = f"{waits.std():,.1f} rolls, where chance gives {math.sqrt(miss_chance) / chance:,.1f}"
    return p_value, f"The waits for {drought.opposite} vary by {spread}."


def pity(sample: Sample, chances: Array) -> Finding:
    """Test whether the waits for rare faces are cut short, or are too regular."""
    droughts = [event for event in _droughts(sample, chances) if 0 < event.chance < 1]
    if len(sample.symbols) < MIN_ROLLS or not droughts:
        return not_run("pity timer", f"It needs {MIN_ROLLS} rolls.")
    found = [(*each, event.opposite) for event in droughts for each in (_cut_short(event), _too_regular(event)) if each]
    p_value, text, name = min(found)
    fault = f"{name} gets likelier the longer it has not come, as with a pity timer"
    return Finding("pity timer", corrected(p_value, len(found)), text, fault=fault, is_diagnosis=len(chances) == 2)
