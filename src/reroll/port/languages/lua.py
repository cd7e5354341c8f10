"""The Lua that 5.1 to 5.4 and LuaJIT share, which has neither bitwise operators nor integers of 64 bits.

Whole numbers of up to 53 bits are numbers, of either subtype. A B32 is kept from 0 to 2^32 - 1. A wider number is a
table of its two halves. A real is always a float, since integers would wrap. The port's own arrays start at 0.

`table` explains the types, the templates and the forms, and `lua_helpers` has each `$name`. The form "file" defines
`floor`, and `WORD`, which is 2^32.
"""

from reroll.port.languages.lua_helpers import HELPERS
from reroll.port.languages.table import BIG, COMMON, SMALL, Language, each, infix, single_precision

_WIDE = f"{BIG} B64"
_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "~="}


def _literal(value: float, text: str, type_: str) -> str:
    if type_ in ("F32", "F64"):
        return repr(value).replace("nan", "0 / 0").replace("inf", "math.huge")
    if type_.endswith("64"):
        halves = divmod(int(value) % 2**64, 2**32)
        return f"$pair({', '.join(str(half) if half < 255 else f'0x{half:X}' for half in halves)})"
    return text if abs(value) < 2**32 else str(value)  # on Windows, 5.1 reads only 32 bits of a hexadecimal


LUA = Language(
    types={},
    operations=each(
        *COMMON,
        ("pow", "F64", "{0:p} ^ {1:p}"),
        *infix("BOOL", all="and", any="or", not_="not {0:p}"),
        ("ne", f"{SMALL} F64", "~="),
        *infix(SMALL, neg="0 - {0:p}", div="floor({0:p} / {1:p})", floor_div="floor({0:p} / {1:p})"),
        *infix(SMALL, shr="floor({0:p} / 2 ^ {1:p})", bit_length="$bit_length({0})"),
        *infix("I53", shl="{0:p} * 2 ^ {1:p}", floor_mod="$floor_mod({0}, {1})"),
        *infix("B32", add="({0:p} + {1:p}) % WORD", sub="({0:p} - {1:p}) % WORD", neg="(0 - {0:p}) % WORD"),
        *infix("B32", shl="{0:p} * 2 ^ {1:p} % WORD", invert="0xFFFFFFFF - {0:p}"),
        *((op, "B32", f"${op}32({{0}}, {{1}})") for op in ("mul", "and", "or", "xor")),
        *((op, _WIDE, f"${op}64({{0}}, {{1}})") for op in ("add", "sub", "mul")),
        *((op, "B64", f"${op}64({{0}}, {{1}})") for op in ("and", "or", "xor", "shl")),
        *((op, BIG, f"${op}64({{0}}, {{1}})") for op in ("div", "mod", "shr")),
        *((op, "I64", f"${op}64({{0}}, {{1}})") for op in ("floor_div", "floor_mod")),
        *((op, _WIDE, f"${op}64({{0}})") for op in ("neg", "invert", "bit_length")),
        ("shr", "I64", "$signed_shr64({0}, {1})"),
        *((op, "U64", f"$compare64({{0}}, {{1}}) {symbol} 0") for op, symbol in _COMPARISONS.items()),
        *((op, "I64", f"$signed_compare64({{0}}, {{1}}) {symbol} 0") for op, symbol in _COMPARISONS.items()),
        ("from_result", BIG, "$wide({0})"),
        *single_precision("$single"),
        *infix(f"{SMALL} F64", min="math.min({0}, {1})", max="math.max({0}, {1})", abs="math.abs({0})"),
        ("fmod", "F64", "math.fmod({0}, {1})"),
        *((name, "F64", f"math.{name}({{0}})") for name in "ceil sqrt exp log sin cos".split()),
        *infix("F64", mul="$product({0}, {1})", floor="floor({0})", trunc="$truncate({0})"),
        *infix("F64", round="$round_to_even({0})", is_nan="{0:p} ~= {0:p}", pattern="$bits_of({0})"),
    ),
    casts=each(
        (SMALL, "F32 F64", "{0:p} + 0.0"),
        (f"{SMALL} F64", _WIDE, "$split({0})"),
        (_WIDE, "I32 I53", "$signed_real({0})"),
        (_WIDE, "U32 B32", "{0:p}.low"),
        ("I64", "F32 F64", "$signed_real({0})"),
        ("U64", "F32 F64", "$unsigned_real({0})"),
        ("I32 I53", "B32", "{0:p} % WORD"),
        ("B32", "I32", "$signed32({0})"),
        ("F64", "F32", "$single({0})"),
    ),
    literal=_literal,
    helpers=HELPERS,
    reserved=frozenset(
        "and do elseif end false function goto in local new nil not or repeat then true until WORD".split()
    ),
    reserved_for_variables=frozenset(("error", "floor", "math", "select", "self")),
    forms={
        "comment": "--",
        "statement": "{text}",
        "if": "if {test} then",
        "else if": "elseif {test} then",
        "else": "else",
        "while": "while {test} do",
        "for": "for {name} = {start}, {last}{step} do",
        "end": "end",
        "select": "{test:p} and {yes} or {no}",
        "select BOOL": "({test:p} and {{{yes}}} or {{{no}}})[1]",  # `and` and `or` alone would lose a false
        "variable": "{name}",
        "parameter": "{name}",
        "array parameter": "{name}",
        "local": "local {name}",
        "array": "local {name} = {{}}",
        "field": "self.{name}",
        "field line": "self.{name} = {zero}",
        "array field line": "self.{name} = $filled({length}, {zero})",
        "optional start": "self.{name} = 0 / 0",
        "element": "{array}[{index}]",
        "table name": "{name}",
        "table": "local {name} = {{ [0] =\n{values}\n}}",
        "private name": "_{name}",
        "function": "function $$:{name}({parameters})",
        "call": "{owner}{name}({arguments})",
        "owner": "self:",
        "by count": """\
function $$:{name}(...)
    local variant = self["{name}" .. select("#", ...)] or error("{name} has too few or too many arguments", 2)
    return variant(self, ...)
end""",
        "fail": "error({message})",
        "list parameter": "items",
        "list argument": "items",
        "values parameter": "...",
        "values start": 'local items = {n = select("#", ...), ...}',
        "item count": "$count_items(items)",
        "swap": "$swap_items(items, {0}, {1})",
        "item": "items[{index:p} + 1]",
        "zero": "0",
        "none": "nil",
        "returned list": "items",
        "usage": 'local rng = require("{file_name}").new(42); rng:draw()\nIt is for Lua 5.1 to 5.4, LuaJIT and LOVE.',
        "file": """\
{comment}
local floor, WORD = math.floor, 4294967296

{helpers}

{tables}

local {class_name} = {{}}
{class_name}.__index = {class_name}

function {class_name}.new(seed)
    local self = setmetatable({{}}, {class_name})
{fields}
{starts}
    self:seed(seed)
    return self
end

{functions}
""",
        "ending": "\nreturn {class_name}\n",
        "test owner": "rng:",
        "restart": "rng = {class_name}.new({seed})",
        "check": "check({test}, {text})",
        "test list": "items = {{{values}}}",
        "test order": 'table.concat(items, ", ") == "{values}"',
        "self-test": """
do
    local failures, rng, items = 0, nil, nil
    local function check(is_right, call)
        if not is_right and failures < 10 then print("Wrong: " .. call) end
        failures = is_right and failures or failures + 1
    end
{checks}
    print(failures .. " of {count} values are wrong.")
    assert(failures == 0, "The self-test failed.")
end
""",
    },
    arguments=dict.fromkeys(SMALL.split(), "$as_integer({0})")
    | dict.fromkeys(_WIDE.split(), "$wide({0})")
    | {"I32": "$checked_int({0})", "F64": "{0} * 1.0"},
    results=dict.fromkeys(SMALL.split(), "$as_integer({0})")
    | {"I64": "$result64({0}, true, {has_arguments})", "U64": "$result64({0}, false, {has_arguments})"},
    remarks=dict.fromkeys(BIG.split(), "Its result may need 64 bits: see result64."),
    max_counter=2**52,
    guards_empty_loops=True,
    has_continue=False,
    has_compound_assignment=False,
    is_a_class=True,
)
