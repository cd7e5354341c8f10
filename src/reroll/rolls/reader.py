"""Reading a rolls file, without yet knowing the engine.

A file is any titles, and then a roll or a skip on each line:

    Run (day 2)                 a title
    irandom(5) -> 3             a formula (see `formula`) and its result (see `results`)
    2. var x = random(1) = 0.4  the same, with a list's number and an assignment, which `parse_line` drops
    skip 0..3                   draws that were not seen

Only lines before the first roll can be titles. Passing over a faulty first roll would lose it silently, so
`looks_like_roll` errs towards rolls, each title gets a note, and a title that is nearly a roll is refused.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.rolls.formula import Formula, parse_formula
from reroll.rolls.results import Result, parse_range, parse_result
from reroll.rolls.tokens import Tokens
from reroll.tables import numbered_lines, split_cells
from reroll.tables.table import MAX_NOTED_TITLES
from reroll.tables.titles import MAX_TITLES, is_mistyped
from reroll.typography import normalized, plain_outside_quotes

LOST = (0, 2**64)  # the draws of `skip ?`
MAX_LINES = 100_000
MAX_LINES_FOR_ALL_ENGINES = 10_000  # each engine binds every line, so the limit is lower
MAX_SEARCHED = 200  # a roll's call begins within this many characters of its line

_LIST_MARKER = re.compile(r"^\s*(\d+[.):]\s+|\u2022\s*)?")  # "3. ", or a bullet
# The variable that the game assigns to. One that is declared with a type converts the value, so the parser reads that.
_MODIFIERS = r"(?:(?:const|final|static|readonly|constexpr)\s+)*"
_UNCONVERTING = r"(?:(?:var|let|val|local|auto|(?:std::)?string|(?!Float|Double|Long|Byte|Short)[A-Z][a-z]+)\s+)?"
_VARIABLE = r"\$?[\w.]+\s*:?=(?![=>])\s*"  # "x = ", "$x = " or "x := "
_BEFORE_A_CALL = r"(?=[^#]*(\w\s*\(|\D\.\D))"  # "random(" or "Random.value" follows, so this "=" is not the arrow
_ASSIGNMENT = re.compile(rf"^\s*{_MODIFIERS}{_UNCONVERTING}{_VARIABLE}{_BEFORE_A_CALL}")  # as in "const int x = "

_ONLY_NUMBERS = re.compile(r"[-+\d\s.,;?]+")
_DATE = re.compile(r"\d-\d+-\d")
_FIRST_NAME = re.compile(
    r"""
    [-+\d\s(*.${]*  # any signs, numbers and brackets, as in "1 + ("
    (?:\w+\.)*      # any owners, as in "Math."
    (?P<name>[^\W\d]\w*) (?P<space>\s*) (?P<parenthesis>\(?)
    """,
    re.VERBOSE,
)
_SKIP_OR_RESULT = re.compile(r"^skip\s*[-\d$?]|\)[^()]{0,80}(->|=)", re.IGNORECASE)  # "skip 3", or the ") ->" of a roll
_QUOTED_CELL = re.compile(r'"|[^"]*\)[,;\t]"')  # a row's first cell is in quotes, or the one after its call
_LAST_DELIMITER = re.compile(r'[")]([,;\t])(?:[^"]*|"(?:[^"]|"")*")[,;\t]*$')  # between the call and the last cell


class NoRolls(RerollError):
    """The text has no line that is a roll."""


class TooManyRolls(RerollError):
    def __init__(self, label: str, limit: int) -> None:
        cure = "Use the last ones." if limit == MAX_LINES else "Use the last ones, or name the engine."
        super().__init__(f"{label} is past the limit of {limit:,} rolls. {cure}")


class Line(NamedTuple):
    number: int
    formula: Formula | None  # None for a skip
    written: str  # the formula as it was typed
    result: Result | None = None
    draws: tuple[int, int] = (0, 0)  # the least and the most that a skip takes


@dataclass
class Document:
    """The lines of a rolls file, not yet tied to an engine. `limit` is the most lines that it may have."""

    label: str
    limit: int
    lines: list[Line] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    empty_rows: set[int] = field(default_factory=set)  # in a column of results, where a roll may have gone unseen

    def add(self, line: Line) -> None:
        if len(self.lines) >= self.limit:
            raise TooManyRolls("That", self.limit)
        self.lines.append(line)

    def pass_over(self, number: int, text: str) -> None:
        if len(self.notes) < MAX_NOTED_TITLES:
            self.notes.append(f'{self.label}, line {number}: took "{shorten(text.strip(), 40)}" for a title.')

    @contextmanager
    def at(self, number: int) -> Iterator[None]:
        """Puts the file and line in front of any message."""
        try:
            yield
        except RerollError as error:
            error.locate(self.label, number)
            raise


def read(text: str, label: str, known_calls: Collection[str], limit: int) -> Document:
    """A file with a call on each line. `known_calls`, in lower case, tell a title from a faulty roll."""
    document = Document(label, limit)
    parsed: dict[str, Line] = {}  # each different text is parsed once
    titles = {}
    for number, row in numbered_lines(normalized(text)):
        with document.at(number):
            line = unquoted(plain_outside_quotes(row))
            if document.lines or looks_like_roll(line, known_calls):
                parsed[line] = parsed.get(line) or parse_line(line)
                document.add(parsed[line]._replace(number=number))
            elif _ONLY_NUMBERS.fullmatch(line) and not _DATE.search(line):
                raise RerollError(
                    f'These are results with no call. Name it with {option("call")}, such as "irandom(5)".'
                )
            else:
                titles[number] = line
                document.pass_over(number, line)
    if not document.lines:
        raise NoRolls(
            f'Found no rolls in {label}. Write lines such as "irandom(5) -> 3". For bare results, '
            f"crack takes {option('call')}."
        )
    for number, title in list(titles.items())[-MAX_TITLES:]:
        if is_mistyped(title, ["skip 1", *islice(parsed, MAX_TITLES)]):
            with document.at(number):
                raise RerollError(f'"{shorten(title)}" looks like a mistyped roll. If it is a title, put # before it.')
    # In `irandom(5) # chest -> 3` the comment hides the result. If that is so throughout, it cannot have been meant.
    with_arrows = [row for row, line in parsed.items() if "->" in row and line.formula]
    if len(with_arrows) > 1 and not any(line.result for line in parsed.values()):
        raise RerollError(
            f'In {label} each result stands in a comment, as in "{shorten(with_arrows[0], 60)}". '
            "Put the result before the comment."
        )
    return document


def unquoted(row: str) -> str:
    """Undo a spreadsheet's saving, which puts quotes round a cell with a comma and may add empty cells before it."""
    row = row.strip().lstrip(",;")
    if not _QUOTED_CELL.match(row):
        return row
    delimiter = _LAST_DELIMITER.search(row)
    cells = split_cells(row, delimiter[1] if delimiter else ",")
    return " -> ".join(cell for cell in cells if cell)


def looks_like_roll(line: str, known_calls: Collection[str]) -> bool:
    """Whether a line near the top is meant as a roll, even a faulty one, and not as a title.

    These are rolls: `irandm(5)`, by its tight parenthesis; `irandom (5)` and `irandom -> 3`, by the known name; and
    `oops (5) -> 3`, by its arrow. `Run (day 2)` and `Random notes` are titles.
    """
    if start := _FIRST_NAME.match(line[:MAX_SEARCHED]):
        is_known = start["name"].lower() in known_calls
        if start["parenthesis"] and (is_known or not start["space"]):
            return True
        if is_known and ("->" in line or "=" in line):
            return True
    return bool(_SKIP_OR_RESULT.search(line))


def parse_line(text: str) -> Line:
    """A skip, or a formula with any result. The line's number is left at 0, for the caller to fill in."""
    text = _ASSIGNMENT.sub("", _LIST_MARKER.sub("", text))
    tokens = Tokens(text)
    if tokens.accept("skip"):
        if tokens.accept("?"):
            tokens.expect("")
            return Line(0, None, tokens.line, draws=LOST)
        lo, hi = parse_range(tokens)
        tokens.expect("")
        if not (isinstance(lo, int) and isinstance(hi, int) and 0 <= lo <= hi < 2**64):
            raise RerollError("skip takes a whole number of draws, from 0 to 2^64 - 1.")
        return Line(0, None, tokens.line, draws=(lo, hi))
    formula = parse_formula(tokens)
    written = text[: tokens.peek().start]
    if tokens.peek().kind == "end":
        # A comparison alone, such as `irandom(99) >= 90`, is meant to be true.
        return Line(0, formula, written.strip(), Result(intervals=((1, 1),)) if formula.is_comparison else None)
    if not (tokens.accept("->", "=>", "=", ",", ";", ":") or written.endswith("\t")):
        raise tokens.unexpected('"->" and the result')
    tokens.accept("->", "=>")  # after the semicolon that ends a statement
    result = parse_result(tokens)
    if not tokens.accept("//", "--"):  # a result holds no arithmetic, so these begin a comment
        tokens.expect("")
    return Line(0, formula, written.strip(), result)


def parse_call(text: str, has_lua_syntax: bool = False) -> Line:
    """A formula alone, as on the command line."""
    try:
        tokens = Tokens(_ASSIGNMENT.sub("", text), has_lua_syntax)
        formula = parse_formula(tokens, has_lua_syntax)
        tokens.expect("")
    except RerollError as error:
        raise RerollError(f'In "{shorten(text)}": {error}') from None
    return Line(0, formula, tokens.line.strip())
