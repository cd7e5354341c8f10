"""Kits for much-searched games: their generators, their seeds, and the conditions that wishes are made of.

A kit's functions keep to what compiles, so that filters can call them.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reroll.games import balatro, minecraft, noita, pokemon, slay_the_spire, stardew_valley, undertale

__all__ = ["balatro", "minecraft", "noita", "pokemon", "slay_the_spire", "stardew_valley", "undertale"]


def __getattr__(name: str) -> ModuleType:
    """A kit is imported on its first use, so that a search pays only for its own."""
    if name not in __all__:
        raise AttributeError(f"module 'reroll.games' has no attribute {name!r}")
    return import_module(f"reroll.games.{name}")
