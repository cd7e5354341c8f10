"""Parsing a formula: arithmetic around calls. What it means depends on the engine, and is left to `building`.

The parser is recursive descent with precedence climbing. It takes the syntax of many languages at once, so that a line
can be pasted from a game's source.

To add a binary operator, make sure that `tokens` reads it as one token, put it in `_LEVELS`, and give it a meaning in
each language that has it (see `languages`). Another spelling of an existing one needs only the token and `_SPELLINGS`.
A new `Kind` of node must be handled in `building._Builder._build`.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from reroll.errors import RerollError
from reroll.rolls.tokens import Tokens, number_of, text_of

MAX_DEPTH = 24  # far more than a game's formula has, and far less than overflows Python's stack

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
BIT_OPERATORS = ("|", "xor", "&")
SHIFTS = ("<<", ">>", ">>>")
# The binary operators, from the loosest binding to the tightest.
_LEVELS = (COMPARISONS, ("|",), ("xor",), ("&",), SHIFTS, ("+", "-"), ("*", "/", "//", "%", "div"))
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols}
_SPELLINGS = {"~=": "!=", "<>": "!=", "===": "==", "!==": "!=", "\\": "//", "mod": "%"}
# A word of a type's name in a cast or a declaration, such as "unsigned", "uint32_t" or "u8".
_TYPE_WORD = re.compile(r"u?(int|long|short)|s?byte|char|float|double|(un)?signed|(u?int|[us])(8|16|32|64)(_t)?")


Kind = Literal["number", "constant", "list", "pick", "operator", "cast", "call"]


class Formula(NamedTuple):
    """A node of the syntax tree. Its `kind` says what the other fields hold.

    - number: `name` is its text in lower case, and `value` its value.
    - constant: `constant` is a text or a truth value.
    - list: `parts` are the items.
    - pick: `parts` are a list and an index. `name` is "[" for `list[index]`, or "?" for `test ? a : b`.
    - operator: `name` is its symbol, and `parts` its operands. The unary ones are "+1", "-1" and "~1".
    - cast: `name` is the type, and `parts` has the operand.
    - call: `name` is a call of the engine or a function such as floor, and `parts` are its arguments.
    """

    kind: Kind
    name: str
    parts: tuple["Formula", ...] = ()
    depth: int = 0  # 0 for a leaf, which includes a name without parentheses
    in_parentheses: bool = False
    value: int | float = 0
    constant: str | bool = False
    start: int = 0  # with `end`, where it stands in the line. Both are 0 for a node that is no whole expression
    end: int = 0

    @property
    def is_comparison(self) -> bool:
        return self.kind == "operator" and self.name in COMPARISONS

    def texts(self) -> list[str]:
        """The texts that the formula could give: its constants in quotes, or the characters of one that it indexes."""
        if self.kind == "constant" and isinstance(self.constant, str):
            return [self.constant]
        if self.kind == "pick" and self.parts[0].kind == "constant":
            return list(str(self.parts[0].constant))
        return [text for part in self.parts for text in part.texts()]


def parse_formula(tokens: Tokens, has_lua_syntax: bool = False) -> Formula:
    return _Parser(tokens, has_lua_syntax).statement()


def _node(kind: Kind, name: str, *parts: Formula) -> Formula:
    return Formula(kind, name, parts, _deeper(max((part.depth for part in parts), default=0)))


def _constant(value: str | bool) -> Formula:
    return Formula("constant", "", constant=value)


def _deeper(depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise RerollError(f"The formula is past the limit of {MAX_DEPTH} levels. Simplify it.")
    return depth + 1


class _Parser:
    def __init__(self, tokens: Tokens, has_lua_syntax: bool) -> None:
        self.tokens = tokens
        self.powers = ("**", "^") if has_lua_syntax else ("**",)
        self.spellings = _SPELLINGS | {"^": "xor", "~": "xor"}
        self.is_in_shell = False  # after "$((", where RANDOM needs no dollar sign

    def statement(self) -> Formula:
        """An expression, or a declaration such as `float x = ...`, which converts its value as a cast does."""
        tokens = self.tokens
        while tokens.accept("const", "final", "static", "readonly"):
            pass
        if tokens.peek(2).text == "=" and tokens.accept("bool", "boolean"):
            tokens.position += 2  # past the variable and "="
            value = self.expression(0, 0)._replace(in_parentheses=True)
            return value if value.is_comparison else _node("operator", "!=", value, Formula("number", "0"))
        words = self._type_words(0)
        if not words or tokens.peek(len(words)).kind != "name" or tokens.peek(len(words) + 1).text != "=":
            return self.expression(0, 0)
        tokens.position += len(words) + 2  # past the type, the variable and "="
        return _node("cast", " ".join(words), self.expression(0, 0))

    def expression(self, lowest: int, depth: int) -> Formula:
        """An expression whose operators have at least the precedence `lowest`. `depth` counts the nesting so far."""
        start = self.tokens.peek().start
        left = self._signed(depth)
        while True:
            left = left._replace(start=start, end=self.tokens.peek(-1).end)
            symbol = self.tokens.peek().text.lower()
            if symbol == "xor":  # the word is refused, since in GML it is logical. Here it is only the name of "^"
                return left
            symbol = self.spellings.get(symbol, symbol)
            if symbol == "?" and lowest == 0 and self.tokens.peek(1).kind != "end":
                return self._conditional(left, depth)._replace(start=start, end=self.tokens.peek(-1).end)
            if _PRECEDENCE.get(symbol, -1) < lowest:
                return left
            self.tokens.take()
            left = _node("operator", symbol, left, self.expression(_PRECEDENCE[symbol] + 1, depth))

    def _conditional(self, test: Formula, depth: int) -> Formula:
        """The rest of `test ? yes : no`, which becomes `[no, yes][test]`."""
        if not test.is_comparison:
            raise RerollError('In a formula, "?" stands only after a comparison.')
        self.tokens.expect("?")
        yes = self.expression(0, _deeper(depth))
        self.tokens.expect(":")
        no = self.expression(0, _deeper(depth))
        return _node("pick", "?", _node("list", "", no, yes), test)

    def _signed(self, depth: int) -> Formula:
        """An operand with its signs, cast, index and power. A power binds tighter than a sign, and groups rightward."""
        if sign := self.tokens.accept("-", "+", "~"):
            return _node("operator", sign + "1", self._signed(_deeper(depth)))
        if self.tokens.accept("!"):
            test = self._signed(_deeper(depth))
            if not test.is_comparison:
                raise RerollError('In a formula, "!" stands only before a comparison in parentheses.')
            return _node("operator", "==", test, _constant(False))._replace(in_parentheses=True)
        if cast := self._cast():
            return _node("cast", cast, self._signed(_deeper(depth)))
        base = self._operand(depth)
        if self.tokens.accept("["):
            base = _node("pick", "[", base, self.expression(0, _deeper(depth)))
            self.tokens.expect("]")
        if self.tokens.accept(*self.powers):
            return _node("operator", "**", base, self._signed(_deeper(depth)))
        return base

    def _cast(self) -> str | None:
        """The type in (unsigned int) or static_cast<int>, if one stands here."""
        tokens = self.tokens
        opening, closing = (["static_cast", "<"], ">") if tokens.peek().text == "static_cast" else (["("], ")")
        if [tokens.peek(ahead).text for ahead in range(len(opening))] != opening:
            return None
        words = self._type_words(len(opening))
        if not words or tokens.peek(len(opening) + len(words)).text != closing:
            return None
        tokens.position += len(opening) + len(words) + 1
        return " ".join(words)

    def _type_words(self, ahead: int) -> list[str]:
        words: list[str] = []
        while _TYPE_WORD.fullmatch(word := self.tokens.peek(ahead + len(words)).text.lower()):
            words.append(word)
        return words

    def _operand(self, depth: int) -> Formula:
        tokens, token = self.tokens, self.tokens.peek()
        if token.text == "$" and tokens.peek(1).text == tokens.peek(2).text == "(":
            tokens.take()
            self.is_in_shell = True
        if tokens.accept("("):
            inner = self.expression(0, _deeper(depth))
            tokens.expect(")")
            return inner._replace(in_parentheses=True)
        if opening := tokens.accept("[", "{"):
            return _node("list", "", *self._listed("]" if opening == "[" else "}", depth))
        if token.kind == "number":
            return Formula("number", token.text.lower(), value=number_of(tokens.take()))
        if token.kind == "text":
            return _constant(text_of(tokens.take()))
        if truth := tokens.accept("true", "false"):
            return _constant(truth == "true")
        if token.text == "&":
            raise RerollError("Leave out the generator's address. Write draw() for the generator's raw output.")
        if token.text.endswith("_distribution"):
            raise RerollError(
                "Each C++ library has its own distributions. Write uniform_int_libstdcxx(low, high), or _libcxx or "
                "_msvc, or give bare dice. The manual's page on engines has the other calls."
            )
        if token.kind != "name":
            raise tokens.unexpected("a number or a call")
        name = tokens.take().text.replace("::", ".")
        if name == "${RANDOM}" or (name == "RANDOM" and self.is_in_shell):
            name = "$RANDOM"
        return self._call(name, depth) if tokens.accept("(") else Formula("call", name)

    def _call(self, name: str, depth: int) -> Formula:
        """A call's arguments. A range, as in Ruby's rand(1..6), changes the name, for `Language.call_spelled`."""
        parts = [] if self.tokens.peek().text == ")" else [self.expression(0, _deeper(depth))]
        if dots := self.tokens.accept("..", "..."):
            parts.append(self.expression(0, _deeper(depth)))
            self.tokens.expect(")")
            return _node("call", f"{name} of a range{' without its end' if dots == '...' else ''}", *parts)
        return _node("call", name, *self._listed(")", depth, parts))

    def _listed(self, closing: str, depth: int, first: Sequence[Formula] = ()) -> list[Formula]:
        """The expressions up to the `closing` bracket. `first` has any that were parsed already."""
        parts = list(first)
        while not self.tokens.accept(closing):
            if parts and not self.tokens.accept(","):
                error = self.tokens.unexpected(f'"," or "{closing}"')
                raise RerollError(f"{error} Put names in quotes.") if closing == "]" else error
            parts.append(self.expression(0, _deeper(depth)))
        return parts
