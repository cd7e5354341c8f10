"""JavaScript of 2022. Whole numbers of up to 53 bits are Numbers, and wider ones are BigInts.

`table` explains the types, the templates and the forms. JavaScript's bitwise operators keep 32 bits and give a signed
result. So a B32 is any Number with the right low bits, which `| 0` makes an I32 and `>>> 0` a U32. A B64 is a BigInt of
any size, which is cut to 64 bits only when it is cast.
"""

from dataclasses import replace

from reroll.port.languages.table import BIG, BRACES, COMMON, SMALL, WHOLE, Language, each, infix, single_precision


def _literal(value: float, text: str, type_: str) -> str:
    if type_ in ("F32", "F64"):
        return repr(value).removesuffix(".0").replace("nan", "NaN").replace("inf", "Infinity")
    return f"{text}n" if type_.endswith("64") else text


_CLASS = """\
class {class_name} {{
{fields}

    constructor(seed) {{
{starts}
        this.seed(seed);
    }}

{functions}
}}

{helpers}

"""

JAVASCRIPT = Language(
    types={},
    operations=each(
        *COMMON,
        ("pow", "F64", "Math.pow({0}, {1})"),
        *infix(f"{WHOLE} F64 BOOL", eq="===", ne="!=="),
        *infix(SMALL, neg="0 - {0:p}", div="Math.floor({0:p} / {1:p})", floor_div="Math.floor({0:p} / {1:p})"),
        *infix("I53", shr="Math.floor({0:p} / 2 ** {1:p})", shl="{0:p} * 2 ** {1:p}"),
        ("shr", "U32", ">>>"),
        ("mul", "B32", "Math.imul({0}, {1})"),
        *single_precision("Math.fround"),
        *infix(f"{SMALL} F64", min="Math.min({0}, {1})", max="Math.max({0}, {1})", abs="Math.abs({0})"),
        *((name, "F64", f"Math.{name}({{0}})") for name in "floor ceil trunc sqrt exp log sin cos".split()),
        *infix("F64", round="$roundToEven({0})", is_nan="Number.isNaN({0})", pattern="$bitsOf({0})"),
        ("in_range", "F64", "$inRange({0})"),
        ("floor_mod", "I53 I64", "$floorMod({0}, {1})"),
        ("floor_div", "I64", "$floorDiv({0}, {1})"),
        ("bit_length", "I32 U32", "32 - Math.clz32({0})"),
        ("bit_length", f"I53 {BIG}", "$bitLength({0})"),
    ),
    casts=each(
        (f"{SMALL} F64", f"{BIG} B64", "BigInt({0})"),
        (BIG, f"{SMALL} F32 F64", "Number({0})"),
        (f"{BIG} B64", "B32 U32", "Number(BigInt.asUintN(32, {0}))"),
        (BIG, "U32", "Number({0})"),
        ("B64", "I32 I53", "Number(BigInt.asIntN(64, {0}))"),
        ("B64", "I64", "BigInt.asIntN(64, {0})"),
        ("B64", "U64", "BigInt.asUintN(64, {0})"),
        ("I53", "B32", "{0:p} | 0"),
        ("B32", "I32", "{0:p} | 0"),
        ("B32", "U32", "{0:p} >>> 0"),
        ("F64", "F32", "Math.fround({0})"),
    ),
    literal=_literal,
    helpers={
        "checkedInt": """\
function $checkedInt(x) {
    if ((x | 0) !== x) throw new RangeError(x + " is not a whole number of 32 bits");
    return x;
}""",
        # The limit must equal `program.MAX_WHOLE_REAL`.
        "inRange": """\
function $inRange(x) {
    if (!(Math.abs(x) <= 2 ** 50)) throw new RangeError("the number is too large");
    return x;
}""",
        "roundToEven": """\
function $roundToEven(x) {
    const near = Math.round(x);
    return near - x === 0.5 && near % 2 ? near - 1 : near;
}""",
        "floorMod": """\
// The result has the sign of b.
function $floorMod(a, b) {
    const rest = a % b;
    return rest && rest < 0 !== b < 0 ? rest + b : rest;
}""",
        "floorDiv": "function $floorDiv(a, b) {\n    return (a - $floorMod(a, b)) / b;\n}",
        "bitLength": "function $bitLength(x) {\n    return x ? x.toString(2).length : 0;\n}",
        "bitsOf": "function $bitsOf(x) {\n    return new BigUint64Array(Float64Array.of(x).buffer)[0];\n}",
        "swapItems": "function $swapItems(items, i, j) {\n    [items[i], items[j]] = [items[j], items[i]];\n}",
    },
    reserved=frozenset(
        """arguments case catch const constructor debugger default delete do enum eval export extends false function
        implements instanceof interface let new null package private protected public static super switch this throw
        true typeof var void Math Number BigInt""".split()
    ),
    forms=BRACES
    | {
        "variable": "{name}",
        "parameter": "{name}",
        "array parameter": "{name}",
        "local": "let {name}",
        "array": "const {name} = [];",
        "field": "this.{name}",
        "field line": "{name} = {zero};",
        "array field line": "{name} = new Array({length}).fill({zero});",
        "optional start": "    this.{name} = NaN;",
        "element": "{array}[{index}]",
        "table name": "{name}",
        "table": "const {name} = [\n{values}\n];",
        "private name": "#{name}",
        "function": "{name}({parameters}) {{",
        "call": "{owner}{name}({arguments})",
        "owner": "this.",
        "by count": "{name}(...values) {{\n    return this[`{name}${{values.length}}`](...values);\n}}",
        "fail": "throw new RangeError({message});",
        "list parameter": "items",
        "list argument": "items",
        "values parameter": "...items",
        "item count": "items.length",
        "swap": "$swapItems(items, {0}, {1})",
        "item": "items[{index}]",
        "zero": "0",
        "none": "undefined",
        "returned list": "items",
        "test list": "items = [{values}];",
        "test order": 'items.join(", ") === "{values}"',
        "usage": "const rng = new {class_name}(42); rng.draw();",
        "file": '{comment}\n"use strict";\n\n{tables}\n\n'
        + _CLASS
        + 'if (typeof module !== "undefined") module.exports = {{ {class_name} }};\n',
        "restart": "rng = new {class_name}({seed});",
        "self-test": """
{{
    let failures = 0, rng, items;
    const check = (isRight, call) => isRight || failures++ >= 10 || console.log(`Wrong: ${{call}}`);
{checks}
    console.log(`${{failures}} of {count} values are wrong.`);
    if (failures) throw new Error("The self-test failed.");
}}
""",
    },
    indented_parts=("fields", "functions"),
    arguments=dict.fromkeys(("I64", "U64", "B64"), "BigInt({0})") | {"I32": "$checkedInt({0})"},
    remarks=dict.fromkeys(("I64", "U64"), "It returns a BigInt."),
    is_a_class=True,
    big_counts=True,
)

ES_MODULE = replace(
    JAVASCRIPT,
    forms=JAVASCRIPT.forms
    | {
        "usage": 'import {{ {class_name} }} from "./{file_name}.mjs"; ' + JAVASCRIPT.forms["usage"],
        "file": "{comment}\n\n{tables}\n\nexport " + _CLASS + "export default {class_name};\n",
    },
)
