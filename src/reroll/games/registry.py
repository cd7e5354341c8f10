"""Getting a kit by its name: a built-in one, one that a package has published, or the one in a file."""

import re
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from reroll import engines, files
from reroll.errors import RerollError, shorten
from reroll.wishes import Kit
from reroll.wishes.names import listed, nearest

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINTS = "reroll.kits"

KitLike = str | Path | Kit

_BUILT_IN = ("balatro", "minecraft", "noita", "pokemon", "slay-the-spire", "stardew-valley", "undertale")
_NO_ENGINE = "none"  # what a search takes in place of an engine when its filter needs no generator
# A line of a Python file that assigns or imports KIT. The first line may begin with UTF-8's byte order mark.
_DECLARES_KIT = re.compile(rb"^(\xef\xbb\xbf)?(KIT\s*[=:]|from .* import .*\bKIT\b)", re.MULTILINE)


@cache
def _published() -> dict[str, "EntryPoint"]:
    """Return the kits of installed packages by their names. None of them can replace a built-in kit or engine."""
    from importlib.metadata import entry_points

    taken = (*_BUILT_IN, *engines.NAMES, _NO_ENGINE)
    named = {_standard(each.name): each for each in entry_points(group=ENTRY_POINTS)}
    return {name: each for name, each in named.items() if name not in taken}


def _standard(name: str) -> str:
    """Spell a kit's name as the registry does, so that "Stardew Valley" becomes "stardew-valley"."""
    return re.sub("[_ ]", "-", name.lower()).replace("é", "e")


def kit_names() -> list[str]:
    return [*_BUILT_IN, *sorted(_published())]


def is_kit(which: object) -> bool:
    """Say whether `which` stands for a kit, and not for an engine. No file is run to find out."""
    if not isinstance(which, str | Path):
        return isinstance(which, Kit)
    name = _standard(str(which))
    if name.endswith(".py"):
        return bool(_DECLARES_KIT.search(files.read_limited(which)))
    return name in _BUILT_IN or (name not in (*engines.NAMES, _NO_ENGINE) and name in _published())


def kit(which: KitLike) -> Kit:
    """The kit with that name, or the `KIT` of a Python file."""
    if isinstance(which, Kit):
        return which
    name = _standard(str(which))
    if name in _BUILT_IN:
        found = import_module(f"reroll.games.{name.replace('-', '_')}")
    elif name.endswith(".py"):
        found = files.run_file(which)
    elif name in _published():
        try:
            found = _published()[name].load()
        except Exception as error:
            raise RerollError(f"The package with the kit {name} cannot be loaded: {error!r}.") from error
    else:
        near = nearest(name, kit_names())
        hint = f" Did you mean {listed(near, 'or')}?" if near else ""
        raise RerollError(f'There is no kit "{shorten(str(which))}".{hint} `reroll kits` lists them.')
    if not isinstance(declared := getattr(found, "KIT", found), Kit):
        raise RerollError(f"{which} declares no kit. Add `KIT = Kit(name, title, conditions)`, from reroll.wishes.")
    return declared
