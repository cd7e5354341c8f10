"""`reroll check`."""

import os
import stat
import sys
from typing import Annotated

import typer

from reroll.cli import options
from reroll.cli.diff import difference_json
from reroll.cli.output import say, say_json


def check(
    command: Annotated[list[str], typer.Argument(metavar="-- PROGRAM...", show_default=False)],
    input_file: Annotated[
        str | None, typer.Option("--input", metavar="FILE", help="Give this file to each run as its standard input.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(metavar="S", help="Stop each run after S seconds.")] = None,
    runs: Annotated[int, typer.Option(metavar="N", help="Look for a difference in N runs.")] = 4,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Make N runs at a time. The default is one for each core.")
    ] = None,
    generator: options.Generator = None,
    ignore_stream: options.IgnoreStream = None,
    ignore_line: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Leave out the lines that hold this text; repeatable.")
    ] = None,
    ignore_file: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help='Leave out these files, such as "*.log"; repeatable.')
    ] = None,
    allow_writes: Annotated[
        bool, typer.Option("--allow-writes", help="Run even where Reroll cannot stop the program changing your files.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Run a program several times, and name the line that makes its runs differ.

    Example: reroll check -- python examples/fish/game.py --headless
    """
    from reroll.cli.progress import Terminal
    from reroll.trace import check as library
    from reroll.trace.wording import verdict_text

    # The name "-" stands for standard input. The input is read to its end before the first run, so only a file is taken
    # unasked: a pipe or a terminal might never end.
    if input_file is None and sys.stdin and _is_a_file(sys.stdin.fileno()):  # as after `< moves.txt`
        input_file = "-"
    with Terminal() as watcher:
        verdict = library.check(
            command,
            runs,
            jobs,
            ignore_stream or (),
            input=input_file,
            seconds=seconds,
            generators=generator or (),
            ignore_lines=ignore_line or (),
            ignore_files=ignore_file or (),
            allow_writes=allow_writes,
            watcher=watcher,
        )
    difference = verdict.difference
    if as_json:
        # Each field of `Verdict` and of its `Difference` is a key of the JSON, so renaming one changes what scripts
        # get.
        fields = {key: value for key, value in vars(verdict).items() if key != "difference"}
        say_json(fields | difference_json(difference))
    else:
        say(verdict_text(verdict))
    raise typer.Exit(0 if verdict.reproducible else 1)


def _is_a_file(descriptor: int) -> bool:
    return stat.S_ISREG(os.fstat(descriptor).st_mode)
