"""The formats `tabletop` and `discord`: the JSON that Foundry, Roll20 and Discord export of a chat.

A "term" is Foundry's or Roll20's object for some equal dice, such as {"faces": 20, "results": [{"result": 7}]}.

A tabletop's message holds its dice as data, perhaps in JSON inside a string, and every face is logged as a roll of one
die, whatever the formula kept or added. Discord's messages are only text, so they go to `chat`. Both detectors may be
asked of any JSON, and `is_discord` gives way to `is_tabletop`.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from reroll.audit.dice import MAX_SIDES, die
from reroll.audit.formats import chat
from reroll.audit.formats.log import UNKNOWN_RULES, UNREADABLE, RollLog
from reroll.audit.formats.sheets import has_role
from reroll.audit.formats.source import Source, load_json
from reroll.audit.formats.speakers import name_in
from reroll.audit.formats.throws import message_in
from reroll.tables import NUMBER

_NAMES = ("alias", "nickname", "name", "username")  # the keys of a person's name, the best first
_ADDS_DICE = re.compile(r"explod|reroll|'[xr]")  # as Roll20 and Foundry write their rules


def is_tabletop(source: Source) -> bool:
    return "results" in source.text and any(_terms_in(source.data))


def read_tabletop(source: Source) -> RollLog:
    log = RollLog(source.label, unit="message")
    for number, (message, owner) in enumerate(_messages(source.data, ""), 1):
        terms = list(_terms_in(message))
        for term in terms:
            _add(log, number, term, _speaker(message) or owner)
        if not terms and _has_a_roll(message):
            log.leave_out(UNREADABLE, number, json.dumps(message))
    return log.require_rolls()


def is_discord(source: Source) -> bool:
    messages = _messages(source.data, "") if '"author"' in source.text and not is_tabletop(source) else ()
    return any(isinstance(message.get("author"), dict) and _text_of(message) for message, _ in messages)


def read_discord(source: Source) -> RollLog:
    messages = enumerate(_messages(source.data, ""), 1)
    rows = ((number, _speaker(message), _text_of(message)) for number, (message, _) in messages)
    return chat.of_rows(RollLog(source.label, unit="message"), rows)


def _messages(value: object, owner: str) -> Iterator[tuple[dict[str, object], str]]:
    """Yield every message, wherever it stands, with its owner, who is its player if it names none itself.

    An object is a message if it has a speaker, content or dice, or nothing nested, unless it has a key "messages". In
    {"Ann": [...]} the owner is the list's key. In {"actors": [{"name": "Ann", "rolls": [...]}]} it is first "actors",
    and then the name. Pass "" at the top.
    """
    if isinstance(value, list):
        for item in value:
            yield from _messages(item, owner)
    elif isinstance(value, dict):
        inner = {key: item for key, item in value.items() if isinstance(item, dict | list)}
        is_message = _speaker(value) or "content" in value or _is_term(value) or not inner
        if is_message and "messages" not in inner:
            yield value, owner
        else:
            for key, item in inner.items():
                name = value["name"] if owner and isinstance(value.get("name"), str) else owner
                yield from _messages(item, name or (key if isinstance(item, list) else ""))


def _terms_in(value: object) -> Iterator[dict[str, object]]:
    """Yield the terms anywhere in a value. Both programs also keep JSON inside strings."""
    if isinstance(value, str) and value.startswith("{") and '"results"' in value:
        with suppress(json.JSONDecodeError):
            yield from _terms_in(load_json(value))
    elif isinstance(value, list):
        for item in value:
            yield from _terms_in(item)
    elif isinstance(value, dict):
        if _is_term(value):
            yield value
        else:  # "flags" may hold copies of the rolls
            yield from _terms_in([item for key, item in value.items() if key != "flags"])


def _is_term(value: dict[str, object]) -> bool:
    return ("faces" in value or "sides" in value) and isinstance(value.get("results"), list)


def _add(log: RollLog, number: int, term: dict[str, object], player: str) -> None:
    """Add a term's faces to the log. Foundry's keys are "faces", "modifiers" and "result", and the others Roll20's."""
    written = str(term.get("faces", term.get("sides")))
    rules = str(term.get("mods", term.get("modifiers")))
    results = term["results"]
    assert isinstance(results, list)  # `_is_term` has checked that
    faces = [each.get("result", each.get("v")) if isinstance(each, dict) else each for each in results]
    if not NUMBER.fullmatch(written):
        log.leave_out(UNREADABLE, number, json.dumps(term))
        return
    sides = int(float(written))
    are_sums = "compounding" in rules or "penetrating" in rules
    if are_sums or term.get("class") == "Coin" or not 2 <= sides <= MAX_SIDES:
        log.leave_out(UNKNOWN_RULES, number, f"d{sides} {rules}", len(faces))
        return
    is_fate = bool(term.get("fate")) or term.get("class") == "FateDie"
    log.add(number, list(map(str, faces)), die(0 if is_fate else sides), player)  # 0 sides stand for a Fate die
    if _ADDS_DICE.search(rules):
        log.unordered.add(number)


def _has_a_roll(message: dict[str, object]) -> bool:
    """Whether a message without Foundry's or Roll20's dice has a roll in some other form."""
    results = [value for key, value in message.items() if has_role(key, "result", "natural")]
    numbers = [each for value in results for each in (value if isinstance(value, list) else [value])]
    text = _text_of(message)
    return (
        any(type(each) is int for each in numbers)
        or "data-roll=" in text
        or any(message_in(line).throws for line in text.split("\n"))
    )


def _speaker(record: object) -> str:
    """Whose roll a message has: the person who asked a bot, or whom it answers, or else its author."""
    if not isinstance(record, dict):
        return ""
    asker = record.get("interaction")
    people = [asker.get("user")] if isinstance(asker, dict) else []
    if isinstance(mentions := record.get("mentions"), list):
        people += mentions[:1]  # a bot answers someone
    for person in (*people, *map(record.get, ("speaker", "who", "author", "user", "player"))):
        name = next(filter(None, map(person.get, _NAMES)), None) if isinstance(person, dict) else person
        if name and isinstance(name, str):
            return name
    return ""


def _text_of(value: object) -> str:
    """A Discord message's content and embeds."""
    if isinstance(value, dict):
        actor = name_in(title) if isinstance(title := value.get("title"), str) else ""  # "Ann attacks with a sword!"
        value = [actor and f"{actor}:", *map(value.get, ("content", "embeds", "description", "fields", "value"))]
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text_of, value)))
    return value if isinstance(value, str) else ""
