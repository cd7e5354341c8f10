"""`reroll engines`."""

import textwrap
from collections.abc import Iterator
from typing import Annotated

import typer

from reroll.cli.options import Json
from reroll.cli.output import say, say_json, users_code, warn
from reroll.engines import Engine, all_names, engine_class
from reroll.engines.known_games import GAMES, used_by
from reroll.engines.registry import is_engine_name
from reroll.errors import RerollError


def engines(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="An engine to show in full, or a game or language to look for."),
    ] = None,
    as_json: Json = False,
) -> None:
    """List the engines, find a game's, or show one with its calls and the evidence for it.

    Example: reroll engines undertale
    """
    from reroll.rolls.terms import signature

    with users_code():
        names_an_engine = name is not None and (is_engine_name(name.lower()) or name.lower().endswith(".py"))
        classes = [engine_class(name)] if name and names_an_engine else list(_loadable())
        if name and not names_an_engine:
            classes = used_by(name, classes)
    calls = {cls: [signature(cls, call) for call in cls.calls()] for cls in classes}
    if as_json:
        listed = [
            {
                "name": cls.name,
                "title": cls.title,
                "games": GAMES.get(cls.name, ()),
                "evidence": cls.evidence,
                "calls": calls[cls],
                "refused": cls.refused,
            }
            for cls in classes
        ]
        say_json({"engines": listed})
    elif len(classes) > 1:
        _list(classes)
    else:
        _show(classes[0], calls[classes[0]])


def _list(classes: list[type[Engine]]) -> None:
    width = max(len(cls.name) for cls in classes)
    for cls in classes:
        say(f"{cls.name:{width}}  {cls.title}".rstrip())


def _show(cls: type[Engine], calls: list[str]) -> None:
    say(f"{cls.name}: {cls.title}" if cls.title else cls.name)
    if cls.name in GAMES:
        _field("games", "; ".join(GAMES[cls.name]))
    _field("evidence", cls.evidence)
    # No-break spaces keep each call on one line. `_field` turns them back into spaces.
    _field("calls", ", ".join(call.replace(" ", "\N{NO-BREAK SPACE}") for call in calls))
    for reason in dict.fromkeys(cls.refused.values()):
        _field("refused", f"{', '.join(call for call in cls.refused if cls.refused[call] == reason)}: {reason}")


def _loadable() -> Iterator[type[Engine]]:
    """Yield every engine that loads. A broken package's engine gets a warning instead."""
    for name in all_names():
        try:
            yield engine_class(name)
        except RerollError as error:
            warn(str(error))


def _field(label: str, text: str) -> None:
    wrapped = textwrap.fill(text, 100, initial_indent=f"  {label:10}", subsequent_indent=" " * 12)
    say(wrapped.replace("\N{NO-BREAK SPACE}", " "))
