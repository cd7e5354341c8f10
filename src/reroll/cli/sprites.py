"""`reroll sprites`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from reroll import outputs
from reroll.cli import options
from reroll.cli.options import option
from reroll.cli.output import say, say_json, users_code
from reroll.errors import RerollError

DEFAULT_COUNT = 32


def sprites(
    recipe: Annotated[str, typer.Argument(metavar="RECIPE", help="What to make: invader, cactus, or a Python file.")],
    output: options.Picture,
    count: Annotated[
        int | None, option("N", f"How many sprites to make. [default: {DEFAULT_COUNT}]", "-n", "--count")
    ] = None,
    seed: Annotated[str, option("N", "The seed of the first sprite. Each later sprite adds 1.")] = "1",
    colour: Annotated[
        list[str] | None, option("RRGGBB", "Make the invader that has this colour; repeatable.", "--colour", "--color")
    ] = None,
    size: Annotated[str | None, option("N|WxH", "Each sprite's size in pixels.")] = None,
    scale: Annotated[int | None, typer.Option(min=1, max=256, metavar="N", help="Enlarge each pixel N times.")] = None,
    singles: Annotated[bool, typer.Option("--singles", help="Write each sprite to its own name_SEED.png.")] = False,
    strip: Annotated[bool, typer.Option("--strip", help="Write a strip for GameMaker, as name_stripN.png.")] = False,
    engine: options.Source = options.DEFAULT_SOURCE,
    as_json: options.Json = False,
) -> None:
    """Make sprites from seeds: a contact sheet, single pictures, or a strip. It prints the files' names.

    Example: reroll sprites invader -o invaders.png
    """
    from reroll.procgen import sprites as library
    from reroll.procgen.pictures import check_picture_output, encode_picture

    check_picture_output(output, recipe, engine)
    path = Path(output)
    sides = re.fullmatch(r"(?P<width>\d{1,6})(?:\s*[xX,]\s*(?P<height>\d{1,6}))?", (size or "").strip())
    if size and not sides:
        raise RerollError("--size takes a number, or a width and a height such as 11x8.")
    if colour and recipe.lower() != "invader":
        raise RerollError("--colour goes with the recipe invader. Other sprites come from --seed.")
    shape = (int(sides["width"]), int(sides["height"] or sides["width"])) if sides else None
    # GameMaker reads a strip's count from a name such as hero_strip8.png, so such a name asks for that strip.
    named_strip = re.fullmatch(r"(?P<stem>.*)_strip(?P<count>\d{1,6})", path.stem)
    stem = named_strip["stem"] if named_strip else path.stem
    if count is None:
        count = int(named_strip["count"]) if named_strip else DEFAULT_COUNT
    first = options.integer(seed, "--seed")
    with users_code():
        if colour:
            made = library.of_colours(colour, shape)
        else:
            made = library.sprites(recipe, range(first, first + count), shape, engine)
    pictures = {}
    if singles:
        pictures = {f"{stem}_{each.name}": library.enlarged(each.picture, scale or 1) for each in made}
    if strip or named_strip:
        pictures[f"{stem}_strip{len(made)}"] = library.strip(made, scale or 1)
    is_for_a_game = bool(singles or strip or named_strip)  # then the format must keep every pixel exactly
    if not is_for_a_game:
        pictures = {stem: library.contact_sheet(made, scale)}
    encoded = {
        str(path.parent / f"{name}{path.suffix}"): encode_picture(picture, output, exactly=is_for_a_game)
        for name, picture in pictures.items()
    }
    outputs.write_all(encoded)
    written = list(encoded)
    if as_json:
        say_json({"files": written, "names": [each.name for each in made]})
    else:
        say("\n".join(written))
