"""What `proposing` offers to the tuner: ideas for making a plan faster.

An idea is either a `Change`, which is a plan to try, or a `Study`: an analysis that takes time itself, and after which
there are further ideas.

Each idea has a saving: the share of the present plan's time that it is expected to remove. 0.25 means that a search of
40 s would then take 30 s. The savings are averages over the benchmarks' filters, in which an idea that fails counts as
nothing. They decide only the order of the trials, and which of them a short search can afford. A timed trial decides
whether a plan is used, so a wrong saving can cost time, but never a hit.
"""

from collections.abc import Callable
from typing import NamedTuple

from reroll.sweep.plans import Plan

# The grades of saving, as shares of the time of the stages that an idea concerns.
HUGE_SAVING = 0.9
LARGE_SAVING = 0.45
FAIR_SAVING = 0.25
SMALL_SAVING = 0.1
SLIGHT_SAVING = 0.04  # under `tuning.WORTH_WAITING`, so a search never delays its start for such an idea


class Change(NamedTuple):
    """A plan to compile and time."""

    saving: float
    plan: Plan


class Study(NamedTuple):
    """An analysis. `run` stores its result in the proposer, which can then offer changes that use it."""

    saving: float  # the saving of the best change that it is expected to lead to
    seconds: float  # about how long it takes, with the compiling of that change
    run: Callable[[], object]


Idea = Change | Study
