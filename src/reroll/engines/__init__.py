"""The generators. `base` has their contract, and `catalogue` the built-in ones."""

from reroll.engines.base import Engine
from reroll.engines.registry import NAMES, EngineLike, all_names, engine, engine_class
from reroll.engines.state import F64, U32, U64, U128, array, unsigned

__all__ = [
    "F64",
    "NAMES",
    "U32",
    "U64",
    "U128",
    "Engine",
    "EngineLike",
    "all_names",
    "array",
    "engine",
    "engine_class",
    "unsigned",
]
