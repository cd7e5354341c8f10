"""The tails of a sum of independent values, by the signed root of the likelihood ratio.

It stays accurate far out in the tails of skewed sums, where the normal approximation would raise false alarms.
"""

import math

import numpy as np

from reroll.audit.chance import normal_tail
from reroll.audit.samples import Array

BISECTIONS = 40
# The range in which the tilt's logarithm is sought, for values scaled to at most 1: from no tilt that could be told
# from none, to one that puts all the weight on the highest values.
LEAST_LOG_TILT, MOST_LOG_TILT = -30.0, 8.0


def sum_at_least(total: float, values: Array, chances: Array, tries: Array, step: float) -> float:
    """The chance that a sum is at least `total`.

    Row i of `values` and `chances` is a distribution that was drawn from `tries[i]` times. `step` is the distance
    between neighbouring totals, for the continuity correction.

    This is the saddlepoint method. Bisection finds the exponential tilt t under which `total` is the expected sum. With
    the cumulant function K, the result is the normal tail of sqrt(2 (t * excess - K(t))).
    """
    centres = (values * chances).sum(axis=1, keepdims=True)
    excess = total - step / 2 - float(tries @ centres[:, 0])  # over the expected sum
    if excess <= 0:
        return 1.0
    values = np.where(chances > 0, values - centres, 0)
    scale = float(np.abs(values).max())
    if not scale:  # nothing varies, so no excess is possible
        return 0.0
    highest = values.max(axis=1, keepdims=True)  # it is taken off in each exponent, against overflow
    low, high = LEAST_LOG_TILT, MOST_LOG_TILT
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        tilt = math.exp(middle) / scale
        tilted = chances * np.exp(tilt * (values - highest))
        if tries @ ((tilted * values).sum(axis=1) / tilted.sum(axis=1)) < excess:
            low = middle
        else:
            high = middle
    cumulant = float(tries @ (np.log(tilted.sum(axis=1)) + tilt * highest[:, 0]))
    return normal_tail(math.sqrt(2 * max(tilt * excess - cumulant, 0)))


def sum_either_way(total: float, values: Array, chances: Array, tries: Array, step: float) -> float:
    tails = (sum_at_least(sign * total, sign * values, chances, tries, step) for sign in (1, -1))
    return min(2 * min(tails), 1.0)
