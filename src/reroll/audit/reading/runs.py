"""Lines that each have a label and a run of rolls, as in "Game 1: 7, 9, 6, 7, 11"."""

import re

from reroll.audit.reading.log import RollLog
from reroll.errors import RerollError, shorten
from reroll.tables import Table

MIN_RUN = 5  # fewer numbers on a line may be the dice of one throw

_LABELLED = re.compile(r"\s*([^\W\d][^:,;\t]{0,40}?)(?::| - )((?:[ ,;\t]*+(?:nat ?)?-?\d{1,10}+!?)++)[ ,;.\t]*", re.I)


def are_labelled(table: Table) -> bool:
    lines = [_LABELLED.fullmatch(row.text) for row in table.sample[:50]]
    runs = [re.findall(r"\d+", line[2]) for line in lines if line]
    return len(runs) == len(lines) and sum(map(len, runs)) > MIN_RUN * len(runs)


def read(table: Table) -> RollLog:
    """The labels are the groups."""
    log = RollLog(table.label)
    for number, text, _ in table.rows():
        if not (line := _LABELLED.fullmatch(text)):
            raise RerollError(f'{table.label}, line {number}: "{shorten(text)}" is not a label with its rolls.')
        log.add(number, re.findall(r"-?\d+", line[2]), player=line[1].strip())
    return log
