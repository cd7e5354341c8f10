"""The rolls in one message of a chat, such as "Ann rolled 7" or what a dice bot prints."""

import re
from typing import NamedTuple

from reroll.audit.dice import NOTATION, Dice, advantage_in, die, parse

MAX_MESSAGE = 2000  # characters that are read of each

_NUMBERS = r"-?\d{1,10}(?:!?(?:[,;]\s*|\s+|\s*\+\s*)-?\d{1,10}){0,200}!?"
_DICE = r"(?<![\w.])(?P<count>\d{0,3})d(?P<sides>\d{1,10}|%)(?P<rules>(?:[a-z!<>=]{1,4}\d{0,4}){0,3})"
_FACES_LISTED = re.compile(rf"{_DICE}\s*:\s*(?P<faces>{_NUMBERS})\s*(?=$|->|=|\u2192)", re.I)
_WITH_FACES = (
    re.compile(rf"{_DICE} ?[(\[]\s*(?P<faces>{_NUMBERS})\s*[)\]]", re.I),  # Avrae
    re.compile(rf"\[(?P<faces>{_NUMBERS})\] ?{_DICE}", re.I),  # Rollem
    re.compile(rf"{_DICE}(?:(?!d\d).){{0,40}}?\bRolls?: ?\[(?P<faces>{_NUMBERS})\](?![ ,+]*\[)", re.I),  # Dice Maiden
    _FACES_LISTED,
)
_RULE_APART = re.compile(r" [a-z]{1,3}\d{1,3}\b")  # as in "4d6 k3"
_NAMED_TOTAL = re.compile(r"\b(?:total|result)\b\W{0,4}?(-?\d{1,10})\b(?!d)", re.I)
_LAST_TOTAL = re.compile(r"(?:=|->|\u2192|:)\s*\[?(-?\d{1,10})\]?(?![\d.]*\s*[-+*/d]\s*\d|[^=]*=\s*-?\d)")
_ONLY_TOTAL = re.compile(
    r"^[\s,;|\"\])]*(?:(?:and )?(?:gets?|got|for|rolled|rolls)\s+(?:an? )?)?[(\[]?(-?\d{1,10})[)\]]?"
    r"(?:[\s,;|\".!]*$|\s*[(\[])",
    re.I,
)
_TOTAL_BEFORE = re.compile(r"(?<![\d:.])(-?\d{1,10})\s*(?:\(|(?:on|with|using)(?: an?| the)? )$", re.I)
_ROLLED = re.compile(
    r"(?<![!/.])\b(?:rolled|rolls?|threw|throws?):? (?:an? )?"
    r"(?P<rolls>\d{1,10}(?:(?:,? and |, ?| & )(?:an? )?\d{1,10}){0,50})(?![\w:%]|\.\d| (?:times|dice))"
    r"(?: ?\+ ?(?P<added>\d{1,10}) ?= ?\d)?",
    re.I,
)
_IN_A_RANGE = re.compile(r"(?<![\w:.])(\d{1,10})[^(\d]{0,12}\((\d{1,10})-(\d{1,10})\)")  # World of Warcraft
_PICTURED = re.compile(r"\bdice_([1-6])\b")  # Colonist
_PAIR = re.compile(r"(?<=[^\W\d]): ([1-6])-([1-6])\s*$")  # backgammon
_ON_THE_DIE = re.compile(r"\b(\d{1,3}) on the die\b", re.I)
_FIRST_TERM = re.compile(r"\((\d{1,3}D\d{1,4})(?:[-+*<>=][^()]{0,40})?\) [\uff1e\u2192] (\d{1,9})")  # BCDice


class Throw(NamedTuple):
    results: list[int]  # each is one roll of the dice
    dice: Dice | None  # None if the text does not say
    start: int  # in the text
    added: int = 0  # as in "4 + 1 = 5", where it may be a second die or a modifier


def throws_in(text: str) -> list[Throw] | None:
    """It is None if there are dice whose result or rules cannot be read."""
    text = text[:MAX_MESSAGE]
    if (term := _FIRST_TERM.search(text)) and (dice := parse(term[1])):
        return [Throw([int(term[2])], dice, term.start())]
    if not (notations := list(NOTATION.finditer(text))):
        return _without_notation(text)
    for pattern in _WITH_FACES:
        matches = list(pattern.finditer(text))
        if matches and all(throws := list(map(_of_faces, matches))):
            return [throw for throw in throws if throw]
    written = notations[0]
    before, after = text[: written.start()], text[written.end() :]
    rule = _RULE_APART.match(after)
    dice = parse(written[0] + (rule[0] if rule else "") + advantage_in(text))
    total = _NAMED_TOTAL.search(after) or _LAST_TOTAL.search(after) or _ONLY_TOTAL.match(after)
    total = total or _TOTAL_BEFORE.search(before)
    if dice is None or total is None or any(parse(other[0]) != parse(written[0]) for other in notations[1:]):
        return None
    return [Throw([int(total[1])], dice, written.start())]


def _of_faces(match: re.Match[str]) -> Throw | None:
    """Dice that are dropped, rolled again or added by an explosion are all fair rolls of one die."""
    faces, count = list(map(int, re.findall(r"-?\d+", match["faces"]))), int(match["count"] or 1)
    sides = 100 if match["sides"] == "%" else int(match["sides"])
    is_series = match.re is _FACES_LISTED and count == 1 and "+" not in match["faces"]
    has_all = len(faces) == count or (len(faces) > count and bool(match["rules"] or is_series))
    if not has_all or sides < 2 or (count == 1 and re.search("m[ia]", match["rules"])):
        return None
    return Throw(faces, die(sides), match.start())


def _without_notation(text: str) -> list[Throw]:
    if (ranged := _IN_A_RANGE.search(text)) and int(ranged[2]) <= int(ranged[1]) <= int(ranged[3]):
        dice = parse(f"d{int(ranged[3]) - int(ranged[2]) + 1}{int(ranged[2]) - 1:+}")
        return [Throw([int(ranged[1])], dice, ranged.start())] if dice else []
    if pictured := list(_PICTURED.finditer(text)):
        return [Throw([int(each[1]) for each in pictured], die(6), pictured[0].start())]
    if pair := _PAIR.search(text):
        return [Throw([int(pair[1]), int(pair[2])], None, pair.start())]
    if natural := _ON_THE_DIE.search(text):
        return [Throw([int(natural[1])], None, text.rfind(":", 0, natural.start()) + 1)]
    return [
        Throw(list(map(int, re.findall(r"\d+", match["rolls"]))), None, match.start(), int(match["added"] or 0))
        for match in _ROLLED.finditer(text)
    ]
