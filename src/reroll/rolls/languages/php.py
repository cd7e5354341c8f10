"""PHP on a 64-bit machine. An int that overflows becomes a float, and `%` and the bit operators work on ints.

A value's type is DOUBLE if it is surely a float, such as a floor, and DYNAMIC if its type in Python is its type in PHP.

The type must be tracked because whole floats are kept as Python ints (see `numbers`). `floor(x) * 3` has an int on each
side in Python, but must be rounded as a double. The third type, `EITHER`, is for a value such as `a / b`, whose type in
PHP is known only when it runs. `PHP.operator` picks one of the tables below by the operator and these types.
"""

import math

from reroll.arithmetic import i64
from reroll.errors import NotEstablished
from reroll.rolls.languages.base import Function, Language, Meaning, Operand
from reroll.rolls.languages.dynamic import ARITHMETIC, COMPARISONS, Operators, in_doubles
from reroll.rolls.languages.numbers import (
    DOUBLE,
    DYNAMIC,
    Type,
    as_double,
    round_half_away,
    truncated_quotient,
    truncated_remainder,
)

EITHER = Type(64)  # an int or a float, as a quotient of ints is; up to 2**53 it does not matter which

# Before 8.4, round() first rounded to 15 digits. That can matter only within this share of a number from a half.
_NEARLY_HALF = 1e-14


def _fitted(value: float) -> float:
    """An int that does not fit 64 bits becomes a float."""
    return float(value) if isinstance(value, int) and not -(2**63) <= value < 2**63 else value


def _int(value: float) -> int:
    if not -(2**63) <= value < 2**63:
        raise ValueError("PHP leaves open what a float of over 64 bits becomes as an int")
    return int(value)


def _overflowing(function: Function) -> Function:
    """The operator on ints, which PHP works out again in floats if the result does not fit 64 bits."""

    def apply(a: float, b: float) -> float:
        result = function(a, b)
        if isinstance(result, int) and not -(2**63) <= result < 2**63:
            return function(float(a), float(b))
        return result

    return apply


def _of_either(function: Function) -> Function:
    """The operator on values that may be ints or floats. It refuses where that would change the result."""

    def apply(a: float, b: float) -> float:
        result = function(a, b)
        if (abs(a) >= 2**53 or abs(b) >= 2**53 or abs(result) >= 2**53) and a == math.floor(a) and b == math.floor(b):
            raise ValueError("past 2**53 it matters whether this is an int or a float; cast it to one")
        return result

    return apply


def _compared(function: Function) -> Function:
    """The comparison in PHP, which turns an int beside a float into one. Python would compare them exactly."""

    def apply(a: float, b: float) -> float:
        return function(a, b) if isinstance(a, int) and isinstance(b, int) else function(as_double(a), as_double(b))

    return apply


def _quotient(a: float, b: float) -> float:
    """The quotient of two ints. It is an int if it is exact, which matters only past 2**53."""
    if isinstance(a, int) and isinstance(b, int) and abs(a) > 2**53 and a % b == 0:
        return _fitted(a // b)
    return as_double(a) / as_double(b)


def _power(a: float, b: float) -> float:
    if not (isinstance(a, int) and isinstance(b, int) and b >= 0):
        return math.pow(a, b)
    if (abs(a) > 1 and b >= 64) or not -(2**63) <= a**b < 2**63:
        raise OverflowError("a power of ints must fit 64 bits; make one of them a float")
    power: int = a**b
    return power


def _shift_count(count: float) -> int:
    if _int(count) < 0:
        raise ValueError("a shift must not be negative")
    return min(_int(count), 64)


def _round(a: float) -> int:
    fraction = a - math.floor(a)
    if fraction != 0 and 0 < abs(fraction - 0.5) < abs(a) * _NEARLY_HALF:
        raise NotEstablished("Versions of PHP differ on how they round a number so near to a half.")
    return round_half_away(as_double(a))


_GIVING_INTS: Operators = {
    "%": lambda a, b: truncated_remainder(_int(a), _int(b)),
    "div": lambda a, b: _int(truncated_quotient(_int(a), _int(b))),
    "&": lambda a, b: _int(a) & _int(b),
    "|": lambda a, b: _int(a) | _int(b),
    "xor": lambda a, b: _int(a) ^ _int(b),
    "<<": lambda a, b: i64(_int(a) << _shift_count(b)),
    ">>": lambda a, b: _int(a) >> _shift_count(b),
    "~1": lambda a: ~_int(a),
    "int": _int,
    **{symbol: _compared(function) for symbol, function in COMPARISONS.items()},
}
_GIVING_FLOATS: Operators = {
    "float": float,
    "double": float,
    "floor": lambda a: math.floor(as_double(a)),
    "ceil": lambda a: math.ceil(as_double(a)),
    "round": _round,
    "fmod": math.fmod,
    "sqrt": math.sqrt,
    "log": math.log,
    "exp": math.exp,
}
_KEEPING_THE_TYPE: Operators = {
    "+1": lambda a: +a,
    "-1": lambda a: _fitted(-a),
    "abs": lambda a: _fitted(abs(a)),
    "min": min,
    "max": max,
}
_ON_FLOATS: Operators = {symbol: in_doubles(function) for symbol, function in ARITHMETIC.items()}
_ON_FLOATS |= {"**": math.pow, "pow": math.pow}
_ON_INTS: Operators = {symbol: _overflowing(function) for symbol, function in ARITHMETIC.items()}
_ON_INTS |= {"/": _quotient, "**": _power, "pow": _power}


class PHP(Language):
    def literal(self, text: str, value: int | float) -> Operand:
        is_octal = text.startswith("0") and set(text) <= set("01234567")
        number = _fitted(int(text, 8) if is_octal else value)
        return Operand(DOUBLE if isinstance(number, float) else DYNAMIC, number)

    def operator(self, symbol: str, operands: list[Operand]) -> Meaning | None:
        types = {operand.type for operand in operands}
        if symbol in _GIVING_INTS:
            return Meaning(_GIVING_INTS[symbol])
        if symbol in _GIVING_FLOATS:
            return Meaning(_GIVING_FLOATS[symbol], DOUBLE)
        if symbol in _KEEPING_THE_TYPE:
            return Meaning(_KEEPING_THE_TYPE[symbol], types.pop() if len(types) == 1 else EITHER)
        if symbol not in _ON_INTS:
            return None
        if DOUBLE in types:
            return Meaning(_ON_FLOATS[symbol], DOUBLE)
        if EITHER in types:
            return Meaning(_of_either(_ON_INTS[symbol]), EITHER)
        return Meaning(_ON_INTS[symbol], EITHER if symbol == "/" else DYNAMIC)
