"""The generators, one file each, and the way to get one by name."""

from importlib import import_module
from pathlib import Path
from typing import Any

from reroll.engines.base import Engine
from reroll.engines.state import U32, U64, array, unsigned
from reroll.errors import RerollError, shorten
from reroll.marks import constant

__all__ = ["NAMES", "U32", "U64", "Engine", "EngineLike", "array", "engine", "engine_class", "unsigned"]

EngineLike = str | Path | type[Engine]

# Each is imported when it is asked for, so that the command line starts at once.
_BUILT_IN = {
    "gm8": "gm8.GM8",
    "gms1": "gms1.Studio1",
    "gamemaker": "gamemaker.GameMaker",
    "gamemaker-html5": "gamemaker_html5.GameMakerHTML5",
    "gms1-early": "gms1.EarlyStudio1",
    "gms1-early-linux": "gms1.EarlyLinuxStudio1",
    "unity": "unity.Unity",
    "dotnet": "dotnet.DotNet",
    "godot3": "godot3.Godot3",
    "godot3-global": "godot3.Godot3Global",
    "godot4": "godot4.Godot4",
    "godot4-global": "godot4.Godot4Global",
    "unreal": "unreal.Unreal",
    "unreal4": "unreal.Unreal4",
    "java": "java.Java",
    "lua54": "lua54.Lua54",
    "luajit": "luajit.LuaJIT",
    "love2d": "love2d.Love2D",
    "pico8": "pico8.Pico8",
    "v8": "v8.V8",
    "v8-node24": "v8.V8Node24",
    "v8-node26": "v8.V8Node26",
    "python": "python.Python",
    "mt19937": "mt19937.MT19937",
    "glibc": "glibc.Glibc",
    "msvc": "msvc.MSVC",
    "doom": "doom.Doom",
    "pokemon-gen3": "pokemon_gen3.PokemonGen3",
    "xorshift64star": "xorshift64star.Xorshift64Star",
}
NAMES = tuple(_BUILT_IN)


@constant
def engine_class(which: EngineLike) -> type[Engine]:
    """The class behind a built-in engine's name, or the one in a Python file. Subclass it to add calls."""
    if isinstance(which, type) or str(which).lower().endswith(".py"):
        from reroll.engines import custom

        return custom.checked(which) if isinstance(which, type) else custom.from_file(str(which))
    name = str(which)
    if name.lower() not in _BUILT_IN:
        from difflib import get_close_matches

        close = "".join(f" Did you mean {found}?" for found in get_close_matches(name[:40].lower(), NAMES, 1))
        raise RerollError(f'There is no engine "{shorten(name)}".{close} `reroll engines` lists them.')
    module, _, attribute = _BUILT_IN[name.lower()].partition(".")
    found: type[Engine] = getattr(import_module(f"{__name__}.{module}"), attribute)
    return found


def engine(which: EngineLike, seed: float | None = None, state: str | int | None = None) -> Any:
    """A generator, from a seed or a saved state. With neither, it has the engine's first seed, usually 0."""
    if seed is not None and state is not None:
        raise RerollError("Give a seed or a state, not both.")
    rng = engine_class(which)()
    rng.seed(rng.seeds.start if seed is None else rng.checked_seed(seed))
    if state is not None:
        rng.restore(state)
    return rng
