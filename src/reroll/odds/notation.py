"""The odds of dice notation."""

import re
from collections.abc import Mapping

from reroll.audit import dice
from reroll.errors import RerollError, shorten
from reroll.odds.results import Odds, of_chances
from reroll.options import option

MAX_LENGTH = 200  # characters; real notation is far shorter
_BLANK = re.compile(r"\{(\w+)\}")  # a place for a setting, as in "{n}d6"
_FORMS = "d20+5, 4d6kh3, 2d20kl1, 4d6dl1, 3d6!, 2d6ro1, 4dF or d20 advantage"


def looks_like_dice(text: str) -> bool:
    """Whether the text was meant as notation, even if it cannot be read. A file's name, with its suffix, is not."""
    return bool(dice.NOTATION.search(_BLANK.sub("2", text))) and not re.search(r"\.[a-z]+$", text, re.IGNORECASE)


def odds_of_dice(text: str, settings: Mapping[str, object]) -> Odds:
    rolled = _read(_filled(text, settings))
    if len(rolled.totals) > dice.MAX_TOTALS:
        raise RerollError(
            f"{rolled} is past the limit of {dice.MAX_TOTALS:,} totals. Each face is as likely as any other."
        )
    chances = {total: chance for total, chance in zip(rolled.totals, rolled.chances.tolist(), strict=True) if chance}
    exploding = sum(term.number for term in rolled.terms if term.again == "!")
    # Each exploding die has an endless tail, which was cut where its chance became negligible.
    return of_chances(str(rolled), "dice", chances, exploding * dice.NEGLIGIBLE or None)


def _filled(text: str, settings: Mapping[str, object]) -> str:
    """The notation with a setting in the place of each {name}."""
    names = set(_BLANK.findall(text))
    if missing := names - settings.keys():
        raise RerollError(f"Give {{{min(missing)}}} a value, with {option('set')} or {option('vary')}.")
    if unused := settings.keys() - names:
        name = shorten(min(unused))
        raise RerollError(f'The dice have no {{{name}}}. Write it where its number goes, as in "{{{name}}}d6".')
    return _BLANK.sub(lambda found: str(settings[found[1]]), text)


def _read(text: str) -> dice.Dice:
    """Parse notation strictly.

    `dice.parse` is made for logs, so it passes over some things that would change the odds.
    """
    # Those are a space within a number, and the marks for critical rolls, `cs>` and `cf>`.
    is_unclear = len(text) > MAX_LENGTH or re.search(r"\d\s+\d|c[sf]>", text, re.IGNORECASE)
    rolled = None if is_unclear else dice.parse(text)
    compared = None if rolled or is_unclear else re.fullmatch(r"(.+?)\s*>=?\s*\d+\s*", text)
    if compared and dice.parse(compared[1]):
        raise RerollError(
            f'For the chance of reaching a total, give only "{shorten(compared[1])}" and read the column "At least". '
            "To count the dice that succeed, write a Python file with outcome(rng)."
        )
    if rolled is None:
        raise RerollError(
            f'"{shorten(text)}" is no dice notation that Reroll reads, or has over {dice.MAX_DICE} dice or '
            f"{dice.MAX_TOTALS:,} totals. Join whole numbers and dice with + and -, as in {_FORMS}. "
            "For other rules, write a Python file with outcome(rng)."
        )
    # These terms are two d20 of which the highest, or the lowest, is kept.
    if dice.advantage_in(text) and rolled.terms[0] not in (dice.Term(20, 2, 1), dice.Term(20, 2, -1)):
        raise RerollError("Advantage needs a d20 at the start. For other dice, write what is kept, as in 2d6kh1.")
    return rolled
