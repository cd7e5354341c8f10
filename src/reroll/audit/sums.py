"""The tails of a sum of independent values, by the signed root of the likelihood ratio.

It stays accurate far out in the tails of skewed sums, where the normal approximation would raise false alarms.
"""

import math

import numpy as np

from reroll.audit.chance import normal_tail
from reroll.audit.samples import Array

BISECTIONS = 40


def sum_at_least(total: float, values: Array, chances: Array, tries: Array, step: float) -> float:
    """Row i of `values` and `chances` is a distribution that was drawn from `tries[i]` times.

    `step` is the distance between neighbouring totals, for the continuity correction.
    """
    centres = (values * chances).sum(axis=1, keepdims=True)
    excess, values = total - step / 2 - float(tries @ centres[:, 0]), np.where(chances > 0, values - centres, 0)
    if excess <= 0 or not (scale := float(np.abs(values).max())):
        return 1.0 if excess <= 0 else 0.0
    highest = values.max(axis=1, keepdims=True)
    low, high = -30.0, 8.0  # the logarithm of the tilt
    for _ in range(BISECTIONS):
        tilt = math.exp(middle := (low + high) / 2) / scale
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
