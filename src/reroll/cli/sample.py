"""`reroll sample`."""

from typing import Annotated

import typer

from reroll.cli import options
from reroll.cli.output import say, say_json, users_code
from reroll.errors import RerollError

MAX_JSON_ITEMS = 5_000_000  # JSON is built whole in memory, where plain output is streamed
AT_ONCE = 100_000  # plain output is made and printed this many values at a time
NAMES = "The distribution: unsigned, signed, triangular, gaussian, bell, in-circle, on-circle, in-sphere or on-sphere."


def sample(
    name: Annotated[str, typer.Argument(metavar="NAME", help=NAMES)],
    count: Annotated[int, typer.Option("-n", "--count", min=0, metavar="N", help="How many values to print.")] = 10,
    seed: options.Seed = None,
    engine: options.Source = options.DEFAULT_SOURCE,
    as_json: options.Json = False,
) -> None:
    """Print values of a distribution, one a line.

    Example: reroll sample on-sphere -n 3 --seed 1
    """
    from reroll.procgen.arrays import fill
    from reroll.procgen.distributions import named

    distribution = named(name)
    if as_json and count > MAX_JSON_ITEMS:
        raise RerollError(f"--json holds at most {MAX_JSON_ITEMS:,} values. Leave it out to stream more.")
    with users_code():
        rng = options.generator(engine, seed)
    if as_json:
        return say_json({"values": fill(distribution, rng, count).tolist(), "state": rng.save()})
    for first in range(0, count, AT_ONCE):
        values = fill(distribution, rng, min(count - first, AT_ONCE))
        say("\n".join(" ".join(map(repr, row)) for row in values.reshape(len(values), -1).tolist()))
    return None
