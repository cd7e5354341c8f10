"""Polynomials over GF(2), held as integers: bit k is the coefficient of x**k."""

from collections.abc import Iterable


def degree(polynomial: int) -> int:
    return polynomial.bit_length() - 1


def multiply(left: int, right: int) -> int:
    product = 0
    while right:
        lowest = right & -right
        product ^= left << degree(lowest)
        right ^= lowest
    return product


def remainder(polynomial: int, modulus: int) -> int:
    length = modulus.bit_length()
    while (excess := polynomial.bit_length() - length) >= 0:
        polynomial ^= modulus << excess
    return polynomial


def power_of_x(exponent: int, modulus: int) -> int:
    """x**exponent modulo `modulus`, which needs a constant term if the exponent is negative."""
    result = 1
    for digit in f"{abs(exponent):b}":
        result = int(f"{result:b}", 4)  # squaring spreads the bits apart, as reading them in base 4 does
        if digit == "1" and exponent > 0:
            result <<= 1
        elif digit == "1":  # divide by x, after adding the modulus if that is needed to clear the constant term
            result = (result ^ modulus if result & 1 else result) >> 1
        result = remainder(result, modulus)
    return result


def minimal_polynomial(bits: Iterable[int]) -> int:
    """The shortest recurrence that a sequence obeys (Berlekamp-Massey). It needs twice that many bits."""
    connection, length = 1, 0  # the recurrence so far, with bit k for the term k places back, and its order
    fallback, gap = 1, 1  # the recurrence before the order last grew, and how many bits ago that was
    recent = 0  # the bits so far, the latest lowest
    for position, bit in enumerate(bits):
        recent = (recent << 1) | bit
        if (connection & recent).bit_count() & 1:  # the recurrence predicts this bit wrongly
            corrected = connection ^ (fallback << gap)
            if 2 * length <= position:
                fallback, length, gap = connection, position + 1 - length, 0
            connection = corrected
        gap += 1
    return int(f"{connection:0{length + 1}b}"[::-1], 2)
