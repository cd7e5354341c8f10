"""Rolls in JSON: the chat exports of Foundry, Roll20 and Discord, and plain lists of records."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from reroll.audit.dice import MAX_SIDES, Dice, die
from reroll.audit.reading import chat
from reroll.audit.reading.log import RollLog
from reroll.audit.reading.speakers import name_in
from reroll.errors import RerollError

MAX_FIELDS = 100


def read(text: str, label: str, note: Callable[[str], None]) -> RollLog | str:
    """Plain records come back as the text of a table."""
    try:
        records = list(_records(_load(text)))
        log = RollLog(label, unit="message")
        for number, record in enumerate(records, 1):
            for dice, faces in _dice_in(record):
                log.add(number, faces, dice, _speaker(record))
    except json.JSONDecodeError as error:
        raise RerollError(f"{label}, line {error.lineno}: this is not valid JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise RerollError(f"{label} is JSON that is nested too deeply, or has a number that is too long.") from None
    if log.cells:
        return log
    if any(isinstance(record, dict) and isinstance(record.get("author"), dict) for record in records):
        rows = ((number, _speaker(record), _text_of(record)) for number, record in enumerate(records, 1))
        return chat.of_rows(log, rows, note)
    return _as_table(records)


def _load(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        return [json.loads(line) for line in text.split("\n") if line.strip()]  # Foundry's messages.db


def _records(data: Any) -> Iterator[Any]:
    """The messages, which may be a list, the longest list in an object, or the values of objects by their ids."""
    if isinstance(data, list):
        for item in data:
            is_by_id = isinstance(item, dict) and item and all(isinstance(each, dict) for each in item.values())
            yield from _records(item) if is_by_id or isinstance(item, list) else [item]
    elif lists := [value for value in data.values() if isinstance(value, list)]:
        yield from _records(max(lists, key=len))
    elif all(isinstance(value, dict) for value in data.values()):
        yield from data.values()
    else:  # a tally
        yield from ({"face": face, "count": count} for face, count in data.items())


def _dice_in(value: Any) -> Iterator[tuple[Dice, list[int]]]:
    """Each die's results. Both programs keep JSON inside strings."""
    if isinstance(value, str) and value.startswith("{") and '"results"' in value:
        with suppress(json.JSONDecodeError):
            yield from _dice_in(json.loads(value))
    elif isinstance(value, list):
        for item in value:
            yield from _dice_in(item)
    elif isinstance(value, dict):
        if found := _die_of(value):
            yield found
        else:  # "flags" may hold copies of the rolls
            yield from _dice_in([item for key, item in value.items() if key != "flags"])


def _die_of(term: dict[str, Any]) -> tuple[Dice, list[int]] | None:
    sides, results = term.get("faces", term.get("sides")), term.get("results")
    if type(sides) is not int or not 2 <= sides <= MAX_SIDES or not isinstance(results, list):
        return None
    rules = str(term.get("mods", term.get("modifiers")))
    if any(rule in rules for rule in ("compounding", "penetrating")) or term.get("class") == "Coin":
        return None  # their results are not single faces
    faces = [each.get("result", each.get("v")) if isinstance(each, dict) else each for each in results]
    is_fate = bool(term.get("fate")) or term.get("class") == "FateDie"
    return die(0 if is_fate else sides), [face for face in faces if type(face) is int]


def _speaker(record: Any) -> str:
    if not isinstance(record, dict):
        return ""
    asker = record.get("interaction")
    people = [asker.get("user")] if isinstance(asker, dict) else []
    if isinstance(mentions := record.get("mentions"), list):
        people += mentions[:1]  # a bot answers someone
    for person in (*people, *map(record.get, ("speaker", "who", "author", "user", "player"))):
        name = (
            person.get("alias") or person.get("nickname") or person.get("name") if isinstance(person, dict) else person
        )
        if name and isinstance(name, str):
            return name
    return ""


def _text_of(value: Any) -> str:
    """A Discord message's content and embeds."""
    if isinstance(value, dict):
        actor = name_in(title) if isinstance(title := value.get("title"), str) else ""  # "Ann attacks with a sword!"
        value = [actor and f"{actor}:", *map(value.get, ("content", "embeds", "description", "fields", "value"))]
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text_of, value)))
    return value if isinstance(value, str) else ""


def _as_table(records: list[Any]) -> str:
    def cell(value: Any) -> str:
        if isinstance(value, dict) and "name" in value:
            return str(value["name"])
        return " ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)

    rows = [record if isinstance(record, dict) else {"roll": record} for record in records]
    names = list(dict.fromkeys(name for row in rows for name in row))[:MAX_FIELDS]
    writer = csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n")
    writer.writerows([names, *([cell(row.get(name)) for name in names] for row in rows)])
    return text.getvalue()
