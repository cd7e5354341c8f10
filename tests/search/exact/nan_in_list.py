import math


def keep(rng):
    x = math.nan if rng.irandom(99) == 50 else 1.0
    return x in [math.nan, 2.0]
