"""What `crack` answers."""

from dataclasses import dataclass, field
from typing import Literal

Status = Literal["unique", "ambiguous", "none", "unfinished"]


@dataclass
class Gap:
    line: int  # of a `skip ?`
    draws: int | None  # that passed there


@dataclass
class WrongResult:
    line: int
    number: int  # among all the results, from 1
    expected: object  # what it should have been


@dataclass
class Candidate:
    engine: str
    seed: int | float | None  # None where only the state is known
    offset: int | None  # draws between the seeding, or the given state, and the first line
    state: str  # after the last line
    start_state: str  # before the first line
    shown_state: list[int]  # `state` in the numbers that the game's engine shows, if it shows any
    next: list[object] = field(default_factory=list)  # further results of the last line
    before: list[object] = field(default_factory=list)  # earlier results of the first line, oldest first
    wrong_lines: list[int] = field(default_factory=list)
    wrong_results: list[WrongResult] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    unconfirmed_lines: list[int] = field(default_factory=list)  # a typo in these would have gone unnoticed
    seed_is_class: bool = False  # other seeds give the same stream, and this is the lowest
    is_partial: bool = False  # other states give the same results for the file's calls, though not for all calls
    call: str | None = None  # the formula that fits, where only the die was given
    missed_before: int | None = None  # the line before which a roll is missing
    missed_number: int | None = None  # and that result's number among all, from 1
    doubled_line: int | None = None  # the line of a result that was written twice
    doubled_number: int | None = None


@dataclass
class Place:
    """Where the rolls begin: `offset` draws after a seed, or after the given state."""

    engine: str
    seed: int | float | None  # None after a given state
    offset: int


@dataclass
class Answer:
    status: Status
    assumed: str | None = None  # the smallest hypothesis that fits, in words
    method: str | None = None
    false_match_chance: float | None = None  # of a false fit to a hypothesis no larger
    candidates: list[Candidate] = field(default_factory=list)
    states: list[str] = field(default_factory=list)  # after the last line: all that fit, or none if they are many
    places: list[Place] = field(default_factory=list)  # where the rolls fit in a range that was asked for
    has_more_places: bool = False
    ruled_out: list[str] = field(default_factory=list)
    untested: list[str] = field(default_factory=list)
    evidence_bits: float = 0.0  # an unrelated state fits the rolls with a chance of 2**-evidence_bits
    more_rolls: int | None = None  # about how many more would settle it, or test the next hypothesis
    doubtful_line: int | None = None  # it does not fit, and too few rolls follow it to tell a typo from a slip
    telling_roll: int | None = None  # how many more results of the last line tell the candidates apart
    sure_next: list[object] = field(default_factory=list)  # the next results on which all that fits agrees
    suggestions: list[Candidate] = field(default_factory=list)  # what fits if the file or the engine is wrong
    related_engines: list[str] = field(default_factory=list)  # if nothing fits: those that are like the named engine
    untried_engines: list[str] = field(default_factory=list)  # the related ones for which the time ran out
    interrupted: bool = False
    advice: list[str] = field(default_factory=list)
