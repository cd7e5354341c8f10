"""A log's rolls as they are written, with what it says about each."""

import sys
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reroll.audit.dice import Dice
from reroll.audit.samples import MAX_ROLLS
from reroll.errors import RerollError, shorten

NOBODY = "(no name)"


class Layout(NamedTuple):
    """What the user has said about the file."""

    column: str | None = None
    by: str | None = None
    chance: str | None = None
    counts: bool = False
    dice: Dice | None = None
    values: range | None = None


@dataclass
class RollLog:
    """Each of the lists is empty, or has an entry for each cell."""

    label: str
    cells: list[str] = field(default_factory=list)
    lines: "array[int]" = field(default_factory=lambda: array("I"))
    dice: list[Dice] = field(default_factory=list)
    players: list[str] = field(default_factory=list)
    chances: list[float] = field(default_factory=list)  # of a hit
    counts: list[int] = field(default_factory=list)  # in a tally
    unit: str = "line"  # what `lines` are
    call: str | None = None
    weights: str | None = None
    values: range | None = None

    def place(self, index: int) -> str:
        return f"{self.label}, {self.unit} {self.lines[index]}" if self.lines else f"Roll {index + 1}"

    def add(self, line: int, cells: Sequence[object], dice: Dice | None = None, player: str | None = None) -> None:
        self.cells += (sys.intern(str(cell)) for cell in cells)
        self.lines.extend([line] * len(cells))
        if dice:
            self.dice += [dice] * len(cells)
        if player is not None:
            self.players += [sys.intern(player or NOBODY)] * len(cells)
        if len(self.cells) > MAX_ROLLS:
            raise too_many(self.label)


def too_many(label: str) -> RerollError:
    return RerollError(f"{label} is past the limit of {MAX_ROLLS:,} rolls. Use a part of it.")


class LeftOut:
    """Counts the rolls that cannot be judged, for one note."""

    def __init__(self, reason: str) -> None:
        self._reason, self.count, self.first = reason, 0, ""

    def add(self, place: str, text: str) -> None:
        self.count += 1
        self.first = self.first or f'{place}: "{shorten(text.strip())}"'

    def tell(self, note: Callable[[str], None]) -> None:
        if self.count:
            note(f"Left out {self.count:,} {self._reason}. The first is at {self.first}.")
