"""C#, of any version since 4, for .NET, Mono and Unity. `table` explains the types, the templates and the forms."""

from reroll.port.languages.table import BRACES, COMMON, WHOLE, Language, each, infix, single_precision

TYPES = {"I32": "int", "U32": "uint", "I53": "long", "I64": "long", "U64": "ulong", "B32": "uint", "B64": "ulong"} | {
    "F32": "float",
    "F64": "double",
    "BOOL": "bool",
}


def _literal(value: float, text: str, type_: str) -> str:
    if type_ in ("F32", "F64"):
        special = {"nan": "NaN", "inf": "PositiveInfinity", "-inf": "NegativeInfinity"}
        if text in special:
            return f"{TYPES[type_]}.{special[text]}"
        if type_ == "F64" and float(f"{value:.15g}") != value and abs(value) < 1e15:
            return f"{value:.17g}"  # Mono's compiler misreads some numbers of 16 digits
        return f"{text}f" if type_ == "F32" else text
    return text + {"uint": "u", "ulong": "ul", "long": "L" if abs(value) >= 2**31 else ""}.get(TYPES[type_], "")


def pascal_case(name: str) -> str:
    return name if name[0].isupper() else "".join(word[:1].upper() + word[1:] for word in name.split("_"))


CSHARP = Language(
    types=TYPES,
    operations=each(
        *COMMON,
        ("pow", "F64", "Math.Pow({0}, {1})"),
        ("neg", "U32 B32 U64 B64", "0 - {0:p}"),
        # The cast rounds: a runtime may otherwise keep more digits than a float has.
        *single_precision("(float)"),
        *infix(f"{WHOLE} F64", min="Math.Min({0}, {1})", max="Math.Max({0}, {1})"),
        *infix("I32 I53 F64", abs="Math.Abs({0})"),
        *((name, "F64", f"Math.{name.title()}({{0}})") for name in "floor round sqrt exp log sin cos".split()),
        # "trunc" needs no call, since the cast to a whole number that follows it rounds towards zero.
        *infix("F64", trunc="{0}", ceil="Math.Ceiling({0})", is_nan="double.IsNaN({0})", in_range="$InRange({0})"),
        ("pattern", "F64", "(ulong)BitConverter.DoubleToInt64Bits({0})"),
        *infix("I53 I64", floor_mod="$FloorMod({0}, {1})", floor_div="$FloorDiv({0}, {1})"),
        ("bit_length", "U64", "$BitLength({0})"),
        # Not checked(...), which would also cover the casts inside it that are meant to wrap.
        ("narrow", "I53", "Convert.ToInt32({0})"),
    ),
    casts={(a, b): f"({TYPES[b]}){{0:p}}" for a in TYPES for b in TYPES if TYPES[a] != TYPES[b]},
    literal=_literal,
    helpers={
        # The limit must equal `program.MAX_WHOLE_REAL`.
        "InRange": """\
static double $InRange(double x) {
    if (!(Math.Abs(x) <= 1L << 50)) throw new ArgumentException("the number is too large");
    return x;
}""",
        "FloorMod": """\
// The result has the sign of b.
static long $FloorMod(long a, long b) {
    long rest = a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}""",
        "FloorDiv": """\
static long $FloorDiv(long a, long b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }""",
        "BitLength": """\
static int $BitLength(ulong x) {
    int length = 0;
    for (; x != 0; x >>= 1) length++;
    return length;
}""",
        "SwapItems": """\
static void $SwapItems<T>(IList<T> items, int i, int j) {
    T kept = items[i];
    items[i] = items[j];
    items[j] = kept;
}""",
    },
    reserved=frozenset(
        """abstract base bool byte case catch char checked const decimal default delegate do double enum event explicit
        extern false fixed float foreach goto implicit int interface internal lock long namespace new null object
        operator out override params private protected public readonly ref sbyte sealed short sizeof stackalloc static
        string struct switch this throw true typeof uint ulong unchecked unsafe ushort using virtual void volatile
        Math Convert BitConverter""".split()
    ),
    forms=BRACES
    | {
        "variable": "{name}",
        "parameter": "{type} {name}",
        "array parameter": "{type}[] {name}",
        "local": "{type} {name}",
        "array": "{type}[] {name} = new {type}[{length}];",
        "field": "this.{name}",
        "field line": "public {type} {name};",
        "array field line": "public {type}[] {name} = new {type}[{length}];",
        "optional start": "    this.{name} = double.NaN;",
        "element": "{array}[{index}]",
        "table name": "{name}",
        "table": "static readonly {type}[] {name} = {{\n{values}\n}};",
        "function": "{type} {name}({parameters}) {{",
        "public function": "public {type} {name}({parameters}) {{",
        "call": "{owner}{name}({arguments})",
        "fail": "throw new ArgumentException({message});",
        "generic name": "{name}<T>",
        "list parameter": "IList<T> items",
        "list argument": "items",
        "values parameter": "params T[] values",
        "values start": "IList<T> items = values;",
        "test no values": "new int[0]",
        "item count": "items.Count",
        "swap": "$SwapItems(items, {0}, {1})",
        "item": "items[{index}]",
        "item type": "T",
        "zero": "default(T)",
        "none": "default(T)",
        "test list": "items = new int[] {{ {values} }};",
        "test order": 'string.Join(", ", items) == "{values}"',
        "usage": "var rng = new {class_name}(42); rng.Draw();\nLeave checked arithmetic off, as it is by default.",
        "file": """\
{comment}
using System;
using System.Collections.Generic;

public sealed class {class_name} {{
{fields}

    public {class_name}({seed_type} seed) {{
{starts}
        Seed(seed);
    }}

{functions}

{helpers}

{tables}
}}
""",
        "restart": "rng = new {class_name}({seed});",
        "self-test": """
public static class {class_name}Test {{
    static int failures;
    public static int[] items;

    static void check(bool isRight, string call) {{
        if (!isRight && failures++ < 10) Console.WriteLine("Wrong: " + call);
    }}

    public static int Main() {{
        {class_name} rng;
{checks}
        Console.WriteLine(failures + " of {count} values are wrong.");
        return failures == 0 ? 0 : 1;
    }}
}}
""",
    },
    spelling=pascal_case,
    indented_parts=("fields", "functions", "helpers", "tables"),
    is_a_class=True,
    has_overloads=True,
    widens_by_itself=True,
)
