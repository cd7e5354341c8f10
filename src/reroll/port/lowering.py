"""Writes expressions, in which Python's unbounded numbers must get the types of the target language.

There are two ways to compute a whole number. `exact` uses a type that holds the whole range of the value. `low` is
for a value that is about to be masked, as in `(a * b) & 0xFFFFFFFF`: it uses arithmetic that wraps, and only the low
bits are right. The types are described in `languages.table`.

With a and b of 64 bits, `exact` of that example finds no type for the product. The result fits U32, though, so it asks
`low` for 32 bits, which multiplies as B32 and leaves out the mask. Callers start from `exact`, or from `given` where
the type is fixed. Both raise Untranslatable if the language cannot compute the value.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from reroll.arithmetic import f32
from reroll.compiler.ir.ops import Range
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
# The low bits of these operations' results depend only on the low bits of their operands.
_WRAPPING = ("add", "sub", "mul", "neg", "and", "or", "xor", "invert", "shl")
# `a ^ b ^ c` needs no parentheses. Languages differ on how these bind against others, so any mix gets them.
_CHAINING = ("^", "|", "&", "&&", "||", "and", "or")
# The precedence on which all the languages agree. A higher level binds more tightly.
_LEVELS = {"*": 4, "/": 4, "%": 4, "+": 3, "-": 3, "&&": 1, "||": 1, "and": 1, "or": 1} | dict.fromkeys(
    "< <= > >= == != === !== ~=".split(), 2
)
_COMPARISON_LEVEL = _LEVELS["<"]
_INNERMOST_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
MIN_HEXADECIMAL = 255  # Smaller numbers read better in decimal, even as masks.


class Code(NamedTuple):
    """The text of an expression, with its type."""

    text: str
    type: str
    symbol: str = ""  # The outermost operator, if that is an infix one.
    operands: tuple[str, ...] = ()  # The texts on either side of that operator.
    value: float | None = None  # Only a literal has a value.

    def __format__(self, spec: str) -> str:
        """Return the text. With the format `p`, put it in parentheses unless it is a single operand."""
        if not spec:
            return self.text
        # Strip strings and brackets, from the innermost out. A space in what is left is that of an operator.
        outside = re.sub('"[^"]*"', "", self.text)
        while _INNERMOST_BRACKETS.search(outside):
            outside = _INNERMOST_BRACKETS.sub("", outside)
        return f"({self.text})" if " " in outside or self.text.startswith("-") else self.text


def holding(*ranges: Range) -> list[str]:
    """Return the exact types that hold all these ranges, the narrowest first."""
    return [name for name, (lo, hi) in RANGES.items() if all(lo <= each[0] and each[1] <= hi for each in ranges)]


def is_single(x: Expression, seen: tuple[Variable, ...] = ()) -> bool:
    """Whether a 32-bit float always holds the value exactly. `seen` has the variables that are being looked into."""
    if x.op in ("variable", "call"):
        held = x.detail if x.op == "variable" else x.detail.result
        if held in seen:
            return True
        return held.role in ("local", "result") and all(is_single(value, (*seen, held)) for value in held.values)
    if x.is_const:
        return bool(f32(x.detail) == x.detail)
    if x.op == "float":
        # A 32-bit float has 24 significant bits.
        return x.within(-(2**24), 2**24)
    return x.op == "f32"


class Lowering:
    """Writes expressions. The subclass `Writer` adds names, statements and functions."""

    def __init__(self, language: Language, hexadecimal: set[int]) -> None:
        self.language, self.hexadecimal = language, hexadecimal
        self.narrow_results: set[Variable] = set()  # Results that are written as I32, with a check.
        self.uses_library = False  # Whether anything written so far calls the system's mathematical library.
        self._exact: dict[int, tuple[Expression, Code]] = {}  # By `id`. Keeping the expression keeps its id valid.

    def leaf(self, x: Expression) -> Code:
        """Write a variable, an element or a call."""
        raise NotImplementedError

    def type_of(self, variable: Variable) -> str:
        """Return the narrowest type that holds a variable. A field is unsigned, and B64 is for what no type holds."""
        variable = variable.like or variable
        if variable.kind == "bool":
            return "BOOL"
        if variable.kind == "float":
            is_rounded = variable.length is None and any(not value.is_const for value in variable.values)
            itself = Expression("variable", (), variable, "float", 0, 0)
            return "F32" if is_rounded and is_single(itself) else "F64"
        types = ["I32"] if variable in self.narrow_results else holding(variable.range or (0, 0))
        if variable.role == "field":
            types = [name for name in types if name.startswith("U")]
        return types[0] if types else "B64"

    def literal(self, value: float, type_: str, as_bits: bool = False) -> Code:
        """Write a number. It is in hexadecimal if it is a mask (`as_bits`), or if the engine's source has it so."""
        if type_ == "BOOL":
            return Code(str(bool(value)).lower(), type_)
        if type_[0] == "F":
            value = float(value)
            text = repr(_shortest_single(value) if type_ == "F32" else value)
        else:
            value = int(value) % 2 ** _width(type_) if type_[0] == "B" else int(value)
            is_hex = value >= MIN_HEXADECIMAL and (as_bits or value in self.hexadecimal)
            text = f"0x{value:X}" if is_hex else str(value)
        return Code(self.language.literal(value, text, type_), type_, value=value)

    def cast(self, code: Code, type_: str) -> Code:
        """Convert code to a type. Nothing checks that the value fits, so the caller must know that from its range."""
        if code.value is not None and code.type[0] != "B" and (code.type, type_) != ("F64", "F32"):
            return self.literal(code.value, type_)
        template = self.language.casts.get((code.type, type_))
        if template == "":
            raise Untranslatable("it makes a real into a whole number of 64 bits")
        return Code(template.format(code), type_) if template else code._replace(type=type_)

    def given(self, x: Expression, type_: str) -> Code:
        """Write a value for an assignment, an argument or a result, where some languages widen a number implicitly."""
        if x.is_const:
            return self.literal(x.detail, type_)
        if type_ == "B64":
            return self.low(x, 64)
        code = self.exact(x)
        is_wider = (code.type, type_) == ("F32", "F64") or (code.type in RANGES and type_ in holding(RANGES[code.type]))
        return code if is_wider and self.language.widens_by_itself else self.cast(code, type_)

    def apply(self, op: str, type_: str, operands: list[Code], result: str = "") -> Code:
        """Write an operation on operands of this type. `result` is the type that it gives, if that is another."""
        template = self.language.operations[op, type_]
        if "{" in template:  # Otherwise it is an infix operator, whose operands may need parentheses.
            return operands[0] if template == "{0}" else Code(template.format(*operands), result or type_)
        level, texts = _LEVELS.get(template, 0), []
        for place, code in enumerate(operands):
            inner_level = _LEVELS.get(code.symbol, 0)
            is_same_chain = code.symbol == template and template in _CHAINING
            is_same_arithmetic = inner_level == level and level > _COMPARISON_LEVEL
            goes_left_to_right = place == 0 and (is_same_chain or is_same_arithmetic)
            binds_tighter = 0 < level < inner_level
            is_number = code.text[1:].isdigit()  # This lets a minus sign through.
            texts.append(code.text if goes_left_to_right or binds_tighter or is_number else f"{code:p}")
        return Code(f" {template} ".join(texts), result or type_, template, tuple(code.text for code in operands))

    def exact(self, x: Expression) -> Code:
        """Write an expression in a type that holds its whole range."""
        if id(x) not in self._exact:  # Choosing a type looks at the operands, so this saves exponential time.
            self._exact[id(x)] = x, self._computed(x)
        return self._exact[id(x)][1]

    def _computed(self, x: Expression) -> Code:
        if x.op in ("variable", "load", "call", "array", "item_count"):
            code = self.leaf(x)
            return self.cast(code, self._narrowest_type(x)) if code.type == "B64" and x.op != "array" else code
        if x.is_const:
            return self.literal(x.detail, self._narrowest_type(x))
        if x.op == "select":
            type_ = self._narrowest_type(x) if x.kind != "int" else self._types(x, x.args[1:])[0]
            return self._select(x, [self.cast(self.exact(arg), type_) for arg in x.args[1:]])
        if x.op in ("not", "all", "any"):
            return self.apply(x.op, "BOOL", [self.exact(arg) for arg in x.args])
        if x.op == "f32":
            return self._single(x.args[0])
        if x.op == "float":
            return self.cast(self.exact(x.args[0]), "F64")
        return self._of_reals(x, "F64") if x.args[0].kind == "float" else self._of_wholes(x)

    def _narrowest_type(self, x: Expression) -> str:
        """Return the narrowest type that holds the expression."""
        if x.kind != "int":
            return "BOOL" if x.kind == "bool" else "F64"
        if not holding(x.range):
            raise Untranslatable(TOO_WIDE)
        return holding(x.range)[0]

    def _types(self, x: Expression, args: tuple[Expression, ...]) -> list[str]:
        """Return the types that hold the operands and the result. Those that the operands already have come first."""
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
        """Write `f32(x)`. One operation on 32-bit floats gives the same result as a double that is then rounded.

        That holds for +, -, * and /, since a double has more than twice the digits of a 32-bit float. It does not hold
        for two operations in a row, so `f32(a * b + c)` is computed in doubles.
        """
        if is_single(x) and x.is_const:
            return self.literal(x.detail, "F32")
        if is_single(x):
            return self.cast(self.exact(x.args[0] if x.op == "float" else x), "F32")
        if x.op in ("add", "sub", "mul", "fdiv") and all(map(is_single, x.args)):
            return self._of_reals(x, "F32")
        return self.cast(self.exact(x), "F32")

    def _of_reals(self, x: Expression, type_: str) -> Code:
        """Write an operation on reals, computed in F32 or F64."""
        op, args = _as_people_write(x)
        if op == "mul" and any(arg.is_const and abs(math.frexp(arg.detail)[0]) == 0.5 for arg in args):
            op = "scale"  # A product with a power of two is exact, so a compiler may fuse it with a sum.
        self.uses_library |= op == "libm"
        operands = [self._single(arg) if type_ == "F32" else self.cast(self.exact(arg), type_) for arg in args]
        if op == "pattern":
            return self.apply(op, type_, operands, "U64")
        code = self.apply(x.detail if op == "libm" else op, type_, operands, "BOOL" if x.kind == "bool" else type_)
        return self.cast(code, self._narrowest_type(x)) if x.kind == "int" else code

    def _of_wholes(self, x: Expression) -> Code:
        """Write an operation on whole numbers, in the first type that holds them and has that operation."""
        op, args = _as_people_write(x)
        if op in ("div", "mod") and min(arg.lo for arg in args) < 0:
            op = f"floor_{op}"  # Python rounds down, and C toward zero.
        # The count of a shift has a type of its own, and must be below the width of the value's type.
        values, counts = (args[:1], args[1:]) if op in ("shl", "shr") else (args, ())
        if op != "signed" and holding(*(each.range for each in (x, *values) if each.kind == "int")):
            for type_ in self._types(x, values):
                if self.language.operations.get((op, type_)) and all(count.hi < _width(type_) for count in counts):
                    operands = [self.cast(self.exact(arg), type_) for arg in values]
                    operands += [self._count(count, type_) for count in counts]
                    result = "I32" if op == "bit_length" else type_
                    return self.apply(op, type_, operands, "BOOL" if x.kind == "bool" else result)
        if op not in (*_WRAPPING, "signed"):
            is_wide = not all(holding(arg.range) for arg in args)
            raise Untranslatable(TOO_WIDE if is_wide else f"this language has no `{x.op}` for numbers so wide")
        return self._from_low_bits(x, op, args)

    def _from_low_bits(self, x: Expression, op: str, args: Sequence[Expression]) -> Code:
        """Write a result that fits a type although its operands do not. Wrapping arithmetic gives it exactly."""
        type_ = self._narrowest_type(x)
        width = _width(type_)
        # A negative result needs all its bits, up to the sign. Any other needs only those that it can have.
        if x.lo < 0:
            return self.cast(self.low(x, width, width), type_)
        code = self.low(x, x.hi.bit_length(), width)
        if op == "and" and code.symbol == "&" and _has_mask(args, width - 1):
            return code._replace(type=f"U{width}")  # The mask has cleared the sign bit, so no cast is needed.
        return self.cast(code, f"U{width}")

    def _count(self, x: Expression, type_: str) -> Code:
        """Write the count of a shift of this type."""
        return self.cast(self.exact(x), "U64" if self.language.big_counts and type_.endswith("64") else "I32")

    def low(self, x: Expression, bits: int, width: int = 64) -> Code:
        """Write an expression as B32 or B64, as `width` says.

        The low `bits` bits are right, where `bits` is at most `width`. If the range of x fits the width, all are.
        """
        type_, (op, args) = f"B{width}", _as_people_write(x)
        if x.is_const:
            return self.literal(x.detail, type_)
        if op == "select":
            return self._select(x, [self.low(arg, bits, width) for arg in args[1:]])
        if op == "signed" and x.detail >= width:  # Reading with a sign changes no bit within the width.
            return self.low(args[0], bits, width)
        if op == "and" and args[1].is_const and args[1].detail % 2**width == 2**width - 1:
            return self.low(args[0], bits, width)  # The type's own width does the masking.
        if op == "shl" and args[1].hi >= width:
            if width == 64:
                raise Untranslatable("it may shift left by 64 places or more")
            # Languages differ on a shift by the whole width or more, so this shifts in 64 bits, and then cuts.
            return self.cast(self.low(x, bits), type_)
        if op == "shl":
            return self.apply(op, type_, [self.low(args[0], width, width), self._count(args[1], type_)])
        if op == "shr" and not holding(args[0].range) and args[1].hi + bits <= 64:
            # The operand fits no type, but the bits that are wanted lie within its low 64.
            wide = self.cast(self.low(args[0], args[1].hi + bits), "U64")
            return self.cast(self.apply("shr", "U64", [wide, self._count(args[1], "U64")]), type_)
        if op in _WRAPPING:
            is_bitwise = op in ("and", "or", "xor")
            # A mask clears all the higher bits, so they may be wrong in its operand. Any other operation passes them
            # on, and must keep the promise that a result which fits the width is right in full.
            needed = bits if op == "and" and _has_mask(args, bits) else width
            operands = [
                self.literal(a.detail, type_, is_bitwise) if a.is_const else self.low(a, needed, width) for a in args
            ]
            return self.apply(op, type_, operands)
        code = self.leaf(x) if op in ("variable", "load", "call") else self.exact(x)
        return self.cast(code, type_)


def _has_mask(args: Sequence[Expression], bits: int) -> bool:
    """Whether one of the operands is a constant of at most `bits` bits."""
    return any(arg.is_const and 0 <= arg.detail < 2**bits for arg in args)


def _shortest_single(value: float) -> float:
    """Return the number with the fewest digits that rounds to this 32-bit float. Nine digits always do."""
    candidates = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    return next((each for each in candidates if f32(each) == value), value)


def _width(type_: str) -> int:
    return 32 if type_.endswith("32") else 64


def _as_people_write(x: Expression) -> tuple[str, tuple[Expression, ...]]:
    """Return the operation and operands as a person would write them: `x > 0` for `0 < x`, `x - 1` for `x + -1`."""
    if x.op in ("lt", "le") and x.args[0].is_const:
        return "gt" if x.op == "lt" else "ge", x.args[::-1]
    if x.op == "add" and x.args[1].is_const and x.args[1].detail < 0:
        return "sub", (x.args[0], const(-x.args[1].detail))
    return x.op, x.args
