"""`reroll diff`."""

import textwrap
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reroll.cli import options
from reroll.cli.output import say, say_json, warn
from reroll.cli.trace import event_json, event_line

if TYPE_CHECKING:
    from reroll.trace.diff import Difference, Side


def diff(
    left: Annotated[str, typer.Argument(metavar="A", help="A trace or a GameMaker log: the left run.")],
    right: Annotated[str, typer.Argument(metavar="B", help="Another: the right run.")],
    ignore_sites: Annotated[bool, typer.Option("--ignore-sites", help="Compare only calls and results.")] = False,
    ignore_stream: options.IgnoreStream = None,
    ignore_early_draws: Annotated[
        bool, typer.Option("--ignore-early-draws", help="Leave out the draws before a stream's first seeding.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Find the first point at which two runs part, and why.

    Example: reroll diff examples/particles.log examples/particles.log
    """
    from reroll.trace import diff as library

    difference = library.diff(left, right, ignore_sites, ignore_stream or (), ignore_early_draws)
    if as_json:
        say_json(difference_json(difference))
    elif difference.diverged:
        report(difference)
    elif difference.diverged is None:
        say(_filled(f"Not known. {difference.explanation}"))
    else:
        say("The runs agree.\nThat is in their draws and checkpoints. `reroll check` compares their output too.")
    for note in difference.notes:
        warn(note)
    raise typer.Exit(0 if difference.diverged is False else 1)


def difference_json(difference: "Difference") -> dict[str, Any]:
    def side_json(side: "Side | None") -> dict[str, Any] | None:
        if side is None:
            return None
        around = {name: list(map(event_json, getattr(side, name))) for name in ("before", "after")}
        return {"site": None} | (event_json(side.event) if side.event else {}) | {"frame": side.frame} | around

    return vars(difference) | {"left": side_json(difference.left), "right": side_json(difference.right)}


def _filled(text: str) -> str:
    return textwrap.fill(text, 110, break_long_words=False, break_on_hyphens=False)


def report(difference: "Difference") -> None:
    say(_filled(f"{difference.cause}: {difference.explanation}"))
    for name, side in (("left", difference.left), ("right", difference.right)):
        if side is None:
            continue
        say(f"\n{name}: {side.trace}, stream {difference.stream}{f', frame {side.frame}' if side.frame else ''}")
        for event in side.before:
            say(f" {event_line(event)}")
        say(f">{event_line(side.event)}" if side.event else f">{'':10}nothing more on this stream")
        for frame in side.event.stack[1:] if side.event else ():
            say(f"{'':13}from {frame}")
        for event in side.after:
            say(f" {event_line(event)}")
