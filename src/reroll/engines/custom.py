"""Users' own engines: loading one from a file, and refusing one that Reroll could not treat faithfully."""

import os
from types import ModuleType
from typing import TYPE_CHECKING
from weakref import WeakSet

from reroll.compiler_hints import cached_constant
from reroll.engines import state
from reroll.engines.base import LANGUAGE_NAMES, Engine
from reroll.errors import RerollError
from reroll.files import Script, describe_failure
from reroll.files.inputs import note_all

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_TRIAL_DRAWS = 700  # More than the Mersenne Twister's 624 words, so that a table of that size is refilled once.
_RESERVED = ("skip", "copy", "save", "restore", "calls", "name", "seeds", "title", "language", "evidence")
_measured: WeakSet[type] = WeakSet()  # the classes whose `draw_bits` were measured, and not declared
_loaded: dict[str, tuple[Script, type[Engine]]] = {}


def from_file(path: str) -> type[Engine]:
    """Return the engine in a file. The file is run again only if it, a helper, or what they read has changed."""
    place = os.path.abspath(path)
    if place not in _loaded or _loaded[place][0].has_changed():
        script = Script(path)
        _loaded[place] = script, _engine_in(script.run(lasts=True), path)
    script, engine = _loaded[place]
    note_all(script.all_inputs())  # If a filter loads this engine, these files are the filter's inputs too.
    return engine


def _engine_in(module: ModuleType, path: str) -> type[Engine]:
    own = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Engine) and value.__module__ == module.__name__
    }
    # The file may have base classes, and its engine is the one that no other builds on.
    finished = [found for found in own if not any(found in other.__bases__ for other in own)]
    if len(finished) != 1:
        cure = "It is a filter, which comes after the engine." if hasattr(module, "keep") else "It needs exactly one."
        raise RerollError(f"{path} has {len(finished)} subclasses of reroll.Engine. {cure}")
    return checked(finished[0])


def from_entry_point(entry: "EntryPoint") -> type[Engine]:
    try:
        cls = entry.load()
    except Exception as error:
        raise RerollError(f"The engine {entry.name} does not load from {entry.value}: {error!r}.") from error
    if not (isinstance(cls, type) and issubclass(cls, Engine) and cls.name == entry.name.lower()):
        raise RerollError(
            f'{entry.value} must be an Engine with `name = "{entry.name.lower()}"`, as its entry point has.'
        )
    return checked(cls)


@cached_constant
def checked(cls: type[Engine]) -> type[Engine]:
    """Check that the class keeps the contract of an engine, and return it. This may set its `draw_bits`."""
    if not issubclass(cls, Engine) or not state.fields(cls) or cls.seed is Engine.seed or cls.draw is Engine.draw:
        raise RerollError(f"{cls.__name__} needs to be an Engine with state fields (`x: U32`), `seed` and `draw`.")
    for name in _RESERVED:
        if callable(vars(cls).get(name)) or name in dict(state.fields(cls)):
            raise RerollError(f"{cls.__name__} defines `{name}`, which every engine has already. Rename it.")
    if cls.language not in LANGUAGE_NAMES:
        raise RerollError(f"The `language` of {cls.__name__} must be one of {', '.join(LANGUAGE_NAMES)}.")
    draws = _trial_draws(cls)
    _settle_draw_range(cls, draws)
    if "has_more_seeds" not in vars(cls):  # It may be measured later, and must then not count in a checkpoint's digest.
        cls.__derived__ += ("has_more_seeds",)
    return cls


def _trial_draws(cls: type[Engine]) -> list[int]:
    """Run the engine and return its draws. Refuse it if an attribute that varies is not a declared field."""
    try:
        rng, other = cls(), cls()  # These get any two different seeds.
        rng.seed(cls.seeds[-1] // 3)
        other.seed(cls.seeds[-1] // 7)
        before = vars(rng.copy())
        draws = [rng.draw() for _ in range(_TRIAL_DRAWS)]
    except Exception as error:
        raise RerollError(describe_failure(error)) from error
    rng.save()  # This fails if a field has outgrown its width.
    for name, value in vars(rng).items():
        is_state = before.get(name) != value or vars(other).get(name) != value
        if is_state and name not in dict(state.fields(cls)) and name not in cls.extras:
            raise RerollError(f"`{name}` is part of the state of {cls.__name__}. Declare it: `{name}: U32`.")
    return draws


def _settle_draw_range(cls: type[Engine], draws: list[int]) -> None:
    """Set `draw_bits` from the draws, unless the class that has `draw` declares it. Then check the draws' range."""
    if not all(type(draw) is int and 0 <= draw < 2**64 for draw in draws):
        raise RerollError(f"{cls.__name__}.draw must return an unsigned whole number of at most 64 bits. Mask it.")
    nearest = next(base for base in cls.__mro__ if {"draw", "draw_bits"} & vars(base).keys())
    if "draw_bits" not in vars(nearest) or nearest in _measured:
        cls.draw_bits = max((cls.draw_max or max(draws)).bit_length(), 1)
        _measured.add(cls)
    least, greatest = cls.draw_range()
    if not least <= min(draws) <= max(draws) <= greatest:
        raise RerollError(
            f"{cls.__name__}.draw goes outside {least}..{greatest}, which its draw_bits, draw_min and draw_max allow."
        )
