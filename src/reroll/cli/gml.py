"""`reroll gml`."""

from typing import Annotated

import typer

from reroll.cli import options
from reroll.cli.output import say, say_json


def gml(
    last: Annotated[int, typer.Option(metavar="N", help="The size of its ring buffer.")] = 8192,
    output: Annotated[str | None, typer.Option("--output", "-o", metavar="FILE", help="Write it to this file.")] = None,
    as_json: options.Json = False,
) -> None:
    """Print the drop-in tracer for GameMaker. Paste it into a new script.

    Example: reroll gml --last 100000
    """
    from reroll import outputs
    from reroll.trace.gml import tracer

    if output is not None:
        outputs.check_writable(output)
    script = tracer(last)
    if output is not None:
        outputs.write_bytes(output, script.encode())
    if as_json:
        say_json({"script": script})
    elif output is None:
        say(script.rstrip())
