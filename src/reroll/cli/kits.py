"""`reroll kits`."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from reroll.cli.options import Json
from reroll.cli.output import say, say_json, users_code, warn
from reroll.errors import RerollError

if TYPE_CHECKING:
    from reroll.wishes.listing import ListedKit, ListedParameter

WIDTH = 110  # of wrapped text


def kits(
    name: Annotated[str | None, typer.Argument(metavar="[KIT]", help="A kit whose conditions to list.")] = None,
    as_json: Json = False,
) -> None:
    """List the games that take wishes, or one game's conditions with their values.

    Example: reroll kits balatro
    """
    from reroll.games import registry
    from reroll.wishes.listing import listing

    with users_code():
        listed = [listing(registry.kit(name))] if name else list(_loadable())
    if as_json:
        say_json({"kits": listed})
    elif name:
        _say_kit(listed[0])
    else:
        for kit in listed:
            say(f"{kit['name']}: {kit['title']}")
            _say_wrapped(", ".join(each["name"] for each in kit["conditions"]), 2)
        say("\n`reroll kits KIT` shows one's conditions.")


def _loadable() -> Iterator["ListedKit"]:
    """Yield the listing of every kit that loads. A broken package's kit gets a warning instead."""
    from reroll.games import registry
    from reroll.wishes.listing import listing

    for name in registry.kit_names():
        try:
            yield listing(registry.kit(name))
        except RerollError as error:
            warn(str(error))


def _say_kit(kit: "ListedKit") -> None:
    say(f"{kit['name']}: {kit['title']}")
    _say_wrapped(f"Seeds: {kit['seeds']}", 2)
    if kit["evidence"]:
        _say_wrapped(f"Rests on: {kit['evidence']}", 2)
    for heading, settings in (("--set", kit["settings"]), ("--set, for reroll show", kit["show_settings"])):
        if settings:
            say(f"\n{heading}:")
        for each in settings:
            default = f" (default {each['default']})" if "default" in each else ""
            _say_wrapped(f"{each['name']}{default}: {_values(each)}", 2)
    said: dict[str, str] = {}  # for each long list of values that was printed, the words that refer back to it
    for condition in kit["conditions"]:
        say(f"\n{condition['form']}")
        if condition["help"]:
            _say_wrapped(condition["help"], 2)
        for each in condition["parameters"]:
            values = _values(each)
            _say_wrapped(f"{each['name']}: {said.get(values, values)}", 4)
            if len(values) > WIDTH:
                said.setdefault(values, f"as `{each['name']}` of {condition['name']}")


def _values(parameter: "ListedParameter") -> str:
    if "range" in parameter:
        return "{}..{}".format(*parameter["range"])
    kinds = {"int": "a whole number", "float": "a number", "bool": "true or false", "str": "text"}
    return ", ".join(parameter["values"]) if "values" in parameter else kinds.get(parameter["type"], "any value")


def _say_wrapped(text: str, indent: int) -> None:
    first, later = " " * indent, " " * (indent + 2)
    say(textwrap.fill(text, WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False))
