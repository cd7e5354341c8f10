"""The built-in engines that a user could mistake for the one that they named, such as another version of it."""

import re

from reroll.engines import NAMES, Engine, engine_class
from reroll.engines.analysis.identity import core_key


def relatives_of(engine: type[Engine]) -> list[type[Engine]]:
    """The other engines whose names begin with the same word, and then those that have the same step.

    Of each sort, the more popular come first.
    """
    others = [each for each in map(engine_class, NAMES) if each is not engine]
    others.sort(key=lambda each: -each.popularity)
    namesakes = [each for each in others if engine.name in NAMES and _first_word(each) == _first_word(engine)]
    return namesakes + [each for each in others if each not in namesakes and core_key(each) == core_key(engine)]


def _first_word(engine: type[Engine]) -> str:
    """The engine's name without its version: "gms" for both gms1 and gms1-early."""
    return re.split(r"[^a-z]", engine.name)[0]
