"""`reroll engines`."""

import textwrap
from collections.abc import Iterator
from typing import Annotated

import typer

from reroll.cli.options import Json
from reroll.cli.output import say, say_json, users_code, warn
from reroll.engines import Engine, all_names, engine_class
from reroll.errors import RerollError


def engines(
    name: Annotated[str | None, typer.Argument(metavar="[ENGINE]", help="Show only this one.")] = None,
    as_json: Json = False,
) -> None:
    """List the engines, with their calls and the evidence for them.

    Example: reroll engines gm8
    """
    from reroll.rolls.terms import signature

    with users_code():
        classes = [engine_class(name)] if name else list(_loadable())
    calls = {cls: [signature(cls, call) for call in cls.calls()] for cls in classes}
    if as_json:
        listed = [
            {
                "name": cls.name,
                "title": cls.title,
                "evidence": cls.evidence,
                "calls": calls[cls],
                "refused": cls.refused,
            }
            for cls in classes
        ]
        return say_json({"engines": listed})
    for cls in classes:
        say(f"{cls.name}: {cls.title}" if cls.title else cls.name)
        _field("evidence", cls.evidence)
        _field("calls", ", ".join(call.replace(" ", "\N{NO-BREAK SPACE}") for call in calls[cls]))
        for reason in dict.fromkeys(cls.refused.values()) if name else ():
            _field("refused", f"{', '.join(call for call in cls.refused if cls.refused[call] == reason)}: {reason}")
    return None


def _loadable() -> Iterator[type[Engine]]:
    """All engines, but for those of a broken package."""
    for name in all_names():
        try:
            yield engine_class(name)
        except RerollError as error:
            warn(str(error))


def _field(label: str, text: str) -> None:
    wrapped = textwrap.fill(text, 100, initial_indent=f"  {label:10}", subsequent_indent=" " * 12)
    say(wrapped.replace("\N{NO-BREAK SPACE}", " "))
