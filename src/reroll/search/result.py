"""What `search` answers."""

from dataclasses import dataclass, field
from typing import Any

from reroll.errors import RerollError
from reroll.search.estimate import Estimate

MAX_LISTED = 1_000_000  # hits that are kept in memory; further ones are only counted, or written to a file
FEW_UNDECIDED = 0.05  # of the points; if plain Python decides more, it takes nearly all of the time


def counts_as_compiled(undecided: int, points: int) -> bool:
    """Whether kernels decided nearly all the points. One undecided point is allowed however few there are."""
    return undecided <= FEW_UNDECIDED * points + 1


@dataclass
class SearchResult:
    engine: str
    count: int = 0
    seeds: list[Any] = field(default_factory=list)  # ascending, and the lowest if fewer than `count`; or best first
    draws: list[int] = field(default_factory=list)  # the same, where positions were searched
    points: list[Any] = field(default_factory=list)  # the same, each (x, z), where a grid was searched
    details: list[object] | None = None  # what `describe` gave for each hit
    scores: list[Any] | None = None
    frames: list[int] | None = None  # for each of `draws`
    waits: list[float] | None = None  # in seconds, for each of `draws`
    searched: int = 0
    method: str = "sweep"  # or "lattice", "lifting", or "lattice and lifting"
    skipped: list[object] | None = None  # the first of those on which the filter raised, if they were to be skipped
    skipped_count: int | None = None
    compiled: bool = False  # machine code decided nearly every point
    undecided: int = 0  # points of this run that plain Python had to decide
    seconds: float = 0.0  # this run's sweep alone
    estimate: Estimate | None = None
    classes: bool = False  # each seed stands for all those that give the same stream
    exhaustive: bool = False  # every seed that the engine has was covered
    interrupted: bool = False


class SearchStopped(RerollError):
    """A search failed on its way. `result` has the hits up to there."""

    def __init__(self, message: str, result: SearchResult) -> None:
        super().__init__(message)
        self.result = result
