"""What the callers of a draw hold in their variables, for `reroll check`."""

from __future__ import annotations

import json
import linecache
import os
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from types import BuiltinFunctionType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from .describing import at_length, attributes, is_secret_name, without_order
from .orders import unordered_names
from .stacks import file_of, is_plumbing, one_field

EVERY_TIME = 64  # draws at one stack; after that, half as many again each time that their number doubles
MAX_FRAMES, MAX_VARIABLES, MAX_ITEMS, MAX_DIGESTS = 8, 150, 1500, 20_000
_CODE = (type, FunctionType, BuiltinFunctionType, MethodType, ModuleType)
_SIZED = (list, tuple, dict, set, frozenset, deque)


def path_of(trace_path: str) -> str:
    return f"{trace_path}.variables"


class Variables:
    """Digests the callers' variables at some draws. Only counts decide at which, so two runs digest the same ones."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._last: dict[str, dict[str, str]] = {}
        self._digests: list[Any] = []

    def digest(self, stream: str, number: int, stack: str, frame: FrameType) -> None:
        self._counts[stack] = seen = self._counts[stack] + 1
        if seen % (1 << (seen // EVERY_TIME).bit_length()) or len(self._digests) >= MAX_DIGESTS:
            return
        values: dict[str, str] = {}
        with suppress(Exception):  # another thread changed something
            values.update(_described(frame))
        last, self._last[stack] = self._last.get(stack, {}), values
        changes = {name: values.get(name) for name in {**values, **last} if values.get(name) != last.get(name)}
        self._digests.append((stream, number, stack, changes))

    def save(self, trace_path: str) -> None:
        with suppress(OSError):
            with open(draft := f"{path_of(trace_path)}.reroll-draft", "w") as file:
                json.dump(self._digests, file)
            os.replace(draft, path_of(trace_path))


class _Variable(NamedTuple):
    key: str  # its place, that line's text and its name
    value: Any
    frame: FrameType
    depth: int  # of that frame, from the draw

    @property
    def name(self) -> str:
        return self.key.rpartition("\t")[2]

    @property
    def is_unordered(self) -> bool:
        """Whether it is a list that its function only sorts or counts."""
        if type(self.value) not in (list, tuple) or len(self.value) < 2:
            return False
        return self.name.rpartition(".")[2] in unordered_names(self.frame.f_code.co_filename, self.frame.f_lineno or 0)


def _described(frame: FrameType) -> Iterator[tuple[str, str]]:
    variables, items = list(islice(_variables(frame), MAX_VARIABLES)), 0
    unordered = [each for each in variables if each.is_unordered]
    for key, value, _, depth in variables:
        is_unordered = any(each.value is value and each.depth <= depth for each in unordered)  # its callers' names too
        yield key, without_order(value) if is_unordered else at_length(value)
        items += min(len(value), 256) if type(value) in _SIZED else 0
        if items >= MAX_ITEMS:
            return


def _variables(frame: FrameType | None) -> Iterator[_Variable]:
    """Yield a frame's variables, those nearest to the draw first: locals, and then their attributes."""
    pending: deque[_Variable] = deque()
    for depth in range(MAX_FRAMES):
        while frame and is_plumbing(frame):
            frame = frame.f_back
        if frame is None:
            break
        used = {name: frame.f_globals[name] for name in frame.f_code.co_names if name in frame.f_globals and not depth}
        place = f"{file_of(frame)}:{frame.f_lineno} in {frame.f_code.co_name}"
        place += "\t" + one_field(linecache.getline(frame.f_code.co_filename, frame.f_lineno or 0).strip()[:200])
        named = {**frame.f_locals, **used}
        pending += (_Variable(f"{place}\t{name}", value, frame, depth) for name, value in named.items())
        frame = frame.f_back
    opened = set()
    while pending:
        key, value, holder, depth = variable = pending.popleft()
        if variable.name.startswith(("__", ".")) or is_secret_name(variable.name) or issubclass(type(value), _CODE):
            continue
        if not (own := attributes(value)) or issubclass(type(value), _SIZED):
            yield variable
        elif variable.name.count(".") < 3 and id(value) not in opened:
            opened.add(id(value))
            pending += (_Variable(f"{key}.{name}", item, holder, depth) for name, item in own.items())
