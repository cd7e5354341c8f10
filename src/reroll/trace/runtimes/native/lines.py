"""Turning the tracer's `module+0xoffset` into files and lines.

The tracer writes a call stack as such addresses, the innermost first, with the separator `FRAMES_APART` between them. A
*symbolizer*, which is llvm-symbolizer or addr2line, looks them up in the module's debug information.
"""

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

_SYSTEM_FOLDERS = ("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/include/")
_REROLL_H_FUNCTIONS = ("reroll_write", "reroll_pass")  # how the names of the header's own functions begin
# A symbolizer's `file:line`, with an optional column.
_PLACE = re.compile(r"(?P<path>.+?):(?P<line>[1-9]\d*)(?::(?P<column>\d+))?(?: \(discriminator \d+\))?")


class Frame(NamedTuple):
    site: str  # `file:line`, or a module and an offset
    column: str  # empty if it is not known
    function: str  # empty if it is not known
    is_own: bool  # not in a library or a header of the system's

    def __str__(self) -> str:
        column = f":{self.column}" if self.column else ""
        function = f" in {self.function}" if self.function else ""
        return self.site + column + function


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
            is_own = module == self._program or not module.startswith(_SYSTEM_FOLDERS)
            self._known[address] = [Frame(f"{Path(module).name}+{offset}", column="", function="", is_own=is_own)]
            if is_own:
                wanted[module].append(offset)
        for module, offsets in wanted.items():
            for offset, answer in zip(offsets, _symbolize(module, offsets), strict=False):
                functions, places = answer[::2], answer[1::2]
                frames = [frame for frame in map(_parse_frame, functions, places) if frame]
                if frames:  # otherwise the module and the offset stay
                    self._known[f"{module}+{offset}"] = frames

    def frames(self, stack: str) -> list[Frame]:
        """Return the frames of a stack that `learn` has seen, from the innermost of the game's own out to `main`."""
        frames = [frame for address in stack.split(FRAMES_APART) for frame in self._known.get(address, ())]
        first = next((at for at, frame in enumerate(frames) if frame.is_own), 0)
        last = next((at for at, frame in enumerate(frames) if frame.function == "main"), len(frames))
        return frames[first : last + 1]


def _symbolize(module: str, offsets: list[str]) -> list[list[str]]:
    """Return the symbolizer's lines for each offset: a function's name and its place by turns, the innermost first.

    The result is empty if no symbolizer can be run. For an address in `roll`, which was inlined into `main`, it prints:

        0x1189
        roll(int)
        /game/dice.cpp:4:12
        main
        /game/dice.cpp:9:5
    """
    tool = shutil.which("llvm-symbolizer") or shutil.which("addr2line")  # only the first gives columns
    with suppress(OSError):
        if tool:
            environment = os.environ | {"DEBUGINFOD_URLS": ""}  # or it may wait for a server
            # The flags ask for each address, the functions' names, inlined frames and demangling. -e names the file.
            command = [tool, "-a", "-f", "-i", "-C", "-e", module]
            done = subprocess.run(command, input="\n".join(offsets).encode(), capture_output=True, env=environment)
            answers = re.split(r"(?m)^0x[0-9a-f]+\n", done.stdout.decode(errors="replace"))[1:]
            return [answer.strip().splitlines() for answer in answers]
    return []


def _parse_frame(function: str, place: str) -> Frame | None:
    """Return the frame for two of the symbolizer's lines, or None if it does not know the place, as in `??:0`."""
    if not (match := _PLACE.fullmatch(place)):
        return None
    path = os.path.normpath(match["path"])
    # Only the bare name is kept, so that a frame's text ends in " in " and one word: `int roll<6>(Rng&)` is `roll`.
    function = re.sub(r"<.*>", "", function.replace("(anonymous namespace)::", ""))
    function = function.partition("(")[0].rpartition(" ")[2]
    column = match["column"] if match["column"] not in (None, "0") else ""
    site = f"{path.removeprefix(os.getcwd() + os.sep)}:{match['line']}"
    is_own = not (path.startswith(_SYSTEM_FOLDERS) or function.startswith(_REROLL_H_FUNCTIONS))
    is_named = bool(function.strip("?"))  # an unknown function is printed as "??"
    return Frame(site, column, function if is_named else "", is_own)
