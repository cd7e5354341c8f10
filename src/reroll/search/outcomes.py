"""The outcomes that `odds` counts: their plain forms, and their keys in a tally.

A kernel can put out only one number for a seed, so each outcome is hashed to a *key*. The compiler compiles the hashing
from this source, and plain Python must give the very same keys. A small whole number is its own key.
"""

import math
from collections.abc import Hashable
from enum import Enum
from hashlib import blake2b
from numbers import Integral, Real
from typing import Any

from reroll.compiler_hints import compiled_as, tabulated
from reroll.errors import RerollError, shorten

_MASK = 2**63 - 1  # a key is doubled, since an odd number stands for an undecided seed
_ODD = 0x2545F4914F6CDD1D  # the multiplier of xorshift64*, which mixes well
_SMALL = 2**61  # a whole number of smaller magnitude is its own key
_MAX_BITS = 1000  # of a whole number, so that a float can hold it in a mean
# Where the hash of each other type begins. The top bits keep these apart from small numbers. The rest are arbitrary.
_REAL, _TEXT, _TUPLE, _NONE = (tag << 58 | 0x2B992DDFA23249D for tag in range(9, 13))


def plain(value: object) -> Hashable:
    """The outcome as a number, a bool, a string, None, or a tuple of those."""
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, tuple | list):
        return tuple(map(plain, value))
    if value is None or isinstance(value, bool | str):
        return value
    if type(value).__name__ in ("bool", "bool_"):  # NumPy's
        return bool(value)
    if isinstance(value, Integral) and int(value).bit_length() <= _MAX_BITS:
        return int(value)
    if isinstance(value, Real) and not isinstance(value, Integral) and math.isfinite(value):
        return float(value)
    shown = "a number of over 1,000 bits" if isinstance(value, Integral) else shorten(repr(value))
    raise RerollError(f"The outcome is {shown}. It must be a finite number, a bool, a string or a tuple of those")


def _mixed(key: int, part: int) -> int:
    key = ((key ^ part) * _ODD) & _MASK
    return key ^ (key >> 31)


@tabulated
def _text_key(text: str) -> int:
    key = _TEXT
    for character in text:
        key = _mixed(key, ord(character))
    return key


def _compiled_number_key(number: int) -> int:
    if not -_SMALL <= number < _SMALL:
        raise OverflowError  # which leaves the seed to plain Python
    return number & _MASK


@compiled_as(_compiled_number_key)
def _number_key(number: int) -> int:
    if -_SMALL <= number < _SMALL:
        return number & _MASK
    return int.from_bytes(blake2b(hex(number).encode(), digest_size=8).digest()) & _MASK


def _key(value: Any) -> Any:
    if value is None:
        return _NONE
    if isinstance(value, Enum):
        return _text_key(value.name)
    if isinstance(value, str):
        return _text_key(value)
    if isinstance(value, (tuple, list)):
        key = _TUPLE
        for part in value:
            key = _mixed(key, _key(part))
        return _mixed(key, len(value))
    if isinstance(value, float):
        fraction, exponent = math.frexp(value)
        return _mixed(_mixed(_REAL, int(fraction * 2**53) & _MASK), exponent & _MASK)
    return _number_key(value + 0)  # the sum makes a bool an int


def _compiled_key_of(value: object) -> object:
    return 2 * _key(value)


@compiled_as(_compiled_key_of)
def key_of(value: object) -> int:
    """The outcome's key: an even number of 64 bits.

    Two outcomes share one about 1 time in 2^63, and small numbers never.
    """
    return int(2 * _key(plain(value)))
