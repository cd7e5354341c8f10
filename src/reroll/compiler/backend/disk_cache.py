"""Results of compiling, kept in the user's cache folder.

An entry's name is a digest of all that it was made from, so it can be missing but never stale. The cache is only a
short cut: whatever goes wrong with the folder or a file counts as a miss.
"""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

# Entries are spread over 16 folders by the first digit of their key. A write looks through only one of those.
MAX_FOLDER_BYTES = 8 * 2**20
MAX_FOLDER_ENTRIES = 128
_SUFFIX = ".reroll-cache"  # no other file is ever deleted
_CHECKSUM_BYTES = 32


def folder() -> Path:
    return Path(os.environ.get("REROLL_CACHE_DIR") or user_cache_path("reroll", appauthor=False)) / "compiled"


def key_of(*sources: object) -> str:
    """Return the key of an entry that is made from these sources: strings, numbers, and lists or tuples of those."""
    return hashlib.sha256(ascii(sources).encode()).hexdigest()


def read(key: str) -> bytes | None:
    """Return the entry's data, or None if it is missing or damaged."""
    path = _path(key)
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    if checksum != _checksum(key, data):
        return None
    with suppress(OSError):
        os.utime(path)  # the least recently used entries go first
    return data


def write(key: str, data: bytes) -> None:
    """Store an entry. It is renamed into place, so another run sees either all of it or none."""
    path = _path(key)
    with suppress(OSError):
        folder().mkdir(0o700, parents=True, exist_ok=True)  # it holds code that will be run
        path.parent.mkdir(0o700, exist_ok=True)
        handle, draft = tempfile.mkstemp(_SUFFIX, dir=path.parent)  # one that is left behind ages like an entry
        with open(handle, "wb") as file:
            file.write(_checksum(key, data) + data)
        os.replace(draft, path)
    with suppress(OSError):
        _trim(path.parent)


def _path(key: str) -> Path:
    return folder() / key[0] / (key + _SUFFIX)


def _checksum(key: str, data: bytes) -> bytes:
    return hashlib.sha256(key.encode() + data).digest()


def _trim(part: Path) -> None:
    """Delete the least recently used entries of one folder, until it is within both limits."""
    entries = []
    for path in part.glob("*" + _SUFFIX):
        with suppress(OSError):  # another run may have deleted it
            status = path.stat()
            entries.append((status.st_mtime_ns, status.st_size, path))
    kept = kept_bytes = 0
    for _, size, path in sorted(entries, reverse=True):
        if kept < MAX_FOLDER_ENTRIES and kept_bytes + size <= MAX_FOLDER_BYTES:
            kept, kept_bytes = kept + 1, kept_bytes + size
        else:
            with suppress(OSError):
                path.unlink()
