"""From Python's unbounded numbers to a language's types.

A value is computed exactly, in a type that holds its range. Under a mask only its low bits matter.
"""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from reroll.arithmetic import f32
from reroll.port.languages.table import Language
from reroll.port.program import Expression, Untranslatable, Variable
from reroll.port.reading.building import const

RANGES = {
    "I32": (-(2**31), 2**31 - 1),
    "U32": (0, 2**32 - 1),
    "I53": (-(2**53), 2**53),
    "I64": (-(2**63), 2**63 - 1),
    "U64": (0, 2**64 - 1),
}
TOO_WIDE = "it needs whole numbers of over 64 bits; mask them"
_RING = ("add", "sub", "mul", "neg", "and", "or", "xor", "invert", "shl")
_CHAINING = ("^", "|", "&", "&&", "||", "and", "or")
_LEVELS = {"*": 4, "/": 4, "%": 4, "+": 3, "-": 3, "&&": 1, "||": 1, "and": 1, "or": 1} | dict.fromkeys(
    "< <= > >= == != === !== ~=".split(), 2
)


class Code(NamedTuple):
    text: str
    type: str
    symbol: str = ""  # its outermost operator
    operands: tuple[str, ...] = ()
    value: Any = None  # of a literal

    def __format__(self, spec: str) -> str:
        outside = re.sub('"[^"]*"', "", self.text)
        while spec and outside != (outside := re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", outside)):
            pass
        return f"({self.text})" if spec and (" " in outside or self.text[0] == "-") else self.text


def holding(*ranges: Any) -> list[str]:
    return [name for name, (lo, hi) in RANGES.items() if all(lo <= each[0] and each[1] <= hi for each in ranges)]


def is_single(x: Expression, seen: tuple[Variable, ...] = ()) -> bool:
    """Whether a 32-bit float always holds it."""
    if x.op in ("variable", "call"):
        held = x.detail if x.op == "variable" else x.detail.result
        return held in seen or (
            held.role in ("local", "result") and all(is_single(v, (*seen, held)) for v in held.values)
        )
    if x.op in ("const", "float"):
        return f32(x.detail) == x.detail if x.is_const else x.within(-(2**24), 2**24)
    return x.op == "f32"


class Lowering:
    def __init__(self, language: Language, hexadecimal: set[int]) -> None:
        self.language, self.hexadecimal = language, hexadecimal
        self.narrow_results: set[Variable] = set()
        self.uses_library = False
        self._exact: dict[int, tuple[Expression, Code]] = {}

    def leaf(self, x: Expression) -> Code:
        """A variable, an element or a call."""
        raise NotImplementedError

    def type_of(self, variable: Variable) -> str:
        variable = variable.like or variable
        if variable.kind != "int":
            is_rounded = variable.length is None and any(not value.is_const for value in variable.values)
            itself = Expression("variable", (), variable, "float", 0, 0)
            return "BOOL" if variable.kind == "bool" else "F32" if is_rounded and is_single(itself) else "F64"
        types = ["I32"] if variable in self.narrow_results else holding(variable.range or (0, 0))
        return next((name for name in types if variable.role != "field" or name[0] == "U"), "B64")

    def literal(self, value: Any, type_: str, as_bits: bool = False) -> Code:
        if type_ == "BOOL":
            return Code(str(bool(value)).lower(), type_)
        if type_[0] == "F":
            value = float(value)
            shortest = (float(f"{value:.{digits}g}") for digits in range(1, 10) if type_ == "F32")
            text = repr(next((each for each in shortest if f32(each) == value), value))
        else:
            value = int(value) % 2 ** _width(type_) if type_[0] == "B" else int(value)
            is_hex = value >= 255 and (as_bits or value in self.hexadecimal)
            text = f"0x{value:X}" if is_hex else str(value)
        return Code(self.language.literal(value, text, type_), type_, value=value)

    def cast(self, code: Code, type_: str) -> Code:
        if code.value is not None and code.type[0] != "B" and (code.type, type_) != ("F64", "F32"):
            return self.literal(code.value, type_)
        template = self.language.casts.get((code.type, type_))
        if template == "":
            raise Untranslatable("it makes a real into a whole number of 64 bits")
        return Code(template.format(code), type_) if template else code._replace(type=type_)

    def given(self, x: Expression, type_: str) -> Code:
        """The value for an assignment, an argument or a result, where some languages widen a number implicitly."""
        if x.is_const or type_ == "B64":
            return self.literal(x.detail, type_) if x.is_const else self.low(x, 64)
        code = self.exact(x)
        is_wider = (code.type, type_) == ("F32", "F64") or (code.type in RANGES and type_ in holding(RANGES[code.type]))
        return code if is_wider and self.language.widens_by_itself else self.cast(code, type_)

    def apply(self, op: str, type_: str, operands: list[Code], result: str = "") -> Code:
        template = self.language.operations[op, type_]
        if "{" in template:
            return operands[0] if template == "{0}" else Code(template.format(*operands), result or type_)
        level, texts = _LEVELS.get(template, 0), []
        for place, code in enumerate(operands):
            inner = _LEVELS.get(code.symbol, 0)
            is_chain = place == 0 and (code.symbol == template in _CHAINING or inner == level > 2)
            texts.append(code.text if is_chain or inner > level > 0 or code.text[1:].isdigit() else f"{code:p}")
        return Code(f" {template} ".join(texts), result or type_, template, tuple(code.text for code in operands))

    def exact(self, x: Expression) -> Code:
        if id(x) not in self._exact:  # choosing a type looks at the operands, which would be exponential
            self._exact[id(x)] = x, self._computed(x)
        return self._exact[id(x)][1]

    def _computed(self, x: Expression) -> Code:
        if x.op in ("variable", "load", "call", "array", "item_count"):
            code = self.leaf(x)
            return self.cast(code, self._natural(x)) if code.type == "B64" and x.op != "array" else code
        if x.is_const:
            return self.literal(x.detail, self._natural(x))
        if x.op == "select":
            type_ = self._natural(x) if x.kind != "int" else self._types(x, x.args[1:])[0]
            return self._select(x, [self.cast(self.exact(arg), type_) for arg in x.args[1:]])
        if x.op in ("not", "all", "any"):
            return self.apply(x.op, "BOOL", [self.exact(arg) for arg in x.args])
        if x.op in ("float", "f32"):
            return self._single(x.args[0]) if x.op == "f32" else self.cast(self.exact(x.args[0]), "F64")
        return self._of_reals(x, "F64") if x.args[0].kind == "float" else self._of_wholes(x)

    def _natural(self, x: Expression) -> str:
        if x.kind == "int" and not holding(x.range):
            raise Untranslatable(TOO_WIDE)
        return "BOOL" if x.kind == "bool" else "F64" if x.kind == "float" else holding(x.range)[0]

    def _types(self, x: Expression, args: tuple[Expression, ...]) -> list[str]:
        """The types that hold the operands and the result. Any type that an operand already has comes first."""
        types = holding(*(each.range for each in (x, *args) if each.kind == "int"))
        if not types:
            raise Untranslatable(TOO_WIDE)
        present = [self.exact(arg).type for arg in args if not arg.is_const]
        return sorted(types, key=lambda name: -present.count(name))

    def _select(self, x: Expression, branches: list[Code]) -> Code:
        yes, no = (code.text if code.symbol else f"{code:p}" for code in branches)
        form = self.language.forms.get(f"select {branches[0].type}", self.language.forms["select"])
        return Code(form.format(test=self.exact(x.args[0]), yes=yes, no=no), branches[0].type)

    def _single(self, x: Expression) -> Code:
        if is_single(x):
            return (
                self.literal(x.detail, "F32")
                if x.is_const
                else self.cast(self.exact(x.args[0] if x.op == "float" else x), "F32")
            )
        if x.op in ("add", "sub", "mul", "fdiv") and all(map(is_single, x.args)):
            return self._of_reals(x, "F32")
        return self.cast(self.exact(x), "F32")

    def _of_reals(self, x: Expression, type_: str) -> Code:
        op, args = _turned(x)
        if op == "mul" and any(arg.is_const and abs(math.frexp(arg.detail)[0]) == 0.5 for arg in args):
            op = "scale"  # which is exact, fused or not
        self.uses_library |= op == "libm"
        operands = [self._single(arg) if type_ == "F32" else self.cast(self.exact(arg), type_) for arg in args]
        result = "BOOL" if x.kind == "bool" else "U64" if op == "pattern" else type_
        code = self.apply(x.detail if op == "libm" else op, type_, operands, result)
        return self.cast(code, self._natural(x)) if x.kind == "int" and op != "pattern" else code

    def _of_wholes(self, x: Expression) -> Code:
        op, args = _turned(x)
        if op in ("div", "mod") and min(arg.lo for arg in args) < 0:
            op = f"floor_{op}"
        values = args[:1] if op in ("shl", "shr") else args
        if op != "signed" and holding(*(each.range for each in (x, *values) if each.kind == "int")):
            for type_ in self._types(x, values):
                if self.language.operations.get((op, type_)) and (values == args or args[1].hi < _width(type_)):
                    operands = [self.cast(self.exact(arg), type_) for arg in values]
                    operands += [self._count(arg, type_) for arg in args[len(values) :]]
                    result = "BOOL" if x.kind == "bool" else "I32" if op == "bit_length" else ""
                    return self.apply(op, type_, operands, result)
        if op not in (*_RING, "signed"):
            is_wide = not all(holding(arg.range) for arg in args)
            raise Untranslatable(TOO_WIDE if is_wide else f"this language has no `{x.op}` for numbers so wide")
        return self._from_low_bits(x, op, args)

    def _from_low_bits(self, x: Expression, op: str, args: Sequence[Expression]) -> Code:
        """A result that fits a type although its operands do not. Wrapping arithmetic gives it exactly."""
        type_ = self._natural(x)
        code = self.low(x, min(x.hi.bit_length(), 64) if x.lo >= 0 else _width(type_), _width(type_))
        is_masked = code.symbol == "&" and any(
            arg.is_const and 0 <= arg.detail < 2 ** (_width(type_) - 1) for arg in args
        )
        if x.lo < 0:
            return self.cast(code, type_)
        unsigned = f"U{_width(type_)}"
        return code._replace(type=unsigned) if is_masked and op == "and" else self.cast(code, unsigned)

    def _count(self, x: Expression, type_: str) -> Code:
        return self.cast(self.exact(x), "U64" if self.language.big_counts and type_.endswith("64") else "I32")

    def low(self, x: Expression, bits: int, width: int = 64) -> Code:
        """The expression as B32 or B64, correct in its low `bits` bits, and in all of them if its range fits."""
        type_, (op, args) = f"B{width}", _turned(x)
        if x.is_const:
            return self.literal(x.detail, type_)
        if op == "select":
            return self._select(x, [self.low(arg, bits, width) for arg in args[1:]])
        if op == "signed" and x.detail >= width:
            return self.low(args[0], bits, width)
        if op == "and" and args[1].is_const and args[1].detail % 2**width == 2**width - 1:
            return self.low(args[0], bits, width)
        if op == "shl" and args[1].hi >= width:
            if width == 64:
                raise Untranslatable("it may shift left by 64 places or more")
            return self.cast(self.low(x, bits), type_)
        if op == "shl":
            return self.apply(op, type_, [self.low(args[0], width, width), self._count(args[1], type_)])
        if op == "shr" and not holding(args[0].range) and args[1].hi + bits <= 64:
            wide = self.cast(self.low(args[0], args[1].hi + bits), "U64")
            return self.cast(self.apply("shr", "U64", [wide, self._count(args[1], "U64")]), type_)
        if op in _RING:
            is_bitwise = op in ("and", "or", "xor")
            needed = bits if op == "and" and any(a.is_const and 0 <= a.detail < 2**bits for a in args) else width
            operands = [
                self.literal(a.detail, type_, is_bitwise) if a.is_const else self.low(a, needed, width) for a in args
            ]
            return self.apply(op, type_, operands)
        code = self.leaf(x) if op in ("variable", "load", "call") else self.exact(x)
        return self.cast(code, type_)


def _width(type_: str) -> int:
    return 32 if type_.endswith("32") else 64


def _turned(x: Expression) -> tuple[str, tuple[Expression, ...]]:
    """The operation and operands as a person would write them: `x > 0` for `0 < x`, and `x - 1` for `x + -1`."""
    if x.op in ("lt", "le") and x.args[0].is_const:
        return x.op.replace("l", "g"), x.args[::-1]
    if x.op == "add" and x.args[1].is_const and x.args[1].detail < 0:
        return "sub", (x.args[0], const(-x.args[1].detail))
    return x.op, x.args
