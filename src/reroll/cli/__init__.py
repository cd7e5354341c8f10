"""The command line. Each command has a file, which reads its options, calls the library and prints the answer.

A command imports the library only when it runs, so that starting is quick. Its docstring is its help. To add a command,
register it here and give it a line in `listing.JOBS`.
"""

import sys
from typing import Annotated

import typer

from reroll.cli import (
    audit,
    c,
    check,
    crack,
    csharp,
    diff,
    distance,
    dither,
    duel,
    engines,
    explain,
    gml,
    key,
    kits,
    odds,
    paint,
    plot,
    port,
    roll,
    route,
    sample,
    search,
    show,
    sprites,
    trace,
    ui,
)
from reroll.cli.listing import CommandsByJob
from reroll.cli.output import say, warn
from reroll.cli.streams import OutputFailed, prepare_streams
from reroll.errors import RerollError
from reroll.options import as_flag, namer

app = typer.Typer(
    cls=CommandsByJob,
    help='The workbench for game randomness.\n\nExample: reroll roll gm8 --seed 152 "random(100)"',
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(engines.engines)
app.command()(roll.roll)
app.command(context_settings={"ignore_unknown_options": True})(distance.distance)  # states may be negative
app.command()(crack.crack)
app.command()(route.route)
app.command()(search.search)
app.command()(explain.explain)
app.command()(kits.kits)
app.command(context_settings={"ignore_unknown_options": True})(show.show)  # seeds may be negative
app.command()(trace.trace)
app.command()(diff.diff)
app.command()(check.check)
app.command()(gml.gml)
app.command()(csharp.csharp)
app.command()(c.c)
app.command()(audit.audit)
app.command()(odds.odds)
app.command()(duel.duel)
app.command()(key.key)
app.command()(port.port)
app.command()(sample.sample)
app.command()(plot.plot)
app.command()(dither.dither)
app.command()(sprites.sprites)
app.add_typer(paint.paint, name="paint")
app.command()(ui.ui)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        say(f"reroll {version('reroll')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")


@app.callback()
def _options(version: Annotated[bool, _VERSION] = False) -> None:
    pass  # it only declares the options that come before a command


def main() -> None:
    """Run the command line. A user's mistake ends it with one message and status 2, and never with a traceback."""
    prepare_streams()
    namer.set(as_flag)
    try:
        try:
            app(prog_name="reroll", windows_expand_args=False)
        finally:
            sys.stdout.flush()
    except RerollError as error:
        if not (isinstance(error, OutputFailed) and error.is_closed):  # a reader such as `head` has what it wants
            warn(str(error))
        sys.exit(2)
    except MemoryError:
        warn("There is not enough memory for this. Use a part of the input.")
        sys.exit(2)
