"""C99, as one header. `table` explains the types, the templates and the forms.

To use another function of C's library, add its row to `operations` and its name to `reserved`, so that no variable of a
port hides it.
"""

from reroll.port.languages.table import BRACES, COMMON, Language, each, infix

TYPES = {
    "I32": "int32_t",
    "U32": "uint32_t",
    "I53": "int64_t",
    "I64": "int64_t",
    "U64": "uint64_t",
    "B32": "uint32_t",
    "B64": "uint64_t",
    "F32": "float",
    "F64": "double",
    "BOOL": "bool",
}


def _literal(value: float, text: str, type_: str) -> str:
    if type_ in ("F32", "F64"):
        return {"nan": "NAN", "inf": "INFINITY", "-inf": "-INFINITY"}.get(text, f"{text}f" if type_ == "F32" else text)
    # C reads -2147483648 as the negation of 2147483648, which does not fit the type. So the least ints go by name.
    if value in (-(2**31), -(2**63)):
        return f"INT{int(value).bit_length()}_MIN"
    suffix = {"uint32_t": "u", "uint64_t": "ull", "int64_t": "ll" if abs(value) >= 2**31 else ""}
    return f"{text}{suffix.get(TYPES[type_], '')}"


_UNFUSED = """\
// The volatile keeps the compiler from fusing a product with a sum, which would change the last bit.
static inline TYPE $NAME(TYPE a, TYPE b) {
    volatile TYPE product = a * b;
    return product;
}"""

C = Language(
    types=TYPES,
    operations=each(
        *COMMON,
        ("pow", "F64", "pow({0}, {1})"),
        *infix("F32", add="+", sub="-", fdiv="/", scale="*", mul="$mulf({0}, {1})"),
        *infix("F64", mul="$mul({0}, {1})", min="fmin({0}, {1})", max="fmax({0}, {1})", abs="fabs({0})"),
        ("fmod", "F64", "fmod({0}, {1})"),
        *((name, "F64", f"{name}({{0}})") for name in "floor ceil sqrt exp log sin cos".split()),
        # "trunc" needs no call, since the cast to a whole number that follows it rounds towards zero.
        # "pattern" gives the 64 bits of a double as a whole number.
        *infix("F64", trunc="{0}", round="rint({0})", is_nan="isnan({0})", pattern="$bits_of({0})"),
        *infix("I53", min="$min({0}, {1})", max="$max({0}, {1})", abs="llabs({0})"),
        *infix("I53 I64", floor_mod="$floor_mod({0}, {1})", floor_div="$floor_div({0}, {1})"),
        ("bit_length", "U64", "$bit_length({0})"),
    ),
    casts={(a, b): f"({TYPES[b]}){{0:p}}" for a in TYPES for b in TYPES if TYPES[a] != TYPES[b]},
    literal=_literal,
    helpers={
        "fail": """\
// A bad argument ends here.
#define $fail(message) (fprintf(stderr, "%s\\n", message), abort())""",
        # 0x1p50 is 2**50, which must equal `program.MAX_WHOLE_REAL`.
        "in_range": """\
static inline double $in_range(double x) {
    if (!(fabs(x) <= 0x1p50)) $fail("the number is too large");
    return x;
}""",
        "mul": _UNFUSED.replace("TYPE", "double").replace("NAME", "mul"),
        "mulf": _UNFUSED.replace("TYPE", "float").replace("NAME", "mulf"),
        "min": "static inline int64_t $min(int64_t a, int64_t b) { return a < b ? a : b; }",
        "max": "static inline int64_t $max(int64_t a, int64_t b) { return a < b ? b : a; }",
        "floor_mod": """\
// The result has the sign of b.
static inline int64_t $floor_mod(int64_t a, int64_t b) {
    int64_t rest = a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}""",
        "floor_div": """\
static inline int64_t $floor_div(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }""",
        "bit_length": """\
static inline int32_t $bit_length(uint64_t x) {
    int32_t length = 0;
    for (; x; x >>= 1) length++;
    return length;
}""",
        "bits_of": """\
static inline uint64_t $bits_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}""",
        "swap_items": """\
static inline void $swap_items(void *items, size_t size, int32_t i, int32_t j) {
    unsigned char *a = (unsigned char *)items + size * (size_t)i, *b = (unsigned char *)items + size * (size_t)j;
    for (size_t k = 0; k < size; k++) {
        unsigned char kept = a[k];
        a[k] = b[k];
        b[k] = kept;
    }
}""",
    },
    # These are C's keywords, some of C++'s, which may include the header too, and the library's names that ports use.
    reserved=frozenset(
        """auto bool case char const default do double enum extern float goto inline int long register restrict short
        signed sizeof static struct switch typedef union unsigned void volatile new delete this template operator
        true false fmin fmax fmod fabs floor ceil sqrt exp log sin cos pow rint isnan llabs abort stderr
        errno""".split()
    ),
    forms=BRACES
    | {
        "variable": "{name}",
        "parameter": "{type} {name}",
        "array parameter": "{type} *{name}",
        "local": "{type} {name}",
        "array": "{type} {name}[{length}];",
        "field": "rng->{name}",
        "field line": "{type} {name};",
        "array field line": "{type} {name}[{length}];",
        "optional start": "rng.{name} = NAN;",
        "element": "{array}[{index}]",
        "table name": "${name}",
        "table": "static const {type} ${name}[{length}] = {{\n{values}\n}};",
        "state parameter": "$rng *rng",
        "no parameters": "void",
        "function": "static inline {type} ${name}({parameters}) {{",
        "call": "${name}({arguments})",
        "state argument": "rng",
        "unused": "(void){name};",
        "fail": "$fail({message});",
        "list parameter": "int32_t item_count",
        "list argument": "item_count",
        "swapped list parameter": "void *items, int32_t item_count, size_t item_size",
        "swapped list argument": "items, item_count, item_size",
        "item count": "item_count",
        "swap": "$swap_items(items, item_size, {0}, {1})",
        "item": "{index}",
        "item type": "int32_t",
        # C cannot return an item of any type, so it returns the item's index. Both stand-ins for an item are -1.
        "zero": "-1",
        "none": "-1",
        "item remark": "It returns the index of the item, or -1 if there is none.",
        "test list": "items = (int32_t[]){{{values}}}, item_count = {count};",
        "test empty list": "items = (int32_t[]){{0}}, item_count = 0;",
        "test item": "items[{call}]",
        "test order": "!memcmp(items, (int32_t[]){{{values}}}, item_count * item_size)",
        "usage": "$rng rng = $create(42); $draw(&rng);\nLink with -lm, and never build it with -ffast-math.",
        "file": """\
{comment}
#ifndef {guard}
#define {guard}

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {{
{fields}
}} $rng;

{helpers}

{tables}

{functions}

static inline $rng $create({seed_type} seed) {{
    $rng rng;
    memset(&rng, 0, sizeof rng);
{starts}
    $seed(&rng, seed);
    return rng;
}}

#endif
""",
        "restart": "*rng = $create({seed});",
        "self-test": """
static int failures;

static void check(bool is_right, const char *call) {{
    if (!is_right && failures++ < 10) printf("Wrong: %s\\n", call);
}}

int main(void) {{
    $rng state, *rng = &state;
    int32_t *items = NULL, item_count = 0;
    size_t item_size = sizeof *items;
    (void)items, (void)item_count, (void)item_size;
{checks}
    printf("%d of {count} values are wrong.\\n", failures);
    return failures != 0;
}}
""",
    },
    defines_before_use=True,
    returns_arrays=True,
    widens_by_itself=True,
)
