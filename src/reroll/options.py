"""Naming an option in a message. The library, the command line and the page each have their own terms for one."""

from collections.abc import Callable
from contextvars import ContextVar

Namer = Callable[[str], str]

# The flags whose counterpart in the library is not simply the same name with underscores.
_PYTHON_NAMES = {"seeds-like": "TextSeeds", "draws": "Draws", "forget": "memory", "count": "listed"}
_PYTHON_NAMES |= {f"ignore-{kind}": f"ignore_{kind}s" for kind in ("stream", "line", "file")}


def as_keyword(name: str) -> str:
    return f"`{_PYTHON_NAMES.get(name, name.replace('-', '_'))}`"


def as_flag(name: str) -> str:
    return f"--{name}"


namer: ContextVar[Namer] = ContextVar("namer", default=as_keyword)  # a front end sets it in each thread of its own


def option(name: str) -> str:
    """What the current front end calls an option. `name` is the flag without its dashes.

    Call this as the message is made, and not when its module is imported, since the front end is not known then.
    """
    return namer.get()(name)
