"""Getting an engine by its name: a built-in one, one that a package has published, or the one in a file."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, overload

from reroll.compiler_hints import constant
from reroll.engines.base import AnyEngine, Engine, SavedState
from reroll.errors import RerollError, shorten

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINTS = "reroll.engines"

EngineLike = str | Path | type[Engine]
SomeEngine = TypeVar("SomeEngine", bound=Engine)

# Each engine's module in `catalogue`, and its class. It is imported when asked for, so that commands start at once.
_BUILT_IN = {
    "gm8": "gm8.GM8",
    "gms1": "gms1.Studio1",
    "gamemaker": "gamemaker.GameMaker",
    "gamemaker-html5": "gamemaker_html5.GameMakerHTML5",
    "gamemaker-new": "gamemaker.NewGameMaker",
    "gamemaker-html5-new": "gamemaker_html5.NewGameMakerHTML5",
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
    "v8-node10": "v8.V8Node10",
    "chrome": "browsers.Chrome",
    "firefox": "browsers.Firefox",
    "safari": "browsers.Safari",
    "libgdx": "libgdx.LibGDX",
    "python": "python.Python",
    "mt19937": "mt19937.MT19937",
    "glibc": "glibc.Glibc",
    "msvc": "msvc.MSVC",
    "doom": "doom.Doom",
    "pokemon-gen3": "pokemon_gen3.PokemonGen3",
    "xorshift64star": "xorshift64star.Xorshift64Star",
    "minecraft-xoroshiro": "minecraft.MinecraftXoroshiro",
    "xoroshiro128plus": "xoroshiro.Xoroshiro128Plus",
    "mt19937_64": "mt19937_64.MT19937x64",
    "minstd": "minstd.Minstd",
    "minstd0": "minstd.Minstd0",
    "numpy": "numpy.NumPy",
    "php": "php.PHP",
    "lua51": "lua51.Lua51",
    "lua51-msvc": "lua51.Lua51OnWindows",
    "dotnet-unseeded": "dotnet_unseeded.DotNetUnseeded",
    "dotnet6-unseeded": "dotnet_unseeded.DotNet6Unseeded",
    "pcg32": "pcg32.PCG32InC",
    "pcg32-cpp": "pcg32.PCG32InCpp",
    "splitmix64": "splitmix64.SplitMix64",
    "xoroshiro128plusplus": "xoroshiro.Xoroshiro128PlusPlus",
    "xoroshiro128starstar": "xoroshiro.Xoroshiro128StarStar",
    "xoshiro256starstar": "xoshiro.Xoshiro256StarStar",
    "xoshiro256plusplus": "xoshiro.Xoshiro256PlusPlus",
    "xoshiro256plus": "xoshiro.Xoshiro256Plus",
    "xoshiro128starstar": "xoshiro.Xoshiro128StarStar",
    "xoshiro128plusplus": "xoshiro.Xoshiro128PlusPlus",
    "mulberry32": "snippets.Mulberry32",
    "sfc32": "snippets.SFC32",
    "sm64": "sm64.SuperMario64",
    "melee": "gamecube.Melee",
    "gamecube": "gamecube.GameCube",
    "fire-emblem": "fire_emblem.FireEmblem",
    "fire-emblem6": "fire_emblem.FireEmblem6",
    "nes-tetris": "nes_tetris.NESTetris",
    "sead": "sead.Sead",
    "ruby": "ruby.Ruby",
    "go": "go.Go",
    "delphi": "pascal.Delphi",
    "free-pascal": "pascal.FreePascal",
    "safari-old": "browsers.OldSafari",
    "php5": "php.PHP5",
    "bash": "bash.Bash",
    "bash4": "bash.Bash4",
    "perl": "perl.Perl",
    "vba": "vba.VBA",
}
NAMES = tuple(_BUILT_IN)


@cache
def _published() -> dict[str, "EntryPoint"]:
    """Return the engines that installed packages publish, by name. None of them can replace a built-in engine."""
    from importlib.metadata import entry_points

    return {each.name.lower(): each for each in entry_points(group=ENTRY_POINTS) if each.name.lower() not in _BUILT_IN}


def all_names() -> list[str]:
    return [*NAMES, *sorted(_published())]


def is_engine_name(name: str) -> bool:
    """Whether it names an engine that needs no file: a listed one, or one that is named by its constants."""
    from reroll.engines.catalogue import lcg, linear

    return name in all_names() or bool(lcg.NAME.fullmatch(name) or linear.NAME.fullmatch(name))


def published_version(cls: type[Engine]) -> str | None:
    """The version of the package that publishes this engine, if one does."""
    entry = None if cls.__module__.startswith("reroll.") else _published().get(cls.name)
    return entry.dist.version if entry and entry.dist else None


@constant
def engine_class(which: EngineLike) -> type[Engine]:
    """The class behind an engine's name, or the one in a Python file. Subclass it to add calls."""
    name = str(which).lower()
    if name in _BUILT_IN:
        module, _, attribute = _BUILT_IN[name].partition(".")
        found: type[Engine] = getattr(import_module(f"reroll.engines.catalogue.{module}"), attribute)
        return found
    from reroll.engines import custom
    from reroll.engines.analysis.seed_range import with_seeds_measured
    from reroll.engines.catalogue import lcg, linear

    if isinstance(which, type):
        is_built_in = issubclass(which, lcg.WholeState) and which.__module__ in (lcg.__name__, linear.__name__)
        return which if is_built_in else with_seeds_measured(custom.checked(which))
    if constants := lcg.NAME.fullmatch(name):
        return lcg.lcg(*map(int, constants.groups()))
    if terms := linear.NAME.fullmatch(name):
        return linear.linear_named(terms)
    if name.endswith(".py"):
        return with_seeds_measured(custom.from_file(str(which)))
    if name in _published():
        return with_seeds_measured(custom.from_entry_point(_published()[name]))
    from difflib import get_close_matches

    close = "".join(f" Did you mean {each}?" for each in get_close_matches(name[:40], all_names(), 1))
    raise RerollError(f'There is no engine "{shorten(str(which))}".{close} `reroll engines` lists them.')


@overload
def engine(which: type[SomeEngine], seed: float | None = None, state: SavedState | None = None) -> SomeEngine: ...
@overload
def engine(which: str | Path, seed: float | None = None, state: SavedState | None = None) -> AnyEngine: ...
def engine(which: EngineLike, seed: float | None = None, state: SavedState | None = None) -> Engine:
    """A generator, from a seed or a saved state. With neither, it has the engine's first seed, usually 0."""
    if seed is not None and state is not None:
        raise RerollError("Give a seed or a state, not both.")
    rng = engine_class(which)()
    rng.seed(rng.seeds.start if seed is None else rng.checked_seed(seed))
    if state is not None:
        rng.restore(state)
    return rng
