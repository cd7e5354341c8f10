"""Python's `%` and `//` of reals, written with C's `fmod`. A port that needs these functions translates them.

The result of `fmod` is exact, and has the sign of the dividend. Python's remainder has the sign of the divisor, and
its quotient is the whole number that goes with that remainder. So `1 // 0.1` is 9.0, although `1 / 0.1` is 10.0.
"""

import math


def real_remainder(dividend: float, divisor: float) -> float:
    rest = math.fmod(dividend, divisor)
    if rest == 0:
        return 0.0 if divisor > 0 else -0.0
    if rest < 0 < divisor or divisor < 0 < rest:
        return rest + divisor
    return rest


def real_quotient(dividend: float, divisor: float) -> float:
    rest = math.fmod(dividend, divisor)
    quotient = (dividend - rest) / divisor
    if rest < 0 < divisor or divisor < 0 < rest:
        quotient -= 1.0
    if quotient == 0:
        return 0.0 * (dividend / divisor)  # The zero has the sign of the true quotient.
    # The division may have missed the whole number by a rounding error. Take the nearest, or the lower of two.
    fraction = math.fmod(quotient, 1.0)
    if fraction > 0.5:
        return quotient - fraction + 1.0
    if fraction <= -0.5:
        return quotient - fraction - 1.0
    return quotient - fraction
