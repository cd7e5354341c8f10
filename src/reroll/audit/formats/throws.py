"""The rolls in one message of a chat, such as "Ann rolled 7" or what a dice bot prints.

`message_in` prefers the faces, as in "2d6 (3, 4)". Failing that it takes each formula's total, which `totals` finds. A
message without dice notation is left to the patterns of `_bare_throws`. To add a bot that lists its faces, add a
pattern to `_WITH_FACES`. If it needs no brackets, add it also to those that `message_in` tries on a line without any.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from reroll.audit.dice import MAX_SIDES, NOTATION, Dice, advantage_in, die, parse, parse_dice_or_sides
from reroll.audit.formats import totals
from reroll.audit.formats.log import UNKNOWN_RULES, UNREADABLE, Reason, Risk
from reroll.tables.notations import BEFORE_THE_RESULT, ROLLED

MAX_MESSAGE = 2000  # characters that are read of each, which is Discord's own limit

WITHOUT_RESULT = Reason("mentions of dice or rolls that have no result", Risk.UNKNOWN)

# A face may have signs of what became of it, as in "6!" or "3d". In Avrae's "1 -> 2" the 1 was rolled.
_SIGNS = r"[^\w\s,;+|&()\[\]=>\u2192-]{0,4}+"
_FACE = rf"{_SIGNS}_?-?\d{{1,10}}+[a-z_]?{_SIGNS}"
_CHANGE = r" ?(?:->|\u2192) ?\d{1,10}+!?"
_BETWEEN = r"(?:\s*[,;+|&]\s*(?:and )?| and |\] ?\[|\s+)"
_FACES = rf"{_FACE}(?:{_BETWEEN}{_FACE})*"  # "3, 4 and 6!"
_CHANGED_FACES = rf"{_FACE}(?:{_CHANGE})*(?:{_BETWEEN}{_FACE}(?:{_CHANGE})*)*"  # "1 -> 2, 5"
_RULES = r"(?:[a-z!<>=]{1,4}+\d{0,4}+){0,8}"  # "kh3", "mi2" or "!>5"
_DICE = rf"(?<![\w.])(?P<term>(?P<count>\d{{0,3}})d(?P<sides>\d{{1,10}}+|%)(?P<rules>{_RULES}))"  # "4d6kh3"

_NUMBER = re.compile(r"-?\d+")
_CHANGED = re.compile(_CHANGE)
_TOTAL = re.compile(r"\s*(?:=|->|\u2192)\s*(-?\d{1,10})")  # " = 17"
_TERM = re.compile(_DICE, re.I)
_WITH_A_LIST = re.compile(rf"{_DICE}\s*[:=]?\s*(?:\(|\[[^\]]*[\d,])", re.I)  # "2d6 (" or "2d6: [3,", but no "[fire]"
_WITHOUT_CHANCE = re.compile(r"\b(?:0d\d+|\d*d1) \([^()]*\)")  # "0d6 ()" and "2d1 (1, 1)" are no rolls
_TIME = re.compile(r"(?<![\w:])\d{1,2}:\d\d(?::\d\d)?\b")

# The ways in which bots list the faces. Each has the groups of `_DICE`, and "faces". They are tried in this order.
_AVRAE = re.compile(rf"{_DICE} ?[(\[]\s*(?P<faces>{_CHANGED_FACES})\s*[)\]]", re.I)  # "2d6 (3, 4)"
_ROLLEM = re.compile(rf"\[(?P<faces>{_CHANGED_FACES})\] ?{_DICE}", re.I)  # "[3, 4] 2d6"
_DICE_MAIDEN = re.compile(  # "[4d6 k3] Roll: [6, 4, 3, 1]"
    rf"{_DICE}(?P<apart>(?: [a-z]{{1,3}}\d{{1,3}}\b)*)"  # rules may stand apart
    r"(?:(?!d\d).){0,40}?"  # no other dice come between
    rf"\bRolls?: ?\[(?P<faces>{_FACES})\](?![ ,+]*\[)",  # and no second list follows
    re.I,
)
_FACES_LISTED = re.compile(  # "2d6: 3, 4", before the end, the total or the number of successes
    rf"{_DICE}\s*[:=]\s*[(\[]?(?P<faces>{_FACES})[)\]]?\s*(?=$|->|=|\u2192|\(\d+ succ)", re.I
)
_WITH_FACES = (_AVRAE, _ROLLEM, _DICE_MAIDEN, _FACES_LISTED)

# The rules that only keep, drop, sort or count dice. Any other may add a die, or put another number in its place.
_SELECTING_RULE = re.compile(r"k[hl]?|d[hl]?|p[hl]?|s[ad]?|c[sf]|[tf]|(?:dis)?adv|dis")
_CHANGING_FACES = re.compile(r"!!|!p")  # compounding and penetrating dice show sums, and faces less 1

# Rolls without dice notation.
_NAT = r"(?:nat(?:ural)?[ ]?)?"
_ROLLED = re.compile(
    rf"""
    (?<![!/.])                                                 # no command, such as "!roll 20"
    \b(?:{ROLLED}|roll|throw) (?:[ ]the[ ]dice[ ]and[ ](?:gets?|got))? {BEFORE_THE_RESULT} {_NAT} \[?
    (?: \d{{1,10}}[ ]\( (?=\d+[ ]?\+[ ]?\d+(?:[ ]?\+[ ]?\d+)*\)) )?  # the total before its parts, as in "17 (12 + 5)"
    (?P<rolls> -?\d{{1,10}}                                    # "3", "3 and a 4", "3, 4", "3 & 4" or "3 4"
      (?: (?:,?[ ]and[ ]|,[ ]?|[ ]&[ ]|[ ](?=[\d ]+\W*(?:=|$))) (?:an?[ ])? {_NAT} -?\d{{1,10}} )*
    )
    (?![\w:%]|\.\d|[ ](?:times|dice))                          # not "12:30", "50%", "1.5" or "3 times"
    (?P<joined> (?:[ ]?[-+/|][ ]?\d{{1,10}}\b(?!:))* )         # the " + 1" of "4 + 1"
    """,
    re.IGNORECASE | re.VERBOSE,
)
_IN_A_RANGE = re.compile(r"(?<![\w:.])(\d{1,10})[^(\d]{0,12}\((\d{1,10})-(\d{1,10})\)")  # Warcraft's "57 (1-100)"
_PICTURED = re.compile(r"\bdice_([1-6])\b")  # Colonist's "dice_3 dice_4"
_PAIR = re.compile(r"(?<=[^\W\d]): ([1-6])-([1-6])(?![\d-])")  # backgammon's "Ann: 3-1"
_ON_THE_DIE = re.compile(r"\b(\d{1,3}) on the die\b", re.I)
# BCDice's "(2D6+1) > 7", whose arrow is full-width. The first number after it is the total of the first term.
_FIRST_TERM = re.compile(r"\((\d{1,3}D\d{1,4})(?:[-+*<>=][^()]{0,40})?\) [\uff1e\u2192] (\d{1,9})")

# Signs that a message is about a roll, for when none could be read in it.
_TELLS_OF_A_NUMBER = re.compile(  # "rolled another 7", or "got a 7"
    r"(?<![!/.])\b(?:(?:rolled|rolls|roll:|threw)[^\d.?]{0,25}\d|(?:got|gets) (?:an? )?\d+\W*$)", re.I
)
_AWAITS_A_RESULT = re.compile(rf"(?:{NOTATION.pattern})\s*(?:[:=(\[\u2192]|->|got|gets)", re.I)  # "1d20 ="
_TELLS_OF_A_ROLL = re.compile(
    r"\b(?:rolled|rolls|threw|crit(?:s|ical\w*)?|fumble\w*|botch\w*|nat(?:ural)? ?(?:\d+|one|twenty)|doubles"
    r"|snake eyes|boxcars)\b",
    re.I,
)


class Throw(NamedTuple):
    results: list[int]  # each is one roll of the dice
    dice: Dice | None  # None if the text does not say
    start: int  # in the text
    joined: tuple[int, ...] = ()  # as the 1 is in "4 + 1 = 5" and "4-1", where it may be a second die or a modifier
    term: str = ""  # such as "2d6mi2", if the results are its faces
    rules: frozenset[str] = frozenset()  # those that add or replace dice, as this bot writes them
    has_more_dice: bool = False  # it shows more faces than the term has dice
    has_changes: bool = False  # it shows a face, and what became of it


class Message(NamedTuple):
    throws: list[Throw]
    left_out: Reason | None = None  # why some or all of it is not among the throws


def terms_with_a_list(text: str) -> set[str]:
    """The dice that seem to have their faces beside them."""
    return {match["term"].lower() for match in _WITH_A_LIST.finditer(text[:MAX_MESSAGE])}


@lru_cache(maxsize=2**14)  # a chat says the same again and again
def message_in(text: str, hiding_rules: frozenset[str] = frozenset()) -> Message:
    """The throws in one line of a chat, and the reason for any roll that could not be read.

    Under `hiding_rules` a bot shows only what became of each die. Such faces are no fair rolls, and are not taken.
    The result is cached, so callers must not change its lists.
    """
    if len(text) > MAX_MESSAGE:
        message = message_in(text[:MAX_MESSAGE])
        return Message([], UNREADABLE) if message.throws else message
    if not text.isascii() and (term := _FIRST_TERM.search(text)) and (dice := parse(term[1])):
        return Message([Throw([int(term[2])], dice, term.start())])
    if not (first := NOTATION.search(text) or _TERM.search(text)):
        return _without_notation(text)
    # Times, and dice without chance such as "2d1", are blanked, so that all other text keeps its index.
    text = _TIME.sub(lambda time: " " * len(time[0]), text[: first.start()]) + text[first.start() :]
    has_brackets = "(" in text or "[" in text
    listing = _WITHOUT_CHANCE.sub(lambda term: " " * len(term[0]), text) if has_brackets else text
    patterns = _WITH_FACES if has_brackets else (_FACES_LISTED,)  # all the others need brackets
    for pattern in patterns:
        if not (matches := list(pattern.finditer(listing))):
            continue
        ends = [0, *(match.end() for match in matches)]
        found = (_of_faces(match, listing[end : match.start()]) for match, end in zip(matches, ends, strict=False))
        throws = [throw for throw in found if throw and throw.rules.isdisjoint(hiding_rules)]
        if len(throws) == len(matches):
            # Any other formula with a number is a roll that would be lost, so it is accounted for.
            others = totals.formulas_in(pattern.sub("\n", listing))
            has_more = any(each.has_a_number and not _is_the_total_of(each, throws) for each in others)
            return Message(throws, UNREADABLE if has_more else None)
    return _of_totals(text, first.start())


def _is_the_total_of(formula: totals.Formula, throws: list[Throw]) -> bool:
    """Whether the faces only spell out the formula, as in "2d6+1: 8 [2d6=3,4]"."""
    if not formula.dice or [Dice((term,)) for term in formula.dice.terms] != [parse(each.term) for each in throws]:
        return False
    return formula.total == sum(sum(each.results) for each in throws) + formula.dice.modifier


def _of_faces(match: re.Match[str], before: str) -> Throw | None:
    """The throw in a match of `_WITH_FACES`, or None if its numbers may not be the faces. `before` precedes it.

    Dice that are dropped, rolled again or added by an explosion are all fair rolls of one die.
    """
    rolled = _CHANGED.sub("", match["faces"])
    faces, count = _numbers(rolled), int(match["count"] or 1)
    written = (match["rules"] + match.groupdict().get("apart", "")).lower()
    rules = _changing_rules(written, _WITH_FACES.index(match.re)) if written else frozenset()
    is_listed = match.re is _FACES_LISTED
    # Several faces for one die are rolls of it, as in "d20: 12, 5", unless they add up as in "d20: [12, 5] = 17".
    # There the 5 may be a modifier. The two dice of a d100 do add up.
    is_series = count == 1 and (is_listed or advantage_in(match.string)) and "+" not in rolled
    if is_series and len(faces) > 1 and match["sides"] not in ("100", "%"):
        total = _TOTAL.match(match.string, match.end())
        is_series = not total or int(total[1]) != sum(faces)
    has_more_dice = len(faces) > count
    has_all = len(faces) == count or (has_more_dice and bool(written or is_series))
    dice = parse("d%") if match["sides"] == "%" else parse_dice_or_sides(match["sides"])
    if not has_all or not dice or _CHANGING_FACES.search(written):
        return None
    if totals.follows_an_operand(before, or_a_number=is_listed):
        return None  # as in "1d20 + 1d4: 17", where the number is that of the whole formula
    term, has_changes = match["term"].lower(), rolled != match["faces"]
    return Throw(
        faces, dice, match.start(), term=term, rules=rules, has_more_dice=has_more_dice, has_changes=has_changes
    )


@lru_cache(maxsize=1024)
def _changing_rules(written: str, bot: int) -> frozenset[str]:
    """The rules that may add or replace dice. Each is tagged with the bot's number, since bots differ on them."""
    names = (name for name in re.findall(r"[a-z!]+", written) if not _SELECTING_RULE.fullmatch(name))
    return frozenset(f"{bot} {name}" for name in names)


def _of_totals(text: str, start: int) -> Message:
    """Read a message by its formulas' totals. `start` is the index of its first formula."""
    found = totals.formulas_in(text)
    if not any(formula.has_a_number for formula in found):
        is_a_report = _TELLS_OF_A_ROLL.search(text) or _AWAITS_A_RESULT.search(text)
        return Message([], WITHOUT_RESULT if is_a_report and not totals.is_command(text, start) else None)
    if not all(formula.dice for formula in found if formula.has_a_number):
        return Message([], UNKNOWN_RULES)
    throws = [Throw([each.total], each.dice, start) for each in found if each.total is not None]
    if not throws and totals.is_command(text, start):
        return Message([])
    is_whole = len(throws) == sum(formula.has_a_number for formula in found)
    return Message(throws, None if is_whole else UNREADABLE)


def _without_notation(text: str) -> Message:
    if throws := _bare_throws(text):
        return Message(throws)
    if _TELLS_OF_A_NUMBER.search(text):
        return Message([], UNREADABLE)
    return Message([], WITHOUT_RESULT if _TELLS_OF_A_ROLL.search(text) else None)


def _bare_throws(text: str) -> list[Throw]:
    """The rolls of a message without dice notation, by the first pattern that finds any."""
    ranged = []
    for match in _IN_A_RANGE.finditer(text):
        result, low, high = map(int, match.groups())
        sides = high - low + 1
        if low <= result <= high and 2 <= sides <= MAX_SIDES:
            ranged.append(Throw([result], Dice(die(sides).terms, modifier=low - 1), match.start()))
    if ranged:
        return ranged
    if pictured := list(_PICTURED.finditer(text)):
        return [Throw([int(each[1]) for each in pictured], die(6), pictured[0].start())]
    if pair := _PAIR.search(text):
        return [Throw([int(pair[1]), int(pair[2])], None, pair.start())]
    if naturals := list(_ON_THE_DIE.finditer(text)):
        return [Throw([int(each[1]) for each in naturals], None, text.rfind(":", 0, naturals[0].start()) + 1)]
    return [
        Throw(_numbers(match["rolls"]), None, match.start(), tuple(map(abs, _numbers(match["joined"]))))
        for match in _ROLLED.finditer(text)
    ]


def _numbers(text: str) -> list[int]:
    return list(map(int, _NUMBER.findall(text)))
