"""The seeds that games are likely to use, for engines with too many to try them all."""

import time
from typing import NamedTuple

from reroll.engines import Engine

HOUR, DAY = 3600, 86_400  # seconds
TEN_YEARS = 3653 * DAY
SMALL_SEED_WEIGHT = 5  # seeds that people type or count up are likelier than any one guess at the clock


class Seeds(NamedTuple):
    name: str
    numbers: range
    weight: float = 1  # how likely they are, beside the other ranges; the planner divides a sweep's cost by it


def likely_seeds(engine: type[Engine]) -> list[Seeds]:
    """The likely ranges of seeds, from a million of them to 300 million.

    The planner sorts them by their cost, so only the first one's place matters: it keeps its turn before a quick sweep
    of all seeds. Times in seconds reach a day ahead, since clocks and time zones differ.
    """
    now = int(time.time())
    return [
        Seeds("a seed below a million", range(engine.seeds.start, 10**6), SMALL_SEED_WEIGHT),
        Seeds("a seed from the clock's seconds in the last 30 days", range(now - 30 * DAY, now + DAY)),
        Seeds("a seed from the clock's milliseconds in the last hour", range((now - HOUR) * 1000, (now + 1) * 1000)),
        Seeds("a seed from the clock's milliseconds in the last day", range((now - DAY) * 1000, (now + 1) * 1000)),
        Seeds("a seed below 100 million", range(engine.seeds.start, 10**8)),
        Seeds("a seed from the clock's seconds in the last 10 years", range(now - TEN_YEARS, now + DAY)),
    ]


def takes_seed(engine: type[Engine], seed: float) -> bool:
    """Whether the engine accepts this seed. Some refuse negative ones."""
    try:
        engine().seed(int(seed))
    except ValueError:
        return False
    return True
