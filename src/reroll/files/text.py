"""Reading users' text."""

import importlib.util
import json
import re
import sys
from contextlib import nullcontext
from pathlib import Path

from reroll.errors import RerollError

MAX_FILE_BYTES = 4 * 2**20  # the default limit, so that a wrong file is refused before it fills the memory


def label(path: str | Path) -> str:
    """What messages call a file."""
    return "standard input" if str(path) == "-" else str(path)


def read_bytes(path: str | Path, count: int) -> bytes:
    """Read up to `count` bytes from a file or, for `-`, from standard input."""
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else open(path, "rb") as file:
            return file.read(count)
    except OSError as error:
        raise RerollError(f"Cannot read {label(path)}: {error.strerror}. Check the path.") from None


def read_limited(path: str | Path, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    data = read_bytes(path, max_bytes + 1)
    if len(data) > max_bytes:
        raise RerollError(f"{label(path)} is over the limit of {max_bytes >> 20} MiB. Use a part of it.")
    return data


def read_text(path: str | Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    """The text of a file, or of standard input for `-`."""
    return decode_text(read_limited(path, max_bytes), path)


def decode_text(data: bytes, path: str | Path) -> str:
    """Decode a file as UTF-16 or UTF-32 if it is marked so, and otherwise as UTF-8. Refuse a binary file.

    Bytes of a legacy code page become U+FFFD, since a few letters do not tell which page it is. That does no harm in a
    title or a comment. Call `check_legible` on any text that matters.
    """
    text = data.decode(json.detect_encoding(data), errors="replace")
    if re.search(r"[\x00-\x06]", text.rstrip("\0")):
        raise RerollError(f"{label(path)} is not a text file. Save it as plain text or CSV.")
    return text


def check_legible(text: str, place: str = "") -> None:
    """Refuse text with a byte that `decode_text` could not decode. The message shows the word around it."""
    if (at := text.find("\ufffd")) < 0:
        return
    word = next(each for each in re.split(r"[\s,;]", text[max(at - 20, 0) : at + 20]) if "\ufffd" in each)
    message = (
        f"The encoding of {word} is not UTF-8 but a legacy code page, and the file does not say which. "
        'Save it as UTF-8: in Excel, as "CSV UTF-8".'
    )
    raise RerollError(f"{place}: {message}" if place else message)


def decode_source(data: bytes, path: str | Path) -> str:
    """Decode Python source by Python's own rule: UTF-8, unless a comment at the top names another encoding."""
    try:
        return importlib.util.decode_source(data)
    except (SyntaxError, UnicodeError):
        raise RerollError(f"{label(path)} is not in UTF-8, the encoding that Python reads. Save it as UTF-8.") from None
