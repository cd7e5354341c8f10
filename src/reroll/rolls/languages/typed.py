"""The languages in which an operator's meaning follows from the types of its operands.

`Typed` has C's rules, and each subclass overrides only where its language differs. Nothing here computes a formula.
Each method takes the operands' types and returns a `Meaning`: a Python function, and the type of its result. Values are
Python's ints and floats, which are fitted to their type after each step.

For `a * b`, with an int and a uint, `operator` does this:

1. `common_type` gives uint.
2. `converter` gives a function for each operand that brings it to that type.
3. `fitting` gives the function that wraps the product to 32 bits.
4. `_composed` joins those into one function.

`DYNAMIC` is the type of a value that may be an int or a float, such as a pick from a mixed list. Its `bits` are 0.

To add a function of reals, such as `sin`, put it in `_OF_REALS`, in `base.FUNCTIONS`, and in the tables of the other
languages. Kernels compile the returned functions from their source, so they must be Python that compiles.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from reroll.arithmetic import i32, i64
from reroll.rolls.languages.base import Function, Language, Meaning, Operand, Spelling
from reroll.rolls.languages.dynamic import ARITHMETIC, COMPARISONS, Operators
from reroll.rolls.languages.numbers import (
    DOUBLE,
    DYNAMIC,
    INT32,
    INT64,
    SINGLE,
    UINT32,
    UINT64,
    Type,
    as_double,
    as_single,
    round_half_away,
    round_half_up,
    shift_count,
    truncated_quotient,
    truncated_remainder,
)

_ON_REALS: Operators = ARITHMETIC | {"%": truncated_remainder, "min": min, "max": max}
_ON_INTEGERS: Operators = _ON_REALS | {
    "/": truncated_quotient,
    "div": truncated_quotient,
    "floormod": lambda a, b: a % b,
    "&": lambda a, b: a & b,
    "|": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
}
_UNARY: Operators = {"+1": lambda a: +a, "-1": lambda a: -a, "~1": lambda a: ~a, "abs": lambda a: abs(a)}
_ROUNDINGS: Operators = {"floor": math.floor, "ceil": math.ceil, "trunc": math.trunc}
_OF_REALS: Operators = {
    "sqrt": math.sqrt,
    "log": math.log,
    "exp": math.exp,
    "fabs": abs,
    "pow": math.pow,
    "fmod": truncated_remainder,
}
_TYPES = {
    "float": SINGLE,
    "double": DOUBLE,
    "int": INT32,
    "long": INT64,
    "short": Type(16),
    "uint": UINT32,
    "ulong": UINT64,
    "ushort": Type(16, is_signed=False),
    "byte": Type(8, is_signed=False),
    "sbyte": Type(8),
}


def _unchanged(value: float) -> float:
    return value


def _promoted(kind: Type) -> Type:
    """C's integer promotion: a type narrower than int becomes int."""
    return INT32 if 0 < kind.bits < 32 else kind


def fitting(target: Type) -> Function:
    """The function that rounds or wraps a result into the type."""
    if target.is_real:
        return as_single if target == SINGLE else as_double
    if target == DYNAMIC:
        return lambda value: i64(value) if isinstance(value, int) else value
    least, mask = target.least, (1 << target.bits) - 1
    return lambda value: ((value - least) & mask) + least


def _composed(fit: Function, function: Function, first: Function, second: Function | None = None) -> Function:
    """The function, with its operands converted and its result fitted."""
    if second is None:
        return lambda a: fit(function(first(a)))
    return lambda a, b: fit(function(first(a), second(b)))


class Typed(Language):
    """C's rules, which the others vary. Integers wrap, as they do under gcc's -fwrapv."""

    is_typed = True
    masks_shift_counts = False  # a shift's count is taken modulo the width. In C, too large a count is undefined
    whole: ClassVar[Type] = INT32  # the type of comparisons, and of functions such as FloorToInt
    result_types: ClassVar[tuple[Type, ...]] = (INT32, UINT32, INT64, UINT64)  # a call has the first that fits

    def literal(self, text: str, value: int | float) -> Operand:
        if isinstance(value, float):
            return Operand(SINGLE if text.endswith("f") else DOUBLE, value)
        # What follows the digits, such as the "ul" of "0xfful".
        suffix = text.lstrip("$0123456789abcdefx")
        candidates = self.literal_types(text.startswith(("0x", "$")), suffix)
        return Operand(next((each for each in candidates if each.holds(value)), DOUBLE), value)

    def literal_types(self, is_hexadecimal: bool, suffix: str) -> list[Type]:
        """The types that an integer literal may have. It takes the first that holds it."""
        types = [INT64, UINT64] if "l" in suffix else [INT32, UINT32, INT64, UINT64]
        return [each for each in types if not (each.is_signed and "u" in suffix)]

    def type_of_results(self, results: Sequence[object], is_single: bool) -> Type:
        wholes = [result for result in results if isinstance(result, int)]
        if len(wholes) == len(results):
            return next((each for each in self.result_types if all(map(each.holds, wholes))), DYNAMIC)
        if all(isinstance(result, float) for result in results):
            return SINGLE if is_single else DOUBLE
        return DYNAMIC

    def common_type(self, operands: list[Operand]) -> Type:
        """The usual arithmetic conversions."""
        types = [_promoted(each.type) for each in operands]
        if DOUBLE in types or SINGLE in types:
            return DOUBLE if DOUBLE in types else SINGLE
        return DYNAMIC if DYNAMIC in types else max(types, key=lambda each: (each.bits, not each.is_signed))

    def converter(self, source: Type, target: Type) -> Function:
        """The function that converts a value from one type to another."""
        if source == target or target == DYNAMIC:
            return _unchanged
        if target.is_real or not (source.is_real or source == DYNAMIC):
            return fitting(target)
        return self.truncation(target)

    def truncation(self, target: Type) -> Function:
        """The conversion from a real to an integer type."""
        least, greatest = target.least, target.greatest

        def truncate(value: float) -> int:
            if not least <= int(value) <= greatest:
                raise ValueError("the cast overflows, and then its result depends on the processor")
            return max(min(int(value), greatest), least)  # this only tells the compiler the range

        return truncate

    def operator(self, symbol: str, operands: list[Operand]) -> Meaning | None:
        if symbol in ("<<", ">>", ">>>"):
            return self._shift(symbol, *operands)
        common = self.common_type(operands)
        if symbol in COMPARISONS:
            return Meaning(self._in_type(common, COMPARISONS[symbol], operands, _unchanged), self.whole)
        if common == DYNAMIC and symbol == "/":
            return Meaning(_dynamic_quotient)
        if common.is_real and symbol == "div":
            return Meaning(truncated_quotient, INT64)
        if len(operands) == 1:
            function = _UNARY.get(symbol)
        else:
            function = (_ON_REALS if common.is_real else _ON_INTEGERS).get(symbol)
        if function is None or (common.is_real and symbol == "~1"):
            return None
        return Meaning(self._in_type(common, function, operands, fitting(common)), common)

    def _in_type(self, common: Type, function: Function, operands: list[Operand], fit: Function) -> Function:
        """The function, with its operands converted to the type `common` and its result passed through `fit`."""
        return _composed(fit, function, *(self.converter(each.type, common) for each in operands))

    def _shift(self, symbol: str, left: Operand, right: Operand) -> Meaning | None:
        if left.type.is_real or right.type.is_real:
            return None
        result = _promoted(left.type)
        bits, is_masked = result.bits or 64, self.masks_shift_counts
        function: Function = {
            "<<": lambda a, count: a << count,
            ">>": lambda a, count: a >> count,
            ">>>": lambda a, count: (a % 2**bits) >> count,
        }[symbol]

        def count_of(b: int) -> int:
            return b % bits if is_masked else shift_count(b, bits)

        return Meaning(_composed(fitting(result), function, _unchanged, count_of), result)

    def function(self, spelling: Spelling, owner: str, operands: list[Operand]) -> Meaning | None:
        """A conversion, a rounding or a function of reals. Any other function, such as `min`, is taken as an
        operator.
        """
        name = spelling.function
        if name in ("int", "float", "double"):
            return self.cast(name, operands[0])
        rounding = self.rounding() if name == "round" else _ROUNDINGS.get(name)
        if rounding is None and name not in _OF_REALS:
            return self.operator(name, operands)
        real = self.real_type(spelling, owner, operands)
        result = self.rounded_type(spelling, operands[0].type, real) if rounding else real
        finish = fitting(real) if result == real else self.converter(real, result)
        return Meaning(self._in_type(real, rounding or _OF_REALS[name], operands, finish), result)

    def rounding(self) -> Function:
        """What `round` does with a half."""
        return round_half_away

    def real_type(self, spelling: Spelling, owner: str, operands: list[Operand]) -> Type:
        """The type in which a function of reals works."""
        return SINGLE if spelling.variant == "real" else DOUBLE

    def rounded_type(self, spelling: Spelling, given: Type, real: Type) -> Type:
        """The type that floor, ceil or round gives, for an operand of the type `given`, worked in `real`."""
        return self.whole if spelling.variant == "whole" else real

    def cast(self, name: str, operand: Operand) -> Meaning | None:
        if (target := self.named_type(name)) is None:
            return None
        return Meaning(self.converter(operand.type, target), target)

    def named_type(self, name: str) -> Type | None:
        """The type that a cast names, or None if the language has no such type."""
        # Such as int32, uint8_t, s16 or u64.
        if sized := re.fullmatch(r"(u?)(?:int|s|(?<=u))(8|16|32|64)(?:_t)?", name):
            return Type(int(sized[2]), is_signed=not sized[1])
        return _TYPES.get(name)


def _dynamic_quotient(a: float, b: float) -> float:
    return truncated_quotient(a, b) if isinstance(a, int) and isinstance(b, int) else a / b


def _octal(text: str, value: float) -> float:
    """The literal's value, which is octal if it begins with 0."""
    digits = re.fullmatch(r"(0[0-7]+)[ul]*", text)
    return int(digits[1], 8) if digits else value


@dataclass
class C(Typed):
    """C and C++. `long_bits` is the width of a long, which is 32 on Windows and 64 elsewhere."""

    long_bits: int

    def literal(self, text: str, value: int | float) -> Operand:
        return super().literal(text, _octal(text, value))

    def literal_types(self, is_hexadecimal: bool, suffix: str) -> list[Type]:
        if suffix.count("l") == 1 and self.long_bits == 32:
            suffix = suffix.replace("l", "")
        types = super().literal_types(is_hexadecimal, suffix)
        if is_hexadecimal or "u" in suffix:
            return types
        return [each for each in types if each != UINT32]  # 4000000000 is a signed long, while 0xEE6B2800 is unsigned

    def named_type(self, name: str) -> Type | None:
        words = name.split()
        if name == "char" or not set(words) <= {"signed", "unsigned", "char", "short", "int", "long"}:
            return super().named_type(name)  # which has no plain char, since its sign depends on the processor
        widths = {"char": 8, "short": 16, "long": 64 if words.count("long") > 1 else self.long_bits}
        return Type(next((widths[word] for word in words if word in widths), 32), is_signed="unsigned" not in words)

    def real_type(self, spelling: Spelling, owner: str, operands: list[Operand]) -> Type:
        """C's `floor` works in doubles whatever it is given. C++'s `std::floor` has an overload for floats."""
        is_overloaded = owner == "std" and all(each.type == SINGLE for each in operands)
        return SINGLE if is_overloaded else super().real_type(spelling, owner, operands)


class Unreal(C):
    """C++, with FMath."""

    def rounding(self) -> Function:
        return round_half_up

    def real_type(self, spelling: Spelling, owner: str, operands: list[Operand]) -> Type:
        return super().real_type(spelling, "std", operands)


class CSharp(Typed):
    masks_shift_counts = True

    def common_type(self, operands: list[Operand]) -> Type:
        """In C#, a uint with a signed number gives a long, unless that number is a constant and not negative."""
        common = super().common_type(operands)
        may_be_negative = any(each.type.is_signed and (each.constant is None or each.constant < 0) for each in operands)
        return INT64 if common == UINT32 and may_be_negative else common

    def operator(self, symbol: str, operands: list[Operand]) -> Meaning | None:
        # C# widens a negated uint to a long, except in the literal -2147483648.
        if symbol == "-1" and operands[0].type == UINT32:
            return Meaning(lambda a: -a, INT32 if operands[0].constant == 2**31 else INT64)
        return super().operator(symbol, operands)

    def rounding(self) -> Function:
        return round

    def real_type(self, spelling: Spelling, owner: str, operands: list[Operand]) -> Type:
        is_single = owner == "mathf" or (owner != "math" and all(each.type == SINGLE for each in operands))
        return SINGLE if is_single else DOUBLE


class Java(Typed):
    masks_shift_counts = True
    result_types = (INT32, INT64)

    def literal(self, text: str, value: int | float) -> Operand:
        if isinstance(value, int) and text.startswith("0x"):  # it gives the bits, with the sign
            is_int = value < 2**32 and not text.endswith("l")
            return Operand(INT32, i32(value)) if is_int else Operand(INT64, i64(value))
        return super().literal(text, _octal(text, value))

    def literal_types(self, is_hexadecimal: bool, suffix: str) -> list[Type]:
        return [INT64] if suffix else [INT32, INT64]

    def operator(self, symbol: str, operands: list[Operand]) -> Meaning | None:
        # The literal -2147483648 is an int, although 2147483648 alone is not.
        if symbol == "-1" and operands[0] == Operand(INT64, 2**31):
            return Meaning(lambda a: -a, INT32)
        return super().operator(symbol, operands)

    def truncation(self, target: Type) -> Function:
        """Java's conversion from a real saturates at the ends of an int or a long, and only then narrows."""
        wide = INT64 if target.bits == 64 else INT32
        least, greatest, fit = wide.least, wide.greatest, fitting(target)
        return lambda value: fit(max(min(int(value), greatest), least))

    def rounding(self) -> Function:
        return round_half_up

    def rounded_type(self, spelling: Spelling, given: Type, real: Type) -> Type:
        if spelling.function == "round":
            return INT64 if given == DOUBLE else INT32
        return super().rounded_type(spelling, given, real)

    def real_type(self, spelling: Spelling, owner: str, operands: list[Operand]) -> Type:
        return SINGLE if spelling.function == "round" and operands[0].type != DOUBLE else DOUBLE

    def named_type(self, name: str) -> Type | None:
        return {"byte": Type(8), "char": _TYPES["ushort"]}.get(name) or _TYPES.get(name)


class _GDScript(Typed):
    """What both versions of GDScript share: ints have 64 bits, and floats are doubles."""

    whole = INT64
    result_types = (INT64,)

    def literal(self, text: str, value: int | float) -> Operand:
        return Operand(INT64, i64(value)) if isinstance(value, int) else Operand(DOUBLE, value)

    def real_type(self, spelling: Spelling, owner: str, operands: list[Operand]) -> Type:
        return DOUBLE

    def named_type(self, name: str) -> Type | None:
        return {"int": INT64, "float": DOUBLE}.get(name)


class GDScript3(_GDScript):
    """Godot 3.2's `float` of an int, and its `min` and `max` of reals, pass through single precision."""

    def cast(self, name: str, operand: Operand) -> Meaning | None:
        if name == "float" and operand.type == INT64:
            return Meaning(as_single, DOUBLE)
        return super().cast(name, operand)

    def function(self, spelling: Spelling, owner: str, operands: list[Operand]) -> Meaning | None:
        if spelling.function in ("min", "max") and self.common_type(operands) == DOUBLE:
            return Meaning(_composed(as_single, _ON_REALS[spelling.function], _unchanged, _unchanged), DOUBLE)
        return super().function(spelling, owner, operands)


class GDScript(_GDScript):
    """In Godot 4, rounding leaves an int as it is, and `min` and `max` keep the type of the value that they pick."""

    def rounded_type(self, spelling: Spelling, given: Type, real: Type) -> Type:
        return INT64 if given == INT64 and not spelling.variant else super().rounded_type(spelling, given, real)

    def function(self, spelling: Spelling, owner: str, operands: list[Operand]) -> Meaning | None:
        name, types = spelling.function, [each.type for each in operands]
        if name not in ("min", "max", "abs"):
            return super().function(spelling, owner, operands)
        if spelling.variant:
            target = INT64 if spelling.variant == "whole" else DOUBLE
            return Meaning(self._in_type(target, (_UNARY | _ON_REALS)[name], operands, fitting(target)), target)
        if len(set(types)) == 1:
            return self.operator(name, operands)
        return Meaning(_composed(_unchanged, _ON_REALS[name], *(float if t == DOUBLE else _unchanged for t in types)))

    def operator(self, symbol: str, operands: list[Operand]) -> Meaning | None:
        if symbol == "**":
            common = self.common_type(operands)
            return Meaning(self._in_type(DOUBLE, math.pow, operands, self.converter(DOUBLE, common)), common)
        return super().operator(symbol, operands)
