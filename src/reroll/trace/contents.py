"""A file that a run wrote, as lines. The usual binary forms of a save are opened, so that a time in one can be seen."""

import gzip
import os
import pickletools
import sqlite3
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import date, datetime
from pathlib import Path
from typing import BinaryIO

_SQLITE, _GZIP, _ZIP = b"SQLite format 3\0", b"\x1f\x8b", b"PK\x03\x04"
_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_TAR = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_DATES = {4: date, 10: datetime}  # by the length of the bytes in which they are pickled
SQLITE_JOURNALS = ("-wal", "-shm", "-journal")  # their changes are read with the database's


def lines_of(path: Path) -> Iterator[bytes]:
    """Yield the lines of a file, unpacked if it is a database, an archive or a pickle.

    If it turns out to be damaged, its raw lines follow whatever could be unpacked.
    """
    if not path.is_file():
        yield b"(deleted)"
        return
    with path.open("rb") as file:
        beginning = file.read(len(_SQLITE))
        file.seek(0)
        try:
            if beginning == _SQLITE:
                with closing(sqlite3.connect(path)) as database:
                    yield from (line.encode() for line in database.iterdump())
            elif path.name.endswith(_TAR):
                with tarfile.open(path) as tar:
                    for member in tar:
                        yield os.fsencode(member.name)
                        yield from tar.extractfile(member) or ()
            elif beginning.startswith(_GZIP):
                yield from gzip.GzipFile(fileobj=file)
            elif beginning.startswith(_ZIP):
                archive = zipfile.ZipFile(file)
                for name in archive.namelist():
                    yield name.encode()
                    yield from archive.open(name)
            elif beginning.startswith(_PICKLES):  # it is only taken apart, and never run
                yield from _parts_of_pickle(file)
                yield from file
            else:
                yield from file
        except Exception:  # each of these libraries has its own errors for a damaged file
            file.seek(0)
            yield from file


def _parts_of_pickle(file: BinaryIO) -> Iterator[bytes]:
    """Yield a line for each instruction of a pickle, with dates written as text."""
    has_dates = False
    for code, part, _ in pickletools.genops(file):
        has_dates |= part == "datetime"
        if has_dates and isinstance(part, bytes) and len(part) in _DATES:
            with suppress(TypeError, ValueError):
                part = str(_DATES[len(part)](part))  # type: ignore[call-arg, arg-type]
        if code.name != "FRAME":
            yield ascii(code.name if part is None else part).encode()
