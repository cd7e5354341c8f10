"""`reroll diff`."""

from typing import TYPE_CHECKING, Annotated

import typer

from reroll.cli import options
from reroll.cli.output import say, say_json, warn
from reroll.cli.trace import event_json

if TYPE_CHECKING:
    from reroll.trace.diff import Difference, Side


def diff(
    left: Annotated[str, typer.Argument(metavar="A", help="The first run's trace or GameMaker log, shown as left.")],
    right: Annotated[str, typer.Argument(metavar="B", help="The second run's, shown as right.")],
    ignore_sites: Annotated[
        bool, typer.Option("--ignore-sites", help="Compare only calls and results, and not the lines that made them.")
    ] = False,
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
    from reroll.trace.wording import difference_text

    difference = library.diff(left, right, ignore_sites, ignore_stream or (), ignore_early_draws)
    if as_json:
        say_json(difference_json(difference))
    else:
        say(difference_text(difference))
    for note in difference.notes:
        warn(note)
    raise typer.Exit(0 if difference.diverged is False else 1)


def difference_json(difference: "Difference") -> dict[str, object]:
    return vars(difference) | {"left": _side_json(difference.left), "right": _side_json(difference.right)}


def _side_json(side: "Side | None") -> dict[str, object] | None:
    """Describe one run at the difference: the event there, if the run has one, and the events round it."""
    if side is None:
        return None
    event = event_json(side.event) if side.event else {}
    before, after = list(map(event_json, side.before)), list(map(event_json, side.after))
    return {"site": None, **event, "frame": side.frame, "before": before, "after": after}
