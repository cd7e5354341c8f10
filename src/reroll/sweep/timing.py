"""Timing a sieve on the calling thread."""

from collections.abc import Callable

from reroll.compiler.backend.kernel import BLOCK
from reroll.compiler.backend.sieve import Sieve
from reroll.sweep.clock import SHORTEST_TIME, processor_time
from reroll.sweep.shelf import Rates
from reroll.sweep.spaces.base import Controls, Space

TRIAL = 0.003  # seconds of one run; long enough to hide the cost of a call, and short enough to miss most interruptions
_LEAST_POINTS = 64  # a whole group of the widest shape
_GROWTH = 4  # times as many points are tried after a run that took under a quarter of `TRIAL`
_LONG_TRIAL = 10 * TRIAL  # after a run this long, a second one would not be worth its time


def measured(space: Space, sieve: Sieve, python_rate: Callable[[], float], likely_rate: float = 0) -> Rates:
    """The better of two runs, each of about `TRIAL` seconds. `python_rate` is asked only if points are undecided."""
    controls, count = Controls(), max(_LEAST_POINTS, int(likely_rate * TRIAL))
    rates: list[float] = []
    while len(rates) < 2:
        count = min(count, space.size)
        # Seed 0 is often unlike the rest: it may even never end.
        first = 0 if space.is_taped else min(BLOCK, space.size - count)
        started = processor_time()
        part = space.sift(sieve, first, count, controls, False)
        elapsed = max(processor_time() - started, SHORTEST_TIME)
        if elapsed < TRIAL / _GROWTH and part.done == count < space.size:
            count *= _GROWTH
            continue
        rates.append(part.done / elapsed)
        if elapsed >= _LONG_TRIAL:
            break
    rate = max(rates)
    if not part.undecided:
        return Rates(rate, rate)
    seconds_a_point = 1 / rate + part.undecided / part.done / python_rate()
    return Rates(1 / seconds_a_point, rate)
