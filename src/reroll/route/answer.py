"""What `route` answers."""

from dataclasses import dataclass, field
from typing import Literal

Status = Literal["best", "unproven", "none", "unfinished"]


@dataclass
class Shown:
    """A call that the game makes, and its result."""

    call: str
    result: object


@dataclass
class Leg:
    """One step of a route or, in a long route of fixed actions, a run of equal steps."""

    action: object
    times: int
    frames: float  # from the start to the leg's end
    draws: int  # likewise
    state: str  # after it
    rolls: list[Shown]  # what the player should see on the way


@dataclass
class Route:
    frames: float
    steps: list[object]  # the actions in order
    chance: float
    draws: int  # that the steps make
    state: str  # after the last step, and before the goal's own draws
    start: str  # of several starts, the one for which `draws`, `state` and the rolls hold
    legs: list[Leg]
    goal_rolls: list[Shown]


@dataclass
class Plan:
    status: Status
    routes: list[Route] = field(default_factory=list)  # the best first
    searched_frames: float | None = None  # every route of fewer frames was considered; None if all routes were
    reason: str = ""  # why there is no route, or why a better one is not ruled out
    states: int = 0  # that the search reached
    interrupted: bool = False
