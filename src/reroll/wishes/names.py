"""Finding the name that a user means, and suggesting names when there is none."""

import difflib
import re
import unicodedata
from collections.abc import Collection

from reroll.errors import RerollError, shorten

MAX_LISTED = 30  # a message lists this many names, in about four lines
# More suggestions than this no longer narrow the choice, and text shorter than this is inside too many names.
MAX_SUGGESTED, MIN_CONTAINED = 4, 3
MIN_LIKENESS = 0.65  # difflib's ratio. A lower one suggests unrelated names, and a higher one misses slips


def pick(text: str, names: Collection[str], what: str) -> str:
    """Return the name that the text spells, whatever its case, accents and punctuation.

    If there is none, raise an error that suggests the nearest names. `what` is the kind of name, such as "deck".
    """
    if text in names:
        return text
    same = [name for name in names if _letters(name) == _letters(text)] or _same_but_for_kind(text, names, what)
    if len(same) == 1:
        return same[0]
    unknown = f'There is no {what} "{shorten(text)}".'
    if near := same or nearest(text, names) or _sharing_a_word(text, names):
        raise RerollError(f"{unknown} Did you mean {listed(near, 'or')}?")
    if not names:
        raise RerollError(f"{unknown} There are none.")
    more = f", and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else ""
    raise RerollError(f"{unknown} There are: {', '.join(list(names)[:MAX_LISTED])}{more}.")


def _same_but_for_kind(text: str, names: Collection[str], what: str) -> list[str]:
    """List the names that match once a last word that only says their kind is added or left out.

    So "Plasma deck" matches the deck "Plasma", and "Double" matches "Double Tag" if all the names end in "Tag".
    """
    endings = {word for name in names for word in _words(name)[-1:]}
    shared = endings.pop() if len(endings) == 1 and len(names) > 1 else ""
    return [name for name in names if _letters(text + shared) in (_letters(name), _letters(name + what))]


def nearest(text: str, names: Collection[str], most: int = MAX_SUGGESTED) -> list[str]:
    """List the names that contain the text, the shortest first, and then those that are spelled like it."""
    typed = _letters(shorten(text))
    by_letters = {_letters(name): name for name in names}
    containing = [letters for letters in by_letters if len(typed) >= MIN_CONTAINED and typed in letters]
    close = difflib.get_close_matches(typed, by_letters, most, cutoff=MIN_LIKENESS)
    return [by_letters[letters] for letters in dict.fromkeys(sorted(containing, key=len) + close)][:most]


def _sharing_a_word(text: str, names: Collection[str], most: int = MAX_SUGGESTED) -> list[str]:
    """List the names that share a word with the text, as swamp_hut does with "witch hut".

    A word that more than `most` names have tells nothing, and is passed over.
    """
    for word in reversed(_words(shorten(text))):  # the last is usually the noun
        sharing = [name for name in names if word in _words(name)]
        if 0 < len(sharing) <= most:
            return sharing
    return []


def _words(text: str) -> list[str]:
    return [word for part in re.split(r"[\s_:-]+", text) if (word := _letters(part))]


def listed(words: Collection[str], conjunction: str) -> str:
    """Join words as a sentence does: "a, b or c"."""
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def _letters(text: str) -> str:
    """Reduce text to its letters and digits in lower case. A version keeps its full stops, since 1.21.1
    is not 1.2.11.
    """
    kept = "." if text[:1].isdigit() else ""
    return "".join(each for each in unicodedata.normalize("NFKD", text).casefold() if each.isalnum() or each in kept)
