import numpy as np

P = np.array([0.1, 0.1])


def keep(rng):  # on NumPy's bools, + is "or"
    return (rng.random(1) < P[0]) + (rng.random(1) < P[1]) == 1 and rng.irandom(9) == 0
