"""Reading users' files: text, and Python modules."""

import importlib.util
import json
import linecache
import re
import sys
import traceback
from contextlib import nullcontext, suppress
from importlib import import_module
from pathlib import Path
from types import CodeType, ModuleType

from reroll.errors import RerollError

MAX_FILE_BYTES = 4 * 2**20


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
    """As UTF-16 or UTF-32 if it is marked so, and otherwise as UTF-8.

    A few names cannot tell one legacy code page from another, so their bytes become U+FFFD. That does no harm in a
    title or a comment. Call `check_legible` on any text that matters.
    """
    text = data.decode(json.detect_encoding(data), errors="replace")
    if re.search(r"[\x00-\x06]", text.rstrip("\0")):
        raise RerollError(f"{label(path)} is not a text file. Save it as plain text or CSV.")
    return text


def check_legible(text: str, place: str = "") -> None:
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


def run_file(path: str | Path) -> ModuleType:
    return run_module(decode_source(read_limited(path), path), path)


def run_module(source: str, path: str | Path) -> ModuleType:
    """Run a user's Python file as a script would run: it can import the files beside it."""
    name = label(path)
    module = ModuleType(f"reroll file {name}")
    module.__file__ = name
    sys.modules[module.__name__] = module  # dataclasses look their module up
    # The kernel compiler must read exactly the text that ran, whatever happens to the file.
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    folder = str(Path(path).resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        exec(compile(source, name, "exec"), vars(module))
    except SyntaxError as error:
        raise RerollError(f"{error.filename or name}, line {error.lineno}: {error.msg}.") from None
    except (Exception, SystemExit) as error:
        raise RerollError(describe_failure(error)) from error
    return module


def is_our_own(filename: str) -> bool:
    return Path(filename).is_relative_to(Path(__file__).parent)


def is_users(module: ModuleType) -> bool:
    """Whether it is a user's own file, rather than part of Python, of Reroll or of an installed package."""
    top, filename = module.__name__.partition(".")[0], getattr(module, "__file__", None)
    filename = filename or next(iter(getattr(module, "__path__", ())), None)  # a folder with no __init__.py
    if top in ("reroll", *sys.stdlib_module_names) or not filename:
        return top == "__main__"
    return not {"site-packages", "dist-packages"} & set(Path(filename).parts)


def modules_imported_by(code: CodeType) -> dict[str, ModuleType]:
    """The user's own modules that the code imports as it runs, with their packages. They are imported now."""
    import dis

    names = [step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME" and step.argval]
    modules = {}
    for name in (".".join(each.split(".")[:length]) for each in names for length in range(1, each.count(".") + 2)):
        with suppress(Exception):  # it will fail again, in its turn
            modules[name] = import_module(name)
    return {name: module for name, module in modules.items() if is_users(module)}


def describe_failure(error: BaseException) -> str:
    """An exception in a user's code as one line, placed at the last line of theirs that ran."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not is_our_own(frame.filename)]
    frames = [frame for frame in frames if not frame.filename.startswith(sys.base_prefix)] or frames
    place = f"{frames[-1].filename}, line {frames[-1].lineno}: " if frames else ""
    return place + (str(error) if isinstance(error, RerollError) else f"{type(error).__name__}: {error}")
