"""Runs the GML that ports use. A real is a double, and an int64 wraps. Only two int64s give an int64.

It has the rules of the native runners, and those of the HTML5 runner, by its Function_Maths.js of October 2024.
"""

import math
import operator
import re
import struct
from types import SimpleNamespace


def int64(x):
    return (int(x) + 2**63) % 2**64 - 2**63


def _mixed(op):
    return lambda a, b: int64(op(a, b)) if type(a) is type(b) is int else op(float(a), float(b))


def _divide(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _compare(op):
    """With GameMaker's default epsilon."""
    return lambda a, b: op(a, b) if type(a) is type(b) is int else op(0 if abs(a - b) <= 1e-5 else a - b, 0)


def _bitwise(op):
    return lambda a, b: int64(op(int64(a), int64(b)))


_REST = _mixed(lambda a, b: a - b * _divide(a, b) if type(a) is int else math.fmod(a, b))
_ORDER = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}
# From the loosest to the tightest. Unlike in C, the three bitwise operators share a level.
LEVELS = [
    {"||": "or"},
    {"&&": "and"},
    {symbol: _compare(getattr(operator, name)) for symbol, name in _ORDER.items()},
    {"&": _bitwise(operator.and_), "|": _bitwise(operator.or_), "^": _bitwise(operator.xor)},
    {"<<": _bitwise(operator.lshift), ">>": _bitwise(operator.rshift)},
    {"+": _mixed(operator.add), "-": _mixed(operator.sub)},
    {"*": _mixed(operator.mul), "%": _REST, "mod": _REST, "div": _divide}
    | {"/": _mixed(lambda a, b: _divide(a, b) if type(a) is int else a / b)},
]


def _int32(x):
    return (int(x) + 2**31) % 2**32 - 2**31


def _html5_shift(op):
    """A real keeps its low 32 bits. A negative number becomes a real, and is negated before and after."""

    def shift(a, count):
        if a < 0:
            return -float(shift(-float(a), count))
        return int64(op(a if type(a) is int else int(a) % 2**32, int(count))) if count < 64 else 0.0

    return shift


def _html5_compare(op):
    """Two int64s are subtracted, which wraps."""
    return lambda a, b: op(int64(a - b), 0) if type(a) is type(b) is int else _compare(op)(a, b)


def _html5_bitwise(op):
    """Two reals have 32 bits, as they had until May 2025."""
    return lambda a, b: _bitwise(op)(a, b) if int in (type(a), type(b)) else float(op(_int32(a), _int32(b)))


_NATIVE = {symbol: function for level in LEVELS for symbol, function in level.items()}
_HTML5 = (
    _NATIVE
    | {symbol: _html5_compare(getattr(operator, name)) for symbol, name in _ORDER.items()}
    | {"&": _html5_bitwise(operator.and_), "|": _html5_bitwise(operator.or_), "^": _html5_bitwise(operator.xor)}
    | {"<<": _html5_shift(operator.lshift), ">>": _html5_shift(operator.rshift)}
)
RUNNERS = {
    "native": {"OPERATORS": _NATIVE, "invert": lambda x: ~int64(x), "negate": operator.neg},
    # It has no functions for the two signs, so they are taken to be JavaScript's own.
    "html5": {"OPERATORS": _HTML5, "invert": lambda x: float(~_int32(float(x))), "negate": lambda x: -float(x)},
}
BUILT_IN = {
    "int64": int64,
    "real": float,
    "sign": lambda x: float((x > 0) - (x < 0)),
    "array_create": lambda length, value: [value] * int(length),
    "is_array": lambda x: isinstance(x, list),
    "array_length": lambda array: float(len(array)),
    "array_equals": operator.eq,
    "buffer_create": lambda *_: [0],
    "buffer_poke": lambda buffer, _, form, x: buffer.__setitem__(0, struct.pack(form, x)),
    "buffer_peek": lambda buffer, _, form: struct.unpack(form, buffer[0])[0],
    "show_debug_message": print,
    "Struct": SimpleNamespace,
    "is_nan": math.isnan,
    **{"sqrt": math.sqrt, "power": math.pow, "ln": math.log, "sin": math.sin, "cos": math.cos},
    **{"buffer_fixed": 0, "buffer_f32": "f", "buffer_f64": "d", "buffer_u64": "q"},
    **{"true": True, "false": False, "NaN": math.nan, "undefined": None},
    **{f.__name__: lambda *x, f=f: float(f(*map(float, x))) for f in (min, max, abs, round, math.floor, math.ceil)},
}


def _expression(text):
    tokens = [*re.findall(r'"[^"]*"|[\w.]+|<<|>>|[<>=!]=|&&|\|\||[^\s@]', text), ""][::-1]

    def listed(end):
        items = []
        while tokens[-1] != end:
            items.append(either())
            del tokens[len(tokens) - (tokens[-1] == ",") :]
        tokens.pop()
        return ", ".join(items)

    def atom():
        token = tokens.pop()
        if token in ("-", "!", "~"):
            return {"-": "negate({})", "!": "(not {})", "~": "invert({})"}[token].format(atom())
        if token in ("(", "[", "{"):
            return {"(": "({})", "[": "[{}]", "{": "Struct({})"}[token].format(listed(")]}"["([{".index(token)]))
        code = repr(float(int(token, 16) if "x" in token else token)) if token[0].isdigit() else token
        while tokens[-1] in ("(", "["):
            code += f"({listed(')')})" if tokens.pop() == "(" else f"[int({listed(']')})]"
        return code.replace("global.", "")

    def binary(level):
        code = atom() if level == len(LEVELS) else binary(level + 1)
        while level < len(LEVELS) and tokens[-1] in LEVELS[level]:
            symbol, right = tokens.pop(), binary(level + 1)
            code = (
                f"({code} {LEVELS[level][symbol]} {right})" if level < 2 else f"OPERATORS[{symbol!r}]({code}, {right})"
            )
        return code

    def either():
        test = binary(0)
        if tokens[-1] != "?":
            return test
        _, yes, _, no = tokens.pop(), binary(0), tokens.pop(), binary(0)
        return f"({yes} if {test} else {no})"

    code = either()
    assert tokens == [""], text
    return code


def _statement(line):
    line = re.sub(r"^(\w+)([-+])\2$", r"\1 \2= 1", re.sub("^(var|static) ", "", line.rstrip(";")))
    if match := re.fullmatch(r"function (.*) \{", line):
        head = match[1].replace("(_rng)", "(_rng, *more)")  # GML allows arguments beyond the named ones
        counted = "argument = (_rng, *more); argument_count = float(len(argument))"
        return f"def {head}:\n    {'pass' if head == match[1] else counted}"
    if match := re.fullmatch(r"(\} else )?(if|while) (.*) \{", line):
        return f"{'el' * bool(match[1])}{match[2]} {_expression(match[3])}:\n    pass"
    if match := re.fullmatch(r"for \(var (\w+) = (.*); (.*); (.*)\) \{", line):
        step = _statement(match[4]).partition(" = ")[2]
        start, test = _expression(match[2]), _expression(match[3])
        return f"for {match[1]} in counting({start}, lambda {match[1]}: ({test}, {step})):\n    pass"
    if match := re.fullmatch(r"(return|throw) (.*)", line):
        return f"return {_expression(match[2])}" if match[1] == "return" else f"raise ValueError({match[2]})"
    if match := re.fullmatch(r'([^"]+?) ([-+^|&]?)= (.*)', line):
        return f"{_expression(match[1])} = " + _expression(
            f"{match[1]} {match[2]} ({match[3]})" if match[2] else match[3]
        )
    if line.startswith("show_debug_message"):
        return line
    special = {"}": "", "": "", "} else {": "else:"} | {word: word for word in ("return", "break", "continue")}
    if line in special or re.fullmatch(r"\w+(, \w+)*", line):  # the latter declares variables
        return special.get(line, "")
    return _expression(line)


def _counting(value, step):
    while (both := step(value))[0]:
        yield value
        value = both[1]


def run(source, runner="native", **more):
    """The script's functions, by name. Game Maker 8's `#define` starts one too."""
    if source.startswith("#define"):
        source = re.sub(r"(?m)^    #define (\w+)", r"function \1(argument0=0) {", re.sub("(?m)^", "    ", source))
    source = re.sub(r"= \[\n.*?\n\]", lambda table: " ".join(table[0].split()), source, flags=re.DOTALL)
    lines = []
    for line in re.sub(r"(?m)^ *//.*", "", source).splitlines():
        indent = " " * (len(line) - len(line.lstrip()))
        lines += [indent + each for each in _statement(line.strip()).splitlines()]
    exec("\n".join(lines), names := BUILT_IN | RUNNERS[runner] | {"counting": _counting} | more)
    return names
