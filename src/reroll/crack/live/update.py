"""What `follow` answers to a line."""

from dataclasses import dataclass, field

from reroll.crack.answer import Answer


@dataclass
class Update(Answer):
    """The status is `unique` while the place is known. Until it first is, the rest is the answer of `crack`."""

    line: int = 0
    frame: int | None = None  # if the line has one
    state: str | None = None
    position: int | None = None  # in draws, from where the count began
    draws: int | None = None  # since the last line that had a place; negative if the game went back
    is_new_count: bool = False  # no way from the last place is known, so the count of positions begins anew
    is_lost: bool = False
    next: list[object] = field(default_factory=list)  # further results of the last roll
    target: int | None = None  # the draws from here to the next hit
    target_frames: int | None = None
    target_beyond: int | None = None  # if no hit is known: there is none within this many draws
    error: str | None = None  # why the line was passed over
