"""The workbench for game randomness. docs/reference.md lists what is public."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from reroll.arithmetic import f32, i32, u32
from reroll.engines import F64, U32, U64, U128, Engine, array, engine, engine_class, unsigned
from reroll.errors import RerollError

if TYPE_CHECKING:
    from reroll import audit as audit
    from reroll import crack as crack
    from reroll import games as games
    from reroll import odds as odds
    from reroll import port as port
    from reroll import procgen as procgen
    from reroll import route as route
    from reroll import search as search
    from reroll import testing  # noqa: F401
    from reroll import trace as trace

__all__ = [
    "F64",
    "U32",
    "U64",
    "U128",
    "Engine",
    "RerollError",
    "array",
    "engine",
    "engine_class",
    "f32",
    "i32",
    "u32",
    "unsigned",
]

_PACKAGES = ("audit", "crack", "games", "odds", "port", "procgen", "route", "search", "testing", "trace", "wishes")


def __getattr__(name: str) -> ModuleType:
    """The packages are imported on their first use, so that `import reroll` is quick."""
    if name not in _PACKAGES:
        raise AttributeError(f"module 'reroll' has no attribute {name!r}")
    return import_module(f"reroll.{name}")
