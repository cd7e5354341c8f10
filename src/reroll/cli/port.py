"""`reroll port`."""

from typing import Annotated

import typer

from reroll.cli import options
from reroll.cli.output import say, say_json, users_code, warn

_LANGUAGES = "The language to write: c, csharp, js, mjs (an ES module), lua, gdscript, gml, or gml8 (Game Maker 8)."


def port(
    engine: options.EngineName,
    language: Annotated[str, typer.Option("--lang", metavar="LANGUAGE", help=_LANGUAGES)],
    output: options.SourceOutput = None,
    self_test: Annotated[
        bool, typer.Option("--self-test", help="Add a program that checks the port against Reroll's results.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Print an engine as one file of source code.

    Example: reroll port unity --lang csharp -o UnityRandom.cs
    """
    from reroll import outputs
    from reroll import port as library

    if output is not None:
        outputs.check_writable(output, engine)
    with users_code():
        ported = library.port(engine, language, self_test)
    if output is not None:
        outputs.write_bytes(output, ported.source.encode())
    if as_json:
        return say_json({"source": ported.source, "left_out": ported.left_out})
    if output is None:
        say(ported.source.rstrip())
    if ported.left_out:
        warn(f"Left out, for the reasons at the top of the file: {', '.join(ported.left_out)}.")
    return None
