"""Which games and systems use which engine, beyond what the engines' titles say."""

import re
import unicodedata
from difflib import get_close_matches

from reroll.engines.base import Engine
from reroll.errors import RerollError, shorten

MAX_COMPARED_CHARACTERS = 40  # of a query that found nothing; no listed word is longer, and difflib is quadratic
MIN_SIMILARITY = 0.75  # difflib's ratio for a suggestion, which allows about one wrong letter in four

# By engine's name. Users see each text, and `used_by` searches all of its words.
# A game may have further generators, and may change them between versions. `crack` shows whether one fits.
GAMES = {
    "gm8": ("Spelunky Classic", "I Wanna Be the Guy fangames"),
    "gms1": ("Undertale",),
    "gamemaker": ("Deltarune",),
    "dotnet": ("Stardew Valley", "Celeste", "C#"),
    "java": ("Minecraft", "Pixel Dungeon"),
    "luajit": ("Balatro",),
    "libgdx": ("Slay the Spire",),
    "v8": ("JavaScript", "Electron", "RPG Maker MV and MZ"),
    "chrome": ("JavaScript",),
    "firefox": ("JavaScript",),
    "safari": ("JavaScript",),
    "safari-old": ("JavaScript",),
    "python": ("Ren'Py", "Pygame"),
    "msvc": ("FreeCell", "Visual C++ on Windows"),
    "pokemon-gen3": ("Pokémon Ruby, Sapphire, Emerald, FireRed and LeafGreen",),
    "sm64": ("SM64, on the Nintendo 64",),
    "melee": ("SSBM, on the GameCube", "Pokémon Colosseum and XD, which have its step"),
    "gamecube": ("Super Mario Sunshine", "Pikmin 2", "Xenoblade Chronicles"),
    "fire-emblem": ("The Blazing Blade (FE7)", "The Sacred Stones (FE8)"),
    "fire-emblem6": ("The Binding Blade (FE6)",),
    "sead": ("Animal Crossing: New Horizons", "Zelda: Breath of the Wild", "Super Mario Odyssey", "Splatoon"),
    "go": ("Golang",),
    "delphi": ("Pascal",),
    "vba": ("Excel macros", "VB6"),
}


def used_by(wanted: str, engines: list[type[Engine]]) -> list[type[Engine]]:
    """Return the engines that match a query such as "stard val", or raise an error if none does.

    An engine matches if each word of the query begins some word of its name, its title or its games.
    """
    words = {each: _words(" ".join([each.name, each.title, *GAMES.get(each.name, ())])) for each in engines}

    def has_word_starting(engine: type[Engine], start: str) -> bool:
        return any(word.startswith(start) for word in words[engine])

    found = [each for each in engines if all(has_word_starting(each, start) for start in _words(wanted))]
    if not found:
        known = sorted({each.name for each in engines}.union(*words.values()))
        matches = get_close_matches(wanted.lower()[:MAX_COMPARED_CHARACTERS], known, n=1, cutoff=MIN_SIMILARITY)
        suggestion = f" Did you mean {matches[0]}?" if matches else ""
        raise RerollError(
            f'No engine is listed for "{shorten(wanted)}".{suggestion} Look for what the game was made with, '
            "such as Unity, or give its rolls to `reroll crack`, which tries every engine."
        )
    return found


def _words(text: str) -> list[str]:
    """Return the words in lower case and without accents, so that "pokemon" finds Pokémon."""
    letters = (each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each))
    return re.findall(r"[\w#+]+", "".join(letters).replace("'", ""))
