"""`reroll csharp`."""

from reroll.cli import options
from reroll.cli.output import give_script


def csharp(output: options.SourceOutput = None, as_json: options.Json = False) -> None:
    """Print the drop-in tracer for Unity and other C#. Add it to the project as Reroll.cs.

    Example: reroll csharp
    """
    from reroll.trace.runtimes.csharp import tracer

    give_script(tracer(), output, as_json)
