"""The languages of which formulas need only the arithmetic. An operator that is left out here is refused."""

import math
import operator

from reroll.arithmetic import i64
from reroll.rolls.languages.base import Function
from reroll.rolls.languages.dynamic import COMMON, COMPARISONS, UNBOUNDED_SHIFT_LIMIT, Operators, Table, bit_operators
from reroll.rolls.languages.numbers import round_half_away, truncated_quotient, truncated_remainder


def _of_integers(function: Function) -> Function:
    """The operator for integers only. So C's `rand() % 6` is never taken for a language whose rand() is below 1."""
    return lambda a, b: function(operator.index(a), operator.index(b))


def _quotient(of_integers: Function) -> Function:
    """A division that is `of_integers` for two ints, and real otherwise."""
    return lambda a, b: of_integers(a, b) if isinstance(a, int) and isinstance(b, int) else a / b


def _wrapping(function: Function) -> Function:
    def in_64_bits(a: float, b: float) -> float:
        result = function(a, b)
        return i64(result) if isinstance(result, int) else result

    return in_64_bits


_FLOORED_REMAINDER = _of_integers(lambda a, b: a % b)
_AS_IN_C: Operators = {symbol: _wrapping(COMMON[symbol]) for symbol in "+-*"} | {
    "/": _quotient(truncated_quotient),
    "%": _of_integers(truncated_remainder),
}

RUBY = Table(
    COMMON
    | bit_operators(operator.index, UNBOUNDED_SHIFT_LIMIT)
    | {"/": _quotient(lambda a, b: a // b), "%": _FLOORED_REMAINDER, "round": round_half_away},
    ranks_bit_operators=False,
    spellings={"rand of a range": "rand_inclusive", "rand of a range without its end": "rand_exclusive"},
)
PERL = Table(COMMON | {"%": _FLOORED_REMAINDER})
BASH = Table(
    COMPARISONS | {sign: COMMON[sign] for sign in ("+1", "-1")} | _AS_IN_C | bit_operators(i64, 64),
    spellings={"$RANDOM": "RANDOM"},
)
# Go ranks its bit operators with * and +, which the parser does not.
GO = Table(COMMON | _AS_IN_C | {"round": round_half_away, "double": float})
PASCAL = Table(
    COMMON | {"%": _of_integers(truncated_remainder), "div": _of_integers(truncated_quotient), "round": round}
)
# Basic ranks Mod and \ below *, which the parser does not. Its Int rounds down.
BASIC = Table(COMMON | {"int": math.floor, "round": round})
