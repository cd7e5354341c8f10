"""Parsing a formula: arithmetic around one call."""

from typing import Any, NamedTuple

from reroll.errors import RerollError
from reroll.rolls.tokens import Tokens, number_of, text_of

DEEPEST = 24

FUNCTIONS = {"floor": 1, "flr": 1, "ceil": 1, "round": 1, "abs": 1, "int": 1, "min": 2, "max": 2, "mod": 2, "div": 2}
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_BIT_OPERATORS = ("|", "^", "&", "<<", ">>", ">>>")
_LEVELS = (COMPARISONS, ("|",), ("^",), ("&",), ("<<", ">>", ">>>"), ("+", "-"), ("*", "/", "//", "%", "mod", "div"))
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols}
_SPELLINGS = {"~=": "!=", "<>": "!=", "\\": "//"} | {
    f"{name}{ending}": name for name in ("floor", "ceil", "round") for ending in ("toint", "i", "f")
}


class Formula(NamedTuple):
    kind: str  # constant, list, operator (with the built-in functions) or call
    name: Any  # a constant's value
    parts: tuple["Formula", ...] = ()
    depth: int = 0
    in_parentheses: bool = False

    def calls(self) -> list["Formula"]:
        return [self] * (self.kind == "call") + [call for part in self.parts for call in part.calls()]

    def texts(self) -> list[str]:
        """Its constants that are in quotes."""
        if self.kind == "constant" and isinstance(self.name, str):
            return [self.name]
        return [text for part in self.parts for text in part.texts()]


def parse_formula(tokens: Tokens) -> Formula:
    formula = _expression(tokens, 0, 0)
    calls = formula.calls()
    if len(calls) != 1:
        raise RerollError(
            "There is no call here, such as irandom(5)."
            if not calls
            else "A line may hold only one call. Put each on its own line, or write a Python file with keep(rng)."
        )
    return formula


def _node(kind: str, name: str, *parts: Formula) -> Formula:
    return Formula(kind, name, parts, _deeper(max((part.depth for part in parts), default=0)))


def _deeper(depth: int) -> int:
    if depth >= DEEPEST:
        raise RerollError(f"The formula is past the limit of {DEEPEST} levels. Simplify it.")
    return depth + 1


def _expression(tokens: Tokens, lowest: int, depth: int) -> Formula:
    left = _operand(tokens, depth)
    while True:
        symbol = tokens.peek().text.lower()
        symbol = _SPELLINGS.get(symbol, symbol)
        if _PRECEDENCE.get(symbol, -1) < lowest:
            return left
        tokens.take()
        right = _expression(tokens, _PRECEDENCE[symbol] + 1, depth)
        _refuse_unclear(symbol, left)
        _refuse_unclear(symbol, right)
        left = _node("operator", symbol, left, right)


def _refuse_unclear(outer: str, part: Formula) -> None:
    """Languages rank bit operators and chained comparisons differently."""
    if part.kind != "operator" or part.in_parentheses or len(part.parts) != 2:
        return
    inner = part.name
    is_agreed = inner == outer or (outer in "&|" and inner in ("<<", ">>", ">>>"))
    has_bits = outer in _BIT_OPERATORS or inner in _BIT_OPERATORS
    if (has_bits and not is_agreed) or (outer in COMPARISONS and inner in COMPARISONS):
        raise RerollError(f'Languages differ on whether "{inner}" or "{outer}" comes first. Add parentheses.')


def _operand(tokens: Tokens, depth: int) -> Formula:
    token = tokens.peek()
    if sign := tokens.accept("-", "+", "~"):
        return _node("operator", sign, _operand(tokens, _deeper(depth)))
    if [tokens.peek(ahead).text.lower() for ahead in range(3)] == ["(", "int", ")"]:  # a cast
        tokens.position += 3
        return _node("operator", "int", _operand(tokens, _deeper(depth)))
    if tokens.accept("("):
        inner = _expression(tokens, 0, _deeper(depth))
        tokens.expect(")")
        return inner._replace(in_parentheses=True)
    if tokens.accept("["):
        return _node("list", "", *_listed(tokens, "]", depth))
    if token.kind in ("number", "text"):
        return Formula("constant", (number_of if token.kind == "number" else text_of)(tokens.take()))
    if truth := tokens.accept("true", "false"):
        return Formula("constant", truth == "true")
    if token.kind != "name":
        raise tokens.unexpected("a number or a call")
    name = tokens.take().text.rpartition(".")[2]  # math.floor, Random.Range
    name = _SPELLINGS.get(name.lower(), name)
    if not tokens.accept("("):
        return Formula("call", name)
    parts = _listed(tokens, ")", depth)
    if name.lower() not in FUNCTIONS:
        if any(part.kind == "call" and not part.depth for part in parts):
            raise RerollError(f"The arguments of {name} must be numbers, or text in quotes.")
        return _node("call", name, *parts)
    if len(parts) != FUNCTIONS[name.lower()]:
        raise RerollError(f"{name} takes {('one argument', 'two arguments')[FUNCTIONS[name.lower()] - 1]}.")
    return _node("operator", name.lower(), *parts)._replace(in_parentheses=True)


def _listed(tokens: Tokens, closing: str, depth: int) -> list[Formula]:
    parts: list[Formula] = []
    while not tokens.accept(closing):
        if parts and not tokens.accept(","):
            raise tokens.unexpected(f'"," or "{closing}"')
        parts.append(_expression(tokens, 0, _deeper(depth)))
    return parts
