"""The languages in which a value carries its own type, or all numbers have one type.

Each is a `Table` from an operator's symbol or a function's name to what it does. "+1", "-1" and "~1" are the unary
operators. Kernels compile these functions from their source, so they keep to plain arithmetic.

A table begins with `COMMON`, which is Python's own arithmetic, and `|` then replaces the entries in which the language
differs. So a function that is added to `COMMON` and to `base.FUNCTIONS` reaches every table but `PICO8` and
`others.BASH`, which list theirs. An entry that is missing is refused. Where a language's result is undefined or depends
on the processor, the function raises ValueError and does not guess.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, field

from reroll.arithmetic import i32, i64, u32
from reroll.errors import NotEstablished
from reroll.rolls.languages.base import Function, Language, Meaning, Operand
from reroll.rolls.languages.numbers import (
    DYNAMIC,
    as_double,
    round_half_up,
    shift_count,
    truncated_quotient,
    truncated_remainder,
)

Operators = dict[str, Function]

# Python's and Ruby's ints have no limit, so these keep a formula from filling the memory. No engine's word is wider
# than 128 bits, and so shifts go up to that.
UNBOUNDED_SHIFT_LIMIT = 129
MAX_EXPONENT, MAX_BASE = 4096, 2**256

FIXED_ONE = 65536  # PICO-8's numbers have 16 bits on each side of the point

ARITHMETIC: Operators = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": lambda a, b: a / b,
}
COMPARISONS: Operators = {
    "==": lambda a, b: a == b,
    "!=": lambda a, b: a != b,
    "<": lambda a, b: a < b,
    "<=": lambda a, b: a <= b,
    ">": lambda a, b: a > b,
    ">=": lambda a, b: a >= b,
}
COMMON: Operators = {
    **ARITHMETIC,
    **COMPARISONS,
    "+1": lambda a: +a,
    "-1": lambda a: -a,
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "int": int,
    "abs": abs,
    "fabs": abs,
    "min": min,
    "max": max,
    "sqrt": math.sqrt,
    "log": math.log,
    "exp": math.exp,
    "pow": math.pow,
    "fmod": truncated_remainder,
}
_FLOORING: Operators = {"%": lambda a, b: a % b, "//": lambda a, b: a // b, "div": lambda a, b: a // b}


@dataclass
class Table(Language):
    """A language whose operators do not depend on declared types. `spellings` serves `call_spelled`."""

    operators: Operators
    fit_literal: Callable[[str, float], float] = lambda text, value: value  # given its text, and Python's value
    has_lua_syntax: bool = False
    ranks_bit_operators: bool = True
    spellings: dict[str, str] = field(default_factory=dict)

    def call_spelled(self, name: str) -> str:
        return self.spellings.get(name, name)

    def literal(self, text: str, value: int | float) -> Operand:
        return Operand(DYNAMIC, self.fit_literal(text, value))

    def operator(self, symbol: str, operands: list[Operand]) -> Meaning | None:
        return Meaning(self.operators[symbol]) if symbol in self.operators else None


def bit_operators(whole: Callable[..., int], shift_limit: int) -> Operators:
    """The bit operators. `whole` turns a number into the language's integer. Shifts stay below `shift_limit`."""
    return {
        "&": lambda a, b: whole(a) & whole(b),
        "|": lambda a, b: whole(a) | whole(b),
        "xor": lambda a, b: whole(a) ^ whole(b),
        "<<": lambda a, b: whole(whole(a) << shift_count(whole(b), shift_limit)),
        ">>": lambda a, b: whole(a) >> shift_count(whole(b), shift_limit),
        "~1": lambda a: ~whole(a),
    }


def in_doubles(function: Function) -> Function:
    """The operator with its operands and its result rounded to doubles."""
    return lambda a, b: as_double(function(as_double(a), as_double(b)))


def _double_literal(text: str, value: float) -> float:
    return as_double(value)


_DOUBLES = COMMON | {symbol: in_doubles(function) for symbol, function in ARITHMETIC.items()}


def _python_power(a: float, b: float) -> float:
    if isinstance(a, int) and isinstance(b, int) and b >= 0:
        if b > MAX_EXPONENT or not -MAX_BASE < a < MAX_BASE:
            raise OverflowError("the power is too large")
        power: int = a**b
        return power
    return math.pow(a, b)


_PYTHONS_OWN: Operators = {"round": round, "float": float, "**": _python_power, "pow": _python_power, "fmod": math.fmod}
PYTHON = Table(COMMON | _FLOORING | bit_operators(operator.index, UNBOUNDED_SHIFT_LIMIT) | _PYTHONS_OWN)


def _gml8_quotient(a: float, b: float) -> int:
    if a / b < 0 and a / b != int(a / b):
        raise NotEstablished(
            "How gm8's div rounds a negative quotient is unknown: its manual says toward zero, and OpenGMK says down. "
            "Write int(a / b) or floor(a / b)."
        )
    return int(a / b)


_GML: Operators = _DOUBLES | {"%": in_doubles(truncated_remainder), "round": round}
GML = Table(_GML | bit_operators(i64, 64) | {"div": truncated_quotient}, ranks_bit_operators=False)
GML8 = Table(_GML | bit_operators(lambda a: i64(round(a)), 64) | {"div": _gml8_quotient}, ranks_bit_operators=False)


def _parse_int(a: float) -> int:
    """JavaScript's parseInt reads the number's text. Below a millionth that is like "5e-7", which gives 5."""
    if 0 < abs(a) < 1e-6:
        while abs(a) < 1:
            a *= 10
    return int(a)


JAVASCRIPT = Table(
    _DOUBLES
    | bit_operators(i32, 32)
    | {
        "<<": lambda a, b: i32(i32(a) << (i32(b) % 32)),
        ">>": lambda a, b: i32(a) >> (i32(b) % 32),
        ">>>": lambda a, b: u32(a) >> (i32(b) % 32),
        "%": truncated_remainder,
        "**": math.pow,
        "round": round_half_up,
        "parseint": _parse_int,
        "div": truncated_quotient,
    },
    _double_literal,
)


def _lua_integer(value: float) -> int:
    if value != int(value) or not -(2**63) <= value < 2**63:
        raise ValueError("the number has no integer representation")
    return int(value)


def _lua_wrapped(value: float) -> float:
    return i64(value) if isinstance(value, int) else value


def _lua_whole(value: int) -> float:
    """Rounding gives an integer only where one holds the result."""
    return value if -(2**63) <= value < 2**63 else float(value)


def _lua_shift_left(a: float, count: int) -> int:
    bits = _lua_integer(a) % 2**64
    if not -64 < count < 64:
        return 0
    return i64(bits << count if count >= 0 else bits >> -count)


def _lua_floor_quotient(a: float, b: float) -> float:
    if isinstance(a, int) and isinstance(b, int):
        return i64(a // b)
    return float(math.floor(a / b))


def _lua_literal(text: str, value: float) -> float:
    if not isinstance(value, int):
        return value
    return i64(value) if text.startswith("0x") else _lua_whole(value)


def _with_lua_integers(function: Function) -> Function:
    return lambda a, b: _lua_wrapped(function(a, b))


_LUA_BITS = bit_operators(_lua_integer, 64) | {
    "<<": lambda a, b: _lua_shift_left(a, _lua_integer(b)),
    ">>": lambda a, b: _lua_shift_left(a, -_lua_integer(b)),
}
LUA = Table(
    COMMON
    | _LUA_BITS
    | {symbol: _with_lua_integers(function) for symbol, function in (ARITHMETIC | _FLOORING).items()}
    | {
        "/": _DOUBLES["/"],
        "//": _lua_floor_quotient,
        "**": lambda a, b: float(a) * float(a) if b == 2 else math.pow(a, b),
        "-1": lambda a: _lua_wrapped(-a),
        "abs": lambda a: _lua_wrapped(abs(a)),
        "floor": lambda a: _lua_whole(math.floor(a)),
        "ceil": lambda a: _lua_whole(math.ceil(a)),
    },
    _lua_literal,
    has_lua_syntax=True,
)


def _luajit_remainder(a: float, b: float) -> float:
    if abs(a) >= 2**53:
        raise ValueError("LuaJIT's % of a number past 2**53 depends on the processor")
    if isinstance(a, int) and isinstance(b, int):
        return a % b
    return a - float(math.floor(a / b)) * b


# LuaJIT has only doubles. The operators of later Luas are kept, to stand for its `bit` library.
LUAJIT = Table(
    _DOUBLES | _FLOORING | _LUA_BITS | {"%": _luajit_remainder, "**": math.pow}, _double_literal, has_lua_syntax=True
)


def _fixed(value: float) -> float:
    """Convert to PICO-8's 16.16 fixed point, which wraps."""
    if isinstance(value, int):
        return (value + 32768) % 65536 - 32768
    return value if -32768 <= value < 32768 else i32(value * FIXED_ONE) / FIXED_ONE


def _fixed_product(a: float, b: float) -> float:
    if isinstance(a, int) or isinstance(b, int):
        return _fixed(a * b)
    return i32((int(a * FIXED_ONE) * int(b * FIXED_ONE)) >> 16) / FIXED_ONE


def _fixed_quotient(a: float, b: float) -> float:
    """PICO-8's division. It saturates at the greatest number, where the other operators wrap."""
    return max(min(int(a * FIXED_ONE / b), 2**31 - 1), 1 - 2**31) / FIXED_ONE


def _fixed_literal(text: str, value: float) -> float:
    return _fixed(value if isinstance(value, int) else round(value * FIXED_ONE) / FIXED_ONE)


PICO8 = Table(
    {symbol: COMMON[symbol] for symbol in (*COMPARISONS, "+1", "floor", "int", "abs", "min", "max")}
    | {
        "+": lambda a, b: _fixed(a + b),
        "-": lambda a, b: _fixed(a - b),
        "*": _fixed_product,
        "/": _fixed_quotient,
        "//": lambda a, b: math.floor(_fixed_quotient(a, b)),
        "div": lambda a, b: math.floor(_fixed_quotient(a, b)),
        "%": lambda a, b: a % abs(b),
        "**": lambda a, b: _fixed(math.floor(math.pow(a, b) * FIXED_ONE) / FIXED_ONE),
        "-1": lambda a: _fixed(-a),
        "ceil": lambda a: _fixed(math.ceil(a)),
    },
    _fixed_literal,
    has_lua_syntax=True,
)
