"""The spectral test: the widest family of planes on which a congruential generator's successive states lie."""

import math

import numpy as np
from flint import fmpz_mat


def shortest_dual_vector(multiplier: int, modulus: int, dimensions: int) -> list[int]:
    """The shortest h, other than 0, with h[0] + h[1] * a + h[2] * a**2 + ... = 0 modulo the modulus.

    Here a is the multiplier. The planes are perpendicular to h, and 1 / |h| apart. LLL reduction gives a short vector,
    and Fincke and Pohst's enumeration then tries all that could be shorter.
    """
    rows = [[-pow(multiplier, i, modulus), *(int(i == j) for j in range(1, dimensions))] for i in range(dimensions)]
    rows[0][0] = modulus
    basis = np.array([[int(x) for x in row] for row in fmpz_mat(rows).lll().tolist()], np.int64)
    _, triangle = np.linalg.qr(basis.T.astype(float))
    counts = np.zeros(dimensions, np.int64)  # the multiple of each basis vector in the vector that is being built
    best: list[int] = basis[0].tolist()

    def search(level: int, spent: float) -> None:
        """Try each multiple of this level's vector. `spent` is the squared length that the later vectors have fixed."""
        nonlocal best
        if level < 0:
            vector = (counts @ basis).tolist()
            if 0 < math.hypot(*vector) < math.hypot(*best):
                best = vector
            return
        step = triangle[level, level]
        centre = -(triangle[level, level + 1 :] @ counts[level + 1 :]) / step
        reach = math.sqrt(max(math.hypot(*best) ** 2 - spent, 0)) / abs(step)
        for count in range(math.ceil(centre - reach), math.floor(centre + reach) + 1):
            counts[level] = count
            search(level - 1, spent + (step * (count - centre)) ** 2)

    search(dimensions - 1, 0.0)
    return best
