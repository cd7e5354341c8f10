"""The table of formats, and the choice among them, which does not depend on their order.

To add one, write its detector and its parser, list it here, and put a sample in tests/audit/cases/formats.

Every format whose `fits` holds is read. If none does, every one whose `may_fit` holds is. Unless they all give the same
rolls, the user is asked, so a detector that claims too much makes other formats' logs fail. Some `may_fit` must always
hold, and that of `table` is the opposite of that of `results`. The formats share one Source, and must not change it.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from reroll import files
from reroll.audit.formats import (
    chat,
    drops,
    exports,
    plain,
    records,
    rows,
    runs,
    shots,
    slips,
    tallies,
    wide,
    workbooks,
)
from reroll.audit.formats.log import Layout, RollLog
from reroll.audit.formats.source import Source
from reroll.audit.samples import MAX_BYTES
from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.tables import WhichColumn
from reroll.tables.columns import MAX_LISTED

MAX_TRIED = 2**19  # characters. A longer log is not read again for each column that a question offers


def _never(source: Source) -> bool:
    return False


class Format(NamedTuple):
    described: str
    read: Callable[[Source], RollLog]
    fits: Callable[[Source], bool] = _never  # the log bears a mark of this format
    may_fit: Callable[[Source], bool] = _never  # it could be read so, which counts only if it bears no format's mark
    is_json: bool = False


def _read_records(source: Source) -> RollLog:
    """JSON of any shape becomes a table, which has a format of its own."""
    table, account = records.as_table(source)
    log = _parsed(table)
    log.omissions |= account.omissions
    if account.unordered:  # its keys have sorted the rolls by their results
        log.unordered = set(log.lines)
    return log


FORMATS = {
    "results": Format("results alone", plain.read, may_fit=plain.may_fit),
    "calls": Format("one call's results", plain.read_calls, plain.has_calls),
    "runs": Format("labelled runs of rolls", runs.read, runs.fits),
    "table": Format("a row for each roll", rows.read, may_fit=rows.may_fit),
    "columns": Format("a column of rolls for each player or die", wide.read, wide.fits, wide.may_fit),
    "drops": Format("a row for each try, blank where nothing dropped", drops.read, drops.fits),
    "tally": Format("faces and their counts", tallies.read, tallies.fits, tallies.may_fit),
    "tally-across": Format(
        "counts under their faces", tallies.read_across, tallies.fits_across, tallies.may_fit_across
    ),
    "shots": Format("hits and misses with their chances", shots.read, shots.fits),
    "chat": Format("messages that tell of rolls", chat.read, chat.fits),
    "tabletop": Format("an export of Foundry or Roll20", exports.read_tabletop, exports.is_tabletop, is_json=True),
    "discord": Format("an export of Discord", exports.read_discord, exports.is_discord, is_json=True),
    "json": Format("JSON, or a printed dict", _read_records, may_fit=lambda source: True, is_json=True),
}


def read_log(
    path: str | Path, layout: Layout, note: Callable[[str], None], check: Callable[[RollLog], object] = bool
) -> RollLog:
    """Read a file in the format that `layout` names, or else in the one that fits it.

    `check` refuses a log as the caller would. With it, a question about columns offers only the answers that work.
    """
    if layout.format and layout.format not in FORMATS:
        raise RerollError(f'There is no format "{shorten(layout.format)}". The formats are {", ".join(FORMATS)}.')
    if layout.format in ("tally", "tally-across"):
        layout = layout._replace(counts=True)
    data, label = files.read_limited(path, MAX_BYTES), files.label(path)
    if workbooks.is_workbook(data):
        log = workbooks.read(data, label, layout, partial(_read, check=check))
    elif layout.sheet:
        raise RerollError(f"{label} is no workbook. Leave out {option('sheet')}.")
    else:
        source = Source(files.decode_text(data, path), label, layout)
        del data  # it may be as large as the limit
        log = _read(source, check)
    for message in log.notes:
        note(message)
    return log


def claims(source: Source) -> list[str]:
    """The names of the formats that have the best claim to a log."""
    rivals = {name: each for name, each in FORMATS.items() if each.is_json == source.is_json}
    if source.layout.counts and not source.is_json:
        return ["tally-across" if tallies.lie_across(source) else "tally"]
    marked = [name for name, each in rivals.items() if each.fits(source)]
    return marked or [name for name, each in rivals.items() if each.may_fit(source)]


def _read(source: Source, check: Callable[[RollLog], object]) -> RollLog:
    """Parse and mend a log. If the user must choose a column, offer only those with which the log can be judged."""

    def works(column: int) -> bool:
        layout = source.layout._replace(column=str(column + 1))
        try:
            check(slips.mended(_parsed(Source(source.text, source.label, layout)), layout))
        except RerollError:
            return False
        return True

    try:
        return slips.mended(_parsed(source), source.layout)
    except WhichColumn as question:
        working = list(filter(works, question.candidates[:MAX_LISTED])) if len(source.text) <= MAX_TRIED else []
        raise WhichColumn(question.table, working or question.candidates, question.noun) from None
    except RecursionError:
        raise RerollError(f"{source.label} is JSON that is nested too deeply.") from None


def _parsed(source: Source) -> RollLog:
    """Parse a log in each format that has the best claim. They must all succeed and agree, or the user is asked."""
    names = [source.layout.format] if source.layout.format else claims(source)
    if source.is_json and not FORMATS[names[0]].is_json:
        names = ["json"]  # the name is that of the table which it becomes
    logs, refusals = {}, {}
    for name in names:
        try:
            logs[name] = FORMATS[name].read(source)
        except RerollError as error:
            refusals[name] = error
    if not logs:
        raise refusals[names[0]]
    (name, log), *others = logs.items()
    if refusals or not all(log.has_the_rolls_of(other) for _, other in others):
        choices = ", or ".join(f"{option('format')} {name} for {FORMATS[name].described}" for name in logs)
        causes = [f" If it has {FORMATS[name].described}: {error}" for name, error in refusals.items()]
        raise RerollError(f"{source.label} can be read in several ways. Give {choices}.{''.join(causes)}")
    log.format = name
    if name in ("table", "columns") and (passed_over := wide.players_passed_over(source.sheet)):
        cure = f"Leave out {option('column')} to judge them all."
        log.notes.append(f"The rolls under {shorten(', '.join(passed_over), 200)} are not judged. {cure}")
    return log
