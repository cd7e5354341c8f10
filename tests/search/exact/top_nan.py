import math


def score(rng):  # docs: "None, or a NaN in it, leaves a seed out"
    return (rng.irandom(1), math.nan if rng.irandom(1) else rng.irandom(300))
