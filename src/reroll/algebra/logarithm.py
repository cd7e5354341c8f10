"""Discrete logarithms to the base x, modulo a polynomial over GF(2), as far as small primes allow.

This is the method of Pohlig and Hellman. Modulo an irreducible factor of degree d, the powers of x repeat after
2**d - 1 steps. For each small prime that divides that number, the logarithm modulo the prime is found in a subgroup of
that size. Higher powers of a prime are not used. The Chinese remainder theorem joins the results. Polynomials are
given as integers, as in `polynomials`.
"""

import math
from collections.abc import Iterator

from flint import fmpz, nmod_poly

MAX_PRIME_BITS = 26  # a prime of this size takes 2**13 baby steps and as many giant ones
_FACTORING_MARGIN = 8  # bits; FLINT's search for factors of a given size may miss some, so it looks further
_KEY_TERMS = 96  # the table's key is a polynomial's lowest terms; among 2**14 steps, two all but never share 96


def logarithm(power: int, modulus: int) -> tuple[int, int] | None:
    """Return (known, period) such that x**n = power requires n = known modulo period, or None if no n can give it."""
    known, period = 0, 1
    x = nmod_poly([0, 1], 2)
    _, factors = _polynomial(modulus).factor()
    for factor, _ in factors:
        order = 2 ** factor.degree() - 1
        for prime in _small_primes(order):
            base = x.pow_mod(order // prime, factor)
            if base == 1 or period % prime == 0:  # this prime tells nothing, or nothing new
                continue
            wanted = (_polynomial(power) % factor).pow_mod(order // prime, factor)
            residue = _baby_step_giant_step(base, wanted, prime, factor)  # n modulo this prime
            if residue is None:
                return None
            # The Chinese remainder step: add as many periods to `known` as make it `residue` modulo the prime.
            periods = (residue - known) * pow(period, -1, prime) % prime
            known += periods * period
            period *= prime
    return known, period


def _polynomial(bits: int) -> nmod_poly:
    return nmod_poly([(bits >> i) & 1 for i in range(bits.bit_length())], 2)


def _small_primes(number: int) -> Iterator[int]:
    found = (int(prime) for prime, _ in fmpz(number).factor_smooth(MAX_PRIME_BITS + _FACTORING_MARGIN))
    return (prime for prime in found if prime >> MAX_PRIME_BITS == 0)


def _baby_step_giant_step(base: nmod_poly, wanted: nmod_poly, order: int, modulus: nmod_poly) -> int | None:
    """The n with base**n = wanted, in a small subgroup. It is sought as n = large * stride - small."""

    def key(value: nmod_poly) -> bytes:
        return bytes(map(int, value.truncate(_KEY_TERMS).coeffs()))

    stride, seen = math.isqrt(order) + 1, {}
    for small in range(stride):
        seen[key(wanted)] = small
        wanted = wanted * base % modulus
    giant = value = base.pow_mod(stride, modulus)
    for large in range(1, stride + 1):
        if key(value) in seen:
            return (large * stride - seen[key(value)]) % order
        value = value * giant % modulus
    return None
