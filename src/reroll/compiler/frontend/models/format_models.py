"""Numbers as text, and text as numbers. Each is exact, or else leaves the seed undecided.

A float is printed by integer arithmetic. It is `mantissa / 2**shift`, so its digits to some number of places are those
of `(mantissa * 10**places) >> shift`, rounded.
"""

import math
from collections.abc import Collection, Sequence, Sized
from typing import Any

from reroll.arithmetic import float_bits
from reroll.compiler.frontend.models.builtin_models import MISSING
from reroll.compiler.frontend.models.primitives import (
    code_list,
    codes,
    concatenate,
    freeze,
    has_special,
    index_of,
    outlined,
    poke,
    refuse,
    trusted,
)

# Up to 10**22, the greatest that a double holds exactly.
_POWERS_OF_TEN = tuple(10**digits for digits in range(23))
_FLOAT_POWERS = tuple(map(float, _POWERS_OF_TEN))
_MAX_DIGITS = 1024  # the most digits that the text of an int is taken to have
_FRACTION_BITS = 52  # of a double
_SHIFT_OF_EXPONENT_0 = 1075  # a double's exponent bias, 1023, plus its fraction bits
_MIN_PRINTED = 2.0**-70  # a smaller float would need a longer shift, and so wider arithmetic
_MAX_SHIFT = 70 + _FRACTION_BITS
_MIN_WITHOUT_EXPONENT = 1e-4  # `repr` writes a smaller float with an exponent
_MAX_PARSED = 2**256  # a limit gives the loop's number a range; text that reaches it is left to CPython
_CASE_BIT = 32  # it is set in ASCII's lower-case letters
_LOWER_A, _LOWER_Z = b"az"
_LETTER_OFFSET = _LOWER_A - 10  # as a digit, "a" is 10
_ZERO, _PLUS, _MINUS, _POINT = b"0+-."


@outlined
def int_digits(number: int, base: int, is_upper: bool) -> str:
    """Return the digits of the number's magnitude, with no sign or prefix."""
    size, rest = 1, abs(number)
    while rest >= base:
        size, rest = size + 1, rest // base
    letters, rest = code_list(str, trusted(size, 1, _MAX_DIGITS)), abs(number)
    for at in range(size - 1, -1, -1):
        rest, digit = rest // base, rest % base
        poke(letters, at, digit + (_ZERO if digit < 10 else ord("A" if is_upper else "a") - 10))
    return freeze(str, letters)


def _mantissa_and_shift(number: float) -> tuple[int, int]:
    """Return the pair (m, s) for which the number's magnitude is m / 2**s."""
    if not _MIN_PRINTED <= abs(number) < 2.0**53:
        raise NotImplementedError
    bits = float_bits(number)
    return (bits & (2**52 - 1)) | 2**52, trusted(_SHIFT_OF_EXPONENT_0 - ((bits >> 52) & 0x7FF), 0, _MAX_SHIFT)


def _scaled(mantissa: int, shift: int, places: int) -> tuple[int, int]:
    """Return the number times 10**places, rounded half to even, and twice the error in units of 2**-shift.

    For 0.375, which is 3 / 2**3, and two places, the exact product is 300 / 8. That is 37 and a half, which rounds to
    38. The error is 4 eighths, so the result is (38, 8).
    """
    exact = mantissa * _POWERS_OF_TEN[places]
    whole, unit = exact >> shift, _power_of_two(shift)
    twice_rest = 2 * (exact & (unit - 1))
    rounds_up = twice_rest + (whole & 1) > unit  # past a half, or at a half if that makes the result even
    return whole + rounds_up, 2 * unit - twice_rest if rounds_up else twice_rest


_UNITS = tuple(1 << shift for shift in range(_MAX_SHIFT + 1))


def _power_of_two(shift: int) -> int:
    return _UNITS[shift]


def _with_point(scaled: int, places: int) -> str:
    """Return the digits of `scaled / 10**places`."""
    if scaled >= 2**64:
        raise NotImplementedError
    digits = int_digits(scaled, 10, False).rjust(places + 1, "0")
    point = len(digits) - places
    return concatenate(str, digits[:point], ".", digits[point:]) if places else digits


@outlined
def fixed_digits(number: float, places: int) -> str:
    """Return the digits that the format `.Nf` gives for the number's magnitude, where N is `places`."""
    if places >= len(_POWERS_OF_TEN):
        raise NotImplementedError
    mantissa, shift = (0, 0) if number == 0 else _mantissa_and_shift(number)
    return _with_point(_scaled(mantissa, shift, places)[0], places)


@outlined
def shortest_digits(number: float) -> str:
    """Return the digits that `repr` gives for the number's magnitude: the fewest that read back as this number."""
    if number == 0:
        return "0.0"
    if abs(number) < _MIN_WITHOUT_EXPONENT:
        raise NotImplementedError
    mantissa, shift = _mantissa_and_shift(number)
    for places in range(1, len(_POWERS_OF_TEN)):
        scaled, twice_error = _scaled(mantissa, shift, places)
        # In the error's units, floats are 10**places apart. Digits within half of that read back as this float.
        if twice_error <= _POWERS_OF_TEN[places]:
            if twice_error == _POWERS_OF_TEN[places] or (twice_error and mantissa == 2**52):
                break  # exactly halfway, or at a power of two, below which the steps are half as long
            return _with_point(scaled, places)
    raise NotImplementedError


def grouped(digits: str, separator: str) -> str:
    """Put the separator between each three digits before the point."""
    whole, point, fraction = digits.partition(".")
    # The first group has from one to three digits, so "1234567" is cut after 1, 4 and 7 of them.
    groups = [whole[max(end - 3, 0) : end] for end in range((len(whole) - 1) % 3 + 1, len(whole) + 1, 3)]
    return concatenate(str, separator.join(groups), point, fraction)


def sign_of(number: float, positive: str, base_prefix: str) -> str:
    """Return what comes before the digits: "-" or `positive`, and then a prefix such as "0x"."""
    is_negative = number < 0 if isinstance(number, int) else math.copysign(1.0, number) < 0
    return ("-" if is_negative else positive) + base_prefix


def cut(text: str, size: int) -> str:
    return text[:size]


def padded(prefix: str, text: str, align: str, fill: str, width: int) -> str:
    """Join a number's prefix to its digits, and pad them to the width. `align` is as in a format: <, >, ^ or =."""
    if not width:
        return concatenate(str, prefix, text)
    gap = max(width - len(prefix) - len(text), 0)
    if align == "=":
        return concatenate(str, prefix, fill * gap, text)
    before = gap if align == ">" else gap // 2 if align == "^" else 0
    return concatenate(str, fill * before, prefix, text, fill * (gap - before))


def whole_number(number: object) -> int:
    """Convert a number to an int, as `%d` does."""
    if not isinstance(number, (int, float)):
        raise NotImplementedError
    return int(number)


def show_items(items: Collection[object], is_tuple: bool) -> str:
    """Return the `repr` of a list or a tuple."""
    inside = ", ".join([repr(item) for item in items])
    if not is_tuple:
        return f"[{inside}]"
    return f"({inside},)" if len(items) == 1 else f"({inside})"


def _sign_and_start(letters: Sequence[int]) -> tuple[int, int]:
    """Return the sign of a number's text, as 1 or -1, and the index at which its digits start."""
    if not letters:
        raise ValueError
    return -1 if letters[0] == _MINUS else 1, int(letters[0] == _MINUS or letters[0] == _PLUS)


@outlined
def _parse_int(text: Sized, base: int) -> int:
    """`int(text, base)`. Text with spaces, underscores or a prefix leaves the seed undecided."""
    if not 2 <= base <= 36:
        raise NotImplementedError
    letters, number = codes(text), 0
    sign, start = _sign_and_start(letters)
    if start == len(letters):
        raise ValueError
    for code in letters[start:]:
        if 0 <= code - _ZERO < 10:
            digit = code - _ZERO
        else:
            digit = (code | _CASE_BIT) - _LETTER_OFFSET if _LOWER_A <= (code | _CASE_BIT) <= _LOWER_Z else -1
        # A space, an underscore, another script's digit or the letter of a prefix such as 0x may be valid in Python.
        if digit < 0 or code > 127 or (digit >= base and chr(code) in "xXoObB"):
            raise NotImplementedError
        if digit >= base:
            raise ValueError
        number = number * base + digit
        if number >= _MAX_PARSED:
            raise NotImplementedError
    return sign * number


def int_(value: Any = 0, /, base: int = MISSING) -> int:
    if isinstance(value, (str, bytes, bytearray)):
        return _parse_int(value, 10 if base is MISSING else index_of(base))
    if base is not MISSING or not has_special(value, "__int__"):
        refuse("int on this value", "pass it a number or a string")
    return value.__int__()


@outlined
def _parse_float(text: Sized) -> float:
    """Do `float(text)` for digits with a point. `places` counts the digits after the point, and is -1 before it.

    One division rounds correctly if doubles hold both the digits and the power of ten (Clinger's fast path).
    """
    letters, number, places, digits = codes(text), 0, -1, 0
    sign, start = _sign_and_start(letters)
    for code in letters[start:]:
        if code == _POINT and places < 0:
            places = 0
        elif 0 <= code - _ZERO < 10 and number < 2**53 // 10:
            number, digits, places = number * 10 + code - _ZERO, digits + 1, places + (places >= 0)
        else:
            raise NotImplementedError
    if not digits or places >= len(_FLOAT_POWERS):
        raise NotImplementedError
    return math.copysign(number / _FLOAT_POWERS[max(places, 0)], sign)


def float_(value: Any, /) -> float:
    if isinstance(value, (str, bytes)):
        return _parse_float(value)
    if not has_special(value, "__float__"):
        refuse("float on this value", "pass it a number or a string")
    return value.__float__()


def hex_(number: object, /) -> str:
    return f"{index_of(number):#x}"


def bin_(number: object, /) -> str:
    return f"{index_of(number):#b}"


def oct_(number: object, /) -> str:
    return f"{index_of(number):#o}"


MODELS = {int: int_, float: float_, hex: hex_, bin: bin_, oct: oct_}
