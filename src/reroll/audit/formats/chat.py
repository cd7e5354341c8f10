"""The format `chat`: rolls in the text of messages, as Foundry, Roll20, dice bots and games print them.

`throws` reads each line alone, and `speakers` says whose it is. The steps here then look at the whole log, so that how
a roll is read never depends on its own result. `_of_lines` runs them in this order:

1. `_heard` parses each line and finds its player.
2. `_read_alike` parses some lines again, so that equal dice are all read by their faces or all by their totals.
3. `_without_announcements` drops lines such as "Ann rolls the dice".
4. `_with_advantage` gives a kept d20 the distribution of the better or worse of two.
5. `_of_one_sort` keeps the rolls with named dice or those without, since a `RollLog` cannot mix them.
6. `_joins_dice` decides whether the 1 of "4 + 1" is a die or a modifier.

A line's `place` is its number in the file or, in an export, the number of its message, which several lines may share. A
new bot's way to write a roll belongs in `throws`, and its markup or line breaks in `_lines`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from reroll.audit.dice import NOTATION, WITH_ADVANTAGE
from reroll.audit.faces import USUAL_SIDES
from reroll.audit.formats import dropped, runs, shots
from reroll.audit.formats.log import UNKNOWN_RULES, UNREADABLE, Reason, Risk, RollLog
from reroll.audit.formats.sheets import MOST_FACES, cell_of
from reroll.audit.formats.source import Source
from reroll.audit.formats.speakers import MAX_HEADER, Speakers, name_in
from reroll.audit.formats.throws import WITHOUT_RESULT, Message, Throw, message_in, terms_with_a_list
from reroll.tables import NUMBER, named_column
from reroll.typography import normalized

SAMPLED_TEXT, SAMPLED_LINES = 500_000, 2000  # the characters and lines that are looked at to tell a chat
MIN_ROLLS = 10  # this many lines with a roll make a chat, since they are too many to be titles or remarks
SOME_ROLLS = 0.2  # fewer make a chat too, if they are this share of the lines that end in a number
NEARLY_ALL = 0.9  # this share of the rolls is far more than that of any result which a game would put into words
MAX_JOINED_SIDES = 20  # beside a percentile roll, a second number is its target

_MENTION = Message([], WITHOUT_RESULT)
_TALK = Reason("lines that have a number or speak of rolling, and give no roll", Risk.TALK)
_NAMES_WITH_NUMBERS = Reason("lines that have only a name and a number, which may be a roll", Risk.UNREAD)

_MARKUP = re.compile(r"\*\*|~~|__|`|</?(?:font|span|div|br|[bip])\b[^<>\n]{0,200}>")  # of Markdown and HTML
# "Bob: 17", or "I have 17".
_ENDS_IN_A_NUMBER = re.compile(r"(?P<before>[^\W\d]\W*?)(?P<sign>[:=>] *| )(?P<number>\d{1,3})\W*$")
_STRUCK_RESULT = re.compile(r"(?<=[:=a-z] )~~(\d+)~~ *$", re.M)  # "d20: ~~4~~" is a die that was dropped
# The words of a person who talks. A game or a bot reports impersonally.
_PERSONAL = re.compile(r"\b(?:I|me|my|we|our|that|this|who|what)\b|\w\?", re.I)
_LEADING_TIME = re.compile(
    r"""
    \[? (?: \d{1,4} [-/.] \d\d? [-/.] \d{1,4} [ T,]{1,2} )?  # any date
    \d\d? : \d\d (?::\d\d)? \b
    """,
    re.VERBOSE,
)
_ZEROS = str.maketrans("123456789", "0" * 9)
_BROKEN_ROLL = re.compile(
    r"""
      \b(?P<roll20>rolling)[ ] [^\n=]{1,200} \n [-+*()\d\s]{1,600} =\s*-?\d+  # Roll20 gives each part a line
    | (?<=\n) [ *_]{0,4} (?:Total|Result) [ *_:`]+ -?\d+ [ *`]*$              # some bots give the total one
    """,
    re.MULTILINE | re.VERBOSE,
)
_JOINS_LINE_ABOVE = "\0"  # a temporary mark inside `_lines`. No text file has this character


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """The numbered lines without their markup. A roll that is spread over several is joined on its first."""

    def joined(match: re.Match[str]) -> str:
        if match["roll20"]:
            return match[0].replace("\n", " ") + "\n" * match[0].count("\n")
        return _JOINS_LINE_ABOVE + match[0]

    text = _BROKEN_ROLL.sub(joined, re.sub(r"\r\n?", "\n", normalized(text)))
    text = _STRUCK_RESULT.sub(r"\1 (dropped)", text.replace("\N{MINUS SIGN}", "-"))
    text = _MARKUP.sub("", re.sub(rf"\n{_JOINS_LINE_ABOVE}(.*)", r" \1\n", text))
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def fits(source: Source) -> bool:
    """Whether enough lines tell of rolls. Runs, shots and tallies may do so too, and are left to their own formats."""
    if source.sheet.is_described:
        return source.sheet.messages is not None and not shots.fits(source)
    if runs.fits(source) or shots.fits(source) or (source.listing and source.listing.is_told):
        return False
    lines = [line.strip() for _, line in islice(_lines(source.text[:SAMPLED_TEXT]), SAMPLED_LINES)]
    messages = [message_in(line) for line in lines if any(map(str.isalpha, line)) and not line.isalpha()]
    # A log of plain results with a title such as "I rolled 2d6: 7 was commonest" must not pass for a chat. So a few
    # rolls in words count only if they are a good share of the lines that end in a number.
    with_rolls = sum(bool(message.throws) for message in messages)
    unread = sum(message.left_out in (UNKNOWN_RULES, UNREADABLE) for message in messages)
    with_numbers = sum(bool(NUMBER.fullmatch(re.split(r"[\s,;]", line)[-1])) for line in lines)
    return with_rolls + unread >= MIN_ROLLS or with_rolls >= max(SOME_ROLLS * with_numbers, 1)


class _Said(NamedTuple):
    """A line of a chat that has a roll, or looks as if it had."""

    place: int
    player: str
    text: str
    message: Message


class _Numbered(NamedTuple):
    """A line without a roll that ends in a number."""

    place: int
    text: str
    number: int


def read(source: Source) -> RollLog:
    sheet, column = source.sheet, source.layout.column
    if not sheet.is_described or (sheet.messages is None and not column):
        return _of_lines(RollLog(source.label), ((line, "", message) for line, message in _lines(source.text)))
    index = named_column(sheet.table, column) if column else sheet.messages
    rows = ((row.line, cell_of(row, sheet.player), cell_of(row, index)) for row in sheet.table.rows())
    return of_rows(source.log_of_table(), rows)


def of_rows(log: RollLog, rows: Iterable[tuple[int, str, str]]) -> RollLog:
    """Read messages into the log. Each row has its place, its author and its text, which may have several lines."""
    return _of_lines(log, ((at, who, line) for at, who, text in rows for _, line in _lines(text)))


def _of_lines(log: RollLog, lines: Iterable[tuple[int, str, str]]) -> RollLog:
    """Read lines into the log. Each has its place, its author ("" if only its text can tell) and its text."""
    numbered: dict[str, list[_Numbered]] = defaultdict(list)
    said = list(_heard(lines, numbered))
    _read_alike(said)
    said = _without_announcements(said)
    with_rolls = [each.text for each in said if each.message.throws][:SAMPLED_LINES]
    # A personal remark about a roll is only talk, unless people tell most of the log's rolls in that way.
    rolls_are_told = 2 * sum(bool(_PERSONAL.search(text)) for text in with_rolls) > len(with_rolls)
    for place, _, text, message in said:
        if message.left_out:
            is_talk = not message.throws and not rolls_are_told and _PERSONAL.search(text)
            log.leave_out(_TALK if is_talk else message.left_out, place, text)
    throws = _of_one_sort(log, _with_advantage(log, said))
    if not throws:
        return log.require_rolls('Write each as "Ann: 1d20+5 = 17".')
    are_dice = _joins_dice([throw for _, throw in throws])
    # Under a rule that adds dice, such as exploding, a die's place in its line depends on the results.
    adding_rules = {rule for _, throw in throws if throw.has_more_dice for rule in throw.rules}
    for each, throw in throws:
        faces = [*throw.results, *throw.joined] if are_dice else throw.results
        log.add(each.place, list(map(str, faces)), throw.dice, each.player)
        if throw.rules & adding_rules:
            log.unordered.add(each.place)
    _account_for_numbers(log, numbered, highest=max(max(throw.results) for _, throw in throws))
    return log


def _account_for_numbers(log: RollLog, numbered: dict[str, list[_Numbered]], highest: int) -> None:
    """Lines such as "Bob: 17" may be rolls, if Bob's numbers reach about as high as the log's rolls do."""
    for name, found in numbered.items():
        could_be_rolls = name and MOST_FACES * highest <= max(each.number for each in found) <= highest
        for place, text, _ in found:
            log.leave_out(_NAMES_WITH_NUMBERS if could_be_rolls else _TALK, place, text)


def _joins_dice(throws: list[Throw]) -> bool:
    """In "4 + 1 = 5" the 1 is a die if such numbers show most faces of the die that gives the first ones.

    Second dice of a d6 soon show 5 or 6 different numbers. A modifier has only a few, such as +1 and +3, or may be 0.
    """
    firsts = {face for each in throws for face in each.results}
    joined = {face for each in throws for face in each.joined}
    sides = min((sides for sides in USUAL_SIDES if sides >= max(firsts | joined)), default=0)
    return 0 < sides <= MAX_JOINED_SIDES and len(joined) > MOST_FACES * sides and 0 not in joined


def _at_time_zero(text: str) -> str:
    """The line with zeros in its leading time. Lines that differ only there then share one cached parse."""
    time = _LEADING_TIME.match(text)
    return time[0].translate(_ZEROS) + text[time.end() :] if time else text


def _heard(lines: Iterable[tuple[int, str, str]], numbered: dict[str, list[_Numbered]]) -> Iterator[_Said]:
    """Yield each line that has a roll or seems to, with its player.

    The other lines that end in a number are added to `numbered`: under the name if they are like "Bob: 17", or else
    under "".
    """
    speakers, last_place = Speakers(), 0
    for place, author, text in lines:
        if author and place != last_place:
            speakers.begin(author)
        last_place = place
        timeless = _at_time_zero(text)
        message = message_in(timeless)
        if message.throws:
            yield _Said(place, speakers.of_roll(timeless, message.throws[0].start), text, message)
            continue
        speakers.hear(text)
        if message.left_out:
            yield _Said(place, "", text, message)
        elif not NOTATION.search(text[-MAX_HEADER:]) and (end := _ENDS_IN_A_NUMBER.search(text[-MAX_HEADER:])):
            is_named = end["sign"] != " " and not speakers.are_headed  # under a heading it is a field, as "DC: 15" is
            name = name_in(end.string[: end.end("before")]) if is_named else ""
            numbered[name].append(_Numbered(place, text, int(end["number"])))


def _without_announcements(said: list[_Said]) -> list[_Said]:
    """Drop lines such as "Ann rolls the dice", if nearly every roll follows one. Then they hide no result."""
    announcing = {
        at for at, (each, then) in enumerate(pairwise(said)) if each.message == _MENTION and then.message.throws
    }
    if len(announcing) < NEARLY_ALL * sum(bool(each.message.throws) for each in said):
        return said
    return [each for at, each in enumerate(said) if at not in announcing]


def _read_alike(said: list[_Said]) -> None:
    """Read some lines again, in place, so that all rolls of the same dice are read in one way.

    Take a rule that rerolls each 1. If any line shows the replaced face, as "(1 -> 4, 5)" does, the bot shows every die
    that it rolled, and all its faces are fair rolls. If no line does, "(4, 5)" may hide a 1, so the faces would look
    short of ones. Those lines are parsed again without their faces.
    """
    throws = [throw for each in said for throw in each.message.throws if throw.rules]
    all_rules = {rule for throw in throws for rule in throw.rules}
    open_rules = {rule for throw in throws if throw.has_more_dice or throw.has_changes for rule in throw.rules}
    hiding = all_rules - open_rules
    for at, each in enumerate(said):
        if hiding and any(throw.rules & hiding for throw in each.message.throws):
            said[at] = each._replace(message=message_in(each.text, frozenset(hiding)))
    # If some lines of a term, such as "2d6", are read by their faces, one with unreadable faces is left out.
    # Such lines may be just those in which a die exploded, so their totals would be no fair sample.
    by_faces = {throw.term for each in said for throw in each.message.throws if throw.term}
    for at, each in enumerate(said):
        own = each.message.throws
        if by_faces and not any(throw.term for throw in own):
            is_one_die = own and all(throw.dice and throw.dice.is_one_die for throw in own)  # its total is its face
            if terms_with_a_list(each.text) & by_faces and not is_one_die:
                said[at] = each._replace(message=Message([], UNREADABLE))


def _with_advantage(log: RollLog, said: list[_Said]) -> list[tuple[_Said, Throw]]:
    """Every throw that can be judged, with its line. A d20 that shows only the kept die becomes the better of two."""
    throws = [(each, throw) for each in said for throw in each.message.throws]
    rolls = []
    for each, throw in throws:
        mark = dropped.mark_in(each.text) if _may_be_one_of_two(throw) else dropped.UNMARKED
        is_total = bool(throw.dice) and not throw.term and len(each.message.throws) == 1
        rolls.append(dropped.Marked(each.place, each.text, each.player, mark, is_total))
    found = []
    for at, advantage in dropped.advantages(rolls, log):
        each, throw = throws[at]
        if advantage and throw.dice:
            throw = throw._replace(dice=throw.dice.with_advantage(advantage))
        found.append((each, throw))
    return found


def _may_be_one_of_two(throw: Throw) -> bool:
    """Whether the throw is a single result that a word such as "advantage" could describe."""
    return len(throw.results) == 1 and not throw.rules and (throw.dice is None or throw.dice.terms[0] in WITH_ADVANTAGE)


def _of_one_sort(log: RollLog, throws: list[tuple[_Said, Throw]]) -> list[tuple[_Said, Throw]]:
    """Keep the rolls that name their dice, or those that do not, whichever are more. Account for the others."""
    named = [(each, throw) for each, throw in throws if throw.dice]
    bare = [(each, throw) for each, throw in throws if not throw.dice]
    fewer, more = sorted((bare, named), key=lambda pairs: sum(len(throw.results) for _, throw in pairs))
    judged = {each.player for each, _ in more}
    what = "rolls that do not name their dice" if fewer is bare else "rolls that name their dice, as most do not"
    for each, _ in fewer:
        is_talk = fewer is bare and each.player in judged  # players tell each other what the bot gave them
        reason = Reason(f"remarks on {what}", Risk.UNKNOWN) if is_talk else Reason(what, Risk.UNREAD)
        log.leave_out(reason, each.place, each.text)
    return more
