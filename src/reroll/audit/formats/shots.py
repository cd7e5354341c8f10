"""The format `shots`: hits and misses, each with the chance that the game showed."""

import re
from typing import NamedTuple

from reroll.audit.faces import HITS
from reroll.audit.formats import tallies
from reroll.audit.formats.entries import UNKNOWN
from reroll.audit.formats.log import BLANK, Reason, Risk, RollLog
from reroll.audit.formats.sheets import MOSTLY, Sheet, cell_of, player_of
from reroll.audit.formats.source import Source
from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.tables import WhichColumn, named_column, numbered_lines

MAX_LINE = 500  # characters that are read of each line

_CHANCE = re.compile(
    r"""
      (?<![\d.]) (\d{1,3}(?:\.\d{1,4})?) [ ]?%       # "85%"
    | \bchance:?[ ]? (\d{1,3})\b (?![.%]|[ ]%)       # "chance: 85"
    """,
    re.IGNORECASE | re.VERBOSE,
)
# A hit, which fills the group, or a miss. "To hit" and "hit chance" are neither.
_RESULT = re.compile(r"(?<!\bto )\b(?:(hits?|crit|critical|grazed?)|miss(?:es|ed)?)\b(?! chance)", re.I)
_WITHOUT_CHANCE = Reason("hits or misses that have no chance beside them", Risk.UNKNOWN)


class _Shot(NamedTuple):
    chance: float
    is_hit: bool


def _shot_in(line: str) -> _Shot | None:
    """The line's shot, if it has exactly one chance, and says either hit or miss."""
    percents = [float(with_sign or after_word) for with_sign, after_word in _CHANCE.findall(line[:MAX_LINE])]
    results = {bool(word_for_hit) for word_for_hit in _RESULT.findall(line[:MAX_LINE])}
    if len(percents) != 1 or len(results) != 1 or percents[0] > 100:
        return None
    return _Shot(percents[0] / 100, results.pop())


def fits(source: Source) -> bool:
    """Whether it has a column of chances beside one of hits, or lines such as "85% miss"."""
    sheet, layout = source.sheet, source.layout
    if layout.chance or sheet.is_described:
        is_headed = sheet.headed("chance") and sheet.hits and len(sheet.of_dice) < 2
        if is_headed and layout.column:
            is_headed = not (layout.weights or sheet.several) and named_column(sheet.table, layout.column) in sheet.hits
        return bool(layout.chance or is_headed) and not tallies.fits(source)
    lines = [row.text for row in source.table.sample if _CHANCE.search(row.text[:MAX_LINE])]
    return not layout.column and len(lines) > 2 and sum(map(bool, map(_shot_in, lines))) > MOSTLY * len(lines)


def read(source: Source) -> RollLog:
    if source.layout.chance or (source.sheet.is_described and source.sheet.headed("chance")):
        return _of_table(source.sheet, source.log_of_table())
    return _of_prose(source.text, RollLog(source.label))


def _of_prose(text: str, log: RollLog) -> RollLog:
    """Read a shot from each line.

    A line with a chance and no clear result is refused, since leaving such lines out could bias the rest.
    """
    for number, line in numbered_lines(text):
        if shot := _shot_in(line):
            log.add(number, ["hit" if shot.is_hit else "miss"])
            log.chances.append(shot.chance)
        elif log.cells and _CHANCE.search(line[:MAX_LINE]):
            raise RerollError(f'{log.label}, line {number}: "{shorten(line)}" needs one chance, and a hit or a miss.')
        elif log.cells and _RESULT.search(line[:MAX_LINE]):
            log.leave_out(_WITHOUT_CHANCE, number, line)
    return log.require_rolls('Write each shot as "85% hit".')


def _of_table(sheet: Sheet, log: RollLog) -> RollLog:
    column = sheet.chosen(sheet.layout.chance, "chance")
    assert column is not None
    results = _result_column(sheet, column)
    for row in sheet.table.rows():
        if (cell := cell_of(row, results).lower()) in HITS:
            log.add(row.line, ["hit" if HITS[cell] else "miss"], player=player_of(row, sheet.player))
            log.chances.append(sheet.number_in(row, column, "a chance", 100))
        elif cell in UNKNOWN and len(sheet.cells.get(results, ())) >= MOSTLY * len(sheet.table.sample):
            log.leave_out(BLANK, row.line, row.text)
        else:
            raise RerollError(f'{log.label}, line {row.line}: write hit or miss in place of "{shorten(cell)}".')
    log.require_rolls()
    # The chances are percentages if any is above 1, or if a sign says so.
    if max(log.chances) > 1 or "%" in "".join([sheet.names[column], *sheet.cells.get(column, ())]):
        log.chances = [chance / 100 for chance in log.chances]
    return log


def _result_column(sheet: Sheet, chances: int) -> int:
    if sheet.layout.column:
        return named_column(sheet.table, sheet.layout.column)
    candidates = [index for index in sheet.hits if index != chances]
    if not candidates:
        raise RerollError(f"{sheet.table.label} has no column of hits and misses. Leave out {option('chance')}.")
    named = [at for at in candidates if sheet.names[at].startswith(("hit", "result", "succ", "outcome"))]
    if len(named or candidates) > 1:
        raise WhichColumn(sheet.table, candidates, "hits")
    return (named or candidates)[0]
