"""What is compared between a kernel and CPython besides the verdict, so that a fault shows although hits are rare.

Both sides note the branches of the user's code that were taken, and add up every draw and every number that one
of the user's functions returned. `Observer` does so for CPython, and the front end writes NOTE steps for a kernel.
The two must count exactly the same things, or a sound kernel is reported as faulty.
"""

import ast
import inspect
import linecache
import math
import sys
import sysconfig
from collections.abc import Callable
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any, NamedTuple, TypeVar

from reroll.arithmetic import float_bits
from reroll.compiler_hints import CONSTANT_FUNCTIONS, DRAWS, STAND_INS
from reroll.files import is_our_own

Line = tuple[str, int]  # a file and a line: of a marked statement, or the first of a function

_Result = TypeVar("_Result")
_SIMPLE = (ast.Assign, ast.AugAssign, ast.Return, ast.Break, ast.Continue)
_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


class Evidence(NamedTuple):
    branches: int  # a bit for each marked line that ran
    values: int  # the sum of the digests, in 64 bits


class TooLong(BaseException):
    """The observed call went past its number of lines."""


def digest(number: float) -> int:
    """Return what a number adds to the evidence, which is the same for 2 and 2.0. Kernels compile this function too."""
    if not -(2**53) < number < 2**53:
        return 1
    whole = math.floor(number)
    return whole if whole == number else float_bits(number)


def draw_digest(draw: int) -> int:
    return draw + 1  # so that a draw of 0 counts


def branch_bit(line: int) -> int:
    """Return the line's bit in `Evidence.branches`. Lines share 61 bits, which fit a word with room to spare."""
    return 1 << (line % 61)


@lru_cache(maxsize=256)
def is_users_file(filename: str) -> bool:
    return not (is_our_own(filename) or filename.startswith(("<frozen", "<string", *_LIBRARIES)))


def marked_lines(filename: str) -> frozenset[int]:
    """Return the lines that stand for branches: in each block, the first simple statement that has a line to itself."""
    return _marked_lines(tuple(linecache.getlines(filename))) if is_users_file(filename) else frozenset()


@lru_cache(maxsize=64)
def _marked_lines(lines: tuple[str, ...]) -> frozenset[int]:
    def is_alone(tree: ast.stmt) -> bool:
        text = lines[tree.lineno - 1]
        if any(isinstance(part, ast.Lambda) for part in ast.walk(tree)):  # a call of it would run this line too
            return False
        return tree.lineno == tree.end_lineno and not text[: tree.col_offset].strip() and ";" not in text

    marked = set()
    for tree in ast.walk(ast.parse("".join(lines))):
        for block in (getattr(tree, "body", None), getattr(tree, "orelse", None)):
            if isinstance(block, list) and not isinstance(tree, ast.Module | ast.ClassDef):
                marked.update([each.lineno for each in block if isinstance(each, _SIMPLE) and is_alone(each)][:1])
    return frozenset(marked)


def counts_result(filename: str, name: str) -> bool:
    """Whether the results of such a function are added up. Those of lambdas and special methods are not."""
    return is_users_file(filename) and not name.startswith("<") and not name.endswith("__")


class Observer:
    """Collects the evidence of calls in CPython, with `sys.settrace`."""

    def __init__(self, ignored: set[Line], most_lines: float = math.inf) -> None:
        """The lines in `ignored` add nothing to the evidence. After `most_lines` events in all, it raises TooLong."""
        self.ignored = ignored
        self.seen = set[Line]()
        self.has_drawn = False
        self._lines_left = most_lines
        self._draws = {getattr(function, "__code__", None) for function in DRAWS}
        self._opaque = {getattr(inspect.unwrap(each), "__code__", None) for each in (*STAND_INS, *CONSTANT_FUNCTIONS)}
        self._marked: dict[str, frozenset[int]] = {}
        self._branches = self._values = 0
        self._inside: FrameType | None = None  # a draw or an opaque function, whose inside does not count

    def observe(self, function: Callable[..., _Result], *args: object) -> tuple[_Result, Evidence]:
        """Call the function, and return its result with the evidence of that call."""
        self._branches, self._values, self._inside, before = 0, 0, None, sys.gettrace()
        sys.settrace(self._on_call)
        try:
            result = function(*args)
        finally:
            sys.settrace(before)
        return result, Evidence(self._branches, self._values % 2**64)

    def _on_call(self, frame: FrameType, event: str, value: object) -> Any:
        """Choose how to trace a new frame: as the user's code, as an opaque function, or not at all."""
        code = frame.f_code
        if self._inside:
            return None
        if code in self._draws or code in self._opaque:
            self._inside, frame.f_trace_lines = frame, False
            return self._on_opaque
        if code.co_filename not in self._marked:
            self._marked[code.co_filename] = marked_lines(code.co_filename)
        return self._on_event if is_users_file(code.co_filename) else None

    def _on_opaque(self, frame: FrameType, event: str, value: object) -> Any:
        if event == "return":
            self._inside = None
            if frame.f_code in self._draws and type(value) is int:
                self._values = self._values + draw_digest(value)
                self.has_drawn = True
        return self._on_opaque

    def _on_event(self, frame: FrameType, event: str, value: object) -> Any:
        code = frame.f_code
        self._lines_left -= 1
        if self._lines_left < 0:
            raise TooLong
        if event == "line" and frame.f_lineno in self._marked[code.co_filename]:
            if self._note_line((code.co_filename, frame.f_lineno)):
                self._branches |= branch_bit(frame.f_lineno)
        elif event == "return" and _is_counted(code) and self._note_line((code.co_filename, code.co_firstlineno)):
            self._values += digest(value) if type(value) is int or type(value) is float or type(value) is bool else 0
        return self._on_event

    def _note_line(self, line: Line) -> bool:
        """Record that the line was seen, and return whether it counts as evidence."""
        self.seen.add(line)
        return line not in self.ignored


def _is_counted(code: CodeType) -> bool:
    return counts_result(code.co_filename, code.co_name) and not code.co_flags & inspect.CO_GENERATOR
