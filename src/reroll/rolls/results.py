"""What stands after the arrow: the results that a line allows."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import starmap
from typing import TypeVar

from reroll.errors import RerollError
from reroll.rolls.tokens import Token, Tokens, decimal_of, number_of, text_of

Interval = tuple[float, float]  # both ends included. Whole numbers stay ints, at any size
Value = str | tuple[str | float, ...]  # a text, or a list
Number = TypeVar("Number", Decimal, float)

SPREADSHEET_DIGITS = 15  # the significant digits that a spreadsheet keeps. It fills a wider format up with zeros
WHOLE_FROM = 2**52  # doubles this large have no fraction


@dataclass(frozen=True)
class Result:
    """A result as it was typed. What a number stands for depends on the call, so that is left to `Allowed`."""

    numbers: tuple[Decimal, ...] = ()
    intervals: tuple[Interval, ...] = ()
    values: tuple[Value, ...] = ()
    is_negated: bool = False

    def __str__(self) -> str:
        """As it would stand after the arrow."""
        parts = [*map(str, self.numbers), *starmap(_written_interval, self.intervals), *map(_written, self.values)]
        return f"{'not ' * self.is_negated}{' or '.join(parts)}" if parts else "?"


def _written_interval(lo: float, hi: float) -> str:
    """An interval as a user would write it. `< 5` is kept as `<= 4.999...`, so the shorter form is shown."""
    if lo == -math.inf:
        bound = math.nextafter(hi, math.inf)
        return f"< {bound}" if len(str(bound)) < len(str(float(hi))) and abs(hi) < WHOLE_FROM else f"<= {hi}"
    if hi == math.inf:
        bound = math.nextafter(lo, -math.inf)
        return f"> {bound}" if len(str(bound)) < len(str(float(lo))) and abs(lo) < WHOLE_FROM else f">= {lo}"
    return f"{lo}..{hi}"


def _written(value: Value | float) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_written, value))}]"
    return '"' + re.sub(r'["\\]', r"\\\g<0>", value) + '"' if isinstance(value, str) else str(value)


UNSEEN = Result(is_negated=True)  # "?" is "not nothing", which allows anything


@dataclass(frozen=True)
class Allowed:
    """The results that a line allows, now that its call is known."""

    intervals: tuple[Interval, ...]
    values: tuple[Value, ...]
    is_negated: bool

    def admits(self, value: object) -> bool:
        """Kernels compile this. It uses `|` and `&` in place of `or` and `and`, so that they need no branches."""
        found = False
        if isinstance(value, int | float):
            for lo, hi in self.intervals:
                found = found | ((lo <= value) & (value <= hi))
        elif isinstance(value, list):
            for items in self.values:
                found = found | (tuple(value) == items)
        else:
            found = value in self.values
        return not found if self.is_negated else found


def digits_interval(typed: Decimal) -> Interval:
    """The numbers that show these digits when rounded, or when cut toward zero. Nobody knows which the game did.

    So 0.42 stands for 0.415 up to just under 0.43, and 3 for 2.5 up to just under 4. A zero may hide either sign.
    """
    size, unit = abs(Fraction(typed)), Fraction(10) ** int(typed.as_tuple().exponent)
    if unit == 1 and size >= WHOLE_FROM:  # nothing was rounded, and an int needs every digit
        return int(typed), int(typed)
    hi = max(math.nextafter(float(size + unit), 0), float(size))
    lo = float(size - unit / 2) if size else -hi
    return (-hi, -lo) if typed < 0 else (lo, hi)


def is_padded(numbers: Iterable[Decimal]) -> bool:
    """Whether some have more digits than a spreadsheet keeps, and all those further digits are zeros."""
    long = [number for number in numbers if _surplus_digits(number)]
    return bool(long) and not any(any(_surplus_digits(number)) for number in long)


def without_padding(typed: Decimal) -> Decimal:
    """The number without the zeros that a spreadsheet added after the digits that it keeps."""
    surplus, (sign, digits, exponent) = _surplus_digits(typed), typed.as_tuple()
    if not surplus or any(surplus):
        return typed
    return Decimal((sign, digits[: -len(surplus)], int(exponent) + len(surplus)))


def _surplus_digits(typed: Decimal) -> tuple[int, ...]:
    """The decimals that come after the digits that a spreadsheet keeps."""
    _, digits, exponent = typed.as_tuple()
    return digits[max(SPREADSHEET_DIGITS, len(digits) + int(exponent)) :]


def parse_result(tokens: Tokens) -> Result:
    """A whole result: "?", or alternatives joined by "or", perhaps after "not"."""
    if tokens.accept("?"):
        return UNSEEN
    is_negated = bool(tokens.accept("not", "!=", "<>", "~="))
    parts = [parse_alternative(tokens)]
    while tokens.accept("or", "|"):
        parts.append(parse_alternative(tokens))
    if tokens.peek().text == "," and tokens.peek(1).kind == "number":
        raise RerollError(
            "The comma could be a decimal mark, or part thousands. Write 76.98 for a decimal, "
            "1234 for a large number, or `1 or 4` for a choice."
        )
    return Result(
        tuple(number for part in parts for number in part.numbers),
        tuple(interval for part in parts for interval in part.intervals),
        tuple(value for part in parts for value in part.values),
        is_negated,
    )


def parse_alternative(tokens: Tokens) -> Result:
    """One alternative: `< 5`, `true`, `[1, 2]`, a name or a text, a number, or `1..4`."""
    if relation := tokens.accept("<", "<=", ">", ">="):
        bound = _signed(tokens, number_of)
        if "=" not in relation:
            step = 1 if relation == ">" else -1
            bound = bound + step if abs(bound) >= WHOLE_FROM else math.nextafter(bound, step * math.inf)
        return Result(intervals=((-math.inf, bound) if "<" in relation else (bound, math.inf),))
    if truth := tokens.accept("true", "false"):
        return Result(intervals=((int(truth == "true"),) * 2,))
    if tokens.accept("["):
        items: list[str | float] = []
        while not tokens.accept("]"):
            if items:
                tokens.expect(",")
            items.append(_word(tokens) if tokens.peek().kind in ("text", "name") else _signed(tokens, number_of))
        return Result(values=(tuple(items),))
    if tokens.peek().kind in ("text", "name") or not tokens.peek().text.isascii():
        return Result(values=(_word(tokens),))
    start = tokens.position
    typed = _signed(tokens, decimal_of)
    is_hyphen = tokens.peek().text == "-" and tokens.peek().start == tokens.peek(-1).end
    if is_hyphen and tokens.peek(1).kind == "number":
        raise RerollError(f"Write a range with two dots: {typed}..{tokens.peek(1).text}.")
    if tokens.peek().text != "..":
        return Result(numbers=(typed,))
    tokens.position = start
    return Result(intervals=(parse_range(tokens),))


def parse_range(tokens: Tokens) -> Interval:
    """`A..B`, or a single number."""
    lo = _signed(tokens, number_of)
    hi = _signed(tokens, number_of) if tokens.accept("..") else lo
    if lo > hi:
        raise RerollError(f"The range {lo}..{hi} is empty. Put the lower end first.")
    return lo, hi


def _signed(tokens: Tokens, convert: Callable[[Token], Number]) -> Number:
    is_negative = tokens.accept("-", "+") == "-"
    if tokens.peek().kind != "number":
        raise tokens.unexpected("a number")
    number = convert(tokens.take())
    if not is_negative:
        return number
    return number.copy_negate() if isinstance(number, Decimal) else -number  # a Decimal's minus would round it


def _word(tokens: Tokens) -> str:
    token = tokens.take()
    return text_of(token) if token.kind == "text" else token.text
