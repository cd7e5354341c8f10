"""The files and variables that a search's filter has read, which a checkpoint lists with a digest of each.

A filter may first read one deep into a search. What has been found so far depends only on those read so far.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from reroll.files import Script, inputs
from reroll.files.inputs import Input, Inputs

BESIDE = "beside "  # before a kind: the name counts from the filter's folder, which may have been moved since


class FilterInputs:
    def __init__(self, scripts: Iterable[Script], home: Path, read: Inputs) -> None:
        """`read` grows as the search goes. The scripts know what they have read before it."""
        self._scripts, self._home, self._read = list(scripts), home, read
        self._digests: dict[Input, str] = {}
        self._earlier: list[list[str]] = []  # from the runs before this one

    def listed(self) -> list[list[str]]:
        """A row for each input so far, with its kind, its name and its digest."""
        loaded = (read for script in self._scripts for read in script.all_inputs())
        reads = {read for read in loaded if read.kind in (inputs.FILE, inputs.VARIABLE)} | set(self._read.stamps)
        self._digests |= {read: read.digest() for read in reads - self._digests.keys()}
        rows = [[*self._portable(read), self._digests[read]] for read in sorted(reads)]
        return self._earlier + [row for row in rows if row not in self._earlier]

    def resume(self, rows: list[list[str]]) -> str | None:
        """Go on from a checkpoint's rows. If an input has changed since, return its name for a message."""
        for kind, name, digest in rows:
            if (read := self._local(kind, name)).digest() != digest:
                return f"the variable {name}" if kind == inputs.VARIABLE else read.name
        self._earlier = rows
        return None

    def _portable(self, read: Input) -> tuple[str, str]:
        """The kind and name to store. A file in the filter's folder is named from there, unless it already is."""
        if read.kind != inputs.VARIABLE and (os.path.isabs(read.name) or Path.cwd().resolve() != self._home):
            path = Path(read.name).resolve()
            if path.is_relative_to(self._home):
                return BESIDE + read.kind, path.relative_to(self._home).as_posix()
        return read

    def _local(self, kind: str, name: str) -> Input:
        """The input that a stored kind and name mean now.

        A name that is not found here counts from the filter's folder.
        """
        if kind != inputs.VARIABLE and (kind.startswith(BESIDE) or not os.path.exists(name)):
            return Input(kind.removeprefix(BESIDE), str(self._home / name))
        return Input(kind, name)
