"""Building strings at run time: `+`, f-strings, `%` and `format`.

Where the parts have few cases, CPython makes every string at compile time. Otherwise a template or a specification is
parsed here, `format_models` writes each part, and `concatenate` copies the parts into new memory.

Every template is first reduced to literal text and `Field`s, so `"%-5d" % n`, `"{:<5d}".format(n)` and `f"{n:<5d}"` all
end in `format_value`. That splits a number's text into a *prefix* (its sign and any `0x`), its *digits* and its
*padding*. To add a kind of format, such as `e`, write a model of its digits and give it a case in `_digits`. For `%`,
`_percent_field` must allow its letter too. Whatever no case takes is refused, so no text ever differs from Python's.
"""

import operator
import re
import string
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.cases import MAX_TEXT_CASES, are_few, by_cases
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value, is_concrete, settle_whole
from reroll.compiler.frontend.core.values import Choice, Seq, Union, class_of
from reroll.compiler.frontend.models import format_models
from reroll.compiler.frontend.operations.sequences import as_seq, is_constant, special
from reroll.compiler.frontend.reading.data_model import member_of
from reroll.compiler.ir.blocks import Region, Sequel, stride_of
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import ASCII, BYTE, MAX_ITEMS, UNICODE

# Python's format specification mini-language.
_SPEC = re.compile(
    r"(?:(?P<fill>.)?(?P<align>[<>=^]))?(?P<sign>[-+ ]?)(?P<alternate>#?)(?P<zero>0?)(?P<width>\d*)"
    r"(?P<grouping>[,_]?)(?:\.(?P<precision>\d+))?(?P<kind>[a-zA-Z%]?)",
    re.DOTALL,
)
_DEFAULT_PRECISION = 6
# A directive of `%`: its flags, its width, its precision and its kind.
_DIRECTIVE = re.compile(r"%([-+ 0#]*)(\d*)(\.\d+)?(.?)", re.DOTALL)
_BASES = {"": 10, "d": 10, "b": 2, "o": 8, "x": 16, "X": 16}


class Field(NamedTuple):
    """A place in a template, where a value is shown."""

    conversion: str  # "s", "r" or "a" as after `!`, "d" to make a whole number first as `%d` does, or ""
    spec: str


def concatenate(machine: Machine, pieces: Sequence[Value], cls: type[str] | type[bytes] = str) -> Value:
    """Join the pieces into one str, or into bytes."""
    pieces = [machine.refined(piece) for piece in pieces if not (type(piece) is cls and not piece)]
    if all(is_constant(piece) for piece in pieces) and are_few(machine, tuple(pieces), MAX_TEXT_CASES):
        return by_cases(machine, cls.join, cls(), tuple(pieces))
    parts: list[Seq] = [
        machine.at(position, partial(machine.spread, piece, partial(_text_of_class, machine, cls)))
        for position, piece in enumerate(pieces)
    ]
    if len(parts) == 1:
        return parts[0]
    is_ascii = all(part.item in (ASCII, None) for part in parts)
    character = ASCII if is_ascii else UNICODE
    item = BYTE if cls is bytes else character
    region = Region(layout.FROZEN, stride_of(item), is_last=True)
    starts = [machine.graph.const(0)]  # of each part, and then the end of the last
    for part in parts:
        starts.append(machine.graph.op(Op.ADD, starts[-1], part.length))
    size = machine.confine(starts[-1], 0, MAX_ITEMS, what="a string is too long", sequel=Sequel.MORE_ROOM)
    pointer = layout.allocate(machine, size, region)
    for start, part in zip(starts, parts, strict=False):  # in order, since each copy may spoil what follows it
        source = layout.in_memory(machine, part, item)
        target = layout.advance(machine, pointer, settle_whole(start), region)
        machine.step(Op.COPY, (target, source.pointer, part.length), region)
    return Seq(cls, item, pointer, settle_whole(size))


def _text_of_class(machine: Machine, cls: type, value: Value) -> Seq:
    machine.require(issubclass(class_of(value), str if cls is str else bytes | bytearray), what="TypeError")
    return as_seq(machine, value)


def add(machine: Machine, a: Value, b: Value) -> Value:
    cls = str if issubclass(class_of(a), str) else bytes
    joined = concatenate(machine, (a, b), cls)
    return machine.call(bytearray, joined) if class_of(a) is bytearray else joined


def convert(machine: Machine, conversion: str, value: Value) -> Value:
    """Convert a value to text, as `!s` and `!r` do."""
    if isinstance(value, Union):
        return machine.spread(value, partial(convert, machine, conversion))
    cls = class_of(value)
    method = special(value, "__str__") if conversion == "s" else None
    if not method and (conversion == "r" or member_of(cls.__mro__, "__str__") is object.__str__):
        method = special(value, "__repr__")
    if method:
        return machine.spread(machine.call(method, value), partial(_checked_str, machine))
    if cls is str and conversion == "s":
        return value
    if _is_plainly_shown(machine, value):
        return by_cases(machine, {"s": str, "r": repr, "a": ascii}[conversion], value)
    if cls in (int, float):
        return format_value(machine, value, "")
    if cls in (tuple, list):
        return machine.call(format_models.show_items, value, cls is tuple)
    if cls is str:
        raise Unsupported("the repr of a string, as in f'{name=}' or !r", "show the string as it is")
    raise Unsupported(f"showing a {cls.__name__} as text", "format its numbers one by one")


def _checked_str(machine: Machine, value: Value) -> Value:
    machine.require(class_of(value) is str)
    return value


def _is_plainly_shown(machine: Machine, value: Value) -> bool:
    """Whether the value has few cases, and showing them runs none of the program's code."""
    has_own_way = special(value, "__str__") or special(value, "__repr__")
    return not has_own_way and are_few(machine, (value,), MAX_TEXT_CASES)


def format_value(machine: Machine, value: Value, spec: Value = "") -> Value:
    """Return `format(value, spec)`."""
    if isinstance(value, Union):
        return machine.spread(value, lambda member: format_value(machine, member, spec))
    if method := special(value, "__format__"):
        return machine.spread(machine.call(method, value, spec), partial(_checked_str, machine))
    if _is_plainly_shown(machine, value) and are_few(machine, (value, spec), MAX_TEXT_CASES):
        return by_cases(machine, format, value, spec)
    cls = class_of(value)
    if isinstance(spec, str) and not spec and cls not in (int, float):
        return convert(machine, "s", value)
    match = _SPEC.fullmatch(spec) if isinstance(spec, str) else None
    if not match:
        raise Unsupported("a format that depends on the seed", "use a constant format")
    return _by_spec(machine, value, match)


def _by_spec(machine: Machine, value: Value, match: re.Match[str]) -> Value:
    """Format a string or a number by a constant specification, such as `>8.2f`."""
    cls, spec = class_of(value), match.string
    fill, align, sign, alternate, zero, width, grouping, precision, kind = match.groups()
    # Python puts separators among padding zeros too, as in `0,012`, and groups other bases by four. Those are refused.
    can_group = not zero and fill != "0" and cls is not str and kind in ("", "d", "f")
    if (grouping and not can_group) or (alternate and kind not in ("b", "o", "x")):
        raise Unsupported(f"the format `{spec}`", "use a plainer one")
    padding = (fill or zero or " ", int(width or 0))  # the character, and the width to reach
    if cls is str and kind in ("", "s") and not (sign or alternate or align == "="):
        text = machine.call(format_models.cut, value, int(precision)) if precision else value
        return machine.call(format_models.padded, "", text, align or "<", *padding)
    digits = _digits(machine, value, kind, precision, spec)
    if grouping:
        digits = machine.call(format_models.grouped, digits, grouping)
    positive_sign = sign.strip("-")  # "+", " " or nothing
    base_mark = "0" + kind if alternate else ""
    prefix = machine.call(format_models.sign_of, value, positive_sign, base_mark)
    return machine.call(format_models.padded, prefix, digits, align or ("=" if zero else ">"), *padding)


def _digits(machine: Machine, value: Value, kind: str, precision: str | None, spec: str) -> Value:
    """Return the digits of a number's magnitude, with no sign and no padding."""
    cls = class_of(value)
    if cls is int and kind in _BASES and not precision:
        return machine.call(format_models.int_digits, value, _BASES[kind], kind == "X")
    if cls in (int, float) and kind in ("f", "F"):
        return machine.call(
            format_models.fixed_digits, machine.call(float, value), int(precision or _DEFAULT_PRECISION)
        )
    if cls is float and not (kind or precision):
        return machine.call(format_models.shortest_digits, value)
    raise Unsupported(f"the format `{spec}` for a {cls.__name__}", "use d, x, b or .Nf")


def percent_fields(template: str) -> list[str | Field]:
    """Split a template for `%` into its literal text and its fields."""
    pieces: list[str | Field] = []
    end = 0
    for directive in _DIRECTIVE.finditer(template):
        pieces.append(template[end : directive.start()])
        pieces.append("%" if directive[0] == "%%" else _percent_field(directive))
        end = directive.end()
    return [*pieces, template[end:]]


def _percent_field(directive: re.Match[str]) -> Field:
    """Return a directive such as `%-5d` as `format` would spell it."""
    flags, width, precision, kind = directive.groups("")
    if kind not in tuple("diuxXofFsr") or "#" in flags or (precision and kind in "diuxXo"):
        raise Unsupported(f"the format `{directive[0]}`", "use %d, %x, %s or %.Nf")
    is_text = kind in "sr"
    if not width:
        align = ""
    elif "-" in flags:
        align = "<"
    else:
        align = "0=" if "0" in flags and not is_text else ">"
    if is_text:
        return Field(kind, f"{align}{width}{precision}s")
    sign = next((flag for flag in "+ " if flag in flags), "")
    if kind in "diu":
        return Field("d", f"{align}{sign}{width}d")
    return Field("", f"{align}{sign}{width}{precision}{kind}")


def interpolate(machine: Machine, template: Value, values: Value) -> Value:
    """Return `template % values`."""
    given = values if isinstance(values, tuple) else (values,)
    if all(_is_plainly_shown(machine, each) for each in given) and are_few(machine, (template, values), MAX_TEXT_CASES):
        return by_cases(machine, operator.mod, template, values)
    is_varying_tuple = isinstance(values, Seq | Choice) and class_of(values) is tuple
    if type(template) is not str or issubclass(class_of(values), dict) or is_varying_tuple:
        raise Unsupported("this use of % on a string", "use an f-string")
    pieces = percent_fields(template)
    machine.require(sum(isinstance(piece, Field) for piece in pieces) == len(given), what="TypeError")
    remaining = iter(given)
    return _fill(machine, [(piece, next(remaining)) if isinstance(piece, Field) else piece for piece in pieces])


def format_method(machine: Machine, template: Value, /, *args: Value, **keywords: Value) -> Value:
    """Return `template.format(*args, **keywords)`."""
    if not is_concrete(template):
        raise Unsupported("a template that depends on the seed", "use an f-string")
    pieces: list[str | tuple[Field, Value]] = []
    parsed = by_cases(machine, _parse, template)
    names = [name for _, name, _, _ in parsed if name is not None]
    # Python does not let `{}` and `{0}` be mixed.
    machine.require("" not in names or not any(name.isdigit() for name in names), what="ValueError")
    given = {str(position): arg for position, arg in enumerate(args)} | keywords
    numbered = map(str, range(len(names)))  # the names that the fields `{}` stand for, in turn
    for literal, name, spec, conversion in parsed:
        pieces.append(literal)
        if name is not None:
            if (name := name or next(numbered)) not in given or "{" in spec:
                raise Unsupported(f"the field `{name}` in this template", "use an f-string")
            pieces.append((Field(conversion or "", spec), given[name]))
    return _fill(machine, pieces)


def _parse(template: str) -> tuple[tuple[str | None, ...], ...]:
    return tuple(string.Formatter().parse(template))


def _fill(machine: Machine, pieces: list[str | tuple[Field, Value]]) -> Value:
    """Join literal text and fields, each of which comes with its value."""

    def shown(field: Field, value: Value) -> Value:
        if field.conversion == "d":
            value = machine.call(format_models.whole_number, value)
        elif field.conversion:
            value = convert(machine, field.conversion, value)
        return format_value(machine, value, field.spec)

    texts = [
        piece if isinstance(piece, str) else machine.at(position, partial(shown, *piece))
        for position, piece in enumerate(pieces)
    ]
    return concatenate(machine, texts)
