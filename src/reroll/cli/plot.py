"""`reroll plot`."""

import re
from typing import Annotated

import typer

from reroll.cli import options
from reroll.cli.output import say_json, users_code
from reroll.errors import RerollError

_TWO_ANGLES = re.compile(r"\s*(-?\d{1,3}(?:\.\d+)?)[, ]+(-?\d{1,3}(?:\.\d+)?)\s*")  # such as -55,22.5


def plot(
    name: Annotated[
        str,
        typer.Argument(metavar="NAME", help='A distribution, an engine, "draws" for those of --engine, or "gallery".'),
    ],
    output: options.Picture,
    count: Annotated[int | None, typer.Option("-n", "--count", metavar="N", help="How many points to draw.")] = None,
    histogram: Annotated[bool, typer.Option("--histogram", help="Draw a histogram, with the ideal curve.")] = False,
    turn: Annotated[
        str | None, typer.Option(metavar="AZIMUTH,ELEVATION", help="The angles to look from, in degrees.")
    ] = None,
    seed: options.Seed = None,
    engine: options.Source = options.DEFAULT_SOURCE,
    as_json: options.Json = False,
) -> None:
    """Draw points in space with their shadows, from a distribution or from an engine's successive draws.

    Example: reroll plot on-sphere -o sphere.png
    """
    from reroll.engines.registry import is_engine_name
    from reroll.procgen import plots
    from reroll.procgen.pictures import check_picture_output, save_picture

    check_picture_output(output, engine, name)
    angles = _TWO_ANGLES.fullmatch(turn or "")
    if turn and not angles:
        raise RerollError('--turn takes two angles, such as "-55,22".')
    if is_engine_name(name.lower()) or name.lower().endswith(".py"):
        if engine != options.DEFAULT_SOURCE:
            raise RerollError(f"{name} is an engine already. Leave out --engine, or name a distribution.")
        name, engine = plots.DRAWS, name  # an engine's name asks for a plot of its draws
    with users_code():
        view = (float(angles[1]), float(angles[2])) if angles else None
        save_picture(plots.plot(name, options.generator(engine, seed), count, histogram, view), output)
    if as_json:
        say_json({"files": [output]})
