"""The format `runs`: lines of rolls that are numbered, stand under titles, or have labels: "Game 1: 7, 9, 6".

    Monday              a title: a line without rolls, which names the group of the lines below it
    Ann: 7, 9, 6, 2     a run: a line of rolls. Its label is a name, a number such as "3.", or a time
    Mean: 6             a summary, which is passed over

A table looks much the same, as in "Ann: 12, 5, 17" for a roll, its modifier and their total. `fits` tells them apart by
comparing the positions in a line, such as all first numbers with all third ones. In runs they are alike.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice, starmap
from statistics import median
from typing import NamedTuple

from reroll.audit.dice import NOTATION, Dice, dice_in, die
from reroll.audit.formats.log import NOBODY, Reason, Risk, RollLog
from reroll.audit.formats.sheets import MIN_NUMBERED, MOSTLY, are_alike, has_role
from reroll.audit.formats.slips import DECORATED
from reroll.audit.formats.source import BEGINNING, Source
from reroll.audit.formats.speakers import tells_the_result
from reroll.audit.formats.throws import message_in
from reroll.errors import shorten
from reroll.tables import numbered_lines
from reroll.tables.cells import steps_between
from reroll.tables.table import SAMPLED_ROWS, SUMMARY
from reroll.typography import plain

MIN_RUN = 5  # this few numbers on a line may be different things, such as a roll, its modifier and its total
MIN_SECTION = 10  # the fewest rolls for each title. With fewer, the words may be results
TOTALS_RATIO = 1.5  # a position holds totals if its median is over this many times the usual highest roll

_LABEL = re.compile(
    r"""
    (?:[-*\u2022][ ])?  # any bullet
    (?: (?P<name>[^\W\d][^:,;\t]{0,40}?) (?: : | [ ]-[ ] | (?=(?:[ ,;\t]++\d++){6}) )  # "Ann:", or "Ann" before a run
      | \[? \d+ (?:[:/]\d+|[-.]\d+[-.]\d+) [\d:/]* \]? :?                              # a time or a date
      | \(? \d{1,9} (?:[ ]?-[ ]?\d+)? (?:[):]|\.(?!\d))                                # "3.", "(3)" or "1-10:"
    )
    """,
    re.VERBOSE,
)
_NAT = re.compile(r"\bnat(?:ural)? (?=\d)", re.I)  # "nat 20" is joined into one word
_WORDY_LINE = re.compile(r"^[^\w\n#/]*+[^\W\d].*", re.MULTILINE)  # it begins with a word, and is no comment
_SEPARATORS = str.maketrans(',;"[]', "     ")
_TITLES = Reason("titles between the runs", Risk.UNKNOWN, are_single=True)
_REMARKS = Reason("numbers in remarks between the runs", Risk.UNREAD, are_single=True)


class _Line(NamedTuple):
    number: int  # in the file
    text: str
    name: str
    has_a_label: bool  # its name, or else a number or a time
    rolls: list[str]  # a title has none


def parsed(lines: Iterable[tuple[int, str]]) -> Iterator[_Line]:
    """Split each line into its label and its rolls.

    A first number without any punctuation is a label too, if it counts the lines or the rolls.
    """
    rest = starmap(_parsed_line, lines)
    first = list(islice(rest, SAMPLED_ROWS))
    runs = [line.rolls for line in first if line.rolls]
    steps = steps_between([run[0] for run in runs]) if len(runs) >= MIN_NUMBERED else set()
    # Lines are counted as 1, 2, 3. With ten rolls after each label, rolls are counted as 1, 11, 21.
    counts_lines_or_rolls = steps and steps in ({1}, {len(runs[0]) - 1})
    if not counts_lines_or_rolls or len(runs[0]) < 2:
        return chain(first, rest)
    return (line._replace(has_a_label=True, rolls=line.rolls[1:]) for line in chain(first, rest))


def _parsed_line(number: int, written: str) -> _Line:
    text = plain(written).strip(' \t,;"')
    label = _LABEL.match(text)
    name, rest = (label["name"] or "", text[label.end() :]) if label else ("", text)
    words = rest.translate(_SEPARATORS).rstrip(". ").split()
    if not "".join(words).isdecimal():
        words = _NAT.sub("nat", " ".join(words)).split()
        numbers = sum(word.lstrip("-").isdecimal() or bool(DECORATED.fullmatch(word)) for word in words)
        words = words if numbers >= MOSTLY * len(words) else []
    is_a_summary = len(words) == 1 and SUMMARY.match(name)
    return _Line(number, text, name.strip(), bool(label), [] if is_a_summary else words)


def fits(source: Source) -> bool:
    """Whether most lines are runs, and they either have labels or stand under titles."""
    table = source.table
    if source.layout.column or source.sheet.is_described:
        return False
    lines = list(parsed(islice(numbered_lines(source.text[:BEGINNING]), SAMPLED_ROWS)))
    runs = [line for line in lines if line.rolls]
    has_headings = len(table.headings) > 1 and table.delimiter != " " and not any(run.name for run in runs)
    if 2 * len(runs) <= len(lines) or has_headings:
        return False
    rolls = [run.rolls for run in runs]
    are_long = sum(map(len, rolls)) > MIN_RUN * len(runs)
    if sum(run.has_a_label for run in runs) >= MOSTLY * len(runs):
        if are_long:
            return not _has_totals(rolls)
        # Short labelled lines are runs if each is a player's one roll, as in "Ann: 7", or if their positions are alike.
        # A line such as "Ann rolled: 7" is left to the format `chat`.
        names_repeat = all(run.name for run in runs) and MIN_SECTION * len({run.name for run in runs}) <= len(runs)
        is_one_each = names_repeat and all(len(each) == 1 for each in rolls)
        return (is_one_each or are_alike(rolls)) and not any(message_in(line.text).throws for line in lines)
    # Without labels, it needs titles between the runs. Among single rolls a word may be only a slip of the pen. It is
    # a title if the first rolls have a name above them too, or if it names dice.
    wordy = enumerate(match[0] for match in islice(_WORDY_LINE.finditer(source.text), SAMPLED_ROWS))
    titles = [line.text for line in parsed(wordy) if not line.rolls and not SUMMARY.match(line.text)]
    later = titles[lines.index(runs[0]) :]  # those below the first run
    is_titled = not lines[0].rolls and not has_role(lines[0].text) and len(set(later)) == len(later)
    are_few = MIN_SECTION * (len(lines) - len(runs)) <= sum(map(len, rolls))
    return bool(later) and are_few and (are_long or is_titled or any(map(dice_in, later)))


def _has_totals(runs: list[list[str]]) -> bool:
    """Whether lines of one length have a position with far higher numbers than the rest, as "3 5 2 6 1 17" has."""
    if len(runs) < MIN_NUMBERED or len(set(map(len, runs))) > 1:
        return False
    columns = [sorted(float(cell) for cell in cells if cell.isdecimal()) or [0] for cells in zip(*runs, strict=True)]
    highest_median = max(column[len(column) // 2] for column in columns)
    usual_highest = median(column[-1] for column in columns)
    return highest_median > usual_highest * TOTALS_RATIO


def read(source: Source) -> RollLog:
    """Read the runs. A run's label, or else the title above it, is its group. Those may name the dice too."""
    log = RollLog(source.label)
    title = ""  # the latest
    titles: list[_Line] = []  # those between runs
    kinds: list[Dice | None] = []  # of each roll
    for line in parsed(numbered_lines(source.text)):
        if line.rolls:
            kinds += [_dice_of(line.name, title, len(line.rolls))] * len(line.rolls)
            log.add(line.number, line.rolls, player=line.name or title)
            continue
        is_a_summary = SUMMARY.match(line.text)
        title = title if is_a_summary else line.text.rstrip(":")
        if log.cells and not is_a_summary:
            titles.append(line)
        else:
            log.notes.append(f'{log.label}, line {line.number}: took "{shorten(line.text)}" for a title or a summary.')
    _account_for(titles, log)
    named = list(filter(None, kinds))
    # The labels' dice count only if every roll has some. If they are all the same, the stated dice go before them.
    if len(named) == len(kinds) and (not source.layout.totals or any(dice != named[0] for dice in named)):
        # "Ann (d20)" and "Ann (d6)" are then one player.
        groups = {label: NOTATION.sub("", label).strip(" ()") or NOBODY for label in set(log.players)}
        log.dice, log.players = named, [groups[label] for label in log.players]
    # Labels such as "Hits" and "Misses" have sorted the rolls by result, so neither groups nor order can be tested.
    if any(map(tells_the_result, set(log.players))):
        log.players, log.unordered = [], set(log.lines)
    log.compare_dice(zip(log.players, log.cells, strict=False))
    return log.require_rolls('Write each run as "Ann: 7, 9, 6".')


@lru_cache(maxsize=1024)
def _dice_of(name: str, title: str, size: int) -> Dice | None:
    """Return the dice of each roll in a run of `size` rolls, as its label's name or else its title gives them."""
    dice = dice_in(name)
    if dice and len(dice.terms) == 1 and dice.terms[0].number == size > 1:
        return die(dice.terms[0].sides)  # as in "8d6: 1, 4, ..."
    return dice or dice_in(title)


def _account_for(titles: list[_Line], log: RollLog) -> None:
    """Account for the titles between runs, which may hide rolls.

    A number in a title may be a roll, unless another title begins with the same word, as "Batch 2" does.
    """
    beginnings = Counter(title.text.partition(" ")[0] for title in titles)
    for title in titles:
        numbers = len(re.findall(r"\d+", NOTATION.sub("", title.text)))
        if numbers and (title.name or beginnings[title.text.partition(" ")[0]] == 1):
            log.leave_out(_REMARKS, title.number, title.text, numbers)
        else:
            log.leave_out(_TITLES, title.number, title.text)
