"""`reroll distance`."""

from typing import Annotated

import typer

from reroll.cli import options
from reroll.cli.output import say, say_json, users_code, warn


def distance(
    engine: options.EngineName,
    first: Annotated[str, typer.Argument(metavar="STATE", help="The state to count from.")],
    second: Annotated[str, typer.Argument(metavar="STATE", help="The state to count to.")],
    within: Annotated[
        str, typer.Option(metavar="K", help="If the distance cannot be computed, search up to K draws.")
    ] = "1e9",
    as_json: options.Json = False,
) -> None:
    """Count the draws from one state to another. It is negative if the second comes first.

    Example: reroll distance gm8 152 -988912903
    """
    from reroll import search
    from reroll.cli.progress import Terminal

    with users_code(), Terminal() as watcher:
        found = search.distance(engine, first, second, options.integer(within, "--within"), watcher)
    if as_json:
        say_json(vars(found))
    elif found.draws is not None:
        say(str(found.draws))
    if found.draws is None:
        if found.searched is None:
            warn("Neither state ever leads to the other.")
        else:
            warn(
                f"They are not within {found.searched:,} draws of each other, and no shortcut reaches further. "
                "They may come from different seeds. Raise --within to look on."
            )
        raise typer.Exit(1)
