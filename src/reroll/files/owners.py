"""Whose code is it: the user's, Reroll's or a library's?"""

import os
import sys
import traceback
from functools import cache
from pathlib import Path
from types import ModuleType

from reroll.errors import RerollError

_OURS, _STANDARD = Path(__file__).parent.parent, Path(os.__file__).parent


def is_our_own(filename: str) -> bool:
    return Path(filename).is_relative_to(_OURS)


def is_installed(filename: str) -> bool:
    """Whether the file belongs to an installed package."""
    return bool({"site-packages", "dist-packages"} & set(Path(filename).parts))


def is_standard_file(filename: str) -> bool:
    return filename.startswith("<frozen") or (Path(filename).is_relative_to(_STANDARD) and not is_installed(filename))


@cache
def is_users_file(filename: str) -> bool:
    return not (is_our_own(filename) or is_installed(filename) or is_standard_file(filename))


def is_reserved(module_name: str) -> bool:
    """Whether the name belongs to Python or to Reroll."""
    top = module_name.partition(".")[0]
    return top == "reroll" or top in sys.stdlib_module_names


def location(module: ModuleType) -> str | None:
    """The module's file or, for a package that has no __init__.py, its folder."""
    names = vars(module)  # a module may compute its other attributes
    return names.get("__file__") or next(iter(names.get("__path__", ())), None)


def is_users(module: ModuleType) -> bool:
    """Whether the module is a user's own file, rather than part of Python, of Reroll or of an installed package."""
    if is_reserved(module.__name__) or not (filename := location(module)):
        return module.__name__ == "__main__"
    return not is_installed(filename)


def describe_failure(error: BaseException) -> str:
    """An exception in a user's code as one line, placed at the last line of theirs that ran."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not is_our_own(frame.filename)]
    frames = [frame for frame in frames if not frame.filename.startswith((sys.base_prefix, "<frozen"))] or frames
    place = f"{frames[-1].filename}, line {frames[-1].lineno}: " if frames else ""
    return place + (str(error) if isinstance(error, RerollError) else f"{type(error).__name__}: {error}")
