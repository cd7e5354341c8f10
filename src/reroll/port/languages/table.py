"""What a table says about a language.

Types are I32, U32, I53, I64 and U64, which hold a value exactly; B32 and B64, of which only the low bits are right;
and F32, F64 and BOOL. An operation is an infix operator, or a template in which `{0:p}` is an operand in parentheses
if it needs them. `$` starts a helper's name, and stands for the file's prefix. `$$` is the name of the class.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

SMALL, BIG, BITS = "I32 U32 I53", "I64 U64", "B32 B64"
WHOLE = f"{SMALL} {BIG}"


def each(*rows: tuple[str, str, str]) -> dict[tuple[str, str], str]:
    """A row is some first keys, some second keys, and their template. A later row overrides an earlier one."""
    return {(a, b): template for first, second, template in rows for a in first.split() for b in second.split()}


def infix(types: str, **symbols: str) -> list[tuple[str, str, str]]:
    return [(op.strip("_"), types, symbol) for op, symbol in symbols.items()]


def single_precision(rounding: str) -> list[tuple[str, str, str]]:
    """The arithmetic of 32-bit floats, where `rounding` is the function or cast that rounds each result."""
    symbols = {"add": "+", "sub": "-", "mul": "*", "scale": "*", "fdiv": "/"}
    return [(op, "F32", f"{rounding}({{0:p}} {symbol} {{1:p}})") for op, symbol in symbols.items()]


# What the languages take from C.
COMMON = [
    *infix(f"{WHOLE} {BITS} F64", add="+", sub="-", mul="*", neg="-{0:p}"),
    *infix(f"{WHOLE} F64", lt="<", le="<=", gt=">", ge=">=", eq="==", ne="!="),
    *infix(WHOLE, div="/", mod="%", shr=">>"),
    *infix(BITS, and_="&", or_="|", xor="^", shl="<<", invert="~{0:p}"),
    *infix("F64", fdiv="/", scale="*", in_range="$in_range({0})"),
    *infix("BOOL", all="&&", any="||", not_="!{0:p}", eq="=="),
]
BRACES = {
    "comment": "//",
    "statement": "{text};",
    "if": "if ({test}) {{",
    "else if": "}} else if ({test}) {{",
    "else": "} else {",
    "while": "while ({test}) {{",
    "end": "}",
    "select": "{test:p} ? {yes} : {no}",
    "check": "check({test}, {text});",
}


@dataclass(frozen=True)
class Language:
    types: dict[str, str]
    operations: dict[tuple[str, str], str]
    casts: dict[tuple[str, str], str]  # from one type to another; with no entry it needs none
    literal: Callable[[Any, str, str], str]  # from a value, its usual spelling and its type
    helpers: dict[str, str]
    reserved: frozenset[str]
    forms: dict[str, str]  # of statements, declarations and the file
    spelling: Callable[[str], str] = str  # of a function's name
    reserved_for_variables: frozenset[str] = frozenset()  # but not for methods
    helper_prefix: str = ""  # in a class
    indented_parts: tuple[str, ...] = ("fields",)  # of the file
    # By type, for a public function: what converts an argument or a result, and what its comment says of the result.
    arguments: dict[str, str] = field(default_factory=dict)
    results: dict[str, str] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)
    max_counter: int | None = None  # where `for` only counts, the most that it reaches exactly
    has_continue: bool = True
    has_compound_assignment: bool = True
    is_a_class: bool = False
    has_overloads: bool = False
    widens_by_itself: bool = False
    big_counts: bool = False  # a shift's count has the type of what it shifts
