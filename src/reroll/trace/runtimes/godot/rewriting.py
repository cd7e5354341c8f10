"""Rewrites GDScript to send its draws through the tracer. Lines keep their numbers, so Godot's messages stay true.

It works on tokens, with no parser. Each hooked call gets the index of its site as a first argument:

  randi_range(1, 6)      becomes    TRACER.g_randi_range(7, 1, 6)
  rng.randf()            becomes    TRACER.m_randf(8, rng)
  Time.get_ticks_msec()  becomes    TRACER.ticks(9, Time.get_ticks_msec(), 1000)

Types are not known here, so the tracer looks at each owner at run time. Throughout, `at` is the index of a token, and
usually of the name that is called.

To hook another call, add a branch to `_Script._hook_call` or `_hook_method`, and write the function that it names in
tracer.gd. `_wrap` passes the call's result through the tracer, and `_redirect` has the tracer make the call. A plain
draw needs only its row in `hooks.GLOBAL_DRAWS` or `hooks.METHOD_DRAWS`, from which its function is generated.
"""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from reroll.trace.runtimes.godot.hooks import CLOCKS, GLOBAL_DRAWS, METHOD_DRAWS, TRACER, Site

_TOKEN = re.compile(
    r"""(?P<skip>\#[^\n]*|\\\r?\n|[^\S\n]+|\ufeff)
    |(?P<string>[$&^@r]?(?:"{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3}|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'))
    |(?P<node>\$[\w/%]+)
    |(?P<name>\w+)
    |(?P<sign>->|(?:<<|>>|\*\*|[-+*/%&|^:=!<>])=|.)""",
    re.VERBOSE | re.DOTALL,
)
_KEYWORDS = frozenset("and as await elif else func if in is not or return signal when while".split())
_ASSIGNMENT = re.compile(r"(<<|>>|\*\*|[-+*/%&|^])?=")
_GENERATOR = "RandomNumberGenerator"
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
# A function's name, and then its parameters, with brackets up to three deep, and its type.
_FUNCTION = re.compile(r"\bfunc (\w+) (\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\) [^:]*):")


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    line: int


class _Edit(NamedTuple):
    """A change to the source. Edits are applied in their sorted order.

    Offsets are those of the original text. No two edits may take out the same token, or add or take out a line break.
    """

    start: int  # the offset in the source
    order: tuple[int, ...]  # among the edits at that offset: closings, then openings, then a replacement
    length: int  # of the text that is taken out
    text: str


_CLOSES, _OPENS, _REPLACES = range(3)  # the first number of an edit's order


def tokens(source: str) -> list[Token]:
    """Split a script into tokens, without comments, spaces, and the line breaks of a chain of calls in brackets."""
    found: list[Token] = []
    line, depth = 1, 0
    for match in _TOKEN.finditer(source):
        text = match[0]
        depth += (text in _OPENING) - (text in _CLOSING)
        while text == "." and depth > 0 and found[-1].text == "\n":
            found.pop()
        if match.lastgroup != "skip":
            found.append(Token(match.lastgroup or "", text, match.start(), line))
        line += text.count("\n")
    return found


class Rewriter:
    """Rewrites the scripts of one project, and gathers their `sites`.

    It first reads all of them, for the names that they define.
    """

    def __init__(self, version: int, sources: Iterable[str], generators: Collection[str] = ()) -> None:
        self.version, self.generators = version, generators
        self.sites = [Site("", "", "")]  # the first is for records that have none
        self.functions: dict[str, str] = {}  # by the name of each that the project defines: its type, or ""
        self.generator_variables: set[str] = set()
        for source in sources:
            code = " ".join(token.text for token in tokens(source) if token.kind != "string")
            for name, rest in _FUNCTION.findall(code):
                self.functions[name] = rest.partition("->")[2].replace(" ", "")
            self.generator_variables.update(re.findall(rf"(\w+) (?::|=|:=|: =) {_GENERATOR}\b", code))

    def rewritten(self, source: str, file: str, first_line: int = 1) -> str:
        return _Script(self, source, file, first_line).rewritten()


class _Script:
    """Gathers the edits for one script, and applies them."""

    def __init__(self, project: Rewriter, source: str, file: str, first_line: int) -> None:
        self.project, self.source, self.file, self.first_line = project, source, file, first_line
        self.tokens, self.function = tokens(source), ""
        self.edits: list[_Edit] = []
        self.partners: dict[int, int] = {}  # for the index of each bracket, that of its partner
        opened = []
        for at, token in enumerate(self.tokens):
            if token.text in _OPENING:
                opened.append(at)
            elif token.text in _CLOSING and opened:
                self.partners[at] = opened.pop()
                self.partners[self.partners[at]] = at

    def rewritten(self) -> str:
        for at, token in enumerate(self.tokens):
            before, after = self._text(at - 1), self._text(at + 1)
            if token.kind != "name" or before == "signal":
                continue
            if before == "func":
                self.function = token.text
            elif after == "(" and at + 1 in self.partners:
                self._hook_call(at, token.text)
            elif before == "." and token.text in ("seed", "state") and _ASSIGNMENT.fullmatch(after):
                self._hook_assignment(at)
        pieces, done = [], 0
        for start, _, length, text in sorted(self.edits):
            pieces += [self.source[done:start], text]
            done = start + length
        return "".join(pieces) + self.source[done:]

    def _hook_call(self, at: int, name: str) -> None:
        draws = GLOBAL_DRAWS[self.project.version]
        if name in self.project.generators and name in self.project.functions:
            self._hook_own_generator(at, name)
        elif self._text(at - 1) == ".":
            self._hook_method(at, name)
        elif name in draws or name in ("seed", "randomize"):  # Godot prefers these to a script's own of the same name
            self._replace(at, "")
            self._replace(at + 1, self._new_site(at, f"g_{name}", draws.get(name, "")) + self._comma(at))

    def _hook_method(self, at: int, name: str) -> None:
        """Hook a call `owner.name(...)`, if it makes a generator, reads the clock, waits, draws or writes a file."""
        start, end, owner = self._expression_start(at), self.partners[at + 1], self._text(at - 2)
        if start is None or owner in ("self", "super"):
            return
        is_also_own = name in self.project.functions  # The game has a function of this name too.
        is_bare = end == at + 2  # The call has no arguments.
        is_statement = self._text(start - 1) in ("\n", ":", ";") and self._text(end + 1) in ("\n", ";", "")
        if owner == _GENERATOR and name == "new":
            self._wrap(start, end, self._new_site(at, "made"))
        elif owner in ("OS", "Time") and name in CLOCKS:
            function, microseconds = CLOCKS[name]
            self._wrap(start, end, self._new_site(at, function), f", {microseconds})")
        elif owner == "OS" and name in ("delay_msec", "delay_usec"):
            self._wrap_first_argument(at, "waits")
        elif name in METHOD_DRAWS or name in ("randomize", "set_seed", "set_state", "rand_weighted"):
            if not is_also_own or owner in self.project.generator_variables:
                self._redirect(start, at)
        elif name in ("shuffle", "pick_random") and is_bare:
            # The game's own method of this name is passed on, but the detour would lose the type of its result.
            is_type_needed = not is_statement if name == "shuffle" else self._is_inferred(start)
            if not (is_also_own and is_type_needed):
                self._redirect(start, at)
        elif not is_bare:
            self._hook_write(at, name)

    def _redirect(self, start: int, at: int) -> None:
        """Turn `owner.name(arguments)` into `TRACER.m_name(site, owner, arguments)`."""
        name = self._text(at)
        self._open(start, self._new_site(at, f"m_{name}", METHOD_DRAWS.get(name, "")) + ", ")
        self._replace(at - 1, "")
        self._replace(at, "")
        self._replace(at + 1, self._comma(at))

    def _hook_write(self, at: int, name: str) -> None:
        """Pass the path of a file that is saved, or opened for writing, through the tracer."""
        first_end, end = self._first_argument_end(at), self.partners[at + 1]
        modes = {token.text for token in self.tokens[first_end + 1 : end]} & {"WRITE", "WRITE_READ", "READ_WRITE"}
        is_save = name in ("save", "save_png") and name not in self.project.functions and first_end == end - 1
        if is_save or (modes and name in ("open", "open_compressed")):
            self._wrap_first_argument(at, "writes")

    def _hook_assignment(self, at: int) -> None:
        """Pass the owner in `owner.seed = ...` or `owner.state = ...` through the tracer, if it may be a generator."""
        start, owner = self._expression_start(at), self._text(at - 2)
        # Many things have a state, and a detour for each of them would slow the game.
        is_likely = self._text(at) == "seed" or owner in self.project.generator_variables or "rng" in owner.lower()
        if start is not None and is_likely and owner != "self" and not owner.istitle():
            self._wrap(start, at - 2, self._new_site(at, "assigned"))

    def _hook_own_generator(self, at: int, name: str) -> None:
        """Pass the result of a function that --generator names through the tracer, keeping its type."""
        start, returned = self._expression_start(at), self.project.functions[name]
        if start is None or returned == "void" or self._text(start - 1) == "await":
            return
        if returned and self._is_inferred(start):
            self._wrap(start, self.partners[at + 1], "(" + self._new_site(at, "own"), f") as {returned})")
        else:
            self._wrap(start, self.partners[at + 1], self._new_site(at, "own"))

    def _expression_start(self, at: int) -> int | None:
        """Return the first token of the expression that ends with this name, by walking backwards.

        Return None for Godot 3's `.name()`, a call of the parent class.

        From the `randf` of `x + a.b[i].randf()` it steps back over `.`, `[i]`, `b` and `.`, and returns the `a`.
        """
        while True:
            if self._text(at) in _CLOSING and at in self.partners:
                at = self.partners[at]
                if self._text(at) != "{" and self._ends_value(at - 1):
                    at -= 1
                    continue
                return at
            if self._text(at - 1) != ".":
                # A % is part of a node's name, as in `%Dice.roll()`, unless it follows a value.
                return at - 1 if self._text(at - 1) == "%" and not self._ends_value(at - 2) else at
            if not self._ends_value(at - 2):
                return None
            at -= 2

    def _ends_value(self, at: int) -> bool:
        """Whether the token can be the last of a value, so that a bracket after it is a call or an index."""
        text = self._text(at)
        if text == "match":
            return self._text(at - 1) == "."
        return at >= 0 and (text in _CLOSING or (self.tokens[at].kind != "sign" and text not in _KEYWORDS))

    def _is_inferred(self, at: int) -> bool:
        """Whether the statement declares a variable with `:=`, which needs to know the type."""
        while at >= 0 and self._text(at) != ":=" and (self._text(at - 1), self._text(at)) != (":", "="):
            if self._text(at) == "\n" and self._text(at - 1) not in (*_OPENING, ","):
                return False
            at -= 1
        return at >= 0

    def _first_argument_end(self, at: int) -> int:
        """Return the last token of the first argument of the call whose name is at `at`."""
        end, at = self.partners[at + 1], at + 2
        while at < end and self._text(at) != ",":  # An opening bracket is skipped with all that it holds.
            at = max(self.partners.get(at, at), at) + 1
        return at - 1

    def _text(self, at: int) -> str:
        return self.tokens[at].text if 0 <= at < len(self.tokens) else ""

    def _comma(self, at: int) -> str:
        """Return the comma that must follow the site's index, if the call has arguments of its own."""
        return ", " if any(token.text != "\n" for token in self.tokens[at + 2 : self.partners[at + 1]]) else ""

    def _new_site(self, at: int, function: str, layout: str = "") -> str:
        """Add a site for this token, and return the beginning of its call of the tracer: `TRACER.function(index`."""
        place = f"{self.file}:{self.first_line - 1 + self.tokens[at].line}"
        self.project.sites.append(Site(place, self.function, self._text(at), layout))
        return f"{TRACER}.{function}({len(self.project.sites) - 1}"

    def _open(self, at: int, text: str, is_argument: bool = False) -> None:
        """Insert text before a token. Of two calls that begin there, the one that is hooked later is the outer.

        The wrapping of an argument is outside both.
        """
        order = _OPENS, not is_argument, -len(self.edits)
        self.edits.append(_Edit(self.tokens[at].start, order, 0, text))

    def _replace(self, at: int, text: str) -> None:
        self.edits.append(_Edit(self.tokens[at].start, (_REPLACES,), len(self._text(at)), text))

    def _wrap(self, start: int, end: int, opening: str, closing: str = ")", is_argument: bool = False) -> None:
        """Make the tokens from `start` to `end`, both included, the next argument of the call that `opening` begins."""
        self._open(start, f"{opening}, ", is_argument)
        order = _CLOSES, -start, is_argument  # What begins later is closed first.
        self.edits.append(_Edit(self.tokens[end].start + len(self._text(end)), order, 0, closing))

    def _wrap_first_argument(self, at: int, function: str) -> None:
        self._wrap(at + 2, self._first_argument_end(at), self._new_site(at, function), is_argument=True)
