"""Where a recording goes. An earlier trace stays until the new one is worth keeping."""

import glob
import os
import shutil
from pathlib import Path

from reroll.errors import RerollError
from reroll.options import option
from reroll.outputs import check_writable, writing_to
from reroll.trace.recorder.output import child_path, failure_path

MAX_FRAMES, MAX_RING_EVENTS = 200, 10**7  # the limits of `depth` and `last`
_BEGINNING = b"reroll trace "


def children(path: str | Path) -> list[Path]:
    """The traces of child processes, in the order in which they first drew."""
    before, _, after = child_path(str(path), 0).rpartition(".child0")
    found = map(Path, glob.glob(f"{glob.escape(before)}.child[0-9]*{glob.escape(after)}"))
    return sorted(filter(_is_trace, found), key=lambda each: (len(each.name), each.name))


def _is_trace(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_BEGINNING)) == _BEGINNING


def has_events(path: Path) -> bool:
    with path.open("rb") as file:
        return any(line.startswith((b"draw\t", b"state\t")) for line in file)


def _with_children(path: Path) -> list[Path]:
    return [each for each in (path, *children(path)) if each.exists()]


def _may_be_replaced(path: Path) -> bool:
    return path.is_file() and (path.stat().st_size == 0 or _is_trace(path))


def check_options(last: int | None, depth: int) -> None:
    if last is not None and not 1 <= last <= MAX_RING_EVENTS:
        raise RerollError(f"{option('last')} must be from 1 to {MAX_RING_EVENTS:,}.")
    if not 1 <= depth <= MAX_FRAMES:
        raise RerollError(f"{option('depth')} must be from 1 to {MAX_FRAMES}.")


class Destination:
    """Record to `draft`, and then call `finish`.

    With no earlier trace the draft is the file itself, so that a killed recording is where it was asked for.
    """

    def __init__(self, path: str | Path) -> None:
        self.label = str(path)
        self._path = Path(path).resolve() if os.path.islink(path) else Path(path).absolute()
        with writing_to(path):
            if self._path.exists() and not _may_be_replaced(self._path):
                raise RerollError(f"{path} exists and is not a trace, so it is left as it is. Name another file.")
            check_writable(path)
            self._is_replacing = bool(_with_children(self._path))
            self.draft = self._path.with_stem(f"{self._path.stem}.reroll-draft") if self._is_replacing else self._path
            for stale in (*_with_children(self.draft), Path(failure_path(str(self.draft)))):
                stale.unlink(missing_ok=True)

    def finish(self, has_succeeded: bool) -> str | None:
        """Put the new trace in its place, unless the run failed with no draw.

        Returns a remark if the old one is kept.
        """
        with writing_to(self.label):
            if (failure := Path(failure_path(str(self.draft)))).exists():
                failure.unlink()
                kept = f", and {self.label} is left as it was" if self._is_replacing else ""
                raise RerollError(f"The disk did not take the whole trace. Its beginning is in {self.draft}{kept}.")
            if not self._is_replacing:
                return None
            recorded = _with_children(self.draft)
            if not (self.draft.exists() and (has_succeeded or any(map(has_events, recorded)))):
                for each in recorded:
                    each.unlink()
                return f"The program failed before its first draw, so {self.label} is left as it was."
            if self._path.exists():
                for each in recorded:
                    shutil.copymode(self._path, each)
            earlier, remark = self._path.with_stem(f"{self._path.stem}.reroll-earlier"), None
            if not has_succeeded and self._path.exists():  # the trace of a crash is wanted too
                move(self._path, earlier)
                remark = f"The program failed or was stopped, so the earlier trace is kept as {earlier.name}."
            move(self.draft, self._path)
            return remark


def move(source: Path, target: Path) -> None:
    """Move a trace with its children, which take the place of the target's."""
    old, new = children(target), children(source)
    source.replace(target)
    for child in old:
        child.unlink()
    for child in new:
        child.replace(child.with_name(target.stem + child.name.removeprefix(source.stem)))
