"""Rolls with advantage. A log may show only the die that was kept, or each die in a row of its own.

A reader finds each roll's `Mark` with `mark_in`, and gives them all to `advantages`. The marks of a log can say:

- Each die is shown: "17 (adv)" and "4 (dropped)" come equally often, or only dropped dice are marked. All are plain
  rolls.
- Only the kept die is shown: there is "17 (adv)", and nothing is marked as dropped. The 17 is the better of two.
- Anything else, such as ten kept dice and three dropped ones. All the marked rolls are left out, since a player may
  have noted the dropped die only when it was remarkable.

A new word for a mark must be matched by `MARK`, or the other patterns are never tried. Words for advantage itself are
read by `dice.advantage_in`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from reroll.audit.dice import NO_ADVANTAGE, advantage_in
from reroll.audit.formats.log import Reason, Risk, RollLog

MIN_PAIRS = 3  # fewer runs of an even length are chance
MAX_STRAY_SHARE = 0.01  # if no more of the rolls than this are dropped dice, their order does not show in a test

DROPPED_WORDS = r"dropped|discarded|unused|not (?:used|kept|taken)|ignored|disregarded"
# Words that say that this roll was dropped. "Dropped his sword", "sword dropped" and "17, dropped 4" do not.
_DROPPED = re.compile(
    r"(?:^|[^a-z ]|\b(?:die|dice|roll|adv|dis|(?:dis)?advantage|lower|higher|was))"  # what may stand before
    rf" *\b(?:{DROPPED_WORDS})\b"
    r"(?!\W{1,3}\d| (?:an?|the|his|her|their|my|its) (?!die|roll|low|high))",  # no number or other thing follows
    re.I,
)
_ONE_OF_TWO = r"(?:low|lower|high|higher|other|better|worse) (?:die|of two)"
# Any word about advantage or dropping. The look-ahead only makes the search quicker.
MARK = re.compile(
    rf"(?=[a-z])\b(?:(?:dis)?adv(?:antage)?|dis|{DROPPED_WORDS}|dropping|discarding|{_ONE_OF_TWO})\b", re.I
)
# "Dropped 4" or "higher of two": this roll was kept, and another was not.
_TELLS_OF_ANOTHER = re.compile(rf"\b(?:dropp(?:ed|ing)|discard(?:ed|ing))\W{{1,3}}\d|{_ONE_OF_TWO}", re.I)

KEPT_OF_UNKNOWN_DICE = Reason("rolls with advantage or the like, whose dice the log does not make clear", Risk.NONE)
UNPAIRED = Reason("rolls with advantage, of which only some show their dropped die", Risk.UNKNOWN)


class Mark(NamedTuple):
    """What a log says beside one roll."""

    advantage: int = NO_ADVANTAGE
    is_dropped: bool = False
    is_kept: bool = False  # it is the one of several dice that counts


UNMARKED = Mark()


class Marked(NamedTuple):
    """A roll with its mark."""

    line: int
    text: str
    player: str | None
    mark: Mark
    can_name_dice: bool  # its die is known, so that advantage gives it a known distribution


def mark_in(text: str) -> Mark:
    if not MARK.search(text):
        return UNMARKED
    advantage, is_dropped = advantage_in(text), bool(_DROPPED.search(text))
    is_kept = not is_dropped and bool(advantage or _TELLS_OF_ANOTHER.search(text))
    return Mark(advantage, is_dropped, is_kept)


def advantages(rolls: Sequence[Marked], log: RollLog) -> Iterator[tuple[int, int]]:
    """Yield the index and the advantage of each roll that can be judged, and account for the others in the log.

    If the log shows each die, all are plain rolls. If it shows only the kept die, that is the better or worse of two.
    The marks of the whole log decide which, and never a result. So `rolls` must be all of them, unmarked ones too, in
    the log's order.
    """
    dropped, kept = sum(roll.mark.is_dropped for roll in rolls), sum(roll.mark.is_kept for roll in rolls)
    shows_each_die = dropped and kept in (0, dropped)
    shows_the_kept_die = not dropped and kept and not _may_be_pairs(rolls)
    # A dropped die often stands after the kept one. If that has no mark, it could be any of the rolls.
    if shows_each_die and (kept or dropped > MAX_STRAY_SHARE * len(rolls)):
        log.unordered.update(roll.line for roll in rolls if not kept or roll.mark != UNMARKED)
    for at, (line, text, _, mark, can_name_dice) in enumerate(rolls):
        if shows_each_die or mark == UNMARKED:
            yield at, NO_ADVANTAGE
        elif shows_the_kept_die and can_name_dice and mark.advantage:
            yield at, mark.advantage
        else:
            log.leave_out(UNPAIRED if dropped else KEPT_OF_UNKNOWN_DICE, line, text)


def _may_be_pairs(rolls: Sequence[Marked]) -> bool:
    """Whether each player's marked rolls always come in pairs, which may be both dice of one roll, or two attacks."""
    by_player = defaultdict(list)
    for roll in rolls:
        by_player[roll.player].append(roll.mark.is_kept)
    runs = [len(list(run)) for each in by_player.values() for is_kept, run in groupby(each) if is_kept]
    return len(runs) >= MIN_PAIRS and not any(length % 2 for length in runs)
