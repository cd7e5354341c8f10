"""Affine maps of vectors modulo any number: lagged Fibonacci, Lehmer and multiple recursive generators.

A map obeys its own characteristic polynomial (Cayley-Hamilton). So n steps equal a weighted sum of the first few steps,
whose weights are the coefficients of x**n modulo that polynomial. That is far cheaper than a power of the matrix.
"""

import operator
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple


class ModularMap(NamedTuple):
    matrix: tuple[tuple[int, ...], ...]
    constant: tuple[int, ...]
    modulus: int

    def apply(self, vector: Sequence[int]) -> list[int]:
        rows = zip(self.matrix, self.constant, strict=True)
        return [(sum(map(operator.mul, row, vector)) + constant) % self.modulus for row, constant in rows]

    def jump(self, vector: Sequence[int], count: int) -> list[int]:
        """The map applied `count` times. Raises ValueError if that is negative and the map cannot be undone."""
        total = [0] * len(vector)
        for weight in _power_of_x(count, _recurrence(self), self.modulus):
            total = [(sum_ + weight * word) % self.modulus for sum_, word in zip(total, vector, strict=True)]
            vector = self.apply(vector)
        return total


@cache
def _recurrence(step: ModularMap) -> list[int]:
    """The characteristic polynomial, lowest term first, of the map with its constant as one more dimension."""
    from flint import fmpz_mat

    rows = [[*row, constant] for row, constant in zip(step.matrix, step.constant, strict=True)]
    polynomial = fmpz_mat([*rows, [0] * len(rows) + [1]]).charpoly()
    return [int(coefficient) % step.modulus for coefficient in polynomial.coeffs()]


def _power_of_x(exponent: int, monic: list[int], modulus: int) -> list[int]:
    """The coefficients of x**exponent modulo a monic polynomial, lowest first, by square and multiply."""
    size = len(monic) - 1

    def multiply(a: list[int], b: list[int]) -> list[int]:
        product = [0] * (2 * size)
        for i, x in enumerate(a):
            product[i : i + len(b)] = [old + x * y for old, y in zip(product[i:], b, strict=False)]
        # Long division: each highest term in turn is cancelled by a multiple of the monic polynomial.
        for i in range(size - 1, -1, -1):
            top = product.pop() % modulus
            product[i:] = [old - top * c for old, c in zip(product[i:], monic, strict=False)]
        return [coefficient % modulus for coefficient in product]

    base = [0, 1]
    if exponent < 0:  # c0 + x * (c1 + c2 * x + ...) = 0, so 1 / x is that bracket over -c0
        base = [-c * pow(monic[0], -1, modulus) for c in monic[1:]]
    result = [1]
    for digit in f"{abs(exponent):b}":
        result = multiply(result, result)
        if digit == "1":
            result = multiply(result, base)
    return result
