"""Checking further rolls against a state that has already been found."""

from typing import NamedTuple

from reroll import engines, rolls
from reroll.rolls.matching import Matcher, Tolerance

MAX_DOUBTED_LINES = 3


class Followed(NamedTuple):
    last_call: str
    doubted_lines: list[int]  # those that disagree, if only a few do


def follow(lines: list[str], engine: str, start_state: str, call: str | None = None) -> Followed:
    start = engines.engine(engine, state=start_state)
    (bound,), _ = rolls.load("\n".join(lines), "the rolls", [type(start)], call, typos=MAX_DOUBTED_LINES)
    endings = [] if bound.has_gaps else Matcher(bound, Tolerance(MAX_DOUBTED_LINES)).endings(start)
    return Followed(bound.rolls()[-1].written, sorted(set(endings[0].wrong_lines)) if endings else [])
