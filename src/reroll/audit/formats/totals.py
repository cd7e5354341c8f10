"""Each formula in a message with its total, as in "1d20 + 5 = 12 + 5 = 17".

`formulas_in` cuts a line at each formula, and `_total_after` searches the text after it. A total may be named ("Total:
17"), marked by a sign ("= 17") or alone ("and gets 17"), and the first of these forms that occurs decides. Only if none
does is it sought before the formula ("17 on a d20"). To add a wording, extend the pattern of its form, which must keep
the total as its only group.

A wrong total is worse than none. So where several numbers could be it, the Formula has no total but `has_a_number`, and
`throws` reports the line as unreadable.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from reroll.audit.dice import NOTATION, Dice, parse

# "!roll 1d20", "/r 1d20", or a formula alone.
_COMMAND = re.compile(r"(?:^|[\s,;\"])[!/.][a-z][^:=\u2192]*$|^\s*\d*d[\dd%+ -]*$", re.I)
_NUMBER_NEARBY = re.compile(r"(?:\W*+[^\W\d]++){0,3}\W*\d|.*[:=(\[]\W*\d")  # within three words, or after a sign
_END_OF_SENTENCE = re.compile(r"(?<=[a-z]{3})\. [A-Z]")  # but not the dot of "vs. AC"
_RULES_APART = re.compile(r"(?: [a-z]{1,3}\d{1,3}\b)*")  # as in "4d6 k3"
_FACES_BEFORE_A_TOTAL = re.compile(
    r"""
    (d(?:\d+|%|f)[\w!<>=]*+)                       # a die, which is kept
    [ ]? [(\[] [^()\[\]]* [)\]]                    # its faces, in brackets
    (?= .*(?:=|\btotal\b)\W*\d | \s*[-+*/] )       # a total or more arithmetic follows
    """,
    re.IGNORECASE | re.VERBOSE,
)

# Arithmetic that goes on beyond what dice notation takes in, before it or after it.
_MORE_BEFORE = re.compile(
    r"""
    (?: [\d)]\s*[+*/]                              # "2 * "
      | [\d)]\s*-\s*\(                             # "20 - ("
      | \b(?:floor|ceil|round|abs|min|max)\(
      | \{                                         # a group, as in "{1d20, 1d20}kh1"
    ) [\s(]*$
    """,
    re.IGNORECASE | re.VERBOSE,
)
_MORE_AFTER = re.compile(
    r"""
      [\s)]* (?: [+*^%] | /+\s*[\d(] | -\s*[(@] )  # ") * 2", or " - @penalty"
    | \s*\)+ (?: \s*-\s*\d | [a-z]{1,2}\d )        # ") - 1", or ")kh1"
    | \.\d                                         # the rest of "* 1.5"
    | \s*\}
    """,
    re.VERBOSE,
)
_DIE_BEFORE = re.compile(r"\dd(?:\d+|%|f)[\w!<>=]*+(?:\s*[-+*/]\s*\d+)*\s*[-+*/]\s*$", re.I)  # "1d20 + 2 + "
_NUMBER_BEFORE = re.compile(r"[\d)]\s*[-+*/]\s*$")  # "5 + "

_ARROW = r"(?:=|->|\u2192)"
_WORKING = rf"(?:[-+*/()\[\]\d\s,!|]*{_ARROW}\s*)*"  # the "12 + 5 = " of "= 12 + 5 = 17"
# A total, perhaps in brackets. A number is none if another follows it, though a time may.
_NUMBER = (
    r"[(\[]?([-+]?\d{1,10}+)"
    r"(?![)\]]\s*[(\[]\d+[)\]])[)\]]?+"  # not "[3][4]"
    r"(?!d|[.:]\d|\s*[-+*/]\s*[(\[]\d"  # not "3d6", "3.5" or "3 + (4)"
    r"|\s*(?:[-+*/,;|&]|and|or)?\s*\d{1,10}+(?![:/-]\d))"  # not "3 and 4"
)

# The ways in which a total stands beside its formula, the surest first.
_NAMED = [re.compile(rf"\b{name}\b[^\w(\[-]{{0,4}}{_WORKING}{_NUMBER}", re.I) for name in ("total", "result")]
_MARKED = re.compile(rf"(?:{_ARROW}|(?<!\d):)\s*{_WORKING}{_NUMBER}")  # " = 17", or ": 17"
_ALONE = re.compile(  # " 17", " and gets 17" or " for a nat 20", with no other number but in brackets
    r"^[\s,;|\"\])]*(?:(?:and )?(?:gets?|got|for|rolled|rolls)\s+(?:an? )?)?(?:nat(?:ural)? ?)?"
    r"[(\[]?(-?\d{1,10})[)\]]?(?:\D*$|\s*[(\[])",
    re.I,
)
# Before the formula, as in "17 (1d20)" or "17 on a d20".
_BEFORE = re.compile(r"(?<![\d:.])(-?\d{1,10})!?\s*(?:\(|(?:on|with|using)(?: an?| the)? )$", re.I)

_ASIDE = re.compile(r"[(\[][^()\[\]]*[a-z:][^()\[\]]*[)\]]", re.I)  # brackets with words, such as "(DC: 15)"


class Formula(NamedTuple):
    dice: Dice | None  # None if Reroll does not know its rules
    total: int | None
    has_a_number: bool  # one stands near it that could be its result, even if `total` is None


def is_command(text: str, start: int) -> bool:
    """Whether the formula that starts there only asks a bot for a roll."""
    return bool((command := _COMMAND.search(text)) and command.start() <= start)


def follows_an_operand(before: str, or_a_number: bool) -> bool:
    """Whether dice after this text are only a part of their formula."""
    return bool(_DIE_BEFORE.search(before) or (or_a_number and _NUMBER_BEFORE.search(before)))


def formulas_in(text: str) -> list[Formula]:
    """The formulas in a text, with their totals. Each owns the text up to the next one, or to its line's end."""
    if not NOTATION.search(text):
        return []
    if "(" in text or "[" in text:
        text = _FACES_BEFORE_A_TOTAL.sub(r"\1", text)
    matches = list(NOTATION.finditer(text))
    starts = [*(match.start() for match in matches), len(text)]
    ends = [0, *(match.end() for match in matches)]
    between = [text[end:start] for end, start in zip(ends, starts, strict=True)]
    around = list(zip(matches, between, between[1:], strict=False))  # each formula, with the text before and after it
    # In "2 * (1d6 + 1) = 10" the 10 is no roll of 1d6 + 1. Such arithmetic may span formulas, so it spoils them all.
    are_rules_known = not any(_MORE_BEFORE.search(before) or _MORE_AFTER.match(after) for _, before, after in around)
    found: list[Formula] = []
    for match, before, after in around:
        rules = _RULES_APART.match(after)
        assert rules  # the pattern matches the empty text
        dice = parse(match[0] + rules[0]) if are_rules_known else None
        after = after[rules.end() :].partition("\n")[0]
        total = _total_after(after)
        if total is None and not _MARKED.search(after) and (earlier := _BEFORE.search(before)):
            total = int(earlier[1])
        if found and not found[-1].has_a_number and found[-1].dice != dice:
            total = None  # it may be that of both, as in "1d8 slashing and 2d6 fire: 14"
        has_a_number = total is not None or bool(_NUMBER_NEARBY.match(_sentence(after)))
        found.append(Formula(dice, total, has_a_number))
    return found


def _sentence(text: str) -> str:
    return _END_OF_SENTENCE.split(text)[0]


@lru_cache(maxsize=4096)
def _total_after(after: str) -> int | None:
    """The total in the text after a formula. It is None if there is none, or if several numbers could be it."""
    for pattern in _NAMED:
        if named := pattern.findall(after):
            return int(named[0]) if len(named) == 1 else None
    bare = _ASIDE.sub("", _sentence(after))
    if marked := list(_MARKED.finditer(bare)):
        # Among several, the first counts if it follows the formula directly and each other has a word of its own, as in
        # "= 17, damage: 5".
        is_adjoining = not bare[: marked[0].start()].strip(" )]")
        is_repeated = any(not re.search(r"[^\W\d]\W*$", bare[: each.start()]) for each in marked[1:])
        return int(marked[0][1]) if len(marked) == 1 or (is_adjoining and not is_repeated) else None
    return int(alone[1]) if (alone := _ALONE.match(bare)) else None
