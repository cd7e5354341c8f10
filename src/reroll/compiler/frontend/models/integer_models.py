"""The functions of `math` for number theory, and those that take a float apart."""

import math
import sys

from reroll.arithmetic import float_bits
from reroll.compiler.frontend.models.builtin_models import to_real
from reroll.compiler.frontend.models.primitives import convert, index_of, outlined, unrolled

# A double has 52 bits of fraction, and above them 11 bits of exponent, to which a bias has been added.
_FRACTION_BITS, _EXPONENT_MASK, _BIAS = 52, 0x7FF, 1023
_MAX_FLOAT = sys.float_info.max
_MAX_FOR_FLOAT_ROOT = 2**100  # below this, the root in floats is off by 1 at most


def power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise NotImplementedError
    if base == 2:
        return 1 << exponent
    result = 1
    for _ in range(exponent):
        result *= base
    return result


def pow_(base: float, exp: float, mod: int | None = None) -> float:
    return base**exp if mod is None else _power_modulo(index_of(base), index_of(exp), index_of(mod))


@outlined
def _power_modulo(base: int, exponent: int, modulus: int) -> int:
    if exponent < 0 or modulus <= 0:
        raise NotImplementedError
    result, square = 1 % modulus, base % modulus
    while exponent:
        if exponent & 1:
            result = result * square % modulus
        square, exponent = square * square % modulus, exponent >> 1
    return result


def gcd(*numbers: object) -> int:
    result = 0
    for number in unrolled(numbers):
        result = _gcd(result, abs(index_of(number)))
    return result


@outlined
def _gcd(a: int, b: int) -> int:
    while b:
        a, b = b, a % b
    return a


def lcm(*numbers: object) -> int:
    result = 1
    for number in unrolled(numbers):
        size = abs(index_of(number))
        result = result // _gcd(result, size) * size if result and size else 0
    return result


@outlined
def isqrt(number: object, /) -> int:
    whole = index_of(number)
    if whole < 0:
        raise ValueError
    if whole >= _MAX_FOR_FLOAT_ROOT:
        raise NotImplementedError
    root = int(math.sqrt(whole))
    return root - (root * root > whole) + ((root + 1) * (root + 1) <= whole)


def perm(n: int, k: int | None = None, /) -> int:
    taken = index_of(n if k is None else k)
    if index_of(n) < 0 or taken < 0:
        raise ValueError
    result = int(taken <= n)
    for factor in range(n - taken + 1, n + 1) if result else range(0):
        result *= factor
    return result


def factorial(n: int, /) -> int:
    return perm(n)


def comb(n: int, k: int, /) -> int:
    if index_of(n) < 0 or index_of(k) < 0:
        raise ValueError
    result = int(k <= n)
    for taken in range(min(k, n - k)):
        result = result * (n - taken) // (taken + 1)
    return result


def _finite(number: object) -> float:
    """Return the number as a float. An infinity or NaN leaves the seed undecided."""
    real = to_real(number)
    if not math.isfinite(real):
        raise NotImplementedError
    return real


def modf(number: object, /) -> tuple[float, float]:
    real = _finite(number)
    return math.fmod(real, 1.0), convert("whole_part", real)


def frexp(number: object, /) -> tuple[float, int]:
    real = _finite(number)
    if real == 0:
        return real, 0
    bits = float_bits(real)
    exponent = (bits >> _FRACTION_BITS) & _EXPONENT_MASK
    if not exponent:
        raise NotImplementedError
    # The mantissa is the same float with an exponent of -1, which puts its size between 0.5 and 1.
    mantissa_bits = (bits & ~(_EXPONENT_MASK << _FRACTION_BITS)) | ((_BIAS - 1) << _FRACTION_BITS)
    return convert("from_pattern", mantissa_bits), exponent - (_BIAS - 1)


def ldexp(number: object, exponent: int, /) -> float:
    if not 1 - _BIAS <= index_of(exponent) <= _BIAS:  # else 2**exponent is not a normal float
        raise NotImplementedError
    return _finite(_finite(number) * convert("from_pattern", (exponent + _BIAS) << _FRACTION_BITS))


def ulp(number: object, /) -> float:
    size = abs(_finite(number))
    # The greatest float has no next one, and gives 0. `_finite` then leaves the seed undecided.
    return math.nextafter(size, _MAX_FLOAT) - size or _finite(math.inf)


MODELS = {
    pow: pow_,
    **{
        getattr(math, each.__name__): each for each in (gcd, lcm, isqrt, perm, factorial, comb, modf, frexp, ldexp, ulp)
    },
}
