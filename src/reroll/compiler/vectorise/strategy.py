"""The ways to vectorise the same blocks, each for one purpose."""

from dataclasses import dataclass, replace
from enum import Enum, auto


class Retries(Enum):
    """What becomes of the lanes that enter a `while` loop which others skip, as those that reject a draw do."""

    FOLLOWED = auto()  # they run the loop, however few they are
    RAREST_LEFT = auto()  # they are undecided, if they are so few that this costs nothing
    LEFT = auto()  # they are undecided unless they are many, so that every draw has a known position
    SKIPPED = auto()  # they skip the loop too, which gives the first try alone. The caller gets the loops' tests


@dataclass(frozen=True)
class Strategy:
    retries: Retries = Retries.RAREST_LEFT
    unroll_budget: int = 3000  # for one loop, in requests for nodes
    for_speed: bool = True  # allow rewrites that hide the arithmetic from analysis
    rolls_uneven_loops: bool = False  # roll every loop whose number of rounds varies, however short
    shares_work: bool = False  # test for a rare retry whatever the path, so that unrolled rounds share one test
    # If set, outermost loops are unrolled, and the lanes that are still in one after so many requests are undecided.
    stops_after: int | None = None
    # A varying index costs a select for each item in registers. From this many on, a lane's own array is cheaper.
    max_in_registers: int = 20


SWEEP = Strategy()
COMPACT = Strategy(rolls_uneven_loops=True)  # for kernels that branch
UNROLLED = Strategy(unroll_budget=400_000, shares_work=True)
# For early tests. That makes about 1,200 nodes, and a longer test costs more than the general tier's exits do.
BEGINNING = Strategy(stops_after=2000)
# For analysis, which needs the arithmetic as it was written.
PROVING = Strategy(unroll_budget=100_000, for_speed=False)  # enough for a whole twist of the Mersenne Twister
# A shuffle can be undone only from its loads and stores.
SOLVING = replace(PROVING, retries=Retries.LEFT, max_in_registers=4)
ORDERS = replace(SOLVING, retries=Retries.SKIPPED)  # for what a shuffled order says about single draws
RANGES = Strategy(for_speed=False)
FIRST_TRY = replace(RANGES, retries=Retries.SKIPPED)
