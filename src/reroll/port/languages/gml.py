"""GML of GameMaker 2.3 and later. A real with an int64 gives a real, so 64-bit arithmetic converts both sides.

A U64 is an int64 with the same bits. Reals are compared by the sign of their difference, since `<` allows an epsilon.

The HTML5 runner asks for more care, and the same text serves the native ones:

- A real keeps only 32 bits in a shift, and in older versions in `&`, `|` and `^`. So a B32 or B64 is always an int64.
- A negative number is shifted by way of a double. So none is shifted, and `<<` is a product.
- Two int64s are compared by their difference, which can overflow. So their signs are compared first.

`table` explains the types, the templates and the forms. An empty template means that GML cannot do it in that type.
"""

from decimal import Decimal

from reroll.port.languages.table import BIG, BITS, BRACES, COMMON, SMALL, WHOLE, Language, each, infix, single_precision

_ORDERS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_EQUALITIES = {"eq": "==", "ne": "!="}
_EXACT_ON_INT64 = {"add": "+", "sub": "-", "mul": "*"} | _EQUALITIES


def _literal(value: float, text: str, type_: str) -> str:
    if type_ in ("F32", "F64"):
        digits = f"{Decimal(repr(value)):f}".replace("Inf", "inf")  # GML has no exponents.
        is_word = not digits[-1].isdigit()  # infinity or NaN
        return digits if is_word or "." in digits else f"{digits}.0"
    if abs(value) < 2**52:
        return f"int64({text})" if type_ in BITS.split() else text
    high, low = divmod(int(value) % 2**64, 2**32)  # A wider literal might be read as a real, and rounded.
    return f"(int64(0x{high:08X}) << 32) | 0x{low:08X}"


GML = Language(
    types={},
    operations=each(
        *COMMON,
        ("pow", "F64", "power({0}, {1})"),
        *((op, BIG, f"int64({{0}}) {symbol} int64({{1}})") for op, symbol in _EXACT_ON_INT64.items()),
        ("neg", BIG, "int64(0) - int64({0})"),
        *infix(BITS, neg="int64(0) - {0:p}", invert="{0:p} ^ int64(-1)", shl="{0:p} * (int64(1) << {1:p})"),
        ("shr", "I32 I53 I64", "$shift_signed({0}, {1})"),
        *infix("I64", div="int64({0}) div int64({1})", mod="int64({0}) % int64({1})"),
        *infix("U64", shr="$shift_right({0}, {1})", mod="$unsigned_mod({0}, {1})", div=""),
        *((op, "I64", f"$compare({{0}}, {{1}}) {symbol} 0") for op, symbol in _ORDERS.items()),
        *((op, "U64", f"$unsigned_compare({{0}}, {{1}}) {symbol} 0") for op, symbol in _ORDERS.items()),
        *((op, "F64", f"sign({{0:p}} - {{1:p}}) {symbol} 0") for op, symbol in (_ORDERS | _EQUALITIES).items()),
        ("div floor_div", SMALL, "floor(real({0}) / {1:p})"),
        ("floor_mod", "I53 I64", "$floor_mod({0}, {1})"),
        *single_precision("$single"),
        *infix(f"{SMALL} F64", min="min({0}, {1})", max="max({0}, {1})", abs="abs({0})"),
        *((name, "F64", f"{name}({{0}})") for name in "floor ceil round sqrt exp sin cos is_nan".split()),
        *infix("F64", log="ln({0})", trunc="$truncate({0})", pattern="$bits_of({0})"),
        ("bit_length", f"{SMALL} {BIG}", "$bit_length({0})"),
    ),
    casts=each(
        (f"{SMALL} I64", "F32 F64", "real({0})"),
        ("U64", "F32 F64", "$unsigned_real({0})"),
        ("F64", "U64", ""),
        ("B32", "U32", "{0:p} & 0xFFFFFFFF"),
        ("B32", "I32", "(({0:p} & 0xFFFFFFFF) ^ 0x80000000) - 0x80000000"),
        (WHOLE, BITS, "int64({0})"),
        ("F64", "F32", "$single({0})"),
    ),
    literal=_literal,
    arguments={"I32": "$checked_int({0})"},
    helpers={
        "checked_int": """\
function $checked_int(_x) {
    if (sign(_x - floor(_x)) != 0 || _x < -2147483648 || _x > 2147483647) {
        throw "the number is not a whole one of 32 bits";
    }
    return _x;
}""",
        # The limit is 2**50, which must equal `program.MAX_WHOLE_REAL`.
        "in_range": """\
function $in_range(_x) {
    if (!(abs(_x) <= 1125899906842624)) {
        throw "the number is too large";
    }
    return _x;
}""",
        "truncate": "function $truncate(_x) {\n    return sign(_x) * floor(abs(_x));\n}",
        "shift_signed": """\
// Copies of the sign come in from the left.
function $shift_signed(_x, _count) {
    return (_x < 0) ? (((int64(_x) ^ int64(-1)) >> _count) ^ int64(-1)) : (int64(_x) >> _count);
}""",
        "shift_right": """\
// Zeros come in from the left.
function $shift_right(_x, _count) {
    return (_x < 0) ? (((_x ^ (int64(1) << 63)) >> _count) | (int64(1) << (63 - _count))) : (int64(_x) >> _count);
}""",
        "compare": """\
// Below 0 if _a is the lesser, 0 if they are equal, and else above 0.
function $compare(_a, _b) {
    return ((_a < 0) == (_b < 0)) ? real(int64(_a) - int64(_b)) : ((_a < 0) ? -1 : 1);
}""",
        "unsigned_compare": """\
// A negative int64 stands for a number of 2^63 or more.
function $unsigned_compare(_a, _b) {
    return ((_a < 0) == (_b < 0)) ? real(int64(_a) - int64(_b)) : ((_a < 0) ? 1 : -1);
}""",
        # Half of `_a` is not negative. Twice its remainder, plus the lowest bit, is right or else `_b` too high.
        "unsigned_mod": """\
function $unsigned_mod(_a, _b) {
    var _rest = (_b < 0) ? _a : ((($shift_right(_a, 1) % int64(_b)) << 1) | (int64(_a) & 1));
    return ($unsigned_compare(_rest, _b) < 0) ? _rest : (int64(_rest) - int64(_b));
}""",
        "unsigned_real": """\
function $unsigned_real(_x) {
    return real($shift_right(_x, 32)) * 4294967296 + real(int64(_x) & 0xFFFFFFFF);
}""",
        "floor_mod": """\
// The result has the sign of _b.
function $floor_mod(_a, _b) {
    var _rest = int64(_a) % int64(_b);
    return (_rest != 0 && (_rest < 0) != (_b < 0)) ? (_rest + int64(_b)) : _rest;
}""",
        "bit_length": """\
function $bit_length(_x) {
    var _length = 0;
    while (_length < 64 && $shift_right(_x, _length) != 0) {
        _length += 1;
    }
    return _length;
}""",
        "single": """\
// The nearest 32-bit float.
function $single(_x) {
    static _buffer = buffer_create(4, buffer_fixed, 1);
    buffer_poke(_buffer, 0, buffer_f32, _x);
    return buffer_peek(_buffer, 0, buffer_f32);
}""",
        "bits_of": """\
function $bits_of(_x) {
    static _buffer = buffer_create(8, buffer_fixed, 1);
    buffer_poke(_buffer, 0, buffer_f64, _x);
    return buffer_peek(_buffer, 0, buffer_u64);
}""",
        "count_items": """\
// A list is an array or a ds_list.
function $count_items(_items) {
    return is_array(_items) ? array_length(_items) : ds_list_size(_items);
}""",
        "item_at": """\
function $item_at(_items, _i) {
    return is_array(_items) ? _items[_i] : ds_list_find_value(_items, _i);
}""",
        "swap_items": """\
function $swap_items(_items, _i, _j) {
    var _first = $item_at(_items, _i);
    var _second = $item_at(_items, _j);
    if (is_array(_items)) {
        _items[@ _i] = _second;
        _items[@ _j] = _first;
    } else {
        ds_list_replace(_items, _i, _second);
        ds_list_replace(_items, _j, _first);
    }
}""",
    },
    reserved=frozenset(
        """all begin case constructor default delete div do end enum exit false function global mod new noone other pi
        repeat self static switch then true until var xor""".split()
    ),
    forms=BRACES
    | {
        "variable": "_{name}",
        "parameter": "{name}",
        "array parameter": "{name}",
        "local": "var {name}",
        "array": "var {name} = array_create({length}, 0);",
        "field": "_rng.{name}",
        "field line": "_rng.{name} = 0;",
        "array field line": "_rng.{name} = array_create({length}, 0);",
        "optional start": "_rng.{name} = NaN;",
        "element": "{array}[{index}]",
        "changed element": "{array}[@ {index}]",
        "table name": "global.${name}",
        "table": "global.${name} = [\n{values}\n];",
        "state parameter": "_rng",
        "function": "function ${name}({parameters}) {{",
        "call": "${name}({arguments})",
        "state argument": "_rng",
        "fail": "throw {message};",
        "list parameter": "_items",
        "list argument": "_items",
        "values parameter": "",
        "values start": """\
var _items = array_create(argument_count - 1, 0);
for (var _i = 1; _i < argument_count; _i++) {
    _items[_i - 1] = argument[_i];
}""",
        "item count": "$count_items(_items)",
        "swap": "$swap_items(_items, {0}, {1})",
        "item": "$item_at(_items, {index})",
        "zero": "0",
        "none": "undefined",
        "returned list": "_items",
        "test list": "_items = [{values}];",
        "test order": "array_equals(_items, [{values}])",
        "usage": "var rng = $create(42); $draw(rng);\nIt is for GameMaker 2.3 and later, and has not been run there.",
        "file": """\
{comment}

{tables}

function $create(_seed) {{
    var _rng = {{}};
{fields}
{starts}
    $seed(_rng, _seed);
    return _rng;
}}

{functions}

{helpers}
""",
        "restart": "_rng = $create({seed});",
        "check": "_failures += $check({test}, {text});",
        "self-test": """
function $check(_is_right, _call) {{
    if (!_is_right) {{
        show_debug_message("Wrong: " + _call);
    }}
    return _is_right ? 0 : 1;
}}

// Returns how many of {count} values are wrong.
function $self_test() {{
    var _failures = 0;
    var _rng = undefined;
    var _items = undefined;
{checks}
    return _failures;
}}
""",
    },
)
