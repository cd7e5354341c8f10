"""`reroll show`."""

from collections.abc import Iterator, Mapping
from typing import Annotated

import typer

from reroll.cli import options
from reroll.cli.output import say, say_json, users_code


def show(
    kit: Annotated[str, typer.Argument(metavar="KIT", help="A name from `reroll kits`, or a Python file.")],
    seed: Annotated[str, typer.Argument(metavar="SEED", help="The seed, as you would type it in the game.")],
    settings: options.Settings = None,
    picture: options.ExtraPicture = None,
    as_json: options.Json = False,
) -> None:
    """Say what one seed gives in a game.

    Example: reroll show balatro ALEEB --set antes=2
    """
    from reroll.search import showing

    if picture:
        from PIL import Image

        from reroll.procgen.pictures import check_picture_output, save_picture

        check_picture_output(picture, kit)
    with users_code():
        shown = showing.show(kit, seed, options.settings(settings), picture=bool(picture))
    if picture:
        save_picture(Image.fromarray(shown.picture), picture)
    if as_json:
        say_json({"kit": shown.kit, "seed": shown.seed, "settings": dict(shown.settings), "contents": shown.contents})
    elif shown.contents is not None:
        say("\n".join(_outline(shown.contents)))


def _outline(value: object, margin: str = "") -> Iterator[str]:
    """Yield the lines of nested dicts and lists, with each level of dicts indented further."""
    if isinstance(value, Mapping):
        for name, item in value.items():
            if (line := _on_one_line(item)) is None:
                yield f"{margin}{name}:"
                yield from _outline(item, margin + "  ")
            else:
                yield f"{margin}{name}: {line}"
    elif isinstance(value, list | tuple):
        for item in value:
            if (line := _on_one_line(item)) is None:
                yield from _outline(item, margin)
            else:
                yield margin + line
    else:
        yield from (margin + line for line in str(value).splitlines())


def _on_one_line(value: object) -> str | None:
    """Write a plain value or a flat list as one line. Return None for anything that takes several."""
    if isinstance(value, list | tuple):
        is_flat = not any(isinstance(item, Mapping | list | tuple) for item in value)
        return (", ".join(map(str, value)) or "none") if is_flat else None
    return None if isinstance(value, Mapping) or "\n" in str(value) else str(value)
