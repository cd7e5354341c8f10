"""Discrete logarithms to the base x, modulo a polynomial over GF(2), as far as small primes allow."""

import math
from collections.abc import Iterator
from typing import Any

from flint import fmpz, nmod_poly

MAX_PRIME_BITS = 26


def logarithm(power: int, modulus: int) -> tuple[int, int] | None:
    """(k, m) such that x**n = power requires n = k modulo m; None if no n can give it (Pohlig-Hellman)."""
    known, period, x = 0, 1, nmod_poly([0, 1], 2)
    for factor, _ in _polynomial(modulus).factor()[1]:
        order = 2 ** factor.degree() - 1
        for prime in _small_primes(order):
            base, wanted = (each.pow_mod(order // prime, factor) for each in (x, _polynomial(power) % factor))
            if base == 1 or period % prime == 0:
                continue
            rest = _by_halves(base, wanted, prime, factor)
            if rest is None:
                return None
            known, period = known + period * ((rest - known) * pow(period, -1, prime) % prime), period * prime
    return known, period


def _polynomial(bits: int) -> Any:
    return nmod_poly([(bits >> i) & 1 for i in range(bits.bit_length())], 2)


def _small_primes(number: int) -> Iterator[int]:
    found = (int(prime) for prime, _ in fmpz(number).factor_smooth(MAX_PRIME_BITS + 8))
    return (prime for prime in found if prime >> MAX_PRIME_BITS == 0)


def _by_halves(base: Any, wanted: Any, order: int, modulus: Any) -> int | None:
    """A discrete logarithm in a small subgroup, by the baby-step giant-step method."""

    def key(value: Any) -> bytes:
        return bytes(map(int, value.truncate(96).coeffs()))

    stride, seen = math.isqrt(order) + 1, {}
    for small in range(stride):
        seen[key(wanted)], wanted = small, wanted * base % modulus
    giant = value = base.pow_mod(stride, modulus)
    for large in range(1, stride + 1):
        if key(value) in seen:
            return (large * stride - seen[key(value)]) % order
        value = value * giant % modulus
    return None
