"""The user's own engines, kits and filters. They are named as the workbench starts, and the page knows only their
names.
"""

import inspect
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from reroll import files
from reroll.engines import Engine, engine_class
from reroll.errors import RerollError, shorten
from reroll.search.request import settable
from reroll.wishes import Kit
from reroll.wishes.listing import ListedParameter, listed_parameter

# The functions that a file may define, and the tabs that can use each.
_ROLES = {"keep": ("search", "odds"), "score": ("search", "odds"), "outcome": ("odds",)}


class Offer(NamedTuple):
    """What one of the user's files holds, as the page is told."""

    version: str  # changes whenever the file or its helpers do
    uses: list[str]  # any of "engine", "kit", "search" and "odds"
    functions: Sequence[str] = ()  # which of _ROLES it defines
    parameters: Sequence[ListedParameter] = ()  # the keyword parameters of its functions
    over: str = "seeds"  # what its filter looks through: "seeds", "text" or "grid"
    error: str | None = None


class OwnFiles:
    def __init__(self, paths: Sequence[str]) -> None:
        names = [Path(path).name for path in paths]
        # A file is known by its name alone, unless another file has the same name.
        self._paths = {name if names.count(name) == 1 else path: path for name, path in zip(names, paths, strict=True)}
        self._offers: dict[str, Offer] = {}
        self._scripts: dict[str, files.Script] = {}
        self._lock = threading.Lock()
        for path in paths:
            if not path.lower().endswith(".py"):
                raise RerollError(f"{path} is not a Python file. Drop rolls, logs and traces on the page instead.")
        for offer in self.offers().values():
            if offer.error:
                raise RerollError(offer.error)

    def offers(self) -> dict[str, Offer]:
        """Return what each file holds now. A file is run again if it, its helpers or their data have changed."""
        with self._lock:
            for name, path in self._paths.items():
                if name not in self._scripts or self._scripts[name].has_changed():
                    self._scripts[name] = files.Script(path)
                    self._offers = self._offers | {name: _offer(self._scripts[name], self._offers.get(name))}
            return self._offers

    def versions(self, names: Iterable[str]) -> dict[str, str]:
        """Return the present version of each of these names that is one of the user's files."""
        offers = self.offers()
        return {name: offers[name].version for name in names if name in offers}

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def path(self, name: str, use: str) -> str:
        """Return a listed file's path. Refuse if the file is broken, or is not fit for this use."""
        offer = self.offers().get(name)
        if offer and offer.error:
            raise RerollError(offer.error)
        if not offer or use not in offer.uses:
            raise RerollError(f'"{shorten(name)}" is not one of the listed files. Name yours as `reroll ui` starts.')
        return self._paths[name]

    def engine(self, name: str) -> type[Engine]:
        return engine_class(self.path(name, "engine"))


def _offer(script: files.Script, earlier: Offer | None) -> Offer:
    """Run a file, and see what it defines. `earlier` is what it held before it changed."""
    try:
        module = script.run()
    except RerollError as error:  # it keeps its place in the menus while it is being edited
        return Offer(script.version(), earlier.uses if earlier else [], error=str(error))
    version, path = script.version(), script.path
    functions = [name for name in _ROLES if callable(getattr(module, name, None))]
    uses = sorted({use for name in functions for use in _ROLES[name]})
    classes = [value for value in vars(module).values() if isinstance(value, type) and issubclass(value, Engine)]
    if any(each.__module__ == module.__name__ for each in classes):
        uses.append("engine")
    if isinstance(getattr(module, "KIT", None), Kit):
        uses.append("kit")
    if not uses:
        return Offer(version, [], error=f"{path} has no engine or `KIT`, and no function `keep`, `score` or `outcome`.")
    takers = [each for name in (*functions, "describe") if callable(each := getattr(module, name, None))]
    parameters = {each.name: listed_parameter(each, {}) for function in takers for each in settable(function)}
    return Offer(version, uses, functions, list(parameters.values()), _over(takers[0]) if takers else "seeds")


def _over(function: Callable[..., object]) -> str:
    """Tell from a filter's parameters what it looks through."""
    parameters = inspect.signature(function).parameters
    if {"x", "z"} <= parameters.keys():
        return "grid"
    return "text" if "seed" in parameters and parameters["seed"].annotation in (str, "str") else "seeds"
