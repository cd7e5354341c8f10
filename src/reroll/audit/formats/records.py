"""JSON of any shape as a table, with an account of the entries that are not in it.

`walking` finds the entries. Here those with rolls are chosen, labelled by the keys above them, and written as
tab-separated text, which the formats of tables then read.

{"Ann": {"d20": [4, 17]}, "Bob": {"d20": [9]}} becomes:

    dice  player name  roll
    d20   Ann          4
    d20   Ann          17
    d20   Bob          9

The headings that are made up here must have the right roles in `sheets._ROLES`, since the table's reader knows the
columns by nothing else. `walking` defines an entry, its path and its Sort.
"""

import csv
import io
from collections import Counter
from itertools import compress

from reroll.audit.dice import dice_in, parse
from reroll.audit.formats.log import Layout, Reason, Risk, RollLog, too_many
from reroll.audit.formats.sheets import has_role
from reroll.audit.formats.source import Source
from reroll.audit.formats.speakers import tells_the_result
from reroll.audit.formats.tallies import COUNT, TOTAL, as_count
from reroll.audit.formats.walking import (
    NOT_ROLLS,
    Entry,
    Fields,
    Path,
    Sort,
    Walk,
    has_a_roll,
    is_number,
    names_rolls,
    shown,
)
from reroll.audit.samples import MAX_ROLLS
from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.tables.lines import is_comment

MAX_FIELDS = 100  # each becomes a column of every row

_TALLIES = (Sort.COUNT, Sort.NAME_COUNT)

_OTHER_NUMBERS = Reason("numbers in entries that have no field named as a roll", Risk.UNREAD)
_WITHOUT_ROLLS = Reason("entries that have no roll, among those that have", Risk.UNKNOWN)
_COUNTED_TWICE = Reason("counts that another tally holds too", Risk.NONE)
_NOT_ASKED_FOR = Reason("entries under other keys than were asked for", Risk.NONE)


def as_table(source: Source) -> tuple[Source, RollLog]:
    """Return the table, and the "account": a RollLog without rolls that records all that was left out of the table.

    The caller copies the account's `omissions` and `unordered` to the log that it reads from the table.
    """
    layout, account, entries = source.layout, RollLog(source.label), []
    data = source.data if isinstance(source.data, dict | list) else [source.data]
    for entry in Walk(layout, account).entries(data, (), {}, is_item=False):
        entries.append(entry)
        if len(entries) > MAX_ROLLS:
            raise too_many(account.label)
    entries = _without_ids(entries)
    if layout.column and not any(layout.column.casefold() in map(str.casefold, entry.fields) for entry in entries):
        entries, layout = _under_keys(entries, layout, account)
    else:
        _refuse_other_runs(entries, account)
    entries = _without_overlap(_with_rolls(entries, layout, account), account)
    rows = _labelled(entries, account)
    names = list(dict.fromkeys(name for row in rows for name in row))
    if len(names) > MAX_FIELDS:
        raise RerollError(f"The records of {account.label} have over {MAX_FIELDS} different fields.")
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([names, *([_cell(row.get(name)) for name in names] for row in rows)])
    inner = None if layout.format == "json" else layout.format
    layout = layout._replace(counts=layout.counts or entries[0].sort in _TALLIES, format=inner)
    return Source(text.getvalue(), source.label, layout, is_headed=True), account


def _cell(value: object) -> str:
    if isinstance(value, dict):
        return str(value.get("name", ""))
    if isinstance(value, list):
        return " ".join(map(_cell, value))
    return "" if value is None else _uncommented(str(value))


def _uncommented(text: str) -> str:
    """The text without a start such as the "#" of "#general", for which its row would be passed over."""
    return text.lstrip("#/` ") if is_comment(text) else text


def _has_only_totals(entry: Entry) -> bool:
    """Whether it is a record in which no key names a roll, other than one such as "total"."""
    return entry.sort is Sort.RECORD and all(map(TOTAL.fullmatch, filter(names_rolls, entry.fields)))


def _without_ids(entries: list[Entry]) -> list[Entry]:
    """Take the last key off the path of each record that is alone under it. Such a key is an id, and no label."""
    sizes = Counter(entry.path for entry in entries)
    return [
        entry._replace(path=entry.path[:-1]) if entry.sort is Sort.RECORD and sizes[entry.path] == 1 else entry
        for entry in entries
    ]


def _under_keys(entries: list[Entry], layout: Layout, account: RollLog) -> tuple[list[Entry], Layout]:
    """The entries under the keys that the user gave as a column, and the layout without that column.

    The name may be a key, a path as messages show it, or several with commas. If no key matches, nothing changes.
    """
    wanted = {name.strip().casefold() for name in (layout.column or "").split(",")}
    paths = {entry.path for entry in entries}
    named = {path for path in paths if wanted.intersection(map(str.casefold, (*path, shown(path))))}
    chosen = [entry for entry in entries if entry.path in named]
    if not chosen:
        return entries, layout
    for entry in entries:
        if entry.path not in named:
            account.leave_out(_NOT_ASKED_FOR, None, shown(entry.path))
    return chosen, layout._replace(column=None)


def _refuse_other_runs(entries: list[Entry], account: RollLog) -> None:
    """Refuse a list such as "gm" or "best" beside "rolls". It may have more rolls, or the same ones again."""
    paths = dict.fromkeys(entry.path for entry in entries if entry.sort is Sort.ROLL and entry.path)
    # For each object, the key that is named for its rolls. "d6" does not count, since "d8" may well stand beside it.
    named = {path[:-1]: path[-1] for path in paths if names_rolls(path[-1]) and not parse(path[-1])}
    for *around, key in paths:
        if (first := named.get(tuple(around), key)) != key:
            raise RerollError(
                f'{account.label} has numbers under both "{shorten(first)}" and "{shorten(key)}". '
                f"Name the key with the rolls with {option('column')}, or several with commas."
            )


def _with_rolls(entries: list[Entry], layout: Layout, account: RollLog) -> list[Entry]:
    """The entries that have a roll. They are all of one Sort, and at least one, or else the log is refused.

    If no field is named as a roll, all those of the commonest Sort are kept, and the table's reader chooses a column.
    """
    asked = (layout.column or "").casefold()
    are_kept = [asked in map(str.casefold, entry.fields) if asked else has_a_roll(entry) for entry in entries]
    if any(entry.sort is not Sort.RECORD for entry in compress(entries, are_kept)):  # then a "total" is their summary
        are_kept = [is_kept and not _has_only_totals(entry) for entry, is_kept in zip(entries, are_kept, strict=True)]
    if not any(are_kept) and len(entries) > 1:
        commonest = Counter(entry.sort for entry in entries).most_common(1)[0][0]
        are_kept = [entry.sort == commonest for entry in entries]
    kept = list(compress(entries, are_kept))
    paths_with_rolls = {entry.path for entry in kept}
    # A dropped entry is accounted for if it has a number that may be a roll, or stands in a list of rolls.
    for entry in (entry for entry, is_kept in zip(entries, are_kept, strict=True) if not is_kept):
        if numbers := sum(is_number(value) and not NOT_ROLLS.fullmatch(key) for key, value in entry.fields.items()):
            account.leave_out(_OTHER_NUMBERS, None, shown(entry.path), numbers)
        elif entry.path in paths_with_rolls:
            account.leave_out(_WITHOUT_ROLLS, None, shown(entry.path))
    sorts = {entry.sort: entry.path for entry in reversed(kept)}
    if len(sorts) > 1:
        keys = " and ".join(f'"{shown(path)}"' for path in sorts.values())
        cure = f"Name the key of those to judge with {option('column')}."
        raise RerollError(f"{account.label} has rolls in different forms, under {keys}. {cure}")
    if not kept:
        account.require_rolls()  # The account never has rolls, so this raises, and says what was left out.
    return kept


def _without_overlap(entries: list[Entry], account: RollLog) -> list[Entry]:
    """Keep either a tally named "total" or the tallies beside it, since it counts their rolls again.

    Those beside it are kept if they add up to it, and otherwise the total is.
    """
    if entries[0].sort not in _TALLIES:
        return entries
    tallies = {entry.path: Counter[str]() for entry in entries}
    for entry in entries:
        if COUNT.fullmatch(count := str(entry.fields["count"])):  # the table's reader refuses others
            tallies[entry.path][str(entry.fields["face"])] += as_count(count)
    # The innermost totals are settled first.
    for total in sorted((path for path in tallies if path and TOTAL.fullmatch(path[-1])), key=len, reverse=True):
        parts = [path for path in tallies if path != total and path[: len(total) - 1] == total[:-1]]
        if total in tallies and parts:
            adds_up = sum((tallies[path] for path in parts), Counter[str]()) == +tallies[total]  # + drops zeros
            if not all(tallies[path] <= tallies[total] for path in parts):
                cure = f"Name the key of those to judge with {option('column')}."
                raise RerollError(f'{account.label}: "{shown(total)}" is not the sum of the tallies beside it. {cure}')
            needless = [total] if adds_up else parts
            for path in needless:
                account.leave_out(_COUNTED_TWICE, None, shown(path), tallies.pop(path).total())
    return [entry for entry in entries if entry.path in tallies]


def _labelled(entries: list[Entry], account: RollLog) -> list[Fields]:
    """The entries as rows. The keys above an entry name its dice, and its group unless it names a player itself."""
    paths = list(dict.fromkeys(entry.path for entry in entries))
    shared = set(paths[0]).intersection(*paths)  # a key above every entry, such as "sessions", tells none apart
    names = {name for entry in entries for name in entry.fields}
    has_players = any(has_role(name, "player", "name") for name in names)
    keys_name_dice = all(any(map(dice_in, path)) for path in paths) and not any(
        has_role(name, "sides") for name in names
    )
    # Keys such as "hits" and "misses" have sorted the rolls by result. As groups, both would look unfair.
    are_sorted = any(tells_the_result(key) for path in paths for key in path if key not in shared)
    labels: dict[Path, Fields] = {path: {} for path in paths}
    for path, label in labels.items():
        if keys_name_dice:
            label["dice"] = str(next(filter(None, map(dice_in, reversed(path)))))
        group = [key for key in path if key not in shared and not tells_the_result(key)]
        group = [key for key in group if not (keys_name_dice and parse(key))]
        if len(paths) > 1:
            # "Under the key" has no role, so it does not compete with the entries' own column of players.
            label["under the key" if has_players else "player name"] = " ".join(group) or "all"
    if are_sorted:
        account.unordered.add(0)  # the account has no lines, so any number says that the whole log has lost its order
    return [labels[entry.path] | entry.fields for entry in entries]
