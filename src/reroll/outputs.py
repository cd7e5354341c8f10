"""Writing files. An old file is replaced in one step, and only by a whole new one."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from reroll.errors import RerollError


@contextmanager
def writing_to(path: str | Path) -> Iterator[None]:
    """Turns the system's errors into a message that names the file."""
    try:
        yield
    except OSError as error:
        raise RerollError(f"Cannot write {path}: {error.strerror}.") from None


def check_writable(output: str | Path, *inputs: str | Path | None) -> None:
    """Refuse, before the work starts, an output that cannot be written or that would replace its own input."""
    path = Path(output)
    with writing_to(output):
        if not path.absolute().parent.is_dir() or path.is_dir():
            raise RerollError(f"Cannot write {output}. Name a file in a folder that exists.")
        if path.exists() and any(each and os.path.exists(each) and path.samefile(each) for each in inputs):
            raise RerollError(f"{output} is also an input, and would be lost. Name another file.")
        if not _is_device(path):
            _write_draft(path, b"").unlink()


def write_bytes(path: str | Path, data: bytes) -> None:
    write_all({str(path): data})


def write_all(contents: Mapping[str, bytes]) -> None:
    """Write several files. None is replaced until all of them are on the disk."""
    drafts: dict[str, Path] = {}
    try:
        for path, data in contents.items():
            with writing_to(path):
                if _is_device(Path(path)):
                    Path(path).write_bytes(data)
                else:
                    drafts[path] = _write_draft(Path(path), data)
        for path, draft in drafts.items():
            with writing_to(path):
                draft.replace(Path(path).resolve())
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _is_device(path: Path) -> bool:
    """Whether the path is a device or a pipe, which must be written to and not replaced."""
    return path.exists() and not path.is_file()


def _write_draft(path: Path, data: bytes) -> Path:
    """Write the data to a hidden file beside `path`, with the old file's permissions, and return that draft."""
    target = path.resolve()  # a link stays a link
    draft = target.with_name(f".{target.name}.reroll-draft")
    if target.exists():
        target.open("ab").close()  # replacing would not notice that the file is read-only
    draft.unlink(missing_ok=True)  # a killed command may have left one
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    return draft
