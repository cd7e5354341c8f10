"""Rolls in the text of a chat, as Foundry, Roll20, dice bots and games print them."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from reroll.audit.reading.log import LeftOut, RollLog
from reroll.audit.reading.speakers import Speakers
from reroll.audit.reading.throws import Throw, throws_in
from reroll.errors import RerollError
from reroll.options import option
from reroll.tables import NUMBER
from reroll.typography import normalized

SAMPLED_LINES = 2000

_MARKUP = re.compile(r"\*\*|~~|__|`|</?(?:font|span|div|br|[bip])\b[^<>\n]{0,200}>")
_COMMAND = re.compile(r"\s*(?:[!/.]\w|\d*d\d[\w +-]*$)")
# Roll20 puts each part of a roll on a line of its own, and some bots so put the total.
_BROKEN_ROLL = re.compile(
    r"\brolling [^\n=]{1,200}\n[-+*()\d\s]{1,600}=\s*-?\d+|(?<=\n)[ *_]{0,4}(?:Total|Result)[ *_:`]+-?\d+[ *`]*$", re.M
)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    def joined(match: re.Match[str]) -> str:
        if match[0].startswith("rolling"):
            return match[0].replace("\n", " ") + "\n" * match[0].count("\n")
        return f"\0{match[0]}"

    text = _BROKEN_ROLL.sub(joined, re.sub(r"\r\n?", "\n", normalized(text)))
    text = _MARKUP.sub("", re.sub(r"\n\0(.*)", r" \1\n", text))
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
    numbers = LeftOut("lines that have a number, and no roll that Reroll can read")
    speakers, last_place, bare = Speakers(), 0, list[tuple[int, str, Throw]]()
    for place, author, message in messages:
        if author and place != last_place:
            speakers.begin(author)
        last_place, throws = place, throws_in(message)
        if throws is None and not _COMMAND.match(message):
            unread.add(f"{log.unit} {place}", message)
        elif not throws and re.search(r"\d", message.rpartition(": ")[2]):
            numbers.add(f"{log.unit} {place}", message)
        if not throws:
            speakers.hear(message)
            continue
        player = speakers.of_roll(message, throws[0].start)
        for throw in throws:
            if throw.dice:
                log.add(place, throw.results, throw.dice, player)
            else:
                bare.append((place, player, throw))
    unread.tell(note)
    if len(bare) > len(log.cells) and 10 * numbers.count > len(bare):
        numbers.tell(note)
    return _the_larger(log, _of_bare(RollLog(log.label, unit=log.unit), bare), note)


def _of_bare(log: RollLog, throws: list[tuple[int, str, Throw]]) -> RollLog:
    """Rolls that do not name their dice. In "4 + 1 = 5" the 1 is a second die, if no number is above 6."""
    are_pairs = all(throw.added and max(*throw.results, throw.added) <= 6 for *_, throw in throws)
    for place, player, throw in throws:
        log.add(place, [*throw.results, throw.added] if are_pairs else throw.results, player=player)
    return log


def _the_larger(named: RollLog, bare: RollLog, note: Callable[[str], None]) -> RollLog:
    if not named.cells and not bare.cells:
        raise RerollError(f"{named.label} has no rolls that Reroll can read. Check {option('column')}.")
    kept, other, cause = named, bare, "that do not name their dice"
    if len(named.cells) < len(bare.cells):
        kept, other, cause = bare, named, "that name their dice, since most do not"
    if other.cells:
        note(f"Left out {len(other.cells):,} rolls {cause}. The first is at {other.unit} {other.lines[0]}.")
    return kept
