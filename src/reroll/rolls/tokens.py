"""Splitting a line into tokens."""

import re
from decimal import Decimal
from typing import NamedTuple

from reroll.arithmetic import f32
from reroll.errors import RerollError, shorten
from reroll.files import check_legible
from reroll.typography import plain_outside_quotes

MAX_NUMBER_CHARACTERS = 100  # no game shows more, and converting a huge number would be slow
_HUGE_EXPONENT = re.compile(r"e[-+]?0*([0-9]{4}|[2-9][0-9]{2})")  # 200 or more
_TOKEN = re.compile(
    r"""\s*(?:
      (?P<comment>\#.*
        | ;\s*(?://|--).*                                  # after a statement's end, these signs begin a comment
        | (?://|--)\s*(?!math\.pi\b)[^\W\d](?![\w.]*\().*  # before a number or a call, these signs may be arithmetic
        | /\*(?:(?!\*/).)*\*/[\s;]*$)                  # C's comment, at the end of the line
    | (?P<number>(?:0[xX]|\$)[0-9a-fA-F]+(?:[uUlL]{1,3}\b)?  # 0xFF, or Pascal's $FF
        | [0-9]+[uUlL]{1,3}\b                                  # 10UL
        | (?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?:[fFdD]\b)?)  # 1.5e3f, or the 1 of 1..6
    | (?P<name>\$RANDOM\b|\$\{RANDOM\}|[^\W\d]\w*(?:(?:\.|::)[^\W\d]\w*)*)  # Math.random, std::rand
    | (?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    | (?P<symbol>->|=>|\.\.\.?|<<|>>>|>>|\*\*|<=|>=|===?|!==?|~=|<>|//|--|\+\+|\S)
    )""",
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: str  # "number", "name", "text", "symbol" or "end"
    text: str
    start: int  # its index in the line

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Tokens:
    """A cursor over a line's tokens. `line` is the line without its comment and any closing "," or ";"."""

    def __init__(self, line: str, has_lua_syntax: bool = False) -> None:
        self.line, self.position = plain_outside_quotes(line).rstrip(), 0
        self.items: list[Token] = []
        for match in _TOKEN.finditer(self.line):
            kind = match.lastgroup or ""
            if kind == "comment" or (has_lua_syntax and match[kind] == "--"):
                self.line = self.line[: match.start()]
                break
            self.items.append(Token(kind, match[kind], match.start(kind)))
        check_legible(self.line)
        while self.items and self.items[-1].text in (";", ","):
            self.line = self.line[: self.items.pop().start].rstrip()
        self.items.append(Token("end", "", len(self.line)))

    def peek(self, ahead: int = 0) -> Token:
        """The token `ahead` places on, or the end token past that. With -1 it is the token that was last taken."""
        return self.items[min(self.position + ahead, len(self.items) - 1)]

    def take(self) -> Token:
        token = self.peek()
        self.position += 1
        return token

    def accept(self, *texts: str) -> str | None:
        """If the next token is one of these texts, in any case, take it and return it in lower case."""
        return self.take().text.lower() if self.peek().text.lower() in texts else None

    def expect(self, text: str) -> None:
        """Take the next token, which must be this text. The empty text stands for the end of the line."""
        if self.accept(text) is None:
            raise self.unexpected(f'"{text}"' if text else "the end of the line")

    def unexpected(self, wanted: str) -> RerollError:
        rest = self.line[self.peek().start :]
        if self.peek().text in ("--", "++"):
            return RerollError(f'Take out "{shorten(rest, 30)}" if it is a comment, or put a space between its signs.')
        return RerollError(
            f'Expected {wanted}, but found "{shorten(rest, 30)}".' if rest else f"Expected {wanted} at the end."
        )


def decimal_of(token: Token) -> Decimal:
    """A number with the digits that were typed."""
    text = token.text.lower().rstrip("ul")
    is_hex = text.startswith(("0x", "$"))
    if len(text) > MAX_NUMBER_CHARACTERS or (not is_hex and _HUGE_EXPONENT.search(text)):
        raise RerollError(
            f"{shorten(token.text, 30)} is past the limit of {MAX_NUMBER_CHARACTERS} digits and of 1e199."
        )
    return Decimal(int(text.replace("$", "0x"), 16) if is_hex else text.rstrip("fd"))


def number_of(token: Token) -> int | float:
    """A number as a program means it: an int, a double or, with the suffix "f", a single-precision float."""
    value = decimal_of(token)
    if re.fullmatch(r"[0-9]+[uUlL]*|(0[xX]|\$).*", token.text):
        return int(value)
    return f32(float(value)) if token.text[-1] in "fF" else float(value)


def text_of(token: Token) -> str:
    return re.sub(r"\\(.)", r"\1", token.text[1:-1])
