"""Rolls in the text of a chat: lines such as "Ann rolled 7", and what Foundry, Roll20 and dice bots print."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from reroll.audit.dice import NOTATION, Dice, advantage_in, die, parse
from reroll.audit.reading.log import LeftOut, RollLog
from reroll.errors import RerollError
from reroll.options import option
from reroll.tables import NUMBER
from reroll.typography import normalized

MAX_MESSAGE = 2000  # characters that are read of each
SAMPLED_LINES = 2000

_NUMBERS = r"-?\d{1,10}(?:!?(?:,\s*|\s+|\s*\+\s*)-?\d{1,10}){0,200}!?"
_DICE = r"(?<![\w.])(?P<count>\d{0,3})d(?P<sides>\d{1,10}|%)(?P<rules>(?:[a-z!<>=]{1,4}\d{0,4}){0,3})"
_FACES_AFTER = re.compile(rf"{_DICE} ?[(\[]\s*(?P<faces>{_NUMBERS})\s*[)\]]", re.I)  # Avrae
_FACES_BEFORE = re.compile(rf"\[(?P<faces>{_NUMBERS})\] ?{_DICE}", re.I)  # Rollem
_FACES_LISTED = re.compile(rf"{_DICE}\s*:\s*(?P<faces>{_NUMBERS})\s*$", re.I)
_NAMED_TOTAL = re.compile(r"\b(?:total|result)\b\W{0,4}?(-?\d{1,10})\b(?!d)", re.I)
_LAST_TOTAL = re.compile(r"(?:=|->|\u2192|:)\s*\[?(-?\d{1,10})\]?(?![\d.]*\s*[-+*/d]\s*\d|[^=]*=\s*-?\d)")
_ONLY_TOTAL = re.compile(
    r"^[\s,;|\"\])]*(?:(?:and )?(?:gets?|got|for|rolled|rolls)\s+(?:an? )?)?[(\[]?(-?\d{1,10})[)\]]?"
    r"(?:[\s,;|\".!]*$|\s*[(\[])",
    re.I,
)
_TOTAL_BEFORE = re.compile(r"(?<![\d:.])(-?\d{1,10})\s*(?:\(|(?:on|with|using)(?: an?| the)? )$", re.I)
_ROLLED = re.compile(
    r"\b(?:rolled|rolls|threw|throws):? (?:an? )?(?P<rolls>\d{1,10}(?:(?:,? and |, ?| & )(?:an? )?\d{1,10}){0,50})"
    r"(?![\w:%]|\.\d| (?:times|dice))(?:[^(\d]{0,12}\((?P<low>\d{1,10})-(?P<high>\d{1,10})\))?",
    re.I,
)
_VERB = re.compile(r"\b(?:rolled|rolls|rolling|roll|threw|throws|request|result)\b|:game_die:|\U0001f3b2", re.I)
_STAMP = re.compile(r"\[[^\]]*\d[^\]]*\]|\b\d[\d/:.,T-]*Z?\b(?: ?[AP]M\b)?")
_HEADER = re.compile(r"\[[^\]]*\d:\d[^\]]*\] (\S.{0,60})|@(\S.{0,60}?)\s*(?::game_die:|\U0001f3b2)|([^:\d]{1,40}):")
# Roll20 puts each part of a roll on a line of its own, and some bots so put the total.
_BROKEN_ROLL = re.compile(
    r"\brolling [^\n=]{1,200}\n[-+*()\d\s]{1,600}=\s*-?\d+|(?<=\n)[ *_]{0,4}(?:Total|Result)[ *_:`]+-?\d+[ *`]*$", re.M
)


class Throw(NamedTuple):
    results: list[int]  # each is one roll of the dice
    dice: Dice | None  # None if the text does not say
    start: int  # in the text


def throws_in(text: str) -> list[Throw] | None:
    """The rolls in one message. It is None if there are dice whose result or rules cannot be read."""
    text = text[:MAX_MESSAGE]
    if not (notations := list(NOTATION.finditer(text))):
        return list(map(_without_notation, _ROLLED.finditer(text)))
    for pattern in (_FACES_AFTER, _FACES_BEFORE, _FACES_LISTED):
        matches = list(pattern.finditer(text))
        if matches and all(throws := list(map(_of_faces, matches))):
            return [throw for throw in throws if throw]
    written = notations[0]
    dice = parse(written[0] + advantage_in(text))
    before, after = text[: written.start()], text[written.end() :]
    total = _NAMED_TOTAL.search(after) or _LAST_TOTAL.search(after) or _ONLY_TOTAL.match(after)
    total = total or _TOTAL_BEFORE.search(before)
    if dice is None or total is None or any(parse(other[0]) != parse(written[0]) for other in notations[1:]):
        return None
    return [Throw([int(total[1])], dice, written.start())]


def _of_faces(match: re.Match[str]) -> Throw | None:
    """Dice that are dropped, rolled again or added by an explosion are all fair rolls of one die."""
    faces, count = list(map(int, re.findall(r"-?\d+", match["faces"]))), int(match["count"] or 1)
    sides = 100 if match["sides"] == "%" else int(match["sides"])
    is_series = match.re is _FACES_LISTED and count == 1
    has_all = len(faces) == count or (len(faces) > count and bool(match["rules"] or is_series))
    if not has_all or sides < 2 or (count == 1 and re.search("m[ia]", match["rules"])):
        return None
    return Throw(faces, die(sides), match.start())


def _without_notation(match: re.Match[str]) -> Throw:
    dice = None
    if match["low"] and (sides := int(match["high"]) - int(match["low"]) + 1) > 1:  # World of Warcraft
        dice = parse(f"d{sides}{int(match['low']) - 1:+}")
    return Throw(list(map(int, re.findall(r"\d+", match["rolls"]))), dice, match.start())


def _name_in(text: str) -> str:
    """The last name in what stands before a roll."""
    text = _VERB.split(_STAMP.sub(",", text))[0]
    names = [name for part in re.split(r"[,;:|\t]", text) if (name := part.strip(" \"'@<>()[]-\ufe0f"))]
    return names[-1][:40] if names and any(map(str.isalpha, names[-1])) else ""


def _lines(text: str) -> Iterator[tuple[int, str]]:
    def joined(match: re.Match[str]) -> str:
        if match[0].startswith("rolling"):
            return match[0].replace("\n", " ") + "\n" * match[0].count("\n")
        return f"\0{match[0]}"

    text = _BROKEN_ROLL.sub(joined, re.sub(r"\r\n?", "\n", normalized(text)))
    text = re.sub(r"\*\*|~~|__|`", "", re.sub(r"\n\0(.*)", r" \1\n", text))
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def is_chat(text: str) -> bool:
    lines = [line.strip() for _, line in islice(_lines(text[:500_000]), SAMPLED_LINES)]
    with_rolls = sum(bool(throws_in(line)) for line in lines)
    with_numbers = sum(bool(NUMBER.fullmatch(re.split(r"[\s,;]", line)[-1])) for line in lines)
    return with_rolls > 0 and (5 * with_rolls >= with_numbers or with_rolls >= 10)


def read(text: str, label: str, note: Callable[[str], None]) -> RollLog:
    return _of_messages(RollLog(label), ((line, "", message) for line, message in _lines(text)), note)


def of_rows(log: RollLog, rows: Iterable[tuple[int, str, str]], note: Callable[[str], None]) -> RollLog:
    """Each row has its place, its author and its text, which may have several lines."""
    return _of_messages(log, ((at, who, line) for at, who, text in rows for _, line in _lines(text)), note)


def _of_messages(log: RollLog, messages: Iterable[tuple[int, str, str]], note: Callable[[str], None]) -> RollLog:
    unread = LeftOut("mentions of dice that have no result, or rules that Reroll does not know")
    unnamed = RollLog(log.label, unit=log.unit)
    speaker, latest = "", (0, "")
    for place, author, message in messages:
        if author and latest != (place, author):
            speaker, latest = author, (place, author)
        throws = throws_in(message)
        if throws is None:
            unread.add(f"{log.unit} {place}", message)
        elif not throws and (header := _HEADER.fullmatch(message.strip())):
            speaker = next(filter(None, header.groups())).strip()
        elif throws:
            start = throws[0].start
            is_titled = bool(speaker) and not _VERB.search(message[: start + 8])  # "Attack: 1d20 (7)"
            player = speaker if is_titled else _name_in(message[:start]) or speaker
            for throw in throws:
                (log if throw.dice else unnamed).add(place, throw.results, throw.dice, player)
    unread.tell(note)
    if not log.cells and not unnamed.cells:
        raise RerollError(f"{log.label} has no rolls that Reroll can read. Check {option('column')}.")
    if len(log.cells) < len(unnamed.cells):
        log, unnamed = unnamed, log
        cause = "that name their dice, since most do not"
    else:
        cause = "that do not name their dice"
    if unnamed.cells:
        note(f"Left out {len(unnamed.cells):,} rolls {cause}. The first is at {log.unit} {unnamed.lines[0]}.")
    return log
