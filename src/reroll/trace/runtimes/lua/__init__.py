"""Lua 5.1 to 5.4 and LuaJIT, where `LUA_INIT` starts the tracer, and LÖVE, where a stand-in for `conf.lua` does."""

import os
import re
import shutil
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from reroll.errors import RerollError
from reroll.trace.isolation.folders import copy_saves
from reroll.trace.runtimes import scripts
from reroll.trace.runtimes.base import Launch, Runtime, Settings, Source, program_name
from reroll.trace.runtimes.frames import line_that_goes_by_frames

_HERE = Path(__file__).parent
_INITS = ("LUA_INIT", "LUA_INIT_5_2", "LUA_INIT_5_3", "LUA_INIT_5_4")
_OWN_GENERATOR = "If it has a generator of its own, name that function with --generator."
_PAIRS = Source(
    "pairs",
    "order",
    "The order in which pairs or next goes through a table decides the game, and Lua does not fix that order.",
    "Sort the keys, or keep the items in a list and use ipairs.",
)
_ENTROPY = Source("entropy", "unseeded", "A generator without a fixed seed decides the game.", "Seed it first.")
_FRAMES = Source(
    "frames",
    "frame-rate",
    "The frame rate decides the game.",
    "Advance the game in steps of a fixed length, and give what is drawn once a frame a generator of its own.",
    may_be_printed=True,
    is_frame_rate=True,
)


class Lua(Runtime):
    sources: ClassVar[tuple[Source, ...]] = (_PAIRS, _ENTROPY, scripts.CLOCK)
    unhooked = f"The command must start Lua without its option -E, and the program call math.random. {_OWN_GENERATOR}"

    @staticmethod
    def recognises(command: Sequence[str]) -> bool:
        return bool(re.fullmatch(r"lua-?[\d.]*|luajit(-?\d.*)?", program_name(command)))

    def launch(self, settings: Settings) -> Launch:
        environment = {"REROLL_ROOT": scripts.root(self.command), **_variables_for_copies()}
        for name in _INITS:
            # The tracer takes the place of the user's own setting, and then runs that. A child inherits both.
            environment |= {name: f"@{_HERE / 'tracer.lua'}", f"REROLL_{name}": os.environ.get(name, "")}
        return Launch(self.command, environment)

    def finish(self, settings: Settings) -> None:
        scripts.check_generators(settings, "a name such as rand, rng.next or RNG:next")


class Love(Lua):
    """LÖVE runs a stand-in for the game's folder: links to its files, and love.lua in the place of its `conf.lua`."""

    sources = (*Lua.sources, _FRAMES)
    unhooked = f"The game must call love.math.random or math.random in its main thread. {_OWN_GENERATOR}"

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        super().__init__(command, folder)
        self._pinned: Path | None = None  # the first pinned run's trace
        # The game is the first argument that is no option. The index is 0 if there is none.
        self._game_index = next((at for at, each in enumerate(command) if at and not each.startswith("-")), 0)
        self._game = Path(os.path.abspath(command[self._game_index]))
        # It has the game's name, since LÖVE names the folder of saved games after that.
        self._stand_in = folder / "game" / self._game.name
        self._stand_in.mkdir(parents=True)
        if self._game_index and self._game.is_dir():
            for entry in self._game.iterdir():
                _mirror(entry, self._stand_in / entry.name)
        elif self._game_index and zipfile.is_zipfile(self._game):
            _unpack(self._game, self._stand_in)
        if not (self._stand_in / "main.lua").exists():
            raise RerollError("Give LÖVE a folder or a .love file that holds main.lua, as in: -- love mygame")
        conf = self._stand_in / "conf.lua"
        (folder / "conf.lua").write_bytes(conf.read_bytes() if conf.exists() else b"")
        conf.unlink(missing_ok=True)  # writing through the link would change the game
        shutil.copyfile(_HERE / "love.lua", conf)

    @staticmethod
    def recognises(command: Sequence[str]) -> bool:
        return bool(re.fullmatch(r"love(c|2d)?(-?\d.*)?", program_name(command)))

    def launch(self, settings: Settings) -> Launch:
        environment = {
            "REROLL_TRACER": str(_HERE / "tracer.lua"),
            "REROLL_CONF": str(self.folder / "conf.lua"),
            "REROLL_GAME": str(self._game),
            "REROLL_ROOT": os.path.join(self._game, ""),
            **_variables_for_copies(),
        }
        if settings.copies:
            environment |= copy_saves(["love" if sys.platform == "linux" else "LOVE"], settings.copies)
        if settings.variants is not None:
            # Otherwise a stopped run would go through love.quit, and each would report another moment of the game.
            environment["SDL_NO_SIGNAL_HANDLERS"] = "1"
        return Launch(
            [*self.command[: self._game_index], str(self._stand_in), *self.command[self._game_index + 1 :]], environment
        )

    def finish(self, settings: Settings) -> None:
        """After a run that frees only the frame rate, report the line that depends on it as that source's only site."""
        super().finish(settings)
        freed = {name: variant for name, variant in (settings.variants or {}).items() if variant}
        if not freed:
            self._pinned = self._pinned or settings.trace
        elif list(freed) == ["frames"] and self._pinned and settings.trace.exists() and settings.uses.exists():
            is_slower = freed["frames"] % 2 == 1  # as love.lua chooses its rates
            slower, faster = (settings.trace, self._pinned) if is_slower else (self._pinned, settings.trace)
            if line := line_that_goes_by_frames(slower, faster):
                others = [use for use in settings.uses.read_bytes().splitlines() if not use.startswith(b"frames\t")]
                settings.uses.write_bytes(b"\n".join([*others, f"frames\t{line}".encode(), b""]))


def _variables_for_copies() -> dict[str, str]:
    return {"REROLL_LUA_COPIES": str(_HERE / "copies.lua"), "REROLL_HERE": os.getcwd()}


def _mirror(entry: Path, target: Path) -> None:
    """Link to a file or a folder, or copy it where that is not allowed."""
    try:
        target.symlink_to(entry, entry.is_dir())
    except OSError:  # Windows lets few users make links
        if entry.is_dir():
            shutil.copytree(entry, target)
        else:
            shutil.copyfile(entry, target)


def _unpack(game: Path, target: Path) -> None:
    try:
        with zipfile.ZipFile(game) as archive:
            archive.extractall(target)
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise RerollError(f"Cannot unpack {game.name}: {error}. Give the game's folder instead.") from None
