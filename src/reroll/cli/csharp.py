"""`reroll csharp`."""

from typing import Annotated

import typer

from reroll.cli import options
from reroll.cli.output import say, say_json


def csharp(
    output: Annotated[str | None, typer.Option("--output", "-o", metavar="FILE", help="Write it to this file.")] = None,
    as_json: options.Json = False,
) -> None:
    """Print the drop-in tracer for Unity and other C#. Add it to the project as Reroll.cs.

    Example: reroll csharp
    """
    from reroll import outputs
    from reroll.trace.runtimes.csharp import tracer

    if output is not None:
        outputs.check_writable(output)
        outputs.write_bytes(output, tracer().encode())
    if as_json:
        say_json({"script": tracer()})
    elif output is None:
        say(tracer().rstrip())
