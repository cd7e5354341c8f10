"""Hashes of keys: a quick one for finding them, and CPython's own for the order of a set.

`operations.hashing` picks the method of `Quick` or of `Pythons` (read "Python's") that fits a key's type. In both,
`of_result` is for an object with a `__hash__` of its own, and takes the number that this returned. A method that raises
NotImplementedError leaves the seed to CPython.
"""

import math
from collections.abc import Collection
from typing import NoReturn

from reroll.compiler.frontend.models.primitives import convert, outlined, pythons_hash, quick_hash, refuse

_WORD = 2**64 - 1
# CPython hashes a number to its remainder by this prime. A hash of -1 means an error in C, and becomes -2.
_MERSENNE = 2**61 - 1
# CPython hashes a tuple by a variant of xxHash, with its primes 1, 2 and 5, which are in that order here. The next
# two numbers are CPython's own.
_PRIMES = 11400714785074694791, 14029467366897019727, 2870177450012600261
_LENGTH_SALT = 3527539
_IN_PLACE_OF_MINUS_1 = 1546275796


@outlined
def text_hash(text: str | bytes) -> int:
    """Return Bernstein's hash of a string. The compiler also runs this function in CPython, on constants."""
    # With a small start, `ir.widening` would take the total for a counter, and guard it at `limits.counter`. A hash
    # soon passes that limit, which would leave the seed undecided.
    total = _WORD
    for letter in text:
        total = (total * 33 + (ord(letter) if isinstance(letter, str) else letter)) & _WORD
    return total


class Quick:
    """Hashes that need only be equal for equal keys, such as 1 and 1.0. Their constants merely mix the bits."""

    @staticmethod
    def of_int(number: int) -> int:
        return number & _WORD

    of_result = of_int

    @staticmethod
    def of_float(number: float) -> int:
        # Below this bound, the floor fits a 64-bit int with room to spare. With `not`, NaN is left to CPython too.
        if not abs(number) < 2.0**62:
            raise NotImplementedError
        whole = math.floor(number)
        # A whole float must hash as the equal int does. Any other hashes to its 64 bits, which are its "pattern".
        return whole & _WORD if whole == number else convert("pattern", number)

    @staticmethod
    def of_tuple(items: Collection[object]) -> int:
        total = 0
        for item in items:
            total = (total * 1009 + quick_hash(item)) & _WORD
        return total

    @staticmethod
    def of_frozenset(items: Collection[object]) -> int:
        total = 0
        # A set that the filter made has `in_any_order`, from `set_models`. A sum does not depend on the items' order.
        for item in items.in_any_order() if hasattr(items, "in_any_order") else tuple(items):
            part = (quick_hash(item) * _PRIMES[0]) & _WORD
            total = (total + (part ^ (part >> 29))) & _WORD
        return total


def _signed(word: int) -> int:
    return ((word + 2**63) & _WORD) - 2**63


class Pythons:
    """CPython's own hashes, on a 64-bit machine."""

    @staticmethod
    def of_int(number: int) -> int:
        if -_MERSENNE < number < _MERSENNE:
            return number - (number == -1)  # subtracting the bool turns -1 into -2, here and below
        rest = abs(number) % _MERSENNE
        return rest if number > 0 else -rest - (rest == 1)

    @staticmethod
    def of_result(number: int) -> int:
        """Return the hash of an object whose `__hash__` returned this number."""
        return number - (number == -1) if -(2**63) <= number < 2**63 else Pythons.of_int(number)

    @staticmethod
    def of_float(number: float) -> int:
        if number != math.floor(number):
            raise NotImplementedError
        return Pythons.of_int(math.floor(number))

    @staticmethod
    def of_tuple(items: Collection[object]) -> int:
        total = _PRIMES[2]
        for item in items:
            total = (total + pythons_hash(item) * _PRIMES[1]) & _WORD
            total = (((total << 31) | (total >> 33)) * _PRIMES[0]) & _WORD  # rotate left by 31, and multiply
        total = (total + (len(items) ^ _PRIMES[2] ^ _LENGTH_SALT)) & _WORD
        return _IN_PLACE_OF_MINUS_1 if total == _WORD else _signed(total)

    @staticmethod
    def of_frozenset(items: Collection[object]) -> NoReturn:
        refuse("the order of a set of frozensets", "use sorted tuples")
