"""`Language`, the table that describes a target language, and the parts that several languages share.

Types. I32, U32, I53, I64 and U64 hold a whole number exactly; I53 is the range that a double can hold. B32 and B64
hold only the right low bits of a number that will be masked. F32, F64 and BOOL are what they say.

Templates. They are filled by `str.format`. `{0:p}` is an operand that gets parentheses if it needs them. `$name` is
a name of the port's own, such as a helper's, and the `$` becomes the file's prefix. `$$` becomes the name of the
class. A helper is written into a port only if some other text mentions its `$name`.

`Language.forms` holds these templates. One in brackets is optional.

    Statements      comment, statement, if, else if, else, while, end, fail, select, [select BOOL], [empty block],
                    [for], which a language with `max_counter` needs, [unused], which silences a compiler's warning
    Variables       variable (its name), local, array, element, [changed element], table, table name
    The state       field, field line, array field line, optional start (sets a field to None),
                    [state parameter] and [state argument], where the state is passed to each function
    Functions       function, [public function], [private name], [generic name], parameter, array parameter,
                    [no parameters], call, [owner], [by count] (picks a variant by its number of arguments)
    Caller's list   list parameter, list argument, item count, swap, item, [item type], [item remark],
                    zero and none (returned in place of an item), [returned list],
                    [swapped list parameter] and [swapped list argument], for a function that swaps,
                    [values parameter] and [values start], for one that takes any number of values
    The file        file, usage (an example, and then lines of advice), [ending]
    The self-test   self-test, restart, check, [test owner], test list, [test empty list], [test no values],
                    [test item], test order

To add a language, copy the nearest table, and list it in `LANGUAGES`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

SMALL, BIG, BITS = "I32 U32 I53", "I64 U64", "B32 B64"
WHOLE = f"{SMALL} {BIG}"


def each(*rows: tuple[str, str, str]) -> dict[tuple[str, str], str]:
    """Expand rows into a table. The row ("add sub", "I32 U32", text) gives four entries. A later row overrides."""
    return {(a, b): template for first, second, template in rows for a in first.split() for b in second.split()}


def infix(types: str, **symbols: str) -> list[tuple[str, str, str]]:
    """Return the rows for operations on these types. A name such as `and_` stands for "and".

    Each value is an infix operator, such as "+", or else a whole template, such as "fabs({0})".
    """
    return [(op.strip("_"), types, symbol) for op, symbol in symbols.items()]


def single_precision(rounding: str) -> list[tuple[str, str, str]]:
    """Return the rows for 32-bit floats, where `rounding` is the function or cast that rounds each result."""
    symbols = {"add": "+", "sub": "-", "mul": "*", "scale": "*", "fdiv": "/"}
    return [(op, "F32", f"{rounding}({{0:p}} {symbol} {{1:p}})") for op, symbol in symbols.items()]


# The operations that most languages spell as C does. "scale" is a product with a power of two, which is exact.
COMMON = [
    *infix(f"{WHOLE} {BITS} F64", add="+", sub="-", mul="*", neg="-{0:p}"),
    *infix(f"{WHOLE} F64", lt="<", le="<=", gt=">", ge=">=", eq="==", ne="!="),
    *infix(WHOLE, div="/", mod="%", shr=">>"),
    *infix(BITS, and_="&", or_="|", xor="^", shl="<<", invert="~{0:p}"),
    *infix("F64", fdiv="/", fmod="%", scale="*", in_range="$in_range({0})"),
    *infix("BOOL", all="&&", any="||", not_="!{0:p}", eq="=="),
]
# The forms that the languages with braces share.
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
    types: dict[str, str]  # The language's name for each type. It is empty if variables have no declared type.
    operations: dict[tuple[str, str], str]  # By operation and type: an infix operator, or a template.
    casts: dict[tuple[str, str], str]  # By old and new type. No entry means no cast, and "" that none is possible.
    literal: Callable[[float, str, str], str]  # Writes a value, given also its usual spelling and its type.
    helpers: dict[str, str]  # The source of each helper, by name, in the order in which they are written.
    reserved: frozenset[str]  # The words that cannot be names.
    forms: dict[str, str]  # See the top of this file.
    spelling: Callable[[str], str] = str  # Turns a Python function's name into the language's style.
    reserved_for_variables: frozenset[str] = frozenset()  # Further words, which only a method may have as its name.
    helper_prefix: str = ""  # What `$` becomes if the port is a class. Otherwise it becomes the engine's name.
    indented_parts: tuple[str, ...] = ("fields",)  # The parts of the form "file" that are indented.
    arguments: dict[str, str] = field(default_factory=dict)  # By type: converts a public function's argument.
    results: dict[str, str] = field(default_factory=dict)  # By type: converts a public function's result.
    remarks: dict[str, str] = field(default_factory=dict)  # By type: what a function's comment says of its result.
    max_counter: int | None = None  # If `for` only counts, as in Lua, the largest count that it reaches exactly.
    guards_empty_loops: bool = False  # A `for` must not be entered unless it has a round.
    has_continue: bool = True
    has_compound_assignment: bool = True  # It has `+=` and the like.
    is_a_class: bool = False  # The port is a class, whose fields and methods share one set of names.
    has_overloads: bool = False  # Several functions may have one name.
    defines_before_use: bool = False  # A function must come before its callers.
    returns_arrays: bool = False  # A call may return several numbers, in an array that its caller passes.
    widens_by_itself: bool = False  # A number needs no cast to become a wider type.
    big_counts: bool = False  # The count of a shift must have the type of the number that is shifted.
