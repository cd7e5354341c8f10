"""The seeds that games are likely to use, for engines with too many to try them all."""

import time
from typing import NamedTuple

from reroll.engines import Engine

DAY = 86_400


class Seeds(NamedTuple):
    name: str
    numbers: range
    weight: float = 1  # how likely they are, beside the other ranges


def likely_seeds(engine: type[Engine]) -> list[Seeds]:
    """The likely ranges of seeds, smallest first. Times reach a day ahead, since clocks and time zones differ."""
    now = int(time.time())
    return [
        Seeds("a seed below a million", range(engine.seeds.start, 10**6), weight=5),
        Seeds("a seed from the clock's seconds in the last 30 days", range(now - 30 * DAY, now + DAY)),
        Seeds("a seed from the clock's milliseconds in the last hour", range((now - 3600) * 1000, (now + 1) * 1000)),
        Seeds("a seed from the clock's milliseconds in the last day", range((now - DAY) * 1000, (now + 1) * 1000)),
        Seeds("a seed below 100 million", range(engine.seeds.start, 10**8)),
        Seeds("a seed from the clock's seconds in the last 10 years", range(now - 3653 * DAY, now + DAY)),
    ]


def takes_seed(engine: type[Engine], seed: float) -> bool:
    """Some engines refuse negative seeds."""
    try:
        engine().seed(int(seed))
    except ValueError:
        return False
    return True
