"""Turning the tracer's `module+0xoffset` into files and lines."""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from reroll.logs.events import FRAMES_APART

_SYSTEM = ("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/include/")
_HEADERS_FUNCTIONS = ("reroll_write", "reroll_pass")  # those of reroll.h
# A symbolizer's `file:line`, with an optional column.
_PLACE = re.compile(r"(.+?):([1-9]\d*)(?::(\d+))?(?: \(discriminator \d+\))?")


class Frame(NamedTuple):
    site: str  # `file:line`, or a module and an offset
    detail: str  # the column and the function, as far as they are known
    is_own: bool  # not in a library or a header of the system's

    def __str__(self) -> str:
        return self.site + self.detail


class Lines:
    """Looks addresses up, and remembers them, since the runs of a check have much the same addresses."""

    def __init__(self, program: Path) -> None:
        self._program = str(program.resolve())
        self._known: dict[str, list[Frame]] = {}  # inlining makes several frames of one address

    def learn(self, stacks: Iterable[str]) -> None:
        """Look up the new addresses of these stacks, with one call of the symbolizer for each module."""
        wanted = defaultdict(list)
        for address in {each for stack in stacks for each in stack.split(FRAMES_APART) if each} - set(self._known):
            module, _, offset = address.rpartition("+")
            is_own = module == self._program or not module.startswith(_SYSTEM)
            self._known[address] = [Frame(f"{Path(module).name}+{offset}", "", is_own)]
            if is_own:
                wanted[module].append(offset)
        for module, offsets in wanted.items():
            for offset, answer in zip(offsets, _symbolize(module, offsets), strict=False):
                frames = list(filter(None, map(_frame, answer[::2], answer[1::2])))
                if frames:
                    self._known[f"{module}+{offset}"] = frames

    def frames(self, stack: str) -> list[Frame]:
        """Return the frames of a stack that `learn` has seen, from the innermost of the game's own out to `main`."""
        frames = [frame for address in stack.split(FRAMES_APART) for frame in self._known.get(address, ())]
        first = next((at for at, frame in enumerate(frames) if frame.is_own), 0)
        last = next((at for at, frame in enumerate(frames) if frame.detail.endswith(" in main")), len(frames))
        return frames[first : last + 1]


def _symbolize(module: str, offsets: list[str]) -> list[list[str]]:
    """Return the symbolizer's lines for each offset: a function's name and its place by turns, the innermost first."""
    tool = shutil.which("llvm-symbolizer") or shutil.which("addr2line")  # only the first gives columns
    with suppress(OSError):
        if tool:
            environment = os.environ | {"DEBUGINFOD_URLS": ""}  # or it may wait for a server
            command = [tool, "-a", "-f", "-i", "-C", "-e", module]
            done = subprocess.run(command, input="\n".join(offsets).encode(), capture_output=True, env=environment)
            answers = re.split(r"(?m)^0x[0-9a-f]+\n", done.stdout.decode(errors="replace"))[1:]
            return [answer.strip().splitlines() for answer in answers]
    return []


def _frame(function: str, place: str) -> Frame | None:
    if not (match := _PLACE.fullmatch(place)):
        return None
    path = os.path.normpath(match[1])
    # A frame's function has no spaces, so C++'s types are left out.
    function = re.sub(r"<.*>", "", function.replace("(anonymous namespace)::", ""))
    function = function.partition("(")[0].rpartition(" ")[2]
    column = f":{match[3]}" if match[3] not in (None, "0") else ""
    site = f"{path.removeprefix(os.getcwd() + os.sep)}:{match[2]}"
    is_own = not (path.startswith(_SYSTEM) or function.startswith(_HEADERS_FUNCTIONS))
    return Frame(site, column + (f" in {function}" if function.strip("?") else ""), is_own)
