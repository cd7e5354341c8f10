"""The GDScript that Godot 3.2 and Godot 4 share. An int has 64 bits and wraps, and a U64 is an int with the same bits.

Godot 3 passes `float(n)`, `min`, `max` and the bounds of a `for` through 32-bit floats. Godot 4 refuses to shift a
negative number. Both misread long decimals.

`table` explains the types, the templates and the forms. Those faults are why this table has `1.0 * n` for a cast,
helpers in place of `min` and `max`, and a product in place of `<<`.
"""

import math
from decimal import Decimal

from reroll.port.languages.table import BIG, BITS, COMMON, SMALL, WHOLE, Language, each, infix, single_precision

_ORDER = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def _literal(value: float, text: str, type_: str) -> str:
    if type_ in ("F32", "F64"):
        return _real(value)
    # Such a number has no literal, so it is written as the signed int with the same bits.
    if not -(2**63) < value < 2**63:
        return "1 << 63" if abs(value) == 2**63 else f"-0x{2**64 - int(value):X}"
    return text


def _real(value: float) -> str:
    """Write a real so that Godot reads it exactly: as a short decimal, or else as a whole number times a power of 2."""
    if not math.isfinite(value):
        return repr(value).upper()
    digits = f"{Decimal(repr(value)):f}"
    if "." in digits and len(digits) <= 16:  # Up to 15 digits, and their power of ten, are exact in a double.
        return digits
    numerator, denominator = value.as_integer_ratio()
    zeros = (numerator & -numerator).bit_length() - 1
    return f"{numerator >> zeros} * pow(2.0, {zeros - denominator.bit_length() + 1})"


GDSCRIPT = Language(
    types={},
    operations=each(
        *COMMON,
        ("pow", "F64", "pow({0}, {1})"),
        *infix("BOOL", all="and", any="or", not_="not {0:p}"),
        ("shl", BITS, "{0:p} * (1 << {1:p})"),
        ("shr", "I32 I53 I64", "$shift_signed({0}, {1})"),
        *infix("U64", shr="$shift_right({0}, {1})", div="$unsigned_div({0}, {1})", mod="$unsigned_mod({0}, {1})"),
        *((op, "U64", f"$ordered({{0}}) {symbol} $ordered({{1}})") for op, symbol in _ORDER.items()),
        *infix("I53 I64", floor_mod="$floor_mod({0}, {1})", floor_div="$floor_div({0}, {1})"),
        *single_precision("$single"),
        *infix(f"{SMALL} F64", min="$lesser({0}, {1})", max="$greater({0}, {1})", abs="abs({0})"),
        ("fmod", "F64", "fmod({0}, {1})"),
        *((name, "F64", f"{name}({{0}})") for name in "floor ceil sqrt exp log sin cos is_nan".split()),
        # "trunc" needs no call, since the cast to a whole number that follows it rounds towards zero.
        *infix("F64", trunc="{0}", round="$round_to_even({0})", pattern="$bits_of({0})"),
        ("bit_length", f"{SMALL} {BIG}", "$bit_length({0})"),
    ),
    casts=each(
        (f"{SMALL} I64", "F32 F64", "1.0 * {0:p}"),
        ("U64", "F32 F64", "$unsigned_real({0})"),
        ("F64", f"{SMALL} I64", "int({0})"),
        ("F64", "U64", "$unsigned_whole({0})"),
        ("B32", "U32", "{0:p} & 0xFFFFFFFF"),
        ("B32", "I32", "$signed32({0})"),
        ("F64", "F32", "$single({0})"),
    ),
    literal=_literal,
    helpers={
        "fail": """\
# GDScript has no exceptions, so a bad argument is logged and gives null.
func $fail(message):
    push_error(message)
    return null""",
        "checked_int": """\
func $checked_int(x):
    return int(x) if x > -2147483649 and x < 2147483648 else $fail("the number does not fit 32 bits")""",
        # The limit must equal `program.MAX_WHOLE_REAL`.
        "in_range": """\
func $in_range(x):
    return x if abs(x) <= 1.0 * (1 << 50) else $fail("the number is too large")""",
        "zeros": """\
func $zeros(length):
    var array = []
    for _i in range(length):
        array.append(0)
    return array""",
        "by_count": """\
func $by_count(method, values):
    while values.size() > 0 and values.back() == null:
        values.pop_back()
    return callv(method + str(values.size()), values)""",
        "swap_items": """\
func $swap_items(items, i, j):
    var kept = items[i]
    items[i] = items[j]
    items[j] = kept""",
        "lesser": "func $lesser(a, b):\n    return b if b < a else a",
        "greater": "func $greater(a, b):\n    return b if b > a else a",
        "signed32": "func $signed32(x):\n    return ((x & 0xFFFFFFFF) ^ 0x80000000) - 0x80000000",
        "shift_signed": """\
# Godot 4 does not shift a negative number.
func $shift_signed(x, count):
    return (x >> count) if x >= 0 else ~((~x) >> count)""",
        "shift_right": """\
# Zeros come in from the left.
func $shift_right(x, count):
    return (x >> count) if x >= 0 else (((x & 0x7FFFFFFFFFFFFFFF) >> count) | (1 << (63 - count)))""",
        "ordered": """\
# Signed values that compare as the unsigned ones do.
func $ordered(x):
    return x ^ (1 << 63)""",
        # Half of `a` is not negative, so it can be divided. Twice that quotient is right, or else 1 too low.
        "unsigned_div": """\
func $unsigned_div(a, b):
    var quotient = 0 if b < 0 else $shift_right(a, 1) / b * 2
    return quotient if $ordered(a - quotient * b) < $ordered(b) else quotient + 1""",
        "unsigned_mod": "func $unsigned_mod(a, b):\n    return a - $unsigned_div(a, b) * b",
        "unsigned_real": """\
func $unsigned_real(x):
    return $shift_right(x, 32) * 4294967296.0 + (x & 0xFFFFFFFF)""",
        "unsigned_whole": """\
func $unsigned_whole(x):
    return int(x if x < pow(2.0, 63) else x - pow(2.0, 64))""",
        "floor_mod": """\
# The result has the sign of b.
func $floor_mod(a, b):
    var rest = a % b
    return rest + b if rest != 0 and (rest < 0) != (b < 0) else rest""",
        "floor_div": """\
func $floor_div(a, b):
    return a / b - (1 if a % b != 0 and (a < 0) != (b < 0) else 0)""",
        "bit_length": """\
func $bit_length(x):
    var length = 0 if x >= 0 else 64
    while x > 0:
        x >>= 1
        length += 1
    return length""",
        "round_to_even": """\
func $round_to_even(x):
    var below = floor(x)
    return below + 1.0 if x > below + 0.5 or (x - below == 0.5 and fmod(below, 2.0) != 0.0) else below""",
        "buffer": "var $buffer = StreamPeerBuffer.new()",
        "single": """\
# The nearest 32-bit float.
func $single(x):
    $buffer.seek(0)
    $buffer.put_float(x)
    $buffer.seek(0)
    return $buffer.get_float()""",
        "bits_of": """\
func $bits_of(x):
    $buffer.seek(0)
    $buffer.put_double(x)
    $buffer.seek(0)
    return $buffer.get_64()""",
    },
    reserved=frozenset(
        """and as assert await breakpoint class_name const elif enum export extends false func in is master mastersync
        match namespace not null onready or pass preload puppet puppetsync remote remotesync self setget signal slave
        static super sync tool trait true var void when yield INF NAN PI TAU bool int float
        call callv connect disconnect free get init notification reference script set to_string tr
        unreference""".split()
    ),
    # Godot 3 keeps the names of its global functions.
    reserved_for_variables=frozenset(
        """abs acos asin atan atan2 ceil char clamp convert cos cosh decimals ease exp floor fmod hash is_inf is_nan len
        lerp load log max min ord posmod pow print rand_range rand_seed randf randi randomize range round seed sign sin
        sinh smoothstep sqrt str tan tanh typeof weakref wrapf wrapi""".split()
    ),
    forms={
        "comment": "#",
        "statement": "{text}",
        "if": "if {test}:",
        "else if": "elif {test}:",
        "else": "else:",
        "while": "while {test}:",
        "for": "for {name} in range({start}, {stop}{step}):",
        "end": "",
        "empty block": "pass",
        "select": "{yes} if {test:p} else {no}",
        "variable": "{name}",
        "parameter": "{name}",
        "array parameter": "{name}",
        "local": "var {name}",
        "array": "var {name} = $zeros({length})",
        "field": "self.{name}",
        "field line": "var {name} = {zero}",
        "array field line": "var {name} = $zeros({length})",
        "optional start": "self.{name} = NAN",
        "element": "{array}[{index}]",
        "table name": "{name}",
        "table": "const {name} = [\n{values}\n]",
        "private name": "_{name}",
        "function": "func {name}({parameters}):",
        "call": "{owner}{name}({arguments})",
        "owner": "self.",  # without it, `randi()` would be Godot's own
        "by count": 'func {name}({optional}):\n    return $by_count("{name}", [{values}])',
        "fail": "return $fail({message})",
        "list parameter": "items",
        "list argument": "items",
        "item count": "items.size()",
        "swap": "$swap_items(items, {0}, {1})",
        "item": "items[{index}]",
        "zero": "0",
        "none": "null",
        "returned list": "items",
        "usage": "var rng = {class_name}.new(42); rng.draw()\nIt is for Godot 3.2 and later, and Godot 4.",
        "file": """\
{comment}
class_name {class_name}

{tables}

{fields}

func _init(first_seed):
{starts}
    self.seed(first_seed)

{functions}

{helpers}
""",
        "restart": "rng = get_script().new({seed})",
        "check": "$check({test}, {text}, wrong)",
        "test list": "items = [{values}]",
        "test order": "items == [{values}]",
        "self-test": """
func $check(is_right, text, wrong):
    if not is_right:
        wrong.append(text)

# Returns how many values are wrong.
func self_test():
    var wrong = []
    var rng
    var items
{checks}
    for i in range(min(wrong.size(), 10)):
        print("Wrong: " + wrong[i])
    print("%d of {count} values are wrong." % wrong.size())
    return wrong.size()
""",
    },
    helper_prefix="_",
    indented_parts=(),
    arguments=dict.fromkeys(f"{WHOLE} B64".split(), "int({0})") | {"I32": "$checked_int({0})", "F64": "1.0 * {0}"},
    remarks={"U64": "A result of 2^63 or more comes as the negative int with the same bits."},
    max_counter=2**24,  # Godot 3 counts in 32-bit floats.
    is_a_class=True,
)
