"""`reroll gml`."""

from typing import Annotated

import typer

from reroll.cli import options
from reroll.cli.output import give_script


def gml(
    last: Annotated[int, typer.Option(metavar="N", help="The tracer keeps the last N draws in memory.")] = 8192,
    output: options.SourceOutput = None,
    as_json: options.Json = False,
) -> None:
    """Print the drop-in tracer for GameMaker. Paste it into a new script.

    Example: reroll gml --last 100000
    """
    from reroll.trace.gml import tracer

    give_script(tracer(last), output, as_json)
